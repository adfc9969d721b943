//! The trait that most electors implement, and that of the store which some of them use.

use std::fmt::Debug;

use super::context::Context;
use super::packet::{Connection, Timer};
use super::store::StoreContext;
use crate::command::Reply;
use crate::detector::Target;
use crate::elector::{DEFAULT_RECOVERY_BOUND, Wait};
use crate::ids::{Node, Process, Store, Watcher};
use crate::invariant::Invariant;
use crate::supervision::NodeReport;
use crate::time::Time;

/// One watcher's side of an election. Write this to add an elector.
///
/// A handler takes one event, changes its own state and acts through the [`Context`]. It reports
/// two moments, [`Context::begin`] and [`Context::win`]; the shared takeover does the rest.
#[expect(unused_variables, reason = "the default handlers ignore their events")]
pub trait Protocol: Sized + Send {
    /// What its watchers send one another.
    type Message: Clone + Debug + PartialEq + Send;

    /// Set this if the protocol sends its own probes and promotes by its own rules.
    const LEADS_TAKEOVER: bool = false;

    /// Whether such a message flows in a healthy cluster too. `failsim explain` then hides it,
    /// unless it leads to something.
    fn is_routine(message: &Self::Message) -> bool {
        false
    }

    /// The properties of all watchers' states that `failsim check` judges after every step.
    fn invariants() -> Vec<Invariant<Self>> {
        Vec::new()
    }

    /// The run starts. The cluster has long been running, so timers should get a random phase.
    fn on_start(&mut self, cx: &mut Context<Self::Message>) {}

    /// The watcher is back from a crash, as good as new. Copy from `before` what was on disk.
    fn on_restart(&mut self, before: &Self, cx: &mut Context<Self::Message>) {
        self.on_start(cx);
    }

    /// A message has arrived.
    fn on_message(
        &mut self,
        from: Watcher,
        message: Self::Message,
        cx: &mut Context<Self::Message>,
    );

    /// The time given to [`Context::set_timer`] has passed.
    fn on_timer(&mut self, cx: &mut Context<Self::Message>) {}

    /// The time given to [`Context::start_timer`] has passed.
    fn on_named_timer(&mut self, timer: Timer, cx: &mut Context<Self::Message>) {}

    /// One [sync](crate::Disk::sync) of its disk is complete.
    fn on_synced(&mut self, cx: &mut Context<Self::Message>) {}

    /// The detector has changed its mind. A suspicion of the primary also ends when the watcher
    /// learns of a new one.
    fn on_suspicion(&mut self, target: Target, suspected: bool, cx: &mut Context<Self::Message>) {}

    /// Lets a run skip quiet time. If the watcher is only repeating a routine, and no timer of
    /// its would end differently for more time having passed, return the routine's longest period.
    fn at_rest(&self, now: Time) -> Option<Time> {
        None
    }

    /// Lets a run skip shorter stretches too, such as the wait for a suspicion. Say so if the watcher
    /// only repeats a routine for now. The cluster last changed at `changed_at`.
    ///
    /// Nothing is skipped while a packet is on its way, so what is unanswered stays so. The waits of
    /// an elector that grants leases are never skipped.
    fn wait(&self, now: Time, changed_at: Time) -> Option<Wait> {
        None
    }

    /// So much of a [wait](Protocol::wait) has been skipped, while its clock and timers stood still.
    /// Whatever it times, other than a routine with an exact period, must grow older by as much.
    fn on_waited(&mut self, length: Time, cx: &mut Context<Self::Message>) {}

    /// The period of its routine, if that is exact and so never drifts, as a heartbeat's is. Only
    /// whole periods are then skipped.
    fn exact_period(&self) -> Option<Time> {
        None
    }

    /// How long it may take to win once the faults are over and a majority suspects the primary.
    /// Time for a hundred syncs of a disk is added to it.
    fn recovery_bound(&self) -> Time {
        DEFAULT_RECOVERY_BOUND
    }

