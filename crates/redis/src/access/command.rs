//! The commands on which a failover, or a step of our advice, depends.

use std::fmt;

/// The channel on which Sentinels find each other.
pub(crate) const HELLO_CHANNEL: &str = "__sentinel__:hello";

/// Every command and subcommand that Redis 7.0, Redis 8.8 or Valkey 9.1 lists.
const KNOWN: &str = include_str!("commands.txt");
/// Their ACL categories, and those of the modules that come with Redis 8.
const CATEGORIES: &str = "admin all array bitmap blocking connection dangerous fast geo hash \
    hyperloglog keyspace list pubsub read scripting set slow sortedset stream string transaction \
    write bloom cms cuckoo json search tdigest timeseries topk";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Command {
    Auth,
    Ping,
    Info,
    Subscribe,
    Publish,
    Multi,
    SlaveOf,
    ReplicaOf,
    Config,
    Client,
    Exec,
    Sentinel,
    ReplConf,
    PSync,
    Sync,
    Acl,
    Shutdown,
}

const ADMIN: &[&str] = &["admin", "slow", "dangerous"];

/// Each command with the form of it that is sent, as an ACL rule names that, and its categories.
const TABLE: [(Command, &str, &[&str]); 17] = [
    (Command::Auth, "auth", &["fast", "connection"]),
    (Command::Ping, "ping", &["fast", "connection"]),
    (Command::Info, "info", &["slow", "dangerous"]),
    (Command::Subscribe, "subscribe", &["pubsub", "slow"]),
    (Command::Publish, "publish", &["pubsub", "fast"]),
    (Command::Multi, "multi", &["fast", "transaction"]),
    (Command::SlaveOf, "slaveof", ADMIN),
    (Command::ReplicaOf, "replicaof", ADMIN),
    (Command::Config, "config|rewrite", ADMIN),
    (Command::Client, "client|kill", &["admin", "slow", "dangerous", "connection"]),
    (Command::Exec, "exec", &["slow", "transaction"]),
    (Command::Sentinel, "sentinel|is-master-down-by-addr", ADMIN),
    (Command::ReplConf, "replconf", ADMIN),
    (Command::PSync, "psync", ADMIN),
    (Command::Sync, "sync", ADMIN),
    (Command::Acl, "acl|setuser", ADMIN),
    (Command::Shutdown, "shutdown", ADMIN),
];

impl Command {
    /// The transaction of `sentinelSendSlaveOf`, which changes a node's role.
    pub(crate) const TRANSACTION: [Self; 5] =
        [Self::Multi, Self::SlaveOf, Self::Config, Self::Client, Self::Exec];

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        TABLE.into_iter().map(|(command, ..)| command)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|command| command.name().eq_ignore_ascii_case(name))
    }

    /// As in `config`.
    pub(crate) fn name(self) -> &'static str {
        self.right().split('|').next().unwrap_or_default()
    }

    /// As in `config|rewrite`.
    pub(crate) fn right(self) -> &'static str {
        TABLE[self as usize].1
    }

    pub(crate) fn is_in(self, category: &str) -> bool {
        category == "all" || TABLE[self as usize].2.contains(&category)
    }

    pub(crate) fn uses_channel(self) -> bool {
        matches!(self, Self::Subscribe | Self::Publish)
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name().to_ascii_uppercase())
    }
}

/// Whether a server knows what an ACL rule names: `@category`, `command` or `command|subcommand`.
pub(crate) fn is_known(name: &str) -> bool {
    let known = || KNOWN.split_ascii_whitespace();
    if let Some(category) = name.strip_prefix('@') {
        return CATEGORIES.split(' ').any(|known| known == category);
    }
    // After a command without subcommands, the bar brings a first argument.
    let has_subcommands =
        |command| known().any(|k| k.split_once('|').is_some_and(|k| k.0 == command));
    let name = match name.split_once('|') {
        Some((command, _)) if !has_subcommands(command) => command,
        _ => name,
    };
    // A module's commands have a dot.
    name.contains('.') || known().any(|known| known == name)
}
