//! The lines of a timeline, with repeats merged.

use std::collections::BTreeMap;

use failsim_core::Time;

use crate::event::{EventKind, TracedEvent};
use crate::focus::Detail;

/// The most lines of a timeline for which nobody has chosen a focus.
pub(crate) const MAX_LINES: usize = 80;
/// How many times the watchers' lines may say the same thing between two other events.
const REPEATS_SHOWN: usize = 4;

/// An event, and the later ones that say the same.
pub(crate) struct TimelineRow<'a> {
    pub(crate) entry: &'a TracedEvent,
    pub(crate) more: usize,
    pub(crate) last_at: Time,
}

impl TimelineRow<'_> {
    pub(crate) fn of(entry: &TracedEvent) -> TimelineRow<'_> {
        TimelineRow { entry, more: 0, last_at: entry.at }
    }
}

/// Whether nothing from this event on is merged with what came before it.
pub(crate) fn breaks_repeats(entry: &TracedEvent, watchers: usize) -> bool {
    entry.detail == Detail::Milestones && (entry.lane >= watchers || entry.kind == EventKind::Fault)
}

/// Merges repeats: many watchers that do the same, or one that retries.
pub(crate) fn merged_rows<'a>(
    entries: impl Iterator<Item = &'a TracedEvent>,
    watchers: usize,
    stands_alone: impl Fn(&TracedEvent) -> bool,
) -> Vec<TimelineRow<'a>> {
    let (mut lines, mut alike) = (Vec::<TimelineRow>::new(), BTreeMap::<&str, Vec<usize>>::new());
    for entry in entries {
        if breaks_repeats(entry, watchers) {
            alike.clear();
        }
        let shown = alike.entry(&entry.words).or_default();
        match shown.get(REPEATS_SHOWN).filter(|_| !stands_alone(entry)) {
            Some(&last) => {
                (lines[last].more, lines[last].last_at) = (lines[last].more + 1, entry.at)
            }
            None => {
                shown.push(lines.len());
                lines.push(TimelineRow::of(entry));
            }
        }
    }
    lines
}
