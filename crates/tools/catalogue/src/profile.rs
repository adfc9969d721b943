//! Tells which processes are interchangeable, so that a fault is played on only one of them.
//!
//! A profile is text that is only compared: two processes with the same one fare the same.

use std::mem::discriminant;

use failsim_core::{Client, Family, Id, Node, Process, Source, Store, Watcher};
use failsim_system::AccessDenial;
use toml::Table;

use crate::base::BaseScenario;

/// The profiles of one scenario's processes.
pub(crate) struct Profiles<'a> {
    base: &'a BaseScenario,
    /// The options of the detector and the elector, where a list has a value for each watcher.
    watcher_options: Vec<Table>,
    refusals: Vec<AccessDenial>,
    /// The member that leads the store, if that sets it apart.
    store_leader: Option<Store>,
}

impl<'a> Profiles<'a> {
    pub(crate) fn new(base: &'a BaseScenario) -> Self {
        let of_nodes = base.plan().settings.cluster.refusals.iter().filter_map(|refusal| {
            AccessDenial::between(&base.scenario, &refusal.by, &refusal.replicas, String::new())
        });
        let of_system =
            base.system.into_iter().flat_map(|system| system.access_denials(&base.scenario));
        let options = [Family::Detector, Family::Elector].map(|family| options(base, family));
        Profiles {
            base,
            watcher_options: options.into_iter().flatten().collect(),
            refusals: of_nodes.chain(of_system).collect(),
            store_leader: Some(Store::default()),
        }
    }

    /// The same for a fault to which the members of the store are all alike.
    pub(crate) fn with_any_store_leader(self) -> Self {
        Profiles { store_leader: None, ..self }
    }

    /// Whatever sets this primary apart from another: its settings, and what falls with its host or
    /// its zone.
    pub(crate) fn of_primary(&self) -> String {
        let standby = options(self.base, Family::Standby);
        format!("{:?}", (self.of_host(Node::default().into()), standby))
    }

    /// Whatever sets the loss of this process with its host apart from that of another.
    pub(crate) fn of_host(&self, process: Process) -> String {
        let layout = self.base.scenario.layout();
        let beside = self.of_servers(&layout.on_host(layout.host(process)));
        format!("{:?}", (self.of_victim(process), beside))
    }

    /// Whatever sets the loss of this process apart from that of another.
    pub(crate) fn of_victim(&self, process: Process) -> String {
        format!("{:?}", (self.of(process), self.of_zone(process)))
    }

    /// The servers in the zone of `process`, and whether the primary and the application are there.
    pub(crate) fn of_zone(&self, process: Process) -> String {
        let layout = self.base.scenario.layout();
        let all = layout.zone(process).map(|zone| layout.in_zone(zone)).unwrap_or_default();
        let has = [Node::default().into(), Client::default().into()].map(|one| all.contains(&one));
        format!("{:?}", (self.of_servers(&all), has))
    }

    fn of_servers(&self, processes: &[Process]) -> Vec<String> {
        let servers = processes.iter().filter(|&&process| self.base.is_running_server(process));
        let mut profiles: Vec<_> = servers.map(|&process| self.of(process)).collect();
        profiles.sort();
        profiles
    }

    fn of(&self, process: Process) -> String {
        let settings = match process {
            Process::Node(node) => self.node_settings(node),
            Process::Watcher(watcher) => self.watcher_settings(watcher),
            Process::Store(member) => {
                format!("leads the store: {}", Some(member) == self.store_leader)
            }
            Process::Client(_) => String::new(),
        };
        format!("{:?}", (settings, self.refusals_of(process)))
    }

    fn node_settings(&self, node: Node) -> String {
        let (plan, own) = (self.base.plan(), &self.base.plan().nodes[node]);
        let can_follow = &plan.settings.cluster.can_follow;
        let can_follow = can_follow.get(node.index()).or(can_follow.first());
        let is_followed = plan.follows == Some(Source::Node(node));
        let guard = (own.min_replicas, own.max_lag);
        let layout = self.base.scenario.layout();
        let mut beside = layout.on_host(layout.host(node.into()));
        beside.retain(|&other| match other {
            Process::Watcher(watcher) => plan.is_supervised && watcher == node.watcher(),
            other => matches!(other, Process::Store(_)),
        });
        let beside = self.of_servers(&beside);
        format!("{:?}", (own.priority, own.persistence, guard, can_follow, is_followed, beside))
    }

    fn watcher_settings(&self, watcher: Watcher) -> String {
        let lists = self.watcher_options.iter().flat_map(Table::values);
        let own = lists.map(|list| list.get(watcher.index()).filter(|own| !own.is_table()));
        format!("{:?}", Vec::from_iter(own))
    }

    /// What a process refuses to how many others, and what is refused to it by which kind of
    /// process.
    fn refusals_of(&self, process: Process) -> Vec<String> {
        let part = |AccessDenial { by, to, what }: &AccessDenial| {
            if to.contains(&process) {
                let is_primary = *by == Node::default().into();
                return Some(format!("{what} by {:?}", (discriminant(by), is_primary)));
            }
            (*by == process).then(|| format!("{what} to {}", to.len()))
        };
        let mut parts: Vec<_> = self.refusals.iter().filter_map(part).collect();
        parts.sort();
        parts
    }
}

/// The options that a scenario states for a strategy of any kind.
fn options(base: &BaseScenario, family: Family) -> Option<Table> {
    base.document.get(family.key())
}

/// Keeps the first of the items that share a profile.
pub(crate) fn keep_distinct<T, P: Ord>(items: &mut Vec<T>, profile: impl Fn(&T) -> P) {
    let mut seen = std::collections::BTreeSet::new();
    items.retain(|item| seen.insert(profile(item)));
}
