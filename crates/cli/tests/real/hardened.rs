//! Can this deployment fail over at all? The audit's answer must be that of real servers.
//!
//! A seed composes a hardened deployment, perhaps with a slip or two. Nothing here knows what a
//! slip does: the servers decide. `FAILSIM_TEST_SEEDS=FIRST..END` picks the seeds.

mod deployment;
mod dice;
mod prediction;
mod slips;
mod styles;
mod trial;

use std::ops::Range;
use std::{env, fs};

use tempfile::TempDir;

use crate::batch::Batch;
use crate::lab::{sandboxed, scratch_folder};
use deployment::Deployment;
use dice::Dice;
use prediction::Prediction;
use trial::Outcome;

const SEEDS: Range<u64> = 0..60;
/// They mostly sleep.
const LABS_AT_ONCE: usize = 40;
/// Fewer seeds than this may well have one outcome.
const ENOUGH_SEEDS: usize = 20;

#[test]
fn the_audit_knows_which_hardened_deployments_fail_over() {
    sandboxed(|| {
        let outcomes = Batch::of(seeds().map(|seed| (format!("seed {seed}"), seed)))
            .compute(Case::new)
            .run(LABS_AT_ONCE, Case::compare)
            .finish();
        for outcome in [Outcome::FailsOver, Outcome::StaysDown] {
            let occurs = outcomes.contains(&outcome);
            assert!(occurs || outcomes.len() < ENOUGH_SEEDS, "no seed gave {outcome:?}");
        }
    });
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("FAILSIM_TEST_SEEDS") else { return SEEDS };
    let range = text.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    range.filter(|range| !range.is_empty()).expect("FAILSIM_TEST_SEEDS to be like 100..160")
}

fn compose(seed: u64) -> Deployment {
    let mut dice = Dice::new(seed);
    let mut deployment = styles::harden(&mut dice);
    for _ in 0..dice.pick(&[0, 1, 1, 1, 1, 2, 2, 2]) {
        slips::commit_one(&mut deployment, &mut dice);
    }
    deployment
}

struct Case {
    seed: u64,
    deployment: Deployment,
    /// Holds the deployment's files.
    folder: TempDir,
    prediction: Prediction,
}

impl Case {
    fn new(seed: u64) -> Case {
        let (deployment, folder) = (compose(seed), scratch_folder());
        for (name, text) in deployment.files() {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let prediction = Prediction::of(&deployment, folder.path());
        Case { seed, deployment, folder, prediction }
    }

    fn compare(self) -> Outcome {
        let Case { seed, deployment, folder, prediction } = self;
        let (outcome, evidence) = trial::play(&deployment, folder.path());
        let summary = format!("{outcome:?}, audit {prediction}: {}", deployment.story.join("; "));
        eprintln!("seed {seed}: {summary}");
        if !agree(&prediction, outcome) {
            let files = deployment.files().into_iter();
            let listing: String = files.map(|(name, text)| format!("--- {name}\n{text}")).collect();
            eprintln!(
                "{listing}--- the audit's standard error\n{}{evidence}",
                prediction.complaint
            );
            panic!(
                "the audit and the servers disagree: {summary}\n\
                 To play it alone: FAILSIM_TEST_SEEDS={seed}..{}",
                seed + 1
            );
        }
        outcome
    }
}

fn agree(prediction: &Prediction, outcome: Outcome) -> bool {
    match (prediction.status, prediction.never_recovers_share, outcome) {
        (Some(0), Some(0.0), _) => outcome == Outcome::FailsOver,
        (Some(1 | 2), _, Outcome::WillNotStart) => true,
        // Sentinels that mistake one process for another may even elect themselves.
        (Some(1), _, _) if prediction.doubts_an_address => true,
        // Between 0 and 1, chance decides.
        (Some(1), Some(share), Outcome::FailsOver) => 0.0 < share && share < 1.0,
        (Some(1), Some(share), Outcome::StaysDown) => 0.0 < share || prediction.fails_on_a_guess,
        // What a kill would do is moot, but the gate must not pass.
        (Some(1), Some(_), Outcome::FailsOverUnprovoked) => true,
        _ => false,
    }
}
