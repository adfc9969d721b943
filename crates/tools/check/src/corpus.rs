//! Keeps the schedules that showed something new, to be varied later.

use std::sync::Arc;

use failsim_core::{Rng, Time};

use crate::aim::Example;
use crate::coverage::Pattern;

/// Patterns are counted in a table with this many bits of their hashes.
const BITS: u32 = 20;
/// How many leads are kept, and how many of them compete for each choice.
const MOST_LEADS: usize = 2048;
const TOURNAMENT: usize = 24;

/// A pattern, and the first schedule that showed it.
struct Lead {
    pattern: Pattern,
    example: Arc<Example>,
    followed: u32,
}

pub(crate) struct Corpus {
    /// How many runs have shown each pattern.
    counts: Vec<u32>,
    leads: Vec<Lead>,
}

impl Corpus {
    pub(crate) fn new() -> Corpus {
        Corpus { counts: vec![0; 1 << BITS], leads: Vec::new() }
    }

    pub(crate) fn is_new(&self, pattern: &Pattern) -> bool {
        self.counts[slot(pattern)] == 0
    }

    /// Counts the patterns of a run. The shortest new one makes it a lead.
    pub(crate) fn add(&mut self, patterns: &[Pattern], example: Option<Example>) {
        let new = patterns.iter().filter(|pattern| self.is_new(pattern));
        if let (Some(&pattern), Some(example)) = (new.min_by_key(|p| (p.length, p.at)), example) {
            self.leads.push(Lead { pattern, example: Arc::new(example), followed: 0 });
        }
        for pattern in patterns {
            self.counts[slot(pattern)] = self.counts[slot(pattern)].saturating_add(1);
        }
        if self.leads.len() == MOST_LEADS {
            self.leads.sort_by_key(|lead| lead.wear(&self.counts));
            self.leads.truncate(MOST_LEADS / 2);
        }
    }

    /// A schedule to vary, and the instant at which it did something rare.
    pub(crate) fn choose(&mut self, rng: &mut Rng) -> Option<(Arc<Example>, Time)> {
        let count = Some(self.leads.len() as u64).filter(|&count| count > 0)?;
        let drawn = (0..TOURNAMENT).map(|_| rng.below(count) as usize);
        let best = drawn.min_by_key(|&index| self.leads[index].wear(&self.counts))?;
        let lead = &mut self.leads[best];
        lead.followed += 1;
        Some((Arc::clone(&lead.example), lead.pattern.at))
    }
}

impl Lead {
    /// Low for a lead worth following. Long patterns are many, so a rare one means less.
    fn wear(&self, counts: &[u32]) -> u64 {
        let uses = u64::from(counts[slot(&self.pattern)]) + u64::from(self.followed);
        (uses + 2) << (3 * self.pattern.length)
    }
}

fn slot(pattern: &Pattern) -> usize {
    (pattern.hash >> (u64::BITS - BITS)) as usize
}
