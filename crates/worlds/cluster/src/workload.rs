//! What the writes do to keys, worked out on demand from their numbers.
//!
//! Each key is a cart that starts with all of a few items. A write reads one cart, adds or deletes
//! one item, and stores the cart. A client goes through all keys in laps, each in a new random
//! order, so that its writes to one key can be counted without going through the others.

use std::ops::RangeInclusive;

use failsim_core::{Client, Id, Probability, Problem, ensure, scramble};
use schemars::JsonSchema;
use serde::Deserialize;

/// How many items a cart can hold.
pub(crate) const ITEMS: usize = 8;
const MAX_KEYS: u64 = 1_000_000;
const SHUFFLE_ROUNDS: u64 = 10;

/// What is written, as far as a reconciler looks.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Workload {
    /// How many keys the clients write to.
    #[schemars(range(min = 1, max = MAX_KEYS))]
    keys: u64,
    /// The share of writes that delete an item.
    deletes: Probability,
    #[serde(skip)]
    seed: u64,
}

impl Default for Workload {
    fn default() -> Self {
        Workload { keys: 1000, deletes: Probability::default(), seed: 0 }
    }
}

/// One write's change to its cart.
pub(crate) struct Edit {
    pub(crate) item: usize,
    pub(crate) deletes: bool,
}

impl Workload {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        ensure((1..=MAX_KEYS).contains(&self.keys), "workload.keys", "must be from 1 to a million")
    }

    pub(crate) fn of_run(self, seed: u64) -> Workload {
        Workload { seed, ..self }
    }

    pub(crate) fn has_deletes(&self) -> bool {
        self.deletes.threshold() > 0
    }

    /// Every key that these writes touch, some more than once.
    pub(crate) fn keys_of(
        self,
        client: Client,
        writes: RangeInclusive<u64>,
    ) -> impl Iterator<Item = u64> {
        // Two laps' worth holds a whole lap.
        writes.take(2 * self.keys as usize).map(move |write| {
            self.shuffle(client, write / self.keys, write % self.keys, 0..SHUFFLE_ROUNDS)
        })
    }

    /// How many of these writes go to `key`.
    pub(crate) fn count(&self, key: u64, client: Client, writes: RangeInclusive<u64>) -> u64 {
        let laps = |up_to| self.last(key, client, up_to).map_or(0, |write| write / self.keys + 1);
        laps(*writes.end()) - laps(writes.start() - 1)
    }

    /// The last write to `key` whose number is at most `up_to`.
    pub(crate) fn last(&self, key: u64, client: Client, up_to: u64) -> Option<u64> {
        let in_lap =
            |lap| lap * self.keys + self.shuffle(client, lap, key, (0..SHUFFLE_ROUNDS).rev());
        (0..=up_to / self.keys).rev().map(in_lap).find(|&write| write <= up_to)
    }

    pub(crate) fn edit(&self, client: Client, write: u64) -> Edit {
        let bits = scramble([self.seed, client.index() as u64, write, u64::MAX]);
        Edit { item: bits as usize % ITEMS, deletes: bits >> 32 < self.deletes.threshold() }
    }

    /// The swap-or-not shuffle. Each round undoes itself, so the reverse order gives the inverse.
    fn shuffle(
        &self,
        client: Client,
        lap: u64,
        place: u64,
        rounds: impl Iterator<Item = u64>,
    ) -> u64 {
        let order = scramble([self.seed, client.index() as u64, lap]);
        rounds.fold(place, |place, round| {
            let bits = scramble([order ^ round]);
            let pivot = ((bits >> 32) * self.keys) >> 32;
            let partner = if place > pivot { pivot + self.keys - place } else { pivot - place };
            if scramble([bits ^ place.max(partner)]) & 1 == 1 { partner } else { place }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_a_keys_writes_agrees_with_listing_them() {
        for (keys, writes) in [(1, 3..=9), (7, 5..=5), (7, 4..=40), (50, 31..=77), (50, 50..=149)] {
            let workload = Workload { keys, ..Workload::default() }.of_run(keys);
            let key_of = |write| workload.keys_of(Client(1), write..=write).next().unwrap();
            for key in 0..keys {
                let listed: Vec<_> = writes.clone().rev().filter(|&w| key_of(w) == key).collect();
                let count = workload.count(key, Client(1), writes.clone());
                let last =
                    workload.last(key, Client(1), *writes.end()).filter(|w| writes.contains(w));
                assert_eq!((count as usize, last), (listed.len(), listed.first().copied()));
                let is_touched = workload.keys_of(Client(1), writes.clone()).any(|k| k == key);
                assert_eq!(is_touched, count > 0);
            }
        }
    }
}
