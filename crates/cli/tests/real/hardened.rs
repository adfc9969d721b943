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

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::{env, fs, thread};

use crate::lab::{sandboxed, scratch_folder};
use deployment::Deployment;
use dice::Dice;
use prediction::Prediction;
use trial::Outcome;

const SEEDS: Range<u64> = 0..60;
/// They mostly sleep.
const LABS_AT_ONCE: usize = 16;
/// Fewer seeds than this may well have one outcome.
const ENOUGH_SEEDS: usize = 20;

#[test]
fn the_audit_knows_which_hardened_deployments_fail_over() {
    sandboxed(|| {
        let cases = compare_all(seeds());
        let failed =
            cases.iter().filter(|(_, case)| !case.as_ref().is_some_and(|case| case.agrees));
        let failed: Vec<_> = failed.map(|(seed, _)| seed).collect();
        assert!(failed.is_empty(), "the audit and the servers do not agree on seeds {failed:?}");
        for outcome in [Outcome::FailsOver, Outcome::StaysDown] {
            let occurs = cases.values().flatten().any(|case| case.outcome == outcome);
            assert!(occurs || cases.len() < ENOUGH_SEEDS, "no seed gave {outcome:?}");
        }
    });
}

struct Case {
    outcome: Outcome,
    agrees: bool,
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

/// A seed has no case if its trial panicked.
fn compare_all(seeds: Range<u64>) -> BTreeMap<u64, Option<Case>> {
    let (queue, cases) = (Mutex::new(seeds), Mutex::new(BTreeMap::new()));
    let next_seed = || queue.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next_seed() {
            // So that a panic names its seed, and spares the others.
            let thread = thread::Builder::new().name(format!("seed {seed}"));
            let case = thread.spawn(move || compare(seed)).unwrap().join().ok();
            cases.lock().unwrap().insert(seed, case);
        }
    };
    thread::scope(|scope| (0..LABS_AT_ONCE).for_each(|_| drop(scope.spawn(work))));
    cases.into_inner().unwrap()
}

fn compare(seed: u64) -> Case {
    let deployment = compose(seed);
    let folder = scratch_folder();
    let mut listing = String::new();
    for (name, text) in deployment.files() {
        fs::write(folder.path().join(&name), &text).unwrap();
        listing += &format!("--- {name}\n{text}");
    }
    let prediction = Prediction::of(&deployment, folder.path());
    let (outcome, evidence) = trial::play(&deployment, folder.path());

    let agrees = agree(&prediction, outcome);
    let story = deployment.story.join("; ");
    let summary = format!("seed {seed}: {outcome:?}, audit {prediction}: {story}");
    if agrees {
        eprintln!("{summary}");
    } else {
        eprintln!(
            "\nDISAGREEMENT on {summary}\nTo play it alone: FAILSIM_TEST_SEEDS={seed}..{}\n\
             {listing}--- the audit's standard error\n{}{evidence}",
            seed + 1,
            prediction.complaint
        );
    }
    Case { outcome, agrees }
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
