//! Keeps only the stretch of a long run that a page can show, and counts the rest.

use std::ops::Range;

use failsim_core::Time;

use crate::event::TracedEvent;
use crate::focus::Detail;
use crate::rows::{MAX_LINES, breaks_repeats, merged_rows};

/// A run with no more events than this is kept whole, which spares playing it again.
const WHOLE: usize = 100_000;
/// The fewest events from one trim to the next.
const BATCH: usize = 2000;

/// Which events to keep, and what has been left out.
pub(crate) struct Excerpt {
    from: Time,
    events: usize,
    watchers: usize,
    /// The number of events at which to trim next.
    limit: usize,
    pub(crate) left_out: LeftOut,
}

/// What is known of the events that were left out.
#[derive(Clone, Copy, Default)]
pub(crate) struct LeftOut {
    /// How many lines of the timeline they make.
    pub(crate) lines: usize,
    /// The times of their first and last milestones, unless there are none.
    pub(crate) span: Option<[Time; 2]>,
}

/// The places of `wanted` items from `start` on, or of the last ones if fewer follow.
pub(crate) fn window(start: usize, wanted: usize, all: usize) -> Range<usize> {
    let start = start.min(all.saturating_sub(wanted));
    start..all.min(start + wanted)
}

impl Excerpt {
    /// The lines of a summary and at least so many `events`, from a time on.
    pub(crate) fn new(from: Time, events: usize, watchers: usize) -> Excerpt {
        Excerpt { from, events, watchers, limit: WHOLE, left_out: LeftOut::default() }
    }

    pub(crate) fn is_due(&self, entries: &[TracedEvent]) -> bool {
        entries.len() > self.limit
    }

    /// Cuts these entries, which are in order, only where no line of the timeline goes on. What
    /// follows the last such place stays, since its lines are not complete.
    pub(crate) fn trim(&mut self, entries: &mut Vec<TracedEvent>) {
        let is_cut = |&index: &usize| breaks_repeats(&entries[index], self.watchers);
        let cuts: Vec<_> = [0].into_iter().chain((1..entries.len()).filter(is_cut)).collect();
        let (parts, end) = (cuts.len() - 1, cuts[cuts.len() - 1]);
        let start = entries[..end].partition_point(|entry| entry.at < self.from);
        let part_of = |index| cuts.partition_point(|&cut| cut <= index) - 1;
        let events = window(start, self.events, end);
        // Each part has a line at least, but that of the first may come before the start.
        let lines = window(part_of(start), MAX_LINES + 1, parts);
        let first = cuts[lines.start.min(part_of(events.start))];
        let last = cuts[lines.end.max(part_of(events.end) + 1).min(parts)];
        for unwanted in [last..end, 0..first] {
            self.count(&entries[unwanted.clone()]);
            entries.drain(unwanted);
        }
        self.limit = entries.len() + BATCH.max(entries.len() / 8);
        entries.shrink_to(self.limit * 2);
    }

    fn count(&mut self, entries: &[TracedEvent]) {
        let milestones = entries.iter().filter(|entry| entry.detail == Detail::Milestones);
        let LeftOut { lines, span } = &mut self.left_out;
        *lines += merged_rows(milestones.clone(), self.watchers, |_| false).len();
        let times = milestones.map(|entry| entry.at).chain(span.iter().flatten().copied());
        *span = times.clone().min().zip(times.max()).map(Into::into);
    }
}
