//! The faults that Patroni adds to the standard ones, and the timers that size them all.

use failsim_cluster::{ClusterPlan, keys};
use failsim_core::{
    FaultKind, FaultSettings, Node, Scenario, Selector, Store, Time, watcher_or_node_named,
};
use failsim_elector_patroni::{Options, SynchronousMode};
use failsim_patroni_config::SERVICE_HOST;
use failsim_system::{ExtraFault, FaultContext, Role, Timers};

/// How long the standbys wait for a silent former leader before one takes its key.
const PEER_TIMEOUT: Time = Time::secs(2);
/// Time for a former primary to be rewound and to catch up.
const REJOINING: Time = Time::secs(30);

pub(crate) const OWN: [ExtraFault; 5] = [
    ExtraFault {
        changes: &[(keys::LOAD_TIME.path(), "90s")],
        ..ExtraFault::new(
            "slow-restart",
            "PostgreSQL killed, recovers 90 s",
            Role::Primary,
            slow_restart,
        )
    },
    ExtraFault::new("patroni-crash", "only Patroni killed, for", Role::Primary, |context| {
        of_leader(FaultKind::Crash, &context)
    })
    .lasting(Timers::long_absence)
    .with_pinned_client(),
    ExtraFault::new("patroni-hang", "only Patroni hangs, for", Role::Primary, |context| {
        of_leader(FaultKind::Pause, &context)
    })
    .lasting(Timers::long_absence)
    .with_pinned_client(),
    ExtraFault::new(
        "second-failover",
        "silent-host after a cut of",
        Role::Primary,
        second_failover,
    )
    .lasting(Timers::long_absence)
    .with_pinned_client(),
    ExtraFault::new("standby-loss", "a standby's host falls silent", Role::Replica, standby_loss),
];

/// The key goes `ttl` after its last renewal, which was up to `loop_wait` before the fault.
pub(crate) fn timers(scenario: &Scenario) -> Timers {
    let all: Vec<_> = scenario.options().iter().map(Options::effective_timers).collect();
    let Some(own) = all.iter().max_by_key(|own| own.ttl) else { return Timers::general(scenario) };
    Timers {
        detection: own.ttl + PEER_TIMEOUT,
        spread: own.loop_wait.min(own.ttl) + PEER_TIMEOUT,
        longest_detection: own.ttl + PEER_TIMEOUT,
        retry: own.loop_wait,
        store_patience: own.retry_timeout,
    }
}

/// Why a fault is not played.
pub(crate) fn rules_out(fault: &str, scenario: &Scenario) -> Option<&'static str> {
    match fault {
        "empty-restart" => Some("Patroni never starts an empty node as the primary"),
        "long-stall" => Some("`stall` is long enough for a failover"),
        "replica-loss" => Some("`standby-loss` takes its place"),
        "store-leader-loss" if scenario.layout().host(Store::default().into()) == SERVICE_HOST => {
            Some("only etcd's elections are modelled")
        }
        "patroni-crash" if is_in_containers(scenario) => {
            Some("a container ends with its Patroni, or starts it again at once")
        }
        _ => None,
    }
}

/// Every platform for containers sets a grace period, and no file of Patroni does.
fn is_in_containers(scenario: &Scenario) -> bool {
    ClusterPlan::of(scenario).is_some_and(|plan| plan.settings.supervisor.grace_period.is_some())
}

fn lasting(kind: FaultKind, target: Selector, at: Time, lasts: Time) -> FaultSettings {
    FaultSettings { lasts: vec![lasts.into()], ..FaultSettings::new(kind, [target], at) }
}

fn of_leader(kind: FaultKind, context: &FaultContext) -> Vec<FaultSettings> {
    vec![lasting(kind, Node::default().watcher().into(), context.at, context.lasts)]
}

/// Nothing keeps PostgreSQL from being started at once.
fn slow_restart(context: FaultContext) -> Vec<FaultSettings> {
    vec![lasting(FaultKind::Crash, Selector::Primary, context.at, Time::millis(1))]
}

/// The first primary diverges while it is cut off, and is then needed again.
fn second_failover(FaultContext { at, lasts, .. }: FaultContext) -> Vec<FaultSettings> {
    vec![
        lasting(FaultKind::Partition, Selector::PrimaryHost, at, lasts),
        FaultSettings::new(FaultKind::PowerOff, [Selector::PrimaryHost], at + lasts + REJOINING),
    ]
}

/// It strikes the synchronous standby if there is one. So it can show the price of having one.
fn standby_loss(FaultContext { scenario, victim, at, .. }: FaultContext) -> Vec<FaultSettings> {
    let is_synchronous = |own: &Options| own.synchronous_mode != SynchronousMode::Off;
    let layout = scenario.layout();
    let host = match watcher_or_node_named(&String::from(victim), 0, layout.census().nodes) {
        Ok(node) if !scenario.options().iter().any(is_synchronous) => {
            Selector::Named(layout.host(node).into())
        }
        _ => Selector::SyncHost,
    };
    vec![FaultSettings::new(FaultKind::PowerOff, [host], at)]
}
