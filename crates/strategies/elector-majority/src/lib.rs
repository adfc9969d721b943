//! The idealised majority: an election that needs no messages and never splits.
//!
//! A failover begins the moment a majority of all watchers, dead ones counted, suspect the same
//! primary and can reach one another. A fixed time later one of them has won. No real protocol can
//! know so much so soon, which makes this the yardstick for the others.

use std::cmp::Ordering;

use failsim_core::{
    About, Elector, Epoch, Event, FailoverStep, Nodes, Problem, Promise, Registration, Set, Setup,
    SimState, Strategy, Target, Time, View, Wait, Watcher, majority,
};
use schemars::JsonSchema;
use serde::Deserialize;

inventory::submit!(Registration::elector::<Majority>().by_default());
inventory::submit!(failsim_textbook::NeedsMajority(Majority::ABOUT.name));

#[derive(Clone)]
struct Majority {
    needed: usize,
    election_time: Time,
    promotion_timeout: Time,
    epoch: Epoch,
    attempt: Option<Attempt>,
    /// The textbook may leave out the suspicions of a minority.
    sees_minorities: bool,
    is_blocked: bool,
}

#[derive(Clone, Copy)]
struct Attempt {
    leader: Watcher,
    /// The view that the leader means to replace.
    against: View,
    has_won: bool,
    /// When it wins, and after that when it is superseded.
    due: Time,
}

/// The options of the `majority` elector.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The time from the majority's suspicion until one watcher may promote.
    pub election_time: Time,
    /// How long the winner has to promote before another is elected. By default twenty round
    /// trips, at least 1s, plus the standby's load time.
    pub promotion_timeout: Option<Time>,
}

impl Default for Options {
    fn default() -> Self {
        Options { election_time: Time::millis(100), promotion_timeout: None }
    }
}

impl Strategy for Majority {
    const ABOUT: About = About {
        promises: &[Promise::Agreement, Promise::Recovery],
        ..About::new(
            "majority",
            "Counts suspicions at once, with no messages: an ideal to compare with",
        )
    };
    type Options = Options;

    fn new(options: Options, setup: &Setup) -> Result<Self, Problem> {
        let promotion_timeout = setup.promotion_timeout(options.promotion_timeout)?;
        let (needed, election_time) = (majority(setup.watchers), options.election_time);
        Ok(Majority {
            needed,
            election_time,
            promotion_timeout,
            epoch: 0,
            attempt: None,
            sees_minorities: setup.nodes > 0,
            is_blocked: false,
        })
    }
}

impl Elector for Majority {
    fn start(&mut self, _: u64, sim: &mut SimState) -> Time {
        (self.epoch, self.attempt, self.is_blocked) = (0, None, false);
        self.step(sim, None)
    }

    fn at_rest(&self, _: &SimState, _: bool) -> Option<Time> {
        self.attempt.is_none().then_some(Time::ZERO)
    }

    fn wait(&self, sim: &SimState, _: Time, heals: bool) -> Option<Wait> {
        self.at_rest(sim, heals).map(|_| Wait::IDLE)
    }

    fn recovery_bound(&self) -> Time {
        (self.election_time + self.promotion_timeout) * 4
    }

    fn step(&mut self, sim: &mut SimState, _: Option<&mut dyn Nodes>) -> Time {
        let now = sim.clock.now();
        let is_over = |attempt: &mut Attempt| {
            sim.knowledge.view(attempt.leader) != attempt.against
                || attempt.has_won && attempt.due <= now
        };
        self.attempt.take_if(is_over);
        if self.attempt.is_none() {
            let leader = self.find_leader(sim);
            self.name_rule(leader.is_some(), sim);
            let Some(leader) = leader else { return Time::NEVER };
            let (against, due) = (sim.knowledge.view(leader), now + self.election_time);
            self.attempt = Some(Attempt { leader, against, has_won: false, due });
            if sim.trace.is_full() { begin_in_full(leader, sim) } else { sim.begin(leader) }
        }
        let Some(attempt) = &mut self.attempt else { return Time::NEVER };
        if attempt.due <= now {
            self.epoch = self.epoch.max(attempt.against.epoch) + 1;
            (attempt.has_won, attempt.due) = (true, now + self.promotion_timeout);
            sim.win(attempt.leader, self.epoch);
        }
        attempt.due
    }
}

/// Begins a failover, and shows in the trace that the leader learns of the others' suspicions at once.
#[cold]
fn begin_in_full(leader: Watcher, sim: &mut SimState) {
    let others = sim.network.watchers_in_touch(leader) - Set::only(leader);
    let suspecting = (others & sim.suspicions.of(Target::Primary)).iter();
    let backers: Set<_> = suspecting
        .filter(|&other| sim.knowledge.view(other) == sim.knowledge.view(leader))
        .collect();
    backers.iter().for_each(|backer| sim.trace_exchange(backer.into(), leader.into(), "Suspicion"));
    sim.begin(leader);
    for watcher in backers {
        sim.record(|| Event::Voted { watcher, candidate: leader });
        sim.trace_exchange(watcher.into(), leader.into(), "Vote");
    }
}

impl Majority {
    /// The first watcher that is in touch with a majority who share its view and its suspicion.
    fn find_leader(&self, sim: &SimState) -> Option<Watcher> {
        let suspecting = sim.suspicions.of(Target::Primary) & sim.network.running_watchers();
        if suspecting.len() < self.needed {
            return None;
        }
        suspecting.iter().find(|&leader| {
            let (mut backers, view) =
                (sim.network.watchers_in_touch(leader), sim.knowledge.view(leader));
            for other in backers {
                match sim.knowledge.view(other).cmp(&view) {
                    Ordering::Less => backers.remove(other),
                    Ordering::Equal => {}
                    Ordering::Greater => return false,
                }
            }
            (backers & suspecting).len() >= self.needed
        })
    }

    /// It speaks for all watchers, so its rule replaces any that a takeover has named.
    fn name_rule(&mut self, has_leader: bool, sim: &mut SimState) {
        let obstacle = if has_leader { None } else { self.obstacle(sim) };
        if std::mem::replace(&mut self.is_blocked, obstacle.is_some()) || self.is_blocked {
            sim.unblock(sim.network.running_watchers());
        }
        if let Some((watcher, rule)) = obstacle {
            sim.block(watcher, FailoverStep::Election, rule);
        }
    }

    /// Why there is no leader, if one is wanted, and a watcher that this stops.
    fn obstacle(&self, sim: &SimState) -> Option<(Watcher, &'static str)> {
        let running = sim.network.running_watchers();
        let suspecting = sim.suspicions.of(Target::Primary) & running;
        if running.len() < self.needed {
            let waiting = if self.sees_minorities { suspecting } else { running };
            return Some((waiting.iter().next()?, "fewer than a majority of watchers are running"));
        }
        if !sim.network.has_cuts() {
            return None;
        }
        let first = suspecting.iter().next()?;
        // Watchers that are in touch but differ in their views are only waiting for news.
        let voters = if suspecting.len() < self.needed { running } else { suspecting };
        let is_cut_off =
            |watcher| (sim.network.watchers_in_touch(watcher) & voters).len() < self.needed;
        voters
            .iter()
            .all(is_cut_off)
            .then_some((first, "no majority of watchers can reach one another"))
    }
}

#[cfg(test)]
failsim_conformance::suite!("majority");
