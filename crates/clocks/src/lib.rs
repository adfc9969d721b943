//! Logical clocks: ways to order events without trusting a wall clock.
//!
//! One event *happens before* another if both are on one process in that order, if one sends a
//! message that the other receives, or if a chain of such steps joins them. Events that no chain
//! joins are *concurrent*, whichever came first in real time.
//!
//! | Type | If `a` happens before `b` | Tells concurrent events apart |
//! |---|---|---|
//! | [`LamportClock`] | Its stamp is smaller | No |
//! | [`HybridClock`] | Its stamp is smaller, and near the wall clock | No |
//! | [`VectorClock`] | Exactly then its vector is [`Causality::Before`] | Yes |
//!
//! [`Siblings`] and [`DottedSiblings`] use vectors to keep concurrent versions of a value.
//! The crate stands alone, and reads no clock itself.
//!
//! ```
//! use failsim_clocks::{Causality, VectorClock};
//!
//! let (mut alice, mut bob) = (VectorClock::new(), VectorClock::new());
//! alice.tick("alice");
//! bob.tick("bob");
//! assert_eq!(alice.compare(&bob), Causality::Concurrent);
//! bob.receive("bob", &alice);
//! assert_eq!(alice.compare(&bob), Causality::Before);
//! ```

mod dotted;
mod hybrid;
mod lamport;
mod siblings;
mod vector;

pub use dotted::{Dot, DottedSiblings};
pub use hybrid::{HybridClock, HybridTime, TooFarAhead};
pub use lamport::{LamportClock, LamportTime};
pub use siblings::{Siblings, VersionVector};
pub use vector::{Causality, VectorClock};
