//! Writes a deployment as a scenario file.

use failsim_cluster::{Persistence, keys as cluster};
use failsim_core::{Family, Time};
use failsim_standbys::keys as standby;
use failsim_system::{Assumptions, Entry, ScenarioFile};

use crate::access::Access;
use crate::denials;
use crate::deployment::RedisDeployment;
use crate::distinct::distinct;
use crate::mapping::{self, MAPPINGS, Mapping};
use crate::member::Member;
use crate::node::NodeConfig;

/// The strategies that model Redis under Sentinel.
pub const STRATEGIES: [(Family, &str); 3] = [ELECTOR, DETECTOR, STANDBY];
/// The `cluster.database` that has the rules of Redis. It is the default, so no scenario names it.
pub const DATABASE: &str = "redis";
const ELECTOR: (Family, &str) = (Family::Elector, "sentinel");
const DETECTOR: (Family, &str) = (Family::Detector, "timeout");
const STANDBY: (Family, &str) = (Family::Standby, "hot");
const OF_THE_PRIMARY: &str = "the primary's, as the nodes differ";

impl RedisDeployment {
    /// A commented TOML scenario in which the primary crashes. Every effective value is a live
    /// line, and its comment gives the config line that set it, or says "default" or "assumed".
    pub fn scenario(&self) -> String {
        self.scenario_file().finish(&Assumptions::default())
    }

    /// The same without the general assumptions.
    pub fn scenario_file(&self) -> ScenarioFile {
        let mut file = self.bare_scenario_file();
        self.write_notes(&mut file);
        file
    }

    /// The same without the notes, guesses and conflicts, which look at every pair of processes.
    pub fn bare_scenario_file(&self) -> ScenarioFile {
        let mut file = ScenarioFile::new(&self.master, self.failover_time());
        if self.observed.is_some() {
            file.mark_as_running();
        }
        self.write_cluster(&mut file);
        self.write_supervisor(&mut file);
        for (family, name) in [DETECTOR, ELECTOR, STANDBY] {
            file.strategy(family, name);
        }
        for mapping in MAPPINGS.into_iter().filter(Mapping::is_for_sentinels) {
            file.each(mapping.setting.key, self.entries(mapping));
        }
        self.write_replication(&mut file);
        let access = Access::new(self);
        denials::write_refusals(self, &access, &mut file);
        denials::write_denials(self, &access, &mut file);
        file
    }

    /// After a failed attempt, Sentinel waits twice `failover-timeout`.
    fn failover_time(&self) -> Time {
        let down_after = self.sentinels.iter().map(|sentinel| sentinel.down_after.value);
        let timeouts = self.sentinels.iter().map(|sentinel| sentinel.failover_timeout.value);
        down_after.fold(Time::ZERO, Time::max) + timeouts.fold(Time::ZERO, Time::max) * 2
    }

    fn write_notes(&self, file: &mut ScenarioFile) {
        for note in &self.notes {
            file.preface(&format!("{}: {note}", note.label()));
        }
        for stand_in in self.stand_ins() {
            file.preface(&format!("Assumed: {stand_in}"));
        }
        for guess in self.guesses() {
            file.preface(&format!(
                "Guessed: {} Settle it with {}.",
                guess.assumed, guess.settled_by
            ));
        }
        for conflict in self.conflicts() {
            file.preface(&format!("Conflict: {}", conflict.explanation));
            conflict.lines.iter().for_each(|line| file.preface(&format!("  {line}")));
        }
    }

    fn write_cluster(&self, file: &mut ScenarioFile) {
        let count = |count: usize, is_unknown, known| {
            let known = match &self.observed {
                Some(_) => "as the servers count them",
                None if !self.hosting.homes.is_empty() => "the containers, and any known-* lines",
                None if self.has_inventory => "the inventory, and any known-* lines",
                None => known,
            };
            Entry::new(count, if is_unknown { "assumed: none are listed" } else { known })
        };
        let listed = "known-replica lines and the nodes' files";
        file.key(
            cluster::REPLICAS.path(),
            count(self.nodes.len() - 1, self.unknown.replicas, listed),
        );
        let listed = "known-sentinel lines and the files' own Sentinels";
        file.key(cluster::WATCHERS.path(), count(self.sentinels.len(), self.unknown.peers, listed));
        if self.dead_sentinels > 0 {
            let source = if self.observed.is_some() { "see the warnings above" } else { "assumed" };
            file.key(cluster::WATCHERS_DOWN.path(), Entry::new(self.dead_sentinels, source));
        }
        file.list(mapping::PRIORITY.setting.key, self.entries(mapping::PRIORITY));
        self.write_persistence(file);
        self.write_hosts(file, cluster::NODE_HOSTS.path(), self.all_nodes());
        self.write_hosts(file, cluster::WATCHER_HOSTS.path(), self.all_sentinels());
        for host in self.members().map(|member| self.host(member)) {
            if let Some(zone) = self.zones.of(host) {
                file.zone(zone, &host_name(host));
            }
        }
    }

