//! One handler at a time, with no network: for unit tests and model checkers.

use std::fmt::Debug;

use super::Context;
use super::post::{Body, Post};
use crate::command::{Epoch, View};
use crate::ids::{Process, Set, Watcher};
use crate::layout::Census;
use crate::network::Network;
use crate::random::Rng;
use crate::scene::{Report, Scene};
use crate::strategy::{Detector, Pace, Probes, Setup, Target, Verdict};
use crate::time::Time;

/// Calls the handlers of a [`Protocol`](crate::Protocol) by hand and shows what they did.
pub struct Sandbox<M> {
    scene: Scene,
    post: Post<M>,
    /// Whether the watcher suspects the primary. It starts out doing so.
    pub suspects_primary: bool,
    /// Whom the watcher takes for the primary.
    pub view: View,
}

/// What one handler did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effects<M> {
    /// The messages that it sent, in order, each with its receiver.
    pub sent: Vec<(Watcher, M)>,
    /// The time to which it set its timer.
    pub timer: Option<Time>,
    /// The epoch that it won.
    pub won: Option<Epoch>,
}

impl<M: Clone + Debug> Sandbox<M> {
    /// A sandbox for any one of so many watchers.
    pub fn new(watchers: usize) -> Self {
        let network = Network::instant(Census { watchers, ..Census::default() });
        let scene = Scene::new(network, Box::new(Obedient));
        Sandbox { scene, post: Post::new(|_| false), suspects_primary: true, view: View::default() }
    }

    /// What a strategy is told of such a cluster.
    pub fn setup(&self) -> Setup {
        let watchers = self.scene.network.census().watchers;
        Setup { watchers, nodes: 0, round: None, round_trip: Time::ZERO, load_time: Time::ZERO }
    }

    /// Runs `handler` as the watcher `me`. Every call draws the same random numbers.
    pub fn call(&mut self, me: Watcher, handler: impl FnOnce(&mut Context<M>)) -> Effects<M> {
        let Sandbox { scene, post, suspects_primary, view } = self;
        scene.reset(1);
        scene.set_view(Set::only(me), *view);
        let sent = if *suspects_primary { Set::only(me) } else { Set::EMPTY };
        scene.observe(Target::Primary, Probes { sent, ..Probes::default() });
        post.reset(Rng::new(0), scene.network.census());
        handler(&mut Context { me, via: None, scene, post });
        let packets = std::iter::from_fn(|| Some(post.queue.pop_before(Time::NEVER)?.1.clone()));
        let sent = packets.filter_map(|packet| match (packet.to, packet.body) {
            (Process::Watcher(to), Body::Message(_, message)) => Some((to, message)),
            _ => None,
        });
        Effects {
            sent: sent.collect(),
            timer: Some(post.alarms[me]).filter(|&at| at < Time::NEVER),
            won: scene.reports.iter().find_map(|report| match report {
                Report::Won(_, epoch) => Some(*epoch),
                _ => None,
            }),
        }
    }
}

/// Suspects whatever has just been probed.
struct Obedient;

impl Detector for Obedient {
    fn reset(&mut self, _: usize) {}

    fn forget(&mut self, _: usize, _: Set<Watcher>) {}

    fn pace(&self, _: Watcher) -> Pace {
        Pace { interval: Time::secs(1), patience: Time::secs(1) }
    }

    fn judge(&mut self, _: usize, _: Time, probes: Probes) -> Verdict {
        Verdict { suspecting: probes.sent, due: Time::NEVER }
    }
}
