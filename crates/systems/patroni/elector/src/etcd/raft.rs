//! Which member of etcd leads, worked out from who can hear whom.
//!
//! The timers are etcd's defaults, and it has pre-vote, as from 3.5 on. A member that was cut off thus
//! disturbs nobody when it is back.

use failsim_core::{Life, Path, Set, Store, StoreContext, Time, majority};

use crate::message::Message;

const HEARTBEAT: Time = Time::millis(100);
pub(super) const ELECTION_TIMEOUT: Time = Time::secs(1);
const TICKS: u64 = 10;

type Cx<'a, 'b> = &'a mut StoreContext<'b, Message>;

pub(super) struct Raft {
    members: Vec<Member>,
    /// The leader of the latest term, until it dies or steps down.
    pub(super) leader: Option<Store>,
    pub(super) term: u32,
    /// When that leader will notice that it has lost its majority.
    steps_down_at: Time,
}

#[derive(Clone, Copy)]
struct Member {
    /// Whether it still takes some member for the leader, rightly or not.
    has_leader: bool,
    /// When it next stands, if it hears no leader.
    stands_at: Time,
    /// The latest term and revision that it has.
    log: (u32, u32),
}

/// The time there and back between two running members, if they can talk.
fn round_trip(from: Store, to: Store, cx: &StoreContext<Message>) -> Option<Time> {
    match (cx.life(from), cx.path(from, to)) {
        (Life::Running, Path::Open { .. }) if from == to => Some(Time::ZERO),
        (Life::Running, Path::Open { there, back }) => Some(there + back),
        _ => None,
    }
}

/// `resetRandomizedElectionTimeout`, in whole ticks.
fn election_timeout(cx: Cx) -> Time {
    HEARTBEAT * (TICKS + cx.rng().below(TICKS)) as i64
}

impl Raft {
    pub(super) fn new(members: usize) -> Raft {
        let member = Member { has_leader: true, stands_at: Time::NEVER, log: (0, 0) };
        let leader = Some(Store::default());
        Raft { members: vec![member; members], leader, term: 0, steps_down_at: Time::NEVER }
    }

    /// The time from `member` to the leader and back, if it hears one.
    pub(super) fn to_leader(&self, member: Store, cx: &StoreContext<Message>) -> Option<Time> {
        round_trip(member, self.leader?, cx)
    }

    /// How long the leader takes to have a majority confirm a write, if it can.
    pub(super) fn commit_time(&self, cx: &StoreContext<Message>) -> Option<Time> {
        let trips = || cx.members().iter().filter_map(|member| self.to_leader(member, cx));
        let is_enough = |&trip: &Time| {
            trips().filter(|&other| other <= trip).count() >= majority(self.members.len())
        };
        trips().filter(is_enough).min()
    }

    /// Whether `member` would pass a request on to a leader that it can no longer hear.
    pub(super) fn is_misled(&self, member: Store, cx: &StoreContext<Message>) -> bool {
        self.members[member].has_leader && self.to_leader(member, cx).is_none()
    }

    pub(super) fn term_of(&self, member: Store) -> u32 {
        self.members[member].log.0
    }

    pub(super) fn note_applied(&mut self, member: Store, revision: u32) {
        self.members[member].log = (self.term, revision);
    }

    pub(super) fn due(&self) -> Time {
        self.members.iter().map(|member| member.stands_at).fold(self.steps_down_at, Time::min)
    }

    /// Moves on to the present. Returns whether a new leader has been elected.
    pub(super) fn advance(&mut self, cx: Cx) -> bool {
        self.check_quorum(cx);
        self.set_timers(cx);
        let mut is_new = false;
        for member in cx.members() {
            if self.members[member].stands_at <= cx.now() {
                is_new |= self.stand(member, cx);
                self.set_timers(cx);
            }
        }
        is_new
    }

    /// A leader looks once in each election timeout whether it has heard a majority since the last time.
    fn check_quorum(&mut self, cx: Cx) {
        let Some(leader) = self.leader else { return };
        if cx.life(leader) != Life::Running || self.commit_time(cx).is_some() {
            self.steps_down_at = Time::NEVER;
        } else if self.steps_down_at == Time::NEVER {
            self.steps_down_at = cx.now() + ELECTION_TIMEOUT + cx.rng().within(ELECTION_TIMEOUT);
        }
        if self.steps_down_at <= cx.now() {
            cx.log(leader, "stops leading the store, since it hears no majority");
        } else if cx.life(leader).is_alive() {
            return;
        }
        (self.leader, self.steps_down_at, self.members[leader].has_leader) =
            (None, Time::NEVER, false);
    }

    fn set_timers(&mut self, cx: Cx) {
        let is_alone = self.members.len() == 1;
        for id in cx.members() {
            let (hears, life) = (self.to_leader(id, cx).is_some(), cx.life(id));
            let member = &mut self.members[id];
            if hears || life != Life::Running {
                member.has_leader = hears || member.has_leader && life.is_alive();
                member.stands_at = Time::NEVER;
            } else if member.stands_at == Time::NEVER {
                // The last heartbeat came up to a tick ago. A lone member skips most of its wait.
                let passed = if is_alone {
                    ELECTION_TIMEOUT - HEARTBEAT
                } else {
                    cx.rng().within(HEARTBEAT)
                };
                member.stands_at = cx.now() - passed + election_timeout(cx);
            }
        }
    }

    /// A member that hears a leader gives no vote, nor does one with a longer log.
    fn stand(&mut self, candidate: Store, cx: Cx) -> bool {
        let (now, log) = (cx.now(), self.members[candidate].log);
        let in_reach = |voter: Store| Some((voter, round_trip(candidate, voter, cx)?));
        let is_willing = |&(voter, _): &(Store, Time)| {
            self.to_leader(voter, cx).is_none() && self.members[voter].log <= log
        };
        let voters = || cx.members().iter().filter_map(in_reach).filter(is_willing);
        // One that stands before the request reaches it has voted for itself.
        let is_rival = |&(voter, trip): &(Store, Time)| {
            voter != candidate && self.members[voter].stands_at <= now + trip / 2
        };
        let rivals: Set<Store> = voters().filter(is_rival).map(|(voter, _)| voter).collect();
        let wins = voters().count() - rivals.len() >= majority(self.members.len());
        for member in rivals | Set::only(candidate) {
            self.members[member].has_leader = false;
            self.members[member].stands_at = now + election_timeout(cx);
        }
        if wins {
            (self.leader, self.term, self.steps_down_at) =
                (Some(candidate), self.term + 1, Time::NEVER);
            cx.log(candidate, "is elected to lead the store, and restarts every lease");
        }
        wins
    }
}
