//! A diff as text: the conclusion, and then only what has changed.

use failsim_report::{Page, Table};

use super::{SIDES, direction};
use crate::comparison::Comparison;
use crate::diff::Diff;
use crate::judge::{Findings, OneSided};
use crate::movement::Movement;
use crate::problems::{Problem, ProblemKind, Status};
use crate::spares::Spare;
use crate::years::Years;

/// The most lines of the files that are quoted for one conflict.
const MOST_EVIDENCE: usize = 4;

const LONGEST_VALUE: usize = 100;

impl Diff {
    /// The result for people.
    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.heading(self.conclusion());
        self.write_details(&mut page);
        page
    }

    pub(super) fn write_details(&self, page: &mut Page) {
        let has_several = self.comparisons.len() + self.added.len() + self.removed.len() > 1;
        for comparison in &self.comparisons {
            if has_several {
                page.heading(&comparison.name);
            }
            comparison.write(page);
        }
        for (name, problems) in &self.added {
            page.heading(name);
            page.paragraph("It was added, so there is nothing to compare it with. Audit it.");
            write_problems(page, problems);
        }
        for name in &self.removed {
            page.heading(name);
            page.paragraph("It was removed, so nothing will fail it over any more.");
        }
    }
}

impl Comparison {
    fn write(&self, page: &mut Page) {
        let Findings { changes, unsettled, one_sided } = &self.findings;
        self.write_settings(page);
        write_problems(page, &self.problems);
        self.guesses.iter().for_each(|guess| page.item(guess));
        write_changes(page, changes);
        write_spares(page, &self.spares);
        for OneSided { title, side, cost, .. } in one_sided {
            let side = SIDES[*side];
            page.item(format!("{title} can happen only on the {side} side, at this cost: {cost}."));
        }
        for movement in unsettled {
            let ([old, new], Movement { title, shift, .. }) = (movement.values(), movement);
            page.item(format!(
                "Too close to call in {title}: `{}` went from {old} to {new} in {} runs. Raise --runs \
                 to settle it.",
                movement.name(),
                shift.runs
            ));
        }
        self.years.iter().for_each(|years| years.write(page));
        let year = self.years.as_ref().map(Years::assumptions);
        let key = "Times and writes are medians, unless they say otherwise.";
        let remarks = self.remarks.iter().chain([&self.effort]).map(String::as_str);
        let remarks = remarks.chain((!changes.is_empty()).then_some(key)).chain(year.as_deref());
        page.paragraph(Vec::from_iter(remarks).join(" "));
    }

    fn write_settings(&self, page: &mut Page) {
        if self.settings.is_empty() {
            return page.paragraph("No setting that is simulated differs.");
        }
        let mut table = Table::new(["setting", "old", "new"]);
        for setting in &self.settings {
            let values = setting.values.iter().map(|value| match value.as_deref() {
                // JSON has it whole.
                Some(long) if long.len() > LONGEST_VALUE => "a long list",
                value => value.unwrap_or("not set"),
            });
            table.row([setting.key.as_str()].into_iter().chain(values));
        }
        page.table(table);
    }
}

fn write_problems(page: &mut Page, problems: &[Problem]) {
    for Problem { kind, status, text, evidence, .. } in problems {
        let label = match (kind, status) {
            (ProblemKind::Conflict, Status::New) => "New conflict",
            (ProblemKind::Conflict, Status::Kept) => continue,
            (ProblemKind::Unjudged, Status::New) => "The new side cannot be judged",
            (ProblemKind::Unjudged, Status::Kept) => "Neither side can be judged",
            (_, Status::Cured) => "Cured",
        };
        page.item(format!("{label}: {text}"));
        if *status == Status::New {
            evidence.iter().take(MOST_EVIDENCE).for_each(|line| page.detail(line));
        }
    }
}

fn write_spares(page: &mut Page, spares: &[Spare]) {
    let mut table = Table::new(["change", "to spare", "old", "new"]);
    for spare in spares {
        let names = [direction(spare.is_worse()).into(), spare.title.clone()];
        table.row(names.into_iter().chain(spare.counts.map(|count| count.to_string())));
        table.highlight(spare.is_worse());
    }
    if !spares.is_empty() {
        page.table(table);
    }
}

/// What is worse comes first, and of that, what is grave.
fn write_changes(page: &mut Page, changes: &[Movement]) {
    let mut changes = Vec::from_iter(changes);
    changes.sort_by_key(|change| (!change.is_worse(), !change.is_grave()));
    let has_cases = changes.iter().any(|change| change.case.is_some());
    let header = ["change", "fault", "figure", "old", "new"].into_iter();
    let mut table = Table::new(header.chain(has_cases.then_some("with")));
    for change in &changes {
        let names = [direction(change.is_worse()).into(), change.title.clone(), change.name()];
        let case = has_cases.then(|| change.case.clone().unwrap_or_default());
        table.row(names.into_iter().chain(change.values()).chain(case));
        table.highlight(change.is_worse());
    }
    if !changes.is_empty() {
        page.table(table);
    }
}
