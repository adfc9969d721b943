//! Splits an outage into the stages of the failover that ended it.

use failsim_core::{Client, Event, Time};

/// The stages of a failover, in order.
pub const STAGES: [&str; 5] = ["detection", "election", "promotion", "load", "client"];

/// A rule that stood for less than this, or than the detector takes, was only a passing step.
const LEAST_STALL: Time = Time::secs(2);

type Facts<'a> = &'a [(Time, Event)];

/// A stretch in which a client had no write acknowledged.
#[derive(Clone, Debug)]
pub struct Outage {
    /// None in a world without clients.
    pub client: Option<Client>,
    /// When it began.
    pub from: Time,
    /// When it ended, or the run did.
    pub until: Time,
    /// Whether writes resumed.
    pub is_over: bool,
    /// How much of it went to each of [`STAGES`]; none if it ended without a failover.
    pub stages: Option<[Time; 5]>,
    /// The rule that held its failover up for longest, if one did for long.
    pub rule: Option<&'static str>,
}

impl Outage {
    /// How long it lasted.
    pub fn length(&self) -> Time {
        self.until - self.from
    }
}

pub(crate) fn all(facts: Facts, end: Time, detection_time: Time) -> Vec<Outage> {
    let outage = |(index, (_, event)): (usize, &(Time, Event))| {
        let Event::Outage { client, from, until } = *event else { return None };
        let (is_over, until) = (until.is_some(), until.unwrap_or(end));
        let start = facts.partition_point(|(at, _)| *at < from).min(index);
        let during = &facts[start..index];
        let stall = longest_stall(during, until);
        let rule = stall
            .filter(|&(_, length)| length > detection_time.max(LEAST_STALL))
            .map(|(rule, _)| rule);
        let mut outage = Outage { client, from, until, is_over, stages: None, rule };
        outage.stages = stages(&outage, &facts[..index], during);
        Some(outage).filter(|outage| outage.length() > Time::ZERO)
    };
    facts.iter().enumerate().filter_map(outage).collect()
}

fn first(facts: Facts, is_it: impl Fn(&Event) -> bool) -> Option<Time> {
    facts.iter().find(|(_, event)| is_it(event)).map(|(at, _)| *at)
}

/// `so_far` ends with the facts `during` the outage.
fn stages(outage: &Outage, so_far: Facts, during: Facts) -> Option<[Time; 5]> {
    let has_turned = |event: &Event| match *event {
        Event::Moved { client, .. } => outage.client == Some(client),
        Event::Advertised { .. } => outage.client.is_none(),
        _ => false,
    };
    let has_turned = first(during, has_turned).is_some();
    if outage.is_over && !has_turned {
        return None;
    }
    // The failover that a client turns to may have begun, and even ended, before its outage.
    let facts = if has_turned && outage.client.is_some() { so_far } else { during };
    let promotion = facts.iter().rposition(|(_, event)| matches!(event, Event::Promoted { .. }));
    let (before, after) = facts.split_at(promotion.unwrap_or(facts.len()));
    let is_win =
        |(_, event): &&(Time, Event)| matches!(event, Event::Won { .. } | Event::Ordered { .. });
    let won = before.iter().rev().find(is_win).or(after.first()).map(|(at, _)| *at);
    let begun = first(during, |event| matches!(event, Event::Begun { .. }));
    let (announced, ready) = match after.first() {
        Some(&(_, Event::Promoted { view: new })) => (
            first(after, |event| matches!(event, Event::Advertised { view, .. } if *view == new)),
            first(after, |event| *event == Event::Writable { node: new.primary }),
        ),
        // A role is filled at the win, and all that follows is the standby's loading.
        _ => (won.filter(|_| outage.client.is_none()), None),
    };
    let begun = begun.into_iter().chain(won).min();
    let mut reached = outage.from;
    Some([begun, won, announced, ready, None].map(|end| {
        let end = end.unwrap_or(outage.until).clamp(reached, outage.until);
        end - std::mem::replace(&mut reached, end)
    }))
}

/// A rule stands until another is named, or a new primary is announced.
fn longest_stall(during: Facts, until: Time) -> Option<(&'static str, Time)> {
    let changes = during.iter().filter_map(|(at, event)| match *event {
        Event::Blocked { rule, .. } => Some((*at, Some(rule))),
        Event::Advertised { .. } => Some((*at, None)),
        _ => None,
    });
    let ends = changes.clone().skip(1).map(|(at, _)| at).chain([until]);
    let mut totals = std::collections::BTreeMap::<_, Time>::new();
    for ((from, rule), until) in changes.zip(ends) {
        *totals.entry(rule).or_default() += until - from;
    }
    totals
        .into_iter()
        .filter_map(|(rule, total)| Some((rule?, total)))
        .max_by_key(|&(_, total)| total)
}
