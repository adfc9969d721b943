//! etcd, as far as Patroni can tell. It follows `v3_server.go` and `lessor.go`.
//!
//! Any member answers reads from its own copy. Only the leader keeps the time of leases, and a write
//! needs a leader with a majority.

mod database;
mod raft;

use failsim_core::{
    Connection, Life, PeriodicTimer, Store, StoreContext, StoreProtocol, Time, Watcher,
};

use self::database::Database;
pub(crate) use self::database::Granted;
use self::raft::{ELECTION_TIMEOUT, Raft};
use crate::keys::Keys;
use crate::message::{Message, Request, Response};

/// `runLoop`: how often the leader collects the leases that have run out.
const COLLECTION_PERIOD: Time = Time::millis(500);
/// `ReqTimeout`: how long a member holds a request that it cannot carry out.
const REQUEST_TIMEOUT: Time = Time::secs(7);

type Cx<'a, 'b> = &'a mut StoreContext<'b, Message>;

pub(crate) struct Etcd {
    raft: Raft,
    database: Database,
    /// What each member has applied.
    copies: Vec<Keys>,
    collections: PeriodicTimer,
    watches: Vec<Watch>,
    held: Vec<Held>,
    /// Responses that are on their way through the leader, each with when it leaves its member.
    outbox: Vec<(Time, Connection, Response)>,
    wakes_at: Time,
}

/// A connection to a member on which the changes after a revision are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Watch {
    pub(crate) member: Store,
    pub(crate) connection: Connection,
    pub(crate) revision: u32,
}

/// A request that needs the leader.
#[derive(Clone, Copy)]
struct Held {
    member: Store,
    from: Watcher,
    connection: Connection,
    request: Request,
    tries_at: Time,
    fails_at: Time,
}

/// The store of a cluster that has long been running.
pub(crate) struct Settled {
    pub(crate) keys: Keys,
    pub(crate) leases: Vec<Granted>,
    pub(crate) watches: Vec<Watch>,
}

impl Etcd {
    pub(crate) fn new(Settled { keys, leases, watches }: Settled, cx: Cx) -> Etcd {
        let mut etcd = Etcd {
            raft: Raft::new(cx.members().len()),
            database: Database::new(keys, leases),
            copies: vec![keys; cx.members().len()],
            collections: cx.rng().timer(COLLECTION_PERIOD),
            watches,
            held: Vec::new(),
            outbox: Vec::new(),
            wakes_at: Time::NEVER,
        };
        etcd.on_change(cx);
        etcd
    }

    /// Carries out a request if it can, and says whether it is done with.
    fn attempt(&mut self, held: &mut Held, cx: Cx) -> bool {
        let now = cx.now();
        if cx.life(held.member) != Life::Running {
            return !cx.life(held.member).is_alive();
        }
        let is_renewal = matches!(held.request, Request::Renew(_));
        let commit = if is_renewal { Some(Time::ZERO) } else { self.raft.commit_time(cx) };
        let takes =
            self.raft.to_leader(held.member, cx).zip(commit).filter(|_| held.tries_at <= now);
        let (takes, response) = match (takes, held.request) {
            (Some((trip, _)), Request::Renew(lease)) => (trip, self.database.renew(lease, now)),
            (Some((trip, commit)), Request::Grant(ttl)) => {
                (trip + commit, self.database.grant(ttl, now))
            }
            (Some((trip, commit)), Request::Write(write)) => {
                (trip + commit, self.database.write(held.from.node(), write))
            }
            _ if held.fails_at <= now => (Time::ZERO, Response::Unavailable),
            _ => {
                if held.tries_at <= now {
                    held.tries_at = self.next_try(held, cx);
                }
                return false;
            }
        };
        self.outbox.push((now + takes, held.connection, response));
        true
    }

    /// `waitLeader` looks again after each election timeout. A write waits for a leader all the time,
    /// but is lost if it was passed on to one that is gone.
    fn next_try(&self, held: &Held, cx: Cx) -> Time {
        match held.request {
            Request::Renew(_) => cx.now() + ELECTION_TIMEOUT,
            _ if self.raft.is_misled(held.member, cx) => Time::NEVER,
            _ => cx.now(),
        }
    }

    /// When the next lease is collected. Nothing runs out without a leader that has its majority.
    fn collect_leases(&mut self, cx: Cx) -> Time {
        let (Some(leader), Some(_)) = (self.raft.leader, self.raft.commit_time(cx)) else {
            return Time::NEVER;
        };
        if self.database.collect(self.collections.last(cx.now())) {
            cx.log(leader, "removes the leader key, whose lease has run out");
        }
        self.collections.next(self.database.first_expiry()).min(Time::NEVER)
    }

    /// Brings the members that hear the leader up to date, and tells their watches.
    fn spread(&mut self, cx: Cx) {
        let keys = self.database.keys;
        for member in cx.members().iter() {
            if self.raft.to_leader(member, cx).is_some() {
                self.copies[member] = keys;
                self.raft.note_applied(member, keys.revision);
            }
        }
        self.watches.retain_mut(|watch| {
            let copy = self.copies[watch.member];
            let is_news = copy.revision > watch.revision && cx.life(watch.member) == Life::Running;
            if is_news {
                watch.revision = copy.revision;
            }
            !is_news || cx.answer(watch.connection, Message::Changed(copy))
        });
    }
}

impl StoreProtocol<Message> for Etcd {
    fn on_request(
        &mut self,
        member: Store,
        from: Watcher,
        connection: Connection,
        message: Message,
        cx: Cx,
    ) {
        let (Message::Request(request), now) = (message, cx.now()) else { return };
        match request {
            Request::Read => {
                let response = Response::Keys(self.copies[member], self.raft.term_of(member));
                self.outbox.push((now, connection, response));
            }
            Request::ListMembers => self.outbox.push((now, connection, Response::Members)),
            Request::Watch(revision) => self.watches.push(Watch { member, connection, revision }),
            _ => {
                let fails_at = now + REQUEST_TIMEOUT;
                self.held.push(Held { member, from, connection, request, tries_at: now, fails_at });
            }
        }
        self.on_change(cx);
    }

    fn on_change(&mut self, cx: Cx) {
        let now = cx.now();
        if self.raft.advance(cx) {
            self.database.restart_leases(now + ELECTION_TIMEOUT);
        }
        let mut held = std::mem::take(&mut self.held);
        held.retain_mut(|held| !self.attempt(held, cx));
        self.held = held;
        let next_collection = self.collect_leases(cx);
        for (_, connection, response) in self.outbox.extract_if(.., |(at, ..)| *at <= now) {
            cx.answer(connection, Message::Response(response));
        }
        self.spread(cx);

        let of_held = self.held.iter().flat_map(|held| [held.tries_at, held.fails_at]);
        let times = of_held.chain(self.outbox.iter().map(|(at, ..)| *at));
        let due =
            times.filter(|&at| at > now).fold(next_collection.min(self.raft.due()), Time::min);
        // A call that comes too early does no harm, so a renewal sets no new one.
        if due < Time::NEVER && (due < self.wakes_at || self.wakes_at <= now) {
            self.wakes_at = due;
            cx.wake_at(due);
        }
    }
}
