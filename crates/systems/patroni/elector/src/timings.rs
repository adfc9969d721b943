//! How long Patroni's small steps take on a quiet machine. Each was timed by itself, in the logs of
//! real servers.

use failsim_core::Time;

/// From the launch of Patroni to its first call to the store.
pub const LAUNCH: Time = Time::millis(500);
/// A request to etcd on a new connection, without the network.
pub const STORE_REQUEST: Time = Time::millis(4);
/// What a connection that is used again adds to that. The body of a request waits for the
/// acknowledgement of its headers, which Linux delays.
pub const DELAYED_ACK: Time = Time::millis(40);
/// A call of another Patroni's REST API, without the network. Each takes from this to twice this.
pub const REST_CALL: Time = Time::millis(5);
/// From the decision to start PostgreSQL to the launch of its process.
pub const START: Time = Time::millis(150);
/// From the decision to stop it, or to take a checkpoint, to the effect.
pub const SIGNAL: Time = Time::millis(50);
/// From the decision to promote to the first write.
pub const PROMOTION: Time = Time::millis(100);
/// A run of `pg_rewind`, where little has to be copied.
pub const REWIND: Time = Time::millis(500);
