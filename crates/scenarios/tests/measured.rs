//! The Sentinel model against failovers measured on real servers.

use std::collections::BTreeMap;

use failsim as _;
use failsim_core::{Document, Outcome, Scenario, Time};
use serde::Deserialize;

const RUNS: u64 = 1000;
/// A pool is judged more finely than one case, so its predictions must vary less.
const POOLED_RUNS: u64 = 5000;
const DOCS: &str = include_str!("../../../docs/reference/sentinel.md");
const RUN_UP: Time = Time::secs(20);

#[derive(Deserialize)]
struct Fixture {
    base: String,
    cases: Vec<Case>,
    stalls: Vec<Tally>,
    cuts: Vec<Tally>,
}

/// Trials of which only the failovers were counted.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tally {
    name: String,
    trials: u32,
    happened: u32,
    settings: Vec<String>,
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

fn fails_over(run: &Outcome) -> bool {
    run.real_failovers + run.false_failovers > 0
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

fn fixture() -> Fixture {
    toml::from_str(include_str!("fixtures/measured.toml")).unwrap()
}

fn changed(base: &str, settings: &[String]) -> Document {
    let mut document = Document::parse("measured", base).unwrap();
    for (key, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
        document.set(key, value, key).unwrap();
    }
    document
}

/// A case's scenario, and the time of its main fault.
fn scenario_of(base: &str, case: &Case) -> (Document, f64) {
    let mut document = changed(base, &case.settings);
    let mut origin = case.fault_at.unwrap_or(3000.0);
    if case.young_links {
        restart_watchers(&mut document);
        origin += millis(RUN_UP);
    }
    (document, origin)
}

/// Checks one case, and returns its row of the table in the docs.
fn compare(base: &str, case: &Case) -> String {
    let (document, origin) = scenario_of(base, case);
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    let all: Vec<_> = (1..=RUNS).map(|seed| simulator.run(seed).clone()).collect();
    let failed_over: Vec<_> = all.iter().filter(|run| fails_over(run)).cloned().collect();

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
    let Fixture { base, cases, .. } = fixture();
    let table: String = cases.iter().map(|case| compare(&base, case)).collect();
    assert!(DOCS.contains(&table), "docs/reference/sentinel.md should hold these rows:\n{table}");
}

/// How often something happened in the trials of one situation, and its chance in the model.
struct Count {
    name: String,
    trials: u32,
    happened: u32,
    chance: f64,
}

impl Count {
    fn new(
        name: &str,
        document: &Document,
        [happened, trials]: [u32; 2],
        happens: fn(&Outcome) -> bool,
    ) -> Count {
        let mut simulator = Scenario::new(document).unwrap().simulator();
        let runs = (1..=POOLED_RUNS).filter(|&seed| happens(simulator.run(seed))).count();
        Count { name: name.into(), trials, happened, chance: runs as f64 / POOLED_RUNS as f64 }
    }

    /// The failovers in a drill's recorded trials.
    fn drilled(file: &str) -> Count {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../systems/redis/rig/recorded");
        let read = |kind| std::fs::read_to_string(format!("{folder}/{file}.{kind}")).unwrap();
        let (document, csv) = (Document::parse(file, &read("toml")).unwrap(), read("csv"));
        let rows = csv::Reader::from_reader(csv.as_bytes()).into_deserialize();
        let rows: Vec<BTreeMap<String, String>> = rows.map(Result::unwrap).collect();
        let failed_over = rows.iter().filter(|row| row["false_failovers"] != "0").count();
        let name: String = document.get("description").unwrap();
        Count::new(&name, &document, [failed_over as u32, rows.len() as u32], fails_over)
    }

    fn row(&self) -> String {
        let Count { name, trials, happened, chance } = self;
        format!("| {name} | {trials} | {happened} / {:.0} |\n", chance * f64::from(*trials))
    }
}

/// By how many standard errors all counts together exceed their predictions.
fn excess(pool: &[Count]) -> f64 {
    let sum = |term: fn(&Count) -> f64| pool.iter().map(term).sum::<f64>();
    let excess = sum(|count| f64::from(count.happened) - f64::from(count.trials) * count.chance);
    excess / sum(|count| f64::from(count.trials) * count.chance * (1.0 - count.chance)).sqrt()
}

fn check_pool(pool: &[Count]) {
    let table: String = pool.iter().map(Count::row).collect();
    let excess = excess(pool);
    assert!(excess.abs() <= 3.0, "together these are {excess:.1} standard errors off:\n{table}");
    let table = format!("---|\n{table}| Together, in standard errors | | {excess:+.1} |\n");
    assert!(DOCS.contains(&table), "docs/reference/sentinel.md should hold:\n{table}");
}

#[test]
fn a_pool_shows_a_bias_that_none_of_its_counts_does() {
    let count = |happened| Count { name: String::new(), trials: 100, happened, chance: 0.5 };
    assert!(excess(&[count(60)]) < 3.0 && excess(&[60, 60, 60].map(count)) > 3.0);
    assert_eq!(excess(&[60, 40].map(count)), 0.0);
}

/// Pools the situations in which a live primary is silent for just over down-after.
fn check_borderline(drills: &[&str], case: &str, tallies: fn(Fixture) -> Vec<Tally>) {
    let Fixture { base, cases, .. } = fixture();
    let mut pool: Vec<_> = drills.iter().map(|file| Count::drilled(file)).collect();
    let case = cases.iter().find(|any| any.name == case).unwrap();
    let (name, document) = (format!("Another rig: {}", case.name), scenario_of(&base, case).0);
    pool.push(Count::new(&name, &document, [case.failed_over, case.trials], fails_over));
    for Tally { name, trials, happened, settings } in tallies(fixture()) {
        pool.push(Count::new(&name, &changed(&base, &settings), [happened, trials], fails_over));
    }
    check_pool(&pool);
}

#[test]
fn short_cuts_fail_over_as_often_as_predicted() {
    check_borderline(&["short-cut", "young-cut"], "host cut off 2.5 s", |fixture| fixture.cuts);
}

#[test]
fn short_stalls_fail_over_as_often_as_predicted() {
    check_borderline(&["short-pause"], "paused 2.5 s", |fixture| fixture.stalls);
}

/// Three Sentinels, of which one is dead. The primary is killed, and the vote splits if both stand.
#[test]
fn a_slow_disk_splits_votes_as_often_as_predicted() {
    let count = |(quorum, save, splits): (u32, &str, [u32; 2])| {
        let text = format!(
            "duration = '8s'\nnetwork.latency = '50us'\ndisk.sync_time = '{save}'\n\
             detector.down_after = '1s'\nelector = {{ kind = 'sentinel', quorum = {quorum} }}\n\
             faults = [{{ kind = 'crash', target = 'watcher-3', at = 0 }}, \
                       {{ kind = 'crash', target = 'primary', at = '3s' }}]"
        );
        let name = format!("Quorum {quorum}, and a save takes {save}");
        Count::new(&name, &Document::parse("split", &text).unwrap(), splits, |run| !fails_over(run))
    };
    let measured = [
        (1, "900us", [19, 505]),
        (1, "16ms", [61, 218]),
        (2, "800us", [0, 281]),
        (2, "17ms", [0, 222]),
    ];
    check_pool(&measured.map(count));
}
