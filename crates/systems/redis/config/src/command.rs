//! The commands on which a failover, or a step of our advice, depends.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

/// The channel on which Sentinels find each other.
pub(crate) const HELLO_CHANNEL: &str = "__sentinel__:hello";

/// Every command and subcommand that Redis 7.0, Redis 8.8 or Valkey 9.1 lists.
const KNOWN: &str = include_str!("commands.txt");
/// The commands of a Sentinel. It alone has the first.
const OF_SENTINEL: &str = "sentinel acl auth client command hello info ping psubscribe publish \
    punsubscribe role shutdown subscribe unsubscribe";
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
    ConfigSet,
}

const ADMIN: &[&str] = &["admin", "slow", "dangerous"];

/// Each command with the form of it that is sent, as an ACL rule names that, and its categories.
const TABLE: [(Command, &str, &[&str]); 18] = [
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
    (Command::ConfigSet, "config|set", ADMIN),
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

/// Whether a Sentinel, or else a data node, knows a `@category`, `command` or `command|subcommand`.
pub(crate) fn is_known(name: &str, is_sentinel: bool) -> bool {
    static NAMES: LazyLock<BTreeSet<&str>> =
        LazyLock::new(|| KNOWN.split_ascii_whitespace().collect());
    if let Some(category) = name.strip_prefix('@') {
        return CATEGORIES.split(' ').any(|known| known == category);
    }
    // After a command without subcommands, the bar brings a first argument.
    let has_subcommands = |command| NAMES.contains(format!("{command}|help").as_str());
    let name = match name.split_once('|') {
        Some((command, _)) if !has_subcommands(command) => command,
        _ => name,
    };
    let command = name.split('|').next().unwrap_or_default();
    if is_sentinel {
        return OF_SENTINEL.split(' ').any(|own| own == command) && NAMES.contains(name);
    }
    // A module's commands have a dot.
    command != "sentinel" && (name.contains('.') || NAMES.contains(name))
}
