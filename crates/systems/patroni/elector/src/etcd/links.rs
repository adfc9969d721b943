//! Which members of etcd can talk to one another. It is worked out only when the network changes.

use failsim_core::{Life, Path, Store, StoreContext, Time};

use crate::message::Message;

/// A member that has lost a peer dials it again and again, and so sends a packet this often.
const DIAL_INTERVAL: Time = Time::secs(1);

pub(super) struct Links {
    members: usize,
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
enum Link {
    /// With the time there and back.
    Open(Time),
    /// One of the two is not running.
    Closed,
    Cut {
        since: Time,
    },
    /// The cut has healed, and the next packet will find that out.
    Healed {
        opens_at: Time,
    },
}

impl Links {
    pub(super) fn new(members: usize) -> Links {
        Links { members, links: vec![Link::Closed; members * members] }
    }

    /// The time there and back between two running members, if they can talk.
    pub(super) fn round_trip(&self, one: Store, other: Store) -> Option<Time> {
        match self.links[self.index(one, other)] {
            Link::Open(trip) => Some(trip),
            _ => None,
        }
    }

    /// When the next link opens by itself.
    pub(super) fn due(&self) -> Time {
        let opens_at = |link: &Link| match *link {
            Link::Healed { opens_at } => opens_at,
            _ => Time::NEVER,
        };
        self.links.iter().map(opens_at).fold(Time::NEVER, Time::min)
    }

    pub(super) fn update(&mut self, cx: &mut StoreContext<Message>) {
        let now = cx.now();
        for one in cx.members() {
            for other in cx.members().iter().filter(|&other| other >= one) {
                let index = self.index(one, other);
                let are_running = [one, other].iter().all(|&it| cx.life(it) == Life::Running);
                self.links[index] = match (self.links[index], cx.path(one, other)) {
                    _ if !are_running => Link::Closed,
                    _ if one == other => Link::Open(Time::ZERO),
                    // TCP's waits double, so the next one is no longer than the cut has been.
                    (Link::Cut { since }, Path::Open { .. }) if since < now => {
                        let wait = cx.rng().within(DIAL_INTERVAL.min(now - since));
                        Link::Healed { opens_at: now + wait.max(Time::micros(1)) }
                    }
                    (link @ Link::Healed { opens_at }, Path::Open { .. }) if opens_at > now => link,
                    (_, Path::Open { there, back }) => Link::Open(there + back),
                    (link @ Link::Cut { .. }, _) => link,
                    _ => Link::Cut { since: now },
                };
            }
        }
    }

    fn index(&self, one: Store, other: Store) -> usize {
        usize::from(one.min(other).0) * self.members + usize::from(one.max(other).0)
    }
}
