//! How to change a running cluster: the steps in order, and the lines that its files need afterwards.
//!
//! Every function that writes a step also makes that change to the [`Deployment`], so what is advised
//! is what gets simulated. A secret appears as a placeholder that names the line which holds it.

mod cures;
mod logins;
mod processes;
mod settings;

use std::time::Duration;

use crate::access::command::Command;
use crate::conflict::distinct;
use crate::deployment::Deployment;
use crate::directive::Directive;
use crate::line::Line;
use crate::member::Member;
use crate::setting::Address;

pub use settings::{settable_keys, time_units};

/// One or more changes to a running cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Procedure {
    /// What to do, in order.
    pub steps: Vec<Step>,
    /// What each file needs, if it is kept apart from the one that its server rewrites.
    pub edits: Vec<(String, Edit)>,
    /// What it costs besides what a simulation shows.
    pub prices: Vec<&'static str>,
}

/// Things to do on some processes, finishing with one before going on to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The processes in words, such as "each Sentinel".
    pub place: String,
    /// The same with their files. There are none for a process that has yet to be started.
    pub processes: Vec<(Member, Option<String>)>,
    /// What to do on each.
    pub actions: Vec<Action>,
}

/// One thing to do on a process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Type this at the prompt of `redis-cli`.
    Run(String),
    /// Repeat a command until it answers without an error, and with these values in these fields.
    Await {
        /// The command.
        command: String,
        /// Each field with what it must hold.
        shows: Vec<(&'static str, Expected)>,
    },
    /// Stop it in order, as its service manager does.
    Stop,
    /// Change its own file.
    Edit(Edit),
    /// Start it.
    Start,
    /// Copy the live file of this process, with addresses of the new host in place of its own.
    Copy(Member),
    /// Have its service manager wait this long before it starts the process again.
    DelayRestarts(Duration),
}

/// What a field of a reply must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    /// This text.
    Is(&'static str),
    /// This number, or more.
    AtLeast(usize),
}

/// A change to a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Put this line in place of any that sets the same, or else at the end.
    Set(String),
    /// Add these words to the end of a line.
    Extend(Line, String),
    /// Remove every line that begins with these words.
    Remove(String),
}

impl Procedure {
    /// The whole of a change to the service manager alone.
    pub fn delay_restarts(deployment: &Deployment, delay: Duration) -> Self {
        let mut procedure = Self::default();
        procedure.step(deployment, deployment.all_nodes(), [Action::DelayRestarts(delay)]);
        procedure
    }

    /// Goes on with another. Neighbouring steps on the same processes become one.
    pub fn extend(&mut self, next: Self) {
        next.steps.into_iter().for_each(|step| self.push(step));
        for (file, edit) in next.edits {
            self.edit(file, edit);
        }
        self.prices = distinct(self.prices.iter().copied().chain(next.prices));
    }

    fn then(mut self, next: Self) -> Self {
        self.extend(next);
        self
    }

    fn push(&mut self, step: Step) {
        let only_runs =
            |step: &Step| step.actions.iter().all(|action| matches!(action, Action::Run(_)));
        let changes = |step: &&Step| {
            step.actions.iter().any(|action| !matches!(action, Action::Await { .. }))
        };
        // Two cures may ask for the same, and nothing but waits lies between them.
        if self.steps.iter().rfind(changes) == Some(&step) {
            return;
        }
        match self.steps.last_mut() {
            Some(last)
                if last.processes == step.processes && only_runs(last) && only_runs(&step) =>
            {
                // A file need be rewritten only once, at the end.
                last.actions.retain(|action| !step.actions.contains(action));
                last.actions.extend(step.actions);
            }
            _ => self.steps.push(step),
        }
    }

    fn step(
        &mut self,
        deployment: &Deployment,
        members: impl IntoIterator<Item = Member>,
        actions: impl IntoIterator<Item = Action>,
    ) {
        let members: Vec<_> =
            members.into_iter().filter(|&one| deployment.is_running(one)).collect();
        if !members.is_empty() {
            let processes =
                members.iter().map(|&one| (one, deployment.file(one).cloned())).collect();
            self.push(Step {
                place: deployment.place(&members),
                processes,
                actions: actions.into_iter().collect(),
            });
        }
    }

