//! What might be worth changing. The audit plays each proposal, and keeps those that show a gain.

use failsim_cluster::{ClientKind, ClusterPlan};
use failsim_core::Time;
use failsim_elector_patroni::{Options, SynchronousMode, Timers};
use failsim_patroni_config::{Cluster, Platform, Route};
use failsim_system::{Change, Remedy, Setting, SettingValue, Situation, SourceLine};

use crate::change::{CHECK_INTERVAL, Own, STORE_MEMBERS};
use crate::settings::{
    CHECK_TIMELINE, FAILSAFE_MODE, START_TIMEOUT, SYNCHRONOUS_MODE, TIMERS, USE_PG_REWIND,
};

pub(crate) const CONSIDERED: &str =
    "the timers, the modes, the watchdog, etcd's members and HAProxy's checks";

/// Short enough to be a small part of an outage, and long enough to spare the store.
const QUICK_LOOP: Time = Time::secs(2);
/// About what a failover of a silent primary takes.
const SHORT_START_TIMEOUT: Time = Time::secs(30);

/// A cluster, and its settings as they are played, which `--set` may have changed.
struct Facts<'a> {
    cluster: &'a Cluster,
    options: Options,
    /// That of every node.
    all_options: &'a [Options],
    /// The write route of its `haproxy.cfg`, if the application takes it.
    route: Option<&'a Route>,
    store_members: usize,
}

/// In the order of their steps. `failsafe_mode` is first, so that it covers the others.
const RULES: [fn(&Facts) -> Option<Remedy>; 10] = [
    failsafe_mode,
    rewind,
    check_timeline,
    start_timeout,
    timers,
    synchronous_mode,
    close_sessions,
    quicker_checks,
    watchdog,
    store_members,
];

pub(crate) fn remedies(
    cluster: &Cluster,
    has_own_client: bool,
    situation: &Situation,
) -> Vec<Option<Remedy>> {
    let all_options = &situation.scenario.options()[..];
    let (Some(&options), Some(plan)) = (all_options.first(), ClusterPlan::of(situation.scenario))
    else {
        return Vec::new();
    };
    let is_routed = has_own_client && plan.clients[0].kind == ClientKind::Balanced;
    let route = cluster.route.as_ref().filter(|_| is_routed);
    let store_members = situation.scenario.layout().census().stores;
    RULES.map(|rule| rule(&Facts { cluster, options, all_options, route, store_members })).into()
}

fn set(setting: Setting, value: impl Into<SettingValue>) -> Vec<Change> {
    vec![Change::Set(setting.key, value.into())]
}

fn quoting<'a>(lines: impl IntoIterator<Item = &'a Option<SourceLine>>, remedy: Remedy) -> Remedy {
    let mut evidence: Vec<_> = lines.into_iter().flatten().map(ToString::to_string).collect();
    evidence.dedup();
    Remedy { evidence, ..remedy }
}

fn failsafe_mode(Facts { cluster, options, .. }: &Facts) -> Option<Remedy> {
    let title = "A healthy primary stops taking writes when it cannot reach the store.";
    let remedy = Remedy::new(title, "failsafe_mode on", set(FAILSAFE_MODE, true));
    (!options.failsafe_mode).then(|| quoting([&cluster.settings.failsafe_mode.line], remedy))
}

fn can_rejoin(Facts { all_options, .. }: &Facts) -> bool {
    all_options
        .iter()
        .all(|own| own.use_pg_rewind || own.remove_data_directory_on_diverged_timelines)
}

/// With a standby to spare, one that stays out costs nothing that a fault could show.
fn rewind(facts: &Facts) -> Option<Remedy> {
    let title = "A former primary that has diverged never follows again, so it cannot take over.";
    let remedy = Remedy::new(title, "use_pg_rewind on", set(USE_PG_REWIND, true));
    (!can_rejoin(facts) && facts.cluster.nodes.len() == 2).then_some(remedy)
}

fn check_timeline(facts: &Facts) -> Option<Remedy> {
    let Options { check_timeline, synchronous_mode, .. } = facts.options;
    let title = "A former primary can be promoted again without its successor's writes.";
    let remedy = Remedy::new(title, "check_timeline on", set(CHECK_TIMELINE, true));
    (!check_timeline && synchronous_mode == SynchronousMode::Off && !can_rejoin(facts))
        .then_some(remedy)
}

