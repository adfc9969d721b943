//! What one node's own file says.

use failsim_core::Time;
use failsim_platform::Error;
use failsim_system::{SourceLine, Sourced, printable};

use crate::postgres::Postgres;
use crate::reader::{Reader, quote, refuse_placeholder};
use crate::version::Version;
use crate::yaml::{Data, Yaml};
use crate::{address, placeholder};

/// One PostgreSQL and its Patroni.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeConfig {
    /// Its name as a member.
    pub name: Option<String>,
    /// Its machine. Processes that have the same text here fail together.
    pub host: Option<String>,
    /// The file that describes it. Without one, it is taken to be like another, but for the tags.
    pub file: Option<String>,
    /// Its tags.
    pub tags: Tags,
    /// Its watchdog.
    pub watchdog: Watchdog,
    /// Its own `postgresql` section. [`Cluster::postgres`](crate::Cluster::postgres) gives what is in force.
    pub postgres: Postgres,
}

/// The tags that bear on a failover.
#[derive(Clone, Debug, PartialEq)]
pub struct Tags {
    /// Whether it is never promoted, by this tag or by its priority.
    pub nofailover: Sourced<bool>,
    /// Higher is preferred.
    pub failover_priority: Sourced<i64>,
    /// Whether it is never a synchronous standby, by this tag or by its priority.
    pub nosync: Sourced<bool>,
    /// Higher is preferred. It is not simulated.
    pub sync_priority: Sourced<i64>,
}

/// The `watchdog` section.
#[derive(Clone, Debug, PartialEq)]
pub struct Watchdog {
    /// The setting, whether or not there is a device.
    pub mode: Sourced<WatchdogMode>,
    /// In seconds. -1 stands for half of `ttl`.
    pub safety_margin: Sourced<i64>,
    /// Whether the host is known to have a device that Patroni can use. No file says so.
    pub has_device: bool,
}

/// Whether a leader uses a watchdog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WatchdogMode {
    /// It does not.
    Off,
    /// If there is a device.
    Automatic,
    /// A node without one does not lead.
    Required,
}

impl Default for Tags {
    fn default() -> Self {
        let (no, one) = (Sourced::stock(false), Sourced::stock(1));
        Tags {
            nofailover: no.clone(),
            failover_priority: one.clone(),
            nosync: no,
            sync_priority: one,
        }
    }
}

impl Default for Watchdog {
    fn default() -> Self {
        let mode = Sourced::stock(WatchdogMode::Automatic);
        Watchdog { mode, safety_margin: Sourced::stock(5), has_device: false }
    }
}

impl NodeConfig {
    /// A node without a file, which is taken to be set up like this one.
    #[must_use]
    pub fn twin(&self) -> NodeConfig {
        let (watchdog, postgres) = (self.watchdog.clone(), self.postgres.clone());
        NodeConfig { watchdog, postgres, ..NodeConfig::default() }
    }

    /// Whether it is the one with this name, or on this machine.
    pub(crate) fn is(&self, name: &str, machine: Option<&String>) -> bool {
        let own = || self.name.iter().chain(&self.host);
        own().any(|own| own == name || Some(own) == machine)
    }

    pub(crate) fn read(config: &Yaml, reader: &mut Reader) -> Result<NodeConfig, Error> {
        let addresses = [
            "postgresql.connect_address",
            "restapi.connect_address",
            "postgresql.listen",
            "restapi.listen",
        ];
        let host = |path| address::machine(&config.at(path)?.data.text()?);
        let mut node = NodeConfig {
            name: name_at(config, "name").or_else(|| name_at(config, "postgresql.name")),
            host: addresses.into_iter().find_map(host),
            file: Some(printable(&config.place.file)),
            tags: config.at("tags").map_or(Ok(Tags::default()), |tags| Tags::read(tags, reader))?,
            watchdog: Watchdog::read(config, reader)?,
            postgres: Postgres::read(config, reader)?,
        };
        if let Some((line, rewinds)) = old_logins(config) {
            let message = "with logins outside postgresql.authentication, Patroni ignores \
                use_pg_rewind, and rewinds only if there is a postgresql.pg_rewind section";
            reader.warn(&line, message);
            node.postgres.use_pg_rewind = Sourced::at(rewinds, &line);
        }
        Ok(node)
    }
}

/// The name at a path, unless a template leaves it open.
pub(crate) fn name_at(config: &Yaml, path: &str) -> Option<String> {
    let name = config.at(path)?.data.text()?;
    // A line that is indented too far becomes part of the value above it.
    let is_name = !name.is_empty() && !name.contains(char::is_whitespace);
    (is_name && placeholder::name(&name).is_none()).then(|| printable(&name))
}

