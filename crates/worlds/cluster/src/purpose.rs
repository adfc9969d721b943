//! The random streams of a cluster. Renumbering one would change every run.

use failsim_core::Purpose;

pub(crate) const PROBER: Purpose = Purpose(1);
pub(crate) const TAKEOVER: Purpose = Purpose(2);
pub(crate) const NODES: Purpose = Purpose(3);
pub(crate) const CLIENTS: Purpose = Purpose(4);
pub(crate) const SKIPPING: Purpose = Purpose(5);
pub(crate) const KERNEL: Purpose = Purpose(6);
pub(crate) const DISKS: Purpose = Purpose(20);
pub(crate) const CONGESTION: Purpose = Purpose(21);
