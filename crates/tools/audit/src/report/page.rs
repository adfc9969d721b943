//! An audit as text.

use std::collections::BTreeMap;

use failsim_redis_config::{Member, Note};
use failsim_report::{Page, Table, listed, share};

use super::{culprits_in_words, write_procedure};
use crate::advice::{CONSIDERED, Finding, Rejected};
use crate::catalogue::{Harm, Row, Strike, write_before_and_after};
use crate::{Audit, Breach};

/// How many gains, and how many prices, a finding shows.
const EFFECTS_SHOWN: usize = 2;
/// How many lines of the files it quotes.
const EVIDENCE_SHOWN: usize = 6;

impl Audit {
    /// The audit for people.
    pub fn page(&self) -> Page {
        let mut page = Page::default();
        page.heading(self.headline());
        let has_more =
            self.rows.iter().flat_map(|row| &row.cases).any(|(_, cost)| cost.all.runs > self.runs);
        page.paragraph(format!(
            "{}{} runs of each fault. Outage and acknowledged writes lost are at the median and p99.",
            if has_more { "At least " } else { "" },
            self.runs
        ));
        self.doubts.iter().for_each(|doubt| page.item(&doubt.text));
        if let Some(why) = self.subject.unjudged().first() {
            page.item(format!("The figures may not hold for the files as they stand: {why}."));
        }
        page.table(self.table());
        self.write_legend(&mut page);
        self.write_obstacles(&mut page);
        self.write_findings(&mut page);
        self.write_plan(&mut page);
        self.write_notes(&mut page);
        if self.limits.are_set() {
            page.heading(if self.breaches.is_empty() {
                "The limits hold"
            } else {
                "Limits broken"
            });
            self.breaches.iter().for_each(|breach| page.item(breach.to_string()));
            if self.breaches.is_empty() {
                page.paragraph(self.limits.describe());
            }
        }
        page
    }

