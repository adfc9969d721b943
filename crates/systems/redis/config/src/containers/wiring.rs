//! Sorts the servers by the master that they belong to.

use std::collections::BTreeSet;

use failsim_system::Note;

use super::network::{Network, Node, Way, address};
use super::server::Server;
use crate::config::Config;
use crate::directive::Directive;
use crate::printable::printable;
use crate::template;

/// The servers of one master.
#[derive(Default)]
pub(super) struct Group<'a> {
    /// The primary first, if it is among them.
    pub(super) nodes: Vec<&'a Server<'a>>,
    pub(super) has_primary: bool,
    pub(super) sentinels: Vec<&'a Server<'a>>,
    /// The Sentinels that look for the primary in their own container.
    pub(super) astray: Vec<&'a Server<'a>>,
    /// A `monitor` line whose address is only taken to lead to the primary.
    pub(super) unproven: Option<&'a Directive>,
    pub(super) notes: Vec<Note>,
    /// The `monitor` line that says where the primary is.
    pub(super) monitor: Option<&'a Directive>,
    loose: &'a [Config],
}

/// A `monitor` line, and the node that it leads to.
struct Watch<'a> {
    /// None for a Sentinel that is known only by its file.
    sentinel: Option<&'a Server<'a>>,
    line: &'a Directive,
    master: String,
    reached: Option<(usize, Way)>,
}

/// All servers, and who follows and monitors whom.
pub(super) struct Wiring<'a> {
    network: Network<'a>,
    sentinels: Vec<&'a Server<'a>>,
    watches: Vec<Watch<'a>>,
    loose: &'a [Config],
    /// Whether some script makes running nodes replicas.
    has_helper: bool,
}

impl<'a> Wiring<'a> {
    pub(super) fn new(servers: &'a [Server<'a>], loose: &'a [Config], has_helper: bool) -> Self {
        let network = Network::new(servers.iter().filter(|server| !server.is_sentinel));
        let sentinels: Vec<_> = servers.iter().filter(|server| server.is_sentinel).collect();
        let configs = sentinels.iter().map(|&one| (Some(one), &one.config));
        let mut watches = Vec::new();
        for (sentinel, config) in configs.chain(loose.iter().map(|config| (None, config))) {
            for line in config.all("sentinel monitor") {
                let reached = network.reach(sentinel, &address(line));
                let master = printable(&line.arguments[0]);
                watches.push(Watch { sentinel, line, master, reached });
            }
        }
        Wiring { network, sentinels, watches, loose, has_helper }
    }

    pub(super) fn masters(&self) -> BTreeSet<String> {
        self.watches.iter().map(|watch| watch.master.clone()).collect()
    }

    pub(super) fn group(&self, master: &str) -> Group<'a> {
        let (own, others): (Vec<_>, Vec<_>) =
            self.watches.iter().partition(|watch| watch.master == master);
        let reached = own.iter().find_map(|watch| self.head(watch));
        let (namesakes, own): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|watch| self.is_elsewhere(watch, reached));
        // The heads of the chains that belong to other deployments.
        let taken: Vec<_> =
            others.iter().chain(&namesakes).filter_map(|it| self.head(it)).collect();

        // One without any monitor line is kept, so that it is refused.
        let is_its = |one: &&Server| {
            own.iter().filter_map(|watch| watch.sentinel).any(|it| std::ptr::eq(it, *one))
                || one.config.all("sentinel monitor").next().is_none()
        };
        let mut group = Group {
            sentinels: self.sentinels.iter().copied().filter(is_its).collect(),
            monitor: own.first().map(|watch| watch.line),
            loose: self.loose,
            ..Group::default()
        };
        let primary = reached.or_else(|| self.network.likeliest(&taken, &group.sentinels));
        group.has_primary = primary.is_some_and(|index| self.network.0[index].can_lead);
        own.iter().for_each(|watch| self.check(watch, primary, &mut group));
        for watch in namesakes {
            let message = "another deployment has a master of the same name, and this one is left \
                           out; give the files of one at a time";
            group.notes.push(Note::unjudged(&watch.line.line, message));
        }
        let is_guessed = reached.is_none() && primary.is_some();
        if let Some(line) = group.monitor
            && is_guessed
            && others.iter().any(|watch| watch.reached.is_none())
        {
            let message = "the addresses of several masters lead to no container, so this one may \
                           be given another's nodes; monitor each by its container's name";
            group.notes.push(Note::unjudged(&line.line, message));
        }
        let strays = self.add_nodes(&mut group, primary, &taken, !others.is_empty());
        let is_sure = own.iter().filter_map(|watch| watch.reached).any(|(_, way)| way != Way::Port);
        strays.into_iter().for_each(|node| group.leave_out(node, is_sure));
        group
    }

    fn head(&self, watch: &Watch) -> Option<usize> {
        watch.reached.map(|(index, _)| self.network.0[index].head)
    }

    /// Whether a line leads to a primary in another project or namespace than the first one's.
    fn is_elsewhere(&self, watch: &Watch, first: Option<usize>) -> bool {
        let nodes = &self.network.0;
        self.head(watch).zip(first).is_some_and(|(own, first)| {
            nodes[own].can_lead && !nodes[own].server.is_near(nodes[first].server)
        })
    }

    /// Tells of a line that does not plainly lead to the primary.
    fn check(&self, watch: &Watch<'a>, primary: Option<usize>, group: &mut Group<'a>) {
        let line = watch.line;
        let is_shut_in = |one: &&Server| address(line).is_local() && !one.instance.has_host_network;
        let message = match (watch.reached, watch.sentinel.filter(is_shut_in)) {
            (Some((index, _)), _) if Some(index) == primary => return,
            (Some((index, _)), _) if self.network.0[index].server.has_open_role => return,
            (Some((index, _)), _) if self.network.0[index].can_lead => {
                "this address leads to another primary than that of the first Sentinel, but all are \
                 played as if they monitored that one; give them the same address"
            }
            (Some(_), _) => {
                "this address leads to a replica; the node that it follows is taken for the primary"
            }
            (None, Some(sentinel)) => {
                group.astray.push(sentinel);
                "in a container this address leads to the container itself, where no node listens; \
                 write the primary's name or address"
            }
            (None, None) => {
                if primary.is_some() && template::variable(&line.arguments[1]).is_none() {
                    group.unproven = Some(line);
                }
                return;
            }
        };
        group.notes.push(Note::unjudged(&line.line, message));
    }

    /// Gives the group its nodes, and returns those that belong to no master.
    fn add_nodes(
        &self,
        group: &mut Group<'a>,
        primary: Option<usize>,
        taken: &[usize],
        has_other_masters: bool,
    ) -> Vec<&Node<'a>> {
        let monitored = group.monitor.map(address);
        let mut strays = Vec::new();
        for (index, node) in self.network.0.iter().enumerate() {
            let head = &self.network.0[node.head];
            let is_linked = Some(node.head) == primary;
            let is_adrift = !head.can_lead || self.has_helper;
            let has_same_address = head.followed == monitored;
            if !is_linked && taken.contains(&node.head) {
                continue;
            }
            if Some(index) == primary {
                group.nodes.insert(0, node.server);
            } else if is_linked && self.network.is_chained(node) {
                let message = "Sentinel does not see the replica of a replica, so it is left out";
                group.notes.push(Note::warning(&node.server.line(), message));
            } else if is_linked || is_adrift && (has_same_address || !has_other_masters) {
                group.nodes.push(node.server);
                if !is_linked && !has_same_address && monitored.is_some() {
                    group.notes.extend(unknown_source(head));
                }
            } else {
                strays.push(node);
            }
        }
        strays
    }
}

