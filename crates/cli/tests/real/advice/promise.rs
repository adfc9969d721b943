//! Once a plan is carried out, the files must be judged as it said they would be.

use std::path::Path;

use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use super::case::{Case, Kind};
use super::cluster::Cluster;
use super::compose;
use super::plan::{Fault, Plan, ask};

/// The faults whose figures do not turn on a rare run.
const COMPARED: [&str; 4] = ["kill", "silent-host", "sentinel-loss", "replica-loss"];

/// The files that a trial leaves, to be judged once no server runs.
pub(super) struct Files {
    pub(super) folder: TempDir,
    pub(super) sets: Vec<FileSet>,
}

impl Files {
    pub(super) fn check(&self, case: &Case, plan: &Plan) {
        self.sets.iter().for_each(|set| set.check(self.folder.path(), case, plan));
    }
}

/// What failsim is given in one call.
pub(super) struct FileSet {
    what: &'static str,
    files: Vec<String>,
    flags: String,
}

impl FileSet {
    /// Copies of the servers' own files, as those now are.
    pub(super) fn live(plan: &Plan, cluster: &Cluster) -> FileSet {
        let copies = cluster.running().enumerate().map(|(index, server)| {
            let folder = cluster.folder.join(format!("live-{index}"));
            server.process.copy_config(&folder).display().to_string()
        });
        FileSet { what: "the live files", files: copies.collect(), flags: delay(plan, cluster) }
    }

    /// The files that the servers are deployed from.
    pub(super) fn edited(case: &Case, plan: &Plan, cluster: &Cluster) -> FileSet {
        let mut files = Vec::from_iter(cluster.running().map(|one| one.placement.file.clone()));
        files.dedup();
        if case.is_in_compose() {
            compose::declare(cluster.folder, cluster.running().map(|server| &server.placement));
            files = case.inputs();
        }
        // Unlike the live files, these need not list the replicas.
        let replicas = cluster.all(Kind::Node).count() - 1;
        let flags = format!("--replicas {replicas} {}", delay(plan, cluster));
        FileSet { what: "the edited files", files, flags }
    }

    fn check(&self, folder: &Path, case: &Case, plan: &Plan) {
        let FileSet { what, files, flags } = self;
        let ask = |command| ask(&format!("{command} {} {flags}", case.assumed), folder, files);
        if case.command.starts_with("tune") {
            let advice = &ask(case.command)["advice"];
            assert_eq!(advice["meets_limits"], true, "{what} miss the limits: {advice}");
            assert_eq!(advice["lines"], json!([]), "{what} draw more advice");
            return;
        }
        let report = ask("audit");
        let (findings, steps) = (&report["findings"], &report["plan"]["steps"]);
        assert!(*findings == json!([]), "{what} draw findings: {findings}");
        assert!(*steps == json!([]), "{what} draw steps: {steps}");
        let faults = Vec::<Fault>::deserialize(&report["faults"]).unwrap();
        for name in COMPARED {
            let found = faults.iter().find(|fault| fault.name == name).expect(name);
            assert_eq!(found.never_recovers_share, 0.0, "{what} do not always survive {name}");
            // Where there was no replica, nothing is promised about the loss of one.
            if name != "replica-loss" || case.has_replicas() {
                let promised = plan.faults_after.iter().find(|one| one.name == name).expect(name);
                assert!(agree(promised, found), "{what} give {found:?}, not {promised:?}");
            }
        }
    }
}

/// The flags for a delay of restarts, which no file shows.
fn delay(plan: &Plan, cluster: &Cluster) -> String {
    match (plan.start_delay, cluster.servers[0].restart_delay) {
        (Some(sleep), _) => format!("--restart-time {0}s --rolling-restart-time {0}s", sleep + 2),
        (None, Some(delay)) => format!("--restart-time {}s", delay.as_secs()),
        (None, None) => String::new(),
    }
}

fn agree(promised: &Fault, found: &Fault) -> bool {
    let is_near = |a: Option<f64>, b: Option<f64>, noise: f64| match a.zip(b) {
        Some((a, b)) => (a - b).abs() <= noise,
        None => a == b,
    };
    promised.never_recovers_share == found.never_recovers_share
        && is_near(promised.outage_median_ms, found.outage_median_ms, 500.0)
        && is_near(promised.lost_writes_median, found.lost_writes_median, 5.0)
}
