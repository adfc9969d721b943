use failsim_conformance::{Bounds, Bug, is_safe_within, scenario};
use failsim_core::{Effects, Event, Sandbox, Strategy, View};

use super::*;
use crate::acceptor::Ballot;
use crate::planted::QuorumTooSmall;

failsim_conformance::suite!("paxos");

mod multi {
    failsim_conformance::suite!("multi-paxos");
}

const ME: Watcher = Watcher(0);

/// The first of five watchers, driven by hand.
struct Alone(Paxos<false>, Sandbox<Message>);

impl Alone {
    fn new() -> Alone {
        let sandbox = Sandbox::new(5);
        Alone(Paxos::new(Default::default(), &sandbox.setup()).unwrap(), sandbox)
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

fn proposal(round: u64, proposer: u8) -> Proposal {
    Proposal {
        epoch: 1,
        ballot: Ballot { round, proposer: Watcher(proposer) },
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
    let promise = |accepted| Message::Promise { ballot, accepted };
    alone.hear(1, promise(Some(proposal(2, 1))));
    alone.hear(2, promise(Some(proposal(5, 3))));
    let sent = alone.hear(3, promise(None)).sent;
    assert_eq!(sent[0].1, Message::Accept(Proposal { epoch: 1, ballot, winner: Watcher(3) }));
}

#[test]
fn a_doubled_message_is_one_voice() {
    let mut alone = Alone::new();
    let ballot = alone.propose();
    for from in [1, 1, 2, 2] {
        let promise = Message::Promise { ballot, accepted: None };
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
    let refusal =
        Message::Refuse { ballot: proposal(4, 1).ballot, promised: proposal(4, 3).ballot };
    assert_eq!(alone.hear(1, Message::Accept(proposal(4, 1))).sent, [(Watcher(1), refusal)]);
    let (ballot, accepted) = (proposal(5, 1).ballot, Some(proposal(3, 2)));
    let promise = Message::Promise { ballot, accepted };
    assert_eq!(alone.hear(1, prepare(proposal(5, 1))).sent, [(Watcher(1), promise)]);
    alone.restart();
    assert!(alone.propose() > first);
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

/// Three failovers in a row among three watchers, 20 ms apart.
#[test]
fn a_stable_leader_saves_the_prepare_phase() {
    let cost = |elector| {
        let crash =
            |at| format!("{{ kind = 'crash', target = 'primary', at = '{at}s', lasts = '8s' }}");
        let text = format!(
            "network.latency = '20ms'\nelector = '{elector}'\nfaults = [{}]",
            [5, 20, 35].map(crash).join(",")
        );
        let mut simulator = scenario(&text, &[]).simulator();
        let runs: Vec<_> = (0..200).map(|seed| simulator.trace(seed)).collect();
        assert!(runs.iter().all(|(outcome, _)| outcome.real_failovers == 3));
        let is_prepare = |event: &Event| matches!(event, Event::Sent { message, .. } if message.starts_with("Prepare"));
        let prepares = runs
            .iter()
            .flat_map(|(_, journal)| journal)
            .filter(|(_, event)| is_prepare(event))
            .count();
        let messages: u64 = runs.iter().map(|(outcome, _)| outcome.messages).sum();
        (
            prepares,
            messages,
            runs.iter().fold(Time::ZERO, |sum, (outcome, _)| sum + outcome.unavailable) / 600,
        )
    };
    let (single, multi) = (cost("paxos"), cost("multi-paxos"));
    assert!(
        single.0 >= 3 * 600 && multi.0 == 0 && multi.1 < single.1 && multi.2 < single.2,
        "{single:?}, {multi:?}"
    );
}

/// Two watchers propose, while the third may restart. Only the winner learns of a proposal.
/// Leaves out refusals, what would only draw one, and answers that nobody waits for.
fn matters<const MULTI: bool>(to: Watcher, paxos: &Paxos<MULTI>, message: &Message) -> bool {
    match *message {
        Message::Prepare { ballot, .. } | Message::Accept(Proposal { ballot, .. }) => {
            ballot >= paxos.acceptor.promised
        }
        Message::Promise { .. } => matches!(paxos.phase, Phase::Preparing { .. }),
        Message::Accepted(proposal) => proposal.winner == to && proposal.epoch > paxos.decided,
        Message::Refuse { .. } => false,
        Message::Suspicion(_) => paxos.leadership.is_some(),
    }
}

#[test]
fn a_model_checker_finds_no_second_winner_unless_the_quorum_is_too_small() {
    let setup = Sandbox::<Message>::new(3).setup();
    let duel = Bounds { timeouts: [0; 3], suspicions: [1, 1, 0], restarts: [1; 3] };
    let mut paxos = Paxos::<false>::new(Default::default(), &setup).unwrap();
    assert!(is_safe_within(paxos.clone(), duel, matters));
    QuorumTooSmall::after_start(&mut paxos);
    assert!(!is_safe_within(paxos, duel, matters));
    // The leader goes straight to Accept, while a follower runs out of patience and prepares.
    let challenge = Bounds { timeouts: [0, 1, 0], ..duel };
    assert!(is_safe_within(
        Paxos::<true>::new(Default::default(), &setup).unwrap(),
        challenge,
        matters
    ));
}
