//! What real servers on one machine cannot play, and the limits of a drill.

use bytesize::ByteSize;
use failsim_cluster::{ClusterPlan, Persistence};
use failsim_core::{Distribution, Document, Family, FaultKind, IdleFault, Scenario, Time};

use failsim_study::Seeds;

use crate::{Error, fitting, predict};

pub(crate) const MAX_LENGTH: Time = Time::secs(900);
const MAX_SERVERS: usize = 32;
const MAX_CLIENTS: usize = 8;
/// How often faults may begin or end in a trial.
pub(crate) const MAX_CHANGES: usize = 1000;
const MAX_WRITES_PER_SECOND: f64 = 10_000.0;
const MIN_REFRESH: Time = Time::millis(10);
const MAX_DATA: ByteSize = ByteSize::mb(10);
const MAX_WRITTEN: ByteSize = ByteSize::mb(200);
/// A real copy goes as fast as it can, so the model's must be too short to tell from it.
const MAX_COPY_SECONDS: f64 = 0.1;
/// Servers raise a smaller `repl-backlog-size` to this.
const MIN_BACKLOG: ByteSize = ByteSize::kib(16);
const LOOPBACK: Time = Time::millis(1);

fn fault_kinds(document: &Document) -> impl Iterator<Item = (usize, FaultKind)> {
    (0..).map_while(|index| Some((index, document.get(&format!("faults.{index}.kind"))?)))
}

/// The first fault that drops packets, as an error would name it.
pub(crate) fn silent_fault(document: &Document) -> Option<String> {
    fault_kinds(document).find_map(|(index, kind)| {
        let name = match kind {
            FaultKind::PowerOff => "power-off",
            FaultKind::Partition => "partition",
            FaultKind::Cut => "cut",
            FaultKind::Join => "join",
            _ => return None,
        };
        Some(format!("faults.{index}, a `{name}`,"))
    })
}

/// Refuses all that cannot be played at once, so that one more try is enough. A trial would have
/// this `length`.
pub(crate) fn check(document: &Document, scenario: &Scenario, length: Time) -> Result<(), Error> {
    let mut list = Refusals { document, lines: Vec::new() };
    match ClusterPlan::of(scenario) {
        Some(plan) => {
            list.strategies(scenario);
            list.network();
            list.faults(plan);
            list.settings();
            list.limits(scenario, plan, length);
        }
        None => list.add("world", "it has no real nodes; try a scenario such as `slow-script`"),
    }
    if list.lines.is_empty() {
        return Ok(());
    }
    Err(Error::Refused(format!("real servers cannot play this scenario:{}", list.lines.concat())))
}

/// A trial in which a fault does not strike would seem to show that the fault is harmless.
pub(crate) fn check_faults_strike(scenario: &Scenario) -> Result<(), Error> {
    let runs = predict(scenario, Seeds { first: scenario.seed, count: 10 });
    let is_always = |idle: &&IdleFault| runs.iter().all(|run| run.idle_faults.contains(idle));
    runs[0].idle_faults.iter().find(is_always).map_or(Ok(()), |IdleFault { index, reason }| {
        let remedy = "change its time or the duration";
        Err(Error::Refused(format!("faults.{index} would have no effect: {reason}; {remedy}")))
    })
}

struct Refusals<'a> {
    document: &'a Document,
    lines: Vec<String>,
}

