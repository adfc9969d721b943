//! What deaths, restarts, pauses and drifting clocks do to a protocol's watchers.

use super::Runner;
use crate::event::Event;
use crate::ids::{Process, Set, Watcher};
use crate::network::Life;
use crate::protocol::handlers::Protocol;
use crate::random::Purpose;
use crate::state::SimState;
use crate::time::Time;

impl<P: Protocol> Runner<P> {
    /// Acts on the crashes, restarts and ends of pauses since it was last called.
    #[inline]
    pub fn apply_life_changes(&mut self, sim: &mut SimState) {
        if self.seen_changes != sim.network.changes() {
            self.seen_changes = sim.network.changes();
            self.in_one_step(sim, |runner, sim| {
                for (index, process) in (0..runner.seen.len()).zip(sim.network.census().processes())
                {
                    runner.apply_life_change(index, process, sim);
                }
            });
        }
    }

    /// Judges the invariants only after `change`, which happens to all watchers at once.
    pub(super) fn in_one_step(
        &mut self,
        sim: &mut SimState,
        change: impl FnOnce(&mut Self, &mut SimState),
    ) {
        let judge = std::mem::take(&mut self.judge);
        change(self, sim);
        self.judge = judge;
        self.judge.look(&self.watchers, |watcher| self.seen[*watcher].0.is_alive(), sim);
    }

    fn apply_life_change(&mut self, index: usize, process: Process, sim: &mut SimState) {
        let (life, deaths) = (sim.network.life(process), sim.network.deaths(process));
        let (mut before, deaths_before) = self.seen[index];
        if deaths != deaths_before {
            before = Life::Crashed;
            if let (Process::Watcher(watcher), Purpose::ELECTOR) = (process, self.purpose) {
                sim.record(|| Event::Died { watcher });
            }
            self.transport.on_death(process, sim);
        }
        if let Process::Watcher(watcher) = process {
            self.follow_rate(watcher, sim);
            if life != Life::Running {
                sim.unblock(Set::only(watcher));
            }
            if life == Life::Off {
                self.transport.power_lost_at[watcher]
                    .get_or_insert(sim.host_clocks.read(watcher, sim.clock.now));
            }
        }
        // A process that comes back into a pause starts only when it wakes.
        let is_unstarted = life == Life::Paused && !before.is_alive();
        self.seen[index] = (if is_unstarted { before } else { life }, deaths);
        // A node may have ceased to hold writes. If not, it holds them again.
        if life != Life::Running || before == Life::Running && !matches!(process, Process::Node(_))
        {
            return;
        }
        if let (Process::Watcher(watcher), false) = (process, before.is_alive()) {
            self.restart(watcher, sim);
        }
        self.transport.release(process, sim.clock.now, sim.network.census());
    }

    /// What is left of each timer passes at the new rate of its watcher's clock.
    fn follow_rate(&mut self, watcher: Watcher, sim: &SimState) {
        let (now, rate) = (sim.clock.now, sim.host_clocks.rate(watcher.into()));
        let before = std::mem::replace(&mut self.rates[watcher], rate);
        if rate != before {
            let moved = |at: Time| match at - now {
                left if left > Time::ZERO => {
                    now + sim.host_clocks.true_length(watcher, left.scaled(before))
                }
                _ => at,
            };
            self.transport.timers.reschedule(watcher, moved, &mut self.transport.in_flight.queue);
        }
    }

    fn restart(&mut self, watcher: Watcher, sim: &mut SimState) {
        let before = std::mem::replace(&mut self.watchers[watcher], (self.make)(watcher));
        self.told.iter_mut().for_each(|told| told.remove(watcher));
        self.call(watcher, sim, |state, cx| state.on_restart(&before, cx));
        self.transport.power_lost_at[watcher] = None;
    }
}
