//! The settings that all nodes share: Patroni's dynamic configuration.

use bytesize::ByteSize;
use failsim_core::Time;
use failsim_elector_patroni::{Options, SynchronousMode, Timers};
use failsim_platform::Error;
use failsim_system::{SourceLine, Sourced};

use crate::postgres::Postgres;
use crate::reader::{Found, Reader, quote, refuse_placeholder};
use crate::version::Version;
use crate::yaml::{Data, Yaml};

const TIMERS: [&str; 3] = ["ttl", "loop_wait", "retry_timeout"];
/// The longest timer that the model plays.
const DAY: i64 = 86_400;
/// No run outlasts it, so it stands for any longer timeout.
const YEAR: i64 = 365 * DAY;

/// The cluster's settings. Each has the meaning of the elector's option of the same name.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// As it is written. [`Cluster::timers`](crate::Cluster::timers) gives the one that is used.
    pub ttl: Sourced<Time>,
    /// As it is written.
    pub loop_wait: Sourced<Time>,
    /// As it is written.
    pub retry_timeout: Sourced<Time>,
    /// Under either of its names.
    pub primary_start_timeout: Sourced<Time>,
    /// Under either of its names.
    pub primary_stop_timeout: Sourced<Time>,
    /// How far a standby may be behind, and still stand.
    pub maximum_lag_on_failover: Sourced<ByteSize>,
    /// Whether commits wait for standbys.
    pub synchronous_mode: Sourced<SynchronousMode>,
    /// Whether they still wait when none is left.
    pub synchronous_mode_strict: Sourced<bool>,
    /// How many they wait for.
    pub synchronous_node_count: Sourced<usize>,
    /// The lag in bytes at which a synchronous standby is replaced. It is not simulated.
    pub maximum_lag_on_syncnode: Sourced<i64>,
    /// Whether a leader can outlive the store.
    pub failsafe_mode: Sourced<bool>,
    /// Whether a node on an older timeline is barred from the race.
    pub check_timeline: Sourced<bool>,
    /// Whether automatic failover is switched off.
    pub pause: Sourced<bool>,
    /// The `postgresql` section. A node's own file overrides it.
    pub postgres: Postgres,
}

impl Default for Settings {
    fn default() -> Self {
        let stock = Options::default();
        Settings {
            ttl: Sourced::stock(stock.ttl),
            loop_wait: Sourced::stock(stock.loop_wait),
            retry_timeout: Sourced::stock(stock.retry_timeout),
            primary_start_timeout: Sourced::stock(stock.primary_start_timeout),
            primary_stop_timeout: Sourced::stock(stock.primary_stop_timeout),
            maximum_lag_on_failover: Sourced::stock(stock.maximum_lag_on_failover),
            synchronous_mode: Sourced::stock(stock.synchronous_mode),
            synchronous_mode_strict: Sourced::stock(stock.synchronous_mode_strict),
            synchronous_node_count: Sourced::stock(stock.synchronous_node_count),
            maximum_lag_on_syncnode: Sourced::stock(-1),
            failsafe_mode: Sourced::stock(stock.failsafe_mode),
            check_timeline: Sourced::stock(stock.check_timeline),
            pause: Sourced::stock(stock.pause),
            postgres: Postgres::default(),
        }
    }
}

impl Settings {
    /// The three timers as they are written.
    pub fn written_timers(&self) -> Timers {
        let Settings { ttl, loop_wait, retry_timeout, .. } = self;
        Timers { ttl: ttl.value, loop_wait: loop_wait.value, retry_timeout: retry_timeout.value }
    }

    /// Whether `synchronous_mode` is on in either form.
    pub fn is_synchronous(&self) -> bool {
        self.synchronous_mode.value != SynchronousMode::Off
    }

    /// The settings that a cluster gets from `bootstrap.dcs` at its first start.
    pub(crate) fn of_bootstrap(block: &Yaml, reader: &mut Reader) -> Result<Settings, Error> {
        let Some((line, fault)) = fault(block)? else { return Settings::of_live(block, reader) };
        let effect = "so Patroni drops the whole of bootstrap.dcs, modes included, and starts \
            with its defaults";
        reader.warn(&line, format!("{fault}, {effect}"));
        Ok(Settings::default())
    }

    /// The settings as the store holds them.
    pub(crate) fn of_live(block: &Yaml, reader: &mut Reader) -> Result<Settings, Error> {
        let mut own = Settings::default();
        if let Some((line, fault)) = fault(block)? {
            let effect = "so each Patroni keeps the timers and the postgresql section that it had \
                before. Those are not known, and the defaults are played";
            reader.unjudged(&line, format!("{fault}, {effect}"));
        } else {
            own.read_timers(block, reader)?;
            own.postgres = Postgres::read(block, reader)?;
        }
        own.primary_start_timeout = timeout(block, "start", &own.primary_start_timeout, reader)?;
        own.primary_stop_timeout = timeout(block, "stop", &own.primary_stop_timeout, reader)?;
        own.read_lag_limit(block, reader)?;
        own.read_synchronous(block, reader)?;
        let failsafe = reader.find_since(Version::FAILSAFE, block, "failsafe_mode")?;
        own.failsafe_mode = reader.mode(failsafe);
        for (key, mode) in [("check_timeline", &mut own.check_timeline), ("pause", &mut own.pause)]
        {
            let found = reader.find(block, key)?;
            *mode = reader.mode(found);
        }
        let slots = reader.find(block, "postgresql.use_slots")?;
        if let Some(found) = slots.filter(|found| found.data.parse_bool() != Some(true)) {
            let message = "without slots, a standby that was away may lack WAL that the primary no \
                longer has. Simulated standbys always catch up";
            reader.unjudged(&found.line, message);
        }
        Ok(own)
    }

