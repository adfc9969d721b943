//! Version vectors (Parker and others, 1983), as Dynamo uses them.

use crate::{Causality, VectorClock};

/// A vector clock that counts each replica's writes to one key.
pub type VersionVector<R> = VectorClock<R>;

/// One replica's copy of a key: every version that no other has replaced.
#[derive(Clone, Debug)]
pub struct Siblings<R, V>(Vec<(VersionVector<R>, V)>);

impl<R, V> Default for Siblings<R, V> {
    fn default() -> Self {
        Siblings(Vec::new())
    }
}

impl<R: Ord + Clone, V: Clone> Siblings<R, V> {
    /// A key that was never written.
    pub fn new() -> Self {
        Self::default()
    }

    /// The concurrent values, in no particular order. More than one is a conflict.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.0.iter().map(|(_, value)| value)
    }

    /// All that this copy has seen.
    pub fn context(&self) -> VersionVector<R> {
        let counts = self.0.iter().flat_map(|(vector, _)| vector.iter());
        counts.map(|(replica, count)| (replica.clone(), count)).collect()
    }

    /// Writes at `replica` a value that replaces all of this copy's. A vector cannot say that a
    /// writer saw only some of them; [`DottedSiblings`](crate::DottedSiblings) can.
    pub fn write(&mut self, replica: R, value: V) {
        let mut vector = self.context();
        vector.tick(replica);
        self.0 = vec![(vector, value)];
    }

    /// Takes in a version, unless it is known or replaced, and drops those that it replaces.
    pub fn insert(&mut self, vector: VersionVector<R>, value: V) {
        self.0.retain(|(known, _)| known.compare(&vector) != Causality::Before);
        if self.0.iter().all(|(known, _)| known.compare(&vector) == Causality::Concurrent) {
            self.0.push((vector, value));
        }
    }

    /// Takes in another replica's copy.
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().cloned().for_each(|(vector, value)| self.insert(vector, value));
    }
}
