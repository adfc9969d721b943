//! Writes that are acknowledged only once several nodes have them.

use super::server::{Feed, Server};
use crate::ids::Id;
use crate::network::Life;
use crate::time::Time;

/// Works out how long each primary waits for `copies` of a write, its own among them.
///
/// A write counts from its acknowledgement. By then the replicas that were waited for have it, so
/// every feed is moved up by the time that the slowest of those took.
pub(super) fn wait_for(copies: usize, servers: &mut [Server]) {
    for primary in 0..servers.len() {
        let is_attached =
            |server: &Server| server.view.primary.index() == primary && server.feed != Feed::Own;
        let acknowledging =
            servers.iter().filter(|server| is_attached(server) && server.life == Life::Running);
        let delays = acknowledging.filter_map(|replica| match replica.feed {
            Feed::Copied { delay, .. } => Some(delay),
            Feed::None | Feed::Own => None,
        });
        let mut delays: Vec<_> = delays.chain([Time::ZERO]).collect();
        delays.sort();
        let slowest = delays.get(copies - 1).copied();
        servers[primary].quorum_wait = slowest.map(|one_way| one_way * 2);
        for replica in servers.iter_mut().filter(|server| is_attached(server)) {
            if let (Feed::Copied { delay, .. }, Some(slowest)) = (&mut replica.feed, slowest) {
                *delay = (*delay - slowest).max(Time::ZERO);
            }
        }
    }
}
