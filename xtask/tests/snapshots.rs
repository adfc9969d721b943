//! Behaviour as text, so that a change to a strategy shows as a diff.
//!
//! Each elector has a file of its own, with a block for each scenario and a line for each pairing.
//! Columns have fixed widths, so one changed figure changes one line. Only a block's header starts
//! at the margin, so git repeats it above every hunk.

#[path = "../src/matrix.rs"]
mod matrix;

use failsim_core::{Document, Family, Scenario};
use failsim_report::rounded;
use failsim_study::{Metric, Summary};

use matrix::with;

const SEEDS: u64 = 100;
const KEY: &str = "\
Means over 100 seeds. Each line swaps one strategy of the scenario, or its number of watchers.
  real, false  failovers of a dead primary, and of a live one
  wait         the longest outage of the client that fares worst, in ms or the textbook's rounds
  unavail      all time in which no client could write, in the same unit
  lost, split  acknowledged writes lost, and those of them that a deposed primary took
  never        runs that ended with no writes being acknowledged
";

/// Shown above the differences when a snapshot fails.
const ADVICE: &str =
    "Any new order of random draws moves these figures. `cargo xtask diff` lists the real changes.";

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true, description => ADVICE }, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn tables() {
    assert_snapshot("tables", &failsim::capture(["tables"]).unwrap());
}

#[test]
fn audit() {
    assert_snapshot("audit", &failsim::capture(["audit", "--runs", "40"]).unwrap());
}

fn line(label: &str, cells: impl IntoIterator<Item = String>) -> String {
    format!(
        "{label:15}{}\n",
        cells.into_iter().map(|cell| format!("{cell:>9}")).collect::<String>()
    )
}

/// None if the scenario refuses one of its strategies.
fn play(document: &Document) -> Option<Summary> {
    let scenario = Scenario::new(document).ok()?;
    let metrics = Metric::all(&scenario);
    let (mut simulator, mut summary) = (scenario.simulator(), Summary::new(&metrics));
    (1..=SEEDS).for_each(|seed| summary.add(&metrics, simulator.run(seed)));
    Some(summary)
}

fn means(summary: Summary) -> Vec<String> {
    let mean = |name: &str| summary.of(name).map(|statistics| statistics.mean);
    let names = summary.columns.iter().map(|(column, _)| column.name.as_str());
    let waits = names.filter(|name| name.ends_with(".longest_outage")).filter_map(mean);
    let wait = waits.reduce(f64::max).or(mean("outage"));
    let [real, needless, unavailable, lost, split] =
        ["real_failovers", "false_failovers", "unavailable", "lost_writes", "split_writes"]
            .map(mean);
    let cells =
        [real, needless, wait, unavailable, lost, split, Some(summary.never_recovered as f64)];
    cells.map(|cell| cell.map_or("-".into(), rounded)).into()
}

fn block(name: &str, document: &Document, elector: &str) -> String {
    let unit = if document.states("round") { "rd" } else { "ms" };
    let header = ["real", "false", &format!("wait/{unit}"), "unavail", "lost", "split", "never"];
    let rows = matrix::swaps(document).into_iter().filter_map(|swap| {
        let summary = play(&with(document, &[("elector", elector), swap.setting]))?;
        Some(line(&format!("  {}", swap.label), means(summary)))
    });
    let rows: String = rows.collect();
    if rows.is_empty() { rows } else { format!("\n{}{rows}", line(name, header.map(String::from))) }
}

fn messages(crash: &Document, elector: &str) -> String {
    let [calm, failing] = matrix::for_messages(crash).map(|(name, document)| {
        let summary = play(&with(&document, &[("elector", elector)])).unwrap();
        line(&format!("  {name}"), [rounded(summary.of("messages").unwrap().mean)])
    });
    format!("\nmessages in 10 s\n{calm}{failing}")
}

fn matrix_of(elector: &str) -> String {
    let builtin = |name: &str| failsim_scenarios::find(name).map(|builtin| builtin.document());
    let all = matrix::scenarios(builtin).into_iter();
    let blocks: String = all.map(|(name, document)| block(name, &document, elector)).collect();
    format!("{KEY}{blocks}{}", messages(&builtin("crash").unwrap(), elector))
}

#[test]
fn matrix() {
    // A thread each, so that one run shows the differences of every elector.
    let only = std::env::var("FAILSIM_ONLY_ELECTOR").ok();
    let electors = Family::Elector.strategies().into_iter().map(|elector| elector.about.name);
    std::thread::scope(|scope| {
        for elector in electors.filter(|&name| only.as_ref().is_none_or(|only| only == name)) {
            scope.spawn(move || assert_snapshot(&format!("matrix@{elector}"), &matrix_of(elector)));
        }
    });
}

/// The reference page is a snapshot too, though one that lives among the docs.
#[test]
fn reference_page() {
    let listed = failsim::capture(["list", "--format", "markdown"]).unwrap();
    let page = format!(
        "# Strategies\n\nThis page is the output of `failsim list --format markdown`.\n\n{listed}"
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/strategies.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        std::fs::write(path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().lines().eq(page.lines());
    assert!(
        is_current,
        "docs/reference/strategies.md is stale; run `cargo xtask snapshots --accept`"
    );
}
