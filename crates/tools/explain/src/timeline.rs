//! A run as a page for people.

use failsim_clocks::Causality;
use failsim_report::{Page, Table, title_page};

use crate::conclusion::greatest;
use crate::event::TracedEvent;
use crate::excerpt::window;
use crate::focus::{Detail, Question};
use crate::outage::{Outage, STAGES};
use crate::rows::{MAX_LINES, TimelineRow, merged_rows};
use crate::story::Story;

/// Laying a table out takes far more memory than its text, so a long one is cut into several.
const MAX_TABLE_ROWS: usize = 5000;

impl Story {
    /// The conclusion, the outages and the timeline; or the answer to the question.
    pub fn page(&self, with_stamps: bool) -> Page {
        let mut page = title_page(&self.title);
        page.conclusion(self.answer().unwrap_or_else(|| self.conclusion()));
        if let Some((pair, _)) = self.order() {
            page.table(self.timeline(&pair.map(TimelineRow::of), true));
        } else if self.focus.is_chosen() {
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
        let watchers = self.lanes.layout.census().watchers;
        let is_asked_about = |entry: &TracedEvent| self.focus.asks_about(entry.number);
        let lines = merged_rows(self.entries_at(Detail::Milestones), watchers, is_asked_about);
        let start = match (self.focus.question, self.main_outage()) {
            (Some(_), _) => lines.len(),
            (_, Some(outage)) => lines.partition_point(|line| line.entry.at < outage.from),
            _ => 0,
        };
        let (shown, all) =
            (window(start, MAX_LINES, lines.len()), lines.len() + self.left_out.lines);
        page.table(self.timeline(&lines[shown], with_stamps));
        if all > MAX_LINES {
            page.paragraph(format!(
                "These are {MAX_LINES} of {all} lines. Choose others with --from and --until."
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
        let longest = |by_failover| {
            let all = self.outages.iter().filter(|outage| outage.stages.is_some() == by_failover);
            greatest(all, 3, |outage| (!outage.is_over, outage.length()))
        };
        let mut worst = [true, false].map(longest).concat();
        worst.sort_by_key(|outage| outage.from);
        worst
    }

    pub(crate) fn whose_outage(&self, outage: &Outage) -> &str {
        outage.client.map_or("writes", |client| self.lanes.name(client))
    }

    pub(crate) fn outage_length(&self, outage: &Outage) -> String {
        let length = self.lanes.length(outage.length());
        if outage.is_over { length } else { format!("≥ {length}") }
    }

    fn write_outages(&self, page: &mut Page) {
        if self.outages.is_empty() || self.focus.question.is_some() {
            return;
        }
        let mut table = Table::new(["outage of", "from", "length"].into_iter().chain(STAGES));
        for outage in self.worst_outages() {
            let stages = outage.stages.map_or(
                [if outage.is_client_down { "client down" } else { "same node" }, "", "", "", ""]
                    .map(String::from),
                |all| all.map(|t| self.lanes.length(t)),
            );
            let head = [
                self.whose_outage(outage).into(),
                self.lanes.instant(outage.from),
                self.outage_length(outage),
            ];
            table.row(head.into_iter().chain(stages));
            table.link(self.lanes.anchor(outage.from, outage.until));
            table.highlight(!outage.is_over);
        }
        page.table(table);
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
            table.link(format!("event-{}", entry.number));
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
