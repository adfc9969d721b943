//! The write guard: a primary refuses writes unless enough replicas have been in touch lately.
//!
//! It looks at when a replica last acknowledged, never at how much it has. Replicas acknowledge
//! once a second, ages are taken in whole seconds, and the count is redone once a second.

use super::server::Server;
use super::stream::{Flow, Stream};
use crate::ids::{Id, Node};
use crate::network::{Life, Network};
use crate::time::Time;

/// The primary's end of one replica's link. Across a cut it outlives the replica's end.
#[derive(Clone, Copy)]
struct Seat {
    replica: Node,
    stream: Stream,
    /// The last acknowledgement, if they have stopped coming.
    last_heard: Option<Time>,
    is_counted: bool,
    due: Time,
}

#[derive(Clone, Default)]
pub(super) struct Guard {
    seats: Vec<Seat>,
}

impl Guard {
    pub(super) fn counted(&self) -> usize {
        self.seats.iter().filter(|seat| seat.is_counted).count()
    }

    /// Moves the count of a live primary on to the present. Returns when it next changes.
    pub(super) fn recount(
        &mut self,
        primary: &Server,
        servers: &[Server],
        timeout: Time,
        now: Time,
        network: &Network,
    ) -> Time {
        self.seats
            .retain_mut(|seat| seat.stays(primary, &servers[seat.replica.index()], now, network));
        for replica in servers.iter().filter(|server| server.view.primary == primary.id) {
            let is_seated = self.seats.iter().any(|seat| seat.replica == replica.id);
            if replica.follower.delay.is_some() && replica.life == Life::Running && !is_seated {
                self.seats.push(Seat {
                    replica: replica.id,
                    stream: Stream::connected(timeout, replica.follower.session),
                    last_heard: None,
                    is_counted: true,
                    due: Time::NEVER,
                });
            }
        }
        self.seats.iter().fold(Time::NEVER, |due, seat| due.min(seat.due))
    }
}

impl Seat {
    fn stays(&mut self, primary: &Server, replica: &Server, now: Time, network: &Network) -> bool {
        let path = network.path(primary.id.into(), replica.id.into());
        let flips_at = match self.stream.poll(now, path, replica.follower.session, network.wheel) {
            Flow::Broken | Flow::Refused => return false,
            Flow::Open { .. } => {
                self.last_heard = None;
                if self.is_counted { Time::NEVER } else { now }
            }
            Flow::Stalled => {
                let heard = *self.last_heard.get_or_insert(replica.clocks.chores.last(now));
                let too_old = primary.settings.max_lag.floor(Time::secs(1)) + Time::secs(1);
                let is_stale_from = primary.clocks.seconds.last(heard) + too_old;
                if self.is_counted { is_stale_from.max(now) } else { Time::NEVER }
            }
        };
        let recount = primary.clocks.chores.next(flips_at);
        self.is_counted ^= recount == now;
        self.due = self.stream.due.min(if recount > now { recount } else { Time::NEVER });
        true
    }
}
