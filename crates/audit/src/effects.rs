//! What a change does to the cost of one fault, where that is more than noise.

use std::fmt;

use failsim_report::{duration, rounded};
use failsim_study::Statistics;

use crate::faults::{Cost, Fault, shown};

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

    /// The figure, unless the runs that never recover, or lose everything, reach down to its rank.
    pub(crate) fn of(self, cost: &Cost) -> Option<f64> {
        let share = |count: u64| count as f64 / cost.runs as f64;
        let below =
            |beyond: u64, rank: f64| self.statistics(cost).filter(|_| share(beyond) <= 1.0 - rank);
        match self {
            Harm::Failover => Some(share(cost.failed_over)),
            Harm::WorstOutage => below(cost.never_recovered, 0.99).map(|all| all.p99),
            Harm::Outage => below(cost.never_recovered, 0.5).map(|all| all.median),
            Harm::WorstLoss => below(cost.emptied, 0.99).map(|all| all.p99),
            Harm::Loss => below(cost.emptied, 0.5).map(|all| all.median),
            Harm::Emptied => Some(share(cost.emptied)),
            Harm::NeverRecovers => Some(share(cost.never_recovered)),
        }
    }

    fn statistics(self, cost: &Cost) -> Option<Statistics> {
        match self {
            Harm::WorstOutage | Harm::Outage => cost.outage,
            Harm::WorstLoss | Harm::Loss => cost.lost_writes,
            Harm::Failover | Harm::Emptied | Harm::NeverRecovers => None,
        }
    }
}

pub(crate) struct Effect {
    pub(crate) fault: Fault,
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
pub(crate) fn between(fault: &Fault, before: &Cost, after: &Cost, write_rate: f64) -> Vec<Effect> {
    let runs = before.runs.min(after.runs) as f64;
    let differing = Harm::ALL.into_iter().filter_map(|harm| {
        // A quantile can leap between two peaks by chance, so the means must differ as well.
        if let (Some(a), Some(b)) = (harm.statistics(before), harm.statistics(after))
            && (a.mean - b.mean).abs() <= 3.0 * a.error.hypot(b.error)
        {
            return None;
        }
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
        is_clear.then_some(Effect { fault: fault.clone(), harm, before, after })
    });
    let mut effects: Vec<_> = differing.collect();
    let has = |harm| effects.iter().any(|effect: &Effect| effect.harm == harm);
    // Leave out what another effect already tells. A failover is a harm only after a mere stall.
    let told = [
        (Harm::WorstOutage, has(Harm::Outage)),
        (Harm::Loss, has(Harm::Emptied)),
        (Harm::WorstLoss, has(Harm::Loss) || has(Harm::Emptied)),
        (Harm::Failover, fault.stall().is_none()),
    ];
    effects.retain(|effect| !told.contains(&(effect.harm, true)));
    effects
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent: fn(f64) -> String = failsim_report::percent;
        let (what, show) = match self.harm {
            Harm::Failover => ("needless failovers", percent),
            Harm::WorstOutage => ("p99 outage", duration as _),
            Harm::Outage => ("outage", duration as _),
            Harm::WorstLoss => ("p99 lost writes", rounded as _),
            Harm::Loss => ("lost writes", rounded as _),
            Harm::Emptied => ("all data lost", percent),
            Harm::NeverRecovers => ("never recovers", percent),
        };
        let fault = self
            .fault
            .stall()
            .map_or(self.fault.name.into(), |lasts| format!("{} stall", shown(lasts)));
        write!(f, "{what} {} to {} ({fault})", show(self.before), show(self.after))
    }
}