    fn write_persistence(&self, file: &mut ScenarioFile) {
        file.each(mapping::PERSISTENCE.setting.key, self.entries(mapping::PERSISTENCE));
        let rate = self.writes_per_second;
        if let Some(longest) = self.snapshot_interval(rate) {
            let is_longest = |node: &&NodeConfig| node.snapshot_interval(rate) == Some(longest);
            let node = self.nodes_with(Persistence::Snapshot).find(is_longest);
            let rules = match node.and_then(|node| node.save.line.as_ref()) {
                Some(line) => format!("the save rules that end with {line}"),
                None => "default".to_owned(),
            };
            let is_measured = self.measurements().writes_per_second == Some(rate);
            let source = format!(
                "{rules}, at {} {rate} writes/s",
                if is_measured { "a measured" } else { "an assumed" }
            );
            file.key(cluster::SNAPSHOT_INTERVAL.path(), Entry::new(longest, source));
        }
        // What a node that can never be the primary forgets, it gets back.
        let heirs = self.nodes[1..].iter().filter(|node| node.priority.value > 0);
        let on_sigterm = self.nodes[..1].iter().chain(heirs).map(|node| &node.on_sigterm);
        if let Some(least) = on_sigterm.min_by_key(|steps| steps.value.saves) {
            let entry = Entry::from_line(least.value.saves, least.line.as_ref());
            file.key(cluster::SAVE_ON_SHUTDOWN.path(), entry);
        }
        let saver = self.nodes.iter().find(|node| !node.save.value.is_empty());
        let rules = saver.unwrap_or(&self.nodes[0]).save.line.as_ref();
        file.key(cluster::SNAPSHOT_BESIDE_LOG.path(), Entry::from_line(saver.is_some(), rules));
        let policies = self.nodes_with(Persistence::Log).map(|node| &node.fsync);
        if let Some(fsync) = policies.max_by_key(|fsync| fsync.value.interval()) {
            let entry = Entry::from_line(fsync.value.interval(), fsync.line.as_ref());
            file.key(cluster::LOG_SYNC_INTERVAL.path(), entry);
        }
    }

    /// Writes the hosts of some processes, unless process k is on host k throughout.
    fn write_hosts(
        &self,
        file: &mut ScenarioFile,
        key: &'static str,
        members: impl Iterator<Item = Member> + Clone,
    ) {
        let entry = |member| {
            let host = host_name(self.host(member));
            match self.address(member) {
                Some(_) => Entry::new(host, "by address"),
                None => Entry::assumed(host),
            }
        };
        if members.clone().any(|member| self.host(member) != member.index() + 1) {
            file.list(key, members.map(entry).collect());
        }
    }

    fn write_replication(&self, file: &mut ScenarioFile) {
        for mapping in [
            mapping::FULL_SYNC_DELAY,
            mapping::BACKLOG,
            mapping::LINK_TIMEOUT,
            mapping::SHUTDOWN_TIMEOUT,
        ] {
            let values = mapping.configured(self).into_iter().map(|(_, own)| own.value);
            let mut entries = self.entries(mapping);
            // These keys take one value, so the primary's stands for all.
            if distinct(values).len() > 1 {
                let primary = entries.swap_remove(0).with_remark(OF_THE_PRIMARY);
                file.key(mapping.setting.key, primary);
            } else {
                file.each(mapping.setting.key, entries);
            }
        }
        self.write_buffer_limits(file);
        for line in distinct(self.nodes.iter().flat_map(|node| &node.unsimulated)) {
            file.comment(Family::Standby, &format!("Not simulated: {line}"));
        }
        for mapping in [mapping::MIN_REPLICAS, mapping::MAX_LAG] {
            file.each(mapping.setting.key, self.entries(mapping));
        }
    }

    /// One directive sets all three keys, so they have no [`Mapping`].
    fn write_buffer_limits(&self, file: &mut ScenarioFile) {
        let limits = |node: &NodeConfig| (node.buffer_limit.value, node.soft_buffer_limit.value);
        let ((hard, (soft, patience)), line) =
            (limits(&self.nodes[0]), self.nodes[0].buffer_limit.line.as_ref());
        let do_differ = distinct(self.nodes.iter().map(limits)).len() > 1;
        for (key, entry) in [
            (standby::BUFFER_LIMIT.path(), Entry::from_line(hard, line)),
            (standby::SOFT_BUFFER_LIMIT.path(), Entry::from_line(soft, line)),
            (standby::SOFT_BUFFER_TIME.path(), Entry::from_line(patience, line)),
        ] {
            file.key(key, if do_differ { entry.with_remark(OF_THE_PRIMARY) } else { entry });
        }
    }

    /// Each process's value of a key, with the line that set it.
    fn entries(&self, mapping: Mapping) -> Vec<Entry> {
        let configured = mapping.configured(self).into_iter();
        let entries = configured.map(|(member, own)| match (&own.line, self.file(member)) {
            (Some(line), None) => Entry::borrowed(own.value, line),
            (line, _) => Entry::from_line(own.value, line.as_ref()),
        });
        entries.collect()
    }
}

fn host_name(number: usize) -> String {
    format!("host-{number}")
}
