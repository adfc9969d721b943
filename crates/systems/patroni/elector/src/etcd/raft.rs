//! Which member of etcd leads, worked out from who can hear whom. It follows `raft.go`, with etcd's
//! default timers.

use failsim_core::{Life, Store, StoreContext, Time, majority};

use super::links::Links;
use crate::message::Message;

const HEARTBEAT: Time = Time::millis(100);
pub(super) const ELECTION_TIMEOUT: Time = Time::secs(1);
const TICKS: u64 = 10;

type Cx<'a, 'b> = &'a mut StoreContext<'b, Message>;

pub(super) struct Raft {
    links: Links,
    members: Vec<Member>,
    /// Whether a member begins a new term only if it would win that.
    has_pre_vote: bool,
    /// The last to be elected, until it dies or steps down.
    pub(super) leader: Option<Store>,
    /// How long that leader takes to have a majority confirm a write, if it can.
    pub(super) commit_time: Option<Time>,
    /// When it will notice that it cannot.
    steps_down_at: Time,
    /// When anything next changes by itself.
    pub(super) due: Time,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    term: u32,
    /// Whom it takes for the leader, rightly or not.
    pub(super) follows: Option<Store>,
    /// If it hears no leader: until when it still gives no vote against that one, and when it stands.
    is_loyal_until: Time,
    stands_at: Time,
    /// The term and the revision of the last entry that it has.
    pub(super) log: (u32, u32),
    /// After a start it serves no client until it has got a write through.
    pub(super) is_ready: bool,
}

/// `resetRandomizedElectionTimeout`, in whole ticks.
fn election_timeout(cx: Cx) -> Time {
    HEARTBEAT * (TICKS + cx.rng().below(TICKS)) as i64
}

impl Raft {
    pub(super) fn new(members: usize, has_pre_vote: bool) -> Raft {
        let leader = Some(Store::default());
        let member = Member {
            term: 0,
            follows: leader,
            is_loyal_until: Time::NEVER,
            stands_at: Time::NEVER,
            log: (0, 0),
            is_ready: true,
        };
        Raft {
            links: Links::new(members),
            members: vec![member; members],
            has_pre_vote,
            leader,
            commit_time: None,
            steps_down_at: Time::NEVER,
            due: Time::NEVER,
        }
    }

    pub(super) fn member(&self, member: Store) -> &Member {
        &self.members[member]
    }

    /// The time from `member` to the leader and back, if it hears one.
    pub(super) fn to_leader(&self, member: Store) -> Option<Time> {
        self.links.round_trip(member, self.leader?)
    }

    /// A member that hears the leader has got this revision from it.
    pub(super) fn note_applied(&mut self, member: Store, revision: u32) {
        let member = &mut self.members[member];
        member.log = (member.term, revision);
    }

    /// Moves on to the present. Returns whether a new leader has been elected.
    pub(super) fn advance(&mut self, cx: Cx) -> bool {
        self.links.update(cx);
        self.review(cx);
        let mut is_new = false;
        for member in cx.members() {
            if self.members[member].stands_at <= cx.now() {
                is_new |= self.stand(member, cx);
                self.review(cx);
            }
        }
        let timers = self.members.iter().map(|member| member.stands_at);
        self.due = timers.fold(self.steps_down_at.min(self.links.due()), Time::min);
        is_new
    }

    fn review(&mut self, cx: Cx) {
        let trips = || cx.members().iter().filter_map(|member| self.to_leader(member));
        let is_enough = |&trip: &Time| {
            trips().filter(|&other| other <= trip).count() >= majority(self.members.len())
        };
        self.commit_time = trips().filter(is_enough).min();
        if let Some(leader) = self.leader.filter(|&leader| !self.keeps_leading(leader, cx)) {
            (self.leader, self.commit_time, self.steps_down_at) = (None, None, Time::NEVER);
            self.members[leader].follows = None;
        }
        self.set_timers(cx);
    }

    /// A leader looks once in each election timeout whether it has heard a majority since the last
    /// time. It also steps down when it hears of a later term, as from a member that was cut off.
    fn keeps_leading(&mut self, leader: Store, cx: Cx) -> bool {
        let in_touch = cx.members().iter().filter(|&member| self.to_leader(member).is_some());
        let latest = in_touch.map(|member| self.members[member].term).max().unwrap_or_default();
        if latest > self.members[leader].term {
            self.members[leader].term = latest;
            cx.log(leader, "stops leading the store, since a member is back with a later term");
            return false;
        }
        if cx.life(leader) != Life::Running || self.commit_time.is_some() {
            self.steps_down_at = Time::NEVER;
        } else if self.steps_down_at == Time::NEVER {
            self.steps_down_at = cx.now() + ELECTION_TIMEOUT + cx.rng().within(ELECTION_TIMEOUT);
        } else if self.steps_down_at <= cx.now() {
            cx.log(leader, "stops leading the store, since it hears no majority");
            return false;
        }
        cx.life(leader).is_alive()
    }

    fn set_timers(&mut self, cx: Cx) {
        let is_alone = self.members.len() == 1;
        let term = self.leader.map_or(0, |leader| self.members[leader].term);
        for id in cx.members() {
            let (hears, life) = (self.to_leader(id).is_some(), cx.life(id));
            let member = &mut self.members[id];
            if hears {
                (member.term, member.follows, member.stands_at) = (term, self.leader, Time::NEVER);
                member.is_loyal_until = Time::NEVER;
                member.is_ready |= self.commit_time.is_some();
            } else if life != Life::Running {
                member.follows.take_if(|_| !life.is_alive());
                member.is_ready &= life.is_alive();
                member.stands_at = Time::NEVER;
            } else if member.stands_at == Time::NEVER {
                // The last heartbeat came up to a tick ago. A lone member skips most of its wait.
                let passed = match is_alone {
                    true => ELECTION_TIMEOUT - HEARTBEAT,
                    false => cx.rng().within(HEARTBEAT),
                };
                member.is_loyal_until = cx.now() - passed + ELECTION_TIMEOUT;
                member.stands_at = cx.now() - passed + election_timeout(cx);
            }
        }
    }

    /// Returns whether it wins. A member with a longer log gives no vote, but joins the new term.
    fn stand(&mut self, candidate: Store, cx: Cx) -> bool {
        let (now, Member { term, log, .. }) = (cx.now(), self.members[candidate]);
        let listeners = cx.members().iter().filter_map(|id| {
            let (member, trip) = (&self.members[id], self.links.round_trip(candidate, id)?);
            let is_loyal = member.follows.is_some() && now < member.is_loyal_until;
            // One that stands before the request reaches it has voted for itself.
            let votes = id == candidate || member.log <= log && member.stands_at > now + trip / 2;
            (!is_loyal && member.term <= term).then_some((id, votes))
        });
        let listeners: Vec<_> = listeners.collect();
        let votes = listeners.iter().filter(|&&(_, votes)| votes).count();
        let wins = votes >= majority(self.members.len());
        let is_new_term = wins || !self.has_pre_vote;
        for (id, _) in listeners.into_iter().filter(|&(id, _)| is_new_term || id == candidate) {
            let member = &mut self.members[id];
            (member.term, member.follows) = (term + u32::from(is_new_term), None);
            member.stands_at = now + election_timeout(cx);
        }
        if wins {
            (self.leader, self.steps_down_at) = (Some(candidate), Time::NEVER);
            cx.log(candidate, "is elected to lead the store, and restarts every lease");
        }
        wins
    }
}
