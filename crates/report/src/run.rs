//! The results of `failsim run`.

use failsim_core::{Family, Scenario};
use failsim_study::{Metric, Seeds, Statistics, Summary, Unit};
use serde_json::{Map, Value, json};

use crate::{JSON_VERSION, Page, Table, rounded, share};

/// The summary for people: values for one run, and statistics for more.
pub fn run_page(scenario: &Scenario, seeds: Seeds, summary: &Summary) -> Page {
    let mut page = Page::default();
    page.heading(match scenario.description.as_str() {
        "" => scenario.name.clone(),
        description => format!("{}: {description}", scenario.name),
    });
    let strategies =
        Family::ALL.map(|family| format!("{family} {}", scenario.strategy(family).about.name));
    let runs = match seeds.count {
        1 => format!("seed {}", seeds.first),
        count => format!("{count} runs from seed {}", seeds.first),
    };
    page.paragraph(format!("{}; {runs}", strategies.join(", ")));
    page.table(if seeds.count == 1 { values(summary) } else { statistics(summary) });
    let of_runs = |count| match summary.runs {
        1 => String::new(),
        runs => format!(" in {} of runs ({count} of {runs})", share(count, runs)),
    };
    if summary.runs > 1 || summary.never_recovered > 0 {
        page.paragraph(format!("Never recovered{}.", of_runs(summary.never_recovered)));
    }
    for (rule, &count) in &summary.obstacles {
        page.item(format!("Blocked{}: {rule}.", of_runs(count)));
    }
    if summary.emptied > 0 {
        page.paragraph(format!(
            "All data from before the run was lost too{}.",
            of_runs(summary.emptied)
        ));
    }
    page
}

fn label(metric: &Metric) -> String {
    match metric.unit {
        Unit::Count => metric.name.clone(),
        Unit::Time { name, .. } => format!("{} ({name})", metric.name),
    }
}

fn values(summary: &Summary) -> Table {
    let mut table = Table::new(["metric", "value"]);
    for (metric, statistics) in summary.statistics() {
        table.row([label(metric), statistics.map_or("-".into(), |only| rounded(only.worst))]);
    }
    table
}

fn statistics(summary: &Summary) -> Table {
    let mut table = Table::new(["metric", "mean", "median", "p99", "worst", "runs with a value"]);
    for (metric, statistics) in summary.statistics() {
        let figures = statistics.map(|s| [s.mean, s.median, s.p99, s.worst].map(rounded));
        let figures = figures.unwrap_or_else(|| ["-"; 4].map(String::from));
        let runs = share(statistics.map_or(0, |statistics| statistics.runs), summary.runs);
        table.row([label(metric)].into_iter().chain(figures).chain([runs]));
    }
    table
}

/// The summary for programs. It has the same shape for any number of runs.
pub fn run_json(scenario: &Scenario, seeds: Seeds, summary: &Summary) -> Value {
    let metric = |(metric, statistics): (&Metric, Option<Statistics>)| {
        let figure = |pick: fn(Statistics) -> f64| statistics.map(pick);
        let figures = json!({
            "runs": statistics.map_or(0, |statistics| statistics.runs),
            "mean": figure(|s| s.mean),
            "median": figure(|s| s.median),
            "p99": figure(|s| s.p99),
            "worst": figure(|s| s.worst),
        });
        (metric.name.clone(), figures)
    };
    let name = |family| scenario.strategy(family).about.name;
    json!({
        "format_version": JSON_VERSION,
        "scenario": scenario.name,
        "description": scenario.description,
        "detector": name(Family::Detector),
        "elector": name(Family::Elector),
        "standby": name(Family::Standby),
        "seed": seeds.first,
        "runs": seeds.count,
        "time_unit": scenario.time_unit().1,
        "never_recovered": summary.never_recovered,
        "never_recovered_share": summary.never_recovered as f64 / summary.runs as f64,
        "blocked_by": summary.obstacles,
        "emptied": summary.emptied,
        "metrics": summary.statistics().map(metric).collect::<Map<_, _>>(),
        "notes": idle_fault_notes(summary),
    })
}

/// A sentence for each scripted fault that had no effect.
pub fn idle_fault_notes(summary: &Summary) -> Vec<String> {
    let note = |(fault, &count): (&failsim_core::IdleFault, &u64)| {
        let runs = summary.runs;
        let when =
            if count == runs { String::new() } else { format!(" in {count} of {runs} runs") };
        format!("faults.{} had no effect{when}: {}", fault.index, fault.reason)
    };
    summary.idle_faults.iter().map(note).collect()
}
