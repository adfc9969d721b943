//! Each watcher's timers. A queued timer for another instant than is noted here has been replaced.

use super::packet::{Alarm, Body, Packet};
use super::queue::Queue;
use crate::ids::Watcher;
use crate::time::Time;

/// When the timers of all watchers fire, in true time.
#[derive(Default)]
pub(super) struct Timers {
    /// Nearly every protocol uses only this one, so it has a quicker path than the others.
    pub(super) main: Vec<Time>,
    pub(super) others: Vec<Vec<(Alarm, Time)>>,
}

impl Timers {
    pub(super) fn reset(&mut self, watchers: usize) {
        self.main.clear();
        self.main.resize(watchers, Time::NEVER);
        self.others.resize_with(watchers, Vec::new);
        self.others.iter_mut().for_each(Vec::clear);
    }

    #[inline(always)]
    pub(super) fn set_main<M>(&mut self, watcher: Watcher, at: Time, queue: &mut Queue<Packet<M>>) {
        self.main[watcher] = at;
        queue.push(at, Packet::new(watcher.into(), watcher.into(), None, Body::Timer));
    }

    pub(super) fn set<M>(
        &mut self,
        watcher: Watcher,
        alarm: Alarm,
        at: Time,
        queue: &mut Queue<Packet<M>>,
    ) {
        self.stop(watcher, |other| other == alarm);
        self.others[watcher].push((alarm, at));
        queue.push(at, Packet::new(watcher.into(), watcher.into(), None, Body::Alarm(alarm)));
    }

    pub(super) fn stop(&mut self, watcher: Watcher, is_meant: impl Fn(Alarm) -> bool) {
        self.others[watcher].retain(|&(alarm, _)| !is_meant(alarm));
    }

    pub(super) fn stop_all(&mut self, watcher: Watcher) {
        self.main[watcher] = Time::NEVER;
        self.others[watcher].clear();
    }

    /// Takes an alarm off the list, if it is set for `now`.
    pub(super) fn fire(&mut self, watcher: Watcher, alarm: Alarm, now: Time) -> bool {
        let place = self.others[watcher].iter().position(|&set| set == (alarm, now));
        place.map(|place| self.others[watcher].remove(place)).is_some()
    }

    /// Moves each of a watcher's timers to the time that `moved` gives for it.
    pub(super) fn reschedule<M>(
        &mut self,
        watcher: Watcher,
        moved: impl Fn(Time) -> Time,
        queue: &mut Queue<Packet<M>>,
    ) {
        let main = self.main[watcher];
        if main < Time::NEVER && moved(main) != main {
            self.set_main(watcher, moved(main), queue);
        }
        let mut others = self.others[watcher].clone();
        others.sort_by_key(|&(_, at)| at);
        for (alarm, at) in others.into_iter().filter(|&(_, at)| moved(at) != at) {
            self.set(watcher, alarm, moved(at), queue);
        }
    }
}
