//! What some spans of writes hold of one key: its last version, and the items in its cart.
//!
//! Every list of spans here is sorted by `until`, the latest first.

use failsim_clocks::{HybridClock, HybridTime};

use super::history::History;
use super::span::Span;
use super::workload::{ITEMS, Workload};
use crate::layout::Layout;
use crate::strategy::Version;
use crate::time::Time;

pub(super) struct Versions<'a> {
    workload: Workload,
    history: &'a History,
    layout: &'a Layout,
    /// The hybrid clock with which each branch starts, having seen all that it inherits.
    clocks: Vec<HybridClock>,
}

impl<'a> Versions<'a> {
    pub(super) fn new(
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

    /// Each key that the spans write to, once.
    pub(super) fn keys_of<'s>(&self, spans: impl Iterator<Item = &'s Span>) -> Vec<u64> {
        let keys = |span: &Span| self.workload.keys_of(span.client, span.writes(self.history));
        spans.flat_map(keys).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// The spans that write to `key`, and how often.
    pub(super) fn counts(&self, key: u64, spans: impl Iterator<Item = Span>) -> Vec<(Span, u64)> {
        let counts = spans.map(|span| (span, self.writes_to(key, &span).0));
        counts.filter(|&(_, count)| count > 0).collect()
    }

    /// The version on a node that has `own` writes on top of `shared` ones, if it has any.
    pub(super) fn version(&self, key: u64, own: &[Span], shared: &[Span]) -> Option<Version> {
        let (at, branch) = self.last_write(key, own).or_else(|| self.last_write(key, shared))?;
        let mut version_vector = failsim_clocks::VersionVector::new();
        for (Span { branch, .. }, count) in self.counts(key, own.iter().copied()) {
            version_vector.raise(branch, version_vector.get(&branch) + count);
        }
        let node = self.history.origin(branch).view.primary;
        let (wall, hybrid) = (self.wall(branch, at), self.hybrid(branch, at));
        Some(Version { node, wall, hybrid, version_vector })
    }

    /// How many items the union of two carts holds although one side deleted them, and the other
    /// never touched them.
    pub(super) fn resurrected_items(&self, key: u64, sides: [&[Span]; 2], shared: &[Span]) -> u64 {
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

    /// For each item, whether the last of these writes to touch it deleted it.
    fn deletions(&self, key: u64, spans: &[Span]) -> [Option<bool>; ITEMS] {
        let mut last = [None::<(Time, bool)>; ITEMS];
        let is_settled = |last: &[_], at| last.iter().all(|&edit| edit > Some((at, true)));
        for span in spans {
            if is_settled(&last, span.until) {
                break;
            }
            for write in self.writes_to(key, span).1 {
                let (at, edit) =
                    (self.instant(span, write), self.workload.edit(span.client, write));
                if is_settled(&last, at) {
                    break;
                }
                last[edit.item] = last[edit.item].max(Some((at, edit.deletes)));
            }
        }
        last.map(|edit| edit.map(|(_, deletes)| deletes))
    }

    /// Its instant and branch.
    fn last_write(&self, key: u64, spans: &[Span]) -> Option<(Time, usize)> {
        let mut last = None;
        for span in spans {
            if last > Some((span.until, usize::MAX)) {
                break;
            }
            let write = self.writes_to(key, span).1.next();
            last = last.max(write.map(|write| (self.instant(span, write), span.branch)));
        }
        last
    }

    fn writes_to(&self, key: u64, span: &Span) -> (u64, impl Iterator<Item = u64> + use<>) {
        self.workload.writes_to(key, span.client, span.writes(self.history))
    }

    fn instant(&self, span: &Span, write: u64) -> Time {
        self.history.rates[span.client].instant(write)
    }

    fn wall(&self, branch: usize, at: Time) -> Time {
        at + self.layout.skew(self.history.origin(branch).view.primary.into())
    }

    /// The branch's earlier writes are left out. They would only raise the counter.
    fn hybrid(&self, branch: usize, at: Time) -> HybridTime {
        self.clocks[branch].clone().tick(self.wall(branch, at).as_micros())
    }
}
