//! The page for a pull request.

use failsim_report::{Page, Table, counted, listed, percent, rounded};
use failsim_study::{CONFIDENCE, Change, Paired, clear_changes};

use super::cases::Case;
use super::figures::{Played, SCALE, SCREENING};
use super::verdict::{Search, Verdict};

/// The most rows in a table, unless all are asked for.
const ROWS: usize = 15;
/// The figures that are times, by the end of their names.
const TIMES: [&str; 4] = ["outage", "unavailable", "two_primaries", "latency"];

/// All that was found.
pub(super) struct Report {
    pub(super) base: String,
    pub(super) only_electors: Vec<String>,
    pub(super) runs: u64,
    pub(super) schedules: u64,
    pub(super) added: Vec<String>,
    pub(super) removed: Vec<String>,
    pub(super) edited_scenarios: Vec<String>,
    pub(super) cases: Vec<(Case, Played)>,
    pub(super) searches: Vec<(Search, [Verdict; 2])>,
}

/// A figure of a case, by name.
type Figure<'a> = (&'a Case, &'a str);

impl Report {
    pub(super) fn page(&self, wants_all: bool) -> Page {
        let mut page = Page::default();
        page.heading(format!("Behaviour compared with {}", self.base));
        for (what, names) in [
            ("Only these electors were compared", &self.only_electors),
            ("Added", &self.added),
            ("Removed", &self.removed),
            (
                "Scenarios that are new and not played, or edited and played as they were",
                &self.edited_scenarios,
            ),
        ] {
            if !names.is_empty() {
                page.item(format!("{what}: {}.", listed(names)));
            }
        }
        self.add_verdicts(&mut page);
        self.add_failures(&mut page, wants_all);
        self.add_changes(&mut page, wants_all);
        page
    }

    fn add_verdicts(&self, page: &mut Page) {
        let mut table = Table::new(["elector", "before", "after"]);
        for (search, [before, after]) in &self.searches {
            if !before.agrees_with(after) {
                let faults = if search.only_crashes { ", with crashes alone" } else { "" };
                let standby = search.standby.as_ref().map(|name| format!(" with {name}"));
                let name = format!("{}{}{faults}", search.elector, standby.unwrap_or_default());
                table.row([name, before.to_string(), after.since(before)]);
            }
        }
        let budget = counted(&self.schedules, "schedule");
        if table.rows.is_empty() {
            page.paragraph(format!("No verdict of check changed, in {budget} for each elector."));
        } else {
            page.paragraph(format!("Verdicts of check, in up to {budget}:"));
            page.table(table);
        }
    }

    fn add_failures(&self, page: &mut Page, wants_all: bool) {
        let failures = self.cases.iter().filter_map(|(case, played)| match played {
            Played::Failed(reasons) => Some((case, reasons)),
            _ => None,
        });
        let groups =
            grouped(failures, |a, b| !wants_all && a.0.elector == b.0.elector && a.1 == b.1);
        if groups.is_empty() {
            return;
        }
        let mut table = Table::new(["elector", "case", "before", "after", "more cases"]);
        for ((case, reasons), more) in groups {
            let [before, after] = reasons.each_ref().map(|why| why.as_deref().unwrap_or("plays"));
            table.row([case.elector, &case.name, before, after, &more.to_string()]);
        }
        page.paragraph("These cases could not be compared:");
        add_table(page, table, wants_all);
    }

    fn add_changes(&self, page: &mut Page, wants_all: bool) {
        let (mut figures, mut played, mut differing) = (Vec::<(Figure, Paired)>::new(), 0, 0);
        for (case, outcome) in &self.cases {
            let Played::Figures(all) = outcome else { continue };
            figures.extend(all.iter().map(|(name, paired)| ((case, name.as_str()), *paired)));
            played += 1;
            differing += usize::from(all.iter().any(|(_, paired)| !paired.is_same()));
        }
        let changes = clear_changes(&figures);
        page.paragraph(match (played, differing, changes.len()) {
            (0, ..) => "No case could be played on both sides, so no figure was compared.".into(),
            (_, 0, _) => format!(
                "No figure changed: all {played} cases gave the same runs on {} seeds.",
                self.runs / SCREENING
            ),
            (.., found) => format!(
                "{} changed beyond noise, of {} compared. Runs differ in {differing} of {played} \
                 cases, which were played on the same {} seeds on both sides.",
                if found == 0 { "No figure".into() } else { counted(&found, "figure") },
                figures.len(),
                self.runs,
            ),
        });
        if changes.is_empty() {
            return;
        }
        let is_alike = |(a, one): &(&Figure, Change), (b, other): &(&Figure, Change)| {
            let is_same_way = (one.after > one.before) == (other.after > other.before);
            !wants_all && a.0.elector == b.0.elector && a.1 == b.1 && is_same_way
        };
        let mut table = Table::new([
            "elector",
            "case",
            "figure",
            "before",
            "after",
            "change",
            "interval",
            "more cases",
        ]);
        for ((&figure, change), more) in grouped(changes, is_alike) {
            table.row(cells(figure, change).into_iter().chain([more.to_string()]));
        }
        add_table(page, table, wants_all);
        page.paragraph(format!(
            "Figures are means of a run, with the largest relative change first. All intervals hold \
             together with {} confidence. In \"more cases\" the same figure moved the same way.",
            percent(CONFIDENCE)
        ));
    }
}

