//! Reads a data node's directives.

use failsim_cluster::Persistence;
use failsim_core::Time;
use failsim_system::Note;

use crate::config::Config;
use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::node::{Fsync, NodeConfig, OnSigterm, SaveRule};
use crate::secret::Secret;
use crate::security::Security;
use crate::sourced::{Address, Sourced};
use crate::words;

/// A data node as its own file describes it.
pub(crate) fn read(config: &Config, notes: &mut Vec<Note>) -> Result<NodeConfig, Error> {
    let mut security = Security::read(config, false, notes)?;
    let listener = &mut security.listener;
    // Redis 7 turns protected mode on by default, and its container images turn it off. A file that
    // binds one address of its host is not a container's.
    listener.protected_mode.value |=
        listener.protected_mode.line.is_none() && listener.own_addresses().next().is_some();
    // Before 7.0, it guards only a server without a `bind` line.
    listener.protected_mode.value &=
        !(config.server().is_before(7, 0) && listener.bind.line.is_some());
    let address = listener.address();
    let mut node = NodeConfig {
        file: Some(config.file.clone()),
        address,
        security,
        ..NodeConfig::defaults_of(config.server())
    };
    // Before 6.2, a server that is given any setting drops its default `save` rules.
    if config.server().is_before(6, 2) && !config.directives.is_empty() {
        node.save.value.clear();
    }
    if let Some(cluster) = config.last("cluster-enabled")
        && cluster.switch()?
    {
        return Err(FileError::Cluster.at(&cluster.line));
    }
    for directive in &config.directives {
        apply(&mut node, directive, notes)?;
    }
    note_idle_settings(&node, notes);
    Ok(node)
}

/// Whether a directive changes a setting that only a data node has.
pub(crate) fn is_data_setting(directive: &Directive) -> bool {
    let mut node = NodeConfig::stock();
    apply(&mut node, directive, &mut Vec::new()).is_err() || node != NodeConfig::stock()
}

/// Whether it changes such a setting, other than the node's role and its login.
pub(crate) fn is_tuning(directive: &Directive) -> bool {
    is_data_setting(directive)
        && directive.form.name != "replicaof"
        && !directive.form.holds_secret()
}

/// Whether it is such a setting, or one of a Sentinel's timers.
pub(crate) fn changes_figures(directive: &Directive) -> bool {
    is_tuning(directive) || directive.form.arguments.contains("<milliseconds>")
}

pub(crate) fn apply(
    node: &mut NodeConfig,
    directive: &Directive,
    notes: &mut Vec<Note>,
) -> Result<(), Error> {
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
        "busy-reply-threshold" => {
            let word = &arguments[0];
            word.parse::<u64>()
                .map_err(|_| directive.refuse(word, "a plain number, with no unit"))?;
            node.unsimulated.push(line.clone());
        }
        "repl-ping-replica-period" => {
            directive.integer(1)?;
            node.unsimulated.push(line.clone());
        }
        "shutdown-timeout" => node.shutdown_timeout.set(directive.seconds(0)?, line, notes),
        "shutdown-on-sigterm" => on_sigterm(node, directive, notes)?,
        "client-output-buffer-limit" => limit_buffers(node, directive, notes)?,
        "masterauth" => node.credentials.password = Secret::unless_empty(&arguments[0], line),
        "masteruser" => node.credentials.user = Secret::unless_empty(&arguments[0], line),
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

fn save(save: &mut Sourced<Vec<SaveRule>>, directive: &Directive) -> Result<(), Error> {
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

fn on_sigterm(
    node: &mut NodeConfig,
    directive: &Directive,
    notes: &mut Vec<Note>,
) -> Result<(), Error> {
    let mut steps = NodeConfig::stock().on_sigterm.value;
    for word in list(directive) {
        match word.to_ascii_lowercase().as_str() {
            "default" | "force" => {}
            "now" => steps = OnSigterm { waits: false, ..steps },
            "nosave" => steps = OnSigterm { saves: false, ..steps },
            "save" => steps = OnSigterm { saves_without_rules: true, ..steps },
            _ => return Err(directive.refuse(&word, "default, save, nosave, now or force")),
        }
    }
    node.on_sigterm.set(steps, &directive.line, notes);
    Ok(())
}

fn limit_buffers(
    node: &mut NodeConfig,
    directive: &Directive,
    notes: &mut Vec<Note>,
) -> Result<(), Error> {
    let expected = "a class, two sizes and a number of seconds";
    for group in list(directive).chunks(4) {
        let [class, hard, soft, seconds] = group else {
            return Err(directive.refuse(&group[0], expected));
        };
        let (hard, soft) = (directive.size(hard, 0)?, directive.size(soft, 0)?);
        let seconds: u64 = seconds.parse().map_err(|_| directive.refuse(seconds, expected))?;
        let is_for_replicas = match class.to_ascii_lowercase().as_str() {
            "replica" | "slave" => true,
            "normal" | "pubsub" => false,
            _ => return Err(directive.refuse(class, "the class normal, replica or pubsub")),
        };
        if is_for_replicas {
            let patience = Time::secs(1).scaled(seconds as f64).min(Time::LIMIT);
            node.buffer_limit.set(hard, &directive.line, notes);
            node.soft_buffer_limit = Sourced::at((soft, patience), &directive.line);
        }
    }
    Ok(())
}

fn note_idle_settings(node: &NodeConfig, notes: &mut Vec<Note>) {
    // The stock file spells out `appendfsync everysec`, which deserves no note.
    if let Some(line) = &node.fsync.line
        && !node.append_only.value
        && node.fsync.value != Fsync::EverySecond
    {
        notes.push(Note::warning(line, "appendfsync has no effect while appendonly is no"));
    }
    if let Some(line) = &node.on_sigterm.line
        && node.on_sigterm.value.saves_without_rules
        && node.persistence().value == Persistence::None
    {
        let text = "this save is not simulated: with no `save` rule and no append-only file, the node \
                    is taken to come back empty from a shutdown too, which overstates the loss";
        notes.push(Note::warning(line, text));
    }
    if let Some(line) = &node.max_lag.line
        && node.max_lag.value == Time::ZERO
        && node.min_replicas.value > 0
    {
        notes.push(Note::warning(line, "a lag of zero turns min-replicas-to-write off"));
    }
}
