//! A data node's replies, as the directives that its file would hold.

use super::record::{Kind, Record};
use super::transcript::Transcript;
use crate::config::Config;
use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::node::NodeConfig;
use crate::node_file;
use crate::secret::Credentials;
use crate::security::seen::Seen;
use crate::version::Version;
use crate::vocabulary::Form;

/// What the simulation needs. A node that shows none of it is taken to be like another.
const NEEDED: [&str; 12] = [
    "save",
    "appendonly",
    "appendfsync",
    "min-replicas-to-write",
    "min-replicas-max-lag",
    "repl-timeout",
    "repl-backlog-size",
    "repl-diskless-sync",
    "repl-diskless-sync-delay",
    "client-output-buffer-limit",
    "shutdown-timeout",
    "shutdown-on-sigterm",
];
/// What singles a node out, and so says nothing of another.
const OWN: [&str; 8] = [
    PRIORITY,
    "replicaof",
    "bind",
    "protected-mode",
    "replica-announce-ip",
    "replica-announce-port",
    "masterauth",
    "masteruser",
];
/// Some of these without the rest would show conflicts that are not there.
const OF_TLS: [&str; 3] = ["port", "tls-port", "tls-replication"];
pub(super) const PRIORITY: &str = "replica-priority";

/// A node as its replies show it, with the settings that nothing shows.
///
/// `model` stands in for what its `own` replies lack.
pub(super) fn read(
    own: Option<&Transcript>,
    model: Option<&Transcript>,
    version: Option<Version>,
) -> Result<(NodeConfig, Vec<&'static str>), Error> {
    let mut directives = Vec::new();
    if let Some(own) = own {
        if own.info("cluster_enabled") == Some("1") {
            return Err(FileError::Cluster.in_file(&own.name));
        }
        let has_tls = OF_TLS.iter().all(|name| setting(own, name).is_some());
        let names = NEEDED.iter().chain(&OWN).chain(&["cluster-enabled"]);
        for name in names.chain(OF_TLS.iter().filter(|_| has_tls)) {
            directives.extend(directive(own, name)?);
        }
    }
    for name in NEEDED {
        let is_shown = directives.iter().any(|directive| directive.form.name == name);
        if let Some(model) = model.filter(|_| !is_shown) {
            directives.extend(directive(model, name)?);
        }
    }
    // `INFO` shows that the write guard is on, but not what it asks for.
    let key = "min_slaves_good_slaves";
    let guard = own.into_iter().chain(model).find_map(|node| node.info_with(key));
    let mut config = Config { directives, version, is_whole: true, ..Config::default() };
    let lacking: Vec<_> = NEEDED.into_iter().filter(|name| config.last(name).is_none()).collect();
    if let Some(info) = guard.filter(|_| lacking.contains(&NEEDED[3])) {
        config.directives.push(info.directive(key, NEEDED[3], &["1"])?);
    }

    // The notes on a file are about lines that do less than they seem, or keep it from starting.
    let mut node = node_file::read(&config, &mut Vec::new())?;
    node.file = own.map(|own| own.name.clone());
    node.security.seen = Some(Seen { shows_tls: config.last("port").is_some(), ..Seen::default() });
    if ["masterauth", "masteruser"].iter().any(|name| config.last(name).is_none()) {
        let has_password = node.credentials.password.line.is_some();
        node.credentials = if has_password { node.credentials } else { Credentials::unseen() };
    }
    let is_needed = |name: &&str| *name != "appendfsync" || node.append_only.value;
    let lacking = lacking.into_iter().filter(is_needed).collect();
    Ok((node, lacking))
}

/// The record that has a setting in any of its spellings, with that spelling and the value.
pub(super) fn setting<'a>(
    node: &'a Transcript,
    name: &str,
) -> Option<(&'a Record, &'a str, &'a str)> {
    node.all(Kind::Config).find_map(|record| {
        let mut spellings = Form::spellings_of(name).iter();
        spellings.find_map(|&key| Some((record, key, record.get(key)?)))
    })
}

/// The directive of a setting, from `CONFIG GET` or else from `INFO`.
fn directive(node: &Transcript, name: &'static str) -> Result<Option<Directive>, Error> {
    let Some((record, key, value)) = setting(node, name) else { return of_info(node, name) };
    let may_be_empty = ["save", "masterauth", "masteruser"].contains(&name);
    let arguments = match name {
        _ if value.is_empty() && !may_be_empty => return Ok(None),
        "replicaof" | "bind" | "client-output-buffer-limit" => value.split(' ').collect(),
        _ => vec![value],
    };
    // Only the replicas' class matters.
    let of_replicas = arguments.chunks(4).find(|class| ["slave", "replica"].contains(&class[0]));
    let class = of_replicas.map(|class| [&["replica"], &class[1..]].concat());
    let class = class.filter(|_| name == "client-output-buffer-limit");
    record.directive(key, name, &class.unwrap_or(arguments)).map(Some)
}

fn of_info(node: &Transcript, name: &'static str) -> Result<Option<Directive>, Error> {
    let key = match name {
        "appendonly" => "aof_enabled",
        "repl-backlog-size" => "repl_backlog_size",
        "replicaof" => "master_host",
        PRIORITY => "slave_priority",
        _ => return Ok(None),
    };
    let Some((info, value)) = node.info_with(key).zip(node.info(key)) else { return Ok(None) };
    let arguments = match name {
        "appendonly" => vec![if value == "0" { "no" } else { "yes" }],
        "replicaof" => vec![value, info.get("master_port").unwrap_or("0")],
        _ => vec![value],
    };
    info.directive(key, name, &arguments).map(Some)
}
