//! A real client, which behaves as the scenario's does.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use failsim_cluster::{ClientKind, ClientSettings};
use failsim_core::{Client, Id, Life, Set, Time, View, Watcher};
use redis::{Value, cmd};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::config::MASTER;
use super::data;
use super::link::Link;
use super::stage::Stage;
use crate::record::Ack;
use crate::verdict::JITTER;
use crate::{plan, write_interval};

/// Writes that are closer than this go out together, which spares the machine.
const BATCH: Time = Time::millis(10);
/// Many a cut lasts a whole number of timeouts, and the model lets the try at its very end succeed.
/// Real tries come this much later, so that jitter does not cost them a whole further timeout.
const LEEWAY: Time = Time::millis(50);

pub(super) struct Writer {
    stage: Rc<Stage>,
    id: Client,
    settings: ClientSettings,
    pub(super) acks: RefCell<Vec<Ack>>,
    view: Cell<View>,
    /// What each Sentinel last said, while it answers.
    answers: RefCell<Vec<Option<View>>>,
    /// Whether its node is silent or a replica.
    is_lost: Cell<bool>,
    /// Whether it asks the Sentinels for the primary.
    is_asking: Cell<bool>,
    began_asking: Notify,
    moved: Notify,
}

impl Writer {
    /// Sets a client to work from time 0, for as long as `tasks` lasts.
    pub(super) fn start(stage: &Rc<Stage>, id: Client, tasks: &mut JoinSet<()>) -> Rc<Writer> {
        let settings = plan(&stage.scenario).clients[id].clone();
        let watchers = stage.scenario.layout().census().watchers;
        let (acks, view, is_lost, began_asking, moved) = Default::default();
        let writer = Rc::new(Writer {
            stage: stage.clone(),
            id,
            answers: vec![None; watchers].into(),
            is_asking: (settings.kind == ClientKind::Following).into(),
            settings,
            acks,
            view,
            is_lost,
            began_asking,
            moved,
        });
        let phase = stage.within(writer.settings.refresh);
        for watcher in Set::<Watcher>::first(watchers) {
            tasks.spawn_local(writer.clone().keep_asking(watcher, phase));
        }
        tasks.spawn_local(writer.clone().keep_writing());
        writer
    }

    fn link_to(&self, server: impl Into<failsim_core::Process>) -> Link {
        let from = self.stage.addresses.of(self.id);
        Link::new(&self.stage, from, server.into(), self.settings.timeout)
    }

    async fn keep_writing(self: Rc<Self>) {
        let interval = write_interval(&self.settings);
        let mut pace = Pace { first: self.stage.within(interval), interval, next: 0 };
        let mut link = self.link_to(self.view.get().primary);
        link.ask::<()>(&cmd("PING")).await;
        loop {
            tokio::select! {
                biased;
                () = self.moved.notified() => link = self.link_to(self.view.get().primary),
                () = self.write_next(&mut link, &mut pace) => {}
            }
        }
    }

    async fn write_next(&self, link: &mut Link, pace: &mut Pace) {
        let stage = &self.stage;
        let last_of_batch = pace.next + (BATCH.in_units_of(pace.interval) as u64).max(1) - 1;
        stage.sleep_until(pace.due(last_of_batch)).await;
        let (sent, node) = (stage.now(), self.view.get().primary);
        let numbers = pace.take_due(sent);
        if stage.life(self.id) != Life::Running {
            if !stage.life(self.id).is_alive() {
                link.close();
                self.note_break();
            }
            return;
        }
        let (mut writes, size) = (redis::pipe(), plan(&stage.scenario).write_size);
        for number in numbers.clone() {
            writes.add_command(data::write(self.id, number, size));
        }
        let Some(answers) = link.send(&writes).await else {
            self.note_break();
            self.reconnect(link).await;
            pace.take_due(stage.now());
            return;
        };
        let at = stage.now();
        if at - sent > JITTER {
            // What fell due during a stall is not made up for.
            pace.take_due(at);
        }
        let is_replica =
            |answer: &Value| matches!(answer, Value::ServerError(e) if e.code() == "READONLY");
        self.is_lost.set(answers.iter().any(is_replica));
        self.ask_if(self.is_lost.get());
        let taken = numbers.zip(&answers).filter(|(_, answer)| matches!(answer, Value::Int(_)));
        self.acks.borrow_mut().extend(taken.map(|(number, _)| {
            let [due, sent, at] = [pace.due(number), sent, at].map(Time::as_micros);
            Ack { number, node: node.0, due, sent, at, is_lost: false }
        }));
    }

