//! Gives callers credentials that work, and their users the rights that they lack.

use std::collections::BTreeMap;

use failsim_system::{Action, Edit, Instruction, Procedure};

use super::steps::placeholder;
use crate::access::Barrier;
use crate::access::login::Session;
use crate::command::{Command, HELLO_CHANNEL};
use crate::deployment::RedisDeployment;
use crate::directive::Directive;
use crate::distinct::distinct;
use crate::member::{Member, Route};
use crate::secret::{Credentials, Secret};
use crate::security::user::User;
use crate::sourced::Sourced;

/// The directives that hold a caller's user and password.
fn directives(route: Route) -> [&'static str; 2] {
    match route {
        Route::Monitoring => ["sentinel auth-user", "sentinel auth-pass"],
        Route::Replication => ["masteruser", "masterauth"],
        Route::Peering => ["sentinel sentinel-user", "sentinel sentinel-pass"],
    }
}

fn target_of(route: Route) -> Member {
    if route == Route::Peering { Member::Sentinel(0) } else { Member::PRIMARY }
}

impl RedisDeployment {
    /// Has the callers log in with what every target accepts, as a new user if there is nothing.
    pub(super) fn mend_logins(
        &mut self,
        route: Route,
        mut callers: Vec<Member>,
    ) -> Option<Procedure> {
        if route == Route::Replication && std::mem::take(&mut self.unknown.credentials) {
            callers.extend(self.all_nodes().filter(|&node| self.file(node).is_none()));
            callers.sort();
        }
        let show = |what, secret: &Sourced<Option<Secret>>| {
            secret
                .value
                .as_ref()
                .and(secret.line.as_ref())
                .map(|line| placeholder(what, line))
                .unwrap_or_default()
        };
        let (mut procedure, credentials, shown) = match self.accepted_credentials(route, callers[0])
        {
            Some(found) => {
                let shown = [show("user", &found.user), show("password", &found.password)];
                (Procedure::default(), found, shown)
            }
            None => self.add_user(route)?,
        };
        let names_user = |&caller: &Member| self.credentials(caller, route).user.value.is_some();
        if credentials.password.value.is_none() {
            procedure.prices.push(
                "The servers stay open to anyone. If that is not meant, give \
                the default user a password instead.",
            );
        }
        let [user, password] = directives(route);
        if credentials.user.value.is_some() || callers.iter().any(names_user) {
            procedure.extend(self.configure(&callers, user, &[&shown[0]])?);
        }
        procedure.extend(self.configure(&callers, password, &[&shown[1]])?);
        callers
            .iter()
            .for_each(|&caller| *self.credentials_mut(caller, route) = credentials.clone());
        Some(procedure)
    }

    /// What another caller uses, no password at all, or a user that is not the application's.
    fn accepted_credentials(&self, route: Route, caller: Member) -> Option<Credentials> {
        let targets = self.all_like(target_of(route));
        let needed = || {
            route
                .commands()
                .iter()
                .filter(|&&command| route != Route::Replication || command != Command::Ping)
        };
        let in_use = self.all_like(caller).map(|other| self.credentials(other, route).clone());
        let users = self.security(target_of(route)).users.all.iter();
        let of_users = users
            .filter(|user| {
                (user.is_default() || !user.has_all_keys())
                    && needed().all(|&command| user.may(command))
            })
            .filter_map(|user| {
                let at =
                    |secret: &Secret| Some(Sourced::at(Some(secret.clone()), user.line.as_ref()?));
                let name = if user.is_default() { Sourced::default() } else { at(&user.name)? };
                Some(Credentials { user: name, password: at(user.passwords.first()?)? })
            });
        let is_accepted = |credentials: &Credentials| {
            targets.clone().all(|target| match self.session(caller, target, credentials) {
                Session::LoggedIn(user) => needed().all(|&command| user.may(command)),
                Session::Anonymous(user) => {
                    credentials.password.value.is_none()
                        && needed().all(|&command| user.may(command))
                }
                Session::Unknown => true,
                Session::Refused => false,
            })
        };
        let in_use = in_use.filter(|credentials| !credentials.is_unseen());
        in_use.chain([Credentials::default()]).chain(of_users).find(is_accepted)
    }

