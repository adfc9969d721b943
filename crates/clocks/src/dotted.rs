//! Dotted version vectors (Preguiça, Baquero, Almeida, Fonte and Gonçalves, 2010).
//!
//! Two clients that read one version and write through one replica are concurrent, yet a plain
//! vector with a count per replica must put them in order. A dot names a write apart from what its
//! writer had seen, so both are kept, and the vector still does not grow with the clients.

use std::collections::BTreeMap;

use crate::VersionVector;

/// Names one write: the replica that took it, and its number there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dot<R> {
    /// The replica.
    pub replica: R,
    /// Counts from 1.
    pub number: u64,
}

/// One replica's copy of a key: the writes that no writer has seen and replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DottedSiblings<R, V> {
    seen: VersionVector<R>,
    values: BTreeMap<Dot<R>, V>,
}

impl<R, V> Default for DottedSiblings<R, V> {
    fn default() -> Self {
        DottedSiblings { seen: VersionVector::default(), values: BTreeMap::new() }
    }
}

impl<R: Ord + Clone, V: Clone> DottedSiblings<R, V> {
    /// A key that was never written.
    pub fn new() -> Self {
        Self::default()
    }

    /// The concurrent values, in the order of their dots. More than one is a conflict.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.values.values()
    }

    /// What a reader hands back when it writes.
    pub fn context(&self) -> &VersionVector<R> {
        &self.seen
    }

    /// Writes at `replica` a value that replaces those which its writer read with `context`.
    pub fn write(&mut self, replica: R, context: &VersionVector<R>, value: V) -> Dot<R> {
        self.values.retain(|dot, _| !dot.is_in(context));
        let dot = Dot { number: self.seen.receive(replica.clone(), context), replica };
        self.values.insert(dot.clone(), value);
        dot
    }

    /// Takes in another replica's copy. A write that one side has seen and lacks was replaced.
    pub fn merge(&mut self, other: &Self) {
        self.values.retain(|dot, _| other.values.contains_key(dot) || !dot.is_in(&other.seen));
        let news = other.values.iter().filter(|(dot, _)| !dot.is_in(&self.seen));
        self.values.extend(news.map(|(dot, value)| (dot.clone(), value.clone())));
        self.seen.merge(&other.seen);
    }
}

impl<R: Ord + Clone> Dot<R> {
    fn is_in(&self, seen: &VersionVector<R>) -> bool {
        self.number <= seen.get(&self.replica)
    }
}
