//! Writes a cluster as a scenario file.

use failsim_cluster::keys as cluster;
use failsim_core::{Family, Time};
use failsim_elector_patroni::{NAME, SynchronousMode, Timers};
use failsim_standbys::keys as standby;
use failsim_system::{Entry, ScenarioFile, Sourced};
use serde::Serialize;

use crate::cluster::{Cluster, Origin, Supervisor};
use crate::node::NodeConfig;

/// The priority of the nodes that are least preferred. A scenario prefers lower numbers.
const LAST_PRIORITY: usize = 100;

fn entry<T: Serialize>(own: &Sourced<T>) -> Entry {
    Entry::from_line(&own.value, own.line.as_ref())
}

impl Cluster {
    /// A scenario in which the primary crashes. Every effective value is a live line, and its
    /// comment gives the line that set it, or says "default" or "assumed".
    pub fn scenario(&self) -> ScenarioFile {
        let Timers { ttl, loop_wait, retry_timeout } = self.timers();
        let mut file = ScenarioFile::new(self.name(), ttl + (loop_wait + retry_timeout) * 2);
        if self.origin == Origin::Running {
            file.mark_as_running();
        }
        for note in self.all_notes() {
            file.preface(&format!("{}: {note}", note.label()));
        }
        self.write_cluster(&mut file);
        self.write_supervisor(&mut file);
        file.strategy(Family::Elector, NAME);
        self.write_timers(&mut file);
        self.write_settings(&mut file);
        self.write_nodes(&mut file);
        file.strategy(Family::Standby, "hot");
        let timeouts = self.nodes.iter().map(|node| self.postgres(node).wal_sender_timeout);
        // The key takes one value.
        if let Some(longest) = timeouts.rev().max_by_key(|timeout| timeout.value) {
            file.key(standby::LINK_TIMEOUT.path(), entry(&longest));
        }
        file
    }

    fn write_cluster(&self, file: &mut ScenarioFile) {
        let source = if self.unknown.nodes { "assumed" } else { "the nodes besides the primary" };
        file.key(cluster::REPLICAS.path(), Entry::new(self.nodes.len() - 1, source));
        let hosts = self.hosts();
        let node_host = |(host, node): (&String, &NodeConfig)| match (&node.name, &node.host) {
            (Some(name), Some(machine)) if name != machine => {
                Entry::new(host, format!("{name} on {machine}"))
            }
            (Some(known), _) | (_, Some(known)) => Entry::new(host, known),
            (None, None) => Entry::assumed(host),
        };
        file.list(
            cluster::NODE_HOSTS.path(),
            hosts.nodes.iter().zip(&self.nodes).map(node_host).collect(),
        );
        let kind = self.store.kind.value;
        let store_host = |(index, host)| match self.store.members.get(index) {
            _ if !kind.is_etcd() => Entry::new(host, format!("stands for {}", kind.title())),
            Some(Some(machine)) => Entry::new(host, format!("etcd on {machine}")),
            _ => Entry::assumed(host),
        };
        file.list("cluster.store_hosts", hosts.store.iter().enumerate().map(store_host).collect());
        file.list(
            cluster::PRIORITIES.path(),
            self.nodes.iter().map(|node| self.priority(node)).collect(),
        );
        for host in hosts.nodes.iter().chain(&hosts.store) {
            if let Some(zone) = self.zones.get(host) {
                file.zone(zone, host);
            }
        }
    }

    /// Only the order of priorities counts, and a scenario's runs the other way.
    fn priority(&self, NodeConfig { tags, .. }: &NodeConfig) -> Entry {
        if tags.nofailover.value {
            return Entry::from_line(0, tags.nofailover.line.as_ref());
        }
        let others =
            self.nodes.iter().map(|node| &node.tags).filter(|other| !other.nofailover.value);
        let below =
            others.filter(|other| other.failover_priority.value < tags.failover_priority.value);
        Entry::from_line(LAST_PRIORITY - below.count(), tags.failover_priority.line.as_ref())
    }

    fn write_supervisor(&self, file: &mut ScenarioFile) {
        let Supervisor { storage, grace_period } = &self.supervisor;
        for (key, entry) in [
            (cluster::STORAGE.path(), storage.as_ref().map(entry)),
            (cluster::GRACE_PERIOD.path(), grace_period.as_ref().map(entry)),
        ] {
            entry.into_iter().for_each(|entry| file.key(key, entry));
        }
    }

    fn write_timers(&self, file: &mut ScenarioFile) {
        let (settings, used) = (&self.settings, self.timers());
        for (key, written, used) in [
            ("elector.ttl", &settings.ttl, used.ttl),
            ("elector.loop_wait", &settings.loop_wait, used.loop_wait),
            ("elector.retry_timeout", &settings.retry_timeout, used.retry_timeout),
        ] {
            let entry = Entry::from_line(used, written.line.as_ref());
            file.key(
                key,
                if used == written.value {
                    entry
                } else {
                    entry.with_remark("adjusted by Patroni")
                },
            );
        }
        let source =
            self.version.map_or("assumed: a current Patroni".into(), |it| format!("Patroni {it}"));
        file.key("elector.adjusts_timers", Entry::new(self.adjusts_timers(), source));
    }

    fn write_settings(&self, file: &mut ScenarioFile) {
        let settings = &self.settings;
        let (lag, mode) = (&settings.maximum_lag_on_failover, &settings.synchronous_mode);
        let mode = match mode.value {
            SynchronousMode::Quorum => entry(mode),
            _ => Entry::from_line(settings.is_synchronous(), mode.line.as_ref()),
        };
        for (key, entry) in [
            ("elector.primary_start_timeout", entry(&settings.primary_start_timeout)),
            ("elector.primary_stop_timeout", entry(&settings.primary_stop_timeout)),
            ("elector.maximum_lag_on_failover", Entry::from_line(lag.value.0, lag.line.as_ref())),
            ("elector.synchronous_mode", mode),
            ("elector.synchronous_mode_strict", entry(&settings.synchronous_mode_strict)),
            ("elector.synchronous_node_count", entry(&settings.synchronous_node_count)),
            ("elector.failsafe_mode", entry(&settings.failsafe_mode)),
            ("elector.check_timeline", entry(&settings.check_timeline)),
            ("elector.pause", entry(&settings.pause)),
        ] {
            file.key(key, entry);
        }
    }

    fn write_nodes(&self, file: &mut ScenarioFile) {
        let ttl: Time = self.timers().ttl;
        let mut each = |key, entry: &dyn Fn(&NodeConfig) -> Entry| {
            file.each(key, self.nodes.iter().map(entry).collect())
        };
        each("elector.use_pg_rewind", &|node| entry(&self.postgres(node).use_pg_rewind));
        each("elector.remove_data_directory_on_diverged_timelines", &|node| {
            entry(&self.postgres(node).remove_data_directory_on_diverged_timelines)
        });
        each("elector.nosync", &|node| entry(&node.tags.nosync));
        each("elector.watchdog", &|NodeConfig { watchdog, .. }| {
            Entry::from_line(watchdog.is_armed(), watchdog.mode.line.as_ref())
        });
        each("elector.safety_margin", &|NodeConfig { watchdog, .. }| {
            Entry::from_line(ttl - watchdog.timeout(ttl), watchdog.safety_margin.line.as_ref())
        });
    }
}
