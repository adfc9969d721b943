//! What Patroni would be given, and the cluster that it makes of that.

use failsim_core::MAX_MEMBERS;
use failsim_platform::Error;
use failsim_shell::{Place, Text};
use failsim_system::{Note, Severity, SourceLine, printable};

use crate::cluster::{Cluster, Origin, USUAL_COUNT};
use crate::environment::{self, Environment};
use crate::misplaced::{self, SHARED};
use crate::node::{NodeConfig, Tags, name_at};
use crate::reader::{Reader, quote};
use crate::settings::Settings;
use crate::store::Store;
use crate::version::Version;
use crate::yaml::{Data, Yaml};
use crate::{address, haproxy};

/// The most members that a simulated store can have.
const MAX_STORE_MEMBERS: usize = 15;

/// All that is known of one cluster. It has no `Debug`, since it may hold secrets.
#[derive(Clone, Default)]
pub struct Documents {
    /// What each node is started with.
    pub nodes: Vec<NodeDocuments>,
    /// Whether those are all of its nodes.
    pub has_all_nodes: bool,
    /// The live settings, which replace `bootstrap.dcs` whole.
    pub live: Option<Yaml>,
    /// Its members, as the running cluster lists them.
    pub members: Vec<Member>,
    /// Its name, if something besides the nodes' files gives it.
    pub scope: Option<String>,
    /// The config files of HAProxy.
    pub balancers: Vec<Text>,
    /// Patroni's release.
    pub version: Option<Version>,
    /// The notes on how these were come by.
    pub notes: Vec<Note>,
}

/// What one Patroni is started with.
#[derive(Clone, Default)]
pub struct NodeDocuments {
    /// Its file, or the files of its directory patched together.
    pub config: Option<Yaml>,
    /// Its variables.
    pub environment: Environment,
    /// Its name, if its configuration leaves that open.
    pub name: Option<String>,
    /// Its machine, in place of the one in its addresses.
    pub host: Option<String>,
}

/// One row of `patronictl list`, or one member in `GET /cluster`.
#[derive(Clone)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its address, with or without a port.
    pub address: String,
    /// Whether it holds the leader key.
    pub is_leader: bool,
    /// Whether it is a synchronous standby, or one of a quorum.
    pub is_synchronous: bool,
    /// How many bytes it trails the leader by.
    pub lag: u64,
    /// Its tags, which are a mapping.
    pub tags: Yaml,
    /// Where it is listed.
    pub line: SourceLine,
}

impl Cluster {
    /// Applies Patroni's rules to its documents.
    ///
    /// # Errors
    /// If a value that the simulation needs is a placeholder, or beyond what can be simulated.
    pub fn of(documents: &Documents) -> Result<Cluster, Error> {
        let mut reader = Reader { version: documents.version, notes: documents.notes.clone() };
        let mut cluster =
            Cluster { version: documents.version, nodes: Vec::new(), ..Cluster::stock() };
        let mut configs = Vec::new();
        for own in &documents.nodes {
            let config =
                environment::configuration(own.config.as_ref(), &own.environment, &mut reader)?;
            let mut node = NodeConfig::default();
            if let Some(mut config) = config {
                apply_citus(&mut config, &mut reader);
                misplaced::check_file(&config, documents.live.is_none(), &mut reader);
                node = NodeConfig::read(&config, &mut reader)?;
                configs.push(config);
            }
            node.name = node.name.or(own.name.as_deref().map(printable));
            node.host = own.host.as_deref().map(printable).or(node.host);
            cluster.nodes.push(node);
        }
        let configs: Vec<_> = configs.iter().collect();
        let scope = configs.iter().find_map(|config| name_at(config, "scope"));
        cluster.scope = scope.or(documents.scope.as_deref().map(printable));
        cluster.store = Store::read(&configs, &mut reader);
        cluster.read_settings(&configs, documents.live.as_ref(), &mut reader)?;
        cluster.unknown.nodes = !documents.has_all_nodes;
        cluster.take_members(&documents.members, &mut reader)?;
        cluster.route = haproxy::write_route(&documents.balancers, &cluster.nodes, &mut reader)?;
        cluster.take_servers(documents.members.is_empty(), &mut reader);
        cluster.settle_nodes();
        let place = configs.first().map(|config| &config.place);
        cluster.check_size(place.or(documents.members.first().map(|member| &member.tags.place)))?;
        cluster.notes = reader.notes;
        Ok(cluster)
    }

