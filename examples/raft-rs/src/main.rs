//! failsim with one more elector: TiKV's `raft` crate, unchanged.
//!
//! The crate is a state machine that does no I/O. It is given ticks and messages, and hands back a
//! `Ready`: what to send, what to write to disk, and what has been committed. This file connects
//! those to failsim's timer, network and disk.
//!
//! Watchers that suspect the primary tell the leader. With a majority of them, it proposes an entry.
//! Once that is committed the leader may promote, and the entry's index is the epoch.

use std::collections::BTreeMap;

use failsim_core::{
    About, Disk, Id, Invariant, Problem, Promise, Protocol, Registration, Setup, Strategy, Target,
    Time, View, Watcher, majority, timeout,
};
use raft::eraftpb::{self, Entry, HardState, MessageType};
use raft::storage::MemStorage;
use raft::{Config, INVALID_ID, RawNode, StateRole};
use schemars::JsonSchema;
use serde::Deserialize;

// A `RawNode` cannot be cloned, so each watcher's state is made by `Strategy::new`.
inventory::submit!(Registration::protocol_without_clone::<Member>());

/// A follower stands after a silence of this many ticks, or up to twice as many.
const ELECTION_TICKS: usize = 10;

type Context<'a> = failsim_core::Context<'a, Message>;

#[derive(Clone, Debug, PartialEq)]
enum Message {
    Raft(Box<eraftpb::Message>),
    /// The sender suspects the primary of this view.
    Suspects(View),
}

/// One write to the disk: the term, vote and commit index, and any new entries.
type Record = (HardState, Vec<Entry>);

struct Member {
    node: RawNode<MemStorage>,
    disk: Disk<Record>,
    /// The number of the `Ready` that is being synced, and the messages that must wait for it.
    syncing: Option<(u64, Vec<eraftpb::Message>)>,
    /// Whom each watcher last said it suspects, and when.
    suspicions: BTreeMap<Watcher, (View, Time)>,
    /// The term and index of its proposal, until that is committed.
    proposal: Option<(u64, u64)>,
    /// The view that its last proposal was to replace, and when to try again.
    retry: (View, Time),
    setup: Setup,
    tick: Time,
    promotion_timeout: Time,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// The time between ticks. A leader sends heartbeats every 2, and a follower stands after 10 to
    /// 20 without one. By default a round trip, and at least 50ms.
    tick: Option<Time>,
}

/// The crate counts its members from 1.
fn id_of(watcher: Watcher) -> u64 {
    watcher.index() as u64 + 1
}

/// A node that has read these records from its disk.
fn boot(setup: &Setup, records: &[Record]) -> RawNode<MemStorage> {
    let store = MemStorage::new_with_conf_state((1..=setup.watchers as u64, []));
    records.iter().for_each(|record| load(&store, record));
    let config = Config {
        election_tick: ELECTION_TICKS,
        heartbeat_tick: 2,
        pre_vote: true,
        check_quorum: true,
        ..Config::new(id_of(setup.me))
    };
    let logger = slog::Logger::root(slog::Discard, slog::o!());
    RawNode::new(&config, store, &logger).expect("the configuration is valid")
}

fn load(store: &MemStorage, (state, entries): &Record) {
    store.wl().append(entries).expect("the log has no gap");
    store.wl().set_hardstate(state.clone());
}

fn send(messages: Vec<eraftpb::Message>, cx: &mut Context) {
    for message in messages {
        cx.send(Watcher::from_index(message.to as usize - 1), Message::Raft(message.into()));
    }
}

impl Strategy for Member {
    const ABOUT: About = About {
        promises: &[Promise::Agreement, Promise::Recovery],
        ..About::new("raft-rs", "TiKV's raft crate commits each promotion to a log")
    };
    type Options = Options;

    fn new(options: Options, setup: &Setup) -> Result<Self, Problem> {
        Ok(Member {
            node: boot(setup, &[]),
            disk: Disk::default(),
            syncing: None,
            suspicions: BTreeMap::new(),
            proposal: None,
            retry: (View::default(), Time::ZERO),
            setup: *setup,
            tick: timeout("tick", options.tick, setup.answer_timeout() / 2)?,
            promotion_timeout: setup.promotion_timeout(None)?,
        })
    }
}

impl Protocol for Member {
    type Message = Message;

    fn is_routine(message: &Message) -> bool {
        use MessageType::{MsgHeartbeat, MsgHeartbeatResponse};
        matches!(message, Message::Raft(m) if matches!(m.msg_type, MsgHeartbeat | MsgHeartbeatResponse))
    }

    fn invariants() -> Vec<Invariant<Self>> {
        vec![
            Invariant::<Self>::always("one-leader-per-term", |states| {
                states.pairs().all(|(a, b)| a.term_led().is_none() || a.term_led() != b.term_led())
            }),
            Invariant::<Self>::always("committed-entries-match", |states| {
                states.pairs().all(|(a, b)| {
                    let (a, b) = (&a.node.raft.raft_log, &b.node.raft.raft_log);
                    let index = a.committed.min(b.committed);
                    a.term(index) == b.term(index)
                })
            }),
        ]
    }

