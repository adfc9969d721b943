//! Lets `failsim drill` play a scenario on real Redis or Valkey servers and Sentinels.
//!
//! The crate exports nothing: linking it registers the rig. Its `recorded` folder holds trials on
//! real servers, with which a test compares the model.

mod config;
mod connection;
mod log;
mod refusals;
mod timings;
mod version;
mod warm_up;

use std::ffi::OsString;
use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::rc::Rc;

use failsim_cluster::ClientKind;
use failsim_core::{Node, Process, Scenario, Time};
use failsim_drill::{
    JITTER, Log, Refusals, Rig, RigRegistration, RoleChanges, ServerConnection, Testbed, Timings,
    TrialError, WarmUp, async_trait,
};

use crate::connection::RedisConnection;

inventory::submit!(RigRegistration {
    name: "Redis or Valkey",
    elector: "sentinel",
    detector: "timeout",
    standby: "hot",
    reconciler: "discard",
    database: failsim_redis_config::DATABASE,
    clients: &[ClientKind::Following, ClientKind::Reconnecting, ClientKind::Pinned],
    jitter: JITTER,
    weight: 1,
    programs: &["redis-server", "valkey-server"],
    install: "`apt install redis-server`, `dnf install valkey` or \
              `conda install -c conda-forge valkey-server`",
    examples: &[
        "failsim drill slow-script --trials 20",
        "failsim drill sentinel.conf redis.conf --fault partition --keep logs",
        "failsim drill tilt --server /opt/valkey/bin/valkey-server --format csv",
    ],
    warm_up_time: Time::secs(30),
    rig: &RedisRig,
});

struct RedisRig;

#[async_trait(?Send)]
impl Rig for RedisRig {
    fn version(&self, banner: &str) -> Result<String, String> {
        version::read(banner)
    }

    fn refuse(&self, scenario: &Scenario, refusals: &mut Refusals) {
        refusals::add(scenario, refusals);
    }

    fn configure(
        &self,
        testbed: &Testbed,
        server: Process,
        primary: Node,
        folder: &Path,
    ) -> io::Result<Vec<OsString>> {
        config::prepare(testbed, server, primary, folder)
    }

    async fn warm_up(&self, warm_up: &mut WarmUp<'_>) -> Result<(), TrialError> {
        warm_up::settle(warm_up).await
    }

    async fn connect(
        &self,
        testbed: &Rc<Testbed>,
        from: Ipv4Addr,
        server: Process,
    ) -> Option<Box<dyn ServerConnection>> {
        Some(Box::new(RedisConnection::open(testbed, from, server).await?))
    }

    fn role_changes(&self, log: &Log) -> RoleChanges {
        log::role_changes(log)
    }

    fn timings(&self, log: &Log) -> Timings {
        timings::read(log)
    }
}
