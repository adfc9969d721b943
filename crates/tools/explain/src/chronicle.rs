//! Follows a run's events, and keeps what its story needs whatever the focus.

use failsim_core::{Client, Event, Journal, Scenario, Time};

use crate::blocks::BlockedPeriods;
use crate::outage::Outage;

pub(crate) struct Chronicle {
    journal: Journal,
    /// So many of its events are kept for good.
    settled: usize,
    /// In the order of their ends.
    outages: Vec<Outage>,
    /// Those that last to the end of the run, with their starts.
    endless: Vec<(Option<Client>, Time)>,
    blocked: BlockedPeriods,
}

impl Chronicle {
    pub(crate) fn new(scenario: &Scenario) -> Chronicle {
        Chronicle {
            journal: Journal::new(),
            settled: 0,
            outages: Vec::new(),
            endless: Vec::new(),
            blocked: BlockedPeriods::new(scenario),
        }
    }

    pub(crate) fn add(&mut self, at: Time, event: Event) {
        self.blocked.follow(at, &event);
        match event {
            Event::Outage { client, from, until: Some(until) } => {
                self.add_outage(client, [from, until], true)
            }
            Event::Outage { client, from, until: None } => self.endless.push((client, from)),
            // These are most of a long run, and only its timeline tells of them.
            Event::Suspicion { .. }
            | Event::Voted { .. }
            | Event::Step { .. }
            | Event::Role { .. } => {}
            _ => self.journal.push((at, event)),
        }
    }

    /// Two outages with no time between them are one.
    fn add_outage(&mut self, client: Option<Client>, [from, until]: [Time; 2], is_over: bool) {
        let last = self.outages.iter().rposition(|outage| outage.client == client);
        let earlier = last.filter(|&last| self.outages[last].until == from);
        let from = earlier.map_or(from, |earlier| self.outages.remove(earlier).from);
        self.outages.push(Outage::new(client, [from, until], is_over, &self.journal));
        if client.is_none() {
            self.forget_stages_before(from);
        }
    }

    /// In a world without clients, no outage has stages from before its start.
    fn forget_stages_before(&mut self, time: Time) {
        let recent = self.journal.split_off(self.journal.partition_point(|(at, _)| *at < time));
        let is_stage = |(_, event): &mut (Time, Event)| {
            matches!(event, Event::Begun { .. } | Event::Stood { .. } | Event::Advertised { .. })
        };
        self.journal.extract_if(self.settled.min(self.journal.len()).., is_stage).for_each(drop);
        self.settled = self.journal.len();
        self.journal.extend(recent);
    }

    /// The events and the outages of a run of this length.
    pub(crate) fn finish(mut self, length: Time) -> (Journal, Vec<Outage>) {
        for (client, from) in std::mem::take(&mut self.endless) {
            self.add_outage(client, [from, length], false);
        }
        self.outages.retain(|outage| outage.length() > Time::ZERO);
        self.blocked.pass(length);
        for outage in self.outages.iter_mut().filter(|outage| !outage.is_client_down) {
            if let Some((rule, length)) = self.blocked.longest(outage.from, outage.until) {
                (outage.rule, outage.held_for) = (Some(rule), length);
            }
        }
        (self.journal, self.outages)
    }
}
