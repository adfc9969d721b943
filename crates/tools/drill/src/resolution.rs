//! What a trial cannot resolve, since the machine and the drill's own clients take time.

use bytesize::ByteSize;
use failsim_core::{Client, Network, Process, Scenario, Set, Time};

use crate::rig::RigRegistration;
use crate::scenario::plan;

/// What scheduling may add to a time or take from it, with servers that answer at once.
pub const JITTER: Time = Time::millis(150);
/// Up to this size, data holds nothing up.
const SMALL_DATA: ByteSize = ByteSize::mb(10);
/// A node is silent while it frees its data, and a killed one takes as long to end.
const FREEING_A_MEGABYTE: Time = Time::millis(3);
/// Unlike the model's, a real client waits for its last writes, logs in, and asks for the epoch.
const EXTRA_ROUND_TRIPS: i64 = 3;

pub(crate) fn jitter_of_servers(scenario: &Scenario) -> Time {
    RigRegistration::of(scenario).map_or(JITTER, |system| system.jitter)
}

/// The jitter with the scenario's data. A trial that waits longer counts as starved.
pub(crate) fn jitter(scenario: &Scenario) -> Time {
    let megabytes = plan(scenario).data_size.saturating_sub(SMALL_DATA.0) / ByteSize::mb(1).0;
    jitter_of_servers(scenario) + FREEING_A_MEGABYTE * megabytes.cast_signed()
}

/// By how much a measured time may be off.
pub(crate) fn of(scenario: &Scenario) -> Time {
    let clients = Set::<Client>::first(plan(scenario).clients.len()).iter();
    let longest = clients.map(|client| round_trip(scenario.network(), client)).max();
    jitter(scenario) + (longest.unwrap_or_default() * EXTRA_ROUND_TRIPS).floor(Time::millis(1))
}

/// A round trip that is seldom exceeded between a client and any server.
pub(crate) fn round_trip(network: &Network, client: Client) -> Time {
    let servers = network.census().processes().filter(|any| !matches!(any, Process::Client(_)));
    let one_way = |from, to| network.latency(from, to).high().min(Time::LIMIT);
    let both_ways = |server| one_way(client.into(), server) + one_way(server, client.into());
    servers.map(both_ways).max().unwrap_or_default()
}
