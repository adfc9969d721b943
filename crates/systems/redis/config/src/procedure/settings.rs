//! Changes one setting on running processes.

use failsim_cluster::Persistence;
use failsim_system::{Action, Edit, Expected, Procedure, SettingValue};

use super::steps::replacing;
use crate::command::Command;
use crate::deployment::RedisDeployment;
use crate::directive::Directive;
use crate::hosting::Platform;
use crate::mapping::{FULL_SYNC_DELAY, Mapping, PERSISTENCE, QUORUM};
use crate::member::Member;
use crate::vocabulary::Form;
use crate::{node_file, sentinel_file};

impl RedisDeployment {
    /// Gives a setting this `value` on every process. `None` if no safe steps do.
    pub fn set(&mut self, mapping: Mapping, value: SettingValue) -> Option<Procedure> {
        match value {
            SettingValue::Persistence(Persistence::Log) => self.start_log(),
            SettingValue::Persistence(_) | SettingValue::Switch(_) | SettingValue::Word(_) => None,
            _ => {
                let members = mapping.configured(self).into_iter().map(|(member, _)| member);
                self.set_on(&Vec::from_iter(members), mapping, value)
            }
        }
    }

    /// Lets every node queue so many MiB for each replica, with no soft limit.
    pub fn limit_replica_buffers(&mut self, mebibytes: u64) -> Option<Procedure> {
        let (nodes, limit) = (Vec::from_iter(self.all_nodes()), format!("{mebibytes}mb"));
        let values = ["replica", &limit, "0", "0"];
        let mut procedure = self.configure(&nodes, "client-output-buffer-limit", &values)?;
        procedure
            .prices
            .push("A primary needs free memory up to its new buffer limit during a full copy.");
        Some(procedure)
    }

    /// Gives a setting a number or a time on some processes.
    pub(super) fn set_on(
        &mut self,
        members: &[Member],
        mapping: Mapping,
        value: SettingValue,
    ) -> Option<Procedure> {
        let mut procedure = Procedure::default();
        // The delay applies to diskless copies alone.
        if mapping.directive == FULL_SYNC_DELAY.directive
            && value != SettingValue::secs(0)
            && self.nodes.iter().any(|node| !node.diskless_sync.value)
        {
            procedure = self.configure(members, "repl-diskless-sync", &["yes"])?;
        }
        Some(procedure.then(self.configure(
            members,
            mapping.directive,
            &[&mapping.argument(value)],
        )?))
    }

    /// Sets a directive on processes of one kind, at run time if they allow it. Empty text unsets
    /// it.
    pub(super) fn configure(
        &mut self,
        members: &[Member],
        name: &'static str,
        values: &[&str],
    ) -> Option<Procedure> {
        let is_per_master = Form::of(name)?.arguments.starts_with("<name>");
        let master = is_per_master.then(|| self.master_word());
        let (mut procedure, mut each) = (Procedure::default(), Vec::new());
        let typed = match values {
            [value] if !value.is_empty() => (*value).to_owned(),
            _ => format!("\"{}\"", values.join(" ")),
        };
        for &member in members {
            let address = self.monitored_by(member).filter(|_| name == QUORUM.directive);
            let words = master.iter().chain(address.iter().flatten()).map(String::as_str);
            let directive =
                Directive::of(name, &words.chain(values.iter().copied()).collect::<Vec<_>>());
            self.apply(member, &directive)?;
            let edit = match values {
                [""] => Edit::Remove(directive.line.text.trim_end().to_owned()),
                _ => replacing(&directive),
            };
            self.record(&mut procedure, member, edit.clone())?;
            // An operator would undo a command.
            if self.is_on(&Platform::Operator) {
                procedure.push(self.declare());
                continue;
            }

            let config = self.name_on(member, Command::Config).filter(|_| !member.is_sentinel());
            let run = |command| vec![Action::Run(command)];
            let actions = match (name.strip_prefix("sentinel "), &master, config) {
                (Some("monitor"), Some(master), _) => {
                    run(format!("SENTINEL SET {master} quorum {typed}"))
                }
                (Some(option), Some(master), _) => {
                    run(format!("SENTINEL SET {master} {option} {typed}"))
                }
                (Some(option), None, _) => run(format!("SENTINEL CONFIG SET {option} {typed}")),
                (None, _, Some(config)) => {
                    let set = Action::Run(format!("{config} SET {name} {typed}"));
                    [set].into_iter().chain(self.keep(member, edit)?).collect()
                }
                (None, _, None) => self.restart(member, vec![edit], &mut procedure)?,
            };
            each.push((member, actions));
        }
        self.add_steps(&mut procedure, each);
        Some(procedure)
    }

