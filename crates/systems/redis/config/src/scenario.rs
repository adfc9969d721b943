//! Writes a deployment as a scenario file.

use std::time::Duration;

use toml::Value;

use crate::access::Access;
use crate::conflict::distinct;
use crate::denials;
use crate::deployment::Deployment;
use crate::document::{Document, Entry, time};

use crate::node::{Node, Persistence};
use crate::sentinel::Sentinel;
use crate::setting::Setting;

/// What every command assumes where no config file can say.
pub mod assumed {
    /// How fast the application writes.
    pub const WRITES_PER_SECOND: u32 = 1000;
    /// The kind of client that it is.
    pub const CLIENT: &str = "reconnecting";
    /// The latency between hosts, one way.
    pub const LATENCY: &str = "250us";
    /// The size of the data.
    pub const DATA_SIZE: &str = "100MB";
}

use assumed::{CLIENT, DATA_SIZE, LATENCY, WRITES_PER_SECOND};

const CRASH_AT: Duration = Duration::from_secs(3);
/// Time for a second election, and for clients to follow its winner.
const SETTLING: Duration = Duration::from_secs(30);
const ASSUMED: &str = "assumed";

impl Deployment {
    /// A commented TOML scenario in which the primary crashes. Every effective value is a live
    /// line, and its comment gives the config line that set it, or says "default" or "assumed".
    pub fn scenario(&self) -> String {
        let mut out = Document::default();
        self.write_notes(&mut out);
        out.key("description", format!("the primary of {} crashes", self.master), "");
        out.key("duration", time(self.duration()), "one failover and one retry");
        let access = Access::new(self);
        self.write_cluster(&mut out);
        denials::write_refusals(self, &access, &mut out);
        out.header("[network]");
        out.key("latency", LATENCY, ASSUMED);
        self.write_sentinels(&mut out);
        denials::write_denials(self, &access, &mut out);
        self.write_replication(&mut out);

        out.header("[[clients]]");
        out.key("kind", CLIENT, ASSUMED);
        out.key("writes_per_second", WRITES_PER_SECOND, ASSUMED);
        out.key("timeout", "1s", ASSUMED);
        out.key("refresh", "100ms", ASSUMED);
        out.header("[[faults]]");
        out.key("kind", "crash", "");
        out.key("target", "primary", "");
        out.key("at", time(CRASH_AT), "");
        out.0
    }

    fn duration(&self) -> Duration {
        let longest = |read: fn(&Sentinel) -> Duration| {
            self.sentinels.iter().map(read).max().unwrap_or_default()
        };
        let retry_after = 2 * longest(|sentinel| sentinel.failover_timeout.value);
        CRASH_AT + longest(|sentinel| sentinel.down_after.value) + retry_after + SETTLING
    }

    fn write_notes(&self, out: &mut Document) {
        out.comment(
            "Flags and values set at run time override config files, and are not seen here.",
        );
        for note in &self.notes {
            let label = if note.is_warning() { "Warning" } else { "Note" };
            out.comment(&format!("{label}: {note}"));
        }
        self.stand_ins().iter().for_each(|stand_in| out.comment(&format!("Assumed: {stand_in}")));
        for guess in self.guesses() {
            out.comment(&format!("Guessed: {} Settle it with {}.", guess.assumed, guess.remedy));
        }
        for conflict in self.conflicts() {
            out.comment(&format!("Conflict: {}", conflict.explanation));
            conflict.lines.iter().for_each(|line| out.comment(&format!("  {line}")));
        }
        out.0.push('\n');
    }

    fn write_cluster(&self, out: &mut Document) {
        let source =
            |is_unknown, known| if is_unknown { "assumed: none are listed" } else { known };
        out.header("[cluster]");
        let replicas = source(self.unknown.replicas, "known-replica lines and the nodes' files");
        out.key("replicas", self.nodes.len() as i64 - 1, replicas);
        let watchers =
            source(self.unknown.peers, "known-sentinel lines and the files' own Sentinels");
        out.key("watchers", self.sentinels.len() as i64, watchers);
        if self.dead_sentinels > 0 {
            out.key("watchers_down", self.dead_sentinels as i64, ASSUMED);
        }
        out.list("priorities", self.per_node(|node| node.priority.clone()));
        out.key("data_size", DATA_SIZE, ASSUMED);
        out.each("persistence", self.per_node(Node::persistence));

        if let Some(longest) = self.snapshot_interval(WRITES_PER_SECOND.into()) {
            let is_longest =
                |n: &&Node| n.snapshot_interval(WRITES_PER_SECOND.into()) == Some(longest);
            let node = self.nodes_with(Persistence::Snapshot).find(is_longest);
            let rules = match node.and_then(|node| node.save.line.as_ref()) {
                Some(line) => format!("the save rules that end with {line}"),
                None => "default".to_owned(),
            };
            let source = format!("{rules}, at an assumed {WRITES_PER_SECOND} writes/s");
            out.key("snapshot_interval", time(longest), &source);
        }
        let policies = self.nodes_with(Persistence::Log).map(|node| &node.fsync);
        if let Some(fsync) = policies.max_by_key(|fsync| fsync.value.interval()) {
            let entry = Entry::new(time(fsync.value.interval()), &fsync.line, false);
            out.key("log_sync_interval", entry.value, &entry.source);
        }

        write_hosts(out, "node_hosts", self.nodes.iter().map(|n| (n.host, n.address.is_some())));
        let watchers = self.sentinels.iter().map(|s| (s.host, s.address.is_some()));
        write_hosts(out, "watcher_hosts", watchers);
    }

