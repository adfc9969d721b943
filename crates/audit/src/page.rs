//! An audit as one screen.

use std::collections::BTreeMap;

use failsim_redis::{Note, Severity};
use failsim_report::{Page, Table, duration, rounded, share};

use crate::effects::{Effect, Harm};
use crate::faults::Cost;
use crate::{Audit, Finding, Limits};

/// How many gains, and how many prices, a finding shows.
const EFFECTS_SHOWN: usize = 2;

impl Audit {
    /// The audit for people.
    pub fn page(&self, limits: &Limits) -> Page {
        let mut page = Page::default();
        page.heading(self.headline());
        page.paragraph(format!("{} runs of each fault. Outage and acknowledged writes lost are given at the median and p99.", self.seeds.count));
        page.table(self.table());
        self.write_obstacles(&mut page);
        page.heading("Findings, worst first");
        if self.findings.is_empty() {
            page.paragraph("None of the changes tried made a clear gain.");
        }
        self.findings.iter().for_each(|finding| finding.write(&mut page));
        let notes = &self.subject.deployment.notes;
        let on_lines: Vec<_> = notes.iter().filter(|note| note.line.is_some()).collect();
        if !on_lines.is_empty() {
            page.heading("In the files");
            labelled(&on_lines).for_each(|note| page.item(note));
        }
        page.heading("Assumed, since no config file says");
        let assumed = self.assumed.iter().map(|a| format!("{}: {} ({})", a.what, a.value, a.flag));
        let general =
            notes.iter().filter(|note| note.line.is_none()).map(|note| note.message.clone());
        page.paragraph(assumed.chain(general).collect::<Vec<_>>().join("; ") + ".");
        if limits.are_set() {
            let breaches = self.breaches(limits);
            page.heading(if breaches.is_empty() { "The limits hold" } else { "Limits broken" });
            breaches.iter().for_each(|(fault, how)| page.item(format!("{fault}: {how}")));
        }
        page
    }

    fn headline(&self) -> String {
        let subject = &self.subject;

        let distinct = |key| {
            let mut values: Vec<_> = subject.text(key).split(", ").map(String::from).collect();
            values.sort();
            values.dedup();
            values.join(" or ")
        };
        let facts = [
            ("Sentinels", "cluster.watchers"),
            ("quorum", "elector.quorum"),
            ("replicas", "cluster.replicas"),
            ("down-after", "detector.down_after"),
            ("failover-timeout", "elector.failover_timeout"),
        ];
        let known = facts.iter().filter(|(_, key)| !subject.text(key).is_empty());
        let facts: Vec<_> = known.map(|(name, key)| format!("{name} {}", distinct(key))).collect();
        format!("Audit of {}: {}", subject.name(), facts.join(", "))
    }

    /// A row for each fault.
    pub fn table(&self) -> Table {
        let mut table =
            Table::new(["fault", "what happens", "failover", "outage", "p99", "lost", "p99"]);
        for (fault, cost) in &self.faults {
            let named =
                [fault.name.into(), fault.description.clone(), share(cost.failed_over, cost.runs)];
            table.row(named.into_iter().chain(figures(cost)));
        }
        table
    }

    fn write_obstacles(&self, page: &mut Page) {
        let mut rules: Vec<(&str, Vec<String>)> = Vec::new();
        for (fault, cost) in &self.faults {
            let Some(rule) = cost.obstacle.as_deref() else { continue };
            let fault = match cost.never_recovered {
                all if all == cost.runs => fault.name.into(),
                some => format!("{} ({} of runs)", fault.name, share(some, cost.runs)),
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
}

/// Outage and loss at the median and p99. Runs that never recover or lose all rank last.
pub(crate) fn figures(cost: &Cost) -> [String; 4] {
    let outage = |harm: Harm| harm.of(cost).map_or("never".into(), duration);
    let lost = |harm: Harm| {
        harm.of(cost).map_or(if cost.emptied > 0 { "all" } else { "-" }.into(), rounded)
    };
    [outage(Harm::Outage), outage(Harm::WorstOutage), lost(Harm::Loss), lost(Harm::WorstLoss)]
}

/// A line that stands in several files is noted once.
fn labelled<'a>(notes: &'a [&Note]) -> impl Iterator<Item = String> {
    let gist = |note: &'a Note| (note.line.as_ref().map(|line| &line.text), &note.message);
    let mut counts = BTreeMap::<_, usize>::new();
    notes.iter().for_each(|note| *counts.entry(gist(note)).or_default() += 1);
    notes.iter().filter_map(move |note| {
        let label = if note.severity == Severity::Warning { "Warning" } else { "Note" };
        Some(match counts.remove(&gist(note))? {
            1 => format!("{label}: {note}"),
            count => format!("{label}: {note} (and {} more like it)", count - 1),
        })
    })
}

impl Finding {
    fn write(&self, page: &mut Page) {
        let listed = |effects: &[Effect]| {
            // One example of each kind of harm says more than two of the same.
            let mut shown: Vec<_> = effects.iter().collect();
            shown.dedup_by_key(|effect| effect.harm);
            let shown: Vec<_> = shown.iter().take(EFFECTS_SHOWN).map(ToString::to_string).collect();
            if shown.is_empty() { "none measured".into() } else { shown.join(", ") }
        };
        let (title, gains, prices) =
            (&self.proposal.title, listed(&self.gains), listed(&self.prices));
        page.item(format!("{title} Gain: {gains}. Price: {prices}."));
        let evidence = self.proposal.evidence.iter().map(|line| format!("# {line}"));
        page.code(evidence.chain(self.proposal.lines.iter().cloned()).collect());
    }
}