    fn read_settings(
        &mut self,
        configs: &[&Yaml],
        live: Option<&Yaml>,
        reader: &mut Reader,
    ) -> Result<(), Error> {
        let blocks: Vec<_> = configs.iter().filter_map(|it| it.at("bootstrap.dcs")).collect();
        if let Some(live) = live {
            misplaced::check_live(live, reader);
            (self.origin, self.settings) = (Origin::Live, Settings::of_live(live, reader)?);
            blocks.first().into_iter().for_each(|block| note_replaced(block, live, reader));
            return Ok(());
        }
        self.origin = if blocks.is_empty() { Origin::Unstated } else { Origin::Bootstrap };
        let Some((first, others)) = blocks.split_first() else { return Ok(()) };
        self.settings = Settings::of_bootstrap(first, reader)?;
        for other in others {
            for key in differences(first, other) {
                let (set, unset) =
                    if other.at(key).is_some() { (other, first) } else { (first, other) };
                let message = format!(
                    "bootstrap.dcs differs in {}, and the node that started first decided. That of \
                     {} is played. Give the output of `patronictl show-config`",
                    printable(&unset.place.file),
                    printable(&first.place.file)
                );
                reader.unjudged(&quote(key, set.at(key).unwrap_or(set)), message);
            }
        }
        Ok(())
    }

    /// The running cluster knows its members and their tags better than any file does.
    fn take_members(&mut self, members: &[Member], reader: &mut Reader) -> Result<(), Error> {
        if members.is_empty() {
            return Ok(());
        }
        let stranger = self.new_node();
        let mut unlisted = std::mem::take(&mut self.nodes);
        for member in members {
            let (name, host) = (Some(printable(&member.name)), address::machine(&member.address));
            let own = unlisted.iter().position(|node| node.name == name);
            let own = own.or_else(|| unlisted.iter().position(|node| node.name.is_none()));
            let node = own.map_or_else(|| stranger.clone(), |at| unlisted.remove(at));
            let tags = Tags::read(&member.tags, reader)?;
            let node = NodeConfig { name, host: node.host.or(host), tags, ..node };
            self.nodes.insert(if member.is_leader { 0 } else { self.nodes.len() }, node);
        }
        for name in unlisted.into_iter().filter_map(|node| node.name) {
            let message = format!("{name} is not among the running members, so it is left out");
            reader.notes.push(Note::new(Severity::Warning, message));
        }
        self.unknown.nodes = false;
        self.note_standbys(members, reader);
        Ok(())
    }

    /// Tells where the standbys are not as they will be played.
    fn note_standbys(&self, members: &[Member], reader: &mut Reader) {
        let standbys = || members.iter().filter(|member| !member.is_leader);
        let lags = |member: &Member| member.lag > self.settings.maximum_lag_on_failover.value.0;
        let can_lead = |member: &&Member| {
            let node = self.nodes.iter().find(|node| node.name == Some(printable(&member.name)));
            node.is_some_and(|node| !node.tags.nofailover.value)
                && (member.is_synchronous || standbys().all(|other| !other.is_synchronous))
        };
        // One standby that trails for a moment leaves the others to take over.
        let has_heir = standbys().filter(can_lead).any(|member| !lags(member));
        let severity = if has_heir { Severity::Warning } else { Severity::Unjudged };
        for member in standbys() {
            if lags(member) {
                let message = "this member lags by more than maximum_lag_on_failover, so Patroni would \
                    not promote it. It is played as caught up";
                let severity = if can_lead(&member) { severity } else { Severity::Warning };
                reader.notes.push(Note { severity, ..Note::warning(&member.line, message) });
            }
            if member.is_synchronous && !self.settings.is_synchronous() {
                let message = "this member is synchronous, but the settings that are played have no \
                    synchronous_mode. Give the present output of `patronictl show-config`";
                reader.unjudged(&member.line, message);
            }
        }
    }

