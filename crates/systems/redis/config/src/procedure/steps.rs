//! Words for processes, files and commands, as their operator knows them.

use failsim_system::{Action, Edit, Procedure, SourceLine, Step};

use crate::command::Command;
use crate::deployment::RedisDeployment;
use crate::directive::{Directive, PLANNED};
use crate::member::Member;
use crate::sourced::Address;
use crate::zones::Zones;

impl RedisDeployment {
    /// Adds a step on those of `members` that run, if any does.
    pub(super) fn add_step(
        &self,
        procedure: &mut Procedure,
        members: impl IntoIterator<Item = Member>,
        actions: impl IntoIterator<Item = Action>,
    ) {
        let members: Vec<_> = members.into_iter().filter(|&one| self.is_running(one)).collect();
        if members.is_empty() {
            return;
        }
        procedure.push(Step {
            place: self.place(&members),
            processes: members.iter().map(|&one| (one.into(), self.file(one).cloned())).collect(),
            actions: actions.into_iter().collect(),
        });
    }

    /// Adds one step for each run of processes that need the same actions.
    pub(super) fn add_steps(&self, procedure: &mut Procedure, each: Vec<(Member, Vec<Action>)>) {
        for alike in each.chunk_by(|a, b| a.1 == b.1) {
            self.add_step(procedure, alike.iter().map(|(member, _)| *member), alike[0].1.clone());
        }
    }

    pub(super) fn is_running(&self, member: Member) -> bool {
        !member.is_sentinel() || member.index() + self.dead_sentinels < self.sentinels.len()
    }

    fn place(&self, members: &[Member]) -> String {
        let all: Vec<_> = self.all_like(members[0]).filter(|&one| self.is_running(one)).collect();
        let knows_roles = !self.hosting.has_new_primary;
        match members[0] {
            Member::Sentinel(_) if members == all => "each Sentinel".into(),
            Member::Node(_) if members == all && !knows_roles => "each node".into(),
            Member::PRIMARY if members.len() == 1 && knows_roles => "the primary".into(),
            Member::PRIMARY if members == all => "each node, the primary first".into(),
            Member::Node(_) if members == &all[1..] && knows_roles => "each replica".into(),
            _ => members.iter().map(|&one| self.locate(one)).collect::<Vec<_>>().join(", then "),
        }
    }

    /// A process with its zone, if there are zones.
    fn locate(&self, member: Member) -> String {
        self.describe(member) + &Zones::suffix(self.zones.of(self.host(member)))
    }

    /// A process as its operator knows it.
    pub fn describe(&self, member: Member) -> String {
        let kind = if member.is_sentinel() { "Sentinel" } else { "node" };
        match (self.address(member), self.file(member)) {
            (Some(Address { host, port }), _) => format!("the {kind} at {host}:{port}"),
            (None, Some(file)) => format!("the {kind} of {file}"),
            (None, None) => format!("the {kind} on host {}", self.host(member)),
        }
    }

    /// What to call the file of a process, whether or not it was given.
    pub(super) fn file_name(&self, member: Member) -> String {
        let unnamed = match (member.is_sentinel(), self.has_files_like(member)) {
            (true, true) => "the other Sentinels' files",
            (false, true) => "the other nodes' files",
            (true, false) => "sentinel.conf",
            (false, false) => "redis.conf",
        };
        match (self.file(member), &self.security(member).seen) {
            // Replies are no file to edit.
            (_, Some(_)) if member.is_sentinel() => "sentinel.conf".into(),
            (_, Some(_)) if self.nodes.iter().all(|it| it.security.seen.is_some()) => {
                "redis.conf".into()
            }
            (file, _) => file.map_or(unnamed, String::as_str).to_owned(),
        }
    }

    /// Whether a line was read from a file that is no process's own.
    pub(super) fn is_included(&self, line: &SourceLine) -> bool {
        line.file != PLANNED && self.members().all(|member| self.file(member) != Some(&line.file))
    }

    /// The master's name as one argument, in a file or to `redis-cli`.
    pub(super) fn master_word(&self) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.:".contains(c);
        if self.master.chars().all(is_plain) && !self.master.is_empty() {
            return self.master.clone();
        }
        format!("\"{}\"", self.master.replace('\\', "\\\\").replace('"', "\\\""))
    }

    /// What an operator types for a command on a process, unless no user there may run it.
    pub(super) fn name_on(&self, member: Member, command: Command) -> Option<String> {
        let (users, right) = (
            &self.security(member).users,
            if command == Command::Config { Command::ConfigSet } else { command },
        );
        let is_allowed =
            users.are_unread || users.all.iter().any(|user| user.is_on && user.may(right));
        self.alias_on(member, command).filter(|_| is_allowed)
    }

    /// The name under which a process knows a command, unless it has none.
    pub(super) fn alias_on(&self, member: Member, command: Command) -> Option<String> {
        let renames = &self.security(member).renames;
        let Some(own) = renames.line(command) else { return Some(command.to_string()) };
        // Naming the same line for all that agree keeps them in one step.
        let alike = self.members().map(|other| &self.security(other).renames);
        let mut alike = alike.filter(|other| other.name(command) == renames.name(command));
        let line = alike.find_map(|other| other.line(command)).unwrap_or(own);
        (!renames.disables(command)).then(|| placeholder("new name", line))
    }
}

pub(super) fn placeholder(what: &str, line: &SourceLine) -> String {
    format!("<{what} on {}>", line.place())
}

/// The edit that puts a directive in place of any other of its name.
pub(super) fn replacing(directive: &Directive) -> Edit {
    Edit::Set { line: directive.line.text.clone(), setting: Some(directive.form.name) }
}
