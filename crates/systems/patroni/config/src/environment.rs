//! Patroni's variables. They give names, addresses and passwords, and beat the file.

use std::collections::BTreeMap;

use failsim_platform::Error;
use failsim_shell::{Text, Word};

use crate::misplaced::SHARED;
use crate::reader::{Reader, source_line};
use crate::yaml::{Data, Yaml};

/// The variables of one process.
pub type Environment = BTreeMap<String, Word>;

const PREFIX: &str = "PATRONI_";
/// How the variables begin that look like settings, besides those named after a shared key.
const UNREAD: [&str; 5] =
    ["bootstrap_", "watchdog_", "tags_", "postgresql_parameters_", "postgresql_use_"];
const STORES: [&str; 7] =
    ["etcd", "etcd3", "consul", "zookeeper", "exhibitor", "kubernetes", "raft"];
const STORE_KEYS: [&str; 13] = [
    "host",
    "hosts",
    "port",
    "url",
    "proxy",
    "srv",
    "use_proxies",
    "checks",
    "namespace",
    "labels",
    "use_endpoints",
    "self_addr",
    "partner_addrs",
];

/// A node's configuration: its file under its variables, or else `PATRONI_CONFIGURATION` alone.
pub(crate) fn configuration(
    file: Option<&Yaml>,
    environment: &Environment,
    reader: &mut Reader,
) -> Result<Option<Yaml>, Error> {
    note_unread(environment, reader);
    if let Some(whole) = environment.get("PATRONI_CONFIGURATION") {
        if file.is_some() {
            let line = source_line(&whole.place, "PATRONI_CONFIGURATION=...");
            reader.warn(&line, "Patroni ignores this variable, since it is given a file");
        } else if let Some(config) = Yaml::parse(&Text::new(&whole.text, &whole.place))? {
            return Ok(Some(config));
        }
    }
    let mut config = file.cloned();
    for (name, Word { text, place }) in environment.iter().filter(|(_, it)| !it.text.is_empty()) {
        let Some(path) = name.strip_prefix(PREFIX).and_then(|name| path_of(&name.to_lowercase()))
        else {
            continue;
        };
        let data =
            if path == "citus.group" { Data::of_plain(text) } else { Data::Text(text.clone()) };
        config.get_or_insert_with(|| Yaml::map(place)).set(&path, Yaml::new(data, place));
    }
    Ok(config)
}

/// The key that a variable sets, if it bears on the simulation.
fn path_of(name: &str) -> Option<String> {
    match name.split_once('_') {
        None => ["name", "scope"].contains(&name).then(|| name.into()),
        Some((user @ ("superuser" | "replication" | "rewind"), "username" | "password")) => {
            Some(format!("postgresql.authentication.{user}"))
        }
        Some((section, key)) => {
            let is_read = match section {
                "restapi" | "postgresql" => ["listen", "connect_address"].contains(&key),
                "citus" => ["group", "database"].contains(&key),
                _ => STORES.contains(&section) && STORE_KEYS.contains(&key),
            };
            is_read.then(|| format!("{section}.{key}"))
        }
    }
}

fn note_unread(environment: &Environment, reader: &mut Reader) {
    for (name, value) in environment {
        let Some(key) = name.strip_prefix(PREFIX).map(str::to_lowercase) else { continue };
        let is_secret = key.contains("password");
        if SHARED.contains(&key.as_str())
            || !is_secret && UNREAD.iter().any(|it| key.starts_with(it))
        {
            let line = source_line(&value.place, &format!("{name}=..."));
            reader.warn(
                &line,
                "Patroni does not read this variable. Only a wrapper script in the image could",
            );
        }
    }
}