/// The line of a login in its oldest form, and whether a node that has it rewinds. A file with no
/// logins at all is taken to get them from variables.
fn old_logins(config: &Yaml) -> Option<(SourceLine, bool)> {
    let section = config.at("postgresql").filter(|it| it.at("authentication").is_none())?;
    let keys = ["pg_rewind", "replication", "superuser"];
    let (key, login) = keys.into_iter().find_map(|key| Some((key, section.at(key)?)))?;
    Some((quote(key, &Yaml::map(&login.place)), key == "pg_rewind"))
}

impl Tags {
    pub(crate) fn read(tags: &Yaml, reader: &mut Reader) -> Result<Tags, Error> {
        refuse_placeholder("tags", tags)?;
        let priority = reader.find_since(Version::ADJUSTING, tags, "failover_priority")?;
        let failover_priority = reader.number(priority, 1);
        let priority = reader.find_since(Version::QUORUM, tags, "sync_priority")?;
        let sync_priority = reader.number(priority, 1);
        let nofailover =
            bar(tags, "nofailover", &failover_priority, "this node is never promoted", reader)?;
        let nosync = bar(tags, "nosync", &sync_priority, "this node is never synchronous", reader)?;
        if let Some(source) = tags.at("replicatefrom").filter(|it| it.data.is_truthy()) {
            let message =
                "a cascading standby is not simulated. This one is played as following the primary";
            reader.unjudged(&quote("replicatefrom", source), message);
        }
        let nostream = reader.find(tags, "nostream")?;
        if let Some(found) = nostream.filter(|found| found.data.parse_bool() == Some(true)) {
            let message = "a standby that gets its WAL from the archive is not simulated. This one is played as streaming";
            reader.unjudged(&found.line, message);
        }
        Ok(Tags { nofailover, failover_priority, nosync, sync_priority })
    }
}

/// `_bool_tag`: the tag if it is given, or else whether the priority is 0 or less.
fn bar(
    tags: &Yaml,
    key: &str,
    priority: &Sourced<i64>,
    effect: &str,
    reader: &mut Reader,
) -> Result<Sourced<bool>, Error> {
    let by_priority = Sourced { value: priority.value <= 0, line: priority.line.clone() };
    let Some(found) = reader.find(tags, key)?.filter(|it| !matches!(it.data, Data::Null)) else {
        return Ok(by_priority);
    };
    let is_barred = reader.truth(&found, effect);
    if let Some(line) = by_priority.line.filter(|_| by_priority.value != is_barred.value) {
        reader.warn(&line, format!("this contradicts `{}`, which wins", found.line.text));
    }
    Ok(is_barred)
}

impl Watchdog {
    /// Whether it is taken to work. Under `required`, a node that leads has shown that it does.
    pub fn is_armed(&self) -> bool {
        match self.mode.value {
            WatchdogMode::Off => false,
            WatchdogMode::Automatic => self.has_device,
            WatchdogMode::Required => true,
        }
    }

    /// How long after the last renewal it resets the host.
    pub fn timeout(&self, ttl: Time) -> Time {
        match self.safety_margin.value {
            -1 => (ttl / 2).floor(Time::secs(1)),
            seconds => (ttl - Time::secs(seconds)).max(Time::ZERO),
        }
    }

    fn read(config: &Yaml, reader: &mut Reader) -> Result<Watchdog, Error> {
        let mut own = Watchdog::default();
        let Some(section) = reader.find(config, "watchdog")? else { return Ok(own) };
        if section.data.is_truthy() && !matches!(section.data, Data::Map(_)) {
            reader.unjudged(
                &section.line,
                "Patroni does not start unless this is a mapping, such as `{mode: off}`",
            );
        } else if matches!(section.data, Data::Bool(false)) {
            reader.warn(
                &section.line,
                "this leaves the mode at automatic. Write `mode: off` under it",
            );
        }
        if let Some(found) = reader.find(config, "watchdog.mode")? {
            own.mode = found.gives(match (found.data, found.data.word().as_str()) {
                (_, "require" | "required") => WatchdogMode::Required,
                (_, "auto" | "automatic") => WatchdogMode::Automatic,
                (Data::Bool(false), _) | (_, "off" | "disable" | "disabled") => WatchdogMode::Off,
                _ => {
                    let message = "the modes are off, automatic and required. `on` or any other \
                        word is not a mode, so the watchdog is off";
                    reader.warn(&found.line, message);
                    WatchdogMode::Off
                }
            });
        }
        if own.mode.value == WatchdogMode::Off {
            return Ok(own);
        }
        if let Some(found) = reader.find(config, "watchdog.safety_margin")? {
            match found.data {
                Data::Int(seconds @ -1..=86_400) => own.safety_margin = found.gives(*seconds),
                _ => reader.unjudged(&found.line, "this must be -1 or a whole number of seconds, without quotes or a unit. The default is played"),
            }
        }
        Ok(own)
    }
}
