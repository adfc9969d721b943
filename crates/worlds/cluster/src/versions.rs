//! What some spans of writes hold of one key: its last version, and the items in its cart.

use std::collections::{BTreeMap, BTreeSet};

use failsim_clocks::{HybridClock, HybridTime, VersionVector};
use failsim_core::{Client, Layout, Time, Version};

use crate::history::{History, Position};
use crate::span::Span;
use crate::workload::{ITEMS, Workload};

/// Some spans of one line of history: each client's, in order.
pub(crate) struct Spans(BTreeMap<Client, Vec<Span>>);

impl Spans {
    pub(crate) fn new(spans: impl Iterator<Item = Span>) -> Spans {
        let mut by_client = BTreeMap::<_, Vec<_>>::new();
        spans.for_each(|span| by_client.entry(span.client).or_default().push(span));
        Spans(by_client)
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = Span> {
        self.0.values().flatten().copied()
    }
}

pub(crate) struct Versions<'a> {
    workload: Workload,
    history: &'a History,
    layout: &'a Layout,
    /// The hybrid clock with which each branch starts, having seen all that it inherits.
    clocks: Vec<HybridClock>,
}

impl<'a> Versions<'a> {
    pub(crate) fn new(
        workload: Workload,
        history: &'a History,
        layout: &'a Layout,
        spans: &[Span],
    ) -> Self {
        let clocks = vec![HybridClock::default()];
        let mut versions = Versions { workload, history, layout, clocks };
        for branch in 1..history.len() {
            let (parent, began) = (history.origin(branch).parent, history.origin(branch).began);
            let inherited = spans.iter().filter(|span| span.branch == parent.branch);
            let inherited = inherited.filter_map(|span| span.within(Time::LONG_AGO, parent.at));
            let last_write =
                |span: Span| Some(versions.instant(&span, span.writes(history).next_back()?));
            let mut clock = versions.clocks[parent.branch].clone();
            if let Some(at) = inherited.filter_map(last_write).max() {
                let seen = versions.hybrid(parent.branch, at);
                clock.follow(versions.wall(branch, began).as_micros(), seen);
            }
            versions.clocks.push(clock);
        }
        versions
    }

    /// Each key that the spans write to.
    pub(crate) fn keys_of(&self, spans: impl Iterator<Item = Span>) -> BTreeSet<u64> {
        spans
            .flat_map(|span| self.workload.keys_of(span.client, span.writes(self.history)))
            .collect()
    }

    /// The spans that write to `key`, and how often.
    pub(crate) fn counts(&self, key: u64, spans: impl Iterator<Item = Span>) -> Vec<(Span, u64)> {
        let count = |span: Span| self.workload.count(key, span.client, span.writes(self.history));
        spans.map(|span| (span, count(span))).filter(|&(_, count)| count > 0).collect()
    }

    /// The version on a node that has `own` writes to the key on top of `shared` ones, if it has any.
    pub(crate) fn version(&self, key: u64, own: &[(Span, u64)], shared: &Spans) -> Option<Version> {
        let last = |spans| {
            self.backwards(key, spans)
                .next()
                .map(|(span, write)| (self.instant(span, write), span.branch))
        };
        let own_last = own.iter().filter_map(|(span, _)| last(std::slice::from_ref(span))).max();
        let (at, branch) =
            own_last.or_else(|| shared.0.values().filter_map(|spans| last(spans)).max())?;
        let mut version_vector = VersionVector::new();
        for (Span { branch, .. }, count) in own {
            version_vector.raise(*branch, version_vector.get(branch) + count);
        }
        Some(Version::new(self.wall(branch, at), self.hybrid(branch, at), version_vector))
    }

    /// How many items the union of two carts holds although one side deleted them, and the other
    /// never touched them.
    pub(crate) fn resurrected_items(&self, key: u64, sides: [&Spans; 2], shared: &Spans) -> u64 {
        if !self.workload.has_deletes() {
            return 0;
        }
        let [ours, theirs, before] = [sides[0], sides[1], shared].map(|s| self.deletions(key, s));
        let is_back = |&item: &usize| {
            matches!((ours[item], theirs[item]), (Some(true), None) | (None, Some(true)))
                && before[item] != Some(true)
        };
        (0..ITEMS).filter(is_back).count() as u64
    }

    /// For each item, whether the line's last write to touch it deleted it.
    fn deletions(&self, key: u64, line: &Spans) -> [Option<bool>; ITEMS] {
        let mut last = [None::<(Time, bool)>; ITEMS];
        for spans in line.0.values() {
            for (span, write) in self.backwards(key, spans) {
                let (at, edit) =
                    (self.instant(span, write), self.workload.edit(span.client, write));
                if last.iter().all(|&known| known > Some((at, true))) {
                    break;
                }
                last[edit.item] = last[edit.item].max(Some((at, edit.deletes)));
            }
        }
        last.map(|edit| edit.map(|(_, deletes)| deletes))
    }

    /// The writes to `key` in one client's spans, from the last. Spans without any are skipped.
    fn backwards<'s>(
        &self,
        key: u64,
        mut spans: &'s [Span],
    ) -> impl Iterator<Item = (&'s Span, u64)> {
        let mut up_to = u64::MAX;
        std::iter::from_fn(move || {
            loop {
                let last = spans.last()?;
                let write = self.workload.last(
                    key,
                    last.client,
                    up_to.min(*last.writes(self.history).end()),
                )?;
                spans = &spans
                    [..spans.partition_point(|span| *span.writes(self.history).start() <= write)];
                up_to = write.saturating_sub(1);
                if let Some(span) =
                    spans.last().filter(|span| span.writes(self.history).contains(&write))
                {
                    return Some((span, write));
                }
            }
        })
    }

    fn instant(&self, span: &Span, write: u64) -> Time {
        span.instant(write, self.history)
    }

    fn wall(&self, branch: usize, at: Time) -> Time {
        at + self.layout.skew(self.history.origin(branch).view.primary.into())
    }

    /// While the wall clock trails what the branch inherited, each write raises the counter.
    fn hybrid(&self, branch: usize, at: Time) -> HybridTime {
        let mut stamp = self.clocks[branch].clone().tick(self.wall(branch, at).as_micros());
        if stamp.counter > 0 {
            let inherited = self.history.offset(self.history.origin(branch).parent);
            stamp.counter += self.history.offset(Position { branch, at }) - inherited - 1;
        }
        stamp
    }
}