    /// One step for each run of processes that need the same.
    fn steps(&mut self, deployment: &Deployment, each: Vec<(Member, Vec<Action>)>) {
        for alike in each.chunk_by(|a, b| a.1 == b.1) {
            self.step(deployment, alike.iter().map(|(member, _)| *member), alike[0].1.clone());
        }
    }

    /// A later line for the same setting replaces an earlier one.
    fn edit(&mut self, file: String, edit: Edit) {
        let setting = |edit: &Edit| match edit {
            Edit::Set(line) if !line.starts_with("user ") && !line.contains("rename-command") => {
                line.split(' ')
                    .take(if line.starts_with("sentinel ") { 2 } else { 1 })
                    .collect::<Vec<_>>()
                    .join(" ")
            }
            other => format!("{other:?}"),
        };
        self.edits.retain(|(known, earlier)| *known != file || setting(earlier) != setting(&edit));
        self.edits.push((file, edit));
    }
}

impl Deployment {
    fn is_running(&self, member: Member) -> bool {
        !member.is_sentinel() || member.index() + self.dead_sentinels < self.sentinels.len()
    }

    fn place(&self, members: &[Member]) -> String {
        let all: Vec<_> = self.all_like(members[0]).filter(|&one| self.is_running(one)).collect();
        match members[0] {
            Member::Sentinel(_) if members == all => "each Sentinel".into(),
            Member::PRIMARY if members.len() == 1 => "the primary".into(),
            Member::PRIMARY if members == all => "each node, the primary first".into(),
            Member::Node(_) if members == &all[1..] => "each replica".into(),
            _ => members.iter().map(|&one| self.describe(one)).collect::<Vec<_>>().join(", then "),
        }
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
    fn file_name(&self, member: Member) -> String {
        let unnamed = match (member.is_sentinel(), self.has_files_like(member)) {
            (true, true) => "the other Sentinels' files",
            (false, true) => "the other nodes' files",
            (true, false) => "sentinel.conf",
            (false, false) => "redis.conf",
        };
        self.file(member).map_or(unnamed, String::as_str).to_owned()
    }

    /// Whether a line was read from a file that is no process's own.
    fn is_included(&self, line: &Line) -> bool {
        let is_planned = line.file == Directive::of("user", &[]).line.file;
        !is_planned && self.members().all(|member| self.file(member) != Some(&line.file))
    }

    /// The master's name as one argument, in a file or to `redis-cli`.
    fn master_word(&self) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.:".contains(c);
        if self.master.chars().all(is_plain) && !self.master.is_empty() {
            return self.master.clone();
        }
        format!("\"{}\"", self.master.replace('\\', "\\\\").replace('"', "\\\""))
    }

    /// What an operator types for a command on a process, unless no user there may run it.
    fn name_on(&self, member: Member, command: Command) -> Option<String> {
        let (users, right) = (
            &self.security(member).users,
            if command == Command::Config { Command::ConfigSet } else { command },
        );
        let is_allowed =
            users.are_unread || users.all.iter().any(|user| user.is_on && user.may(right));
        self.alias_on(member, command).filter(|_| is_allowed)
    }

    /// The name under which a process knows a command, unless it has none.
    fn alias_on(&self, member: Member, command: Command) -> Option<String> {
        let renames = &self.security(member).renames;
        let Some(own) = renames.line(command) else { return Some(command.to_string()) };
        // Naming the same line for all that agree keeps them in one step.
        let alike = self.members().map(|other| &self.security(other).renames);
        let mut alike = alike.filter(|other| other.name(command) == renames.name(command));
        let line = alike.find_map(|other| other.line(command)).unwrap_or(own);
        (!renames.disables(command)).then(|| placeholder("new name", line))
    }
}

fn placeholder(what: &str, line: &Line) -> String {
    format!("<{what} on {}>", line.place())
}
