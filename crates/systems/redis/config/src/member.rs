//! One way to speak of a process, whether it is a data node or a Sentinel.

use std::fmt;

use failsim_core::{Id, Node, Process, Watcher};

use crate::command::Command;

/// A process of a deployment, by its place in its list of nodes or of Sentinels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    /// A data node.
    Node(usize),
    /// A Sentinel.
    Sentinel(usize),
}

impl Member {
    pub(crate) const PRIMARY: Self = Self::Node(0);

    /// Whether it is a Sentinel.
    pub fn is_sentinel(self) -> bool {
        matches!(self, Self::Sentinel(_))
    }

    /// Its place among its kind, from zero.
    pub fn index(self) -> usize {
        let (Self::Node(index) | Self::Sentinel(index)) = self;
        index
    }
}

/// Its name in a scenario.
impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Member::Node(index) => Node::from_index(index).fmt(f),
            Member::Sentinel(index) => Watcher::from_index(index).fmt(f),
        }
    }
}

impl From<Member> for Process {
    fn from(member: Member) -> Process {
        match member {
            Member::Node(index) => Node::from_index(index).into(),
            Member::Sentinel(index) => Watcher::from_index(index).into(),
        }
    }
}

/// Who calls whom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    /// A Sentinel calls a data node.
    Monitoring,
    /// A replica calls its primary.
    Replication,
    /// A Sentinel calls another.
    Peering,
}

impl Route {
    pub(crate) fn between(from: Member, to: Member) -> Self {
        match (from, to) {
            (Member::Node(_), _) => Self::Replication,
            (_, Member::Node(_)) => Self::Monitoring,
            _ => Self::Peering,
        }
    }

    /// What the caller sends, `AUTH` aside.
    pub(crate) fn commands(self) -> &'static [Command] {
        use Command::*;
        match self {
            Self::Monitoring => {
                &[Ping, Info, Subscribe, Publish, Multi, SlaveOf, Config, Client, Exec]
            }
            Self::Replication => &[Ping, ReplConf, PSync],
            Self::Peering => &[Ping, Publish, Sentinel],
        }
    }
}
