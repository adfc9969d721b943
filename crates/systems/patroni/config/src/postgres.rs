//! The `postgresql` section, which both the cluster's settings and a node's own file can have.

use failsim_core::Time;
use failsim_platform::Error;
use failsim_system::Sourced;

use crate::reader::{Found, Reader, quote};
use crate::yaml::Yaml;

const WAL_SENDER_TIMEOUT: Time = Time::secs(60);
/// Stands for a timeout that is off, and is the longest that is played.
const DAY_IN_MILLIS: i64 = 86_400_000;
const RETRY_INTERVAL_IN_MILLIS: i64 = 5000;

/// What one `postgresql` section says.
#[derive(Clone, Debug, PartialEq)]
pub struct Postgres {
    /// Whether a node that has diverged is rewound.
    pub use_pg_rewind: Sourced<bool>,
    /// Whether it gets a new copy otherwise.
    pub remove_data_directory_on_diverged_timelines: Sourced<bool>,
    /// How long a primary puts up with a silent standby.
    pub wal_sender_timeout: Sourced<Time>,
    /// False if `synchronous_commit` is `off` or `local`.
    pub waits_for_standbys: Sourced<bool>,
    /// Whether `synchronous_standby_names` is set by hand.
    pub names_standbys: Sourced<bool>,
}

impl Default for Postgres {
    fn default() -> Self {
        Postgres {
            use_pg_rewind: Sourced::default(),
            remove_data_directory_on_diverged_timelines: Sourced::default(),
            wal_sender_timeout: Sourced::stock(WAL_SENDER_TIMEOUT),
            waits_for_standbys: Sourced::stock(true),
            names_standbys: Sourced::default(),
        }
    }
}

impl Postgres {
    /// These values where a line sets them, and otherwise those of `shared`.
    pub(crate) fn over(&self, shared: &Postgres) -> Postgres {
        fn either<T: Clone>(own: &Sourced<T>, shared: &Sourced<T>) -> Sourced<T> {
            if own.line.is_some() { own.clone() } else { shared.clone() }
        }
        Postgres {
            use_pg_rewind: either(&self.use_pg_rewind, &shared.use_pg_rewind),
            remove_data_directory_on_diverged_timelines: either(
                &self.remove_data_directory_on_diverged_timelines,
                &shared.remove_data_directory_on_diverged_timelines,
            ),
            wal_sender_timeout: either(&self.wal_sender_timeout, &shared.wal_sender_timeout),
            waits_for_standbys: either(&self.waits_for_standbys, &shared.waits_for_standbys),
            names_standbys: either(&self.names_standbys, &shared.names_standbys),
        }
    }

    /// Reads the section of `document`.
    pub(crate) fn read(document: &Yaml, reader: &mut Reader) -> Result<Postgres, Error> {
        let mut own = Postgres::default();
        let Some(section) = document.at("postgresql") else { return Ok(own) };
        if let Some(found) = reader.find(section, "use_pg_rewind")? {
            own.use_pg_rewind = reader.truth(&found, "a node that has diverged is rewound");
        }
        if let Some(found) = reader.find(section, "remove_data_directory_on_diverged_timelines")? {
            own.remove_data_directory_on_diverged_timelines =
                reader.truth(&found, "a node that has diverged loses its data directory");
        }
        for (key, step) in [("pre_promote", "a promotion"), ("before_stop", "a shutdown")] {
            if let Some(script) = section.at(key).filter(|script| script.data.is_truthy()) {
                let message = format!("{step} waits for this script, which is not simulated");
                reader.unjudged(&quote(key, script), message);
            }
        }
        if let Some(found) = parameter(section, "wal_sender_timeout", reader)? {
            match found.data.parse_millis() {
                Some(millis @ 1..DAY_IN_MILLIS) => {
                    own.wal_sender_timeout = found.gives(Time::millis(millis));
                }
                Some(0..) => own.wal_sender_timeout = found.gives(Time::millis(DAY_IN_MILLIS)),
                _ => reader.warn(&found.line, "this is not a time, so Patroni leaves it out"),
            }
        }
        if let Some(found) = parameter(section, "synchronous_standby_names", reader)? {
            own.names_standbys = found.gives(found.data.is_truthy());
        }
        if let Some(found) = parameter(section, "synchronous_commit", reader)? {
            let is_off = found.data.parse_bool() == Some(false);
            own.waits_for_standbys = found.gives(!is_off && found.data.word() != "local");
            if is_off {
                let message = "a commit returns before it is on disk, so even a restart in place \
                    loses writes. That is not simulated";
                reader.unjudged(&found.line, message);
            } else if found.data.word() == "remote_write" {
                let message = "a commit does not wait for a standby's disk, so it can be lost if \
                    both hosts lose power. It is played as `on`";
                reader.warn(&found.line, message);
            }
        }
        note_unplayed(section, reader)?;
        Ok(own)
    }
}

fn note_unplayed(section: &Yaml, reader: &mut Reader) -> Result<(), Error> {
    let fsync = parameter(section, "fsync", reader)?;
    if let Some(found) = fsync.filter(|found| found.data.parse_bool() == Some(false)) {
        reader.unjudged(&found.line, "a loss of power can corrupt the data. That is not simulated");
    }
    let retry = parameter(section, "wal_retrieve_retry_interval", reader)?;
    if let Some(found) = retry.filter(|it| it.data.parse_millis() > Some(RETRY_INTERVAL_IN_MILLIS))
    {
        reader.unjudged(&found.line, "a simulated standby tries again sooner, every 5 s");
    }
    let delay = reader.find(section, "recovery_conf.recovery_min_apply_delay")?;
    if let Some(found) = delay.filter(|found| found.data.parse_millis() > Some(0)) {
        let message = "a delayed standby must replay its WAL before it is promoted. That is not \
            simulated";
        reader.unjudged(&found.line, message);
    }
    Ok(())
}

/// The names of parameters ignore letter case.
fn parameter<'a>(
    section: &'a Yaml,
    name: &str,
    reader: &mut Reader,
) -> Result<Option<Found<'a>>, Error> {
    let keys = section.at("parameters").into_iter().flat_map(Yaml::entries).map(|(key, _)| key);
    match keys.filter(|key| key.eq_ignore_ascii_case(name)).last() {
        Some(key) => reader.find(section, &format!("parameters.{key}")),
        None => Ok(None),
    }
}
