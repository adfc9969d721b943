//! What no real servers on one machine can play, and what is too large for a drill.

use bytesize::ByteSize;
use failsim_cluster::{ClientKind, ClusterPlan, Persistence, keys as cluster_keys};
use failsim_core::{Client, Document, Family, FaultKind, Id, IdleFault, Scenario, Time, keys};
use failsim_study::Seeds;

use crate::error::Error;
use crate::limits::{MAX_FAULT_CHANGES, MAX_HELD, MAX_LENGTH};
use crate::refusals::Refusals;
use crate::resolution::round_trip;
use crate::rig::RigRegistration;
use crate::scenario::{fault_changes, simulate};

const MAX_SERVERS: usize = 32;
const MAX_CLIENTS: usize = 8;
const MAX_WRITES_PER_SECOND: f64 = 10_000.0;
const MIN_REFRESH: Time = Time::millis(10);
const MAX_DATA: ByteSize = ByteSize::gb(1);
const MAX_WRITTEN: ByteSize = ByteSize::mb(200);
/// Real servers load, save and copy as fast as they can, which is faster than this.
const LEAST_SPEED: ByteSize = ByteSize::mb(10);
/// A real client connects, logs in and asks two questions within one timeout.
const ROUND_TRIPS_IN_TIMEOUT: i64 = 5;

/// Returns the rig that can play a trial of this `length`, or names all that stands in the way.
pub(crate) fn check(
    document: &Document,
    scenario: &Scenario,
    length: Time,
) -> Result<&'static RigRegistration, Error> {
    // If no rig has the scenario's elector, that of its database still shows what else must change.
    let database_name = ClusterPlan::of(scenario).map(|plan| plan.database.name);
    let rigs = RigRegistration::all().into_iter();
    let nearest = rigs.min_by_key(|rig| Some(rig.database) != database_name);
    let system = RigRegistration::of(scenario).or(nearest);
    let system =
        system.ok_or_else(|| Error::Refused("this build has no rig for real servers".into()))?;
    let mut refusals = Refusals::default();
    if let Some(plan) = ClusterPlan::of(scenario) {
        strategies(scenario, system, &mut refusals);
        database(plan, system, &mut refusals);
        network(scenario, &mut refusals);
        faults(plan, &mut refusals);
        system.rig.refuse(scenario, &mut refusals);
        settings(document, plan, &mut refusals);
        size(scenario, length, &mut refusals);
        client_kinds(plan, system, &mut refusals);
        clients(scenario, plan, length, &mut refusals);
        data(plan, system, &mut refusals);
    } else {
        refusals.add("world", "it has no real nodes; try a scenario such as `slow-script`");
    }
    refusals.into_result().map(|()| system)
}

/// A trial in which a fault has no effect would seem to show that the fault is harmless.
pub(crate) fn check_faults_have_effect(scenario: &Scenario) -> Result<(), Error> {
    let runs = simulate(scenario, Seeds { first: scenario.seed, count: 10 });
    let is_always = |idle: &&IdleFault| runs.iter().all(|run| run.idle_faults.contains(idle));
    runs[0].idle_faults.iter().find(is_always).map_or(Ok(()), |IdleFault { index, reason }| {
        let remedy = "change its time or the duration";
        Err(Error::Refused(format!("faults.{index} would have no effect: {reason}; {remedy}")))
    })
}

fn strategies(scenario: &Scenario, system: &RigRegistration, refusals: &mut Refusals) {
    for family in Family::ALL {
        let real = match family {
            Family::Detector => vec![system.detector],
            Family::Elector => RigRegistration::all().iter().map(|any| any.elector).collect(),
            Family::Standby => vec![system.standby],
            Family::Reconciler => vec![system.reconciler],
        };
        let name = scenario.strategy(family).about.name;
        let why = format!("they have no `{name}`; use --{family} {}", real.join(" or "));
        refusals.unless(real.contains(&name), family.key(), &why);
    }
}

fn database(plan: &ClusterPlan, system: &RigRegistration, refusals: &mut Refusals) {
    let (key, real) = (cluster_keys::DATABASE.path(), system.database);
    let why =
        format!("they do not follow the rules of `{}`; use --set {key}={real}", plan.database.name);
    refusals.unless(plan.database.name == real, key, &why);
}

fn network(scenario: &Scenario, refusals: &mut Refusals) {
    let key = keys::DUPLICATION.path();
    let why = format!("it doubles only datagrams, and the servers send none; use --set {key}=0");
    refusals.unless(scenario.network_settings.duplication.fraction() == 0.0, key, &why);
}

fn faults(plan: &ClusterPlan, refusals: &mut Refusals) {
    let has_unsynced_log = plan.nodes.iter().any(|node| {
        let interval = plan.database.rules.log_sync_interval(node.save_interval);
        node.persistence == Persistence::Log && interval > Time::ZERO
    });
    for (index, fault) in plan.settings.faults.iter().enumerate() {
        let why = match fault.kind {
            FaultKind::RollingRestart => {
                "a drill plays no `rolling-restart`; list a `shutdown` for each host"
            }
            FaultKind::Reset => "a drill plays no `reset`; remove it",
            _ if fault.follows.is_some() || fault.new_address == Some(true) => {
                "a node keeps its role and address in a drill; remove `follows` and `new_address`"
            }
            _ if fault.pause_writes.is_some() || fault.coordinated == Some(true) => {
                "a drill orders only a plain failover; remove `pause_writes` and `coordinated`"
            }
            _ if plan.settings.supervisor.bears_on(fault) => {
                "a drill's nodes stop and start as plain processes; use --set supervisor="
            }
            FaultKind::Drift => "all servers share this machine's clock; remove it",
            FaultKind::PowerOff if has_unsynced_log && !fault.lasts.is_empty() => {
                "a `power-off` cannot take back what a log has not synced; make it a `crash`, \
                 or use --set cluster.log_sync_interval=0s"
            }
            _ => continue,
        };
        refusals.add(&format!("faults.{index}"), why);
    }
}

