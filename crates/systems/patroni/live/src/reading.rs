//! Makes a cluster of the replies.

use failsim_patroni_config::{Cluster, Documents, Member, Origin, Version, Yaml};
use failsim_remote::Environment;
use failsim_shell::Place;
use failsim_system::{Note, Severity, Sources, printable};
use serde_json::Value;

use crate::error::Error;
use crate::survey::{Replies, survey};

/// The states of a member that takes part in a failover.
const RUNNING: [&str; 3] = ["running", "streaming", "in archive recovery"];

/// The flags of `/patroni` under which a cluster does not behave as a settled one does.
const ALARMS: [(&str, &str); 3] = [
    (
        "watchdog_failed",
        "requires a watchdog and has none, so it cannot lead. It is played as if it could",
    ),
    (
        "failsafe_mode_is_active",
        "is in failsafe mode, since the store is away. The store is played as running",
    ),
    (
        "pending_restart",
        "waits for a restart, so some parameters of PostgreSQL are not yet in force",
    ),
];

/// The cluster at the one address in `sources`, which must be called `name` if that is given.
///
/// # Errors
/// If it cannot be asked, or more is named beside it than its own plain files.
pub fn read(
    sources: &Sources,
    name: Option<&str>,
    version: Option<Version>,
    environment: Environment,
) -> Result<Cluster, Error> {
    let mut files = Documents::of_files(sources, name)?;
    let is_plain = sources.workloads.is_empty() && sources.resources.is_empty();
    let ([url], Some(beside), [], true) =
        (&sources.addresses[..], files.pop(), &files[..], is_plain)
    else {
        return Err(Error::Sources(
            "give one address, and beside it at most that cluster's patroni.yml files and haproxy.cfg",
        ));
    };
    let replies = survey(url, environment)?;
    let cluster = replies.cluster(&Documents { version, ..beside })?;
    let wanted = [name, cluster.scope.as_deref()];
    if replies.scope().is_some_and(|own| wanted.iter().flatten().any(|it| *it != printable(own))) {
        return Err(Error::Sources(
            "the cluster at that address has another scope than --scope or the files; check the address",
        ));
    }
    Ok(cluster)
}

impl Replies {
    /// The cluster. Its nodes' files and those of a load balancer may be given `beside`.
    ///
    /// # Errors
    /// If it has no member, or a value is beyond what can be simulated.
    pub fn cluster(&self, beside: &Documents) -> Result<Cluster, Error> {
        if self.members().is_empty() {
            let (cause, remedy) =
                ("it lists no member".into(), "try again when Patroni has joined".into());
            return Err(Error::Server { url: format!("{}/cluster", self.url), cause, remedy });
        }
        let versions: Vec<Version> = self
            .statuses
            .iter()
            .flatten()
            .filter_map(|it| it["patroni"]["version"].as_str()?.parse().ok())
            .collect();
        let mut cluster = Cluster::of(&Documents {
            live: Some(self.yaml("/config", &self.config)),
            members: self.members().iter().map(|member| self.member(member)).collect(),
            scope: self.scope().map(str::to_owned),
            version: beside.version.or(versions.iter().min().copied()),
            notes: [beside.notes.clone(), self.notes(&versions, beside)].concat(),
            ..beside.clone()
        })?;
        cluster.origin = Origin::Running;
        Ok(cluster)
    }

    /// Older releases give it only in `/patroni`.
    fn scope(&self) -> Option<&str> {
        let own = self.statuses.iter().flatten().map(|status| &status["patroni"]);
        [&self.cluster].into_iter().chain(own).find_map(|it| it["scope"].as_str())
    }

    fn members(&self) -> &[Value] {
        self.cluster["members"].as_array().map_or(&[], Vec::as_slice)
    }

    fn yaml(&self, path: &str, value: &Value) -> Yaml {
        let place = Place { file: format!("{}{path}", self.url).into(), line: 0 };
        Yaml::of_json(value, "", &|_| place.clone())
    }

    fn member(&self, member: &Value) -> Member {
        let mut own =
            Member { is_leader: is_leader(member), ..Member::of(&self.yaml("/cluster", member)) };
        if own.address.is_empty() {
            own.address = member["api_url"].as_str().unwrap_or_default().into();
        }
        own
    }

    fn notes(&self, versions: &[Version], beside: &Documents) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut note =
            |severity, message: String| notes.push(Note::new(severity, printable(&message)));
        for (member, status) in self.members().iter().zip(&self.statuses) {
            let name = member["name"].as_str().unwrap_or("a member");
            if !member["state"].as_str().is_some_and(|state| RUNNING.contains(&state)) {
                note(
                    Severity::Unjudged,
                    format!(
                        "PostgreSQL is not running on {name}, and is played as running. Ask again when it is"
                    ),
                );
            }
            match status {
                Err(why) => note(
                    Severity::Warning,
                    format!(
                        "{name} cannot be asked: {why}. It is taken to be as /cluster lists it, with the others' release"
                    ),
                ),
                Ok(status) => {
                    for (key, message) in ALARMS.iter().filter(|(key, _)| status[key] == true) {
                        let is_mild = *key == "pending_restart";
                        note(
                            if is_mild { Severity::Warning } else { Severity::Unjudged },
                            format!("{name} {message}"),
                        );
                    }
                }
            }
        }
        match self.members().iter().position(is_leader) {
            None => note(
                Severity::Unjudged,
                "the cluster has no leader just now. It is played as if the first member led"
                    .into(),
            ),
            Some(at) => {
                for name in self.not_streaming_from(at) {
                    note(
                        Severity::Unjudged,
                        format!(
                            "{name} does not stream from the leader, and is played as if it did"
                        ),
                    );
                }
            }
        }
        if versions.iter().min() != versions.iter().max() {
            note(
                Severity::Warning,
                "the members run different releases of Patroni. The oldest is played".into(),
            );
        }
        if beside.nodes.is_empty() {
            note(Severity::Warning, "the REST API shows neither the store nor the watchdog, so etcd and no watchdog are assumed. Name a patroni.yml too".into());
        }
        note(Severity::Info, "the REST API shows neither the commits nor the size of the data, so these are not measured".into());
        notes
    }

    /// The running standbys that the leader, if it has answered, has no stream to.
    fn not_streaming_from(&self, leader: usize) -> impl Iterator<Item = &str> {
        let status = self.statuses[leader].as_ref().ok().filter(|it| it["state"] == "running");
        let streams = status.map(|it| it["replication"].as_array().map_or(&[][..], Vec::as_slice));
        let lacks_stream = move |member: &&Value| {
            let is_running = member["state"].as_str().is_some_and(|it| RUNNING.contains(&it));
            // A cascading standby has a note of its own.
            is_running
                && !is_leader(member)
                && member["tags"].get("replicatefrom").is_none()
                && streams.is_some_and(|all| {
                    all.iter().all(|it| it["application_name"] != member["name"])
                })
        };
        self.members().iter().filter(lacks_stream).filter_map(|member| member["name"].as_str())
    }
}

fn is_leader(member: &Value) -> bool {
    ["leader", "standby_leader"].iter().any(|role| member["role"] == *role)
}
