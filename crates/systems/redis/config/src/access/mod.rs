//! Whether each process can reach each other one, log in, and use the commands that it needs.
//!
//! Whatever stands in the way of one process calling another is a [`Barrier`]. `network` and `login`
//! find them, and `effects` works out what a simulation must deny because of them.

pub(crate) mod command;
mod effects;
pub(crate) mod listener;
pub(crate) mod login;
mod network;
pub(crate) mod renames;
pub(crate) mod user;
pub(crate) mod users;

pub(crate) use effects::{Access, Request};

use crate::deployment::Deployment;
use crate::error::Error;
use crate::line::{Line, Note};
use crate::loader::Config;
use crate::member::Member;
use command::Command;
use listener::Listener;
use renames::Renames;
use users::Users;

/// All that decides whom a process serves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Security {
    pub(crate) listener: Listener,
    pub(crate) users: Users,
    /// Its own `rename-command` lines.
    pub(crate) renames: Renames,
    /// Whether its address is taken to lead nowhere.
    pub(crate) is_cut_off: bool,
}

impl Security {
    pub(crate) fn stock(is_sentinel: bool) -> Self {
        let listener = Listener::stock(is_sentinel);
        Self { listener, users: Users::default(), renames: Renames::default(), is_cut_off: false }
    }

    pub(crate) fn read(
        config: &Config,
        is_sentinel: bool,
        notes: &mut Vec<Note>,
    ) -> Result<Self, Error> {
        let mut security =
            Self { users: Users::read(config, is_sentinel, notes)?, ..Self::stock(is_sentinel) };
        for directive in &config.directives {
            security.listener.apply(directive, notes)?;
        }
        for rename in config.all("rename-command") {
            security.renames.add(&rename.arguments[0], &rename.arguments[1], &rename.line)?;
        }
        notes.extend(renames::unknown_command(config, is_sentinel));
        let (listener, message) = (
            &security.listener,
            "the server will not start with TLS and no tls-cert-file; if a flag gives that, add the line too",
        );
        let tls = [
            (&listener.tls_port.line, listener.tls_port.value != 0),
            (&listener.calls_with_tls.line, listener.calls_with_tls.value),
        ];
        let tls = tls.into_iter().find_map(|(line, is_on)| {
            line.as_ref().filter(|_| is_on && config.last("tls-cert-file").is_none())
        });
        notes.extend(tls.map(|line| Note::unjudged(line, message)));
        // Without a port it takes no call, whatever else its file says.
        security.is_cut_off = security.listener.has_no_port();
        Ok(security)
    }

    /// The same for a process on another host.
    pub(crate) fn elsewhere(&self) -> Self {
        Self { listener: self.listener.elsewhere(), ..self.clone() }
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
}

/// Something that keeps one process from using another.
#[derive(Clone, Debug)]
pub(crate) struct Barrier {
    pub(crate) from: Member,
    pub(crate) to: Member,
    pub(crate) reason: Reason,
    /// The command that fails. If there is none, or it is `AUTH`, all do.
    pub(crate) command: Option<Command>,
    pub(crate) lines: Vec<Line>,
}

impl Barrier {
    pub(crate) fn route(&self) -> Route {
        Route::between(self.from, self.to)
    }

    /// The route of the conflict that reports it. A line that keeps out Sentinels and replicas alike
    /// has one cure.
    pub(crate) fn listed_under(&self) -> Route {
        match (self.reason, self.route()) {
            (Reason::Renamed | Reason::Login | Reason::NoRight, route) => route,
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

impl Deployment {
    /// Every caller with every process that it may have to call, whichever node is the primary.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (Member, Member)> {
        let is_made = |&(from, to): &(Member, Member)| {
            from != to && (from.is_sentinel() || !to.is_sentinel())
        };
        self.members().flat_map(|from| self.members().map(move |to| (from, to))).filter(is_made)
    }

    pub(crate) fn barriers(&self) -> Vec<Barrier> {
        let between = |(from, to)| {
            self.network_barriers(from, to).into_iter().chain(self.login_barriers(from, to))
        };
        self.calls().flat_map(between).collect()
    }
}
