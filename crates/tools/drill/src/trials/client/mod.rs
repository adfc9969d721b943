//! A real client, which behaves as the scenario's does.

mod balanced;
mod host_list;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use failsim_cluster::{ClientKind, ClientSettings};
use failsim_core::{Client, Id, Life, Node, Process, Set, Time, View, Watcher};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::link::{Connector, Link};
use crate::record::Ack;
use crate::resolution::{jitter, round_trip};
use crate::rig::WriteReply;
use crate::scenario::write_interval;
use crate::testbed::Testbed;

/// Writes that are closer than this go out together, which spares the machine.
const BATCH: Time = Time::millis(10);
/// Each attempt to reconnect is delayed by this. Where a cut lasts a whole number of timeouts, the
/// model's attempt at its very end succeeds, and a real one must not fail for being a little early.
const RETRY_DELAY: Time = Time::millis(50);

pub(super) struct RealClient {
    testbed: Rc<Testbed>,
    connector: Connector,
    id: Client,
    settings: ClientSettings,
    pub(super) acks: RefCell<Vec<Ack>>,
    view: Cell<View>,
    /// What each watcher last said, while it answers.
    answers: RefCell<Vec<Option<View>>>,
    /// Whether its node is silent or a replica.
    lacks_primary: Cell<bool>,
    /// Whether it asks the watchers for the primary.
    is_asking: Cell<bool>,
    began_asking: Notify,
    moved: Notify,
}

impl RealClient {
    /// Sets a client to work from time 0, for as long as `tasks` lasts.
    pub(super) fn start(connector: &Connector, id: Client, tasks: &mut JoinSet<()>) -> Rc<Self> {
        let testbed = &connector.testbed;
        let settings = testbed.plan().clients[id].clone();
        let watchers = testbed.scenario.layout().census().watchers;
        let client = Rc::new(RealClient {
            testbed: testbed.clone(),
            connector: connector.clone(),
            id,
            acks: RefCell::default(),
            view: Cell::default(),
            answers: vec![None; watchers].into(),
            lacks_primary: Cell::new(false),
            is_asking: (settings.kind == ClientKind::Following).into(),
            began_asking: Notify::new(),
            moved: Notify::new(),
            settings,
        });
        match client.settings.kind {
            ClientKind::Balanced => client.start_behind_balancer(tasks),
            ClientKind::HostList => drop(tasks.spawn_local(client.clone().keep_trying_hosts())),
            _ => {
                let phase = testbed.random_phase(client.settings.refresh);
                for watcher in Set::<Watcher>::first(watchers) {
                    tasks.spawn_local(client.clone().keep_asking(watcher, phase));
                }
                tasks.spawn_local(client.clone().keep_writing());
            }
        }
        client
    }

    /// Its writes, and a link to the first primary. The model's client is connected from the start.
    async fn begin(&self) -> (WriteSchedule, Link) {
        let (interval, mut link) = (write_interval(&self.settings), self.link_to(Node::default()));
        link.request(async |node| node.is_writable().await).await;
        (WriteSchedule { first: self.testbed.random_phase(interval), interval, next: 0 }, link)
    }

    fn link_to(&self, server: impl Into<Process>) -> Link {
        self.link_within(self.settings.timeout, server.into())
    }

    fn link_within(&self, timeout: Time, server: Process) -> Link {
        self.connector.link(self.testbed.addresses.of(self.id), server, timeout)
    }

    fn note_move(&self, node: Node) {
        self.testbed.note(format!("{} moves to {node}", self.testbed.name(self.id.into())));
    }

    /// An answer that takes longer than this is a stall.
    fn patience(&self) -> Time {
        jitter(&self.testbed.scenario) + round_trip(&self.testbed.network.borrow(), self.id)
    }

    async fn keep_writing(self: Rc<Self>) {
        let (mut schedule, mut link) = self.begin().await;
        loop {
            tokio::select! {
                biased;
                () = self.moved.notified() => link = self.link_to(self.view.get().primary),
                () = self.write_next(&mut link, &mut schedule) => {}
            }
        }
    }

    async fn write_next(&self, link: &mut Link, schedule: &mut WriteSchedule) {
        match self.send_due(self.view.get().primary, link, schedule).await {
            Sent::Nothing => {}
            Sent::Broken => {
                self.on_disconnect();
                self.reconnect(link).await;
                schedule.take_due(self.testbed.now(), Time::ZERO);
            }
            Sent::Answered { by_replica } => {
                self.lacks_primary.set(by_replica);
                self.ask_if(by_replica);
            }
        }
    }

