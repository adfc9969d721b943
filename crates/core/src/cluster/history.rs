//! The tree of histories that primaries write.
//!
//! No write is stored. Each promotion or restart of a primary forks a branch, a branch notes who
//! was writing to it when, and a node's data is one position in the tree.

use crate::command::View;
use crate::ids::{Client, Set};
use crate::time::Time;

/// Rates are kept in writes per this many microseconds.
const RATE_SCALE: i128 = 1_000_000_000_000;

/// The instants at which a client writes: evenly spaced, with write 0 not after the start.
#[derive(Clone, Copy, Debug)]
pub(super) struct WriteRate {
    rate: i128,
    phase: i128,
}

impl WriteRate {
    pub(super) fn per_second(writes: f64) -> WriteRate {
        WriteRate { rate: (writes * 1e6).round() as i128, phase: 0 }
    }

    pub(super) fn shifted(self, rng: &mut crate::Rng) -> WriteRate {
        WriteRate { phase: rng.below(RATE_SCALE as u64).into(), ..self }
    }

    /// The number of the last write that is due by `time`.
    pub(super) fn count(self, time: Time) -> u64 {
        let scaled = i128::from(time.as_micros().max(0)) * self.rate + self.phase;
        (scaled as u128 / RATE_SCALE as u128) as u64
    }

    /// When the write with this number is due.
    pub(super) fn instant(self, number: u64) -> Time {
        let scaled = i128::from(number) * RATE_SCALE - self.phase;
        Time::micros((scaled + self.rate - 1).div_euclid(self.rate) as i64)
    }
}

/// The data that a branch had at some instant, with all that it inherited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub(super) branch: usize,
    pub(super) at: Time,
}

impl Position {
    /// No data at all. Its branch is the root of the tree, and takes no writes.
    pub(super) const EMPTY: Position = Position { branch: 0, at: Time::LONG_AGO };
    /// The data at the start of the run.
    pub(super) const FIRST: Position = Position { branch: 1, at: Time::ZERO };
}

/// How a branch came to be.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) view: View,
    pub(super) began: Time,
    pub(super) parent: Position,
    /// What its node had held before a restart that it has not caught up from.
    pub(super) forgotten: Position,
    /// Whether its node knows which history it continues, so that replicas can resume.
    pub(super) knows_parent: bool,
}

/// From `at` on, these clients' writes were acknowledged.
#[derive(Clone, Copy)]
struct Mark {
    at: Time,
    offset: u64,
    clients: Set<Client>,
}

struct Branch {
    origin: Origin,
    marks: Vec<Mark>,
}

#[derive(Default)]
pub(super) struct History {
    pub(super) rates: Vec<WriteRate>,
    branches: Vec<Branch>,
}

impl History {
    pub(super) fn reset(&mut self) {
        let (view, began, empty) = (View::default(), Time::LONG_AGO, Position::EMPTY);
        let origin = Origin { view, began, parent: empty, forgotten: empty, knows_parent: false };
        let marks = vec![Mark { at: began, offset: 0, clients: Set::EMPTY }];
        self.branches.clear();
        self.branches.push(Branch { origin, marks });
        self.fork(origin);
    }

    pub(super) fn len(&self) -> usize {
        self.branches.len()
    }

    pub(super) fn origin(&self, branch: usize) -> &Origin {
        &self.branches[branch].origin
    }

    /// Starts a branch, and returns its first position.
    pub(super) fn fork(&mut self, origin: Origin) -> Position {
        let first =
            Mark { at: origin.began, offset: self.offset(origin.parent), clients: Set::EMPTY };
        self.branches.push(Branch { origin, marks: vec![first] });
        Position { branch: self.branches.len() - 1, at: origin.began }
    }

    /// Notes whose writes a branch acknowledges from its `head` on.
    pub(super) fn serve(&mut self, head: Position, clients: Set<Client>) {
        if self.branches[head.branch].marks.last().is_some_and(|mark| mark.clients != clients) {
            let mark = Mark { at: head.at, offset: self.offset(head), clients };
            self.branches[head.branch].marks.push(mark);
        }
    }

    /// How many writes a position holds.
    pub(super) fn offset(&self, position: Position) -> u64 {
        let marks = &self.branches[position.branch].marks;
        let mark = marks[marks.partition_point(|mark| mark.at <= position.at).max(1) - 1];
        let since_mark = |client: Client| {
            self.rates[client].count(position.at) - self.rates[client].count(mark.at)
        };
        mark.offset + mark.clients.iter().map(since_mark).sum::<u64>()
    }

    /// How many writes `behind` lacks of `ahead`, if a primary at `ahead` can tell that it only
    /// lacks some. A primary remembers one history before its own.
    pub(super) fn gap(&self, behind: Position, ahead: Position) -> Option<u64> {
        let Origin { parent, knows_parent, .. } = *self.origin(ahead.branch);
        let shared = match behind.branch {
            _ if behind == Position::EMPTY => return None,
            branch if branch == ahead.branch => ahead,
            branch if branch == parent.branch && knows_parent => parent,
            _ => return None,
        };
        let offset = self.offset(behind);
        (offset <= self.offset(shared)).then(|| self.offset(ahead) - offset)
    }

    /// How far into each branch the data at `position` reaches.
    pub(super) fn reach(&self, position: Position) -> Vec<Time> {
        let mut reach = vec![Time::LONG_AGO; self.len()];
        self.lineage(position).for_each(|held| reach[held.branch] = held.at);
        reach
    }

    /// How far into each branch the data at `position` would reach if no restart had forgotten any.
    pub(super) fn once_reached(&self, position: Position) -> Vec<Time> {
        let mut reach = vec![None; self.len()];
        reach[position.branch] = Some(position.at);
        // A branch comes after all that it stems from.
        for branch in (1..self.len()).rev() {
            let Origin { parent, forgotten, .. } = *self.origin(branch);
            if reach[branch].is_some() {
                for held in [parent, forgotten] {
                    reach[held.branch] = reach[held.branch].max(Some(held.at));
                }
            }
        }
        reach.into_iter().map(|at| at.unwrap_or(Time::LONG_AGO)).collect()
    }

    /// `position`, then the position in each ancestor from which the line was forked.
    pub(super) fn lineage(&self, position: Position) -> impl Iterator<Item = Position> {
        std::iter::successors(Some(position), |position| {
            (position.branch != 0).then(|| self.origin(position.branch).parent)
        })
    }
}
