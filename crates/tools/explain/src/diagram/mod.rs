//! A run as pictures: its lanes over time, the stages of its outages, and who heard what.

use failsim_core::{Scenario, Time};
use failsim_report::{Band, ChartAxis, Figure, HtmlPage, rounded, title_page};
use maud::{PreEscaped, html};
use serde::{Serialize, Serializer};

use crate::bands::{LaneBand, LaneState};
use crate::error::Error;
use crate::event::TracedEvent;
use crate::excerpt::window;
use crate::focus::{Detail, Focus};
use crate::lanes::Lanes;
use crate::outage::{Outage, STAGES};
use crate::story::Story;

/// About how many numbers a page may carry and still open at once.
const MAX_NUMBERS: usize = 1_000_000;
/// The size of the rest of a row, beside its vector, counted as so many numbers.
const ROW_SIZE: usize = 20;
/// With more lanes, the messages obscure the milestones, so they start hidden.
const MAX_LANES_WITH_ARROWS: usize = 20;

/// What the script draws.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DiagramData<'a, Bands, Rows> {
    lanes: &'a [String],
    bands: Bands,
    rows: Rows,
    overview_unit: f64,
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

    fn axis(&self) -> ChartAxis {
        ChartAxis::new("time", self.lanes.show_length())
    }

    /// The time in focus, or else the time in which anything happened, with a margin.
    fn window(&self) -> [Time; 2] {
        let times = self.entries_at(Detail::Milestones).map(|entry| entry.at);
        let times = times.chain(self.left_out.span.into_iter().flatten());
        let (first, last) =
            (times.clone().min().unwrap_or_default(), times.max().unwrap_or(self.outcome.length));
        let margin = ((last - first) / 4).max(Time::secs(1));
        let first_lost = self.losses().map(|loss| loss.from).fold(first, Time::min);
        let from =
            self.focus.from.unwrap_or(first_lost - margin).clamp(Time::ZERO, self.outcome.length);
        let until = self.focus.until.unwrap_or(last + margin).min(self.outcome.length);
        [from, until]
    }

    /// The axis of the overview, and how many of the scenario's units of time make one of its own.
    fn overview_axis(&self) -> (f64, ChartAxis) {
        let ([from, until], day) = (self.window(), Time::secs(86_400));
        if until - from < day * 3 || self.lanes.has_only_roles() {
            return (1.0, self.axis());
        }
        (self.lanes.units(day), ChartAxis::new("time", |days| format!("day {}", rounded(days))))
    }

    fn overview(&self, title: &str, bands: &[Vec<LaneBand>]) -> Figure {
        let (unit, axis) = self.overview_axis();
        let [from, until] = axis.round_ends(self.window().map(|at| self.lanes.units(at) / unit));
        let clip = |band: &LaneBand| Band {
            state: band.name(),
            from: (band.from / unit).max(from),
            until: (band.until / unit).min(until),
        };
        let row = |(name, bands): (&String, &Vec<LaneBand>)| {
            let bands: Vec<_> =
                bands.iter().map(clip).filter(|band| band.from <= band.until).collect();
            (!bands.is_empty()).then(|| (name.clone(), bands, String::new()))
        };
        let rows: Vec<_> = self.lanes.names.iter().zip(bands).filter_map(row).collect();
        let caption = format!(
            "Roles, faults and writes with seed {}. Click a stretch to find it in the diagram below.",
            self.title.seeds.first
        );
        Figure::bands(title, &caption, &axis, &rows, &LaneState::ALL.map(LaneState::names))
    }

    fn stages(&self) -> Option<Figure> {
        let row = |outage: &Outage| {
            let mut reached = Time::ZERO;
            let bands = STAGES
                .into_iter()
                .zip(outage.stages?)
                .filter(|(_, length)| *length > Time::ZERO)
                .map(|(state, length)| {
                    reached += length;
                    Band {
                        state,
                        from: self.lanes.units(reached - length),
                        until: self.lanes.units(reached),
                    }
                });
            let label =
                format!("{}, from {}", self.whose_outage(outage), self.lanes.instant(outage.from));
            Some((label, bands.collect(), self.lanes.length(outage.length())))
        };
        let rows: Vec<_> = self.worst_outages().into_iter().filter_map(row).collect();
        let caption = "Until a failover begins, is won, is announced, can take writes, and is found by the client.";
        let legend = STAGES.map(|stage| (stage, stage));
        (!rows.is_empty())
            .then(|| Figure::bands("Where the outage went", caption, &self.axis(), &rows, &legend))
    }

    /// The events that fit on a page, and a remark if that is not all of them.
    fn drawn(&self) -> (&[TracedEvent], &str) {
        let from = self.main_outage().map_or(Time::ZERO, |outage| outage.from);
        let start = self.entries.partition_point(|entry| entry.at < from);
        let drawn = &self.entries[window(start, capacity(&self.lanes), self.entries.len())];
        let remark = match (
            drawn.len() < self.entries.len() || self.left_out.lines > 0,
            self.lacks_messages,
        ) {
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
        let bands = bands.iter().map(|lane| List(lane.iter().map(|b| (b.name(), b.from, b.until))));
        let data = DiagramData {
            lanes: &self.lanes.names,
            bands: List(bands),
            rows: List(rows),
            overview_unit: self.overview_axis().0,
            second: self.lanes.units(Time::secs(1)).max(2.0),
            selected: self.focus.question.map(|question| question.numbers()[0]),
        };
        let data = serde_json::to_string(&data).expect("it is all JSON");
        let drawing = html! {
            style { (PreEscaped(include_str!("diagram.css"))) }
            #diagram {
                label { input #messages type="checkbox" checked[self.lanes.names.len() <= MAX_LANES_WITH_ARROWS]; " Messages" }
                #scroller tabindex="0" { svg #names {} #sheet {} }
                p #status aria-live="polite" {}
            }
            noscript { p { "This diagram needs JavaScript. The timeline below tells the same." } }
            // Without `<`, no name can close the element.
            script #trace type="application/json" {
                @for (index, part) in data.split('<').enumerate() { @if index > 0 { "\\u003c" } (PreEscaped(part)) }
            }
            script { (PreEscaped(include_str!("diagram.js"))) }
        };
        let caption = format!(
            "Time runs down, an event to a row, and arrows are messages. Heartbeats are hidden unless they led to something. Click an event to light up its causal past.{remark}"
        );
        Figure::new("Who knew what, and when", &caption, drawing)
    }
}
