//! A search's result, for people and for programs.

use failsim_report::{JSON_VERSION, Page, Table, rounded};
use failsim_study::Interval;
use serde_json::{Value, json};

use crate::cost::YearlyCost;
use crate::space::Candidate;
use crate::{Advice, Hazards, Tuning};

const COSTS: [&str; 5] =
    ["outage_s", "false_failovers", "lost_writes", "never_recovered", "emptied"];

impl Tuning {
    /// The front, the present settings, and any advice.
    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.heading(format!(
            "{}: the cost of an average year under {} settings",
            self.request.name(),
            self.tried.len()
        ));
        page.paragraph("Listed are those that no other setting beats in one cost without being worse in another. Each figure has its 95% interval.");
        let mut table = Table::new(["outage (s)", "false failovers", "lost writes", "changes"]);
        let mut shown = self.front.clone();
        let outage = |index: usize| self.tried[index].1.weights()[0];
        for also in [0].into_iter().chain(self.advice.as_ref().map(|advice| advice.choice)) {
            if !shown.contains(&also) {
                shown.insert(shown.partition_point(|&index| outage(index) <= outage(also)), also);
            }
        }
        for index in shown {
            let (candidate, cost) = &self.tried[index];
            let changes = match index {
                0 if self.front.contains(&0) => "none: the present settings".into(),
                0 => "none: the present settings, which others beat".into(),
                _ => brief(candidate),
            };
            table.row(cost.told().into_iter().chain([changes]));
        }
        page.table(table);
        self.write_advice(&mut page);
        page.heading("Assumed");
        page.paragraph(self.assumptions());
        page
    }

    fn write_advice(&self, page: &mut Page) {
        let Some(Advice { choice, confirmed, meets_limits }) = &self.advice else {
            return page.paragraph("For a recommendation, give --max-outage, --max-false-failovers or --max-lost-writes.");
        };
        page.heading(if *meets_limits {
            "Recommended"
        } else {
            "No setting meets the limits. The nearest"
        });
        let names = ["outage (s)", "false failovers", "lost writes"];
        let (told, weights) = (confirmed.told(), confirmed.weights());
        let figures = [0, 1, 2].map(|cost| {
            let verdict = match self.request.limits.each()[cost] {
                Some(limit) if weights[cost] > limit => {
                    format!(" (over the limit of {})", rounded(limit))
                }
                Some(limit) if confirmed.figures[cost].high > limit => {
                    format!(" (within noise of the limit of {})", rounded(limit))
                }
                _ => String::new(),
            };
            format!("{}: {}{verdict}", names[cost], told[cost])
        });
        page.paragraph(format!(
            "{}A year on fresh seeds has {}. The present settings have {}.",
            if *meets_limits { "This leaves most room under the limits. " } else { "" },
            figures.join("; "),
            self.tried[0].1.told().join("; ")
        ));
        match self.lines(*choice) {
            lines if lines.is_empty() => page.paragraph("These are the present settings."),
            lines => page.code(lines),
        }
    }

    fn lines(&self, choice: usize) -> Vec<String> {
        let line = |(key, value): &(String, String)| {
            let in_config =
                self.request.deployment.as_ref().and_then(|files| files.config_line(key, value));
            let is_literal =
                value.parse::<f64>().is_ok() || value.starts_with(['\'', '"', '[', '{']);
            in_config.unwrap_or_else(|| {
                if is_literal { format!("{key} = {value}") } else { format!("{key} = {value:?}") }
            })
        };
        self.tried[choice].0.changes.iter().map(line).collect()
    }

    fn assumptions(&self) -> String {
        let Hazards { crashes, stalls, partitions } = &self.request.hazards;
        let hazards = [("crashes", crashes), ("stalls", stalls), ("partitions", partitions)].map(
            |(name, hazard)| {
                format!(
                    "{} {name} a year (--{name}-per-year) lasting {} ({})",
                    hazard.per_year, hazard.description, hazard.flag
                )
            },
        );
        let document = &self.request.document;
        let kind = document.get("clients.0.kind").unwrap_or("following".to_owned());
        let rate = document.get("clients.0.writes_per_second").unwrap_or(100.0);
        let (kind_flag, rate_flag) = match self.request.deployment {
            Some(_) => ("--client", "--writes-per-second"),
            None => ("--set clients.0.kind", "--set clients.0.writes_per_second"),
        };
        format!(
            "{}; a {kind} client ({kind_flag}) that writes {rate} times a second ({rate_flag}).",
            hazards.join("; ")
        )
    }

    /// A row of unrounded figures for every setting tried, the present one first.
    pub fn rows(&self) -> Table {
        let figures =
            COSTS.iter().flat_map(|name| ["", "_low", "_high"].map(|end| format!("{name}{end}")));
        let mut table = Table::new(
            ["changes", "on_front", "advice"].map(String::from).into_iter().chain(figures),
        );
        for (index, (candidate, cost)) in self.tried.iter().enumerate() {
            let changes: Vec<_> =
                candidate.changes.iter().map(|(key, value)| format!("{key}={value}")).collect();
            let cells =
                |figure: Interval| [figure.value, figure.low, figure.high].map(|n| n.to_string());
            let figures = cost.all().flat_map(|figure| figure.map(cells).unwrap_or_default());
            let advice = self.advice.as_ref().filter(|advice| advice.choice == index);
            let advice = advice
                .map_or("", |advice| if advice.meets_limits { "recommended" } else { "nearest" });
            let head = [changes.join(" "), self.front.contains(&index).to_string(), advice.into()];
            table.row(head.into_iter().chain(figures));
        }
        table
    }

    /// Everything, for programs. The first setting is the present one.
    pub fn json(&self) -> Value {
        let cost = |cost: &YearlyCost| {
            COSTS.into_iter().zip(cost.all().map(|figure| json!(figure))).collect::<Value>()
        };
        let changes = |index: usize| self.tried[index].0.changes.iter().cloned().collect::<Value>();
        let setting = |index| json!({ "changes": changes(index), "on_front": self.front.contains(&index), "per_year": cost(&self.tried[index].1) });
        let advice = self.advice.as_ref().map(|advice| {
            json!({
                "meets_limits": advice.meets_limits,
                "changes": changes(advice.choice),
                "lines": self.lines(advice.choice),
                "per_year_on_fresh_seeds": cost(&advice.confirmed),
            })
        });
        json!({
            "format_version": JSON_VERSION,
            "assumptions": self.assumptions(),
            "advice": advice,
            "settings": (0..self.tried.len()).map(setting).collect::<Value>(),
        })
    }
}

