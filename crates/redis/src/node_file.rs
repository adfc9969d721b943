//! Reads a data node's directives.

use crate::directive::Directive;
use crate::error::{Cause, Error};
use crate::line::Note;
use crate::listener::Listener;
use crate::loader::Config;
use crate::node::{Fsync, Node, SaveRule};
use crate::secret::Password;
use crate::setting::{Address, Setting};
use crate::words;

/// A data node as its own file describes it.
pub(crate) struct NodeFile {
    pub(crate) node: Node,
    /// Tells nodes apart even where the file shows no host.
    pub(crate) port: u16,
}

pub(crate) fn read(config: &Config, notes: &mut Vec<Note>) -> Result<NodeFile, Error> {
    let Listener { address, port } = Listener::read(&config.directives, false, notes)?;
    let mut node = Node { file: Some(config.file.clone()), address, ..Node::stock() };
    let mut cluster = None;
    for directive in &config.directives {
        if directive.form.name == "cluster-enabled" {
            cluster = directive.switch()?.then_some(&directive.line);
        }
        apply(&mut node, directive, notes)?;
    }
    if let Some(line) = cluster {
        return Err(Cause::Cluster.at(line));
    }
    let is_default_user = |d: &&Directive| d.form.name == "user" && d.arguments[0] == "default";
    if let Some(directive) = config.directives.iter().rfind(is_default_user) {
        node.required_password = default_password(directive, node.required_password);
    }
    note_idle_settings(&node, notes);
    Ok(NodeFile { node, port })
}

/// Whether a directive changes a setting that only a data node has.
pub(crate) fn is_data_setting(directive: &Directive) -> bool {
    let name = directive.form.name;
    let mut node = Node::stock();
    // A Sentinel has passwords and commands of its own.
    !["requirepass", "rename-command"].contains(&name)
        && (apply(&mut node, directive, &mut Vec::new()).is_err() || node != Node::stock())
}

fn apply(node: &mut Node, directive: &Directive, notes: &mut Vec<Note>) -> Result<(), Error> {
    let Directive { form, arguments, line } = directive;
    match form.name {
        "replicaof" => node.replica_of.set(replica_of(directive)?, line, notes),
        "replica-priority" => node.priority.set(directive.integer(0)?, line, notes),
        "min-replicas-to-write" => node.min_replicas.set(directive.integer(0)?, line, notes),
        "min-replicas-max-lag" => node.max_lag.set(directive.seconds(0)?, line, notes),
        "save" => save(&mut node.save, directive)?,
        "appendonly" => node.append_only.set(directive.switch()?, line, notes),
        "appendfsync" => {
            let policies =
                [("always", Fsync::Always), ("everysec", Fsync::EverySecond), ("no", Fsync::No)];
            node.fsync.set(directive.choice(&policies)?, line, notes);
        }
        "repl-timeout" => node.link_timeout.set(directive.seconds(1)?, line, notes),
        "repl-backlog-size" => node.backlog.set(directive.size(&arguments[0], 1)?, line, notes),
        "repl-diskless-sync" => node.diskless_sync.set(directive.switch()?, line, notes),
        "repl-diskless-sync-delay" => {
            node.diskless_sync_delay.set(directive.seconds(0)?, line, notes);
        }
        name @ ("repl-ping-replica-period" | "shutdown-timeout" | "busy-reply-threshold") => {
            directive.integer(u32::from(name == "repl-ping-replica-period"))?;
            node.unsimulated.push(line.clone());
        }
        "client-output-buffer-limit" if limits_replicas(directive)? => {
            node.unsimulated.push(line.clone());
        }
        "rename-command" => node.renames.add(&arguments[0], &arguments[1], line)?,
        "requirepass" => node.required_password = Password::new(&arguments[0], line),
        "masterauth" => node.credentials.password = Password::new(&arguments[0], line),
        "masteruser" => node.credentials.names_user = !arguments[0].is_empty(),
        _ => {}
    }
    Ok(())
}

