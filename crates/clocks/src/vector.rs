//! Vector clocks (Fidge, 1988; Mattern, 1988).

use std::fmt;

/// How one event stands to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Causality {
    /// The other may have been affected by it.
    Before,
    /// It may have been affected by the other.
    After,
    /// They have the same past.
    Equal,
    /// Neither can have known of the other.
    Concurrent,
}

/// How many events of each process lie in the past of an event, with that event itself.
// Sorted by process, and without zeros, so that equal vectors are equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VectorClock<P>(Vec<(P, u64)>);

impl<P> Default for VectorClock<P> {
    fn default() -> Self {
        VectorClock(Vec::new())
    }
}

impl<P: Ord + Clone> VectorClock<P> {
    /// The vector that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many events of `process` it has seen.
    pub fn get(&self, process: &P) -> u64 {
        self.find(process).map_or(0, |index| self.0[index].1)
    }

    /// The processes of which it has seen any event, in order, with their counts.
    pub fn iter(&self) -> impl Iterator<Item = (&P, u64)> {
        self.0.iter().map(|(process, count)| (process, *count))
    }

    /// Counts a local event of `process`, or its sending of a message. Returns its new count.
    pub fn tick(&mut self, process: P) -> u64 {
        let count = self.get(&process).saturating_add(1);
        self.raise(process, count);
        count
    }

    /// Counts the receipt of a message by `process`, which is an event too.
    pub fn receive(&mut self, process: P, sent: &Self) -> u64 {
        self.merge(sent);
        self.tick(process)
    }

    /// Takes in all that `other` has seen.
    pub fn merge(&mut self, other: &Self) {
        for (index, (process, count)) in other.0.iter().enumerate() {
            // Vectors that have met before list the same processes, which spares the search.
            match self.0.get_mut(index) {
                Some((same, known)) if same == process => *known = (*known).max(*count),
                _ => self.raise(process.clone(), *count),
            }
        }
    }

    /// Takes in the first `count` events of `process`.
    pub fn raise(&mut self, process: P, count: u64) {
        match self.find(&process) {
            Ok(index) => self.0[index].1 = self.0[index].1.max(count),
            Err(index) if count > 0 => self.0.insert(index, (process, count)),
            Err(_) => {}
        }
    }

    /// How its event stands to that of `other`.
    pub fn compare(&self, other: &Self) -> Causality {
        let knows_more =
            |a: &Self, b: &Self| a.iter().any(|(process, count)| count > b.get(process));
        match (knows_more(self, other), knows_more(other, self)) {
            (false, false) => Causality::Equal,
            (false, true) => Causality::Before,
            (true, false) => Causality::After,
            (true, true) => Causality::Concurrent,
        }
    }

    fn find(&self, process: &P) -> Result<usize, usize> {
        self.0.binary_search_by(|(known, _)| known.cmp(process))
    }
}

impl<P: Ord + Clone> FromIterator<(P, u64)> for VectorClock<P> {
    fn from_iter<I: IntoIterator<Item = (P, u64)>>(counts: I) -> Self {
        let mut vector = VectorClock::new();
        counts.into_iter().for_each(|(process, count)| vector.raise(process, count));
        vector
    }
}

/// As in `[a:2, b:1]`.
impl<P: fmt::Display> fmt::Display for VectorClock<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts: Vec<_> = self.0.iter().map(|(process, n)| format!("{process}:{n}")).collect();
        write!(f, "[{}]", counts.join(", "))
    }
}
