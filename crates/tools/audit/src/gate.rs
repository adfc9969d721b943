//! The user's limits, for a CI job to fail on. A fault is played until its verdict is beyond
//! chance.

use failsim_availability::{FEWEST_RUNS, LOSSES_FOR_GOOD, Target};
use failsim_catalogue::{Case, Cluster, Cost, Fault, Measure, Row, RunCache, RunCost, shown};
use failsim_core::{ScenarioError, Time};
use failsim_report::{duration, listed, percent, rounded, share};
use statrs::distribution::{Binomial, DiscreteCDF};

/// A limit is on the 99th percentile, so this share of runs may be over it.
const ALLOWED: f64 = 0.01;
/// The chance that one look at the runs gives the wrong verdict.
pub(crate) const RISK: f64 = 1e-4;
/// The most runs of a fault, unless the user says otherwise.
pub const MOST_RUNS: u64 = 256_000;

/// What the 99th percentile of each fault may cost, and an average year. A fault that may never
/// recover breaks any of them.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The longest outage.
    pub max_outage: Option<Time>,
    /// The most acknowledged writes lost.
    pub max_lost_writes: Option<u64>,
    /// The least availability of an average year.
    pub availability: Option<Target>,
    /// The faults that count; all of them if there are none.
    pub faults: Vec<String>,
    /// After so many runs, a verdict that is still open is too close to call.
    pub max_runs: u64,
}

/// One reason why the limits cannot be said to hold.
pub struct BrokenLimit {
    /// The fault that gives it, if one does, or `availability`.
    pub fault: Option<&'static str>,
    /// The reason.
    pub how: String,
    /// Whether a limit is known to be broken. Otherwise it is too close to call, or rests on a guess.
    pub(crate) is_certain: bool,
}

impl std::fmt::Display for BrokenLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.fault {
            Some(fault) => write!(f, "{fault}: {}", self.how),
            None => f.write_str(&self.how),
        }
    }
}

/// How the runs so far stand against the limits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Holds,
    Open(String),
    Broken(String),
}

impl Limits {
    pub(crate) fn are_set(&self) -> bool {
        self.are_set_on_faults() || self.availability.is_some()
    }

    fn are_set_on_faults(&self) -> bool {
        self.max_outage.is_some() || self.max_lost_writes.is_some()
    }

    pub(crate) fn counts(&self, fault: &Fault) -> bool {
        if !self.faults.is_empty() {
            return self.faults.iter().any(|name| name == fault.name);
        }
        // An availability by itself asks only that the cluster can fail over at all.
        self.availability.is_none()
            || self.are_set_on_faults()
            || LOSSES_FOR_GOOD.contains(&fault.name)
    }

    /// How many runs the next look at an open verdict takes.
    pub(crate) fn next_look(&self, runs: u64) -> u64 {
        let mut looks = std::iter::successors(Some(FEWEST_RUNS / 8), |runs| runs.checked_mul(2));
        looks.find(|&look| look > runs).unwrap_or(u64::MAX).min(self.max_runs)
    }

    /// The run of a case that says most about the limits: the longest, unless the loss is what
    /// matters.
    pub(crate) fn run_to_explain(&self, cost: &Cost) -> RunCost {
        let on_loss = Limits { max_outage: None, ..self.clone() };
        let is_about_outage =
            self.max_outage.is_some() && on_loss.standing(cost) == Standing::Holds;
        if is_about_outage { cost.longest } else { cost.worst }
    }

    /// What a pass vouches for.
    pub(crate) fn describe(&self) -> String {
        let outage = self.max_outage.map(|limit| format!("an outage of at most {}", shown(limit)));
        let lost = self.max_lost_writes.map(|limit| format!("at most {limit} lost writes"));
        let faults =
            if self.faults.is_empty() { "every fault".into() } else { listed(&self.faults) };
        let figures: Vec<_> = outage.into_iter().chain(lost).collect();
        let of_faults = match figures[..] {
            [] if self.faults.is_empty() => {
                format!("recovery from {}", LOSSES_FOR_GOOD.join(" and "))
            }
            [] => format!("recovery from {faults}"),
            _ => format!("{} at the p99, in {faults}", listed(&figures)),
        };
        let of_year = self.availability.map(|target| {
            format!("an availability of at least {target} in an average year at these rates, and ")
        });
        format!("Judged: {}{of_faults}. No other figure was.", of_year.unwrap_or_default())
    }

