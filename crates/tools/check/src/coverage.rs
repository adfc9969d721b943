//! Reduces a run to patterns of behaviour, without knowing its protocol.
//!
//! A turn is what a watcher did on one message or timer. It is summed up by the kind of message, how
//! stale that was, and the kinds of thing that the watcher did about it. A pattern is one turn, or
//! a few in a row at one watcher. Turns that only keep up a routine do not count.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use failsim_core::{Event, Id, Time, Watcher};

use crate::record::{Numbers, Record, Step, Transit};

/// The most turns in one pattern.
const LONGEST_PATTERN: usize = 3;

/// A pattern that a run showed.
#[derive(Clone, Copy)]
pub(crate) struct Pattern {
    pub(crate) hash: u64,
    /// How many turns it has.
    pub(crate) length: usize,
    /// When the run first showed it.
    pub(crate) at: Time,
}

struct Turn {
    watcher: Watcher,
    at: Time,
    hash: u64,
    /// Its last action, so that a broadcast counts once.
    last_action: u64,
    is_routine: bool,
}

/// What one watcher has done so far.
#[derive(Clone, Default)]
struct History {
    /// Its last turns, the latest first.
    turns: [u64; LONGEST_PATTERN],
    /// The numbers in the last message of each kind that it read.
    read: BTreeMap<u64, Numbers>,
    /// The first number in the last message that it sent.
    sent: u32,
}

/// The patterns of a run, each once.
pub(crate) fn patterns(record: &Record, watchers: usize) -> Vec<Pattern> {
    let mut histories = vec![History::default(); watchers];
    let (mut patterns, mut current) = (Vec::new(), None::<Turn>);
    for &(at, step) in &record.steps {
        let Some((watcher, action, is_routine)) = action(record, step, &mut histories) else {
            continue;
        };
        let is_over = |turn: &mut Turn| {
            matches!(step, Step::Read(_)) || (turn.watcher, turn.at) != (watcher, at)
        };
        if let Some(turn) = current.take_if(is_over) {
            histories[turn.watcher.index()].add(&turn, &mut patterns);
        }
        let turn = current.get_or_insert(Turn { watcher, at, hash: 0, last_action: 0, is_routine });
        if std::mem::replace(&mut turn.last_action, action) != action {
            turn.hash = mix(turn.hash, action);
        }
        turn.is_routine &= is_routine;
    }
    patterns.sort_unstable_by_key(|pattern| (pattern.hash, pattern.at));
    patterns.dedup_by_key(|pattern| pattern.hash);
    patterns
}

/// Whose step it is, a hash of what kind of step, and whether it is routine.
fn action(record: &Record, step: Step, histories: &mut [History]) -> Option<(Watcher, u64, bool)> {
    match step {
        Step::Sent(index) => {
            let Transit { from, kind, numbers, is_routine, .. } = record.messages[index];
            if !is_routine {
                histories[from.index()].sent = numbers[0];
            }
            Some((from, mix(1, kind), is_routine))
        }
        Step::Read(index) => {
            let message = &record.messages[index];
            let staleness = histories[message.to.index()].staleness(message);
            Some((message.to, mix(mix(2, message.kind), staleness), message.is_routine))
        }
        Step::Event(index) => match record.journal[index].1 {
            Event::Won { watcher, .. } => Some((watcher, 3, false)),
            Event::Resigned { watcher } => Some((watcher, 4, false)),
            Event::Died { watcher } => Some((watcher, 5, false)),
            Event::Begun { watcher } => Some((watcher, 6, false)),
            Event::Step { watcher, name } => {
                Some((watcher, name.bytes().map(u64::from).fold(7, mix), false))
            }
            _ => None,
        },
    }
}

impl History {
    /// Terms, ballots and epochs rise, so lower numbers than before mark a message as overtaken.
    fn staleness(&mut self, message: &Transit) -> u64 {
        if message.is_routine {
            return 0;
        }
        let before = self.read.insert(message.kind, message.numbers);
        let against_read = before.map_or(Ordering::Greater, |before| message.numbers.cmp(&before));
        let is_behind_sent = message.numbers[0] < self.sent;
        mix(against_read as u64, u64::from(is_behind_sent))
    }

    fn add(&mut self, turn: &Turn, patterns: &mut Vec<Pattern>) {
        if turn.is_routine || turn.hash == self.turns[0] {
            return;
        }
        self.turns.rotate_right(1);
        self.turns[0] = turn.hash;
        let mut hash = 0;
        for (length, &earlier) in (1..).zip(&self.turns) {
            hash = mix(hash, earlier);
            patterns.push(Pattern { hash, length, at: turn.at });
        }
    }
}

fn mix(hash: u64, more: u64) -> u64 {
    (hash.rotate_left(23) ^ more).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
