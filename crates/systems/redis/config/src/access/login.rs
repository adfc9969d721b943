//! Whether a caller gets logged in, and may send what it needs to.

use failsim_system::{Note, SourceLine};

use super::barrier::{Barrier, Reason};
use crate::command::Command;
use crate::deployment::RedisDeployment;
use crate::member::{Member, Route};
use crate::secret::Credentials;
use crate::security::renames::Renames;
use crate::security::user::User;
use crate::security::users::Login;

/// Whom a connection acts as, once the caller has presented its credentials.
#[derive(Clone, Copy)]
pub(crate) enum Session<'a> {
    LoggedIn(&'a User),
    /// The default user, which demands no password.
    Anonymous(&'a User),
    Refused,
    /// The files do not show, so all is taken to be allowed.
    Unknown,
}

impl RedisDeployment {
    pub(super) fn login_barriers(&self, from: Member, to: Member) -> Vec<Barrier> {
        if !self.has_files_like(to) {
            return Vec::new();
        }
        let (route, target) = (Route::between(from, to), self.security(to));
        let plain = Renames::default();
        let sent = self.sentinel(from).map_or(&plain, |sentinel| &sentinel.renames);
        let credentials = self.credentials(from, route);
        let barrier =
            |reason, command, lines: Vec<SourceLine>| Barrier { from, to, reason, command, lines };
        let renamed = |command| {
            let lines = [target.renames.line(command), sent.line(command)];
            barrier(Reason::Renamed, Some(command), lines.into_iter().flatten().cloned().collect())
        };
        let refused = |reason, command, user: Option<&User>| {
            let own = credentials.lines().filter(|_| reason == Reason::Login);
            let lines = user.and_then(|user| user.line.clone()).into_iter().chain(own);
            barrier(reason, command, lines.collect())
        };

        let mut barriers = Vec::new();
        let mut session = self.session(from, to, credentials);
        if credentials.password.value.is_some()
            && target.renames.resolve(Command::Auth, sent).is_none()
        {
            match target.users.anonymous().filter(|_| from.is_sentinel()) {
                Some(user) => session = Session::Anonymous(user),
                None => barriers.push(renamed(Command::Auth)),
            }
        }
        if let Session::Refused = session {
            barriers.push(refused(Reason::Login, None, target.users.wanted_by(credentials)));
        }
        let barrier_to = |command| match (target.renames.resolve(command, sent), session) {
            // Peers do without these, and are sent them under the names that the nodes have.
            (None, _) if route == Route::Peering && command != Command::Sentinel => None,
            (None, _) => Some(renamed(command)),
            // A replica pings before it logs in, and takes a refusal for a sign of life.
            _ if route == Route::Replication && command == Command::Ping => None,
            (Some(run), Session::LoggedIn(user)) if !user.may(run) => {
                Some(refused(Reason::NoRight, Some(command), Some(user)))
            }
            (Some(run), Session::Anonymous(user)) if !user.may(run) => {
                Some(refused(Reason::Login, Some(command), Some(user)))
            }
            _ => None,
        };
        barriers.extend(route.commands().iter().filter_map(|&command| barrier_to(command)));
        if barriers.iter().any(|barrier| barrier.command == Some(Command::PSync)) {
            barriers.extend(barrier_to(Command::Sync));
        }
        barriers
    }

    /// A replica gives up when its `AUTH` fails. A Sentinel does not look at the reply.
    pub(crate) fn session(
        &self,
        from: Member,
        to: Member,
        credentials: &Credentials,
    ) -> Session<'_> {
        let users = &self.security(to).users;
        if users.are_unread || self.is_trusted(from) {
            return Session::Unknown;
        }
        match credentials
            .password
            .value
            .as_ref()
            .map(|password| users.log_in(credentials, password))
        {
            Some(Login::As(user)) => Session::LoggedIn(user),
            Some(Login::Unknown) => Session::Unknown,
            Some(Login::Refused) if !from.is_sentinel() => Session::Refused,
            Some(Login::Refused) | None => {
                users.anonymous().map_or(Session::Refused, Session::Anonymous)
            }
        }
    }

    /// Whether no file shows what it logs in with, so that it is taken to be set up right.
    fn is_trusted(&self, caller: Member) -> bool {
        let is_unseen_node = !caller.is_sentinel() && self.file(caller).is_none();
        !self.has_files_like(caller) || is_unseen_node && self.unknown.credentials
    }

    /// Without a Sentinel's file its login is taken to work, which needs a user that it could be.
    pub(crate) fn lacks_user_for_sentinels(&self) -> Option<Note> {
        let is_enough = |user: &User| {
            user.is_on && Route::Monitoring.commands().iter().all(|&command| user.may(command))
        };
        let mut users = self.nodes.iter().map(|node| &node.security.users);
        let lacking = users.find(|users| !users.are_unread && !users.all.iter().any(is_enough))?;
        let line = lacking
            .all
            .iter()
            .find_map(|user| user.line.as_ref())
            .filter(|_| !self.has_files_like(Member::Sentinel(0)))?;
        Some(Note::unjudged(
            line,
            "no user may do all that Sentinel needs; give a Sentinel's file to see what it lacks",
        ))
    }

    /// A note on each password that a template variable keeps from being compared.
    pub(crate) fn unknown_logins(&self) -> impl Iterator<Item = Note> {
        self.calls().filter_map(|(from, to)| {
            let credentials = self.credentials(from, Route::between(from, to));
            let (users, password) = (&self.security(to).users, &credentials.password);
            let login = users.log_in(credentials, password.value.as_ref()?);
            let is_open = matches!(login, Login::Unknown) && !users.are_unread && !users.has_unseen;
            let message =
                "a template variable hides whether this login is accepted; give the rendered files";
            Some(Note::unjudged(password.line.as_ref().filter(|_| is_open)?, message))
        })
    }
}
