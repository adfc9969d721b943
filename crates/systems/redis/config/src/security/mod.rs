//! What decides whom one process serves: where it listens, its users, and its names for commands.

pub(crate) mod listener;
pub(crate) mod renames;
pub(crate) mod seen;
pub(crate) mod user;
pub(crate) mod users;

use failsim_system::Note;

use crate::config::Config;
use crate::error::Error;
use listener::Listener;
use renames::Renames;
use seen::Seen;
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
    /// Its links, if it is known from replies.
    pub(crate) seen: Option<Seen>,
}

impl Security {
    pub(crate) fn stock(is_sentinel: bool) -> Self {
        let listener = Listener::stock(is_sentinel);
        Self {
            listener,
            users: Users::default(),
            renames: Renames::default(),
            is_cut_off: false,
            seen: None,
        }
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
            "the server will not start with TLS and no tls-cert-file; if a flag gives that, add \
             the line too",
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
        let seen = self.seen.clone().map(|seen| Seen { broken: Vec::new(), ..seen });
        Self { listener: self.listener.elsewhere(), seen, ..self.clone() }
    }
}
