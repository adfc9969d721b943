//! The results of `failsim sweep`.

use failsim_study::{CONFIDENCE, Cell, Column, Comparison, Difference, Interval, Title, Unit};
use serde_json::{Map, Value, json};

use crate::metric::{is_in_millis, metric_values};
use crate::number::{percent, rounded, share};
use crate::page::Page;
use crate::table::Table;
use crate::title;

/// How many settings one sentence names.
const MOST_NAMED: usize = 6;

/// A table for each metric, with a row for each setting.
pub(crate) fn write_tables(page: &mut Page, comparison: &Comparison, runs: u64) {
    let mut unseen = Vec::new();
    for (index, column) in comparison.columns.iter().enumerate() {
        let cells = comparison.cells(index);
        let counts = cells.clone().map(|cell| cell.statistics(&column.unit));
        if counts.clone().all(|all| all.is_none_or(|all| all.worst == 0.0 && all.runs == runs)) {
            unseen.push(column.name.as_str());
            continue;
        }
        let is_partial = counts.clone().any(|all| all.is_none_or(|all| all.runs < runs));
        let mut header = vec!["mean", "95% interval", "p99", "worst", "against the baseline"];
        header.extend(is_partial.then_some("runs"));
        let mut table = Table::new(comparison.keys.iter().map(String::as_str).chain(header));
        let mean = |cell: &Cell| cell.statistics(&column.unit).map(|all| all.mean);
        let highest = cells.clone().filter_map(mean).reduce(f64::max);
        let contenders = comparison.contenders(index);
        for (setting, (label, cell)) in comparison.labels.iter().zip(cells).enumerate() {
            let against = if setting == comparison.baseline {
                "baseline".into()
            } else {
                against(comparison.difference(index, setting), column, is_partial)
            };
            let with_value = cell.statistics(&column.unit).map_or(0, |all| all.runs);
            let tail = [against].into_iter().chain(is_partial.then(|| share(with_value, runs)));
            table.row(label.iter().cloned().chain(figures(cell, column)).chain(tail));
            table.highlight(mean(cell) == highest && !contenders.contains(&setting));
        }
        page.heading(if is_in_millis(column) { column.name.clone() } else { column.to_string() });
        page.table(table);
    }
    if !unseen.is_empty() {
        let bound = percent(Interval::of_share(0, runs).high);
        page.paragraph(format!(
            "Seen in no run of any setting, so in under {bound} with 95% confidence: {}.",
            unseen.join(", ")
        ));
    }
}

/// Some settings by their values, and how many more there are.
pub(crate) fn named(settings: &[usize], name: impl Fn(usize) -> String) -> String {
    let mut names: Vec<_> = settings.iter().take(MOST_NAMED).map(|&it| name(it)).collect();
    names.extend(
        (settings.len() > MOST_NAMED).then(|| format!("{} more", settings.len() - MOST_NAMED)),
    );
    names.join("; ")
}

/// Says which settings have runs that never recovered, since those can look cheap in any metric.
pub(crate) fn unrecovered(comparison: &Comparison) -> Option<String> {
    let share = |setting| comparison.never_recovered_share(setting).unwrap_or(0.0);
    let failing: Vec<_> = (0..comparison.labels.len()).filter(|&it| share(it) > 0.0).collect();
    let name = |it: usize| {
        format!("{} ({} of runs)", comparison.labels[it].join(", "), percent(share(it)))
    };
    let (keys, names) = (comparison.keys.join(" and "), named(&failing, name));
    (!failing.is_empty()).then(|| format!("Never recovered at {keys} = {names}."))
}

/// Rounds are named once, in the heading.
fn shown(column: &Column) -> fn(f64) -> String {
    if column.unit == Unit::Share || is_in_millis(column) { metric_values(column) } else { rounded }
}

/// Two figures, with their unit only once if they share it.
fn joined(first: &str, word: &str, second: &str) -> String {
    let unit = second.find(' ').map_or("", |space| &second[space..]);
    format!("{} {word} {second}", first.strip_suffix(unit).unwrap_or(first))
}

