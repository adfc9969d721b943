//! What a Patroni says to the store and to its peers.

use std::fmt;

use failsim_core::{Epoch, Node, Set, Time};

use crate::keys::{Keys, Lease, Switchover, SyncState};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Message {
    Request(Request),
    Response(Response),
    /// From a watch.
    Changed(Keys),
    /// TCP's own probe of a quiet watch.
    KeepAlive,
    Call(Call),
    Reply(Reply),
}

/// To a member of the store.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Request {
    Read,
    ListMembers,
    /// Asks for every change after this revision.
    Watch(u32),
    Renew(Lease),
    Grant(Time),
    Write(Write),
}

/// A change of the keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Write {
    Member {
        lease: Lease,
        is_running: bool,
        nosync: bool,
    },
    /// Creates the leader key if there is none.
    TakeLeader(Lease),
    /// The same, or moves the writer's own key to this lease.
    KeepLeader(Lease),
    ReleaseLeader,
    Position(u64),
    Timeline(Epoch),
    Failsafe(Set<Node>),
    /// Fails unless the key still holds what it `was`.
    Sync {
        was: Option<SyncState>,
        new: SyncState,
    },
    Switchover(Option<Switchover>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Response {
    /// With the Raft term of the member that answers.
    Keys(Keys, u32),
    Members,
    /// The lease has been granted or renewed.
    Lease(Lease),
    LeaseNotFound,
    Written(Keys),
    CompareFailed,
    Unavailable,
}

/// To a peer's REST API.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Call {
    Status,
    /// The caller has lost the store, and wants to stay the leader.
    Failsafe(Node),
    Switchover,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reply {
    Status(MemberStatus),
    Accepted,
    /// Also where PostgreSQL is down, and so has no status.
    Declined,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MemberStatus {
    pub(crate) is_primary: bool,
    pub(crate) position: u64,
    pub(crate) timeline: Epoch,
}

impl Message {
    pub(crate) fn is_routine(&self) -> bool {
        use Write::{Member, Position};
        match self {
            Message::Request(Request::Write(write)) => matches!(write, Member { .. } | Position(_)),
            Message::Call(_) | Message::Reply(_) => false,
            _ => true,
        }
    }
}

/// As a trace shows it, without the whole of the keys.
impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Message::Request(Request::Write(write)) => write.fmt(f),
            Message::Request(request) => request.fmt(f),
            Message::Response(Response::Written(_)) => f.write_str("Written"),
            Message::Response(Response::Keys(keys, _)) | Message::Changed(keys) => {
                f.debug_struct("Keys").field("leader", &keys.leader_node()).finish()
            }
            Message::Response(response) => response.fmt(f),
            Message::KeepAlive => f.write_str("KeepAlive"),
            Message::Call(call) => call.fmt(f),
            Message::Reply(Reply::Status(status)) => status.fmt(f),
            Message::Reply(reply) => reply.fmt(f),
        }
    }
}