/// A note on a replica whose address leads to no container.
fn unknown_source(node: &Node) -> Option<Note> {
    let is_stated = template::variable(&node.followed.as_ref()?.host).is_none() && !node.can_lead;
    let message = "no container is known to listen at this address, so it is only taken for the \
                   primary's; write the address that the Sentinels monitor";
    let line = &node.server.config.last("replicaof")?.line;
    is_stated.then(|| Note::unjudged(line, message))
}

impl Group<'_> {
    /// A node was probably meant to belong if it is a replica or the primary's twin, if there is no
    /// replica without it, or if it may be the true primary.
    fn leave_out(&mut self, node: &Node, is_primary_sure: bool) {
        let message =
            "no Sentinel monitors it and it follows no node that one does, so it is left out";
        let is_twin = self.nodes.iter().any(|member| member.is_sibling(node.server));
        let line = node.server.line();
        self.notes.push(if self.nodes.len() < 2 || is_twin || node.followed.is_some() {
            Note::warning(&line, format!("{message}; if it is a replica, give --replicas"))
        } else if !is_primary_sure {
            Note::warning(&line, format!("{message}; if it is the primary, monitor it by name"))
        } else {
            Note::info(&line, message)
        });
    }

    /// The processes' configs, with the roles that they have once all have started.
    pub(super) fn configs(&self) -> Vec<Config> {
        let monitor = self.monitor.filter(|_| self.astray.is_empty());
        let primary =
            monitor.map_or(["${primary}", "6379"], |it| [&it.arguments[1], &it.arguments[2]]);
        let with_role = |(index, node): (usize, &&Server)| {
            let mut config = Config { is_assigned: true, ..node.config.clone() };
            let line = config.last("replicaof").map_or_else(|| node.line(), |it| it.line.clone());
            config.directives.retain(|directive| directive.form.name != "replicaof");
            if index > 0 || !self.has_primary {
                config.directives.push(Directive { line, ..Directive::of("replicaof", &primary) });
            }
            config
        };
        let others = self.sentinels.iter().map(|one| &one.config).chain(self.loose);
        self.nodes.iter().enumerate().map(with_role).chain(others.cloned()).collect()
    }
}
