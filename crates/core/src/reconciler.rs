//! Reconcilers decide what becomes of a deposed primary's writes when it rejoins.

use failsim_clocks::{HybridTime, VersionVector};

use crate::time::Time;

/// Chooses between the two versions of each key on which the nodes differ.
pub trait Reconciler: Send + Sync {
    /// False if it drops all of the deposed primary's data unseen. No key is then looked at.
    fn merges(&self) -> bool {
        true
    }

    /// Which of the primary's version and the deposed primary's to keep.
    fn choose(&self, primary: &Version, deposed: &Version) -> Keep;
}

/// The last write to a key that one node has, with the stamps that it was given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Version {
    /// The wall clock of the node that acknowledged it.
    pub wall: Time,
    /// That node's hybrid clock then, in microseconds.
    pub hybrid: HybridTime,
    /// For each primary in turn, its writes to the key, less those that both nodes have.
    pub version_vector: VersionVector<usize>,
}

impl Version {
    /// The version with these stamps.
    pub fn new(wall: Time, hybrid: HybridTime, version_vector: VersionVector<usize>) -> Version {
        Version { wall, hybrid, version_vector }
    }
}

/// What a reconciler keeps of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// The primary's version.
    Primary,
    /// The deposed primary's version.
    Deposed,
    /// Both, as siblings for the application to merge.
    Both,
}
