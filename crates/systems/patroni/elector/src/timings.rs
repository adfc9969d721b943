//! How long Patroni's small steps take, with tiny data and a processor to spare. All are estimates, rounded
//! from logs of real servers where those show the step. A busy machine takes several times as long.

use failsim_core::Time;

/// From the launch of Patroni to its first loop, if the store answers.
pub const LAUNCH: Time = Time::millis(400);
/// From its last call to the store to the end of its process.
pub const EXIT: Time = Time::millis(100);
/// A request to etcd on a new connection, without the network.
pub const STORE_REQUEST: Time = Time::millis(4);
/// What a connection that is used again adds to that. Most likely the body of a request waits for the
/// acknowledgement of its headers, which Linux delays.
pub const DELAYED_ACK: Time = Time::millis(40);
/// A call of another Patroni's REST API, without the network. Each takes from this to twice this.
/// Only the call of failsafe mode was timed, at 3 to 7 ms, and a status needs a query too.
pub const REST_CALL: Time = Time::millis(5);
/// From the decision to start PostgreSQL to the launch of its process, which takes a new Python.
pub const START: Time = Time::millis(280);
/// From that launch until Patroni's first look at it, at the latest.
pub const FIRST_LOOK: Time = Time::millis(80);
/// A run of PostgreSQL in single-user mode, without the replay of its WAL.
pub const SINGLE_USER_RUN: Time = Time::millis(150);
/// From the decision to stop it to the effect. A checkpoint is taken to last as long.
pub const SIGNAL: Time = Time::millis(50);
/// From the decision to promote to the first write. Real ones took 100 to 170 ms.
pub const PROMOTION: Time = Time::millis(100);
/// A run of `pg_rewind`, where little has to be copied.
pub const REWIND: Time = Time::millis(500);
