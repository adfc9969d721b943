//! Brings a cluster to the state that the model starts from: settled, with old links, and with
//! every timer at a random phase.

use std::collections::BTreeMap;
use std::rc::Rc;

use failsim_cluster::Script;
use failsim_core::{Life, Node, Process, Time};
use redis::cmd;

use super::config::MASTER;
use super::data;
use super::helper::Setback;
use super::link::Link;
use super::servers::Servers;
use super::stage::Stage;
use crate::plan;

/// The period of a node's chores.
const NODE_PERIOD: Time = Time::secs(1);
/// Sentinel's longest period, that of INFO, with the half tick that ends it.
const SENTINEL_PERIOD: Time = Time::millis(10_040);
/// Sentinels find one another by hellos, which are 2 s apart.
const DISCOVERY: Time = Time::secs(3);
/// Sentinel keeps a stuck link that is younger than this, and would drop an older one.
const LINK_AGE: Time = Time::secs(15);

/// Returns shortly before time 0.
pub(super) async fn settle(
    stage: &Rc<Stage>,
    servers: &mut Servers,
    script: &Script,
) -> Result<(), Setback> {
    let present = stage.servers().filter(|&process| script.life(process) != Life::Absent);
    let (nodes, watchers): (Vec<_>, Vec<_>) = present.partition(|p| matches!(p, Process::Node(_)));
    start_within(NODE_PERIOD, &nodes[..1], stage, servers).await?;
    let mut primary = Link::from_rig(stage, nodes[0]);
    stage.until("node-1 to start", Time::ZERO, async || primary.ask(&cmd("PING")).await).await?;
    start_within(NODE_PERIOD, &nodes[1..], stage, servers).await?;
    let sync_delay: Time = stage.document.get("standby.full_sync_delay").unwrap_or_default();
    stage
        .until("the replicas to sync", sync_delay, async || {
            let info: String = primary.ask(cmd("INFO").arg("replication")).await?;
            (info.matches("state=online").count() == nodes.len() - 1).then_some(())
        })
        .await?;
    store_old_data(stage, &mut primary).await?;

    // The start is fixed first, or it would follow the last Sentinel's phase.
    let quiet = script.due().min(LINK_AGE - NODE_PERIOD * 2);
    stage.start_in(SENTINEL_PERIOD + DISCOVERY + LINK_AGE - quiet);
    let discovered_by = stage.now() + SENTINEL_PERIOD + DISCOVERY;
    start_within(SENTINEL_PERIOD, &watchers, stage, servers).await?;
    stage.sleep_until(discovered_by).await;
    for &watcher in &watchers {
        let question = cmd("SENTINEL").arg("MASTER").arg(MASTER).take();
        let state = Link::from_rig(stage, watcher).ask(&question).await;
        let state: BTreeMap<String, String> = state.unwrap_or_default();
        let others = |key| state.get(key)?.parse::<usize>().ok();
        if [others("num-slaves"), others("num-other-sentinels")]
            != [nodes.len(), watchers.len()].map(|count| Some(count - 1))
        {
            let name = stage.name(watcher);
            return Err(Setback::Starved(format!("{name} was late in finding the others")));
        }
    }
    stage.sleep_until(Time::ZERO - NODE_PERIOD).await;
    Ok(())
}

async fn start_within(
    period: Time,
    processes: &[Process],
    stage: &Stage,
    servers: &mut Servers,
) -> Result<(), Setback> {
    let mut starts: Vec<_> =
        processes.iter().map(|&process| (stage.now() + stage.within(period), process)).collect();
    starts.sort();
    for (time, process) in starts {
        stage.sleep_until(time).await;
        servers.bring(process, Life::Running, time, Node::default())?;
    }
    Ok(())
}

/// The write guard is lifted meanwhile, since a scenario may start with too few replicas for it.
async fn store_old_data(stage: &Stage, primary: &mut Link) -> Result<(), Setback> {
    let plan = plan(&stage.scenario);
    let guard = |count| cmd("CONFIG").arg("SET").arg("min-replicas-to-write").arg(count).take();
    for command in [guard(0), data::old_data(plan.data_size), guard(plan.nodes[0].min_replicas)] {
        stage
            .until("node-1 to take data", Time::ZERO, async || primary.ask(&command).await)
            .await?;
    }
    Ok(())
}
