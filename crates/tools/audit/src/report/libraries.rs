//! The table of client libraries, and the finding that names their cures.

use failsim_catalogue::{Effect, Measure};
use failsim_report::{Page, Table, listed};

use crate::audit::Audit;
use crate::libraries::{COLUMNS, LibraryAdvice, LibraryCost};

impl Audit {
    /// If one library is assumed, the first table is already about it.
    pub(super) fn write_libraries(&self, page: &mut Page) {
        if let Some(chosen) = self.model.assumptions.client.library() {
            if !chosen.is_measured {
                page.item(format!(
                    "The model of {} follows its source, and is unmeasured.",
                    chosen.release
                ));
            }
            return;
        }
        let Some(first) = self.libraries.first() else { return };
        page.heading("What a client library would feel at its defaults");
        page.paragraph(
            "Times are outages, at the median unless marked p99. Counts are the mean of writes lost. \
             For the whole audit of one library, give --client NAME.",
        );
        let is_played =
            |(fault, _): &&(&str, _)| first.rows.iter().any(|row| row.fault.name == *fault);
        let columns: Vec<_> = COLUMNS.iter().filter(is_played).collect();
        let heading = |&&(fault, measure): &&(&'static str, _)| match measure {
            Measure::WorstOutage => "p99",
            _ => fault,
        };
        let mut table = Table::new(["client"].into_iter().chain(columns.iter().map(heading)));
        for LibraryCost { library, rows, .. } in &self.libraries {
            let cell = |&&(fault, measure): &&(&str, _)| {
                Some(rows.iter().find(|row| row.fault.name == fault)?.cell(measure))
            };
            let name = format!("{}{}", library.name, library.caveat());
            table.row([name].into_iter().chain(columns.iter().filter_map(cell)));
        }
        page.table(table);
    }

    pub(super) fn write_library_finding(&self, page: &mut Page) {
        let has_news = |cost: &&LibraryCost| cost.advice.is_some() || !cost.uncured.is_empty();
        for (index, cost) in self.libraries.iter().filter(has_news).enumerate() {
            if index == 0 {
                page.item(
                    "A client library's defaults add to the cost. Change the application as below, \
                     but keep any timeout above its slowest command.",
                );
            }
            page.detail(cost.finding());
            if let Some(advice) = &cost.advice {
                page.code(advice.cure.option.lines().map(String::from).collect());
            }
        }
    }
}

impl LibraryCost {
    fn finding(&self) -> String {
        let change = |[figure, before, after]: [String; 3]| format!("{figure} {before} to {after}");
        let mut words = format!("{}:", self.library.title());
        if let Some(LibraryAdvice { cure, gains, prices }) = &self.advice {
            words += &format!(" {}.", examples(gains, change));
            if !prices.is_empty() {
                words += &format!(" Its price: {}.", examples(prices, change));
            }
            if !cure.is_tried {
                words += " Not tried on real servers.";
            }
        }
        if !self.uncured.is_empty() {
            let left = examples(&self.uncured, |[figure, _, after]| format!("{figure} {after}"));
            let opening =
                if self.advice.is_some() { "It leaves" } else { "No cure is offered for" };
            words += &format!(" {opening} {left}.");
        }
        if let Some(assumption) = self.library.assumption {
            words += &format!(" {assumption}");
        }
        words
    }
}

/// One example of each kind of harm says more than two of the same.
fn examples(effects: &[Effect], show: fn([String; 3]) -> String) -> String {
    let mut shown: Vec<_> = effects.iter().collect();
    shown.dedup_by_key(|effect| effect.measure);
    let in_words = |effect: &Effect| format!("{} {}", effect.fault, show(effect.in_words()));
    listed(&shown.into_iter().take(2).map(in_words).collect::<Vec<_>>())
}