    fn write_sentinels(&self, out: &mut Document) {
        out.header("[detector]");
        out.key("kind", "timeout", "");
        out.each("down_after", self.per_sentinel(|sentinel| &sentinel.down_after));
        out.header("[elector]");
        out.key("kind", "sentinel", "");
        out.each("quorum", self.per_sentinel(|sentinel| &sentinel.quorum));
        out.each("failover_timeout", self.per_sentinel(|sentinel| &sentinel.failover_timeout));
        out.each("parallel_syncs", self.per_sentinel(|sentinel| &sentinel.parallel_syncs));
        out.each("reboot_down_after", self.per_sentinel(|sentinel| &sentinel.reboot_down_after));
    }

    fn write_replication(&self, out: &mut Document) {
        out.header("[standby]");
        out.key("kind", "hot", "");
        for (key, entries) in [
            ("full_sync_delay", self.per_node(Node::full_sync_delay)),
            ("backlog", self.per_node(|node| node.backlog.clone())),
            ("link_timeout", self.per_node(|node| node.link_timeout.clone())),
        ] {
            // These keys take one value, so the primary's stands for all.
            if distinct(entries.iter().map(|entry| &entry.value)).len() > 1 {
                let source = format!("{}; the primary's, as the nodes differ", entries[0].source);
                out.key(key, entries[0].value.clone(), &source);
            } else {
                out.each(key, entries);
            }
        }
        for line in distinct(self.nodes.iter().flat_map(|node| &node.unsimulated)) {
            out.comment(&format!("Not simulated: {line}"));
        }

        out.header("[write_guard]");
        out.each("min_replicas", self.per_node(|node| node.min_replicas.clone()));
        out.each("max_lag", self.per_node(|node| node.max_lag.clone()));
    }

    fn per_node<T: ToToml>(&self, read: fn(&Node) -> Setting<T>) -> Vec<Entry> {
        self.nodes.iter().map(|node| entry(&read(node), node.file.is_none())).collect()
    }

    fn per_sentinel<T: ToToml>(&self, read: fn(&Sentinel) -> &Setting<T>) -> Vec<Entry> {
        self.sentinels.iter().map(|s| entry(read(s), s.file.is_none())).collect()
    }
}

fn entry<T: ToToml>(setting: &Setting<T>, is_assumed: bool) -> Entry {
    Entry::new(setting.value.to_toml(), &setting.line, is_assumed)
}

/// Writes hosts, each with whether its address is known, unless process k is on host k throughout.
fn write_hosts(out: &mut Document, key: &str, hosts: impl Iterator<Item = (usize, bool)> + Clone) {
    if hosts.clone().zip(1..).any(|((host, _), usual)| host != usual) {
        let entry = |(host, is_known)| Entry {
            value: format!("host-{host}").into(),
            source: if is_known { "by address" } else { ASSUMED }.to_owned(),
        };
        out.list(key, hosts.map(entry).collect());
    }
}

/// How a setting's value is spelt in a scenario.
trait ToToml {
    fn to_toml(&self) -> Value;
}

impl ToToml for u32 {
    fn to_toml(&self) -> Value {
        (*self).into()
    }
}

impl ToToml for u64 {
    fn to_toml(&self) -> Value {
        i64::try_from(*self).unwrap_or(i64::MAX).into()
    }
}

impl ToToml for Duration {
    fn to_toml(&self) -> Value {
        time(*self).into()
    }
}

impl ToToml for Persistence {
    fn to_toml(&self) -> Value {
        match self {
            Self::None => "none",
            Self::Snapshot => "snapshot",
            Self::Log => "log",
        }
        .into()
    }
}
