//! The machines on which a platform puts the containers.

use failsim_platform::Spread;
use failsim_system::{Note, SourceLine};

use super::process::Process;

pub(super) struct Machines {
    /// Whether the nodes are in several Compose projects, of which each then has a machine.
    are_projects_apart: bool,
}

impl Machines {
    pub(super) fn new(nodes: &[Process], notes: &mut Vec<Note>) -> Self {
        let (composed, placed): (Vec<&Process>, _) =
            nodes.iter().partition(|node| node.workload.is_on_one_machine());
        let are_projects_apart =
            composed.iter().any(|it| it.workload.scope != composed[0].workload.scope);
        if are_projects_apart {
            notes.push(Note::general("each Compose project is taken to have its own machine; --node-hosts and --store-hosts say otherwise"));
        } else if composed.len() > 1 {
            notes.push(Note::general("Compose starts all containers on one machine; if they run on several, give --node-hosts and --store-hosts"));
        }
        if let Some(node) =
            placed.iter().find(|node| node.workload.host.is_none()).filter(|_| nodes.len() > 1)
        {
            notes.extend(loosely_spread(node.workload.over_hosts, &node.line()));
        }
        Machines { are_projects_apart }
    }

    /// A name for the machine of a process. Each pod is taken to have its own.
    pub(super) fn of(&self, Process { workload, instance, .. }: &Process) -> String {
        match (&workload.host, &workload.scope) {
            (Some(host), _) => host.clone(),
            _ if !workload.is_on_one_machine() => instance.name.clone(),
            (_, Some(project)) if self.are_projects_apart => format!("the machine of {project}"),
            _ => "the Compose machine".into(),
        }
    }
}

/// A warning, unless a rule keeps the nodes apart.
pub(super) fn loosely_spread(over_hosts: Spread, line: &SourceLine) -> Option<Note> {
    let message = "no required rule keeps the nodes apart, so each is only taken to have its own host. \
        If two share one, give --node-hosts";
    (over_hosts != Spread::Required).then(|| Note::warning(line, message))
}
