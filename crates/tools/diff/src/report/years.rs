//! The two years, for people.

use failsim_availability::{Event, Figure, Year, as_availability, span};
use failsim_report::{Page, Table, listed, rounded};
use failsim_study::Interval;

use super::{SIDES, direction};
use crate::years::{YearlyChange, Years};

impl Years {
    /// The events get a table only if some of them have changed.
    pub(super) fn write(&self, page: &mut Page) {
        let [old, new] = self.sides.each_ref().map(in_words);
        let mut text = match old == new {
            true => format!("Availability on both sides: {new}."),
            false => format!("Old availability: {old}. New: {new}."),
        };
        if self.changes.is_empty() {
            text += &self.spenders().map_or(String::new(), |all| format!(" It goes to {all}."));
        } else if !self.do_count {
            text += " With --faults, the year does not count toward the verdict.";
        }
        page.paragraph(text);
        if !self.changes.is_empty() {
            page.table(self.table());
        }
        let doubts = self.sides.each_ref().map(Year::doubts);
        for (side, own) in SIDES.iter().zip(&doubts) {
            let is_own = |doubt: &&String| !doubts.iter().all(|all| all.contains(doubt));
            own.iter()
                .filter(is_own)
                .for_each(|one| page.item(format!("On the {side} side: {one}")));
        }
    }

    /// What the year is taken to bring, as a sentence.
    pub(super) fn assumptions(&self) -> String {
        let rate = |event| format!("{} {}", rounded(self.per_year(event)), name(event));
        let rates = listed(&Vec::from_iter(self.sides[1].events().into_iter().map(rate)));
        let rates = if rates.is_empty() { "nothing" } else { &rates };
        let zones = match self.lacks_zones {
            Some(side) if self.per_year(Event::ZoneLoss) > 0.0 => {
                format!(" The {} side has no zones, and is taken to stand in one.", SIDES[side])
            }
            _ => String::new(),
        };
        format!("A year is taken to bring {rates} (--crashes-per-year and the like).{zones}")
    }

    /// Only an event that happens is asked for, so the loss of a zone has its rate.
    fn per_year(&self, event: Event) -> f64 {
        self.rates.per_year(event, true)
    }

    /// The events, with those that bring the new side most downtime first.
    fn ranked(&self) -> Vec<Event> {
        let (new, mut events) = (&self.sides[1], self.sides[1].events());
        let size = |&event: &Event| downtime(new, &[event]).unwrap_or(f64::INFINITY);
        events.sort_by(|a, b| size(b).total_cmp(&size(a)));
        events
    }

    fn share(&self, events: &[Event]) -> Option<String> {
        let whole = downtime(&self.sides[1], &Event::ALL).filter(|&whole| whole > 0.0)?;
        Some(format!("{:.0}%", 100.0 * downtime(&self.sides[1], events)? / whole))
    }

    fn spenders(&self) -> Option<String> {
        let spender = |event| Some(format!("{} ({})", name(event), self.share(&[event])?));
        let all: Vec<_> = self.ranked().into_iter().filter_map(spender).collect();
        (!all.is_empty()).then(|| listed(&all))
    }

    fn table(&self) -> Table {
        let mut table = Table::new(["change", "downtime a year", "old", "new", "share"]);
        for event in [None].into_iter().chain(self.ranked().into_iter().map(Some)) {
            let events = event.as_ref().map_or(&Event::ALL[..], std::slice::from_ref);
            let change = self.changes.iter().filter(|change| change.event == event);
            let change = change.map(YearlyChange::is_worse).max().map_or("", direction);
            let shown = |year| downtime(year, events).map_or("endless".into(), span);
            let [old, new] = self.sides.each_ref().map(shown);
            let share = self.share(events).unwrap_or("-".into());
            table.row([change.into(), event.map_or("in all".into(), name), old, new, share]);
        }
        table
    }
}

fn name(event: Event) -> String {
    event.name().replace('-', " ")
}

/// Its seconds, unless they have no bound.
fn downtime(year: &Year, events: &[Event]) -> Option<f64> {
    (!year.is_endless(events)).then(|| year.sum(Figure::Downtime, events).value)
}

fn in_words(year: &Year) -> String {
    match year.downtime() {
        Some(Interval { low, high, .. }) if high.is_finite() && low < high => format!(
            "{} (95% interval {} to {})",
            year.brief(),
            as_availability(high),
            as_availability(low)
        ),
        _ => year.brief(),
    }
}
