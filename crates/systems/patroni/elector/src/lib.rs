//! Patroni 4.1 over etcd. There is no failure detector and no vote.
//!
//! Each node has a Patroni beside it. The primary's holds the leader key in etcd under a lease, which it
//! renews once a loop. When the key is gone, the standbys compare their positions and race to create it.
//! A leader that cannot renew must assume a rival, and stops its own PostgreSQL.
//!
//! Patroni is a program of blocking calls, so each of its threads is an `async` function here. They
//! follow `ha.py` and `dcs/etcd3.py`, and their comments name the functions there.
//!
//! | Module | Job |
//! |---|---|
//! | `ha` | The decisions of one Patroni |
//! | `dcs` | Its client of etcd: retries, the lease, and the watched copy of the keys |
//! | `agent`, `io`, `threads`, `http` | What it remembers, and how its threads sleep, call and are woken |
//! | `etcd` | The store |

mod agent;
mod dcs;
mod etcd;
mod ha;
mod http;
mod io;
mod keys;
mod message;
mod options;
pub mod steps;
mod threads;
mod timers;
pub mod timings;

use failsim_core::{
    About, Connection, Context, NodeReport, Problem, Protocol, Registration, Setup, StoreContext,
    StoreProtocol, Strategy, Time, Watcher,
};

use self::agent::Agent;
use self::etcd::Etcd;
use self::message::Message;
pub use self::options::{Options, SynchronousMode};
use self::threads::Threads;
pub use self::timers::Timers;

inventory::submit!(Registration::protocol::<Patroni>());

/// What scenarios call it.
pub const NAME: &str = "patroni";

/// One Patroni.
struct Patroni {
    options: Options,
    /// None before it starts, and for a watcher that has no node.
    running: Option<(Agent, Threads)>,
}

/// Only one that has not started is ever copied.
impl Clone for Patroni {
    fn clone(&self) -> Self {
        Patroni { options: self.options, running: None }
    }
}

impl Strategy for Patroni {
    const ABOUT: About = About {
        needs_real_nodes: true,
        ignores_detector: true,
        supervises: true,
        needs_store: true,
        database: Some(failsim_patroni_database::NAME),
        promises: &[failsim_core::Promise::Agreement],
        steps: steps::WORDS,
        short_timers: &[("ttl", "20s"), ("loop_wait", "2s"), ("retry_timeout", "3s")],
        ..About::new(NAME, "Patroni: a leader key in etcd, and a race for it when its lease ends")
    };
    type Options = Options;

    fn new(options: Options, _: &Setup) -> Result<Self, Problem> {
        Ok(Patroni { options: options.checked()?, running: None })
    }

    fn warning(options: Options, _: &Setup) -> Option<String> {
        let (written, used) = (options.timers(), options.checked().ok()?.timers());
        (written != used).then(|| {
            format!("Patroni changes ttl/loop_wait/retry_timeout of {written} to {used}, and so does this run")
        })
    }
}

type Cx<'a, 'b> = &'a mut Context<'b, Message>;

impl Patroni {
    /// Tells the agent of an event, and lets its threads run until all wait again.
    fn handle(&mut self, cx: Cx, event: impl FnOnce(&Agent)) {
        if let Some((agent, threads)) = &mut self.running {
            threads.run(agent, cx, event);
        }
    }

    fn launch(&mut self, cx: Cx, begin: impl FnOnce(&Agent, Cx)) {
        if cx.nodes().contains(cx.me().node()) {
            let agent = Agent::new(self.options, cx);
            begin(&agent, cx);
            self.running = Some((agent, Threads::default()));
            self.handle(cx, |_| {});
        }
    }
}

impl Protocol for Patroni {
    type Message = Message;

    const LEADS_TAKEOVER: bool = true;

    fn is_routine(message: &Message) -> bool {
        message.is_routine()
    }

    fn on_start(&mut self, cx: Cx) {
        self.launch(cx, Agent::begin_settled);
    }

    fn on_restart(&mut self, _: &Self, cx: Cx) {
        cx.claim(false);
        self.launch(cx, |agent, _| agent.begin_afresh());
    }

    fn store<'a>(
        watchers: impl Iterator<Item = &'a Self>,
        cx: &mut StoreContext<Message>,
    ) -> Option<Box<dyn StoreProtocol<Message>>> {
        let agents: Vec<_> = watchers.flat_map(|it| &it.running).map(|it| &it.0).collect();
        Some(Box::new(Etcd::new(ha::settle(&agents, cx.rng()), cx)))
    }

    fn on_message(&mut self, _: Watcher, message: Message, cx: Cx) {
        let Some(connection) = cx.arrived_on() else { return };
        self.handle(cx, |agent| match message {
            Message::Call(call) => agent.serve(connection, call),
            _ => agent.receive(connection, Some(message)),
        });
    }

    fn on_answer(&mut self, message: Message, cx: Cx) {
        self.on_message(cx.me(), message, cx);
    }

    fn on_reset(&mut self, connection: Connection, cx: Cx) {
        self.handle(cx, |agent| agent.receive(connection, None));
    }

    fn on_timer(&mut self, cx: Cx) {
        self.running.iter_mut().for_each(|(_, threads)| threads.clear_timer());
        self.handle(cx, |_| {});
    }

    fn on_node_report(&mut self, report: NodeReport, cx: Cx) {
        self.handle(cx, |agent| agent.receive_report(report));
    }

    fn on_node_change(&mut self, cx: Cx) {
        self.handle(cx, Agent::note_node_change);
    }

    fn on_order(&mut self, cx: Cx) {
        self.handle(cx, Agent::order_switchover);
    }

    fn on_stop_order(&mut self, cx: Cx) {
        self.handle(cx, Agent::order_exit);
    }

    fn at_rest(&self, now: Time) -> Option<Time> {
        self.running.as_ref().map_or(Some(Time::ZERO), |(agent, _)| agent.time_to_settle(now))
    }

    /// The leader's published position is as old as the skip is long.
    fn on_rested(&mut self, cx: Cx) {
        self.handle(cx, |agent| agent.wake());
    }

    fn recovery_bound(&self) -> Time {
        let Options { ttl, loop_wait, retry_timeout, .. } = self.options;
        (ttl + loop_wait * 2 + retry_timeout * 2) * 2
    }
}

#[cfg(test)]
failsim_conformance::suite!("patroni":
    describes_itself
    leaves_a_healthy_primary_alone
    outlives_any_one_watcher
    supersedes_a_winner_that_dies
    replays_a_seed_exactly
    keeps_its_promises_under_random_faults
);
