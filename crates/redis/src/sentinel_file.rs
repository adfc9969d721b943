//! Reads a Sentinel's directives in the order of Redis 6.2: global options, monitors, the rest.

use std::collections::BTreeMap;
use std::net::IpAddr;

use crate::deployment::MAX_MEMBERS;
use crate::directive::Directive;
use crate::error::{Cause, Error};
use crate::line::{Line, Note, printable};
use crate::listener::Listener;
use crate::loader::Config;
use crate::secret::Password;
use crate::sentinel::Sentinel;
use crate::setting::{Address, Setting};
use crate::{node_file, template};

/// What one file says about one master.
pub(crate) struct Monitor {
    pub(crate) sentinel: Sentinel,
    pub(crate) replicas: Vec<(Address, Line)>,
    pub(crate) peers: Vec<Peer>,
    /// Kept apart, so that only the chosen master's notes are shown.
    pub(crate) notes: Vec<Note>,
    line: Line,
}

/// A `known-sentinel` line.
pub(crate) struct Peer {
    pub(crate) id: String,
    pub(crate) address: Address,
    pub(crate) line: Line,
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
    let address = Listener::read(&config.directives, true, notes)?.address;
    let mut sentinel = Sentinel { file: Some(config.file.clone()), address, ..Sentinel::stock() };
    let resolves_names = read_globals(config, &mut sentinel, notes)?;

    let mut monitors = BTreeMap::new();
    for directive in config.directives.iter().filter(|d| d.form.name == "sentinel monitor") {
        let monitor = Monitor::new(sentinel.clone(), directive)?;
        if let Some(earlier) = monitors.insert(printable(&directive.arguments[0]), monitor) {
            return Err(Cause::Duplicate(earlier.line.into()).at(&directive.line));
        }
    }
    if monitors.is_empty() {
        let is_replica = config.directives.iter().any(|d| d.form.name == "replicaof");
        return Err(match config.directives.iter().find(|d| d.is_sentinel_option()) {
            Some(option) if is_replica => Cause::OptionOnDataNode.at(&option.line),
            _ => Cause::NoMonitor.in_file(&config.file),
        });
    }

    for directive in &config.directives {
        let Some(name) = directive.master() else { continue };
        let Some(monitor) = monitors.get_mut(&printable(name)) else {
            return Err(Cause::UnknownMaster(monitors.into_keys().collect()).at(&directive.line));
        };
        monitor.apply(directive)?;
        if directive.form.arguments.contains("<host>") {
            monitor.notes.extend(address_note(directive, resolves_names));
        }
    }
    Ok(monitors)
}