fn replica_of(directive: &Directive) -> Result<Option<Address>, Error> {
    let (host, port) = (&directive.arguments[0], &directive.arguments[1]);
    if host.eq_ignore_ascii_case("no") && port.eq_ignore_ascii_case("one") {
        return Ok(None);
    }
    Ok(Some(Address::new(host, directive.port(port)?)))
}

/// The server splits a lone argument again, so that `save "60 1"` works.
fn list(directive: &Directive) -> Vec<String> {
    match directive.arguments.as_slice() {
        [lone] => Some(words::split(lone))
            .filter(|split| split.balanced)
            .map_or_else(|| vec![lone.clone()], |split| split.words),
        several => several.to_vec(),
    }
}

fn save(save: &mut Setting<Vec<SaveRule>>, directive: &Directive) -> Result<(), Error> {
    let words = list(directive);
    // The first line replaces the defaults, later ones add, and an empty one clears.
    if save.line.is_none() || words.is_empty() {
        save.value.clear();
    }
    for pair in words.chunks(2) {
        let number = |index: usize| pair.get(index)?.parse::<u32>().ok();
        let (Some(seconds @ 1..), Some(changes)) = (number(0), number(1)) else {
            let word = &pair[if number(0).is_some() { pair.len() - 1 } else { 0 }];
            return Err(directive.refuse(word, "pairs of seconds and changes, or \"\" for none"));
        };
        save.value.push(SaveRule { seconds, changes });
    }
    save.line = Some(directive.line.clone());
    Ok(())
}

fn limits_replicas(directive: &Directive) -> Result<bool, Error> {
    let expected = "a class, two sizes and a number of seconds";
    list(directive).chunks(4).try_fold(false, |so_far, group| {
        let [class, hard, soft, seconds] = group else {
            return Err(directive.refuse(&group[0], expected));
        };
        directive.size(hard, 0).and(directive.size(soft, 0))?;
        seconds.parse::<u64>().map_err(|_| directive.refuse(seconds, expected))?;
        Ok(so_far || class.eq_ignore_ascii_case("replica") || class.eq_ignore_ascii_case("slave"))
    })
}

/// The default user's ACL rules replace `requirepass`, wherever either stands.
fn default_password(user: &Directive, requirepass: Option<Password>) -> Option<Password> {
    let (mut is_off, mut is_open, mut passwords) = (true, false, Vec::new());
    for rule in &user.arguments[1..] {
        match rule.to_ascii_lowercase().as_str() {
            switch @ ("on" | "off") => is_off = switch == "off",
            reset @ ("nopass" | "resetpass" | "reset") => {
                is_open = reset == "nopass";
                passwords.clear();
            }
            _ if rule.starts_with(['>', '#']) => {
                is_open = false;
                passwords.push(rule.strip_prefix('>'));
            }
            _ => {}
        }
    }
    let hidden = Password { line: user.line.clone(), secret: None };
    match passwords[..] {
        _ if is_off => Some(hidden),
        _ if is_open => None,
        [Some(only)] => Password::new(only, &user.line),
        // A server that rewrites its file adds the hash of `requirepass`.
        [None] => requirepass.or(Some(hidden)),
        _ => Some(hidden),
    }
}

fn note_idle_settings(node: &Node, notes: &mut Vec<Note>) {
    // The stock file spells out `appendfsync everysec`, which deserves no note.
    if let Some(line) = &node.fsync.line
        && !node.append_only.value
        && node.fsync.value != Fsync::EverySecond
    {
        notes.push(Note::warning(line, "appendfsync has no effect while appendonly is no"));
    }
    if let Some(line) = &node.max_lag.line
        && node.max_lag.value.is_zero()
        && node.min_replicas.value > 0
    {
        notes.push(Note::warning(line, "a lag of zero turns min-replicas-to-write off"));
    }
}