impl YearlyCost {
    /// In the order of [`COSTS`]. A figure without a bound has no value.
    fn all(&self) -> impl Iterator<Item = Option<Interval>> {
        let figures = self.figures.into_iter().zip(self.boundless());
        let figures = figures.map(|(figure, times)| (times == 0.0).then_some(figure));
        figures.chain([self.dead_ends, self.wipes].map(Some))
    }

    /// Each figure with its error, or else how often it has no bound.
    fn told(&self) -> [String; 3] {
        [0, 1, 2].map(|cost| match self.boundless()[cost] {
            0.0 => with_error(self.figures[cost]),
            times => format!("{}, {} times", ["endless", "", "all"][cost], rounded(times)),
        })
    }
}

/// The changes by the last parts of their keys.
pub(crate) fn brief(candidate: &Candidate) -> String {
    let change = |(key, value): &(String, String)| {
        format!("{}={value}", key.trim_end_matches(".kind").rsplit('.').next().unwrap_or(key))
    };
    candidate.changes.iter().map(change).collect::<Vec<_>>().join(" ")
}

fn with_error(figure: Interval) -> String {
    match figure {
        Interval { value: 0.0, high: 0.0, .. } => "none seen".into(),
        // Runs that are too few, or that happen to agree, say nothing of the error.
        Interval { value, high, .. } if high == value || high.is_infinite() => rounded(value),
        Interval { value: 0.0, high, .. } => format!("<{}", rounded(high)),
        Interval { value, high, .. } => format!("{} ± {}", rounded(value), rounded(high - value)),
    }
}
