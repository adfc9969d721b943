//! Counts the processes by the hosts that Ansible gives their templates.

use std::collections::BTreeSet;

use failsim_core::MAX_MEMBERS;
use failsim_system::Note;

use crate::config::Config;
use crate::deployment::RedisDeployment;
use crate::sentinel_file::is_sentinel;

/// The hosts of each kind of process, where they are known.
pub(crate) struct Inventory {
    sentinels: Option<BTreeSet<String>>,
    nodes: Option<BTreeSet<String>>,
}

impl Inventory {
    pub(crate) fn of(configs: &[Config]) -> Self {
        let (sentinels, nodes): (Vec<_>, Vec<_>) = configs.iter().partition(|it| is_sentinel(it));
        // The template of the primary, or of the replicas, may not have been given.
        let has_primary = nodes.iter().any(|config| config.last("replicaof").is_none());
        let nodes = hosts(&nodes).filter(|hosts| has_primary && hosts.len() > 1);
        Self { sentinels: hosts(&sentinels), nodes }
    }
}

/// Two templates on one host may be two processes, or two parts of one.
fn hosts(configs: &[&Config]) -> Option<BTreeSet<String>> {
    let lists: Vec<_> = configs.iter().map(|it| it.hosts.clone()).collect::<Option<_>>()?;
    let all = lists.concat();
    let distinct = BTreeSet::from_iter(all.clone());
    (distinct.len() == all.len() && (1..=MAX_MEMBERS).contains(&all.len())).then_some(distinct)
}

impl RedisDeployment {
    /// Replaces the counts that were guessed. An inventory does not say which master a host serves.
    pub(crate) fn count_by(&mut self, Inventory { sentinels, nodes }: &Inventory) {
        if self.unknown.has_bystanders || self.is_on_one_host() {
            return;
        }
        let note = |count, kind| {
            Note::general(format!("the number of {kind}, {count}, is taken from the inventory"))
        };
        if let Some(hosts) =
            nodes.as_ref().filter(|_| self.unknown.replicas && !self.has_other_masters)
        {
            self.resize_replicas(hosts.len() - 1);
            self.has_inventory = true;
            self.notes.push(note(hosts.len(), "data nodes"));
        }
        if let Some(hosts) = sentinels.as_ref().filter(|_| self.unknown.peers) {
            self.resize_sentinels(hosts.len());
            self.has_inventory = true;
            self.notes.push(note(hosts.len(), "Sentinels"));
            if nodes.as_ref().is_some_and(|nodes| nodes.is_disjoint(hosts)) {
                let free = self.nodes.iter().map(|node| node.host).max().unwrap_or(0) + 1;
                self.sentinels.iter_mut().zip(free..).for_each(|(it, host)| it.host = host);
            }
        }
    }
}
