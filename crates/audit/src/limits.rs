//! The user's limits, for a CI job to fail on.

use failsim_core::Time;
use failsim_report::{duration, rounded};

use crate::Audit;
use crate::faults::Cost;

/// What the 99th percentile of each fault may cost. A fault that may never recover breaks either.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// The longest outage.
    pub max_outage: Option<Time>,
    /// The most acknowledged writes lost.
    pub max_lost_writes: Option<u64>,
    /// The faults that count; all of them if there are none.
    pub faults: Vec<String>,
}

impl Limits {
    pub(crate) fn are_set(&self) -> bool {
        self.max_outage.is_some() || self.max_lost_writes.is_some()
    }

    fn breaches(&self, cost: &Cost) -> Vec<String> {
        let never = (self.are_set() && cost.never_recovered > 0).then(|| "never recovers".into());
        let outage = self.max_outage.zip(cost.outage).and_then(|(limit, outage)| {
            let limit = limit.in_units_of(Time::millis(1));
            (outage.p99 > limit)
                .then(|| format!("outage {} is over {}", duration(outage.p99), duration(limit)))
        });
        let lost = self.max_lost_writes.and_then(|limit| match cost.lost_writes {
            _ if cost.emptied > 0 => Some("all data is lost".into()),
            Some(lost) if lost.p99 > limit as f64 => {
                Some(format!("{} lost writes are over {limit}", rounded(lost.p99)))
            }
            _ => None,
        });
        [never, outage, lost].into_iter().flatten().collect()
    }
}

impl Audit {
    /// Each fault that counts and breaks a limit, with how it does.
    pub fn breaches(&self, limits: &Limits) -> Vec<(&'static str, String)> {
        let counts =
            |name: &str| limits.faults.is_empty() || limits.faults.iter().any(|f| f == name);
        let counted = self.faults.iter().filter(|(fault, _)| counts(fault.name));
        let broken = counted.map(|(fault, cost)| (fault.name, limits.breaches(cost).join("; ")));
        broken.filter(|(_, how)| !how.is_empty()).collect()
    }
}
