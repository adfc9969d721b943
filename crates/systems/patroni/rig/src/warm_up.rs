//! Brings a cluster to the state that the model starts from: node-1 and store-1 lead, every standby
//! streams, and the leader's loop is at a random phase.

use std::rc::Rc;

use failsim_core::{Id, Node, Process, Set, Store, Time, Watcher};
use failsim_drill::{Testbed, TrialError, WarmUp};
use failsim_elector_patroni::{Options, SynchronousMode};
use serde_json::{Value, json};

use crate::config::has_priorities;
use crate::sql::Session;
use crate::{http, programs};

/// Servers of one kind start within this.
const SPREAD: Time = Time::secs(1);
/// Within this even a slow machine starts Patroni and makes a database.
const START: Time = Time::secs(20);
/// The bytes a second at which even a slow machine stores or copies data.
const LEAST_SPEED: f64 = 5e6;
/// The first major version of Patroni that has both the quorum form and priorities.
const QUORUM_SINCE: u32 = 4;

/// Returns shortly before time 0.
pub(crate) async fn settle(warm_up: &mut WarmUp<'_>) -> Result<(), TrialError> {
    let testbed = warm_up.testbed;
    let options = testbed.scenario.options::<Options>()[0];
    let of_kind = |is_it: fn(&Process) -> bool| -> Vec<_> {
        warm_up.servers.iter().copied().filter(is_it).collect()
    };
    let stores = of_kind(|server| matches!(server, Process::Store(_)));
    let watchers = of_kind(|server| matches!(server, Process::Watcher(_)));
    let (leader, standbys) = watchers.split_at(1);
    let for_data = Time::secs(1).scaled(testbed.plan().data_size as f64 / LEAST_SPEED);
    let loop_wait = options.effective_timers().loop_wait;

    warm_up.start_within(SPREAD, &stores).await?;
    testbed
        .retry("store-1 to lead", START, async || lead_from_first(testbed, &stores).await)
        .await?;
    warm_up.start_within(SPREAD, leader).await?;
    let mut status = Value::Null;
    let leads = async || ask(testbed, leader[0], "GET /primary", None).await.map(|it| status = it);
    testbed.retry("node-1 to lead", START, leads).await?;
    check_version(testbed, &options, &status)?;
    let fills = async || open_primary(testbed).await?.create_tables().await;
    testbed.retry("node-1 to take data", for_data, fills).await?;
    warm_up.start_within(SPREAD, standbys).await?;
    let session = open_primary(testbed).await;
    let streams = async || all_stream(testbed, session.as_ref()?, standbys).await;
    testbed.retry("the standbys to stream", START + for_data + loop_wait * 3, streams).await?;
    if options.pause {
        let pause = Some(json!({ "pause": true }));
        let pauses =
            async || ask(testbed, leader[0], "PATCH /config", pause.clone()).await.map(drop);
        testbed.retry("the pause", Time::ZERO, pauses).await?;
    }
    // A standby tells the store of its state in one loop, and the leader acts on that in the next.
    let settling = (loop_wait * 2 - warm_up.first_fault.min(loop_wait * 2)).max(SPREAD);
    warm_up.start_scenario_in(settling + testbed.random_phase(loop_wait));
    testbed.sleep_until(Time::ZERO - SPREAD).await;
    Ok(())
}

/// An older Patroni would take these settings, and do something else.
fn check_version(testbed: &Testbed, options: &Options, status: &Value) -> Result<(), TrialError> {
    let version = status["patroni"]["version"].as_str().unwrap_or_default();
    let is_needed = options.synchronous_mode == SynchronousMode::Quorum || has_priorities(testbed);
    if is_needed && programs::major(version) < Some(QUORUM_SINCE) {
        return Err(TrialError::Failed(format!(
            "priorities and a quorum need Patroni {QUORUM_SINCE}.0, and this is {version}; name a \
             newer one with --server"
        )));
    }
    Ok(())
}

/// Succeeds if store-1 leads. Otherwise it asks the member that does to hand over.
async fn lead_from_first(testbed: &Testbed, stores: &[Process]) -> Option<()> {
    let status =
        async |store| ask(testbed, store, "POST /v3/maintenance/status", Some(json!({}))).await;
    let first = status(Store::default().into()).await?;
    let id = &first["header"]["member_id"];
    if first["leader"] == *id {
        return Some(());
    }
    for &store in stores {
        if status(store).await?["header"]["member_id"] == first["leader"] {
            let target = Some(json!({ "targetID": id }));
            ask(testbed, store, "POST /v3/maintenance/transfer-leadership", target).await;
        }
    }
    None
}

/// Succeeds if all `standbys` stream, and commits wait for as many as they should.
async fn all_stream(testbed: &Testbed, primary: &Session, standbys: &[Process]) -> Option<()> {
    let options = testbed.scenario.options::<Options>();
    let is_eligible = |&watcher: &Watcher| {
        let may_lead = testbed.plan().nodes[watcher.node()].priority > 0;
        standbys.contains(&watcher.into()) && may_lead && !options[watcher.index()].nosync
    };
    let eligible = Set::first(options.len()).iter().filter(is_eligible).count();
    let awaited = match options[0].synchronous_mode {
        SynchronousMode::Off => 0,
        SynchronousMode::On => eligible.min(options[0].synchronous_node_count),
        SynchronousMode::Quorum => eligible,
    };
    // A copy that is still being made streams too, under another name.
    let query = "SELECT (sync_state IN ('sync', 'quorum'))::int FROM pg_stat_replication \
                 WHERE state = 'streaming' AND application_name LIKE 'node-%'";
    let streams = testbed.in_time(primary.numbers(query)).await?;
    (streams.len() == standbys.len() && streams.iter().sum::<u64>() >= awaited as u64).then_some(())
}

async fn open_primary(testbed: &Rc<Testbed>) -> Option<Session> {
    testbed.in_time(Session::open(testbed, testbed.addresses.of_drill(), Node::default())).await
}

/// The answer to a request from the drill's own address, unless it is an error.
async fn ask(
    testbed: &Testbed,
    server: Process,
    request: &str,
    body: Option<Value>,
) -> Option<Value> {
    let ends = (testbed.addresses.of_drill(), server);
    let answer = testbed.in_time(http::call(testbed, ends, request, body)).await?;
    answer.is_ok.then_some(answer.body)
}
