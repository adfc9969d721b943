//! Changes one setting on running processes.

use std::time::Duration;

use super::{Action, Edit, Expected, Procedure};
use crate::access::command::Command;
use crate::deployment::Deployment;
use crate::directive::Directive;
use crate::member::Member;
use crate::vocabulary::Form;
use crate::{node_file, sentinel_file};

#[derive(Clone, Copy)]
enum Unit {
    Number,
    Milliseconds,
    Seconds,
}

/// Each key of a scenario that a directive sets.
const DIRECTIVES: [(&str, &str, Unit); 11] = [
    ("elector.quorum", "sentinel monitor", Unit::Number),
    ("detector.down_after", "sentinel down-after-milliseconds", Unit::Milliseconds),
    ("elector.failover_timeout", "sentinel failover-timeout", Unit::Milliseconds),
    ("elector.parallel_syncs", "sentinel parallel-syncs", Unit::Number),
    ("elector.reboot_down_after", "sentinel master-reboot-down-after-period", Unit::Milliseconds),
    ("cluster.priorities", "replica-priority", Unit::Number),
    ("write_guard.max_lag", "min-replicas-max-lag", Unit::Seconds),
    ("write_guard.min_replicas", "min-replicas-to-write", Unit::Number),
    ("standby.full_sync_delay", "repl-diskless-sync-delay", Unit::Seconds),
    ("standby.link_timeout", "repl-timeout", Unit::Seconds),
    ("standby.backlog", "repl-backlog-size", Unit::Number),
];

/// The keys that [`Deployment::set`] takes, in the order in which they are safest to change.
pub fn settable_keys() -> impl Iterator<Item = &'static str> {
    DIRECTIVES.into_iter().map(|(key, ..)| key).chain(["cluster.persistence"])
}

/// Each time of a scenario that a config line sets, with the unit of that line and its name.
pub fn time_units() -> impl Iterator<Item = (&'static str, Duration, &'static str)> {
    DIRECTIVES.into_iter().filter_map(|(key, _, unit)| match unit {
        Unit::Number => None,
        Unit::Milliseconds => Some((key, Duration::from_millis(1), "milliseconds")),
        Unit::Seconds => Some((key, Duration::from_secs(1), "seconds")),
    })
}

impl Deployment {
    /// Gives a scenario's `key` this `value` on every process. `None` if no directive does.
    pub fn set(&mut self, key: &str, value: &str) -> Option<Procedure> {
        if (key, value) == ("cluster.persistence", "log") {
            return self.start_log();
        }
        let number = match time_units().find(|(known, ..)| *known == key) {
            Some((_, unit, _)) => {
                humantime::parse_duration(value).ok()?.as_millis() / unit.as_millis()
            }
            None => value.parse().ok()?,
        };
        self.set_number(key, number, |_| true)
    }

    /// The same with a value in the directive's own unit, on the processes that `needs_it` picks.
    pub(super) fn set_number(
        &mut self,
        key: &str,
        number: u128,
        needs_it: impl Fn(Member) -> bool,
    ) -> Option<Procedure> {
        let (_, name, _) = DIRECTIVES.into_iter().find(|(known, ..)| *known == key)?;
        let takes_it = |member: &Member| member.is_sentinel() == name.starts_with("sentinel ");
        let members: Vec<_> =
            self.members().filter(takes_it).filter(|&one| needs_it(one)).collect();
        let mut procedure = Procedure::default();
        // The delay applies to diskless copies alone.
        if name == "repl-diskless-sync-delay"
            && number > 0
            && self.nodes.iter().any(|node| !node.diskless_sync.value)
        {
            procedure = self.configure(&members, "repl-diskless-sync", &["yes"])?;
        }
        procedure.extend(self.configure(&members, name, &[&number.to_string()])?);
        Some(procedure)
    }

    /// Sets a directive on processes of one kind, at run time if they allow it. Empty text unsets it.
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
            let address = self.monitored_by(member).filter(|_| name == "sentinel monitor");
            let words = master.iter().chain(address.iter().flatten()).map(String::as_str);
            let directive =
                Directive::of(name, &words.chain(values.iter().copied()).collect::<Vec<_>>());
            self.apply(member, &directive)?;
            let line = directive.line.text.trim_end().to_owned();
            let edit = if values == [""] { Edit::Remove(line) } else { Edit::Set(line) };
            procedure.edit(self.file_name(member), edit.clone());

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
                    vec![set, self.keep(member, edit)?]
                }
                (None, _, None) => self.restart(member, vec![edit], &mut procedure)?,
            };
            each.push((member, actions));
        }
        procedure.steps(self, each);
        Some(procedure)
    }

    /// Makes a node keep a change beyond its next start. A rewrite would copy the users of an included
    /// file into the node's own, and it refuses to start with a user that is declared twice.
    pub(super) fn keep(&self, node: Member, edit: Edit) -> Option<Action> {
        let users = &self.security(node).users;
        let mut lines = users.all.iter().filter_map(|user| user.line.as_ref());
        if users.file.is_none()
            && lines.any(|line| line.text.starts_with("user ") && self.is_included(line))
        {
            return Some(Action::Edit(edit));
        }
        Some(Action::Run(format!("{} REWRITE", self.name_on(node, Command::Config)?)))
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

    /// A node whose file says `appendonly yes` loads nothing but its log, so the file may say so only
    /// once the first log is complete.
    fn start_log(&mut self) -> Option<Procedure> {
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
            let directive = Directive::of("appendonly", &["yes"]);
            let edit = Edit::Set(directive.line.text.clone());
            let actions = vec![
                Action::Run(format!("{config} SET appendonly yes")),
                Action::Await { command: format!("{info} persistence"), shows },
                self.keep(node, edit.clone())?,
            ];
            each.push((node, actions));
            self.apply(node, &directive)?;
            procedure.edit(self.file_name(node), edit);
        }
        procedure.steps(self, each);
        procedure
            .prices
            .push("The append-only file adds disk load, and its first rewrite forks each node.");
        Some(procedure)
    }
}
