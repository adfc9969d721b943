//! Reads a Sentinel's directives in the order of Redis 6.2: global options, monitors, the rest.

use std::collections::BTreeMap;
use std::net::IpAddr;

use failsim_core::MAX_MEMBERS;
use failsim_system::{Note, Severity, SourceLine};

use crate::config::Config;
use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::printable::printable;
use crate::secret::{Credentials, Secret};
use crate::security::Security;
use crate::sentinel::SentinelConfig;
use crate::sourced::{Address, Sourced};
use crate::{node_file, template};

/// What one file says about one master.
pub(crate) struct Monitor {
    pub(crate) sentinel: SentinelConfig,
    pub(crate) replicas: Vec<(Address, SourceLine)>,
    pub(crate) peers: Vec<Peer>,
    /// Kept apart, so that only the chosen master's notes are shown.
    pub(crate) notes: Vec<Note>,
    line: SourceLine,
}

/// A `known-sentinel` line.
pub(crate) struct Peer {
    pub(crate) id: String,
    pub(crate) address: Address,
    pub(crate) line: SourceLine,
}

/// Tells a Sentinel's file from a data node's by its content.
pub(crate) fn is_sentinel(config: &Config) -> bool {
    let any = |test: fn(&Directive) -> bool| config.directives.iter().any(test);
    any(Directive::is_sentinel_option)
        || (any(|d| d.form.name == "port" && d.arguments[0] == "26379")
            && !any(node_file::is_data_setting))
}

/// The file's masters by name.
pub(crate) fn read(
    config: &Config,
    notes: &mut Vec<Note>,
) -> Result<BTreeMap<String, Monitor>, Error> {
    let security = Security::read(config, true, notes)?;
    let (file, address) = (Some(config.file.clone()), security.listener.address());
    let mut sentinel = SentinelConfig { file, address, security, ..SentinelConfig::stock() };
    // Before 6.2 there is no such option, and Sentinel looks a name up once, at its start.
    sentinel.resolves_names = config.server().is_before(6, 2);
    read_globals(config, &mut sentinel, notes)?;
    let mut monitors = BTreeMap::new();
    for directive in config.all("sentinel monitor") {
        let monitor = Monitor::new(sentinel.clone(), &directive.line);
        if let Some(earlier) = monitors.insert(printable(&directive.arguments[0]), monitor) {
            return Err(FileError::Duplicate(earlier.line.into()).at(&directive.line));
        }
    }
    if monitors.is_empty() {
        let is_replica = config.directives.iter().any(|d| d.form.name == "replicaof");
        return Err(match config.directives.iter().find(|d| d.is_sentinel_option()) {
            Some(option) if is_replica => FileError::OptionOnDataNode.at(&option.line),
            _ => FileError::NoMonitor.in_file(&config.file),
        });
    }

    for directive in &config.directives {
        let Some(name) = directive.master() else { continue };
        let Some(monitor) = monitors.get_mut(&printable(name)) else {
            return Err(
                FileError::UnknownMaster(monitors.into_keys().collect()).at(&directive.line)
            );
        };
        monitor.apply(directive)?;
        if directive.form.arguments.contains("<host>") {
            // A line that keeps Sentinel from starting concerns every master.
            let note = address_note(directive, sentinel.resolves_names);
            let is_fatal = note.as_ref().is_some_and(|note| note.severity == Severity::Unjudged);
            if is_fatal { notes.extend(note) } else { monitor.notes.extend(note) }
        }
    }
    Ok(monitors)
}

/// Applies the options that name no master.
fn read_globals(
    config: &Config,
    sentinel: &mut SentinelConfig,
    notes: &mut Vec<Note>,
) -> Result<(), Error> {
    for directive in config.directives.iter().filter(|d| d.master().is_none()) {
        apply(sentinel, directive, notes)?;
    }
    if sentinel.peer_credentials.password.value.is_none() {
        let own = config
            .last("requirepass")
            .map(|own| Secret::unless_empty(&own.arguments[0], &own.line));
        sentinel.peer_credentials =
            Credentials { password: own.unwrap_or_default(), ..Credentials::default() };
    }
    let mut misplaced = config.directives.iter().filter(|d| node_file::is_data_setting(d));
    if let Some(first) = misplaced.next() {
        let more = match misplaced.count() {
            0 => String::new(),
            count => format!(" (nor have {count} more in this file)"),
        };
        let message = format!(
            "a data node's setting has no effect in a Sentinel's file{more}, and a data node \
             refuses a file with `sentinel` lines; keep the two in separate files"
        );
        notes.push(Note::warning(&first.line, message));
    }
    Ok(())
}

