//! Carries out a case's plan under writes, and then tries the result.

use std::panic::{self, AssertUnwindSafe};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::case::{Case, Kind};
use super::cluster::{Cluster, PATIENCE};
use super::operator::{HESITATION, Operator};
use super::plan::Plan;
use super::promise::{FileSet, Files};
use crate::lab::{Lab, scratch_folder, wait_until};

/// Covers a first sync, which waits 5 s, and the Sentinels' second round of `INFO`, after 10 s.
const SETTLING: Duration = Duration::from_secs(13);
/// A busy machine can hold up a write for this long.
const NO_OUTAGE: Duration = Duration::from_secs(2);
/// A restart of a nearly empty node, and its replicas' syncs.
const RESTART_OUTAGE: Duration = Duration::from_secs(15);
const ATTEMPTS: usize = 3;
const SPLIT_VOTE: &str = "-failover-abort-not-elected";
/// Written before the plan, and never again.
const OLD_DATA: &str = "old-data";

pub(super) fn play(case: &Case, plan: &Plan) -> Files {
    let mut attempt = 1;
    loop {
        let (lab, folder) = (Lab::new(), scratch_folder());
        case.write_files(folder.path());
        let mut cluster = Cluster::start(&lab, folder.path(), &case.placements);
        let mut trial = Trial { case, plan, cluster: &mut cluster, void: None };
        let start = Instant::now();
        let failure = match panic::catch_unwind(AssertUnwindSafe(|| trial.run())) {
            Ok(sets) => {
                eprintln!("{}: carried out in {:.0?}", case.name, start.elapsed());
                return Files { folder, sets };
            }
            Err(failure) => failure,
        };
        let tilt = trial.cluster.logged("+tilt") > 0;
        let void = trial.void.or(tilt.then_some("a Sentinel was starved of processor time"));
        let Some(reason) = void.filter(|_| attempt < ATTEMPTS) else {
            panic::resume_unwind(failure)
        };
        eprintln!("{}: attempt {attempt} is void, since {reason}", case.name);
        attempt += 1;
    }
}

struct Trial<'a, 'b> {
    case: &'a Case,
    plan: &'a Plan,
    cluster: &'a mut Cluster<'b>,
    /// What the logs show to have happened that no advice can rule out.
    void: Option<&'static str>,
}

impl Trial<'_, '_> {
    fn run(&mut self) -> Vec<FileSet> {
        sleep(SETTLING);
        if self.cluster.logged("+selected-slave") > 0 {
            self.void = Some("hasty Sentinels acted before the plan began");
            panic!("the Sentinels replace a live primary");
        }
        // A write guard refuses it until the replicas have their copies.
        self.cluster.servers[0].await_reply(&["SET", OLD_DATA, "kept"], |_| true);

        let operator = Operator { originals: &self.case.files };
        self.carry_out(&operator);
        // Nodes that have only flags keep no files.
        let live = (!self.case.is_in_compose()).then(|| FileSet::live(self.plan, self.cluster));
        operator.edit_files(&self.plan.files, self.cluster);
        let edited = FileSet::edited(self.case, self.plan, self.cluster);
        let placements = Vec::from_iter(self.cluster.running().map(|one| one.placement.clone()));
        Cluster::start(&Lab::new(), self.cluster.folder, &placements);
        if self.case.is_in_compose() {
            self.cluster.deploy_flags(self.plan.start_delay.map(Duration::from_secs));
            // A replica gets no writes for up to a second after its copy.
            sleep(SETTLING);
        }
        self.kill_the_primary();
        live.into_iter().chain([edited]).collect()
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
        // Harm from the last step would take this long to show. Sentinels that tried to fail over
        // before the plan must also be ready to try again.
        sleep(SETTLING.max(self.cluster.pause_after_votes()));
        let tally = writer.finish();
        let mut price = if self.plan.stops_writes() { RESTART_OUTAGE } else { NO_OUTAGE };
        if self.plan.steps.iter().any(|step| step.runs("SENTINEL FAILOVER")) {
            price += HESITATION;
        }
        assert!(tally.longest_wait < price, "the plan held up writes: {tally:?}");
        assert_eq!(tally.lost, 0, "the plan lost writes");
        if !self.plan.restarts_the_primary() {
            assert_eq!(self.cluster.logged("+promoted-slave"), 0, "the plan caused a failover");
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
        let split_votes = self.cluster.logged(SPLIT_VOTE);
        let successor = |cluster: &Cluster| cluster.primary().filter(|&new| new != old);
        self.cluster.servers[old].process.kill();
        // The service manager brings it back, as it would after the loss of its disk.
        let delay = self.cluster.servers[old].restart_delay;
        if let Some(delay) = delay {
            sleep(delay.min(SETTLING));
            // The rest of a long delay matters only until the failover is over.
            let _ =
                wait_until(delay.saturating_sub(SETTLING), || successor(self.cluster).is_some());
            let node = &mut self.cluster.servers[old].process;
            node.wipe_data();
            node.start();
        }

        let mut new = None;
        let has_failed_over = wait_until(PATIENCE, || {
            new = successor(self.cluster);
            new.is_some()
        });
        // A split vote costs twice failover-timeout. If no vote can succeed, every attempt shows it.
        if !has_failed_over && self.cluster.logged(SPLIT_VOTE) > split_votes {
            self.void = Some("the vote was split");
        }
        let new = new.expect("the Sentinels do not replace a dead primary");

        let is_up = |&(index, _): &(usize, _)| index != old || delay.is_some();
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
