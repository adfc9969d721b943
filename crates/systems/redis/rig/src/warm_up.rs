//! Brings a cluster to the state that the model starts from: settled, with old links, and with
//! every timer at a random phase.

use std::collections::BTreeMap;
use std::rc::Rc;

use bytesize::ByteSize;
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
/// The bytes that each key of the old data takes in a snapshot besides its value.
const KEY_SIZE: u64 = 15;
const VALUE_SIZE: u64 = 185;
const KEYS_AT_A_TIME: u64 = 50_000;
/// The server makes the keys itself, which is faster than sending them.
const FILL: &str = "for n = ARGV[1], ARGV[2] do redis.call('SET', 'old:' .. n, ARGV[3]) end";
const LEAST_SPEED: ByteSize = ByteSize::mb(5);

/// Returns shortly before time 0.
pub(crate) async fn settle(warm_up: &mut WarmUp<'_>) -> Result<(), TrialError> {
    let testbed = warm_up.testbed;
    let (nodes, sentinels): (Vec<_>, Vec<_>) =
        warm_up.servers.iter().partition(|server| matches!(server, Process::Node(_)));
    start_nodes(warm_up, &nodes).await?;
    for &node in &nodes {
        take_first_snapshot(testbed, node).await?;
    }
    start_sentinels(warm_up, &sentinels, nodes.len()).await?;
    testbed.sleep_until(Time::ZERO - NODE_PERIOD).await;
    for node in Set::<Node>::first(testbed.plan().nodes.len()) {
        warm_up.tasks.spawn_local(take_snapshots(testbed.clone(), node));
    }
    Ok(())
}

/// Starts the primary, fills it, starts its replicas, and waits until they have their first copy.
async fn start_nodes(warm_up: &mut WarmUp<'_>, nodes: &[Process]) -> Result<(), TrialError> {
    let (testbed, primary, replicas) = (warm_up.testbed, nodes[0], &nodes[1..]);
    warm_up.start_within(NODE_PERIOD, &[primary]).await?;
    let answers = async || ask(testbed, primary, &cmd("PING")).await;
    testbed.retry("node-1 to start", Time::ZERO, answers).await?;
    store_old_data(testbed, primary).await?;
    warm_up.start_within(NODE_PERIOD, replicas).await?;
    let takes = testbed.scenario.options::<Hot>()[0].full_sync_delay + time_for_data(testbed);
    for &replica in replicas {
        let is_linked = async || reports(testbed, replica, "master_link_status:up").await;
        testbed.retry("the replicas to sync", takes, is_linked).await?;
    }
    Ok(())
}

/// A time within which even a slow machine copies or saves the data.
fn time_for_data(testbed: &Testbed) -> Time {
    Time::secs(1).scaled(testbed.plan().data_size as f64 / LEAST_SPEED.0 as f64)
}

/// The write guard is lifted meanwhile, since there are no replicas yet.
async fn store_old_data(testbed: &Rc<Testbed>, primary: Process) -> Result<(), TrialError> {
    let plan = testbed.plan();
    // Random bytes, since a snapshot would compress any others.
    let mut rng = Rng::new(plan.data_size);
    let value: Vec<u8> = (0..VALUE_SIZE).map(|_| rng.bits() as u8).collect();
    let keys = plan.data_size / (KEY_SIZE + VALUE_SIZE);
    let fill = |first: u64| {
        let last = keys.min(first + KEYS_AT_A_TIME - 1);
        cmd("EVAL").arg(FILL).arg(0).arg(first).arg(last).arg(&value).take()
    };
    let batches = (1..=keys).step_by(KEYS_AT_A_TIME as usize).map(fill);
    let mark = cmd("SET").arg(OLD_DATA).arg(1).take();
    let guard = |count| cmd("CONFIG").arg("SET").arg(MIN_REPLICAS.directive).arg(count).take();
    for command in
        [guard(0), mark].into_iter().chain(batches).chain([guard(plan.nodes[0].min_replicas)])
    {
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
        let mut connection = open(testbed, watcher).await;
        let (save, began) = (cmd("SENTINEL").arg("FLUSHCONFIG").take(), testbed.now());
        let saved = testbed.in_time(async { connection.as_mut()?.ask::<()>(&save).await }).await;
        warm_up.syncs.extend(saved.map(|()| began..testbed.now()));
    }
    Ok(())
}

/// A node that keeps snapshots has one from the start.
async fn take_first_snapshot(testbed: &Rc<Testbed>, server: Process) -> Result<(), TrialError> {
    let Process::Node(node) = server else { return Ok(()) };
    if testbed.plan().nodes[node].persistence != Persistence::Snapshot {
        return Ok(());
    }
    let (what, takes) = (format!("{node} to save"), time_for_data(testbed));
    testbed.retry(&what, takes, async || ask(testbed, server, &cmd("BGSAVE")).await).await?;
    let is_done = async || reports(testbed, server, "rdb_bgsave_in_progress:0").await;
    testbed.retry(&what, takes, is_done).await
}

/// Has a node that keeps snapshots take them periodically.
async fn take_snapshots(testbed: Rc<Testbed>, node: Node) {
    let settings = &testbed.plan().nodes[node];
    if settings.persistence != Persistence::Snapshot {
        return;
    }
    let mut due = testbed.random_phase(settings.save_interval);
    loop {
        testbed.sleep_until(due).await;
        ask::<()>(&testbed, node.into(), &cmd("BGSAVE")).await;
        due += settings.save_interval.max(MIN_SAVE_INTERVAL);
    }
}

/// Succeeds if a node's INFO has this line.
async fn reports(testbed: &Rc<Testbed>, node: Process, line: &str) -> Option<()> {
    ask::<String>(testbed, node, &cmd("INFO")).await?.contains(line).then_some(())
}

async fn open(testbed: &Rc<Testbed>, server: Process) -> Option<RedisConnection> {
    testbed.in_time(RedisConnection::open(testbed, testbed.addresses.of_drill(), server)).await
}

/// Sends one command over a new connection from the drill's own address.
async fn ask<T: FromRedisValue>(
    testbed: &Rc<Testbed>,
    server: Process,
    command: &Cmd,
) -> Option<T> {
    testbed.in_time(async { open(testbed, server).await?.ask(command).await }).await
}