fn settings(document: &Document, plan: &ClusterPlan, refusals: &mut Refusals) {
    let why = "all servers share this machine's clock; use --set clocks=";
    refusals.unless(plan.settings.clocks.is_empty(), "clocks", why);
    let workload = cluster_keys::WORKLOAD.path();
    let why = "real clients only append numbers to a list; use --set workload=";
    refusals.unless(!document.states(workload), workload, why);
    let cluster = &plan.settings.cluster;
    let key = cluster_keys::SAVE_ON_SHUTDOWN.path();
    let has_shutdown = plan.settings.faults.iter().any(|fault| fault.kind == FaultKind::Shutdown);
    let why = format!("a drill's nodes always save; use --set {key}=true");
    refusals.unless(cluster.save_on_shutdown || !has_shutdown, key, &why);
    refusals.access_rule(!cluster.refusals.is_empty(), "cluster.refusals");
    refusals.access_rule(cluster.can_follow.contains(&false), cluster_keys::CAN_FOLLOW.path());
}

fn size(scenario: &Scenario, length: Time, refusals: &mut Refusals) {
    let why = format!("a trial takes real time; use --set duration={MAX_LENGTH} or less");
    refusals.unless(length <= MAX_LENGTH, keys::DURATION.path(), &why);
    let changes = fault_changes(scenario).take_while(|&at| at <= length.min(MAX_LENGTH)).count();
    let why = format!("they may begin or end at most {MAX_FAULT_CHANGES} times in a trial");
    refusals.unless(changes <= MAX_FAULT_CHANGES, keys::FAULTS.path(), &why);
    let census = scenario.layout().census();
    let why = format!("may have at most {MAX_SERVERS} nodes, watchers and store members together");
    refusals.unless(census.servers() <= MAX_SERVERS, "cluster", &why);
}

fn client_kinds(plan: &ClusterPlan, system: &RigRegistration, refusals: &mut Refusals) {
    let known: Vec<_> = system.clients.iter().map(|kind| format!("`{}`", kind.name())).collect();
    for (index, client) in plan.clients.iter().enumerate() {
        let why = match client.kind {
            ClientKind::Library => "a drill's own client cannot act as a library does",
            _ => "a drill of these servers has no such client",
        };
        let key = format!("{}.{index}.kind", cluster_keys::CLIENTS.path());
        let why = format!("{why}; make it {}, as --client can", known.join(" or "));
        refusals.unless(system.clients.contains(&client.kind), &key, &why);
    }
}

fn clients(scenario: &Scenario, plan: &ClusterPlan, length: Time, refusals: &mut Refusals) {
    let clients = cluster_keys::CLIENTS.path();
    let why = format!("there may be at most {MAX_CLIENTS}");
    refusals.unless(plan.clients.len() <= MAX_CLIENTS, clients, &why);
    for (index, client) in plan.clients.iter().enumerate() {
        let key = |name| format!("{clients}.{index}.{name}");
        let why = "a drill's own client needs one; give a time";
        let is_limited = client.timeout < Time::NEVER || client.kind == ClientKind::Library;
        refusals.unless(is_limited, &key("timeout"), why);
        let why = "must be at least 1, since writes are how a drill sees an outage";
        refusals.unless(client.writes_per_second >= 1.0, &key("writes_per_second"), why);
        let opening =
            round_trip(scenario.network(), Client::from_index(index)) * ROUND_TRIPS_IN_TIMEOUT;
        for (name, time, least) in [
            ("refresh", client.refresh, MIN_REFRESH),
            ("check_interval", client.check_interval, MIN_REFRESH),
            ("timeout", client.timeout, MIN_REFRESH.max(opening)),
        ] {
            refusals.unless(time >= least, &key(name), &format!("must be at least {least}"));
        }
    }
    let rate: f64 = plan.clients.iter().map(|client| client.writes_per_second).sum();
    let why = format!("their writes_per_second may add up to at most {MAX_WRITES_PER_SECOND}");
    refusals.unless(rate <= MAX_WRITES_PER_SECOND, clients, &why);
    let seconds = length.min(MAX_LENGTH).in_units_of(Time::secs(1));
    let written = rate.min(MAX_WRITES_PER_SECOND) * seconds * plan.write_size as f64;
    let why = "a trial may write at most 200MB; lower it, the write rate or the duration";
    refusals.unless(written <= MAX_WRITTEN.0 as f64, "cluster.write_size", why);
}

fn data(plan: &ClusterPlan, system: &RigRegistration, refusals: &mut Refusals) {
    let most = MAX_DATA.0.min(MAX_HELD.0 / plan.nodes.len() as u64) / ByteSize::mb(1).0;
    let key = cluster_keys::DATA_SIZE.path();
    let why = format!("every node of every trial holds it; use --set {key}={most}MB or less");
    refusals.unless(plan.data_size <= ByteSize::mb(most).0, key, &why);
    let longest =
        system.jitter + Time::secs(1).scaled(plan.data_size as f64 / LEAST_SPEED.0 as f64);
    for (key, work, time) in [
        ("cluster.sync_speed", "copy", plan.copy_time),
        ("cluster.load_time or load_speed", "load", plan.load_time.high()),
        ("cluster.save_time or save_speed", "save", plan.save_time.high()),
    ] {
        let why = format!("a real {work} cannot be slowed down; remove it, or raise the data_size");
        refusals.unless(time <= longest, key, &why);
    }
}