fn start_timeout(Facts { cluster, options, .. }: &Facts) -> Option<Remedy> {
    let present = options.primary_start_timeout;
    let title = format!("The standbys wait up to {present} for a crashed primary to recover.");
    let summary = format!("primary_start_timeout {SHORT_START_TIMEOUT}");
    let remedy = Remedy::new(title, summary, set(START_TIMEOUT, SHORT_START_TIMEOUT));
    (present > SHORT_START_TIMEOUT * 2)
        .then(|| quoting([&cluster.settings.primary_start_timeout.line], remedy))
}

/// A quick loop, and the least `ttl` that Patroni's rule then allows. `retry_timeout` stays, since
/// no file says how slow the store can be.
fn timers(Facts { cluster, options, .. }: &Facts) -> Option<Remedy> {
    let present = options.effective_timers();
    let loop_wait = present.loop_wait.min(QUICK_LOOP);
    let retry_timeout = present.retry_timeout.max(Timers::LEAST.retry_timeout);
    let ttl = (loop_wait + retry_timeout * 2).max(Timers::LEAST.ttl);
    let title = format!(
        "A dead PostgreSQL goes unnoticed for up to {}, and a silent primary keeps its key for up to {}.",
        present.loop_wait, present.ttl
    );
    let wanted = Timers { ttl, loop_wait, retry_timeout };
    let changes = TIMERS
        .into_iter()
        .zip([ttl, loop_wait, retry_timeout])
        .flat_map(|(key, time)| set(key, time));
    let remedy = Remedy::new(title, format!("ttl {ttl}, loop_wait {loop_wait}"), changes.collect());
    let settings = &cluster.settings;
    (wanted != present).then(|| quoting([&settings.ttl.line, &settings.loop_wait.line], remedy))
}

fn synchronous_mode(Facts { cluster, options, all_options, .. }: &Facts) -> Option<Remedy> {
    let title = "A primary that is cut off, or has lost its Patroni, acknowledges writes that its successor lacks.";
    let remedy = Remedy::new(title, "synchronous_mode on", set(SYNCHRONOUS_MODE, true));
    let waits = cluster.nodes.iter().all(|node| cluster.postgres(node).waits_for_standbys.value);
    let has_standby = all_options.iter().filter(|own| !own.nosync).count() > 1;
    (options.synchronous_mode == SynchronousMode::Off && waits && has_standby)
        .then(|| quoting([&cluster.settings.synchronous_mode.line], remedy))
}

fn close_sessions(Facts { route, .. }: &Facts) -> Option<Remedy> {
    let route = route.filter(|route| !route.closes_sessions.value)?;
    let title = "HAProxy leaves open connections on a primary that it has marked down.";
    let remedy = Remedy::new(title, "shutdown-sessions", vec![Change::own(Own::CloseSessions)]);
    Some(quoting([&Some(route.line.clone())], remedy))
}

fn quicker_checks(Facts { route, .. }: &Facts) -> Option<Remedy> {
    let Route { interval, rise, .. } =
        route.filter(|route| route.interval.value > CHECK_INTERVAL)?;
    let longest = interval.value * i64::from(rise.value);
    let title = format!("HAProxy takes up to {longest} to find a new primary.");
    let changes = vec![Change::own(Own::QuickChecks)];
    Some(quoting(
        [&interval.line],
        Remedy::new(title, format!("checks every {CHECK_INTERVAL}"), changes),
    ))
}

/// A container has no host of its own to reset.
fn watchdog(Facts { cluster, all_options, .. }: &Facts) -> Option<Remedy> {
    let title = "Without a watchdog, nothing stops a primary whose Patroni has died or hangs.";
    let remedy = Remedy::new(title, "a watchdog", vec![Change::own(Own::Watchdog)]);
    (cluster.platform == Platform::Machines && all_options.iter().any(|own| !own.watchdog))
        .then(|| quoting(cluster.nodes.iter().map(|node| &node.watchdog.mode.line), remedy))
}

fn store_members(&Facts { cluster, store_members, .. }: &Facts) -> Option<Remedy> {
    let title = match cluster.unknown.store_members {
        true => format!(
            "If etcd has only the {store_members} listed, it can lose no member. If it has more, give --store-members."
        ),
        false => "With fewer than three members, etcd can lose none.".into(),
    };
    let remedy = Remedy::new(title, "three members of etcd", vec![Change::own(Own::StoreMembers)]);
    (cluster.store.kind.value.is_etcd() && store_members < STORE_MEMBERS)
        .then(|| quoting([&cluster.store.kind.line], remedy))
}
