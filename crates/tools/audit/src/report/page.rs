//! An audit as text.

use std::collections::{BTreeMap, BTreeSet};

use failsim_catalogue::{
    Failure, Measure, Row, assumptions_table, shown, write_before_and_after, write_procedure,
};
use failsim_cluster::Persistence;
use failsim_core::{Id, Node, Process, Time};
use failsim_report::{Page, Table, counted, listed, share};
use failsim_system::{Note, Role, Words};

use super::conclusion::BROKEN_HEADING;
use crate::advice::{Finding, Rejected};
use crate::audit::Audit;

/// How many gains, and how many prices, a finding shows.
const EFFECTS_SHOWN: usize = 2;
/// How many lines of the files it quotes.
const EVIDENCE_SHOWN: usize = 6;
/// A shorter load needs no explaining.
const NOTABLE_LOAD: Time = Time::secs(1);

impl Audit {
    /// The audit for people.
    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.heading(self.headline());
        let has_more =
            self.rows.iter().flat_map(|row| &row.cases).any(|(_, cost)| cost.all.runs > self.runs);
        let at_least = if has_more { "At least " } else { "" };
        page.paragraph(format!("{at_least}{} of each fault.", counted(&self.runs, "run")));
        page.conclusion(self.conclusion());
        page.heading("What each fault costs");
        page.paragraph(
            "The outage and the acknowledged writes lost are at the median, and then the p99.",
        );
        page.table(self.table());
        self.write_legend(&mut page);
        self.write_waits(&mut page);
        self.write_obstacles(&mut page);
        self.write_year(&mut page);
        self.write_libraries(&mut page);
        self.write_findings(&mut page);
        self.write_plan(&mut page);
        self.write_notes(&mut page);
        if self.limits.are_set() {
            page.heading(if self.breaches.is_empty() { "The limits hold" } else { BROKEN_HEADING });
            self.breaches.iter().for_each(|breach| page.item(breach.to_string()));
            if self.breaches.is_empty() {
                page.paragraph(self.limits.describe());
            }
        }
        page
    }

    fn words(&self) -> &'static Words {
        &self.model.cluster.system.info().words
    }

    fn headline(&self) -> String {
        let cluster = &self.model.cluster;
        let fact = |(label, key): &(&str, &str)| {
            let mut values = Vec::from_iter(BTreeSet::from_iter(cluster.base().as_written(key)));
            values.sort_by_key(String::len);
            (!values.is_empty()).then(|| format!("{label} {}", values.join(" or ")))
        };
        let facts: Vec<_> = cluster.system.info().headline.iter().filter_map(fact).collect();
        format!("Audit of {}: {}", self.model.deployment.title(), facts.join(", "))
    }

    /// A row for each fault, with the worst of each figure among its cases.
    fn table(&self) -> Table {
        let remarks = |row: &Row| {
            let worst = row.describe_worst_cases(&self.model.cluster);
            row.rare_outcomes().into_iter().chain(worst).collect::<Vec<_>>().join(", ")
        };
        let has_remarks = self.rows.iter().any(|row| !remarks(row).is_empty());
        let mut table =
            Table::new(["fault", "what happens", "failover", "outage", "p99", "lost", "p99"]);
        table.header.extend(has_remarks.then(|| "at worst".into()));
        let worst = self.worst_fault();
        for row in &self.rows {
            let named =
                [row.fault.name.into(), row.fault.describe(&self.model.cluster), row.failovers()];
            table.row(
                named.into_iter().chain(row.figures()).chain(has_remarks.then(|| remarks(row))),
            );
            table.highlight(row.fault.name == worst.fault.name || self.is_alarming(row));
        }
        table
    }

    fn write_legend(&self, page: &mut Page) {
        let cluster = &self.model.cluster;
        let cells = Vec::from_iter(self.rows.iter().flat_map(Row::figures));
        for (word, meaning) in
            [("never", "writes do not resume"), ("all", "all data is lost, not only recent writes")]
        {
            if cells.iter().any(|cell| cell == word) {
                page.item(format!("\"{word}\" means that {meaning}."));
            }
        }
        if self.rows.iter().any(|row| row.failover_chain().is_some()) {
            page.item("After the + stands the mean number of needless failovers in a run.");
        }
        if cluster.primaries.len() > 1 {
            let nodes = self.identify(cluster.primaries.iter().map(|base| base.primary.into()));
            page.item(format!(
                "Each fault was played with each distinct node as the primary, and a row shows the \
                 worst of each figure{}.",
                nodes.map(|nodes| format!(": {nodes}")).unwrap_or_default()
            ));
        }
        let has_distinct_watchers = |row: &&Row| {
            row.fault.victim_role() == Role::Watcher && row.cases.len() > cluster.primaries.len()
        };
        let losses = self.rows.iter().filter(has_distinct_watchers);
        let worst = losses.flat_map(|row| row.worst_cases(cluster.write_rate())).flatten();
        let mut lost: Vec<_> = worst.map(|case| case.victim).collect();
        lost.dedup();
        if let Some(watchers) = self.identify(lost) {
            page.item(watchers + ".");
        }
        if cluster.has_zones() {
            self.write_zones(page);
        }
    }

    /// Names what stands in each zone, which shows up a list of zones that is in the wrong order.
    fn write_zones(&self, page: &mut Page) {
        page.item(
            "Each distinct zone was lost and cut off in turn. The outage is that of a client which \
             is not struck with it.",
        );
        // With another primary, the nodes have other numbers than the deployment knows.
        let base = self.model.cluster.base();
        let first = Node::default();
        let describe = |process| {
            self.model.deployment.describe(match process {
                Process::Node(node) if node == first => base.primary.into(),
                Process::Node(node) if node == base.primary => first.into(),
                other => other,
            })
        };
        let layout = base.scenario.layout();
        for zone in layout.zone_names() {
            let held: Vec<_> = layout.in_zone(zone).into_iter().filter_map(describe).collect();
            if !held.is_empty() {
                page.detail(format!("{zone}: {}", listed(&held)));
            }
        }
    }

    /// Says which of the operator's processes the table's numbers stand for, if the system can
    /// tell.
    fn identify(&self, processes: impl IntoIterator<Item = Process>) -> Option<String> {
        let identify = |process| {
            let (kind, index) = match process {
                Process::Node(node) => ("node", node.index()),
                Process::Watcher(watcher) => (self.words().watcher, watcher.index()),
                _ => return None,
            };
            Some(format!("{kind} {} is {}", index + 1, self.model.deployment.describe(process)?))
        };
        let all: Vec<_> = processes.into_iter().filter_map(identify).collect();
        (!all.is_empty()).then(|| listed(&all))
    }

    /// Tells where the figures come from a wait for a node.
    fn write_waits(&self, page: &mut Page) {
        let plan = self.model.cluster.base().plan();
        let load = plan.load_time.high();
        let waits_for_load = |row: &&Row| {
            matches!(row.fault.failure, Failure::Restart(_) | Failure::RollingRestart(_))
                && row.figure(Measure::Failover) < Some(0.5)
                && row.figure(Measure::Outage) > Some(load.in_units_of(Time::millis(1)) / 2.0)
        };
        let names = self.rows.iter().filter(waits_for_load).map(|row| row.fault.name.to_owned());
        let names: Vec<_> = names.collect();
        let has_data = plan.nodes.iter().any(|node| node.persistence != Persistence::None);
        if has_data && !plan.is_supervised && load >= NOTABLE_LOAD && !names.is_empty() {
            page.item(format!(
                "In {}, the primary comes back and loads its data for {}. It takes no writes \
                 meanwhile, but it answers, so it passes for alive and is not failed over.",
                listed(&names),
                shown(load)
            ));
        }
        for row in self.rows.iter().filter(|row| row.unfinished_share() > 0.0) {
            page.item(format!(
                "{} gets stuck on a replica that never catches up, so the primary's host is not \
                 restarted.",
                row.fault.name
            ));
        }
    }

    fn write_obstacles(&self, page: &mut Page) {
        let mut rules: Vec<(&str, Vec<String>)> = Vec::new();
        for row in &self.rows {
            let cost = row.worst(Measure::NeverRecovers);
            let Some(rule) = cost.obstacle() else { continue };
            let fault = match cost.all.never_recovered {
                all if all == cost.all.runs => row.fault.name.into(),
                some => format!("{} ({} of runs)", row.fault.name, share(some, cost.all.runs)),
            };
            match rules.iter_mut().find(|(known, _)| *known == rule) {
                Some((_, faults)) => faults.push(fault),
                None => rules.push((rule, vec![fault])),
            }
        }
        for (rule, faults) in rules {
            page.item(format!(
                "Never recovers from {}. The rule that blocks it: {rule}.",
                faults.join(", ")
            ));
        }
    }

    fn write_findings(&self, page: &mut Page) {
        page.heading("Findings, worst first");
        let mut effects = Table::new(["change", "fault", "figure", "before", "after", ""]);
        for finding in &self.plan.findings {
            finding.write(page);
            finding.tabulate(&mut effects);
        }
        let rejected = |(summary, price): &Rejected| match price {
            Some(price) => {
                let [figure, before, after] = price.in_words();
                format!("{summary} ({figure} {before} to {after} in {})", price.fault)
            }
            None => format!("{summary} (no clear gain)"),
        };
        let rejected: Vec<_> = self.plan.rejected.iter().map(rejected).collect();
        match (&self.plan.findings[..], &rejected[..]) {
            ([], []) => page.paragraph(format!("Nothing to try in {}.", self.words().considered)),
            ([], _) => {
                page.paragraph(format!("Nothing that was tried helps: {}.", listed(&rejected)))
            }
            (_, []) => {}
            _ => page.item(format!("Tried and left out: {}.", listed(&rejected))),
        }
        let last =
            if self.plan.procedure.steps.is_empty() { &self.rows } else { &self.plan.rows[1] };
        let fatal: Vec<_> = last
            .iter()
            .filter(|row| row.has_unrecovered_run())
            .map(|row| row.fault.name.to_owned())
            .collect();
        if !fatal.is_empty() {
            page.item(format!("No step that was tried brings recovery from {}.", listed(&fatal)));
        }
        self.write_library_finding(page);
        if !effects.rows.is_empty() {
            page.heading("What each change does by itself");
            page.table(effects);
        }
    }

    fn write_plan(&self, page: &mut Page) {
        if self.plan.procedure.steps.is_empty() {
            return;
        }
        page.heading("All changes together");
        write_before_and_after(page, &self.plan.rows, &self.plan.after.cluster);
        self.write_year_after(page);
        write_procedure(page, &self.plan.procedure, self.words());
    }

    fn write_notes(&self, page: &mut Page) {
        let notes = self.model.deployment.notes();
        let (in_files, general): (Vec<_>, Vec<_>) =
            notes.iter().partition(|note| note.line.is_some() || note.is_warning());
        if !in_files.is_empty() {
            page.heading("In the files");
            labelled(&in_files).for_each(|note| page.item(note));
        }
        page.heading("Assumptions");
        page.table(assumptions_table(self.model.assumed().into_iter().chain(self.year.assumed())));
        general.into_iter().for_each(|note| page.item(note.to_string()));
    }
}