    /// Starts anew after each timeout, on a timetable that does not drift.
    async fn reconnect(&self, link: &mut Link) {
        let mut deadline = self.stage.now() + LEEWAY;
        while self.stage.life(self.id) == Life::Running {
            deadline += self.settings.timeout;
            tokio::select! {
                () = link.reopen() => return,
                () = self.stage.sleep_until(deadline) => {}
            }
        }
    }

    fn note_break(&self) {
        self.is_lost.set(true);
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
                (self.stage.now() - phase).floor(self.settings.refresh) + self.settings.refresh;
            tokio::select! {
                () = self.stage.sleep_until(next + phase) => {}
                () = self.began_asking.notified() => {}
            }
            if self.is_asking.get() && self.stage.life(self.id) == Life::Running {
                let answer = self.ask(&mut link).await;
                self.hear(watcher, answer);
            }
        }
    }

    /// The epoch costs a long answer, so it is asked for only with news. The address is then asked
    /// for again in the same breath, or a switch in between would pair it with the wrong epoch.
    async fn ask(&self, link: &mut Link) -> Option<View> {
        let sentinel = |question| cmd("SENTINEL").arg(question).arg(MASTER).take();
        let node_at = |(address, _): (String, u16)| self.stage.addresses.node_at(&address);
        let who = sentinel("GET-MASTER-ADDR-BY-NAME");
        if node_at(link.ask(&who).await?)? == self.view.get().primary {
            return Some(self.view.get());
        }
        let both =
            link.send(redis::pipe().add_command(who).add_command(sentinel("MASTER"))).await?;
        let (address, state): (_, BTreeMap<String, String>) =
            redis::from_redis_value(Value::Array(both)).ok()?;
        Some(View { epoch: state.get("config-epoch")?.parse().ok()?, primary: node_at(address)? })
    }

    /// It takes the newest view, and an older than its own only if it is getting nowhere.
    fn hear(&self, watcher: Watcher, answer: Option<View>) {
        let mut answers = self.answers.borrow_mut();
        answers[watcher.index()] = answer;
        let own = self.view.get();
        let Some(&newest) = answers.iter().flatten().max() else { return };
        if newest.primary != own.primary && (newest > own || self.is_lost.get()) {
            self.view.set(newest);
            self.moved.notify_one();
            self.stage.note(format!(
                "{} moves to {}",
                self.stage.name(self.id.into()),
                newest.primary
            ));
        }
    }
}

/// Evenly spaced writes, numbered from zero.
struct Pace {
    first: Time,
    interval: Time,
    next: u64,
}

impl Pace {
    fn due(&self, number: u64) -> Time {
        self.first + self.interval * number.cast_signed()
    }

    /// The writes that have fallen due since it was last asked, but for those long overdue.
    fn take_due(&mut self, now: Time) -> std::ops::Range<u64> {
        let due_by = |time: Time| {
            let elapsed = (time - self.first).as_micros().div_euclid(self.interval.as_micros());
            u64::try_from(elapsed + 1).unwrap_or(0)
        };
        let numbers = self.next.max(due_by(now - JITTER - self.interval))..due_by(now);
        self.next = numbers.end.max(self.next);
        numbers
    }
}