/// Applies one of a Sentinel's settings.
pub(crate) fn apply(
    sentinel: &mut SentinelConfig,
    directive: &Directive,
    notes: &mut Vec<Note>,
) -> Result<(), Error> {
    let Directive { form, arguments, line } = directive;
    let secret = || Secret::unless_empty(&arguments[arguments.len() - 1], line);
    match form.name.trim_start_matches("sentinel ") {
        "monitor" => {
            sentinel.quorum = Sourced::at(directive.lenient(3, 1, notes)?.unsigned_abs(), line);
            sentinel.primary = Some(Sourced::at(directive.address(notes)?, line));
        }
        "down-after-milliseconds" => {
            sentinel.down_after.set(directive.milliseconds(1, notes)?, line, notes);
        }
        "failover-timeout" => {
            sentinel.failover_timeout.set(directive.milliseconds(1, notes)?, line, notes);
        }
        "master-reboot-down-after-period" => {
            sentinel.reboot_down_after.set(directive.milliseconds(0, notes)?, line, notes);
        }
        "parallel-syncs" => {
            let count = directive.lenient(1, i32::MIN, notes)?.max(0).unsigned_abs();
            if count == 0 {
                let message = "no replica is repointed until failover-timeout has passed";
                notes.push(Note::warning(line, message));
            }
            sentinel.parallel_syncs.set(count, line, notes);
        }
        "config-epoch" => sentinel.config_epoch = Sourced::at(directive.epoch(), line),
        "auth-pass" => sentinel.credentials.password = secret(),
        "auth-user" => sentinel.credentials.user = secret(),
        "sentinel-pass" => sentinel.peer_credentials.password = secret(),
        "sentinel-user" => sentinel.peer_credentials.user = secret(),
        "rename-command" if directive.is_sentinel_option() => {
            sentinel.renames.add(&arguments[1], &arguments[2], line)?;
        }
        "myid" if template::variable(&arguments[0]).is_some() => {}
        "myid" if arguments[0].len() != 40 => {
            return Err(directive.refuse(&arguments[0], "an id of 40 characters"));
        }
        "myid" => sentinel.id = Some(Sourced::at(printable(&arguments[0]), line)),
        "resolve-hostnames" => sentinel.resolves_names = idle_switch(directive)?,
        "announce-hostnames" | "deny-scripts-reconfig" => {
            idle_switch(directive)?;
        }
        "notification-script" | "client-reconfig-script" => {
            notes.push(Note::info(line, "the script is neither run nor simulated"));
        }
        "can-failover" => return Err(FileError::OldProtocol.at(line)),
        _ => {}
    }
    Ok(())
}

/// A switch that the simulation does not need, so that a template variable is passed over.
fn idle_switch(directive: &Directive) -> Result<bool, Error> {
    Ok(template::variable(&directive.arguments[0]).is_some() || directive.switch()?)
}

fn address_note(directive: &Directive, resolves_names: bool) -> Option<Note> {
    let Directive { form, arguments, line } = directive;
    let host = &arguments[1];
    if arguments[1..3].iter().any(|word| template::is_looked_up(word)) {
        None
    } else if arguments[1..3].iter().any(|word| template::variable(word).is_some()) {
        Some(Note::warning(line, "Redis expands no variables; the simulation needs no address"))
    } else if host.starts_with('[') {
        Some(Note::unjudged(
            line,
            "Sentinel will not start; write an IPv6 address without brackets",
        ))
    } else if host.parse::<IpAddr>().is_err() && !resolves_names {
        let message = "from Redis 6.2, Sentinel will not start with a host name unless the file \
                       has `sentinel resolve-hostnames yes`";
        Some(Note::unjudged(line, message))
    } else if form.name == "sentinel monitor" && Address::new(host, 0).is_local() {
        let message = "the primary's address is a local one: the stock value, a single-host demo, \
                       or a placeholder that is replaced at run time";
        Some(Note::info(line, message))
    } else {
        None
    }
}

impl Monitor {
    fn new(sentinel: SentinelConfig, line: &SourceLine) -> Self {
        Self {
            sentinel,
            replicas: Vec::new(),
            peers: Vec::new(),
            notes: Vec::new(),
            line: line.clone(),
        }
    }

    /// The addresses of the primary and of the replicas that it lists.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Address> {
        let primary = self.sentinel.primary.iter().map(|primary| &primary.value);
        primary.chain(self.replicas.iter().map(|(address, _)| address))
    }

    fn apply(&mut self, directive: &Directive) -> Result<(), Error> {
        match directive.form.name {
            "sentinel known-replica" => self.add_replica(directive),
            "sentinel known-sentinel" => self.add_peer(directive),
            _ => apply(&mut self.sentinel, directive, &mut self.notes),
        }
    }

    fn add_replica(&mut self, directive: &Directive) -> Result<(), Error> {
        let address = directive.address(&mut self.notes)?;
        // Port 0 stands for a template variable, which may differ from line to line.
        let is_same = |known: &Address| *known == address && address.port != 0;
        if let Some((_, earlier)) = self.replicas.iter().find(|(known, _)| is_same(known)) {
            return Err(FileError::Duplicate(earlier.clone().into()).at(&directive.line));
        }
        self.replicas.push((address, directive.line.clone()));
        self.sentinel.lists_replicas = true;
        if self.replicas.len() > MAX_MEMBERS { Err(Error::TooMany("replicas")) } else { Ok(()) }
    }

    fn add_peer(&mut self, directive: &Directive) -> Result<(), Error> {
        let line = directive.line.clone();
        let Some(id) = directive.arguments.get(3).map(|id| printable(id)) else {
            self.notes.push(Note::info(&line, "Sentinel ignores a peer that has no id"));
            return Ok(());
        };
        if let Some(earlier) = self.peers.iter().find(|peer| peer.id == id) {
            return Err(FileError::Duplicate(earlier.line.clone().into()).at(&line));
        }
        self.peers.push(Peer { id, address: directive.address(&mut self.notes)?, line });
        self.sentinel.lists_peers = true;
        if self.peers.len() > MAX_MEMBERS { Err(Error::TooMany("Sentinels")) } else { Ok(()) }
    }
}
