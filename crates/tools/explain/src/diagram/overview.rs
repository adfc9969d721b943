//! The lanes of a run over time. A script draws them, so that they can be zoomed.

use failsim_core::Time;
use failsim_report::Figure;
use maud::{Markup, html};

use crate::bands::{LaneBand, LaneState};
use crate::focus::Detail;
use crate::story::Story;

/// The words for each state that occurs.
pub(super) fn legend(bands: &[Vec<LaneBand>]) -> Markup {
    let occurs = |state: &LaneState| bands.iter().flatten().any(|band| band.state == *state);
    let states = LaneState::ALL.into_iter().filter(occurs).map(LaneState::names);
    html! { @for (state, words) in states { span { i.(state) {} (words) } } }
}

impl Story {
    pub(super) fn overview(&self, title: &str, bands: &[Vec<LaneBand>]) -> Figure {
        let caption = format!(
            "Roles, faults and writes with seed {}. Click a stretch to find it in the diagram below. \
             A stretch too brief to see at this scale is a short tick, wider than it really is.",
            self.title.seeds.first
        );
        let drawing = html! {
            #zoom {
                @if self.main_outage().is_some() { button value="longest" { "Longest outage" } }
                button value="in" { "Zoom in" }
                button value="out" { "Zoom out" }
                button value="earlier" { "Earlier" }
                button value="later" { "Later" }
                button value="whole" { "Whole run" }
            }
            #overview.rows {}
            p #span.caption aria-live="polite" {}
            .legend { (legend(bands)) }
        };
        Figure::new(title, &caption, drawing)
    }

    /// The time in focus, or else the time in which anything happened, with a margin.
    pub(super) fn window(&self) -> [Time; 2] {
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
}