fn figures(cell: &Cell, column: &Column) -> [String; 4] {
    let Some(all) = cell.statistics(&column.unit) else { return ["-"; 4].map(String::from) };
    let (mean, show) = (cell.mean(&column.unit), shown(column));
    let tail = |value| if column.unit == Unit::Share { "-".into() } else { show(value) };
    let [mean, bounds] = match all.runs {
        _ if all.worst == 0.0 => {
            ["unseen".into(), format!("<{} of runs", percent(cell.nonzero().high))]
        }
        1 => [show(mean.value), "-".into()],
        _ => [show(mean.value), joined(&show(mean.low), "to", &show(mean.high))],
    };
    [mean, bounds, tail(all.p99), tail(all.worst)]
}

fn against(difference: Option<Difference>, column: &Column, is_partial: bool) -> String {
    let Some(difference) = difference else { return "-".into() };
    let (Interval { value, high, .. }, show) = (difference.mean, shown(column));
    match (difference.is_none, difference.is_clear) {
        (true, _) if is_partial => "the same where both have one".into(),
        (true, _) => "the same in every run".into(),
        _ if high.is_infinite() => "too few runs".into(),
        (_, is_clear) => {
            let (sign, verdict) =
                (if value < 0.0 { '-' } else { '+' }, if is_clear { "" } else { ", within noise" });
            format!("{sign}{}{verdict}", joined(&show(value.abs()), "±", &show(high - value)))
        }
    }
}

const FIELDS: [&str; 14] = [
    "runs",
    "mean",
    "mean_low",
    "mean_high",
    "median",
    "p99",
    "worst",
    "nonzero_share",
    "nonzero_share_low",
    "nonzero_share_high",
    "difference",
    "difference_low",
    "difference_high",
    "within_noise",
];

/// The values of [`FIELDS`].
fn fields(cell: &Cell, difference: Option<Difference>, unit: &Unit) -> Vec<Value> {
    let all = cell.statistics(unit);
    let three = |figures: Option<[f64; 3]>| {
        figures.map_or([const { Value::Null }; 3], |f| f.map(Value::from))
    };
    let bounds = |interval: Interval| [interval.value, interval.low, interval.high];
    let groups = [
        all.map(|_| bounds(cell.mean(unit))),
        all.map(|all| [all.median, all.p99, all.worst]),
        all.map(|_| bounds(cell.nonzero())),
        difference.map(|difference| bounds(difference.mean)),
    ];
    let runs = all.map_or(0, |all| all.runs).into();
    let is_noise = difference.map(|difference| !difference.is_clear).into();
    [runs].into_iter().chain(groups.into_iter().flat_map(three)).chain([is_noise]).collect()
}

/// A row of unrounded figures for each metric and setting.
pub fn sweep_rows(comparison: &Comparison) -> Table {
    let names = ["metric"].into_iter().chain(FIELDS).chain(["never_recovered_share"]);
    let mut table = Table::new(comparison.keys.iter().map(String::as_str).chain(names));
    for (index, column) in comparison.columns.iter().enumerate() {
        for (setting, (label, cell)) in
            comparison.labels.iter().zip(comparison.cells(index)).enumerate()
        {
            let text =
                |value: Value| if value.is_null() { String::new() } else { value.to_string() };
            let figures = fields(cell, comparison.difference(index, setting), &column.unit);
            let never = comparison.never_recovered_share(setting).into();
            let figures = figures.into_iter().chain([never]).map(text);
            table.row(label.iter().cloned().chain([column.name.clone()]).chain(figures));
        }
    }
    table
}

/// The same for programs.
pub fn sweep_json(title: &Title, comparison: &Comparison) -> Value {
    let values = |label: &Vec<String>| {
        comparison.keys.iter().cloned().zip(label.iter().cloned()).collect::<Value>()
    };
    let head = |(setting, label)| {
        let never = comparison.never_recovered_share(setting);
        json!({ "values": values(label), "never_recovered_share": never })
    };
    let mut settings: Vec<_> = comparison.labels.iter().enumerate().map(head).collect();
    for (index, column) in comparison.columns.iter().enumerate() {
        for (setting, cell) in comparison.cells(index).enumerate() {
            let figures = fields(cell, comparison.difference(index, setting), &column.unit);
            let figures = FIELDS.map(String::from).into_iter().zip(figures);
            settings[setting]["metrics"][&column.name] = figures.collect::<Map<_, _>>().into();
        }
    }
    title::title_json(
        title,
        json!({ "confidence": CONFIDENCE, "baseline": comparison.baseline, "settings": settings }),
    )
}