    /// The longest round trip under which its promises hold, if it assumes
    /// [bounded delay](crate::Assumption::BoundedDelay).
    fn delay_bound(&self) -> Time {
        Time::NEVER
    }

    /// The most that a clock may run fast or slow for its promises to hold, as a fraction, if it assumes
    /// [bounded drift](crate::Assumption::BoundedDrift).
    fn drift_bound(&self) -> f64 {
        f64::INFINITY
    }

    /// Return a length to make primaries fence themselves. A primary then acknowledges writes only while
    /// a majority of watchers has [granted](Context::grant_lease) it a lease that its own clock has not
    /// passed. The first primary starts with one of this length.
    fn primary_lease(&self) -> Option<Time> {
        None
    }

    /// A node has answered [`Context::read_clock`].
    fn on_clock(&mut self, node: Node, reading: Time, cx: &mut Context<Self::Message>) {}

    /// A long quiet time has been skipped. Timers that would have drifted should get a random phase,
    /// and one that drifts only slowly should move on by [`Context::last_skip`].
    fn on_rested(&mut self, cx: &mut Context<Self::Message>) {}

    /// A command has been answered.
    fn on_reply(&mut self, from: Process, reply: Reply, cx: &mut Context<Self::Message>) {}

    /// A connection that this watcher opened was refused or has broken.
    fn on_reset(&mut self, connection: Connection, cx: &mut Context<Self::Message>) {}

    /// An operator has ordered a failover. Only a protocol that leads the takeover is told.
    fn on_order(&mut self, cx: &mut Context<Self::Message>) {}

    /// An operator wants the primary to [hand over](crate::Command::HandOver). Likewise.
    fn on_handover_order(&mut self, cx: &mut Context<Self::Message>) {
        self.on_order(cx);
    }

    /// An operator has told it to forget the replicas and peers that it has discovered. Likewise.
    fn on_reset_order(&mut self, cx: &mut Context<Self::Message>) {}

    /// The store, if it [needs one](crate::About::needs_store), as it is at the start of a run. It is
    /// made after [`on_start`](Protocol::on_start), to fit what these `watchers` have drawn.
    fn store<'a>(
        watchers: impl Iterator<Item = &'a Self>,
        cx: &mut StoreContext<Self::Message>,
    ) -> Option<Box<dyn StoreProtocol<Self::Message>>>
    where
        Self: 'a,
    {
        None
    }

    /// A member of the store has sent a message, on the connection that [`Context::arrived_on`] gives.
    fn on_answer(&mut self, message: Self::Message, cx: &mut Context<Self::Message>) {}

    /// Its own node has carried out an [order](Context::supervise). Reports come in the order of those.
    fn on_node_report(&mut self, report: NodeReport, cx: &mut Context<Self::Message>) {}

    /// The node that it supervises has started, stopped or got its data.
    fn on_node_change(&mut self, cx: &mut Context<Self::Message>) {}

    /// A watcher that supervises is being shut down, and must end with
    /// [`Supervision::Exit`](crate::Supervision::Exit).
    fn on_stop_order(&mut self, cx: &mut Context<Self::Message>) {}
}

/// A store whose members the watchers [connect](Context::connect) to.
///
/// One value stands for all members. Their own heartbeats would outnumber all other events, so it
/// sees the state of their processes and links, and works out what they would notice when.
pub trait StoreProtocol<M>: Send {
    /// A message has reached a running `member`.
    fn on_request(
        &mut self,
        member: Store,
        from: Watcher,
        connection: Connection,
        message: M,
        cx: &mut StoreContext<M>,
    );

    /// A process or a link may have changed.
    fn on_change(&mut self, cx: &mut StoreContext<M>);

    /// A time given to [`StoreContext::wake_at`] has come.
    fn on_timer(&mut self, cx: &mut StoreContext<M>);

    /// Whether it has seen only routine since this time, and no lease is running out.
    fn is_at_rest(&self, since: Time) -> bool;
}
