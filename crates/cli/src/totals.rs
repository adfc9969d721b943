//! What some runs of a study add up to.

use std::io::{self, Write};

use failsim_report::{
    HtmlPage, idle_fault_notes, run_html, run_json, run_page, sweep_html, sweep_json, sweep_page,
    sweep_rows,
};
use failsim_study::{Comparison, Summary, Title};
use serde::{Deserialize, Serialize};

use crate::file::OutputArgs;
use crate::output::{self, Format};

/// The results of a run or sweep, or of one shard of it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Totals {
    Run(Summary),
    /// A run whose rows were written as they came.
    Rows(Summary),
    Sweep(Comparison),
}

impl Totals {
    pub(crate) fn merge(&mut self, other: Totals) {
        match (self, other) {
            (Totals::Run(all), Totals::Run(more)) | (Totals::Rows(all), Totals::Rows(more)) => {
                all.merge(more)
            }
            (Totals::Sweep(all), Totals::Sweep(more)) => all.merge(&more),
            // Shards are merged only if they are of one study.
            _ => {}
        }
    }

    pub(crate) fn html_page(&self, title: &Title) -> HtmlPage {
        match self {
            Totals::Run(summary) | Totals::Rows(summary) => run_html(title, summary),
            Totals::Sweep(comparison) => sweep_html(title, comparison),
        }
    }

    pub(crate) fn write(
        &self,
        title: &Title,
        format: Format,
        output: &OutputArgs,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if let Totals::Run(summary) | Totals::Rows(summary) = self {
            idle_fault_notes(summary).iter().for_each(|note| output::note(note));
        }
        match (self, format) {
            (Totals::Rows(_), _) => Ok(()),
            (Totals::Run(summary), Format::Json) => {
                output::write_json(out, &run_json(title, summary))
            }
            (Totals::Run(summary), _) => {
                write!(out, "{}", run_page(title, summary).render(output.markup(format)))
            }
            (Totals::Sweep(comparison), Format::Json) => {
                output::write_json(out, &sweep_json(title, comparison))
            }
            (Totals::Sweep(comparison), Format::Csv) => sweep_rows(comparison).write_csv(out),
            (Totals::Sweep(comparison), _) => {
                write!(out, "{}", sweep_page(title, comparison).render(output.markup(format)))
            }
        }
    }
}
