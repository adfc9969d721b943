//! A search's result for people.

use failsim_availability::as_availability;
use failsim_catalogue::{Model, assumptions_table, write_before_and_after, write_procedure};
use failsim_cluster::{ClientSettings, keys};
use failsim_report::{Page, Table, counted, listed, separated};
use failsim_system::{Assumed, Basis, Topic};

use crate::advice::Advice;
use crate::cost::YearlyCost;
use crate::search::Search;
use crate::steps::Steps;
use crate::tuning::Tuning;
use crate::words::FIGURES;

impl Tuning {
    /// The front, the present settings, and any advice.
    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.heading(format!("{}: the cost of an average year", self.search.name()));
        page.paragraph(format!(
            "{} tried. After a ± stands the 95% interval.",
            counted(&self.tried.len(), "setting")
        ));
        page.conclusion(self.conclusion());
        self.write_advice(&mut page);
        page.heading("The best settings");
        page.paragraph(
            "No other setting beats one of these in some cost without being worse in another.",
        );
        page.table(self.front_table());
        self.write_unsafe(&mut page);
        page.heading("Assumed");
        page.table(assumptions_table(self.assumed()));
        self.guesses().for_each(|guess| page.item(guess));
        page
    }

    fn front_table(&self) -> Table {
        let mut table = Table::new(FIGURES.map(|(name, _)| name).into_iter().chain(["changes"]));
        let mut shown = self.front.clone();
        let outage = |index: usize| self.cost(index).weights()[0];
        for also in [0].into_iter().chain(self.advice.as_ref().map(|advice| advice.choice)) {
            if !shown.contains(&also) {
                shown.push(also);
            }
        }
        shown.sort_by(|&a, &b| outage(a).total_cmp(&outage(b)));
        for index in shown {
            let changes = match index {
                0 if self.front.contains(&0) => "none: the present settings".into(),
                0 => "none: the present settings, which others beat".into(),
                _ => self.tried[index].0.brief(),
            };
            let cost = self.cost(index);
            table.row(cost.cells().into_iter().chain([changes]));
            table.highlight(cost.boundless() != [0.0; 3]);
        }
        table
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

    fn write_advice(&self, page: &mut Page) {
        let Some(advice) = &self.advice else { return };
        page.heading("An average year, on fresh seeds");
        page.table(self.year_table(advice));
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
        for (figure, (name, show)) in FIGURES.into_iter().enumerate() {
            let limit = limits.each()[figure];
            let remarks = [
                (confirmed.is_worse_than(present, figure), "the price"),
                (limits.is_close(confirmed, figure), "within noise of the limit"),
                (limit.is_some_and(|limit| confirmed.weights()[figure] > limit), "over the limit"),
            ];
            let is_at_risk = remarks[1..].iter().any(|&(holds, _)| holds);
            let remarks: Vec<_> =
                remarks.into_iter().filter_map(|(holds, remark)| holds.then_some(remark)).collect();
            let costs = [present]
                .into_iter()
                .chain(after.map(|_| confirmed))
                .map(|cost| cost.cells()[figure].clone());
            let rest = [limit.map(show).unwrap_or_default(), remarks.join(", ")];
            table.row([name.to_owned()].into_iter().chain(costs).chain(rest));
            table.highlight(is_at_risk);
        }
        let available =
            |cost: &YearlyCost| cost.downtime().map_or("unknown".into(), as_availability);
        let costs = [present].into_iter().chain(after.map(|_| confirmed)).map(available);
        let limit = limits.availability.map(|target| target.to_string()).unwrap_or_default();
        table.row(["availability".into()].into_iter().chain(costs).chain([limit, String::new()]));
        table
    }

    /// The rates of the year, and what no file says of the cluster.
    pub(crate) fn assumed(&self) -> Vec<Assumed> {
        let Search { cluster, files, rates, .. } = &self.search;
        let of_scenario = || {
            let ClientSettings { kind, writes_per_second, .. } = cluster.base().plan().clients[0];
            let rate = format!("{} a second", separated(&writes_per_second));
            let all = [
                ("write rate", rate, keys::WRITE_RATE.path()),
                ("client", kind.name().into(), keys::CLIENT_KIND.path()),
            ];
            let assumed = |(what, value, key)| Assumed {
                basis: if cluster.base().document.states(key) {
                    Basis::Typed
                } else {
                    Basis::Default
                },
                ..Assumed::new(Topic::Client, what, value, format!("--set {key}"))
            };
            all.map(assumed).into()
        };
        let mut all = files.as_ref().map_or_else(of_scenario, Model::assumed);
        // The lengths of crashes take its place.
        all.retain(|assumed| assumed.flag != "--restart-time");
        all.extend(rates.of(cluster).assumed(cluster.has_zones()));
        all
    }

    pub(crate) fn guesses(&self) -> impl Iterator<Item = String> {
        let guesses = self.search.files.iter().flat_map(|files| files.deployment.guesses());
        guesses.map(|guess| guess.assumed)
    }
}
