//! Chooses the setting to recommend. The search flatters its winner, so the verdict is that of
//! fresh seeds.

use failsim_availability::{FEWEST_RUNS, LOSSES_FOR_GOOD, MOST_RUNS_PER_SEED, Year};
use failsim_catalogue::{Cluster, Fault, Row, RunCache};
use failsim_core::ScenarioError;
use failsim_study::Seeds;

use crate::candidate::Candidate;
use crate::cost::{YearlyCost, yearly_costs};
use crate::safety::{Baseline, FULL_RUNS, SCREENING_RUNS};
use crate::search::Search;

/// How many of the most promising settings get a second look.
const FINALISTS: usize = 3;
/// How many times the runs of the search each further look has. The later ones are taken only while
/// a limit lies within the chosen setting's interval.
const RUN_FACTORS: [u64; 3] = [5, 25, 125];

/// The present setting if it meets the limits, or else the best that does, or else the nearest.
pub(crate) struct Advice {
    pub(crate) choice: usize,
    /// Its cost and the present one's, on seeds that played no part in choosing it.
    pub(crate) confirmed: YearlyCost,
    pub(crate) present: YearlyCost,
    /// The audit's faults now and under it, unless it is the present one.
    pub(crate) rows: [Vec<Row>; 2],
    /// Why it may not do what the figures say: files that cannot be judged, a cluster that cannot
    /// fail over, or a guess that decides.
    pub(crate) caveats: Vec<String>,
}

impl Advice {
    pub(crate) fn choose(
        search: &Search,
        tried: &mut [(Candidate, YearlyCost)],
        baseline: &Baseline,
        cache: &mut RunCache,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Advice, ScenarioError> {
        let Search { limits, rates, seeds, threads, .. } = search;
        let first = seeds.first.wrapping_add(seeds.count * MOST_RUNS_PER_SEED);
        let play = |cluster: &Cluster, count| {
            yearly_costs(&[cluster], rates, Seeds { first, count }, *threads, on_progress)
                .map(|costs| costs[0])
        };
        // An availability is met only on as many seeds as an audit would ask for.
        let look = |cluster: &Cluster, times: u64| {
            let (count, cost) = (seeds.count * times, play(cluster, seeds.count * times)?);
            let is_unproven = limits.availability.is_some() && count < FEWEST_RUNS;
            if is_unproven && limits.are_met_by(&cost) {
                play(cluster, FEWEST_RUNS)
            } else {
                Ok(cost)
            }
        };
        let (mut finalists, mut costs) = (vec![0], vec![look(&search.cluster, RUN_FACTORS[0])?]);
        for index in limits.shortlist(tried) {
            if finalists.len() > FINALISTS || limits.are_met_by(&costs[0]) {
                break;
            }
            let Candidate { cluster, dead_end, .. } = &mut tried[index].0;
            *dead_end = baseline.new_unrecovered_fault(cluster, FULL_RUNS, cache)?;
            if dead_end.is_none() {
                finalists.push(index);
                costs.push(look(cluster, RUN_FACTORS[0])?);
            }
        }

        let clusters: Vec<_> = finalists.iter().map(|&index| &tried[index].0.cluster).collect();
        let mut looks = vec![RUN_FACTORS[1..].iter(); finalists.len()];
        let best = loop {
            // A setting that might meet the limits is looked at again before a later one is taken.
            let best = limits.best_of(&costs);
            let open = [0, best].into_iter().filter(|&place| limits.is_open(&costs[place]));
            let Some((place, &times)) =
                open.into_iter().find_map(|place| Some((place, looks[place].next()?)))
            else {
                break best;
            };
            costs[place] = look(clusters[place], times)?;
        };

        let (choice, cluster) = (finalists[best], clusters[best]);
        let mut faults = if choice == 0 { Vec::new() } else { Fault::standard(&search.cluster) };
        faults.extend(Fault::newly_harmful_stall(&search.cluster, cluster));
        let rows = cache.compare_closely([&search.cluster, cluster], &faults, FULL_RUNS)?;
        let fresh = Seeds { first, count: seeds.count * RUN_FACTORS[0] };
        let mut caveats = caveats(search, &tried[choice].0, &costs[best], fresh)?;
        if limits.doubts(&costs[best]) {
            let count = seeds.count * RUN_FACTORS[RUN_FACTORS.len() - 1 - looks[best].len()];
            let mut year =
                Year::play(cluster, rates, Seeds { first, count }, *threads, on_progress)?;
            if year.doubts().is_empty() {
                year.extend(FEWEST_RUNS, *threads, on_progress)?;
            }
            caveats.extend(year.doubts());
        }
        Ok(Advice { choice, confirmed: costs[best], present: costs[0], rows, caveats })
    }
}

fn caveats(
    search: &Search,
    choice: &Candidate,
    cost: &YearlyCost,
    fresh: Seeds,
) -> Result<Vec<String>, ScenarioError> {
    let Search { files, limits, rates, threads, .. } = search;
    let unjudged = files.iter().flat_map(|files| files.unjudged());
    let mut caveats: Vec<_> = unjudged.map(|why| format!("Not judged: {why}")).collect();
    let must_survive = match (limits.availability, files) {
        (Some(_), _) => &LOSSES_FOR_GOOD[..],
        (None, Some(_)) => &LOSSES_FOR_GOOD[..1],
        (None, None) => &[],
    };
    let mut losses = Fault::standard(&choice.cluster);
    losses.retain(|fault| must_survive.contains(&fault.name));
    let mut cache = RunCache::new(fresh.first, *threads, &|_, _| {});
    if cache.rows(&choice.cluster, &losses, FULL_RUNS)?.iter().any(Row::has_unrecovered_run) {
        let why = if files.is_some() { " `failsim audit` says why." } else { "" };
        caveats.push(format!("Writes may never resume once the primary is gone for good.{why}"));
    }
    for guess in files.iter().flat_map(|files| files.guesses()) {
        let other = &guess.alternative;
        // A change that lists a value for each process fits only the counts that were guessed.
        let Ok(changed) = other.cluster.with(&choice.changes, "--vary") else { continue };
        let dead_end = match choice.changes[..] {
            [] => None,
            _ => Baseline::of(&other.cluster, &mut cache)?.new_unrecovered_fault(
                &changed,
                SCREENING_RUNS,
                &mut cache,
            )?,
        };
        let other_cost = yearly_costs(&[&changed], rates, fresh, *threads, &|_, _| {})?[0];
        let is_over = limits.are_met_by(cost)
            && !limits.are_met_by(&other_cost)
            && !limits.is_open(&other_cost);
        let consequence = dead_end
            .map(|fault| format!("writes would never resume after {fault} under this setting"));
        if let Some(consequence) = consequence.or(is_over.then(|| "a limit is broken".into())) {
            caveats.push(guess.warning(&consequence));
        }
    }
    Ok(caveats)
}
