//! How a library asks the watchers for the primary, one after the other.

use failsim_core::{Retry, Rng, Set, Target, Time, View, Watcher};

use super::dial::{Dial, Progress};
use super::surroundings::Surroundings;
use crate::client_settings::{ClientSettings, Lookup, LookupOrder};

/// The watchers, in the order in which they are asked.
pub(super) struct WatcherList(Vec<Watcher>);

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
        WatcherList(list)
    }

    pub(super) fn first(&self) -> Watcher {
        self.0[0]
    }

    /// Those that would answer, in order.
    pub(super) fn in_reach(&self, around: &Surroundings) -> impl Iterator<Item = Watcher> {
        self.0.iter().copied().filter(|&watcher| around.round_trip(watcher).is_some())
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
        while let Some(&watcher) = self.0.get(inquiry.place) {
            match inquiry.dial.poll(around.path(watcher), patience, around) {
                Progress::Pending(due) => return Progress::Pending(due),
                Progress::Done(()) if !objects(watcher, settings, around) => {
                    match settings.lookup_order {
                        LookupOrder::Fixed => {}
                        LookupOrder::Sticky => self.0.swap(0, inquiry.place),
                        LookupOrder::Rotating => self.0.rotate_left(inquiry.place + 1),
                    }
                    return Progress::Done((watcher, answer(watcher, settings, around)));
                }
                Progress::Done(()) | Progress::Failed => {}
            }
            *inquiry = Inquiry::at(inquiry.place + 1, around.now, settings);
        }
        Progress::Failed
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
