//! The cure for each kind of conflict.

use std::collections::BTreeSet;

use failsim_system::{Action, Edit, Procedure, SettingValue};

use crate::access::{Access, Barrier, Reason};
use crate::command::Command;
use crate::conflict::ConflictKind;
use crate::deployment::RedisDeployment;
use crate::directive::Directive;
use crate::distinct::distinct;
use crate::hosting::Platform;
use crate::mapping::Mapping;
use crate::member::{Member, Route};

const OWN_ADDRESS: &str = "<its own address>";

impl RedisDeployment {
    /// Removes a conflict. `None`, with nothing changed, if no safe steps can be given for it.
    pub fn cure(&mut self, kind: ConflictKind) -> Option<Procedure> {
        let mut cured = self.clone();
        let procedure = match kind {
            ConflictKind::Barrier(route, reason) => cured.remove_barriers(route, reason),
            ConflictKind::SharedId => cured.renew_ids(),
            ConflictKind::DifferentSetting { key } => cured.align(Mapping::of_key(key)?),
            ConflictKind::MorePeersThanFiles { files } => {
                Some(self.reset_sentinels(files).then(self.unlist(Member::Sentinel(0))))
            }
            ConflictKind::DifferentPasswords | ConflictKind::HostNames => None,
        }?;
        *self = cured;
        Some(procedure)
    }

    fn remove_barriers(&mut self, route: Route, reason: Reason) -> Option<Procedure> {
        let mut barriers = self.barriers();
        barriers.retain(|barrier| barrier.reason == reason && barrier.listed_under() == route);
        let (callers, targets) = (ends(&barriers, |b| b.from), ends(&barriers, |b| b.to));
        let exposed =
            "Other hosts can then connect. Keep the port behind a firewall, or demand a password.";
        let priced =
            |procedure| Procedure { prices: vec![exposed], ..Procedure::default() }.then(procedure);
        match reason {
            Reason::Renamed => self.match_names(route, &barriers),
            Reason::BoundToLoopback => {
                // Before Redis 7, a server makes its own calls from the first address.
                self.configure(&targets, "bind", &[OWN_ADDRESS, "127.0.0.1"]).map(priced)
            }
            Reason::ProtectedMode => {
                self.configure(&targets, "protected-mode", &["no"]).map(priced)
            }
            Reason::UnresolvedName => {
                self.configure(&callers, "sentinel resolve-hostnames", &["yes"])
            }
            Reason::WrongAddress => self.announce_own_addresses(&targets),
            Reason::Login => self.mend_logins(route, callers),
            Reason::NoRight => self.grant_rights(&barriers),
            Reason::RenamedSubscribe
            | Reason::Tls
            | Reason::OtherPrimary
            | Reason::NotForwarded
            | Reason::SeenBroken => None,
        }
    }

    /// Tells the Sentinels the nodes' names for commands. Where that cannot help, the commands get
    /// their own names back, which takes a restart.
    fn match_names(&mut self, route: Route, barriers: &[Barrier]) -> Option<Procedure> {
        let commands = distinct(barriers.iter().filter_map(|barrier| barrier.command));
        let aliases = commands.iter().map(|&command| {
            (command, self.name_on_all_nodes(command).filter(|_| route == Route::Monitoring))
        });
        let aliases: Vec<_> = aliases.collect();
        let restored: Vec<_> = aliases
            .iter()
            .filter(|(_, name)| name.is_none())
            .map(|(command, _)| *command)
            .collect();
        let is_blocked =
            |access: &Access, Barrier { from, to, .. }: &Barrier| match from.is_sentinel() {
                true => !access.denied(*from, *to).is_empty(),
                false => !access.can_follow(*from, *to),
            };
        let access = Access::new(self);
        if !restored.is_empty() && !barriers.iter().any(|barrier| is_blocked(&access, barrier)) {
            return None;
        }

        let mut procedure = self.restore_names(barriers[0].to, &restored)?;
        for (command, alias) in aliases {
            procedure.extend(self.tell_sentinels(command, alias.unwrap_or(command))?);
        }
        Some(procedure)
    }

    /// The command whose one name on all nodes Sentinel can send for `command`. Replicas and peers
    /// need `PING` and `AUTH` under their own names, and Sentinel itself `SUBSCRIBE`.
    fn name_on_all_nodes(&self, command: Command) -> Option<Command> {
        let renames = || self.nodes.iter().map(|node| &node.security.renames);
        let is_shared = |&alias: &Command| {
            renames().all(|own| {
                !own.disables(alias)
                    && own.name(alias) == self.nodes[0].security.renames.name(alias)
            })
        };
        match command {
            Command::Ping | Command::Auth | Command::Subscribe
                if renames().any(|own| own.line(command).is_some()) =>
            {
                None
            }
            Command::SlaveOf => [command, Command::ReplicaOf].into_iter().find(is_shared),
            _ => Some(command).filter(is_shared),
        }
    }

