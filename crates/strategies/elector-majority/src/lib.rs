//! The idealised majority: an election that needs no messages and never splits.
//!
//! A failover begins the moment a majority of all watchers, dead ones counted, suspect the same
//! primary and can reach one another. A fixed time later one of them has won. No real protocol can
//! know so much so soon, which makes this the yardstick for the others.

use std::cmp::Ordering;

use failsim_core::{
    About, Elector, Epoch, Event, Nodes, Problem, Promise, Registration, Scene, Set, Setup,
    Strategy, Target, Time, View, Watcher, majority,
};
use schemars::JsonSchema;
use serde::Deserialize;

inventory::submit!(Registration::elector::<Majority>().by_default());

#[derive(Clone)]
struct Majority {
    needed: usize,
    election_time: Time,
    promotion_timeout: Time,
    epoch: Epoch,
    attempt: Option<Attempt>,
    /// Without nodes, it is not shown the suspicions of a minority.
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

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// The time from the majority's suspicion until one watcher may promote.
    election_time: Time,
    /// How long the winner has to promote before another is elected. By default twenty round
    /// trips, at least 1s, plus the standby's load time.
    promotion_timeout: Option<Time>,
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
    fn start(&mut self, _: u64, scene: &mut Scene) -> Time {
        (self.epoch, self.attempt, self.is_blocked) = (0, None, false);
        self.step(scene, None)
    }

    fn at_rest(&self, _: &Scene) -> Option<Time> {
        self.attempt.is_none().then_some(Time::ZERO)
    }

    fn recovery_bound(&self) -> Time {
        (self.election_time + self.promotion_timeout) * 4
    }

    fn threshold(&self) -> usize {
        self.needed
    }

    fn step(&mut self, scene: &mut Scene, _: Option<&mut dyn Nodes>) -> Time {
        let now = scene.now();
        let is_over = |attempt: &mut Attempt| {
            scene.view(attempt.leader) != attempt.against || attempt.has_won && attempt.due <= now
        };
        self.attempt.take_if(is_over);
        if self.attempt.is_none() {
            let leader = self.find_leader(scene);
            self.name_rule(leader.is_some(), scene);
            let Some(leader) = leader else { return Time::NEVER };
            let (against, due) = (scene.view(leader), now + self.election_time);
            self.attempt = Some(Attempt { leader, against, has_won: false, due });
            if scene.is_traced() { begin_in_full(leader, scene) } else { scene.begin(leader) }
        }
        let Some(attempt) = &mut self.attempt else { return Time::NEVER };
        if attempt.due <= now {
            self.epoch = self.epoch.max(attempt.against.epoch) + 1;
            (attempt.has_won, attempt.due) = (true, now + self.promotion_timeout);
            scene.win(attempt.leader, self.epoch);
        }
        attempt.due
    }
}

/// The leader knows its backers' minds at once, and a trace must show that it does.
#[cold]
fn begin_in_full(leader: Watcher, scene: &mut Scene) {
    let others = scene.network.watchers_in_touch(leader) - Set::only(leader);
    let suspecting = (others & scene.suspecting(Target::Primary)).iter();
    let backers: Set<_> =
        suspecting.filter(|&other| scene.view(other) == scene.view(leader)).collect();
    backers.iter().for_each(|backer| scene.convey(backer.into(), leader.into(), "Suspicion"));
    scene.begin(leader);
    for watcher in backers {
        scene.record(|| Event::Voted { watcher, candidate: leader });
        scene.convey(watcher.into(), leader.into(), "Vote");
    }
}

impl Majority {
    /// The first watcher that is in touch with a majority who share its view and its suspicion.
    fn find_leader(&self, scene: &Scene) -> Option<Watcher> {
        let suspecting = scene.suspecting(Target::Primary) & scene.network.running_watchers();
        if suspecting.len() < self.needed {
            return None;
        }
        suspecting.iter().find(|&leader| {
            let (mut backers, view) = (scene.network.watchers_in_touch(leader), scene.view(leader));
            for other in backers {
                match scene.view(other).cmp(&view) {
                    Ordering::Less => backers.remove(other),
                    Ordering::Equal => {}
                    Ordering::Greater => return false,
                }
            }
            (backers & suspecting).len() >= self.needed
        })
    }

    /// It speaks for all watchers, so its rule replaces any that a takeover has named.
    fn name_rule(&mut self, has_leader: bool, scene: &mut Scene) {
        let obstacle = if has_leader { None } else { self.obstacle(scene) };
        if std::mem::replace(&mut self.is_blocked, obstacle.is_some()) || self.is_blocked {
            scene.unblock(scene.network.running_watchers());
        }
        if let Some((watcher, rule)) = obstacle {
            scene.block(watcher, rule);
        }
    }

    /// Why there is no leader, if one is wanted, and a watcher that this stops.
    fn obstacle(&self, scene: &Scene) -> Option<(Watcher, &'static str)> {
        let running = scene.network.running_watchers();
        let suspecting = scene.suspecting(Target::Primary) & running;
        if running.len() < self.needed {
            let waiting = if self.sees_minorities { suspecting } else { running };
            return Some((waiting.iter().next()?, "fewer than a majority of watchers are running"));
        }
        let first = suspecting.iter().next()?;
        // Watchers that are in touch but differ in their views are only waiting for news.
        let voters = if suspecting.len() < self.needed { running } else { suspecting };
        let is_cut_off =
            |watcher| (scene.network.watchers_in_touch(watcher) & voters).len() < self.needed;
        voters
            .iter()
            .all(is_cut_off)
            .then_some((first, "no majority of watchers can reach one another"))
    }
}

#[cfg(test)]
failsim_conformance::suite!("majority");
