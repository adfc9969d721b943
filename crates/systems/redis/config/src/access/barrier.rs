//! What keeps one process from using another.

use failsim_system::SourceLine;

use crate::command::Command;
use crate::member::{Member, Route};

/// Why a call fails, in the order in which the causes are best removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// The caller sends a command under a name that is not known there.
    Renamed,
    /// A Sentinel subscribes under another name, and crashes at the first hello.
    RenamedSubscribe,
    /// The target listens on loopback alone.
    BoundToLoopback,
    /// The target is in protected mode, and demands no password.
    ProtectedMode,
    /// One side uses TLS, and the other does not.
    Tls,
    /// The Sentinel monitors another address than the primary's.
    OtherPrimary,
    /// The target announces loopback, or the address of another process.
    WrongAddress,
    /// The target announces a host name, and the Sentinel looks none up.
    UnresolvedName,
    /// The target's address needs NAT, and there is taken to be none.
    NotForwarded,
    /// The target refuses the caller's password, or demands one.
    Login,
    /// The caller's user may not use a command, or the hello channel.
    NoRight,
    /// A reply shows the link to be down, and nothing shows why.
    SeenBroken,
}

/// Something that keeps one process from using another.
#[derive(Clone, Debug)]
pub(crate) struct Barrier {
    pub(crate) from: Member,
    pub(crate) to: Member,
    pub(crate) reason: Reason,
    /// The command that fails. If there is none, or it is `AUTH`, all do.
    pub(crate) command: Option<Command>,
    pub(crate) lines: Vec<SourceLine>,
}

impl Barrier {
    pub(crate) fn route(&self) -> Route {
        Route::between(self.from, self.to)
    }

    /// The route of the conflict that reports it. A line that keeps out Sentinels and replicas
    /// alike has one cure.
    pub(crate) fn listed_under(&self) -> Route {
        match (self.reason, self.route()) {
            (Reason::Renamed | Reason::Login | Reason::NoRight | Reason::SeenBroken, route) => {
                route
            }
            (Reason::OtherPrimary | Reason::RenamedSubscribe, _) | (_, Route::Replication) => {
                Route::Monitoring
            }
            (_, route) => route,
        }
    }

    pub(crate) fn blocks(&self, command: Command) -> bool {
        self.command.is_none_or(|barred| [command, Command::Auth].contains(&barred))
    }
}
