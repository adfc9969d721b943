//! A year for people and for programs.

use failsim_core::Time;
use failsim_report::{Page, Table, listed, rounded};
use failsim_study::Interval;
use failsim_system::Assumed;
use serde_json::{Value, json};

use crate::rates::Event;
use crate::run::Figure;
use crate::single_years::SingleYears;
use crate::target::Target;
use crate::words::{as_availability, as_span, availability, seconds, span};
use crate::year::Year;

impl Year {
    /// Its availability and downtime, as in "99.9980%, or 10 min of downtime a year".
    pub fn brief(&self) -> String {
        match self.downtime() {
            Some(Interval { value, .. }) => {
                format!("{}, or {} of downtime a year", as_availability(value), span(value))
            }
            None => "unknown, since writes may never resume".into(),
        }
    }

    /// Every rate and length, with its flags.
    pub fn assumed(&self) -> Vec<Assumed> {
        self.rates.assumed(self.has_zones)
    }

    /// Adds its figures, the table of its events, and all that qualifies them.
    pub fn write(&self, page: &mut Page, target: Option<Target>) {
        page.paragraph(self.summary(target));
        if !self.strata.is_empty() {
            page.table(self.table(target));
        }
        self.doubts().into_iter().chain(self.remarks()).for_each(|remark| page.item(remark));
    }

    fn summary(&self, target: Option<Target>) -> String {
        let Some(Interval { low, high, .. }) = self.downtime() else {
            let rest = span(self.total(Figure::Downtime).value);
            return format!("It is {}. The outages that end come to {rest} a year.", self.brief());
        };
        let mut text = format!("On average {}.", self.brief());
        if high.is_finite() && low < high {
            let (best, worst) = (as_availability(low), as_availability(high));
            text += &format!(
                " The 95% interval is {worst} to {best} ({} to {}). It covers the noise of the \
                 simulation, and takes the rates as given.",
                span(low),
                span(high)
            );
        }
        if let Some(years) = SingleYears::of(self) {
            text += &format!(" One year in ten has over {}.", span(years.bad_year()));
            if let Some(target) = target {
                let share = match years.share_over(seconds(target.budget())) {
                    ..0.01 => "under 1%".into(),
                    0.99.. => "over 99%".into(),
                    share => format!("{:.0}%", share * 100.0),
                };
                let budget = as_span(target.budget());
                text += &format!(" {target} allows {budget}, and {share} of years miss it.");
            }
        }
        text
    }

    /// The events by the downtime that they bring, the most first. The last column is each one's
    /// share of what the `target` allows, or else of all downtime.
    pub fn table(&self, target: Option<Target>) -> Table {
        let (whole, of) = match target {
            Some(target) => (seconds(target.budget()), "of budget"),
            None => (self.total(Figure::Downtime).value, "share"),
        };
        let mut table = Table::new(["event", "a year", "lasting", "each", "downtime", of]);
        let rank = |&event: &Event| match self.is_endless(&[event]) {
            true => f64::INFINITY,
            false => self.sum(Figure::Downtime, &[event]).value,
        };
        let mut events: Vec<_> = self.events().into_iter().map(|one| (one, rank(&one))).collect();
        events.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (event, downtime) in events {
            let per_year = self.count(event);
            let lasts = self.rates.lasts(event).map(|(lasts, _)| lasts).unwrap_or_default();
            let share = match self.downtime().is_some() && whole > 0.0 {
                true => format!("{:.0}%", 100.0 * downtime / whole),
                false => "-".into(),
            };
            let costs = [downtime / per_year, downtime];
            let costs =
                costs.map(|cost| if cost.is_finite() { span(cost) } else { "endless".into() });
            let named = [event.words().into(), rounded(per_year), lasts];
            table.row(named.into_iter().chain(costs).chain([share]));
            table.highlight(downtime.is_infinite() || target.is_some() && downtime > whole);
        }
        table
    }

    /// A row for each of several years, under its name. Each is set against any `target`.
    pub fn side_by_side(years: &[(&str, &Year)], target: Option<Target>) -> Table {
        let mut table = Table::new(["an average year", "availability", "downtime", "95% interval"]);
        table.header.extend(target.map(|target| format!("against {target}")));
        for (name, year) in years {
            let figures = match year.downtime() {
                Some(Interval { value, low, high }) => {
                    let bounds =
                        high.is_finite().then(|| format!("{} to {}", span(low), span(high)));
                    [as_availability(value), span(value), bounds.unwrap_or_default()]
                }
                None => ["unknown", "endless", "-"].map(String::from),
            };
            let standing = target.map(|target| {
                let budget = seconds(target.budget());
                match year.downtime().filter(|_| year.doubts().is_empty()) {
                    Some(downtime) if downtime.high <= budget => "within".into(),
                    Some(downtime) if downtime.low <= budget => "too close to call".into(),
                    _ => "not met".into(),
                }
            });
            table.row([(*name).to_owned()].into_iter().chain(figures).chain(standing));
        }
        table
    }

    /// How often an event strikes anything that counts: the primary, a needed replica, or any zone.
    fn count(&self, event: Event) -> f64 {
        self.strata.iter().filter(|one| one.event == event).map(|one| one.per_year).sum()
    }

