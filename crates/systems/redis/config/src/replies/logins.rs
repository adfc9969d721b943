//! The servers' users, and whom each caller logs in as.
//!
//! Sentinel never shows its passwords. They are taken to be right, and only its user matters.

use std::sync::Arc;

use super::node_settings::setting;
use super::record::{Kind, Record};
use super::transcript::Transcript;
use crate::command::Command;
use crate::config::Config;
use crate::deployment::RedisDeployment;
use crate::directive::Directive;
use crate::distinct::distinct;
use crate::member::{Member, Route};
use crate::printable::printable;
use crate::secret::{Credentials, Secret};
use crate::security::user::User;
use crate::security::users::Users;
use crate::sourced::Sourced;

/// The users in a server's `ACL LIST`, unless there is none, or it has a rule that is not known.
pub(super) fn listed_users(server: &Transcript) -> Option<Users> {
    let user = |record: &Record| {
        let rules: Vec<_> = record.get("user")?.split(' ').collect();
        record.directive("user", "user", &rules).ok()
    };
    let mut directives = server.all(Kind::User).map(user).collect::<Option<Vec<_>>>()?;
    // A list says `resetchannels` for a user with fewer, unless the server is too old to limit them.
    directives.push(Directive::of("acl-pubsub-default", &["allchannels"]));
    let config = Config { directives, ..Config::default() };
    let mut users = Users::read(&config, false, &mut Vec::new()).ok()?;
    Arc::make_mut(&mut users.all).iter_mut().for_each(|user| user.is_declared = false);
    let file = setting(server, "aclfile").filter(|(.., path)| !path.is_empty());
    users.file = file.map(|(.., path)| printable(path));
    server.has(Kind::User).then_some(users)
}

/// The default user, if `requirepass` shows its password. An empty one shows nothing, since an ACL
/// rule may have given it a password.
pub(super) fn default_user(node: &Transcript) -> Option<Users> {
    let is_set = |name| setting(node, name).filter(|(.., value)| !value.is_empty());
    let (record, key, password) = is_set("requirepass").filter(|_| is_set("aclfile").is_none())?;
    let directives = vec![record.directive(key, "requirepass", &[password]).ok()?];
    let users = Users::read(&Config { directives, ..Config::default() }, false, &mut Vec::new());
    Some(Users { has_unseen: true, ..users.ok()? })
}

pub(super) fn unread_users() -> Users {
    Users { are_unread: true, ..Users::default() }
}

/// The users of the connections that pass `test`. A caller that fails to log in on one server stays
/// the default user there, so another name counts for more.
fn users_of(servers: &[&Transcript], test: impl Fn(&Record) -> bool) -> Vec<Secret> {
    let clients = servers.iter().flat_map(|server| server.all(Kind::Client)).filter(|it| test(it));
    let mut names = Vec::from_iter(clients.filter_map(|client| client.text("user")));
    names.sort_by_key(|&name| (name == "default", name));
    names.dedup();
    names.into_iter().map(Secret::new).collect()
}

/// A Sentinel names its connections after the start of its id.
fn is_named(client: &Record, id: &str) -> bool {
    let start = format!("sentinel-{}", id.get(..8).unwrap_or(id));
    client.get("name").is_some_and(|name| name.starts_with(&start))
}

fn has_flag(client: &Record, flag: char) -> bool {
    client.get("flags").is_some_and(|flags| flags.contains(flag))
}

impl RedisDeployment {
    /// Gives each Sentinel the user as which it is connected to these `servers`.
    pub(super) fn find_sentinel_users(&mut self, route: Route, servers: &[&Transcript]) {
        let target = if route == Route::Peering { Member::Sentinel(0) } else { Member::PRIMARY };
        let of_any = users_of(servers, |client| is_named(client, ""));
        let mut candidates = self.all_like(target).map(|one| &self.security(one).users);
        let users =
            candidates.find(|users| !users.are_unread).cloned().unwrap_or_else(unread_users);
        let (fallback, weak) = match route {
            Route::Monitoring if of_any.is_empty() => possible_users(&users, servers),
            _ => (of_any.first().cloned(), None),
        };
        for sentinel in self.all_sentinels() {
            let id = self.sentinels[sentinel.index()].id.as_ref();
            let own = id.map(|id| users_of(servers, |client| is_named(client, &id.value)));
            let name = own.into_iter().flatten().next().or(fallback.clone());
            *self.credentials_mut(sentinel, route) = login(name, &users);
        }
        if let Some((name, observed)) = weak.zip(self.observed.as_mut()) {
            observed.weak_login = Some(login(Some(name), &users));
        }
    }

    /// Gives the nodes whose `masteruser` is not shown the user as which the replicas are connected.
    pub(super) fn find_replica_users(&mut self, servers: &[&Transcript]) {
        let [name] = &users_of(servers, |client| has_flag(client, 'S'))[..] else { return };
        let login = login(Some(name.clone()), &self.nodes[0].security.users);
        for node in self.nodes.iter_mut().filter(|node| node.credentials == Credentials::unseen()) {
            node.credentials = login.clone();
        }
    }

    /// No reply shows `sentinel rename-command`, so Sentinels are taken to know the names that all
    /// nodes share.
    pub(super) fn assume_names_known(&mut self) {
        let first = self.nodes[0].security.renames.clone();
        for &command in Route::Monitoring.commands() {
            let is_shared = self
                .nodes
                .iter()
                .all(|it| it.security.renames.name(command) == first.name(command));
            let is_usable = is_shared && !first.disables(command) && command != Command::Subscribe;
            if let Some(line) = first.line(command).filter(|_| is_usable) {
                for sentinel in &mut self.sentinels {
                    sentinel.renames.set(command, first.name(command), line.clone());
                }
            }
        }
    }
}

fn login(name: Option<Secret>, users: &Users) -> Credentials {
    let user = users.all.iter().find(|user| Some(&user.name) == name.as_ref());
    let line = user.and_then(|user| user.line.clone());
    Credentials { user: Sourced { value: name, line }, ..Credentials::unseen() }
}

/// Where no connection has a Sentinel's name: the user that it must be if none would do, or else one
/// that it might be and that would not do.
fn possible_users(users: &Users, servers: &[&Transcript]) -> (Option<Secret>, Option<Secret>) {
    let subscribers = users_of(servers, |client| has_flag(client, 'P'));
    let can_watch = |user: &&User| {
        user.is_on
            && [Command::Ping, Command::Info, Command::Subscribe].into_iter().all(|it| user.may(it))
            && (subscribers.is_empty() || subscribers.contains(&user.name))
    };
    let lacks =
        |user: &User| Route::Monitoring.commands().iter().filter(|&&it| !user.may(it)).count();
    let candidates = distinct(users.all.iter().filter(can_watch));
    let weak = candidates.iter().filter(|user| lacks(user) > 0).min_by_key(|user| lacks(user));
    let weak = weak.map(|user| user.name.clone());
    if candidates.iter().any(|user| lacks(user) == 0) { (None, weak) } else { (weak, None) }
}
