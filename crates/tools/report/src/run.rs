//! The results of `failsim run`.

use failsim_core::IdleFault;
use failsim_study::{Column, Interval, Quantity, Statistics, Summary, Title};
use serde_json::{Map, Value, json};

use crate::charts::{ChartAxis, Figure};
use crate::html::HtmlPage;
use crate::number::{percent, rounded, share};
use crate::page::Page;
use crate::table::Table;
use crate::title;

/// The summary for people: values for one run, and statistics for more.
pub fn run_page(title: &Title, summary: &Summary) -> Page {
    let mut page = title::title_page(title);
    page.table(if summary.runs == 1 { values(summary) } else { statistics(summary) });
    let of_runs = |count| match summary.runs {
        1 => String::new(),
        runs => format!(" in {} of runs ({count} of {runs})", share(count, runs)),
    };
    match (summary.never_recovered, summary.runs) {
        (0, 1) => {}
        (0, runs) => page.paragraph(format!(
            "All {runs} runs recovered, so with 95% confidence under {} never would.",
            percent(Interval::of_share(0, runs).high)
        )),
        (count, _) => page.paragraph(format!("Never recovered{}.", of_runs(count))),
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

/// The same as a web page, with a conclusion, and with the distributions of outage and loss.
pub fn run_html(title: &Title, summary: &Summary) -> HtmlPage {
    let mut html = title::html_page("run", title, run_page(title, summary));
    let runs = summary.runs;
    let mut outcome = format!("{} of {runs} runs failed over", share(summary.failed_over, runs));
    if summary.never_recovered > 0 {
        outcome += &format!(", and {} never recovered", share(summary.never_recovered, runs));
    }
    html.conclusion.push(outcome + ".");
    let quantities =
        || summary.statistics().filter_map(|(column, all)| Some((column.quantity()?, all)));
    let has_outage =
        quantities().any(|((quantity, _), all)| quantity == Quantity::Outage && all.is_some());
    // The first client's longest outage is the run's `outage`, which is not told twice.
    let application = quantities().find_map(|((_, client), _)| client);
    for (column, tally) in &summary.columns {
        let subject = match column.quantity() {
            Some((Quantity::Outage, _)) => "The outage".into(),
            Some((Quantity::Unavailable, _)) if !has_outage => "The time without any write".into(),
            Some((Quantity::LostWrites, None)) => "The number of acknowledged writes lost".into(),
            Some((Quantity::LongestOutage, Some(client)))
                if !has_outage || Some(client) != application =>
            {
                format!("The longest outage of {client}")
            }
            _ => continue,
        };
        let Some(all) = tally.statistics(&column.unit) else { continue };
        let axis = ChartAxis::of(column);
        let [median, p99, worst] = [all.median, all.p99, all.worst].map(|value| axis.show(value));
        let among = match all.runs {
            all if all == runs => String::new(),
            some => format!(", in the {} of runs that have a value", share(some, runs)),
        };
        if all.least == all.worst {
            html.conclusion.push(format!("{subject} was always {worst}{among}."));
            continue;
        }
        html.conclusion.push(format!(
            "{subject} was {median} at the median, {p99} at p99, and {worst} at worst{among}."
        ));
        let marks = [("median", all.median), ("p99", all.p99)];
        html.figures.push(Figure::histogram(&subject, &axis, &tally.counts(&column.unit), &marks));
    }
    html
}

fn values(summary: &Summary) -> Table {
    let mut table = Table::new(["metric", "value"]);
    for (metric, statistics) in summary.statistics() {
        table.row([metric.to_string(), statistics.map_or("-".into(), |only| rounded(only.worst))]);
    }
    table
}

fn statistics(summary: &Summary) -> Table {
    let mut table = Table::new(["metric", "mean", "median", "p99", "worst", "runs with a value"]);
    for (metric, statistics) in summary.statistics() {
        let figures = statistics.map(|s| [s.mean, s.median, s.p99, s.worst].map(rounded));
        let figures = figures.unwrap_or_else(|| ["-"; 4].map(String::from));
        let runs = share(statistics.map_or(0, |statistics| statistics.runs), summary.runs);
        table.row([metric.to_string()].into_iter().chain(figures).chain([runs]));
    }
    table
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
