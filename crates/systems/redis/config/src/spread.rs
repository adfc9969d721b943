//! Works out which Sentinels to stop and where to start others, so that a majority outlives a host
//! or a zone.

use failsim_core::{MAX_MEMBERS, majority};

use crate::completeness::FEWEST_SENTINELS;
use crate::deployment::RedisDeployment;
use crate::zones::THIRD_ZONE;

/// A new placement of the Sentinels, each on a host with no other. The dead have no part in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spread {
    /// The running Sentinels that stay.
    pub(crate) kept: Vec<usize>,
    /// Those that are stopped.
    pub retired: Vec<usize>,
    /// The zone of each new one, if there are zones. Those of one zone are neighbours.
    pub added: Vec<Option<String>>,
}

impl Spread {
    /// How many Sentinels it ends with.
    pub fn count(&self) -> usize {
        self.kept.len() + self.added.len()
    }
}

impl RedisDeployment {
    /// At least three Sentinels, and no fewer than run now.
    pub fn spread_over_hosts(&self) -> Spread {
        self.spread(self.zones.names(), self.fewest_sentinels(), usize::MAX)
    }

    /// The same, and the fewest with which a majority outlives any one zone. That cannot be had in
    /// two zones, so it adds a third to them.
    pub fn spread_over_zones(&self) -> Option<Spread> {
        let mut zones = self.zones.clone();
        if zones.names().len() == 2 {
            zones.add(THIRD_ZONE);
        }
        let spare = |count| count - majority(count);
        let fits = |&count: &usize| spare(count) * zones.names().len() >= count;
        let count = (self.fewest_sentinels()..=MAX_MEMBERS).find(fits)?;
        Some(self.spread(zones.names(), count, spare(count)))
    }

    fn fewest_sentinels(&self) -> usize {
        (self.sentinels.len() - self.dead_sentinels).max(FEWEST_SENTINELS)
    }

    /// Keeps all that it can, and adds each of the rest where the fewest are.
    fn spread(&self, zones: &[String], count: usize, most_in_a_zone: usize) -> Spread {
        let (mut spread, mut hosts, mut placed) = (Spread::default(), Vec::new(), Vec::new());
        let held = |placed: &[_], zone| placed.iter().filter(|&&own| own == zone).count();
        for index in 0..self.sentinels.len() - self.dead_sentinels {
            let host = self.sentinels[index].host;
            let zone = self.zones.of(host);
            if hosts.contains(&host) || held(&placed, zone) == most_in_a_zone {
                spread.retired.push(index);
            } else {
                spread.kept.push(index);
                hosts.push(host);
                placed.push(zone);
            }
        }
        while placed.len() < count {
            let zone = zones.iter().map(String::as_str).min_by_key(|&one| held(&placed, Some(one)));
            spread.added.push(zone.map(String::from));
            placed.push(zone);
        }
        spread
            .added
            .sort_by_key(|added| zones.iter().position(|zone| Some(zone) == added.as_ref()));
        spread
    }
}
