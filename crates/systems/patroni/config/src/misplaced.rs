//! Finds keys that stand where Patroni does not look, or are misspelt. It logs nothing about either.

use crate::reader::{Reader, quote};
use crate::yaml::Yaml;

/// The keys of the dynamic configuration that bear on a failover.
pub(crate) const SHARED: [&str; 17] = [
    "ttl",
    "loop_wait",
    "retry_timeout",
    "primary_start_timeout",
    "master_start_timeout",
    "primary_stop_timeout",
    "master_stop_timeout",
    "maximum_lag_on_failover",
    "maximum_lag_on_syncnode",
    "synchronous_mode",
    "synchronous_mode_strict",
    "synchronous_node_count",
    "failsafe_mode",
    "check_timeline",
    "pause",
    "standby_cluster",
    "member_slots_ttl",
];
const POSTGRES: [&str; 2] = ["use_pg_rewind", "remove_data_directory_on_diverged_timelines"];
const PARAMETERS: [&str; 3] =
    ["synchronous_commit", "synchronous_standby_names", "wal_sender_timeout"];
const TAGS: [&str; 6] =
    ["nofailover", "failover_priority", "nosync", "sync_priority", "replicatefrom", "nostream"];
/// A misspelt key has one slip, or one for each so many letters.
const LETTERS_PER_SLIP: usize = 7;

/// Some keys, and the paths of the mappings in which they count.
struct Home<'a> {
    keys: &'a [&'a str],
    paths: &'a [&'a str],
    advice: &'a str,
}

const OWN_FILE: &str = "at the top level of each node's own file";

/// Checks a node's own file. Its `bootstrap.dcs` is passed over unless it `is_in_force`.
pub(crate) fn check_file(file: &Yaml, is_in_force: bool, reader: &mut Reader) {
    let homes = [
        Home {
            keys: &SHARED,
            paths: &["bootstrap.dcs"],
            advice: "directly under bootstrap.dcs, or in `patronictl edit-config`",
        },
        Home { keys: &["dcs"], paths: &["bootstrap"], advice: "under bootstrap" },
        Home {
            keys: &POSTGRES,
            paths: &["postgresql", "bootstrap.dcs.postgresql"],
            advice: "directly under postgresql",
        },
        Home {
            keys: &["use_slots"],
            paths: &["bootstrap.dcs.postgresql"],
            advice: "under bootstrap.dcs.postgresql",
        },
        Home {
            keys: &PARAMETERS,
            paths: &["postgresql.parameters", "bootstrap.dcs.postgresql.parameters"],
            advice: "under postgresql.parameters",
        },
        Home { keys: &["watchdog", "tags"], paths: &[""], advice: OWN_FILE },
        Home { keys: &["safety_margin"], paths: &["watchdog"], advice: "under watchdog" },
        Home { keys: &TAGS, paths: &["tags"], advice: "under tags" },
    ];
    walk(file, "", &homes, (!is_in_force).then_some("bootstrap.dcs"), reader);
}

/// Checks the live settings.
pub(crate) fn check_live(settings: &Yaml, reader: &mut Reader) {
    let homes = [
        Home { keys: &SHARED, paths: &[""], advice: "at the top level" },
        Home { keys: &POSTGRES, paths: &["postgresql"], advice: "directly under postgresql" },
        Home {
            keys: &PARAMETERS,
            paths: &["postgresql.parameters"],
            advice: "under postgresql.parameters",
        },
        Home { keys: &["watchdog", "tags"], paths: &[], advice: OWN_FILE },
    ];
    walk(settings, "", &homes, None, reader);
}

fn walk(map: &Yaml, path: &str, homes: &[Home], skipped: Option<&str>, reader: &mut Reader) {
    for (key, value) in map.entries() {
        let is_here = |home: &&Home| home.paths.contains(&path);
        match homes.iter().find(|home| home.keys.contains(&key)) {
            Some(home) if !is_here(&home) => {
                let place = if path.is_empty() {
                    "at the top level".into()
                } else {
                    format!("under {path}")
                };
                let effect = if key == "synchronous_mode" {
                    ", so it does not make replication synchronous"
                } else {
                    ""
                };
                reader.warn(
                    &quote(key, value),
                    format!("{key} is ignored {place}{effect}. It belongs {}", home.advice),
                );
                continue;
            }
            Some(_) => {}
            None => {
                let plain = key.to_lowercase().replace('-', "_");
                let is_alike = |known: &&&str| {
                    let most = (known.len() / LETTERS_PER_SLIP).max(1);
                    key.len() < 64 && strsim::damerau_levenshtein(&plain, known) <= most
                };
                let meant = homes.iter().filter(is_here).flat_map(|home| home.keys).find(is_alike);
                if let Some(meant) = meant
                    .filter(|meant| !PARAMETERS.contains(meant) || !key.eq_ignore_ascii_case(meant))
                {
                    reader.warn(
                        &quote(key, value),
                        format!("Patroni ignores this key. Is it meant to be {meant}?"),
                    );
                }
            }
        }
        let inner = if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        if SECTIONS.contains(&key) && Some(inner.as_str()) != skipped {
            walk(value, &inner, homes, skipped, reader);
        }
    }
}

/// The mappings that are searched. Others have keys that the user chooses, such as names of slots.
const SECTIONS: [&str; 13] = [
    "bootstrap",
    "dcs",
    "postgresql",
    "parameters",
    "tags",
    "watchdog",
    "restapi",
    "etcd",
    "etcd3",
    "consul",
    "zookeeper",
    "kubernetes",
    "raft",
];
