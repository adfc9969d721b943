//! What a change does to the cost of one fault, where that is more than noise.

use std::fmt;

use failsim_report::{duration, rounded};
use failsim_study::Statistics;

use crate::drills::Cost;

/// A kind of harm, from the least to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Harm {
    Failover,
    WorstOutage,
    WorstLoss,
    Outage,
    Loss,
    Emptied,
    NeverRecovers,
}

impl Harm {
    pub(crate) fn is_grave(self) -> bool {
        self >= Harm::Emptied
    }

    /// Its name in JSON, which is also that of the fault's figure.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Harm::Failover => "failover_share",
            Harm::WorstOutage => "outage_p99_ms",
            Harm::Outage => "outage_median_ms",
            Harm::WorstLoss => "lost_writes_p99",
            Harm::Loss => "lost_writes_median",
            Harm::Emptied => "emptied_share",
            Harm::NeverRecovers => "never_recovers_share",
        }
    }

    pub(crate) const ALL: [Harm; 7] = [
        Harm::Failover,
        Harm::Outage,
        Harm::WorstOutage,
        Harm::Loss,
        Harm::WorstLoss,
        Harm::Emptied,
        Harm::NeverRecovers,
    ];

    pub(crate) fn of(self, cost: &Cost) -> Option<f64> {
        let share = |count: u64| Some(count as f64 / cost.runs as f64);
        let (median, p99) = (|s: Statistics| s.median, |s: Statistics| s.p99);
        match self {
            Harm::Failover => share(cost.failed_over),
            Harm::WorstOutage => cost.outage.map(p99),
            Harm::Outage => cost.outage.map(median),
            Harm::WorstLoss => cost.lost_writes.map(p99),
            Harm::Loss => cost.lost_writes.map(median),
            Harm::Emptied => share(cost.emptied),
            Harm::NeverRecovers => share(cost.never_recovered),
        }
    }
}

pub(crate) struct Effect {
    pub(crate) fault: &'static str,
    pub(crate) harm: Harm,
    pub(crate) before: f64,
    pub(crate) after: f64,
}

impl Effect {
    pub(crate) fn is_gain(&self) -> bool {
        self.after < self.before
    }

    pub(crate) fn weight(&self) -> (Harm, u64) {
        (self.harm, ((self.after - self.before).abs() * 1000.0) as u64)
    }
}

/// The differences between two costs of one fault.
pub(crate) fn between(
    fault: &'static str,
    before: &Cost,
    after: &Cost,
    write_rate: f64,
) -> Vec<Effect> {
    let runs = before.runs.min(after.runs) as f64;
    let differing = Harm::ALL.into_iter().filter_map(|harm| {
        let (before, after) = (harm.of(before)?, harm.of(after)?);
        let (least, most) = (before.min(after), before.max(after));
        let is_clear = match harm {
            // Three standard errors of the difference of two shares.
            Harm::Failover | Harm::Emptied | Harm::NeverRecovers => {
                let pooled = (before + after) / 2.0;
                most - least > 3.0 * (2.0 * pooled * (1.0 - pooled) / runs).sqrt()
            }
            Harm::Outage => most > least * 1.25 + 250.0,
            Harm::Loss => most > least * 1.25 + write_rate / 4.0,
            // A p99 rests on a run or two, so only a leap counts.
            Harm::WorstOutage => most > least * 2.0 + 2000.0,
            Harm::WorstLoss => most > least * 2.0 + write_rate * 2.0,
        };
        is_clear.then_some(Effect { fault, harm, before, after })
    });
    let mut effects: Vec<_> = differing.collect();
    let has = |harm| effects.iter().any(|effect: &Effect| effect.harm == harm);
    // Leave out what another effect already tells. A failover is a harm only after a mere stall.
    let told = [
        (Harm::WorstOutage, has(Harm::Outage)),
        (Harm::Loss, has(Harm::Emptied)),
        (Harm::WorstLoss, has(Harm::Loss) || has(Harm::Emptied)),
        (Harm::Failover, !fault.contains("stall")),
    ];
    effects.retain(|effect| !told.contains(&(effect.harm, true)));
    effects
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent: fn(f64) -> String = |share| format!("{}%", rounded(100.0 * share));
        let (what, show) = match self.harm {
            Harm::Failover => ("needless failovers", percent),
            Harm::WorstOutage => ("p99 outage", duration as _),
            Harm::Outage => ("outage", duration as _),
            Harm::WorstLoss => ("p99 lost writes", rounded as _),
            Harm::Loss => ("lost writes", rounded as _),
            Harm::Emptied => ("all data lost", percent),
            Harm::NeverRecovers => ("never recovers", percent),
        };
        write!(f, "{what} {} to {} ({})", show(self.before), show(self.after), self.fault)
    }
}
