//! The tree of histories that primaries write.
//!
//! No write is stored. Each promotion or restart of a primary forks a branch, a branch notes who
//! was writing to it when, and a node's data is one position in the tree.

use failsim_core::{Client, Rng, Set, Time, View};

use crate::database::Divergence;

/// Rates are kept in writes per this many microseconds.
const RATE_SCALE: i128 = 1_000_000_000_000;

/// The instants at which a client writes: evenly spaced, with write 0 not after the start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WriteRate {
    rate: i128,
    phase: i128,
}

impl WriteRate {
    pub(crate) fn per_second(writes: f64) -> WriteRate {
        WriteRate { rate: (writes * 1e6).round() as i128, phase: 0 }
    }

    /// The same rate at a random phase.
    pub(crate) fn shifted(self, rng: &mut Rng) -> WriteRate {
        WriteRate { phase: rng.below(RATE_SCALE as u64).into(), ..self }
    }

    /// The number of the last write that is due by `time`.
    pub(crate) fn count(self, time: Time) -> u64 {
        let scaled = i128::from(time.as_micros().max(0)) * self.rate + self.phase;
        // A division of 64 bits is several times cheaper.
        u64::try_from(scaled)
            .map_or_else(|_| (scaled / RATE_SCALE) as u64, |it| it / RATE_SCALE as u64)
    }

    /// When the write with this number is due.
    pub(crate) fn instant(self, number: u64) -> Time {
        let scaled = i128::from(number) * RATE_SCALE - self.phase;
        Time::micros((scaled + self.rate - 1).div_euclid(self.rate) as i64)
    }
}

/// The data that a branch had at some instant, with all that it inherited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub(crate) branch: usize,
    pub(crate) at: Time,
}

impl Position {
    /// No data at all. Its branch is the root of the tree, and takes no writes.
    pub(crate) const EMPTY: Position = Position { branch: 0, at: Time::LONG_AGO };
    /// The data at the start of the run.
    pub(crate) const FIRST: Position = Position { branch: 1, at: Time::ZERO };
}

/// How a branch came to be.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub(crate) view: View,
    pub(crate) began: Time,
    pub(crate) parent: Position,
    /// What its node had held before a restart that it has not caught up from.
    pub(crate) forgotten: Position,
    /// Whether its node knows which history it continues, so that replicas can resume.
    pub(crate) knows_parent: bool,
}

/// From `at` on, these clients' writes were acknowledged.
#[derive(Clone, Copy)]
struct Mark {
    at: Time,
    offset: u64,
    clients: Set<Client>,
    /// How many writes that had been waiting were acknowledged just after `at`.
    burst: u64,
}

struct Branch {
    origin: Origin,
    marks: Vec<Mark>,
    /// Whether it has inherited the data from before the run.
    has_data: bool,
}

#[derive(Default)]
pub(crate) struct History {
    pub(crate) rates: Vec<WriteRate>,
    branches: Vec<Branch>,
}

impl History {
    pub(crate) fn reset(&mut self) {
        let (view, began, empty) = (View::default(), Time::LONG_AGO, Position::EMPTY);
        let origin = Origin { view, began, parent: empty, forgotten: empty, knows_parent: false };
        let marks = vec![Mark { at: began, offset: 0, clients: Set::EMPTY, burst: 0 }];
        self.branches.clear();
        self.branches.push(Branch { origin, marks, has_data: false });
        self.fork(origin);
        self.branches[Position::FIRST.branch].has_data = true;
    }

    pub(crate) fn len(&self) -> usize {
        self.branches.len()
    }

    pub(crate) fn origin(&self, branch: usize) -> &Origin {
        &self.branches[branch].origin
    }

    /// Starts a branch, and returns its first position.
    pub(crate) fn fork(&mut self, origin: Origin) -> Position {
        let first = Mark {
            at: origin.began,
            offset: self.offset(origin.parent),
            clients: Set::EMPTY,
            burst: 0,
        };
        let has_data = self.has_data(origin.parent);
        self.branches.push(Branch { origin, marks: vec![first], has_data });
        Position { branch: self.branches.len() - 1, at: origin.began }
    }

