//! Follows the addresses in `monitor` and `replicaof` lines to the containers that they lead to.

use failsim_system::Note;

use super::server::Server;
use crate::config::Config;
use crate::directive::Directive;
use crate::printable::printable;
use crate::sourced::Address;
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
    pub(super) unproven: Option<Directive>,
    pub(super) notes: Vec<Note>,
    master: String,
    loose: &'a [Config],
}

pub(super) fn master_names(config: &Config) -> impl Iterator<Item = String> {
    config.all("sentinel monitor").map(|monitor| printable(&monitor.arguments[0]))
}

fn monitor<'a>(config: &'a Config, master: &str) -> Option<&'a Directive> {
    config.all("sentinel monitor").find(|monitor| printable(&monitor.arguments[0]) == master)
}

/// The address in a `monitor` or `replicaof` line. Port 0 is any.
fn address(directive: &Directive) -> Address {
    let words = &directive.arguments[usize::from(directive.is_sentinel_option())..];
    // A name that a script has looked up is still known, as in `${getent.db-0.1}`.
    let looked_up =
        words[0].strip_prefix("${").and_then(|it| it.split_once('.')?.1.rsplit_once('.'));
    let host = looked_up.map_or(&*words[0], |(name, _)| name);
    Address::new(host.trim_end_matches('.'), words[1].parse().unwrap_or(0))
}

fn followed(node: &Server) -> Option<Address> {
    node.config.last("replicaof").map(address).filter(|address| address.host != "no")
}

fn listens_on(node: &Server, port: u16) -> bool {
    let stated = |name| node.config.last(name).map(|it| it.arguments[0].parse().unwrap_or(port));
    port == 0 || stated("port").unwrap_or(6379) == port || stated("tls-port") == Some(port)
}

/// The nodes, and how they lead to one another.
struct Network<'a>(Vec<&'a Server<'a>>);

impl<'a> Network<'a> {
    /// The node that `caller` reaches at an address. A name that leads to several means the primary.
    fn reach(&self, caller: Option<&Server>, address: &Address) -> Option<usize> {
        let Address { host, port } = address;
        let has_host_network = |server: &Server| server.instance.has_host_network;
        let is_published = |node: &Server| {
            let mut ports = node.instance.published_ports.iter();
            ports.any(|&(outer, inner)| outer == *port && listens_on(node, inner))
                || has_host_network(node) && listens_on(node, *port)
        };
        // A name may go on with a namespace or a domain that the files do not give.
        let fit = |name: &String| {
            let rest = host.strip_prefix(name.as_str())?;
            (rest.is_empty() || rest.starts_with('.') && address.ip().is_none())
                .then_some(name.len())
        };
        let closeness = |node: &Server| match caller.filter(|_| address.is_local()) {
            Some(caller) if caller.is_beside(node) => listens_on(node, *port).then_some(1),
            Some(caller) => (has_host_network(caller) && is_published(node)).then_some(0),
            None if template::variable(host).is_some() => None,
            None => {
                let named = node.instance.addresses.iter().filter_map(fit).max();
                named.filter(|_| listens_on(node, *port)).or(is_published(node).then_some(0))
            }
        };
        let rank = |index: usize| {
            let node = self.0[index];
            Some((
                closeness(node)?,
                node.has_open_role || followed(node).is_none(),
                usize::MAX - index,
            ))
        };
        (0..self.0.len()).filter(|&index| rank(index).is_some()).max_by_key(|&index| rank(index))
    }

    /// The node that one follows, or else the first of those that share its script.
    fn source(&self, index: usize) -> Option<usize> {
        let node = self.0[index];
        let is_sibling = |other: &&Server| std::ptr::eq(other.workload, node.workload);
        let first_sibling = || self.0.iter().position(is_sibling).filter(|_| node.has_open_role);
        let source =
            followed(node).and_then(|it| self.reach(Some(node), &it)).or_else(first_sibling);
        source.filter(|&source| source != index)
    }

    /// The node at the head of the chain that one belongs to.
    fn head(&self, index: usize) -> usize {
        let chain = std::iter::successors(Some(index), |&index| self.source(index));
        chain.take(self.0.len()).last().unwrap_or(index)
    }

    /// Whether a head can be a primary. One that follows an unknown address is none.
    fn can_lead(&self, index: usize) -> bool {
        let node = self.0[index];
        let follows_itself = |address| self.reach(Some(node), &address) == Some(index);
        node.has_open_role || followed(node).is_none_or(follows_itself)
    }

    /// The likeliest primary for an address that leads nowhere: one with a Sentinel beside it, or else
    /// with the most replicas.
    fn likeliest(&self, taken: &[usize], sentinels: &[&Server]) -> Option<usize> {
        let free = |&index: &usize| {
            self.head(index) == index && self.can_lead(index) && !taken.contains(&index)
        };
        let rank = |&index: &usize| {
            let node = self.0[index];
            let size = (0..self.0.len()).filter(|&other| self.head(other) == index).count();
            let has_sentinel = sentinels.iter().any(|one| one.is_beside(node));
            (has_sentinel, size, usize::MAX - index)
        };
        (0..self.0.len()).filter(free).max_by_key(rank)
    }
}