    fn restore_names(&mut self, like: Member, commands: &[Command]) -> Option<Procedure> {
        let (mut procedure, mut each) = (Procedure::default(), Vec::new());
        for member in self.all_like(like) {
            let renames = &mut self.security_mut(member).renames;
            let renamed = commands.iter().filter_map(|&one| Some((one, renames.remove(one)?)));
            let mut edits = Vec::new();
            for (command, line) in renamed.collect::<Vec<_>>() {
                let edit = Edit::Remove(format!("rename-command {command}"));
                // The line may be in a file that its own includes.
                match self.file(member).filter(|_| !self.is_on(&Platform::Unknown)) {
                    Some(_) => self.record_in(&mut procedure, line.file, edit.clone()),
                    None => self.record(&mut procedure, member, edit.clone())?,
                }
                edits.push(edit);
            }
            if !edits.is_empty() {
                procedure.prices.push(
                    "A command that gets its name back is open to every user \
                    whose ACL rules allow it.",
                );
                each.push((member, self.restart(member, edits, &mut procedure)?));
            }
        }
        self.add_steps(&mut procedure, each);
        Some(procedure)
    }

    /// Has the Sentinels send `command` under the name that the nodes have for `alias`.
    fn tell_sentinels(&mut self, command: Command, alias: Command) -> Option<Procedure> {
        let (name, shown) =
            (self.nodes[0].security.renames.name(alias), self.alias_on(Member::PRIMARY, alias)?);
        let line = self.nodes[0].security.renames.line(alias).cloned();
        let (mut procedure, master) = (Procedure::default(), self.master_word());
        let astray = self
            .all_sentinels()
            .filter(|one| self.sentinels[one.index()].renames.name(command) != name);
        let astray: Vec<_> = astray.collect();
        for &sentinel in &astray {
            let (option, renames) = (
                format!("sentinel rename-command {master} {command}"),
                &mut self.sentinels[sentinel.index()].renames,
            );
            let edit = if alias == command && line.is_none() {
                renames.remove(command);
                Edit::Remove(option)
            } else {
                let renaming = Directive::of(
                    "sentinel rename-command",
                    &[&master, &command.to_string(), &shown],
                )
                .line;
                renames.set(command, name.clone(), renaming.clone());
                Edit::Set { line: renaming.text, setting: None }
            };
            self.record(&mut procedure, sentinel, edit)?;
        }
        self.add_step(
            &mut procedure,
            astray,
            [Action::Run(format!("SENTINEL SET {master} rename-command {command} {shown}"))],
        );
        Some(procedure)
    }

    /// A replica tells its address when it connects, and Sentinel keeps a wrong one until it is
    /// reset.
    fn announce_own_addresses(&mut self, members: &[Member]) -> Option<Procedure> {
        let name =
            if members[0].is_sentinel() { "sentinel announce-ip" } else { "replica-announce-ip" };
        let mut procedure = self.configure(members, name, &[OWN_ADDRESS])?;
        let replicas = members.iter().filter(|one| !one.is_sentinel() && **one != Member::PRIMARY);
        let reconnect = |&replica| {
            let client = self.name_on(replica, Command::Client)?;
            Some((replica, vec![Action::Run(format!("{client} KILL TYPE master"))]))
        };
        self.add_steps(&mut procedure, replicas.map(reconnect).collect::<Option<_>>()?);
        Some(procedure.then(self.reset_sentinels(1)).then(self.unlist(members[0])))
    }

    /// Without the line, a Sentinel makes a new id when it starts.
    fn renew_ids(&mut self) -> Option<Procedure> {
        let (mut procedure, mut each) = (Procedure::default(), Vec::new());
        for member in self.all_sentinels() {
            let (earlier, rest) = self.sentinels.split_at_mut(member.index());
            if earlier.iter().any(|other| other.has_id_of(&rest[0])) {
                rest[0].id = None;
                let edit = Edit::Remove("sentinel myid".into());
                self.record(&mut procedure, member, edit.clone())?;
                each.push((member, self.restart(member, vec![edit], &mut procedure)?));
            }
        }
        self.add_steps(&mut procedure, each);
        Some(procedure)
    }

    /// Gives every Sentinel the value that most of their files have, or the highest of those.
    fn align(&mut self, mapping: Mapping) -> Option<Procedure> {
        let configured = mapping.configured(self);
        let given = configured.iter().filter(|&&(sentinel, _)| self.file(sentinel).is_some());
        let given = given.map(|(_, own)| own.value);
        let support = |value| given.clone().filter(|&other| other == value).count();
        let usual = match given.clone().max_by_key(|&value| (support(value), value))? {
            // A file may have `parallel-syncs 0`, but `SENTINEL SET` refuses it.
            SettingValue::Number(0) => SettingValue::Number(1),
            usual => usual,
        };
        let others = configured.iter().filter(|(_, own)| own.value != usual);
        self.set_on(&Vec::from_iter(others.map(|&(sentinel, _)| sentinel)), mapping, usual)
    }
}

fn ends(barriers: &[Barrier], end: fn(&Barrier) -> Member) -> Vec<Member> {
    barriers.iter().map(end).collect::<BTreeSet<_>>().into_iter().collect()
}
