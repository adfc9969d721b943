//! Runs a Patroni's threads, and gives them their blocking calls.
//!
//! A thread waits for a condition on the shared state. After each event they are polled in turn until
//! none gets further, so none needs a waker, and the order is always the same.

use std::future::poll_fn;
use std::task::{self, Poll, Waker};

use failsim_core::{Context, NodeReport, Supervision, Time};

use crate::agent::{Agent, State};
use crate::io::{Effect, Io, Thread};
use crate::message::Message;

#[derive(Default)]
pub(crate) struct Threads {
    running: Vec<Thread>,
    timer: Option<Time>,
}

impl Threads {
    /// Tells the agent of an `event`, and runs its threads until all wait again.
    pub(crate) fn run(
        &mut self,
        agent: &Agent,
        cx: &mut Context<Message>,
        event: impl FnOnce(&Agent),
    ) {
        let now = cx.now();
        agent.with(|State { io, .. }| {
            (io.now, io.deadline) = (now, Time::NEVER);
            for exchange in io.exchanges.iter_mut().filter(|it| !it.is_connected) {
                exchange.is_connected = exchange.connection.is_some_and(|it| cx.is_established(it));
            }
        });
        event(agent);
        let (mut deadline, mut leads_until) = (Time::NEVER, Time::ZERO);
        // How many threads in a row are known to be waiting, and whose turn it is.
        let (mut waiting, mut turn) = (0, 0);
        loop {
            agent.with(|State { io, ha, .. }| {
                if std::mem::take(&mut io.has_moved) {
                    waiting = waiting.min(1);
                }
                if !io.effects.is_empty() && self.carry_out(io, cx) {
                    waiting = 0;
                }
                (deadline, leads_until) = (io.deadline, ha.leads_until);
            });
            if waiting >= self.running.len() {
                break;
            }
            if turn >= self.running.len() {
                turn = 0;
            }
            let context = &mut task::Context::from_waker(Waker::noop());
            if self.running[turn].as_mut().poll(context).is_pending() {
                (waiting, turn) = (waiting + 1, turn + 1);
            } else {
                drop(self.running.remove(turn));
                waiting = 0;
            }
        }
        cx.claim(leads_until > now);
        let deadline = if leads_until > now { deadline.min(leads_until) } else { deadline };
        // A timer that fires too early does no harm, so it is only ever brought forward.
        if deadline < Time::NEVER && self.timer.is_none_or(|set| set <= now || deadline < set) {
            self.timer = Some(deadline);
            cx.set_timer(deadline - now);
        }
    }

    /// Its timer has fired, perhaps a little early by a clock that drifts.
    pub(crate) fn clear_timer(&mut self) {
        self.timer = None;
    }

    /// Returns whether that has made a thread or a connection, which a thread may be waiting for.
    fn carry_out(&mut self, io: &mut Io, cx: &mut Context<Message>) -> bool {
        let mut has_made_any = false;
        for effect in io.effects.drain(..) {
            match effect {
                Effect::Spawn(thread) => {
                    self.running.push(thread);
                    has_made_any = true;
                }
                Effect::Send { exchange, to, message } => {
                    if let Some(exchange) = io.exchanges.iter_mut().find(|it| it.id == exchange) {
                        has_made_any |= exchange.connection.is_none();
                        let connection = *exchange.connection.get_or_insert_with(|| cx.connect(to));
                        cx.send_on(connection, message);
                    }
                }
                Effect::Reply(connection, message) => cx.send_on(connection, message),
                Effect::Close(connection) => cx.close(connection),
                Effect::Supervise(order) => cx.supervise(order),
                Effect::Advertise(view) => cx.advertise(view),
                Effect::Log(step) => cx.log(step),
                Effect::Stand => cx.stand(),
                Effect::Win(epoch) => {
                    cx.begin();
                    cx.win(epoch);
                }
                Effect::Block(step, rule) => cx.block_at(step, rule),
                Effect::Unblock => cx.unblock(),
            }
        }
        has_made_any
    }
}

impl Agent {
    pub(crate) fn emit(&self, effect: Effect) {
        self.with(|state| state.io.effects.push(effect));
    }

    pub(crate) fn log(&self, step: &'static str) {
        self.emit(Effect::Log(step));
    }

    pub(crate) fn spawn<F>(&self, thread: impl FnOnce(Agent) -> F)
    where
        F: Future<Output = ()> + Send + Sync + 'static,
    {
        self.emit(Effect::Spawn(Box::pin(thread(self.clone()))));
    }

    /// Blocks until `check` gives a value, or else until the `deadline`.
    pub(crate) fn wait<T>(
        &self,
        deadline: Time,
        mut check: impl FnMut(&mut State) -> Option<T>,
    ) -> impl Future<Output = Option<T>> {
        poll_fn(move |_| {
            self.with(|state| {
                let value = check(state);
                if value.is_none() && state.io.now < deadline {
                    state.io.deadline = state.io.deadline.min(deadline);
                    return Poll::Pending;
                }
                state.io.has_moved = true;
                Poll::Ready(value)
            })
        })
    }

    pub(crate) async fn sleep(&self, length: Time) {
        self.wait(self.now() + length, |_| None::<()>).await;
    }

    /// Gives its node an order, and does not wait for the report.
    pub(crate) fn order(&self, order: Supervision) -> u32 {
        self.with(|State { io, .. }| {
            io.effects.push(Effect::Supervise(order));
            io.orders += 1;
            io.orders
        })
    }

    /// Gives its node an order, and returns how the node then stands.
    pub(crate) async fn supervise(&self, order: Supervision) -> NodeReport {
        let number = self.order(order);
        let report =
            self.wait(Time::NEVER, |State { io, .. }| (io.reports >= number).then_some(io.report));
        report.await.expect("there is no deadline")
    }

    /// How its node stands, but for its position and its replicas. It asks only after a change.
    pub(crate) async fn known_node(&self) -> NodeReport {
        let known = self.with(|State { io, .. }| {
            (io.reports == io.orders && !io.is_report_stale).then_some(io.report)
        });
        match known {
            Some(report) => report,
            None => self.supervise(Supervision::Inspect).await,
        }
    }

    /// Blocks until its node passes a `test`, or else until the `deadline`.
    pub(crate) async fn await_node(
        &self,
        deadline: Time,
        test: impl Fn(&NodeReport) -> bool,
    ) -> NodeReport {
        loop {
            let changes = self.with(|state| state.io.node_changes);
            let report = self.supervise(Supervision::Inspect).await;
            if test(&report) || self.now() >= deadline {
                return report;
            }
            self.wait(deadline, |state| (state.io.node_changes != changes).then_some(())).await;
        }
    }

    pub(crate) fn receive_report(&self, report: NodeReport) {
        self.with(|State { io, .. }| {
            (io.reports, io.report, io.is_report_stale) = (io.reports + 1, report, false)
        });
    }

    pub(crate) fn note_node_change(&self) {
        self.with(|State { io, .. }| {
            (io.node_changes, io.is_report_stale) = (io.node_changes + 1, true)
        });
    }
}
