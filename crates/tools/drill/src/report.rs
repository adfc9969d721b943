//! Measured beside predicted, for people and for programs.

use failsim_core::{Outcome, Time};
use failsim_report::{
    ChartAxis, Figure, HtmlPage, JSON_VERSION, Page, Range, RangeRow, Table, csv_header,
    metric_values, metric_words, percent, run_json, separated, share, write_csv_row,
};
use failsim_study::{Column, Metric, Seeds, Statistics, Summary, Title};
use serde_json::{Value, json};

use crate::prediction::{Agreement, JudgedMetric, MIN_TRIALS, Prediction, SIGNIFICANCE, Tail};
use crate::progress::Trial;
use crate::{metrics, resolution};

/// What a drill found.
pub struct DrillReport {
    /// Whether the servers and the model agree.
    pub verdict: Agreement,
    /// The seed of each trial that was left out, and why.
    pub starved: Vec<(u64, String)>,
    server: String,
    changes: Vec<String>,
    /// The settings that the prediction has from the trials.
    adopted: Vec<String>,
    resolution: Time,
    columns: Vec<Metric>,
    trials: Vec<Outcome>,
    figures: Vec<JudgedMetric>,
    measured: (Title, Summary),
    predicted: (Title, Summary),
}

impl DrillReport {
    pub(crate) fn new(
        prediction: &Prediction,
        server_version: &str,
        changes: &[String],
        adopted: Vec<String>,
        seeds: Seeds,
        all: Vec<Trial>,
    ) -> DrillReport {
        let (scenario, mut trials, mut starved) = (prediction.scenario, Vec::new(), Vec::new());
        for Trial { seed, outcome, .. } in all {
            match outcome {
                Ok(outcome) => trials.push(outcome),
                Err(why) => starved.push((seed, why)),
            }
        }
        let metrics = metrics::shown(scenario);
        let sum_up = |seeds, outcomes: &[Outcome]| {
            let mut summary = Summary::new(&metrics);
            outcomes.iter().for_each(|outcome| summary.add(&metrics, outcome));
            (Title::new(scenario, Seeds { count: summary.runs, ..seeds }), summary)
        };
        let figures = prediction.judge(|metric| metrics::values(metric, &trials));
        DrillReport {
            verdict: Agreement::of(&figures, trials.len()),
            server: server_version.into(),
            changes: changes.into(),
            adopted,
            resolution: resolution::of(scenario),
            measured: sum_up(seeds, &trials),
            predicted: sum_up(prediction.seeds, &prediction.runs),
            starved,
            columns: metrics::columns(scenario),
            trials,
            figures,
        }
    }

    /// What the rows of [`DrillReport::csv`] leave unsaid: the changes, and the verdict.
    pub fn remarks(&self) -> Vec<String> {
        self.changed().chain(self.conclusion()).collect()
    }

    fn changed(&self) -> impl Iterator<Item = String> {
        let sentences = [
            ("In trials and prediction alike,", &self.changes),
            ("These depend on the machine, so the prediction has them as measured:", &self.adopted),
        ];
        let stated = sentences.into_iter().filter(|(_, parts)| !parts.is_empty());
        stated.map(|(start, parts)| format!("{start} {}.", parts.join("; ")))
    }

    /// The verdict in a sentence, and then one for each figure that differs.
    fn conclusion(&self) -> Vec<String> {
        let trials = self.trials.len();
        let verdict = match self.verdict {
            Agreement::Agree => {
                format!("The servers agree with the model, as far as {trials} trials tell.")
            }
            Agreement::Disagree => "The servers disagree with the model.".into(),
            Agreement::TooFewTrials => {
                format!("No verdict: that takes {MIN_TRIALS} usable trials, not {trials}.")
            }
        };
        let differing = self.figures.iter().filter(|figure| !figure.agrees());
        [verdict].into_iter().chain(differing.filter_map(|figure| self.evidence(figure))).collect()
    }

    fn evidence(&self, JudgedMetric { metric, tail, .. }: &JudgedMetric) -> Option<String> {
        let Tail { value, is_high, trials, runs, .. } = (*tail)?;
        let value = value
            .map(|value| metric_values(&metric.column)(metric.column.unit.scale(value as f64)));
        let what = match value {
            None => "no value".into(),
            Some(value) if is_high => format!("{value} or more"),
            Some(value) => format!("{value} or less"),
        };
        let (all, predicted) = (self.trials.len(), share(runs as u64, self.predicted.1.runs));
        let column = metric_words(&metric.column);
        Some(format!("{column}: {what} in {trials} of {all} trials, and {predicted} predicted."))
    }

