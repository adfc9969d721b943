//! The results of `failsim run`.

use failsim_core::IdleFault;
use failsim_study::{Column, Interval, Quantity, Statistics, Summary, Title};
use serde_json::{Map, Value, json};

use crate::charts::{ChartAxis, Figure};
use crate::html::HtmlPage;
use crate::metric::{metric_values, metric_words};
use crate::number::{counted, percent, separated, share};
use crate::page::Page;
use crate::table::Table;
use crate::title;

/// The summary for people: a conclusion, and the figures that matter most.
pub fn run_page(title: &Title, summary: &Summary) -> Page {
    let mut page = title::title_page(title);
    page.conclusion(conclusion(summary));
    page.table(table(summary));
    if summary.runs > 1 && summary.never_recovered == 0 {
        page.paragraph(format!(
            "All {} recovered, so with 95% confidence under {} never would.",
            counted(&summary.runs, "run"),
            percent(Interval::of_share(0, summary.runs).high)
        ));
    }
    page.paragraph(format!("--format json or csv gives all {} metrics.", summary.columns.len()));
    page
}

/// The same as a web page, with the distributions of outage and loss.
pub fn run_html(title: &Title, summary: &Summary) -> HtmlPage {
    let mut html = title::html_page("run", title, run_page(title, summary));
    let has_outage = summary.of("outage").is_some();
    for (column, all) in main_figures(summary) {
        let subject = match column.quantity() {
            Some((Quantity::Outage, _)) => "The outage".into(),
            Some((Quantity::Unavailable, _)) if !has_outage => "The time without any write".into(),
            Some((Quantity::LostWrites, None)) => "The number of acknowledged writes lost".into(),
            Some((Quantity::LongestOutage, Some(client))) => {
                format!("The longest outage of the {client} client")
            }
            _ => continue,
        };
        let Some(all) = all.filter(|all| all.least < all.worst) else { continue };
        let tallies = summary.columns.iter().filter(|(own, _)| own == column);
        let counts: Vec<_> = tallies.flat_map(|(_, tally)| tally.counts(&column.unit)).collect();
        let marks = [("median", all.median), ("p99", all.p99)];
        html.figures.push(Figure::histogram(&subject, &ChartAxis::of(column), &counts, &marks));
    }
    html
}

/// The gravest outcome comes first.
fn conclusion(summary: &Summary) -> Vec<String> {
    let runs = summary.runs;
    let of_runs = |count| match runs {
        1 => String::new(),
        _ => format!(
            " in {} of runs ({} of {})",
            share(count, runs),
            separated(&count),
            separated(&runs)
        ),
    };
    let grave = [
        (summary.never_recovered, "Never recovered"),
        (summary.emptied, "All data from before the run was lost"),
    ];
    let grave = grave.into_iter().filter(|&(count, _)| count > 0);
    let grave = grave.map(|(count, what)| format!("{what}{}.", of_runs(count)));
    let blocks = summary.obstacles.iter();
    let blocks = blocks.map(|(rule, &count)| format!("Blocked{}: {rule}.", of_runs(count)));
    grave.chain([usual_cost(summary)]).chain(blocks).collect()
}

fn usual_cost(summary: &Summary) -> String {
    let median = |name: &str| {
        let (column, all) = summary.statistics().find(|(column, _)| column.name == name)?;
        Some((metric_values(column)(all?.median), all?.runs == summary.runs))
    };
    let failovers = match (summary.runs, summary.failed_over) {
        (1, 0) => "No failover.".into(),
        (1, _) => "The cluster failed over.".into(),
        (runs, some) => format!("{} of runs failed over.", share(some, runs)),
    };
    let costs =
        [("outage", "The outage"), ("lost_writes", "The number of acknowledged writes lost")];
    let costs = costs.into_iter().filter_map(|(name, subject)| {
        let (value, is_of_all) = median(name)?;
        let among = match (summary.runs, is_of_all) {
            (1, _) => "",
            (_, true) => " at the median",
            (_, false) => " at the median of the runs that have one",
        };
        Some(format!(" {subject} was {value}{among}."))
    });
    failovers + &costs.collect::<String>()
}

