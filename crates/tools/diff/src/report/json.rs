//! A diff for programs.

use failsim_availability::Figure as Yearly;
use failsim_report::{JSON_VERSION, Table};
use failsim_study::Shift;
use serde_json::{Value, json};

use super::{SIDES, direction};
use crate::comparison::Comparison;
use crate::diff::Diff;
use crate::figure::{Figure, Unit};
use crate::movement::Movement;
use crate::problems::{Problem, ProblemKind, Status};
use crate::spares::Spare;
use crate::years::Years;

const COLUMNS: [&str; 8] = ["change", "fault", "title", "case", "figure", "old", "new", "runs"];

impl Diff {
    /// The whole result.
    pub fn json(&self) -> Value {
        let added = |(name, problems): &(String, Vec<Problem>)| json!({ "name": name, "problems": Value::from_iter(problems.iter().map(problem)) });
        json!({
            "format_version": JSON_VERSION,
            "is_worse": self.is_worse(),
            "conclusion": self.conclusion(),
            "clusters": Value::from_iter(self.comparisons.iter().map(comparison)),
            "added": Value::from_iter(self.added.iter().map(added)),
            "removed": self.removed,
        })
    }

    /// A row for each figure that has clearly changed.
    pub fn rows(&self) -> Table {
        let mut table = Table::new(["cluster"].into_iter().chain(COLUMNS));
        for Comparison { name, findings, spares, years, .. } in &self.comparisons {
            let of_years = years.iter().flat_map(yearly_cells);
            let of_faults = findings.changes.iter().map(cells);
            for cells in of_faults.chain(spares.iter().map(spare_cells)).chain(of_years) {
                let cells = cells.map(|cell| match cell {
                    Value::String(text) => text,
                    Value::Null => String::new(),
                    number => number.to_string(),
                });
                table.row([name.clone()].into_iter().chain(cells));
            }
        }
        table
    }
}

fn comparison(comparison: &Comparison) -> Value {
    let Comparison { name, settings, problems, findings, guesses, faults, judge, .. } = comparison;
    let settings = settings
        .iter()
        .map(|one| json!({ "key": one.key, "old": one.values[0], "new": one.values[1] }));
    let one_sided = findings.one_sided.iter().map(|one| {
        json!({ "fault": one.fault, "title": one.title, "side": SIDES[one.side], "cost": one.cost })
    });
    let movement = |one| object(cells(one));
    json!({
        "name": name,
        "is_worse": comparison.is_worse(),
        "seed": judge.seed,
        "runs": judge.runs,
        "faults": faults,
        "settings": Value::from_iter(settings),
        "problems": Value::from_iter(problems.iter().map(problem)),
        "guesses": guesses,
        "changes": Value::from_iter(findings.changes.iter().map(movement)),
        "spares": Value::from_iter(comparison.spares.iter().map(spare_cells).map(object)),
        "too_close_to_call": Value::from_iter(findings.unsettled.iter().map(movement)),
        "one_sided": Value::from_iter(one_sided),
        "year": comparison.years.as_ref().map(years),
        "remarks": comparison.remarks,
    })
}

fn years(years: &Years) -> Value {
    json!({
        "old": years.sides[0].json(None),
        "new": years.sides[1].json(None),
        "counts": years.do_count,
        "changes": Value::from_iter(yearly_cells(years).map(object)),
    })
}

fn object(cells: [Value; 8]) -> Value {
    COLUMNS.into_iter().zip(cells).collect()
}

fn yearly_cells(years: &Years) -> impl Iterator<Item = [Value; 8]> {
    years.changes.iter().map(|change| {
        let Shift { before, after, runs, .. } = change.shift;
        [
            json!(direction(change.is_worse())),
            json!("year"),
            json!(change.event.map_or("all", |event| event.name())),
            Value::Null,
            json!(match change.figure {
                Yearly::DeadEnds => "never_recovered",
                Yearly::Wipes => "emptied",
                Yearly::StuckUpgrades => "stuck_upgrades",
                _ => "downtime_s",
            }),
            json!(before),
            json!(after),
            json!(runs),
        ]
    })
}

fn spare_cells(spare: &Spare) -> [Value; 8] {
    [
        json!(direction(spare.is_worse())),
        json!("spares"),
        json!(spare.title),
        Value::Null,
        json!(spare.key),
        json!(spare.counts[0]),
        json!(spare.counts[1]),
        Value::Null,
    ]
}

fn problem(Problem { kind, status, text, evidence, .. }: &Problem) -> Value {
    let kind = match kind {
        ProblemKind::Conflict => "conflict",
        ProblemKind::Unjudged => "unjudged",
    };
    let status = match status {
        Status::New => "new",
        Status::Cured => "cured",
        Status::Kept => "kept",
    };
    json!({ "kind": kind, "status": status, "text": text, "evidence": evidence })
}

/// The values under [`COLUMNS`]. Figures have the names that an audit gives them.
fn cells(movement: &Movement) -> [Value; 8] {
    let Movement { fault, title, figure: Figure { key, unit, .. }, statistic, shift, case } =
        movement;
    let suffix = if matches!(unit, Unit::Outage | Unit::Latency) { "_ms" } else { "" };
    [
        json!(direction(movement.is_worse())),
        json!(fault),
        json!(title),
        json!(case),
        json!(format!("{key}_{}{suffix}", unit.statistic_name(*statistic))),
        json!(unit.scale(shift.before)),
        json!(unit.scale(shift.after)),
        json!(shift.runs),
    ]
}
