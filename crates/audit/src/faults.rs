//! The standard faults, and playing them.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use bytesize::ByteSize;
use failsim_core::{Document, Outcome, Scenario, ScenarioError, Time};
use failsim_study::{Metric, Seeds, Statistics, Summary};

use crate::subject::Subject;

/// The names of the standard faults.
pub const FAULT_NAMES: [&str; 11] = [
    "kill",
    "silent-host",
    "partition",
    "short-stall",
    "stall",
    "long-stall",
    "restart",
    "empty-restart",
    "sentinel-loss",
    "replica-loss",
    "manual-failover",
];

/// If this many runs in a row never recover, more would only cost time.
const HOPELESS: u64 = 10;
/// A run lasts until so many elections have had their chance.
const ELECTIONS: i64 = 3;
/// Covers what no setting governs: TILT, the demotion of an old primary, TCP's retries.
const SLACK: Time = Time::secs(90);

#[derive(Clone, Copy)]
enum Action {
    Kill,
    SilenceHost,
    CutOff(Time),
    Stall(Time),
    Restart { keeps_disk: bool },
    LoseSentinelFirst,
    LoseReplica,
    Order,
}

/// One fault of the audit.
#[derive(Clone)]
pub(crate) struct Fault {
    pub(crate) name: &'static str,
    pub(crate) description: String,
    action: Action,
    /// Late enough that a restart has a whole snapshot interval to lose.
    at: Time,
}

pub(crate) fn standard(subject: &Subject) -> Vec<Fault> {
    let (down_after, restart) = (subject.down_after(), subject.restart_time);
    let half = Time::millis(500);
    let cut = down_after + Time::secs(30);
    let stall = |lasts| (format!("primary stalls for {}", shown(lasts)), Action::Stall(lasts));
    let faults = [
        ("primary process killed".into(), Action::Kill),
        ("its host falls silent".into(), Action::SilenceHost),
        (format!("its host and a client cut off {}", shown(cut)), Action::CutOff(cut)),
        stall((down_after - half).max(down_after / 2)),
        stall(down_after + half),
        stall(down_after + Time::secs(2)),
        (format!("killed, back in {}", shown(restart)), Action::Restart { keeps_disk: true }),
        (
            format!("killed, back empty in {}", shown(restart)),
            Action::Restart { keeps_disk: false },
        ),
        ("a Sentinel, then the primary, killed".into(), Action::LoseSentinelFirst),
        ("a replica killed".into(), Action::LoseReplica),
        ("SENTINEL FAILOVER".into(), Action::Order),
    ];
    let saves = subject.time("cluster.snapshot_interval");
    let faults = FAULT_NAMES.into_iter().zip(faults).map(|(name, (description, action))| {
        let run_up = if name == "restart" { saves.min(Time::secs(86_400)) } else { Time::ZERO };
        Fault { name, description, action, at: run_up + Time::secs(3) }
    });
    faults.filter(|fault| fault.name != "replica-loss" || subject.replicas() > 0).collect()
}

/// A stall beyond the standard ones, to show the price of a shorter down-after.
pub(crate) fn stall_of_seven_seconds() -> Fault {
    let action = Action::Stall(Time::secs(7));
    Fault { name: "7s-stall", description: String::new(), action, at: Time::secs(3) }
}

pub(crate) fn shown(time: Time) -> String {
    failsim_report::duration(time.in_units_of(Time::millis(1)))
}

impl Fault {
    /// Its length, if it is a stall.
    pub(crate) fn stall(&self) -> Option<Time> {
        if let Action::Stall(lasts) = self.action { Some(lasts) } else { None }
    }

    /// The scenario in which this fault strikes `subject`.
    pub(crate) fn staged_on(&self, subject: &Subject) -> Result<Document, ScenarioError> {
        let mut document = subject.document.clone();
        let mut set =
            |key: &str, value: &str| document.set(key, value, &format!("the fault {}", self.name));
        let at = self.at;
        let fault =
            |kind: &str, target: &str| format!("kind = '{kind}', target = '{target}', at = '{at}'");
        let (main, lasts) = match self.action {
            Action::Kill | Action::LoseSentinelFirst => (fault("crash", "primary"), None),
            Action::SilenceHost => (fault("power-off", "primary-host"), None),
            Action::CutOff(lasts) => (fault("partition", "primary-host"), Some(lasts)),
            Action::Stall(lasts) => (fault("pause", "primary"), Some(lasts)),
            Action::Restart { .. } => (fault("crash", "primary"), Some(subject.restart_time)),
            Action::LoseReplica => (fault("crash", "node-2"), None),
            Action::Order => (format!("kind = 'manual-failover', at = '{at}'"), None),
        };
        let until = lasts.map(|lasts| format!(", lasts = '{lasts}'")).unwrap_or_default();
        set("faults", &format!("[{{ {main}{until} }}]"))?;
        set("clients.0.name", "application")?;
        match self.action {
            Action::LoseSentinelFirst => {
                set("faults.1", "{ kind = 'crash', target = 'watcher-1', at = '1s' }")?
            }
            Action::Restart { keeps_disk: false } => {
                set("cluster.persistence", "none")?;
            }
            Action::CutOff(_) => {
                let host =
                    subject.document.get("cluster.node_hosts.0").unwrap_or("host-1".to_owned());
                let (kind, rate) = (subject.text("clients.0.kind"), subject.write_rate());
                set(
                    "clients.1",
                    &format!(
                        "{{ name = 'beside', kind = '{kind}', host = '{host}', writes_per_second = {rate:?} }}"
                    ),
                )?;
            }
            _ => {}
        }
        set(
            "duration",
            &(at + lasts.unwrap_or_default() + aftermath(subject)).min(Time::LIMIT).to_string(),
        )?;
        Ok(document)
    }
}