    fn read_timers(&mut self, block: &Yaml, reader: &mut Reader) -> Result<(), Error> {
        let timers = [&mut self.ttl, &mut self.loop_wait, &mut self.retry_timeout];
        let least = if Version::ADJUSTING.is_in(reader.version) { i64::MIN } else { 1 };
        for (key, timer) in TIMERS.into_iter().zip(timers) {
            let Some(found) = reader.find(block, key)? else { continue };
            let seconds = found.data.int().unwrap_or_default();
            if !(least..=DAY).contains(&seconds) {
                let message = format!("`{key}` can be simulated from 1 to {DAY}; it is in seconds");
                return Err(Error::at(&block.at(key).unwrap_or(block).place, message));
            }
            *timer = found.gives(Time::secs(seconds.max(0)));
        }
        Ok(())
    }

    fn read_lag_limit(&mut self, block: &Yaml, reader: &mut Reader) -> Result<(), Error> {
        let found = reader.find(block, "maximum_lag_on_failover")?;
        let Sourced { value, line } =
            reader.number(found, self.maximum_lag_on_failover.value.0 as i64);
        match (&line, value) {
            (Some(line), 0) => {
                reader.warn(
                    line,
                    "0 does not lift the limit: a standby one byte behind may not stand",
                );
            }
            (Some(line), ..0) => {
                let message = "a negative limit does not lift it, but bars even a standby that is \
                    level with the leader. 0 is played";
                reader.unjudged(line, message);
            }
            _ => {}
        }
        self.maximum_lag_on_failover = Sourced { value: ByteSize(value.max(0) as u64), line };
        Ok(())
    }

    fn read_synchronous(&mut self, block: &Yaml, reader: &mut Reader) -> Result<(), Error> {
        if let Some(found) = reader.find(block, "synchronous_mode")? {
            self.synchronous_mode = synchronous_mode(found, reader);
        }
        let leads_elsewhere = |section: &&Yaml| {
            let is_set = |key| section.at(key).is_some_and(|value| value.data.is_truthy());
            ["host", "port", "restore_command"].into_iter().any(is_set)
        };
        if let Some(section) = block.at("standby_cluster").filter(leads_elsewhere) {
            let message = "a standby cluster takes no writes, and ignores synchronous_mode. It is \
                played as a cluster that does take writes";
            reader.unjudged(&quote("standby_cluster", section), message);
            self.synchronous_mode = Sourced::stock(SynchronousMode::Off);
        }
        let found = reader.find(block, "synchronous_mode_strict")?;
        self.synchronous_mode_strict = reader.mode(found);
        let found = reader.find(block, "maximum_lag_on_syncnode")?;
        self.maximum_lag_on_syncnode = reader.number(found, self.maximum_lag_on_syncnode.value);
        let found = reader.find(block, "synchronous_node_count")?;
        let Sourced { value, line } = reader.number(found, 1);
        let is_none = value < 1 && self.is_synchronous() && !self.synchronous_mode_strict.value;
        if let Some(line) = line.as_ref().filter(|_| is_none) {
            reader.unjudged(
                line,
                "no standby is ever made synchronous. That is not simulated: 1 is played",
            );
        }
        self.synchronous_node_count = Sourced { value: value.max(1) as usize, line };
        Ok(())
    }
}

fn synchronous_mode(found: Found, reader: &mut Reader) -> Sourced<SynchronousMode> {
    if found.data.word() != "quorum" {
        let Sourced { value, line } = reader.mode(Some(found));
        return Sourced {
            value: if value { SynchronousMode::On } else { SynchronousMode::Off },
            line,
        };
    }
    if Version::QUORUM.is_in(reader.version) {
        return found.gives(SynchronousMode::Quorum);
    }
    reader.warn(&found.line, format!("this means off before Patroni {}", Version::QUORUM));
    found.gives(SynchronousMode::Off)
}

/// The timeout of the primary's start or stop. Its newer name wins, whatever its value.
fn timeout(
    block: &Yaml,
    step: &str,
    default: &Sourced<Time>,
    reader: &mut Reader,
) -> Result<Sourced<Time>, Error> {
    let new = reader.find_since(Version::FAILSAFE, block, &format!("primary_{step}_timeout"))?;
    let old = reader.find(block, &format!("master_{step}_timeout"))?;
    if let (Some(new), Some(old)) = (&new, &old) {
        reader.warn(
            &old.line,
            format!("this is ignored, as the newer name is set at {}", new.line.place()),
        );
    }
    let default = default.value.in_units_of(Time::secs(1)) as i64;
    let Sourced { value, line } = reader.number(new.or(old), default);
    Ok(Sourced { value: Time::secs(value.clamp(0, YEAR)), line })
}

/// What makes `set_dynamic_configuration` give up on a block, if anything does.
fn fault(block: &Yaml) -> Result<Option<(SourceLine, &'static str)>, Error> {
    let sections = ["", "postgresql", "postgresql.parameters", "standby_cluster"];
    for path in TIMERS.into_iter().chain(sections) {
        let Some(value) = block.at(path) else { continue };
        let is_timer = TIMERS.contains(&path);
        let path = if path.is_empty() { "dcs" } else { path };
        refuse_placeholder(path, value)?;
        let fault = match &value.data {
            data if is_timer => data.int().is_none().then_some("this is not a whole number"),
            Data::Map(_) => None,
            data => data.is_truthy().then_some("this is not a mapping"),
        };
        if let Some(fault) = fault {
            return Ok(Some((quote(path, value), fault)));
        }
    }
    Ok(None)
}
