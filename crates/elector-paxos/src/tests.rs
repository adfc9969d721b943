use failsim_conformance::scenario;
use failsim_core::{Effects, Event, Sandbox};

use super::*;

failsim_conformance::suite!("paxos");

const ME: Watcher = Watcher(0);

/// The first of five watchers, driven by hand.
struct Alone(Paxos, Sandbox<Message>);

impl Alone {
    fn new() -> Alone {
        let sandbox = Sandbox::new(5);
        Alone(Paxos::new(Options::default(), &sandbox.setup()).unwrap(), sandbox)
    }

    fn hear(&mut self, from: u8, message: Message) -> Effects<Message> {
        self.1.call(ME, |cx| self.0.on_message(Watcher(from), message, cx))
    }

    fn propose(&mut self) -> Ballot {
        self.1.call(ME, |cx| self.0.on_suspicion(Target::Primary, true, cx));
        self.0.ballot
    }

    fn restart(&mut self) {
        let before = std::mem::replace(&mut self.0, Alone::new().0);
        self.1.call(ME, |cx| self.0.on_restart(&before, cx));
    }
}

fn proposal(round: u32, proposer: u8) -> Proposal {
    Proposal {
        ballot: Ballot { epoch: 1, round, proposer: Watcher(proposer) },
        winner: Watcher(proposer),
    }
}

fn prepare(proposal: Proposal) -> Message {
    Message::Prepare { ballot: proposal.ballot, against: View::default() }
}

#[test]
fn adopts_the_highest_accepted_winner() {
    let mut alone = Alone::new();
    alone.hear(4, prepare(proposal(7, 4)));
    let ballot = alone.propose();
    let promise = |accepted| Message::Promise { ballot, accepted, agrees: true };
    alone.hear(1, promise(Some(proposal(2, 1))));
    alone.hear(2, promise(Some(proposal(5, 3))));
    let sent = alone.hear(3, promise(None)).sent;
    assert_eq!(sent[0].1, Message::Accept(Proposal { ballot, winner: Watcher(3) }));
}

#[test]
fn a_doubled_message_is_one_voice() {
    let mut alone = Alone::new();
    let ballot = alone.propose();
    for from in [1, 1, 2, 2] {
        let promise = Message::Promise { ballot, accepted: None, agrees: true };
        assert_eq!(alone.hear(from, promise).sent, []);
        assert_eq!(alone.hear(from, Message::Accepted(proposal(1, 0))).won, None);
    }
    assert_eq!(alone.hear(3, Message::Accepted(proposal(1, 0))).won, Some(1));
}

#[test]
fn promises_acceptances_and_ballots_survive_a_crash() {
    let mut alone = Alone::new();
    let first = alone.propose();
    alone.hear(2, Message::Accept(proposal(3, 2)));
    alone.hear(3, prepare(proposal(4, 3)));
    alone.restart();
    assert!(alone.propose() > first);
    let refusal = Message::Refuse { promised: proposal(4, 3).ballot };
    assert_eq!(alone.hear(1, Message::Accept(proposal(4, 1))).sent, [(Watcher(1), refusal)]);
    let (ballot, accepted) = (proposal(5, 1).ballot, Some(proposal(3, 2)));
    let promise = Message::Promise { ballot, accepted, agrees: true };
    assert_eq!(alone.hear(1, prepare(proposal(5, 1))).sent, [(Watcher(1), promise)]);
}

#[test]
fn decides_nothing_without_a_majority() {
    let text = "elector = 'paxos'\ncluster = { watchers = 4, watchers_down = 2 }\n\
                faults = [{ kind = 'crash', target = 'node-1', at = '1s' }]";
    let (outcome, journal) = scenario(text, &[]).simulator().trace(1);
    assert!(outcome.messages > 0 && !outcome.recovered);
    assert!(!journal.iter().any(|(_, event)| matches!(event, Event::Won { .. })));
}

/// Nine watchers suspect together, over links so uneven that ballots keep overtaking each other.
#[test]
fn backing_off_ends_duels() {
    let text = "duration = '20s'\nelector = 'paxos'\ncluster.watchers = 9\n\
                network.latency = '20ms..50ms'\ndetector = { down_after = '1s', probe_interval = '20ms' }\n\
                faults = [{ kind = 'crash', target = 'node-1', at = '1s' }]";
    let total_outage = |settings: &[(&str, &str)]| {
        let mut simulator = scenario(text, settings).simulator();
        (0..10).fold(Time::ZERO, |sum, seed| sum + simulator.run(seed).unavailable)
    };
    let (patient, hasty) = (total_outage(&[]), total_outage(&[("elector.backoff", "1ms")]));
    assert!(patient < Time::secs(25) && hasty > patient * 2, "{patient} against {hasty}");
}
