//! Stamps against the graph of messages.

use std::collections::BTreeSet;

use failsim_clocks::Causality;
use failsim_core::{Event, Message, Observer, Time};
use failsim_explain::{Detail, Error, EventKind, Focus, Question, Story, TracedEvent};

use crate::{ELECTORS, scenario, stormy};

fn told(elector: &str, detail: Detail, question: Option<Question>) -> Result<Story, Error> {
    Story::new(&stormy(elector), 1, Focus { detail, question, ..Focus::default() })
}

/// The numbers of the events from which a path leads to each event, itself included.
fn pasts(entries: &[&TracedEvent]) -> Vec<BTreeSet<u64>> {
    let mut pasts: Vec<BTreeSet<u64>> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        assert_eq!(entry.number, index as u64 + 1);
        let previous = entries[..index].iter().rposition(|other| other.lane == entry.lane);
        let parents = previous.into_iter().chain(entry.sent_as.map(|send| send as usize - 1));
        pasts
            .push(parents.flat_map(|parent| pasts[parent].clone()).chain([entry.number]).collect());
    }
    pasts
}

#[test]
fn stamps_agree_with_the_graph_of_messages() {
    for elector in ELECTORS {
        let story = told(elector, Detail::All, None).unwrap();
        let entries: Vec<_> = story.entries().collect();
        for (later, past) in entries.iter().zip(pasts(&entries)) {
            for earlier in entries.iter().filter(|entry| entry.number != later.number) {
                let is_past = past.contains(&earlier.number);
                assert_eq!(later.knows(earlier), is_past, "{elector}: {earlier:?} {later:?}");
                assert!(
                    !is_past || earlier.lamport < later.lamport && earlier.hybrid < later.hybrid
                );
            }
            if let Some(send) = later.sent_as.map(|send| entries[send as usize - 1]) {
                assert_eq!((send.to, send.at <= later.at), (Some(later.lane), true));
            }
        }
    }
}

#[test]
fn a_promotion_knows_of_the_win_and_of_a_vote_or_suspicion() {
    for elector in ELECTORS {
        let story = told(elector, Detail::Milestones, None).unwrap();
        let promotion =
            story.entries().find(|entry| entry.kind == EventKind::Promote).expect(elector);
        let known: Vec<_> =
            story.entries().filter(|entry| promotion.knows(entry)).map(|e| e.kind).collect();
        let basis = if elector == "bully" { EventKind::Suspicion } else { EventKind::Vote };
        assert!(known.contains(&EventKind::Win) && known.contains(&basis), "{elector}: {known:?}");
    }
}

#[test]
fn a_slow_host_stamps_by_its_own_clock_until_it_hears_from_another() {
    let story = told("paxos", Detail::All, None).unwrap();
    let behind =
        |entry: &TracedEvent| entry.at.floor(Time::millis(1)) - Time::millis(entry.hybrid.wall);
    let slow: Vec<_> = story.entries().filter(|entry| entry.lane == 1).map(behind).collect();
    assert_eq!(slow.iter().max(), Some(&Time::millis(300)));
    assert!(slow.iter().min() < Some(&Time::millis(5)));
}

#[test]
fn questions_are_answered_from_the_whole_run() {
    let all = told("sentinel", Detail::All, None).unwrap();
    let entries: Vec<_> = all.entries().collect();
    let win = entries.iter().find(|entry| entry.kind == EventKind::Win).unwrap().number;
    let past = &pasts(&entries)[win as usize - 1];
    let answer = told("sentinel", Detail::All, Some(Question::Past(win))).unwrap();
    assert_eq!(&answer.entries().map(|entry| entry.number).collect::<BTreeSet<_>>(), past);

    let order = |a, b| {
        told("sentinel", Detail::Milestones, Some(Question::Order(a, b)))
            .map(|s| s.order().unwrap().1)
    };
    let unknown = (1..win).find(|number| !past.contains(number)).unwrap();
    assert_eq!(order(*past.first().unwrap(), win).unwrap(), Causality::Before);
    assert_eq!(order(win, *past.first().unwrap()).unwrap(), Causality::After);
    assert_eq!(order(unknown, win).unwrap(), Causality::Concurrent);
    assert!(matches!(order(1, entries.len() as u64 + 1), Err(Error::NoSuchEvent { .. })));
}

/// Counts the messages that are sent, and keeps those of which nothing more is heard.
#[derive(Default)]
struct Unaccounted(u32, BTreeSet<u32>);

impl Observer for Unaccounted {
    fn see(&mut self, _: Time, _: Event) {}

    fn sent(&mut self, _: Time, _: Message) -> u32 {
        self.0 += 1;
        self.1.insert(self.0);
        self.0
    }

    fn received(&mut self, _: Time, tag: u32) {
        assert!(self.1.remove(&tag), "message {tag} is read twice, or after it was dropped");
    }

    fn dropped(&mut self, tag: u32) {
        self.1.remove(&tag);
    }
}

/// A trace keeps the stamps of each message on its way, so any that vanished would pile up.
#[test]
fn nearly_every_message_of_a_long_run_is_read_or_dropped() {
    for elector in ELECTORS {
        let scenario = scenario("year", &[("elector", elector), ("duration", "60days")]);
        let (_, Unaccounted(sent, left)) = scenario.simulator().observe(1, Unaccounted::default());
        assert!(sent > 10_000 && left.len() < 100, "{elector}: {} of {sent}", left.len());
    }
}
