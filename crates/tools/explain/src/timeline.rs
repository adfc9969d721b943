//! A run as a page for people.

use std::collections::BTreeMap;

use failsim_clocks::Causality;
use failsim_core::Time;
use failsim_report::{Page, Table, title_page};

use crate::conclusion::greatest;
use crate::event::{EventKind, TracedEvent};
use crate::focus::{Detail, Question};
use crate::outage::{Outage, STAGES};
use crate::story::Story;

/// The most lines of a timeline for which nobody has chosen a focus.
const MAX_LINES: usize = 80;
/// Laying a table out takes far more memory than its text, so a long one is cut into several.
const MAX_TABLE_ROWS: usize = 5000;
/// How many times the watchers' lines may say the same thing between two other events.
const REPEATS_SHOWN: usize = 4;

/// An event, and the later ones that say the same.
struct TimelineRow<'a> {
    entry: &'a TracedEvent,
    more: usize,
    last_at: Time,
}

impl Story {
    /// The conclusion, the outages and the timeline; or the answer to the question.
    pub fn page(&self, with_stamps: bool) -> Page {
        let mut page = title_page(&self.title);
        let sentences = self.answer().unwrap_or_else(|| self.conclusion());
        if let Some((verdict, reasons)) = sentences.split_first() {
            page.paragraph(verdict);
            reasons.iter().for_each(|reason| page.item(reason));
        }
        if let Some((pair, _)) = self.order() {
            page.table(self.timeline(&pair.map(TimelineRow::of), true));
        } else if self.focus.detail > Detail::Milestones
            || self.focus.from.or(self.focus.until).is_some()
        {
            self.write_outages(&mut page);
            let lines: Vec<_> = self.entries().map(TimelineRow::of).collect();
            lines
                .chunks(MAX_TABLE_ROWS)
                .for_each(|lines| page.table(self.timeline(lines, with_stamps)));
        } else {
            self.write_summary(&mut page, with_stamps);
        }
        page
    }

    /// The outages and a short timeline: of the longest outage, if the whole would be long.
    pub(crate) fn write_summary(&self, page: &mut Page, with_stamps: bool) {
        self.write_outages(page);
        let lines = self.merged_rows();
        let start = match (self.focus.question, self.main_outage()) {
            (Some(_), _) => lines.len(),
            (_, Some(outage)) => lines.partition_point(|line| line.entry.at < outage.from),
            _ => 0,
        };
        let shown = lines.len().min(MAX_LINES);
        page.table(self.timeline(&lines[start.min(lines.len() - shown)..][..shown], with_stamps));
        if shown < lines.len() {
            page.paragraph(format!(
                "These are {shown} of {} lines. Choose others with --from and --until.",
                lines.len()
            ));
        }
    }

    pub(crate) fn answer(&self) -> Option<Vec<String>> {
        if let Question::Past(number) = self.focus.question? {
            return Some(vec![
                format!(
                    "The causal past of event {number}: {}.",
                    self.lanes.sentence(self.entry(number))
                ),
                "A chain of messages leads to it from each of these events.".into(),
            ]);
        }
        let ([first, second], causality) = self.order()?;
        let (a, b) = (first.number, second.number);
        Some(vec![match causality {
            Causality::Before => format!(
                "Event {a} happens before event {b}: a chain of messages leads from {a} to {b}."
            ),
            Causality::After => format!(
                "Event {a} happens after event {b}: a chain of messages leads from {b} to {a}."
            ),
            Causality::Equal => format!("Events {a} and {b} are the same event."),
            Causality::Concurrent => {
                format!("Events {a} and {b} are concurrent: neither could have known of the other.")
            }
        }])
    }

    pub(crate) fn worst_outages(&self) -> Vec<&Outage> {
        let (ended_by_failover, others): (Vec<_>, Vec<_>) =
            self.outages.iter().partition(|outage| outage.stages.is_some());
        let mut worst = [ended_by_failover, others]
            .map(|all| greatest(all, 3, |outage| outage.length()))
            .concat();
        worst.sort_by_key(|outage| outage.from);
        worst
    }

    pub(crate) fn whose_outage(&self, outage: &Outage) -> &str {
        outage.client.map_or("writes", |client| self.lanes.name(client))
    }

    fn write_outages(&self, page: &mut Page) {
        if self.outages.is_empty() || self.focus.question.is_some() {
            return;
        }
        let mut table = Table::new(["outage of", "from", "length"].into_iter().chain(STAGES));
        for outage in self.worst_outages() {
            let length = format!(
                "{}{}",
                if outage.is_over { "" } else { ">" },
                self.lanes.length(outage.length())
            );
            let stages = outage.stages.map_or(
                [if outage.is_client_down { "client down" } else { "same node" }, "", "", "", ""]
                    .map(String::from),
                |all| all.map(|t| self.lanes.length(t)),
            );
            let head = [self.whose_outage(outage).into(), self.lanes.instant(outage.from), length];
            table.row(head.into_iter().chain(stages));
        }
        page.table(table);
    }

    /// The milestones, with repeats merged: many watchers that do the same, or one that retries.
    fn merged_rows(&self) -> Vec<TimelineRow<'_>> {
        let (mut lines, mut alike) =
            (Vec::<TimelineRow>::new(), BTreeMap::<&str, Vec<usize>>::new());
        for entry in self.entries_at(Detail::Milestones) {
            if entry.lane >= self.lanes.layout.census().watchers || entry.kind == EventKind::Fault {
                alike.clear();
            }
            let shown = alike.entry(&entry.words).or_default();
            match shown.get(REPEATS_SHOWN).filter(|_| !self.focus.asks_about(entry.number)) {
                Some(&last) => {
                    (lines[last].more, lines[last].last_at) = (lines[last].more + 1, entry.at)
                }
                None => {
                    shown.push(lines.len());
                    lines.push(TimelineRow::of(entry));
                }
            }
        }
        lines
    }

    fn timeline(&self, lines: &[TimelineRow], with_stamps: bool) -> Table {
        let stamps = ["Lamport", "hybrid", "vector"].into_iter().filter(|_| with_stamps);
        let mut table = Table::new(["event", "time", "what happens"].into_iter().chain(stamps));
        for &TimelineRow { entry, more, last_at } in lines {
            let mut words = self.lanes.sentence(entry);
            if more > 0 {
                words += &format!("; {more} more like it by {}", self.lanes.instant(last_at));
            }
            let stamps = with_stamps.then(|| {
                [entry.lamport.to_string(), entry.hybrid.to_string(), self.brief_vector(entry)]
            });
            let cells = [entry.number.to_string(), self.lanes.instant(entry.at), words];
            table.row(cells.into_iter().chain(stamps.into_iter().flatten()));
        }
        table
    }

    /// As in `w1:12 n2:7`.
    fn brief_vector(&self, entry: &TracedEvent) -> String {
        let count =
            |(&lane, count): (&usize, u64)| format!("{}:{count}", self.lanes.short_name(lane));
        entry.vector().iter().map(count).collect::<Vec<_>>().join(" ")
    }
}

impl TimelineRow<'_> {
    fn of(entry: &TracedEvent) -> TimelineRow<'_> {
        TimelineRow { entry, more: 0, last_at: entry.at }
    }
}