/// A line that stands in several files is noted once.
fn labelled<'a>(notes: &'a [&Note]) -> impl Iterator<Item = String> {
    let gist = |note: &'a Note| (note.line.as_ref().map(|line| &line.text), &note.message);
    let mut counts = BTreeMap::<_, usize>::new();
    notes.iter().for_each(|note| *counts.entry(gist(note)).or_default() += 1);
    notes.iter().filter_map(move |note| {
        let label = note.label();
        Some(match counts.remove(&gist(note))? {
            1 => format!("{label}: {note}"),
            count => format!("{label}: {note} (and {} more like it)", count - 1),
        })
    })
}

impl Finding {
    fn write(&self, page: &mut Page) {
        let remedy = &self.remedy;
        page.item(match self.procedure.steps[..] {
            [] => format!("{} The plan has no step for this.", remedy.title),
            _ => format!("{} Change: {}.", remedy.title, remedy.summary),
        });
        remedy.evidence.iter().take(EVIDENCE_SHOWN).for_each(|line| page.detail(line));
        if let Some(more @ 1..) = remedy.evidence.len().checked_sub(EVIDENCE_SHOWN) {
            page.detail(format!("and {more} more lines"));
        }
    }

    fn tabulate(&self, table: &mut Table) {
        let summary = &self.remedy.summary;
        let in_plan =
            self.needs_the_plan().then(|| (format!("{summary}, in the plan"), &self.together));
        for (mut name, all) in [(summary.clone(), &self.alone)].into_iter().chain(in_plan) {
            for (effects, label) in [(&all.gains, "gain"), (&all.prices, "price")] {
                // One example of each kind of harm says more than two of the same.
                let mut shown: Vec<_> = effects.iter().collect();
                shown.dedup_by_key(|effect| effect.measure);
                for effect in shown.into_iter().take(EFFECTS_SHOWN) {
                    let cells = [std::mem::take(&mut name), effect.fault.into()].into_iter();
                    table.row(cells.chain(effect.in_words()).chain([label.into()]));
                }
            }
        }
    }
}