    /// Plays each fault that counts until it is clear whether it keeps the limits, doubling its
    /// runs.
    pub(crate) fn play_until_decided(
        &self,
        cache: &mut RunCache,
        cluster: &Cluster,
        faults: &[Fault],
        runs: u64,
    ) -> Result<Vec<Row>, ScenarioError> {
        cache.rows_until(cluster, faults, |fault, cost| {
            let is_open = cost.all.runs >= runs && matches!(self.standing(cost), Standing::Open(_));
            if is_open && self.counts(fault) { self.next_look(cost.all.runs) } else { runs }
        })
    }

    /// How a fault that counts fails the limits, and in which case. `or_is_open` also takes a
    /// verdict that more runs could still change.
    pub(crate) fn breach(&self, row: &Row, or_is_open: bool) -> Option<(Case, String)> {
        let standings = row.cases.iter().rev().map(|(case, cost)| (*case, self.standing(cost)));
        let rank = |(_, standing): &(Case, Standing)| match standing {
            Standing::Holds => 0,
            Standing::Open(_) => 1,
            Standing::Broken(_) => 2,
        };
        match standings.max_by_key(rank).filter(|_| self.counts(&row.fault))? {
            (case, Standing::Broken(how)) => Some((case, how)),
            (case, Standing::Open(how)) if or_is_open => Some((case, how)),
            _ => None,
        }
    }

    fn standing(&self, cost: &Cost) -> Standing {
        let runs = cost.all.runs;
        let seen = |count, what: &str| match count {
            0 => Standing::Holds,
            _ if count == runs => Standing::Broken(what.into()),
            _ => Standing::Broken(format!("{what} in {} of runs", share(count, runs))),
        };
        let outage =
            self.max_outage.map(|limit| (Measure::WorstOutage, limit.in_units_of(Time::millis(1))));
        let lost = self.max_lost_writes.map(|limit| (Measure::WorstLoss, limit as f64));
        let mut all = vec![
            seen(if self.are_set() { cost.all.never_recovered } else { 0 }, "never recovers"),
            seen(if lost.is_some() { cost.all.emptied } else { 0 }, "all data is lost"),
            // What the rest of the fault would cost was never played.
            seen(if self.are_set() { cost.unfinished } else { 0 }, "gets stuck on a replica"),
        ];
        let lost = lost.filter(|_| cost.all.emptied == 0);
        all.extend(
            outage.into_iter().chain(lost).map(|(measure, limit)| percentile(cost, measure, limit)),
        );

        let broken: Vec<_> = all
            .iter()
            .filter_map(|one| if let Standing::Broken(how) = one { Some(&**how) } else { None })
            .collect();
        match broken[..] {
            [] => all.into_iter().max().unwrap_or(Standing::Holds),
            _ => Standing::Broken(broken.join("; ")),
        }
    }
}

/// Whether more than one run in a hundred is over the limit, by an exact test.
fn percentile(cost: &Cost, measure: Measure, limit: f64) -> Standing {
    let (over, runs) = (cost.runs_over(measure, limit), cost.all.runs);
    let Ok(borderline) = Binomial::new(ALLOWED, runs) else { return Standing::Holds };
    let (what, show): (_, fn(f64) -> String) =
        if measure == Measure::WorstOutage { ("outage", duration) } else { ("loss", rounded) };
    if over > 0 && borderline.sf(over - 1) < RISK {
        let p99 = cost.statistics(measure).map_or(f64::INFINITY, |all| all.p99);
        return Standing::Broken(format!(
            "the p99 {what} of {} is over {}",
            show(p99),
            show(limit)
        ));
    }
    if borderline.cdf(over) < RISK && runs >= FEWEST_RUNS {
        return Standing::Holds;
    }
    Standing::Open(format!(
        "too close to call: the {what} is over {} in {} of {runs} runs, and {} may be; raise \
         --max-runs",
        show(limit),
        share(over, runs),
        percent(ALLOWED)
    ))
}
