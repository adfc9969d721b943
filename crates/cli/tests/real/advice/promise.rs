//! Once a plan is carried out, the files must be judged as it said they would be.

use serde::Deserialize;
use serde_json::json;

use super::case::{Case, Kind};
use super::cluster::Cluster;
use super::compose;
use super::plan::{Fault, Plan, ask};

/// The faults whose figures do not turn on a rare run.
const COMPARED: [&str; 4] = ["kill", "silent-host", "sentinel-loss", "replica-loss"];

pub(super) fn check_live_files(case: &Case, plan: &Plan, cluster: &Cluster) {
    let files = cluster.running().map(|server| server.process.config().display().to_string());
    check("the live files", &Vec::from_iter(files), case.assumed, case, plan, cluster);
}

pub(super) fn check_edited_files(case: &Case, plan: &Plan, cluster: &Cluster) {
    let mut files = Vec::from_iter(cluster.running().map(|server| server.placement.file.clone()));
    files.dedup();
    if case.is_in_compose() {
        compose::declare(cluster.folder, cluster.running().map(|server| &server.placement));
        files = case.inputs();
    }
    // Unlike the live files, these need not list the replicas.
    let flags = format!("{} --replicas {}", case.assumed, cluster.all(Kind::Node).count() - 1);
    check("the edited files", &files, &flags, case, plan, cluster);
}

fn check(what: &str, files: &[String], flags: &str, case: &Case, plan: &Plan, cluster: &Cluster) {
    let delay = cluster.servers[0].restart_delay;
    let delay = match (plan.start_delay, delay) {
        (Some(sleep), _) => format!("--restart-time {0}s --rolling-restart-time {0}s", sleep + 2),
        (None, Some(delay)) => format!("--restart-time {}s", delay.as_secs()),
        (None, None) => String::new(),
    };
    if case.command.starts_with("tune") {
        let advice = &ask(&format!("{} {flags}", case.command), cluster.folder, files)["advice"];
        assert_eq!(advice["meets_limits"], true, "{what} miss the limits: {advice}");
        assert_eq!(advice["lines"], json!([]), "{what} draw more advice");
        return;
    }
    let report = ask(&format!("audit {flags} {delay}"), cluster.folder, files);
    assert!(report["findings"] == json!([]), "{what} draw findings: {}", report["findings"]);
    assert!(report["plan"]["steps"] == json!([]), "{what} draw steps: {}", report["plan"]["steps"]);
    let faults = Vec::<Fault>::deserialize(&report["faults"]).unwrap();
    for name in COMPARED {
        let found = faults.iter().find(|fault| fault.name == name).expect(name);
        assert_eq!(found.never_recovers_share, 0.0, "{what} do not always survive {name}");
        // Where there was no replica, nothing is promised about the loss of one.
        if name != "replica-loss" || case.has_replicas() {
            let promised = plan.faults_after.iter().find(|fault| fault.name == name).expect(name);
            assert!(agree(promised, found), "{what} give {found:?}, not {promised:?}");
        }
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