    /// Makes a node keep a change beyond its next start. A rewrite would copy the users of an
    /// included file into the node's own, and it refuses to start with a user that is declared
    /// twice. A container that cannot rewrite has only what is declared, and so needs no step.
    pub(super) fn keep(&self, node: Member, edit: Edit) -> Option<Vec<Action>> {
        let users = &self.security(node).users;
        let declared = users.all.iter().filter(|user| user.is_declared);
        let mut lines = declared.filter_map(|user| user.line.as_ref());
        let includes_users = users.file.is_none() && lines.any(|line| self.is_included(line));
        Some(match self.home(node) {
            Some(home) if includes_users || !home.can_rewrite => Vec::new(),
            None if includes_users => vec![Action::Edit(edit)],
            _ => vec![Action::Run(format!("{} REWRITE", self.name_on(node, Command::Config)?))],
        })
    }

    /// The host and port for a Sentinel's monitor line, which always names the current primary.
    pub(super) fn monitored_by(&self, member: Member) -> Option<[String; 2]> {
        let primary = self.primary.as_ref().map(|primary| &primary.value);
        let unknown = ["<address of the primary>".to_owned(), "<port of the primary>".to_owned()];
        let known = primary
            .filter(|primary| primary.port != 0)
            .map(|primary| [primary.host.clone(), primary.port.to_string()]);
        member.is_sentinel().then(|| known.unwrap_or(unknown))
    }

    fn apply(&mut self, member: Member, directive: &Directive) -> Option<()> {
        let notes = &mut Vec::new();
        self.security_mut(member).listener.apply(directive, notes).ok()?;
        match member {
            Member::Node(index) => node_file::apply(&mut self.nodes[index], directive, notes).ok(),
            Member::Sentinel(index) => {
                // `SENTINEL SET` leaves the monitored address as it is.
                let sentinel = &mut self.sentinels[index];
                let monitored = sentinel.primary.clone();
                sentinel_file::apply(sentinel, directive, notes).ok()?;
                sentinel.primary = monitored;
                Some(())
            }
        }
    }

    /// A node whose file says `appendonly yes` loads nothing but its log, so the file may say so
    /// only once the first log is complete.
    fn start_log(&mut self) -> Option<Procedure> {
        // An operator sets its entries only once a node has started, and so after the load.
        if self.is_on(&Platform::Operator) {
            return None;
        }
        let (mut procedure, mut each) = (Procedure::default(), Vec::new());
        for node in self.all_nodes() {
            if self.nodes[node.index()].append_only.value {
                continue;
            }
            let (config, info) =
                (self.name_on(node, Command::Config)?, self.name_on(node, Command::Info)?);
            let shows = vec![
                ("aof_rewrite_in_progress", Expected::Is("0")),
                ("aof_rewrite_scheduled", Expected::Is("0")),
                ("aof_last_bgrewrite_status", Expected::Is("ok")),
            ];
            let directive = Directive::of(PERSISTENCE.directive, &["yes"]);
            let edit = replacing(&directive);
            let mut actions = vec![
                Action::Run(format!("{config} SET {}", directive.line.text)),
                Action::Await { command: format!("{info} persistence"), shows },
            ];
            actions.extend(self.keep(node, edit.clone())?);
            each.push((node, actions));
            self.apply(node, &directive)?;
            self.record(&mut procedure, node, edit)?;
        }
        self.add_steps(&mut procedure, each);
        procedure
            .prices
            .push("The append-only file adds disk load, and its first rewrite forks each node.");
        Some(procedure)
    }
}
