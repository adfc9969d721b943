//! Looks at every server from outside the faults: does it get its turn, and would it take a write?

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use failsim_core::{Process, Time};
use failsim_report::duration as shown;
use redis::Value;
use tokio::task::JoinSet;

use super::helper::Setback;
use super::link::Link;
use super::stage::Stage;
use crate::verdict::JITTER;

const PROBE_PERIOD: Time = Time::millis(50);
const BEAT: Time = Time::millis(20);

/// What a server last answered, and when.
struct Pulse {
    process: Process,
    heard_at: Cell<Time>,
    is_writable: Cell<bool>,
}

/// Watches from time 0, for as long as `tasks` lasts. Returns the time with two primaries so far.
pub(super) fn start(stage: &Rc<Stage>, tasks: &mut JoinSet<()>) -> Rc<Cell<Time>> {
    let pulse = |process| Pulse { process, heard_at: Time::ZERO.into(), is_writable: false.into() };
    let pulses: Vec<_> = stage.servers().map(pulse).map(Rc::new).collect();
    for pulse in &pulses {
        tasks.spawn_local(probe(stage.clone(), pulse.clone()));
    }
    let two_primaries = Rc::new(Cell::new(Time::ZERO));
    tasks.spawn_local(watch(stage.clone(), pulses, two_primaries.clone()));
    two_primaries
}

/// Ends the trial if something that was `due` is too late. A stall is seen only at the next probe,
/// so that much of the jitter is taken as spent.
pub(super) fn expect_by(stage: &Stage, due: Time, what: impl FnOnce() -> String) {
    let late = stage.now() - due;
    if late > JITTER - PROBE_PERIOD {
        let late = shown(late.in_units_of(Time::millis(1)));
        stage.give_up(Setback::Starved(format!("{} was {late} late", what())));
    }
}

async fn probe(stage: Rc<Stage>, pulse: Rc<Pulse>) {
    let (mut link, mut question) = (Link::from_rig(&stage, pulse.process), redis::pipe());
    // A node refuses this as it would any write, yet it changes nothing and is not replicated.
    match pulse.process {
        Process::Node(_) => question.cmd("DEL").arg("nothing"),
        _ => question.cmd("PING"),
    };
    stage.sleep_until(Time::ZERO - PROBE_PERIOD).await;
    loop {
        let answers = link.send(&question).await;
        if let Some(answers) = &answers {
            pulse.heard_at.set(stage.now());
            pulse.is_writable.set(matches!(answers[..], [Value::Int(_)]));
        }
        // A server that has just changed its role or restarted is asked again sooner.
        let period = if answers.is_some() { PROBE_PERIOD } else { BEAT };
        stage.sleep_until(stage.now().floor(period) + period).await;
    }
}

async fn watch(stage: Rc<Stage>, pulses: Vec<Rc<Pulse>>, two_primaries: Rc<Cell<Time>>) {
    let (mut due, wall_zero) = (Time::ZERO, wall_clock() - stage.now());
    loop {
        stage.sleep_until(due).await;
        expect_by(&stage, due, || "the drill itself".into());
        let mut writable = 0;
        for pulse in &pulses {
            let Some(since) = stage.running_since(pulse.process) else { continue };
            let answer_due = pulse.heard_at.get().max(since) + PROBE_PERIOD;
            expect_by(&stage, answer_due, || format!("an answer of {}", stage.name(pulse.process)));
            writable += usize::from(pulse.is_writable.get() && pulse.heard_at.get() >= since);
        }
        if writable > 1 {
            two_primaries.set(two_primaries.get() + BEAT);
        }
        // Sentinel's timers go by the wall clock.
        if (wall_clock() - stage.now() - wall_zero).as_micros().abs() > JITTER.as_micros() {
            stage.give_up(Setback::Starved("the machine's clock jumped".into()));
        }
        due += BEAT;
    }
}

fn wall_clock() -> Time {
    Time::micros(SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO).as_micros() as i64)
}
