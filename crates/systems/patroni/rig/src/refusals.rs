//! The settings that real Patroni and PostgreSQL cannot play in a drill.

use failsim_cluster::{ClusterPlan, Persistence};
use failsim_core::{Node, Scenario, Set, Time};
use failsim_drill::Refusals;
use failsim_elector_patroni::Options;
use failsim_standbys::Hot;

pub(crate) fn add(scenario: &Scenario, refusals: &mut Refusals) {
    let why = "real standbys cannot be told to trail; use --set standby.lag=0s";
    let trails = scenario.options::<Hot>().iter().any(|standby| standby.lag > Time::ZERO);
    refusals.unless(!trails, "standby.lag", why);
    if let Some(plan) = ClusterPlan::of(scenario) {
        cluster(scenario, plan, refusals);
    }
    let patronis = scenario.options::<Options>();
    let why = "it would reset this machine; use --set elector.watchdog=false";
    refusals.unless(!patronis.iter().any(|own| own.watchdog), "elector.watchdog", why);
    let Some(&first) = patronis.first() else { return };
    let shared = |own: &Options| Options { nosync: false, watchdog: false, ..*own };
    let why = "members share their settings through the store; let only `nosync` differ";
    refusals.unless(patronis.iter().all(|own| shared(own) == shared(&first)), "elector", why);
    timers(&first, refusals);
}

fn cluster(scenario: &Scenario, plan: &ClusterPlan, refusals: &mut Refusals) {
    let (nodes, layout) = (&plan.nodes, scenario.layout());
    let is_with_its_watcher =
        |node: Node| layout.host(node.into()) == layout.host(node.watcher().into());
    let are_paired = layout.census().watchers == nodes.len()
        && Set::first(nodes.len()).iter().all(is_with_its_watcher);
    let why = "each node has one Patroni on its host; remove it and cluster.watcher_hosts";
    refusals.unless(are_paired, "cluster.watchers", why);
    let why = "PostgreSQL always keeps its log; use --set cluster.persistence=log";
    let keep_logs = nodes.iter().all(|node| node.persistence == Persistence::Log);
    refusals.unless(keep_logs, "cluster.persistence", why);
    let why = "PostgreSQL has none; remove it, and use elector.synchronous_mode";
    refusals.unless(nodes.iter().all(|node| node.min_replicas == 0), "write_guard", why);
    let why = "Patroni makes no cluster from a node that may not lead; give node-1 more than 0";
    refusals.unless(nodes[0].priority > 0, "cluster.priorities", why);
}

fn timers(options: &Options, refusals: &mut Refusals) {
    let timers = options.effective_timers();
    let why = "Patroni has changed such timers since 3.2; use --set elector.adjusts_timers=true";
    refusals.unless(timers == timers.adjusted(), "elector.adjusts_timers", why);
    for (key, time) in [
        ("ttl", timers.ttl),
        ("loop_wait", timers.loop_wait),
        ("retry_timeout", timers.retry_timeout),
        ("primary_start_timeout", options.primary_start_timeout),
        ("primary_stop_timeout", options.primary_stop_timeout),
    ] {
        let is_whole = time.floor(Time::secs(1)) == time;
        refusals.unless(is_whole, &format!("elector.{key}"), "Patroni takes only whole seconds");
    }
}