/// How long a run goes on after its fault before "never" is the answer.
fn aftermath(subject: &Subject) -> Time {
    let size = |key, default: ByteSize| subject.document.get(key).unwrap_or(default).0 as f64;
    let copying =
        size("cluster.data_size", ByteSize::b(0)) / size("cluster.sync_speed", ByteSize::mb(100));
    let resync =
        Time::secs(1).scaled(copying).min(Time::YEAR) + subject.time("standby.full_sync_delay");
    let retry = subject.time("elector.failover_timeout") * 2 + Time::secs(1);
    subject.time("detector.down_after") + retry * (ELECTIONS - 1) + resync * 2 + SLACK
}

/// What one fault cost over its runs.
#[derive(Clone)]
pub(crate) struct Cost {
    pub(crate) runs: u64,
    pub(crate) failed_over: u64,
    pub(crate) never_recovered: u64,
    pub(crate) emptied: u64,
    /// The rule that blocked most of the runs that never recovered.
    pub(crate) obstacle: Option<String>,
    /// The application's longest wait for an acknowledgement, in ms, in the runs that recovered.
    pub(crate) outage: Option<Statistics>,
    pub(crate) lost_writes: Option<Statistics>,
    pub(crate) worst: Badness,
}

/// Orders runs by the harm that they did. Of equals, the first is the worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Badness {
    never_recovers: bool,
    emptied: bool,
    lost_writes: u64,
    outage: Time,
    pub(crate) seed: Reverse<u64>,
}

impl Badness {
    fn of(outcome: &Outcome) -> Badness {
        let fate = outcome.fate.unwrap_or_default();
        Badness {
            never_recovers: !outcome.recovered,
            emptied: fate.emptied,
            lost_writes: fate.lost(),
            outage: outcome.clients[0].longest_outage,
            seed: Reverse(outcome.seed),
        }
    }
}

pub(crate) fn play(
    jobs: &[(Document, Seeds)],
    threads: NonZeroUsize,
    on_progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Vec<Cost>, ScenarioError> {
    let (done, all) = (AtomicU64::new(0), jobs.iter().map(|(_, seeds)| seeds.count).sum());
    let results = failsim_study::each(jobs, threads, |&(ref document, seeds)| {
        let cost = cost(&Scenario::new(document)?, seeds);
        on_progress(done.fetch_add(seeds.count, Ordering::Relaxed) + seeds.count, all);
        Ok(cost)
    });
    results.into_iter().collect()
}

fn cost(scenario: &Scenario, seeds: Seeds) -> Cost {
    let (mut simulator, metrics) = (scenario.simulator(), Metric::all(scenario));
    let (mut recovered, mut all) = (Summary::new(&metrics), Summary::new(&[]));
    let mut worst = Badness::default();
    for seed in seeds.iter() {
        let mut outcome = simulator.run(seed).clone();
        // Where chance alone brings failovers, a run may well end in the middle of one.
        if outcome.clients[0].longest_outage < SLACK {
            (outcome.recovered, outcome.obstacle) = (true, None);
        }
        let outcome = &outcome;
        worst = worst.max(Badness::of(outcome));
        all.add(&[], outcome);
        if outcome.recovered {
            recovered.add(&metrics, outcome);
        } else if all.runs == HOPELESS && recovered.runs == 0 {
            break;
        }
    }
    let Summary { runs, failed_over, never_recovered, emptied, .. } = all;
    Cost {
        runs,
        failed_over,
        never_recovered,
        emptied,
        obstacle: all
            .obstacles
            .iter()
            .max_by_key(|(_, count)| **count)
            .map(|(rule, _)| rule.to_string()),
        outage: recovered.of("application.longest_outage"),
        lost_writes: recovered.of("lost_writes"),
        worst,
    }
}
