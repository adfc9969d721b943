//! Which acknowledged writes the surviving data lacks, and why.

use failsim_core::{Cause, ClientOutcome, Id, Loss, Time, View, WriteTotals};

use crate::history::{History, Position};
use crate::span::Span;

/// A promotion that deposed every earlier primary.
#[derive(Clone, Copy)]
pub(crate) struct Promotion {
    pub(crate) view: View,
    pub(crate) began: Time,
    pub(crate) is_real: bool,
}

/// Some writes that are missing for one reason.
#[derive(Clone, Copy)]
pub(crate) struct Missing {
    pub(crate) span: Span,
    pub(crate) cause: Cause,
    /// Whether a real failover lost them by itself.
    pub(crate) by_crash: bool,
}

pub(crate) fn find(
    spans: &[Span],
    promotions: &[Promotion],
    survivor: Position,
    history: &History,
) -> Vec<Missing> {
    let (kept, once_held) = (history.reach(survivor), history.once_reached(survivor));
    let parts = |span: &Span| {
        let view = history.origin(span.branch).view;
        let successor =
            promotions.get(promotions.partition_point(|promotion| promotion.view <= view));
        let deposed = successor.map_or(Time::NEVER, |promotion| promotion.began);
        let (kept, wiped) = (kept[span.branch], once_held[span.branch].min(deposed));
        let is_real = successor.is_some_and(|promotion| promotion.is_real);
        let is_abandoned = view > history.origin(survivor.branch).view;
        let left_behind = if is_abandoned { Cause::Abandoned } else { Cause::Unreplicated };
        [
            (Cause::Wiped, span.within(kept, wiped)),
            (left_behind, span.within(kept.max(wiped), deposed)),
            (Cause::Split, span.within(kept.max(deposed), Time::NEVER)),
        ]
        .map(|(cause, part)| {
            let by_crash = is_real && cause == Cause::Unreplicated;
            part.map(|span| Missing { span, cause, by_crash })
        })
    };
    spans.iter().flat_map(parts).flatten().collect()
}

impl Missing {
    pub(crate) fn book(
        &self,
        totals: &mut WriteTotals,
        clients: &mut [ClientOutcome],
        history: &History,
    ) {
        let count = self.span.len(history);
        *match self.cause {
            Cause::Wiped => &mut totals.wiped,
            Cause::Unreplicated => &mut totals.unreplicated,
            Cause::Split | Cause::Abandoned => &mut totals.split,
        } += count;
        totals.crash_lost += count * u64::from(self.by_crash);
        *clients[self.span.client.index()].lost_writes.get_or_insert(0) += count;
    }

    pub(crate) fn describe(&self, history: &History) -> Loss {
        let (Span { client, branch, .. }, writes) = (self.span, self.span.writes(history));
        let [from, until] = [writes.start(), writes.end()].map(|&n| self.span.instant(n, history));
        let (node, cause) = (history.origin(branch).view.primary, self.cause);
        Loss { client, node, cause, writes, from, until }
    }
}