/// The metrics that people see, the most important first. Some matter only where they occur.
fn main_figures(summary: &Summary) -> Vec<(&Column, Option<Statistics>)> {
    let application = summary.statistics().find_map(|(column, _)| column.quantity()?.1);
    let outage_always_ends = summary.of("outage").is_some_and(|all| all.runs == summary.runs);
    let rank = |&(column, all): &(&Column, Option<Statistics>)| match column.quantity()? {
        (Quantity::Outage, _) => Some(0),
        // The first client's longest outage is the run's `outage`, which is not told twice.
        (Quantity::LongestOutage, client) => {
            (client != application || !outage_always_ends).then_some(1)
        }
        (Quantity::Unavailable, _) => Some(2),
        (Quantity::LostWrites, None) => Some(3),
        (
            Quantity::RecoveredWrites | Quantity::OverwrittenWrites | Quantity::ConflictingWrites,
            _,
        ) => Some(4),
        (Quantity::TwoPrimaries | Quantity::UndoneWrites | Quantity::ResurrectedItems, _) => {
            (all?.worst > 0.0).then_some(5)
        }
        (Quantity::RealFailovers | Quantity::FalseFailovers, _) => Some(6),
        (Quantity::WriteLatency, client) => (client == application).then_some(7),
        _ => None,
    };
    let mut figures: Vec<_> = summary.statistics().filter(|one| rank(one).is_some()).collect();
    figures.sort_by_key(rank);
    figures
}

fn table(summary: &Summary) -> Table {
    let figures = main_figures(summary);
    let names: &[_] =
        if summary.runs == 1 { &["value"] } else { &["mean", "median", "p99", "worst"] };
    let with_value = |all: Option<Statistics>| all.map_or(0, |all| all.runs);
    let is_partial =
        summary.runs > 1 && figures.iter().any(|&(_, all)| with_value(all) < summary.runs);
    let mut table = Table::new(
        ["figure"].iter().chain(names).chain(is_partial.then_some(&"runs with a value")),
    );
    for (column, all) in figures {
        let cells = all.map(|all| statistics_cells(column, all, summary));
        let cells =
            cells.unwrap_or_else(|| ["-"; 4].map(String::from)).into_iter().take(names.len());
        let runs = is_partial.then(|| share(with_value(all), summary.runs));
        table.row([metric_words(column)].into_iter().chain(cells).chain(runs));
        let is_harm = matches!(
            column.quantity(),
            Some((Quantity::LostWrites | Quantity::FalseFailovers | Quantity::TwoPrimaries, _))
        );
        table.highlight(is_harm && all.is_some_and(|all| all.worst > 0.0));
    }
    table
}

/// The mean, the median, the p99 and the worst. The end of a run cuts an outage short, so a figure
/// that runs without recovery enter into is only a lower bound.
fn statistics_cells(column: &Column, all: Statistics, summary: &Summary) -> [String; 4] {
    let is_cut_short =
        matches!(column.quantity(), Some((Quantity::LongestOutage | Quantity::Unavailable, _)));
    let unrecovered = summary.never_recovered as f64 / summary.runs as f64;
    [(all.mean, 0.0), (all.median, 0.5), (all.p99, 0.01), (all.worst, 0.0)].map(
        |(value, spared)| {
            let bound = if is_cut_short && unrecovered > spared { "≥ " } else { "" };
            format!("{bound}{}", metric_values(column)(value))
        },
    )
}

/// The summary for programs. It has the same shape for any number of runs.
pub fn run_json(title: &Title, summary: &Summary) -> Value {
    let metric = |(metric, statistics): (&Column, Option<Statistics>)| {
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
    title::title_json(
        title,
        json!({
            "never_recovered": summary.never_recovered,
            "never_recovered_share": summary.never_recovered as f64 / summary.runs as f64,
            "blocked_by": summary.obstacles,
            "emptied": summary.emptied,
            "metrics": summary.statistics().map(metric).collect::<Map<_, _>>(),
            "notes": idle_fault_notes(summary),
        }),
    )
}

/// A sentence for each scripted fault that had no effect, or did not finish.
pub fn idle_fault_notes(summary: &Summary) -> Vec<String> {
    let mut notes = Vec::new();
    for (index, reasons) in &summary.idle_faults {
        for (reason, &count) in reasons {
            let runs = summary.runs;
            let when =
                if count == runs { String::new() } else { format!(" in {count} of {runs} runs") };
            notes.push(format!("{}{when}: {reason}", IdleFault::fate(*index, reason)));
        }
    }
    notes
}