    /// Why it meets no target, whatever its downtime. Each reason comes with what settles it.
    pub fn doubts(&self) -> Vec<String> {
        let endless = self.how_often(Figure::DeadEnds).filter(|_| self.rates.repair_time.is_none());
        let wipes = self.how_often(Figure::Wipes).filter(|_| self.rates.restore_time.is_none());
        let doubts = [
            endless.map(|often| {
                let mut runs = self.strata.iter().flat_map(|stratum| &stratum.runs);
                let rule = runs.find_map(|run| run.obstacle).map(|rule| format!(" One cause: {rule}."));
                let rule = rule.unwrap_or_default();
                format!("Writes never resume {often}.{rule} Give --repair-time for a person to step in.")
            }),
            wipes.map(|often| {
                format!(
                    "All data is lost {often}, which the downtime leaves out. Give --restore-time, \
                     or 0s for a cache."
                )
            }),
            self.how_often(Figure::StuckUpgrades).map(|often| {
                format!(
                    "A rolling restart gets stuck on a replica {often}, and the downtime leaves the \
                     rest of it out."
                )
            }),
        ];
        doubts.into_iter().flatten().collect()
    }

    /// What else its figures rest on.
    pub fn remarks(&self) -> Vec<String> {
        let counted = |figure, what: &str, time: Option<Time>, flag: &str| {
            let (often, time) = (self.how_often(figure)?, as_span(time?));
            Some(format!("{what} {often}. Each time counts as {time} ({flag})."))
        };
        let rates = &self.rates;
        let of_replicas = self.strata.iter().filter(|stratum| stratum.strikes_replica);
        let of_replicas = of_replicas
            .map(|one| one.per_year * one.sample(Figure::Downtime).moments.mean())
            .reduce(|a, b| a + b)
            .map(|sum| span(sum / Figure::Downtime.scale()));
        let zones = match (self.has_zones, rates.zone_losses_per_year) {
            (false, None) if self.is_on_one_host => Some(
                "All nodes share one host, and its sudden loss is left out. Count it with \
                 --zone-losses-per-year and --zone-loss-length.",
            ),
            (false, None) => Some("No zones are given, so the loss of one is left out."),
            (false, Some(rate)) if rate > 0.0 => {
                Some("No zones are given, so the whole cluster is taken to stand in one.")
            }
            _ => None,
        };
        let stays_dead = (!self.restarts && rates.crashes.per_year > 0.0).then_some(
            "Nothing restarts a killed node, so --crash-lengths has no effect. Someone is taken to \
             start it before the next event.",
        );
        let cannot_start = (self.is_supervised && rates.crashes.per_year > 0.0).then_some(
            "A killed node cannot be started until its --crash-lengths are over. Give 1ms for one \
             that starts again in place.",
        );
        let waits = "Writes wait for a lost zone to come back";
        let remarks = [
            counted(Figure::DeadEnds, "Writes need a repair", rates.repair_time, "--repair-time"),
            counted(Figure::Wipes, "All data is lost", rates.restore_time, "--restore-time"),
            zones.map(String::from),
            stays_dead.map(String::from),
            cannot_start.map(String::from),
            counted(Figure::ZoneWaits, waits, Some(rates.zone_loss_length), "--zone-loss-length"),
            of_replicas.map(|downtime| {
                format!(
                    "Writes depend on a replica, so the same events on replicas count too. They \
                     bring {downtime} of the downtime."
                )
            }),
        ];
        remarks.into_iter().flatten().collect()
    }

    /// As in "0.5 times a year, in crashes and drains", unless it was never seen.
    fn how_often(&self, figure: Figure) -> Option<String> {
        let times = self.total(figure).value;
        let events = self.events().into_iter().filter(|&one| self.sum(figure, &[one]).value > 0.0);
        let events: Vec<_> = events.map(|event| event.name().into()).collect();
        let which = match figure {
            Figure::StuckUpgrades | Figure::ZoneWaits => String::new(),
            _ => format!(", in {}", listed(&events)),
        };
        let often = match rounded(times).as_str() {
            "1" => "once".into(),
            times => format!("{times} times"),
        };
        (times > 0.0).then(|| format!("{often} a year{which}"))
    }

    /// All its figures. Downtime and availability have no value where downtime has no bound.
    pub fn json(&self, target: Option<Target>) -> Value {
        let event = |event: Event| {
            let downtime = self.sum(Figure::Downtime, &[event]);
            json!({
                "name": event.name(),
                "per_year": self.rates.per_year(event, self.has_zones),
                "counted_per_year": self.count(event),
                "lasting": self.rates.lasts(event).map(|(lasts, _)| lasts),
                "downtime_s": (!self.is_endless(&[event])).then_some(downtime),
            })
        };
        let (downtime, years) = (self.downtime(), SingleYears::of(self));
        let target = target.map(|target| {
            let budget = seconds(target.budget());
            json!({
                "availability": target.fraction(),
                "downtime_s": budget,
                "missed_share": years.as_ref().map(|years| years.share_over(budget)),
            })
        });
        json!({
            "availability": downtime.map(availability),
            "downtime_s": downtime,
            "downtime_p90_s": years.as_ref().map(SingleYears::bad_year),
            "target": target,
            "seeds": self.seeds().count,
            "events": self.events().into_iter().map(event).collect::<Value>(),
            "never_recovered": self.total(Figure::DeadEnds),
            "emptied": self.total(Figure::Wipes),
            "stuck_upgrades": self.total(Figure::StuckUpgrades),
            "zone_waits": self.total(Figure::ZoneWaits),
            "doubts": self.doubts(),
            "remarks": self.remarks(),
            "assumptions": Vec::from_iter(self.assumed().iter().map(Assumed::to_string)).join("; "),
        })
    }
}
