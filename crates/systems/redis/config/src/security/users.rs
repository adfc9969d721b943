//! A server's users, from `requirepass`, `user` lines or an ACL file, and who may log in as which.

use std::collections::BTreeMap;
use std::sync::Arc;

use failsim_system::{Note, SourceLine};

use super::user::{BadRule, User};
use crate::command;
use crate::config::Config;
use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::secret::{Credentials, Secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Users {
    /// The default user first. There may be thousands, and deployments are often copied.
    pub(crate) all: Arc<Vec<User>>,
    /// The ACL file that holds them, if one does.
    pub(crate) file: Option<String>,
    /// Whether some of their rules could not be read, so that nothing can be said of them.
    pub(crate) are_unread: bool,
    /// Whether there may be more than these.
    pub(crate) has_unseen: bool,
}

/// What comes of an `AUTH`.
#[derive(Clone, Copy)]
pub(crate) enum Login<'a> {
    As(&'a User),
    Refused,
    /// It depends on a template variable, or on what no reply shows.
    Unknown,
}

impl Default for Users {
    fn default() -> Self {
        Self { all: vec![User::stock()].into(), file: None, are_unread: false, has_unseen: false }
    }
}

impl Users {
    pub(crate) fn read(
        config: &Config,
        is_sentinel: bool,
        notes: &mut Vec<Note>,
    ) -> Result<Self, Error> {
        let mut users = Self::default();
        let channels = [("allchannels", true), ("resetchannels", false)];
        let channels = config.last("acl-pubsub-default").map(|line| line.choice(&channels));
        let has_all_channels = channels.transpose()?.unwrap_or(config.server().is_before(7, 0));
        let requirepass = config.last("requirepass").filter(|line| !line.arguments[0].is_empty());
        let mut declared: Vec<_> = config.all("user").collect();

        if let Some(acl) = &config.acl {
            if let Some(user) = declared.first() {
                return Err(FileError::UsersInTwoPlaces.at(&user.line));
            }
            (users.file, users.are_unread) = (acl.file.clone(), acl.file.is_none());
            declared = acl.users.iter().collect();
            let message = "requirepass demands nothing beside an aclfile, whose users replace it";
            notes.extend(requirepass.map(|ignored| Note::warning(&ignored.line, message)));
        } else if let Some(Directive { arguments, line, .. }) = requirepass {
            let default = users.get_mut(0);
            (default.is_open, default.line) = (false, Some(line.clone()));
            default.passwords.push(Secret::new(&arguments[0]));
        }

        let mut seen = BTreeMap::<&String, &SourceLine>::new();
        for Directive { arguments, line, .. } in declared {
            let name = Secret::new(&arguments[0]);
            if let Some(earlier) = seen.insert(&arguments[0], line) {
                return Err(FileError::Duplicate(earlier.clone().into()).at(line));
            }
            let mut user = User::new(name, Some(line.clone()), has_all_channels);
            match user.apply(arguments[1..].iter().map(String::as_str)) {
                Ok(()) => {}
                Err(BadRule::Invalid(remedy)) => {
                    return Err(FileError::Value(remedy.into()).at(line));
                }
                Err(BadRule::Template) => {
                    users.are_unread = true;
                    let message = "a rule is a template variable; give the rendered file";
                    notes.push(Note::unjudged(line, message));
                }
            }
            let rules = arguments[1..]
                .iter()
                .flat_map(|word| word.split(' '))
                .map(|rule| rule.trim_matches(['(', ')']));
            let mut names = rules.filter_map(|rule| rule.strip_prefix(['+', '-']));
            if !users.are_unread
                && !names.all(|name| command::is_known(&name.to_ascii_lowercase(), is_sentinel))
            {
                let message = "a rule names a command or category that this server lacks, so it \
                    will not start";
                notes.push(Note::unjudged(line, message));
            }
            if config.acl.is_none() && config.includes(line) && !is_sentinel {
                let message = "a failover makes the node rewrite its own file with this user in it, and it will \
                               not start again with both; move the line there, or to an aclfile";
                notes.push(Note::warning(line, message));
            }
            users.add(user);
        }
        Ok(users)
    }

    pub(crate) fn add(&mut self, user: User) {
        if user.is_default() {
            *self.get_mut(0) = user
        } else {
            Arc::make_mut(&mut self.all).push(user)
        }
    }

    pub(crate) fn get_mut(&mut self, place: usize) -> &mut User {
        &mut Arc::make_mut(&mut self.all)[place]
    }

    pub(crate) fn default_user(&self) -> &User {
        &self.all[0]
    }

    /// Whom a connection acts as before any `AUTH`.
    pub(crate) fn anonymous(&self) -> Option<&User> {
        Some(self.default_user()).filter(|user| user.is_on && user.is_open)
    }

    /// The user that these credentials ask for.
    pub(crate) fn wanted_by(&self, credentials: &Credentials) -> Option<&User> {
        match &credentials.user.value {
            Some(name) => self.all.iter().find(|user| user.name == *name),
            None => Some(self.default_user()),
        }
    }

    /// `authCommand`: a password alone is an error where the default user demands none.
    pub(crate) fn log_in(&self, credentials: &Credentials, password: &Secret) -> Login<'_> {
        let name = credentials.user.value.as_ref();
        let unless_template = |secrets: Vec<&Secret>| {
            if secrets.iter().any(|secret| secret.is_template) {
                Login::Unknown
            } else {
                Login::Refused
            }
        };
        let is_unseen = *password == Secret::unseen();
        match self.wanted_by(credentials) {
            None if self.has_unseen => Login::Unknown,
            Some(_) if is_unseen && name.is_none() => Login::Unknown,
            Some(user) if is_unseen && user.is_on => Login::As(user),
            None => unless_template(self.all.iter().map(|user| &user.name).chain(name).collect()),
            Some(user) if !user.is_on || user.is_open && name.is_none() => Login::Refused,
            Some(user) if user.is_open || user.passwords.contains(password) => Login::As(user),
            Some(user) => unless_template(user.passwords.iter().chain([password]).collect()),
        }
    }
}