/// The first of each group of items that are alike, and how many more there are.
fn grouped<T>(
    items: impl IntoIterator<Item = T>,
    is_alike: impl Fn(&T, &T) -> bool,
) -> Vec<(T, usize)> {
    let mut groups: Vec<(T, usize)> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|(first, _)| is_alike(first, &item)) {
            Some((_, more)) => *more += 1,
            None => groups.push((item, 0)),
        }
    }
    groups
}

/// Adds a table whose first column is the elector, and says whose rows were cut off.
fn add_table(page: &mut Page, mut table: Table, wants_all: bool) {
    let rest =
        table.rows.split_off(table.rows.len().min(if wants_all { usize::MAX } else { ROWS }));
    page.table(table);
    if !rest.is_empty() {
        let electors = grouped(rest.iter().map(|row| row[0].clone()), String::eq);
        let electors = Vec::from_iter(electors.into_iter().map(|(name, _)| name));
        let rows = counted(&rest.len(), "more row");
        page.paragraph(format!("Add --all for {rows}, of {}.", listed(&electors)));
    }
}

fn cells((case, name): Figure, change: Change) -> [String; 7] {
    let (unit, factor) = match name {
        "never_recovered" => (" (%)", 100.0),
        _ if !TIMES.iter().any(|time| name.ends_with(time)) => ("", 1.0),
        _ if case.document.states("round") => (" (rounds)", 1.0),
        _ => (" (ms)", 1.0),
    };
    let plain = |value: f64| rounded(value * factor / SCALE);
    let signed = |value: f64| format!("{}{}", if value > 0.0 { "+" } else { "" }, plain(value));
    [
        case.elector.into(),
        case.name.clone(),
        format!("{name}{unit}"),
        plain(change.before),
        plain(change.after),
        signed(change.difference.value),
        format!("{} to {}", signed(change.difference.low), signed(change.difference.high)),
    ]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use failsim_core::Document;
    use failsim_report::Markup;

    use super::*;

    /// A case in which an outage of 100 ms has this length in every run.
    fn case(elector: &'static str, name: &str, after: u64) -> (Case, Played) {
        let mut paired = Paired::default();
        (0..1000).for_each(|_| paired.add(Some(100_000), Some(after * 1000)));
        let case = Case { elector, name: name.into(), document: Document::parse("", "").unwrap() };
        (case, Played::Figures(vec![("outage".into(), paired)]))
    }

    fn report(cases: Vec<(Case, Played)>, verdicts: [Verdict; 2]) -> Report {
        Report {
            base: "abc".into(),
            only_electors: vec![],
            runs: 1000,
            schedules: 10,
            added: vec!["elector ring".into()],
            removed: vec![],
            edited_scenarios: vec![],
            cases,
            searches: vec![(
                Search { elector: "a".into(), standby: None, only_crashes: false },
                verdicts,
            )],
        }
    }

    fn text(report: &Report, wants_all: bool) -> String {
        let page = report.page(wants_all).render(Markup::Markdown);
        page.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn broken(properties: &[(&str, u64)]) -> Verdict {
        Verdict::Broken(BTreeMap::from_iter(properties.iter().map(|&(name, at)| (name.into(), at))))
    }

    fn holds(properties: &[&str]) -> Verdict {
        Verdict::Holds(properties.iter().map(|&name| name.into()).collect())
    }

    #[test]
    fn a_property_that_is_no_longer_checked_shows_and_a_new_one_does_not() {
        let page = |before, after| text(&report(vec![], [holds(before), holds(after)]), false);
        let (one, two): (&[_], &[_]) = (&["agreement"], &["agreement", "one-primary"]);
        assert!(page(two, one).contains("| a | holds | no longer checks one-primary |"));
        assert!(page(one, two).contains("No verdict of check changed"));
    }

    #[test]
    fn like_changes_share_a_row_and_the_largest_comes_first() {
        let cases = vec![case("a", "x", 110), case("a", "y", 200), case("a", "z", 90)];
        let report = report(cases, [holds(&[]), holds(&[])]);
        let page = text(&report, false);
        let rows = "| a | y | outage (ms) | 100 | 200 | +100 | +99.52 to +100.5 | 1 | | a | z |";
        assert!(page.contains(rows) && !page.contains("| x |"), "{page}");
        assert!(page.contains("Added: elector ring.") && text(&report, true).contains("| x |"));
    }

    #[test]
    fn a_new_breach_shows_beside_an_old_one_but_the_luck_of_the_search_does_not() {
        let page = |after| text(&report(vec![], [broken(&[("recovery", 5)]), after]), false);
        assert!(page(broken(&[("recovery", 9)])).contains("No verdict of check changed"));
        let both = page(broken(&[("recovery", 5), ("agreement", 7)]));
        assert!(both.contains("breaks agreement (schedule 7) and recovery"), "{both}");
        assert!(both.contains("no figure was compared"), "{both}");
    }

    #[test]
    fn a_case_that_no_longer_plays_is_listed() {
        let failed = (case("a", "x", 0).0, Played::Failed([None, Some("panicked".into())]));
        let page = text(&report(vec![failed], [holds(&[]), holds(&[])]), false);
        assert!(page.contains("| a | x | plays | panicked |"), "{page}");
    }
}
