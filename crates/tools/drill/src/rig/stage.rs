//! What the tasks of one trial share: the scenario, the clock, the log and who should be running.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use failsim_core::{Document, Life, Node, Process, Rng, Scenario, Set, Time};
use tokio::time::Instant;

use super::addresses::Addresses;
use super::helper::{Order, Setback};
use crate::record::{Line, Log};

const PATIENCE: Time = Time::secs(20);

pub(super) struct Stage {
    pub(super) document: Document,
    pub(super) scenario: Scenario,
    pub(super) addresses: Addresses,
    pub(super) log: RefCell<Log>,
    /// The first thing that went wrong in the background.
    pub(super) setback: RefCell<Option<Setback>>,
    began: Instant,
    /// How long after that the scenario starts.
    zero: Cell<Time>,
    /// The state of each process that has been given one, and since when.
    lives: RefCell<BTreeMap<Process, (Life, Time)>>,
    rng: RefCell<Rng>,
}

impl Stage {
    pub(super) fn new(order: &Order) -> Result<Stage, Setback> {
        let document = Document::parse("the drill's scenario", &order.scenario)?;
        let scenario = Scenario::new(&document)?;
        let addresses = Addresses::claim(scenario.layout().census())?;
        let (log, setback, zero, lives) = Default::default();
        let (began, rng) = (Instant::now(), Rng::new(super::random()?).into());
        Ok(Stage { document, scenario, addresses, log, setback, began, zero, lives, rng })
    }

    /// The scenario's time, which is negative during the warm-up.
    pub(super) fn now(&self) -> Time {
        Time::micros(self.began.elapsed().as_micros() as i64) - self.zero.get()
    }

    pub(super) async fn sleep_until(&self, time: Time) {
        tokio::time::sleep_until(self.began + duration(self.zero.get() + time)).await;
    }

    /// Repeats an attempt until it succeeds, which it should once the `expected` time has passed.
    pub(super) async fn until(
        &self,
        what: &str,
        expected: Time,
        mut attempt: impl AsyncFnMut() -> Option<()>,
    ) -> Result<(), Setback> {
        let deadline = self.now() + expected + PATIENCE;
        while attempt().await.is_none() {
            if self.now() > deadline {
                return Err(Setback::Starved(format!("it waited {PATIENCE} for {what}")));
            }
            tokio::time::sleep(super::POLL).await;
        }
        Ok(())
    }

    /// Sets the clock back, so that the scenario starts after this `wait`.
    pub(super) fn start_in(&self, wait: Time) {
        let shift = self.now() + wait;
        self.zero.set(self.zero.get() + shift);
        self.log.borrow_mut().0.iter_mut().for_each(|line| line.at -= shift.as_micros());
        self.lives.borrow_mut().values_mut().for_each(|(_, since)| *since = *since - shift);
    }

    /// A random time below `length`, for a phase.
    pub(super) fn within(&self, length: Time) -> Time {
        self.rng.borrow_mut().within(length)
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        Set::<Node>::first(self.scenario.layout().census().nodes).iter()
    }

    pub(super) fn processes(&self) -> impl Iterator<Item = Process> + Clone + use<> {
        self.scenario.layout().census().processes()
    }

    /// The watchers and nodes.
    pub(super) fn servers(&self) -> impl Iterator<Item = Process> + use<> {
        self.processes().filter(|process| !matches!(process, Process::Client(_)))
    }

    pub(super) fn name(&self, process: Process) -> String {
        self.scenario.layout().name(process)
    }

    pub(super) fn life(&self, process: impl Into<Process>) -> Life {
        self.lives.borrow().get(&process.into()).map_or(Life::Absent, |&(life, _)| life)
    }

    pub(super) fn running_since(&self, process: Process) -> Option<Time> {
        let (life, since) = *self.lives.borrow().get(&process)?;
        (life == Life::Running).then_some(since)
    }

    pub(super) fn set_life(&self, process: Process, life: Life, since: Time) {
        self.lives.borrow_mut().insert(process, (life, since));
        self.note(format!("{} is {}", self.name(process), format!("{life:?}").to_lowercase()));
    }

    pub(super) fn write(&self, author: String, text: String) {
        let (at, text) = (self.now().as_micros(), self.addresses.named(text));
        self.log.borrow_mut().0.push(Line { at, author, text });
    }

    /// Logs what the rig does.
    pub(super) fn note(&self, text: String) {
        self.write("drill".into(), text);
    }

    /// Ends the trial.
    pub(super) fn give_up(&self, setback: Setback) {
        self.setback.borrow_mut().get_or_insert(setback);
    }
}

pub(super) fn duration(time: Time) -> Duration {
    Duration::from_micros(time.max(Time::ZERO).as_micros().unsigned_abs())
}
