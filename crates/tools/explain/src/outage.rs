//! Splits an outage into the stages of the failover that ended it.

use failsim_core::{Client, Event, Node, Process, Time};

/// The stages of a failover, in order.
pub(crate) const STAGES: [&str; 5] = ["detection", "election", "promotion", "load", "client"];

type Events<'a> = &'a [(Time, Event)];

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
    /// Whether the client itself was not running, for some of it at least.
    pub is_client_down: bool,
    /// How much of it went to detection, election, promotion, load and the client. None if the
    /// client itself was down, or went on with the same node.
    pub stages: Option<[Time; 5]>,
    /// The rule that held its failover up for longest, if one did for long.
    pub rule: Option<&'static str>,
    /// For how much of the outage that rule did.
    pub held_for: Time,
}

impl Outage {
    /// An outage that is not yet blamed on any rule. `so_far` is the run up to its end.
    pub(crate) fn new(
        client: Option<Client>,
        [from, until]: [Time; 2],
        is_over: bool,
        so_far: Events,
    ) -> Outage {
        let during = &so_far[so_far.partition_point(|(at, _)| *at < from)..];
        let is_client_down = client.map(Process::from).is_some_and(|client| {
            first(
                during,
                |event| matches!(event, Event::Became { process, .. } if *process == client),
            )
            .is_some()
        });
        let outage = Outage {
            client,
            from,
            until,
            is_over,
            is_client_down,
            stages: None,
            rule: None,
            held_for: Time::ZERO,
        };
        Outage { stages: stages(&outage, so_far, during).filter(|_| !is_client_down), ..outage }
    }

    /// How long it lasted.
    pub fn length(&self) -> Time {
        self.until - self.from
    }

    /// The application is the first client, or whoever writes in a world without clients.
    pub(crate) fn is_applications(&self) -> bool {
        self.client.unwrap_or_default() == Client::default()
    }
}

fn first(journal: Events, is_it: impl Fn(&Event) -> bool) -> Option<Time> {
    journal.iter().find(|(_, event)| is_it(event)).map(|(at, _)| *at)
}

/// The length of each of [`STAGES`]. `so_far` is the run up to the outage's end, of which `during`
/// is the last part.
fn stages(outage: &Outage, so_far: Events, during: Events) -> Option<[Time; 5]> {
    let has_turned = |event: &Event| match *event {
        Event::Turned { client, .. } => outage.client == Some(client),
        Event::Advertised { .. } => outage.client.is_none(),
        _ => false,
    };
    let has_turned = first(during, has_turned).is_some();
    if outage.is_over && !has_turned {
        return None;
    }
    // The failover that a client turns to may have begun, and even ended, before its outage.
    let journal = if has_turned && outage.client.is_some() { so_far } else { during };
    let promotion = journal.iter().rposition(|(_, event)| matches!(event, Event::Promoted { .. }));
    let (before, after) = journal.split_at(promotion.unwrap_or(journal.len()));
    let is_win =
        |(_, event): &&(Time, Event)| matches!(event, Event::Won { .. } | Event::Ordered { .. });
    let mut wins = before.iter().filter(is_win);
    // With wins and no promotion, it is the promotion that has stalled.
    let won = if promotion.is_some() { wins.next_back().or(after.first()) } else { wins.next() };
    let won = won.map(|(at, _)| *at);
    let begun = first(during, |event| matches!(event, Event::Begun { .. } | Event::Stood { .. }));
    let (announced, ready) = match after.first() {
        Some(&(at, Event::Promoted { view: new })) => (
            first(after, |event| matches!(event, Event::Advertised { view, .. } if *view == new)),
            if is_writable(new.primary, journal, at) {
                Some(at)
            } else {
                first(after, |event| *event == Event::Writable { node: new.primary })
            },
        ),
        // Where the primary is only a role, the win fills it, and all that follows is loading.
        _ => (won.filter(|_| outage.client.is_none()), None),
    };
    let begun = begun.into_iter().chain(won).min();
    let mut reached = outage.from;
    Some([begun, won, announced, ready, None].map(|end| {
        let end = end.unwrap_or(outage.until).clamp(reached, outage.until);
        end - std::mem::replace(&mut reached, end)
    }))
}

/// A primary of an old epoch may be promoted again, and has then been writable all along.
fn is_writable(node: Node, journal: Events, when: Time) -> bool {
    let so_far = journal.iter().rev().skip_while(|(at, _)| *at > when);
    let mut changes = so_far.filter_map(|(_, event)| match *event {
        Event::Writable { node: other } if other == node => Some(true),
        Event::Unwritable { node: other, .. } if other == node => Some(false),
        _ => None,
    });
    changes.next().unwrap_or(node == Node::default())
}
