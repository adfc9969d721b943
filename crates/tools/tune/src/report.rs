//! A search's result, for people and for programs.

use failsim_availability::{as_availability, availability};
use failsim_catalogue::{procedure_json, procedure_lines, write_before_and_after, write_procedure};
use failsim_cluster::{ClientSettings, keys};
use failsim_report::{JSON_VERSION, Page, Table, counted, listed, rounded};
use failsim_study::Interval;
use failsim_system::Topic;
use serde_json::{Value, json};

use crate::advice::Advice;
use crate::cost::{DOWNTIME, YearlyCost};
use crate::steps::Steps;
use crate::tuning::Tuning;

const FIGURES: [&str; 3] = ["downtime (s)", "false failovers", "lost writes"];
/// `outage_s` is the downtime.
const COSTS: [&str; 5] =
    ["outage_s", "false_failovers", "lost_writes", "never_recovered", "emptied"];

impl Tuning {
    /// The front, the present settings, and any advice.
    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.heading(format!(
            "{}: the cost of an average year under {} settings",
            self.search.name(),
            self.tried.len()
        ));
        page.paragraph(
            "Listed are those that no other setting beats in one cost without being \
                        worse in another. Each figure has its 95% interval.",
        );
        let mut table = Table::new(FIGURES.into_iter().chain(["changes"]));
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
                _ => candidate.brief(),
            };
            table.row(cost.in_words().into_iter().chain([changes]));
        }
        page.table(table);
        self.write_unsafe(&mut page);
        self.write_advice(&mut page);
        page.heading("Assumed");
        page.paragraph(self.assumptions());
        page
    }

    fn write_unsafe(&self, page: &mut Page) {
        let mut faults: Vec<_> = self
            .tried
            .iter()
            .filter_map(|(candidate, _)| candidate.dead_end)
            .map(String::from)
            .collect();
        let settings = counted(&faults.len(), "setting");
        faults.sort();
        faults.dedup();
        if !faults.is_empty() {
            page.paragraph(format!(
                "Left out: {settings} under which writes never resume after {}. The present ones \
                 survive that.",
                faults.join(" or ")
            ));
        }
        let now = self.baseline.rows.iter().filter(|row| row.has_unrecovered_run());
        let now: Vec<_> = now.map(|row| row.fault.name.to_owned()).collect();
        if !now.is_empty() {
            page.paragraph(format!(
                "Under the present settings, writes may never resume after {}. The events of this year \
                 all pass, so its figures need not show that.{}",
                listed(&now),
                if self.search.files.is_some() { " Run `failsim audit` first." } else { "" }
            ));
        }
    }

    pub(crate) fn verdict(&self, advice: &Advice) -> &'static str {
        match advice.choice {
            _ if self.search.limits.is_open(&advice.confirmed) => "Too close to call. The nearest",
            _ if !self.search.limits.are_met_by(&advice.confirmed) => {
                "No setting meets the limits. The nearest"
            }
            _ if !advice.caveats.is_empty() => {
                "The limits cannot be said to hold. As far as the figures go"
            }
            0 => "The limits are met already",
            _ => "Recommended",
        }
    }

    fn write_advice(&self, page: &mut Page) {
        let Some(advice) = &self.advice else {
            return page.paragraph(
                "For a recommendation, give --availability, --max-outage, \
                --max-false-failovers or --max-lost-writes.",
            );
        };
        page.heading(self.verdict(advice));
        page.paragraph(match advice.choice {
            0 => "No change. An average year, on fresh seeds:".into(),
            choice => format!("{}. An average year, on fresh seeds:", self.tried[choice].0.brief()),
        });
        page.table(self.year_table(advice));

        advice.caveats.iter().for_each(|caveat| page.item(caveat));
        if advice.choice == 0 {
            return;
        }
        page.heading("The audit's faults");
        write_before_and_after(page, &advice.rows, &self.tried[advice.choice].0.cluster);
        let Steps { procedure, keys } = self.steps(advice.choice);
        if let Some((files, procedure)) = self.search.files.as_ref().zip(procedure) {
            write_procedure(page, &procedure, &files.cluster.system.info().words);
        }
        if !keys.is_empty() {
            page.paragraph(if self.search.files.is_some() {
                "No config line sets these keys of the scenario:"
            } else {
                "In the scenario:"
            });
            page.code(keys);
        }
    }

    fn year_table(&self, Advice { choice, confirmed, present, .. }: &Advice) -> Table {
        let limits = &self.search.limits;
        let after = (*choice != 0).then_some("after");
        let mut table = Table::new(["", "now"].into_iter().chain(after).chain(["limit", ""]));
        for (figure, name) in FIGURES.into_iter().enumerate() {
            let limit = limits.each()[figure];
            let remarks = [
                (confirmed.is_worse_than(present, figure), "the price"),
                (limits.is_close(confirmed, figure), "within noise of the limit"),
                (limit.is_some_and(|limit| confirmed.weights()[figure] > limit), "over the limit"),
            ];
            let remarks: Vec<_> =
                remarks.into_iter().filter_map(|(holds, remark)| holds.then_some(remark)).collect();
            let costs = [present]
                .into_iter()
                .chain(after.map(|_| confirmed))
                .map(|cost| cost.in_words()[figure].clone());
            let rest = [limit.map(rounded).unwrap_or_default(), remarks.join(", ")];
            table.row([name.to_owned()].into_iter().chain(costs).chain(rest));
        }
        let available =
            |cost: &YearlyCost| cost.downtime().map_or("unknown".into(), as_availability);
        let costs = [present].into_iter().chain(after.map(|_| confirmed)).map(available);
        let limit = limits.availability.map(|target| target.to_string()).unwrap_or_default();
        table.row(["availability".into()].into_iter().chain(costs).chain([limit, String::new()]));
        table
    }

    fn assumptions(&self) -> String {
        let ClientSettings { kind, writes_per_second: rate, .. } =
            self.search.cluster.base().plan().clients[0];
        let [kind_flag, rate_flag] = match self.search.files {
            Some(_) => ["--client", "--writes-per-second"].map(String::from),
            None => [keys::CLIENT_KIND.path(), keys::WRITE_RATE.path()]
                .map(|key| format!("--set {key}")),
        };
        let files = self.search.files.as_ref();
        let is_measured = files.is_some_and(|files| files.assumptions.is_measured(&rate_flag));
        let measured = if is_measured { ", measured" } else { "" };
        let guesses = self.search.files.iter().flat_map(|files| files.deployment.guesses());
        let surroundings = self.search.files.iter().flat_map(|files| {
            let own = files.deployment.assumed(files.cluster.scenario()).into_iter();
            let all =
                own.filter(|own| own.topic == Topic::Zones).chain(files.cluster.surroundings());
            all.map(|assumed| files.assumptions.labelled(assumed))
        });
        let surroundings: String = surroundings.map(|assumed| format!("; {assumed}")).collect();
        let library =
            self.search.files.as_ref().and_then(|files| files.assumptions.client.library());
        let client = library.map_or(format!("a {} client", kind.name()), |library| {
            format!("a client on {}", library.title())
        });
        format!(
            "{}; {client} ({kind_flag}) that writes {rate} times a second{measured} ({rate_flag}){surroundings}.{}",
            self.search.rates.of(&self.search.cluster).describe(self.search.cluster.has_zones()),
            guesses.map(|guess| format!(" {}", guess.assumed)).collect::<String>()
        )
    }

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
        json!({
            "format_version": JSON_VERSION,
            "assumptions": self.assumptions(),
            "advice": advice,
            "settings": (0..self.tried.len()).map(setting).collect::<Value>(),
        })
    }
}

impl YearlyCost {
    /// In seconds, unless it has no bound.
    fn downtime(&self) -> Option<f64> {
        (self.endless == 0.0).then_some(self.figures[DOWNTIME].value)
    }

    /// In the order of [`COSTS`]. A figure without a bound has no value.
    fn all(&self) -> impl Iterator<Item = Option<Interval>> {
        let figures = self.figures.into_iter().zip(self.boundless());
        let figures = figures.map(|(figure, times)| (times == 0.0).then_some(figure));
        figures.chain([self.dead_ends, self.wipes].map(Some))
    }

    /// Each figure with its error, or else how often it has no bound.
    fn in_words(&self) -> [String; 3] {
        [0, 1, 2].map(|cost| match self.boundless()[cost] {
            0.0 => with_error(self.figures[cost]),
            times => format!("{}, {} times", ["endless", "", "all"][cost], rounded(times)),
        })
    }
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