    /// Notes whose writes a branch acknowledges from its `head` on.
    pub(crate) fn set_clients(&mut self, head: Position, clients: Set<Client>) {
        if self.branches[head.branch].marks.last().is_some_and(|mark| mark.clients != clients) {
            self.head_mark(head).clients = clients;
        }
    }

    /// Whether a position has the data from before the run, beside which the run's writes are few.
    pub(crate) fn has_data(&self, position: Position) -> bool {
        self.branches[position.branch].has_data
    }

    fn mark(&self, position: Position) -> Mark {
        let marks = &self.branches[position.branch].marks;
        marks[marks.partition_point(|mark| mark.at <= position.at).max(1) - 1]
    }

    /// How fast a branch was being written to at a position.
    pub(crate) fn writes_per_second(&self, position: Position) -> f64 {
        let rates = self.mark(position).clients.iter().map(|client| self.rates[client].rate);
        rates.sum::<i128>() as f64 / 1e6
    }

    /// Notes that a branch acknowledges so many writes at once, just after its `head`.
    pub(crate) fn add_burst(&mut self, head: Position, writes: u64) {
        self.head_mark(head).burst += writes;
    }

    /// The mark at a branch's `head`, which is added if there is none.
    fn head_mark(&mut self, head: Position) -> &mut Mark {
        let offset = self.offset(head);
        let marks = &mut self.branches[head.branch].marks;
        let last = marks.len() - 1;
        // The first mark stands for all time before the branch began, too.
        if last > 0 && marks[last].at == head.at {
            return &mut marks[last];
        }
        marks.push(Mark { at: head.at, offset, clients: marks[last].clients, burst: 0 });
        &mut marks[last + 1]
    }

    /// How many writes a position holds.
    pub(crate) fn offset(&self, position: Position) -> u64 {
        let mark = self.mark(position);
        let since_mark = |client: Client| {
            self.rates[client].count(position.at) - self.rates[client].count(mark.at)
        };
        let burst = if position.at > mark.at { mark.burst } else { 0 };
        mark.offset + burst + mark.clients.iter().map(since_mark).sum::<u64>()
    }

    /// How the data at `behind` differs from that at `ahead`, as far as the node at `ahead` can tell.
    pub(crate) fn divergence(
        &self,
        behind: Position,
        ahead: Position,
        write_size: u64,
    ) -> Divergence {
        if behind == Position::EMPTY {
            return Divergence::Empty;
        }
        let (mut forks, mut shared) = (0, ahead);
        while shared.branch > behind.branch {
            let origin = self.origin(shared.branch);
            if !origin.knows_parent {
                return Divergence::Unknown;
            }
            (forks, shared) = (forks + 1, origin.parent);
        }
        let offset = self.offset(behind);
        if shared.branch != behind.branch || offset > self.offset(shared) {
            return Divergence::Diverged;
        }
        Divergence::Behind {
            bytes: (self.offset(ahead) - offset).saturating_mul(write_size),
            forks,
        }
    }

    /// How far into each branch the data at `position` reaches.
    pub(crate) fn reach(&self, position: Position) -> Vec<Time> {
        let mut reach = vec![Time::LONG_AGO; self.len()];
        self.lineage(position).for_each(|held| reach[held.branch] = held.at);
        reach
    }

    /// How far into each branch the data at `position` would reach if no restart had forgotten any.
    pub(crate) fn once_reached(&self, position: Position) -> Vec<Time> {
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

    /// The latest position that both of these hold.
    pub(crate) fn common(&self, one: Position, other: Position) -> Position {
        let reach = self.reach(other);
        let shared = self.lineage(one).find(|held| reach[held.branch] > Time::LONG_AGO);
        shared.map_or(Position::EMPTY, |held| Position {
            at: held.at.min(reach[held.branch]),
            ..held
        })
    }

    /// `position`, then the position in each ancestor from which the line was forked.
    pub(crate) fn lineage(&self, position: Position) -> impl Iterator<Item = Position> {
        std::iter::successors(Some(position), |position| {
            (position.branch != 0).then(|| self.origin(position.branch).parent)
        })
    }
}
