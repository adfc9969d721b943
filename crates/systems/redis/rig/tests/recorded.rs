//! The model against trials that drills have recorded on real servers.
//!
//! Each file `recorded/NAME.csv` holds the rows of `failsim drill recorded/NAME.toml --format csv`,
//! cut down to the judged columns, with whole milliseconds and the server's version. `outage` is
//! left out, since it repeats the first client's figure.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use failsim_cluster::ClusterPlan;
use failsim_core::{Document, FaultKind, Scenario};
use failsim_drill::Prediction;
use failsim_study::{Metric, Quantity};
use {failsim_reconcilers as _, failsim_redis_database as _, failsim_redis_rig as _};

const SERVERS: [&str; 3] = ["Redis 7.0.15", "Redis 8.8.0", "Valkey 9.1.0"];

type Row = BTreeMap<String, String>;

fn values(metric: &Metric, rows: &[Row]) -> Vec<Option<u64>> {
    let cell =
        |row: &Row, name: &str| Some(row[name].parse::<u64>().ok()? * metric.column.unit.step());
    let value = |row: &Row| match metric.quantity {
        Quantity::NeverRecovered => Some(u64::from(row["recovered"] == "0")),
        Quantity::Outage => {
            cell(row, "following.longest_outage").filter(|_| row["recovered"] == "1")
        }
        _ => cell(row, &metric.column.name),
    };
    rows.iter().map(value).collect()
}

/// Judges each server's trials and all together, and returns the situation's row in the docs.
fn compare(file: &Path) -> String {
    let (name, text) =
        (file.file_stem().unwrap().display(), std::fs::read_to_string(file).unwrap());
    let scenario = Scenario::new(&Document::parse("recorded", &text).unwrap()).unwrap();
    let prediction = Prediction::new(&scenario, 1 << 32);
    let reader = csv::Reader::from_path(file.with_extension("csv")).unwrap();
    let all: Vec<Row> = reader.into_deserialize().map(Result::unwrap).collect();
    let of = |server: &str| all.iter().filter(|row| row["server"] == server).cloned().collect();
    let by_server: [Vec<Row>; 3] = SERVERS.map(of);
    for (trials, server) in by_server.iter().zip(SERVERS).chain([(&all, "all servers")]) {
        for figure in prediction.judge(|metric| values(metric, trials)) {
            assert!(figure.agrees(), "{name} on {server}: {} differs", figure.metric.column);
        }
    }

    let means = |name: &str| {
        let metric = Metric::named(&scenario, name).unwrap();
        [values(&metric, &all), prediction.values(&metric)].map(|values| {
            let values: Vec<u64> = values.into_iter().flatten().collect();
            metric.column.unit.scale(values.iter().sum::<u64>() as f64 / values.len() as f64)
        })
    };
    let [real, needless] = ["real_failovers", "false_failovers"].map(means);
    let faults = &ClusterPlan::of(&scenario).unwrap().settings.faults;
    let stays_dead = faults.iter().any(|any| any.kind == FaultKind::Crash && any.lasts.is_empty());
    let clients = scenario.layout().client_names().iter();
    let clients = clients.filter(|client| !(stays_dead && *client == "pinned"));
    let outages = clients.map(|client| means(&format!("{client}.longest_outage")));
    let whole = |[measured, predicted]: [f64; 2]| format!("{measured:.0} / {predicted:.0}");
    let cells = [
        scenario.description.clone(),
        by_server.map(|trials| trials.len().to_string()).join(", "),
        format!("{:.2} / {:.2}", real[0] + needless[0], real[1] + needless[1]),
        whole(outages.max_by(|a, b| a[1].total_cmp(&b[1])).unwrap()),
        whole(means("two_primaries")),
        whole(means("lost_writes")),
    ];
    format!("| {} |\n", cells.join(" | "))
}

#[test]
fn recorded_drills_agree_with_the_model_and_the_docs_say_how_well() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("recorded");
    let mut files: Vec<PathBuf> = folder.read_dir().unwrap().map(|e| e.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    files.sort();
    let threads = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let table = failsim_study::each(&files, threads, |file| compare(file)).concat();
    let docs = include_str!("../../../../../docs/reference/sentinel.md");
    assert!(
        docs.contains(&format!("---|\n{table}\n")),
        "docs/reference/sentinel.md should hold:\n{table}"
    );
}
