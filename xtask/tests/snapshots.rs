//! Behaviour as text, so that a change to a strategy shows as a diff.
//!
//! Each elector has a file of its own, with a line for each scenario and pairing. Columns have
//! fixed widths, so one changed figure changes one line.

use failsim_core::{Family, Scenario};
use failsim_report::rounded;
use failsim_scenarios::{Builtin, GENERAL};
use failsim_study::{Metric, Summary};

const SEEDS: u64 = 100;
const COLUMNS: [(&str, &str); 7] = [
    ("real", "real_failovers"),
    ("false", "false_failovers"),
    ("outage", "outage"),
    ("unavail", "unavailable"),
    ("lost", "lost_writes"),
    ("split", "split_writes"),
    ("messages", "messages"),
];

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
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

fn line(scenario: &str, pairing: &str, cells: impl Iterator<Item = String>) -> String {
    format!(
        "{scenario:10} {pairing:14}{}\n",
        cells.map(|cell| format!("{cell:>9}")).collect::<String>()
    )
}

/// The line of one scenario with one strategy swapped, unless the scenario refuses it.
fn means(builtin: &Builtin, elector: &str, family: Family, kind: &str) -> Option<String> {
    let mut document = builtin.document();
    document.set("elector", elector, "").unwrap();
    document.set(family.key(), kind, "").unwrap();
    let scenario = Scenario::new(&document).ok()?;
    let metrics = Metric::all(&scenario);
    let (mut simulator, mut summary) = (scenario.simulator(), Summary::new(&metrics));
    (1..=SEEDS).for_each(|seed| summary.add(&metrics, simulator.run(seed)));
    let means =
        COLUMNS.iter().map(|(_, name)| summary.of(name).map_or("-".into(), |s| rounded(s.mean)));
    Some(line(builtin.name, kind, means.chain([summary.never_recovered.to_string()])))
}

fn matrix_of(elector: &str) -> String {
    let header = COLUMNS.iter().map(|(label, _)| *label).chain(["never"]).map(String::from);
    let mut text =
        format!("Means over {SEEDS} seeds. Times are rounds in textbook, and ms elsewhere.\n\n");
    text += &line("scenario", "with", header);
    for builtin in GENERAL {
        let own_detector = Scenario::new(&builtin.document()).unwrap().strategy(Family::Detector);
        let swaps = [Family::Standby, Family::Detector].into_iter().flat_map(Family::strategies);
        for swap in swaps.filter(|swap| swap.about.name != own_detector.about.name) {
            let refused = || line(builtin.name, swap.about.name, ["refused".into()].into_iter());
            text +=
                &means(builtin, elector, swap.family(), swap.about.name).unwrap_or_else(refused);
        }
    }
    text
}

#[test]
fn matrix() {
    // A thread each, so that one run shows the differences of every elector.
    std::thread::scope(|scope| {
        for elector in Family::Elector.strategies().iter().map(|elector| elector.about.name) {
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
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/strategies.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        std::fs::write(path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().lines().eq(page.lines());
    assert!(is_current, "docs/strategies.md is stale; run `cargo xtask snapshots --accept`");
}
