//! What the reconciler makes of a deposed primary's data when that node rejoins.
//!
//! This is worked out at the end of the run. Only the keys that either side wrote after their histories
//! parted are looked at.

use std::collections::BTreeMap;

use failsim_core::{Client, Keep, Node, Reconciled, Reconciler, Time};

use crate::history::{History, Position};
use crate::losses::Missing;
use crate::span::Span;
use crate::versions::{Spans, Versions};

/// A deposed primary's link to the new one has come up.
#[derive(Clone, Copy)]
pub(crate) struct Rejoin {
    pub(crate) node: Node,
    pub(crate) at: Time,
    /// The data that it brought.
    pub(crate) held: Position,
    /// The data that it met.
    pub(crate) met: Position,
}

/// Takes the rejoins of one run in turn.
pub(crate) struct Reconciliation<'a> {
    reconciler: &'a dyn Reconciler,
    versions: Versions<'a>,
    history: &'a History,
    spans: &'a [Span],
    /// For each key, up to when the surviving line's writes have been overwritten or in conflict.
    contested: BTreeMap<u64, Time>,
    /// How many writes of each client were overwritten, on either side.
    pub(crate) overwritten: BTreeMap<Client, u64>,
}

/// The data that a rejoin's writes meet on the surviving line, if they ever get there. A primary
/// that took them in may be deposed in its turn, and bring them along.
pub(crate) fn destination(
    rejoins: &[Rejoin],
    kept: &[Time],
    history: &History,
) -> Option<Position> {
    let mut met = rejoins.first()?.met;
    let mut later = rejoins[1..].iter();
    while kept[met.branch] < met.at {
        met = later.find(|later| history.reach(later.held)[met.branch] >= met.at)?.met;
    }
    Some(met)
}

impl<'a> Reconciliation<'a> {
    pub(crate) fn new(
        reconciler: &'a dyn Reconciler,
        versions: Versions<'a>,
        history: &'a History,
        spans: &'a [Span],
    ) -> Self {
        Reconciliation {
            reconciler,
            versions,
            history,
            spans,
            contested: BTreeMap::new(),
            overwritten: BTreeMap::new(),
        }
    }

    /// Merges `held` into `met`. Whatever the reconciler has seen is no longer `missing`.
    pub(crate) fn merge(
        &mut self,
        held: Position,
        met: Position,
        missing: &mut [Missing],
    ) -> Reconciled {
        let (held, met) = (self.history.reach(held), self.history.reach(met));
        let bring = |Missing { span, .. }: &mut Missing| {
            let brought = span.within(Time::LONG_AGO, held[span.branch])?;
            span.from = brought.until;
            Some(brought)
        };
        let theirs = Spans::new(missing.iter_mut().filter_map(bring));
        let spans = self.spans.iter().map(|span| (span, held[span.branch], met[span.branch]));
        let ours = Spans::new(spans.clone().filter_map(|(span, held, met)| span.within(held, met)));
        let shared = Spans::new(
            spans.filter_map(|(span, held, met)| span.within(Time::LONG_AGO, held.min(met))),
        );
        let mut writes = Reconciled::default();
        for key in self.versions.keys_of(ours.spans().chain(theirs.spans())) {
            self.merge_key(key, [&ours, &theirs], &shared, &mut writes);
        }
        writes
    }

    fn merge_key(&mut self, key: u64, sides: [&Spans; 2], shared: &Spans, writes: &mut Reconciled) {
        let [ours, theirs] = sides.map(|side| self.versions.counts(key, side.spans()));
        let [primary, deposed] =
            [&ours, &theirs].map(|own| self.versions.version(key, own, shared));
        let keep = match (&primary, &deposed) {
            (Some(primary), Some(deposed)) => self.reconciler.choose(primary, deposed),
            (None, _) => Keep::Deposed,
            (_, None) => Keep::Primary,
        };
        let total = |counts: &[(Span, u64)]| counts.iter().map(|(_, count)| count).sum::<u64>();
        if keep == Keep::Primary {
            return self.overwrite(&theirs, ours.is_empty(), writes);
        }
        // No write may be counted at two rejoins.
        let since = self.contested.get(&key).copied().unwrap_or(Time::LONG_AGO);
        self.contested.extend(ours.iter().map(|(span, _)| (key, span.until.max(since))).max());
        let fresh = ours.iter().filter_map(|(span, _)| span.within(since, Time::NEVER));
        let fresh = self.versions.counts(key, fresh);
        if keep == Keep::Deposed {
            writes.recovered += total(&theirs);
            self.overwrite(&fresh, theirs.is_empty(), writes);
        } else {
            writes.conflicting += total(&fresh) + total(&theirs);
            writes.resurrected_items += self.versions.resurrected_items(key, sides, shared);
        }
    }

    /// `had_seen`: the version that replaces them is one that they were written on top of.
    fn overwrite(&mut self, losers: &[(Span, u64)], had_seen: bool, writes: &mut Reconciled) {
        for &(span, count) in losers {
            writes.overwritten += count;
            writes.undone += count * u64::from(had_seen);
            *self.overwritten.entry(span.client).or_default() += count;
        }
    }
}