/// `has_helper` is whether some script makes running nodes replicas.
pub(super) fn group<'a>(
    master: &str,
    servers: &'a [Server<'a>],
    loose: &'a [Config],
    has_helper: bool,
) -> Group<'a> {
    let (all_sentinels, nodes): (Vec<_>, Vec<_>) =
        servers.iter().partition(|server| server.is_sentinel);
    let network = Network(nodes);
    let callers = all_sentinels.iter().map(|&one| (Some(one), &one.config));
    let callers = callers.chain(loose.iter().map(|config| (None, config)));
    let lines = callers
        .flat_map(|(caller, config)| config.all("sentinel monitor").map(move |it| (caller, it)));
    let (own, others): (Vec<_>, Vec<_>) =
        lines.partition(|(_, line)| printable(&line.arguments[0]) == master);
    let reach =
        |(caller, line): &(Option<&Server>, &Directive)| network.reach(*caller, &address(line));
    let taken: Vec<_> = others.iter().filter_map(reach).map(|index| network.head(index)).collect();

    // One without any monitor line is kept, so that it is refused.
    let is_its = |one: &&Server| {
        monitor(&one.config, master).is_some() || master_names(&one.config).next().is_none()
    };
    let mut group = Group {
        sentinels: all_sentinels.into_iter().filter(is_its).collect(),
        master: master.into(),
        loose,
        ..Group::default()
    };
    let monitored = own.first().map(|(_, line)| address(line));
    let reached = own.iter().find_map(reach);
    let primary = reached.map(|index| network.head(index));
    let primary = primary.or_else(|| network.likeliest(&taken, &group.sentinels));
    for (caller, line) in own.iter().filter(|one| reach(one).is_none()) {
        match caller.filter(|caller| address(line).is_local() && !caller.instance.has_host_network)
        {
            Some(caller) => group.lead_astray(caller, line),
            None if primary.is_some() && template::variable(&line.arguments[1]).is_none() => {
                group.unproven = Some((*line).clone());
            }
            None => {}
        }
    }

    let is_member = |index: usize| {
        let head = network.head(index);
        let is_adrift = !network.can_lead(head) || has_helper;
        Some(head) == primary
            || !taken.contains(&head)
                && is_adrift
                && (others.is_empty() || followed(network.0[head]) == monitored)
    };
    let mut members: Vec<_> = (0..network.0.len()).filter(|&index| is_member(index)).collect();
    members.sort_by_key(|&index| Some(index) != primary);
    group.nodes = members.iter().map(|&index| network.0[index]).collect();
    group.has_primary = primary.is_some_and(|index| network.can_lead(index));
    let strays = (0..network.0.len())
        .filter(|index| !members.contains(index) && !taken.contains(&network.head(*index)));
    strays.for_each(|index| group.leave_out(network.0[index]));
    if let (Some(index), Some((_, line))) = (reached, own.first())
        && reached != primary
        && !network.0[index].has_open_role
    {
        let message =
            "this address leads to a replica; the node that it follows is taken for the primary";
        group.notes.push(Note::unjudged(&line.line, message));
    }
    group
}

impl<'a> Group<'a> {
    fn lead_astray(&mut self, sentinel: &'a Server<'a>, monitor: &Directive) {
        let message = "in a container this address leads to the container itself, where no node listens; \
                       write the primary's name or address";
        self.notes.push(Note::unjudged(&monitor.line, message));
        self.astray.push(sentinel);
    }

    /// Without any replica, a node that is left out was probably meant for one.
    fn leave_out(&mut self, node: &Server) {
        let message =
            "no Sentinel monitors it and it follows no node that one does, so it is left out";
        self.notes.push(match self.nodes.len() {
            0 | 1 => Note::warning(
                &node.line(),
                format!("{message}; if a command makes it a replica, give --replicas"),
            ),
            _ => Note::info(&node.line(), message),
        });
    }

    /// The processes' configs, with the roles that they have once all have started.
    pub(super) fn configs(&self) -> Vec<Config> {
        let mut configs: Vec<_> = self.nodes.iter().map(|node| node.config.clone()).collect();
        let others = self.sentinels.iter().map(|one| &one.config).chain(self.loose);
        let monitor = others.clone().find_map(|config| monitor(config, &self.master));
        let monitor = monitor.filter(|_| self.astray.is_empty());
        for (index, config) in configs.iter_mut().enumerate() {
            let own = config.last("replicaof").map(|role| role.line.clone());
            config.directives.retain(|directive| directive.form.name != "replicaof");
            let primary =
                monitor.map_or(["${primary}", "6379"], |it| [&it.arguments[1], &it.arguments[2]]);
            let line = own.unwrap_or_else(|| self.nodes[index].line());
            let role = Directive { line, ..Directive::of("replicaof", &primary) };
            config.directives.extend((index > 0 || !self.has_primary).then_some(role));
        }
        configs.extend(others.cloned());
        configs
    }
}
