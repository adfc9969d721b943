//! The Sentinel model against failovers measured on real servers.

use failsim as _;
use failsim_core::{Document, Outcome, Scenario, Time};
use serde::Deserialize;

const RUNS: u64 = 1000;
const RUN_UP: Time = Time::secs(20);

#[derive(Deserialize)]
struct Fixture {
    base: String,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    trials: u32,
    failed_over: u32,
    fault_at: Option<f64>,
    /// Whether the age of the Sentinels' links matters, as it does in a cut.
    #[serde(default)]
    young_links: bool,
    longest_outage: f64,
    first_write: Option<[f64; 3]>,
    following_lost: Option<f64>,
    pinned_lost: Option<f64>,
    settings: Vec<String>,
}

/// One figure: its measured value, and what the model gives in each run that has one.
struct Figure {
    measured: f64,
    trials: u32,
    share: f64,
    predicted: Vec<f64>,
    /// What timers and scheduling on a real machine may add or take.
    slack: f64,
}

impl Figure {
    fn quantile(&self, share: f64) -> f64 {
        self.predicted[((self.predicted.len() - 1) as f64 * share.clamp(0.0, 1.0)).round() as usize]
    }

    /// The rank of a quantile of so few trials varies, so three standard errors of it are allowed.
    fn agrees(&self) -> bool {
        let spread = 3.0 * (self.share * (1.0 - self.share) / f64::from(self.trials)).sqrt();
        let (low, high) = (self.quantile(self.share - spread), self.quantile(self.share + spread));
        (low - self.slack..=high + self.slack).contains(&self.measured)
    }
}

fn millis(time: Time) -> f64 {
    time.in_units_of(Time::millis(1))
}

/// The measured Sentinels had started 3 to 18 s before the fault, so the model's restart first.
fn restart_watchers(document: &mut Document) {
    for key in ["duration", "faults.0.at"] {
        let later = document.get::<Time>(key).unwrap() + RUN_UP;
        document.set(key, &later.to_string(), key).unwrap();
    }
    for number in 1..=document.get("cluster.watchers").unwrap_or(3) {
        let crash = format!(
            "{{ kind = 'crash', target = 'watcher-{number}', at = 0, lasts = '5s..{RUN_UP}' }}"
        );
        document.set(&format!("faults.{number}"), &crash, "a restart").unwrap();
    }
}

/// Checks one case, and returns its row of the table in the docs.
fn compare(base: &str, case: &Case) -> String {
    let mut document = Document::parse(&case.name, base).unwrap();
    for (key, value) in case.settings.iter().filter_map(|setting| setting.split_once('=')) {
        document.set(key, value, key).unwrap();
    }
    let mut origin = case.fault_at.unwrap_or(3000.0);
    if case.young_links {
        restart_watchers(&mut document);
        origin += millis(RUN_UP);
    }
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    let all: Vec<_> = (1..=RUNS).map(|seed| simulator.run(seed).clone()).collect();
    let failed_over: Vec<_> =
        all.iter().filter(|run| run.real_failovers + run.false_failovers > 0).cloned().collect();

    let predicted = failed_over.len() as f64 / RUNS as f64;
    let measured = f64::from(case.failed_over) / f64::from(case.trials);
    let error = (predicted * (1.0 - predicted) / f64::from(case.trials)).sqrt();
    assert!((measured - predicted).abs() <= 3.0 * error, "{}: {predicted} fail over", case.name);

    let cell = |measured: Option<f64>,
                share,
                slack,
                of_all: bool,
                read: &dyn Fn(&Outcome) -> Option<f64>| {
        let Some(measured) = measured else { return String::new() };
        let of_all = of_all || case.failed_over == 0;
        let (runs, trials) =
            if of_all { (&all, case.trials) } else { (&failed_over, case.failed_over) };
        let mut predicted: Vec<_> = runs.iter().filter_map(read).collect();
        predicted.sort_by(f64::total_cmp);
        let figure = Figure { measured, trials, share, predicted, slack };
        let cell = format!("{measured} / {:.0}", figure.quantile(share));
        assert!(figure.agrees(), "{}: measured / predicted is {cell}", case.name);
        cell
    };
    let first_write = |index: usize, share| {
        let read =
            |run: &Outcome| Some(millis(run.clients[0].first_write_on_new_primary?) - origin);
        cell(case.first_write.map(|deciles| deciles[index]), share, 100.0, false, &read)
    };
    let lost = |measured, client: usize| {
        cell(measured, 0.5, 10.0, false, &|run| Some(run.clients[client].lost_writes? as f64))
    };
    let [_, median, _] =
        [(0, 0.1), (1, 0.5), (2, 0.9)].map(|(index, share)| first_write(index, share));
    let cells = [
        case.name.clone(),
        document.get::<String>("detector.down_after").unwrap(),
        case.trials.to_string(),
        format!("{:.0} / {:.0}", measured * 100.0, predicted * 100.0),
        median,
        cell(Some(case.longest_outage), 0.5, 100.0, true, &|run| {
            Some(millis(run.clients[0].longest_outage))
        }),
        lost(case.following_lost, 0),
        lost(case.pinned_lost, 1),
    ];
    format!("| {} |\n", cells.join(" | "))
}

#[test]
fn predictions_match_real_servers_and_the_docs_say_how_well() {
    let Fixture { base, cases } = toml::from_str(include_str!("fixtures/measured.toml")).unwrap();
    let table: String = cases.iter().map(|case| compare(&base, case)).collect();
    let docs = include_str!("../../../docs/sentinel.md");
    assert!(docs.contains(&table), "docs/sentinel.md should hold these rows:\n{table}");
}
