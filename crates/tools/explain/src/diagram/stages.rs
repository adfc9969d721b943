//! Where the time of the worst outages went.

use failsim_core::Time;
use failsim_report::{Band, BandRow, Figure};

use crate::outage::{Outage, STAGES};
use crate::story::Story;

/// The one stage of an outage that no failover ended.
const WAITING: (&str, &str) = ("waiting", "waiting for the same node, or the client itself");

impl Story {
    pub(super) fn stages(&self) -> Option<Figure> {
        let rows =
            Vec::from_iter(self.worst_outages().into_iter().map(|outage| self.stage_row(outage)));
        let caption = "Until a failover begins, is won, is announced, can take writes, and is found by the client.";
        let legend =
            Vec::from_iter(STAGES.map(|stage| (stage, stage)).into_iter().chain([WAITING]));
        (!rows.is_empty()).then(|| {
            Figure::bands("Where the outage went", caption, &self.lanes.axis(), &rows, &legend)
        })
    }

    fn stage_row(&self, outage: &Outage) -> BandRow {
        let mut stages = match outage.stages {
            Some(lengths) => Vec::from_iter(STAGES.into_iter().zip(lengths)),
            None => vec![(WAITING.0, outage.length())],
        };
        stages.retain(|(_, length)| *length > Time::ZERO);
        // The length of a stage that is not over tells only how long the run was played.
        let endless = stages.pop_if(|_| !outage.is_over);
        let mut reached = Time::ZERO;
        let band = |(state, length)| {
            let from = reached;
            reached += length;
            Band { state, from: self.lanes.units(from), until: self.lanes.units(reached) }
        };
        BandRow {
            label: format!(
                "{}, from {}",
                self.whose_outage(outage),
                self.lanes.instant(outage.from)
            ),
            anchor: self.lanes.anchor(outage.from, outage.until),
            bands: stages.into_iter().map(band).collect(),
            beyond: endless.map(|(stage, _)| format!("{stage}, until the run ends")),
            value: self.outage_length(outage),
        }
    }
}
