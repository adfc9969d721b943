//! Lets `failsim drill` play a scenario on real Patroni, etcd and PostgreSQL.
//!
//! The crate exports nothing: linking it registers the rig. The servers ask for no password, since
//! they run only in the trial's private network.

mod config;
mod http;
mod log;
mod programs;
mod refusals;
mod rest;
mod sql;
mod warm_up;

use std::ffi::OsString;
use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::rc::Rc;

use failsim_cluster::ClientKind;
use failsim_core::{Node, Process, Scenario, Time};
use failsim_drill::{
    Log, Refusals, Rig, RigRegistration, RoleChanges, ServerConnection, Testbed, Timings,
    TrialError, WarmUp, async_trait,
};

use crate::rest::RestApi;
use crate::sql::Session;

inventory::submit!(RigRegistration {
    name: "Patroni",
    elector: failsim_elector_patroni::NAME,
    detector: "timeout",
    standby: "hot",
    reconciler: "discard",
    database: failsim_patroni_database::NAME,
    clients: &[
        ClientKind::Balanced,
        ClientKind::HostList,
        ClientKind::Following,
        ClientKind::Reconnecting,
        ClientKind::Pinned,
    ],
    // Patroni starts a program for many of its steps.
    jitter: Time::millis(500),
    weight: 2,
    programs: &["patroni"],
    install: "`apt install etcd-server postgresql` and `pip install 'patroni[etcd3,psycopg2-binary]'`",
    examples: &["failsim drill patroni.yml --fault partition --trials 6"],
    warm_up_time: Time::secs(25),
    rig: &PatroniRig,
});

struct PatroniRig;

#[async_trait(?Send)]
impl Rig for PatroniRig {
    fn version(&self, banner: &str) -> Result<String, String> {
        programs::versions(banner)
    }

    fn refuse(&self, scenario: &Scenario, refusals: &mut Refusals) {
        refusals::add(scenario, refusals);
    }

    fn configure(
        &self,
        testbed: &Testbed,
        server: Process,
        _: Node,
        folder: &Path,
    ) -> io::Result<Vec<OsString>> {
        config::prepare(testbed, server, folder)
    }

    fn set_startable(&self, folder: &Path, is_startable: bool) -> io::Result<()> {
        config::set_startable(folder, is_startable)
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
        match server {
            Process::Node(node) => Some(Box::new(Session::open(testbed, from, node).await?)),
            Process::Watcher(watcher) => Some(Box::new(RestApi::new(testbed, from, watcher))),
            Process::Store(_) | Process::Client(_) => None,
        }
    }

    fn role_changes(&self, log: &Log) -> RoleChanges {
        log::role_changes(log)
    }

    fn synchronous_replica(&self, log: &Log, primary: Node) -> Option<Node> {
        log::synchronous_standby(log, primary)
    }

    fn longest_delay(&self, log: &Log) -> Time {
        log::longest_delay(log)
    }

    fn timings(&self, log: &Log) -> Timings {
        log::timings(log)
    }
}
