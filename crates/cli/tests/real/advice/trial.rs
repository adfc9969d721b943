//! Carries out a case's plan under writes, and then tries the result.

use std::panic::{self, AssertUnwindSafe};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::case::{Case, Kind};
use super::cluster::{Cluster, PATIENCE};
use super::operator::Operator;
use super::plan::{Plan, ask, plan_in};
use super::{compose, promise};
use crate::lab::{Lab, scratch_folder, wait_until};

/// Covers a first sync, which waits 5 s, and the Sentinels' second round of `INFO`, after 10 s.
const SETTLING: Duration = Duration::from_secs(13);
/// A busy machine can hold up a write for this long.
const NO_OUTAGE: Duration = Duration::from_secs(2);
/// A restart of a nearly empty node, and its replicas' syncs.
const RESTART_OUTAGE: Duration = Duration::from_secs(15);
const ATTEMPTS: usize = 3;
/// Written before the plan, and never again.
const OLD_DATA: &str = "old-data";

pub(super) fn play(case: &Case) {
    let plan = plan_for(case);
    for attempt in 1..=ATTEMPTS {
        let (lab, folder) = (Lab::new(), scratch_folder());
        case.write_files(folder.path());
        let mut cluster = Cluster::start(&lab, folder.path(), &case.placements);
        let mut trial = Trial { case, plan: &plan, cluster: &mut cluster, is_unlucky: false };
        let start = Instant::now();
        let Err(failure) = panic::catch_unwind(AssertUnwindSafe(|| trial.run())) else {
            return eprintln!("{}: as promised, in {:.0?}", case.name, start.elapsed());
        };
        // A Sentinel that was starved of processor time says nothing about the advice.
        if attempt == ATTEMPTS || !(trial.is_unlucky || cluster.has_logged("+tilt")) {
            panic::resume_unwind(failure);
        }
        eprintln!("{}: that may have been chance, so it is played again", case.name);
    }
}

fn plan_for(case: &Case) -> Plan {
    let folder = scratch_folder();
    case.write_files(folder.path());
    let report = ask(&format!("{} {}", case.command, case.assumed), folder.path(), &case.inputs());
    let steps = plan_in(&report)["steps"].to_string();
    for expected in case.expected {
        assert!(steps.contains(expected), "no step has {expected}: {steps}");
    }
    let mut plan = plan_in(&report).clone();
    if case.is_in_compose() {
        compose::in_terms_of_files(&mut plan, &case.placements, &case.files);
    }
    Plan::deserialize(plan).unwrap()
}

struct Trial<'a, 'b> {
    case: &'a Case,
    plan: &'a Plan,
    cluster: &'a mut Cluster<'b>,
    /// Whether something happened that no advice can rule out.
    is_unlucky: bool,
}

impl Trial<'_, '_> {
    fn run(&mut self) {
        sleep(SETTLING);
        self.is_unlucky = self.cluster.has_logged("+switch-master");
        assert!(!self.is_unlucky, "hasty Sentinels replaced the primary before the plan began");
        self.cluster.servers[0].run(&["SET", OLD_DATA, "kept"]).unwrap();

        let operator = Operator { originals: &self.case.files };
        self.carry_out(&operator);
        // Nodes that have only flags keep no files.
        if !self.case.is_in_compose() {
            promise::check_live_files(self.case, self.plan, self.cluster);
        }
        operator.edit_files(&self.plan.files, self.cluster);
        promise::check_edited_files(self.case, self.plan, self.cluster);
        let placements = Vec::from_iter(self.cluster.running().map(|one| one.placement.clone()));
        Cluster::start(&Lab::new(), self.cluster.folder, &placements);
        if self.case.is_in_compose() {
            self.cluster.deploy_flags(self.plan.start_delay.map(Duration::from_secs));
            // A replica gets no writes for up to a second after its copy.
            sleep(SETTLING);
        }
        self.kill_the_primary();
    }

    fn carry_out(&mut self, operator: &Operator) {
        let (lab, mut writer) = (self.cluster.lab, None);
        for step in &self.plan.steps {
            writer = writer.or_else(|| lab.try_writer(self.cluster.application()));
            operator.follow(step, self.cluster);
            // A node with only flags would forget the setting until they are deployed.
            if step.runs("SET appendonly yes") && !self.case.is_in_compose() {
                self.crash_the_last_node();
            }
        }
        let writer = writer.unwrap_or_else(|| lab.start_writer(self.cluster.application()));
        // Harm from the last step would take this long to show.
        sleep(SETTLING);
        let tally = writer.finish();
        let price = if self.plan.stops_writes() { RESTART_OUTAGE } else { NO_OUTAGE };
        assert!(tally.longest_wait < price, "the plan held up writes: {tally:?}");
        assert_eq!(tally.lost, 0, "the plan lost writes");
        if !self.plan.restarts_the_primary() {
            assert!(!self.cluster.has_logged("+promoted-slave"), "the plan caused a failover");
            assert_eq!(self.cluster.primary(), Some(0));
        }
    }

    /// Its log is the youngest. Its first answer comes from the disk, since a sync waits 5 s.
    fn crash_the_last_node(&mut self) {
        let node =
            self.cluster.servers.iter_mut().rfind(|one| one.placement.kind == Kind::Node).unwrap();
        node.process.kill();
        node.process.start();
        assert_eq!(node.await_reply(&["GET", OLD_DATA], |_| true), "kept", "the log lacks data");
        node.await_link();
    }

    fn kill_the_primary(&mut self) {
        let writer = self.cluster.lab.start_writer(self.cluster.application());
        let old = self.cluster.primary().expect("a primary");
        let node = &mut self.cluster.servers[old];
        node.process.kill();
        // The service manager brings it back, as it would after the loss of its disk.
        let delay = node.restart_delay;
        if let Some(delay) = delay {
            sleep(delay);
            node.process.wipe_data();
            node.process.start();
        }

        let has_successor = || self.cluster.primary().is_some_and(|new| new != old);
        let has_failed_over = wait_until(PATIENCE, has_successor);
        // A split vote costs twice failover-timeout. If no vote can succeed, every attempt shows it.
        self.is_unlucky =
            !has_failed_over && self.cluster.has_logged("-failover-abort-not-elected");
        assert!(has_failed_over, "the Sentinels do not replace a dead primary");

        let is_up = |&(index, _): &(usize, _)| index != old || delay.is_some();
        let new = self.cluster.primary().unwrap();
        let nodes = self
            .cluster
            .servers
            .iter()
            .enumerate()
            .filter(|(_, one)| one.placement.kind == Kind::Node);
        for (index, node) in nodes.filter(is_up) {
            if index != new {
                node.await_link();
            }
            assert_eq!(node.await_reply(&["GET", OLD_DATA], |_| true), "kept", "data was wiped");
        }
        self.cluster.lab.start_writer(self.cluster.application()).finish();
        // Replication is asynchronous, so the last write may die with the primary.
        let tally = writer.finish();
        assert!(tally.lost <= 1, "the failover lost writes: {tally:?}");
    }
}
