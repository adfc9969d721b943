//! etcd, as far as Patroni can tell. It follows `v3_server.go` and `lessor.go`.
//!
//! Any member answers reads from its own copy. Only the leader keeps the time of leases, and a write
//! needs a leader with a majority.

mod database;
mod links;
mod raft;

use failsim_core::{
    Connection, Life, Path, PeriodicTimer, Store, StoreContext, StoreProtocol, Time, Watcher,
};

use self::database::Database;
pub(crate) use self::database::Granted;
use self::raft::{ELECTION_TIMEOUT, Raft};
use crate::keys::Keys;
use crate::message::{Message, Request, Response, Write};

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
    /// When it will be woken, the latest first.
    alarms: Vec<Time>,
    /// When it last did more than renew a lease or note a position.
    stirred_at: Time,
}

/// A connection to a member on which the changes after a revision are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Watch {
    pub(crate) member: Store,
    pub(crate) connection: Connection,
    pub(crate) revision: u32,
}

/// A request that has yet to be carried out.
#[derive(Clone, Copy)]
struct Held {
    member: Store,
    from: Watcher,
    connection: Connection,
    request: Request,
    tries_at: Time,
    /// The silent member that it has been passed on to.
    hangs_on: Option<Store>,
    fails_at: Time,
}

/// The store of a cluster that has long been running.
pub(crate) struct Settled {
    pub(crate) keys: Keys,
    pub(crate) leases: Vec<Granted>,
    pub(crate) watches: Vec<Watch>,
    pub(crate) has_pre_vote: bool,
}

impl Etcd {
    pub(crate) fn new(Settled { keys, leases, watches, has_pre_vote }: Settled, cx: Cx) -> Etcd {
        let mut etcd = Etcd {
            raft: Raft::new(cx.members().len(), has_pre_vote),
            database: Database::new(keys, leases),
            copies: vec![keys; cx.members().len()],
            collections: cx.rng().timer(COLLECTION_PERIOD),
            watches,
            held: Vec::new(),
            outbox: Vec::new(),
            alarms: Vec::new(),
            stirred_at: Time::LONG_AGO,
        };
        etcd.on_change(cx);
        etcd
    }

    /// Carries out a request if it can, and says whether it is done with.
    fn attempt(&mut self, held: &mut Held, cx: Cx) -> bool {
        let now = cx.now();
        // A member drops a request whose client has given up.
        if !cx.is_open(held.connection) {
            return true;
        }
        if cx.life(held.member) != Life::Running {
            return false;
        }
        let is_silent = |other| matches!(cx.path(held.member, other), Path::Silent | Path::Paused);
        held.hangs_on = held.hangs_on.filter(|&other| is_silent(other));
        let can_try = held.tries_at <= now
            && held.hangs_on.is_none()
            && self.raft.member(held.member).is_ready;
        let (takes, response) = match can_try.then(|| self.carry_out(held, now)).flatten() {
            Some(done) => done,
            None if held.fails_at <= now => (Time::ZERO, Response::Unavailable),
            None if !can_try => return false,
            None => {
                // `waitLeader` looks again after each election timeout. A write waits for a leader
                // all the time, but is lost if it was passed on to one that is gone.
                match (held.request, self.raft.member(held.member).follows) {
                    (Request::Renew(_), None) => held.tries_at = now + ELECTION_TIMEOUT,
                    (Request::Renew(_), leader) => {
                        held.hangs_on = leader.filter(|&it| is_silent(it))
                    }
                    (_, Some(_)) if self.raft.to_leader(held.member).is_none() => {
                        held.tries_at = Time::NEVER;
                    }
                    _ => {}
                }
                return false;
            }
        };
        self.outbox.push((now + takes, held.connection, response));
        true
    }

    /// The response, and how long it takes. None if that needs a leader which the member lacks.
    fn carry_out(&mut self, held: &Held, now: Time) -> Option<(Time, Response)> {
        let (member, to_leader) = (held.member, self.raft.to_leader(held.member));
        let to_majority = to_leader.zip(self.raft.commit_time).map(|(trip, commit)| trip + commit);
        let done = match held.request {
            Request::Read => {
                (Time::ZERO, Response::Keys(self.copies[member], self.raft.member(member).log.0))
            }
            Request::Renew(lease) => (to_leader?, self.database.renew(lease, now)),
            Request::Grant(ttl) => (to_majority?, self.database.grant(ttl, now)),
            Request::Write(write) => (to_majority?, self.database.write(held.from.node(), write)),
            _ => (Time::ZERO, Response::Members),
        };
        if matches!(held.request, Request::Write(write) if !matches!(write, Write::Position(_))) {
            self.stirred_at = self.stirred_at.max(now);
        }
        Some(done)
    }

    /// When the next lease is collected. Nothing runs out without a leader that has its majority.
    fn collect_leases(&mut self, cx: Cx) -> Time {
        let (Some(leader), Some(_)) = (self.raft.leader, self.raft.commit_time) else {
            return Time::NEVER;
        };
        let (now, due) = (cx.now(), self.collections.next(self.database.first_expiry()));
        if due > now {
            return due.min(Time::NEVER);
        }
        if self.database.collect(self.collections.last(now)) {
            cx.log(leader, "removes the leader key, whose lease has run out");
        }
        self.stirred_at = self.stirred_at.max(now);
        self.collect_leases(cx)
    }

    /// Brings the members that hear the leader up to date, and tells their watches.
    fn spread(&mut self, cx: Cx) {
        let keys = &self.database.keys;
        for member in cx.members().iter() {
            if self.raft.to_leader(member).is_some() {
                self.copies[member] = *keys;
                self.raft.note_applied(member, keys.revision);
            }
        }
        self.watches.retain_mut(|watch| {
            let copy = &self.copies[watch.member];
            let is_news = copy.revision > watch.revision && cx.life(watch.member) == Life::Running;
            if is_news {
                watch.revision = copy.revision;
            }
            !is_news || cx.answer(watch.connection, Message::Changed(*copy))
        });
    }

    /// Does all that is due under the present leader, and asks to be woken for the rest.
    fn work(&mut self, cx: Cx) {
        let now = cx.now();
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
        let due = times.filter(|&at| at > now).fold(next_collection.min(self.raft.due), Time::min);
        // A call that comes too early does no harm, so a renewal sets no new one.
        if due < Time::NEVER && self.alarms.last().is_none_or(|&first| due < first) {
            self.alarms.push(due);
            cx.wake_at(due);
        }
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
        match message {
            Message::Request(Request::Watch(revision)) => {
                self.watches.push(Watch { member, connection, revision })
            }
            Message::Request(request) => self.held.push(Held {
                member,
                from,
                connection,
                request,
                tries_at: cx.now(),
                hangs_on: None,
                fails_at: cx.now() + REQUEST_TIMEOUT,
            }),
            _ => return,
        }
        self.work(cx);
    }

    fn on_change(&mut self, cx: Cx) {
        if self.raft.advance(cx) {
            self.stirred_at = cx.now() + ELECTION_TIMEOUT;
            self.database.restart_leases(self.stirred_at);
        }
        self.work(cx);
    }

    fn on_timer(&mut self, cx: Cx) {
        self.alarms.pop();
        if self.raft.due <= cx.now() { self.on_change(cx) } else { self.work(cx) }
    }

    fn is_at_rest(&self, since: Time) -> bool {
        self.stirred_at < since
            && (self.raft.commit_time.is_none() || self.database.are_all_renewed(since))
    }
}