impl Refusals<'_> {
    fn add(&mut self, key: &str, why: &str) {
        self.lines.push(format!("\n- {key}: {why}"));
    }

    fn unless(&mut self, holds: bool, key: &str, why: &str) {
        if !holds {
            self.add(key, why);
        }
    }

    fn strategies(&mut self, scenario: &Scenario) {
        for family in Family::ALL {
            let real = match family {
                Family::Detector => "timeout",
                Family::Elector => "sentinel",
                Family::Standby => "hot",
                Family::Reconciler => "discard",
            };
            let name = scenario.strategy(family).about.name;
            let why = format!("they have no `{name}`; use --{family} {real}");
            self.unless(name == real, family.key(), &why);
        }
    }

    fn network(&mut self) {
        let links = (0..).map(|index| format!("network.links.{index}"));
        let links = links.take_while(|table| self.document.states(table));
        for table in ["network".into()].into_iter().chain(links).collect::<Vec<_>>() {
            let key = format!("{table}.latency");
            let is_short =
                self.document.get(&key).is_none_or(|d: Distribution| d.high() < LOOPBACK);
            let why = format!("only under 1ms counts as loopback; use --set {key}=50us");
            self.unless(is_short, &key, &why);
            for key in ["loss", "duplication"].map(|name| format!("{table}.{name}")) {
                let is_zero = self.document.get::<f64>(&key).is_none_or(|chance| chance == 0.0);
                self.unless(is_zero, &key, &format!("loopback has none; use --set {key}=0"));
            }
        }
    }

    fn faults(&mut self, plan: &ClusterPlan) {
        let has_unsynced_log = (plan.nodes.iter())
            .any(|node| node.persistence == Persistence::Log && node.save_interval > Time::ZERO);
        for (index, kind) in fault_kinds(self.document) {
            let key = format!("faults.{index}");
            let why = match kind {
                FaultKind::Slow => "a `slow` fault needs latency, which loopback lacks; remove it",
                FaultKind::Lossy => "a `lossy` fault needs loss, which loopback lacks; remove it",
                FaultKind::PowerOff
                    if has_unsynced_log && self.document.states(&format!("{key}.lasts")) =>
                {
                    "a `power-off` cannot take back what a log has not synced; make it a `crash`, \
                     or use --set cluster.log_sync_interval=0s"
                }
                _ => continue,
            };
            self.add(&key, why);
        }
    }

    fn settings(&mut self) {
        let lag = self.document.get("standby.lag").unwrap_or(Time::ZERO);
        let why = "real replicas cannot be told to trail; use --set standby.lag=0s";
        self.unless(lag == Time::ZERO, "standby.lag", why);
        let backlog = self.document.get("standby.backlog").unwrap_or(MIN_BACKLOG);
        self.unless(backlog >= MIN_BACKLOG, "standby.backlog", "must be at least 16KiB");

        let why = "all servers share this machine's clock; use --set clocks=";
        self.unless(!self.document.states("clocks.0"), "clocks", why);
        let why = "real clients only append numbers to a list; use --set workload=";
        self.unless(!self.document.states("workload"), "workload", why);

        let why = "a drill passes on no passwords, renamed commands or ids; remove it, or mend the \
                   config lines that `failsim audit` names";
        for key in ["cluster.refusals", "elector.denied"] {
            self.unless(!self.document.states(&format!("{key}.0")), key, why);
        }
        let can_follow: Vec<bool> = self.document.get("cluster.can_follow").unwrap_or_default();
        self.unless(!can_follow.contains(&false), "cluster.can_follow", why);
        for key in ["elector.reconfiguration_fails", "elector.locked_out", "elector.shared_id"] {
            let flags: Vec<bool> = self.document.get(key).unwrap_or_default();
            self.unless(!flags.contains(&true), key, why);
        }

        for (key, step, unit) in failsim_redis_config::time_units() {
            let step = Time::micros(step.as_micros() as i64);
            let times: Vec<Time> = self.document.get(key).unwrap_or_default();
            let fits = |&time: &Time| time == time.floor(step) && time <= step * i32::MAX.into();
            let why = format!("servers take only whole {unit}, up to {}", i32::MAX);
            self.unless(times.iter().all(fits), key, &why);
        }
    }

    fn limits(&mut self, scenario: &Scenario, plan: &ClusterPlan, length: Time) {
        let census = scenario.layout().census();
        let why = format!("a trial takes real time; use --set duration={MAX_LENGTH} or less");
        self.unless(length <= MAX_LENGTH, "duration", &why);
        let changes =
            fitting::changes(scenario).take_while(|&at| at <= length.min(MAX_LENGTH)).count();
        let why = format!("they may begin or end at most {MAX_CHANGES} times in a trial");
        self.unless(changes <= MAX_CHANGES, "faults", &why);
        let why = format!("may have at most {MAX_SERVERS} nodes and watchers together");
        self.unless(census.nodes + census.watchers <= MAX_SERVERS, "cluster", &why);
        let why = format!("there may be at most {MAX_CLIENTS}");
        self.unless(census.clients <= MAX_CLIENTS, "clients", &why);

        for (index, client) in plan.clients.iter().enumerate() {
            let key = |name| format!("clients.{index}.{name}");
            let why = "must be at least 1, since writes are how a drill sees an outage";
            self.unless(client.writes_per_second >= 1.0, &key("writes_per_second"), why);
            for (name, time) in [("refresh", client.refresh), ("timeout", client.timeout)] {
                let why = format!("must be at least {MIN_REFRESH}");
                self.unless(time >= MIN_REFRESH, &key(name), &why);
            }
        }
        let rate: f64 = plan.clients.iter().map(|client| client.writes_per_second).sum();
        let why = format!("their writes_per_second may add up to at most {MAX_WRITES_PER_SECOND}");
        self.unless(rate <= MAX_WRITES_PER_SECOND, "clients", &why);
        let seconds = length.min(MAX_LENGTH).in_units_of(Time::secs(1));
        let written = rate.min(MAX_WRITES_PER_SECOND) * seconds * plan.write_size as f64;
        let why = "a trial may write at most 200MB; lower it, the write rate or the duration";
        self.unless(written <= MAX_WRITTEN.0 as f64, "cluster.write_size", why);

        let why = "every node of every trial holds it; use --set cluster.data_size=10MB or less";
        self.unless(plan.data_size <= MAX_DATA.0, "cluster.data_size", why);
        let size = plan.data_size.min(MAX_DATA.0) as f64;
        let is_fast = (self.document.get("cluster.sync_speed"))
            .is_none_or(|speed: ByteSize| size / speed.0 as f64 <= MAX_COPY_SECONDS);
        self.unless(is_fast, "cluster.sync_speed", "a real copy cannot be slowed down; remove it");
    }
}
