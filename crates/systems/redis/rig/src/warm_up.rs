//! Brings a cluster to the state that the model starts from: settled, with old links, and with
//! every timer at a random phase.

use std::collections::BTreeMap;
use std::rc::Rc;

use failsim_cluster::Persistence;
use failsim_core::{Node, Process, Rng, Set, Time};
use failsim_drill::{Testbed, TrialError, WarmUp};
use failsim_redis_config::mapping::MIN_REPLICAS;
use failsim_standbys::Hot;
use redis::{Cmd, FromRedisValue, cmd};

use crate::connection::{OLD_DATA, RedisConnection, sentinel};

/// The period of a node's replication timer.
const NODE_PERIOD: Time = Time::secs(1);
/// Sentinel's longest period: that of INFO, plus the mean wait for its next timer tick.
const SENTINEL_PERIOD: Time = Time::millis(10_040);
/// Sentinels find one another by hellos, which are 2 s apart.
const DISCOVERY: Time = Time::secs(3);
/// Sentinel keeps a stuck link that is younger than this, and would drop an older one.
const LINK_AGE: Time = Time::secs(15);
/// A server looks at its own `save` rules this often.
const MIN_SAVE_INTERVAL: Time = Time::millis(100);

/// Returns shortly before time 0.
pub(crate) async fn settle(warm_up: &mut WarmUp<'_>) -> Result<(), TrialError> {
    let testbed = warm_up.testbed;
    let (nodes, sentinels): (Vec<_>, Vec<_>) =
        warm_up.servers.iter().partition(|server| matches!(server, Process::Node(_)));
    start_nodes(warm_up, &nodes).await?;
    store_old_data(testbed, nodes[0]).await?;
    start_sentinels(warm_up, &sentinels, nodes.len()).await?;
    testbed.sleep_until(Time::ZERO - NODE_PERIOD).await;
    for node in Set::<Node>::first(testbed.plan().nodes.len()) {
        warm_up.tasks.spawn_local(take_snapshots(testbed.clone(), node));
    }
    Ok(())
}

/// Starts the primary and then its replicas, and waits until they have their first copy.
async fn start_nodes(warm_up: &mut WarmUp<'_>, nodes: &[Process]) -> Result<(), TrialError> {
    let (testbed, primary, replicas) = (warm_up.testbed, nodes[0], &nodes[1..]);
    warm_up.start_within(NODE_PERIOD, &[primary]).await?;
    let answers = async || ask(testbed, primary, &cmd("PING")).await;
    testbed.retry("node-1 to start", Time::ZERO, answers).await?;
    warm_up.start_within(NODE_PERIOD, replicas).await?;
    let are_online = async || {
        let info: String = ask(testbed, primary, cmd("INFO").arg("replication")).await?;
        (info.matches("state=online").count() == replicas.len()).then_some(())
    };
    let delay = testbed.scenario.options::<Hot>()[0].full_sync_delay;
    testbed.retry("the replicas to sync", delay, are_online).await
}

/// The write guard is lifted meanwhile, since a scenario may start with too few replicas for it.
async fn store_old_data(testbed: &Rc<Testbed>, primary: Process) -> Result<(), TrialError> {
    let plan = testbed.plan();
    // Random bytes, since a snapshot would compress any others.
    let mut rng = Rng::new(plan.data_size);
    let bytes: Vec<u8> = (0..plan.data_size).map(|_| rng.bits() as u8).collect();
    let store = cmd("SET").arg(OLD_DATA).arg(bytes).take();
    let guard = |count| cmd("CONFIG").arg("SET").arg(MIN_REPLICAS.directive).arg(count).take();
    for command in [guard(0), store, guard(plan.nodes[0].min_replicas)] {
        let obeys = async || ask(testbed, primary, &command).await;
        testbed.retry("node-1 to take data", Time::ZERO, obeys).await?;
    }
    Ok(())
}

/// Sets time 0, starts the Sentinels, and checks that each has found all other servers.
async fn start_sentinels(
    warm_up: &mut WarmUp<'_>,
    sentinels: &[Process],
    nodes: usize,
) -> Result<(), TrialError> {
    let testbed = warm_up.testbed;
    // Time 0 is fixed first, so that it does not depend on the last Sentinel's phase. Links go on
    // ageing until the first fault, which shortens the wait.
    let before_fault = warm_up.first_fault.min(LINK_AGE - NODE_PERIOD * 2);
    warm_up.start_scenario_in(SENTINEL_PERIOD + DISCOVERY + LINK_AGE - before_fault);
    let discovered_by = testbed.now() + SENTINEL_PERIOD + DISCOVERY;
    warm_up.start_within(SENTINEL_PERIOD, sentinels).await?;
    testbed.sleep_until(discovered_by).await;
    for &watcher in sentinels {
        let state: BTreeMap<String, String> =
            ask(testbed, watcher, &sentinel("MASTER")).await.unwrap_or_default();
        let others = |key| state.get(key)?.parse::<usize>().ok();
        if [others("num-slaves"), others("num-other-sentinels")]
            != [nodes, sentinels.len()].map(|count| Some(count - 1))
        {
            let name = testbed.scenario.layout().name(watcher);
            return Err(TrialError::Starved(format!("{name} was late in finding the others")));
        }
    }
    Ok(())
}

/// Has a node that keeps snapshots take one before the scenario starts, and then periodically.
async fn take_snapshots(testbed: Rc<Testbed>, node: Node) {
    let settings = &testbed.plan().nodes[node];
    if settings.persistence != Persistence::Snapshot {
        return;
    }
    let mut due = testbed.random_phase(settings.save_interval);
    loop {
        ask::<()>(&testbed, node.into(), &cmd("BGSAVE")).await;
        testbed.sleep_until(due).await;
        due += settings.save_interval.max(MIN_SAVE_INTERVAL);
    }
}

/// Sends one command over a new connection from the drill's own address.
async fn ask<T: FromRedisValue>(
    testbed: &Rc<Testbed>,
    server: Process,
    command: &Cmd,
) -> Option<T> {
    let connect = RedisConnection::open(testbed, testbed.addresses.of_drill(), server);
    testbed.in_time(async { connect.await?.ask(command).await }).await
}