    fn headline(&self) -> String {
        let subject = &self.subject;
        let distinct = |key| {
            let mut values = subject.texts(key);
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
        let known = facts.iter().filter(|(_, key)| !subject.texts(key).is_empty());
        let facts: Vec<_> = known.map(|(name, key)| format!("{name} {}", distinct(key))).collect();
        format!("Audit of {}: {}", subject.name(), facts.join(", "))
    }

    /// A row for each fault, with the worst of each figure among its cases.
    fn table(&self) -> Table {
        let remarks = |row: &Row| {
            let culprit = culprits_in_words(row, &self.subject.cluster);
            row.rare_outcomes().into_iter().chain(culprit).collect::<Vec<_>>().join(", ")
        };
        let has_remarks = self.rows.iter().any(|row| !remarks(row).is_empty());
        let mut table =
            Table::new(["fault", "what happens", "failover", "outage", "p99", "lost", "p99"]);
        table.header.extend(has_remarks.then(|| "at worst".into()));
        for row in &self.rows {
            let named =
                [row.fault.name.into(), row.fault.describe(&self.subject.cluster), row.failovers()];
            table.row(
                named.into_iter().chain(row.figures()).chain(has_remarks.then(|| remarks(row))),
            );
        }
        table
    }

    fn write_legend(&self, page: &mut Page) {
        let deployment = &self.subject.deployment;
        if self.rows.iter().any(|row| row.failovers().contains('+')) {
            page.item("After the + stands the mean number of needless failovers in a run.");
        }
        let named = |kind: &str, members: Vec<Member>| {
            let name =
                |one: Member| format!("{kind} {} is {}", one.index() + 1, deployment.describe(one));
            listed(&members.into_iter().map(name).collect::<Vec<_>>())
        };
        let primaries = &self.subject.cluster.primaries;
        if primaries.len() > 1 {
            page.item(format!(
                "Each fault was played with each distinct node as the primary, and a row shows the worst of each figure: {}.",
                named("node", primaries.iter().map(|&(node, _)| Member::Node(node)).collect())
            ));
        }
        let losses = self.rows.iter().filter(|row| {
            row.fault.strike == Strike::LoseWatcher && row.cases.len() > primaries.len()
        });
        let culprits =
            losses.flat_map(|row| row.culprits(self.subject.cluster.write_rate())).flatten();
        let mut lost: Vec<_> = culprits
            .map(|case| case.victim)
            .filter(|&victim| victim < deployment.sentinels.len())
            .collect();
        lost.dedup();
        if !lost.is_empty() {
            page.item(named("Sentinel", lost.into_iter().map(Member::Sentinel).collect()) + ".");
        }
    }

    fn write_obstacles(&self, page: &mut Page) {
        let mut rules: Vec<(&str, Vec<String>)> = Vec::new();
        for row in &self.rows {
            let cost = row.worst(Harm::NeverRecovers);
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
            ([], []) => page.paragraph(format!("Nothing to try in {CONSIDERED}.")),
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
            .filter(|row| row.has_dead_end())
            .map(|row| row.fault.name.to_owned())
            .collect();
        if !fatal.is_empty() {
            page.item(format!("No step that was tried brings recovery from {}.", listed(&fatal)));
        }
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
        write_procedure(page, &self.plan.procedure, &self.subject.deployment);
    }

    fn write_notes(&self, page: &mut Page) {
        let subject = &self.subject;
        let (in_files, general): (Vec<_>, Vec<_>) = subject
            .deployment
            .notes
            .iter()
            .partition(|note| note.line.is_some() || note.is_warning());
        if !in_files.is_empty() {
            page.heading("In the files");
            labelled(&in_files).for_each(|note| page.item(note));
        }
        page.heading("Assumed, since no config file says");
        let assumed = subject.assumptions.describe(subject).into_iter();
        let assumed = assumed.map(|a| format!("{}: {} ({})", a.what, a.value, a.flag));
        let general =
            general.into_iter().map(ToString::to_string).chain(subject.deployment.stand_ins());
        page.paragraph(assumed.chain(general).collect::<Vec<_>>().join("; ") + ".");
    }
}

impl std::fmt::Display for Breach {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.fault {
            Some(fault) => write!(f, "{fault}: {}", self.how),
            None => f.write_str(&self.how),
        }
    }
}

/// A line that stands in several files is noted once.
fn labelled<'a>(notes: &'a [&Note]) -> impl Iterator<Item = String> {
    let gist = |note: &'a Note| (note.line.as_ref().map(|line| &line.text), &note.message);
    let mut counts = BTreeMap::<_, usize>::new();
    notes.iter().for_each(|note| *counts.entry(gist(note)).or_default() += 1);
    notes.iter().filter_map(move |note| {
        let label = if note.is_warning() { "Warning" } else { "Note" };
        Some(match counts.remove(&gist(note))? {
            1 => format!("{label}: {note}"),
            count => format!("{label}: {note} (and {} more like it)", count - 1),
        })
    })
}

impl Finding {
    fn write(&self, page: &mut Page) {
        let proposal = &self.proposal;
        page.item(match self.procedure.steps[..] {
            [] => format!("{} The plan has no step for this.", proposal.title),
            _ => format!("{} Change: {}.", proposal.title, proposal.summary),
        });
        proposal.evidence.iter().take(EVIDENCE_SHOWN).for_each(|line| page.detail(line));
        if let Some(more @ 1..) = proposal.evidence.len().checked_sub(EVIDENCE_SHOWN) {
            page.detail(format!("and {more} more lines"));
        }
    }

    fn tabulate(&self, table: &mut Table) {
        let summary = &self.proposal.summary;
        let in_company =
            self.needs_company().then(|| (format!("{summary}, in the plan"), &self.together));
        for (mut name, balance) in [(summary.clone(), &self.alone)].into_iter().chain(in_company) {
            for (effects, label) in [(&balance.gains, "gain"), (&balance.prices, "price")] {
                // One example of each kind of harm says more than two of the same.
                let mut shown: Vec<_> = effects.iter().collect();
                shown.dedup_by_key(|effect| effect.harm);
                for effect in shown.into_iter().take(EFFECTS_SHOWN) {
                    let cells = [std::mem::take(&mut name), effect.fault.into()].into_iter();
                    table.row(cells.chain(effect.in_words()).chain([label.into()]));
                }
            }
        }
    }
}