    /// The servers of the write route are the nodes. One that matches none may be a known node under
    /// another address, so only those that are left over are added.
    fn take_servers(&mut self, may_add: bool, reader: &mut Reader) {
        let Some(route) = self.route.clone().filter(|route| route.servers.len() > 1) else {
            return;
        };
        let mut unmatched: Vec<_> = (0..self.nodes.len()).collect();
        let mut strangers = Vec::new();
        for (name, machine) in route.servers.iter().cloned() {
            match unmatched.iter().position(|&at| self.nodes[at].is(&name, machine.as_ref())) {
                Some(at) => {
                    let node = &mut self.nodes[unmatched.remove(at)];
                    node.host = node.host.take().or(machine);
                }
                None => strangers.push((name, machine)),
            }
        }
        if unmatched.len() > strangers.len() {
            let (servers, nodes) = (route.servers.len(), self.nodes.len());
            let message = format!(
                "this has {servers} servers for {nodes} nodes. A node outside it gets no writes when it is promoted, but all are played as inside"
            );
            let can_lead = |&at: &usize| !self.nodes[at].tags.nofailover.value;
            if unmatched.iter().any(can_lead) {
                reader.unjudged(&route.line, message);
            }
        }
        let mut unmatched = unmatched.into_iter();
        for (name, host) in strangers {
            match unmatched.next() {
                Some(at) => self.nodes[at].host = self.nodes[at].host.take().or(host),
                None if may_add => {
                    self.nodes.push(NodeConfig { name: Some(name), host, ..self.new_node() })
                }
                None => {}
            }
        }
        self.unknown.nodes = false;
    }

    /// Adds the nodes that are assumed, and puts first one that can lead.
    fn settle_nodes(&mut self) {
        if self.nodes.len() < 2 && self.unknown.nodes || self.nodes.is_empty() {
            self.nodes.resize(USUAL_COUNT, self.new_node());
        }
        let first = self.nodes.iter().position(|node| !node.tags.nofailover.value);
        self.nodes[..=first.unwrap_or(0)].rotate_right(1);
    }

    fn check_size(&self, place: Option<&Place>) -> Result<(), Error> {
        let message = if self.nodes.len() > MAX_MEMBERS {
            format!("over {MAX_MEMBERS} nodes cannot be simulated; give one cluster at a time")
        } else if self.store.kind.value.is_etcd() && self.store.members.len() > MAX_STORE_MEMBERS {
            format!("over {MAX_STORE_MEMBERS} members of etcd cannot be simulated; list fewer")
        } else {
            return Ok(());
        };
        let file = place.map_or("the cluster".into(), |place| place.file.to_string());
        Err(Error { file, line: None, message })
    }
}

/// Citus makes quorum commit the default of a new cluster.
fn apply_citus(config: &mut Yaml, reader: &mut Reader) {
    let (Some(group), Some(_)) = (config.at("citus.group"), config.at("citus.database")) else {
        return;
    };
    let message = "one group of Citus is played as a cluster by itself. The coordinator's part in \
        a failover is not simulated";
    reader.unjudged(&quote("group", group), message);
    if config.at("bootstrap.dcs.synchronous_mode").is_none() {
        let quorum = Yaml::new(Data::Text("quorum".into()), &group.place);
        config.set("bootstrap.dcs.synchronous_mode", quorum);
    }
}

/// The keys that bear on a failover, and that two blocks of settings do not have alike.
pub(crate) fn differences<'a>(
    one: &'a Yaml,
    other: &'a Yaml,
) -> impl Iterator<Item = &'static str> + 'a {
    let inner = [
        "postgresql.use_pg_rewind",
        "postgresql.use_slots",
        "postgresql.remove_data_directory_on_diverged_timelines",
        "postgresql.parameters.synchronous_commit",
        "postgresql.parameters.synchronous_standby_names",
        "postgresql.parameters.wal_sender_timeout",
    ];
    let meaning = |block: &Yaml, key| {
        let data = &block.at(key)?.data;
        Some(data.parse_bool().map_or_else(|| data.word(), |is_on| is_on.to_string()))
    };
    SHARED.into_iter().chain(inner).filter(move |key| meaning(one, key) != meaning(other, key))
}

fn note_replaced(block: &Yaml, live: &Yaml, reader: &mut Reader) {
    for key in differences(block, live) {
        let Some(written) = block.at(key) else { continue };
        let message = match live.at(key) {
            Some(value) => format!("the live settings differ from bootstrap.dcs, and win: {}", quote(key, value)),
            None => "this is only in bootstrap.dcs, which the live settings replace whole, so it is not in force".into(),
        };
        reader.warn(&quote(key, written), message);
    }
}
