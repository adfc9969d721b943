//! Probes every server, past the faults: does it get the CPU, and would it take a write?

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use failsim_core::{Process, Time};
use failsim_report::duration as shown;
use tokio::task::JoinSet;

use super::link::{Connector, Link};
use crate::error::TrialError;
use crate::resolution::{JITTER, jitter};
use crate::testbed::Testbed;

const PROBE_PERIOD: Time = Time::millis(50);
/// How often the answers are looked at.
const CHECK_PERIOD: Time = Time::millis(20);

/// What a server last answered, and when.
struct LastAnswer {
    process: Process,
    heard_at: Cell<Time>,
    is_writable: Cell<bool>,
}

/// Watches from time 0, for as long as `tasks` lasts. Returns the time with two primaries so far.
pub(super) fn start(connector: &Connector, tasks: &mut JoinSet<()>) -> Rc<Cell<Time>> {
    let testbed = &connector.testbed;
    let last =
        |process| LastAnswer { process, heard_at: Time::ZERO.into(), is_writable: false.into() };
    // A probe costs a watcher that supervises far more than its node, so only that is asked.
    let is_probed =
        |server: &Process| !testbed.plan().is_supervised || matches!(server, Process::Node(_));
    let last_answers: Vec<_> = testbed.servers().filter(is_probed).map(last).map(Rc::new).collect();
    for last in &last_answers {
        tasks.spawn_local(probe(testbed.clone(), connector.own_link(last.process), last.clone()));
    }
    let two_primaries = Rc::new(Cell::new(Time::ZERO));
    tasks.spawn_local(check_answers(testbed.clone(), last_answers, two_primaries.clone()));
    two_primaries
}

/// Ends the trial if something that was `due` is too late. A stall may have begun one probe
/// period before it shows, so the limit is that much below the jitter.
pub(super) fn expect_by(testbed: &Testbed, due: Time, what: impl FnOnce() -> String) {
    let late = testbed.now() - due;
    if late > jitter(&testbed.scenario) - PROBE_PERIOD {
        let late = shown(late.in_units_of(Time::millis(1)));
        testbed.give_up(TrialError::Starved(format!("{} was {late} late", what())));
    }
}

async fn probe(testbed: Rc<Testbed>, mut link: Link, last: Rc<LastAnswer>) {
    testbed.sleep_until(Time::ZERO - PROBE_PERIOD).await;
    loop {
        let answer = link.request(async |server| server.would_acknowledge().await).await;
        // A supervised node is down whenever its watcher sees fit, so a refusal is an answer too.
        let answer = answer.or(testbed.plan().is_supervised.then_some(false));
        if let Some(is_writable) = answer {
            last.heard_at.set(testbed.now());
            last.is_writable.set(is_writable);
        }
        if let (Process::Node(node), Some(true)) = (last.process, answer)
            && testbed.running_since(last.process).is_some()
        {
            testbed.set_alive(node, true);
        }
        // A server that has just changed its role or restarted is asked again sooner.
        let period = if answer.is_some() { PROBE_PERIOD } else { CHECK_PERIOD };
        testbed.sleep_until(testbed.now().floor(period) + period).await;
    }
}

async fn check_answers(
    testbed: Rc<Testbed>,
    last_answers: Vec<Rc<LastAnswer>>,
    two_primaries: Rc<Cell<Time>>,
) {
    let (mut due, wall_zero) = (Time::ZERO, wall_clock() - testbed.now());
    loop {
        testbed.sleep_until(due).await;
        expect_by(&testbed, due, || "the drill itself".into());
        let mut writable = 0;
        for last in &last_answers {
            let Some(since) = testbed.running_since(last.process) else { continue };
            let answer_due = last.heard_at.get().max(since) + PROBE_PERIOD;
            expect_by(&testbed, answer_due, || {
                format!("an answer of {}", testbed.name(last.process))
            });
            writable += usize::from(last.is_writable.get() && last.heard_at.get() >= since);
        }
        if writable > 1 {
            two_primaries.set(two_primaries.get() + CHECK_PERIOD);
        }
        // A server's timers may go by the wall clock.
        if (wall_clock() - testbed.now() - wall_zero).as_micros().abs() > JITTER.as_micros() {
            testbed.give_up(TrialError::Starved("the machine's clock jumped".into()));
        }
        due += CHECK_PERIOD;
    }
}

fn wall_clock() -> Time {
    Time::micros(SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO).as_micros() as i64)
}