/// Applies the options that name no master, and returns `resolve-hostnames`.
fn read_globals(
    config: &Config,
    sentinel: &mut Sentinel,
    notes: &mut Vec<Note>,
) -> Result<bool, Error> {
    let mut resolves_names = false;
    for directive in &config.directives {
        let Directive { form, arguments, line } = directive;
        match form.name {
            "sentinel myid" if template::variable(&arguments[0]).is_some() => {}
            "sentinel myid" if arguments[0].len() != 40 => {
                return Err(directive.refuse(&arguments[0], "an id of 40 characters"));
            }
            "sentinel myid" => sentinel.id = Some(Setting::at(printable(&arguments[0]), line)),
            "sentinel resolve-hostnames" => resolves_names = idle_switch(directive)?,
            "sentinel announce-hostnames" | "sentinel deny-scripts-reconfig" => {
                idle_switch(directive)?;
            }
            "sentinel sentinel-pass" | "sentinel sentinel-user" | "requirepass" => {
                notes.push(Note::info(line, "the Sentinels are assumed to accept each other"));
            }
            _ => {}
        }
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
    Ok(resolves_names)
}

/// A switch that the simulation does not need, so that a template variable is passed over.
fn idle_switch(directive: &Directive) -> Result<bool, Error> {
    Ok(template::variable(&directive.arguments[0]).is_some() || directive.switch()?)
}

fn address_note(directive: &Directive, resolves_names: bool) -> Option<Note> {
    let Directive { form, arguments, line } = directive;
    let host = &arguments[1];
    if arguments[1..3].iter().any(|word| template::variable(word).is_some()) {
        Some(Note::warning(line, "Redis expands no variables; the simulation needs no address"))
    } else if host.starts_with('[') {
        Some(Note::warning(line, "Sentinel will not start; write an IPv6 address without brackets"))
    } else if host.parse::<IpAddr>().is_err() && !resolves_names {
        let message = "from Redis 6.2, Sentinel will not start with a host name unless the file \
                       has `sentinel resolve-hostnames yes`";
        Some(Note::warning(line, message))
    } else if form.name == "sentinel monitor" && Address::new(host, 0).is_local() {
        let message = "the primary's address is a local one: the stock value, a single-host demo, \
                       or a placeholder that is replaced at run time";
        Some(Note::info(line, message))
    } else {
        None
    }
}

impl Monitor {
    fn new(mut sentinel: Sentinel, directive: &Directive) -> Result<Self, Error> {
        let (line, mut notes) = (directive.line.clone(), Vec::new());
        sentinel.quorum = Setting::at(directive.lenient(3, 1, &mut notes)?.unsigned_abs(), &line);
        sentinel.primary = Some(Setting::at(directive.address(&mut notes)?, &line));
        Ok(Self { sentinel, replicas: Vec::new(), peers: Vec::new(), notes, line })
    }

    fn apply(&mut self, directive: &Directive) -> Result<(), Error> {
        let Directive { form, arguments, line } = directive;
        let Self { sentinel, notes, .. } = self;
        match form.name.trim_start_matches("sentinel ") {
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
            "config-epoch" => sentinel.config_epoch = Setting::at(directive.epoch(), line),
            "auth-pass" => sentinel.credentials.password = Password::new(&arguments[1], line),
            "auth-user" => sentinel.credentials.names_user = true,
            "rename-command" => sentinel.renames.add(&arguments[1], &arguments[2], line)?,
            "notification-script" | "client-reconfig-script" => {
                notes.push(Note::info(line, "the script is neither run nor simulated"));
            }
            "can-failover" => return Err(Cause::OldProtocol.at(line)),
            "known-replica" => self.add_replica(directive)?,
            "known-sentinel" => self.add_peer(directive)?,
            _ => {}
        }
        Ok(())
    }

    fn add_replica(&mut self, directive: &Directive) -> Result<(), Error> {
        let address = directive.address(&mut self.notes)?;
        // Port 0 stands for a template variable, which may differ from line to line.
        let is_same = |known: &Address| *known == address && address.port != 0;
        if let Some((_, earlier)) = self.replicas.iter().find(|(known, _)| is_same(known)) {
            return Err(Cause::Duplicate(earlier.clone().into()).at(&directive.line));
        }
        self.replicas.push((address, directive.line.clone()));
        if self.replicas.len() > MAX_MEMBERS { Err(Error::TooMany("replicas")) } else { Ok(()) }
    }

    fn add_peer(&mut self, directive: &Directive) -> Result<(), Error> {
        let line = directive.line.clone();
        let Some(id) = directive.arguments.get(3).map(|id| printable(id)) else {
            self.notes.push(Note::info(&line, "Sentinel ignores a peer that has no id"));
            return Ok(());
        };
        if let Some(earlier) = self.peers.iter().find(|peer| peer.id == id) {
            return Err(Cause::Duplicate(earlier.line.clone().into()).at(&line));
        }
        self.peers.push(Peer { id, address: directive.address(&mut self.notes)?, line });
        if self.peers.len() > MAX_MEMBERS { Err(Error::TooMany("Sentinels")) } else { Ok(()) }
    }
}