    /// Waits for the next writes to fall due, and sends them to `node`.
    async fn send_due(&self, node: Node, link: &mut Link, schedule: &mut WriteSchedule) -> Sent {
        let testbed = &self.testbed;
        let last_of_batch =
            schedule.next + (BATCH.in_units_of(schedule.interval) as u64).max(1) - 1;
        testbed.sleep_until(schedule.due(last_of_batch)).await;
        let sent = testbed.now();
        let numbers = schedule.take_due(sent, self.patience());
        match testbed.life(self.id) {
            Life::Running => {}
            Life::Paused => return Sent::Nothing,
            _ => {
                link.close();
                return Sent::Broken;
            }
        }
        let replies = link.request(async |node| node.write(self.id, numbers.clone()).await).await;
        let Some(replies) = replies else { return Sent::Broken };
        let at = testbed.now();
        if at - sent > self.patience() {
            // Writes that fell due during a stall are skipped.
            schedule.take_due(at, Time::ZERO);
        }
        let by_replica = replies.contains(&WriteReply::NotPrimary);
        let taken = numbers.zip(replies).filter(|&(_, reply)| reply == WriteReply::Acknowledged);
        self.acks.borrow_mut().extend(taken.map(|(number, _)| {
            let [due, sent, at] = [schedule.due(number), sent, at].map(Time::as_micros);
            Ack { number, node: node.0, due, sent, at, is_lost: false }
        }));
        Sent::Answered { by_replica }
    }

    /// Tries anew after each timeout, counted from the first attempt so that delays do not add up.
    async fn reconnect(&self, link: &mut Link) {
        let mut deadline = self.testbed.now() + RETRY_DELAY;
        while self.testbed.life(self.id) == Life::Running {
            deadline += self.settings.timeout;
            tokio::select! {
                () = link.reopen() => return,
                () = self.testbed.sleep_until(deadline) => {}
            }
        }
    }

    fn on_disconnect(&self) {
        self.lacks_primary.set(true);
        self.ask_if(self.is_asking.get() || self.settings.kind == ClientKind::Reconnecting);
    }

    fn ask_if(&self, has_reason: bool) {
        let is_asking = has_reason || self.settings.kind == ClientKind::Following;
        if !self.is_asking.replace(is_asking) && is_asking {
            self.began_asking.notify_waiters();
        }
    }

    async fn keep_asking(self: Rc<Self>, watcher: Watcher, phase: Time) {
        let mut link = self.link_to(watcher);
        loop {
            let next =
                (self.testbed.now() - phase).floor(self.settings.refresh) + self.settings.refresh;
            tokio::select! {
                () = self.testbed.sleep_until(next + phase) => {}
                () = self.began_asking.notified() => {}
            }
            if self.is_asking.get() && self.testbed.life(self.id) == Life::Running {
                let known = self.view.get();
                let answer = link.request(async |watcher| watcher.primary(known).await).await;
                self.follow_answer(watcher, answer);
            }
        }
    }

    /// Moves to the newest view of any watcher. One older than its own counts only if writes fail.
    fn follow_answer(&self, watcher: Watcher, answer: Option<View>) {
        let mut answers = self.answers.borrow_mut();
        answers[watcher.index()] = answer;
        let own = self.view.get();
        let Some(&newest) = answers.iter().flatten().max() else { return };
        if newest.primary != own.primary && (newest > own || self.lacks_primary.get()) {
            self.view.set(newest);
            self.moved.notify_one();
            self.note_move(newest.primary);
        }
    }
}

/// What came of the writes that were due.
enum Sent {
    /// The client is paused.
    Nothing,
    /// It has lost its connection, or has got none.
    Broken,
    Answered {
        by_replica: bool,
    },
}

/// Evenly spaced writes, numbered from zero.
struct WriteSchedule {
    first: Time,
    interval: Time,
    next: u64,
}

impl WriteSchedule {
    fn due(&self, number: u64) -> Time {
        self.first + self.interval * number.cast_signed()
    }

    /// The writes that have fallen due since it was last asked, without those overdue by more than `patience`.
    fn take_due(&mut self, now: Time, patience: Time) -> std::ops::Range<u64> {
        let due_by = |time: Time| {
            let elapsed = (time - self.first).as_micros().div_euclid(self.interval.as_micros());
            u64::try_from(elapsed + 1).unwrap_or(0)
        };
        let numbers = self.next.max(due_by(now - patience - self.interval))..due_by(now);
        self.next = numbers.end.max(self.next);
        numbers
    }
}
