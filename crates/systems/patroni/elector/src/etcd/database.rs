//! The keys and leases that a majority of etcd has agreed on.

use failsim_core::{Node, Time};

use crate::keys::{Keys, Leader, Lease};
use crate::message::{Response, Write};

pub(super) struct Database {
    pub(super) keys: Keys,
    leases: Vec<Granted>,
    last_lease: Lease,
}

#[derive(Clone, Copy)]
pub(crate) struct Granted {
    pub(crate) id: Lease,
    pub(crate) ttl: Time,
    pub(crate) ends: Time,
    /// The member whose key hangs on it.
    pub(crate) member: Option<Node>,
}

impl Database {
    pub(super) fn new(keys: Keys, leases: Vec<Granted>) -> Database {
        let last_lease = leases.iter().map(|lease| lease.id).max().unwrap_or_default();
        Database { keys, leases, last_lease }
    }

    pub(super) fn grant(&mut self, ttl: Time, now: Time) -> Response {
        self.last_lease += 1;
        self.leases.push(Granted { id: self.last_lease, ttl, ends: now + ttl, member: None });
        Response::Lease(self.last_lease)
    }

    /// A lease that has run out cannot be renewed, even if it has yet to be collected.
    pub(super) fn renew(&mut self, id: Lease, now: Time) -> Response {
        match self.leases.iter_mut().find(|lease| lease.id == id && lease.ends > now) {
            Some(lease) => {
                lease.ends = now + lease.ttl;
                Response::Lease(id)
            }
            None => Response::LeaseNotFound,
        }
    }

    /// `lessor.Promote`: a new leader does not know when any lease was last renewed.
    pub(super) fn restart_leases(&mut self, from: Time) {
        self.leases.iter_mut().for_each(|lease| lease.ends = from + lease.ttl);
    }

    pub(super) fn are_all_renewed(&self, since: Time) -> bool {
        self.leases.iter().all(|lease| lease.ends - lease.ttl > since)
    }

    pub(super) fn first_expiry(&self) -> Time {
        self.leases.iter().map(|lease| lease.ends).min().unwrap_or(Time::NEVER)
    }

    /// Removes the leases that had run out by `time`, with their keys. Returns whether the leader key was one.
    pub(super) fn collect(&mut self, time: Time) -> bool {
        let (keys, mut has_lost_leader) = (&mut self.keys, false);
        for lease in self.leases.extract_if(.., |lease| lease.ends <= time) {
            has_lost_leader |= keys.leader.take_if(|leader| leader.lease == lease.id).is_some();
            if let Some(member) = lease.member {
                keys.members.remove(member);
                keys.running.remove(member);
            }
            keys.revision += 1;
        }
        has_lost_leader
    }

    pub(super) fn write(&mut self, node: Node, write: Write) -> Response {
        let keys = &mut self.keys;
        let is_own = keys.leader_node() == Some(node);
        match write {
            Write::Member { lease, .. } | Write::TakeLeader(lease) | Write::KeepLeader(lease)
                if self.leases.iter().all(|granted| granted.id != lease) =>
            {
                return Response::LeaseNotFound;
            }
            Write::Member { lease, is_running, nosync } => {
                for granted in &mut self.leases {
                    granted.member = (granted.id == lease)
                        .then_some(node)
                        .or(granted.member.filter(|&it| it != node));
                }
                keys.members.insert(node);
                keys.running.set(node, is_running);
                keys.nosync.set(node, nosync);
            }
            Write::TakeLeader(lease) | Write::KeepLeader(lease) if keys.leader.is_none() => {
                (keys.leader, keys.epoch) = (Some(Leader { node, lease }), keys.epoch + 1);
            }
            Write::KeepLeader(lease) if is_own => keys.leader = Some(Leader { node, lease }),
            Write::ReleaseLeader if is_own => keys.leader = None,
            Write::Sync { was, new } if keys.sync == was => keys.sync = Some(new),
            Write::TakeLeader(_)
            | Write::KeepLeader(_)
            | Write::ReleaseLeader
            | Write::Sync { .. } => {
                return Response::CompareFailed;
            }
            Write::Position(position) => keys.position = position,
            Write::Timeline(timeline) => keys.timeline = timeline,
            Write::Failsafe(members) => keys.failsafe = members,
            Write::Switchover(switchover) => keys.switchover = switchover,
        }
        keys.revision += 1;
        Response::Written(*keys)
    }
}
