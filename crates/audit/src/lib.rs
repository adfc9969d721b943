//! What a standard set of faults costs a Sentinel deployment, and which changes would help.

mod assumptions;
mod effects;
mod faults;
mod json;
mod limits;
mod page;
mod proposals;
mod sheet;
mod subject;

use std::num::NonZeroUsize;

use failsim_core::{Document, Override, Problem, ScenarioError};
use failsim_redis::Deployment;
use failsim_strategies as _;
use failsim_study::Seeds;

pub use assumptions::Assumptions;
pub use faults::FAULT_NAMES;
pub use limits::Limits;

use assumptions::Assumed;
use effects::Effect;
use faults::{Cost, Fault};
use proposals::Proposal;
use subject::Subject;

/// How hard to look.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The first seed.
    pub seed: u64,
    /// The runs of each fault. By default there are fewer for larger clusters, which cost more.
    pub runs: Option<u64>,
    /// How many threads to use. The results do not depend on it.
    pub threads: NonZeroUsize,
}

/// The result of an audit.
pub struct Audit {
    subject: Subject,
    seeds: Seeds,
    assumed: Vec<Assumed>,
    faults: Vec<(Fault, Cost)>,
    /// Worst first.
    findings: Vec<Finding>,
}

/// A proposal with what it was measured to do.
struct Finding {
    proposal: Proposal,
    gains: Vec<Effect>,
    prices: Vec<Effect>,
}

