//! How a library asks the watchers for the primary.

use failsim_core::{Path, Retry, Rng, Set, Target, Time, View, Watcher};

use super::dial::{Dial, Progress};
use super::surroundings::Surroundings;
use crate::client_settings::{ClientSettings, Lookup, LookupOrder};

/// The watchers that it can ask.
pub(super) struct WatcherList {
    /// In the order in which they are asked.
    order: Vec<Watcher>,
    /// Whether it asks them all at once, as it may from a failure until the next answer.
    asks_all: bool,
}

/// A lookup that is under way.
#[derive(Clone, Copy)]
pub(super) struct Inquiry {
    /// The place in the list of the watcher that is being asked.
    place: usize,
    dial: Dial,
}

impl Inquiry {
    pub(super) fn at(place: usize, now: Time, settings: &ClientSettings) -> Inquiry {
        Inquiry { place, dial: Dial::begin(now, settings.connect_timeout) }
    }
}

impl WatcherList {
    pub(super) fn shuffled(watchers: usize, rng: &mut Rng) -> WatcherList {
        let mut list: Vec<_> = Set::first(watchers).iter().collect();
        list.sort_by_cached_key(|_| rng.bits());
        WatcherList { order: list, asks_all: false }
    }

    pub(super) fn first(&self) -> Watcher {
        self.order[0]
    }

    /// Those that would answer, in order.
    pub(super) fn in_reach(&self, around: &Surroundings) -> impl Iterator<Item = Watcher> {
        self.order.iter().copied().filter(|&watcher| around.round_trip(watcher).is_some())
    }

    /// Moves a lookup on. It ends with a watcher's answer, or fails at the end of the list.
    pub(super) fn ask(
        &mut self,
        inquiry: &mut Inquiry,
        settings: &ClientSettings,
        around: &Surroundings,
    ) -> Progress<(Watcher, View)> {
        // A paused watcher's kernel keeps the connection up, so it is waited for like any reply.
        let ClientSettings { lookup_timeout, timeout, .. } = *settings;
        let patience = [lookup_timeout.min(Retry::Data.patience()), lookup_timeout.max(timeout)];
        while inquiry.place < self.order.len() {
            if self.asks_all {
                inquiry.place = self.most_promising(settings, around);
            }
            let watcher = self.order[inquiry.place];
            match inquiry.dial.poll(around.path(watcher), patience, around) {
                Progress::Pending(due) => return Progress::Pending(due),
                Progress::Done(()) if !objects(watcher, settings, around) => {
                    match settings.lookup_order {
                        LookupOrder::Fixed => {}
                        LookupOrder::Sticky | LookupOrder::StickyThenAll => {
                            self.order.swap(0, inquiry.place)
                        }
                        LookupOrder::Rotating => self.order.rotate_left(inquiry.place + 1),
                    }
                    self.asks_all = false;
                    return Progress::Done((watcher, answer(watcher, settings, around)));
                }
                Progress::Done(()) | Progress::Failed if self.asks_all => break,
                Progress::Done(()) | Progress::Failed => {}
            }
            self.asks_all = settings.lookup_order == LookupOrder::StickyThenAll;
            *inquiry = Inquiry::at(inquiry.place + 1, around.now, settings);
        }
        Progress::Failed
    }

    /// The place of the watcher that decides a question to all: one that answers, or else yet may.
    fn most_promising(&self, settings: &ClientSettings, around: &Surroundings) -> usize {
        let rank = |&place: &usize| match around.path(self.order[place]) {
            Path::Open { .. } if !objects(self.order[place], settings, around) => 0,
            Path::Open { .. } | Path::Refused => 2,
            _ => 1,
        };
        (0..self.order.len()).min_by_key(rank).unwrap_or_default()
    }

    /// All that the next lookups could end with, whatever the watchers suspect by then.
    pub(super) fn possible_answers(
        &self,
        settings: &ClientSettings,
        around: &Surroundings,
    ) -> impl Iterator<Item = View> {
        let takes_first =
            settings.lookup == Lookup::Address && settings.lookup_order != LookupOrder::Rotating;
        let watchers = self.in_reach(around).take(if takes_first { 1 } else { usize::MAX });
        watchers.map(|watcher| answer(watcher, settings, around))
    }
}

/// A watcher reports on the state of the old primary until it has announced the switch.
fn answer(watcher: Watcher, settings: &ClientSettings, around: &Surroundings) -> View {
    match settings.lookup {
        Lookup::Health => around.sim.knowledge.announced(watcher),
        Lookup::Address | Lookup::None => around.sim.knowledge.view(watcher),
    }
}

fn objects(watcher: Watcher, settings: &ClientSettings, around: &Surroundings) -> bool {
    let primary = Target::Process(answer(watcher, settings, around).primary.into());
    let suspects = |target| around.sim.suspicions.of(target).contains(watcher);
    settings.lookup == Lookup::Health && (suspects(primary) || suspects(Target::Primary))
}