    /// The findings for people.
    pub fn page(&self) -> Page {
        let (mut page, (title, measured)) = (Page::default(), &self.measured);
        page.heading(title.heading());
        page.paragraph(format!(
            "{}: {} of {} trials from seed {}, beside {} predicted runs.",
            self.server,
            measured.runs,
            self.trials.len() + self.starved.len(),
            title.seeds.first,
            separated(&self.predicted.1.runs),
        ));
        page.conclusion(self.conclusion());
        page.table(self.table());
        page.paragraph(format!(
            "A right model is called wrong in at most {} of drills. Differences within {} \
             and the gap between two writes, or within the writes of that time, are not counted.",
            percent(SIGNIFICANCE),
            self.resolution
        ));
        self.changed().for_each(|changes| page.paragraph(changes));
        for (seed, why) in &self.starved {
            page.item(format!("Left out, seed {seed} was starved: {why}."));
        }
        page
    }

    /// The same as a web page, with the spread of each judged figure that varies.
    pub fn html_page(&self) -> HtmlPage {
        let title = &self.measured.0;
        let mut html = HtmlPage::new("drill", &title.scenario, &title.description, self.page());
        for (column, sides) in self.sides().filter(|(column, _)| self.judged(column).is_some()) {
            let axis = ChartAxis::of(column);
            let row = |(label, all): (&str, Option<Statistics>)| RangeRow {
                label: label.into(),
                range: all.map(|all| Range {
                    whisker: [all.least, all.worst],
                    core: Some(all.quartiles),
                    centre: all.median,
                }),
                value: all.map_or("no value".into(), |all| axis.show(all.median)),
                ..RangeRow::default()
            };
            if sides.iter().flatten().any(|all| all.least < all.worst) {
                let rows =
                    Vec::from_iter(["measured", "predicted"].into_iter().zip(sides).map(row));
                let caption =
                    "The dot is the median. The box holds half of the runs, and the line all.";
                html.figures.push(Figure::ranges(&metric_words(column), caption, &axis, &rows));
            }
        }
        html
    }

    /// Each metric that has a value, as measured and as predicted.
    fn sides(&self) -> impl Iterator<Item = (&Column, [Option<Statistics>; 2])> {
        let both = self.measured.1.statistics().zip(self.predicted.1.statistics());
        let both = both.map(|((column, measured), (_, predicted))| (column, [measured, predicted]));
        both.filter(|(_, sides)| sides.iter().any(Option::is_some))
    }

    fn judged(&self, column: &Column) -> Option<&JudgedMetric> {
        self.figures.iter().find(|figure| figure.metric.column == *column)
    }

    fn table(&self) -> Table {
        let mut table =
            Table::new(["figure", "median", "predicted", "mean", "predicted", "verdict"]);
        for (column, sides) in self.sides() {
            let cells = |pick: fn(Statistics) -> f64| {
                sides.map(|all| all.map(pick).map_or("-".into(), metric_values(column)))
            };
            let judged = self.judged(column).filter(|_| self.verdict != Agreement::TooFewTrials);
            let agrees = judged.map(JudgedMetric::agrees);
            let verdict = agrees.map_or("", |agrees| if agrees { "agrees" } else { "DIFFERS" });
            let figures = cells(|all| all.median).into_iter().chain(cells(|all| all.mean));
            table.row([metric_words(column)].into_iter().chain(figures).chain([verdict.into()]));
            table.highlight(agrees == Some(false));
        }
        table
    }

    /// A row for each usable trial, under the header of `run`.
    pub fn csv(&self) -> String {
        let mut text = csv_header(&self.columns);
        self.trials.iter().for_each(|trial| write_csv_row(&mut text, &self.columns, trial));
        text
    }

    /// The findings for programs. `measured` and `predicted` each have the shape that `run` gives.
    pub fn json(&self) -> Value {
        let figure = |figure: &JudgedMetric| {
            json!({
                "metric": figure.metric.column.name,
                "agrees": figure.agrees(),
                "p_value": figure.p_value,
                "resolution": figure.metric.column.unit.scale(figure.resolution as f64),
            })
        };
        let starved = self.starved.iter().map(|(seed, why)| json!({ "seed": seed, "reason": why }));
        json!({
            "format_version": JSON_VERSION,
            "server": self.server,
            "verdict": self.verdict,
            "changes": self.changes,
            "measured_settings": self.adopted,
            "starved": starved.collect::<Value>(),
            "figures": self.figures.iter().map(figure).collect::<Value>(),
            "measured": run_json(&self.measured.0, &self.measured.1),
            "predicted": run_json(&self.predicted.0, &self.predicted.1),
        })
    }
}
