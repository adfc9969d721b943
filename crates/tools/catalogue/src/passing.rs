//! The faults as a year brings them: to any node or zone, and for a length that is drawn.

use failsim_cluster::keys as cluster_keys;
use failsim_core::{
    FaultKind, FaultSettings, Key, Node, Process, Scenario, ScenarioError, Selector, Set, Time,
    keys,
};
use failsim_system::Assumptions;

use crate::base::BaseScenario;
use crate::cluster::Cluster;
use crate::fault::{Failure, Fault};
use crate::fault_scenario::{FaultScenario, aftermath};
use crate::profile::{Profiles, keep_distinct};

/// Lengths stay text until the scenario is checked, since they may count its rounds.
const DRAWN_LENGTHS: Key<Vec<String>> = Key::new("faults.0.lasts");
/// How often a replica is lost, to learn whether writes depend on it.
const TRIALS: u64 = 3;

impl Fault {
    /// The scenario in which it strikes `victim` in place of the primary, and passes after one of
    /// these `lengths`. Errors in those blame `flag`.
    ///
    /// # Errors
    /// If the document has no room for its keys.
    pub fn passing(
        &self,
        cluster: &Cluster,
        base: &BaseScenario,
        victim: Process,
        (lengths, flag): (&[String], &str),
    ) -> Result<FaultScenario, ScenarioError> {
        let mut faults = self.faults_of_node(cluster, base, victim);
        // A delay of restarts that somebody has chosen holds even the shortest crash down.
        if matches!(self.failure, Failure::Restart(_))
            && cluster.restart_time > Assumptions::default().restart_time
        {
            let lasts = vec![cluster.restart_time.into()];
            faults.push(FaultSettings { lasts, ..faults[0].clone() });
        }
        let mut scenario = self.scenario_with(cluster, base, victim)?;
        let (document, origin) = (&mut scenario.document, &format!("the fault {}", self.name));
        document.put(keys::FAULTS, faults, origin)?;
        document.put(DRAWN_LENGTHS, lengths.to_vec(), flag)?;
        document.put(cluster_keys::AFTERMATH, aftermath(base).min(Time::LIMIT), origin)?;
        document.put(keys::DURATION, Time::LIMIT, origin)?;
        Ok(FaultScenario { duration: Time::LIMIT, ..scenario })
    }

    /// Each distinct replica that it could strike, with the number of those like it. A replica is
    /// left out if writes go on without a break when it is lost for good.
    ///
    /// # Errors
    /// If the loss of a replica makes no valid scenario.
    pub fn needed_replicas(
        &self,
        cluster: &Cluster,
        base: &BaseScenario,
    ) -> Result<Vec<(Process, usize)>, ScenarioError> {
        let (layout, profiles) = (base.scenario.layout(), Profiles::new(base));
        let nodes = Set::<Node>::first(base.plan().nodes.len());
        let mut nodes: Vec<_> = nodes.iter().map(Process::from).collect();
        let strikes_host = !matches!(self.failure, Failure::Restart(_) | Failure::Stall(_));
        if strikes_host {
            keep_distinct(&mut nodes, |&node| layout.host(node));
        }
        let failure = if strikes_host { Failure::SilenceHost } else { Failure::Kill };
        let loss = Fault { name: self.name, failure };
        let mut needed = Vec::new();
        for (replica, count) in alike(&nodes[1..], |node| profiles.of_host(node)) {
            let mut faults = loss.faults_of_node(cluster, base, replica);
            // Silence is the harder case: a process that is killed closes its connections.
            faults[0].kind = FaultKind::PowerOff;
            let mut document = loss.scenario_with(cluster, base, replica)?.document;
            document.put(keys::FAULTS, faults, "the loss of a replica")?;
            let mut simulator = Scenario::new(&document)?.simulator();
            if (0..TRIALS).any(|seed| simulator.run(seed).unavailable > Time::ZERO) {
                needed.push((replica, count));
            }
        }
        Ok(needed)
    }

    /// The scenario of this fault of zones in each distinct zone, with the number of those like it.
    ///
    /// # Errors
    /// If the document has no room for its keys.
    pub fn in_each_zone(
        &self,
        cluster: &Cluster,
        base: &BaseScenario,
    ) -> Result<Vec<(FaultScenario, usize)>, ScenarioError> {
        let profiles = Profiles::new(base);
        let zones = alike(&self.victims(base), |victim| profiles.of_zone(victim)).into_iter();
        zones
            .map(|(victim, count)| Ok((self.scenario_with(cluster, base, victim)?, count)))
            .collect()
    }

    /// Its faults, with `victim` and its host in place of the primary and its host.
    fn faults_of_node(
        &self,
        cluster: &Cluster,
        base: &BaseScenario,
        victim: Process,
    ) -> Vec<FaultSettings> {
        let (mut faults, layout) = (self.faults(cluster, base, victim), base.scenario.layout());
        if victim != Node::default().into() {
            for target in faults.iter_mut().flat_map(|fault| &mut fault.target) {
                match target {
                    Selector::Primary => *target = Selector::Named(layout.name(victim)),
                    Selector::PrimaryHost => *target = Selector::Named(layout.host(victim).into()),
                    _ => {}
                }
            }
        }
        faults
    }
}

/// The first of each set of processes that share a profile, with the size of that set.
fn alike(processes: &[Process], profile: impl Fn(Process) -> String) -> Vec<(Process, usize)> {
    let mut sets: Vec<(String, Process, usize)> = Vec::new();
    for &process in processes {
        let own = profile(process);
        match sets.iter_mut().find(|(known, ..)| *known == own) {
            Some((_, _, count)) => *count += 1,
            None => sets.push((own, process, 1)),
        }
    }
    sets.into_iter().map(|(_, process, count)| (process, count)).collect()
}