    /// Adds a user with just the rights that the route needs. Returns its credentials as they are
    /// kept, and as they are shown.
    fn add_user(&mut self, route: Route) -> Option<(Procedure, Credentials, [String; 2])> {
        let (stem, extra) = match route {
            Route::Monitoring => ("sentinel", " +client|setname +script|kill"),
            Route::Replication => ("replica", ""),
            Route::Peering => ("peer", " +client|setname"),
        };
        let is_free = |name: &String| {
            let mut users =
                self.members().flat_map(|member| self.security(member).users.all.iter());
            users.all(|user| user.name != Secret::new(name))
        };
        let name = [stem.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}")))
            .find(is_free)?;
        let password = format!("<a new password for {name}>");
        let channel =
            if route == Route::Replication { String::new() } else { format!(" &{HELLO_CHANNEL}") };
        let rights: String =
            route.commands().iter().map(|command| format!(" +{}", command.right())).collect();
        let rights = format!("resetchannels{channel}{rights}{extra}");
        let line = Directive::of("user", &[&name, &format!("on >{password} {rights}")]).line;

        let mut user = User::new(Secret::new(&name), Some(line.clone()), false);
        user.apply(["on", &format!(">{name}")].into_iter().chain(rights.split(' '))).ok()?;
        let (mut procedure, mut each) = (Procedure::default(), Vec::new());
        for target in self.all_like(target_of(route)) {
            let edit = Edit::Set { line: line.text.clone(), setting: None };
            each.push((target, self.set_user(target, line.text.strip_prefix("user ")?, &edit)?));
            match self.security(target).users.file.clone() {
                Some(file) => self.record_in(&mut procedure, file, edit),
                None => self.record(&mut procedure, target, edit)?,
            }
            self.security_mut(target).users.add(user.clone());
        }
        self.add_steps(&mut procedure, each);
        let stand_in = Secret::unless_empty(&name, &line);
        Some((
            procedure,
            Credentials { user: stand_in.clone(), password: stand_in },
            [name, password],
        ))
    }

    pub(super) fn grant_rights(&mut self, barriers: &[Barrier]) -> Option<Procedure> {
        // Each target's users by their place, with the caller's name for each and the rules it
        // lacks.
        let mut lacking = BTreeMap::<(Member, usize), (String, Vec<String>)>::new();
        for barrier in barriers.iter().filter(|barrier| barrier.command != Some(Command::Sync)) {
            let (credentials, target) =
                (self.credentials(barrier.from, barrier.route()), self.security(barrier.to));
            let user = target.users.wanted_by(credentials)?;
            let sent = self.sentinel(barrier.from).map(|sentinel| &sentinel.renames);
            let command = sent
                .map_or(barrier.command, |sent| target.renames.resolve(barrier.command?, sent))?;
            let mut namers =
                self.all_like(barrier.from).map(|one| &self.credentials(one, barrier.route()).user);
            let line = namers
                .find(|name| name.value == credentials.user.value)
                .and_then(|name| name.line.as_ref());
            let name = line
                .filter(|_| !user.is_default())
                .map_or("default".into(), |line| placeholder("user", line));
            let place = target.users.all.iter().position(|other| other == user)?;
            lacking
                .entry((barrier.to, place))
                .or_insert((name, Vec::new()))
                .1
                .extend(user.lacks(command));
        }
        let (mut procedure, mut each) = (Procedure::default(), Vec::new());
        for ((target, place), (name, rules)) in lacking {
            let rules = distinct(rules).join(" ");
            let user = self.security_mut(target).users.get_mut(place);
            user.apply(rules.split(' ')).ok()?;
            let line = user.line.clone()?;
            let edit = Edit::Extend(line.clone(), rules.clone());
            each.push((target, self.set_user(target, &format!("{name} {rules}"), &edit)?));
            let security = self.security(target);
            if security.seen.is_none() {
                self.record_in(&mut procedure, line.file, edit);
                continue;
            }
            // A reply is no file to edit, and does not show the line in the one that is.
            let text = format!("add these rules to the line of {name}");
            let edit = Edit::Other(Instruction::new(text, [rules]), None);
            match security.users.file.clone() {
                Some(file) => self.record_in(&mut procedure, file, edit),
                None => self.record(&mut procedure, target, edit)?,
            }
        }
        self.add_steps(&mut procedure, each);
        Some(procedure)
    }

    /// Changes a user, and saves it where the server keeps its users.
    fn set_user(&self, member: Member, arguments: &str, edit: &Edit) -> Option<Vec<Action>> {
        let acl = self.name_on(member, Command::Acl)?;
        let save = match &self.security(member).users.file {
            // A container's ACL file is mounted or copied, and the edit goes to its source.
            Some(_) if self.home(member).is_some() => Vec::new(),
            Some(_) => vec![Action::Run(format!("{acl} SAVE"))],
            None if member.is_sentinel() => vec![Action::Run("SENTINEL FLUSHCONFIG".into())],
            None => self.keep(member, edit.clone())?,
        };
        // A step can change no file but the process's own.
        if matches!(&save[..], [Action::Edit(Edit::Extend(line, _))] if self.is_included(line)) {
            return None;
        }
        Some([Action::Run(format!("{acl} SETUSER {arguments}"))].into_iter().chain(save).collect())
    }
}
