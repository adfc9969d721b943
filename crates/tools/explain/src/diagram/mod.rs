//! A run as pictures: its lanes over time, the stages of its outages, and who heard what.

mod overview;
mod stages;

use failsim_core::{Scenario, Time};
use failsim_report::{Figure, HtmlPage, title_page};
use maud::{PreEscaped, html};
use serde::{Serialize, Serializer};

use crate::bands::LaneBand;
use crate::error::Error;
use crate::event::TracedEvent;
use crate::excerpt::window;
use crate::focus::{Detail, Focus};
use crate::lanes::Lanes;
use crate::story::Story;

/// About how many numbers a page may carry and still open at once.
const MAX_NUMBERS: usize = 1_000_000;
/// The size of the rest of a row, beside its vector, counted as so many numbers.
const ROW_SIZE: usize = 20;
/// With more lanes, the messages obscure the milestones, so they start hidden.
const MAX_LANES_WITH_ARROWS: usize = 20;

/// What the scripts draw. Times are in the unit of the scenario.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DiagramData<'a, Bands, Rows> {
    lanes: &'a [String],
    bands: Bands,
    rows: Rows,
    in_rounds: bool,
    length: f64,
    /// What the overview opens with.
    window: [f64; 2],
    longest_outage: Option<[f64; 2]>,
    /// The time for which there are rows.
    drawn: [f64; 2],
    second: f64,
    selected: Option<u64>,
}

/// A list that is written without being held in memory.
struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.clone())
    }
}

/// How many events a diagram holds.
fn capacity(lanes: &Lanes) -> usize {
    MAX_NUMBERS / (lanes.names.len() + ROW_SIZE)
}

impl Story {
    /// As [`Story::for_page`], with as many events and messages as a diagram has room for: those of
    /// the longest outage first.
    ///
    /// # Errors
    /// As [`Story::new`].
    pub fn for_diagram(scenario: &Scenario, seed: u64, focus: Focus) -> Result<Story, Error> {
        Story::around_main_outage(scenario, seed, focus, capacity(&Lanes::new(scenario)))
    }

    /// The run as a web page.
    pub fn html_page(&self) -> HtmlPage {
        let mut page = title_page(&self.title);
        self.write_summary(&mut page, false);
        let mut html =
            HtmlPage::new("explain", &self.title.scenario, &self.title.description, page);
        html.conclusion = self.answer().into_iter().flatten().chain(self.conclusion()).collect();
        html.figures = self.figures("The run at a glance");
        html
    }

    /// Its pictures, the first of them under `title`.
    pub fn figures(&self, title: &str) -> Vec<Figure> {
        let bands = self.bands();
        [Some(self.overview(title, &bands)), self.stages(), Some(self.space_time(&bands))]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The events that fit on a page, and a remark if that is not all of them.
    fn drawn(&self) -> (&[TracedEvent], &str) {
        let from = self.main_outage().map_or(Time::ZERO, |outage| outage.from);
        let start = self.entries.partition_point(|entry| entry.at < from);
        let drawn = &self.entries[window(start, capacity(&self.lanes), self.entries.len())];
        let remark = match (self.is_cut(drawn), self.lacks_messages) {
            (true, _) => {
                " This run is long, so only a stretch with its longest outage is drawn. Choose another with --from."
            }
            (_, true) => {
                " This run is long, so messages are drawn only for a while from its longest outage. Choose another time with --from."
            }
            _ => "",
        };
        (drawn, remark)
    }

    fn is_cut(&self, drawn: &[TracedEvent]) -> bool {
        drawn.len() < self.entries.len() || self.left_out.lines > 0
    }

    fn space_time(&self, bands: &[Vec<LaneBand>]) -> Figure {
        let (entries, remark) = self.drawn();
        let rows = entries.iter().map(|entry| {
            (
                entry.number,
                self.lanes.units(entry.at),
                self.lanes.instant(entry.at),
                entry.lane,
                entry.kind,
                entry.detail == Detail::Milestones,
                self.lanes.sentence(entry),
                entry.to,
                entry.sent_as,
                entry.lamport,
                entry.hybrid.to_string(),
                &entry.counts,
            )
        });
        let states =
            bands.iter().map(|lane| List(lane.iter().map(|b| (b.name(), b.from, b.until))));
        let in_units = |times: [Time; 2]| times.map(|time| self.lanes.units(time));
        let drawn = match entries {
            [first, .., last] if self.is_cut(entries) => [first.at, last.at],
            _ => [
                self.focus.from.unwrap_or_default(),
                self.focus.until.unwrap_or(self.outcome.length),
            ],
        };
        let data = DiagramData {
            lanes: &self.lanes.names,
            bands: List(states),
            rows: List(rows),
            in_rounds: self.lanes.has_only_roles(),
            length: self.lanes.units(self.outcome.length),
            window: in_units(self.window()),
            longest_outage: self.main_outage().map(|outage| in_units([outage.from, outage.until])),
            drawn: in_units(drawn),
            second: self.lanes.units(Time::secs(1)).max(2.0),
            selected: self.focus.question.map(|question| question.numbers()[0]),
        };
        let data = serde_json::to_string(&data).expect("it is all JSON");
        let drawing = html! {
            style { (PreEscaped(include_str!("diagram.css"))) }
            #diagram {
                label { input #messages type="checkbox" checked[self.lanes.names.len() <= MAX_LANES_WITH_ARROWS]; " Messages" }
                #scroller tabindex="0" role="listbox" aria-label="Events" { svg #names {} #sheet {} }
                .legend {
                    span { svg viewBox="0 0 14 14" { circle.point cx="7" cy="7" r="4" {} } "event" }
                    span { svg viewBox="0 0 14 14" { path.arrow d="M0 7H13M9 4L13 7L9 10" {} } "message" }
                    span { svg viewBox="0 0 14 14" { path.arrow d="M0 7H10M7 4l6 6m0-6l-6 6" {} } "message that is lost, or still unread at the end" }
                    (overview::legend(bands))
                }
                p #status aria-live="polite" {}
            }
            noscript { p { "This diagram needs JavaScript. The timeline below tells the same." } }
            // Without `<`, no name can close the element.
            script #trace type="application/json" {
                @for (index, part) in data.split('<').enumerate() { @if index > 0 { "\\u003c" } (PreEscaped(part)) }
            }
            script { (PreEscaped(include_str!("diagram.js"))) }
            script { (PreEscaped(include_str!("overview.js"))) }
        };
        let caption = format!(
            "Time runs down, an event to a row, and arrows are messages. Heartbeats are hidden unless they led to something. Choose an event, by a click or the arrow keys, to light up what it could have known. Escape clears it.{remark}"
        );
        Figure::new("Who knew what, and when", &caption, drawing)
    }
}
