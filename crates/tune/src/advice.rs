//! Chooses the setting to recommend. The search flatters its winner, so the verdict is that of fresh seeds.

use failsim_audit::catalogue::{Fault, Row, Trials};
use failsim_core::ScenarioError;
use failsim_study::Seeds;

use crate::Request;
use crate::cost::YearlyCost;
use crate::hazards::MOST_RUNS_PER_SEED;
use crate::safety::{Baseline, FULL_RUNS, SCREENING_RUNS};
use crate::space::Candidate;

/// How many of the most promising settings get a second look.
const FINALISTS: usize = 3;
/// How many times the runs of the search each further look has. The later ones are taken only while
/// a limit lies within the chosen setting's interval.
const LOOKS: [u64; 3] = [5, 25, 125];

/// The present setting if it meets the limits, or else the best that does, or else the nearest.
pub(crate) struct Advice {
    pub(crate) choice: usize,
    /// Its cost and the present one's, on seeds that played no part in choosing it.
    pub(crate) confirmed: YearlyCost,
    pub(crate) present: YearlyCost,
    /// The audit's faults now and under it, unless it is the present one.
    pub(crate) rows: [Vec<Row>; 2],
    /// Each guess under whose other case it would not be safe.
    pub(crate) doubts: Vec<String>,
}

impl Advice {
    pub(crate) fn choose(
        request: &Request,
        tried: &mut [(Candidate, YearlyCost)],

        baseline: &Baseline,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Advice, ScenarioError> {
        let Request { limits, hazards, seeds, threads, .. } = request;
        let mut finalists = vec![0];
        for index in limits.shortlist(tried) {
            let candidate = &mut tried[index].0;
            if finalists.len() > FINALISTS {
                break;
            }
            candidate.dead_end = baseline.new_dead_end(&candidate.cluster, FULL_RUNS)?;
            finalists.extend(candidate.dead_end.is_none().then_some(index));
        }

        let first = seeds.first.wrapping_add(seeds.count * MOST_RUNS_PER_SEED);
        let clusters: Vec<_> = finalists.iter().map(|&index| &tried[index].0.cluster).collect();
        let look = |places: &[usize], times| {
            let clusters: Vec<_> = places.iter().map(|&place| clusters[place]).collect();
            hazards.yearly_costs(
                &clusters,
                Seeds { first, count: seeds.count * times },
                *threads,
                on_progress,
            )
        };
        let mut costs = look(&Vec::from_iter(0..finalists.len()), LOOKS[0])?;
        let mut looks = vec![LOOKS[1..].iter(); finalists.len()];
        let best = loop {
            // A setting that might meet the limits is looked at again before a later one is taken.
            let best = limits.best_of(&costs);
            let open = [0, best].into_iter().filter(|&place| limits.is_open(&costs[place]));
            let Some((place, &times)) =
                open.into_iter().find_map(|place| Some((place, looks[place].next()?)))
            else {
                break best;
            };
            costs[place] = look(&[place], times)?[0];
        };

        let (choice, cluster) = (finalists[best], clusters[best]);
        let mut faults = if choice == 0 { Vec::new() } else { Fault::standard(&request.cluster) };
        faults.extend(Fault::newly_harmful_stall(&request.cluster, cluster));
        let rows = Trials::new(seeds.first, *threads, on_progress).compare_closely(
            [&request.cluster, cluster],
            &faults,
            FULL_RUNS,
        )?;
        let doubts = doubts(request, &tried[choice].0)?;
        Ok(Advice { choice, confirmed: costs[best], present: costs[0], rows, doubts })
    }
}

fn doubts(request: &Request, choice: &Candidate) -> Result<Vec<String>, ScenarioError> {
    let mut doubts = Vec::new();
    let files = request.files.iter().filter(|_| !choice.changes.is_empty());
    for (guess, other) in files.flat_map(|files| files.alternatives()) {
        let baseline = Baseline::of(&other.cluster, request.seeds.first, request.threads)?;
        let changed = other.cluster.with(&choice.changes, "--vary")?;
        doubts.extend(baseline.new_dead_end(&changed, SCREENING_RUNS).unwrap_or_default().map(|fault| {
            format!(
                "{} But {}, writes would never resume after {fault} under this setting. Settle it with {}.",
                guess.assumed, guess.otherwise, guess.remedy
            )
        }));
    }
    Ok(doubts)
}