    /// The cluster has long had a leader, so the first watcher stands at once.
    fn on_start(&mut self, cx: &mut Context) {
        if id_of(cx.me()) == 1 {
            self.node.campaign().expect("a voter may stand");
        }
        let phase = cx.rng().within(self.tick);
        cx.set_timer(phase);
        self.handle_ready(cx);
    }

    /// After a mere crash it also reads records that were never synced, so it syncs before it answers.
    fn on_restart(&mut self, before: &Self, cx: &mut Context) {
        self.disk = before.disk.recover(cx);
        self.node = boot(&self.setup, self.disk.records());
        self.disk.sync(cx);
        self.syncing = Some((0, Vec::new()));
        cx.set_timer(self.tick);
    }

    fn on_timer(&mut self, cx: &mut Context) {
        // The crate draws its timeout from the thread's random source whenever it starts to count
        // anew. Drawing it again from the seed, before it is ever read, makes runs repeat.
        if self.node.raft.election_elapsed == 0 {
            let extra = cx.rng().below(ELECTION_TICKS as u64) as usize;
            self.node.raft.set_randomized_election_timeout(ELECTION_TICKS + extra);
        }
        self.node.tick();
        let leader = self.node.raft.leader_id;
        if cx.suspects(Target::Primary) && leader != INVALID_ID {
            cx.send(Watcher::from_index(leader as usize - 1), Message::Suspects(cx.view()));
        }
        cx.set_timer(self.tick);
        self.handle_ready(cx);
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context) {
        match message {
            Message::Raft(message) => self.node.step(*message).expect("it comes from a member"),
            Message::Suspects(view) => {
                self.suspicions.insert(from, (view, cx.now()));
                self.propose_if_agreed(cx);
            }
        }
        self.handle_ready(cx);
    }

    fn on_synced(&mut self, cx: &mut Context) {
        if let Some((number, messages)) = self.syncing.take() {
            self.node.on_persist_ready(number);
            send(messages, cx);
        }
        self.handle_ready(cx);
    }

    fn at_rest(&self, _: Time) -> Option<Time> {
        let is_steady = self.node.raft.leader_id != INVALID_ID && self.syncing.is_none();
        is_steady.then(|| self.election_timeout() * 2)
    }

    /// Votes can split, and each dead winner costs a promotion timeout.
    fn recovery_bound(&self) -> Time {
        self.election_timeout() * 40 + self.promotion_timeout * 4
    }
}

impl Member {
    fn election_timeout(&self) -> Time {
        self.tick * ELECTION_TICKS as i64
    }

    fn term_led(&self) -> Option<u64> {
        (self.node.raft.state == StateRole::Leader).then_some(self.node.raft.term)
    }

    fn propose_if_agreed(&mut self, cx: &mut Context) {
        let Some(term) = self.term_led() else { return };
        let (view, now) = (cx.view(), cx.now());
        let is_recent = |at: Time| now - at < self.election_timeout();
        let agreeing = self.suspicions.values().filter(|&&(of, at)| of == view && is_recent(at));
        let is_busy = self.proposal.is_some_and(|(made_in, _)| made_in == term)
            || self.retry.0 == view && now < self.retry.1;
        if !is_busy && agreeing.count() >= majority(self.setup.watchers) {
            self.node.propose(Vec::new(), b"promote".into()).expect("a leader may propose");
            self.proposal = Some((term, self.node.raft.raft_log.last_index()));
            cx.begin();
        }
    }

    /// Does what the crate asks for, with one sync at a time.
    fn handle_ready(&mut self, cx: &mut Context) {
        while self.syncing.is_none() && self.node.has_ready() {
            let mut ready = self.node.ready();
            send(ready.take_messages(), cx);
            for entry in ready.take_committed_entries() {
                let is_own =
                    self.proposal.take_if(|own| *own == (entry.term, entry.index)).is_some();
                // An operator's failover may have used this epoch. It then proposes again.
                if is_own && entry.index > cx.view().epoch {
                    cx.win(entry.index);
                    self.retry = (cx.view(), cx.now() + self.promotion_timeout);
                }
            }
            if ready.hs().is_some() || !ready.entries().is_empty() {
                let record = (self.node.raft.hard_state(), ready.take_entries());
                load(self.node.store(), &record);
                self.disk.append(record);
            }
            // A vote or an acknowledgement is a promise, so it leaves only once the disk has it.
            let (number, promises) = (ready.number(), ready.take_persisted_messages());
            let must_sync = ready.must_sync();
            self.node.advance_append_async(ready);
            self.node.advance_apply();
            if must_sync {
                self.disk.sync(cx);
                self.syncing = Some((number, promises));
            } else {
                self.node.on_persist_ready(number);
                send(promises, cx);
            }
        }
    }
}

fn main() -> std::process::ExitCode {
    failsim::main()
}

#[cfg(test)]
failsim_conformance::suite!("raft-rs");
