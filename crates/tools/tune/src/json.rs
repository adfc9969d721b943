//! A search's result for programs.

use failsim_availability::availability;
use failsim_catalogue::{procedure_json, procedure_lines};
use failsim_report::{JSON_VERSION, Table};
use failsim_study::Interval;
use serde_json::{Value, json};

use crate::cost::YearlyCost;
use crate::steps::Steps;
use crate::tuning::Tuning;

/// `outage_s` is the downtime.
const COSTS: [&str; 5] =
    ["outage_s", "false_failovers", "lost_writes", "never_recovered", "emptied"];

impl Tuning {
    /// A row of unrounded figures for every setting tried, the present one first.
    pub fn rows(&self) -> Table {
        let figures =
            COSTS.iter().flat_map(|name| ["", "_low", "_high"].map(|end| format!("{name}{end}")));
        let mut table = Table::new(
            ["changes", "on_front", "advice"]
                .map(String::from)
                .into_iter()
                .chain(figures)
                .chain(["never_recovers_from".into()]),
        );
        for (index, (candidate, cost)) in self.tried.iter().enumerate() {
            let changes: Vec<_> =
                candidate.changes.iter().map(|(key, value)| format!("{key}={value}")).collect();
            let cells =
                |figure: Interval| [figure.value, figure.low, figure.high].map(|n| n.to_string());
            let figures = cost.all().flat_map(|figure| figure.map(cells).unwrap_or_default());
            let advice = self.advice.as_ref().filter(|advice| advice.choice == index);
            let advice =
                advice.map_or("", |_| if self.meets_limits() { "recommended" } else { "nearest" });
            let head = [changes.join(" "), self.front.contains(&index).to_string(), advice.into()];
            table.row(
                head.into_iter()
                    .chain(figures)
                    .chain([candidate.dead_end.unwrap_or_default().into()]),
            );
        }
        table
    }

    /// Everything, for programs. The first setting is the present one.
    pub fn json(&self) -> Value {
        let cost = |cost: &YearlyCost| {
            let mut all: Value =
                COSTS.into_iter().zip(cost.all().map(|figure| json!(figure))).collect();
            all["downtime_s"] = all["outage_s"].clone();
            all["availability"] = json!(cost.all().next().flatten().map(availability));
            all
        };
        let changes = |index: usize| self.tried[index].0.changes.iter().cloned().collect::<Value>();
        let setting = |index| {
            json!({
                "changes": changes(index),
                "on_front": self.front.contains(&index),
                "per_year": cost(&self.tried[index].1),
                "never_recovers_from": self.tried[index].0.dead_end,
            })
        };
        let advice = self.advice.as_ref().map(|advice| {
            let Steps { procedure, keys } = self.steps(advice.choice);
            let lines: Vec<_> = procedure.iter().flat_map(procedure_lines).chain(keys).collect();
            let prices =
                (0..3).filter(|&figure| advice.confirmed.is_worse_than(&advice.present, figure));
            json!({
                "meets_limits": self.meets_limits(),
                "changes": changes(advice.choice),
                "lines": lines,
                "plan": procedure.as_ref().map(procedure_json),
                "per_year_on_fresh_seeds": cost(&advice.confirmed),
                "present_on_fresh_seeds": cost(&advice.present),
                "prices": prices.map(|figure| COSTS[figure]).collect::<Value>(),
                "doubts": advice.caveats,
            })
        });
        let assumed =
            Vec::from_iter(self.assumed().iter().map(ToString::to_string)).join("; ") + ".";
        let assumptions = Vec::from_iter([assumed].into_iter().chain(self.guesses())).join(" ");
        json!({
            "format_version": JSON_VERSION,
            "assumptions": assumptions,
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
}