impl Audit {
    /// Plays every fault on the deployment, and again under each change that might help.
    ///
    /// `on_progress` is told now and then how many of how many runs are done.
    ///
    /// # Errors
    /// If an assumption makes no valid scenario.
    pub fn run(
        deployment: Deployment,
        assumptions: &Assumptions,
        effort: Effort,
        on_progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Audit, ScenarioError> {
        let subject = Subject::new(deployment, assumptions)?;
        let default_runs = match subject.watchers() {
            ..=5 => 200,
            6..=9 => 100,
            _ => 40,
        };
        let seeds = Seeds { first: effort.seed, count: effort.runs.unwrap_or(default_runs) };
        let standard = faults::standard(&subject);
        let proposals = proposals::all(&subject)?;

        // Every comparison is between two subjects under one fault. Equal pairs are played once.
        let mut jobs = Vec::new();
        let mut job = |subject: &Subject, fault: &Fault| {
            let document = fault.staged_on(subject)?;
            let known = jobs.iter().position(|other| *other == document);
            Ok::<_, ScenarioError>(known.unwrap_or_else(|| {
                jobs.push(document);
                jobs.len() - 1
            }))
        };
        let baseline =
            standard.iter().map(|fault| job(&subject, fault)).collect::<Result<Vec<_>, _>>()?;
        let in_table = baseline.iter().max().map_or(0, |last| last + 1);
        let mut comparisons = Vec::new();
        for Proposal { before, after, extra_fault, .. } in &proposals {
            let before = before.as_ref().unwrap_or(&subject);
            let pair = |fault: &Fault| Ok((fault.clone(), job(before, fault)?, job(after, fault)?));
            let pairs = standard.iter().chain(extra_fault).map(pair);
            comparisons.push(pairs.collect::<Result<Vec<_>, ScenarioError>>()?);
        }
        // Only clear differences are reported, and half the runs are enough to show those.
        let fewer = Seeds { count: seeds.count.div_ceil(2), ..seeds };
        let seeds_of = |index| if index < in_table { seeds } else { fewer };
        let jobs: Vec<_> = jobs.into_iter().zip((0..).map(seeds_of)).collect();
        let costs = faults::play(&jobs, effort.threads, on_progress)?;

        let write_rate = subject.write_rate();
        let judged = proposals.into_iter().zip(comparisons).filter_map(|(proposal, pairs)| {
            let compare = |(fault, before, after): &(Fault, usize, usize)| {
                effects::between(fault, &costs[*before], &costs[*after], write_rate)
            };
            Finding::judge(proposal, pairs.iter().flat_map(compare).collect())
        });
        let mut findings: Vec<_> = judged.collect();
        findings.sort_by_key(|finding| {
            std::cmp::Reverse((finding.proposal.is_misread, finding.weight()))
        });
        let faults =
            standard.into_iter().zip(baseline).map(|(fault, job)| (fault, costs[job].clone()));
        Ok(Audit {
            assumed: assumptions.describe(&subject),
            faults: faults.collect(),
            subject,
            seeds,
            findings,
        })
    }

    /// The fault and the seed of the worst run, among the faults that the limits apply to.
    pub fn worst_run(&self, limits: &Limits) -> (&'static str, u64) {
        let (fault, cost) = self.worst_fault(limits);
        (fault.name, cost.worst.seed.0)
    }

    fn worst_fault(&self, limits: &Limits) -> &(Fault, Cost) {
        let is_limited = |fault: &Fault| limits.faults.iter().any(|name| name == fault.name);
        let worst =
            self.faults.iter().rev().max_by_key(|(fault, cost)| (is_limited(fault), cost.worst));
        worst.unwrap_or(&self.faults[0])
    }
}

/// The deployment under the assumptions, and its scenario before any fault is staged.
///
/// # Errors
/// If an assumption makes no valid scenario.
pub fn assume(
    deployment: Deployment,
    assumptions: &Assumptions,
) -> Result<(Deployment, Document), ScenarioError> {
    Subject::new(deployment, assumptions).map(|subject| (subject.deployment, subject.document))
}

/// The scenario in which one of [`FAULT_NAMES`] strikes the deployment, as an audit plays it.
///
/// # Errors
/// If an assumption makes no valid scenario, or the fault cannot strike it.
pub fn stage(
    deployment: Deployment,
    assumptions: &Assumptions,
    fault: &str,
) -> Result<Document, ScenarioError> {
    let subject = Subject::new(deployment, assumptions)?;
    let standard = faults::standard(&subject);
    let unknown = || match fault {
        "replica-loss" => Problem::new("there is no replica to lose; choose another fault"),
        _ => Problem::unknown("fault", fault, FAULT_NAMES),
    };
    let found = standard.iter().find(|known| known.name == fault);
    let found = found.ok_or_else(|| subject.document.locate(unknown()))?;
    let mut document = found.staged_on(&subject)?;
    let description = format!("{}, {fault}: {}", subject.name(), found.description);
    document.set("description", &serde_json::Value::from(description).to_string(), "--fault")?;
    Ok(document)
}

/// Whether a change outlasts the staging of a fault, which sets the faults and the run's length.
pub fn heeds(setting: &Override) -> bool {
    let key = setting.key.trim().to_lowercase();
    !key.starts_with("faults") && key != "duration"
}

impl Finding {
    /// A conflict between files is always reported. Mere advice must show a gain, and must not
    /// lose data or stop recovery for the sake of something smaller.
    fn judge(proposal: Proposal, mut effects: Vec<Effect>) -> Option<Finding> {
        effects.sort_by_key(|effect| std::cmp::Reverse(effect.harm));
        let (gains, mut prices): (Vec<_>, Vec<_>) = effects.into_iter().partition(Effect::is_gain);
        // A gain is shown by its plainest example, but a price must not be understated.
        prices.sort_by_key(|price| std::cmp::Reverse(price.weight()));
        let is_worthwhile = gains.first().is_some_and(|gain| {
            prices.first().is_none_or(|price| !price.harm.is_grave() || gain.harm > price.harm)
        });
        (is_worthwhile || proposal.is_conflict || proposal.is_misread).then_some(Finding {
            proposal,
            gains,
            prices,
        })
    }

    fn weight(&self) -> Option<impl Ord + use<>> {
        let worst = self.gains.first()?;
        let breadth = self.gains.iter().filter(|gain| gain.harm == worst.harm).count();
        Some((worst.harm, breadth, self.gains.iter().map(Effect::weight).max()))
    }
}
