//! CSV with a row for each run.
//!
//! No cell needs quoting: values are numbers, and the core allows only plain names for clients.

use failsim_core::Outcome;
use failsim_study::Metric;

use crate::csv::inert;

/// The first line.
pub fn csv_header(metrics: &[Metric]) -> String {
    let names: Vec<_> = metrics.iter().map(|metric| inert(&metric.column.name)).collect();
    format!("seed,{},recovered\n", names.join(","))
}

/// Appends the line of one run. A cell is empty where the thing never happened.
pub fn write_csv_row(text: &mut String, metrics: &[Metric], outcome: &Outcome) {
    let mut digits = itoa::Buffer::new();
    text.push_str(digits.format(outcome.seed));
    for metric in metrics {
        text.push(',');
        let (unit, step) = (&metric.column.unit, metric.column.unit.step());
        match metric.of(outcome) {
            Some(value) if value % step == 0 => text.push_str(digits.format(value / step)),
            Some(value) => text.push_str(&unit.scale(value as f64).to_string()),
            None => {}
        }
    }
    text.push_str(if outcome.recovered { ",1\n" } else { ",0\n" });
}
