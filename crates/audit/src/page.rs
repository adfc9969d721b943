//! An audit as one screen.

use failsim_redis::{Note, Severity};
use failsim_report::{Page, Table, duration, rounded, share};

use crate::drills::Cost;
use crate::effects::Effect;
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
            on_lines.into_iter().for_each(|note| page.item(labelled(note)));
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
        let master = if subject.deployment.primary.is_some() {
            &subject.deployment.master
        } else {
            "stock Sentinel"
        };
        let distinct = |key| {
            let mut values: Vec<_> = subject.text(key).split(", ").map(String::from).collect();
            values.sort();
            values.dedup();
            values.join(" or ")
        };
        format!(
            "Audit of {master}: Sentinels {}, quorum {}, replicas {}, down-after {}, failover-timeout {}",
            subject.watchers(),
            distinct("elector.quorum"),
            subject.replicas(),
            distinct("detector.down_after"),
            distinct("elector.failover_timeout"),
        )
    }

    /// A row for each fault.
    pub fn table(&self) -> Table {
        let mut table =
            Table::new(["fault", "what happens", "failover", "outage", "p99", "lost", "p99"]);
        for (drill, cost) in &self.faults {
            let named =
                [drill.name.into(), drill.description.clone(), share(cost.failed_over, cost.runs)];
            table.row(named.into_iter().chain(figures(cost)));
        }
        table
    }

    fn write_obstacles(&self, page: &mut Page) {
        let mut rules: Vec<(&str, Vec<String>)> = Vec::new();
        for (drill, cost) in &self.faults {
            let Some(rule) = cost.obstacle else { continue };
            let fault = match cost.never_recovered {
                all if all == cost.runs => drill.name.into(),
                some => format!("{} ({} of runs)", drill.name, share(some, cost.runs)),
            };
            match rules.iter_mut().find(|(known, _)| *known == rule) {
                Some((_, faults)) => faults.push(fault),
                None => rules.push((rule, vec![fault])),
            }
        }
        for (rule, faults) in rules {
            page.item(format!("Never recovers from {}. Blocked by {rule}.", faults.join(", ")));
        }
    }
}

/// Outage and loss at the median and p99. Runs that never recover or lose all rank last.
fn figures(cost: &Cost) -> [String; 4] {
    let cell = |value: Option<String>, worst: u64, word: &str, percent: u64| match value {
        _ if worst * 100 > cost.runs * (100 - percent) => word.into(),
        value => value.unwrap_or("-".into()),
    };
    let Cost { outage, lost_writes: lost, never_recovered, emptied, .. } = *cost;
    [
        cell(outage.map(|outage| duration(outage.median)), never_recovered, "never", 50),
        cell(outage.map(|outage| duration(outage.p99)), never_recovered, "never", 99),
        cell(lost.map(|lost| rounded(lost.median)), emptied, "all", 50),
        cell(lost.map(|lost| rounded(lost.p99)), emptied, "all", 99),
    ]
}

fn labelled(note: &Note) -> String {
    format!("{}: {note}", if note.severity == Severity::Warning { "Warning" } else { "Note" })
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
