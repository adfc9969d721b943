//! What an operator makes of its resource.

use failsim_cluster::Storage;
use failsim_core::{MAX_MEMBERS, Time};
use failsim_platform::{Error, Resource, Spread};
use failsim_system::{Note, Sourced};

use crate::cluster::{Cluster, Platform, Supervisor};
use crate::containers::machines::loosely_spread;
use crate::documents::{Documents, NodeDocuments};
use crate::reader::source_line;
use crate::version::Version;
use crate::yaml::Yaml;

pub(super) struct Plan {
    pub(super) platform: Platform,
    /// The live settings, which the operator keeps in step with the resource.
    pub(super) settings: Yaml,
    /// The file of each node.
    pub(super) config: Yaml,
    pub(super) count: i64,
    pub(super) over_hosts: Spread,
    pub(super) grace_period: Time,
    pub(super) version: Option<Version>,
    pub(super) notes: Vec<Note>,
}

impl Plan {
    pub(super) fn cluster(
        mut self,
        resource: &Resource,
        beside: &Documents,
    ) -> Result<Cluster, Error> {
        let Resource { kind, name, place, .. } = resource;
        let count = usize::try_from(self.count).ok().filter(|it| (1..=MAX_MEMBERS).contains(it));
        let count = count.ok_or_else(|| {
            Error::at(
                place,
                format!(
                    "this cluster has {} instances; give it from 1 to {MAX_MEMBERS}",
                    self.count
                ),
            )
        })?;
        let line = source_line(place, &format!("{kind} {name}"));
        self.notes.extend(loosely_spread(self.over_hosts, &line).filter(|_| count > 1));
        if beside.live.is_some() {
            let message = "the live settings that were given are played in place of this resource's. \
                The operator may write over them";
            self.notes.push(Note::warning(&line, message));
        }
        let node = |number| NodeDocuments {
            config: Some(self.config.clone()),
            name: Some(format!("{name}-{number}")),
            ..NodeDocuments::default()
        };
        let cluster = Cluster::of(&Documents {
            nodes: (0..count).map(node).collect(),
            has_all_nodes: true,
            live: beside.live.clone().or(Some(self.settings)),
            scope: Some(name.clone()),
            version: beside.version.or(self.version),
            notes: [beside.notes.clone(), self.notes].concat(),
            ..beside.clone()
        })?;
        let supervisor = Supervisor {
            storage: Some(Sourced::at(Storage::Lasting, &line)),
            grace_period: Some(Sourced::at(self.grace_period, &line)),
        };
        Ok(Cluster { platform: self.platform, supervisor, ..cluster })
    }
}
