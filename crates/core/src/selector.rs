//! Whom a fault strikes: names in a scenario, and the processes and links that they stand for.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::{Id, Node, Process, Watcher};
use crate::layout::Layout;
use crate::problem::{Problem, ensure};
use crate::random::Rng;

/// Some processes, as a scenario names them. All but [`Selector::Named`] are roles, whose meaning is
/// settled only when the fault begins.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(from = "String", into = "String")]
#[schemars(description = "")]
pub enum Selector {
    /// The process, host or zone of this name.
    Named(String),
    /// The node that is the primary.
    Primary,
    /// Everything on its host.
    PrimaryHost,
    /// Everything in its zone.
    PrimaryZone,
    /// Everything on the host of the first replica that the primary's writes wait for.
    SyncHost,
    /// A random node.
    AnyNode,
    /// A random watcher.
    AnyWatcher,
    /// Everything on a random host.
    AnyHost,
    /// Everything in a random zone.
    AnyZone,
    /// Everything that the other sides leave out.
    Others,
}

const ROLES: [(&str, Selector); 9] = [
    ("primary", Selector::Primary),
    ("primary-host", Selector::PrimaryHost),
    ("primary-zone", Selector::PrimaryZone),
    ("sync-host", Selector::SyncHost),
    ("any-node", Selector::AnyNode),
    ("any-watcher", Selector::AnyWatcher),
    ("any-host", Selector::AnyHost),
    ("any-zone", Selector::AnyZone),
    ("others", Selector::Others),
];

impl Selector {
    /// False for the role of a zone where there are none.
    fn fits(&self, layout: &Layout) -> bool {
        !matches!(self, Selector::PrimaryZone | Selector::AnyZone) || !layout.zones.is_empty()
    }
}

impl From<String> for Selector {
    fn from(name: String) -> Selector {
        let role = ROLES.into_iter().find(|(role, _)| role.eq_ignore_ascii_case(name.trim()));
        role.map_or(Selector::Named(name), |(_, role)| role)
    }
}

impl From<Selector> for String {
    fn from(selector: Selector) -> String {
        match selector {
            Selector::Named(name) => name,
            role => {
                ROLES.iter().filter(|(_, known)| *known == role).map(|(name, _)| *name).collect()
            }
        }
    }
}

impl From<Node> for Selector {
    fn from(node: Node) -> Selector {
        Selector::Named(node.to_string())
    }
}

impl From<Watcher> for Selector {
    fn from(watcher: Watcher) -> Selector {
        Selector::Named(watcher.to_string())
    }
}

/// The processes that `name` stands for: one, or all on a host or in a zone.
fn processes_named(name: &str, layout: &Layout) -> Result<Vec<Process>, Problem> {
    let name = name.trim().to_lowercase();
    if layout.hosts().contains(&name.as_str()) {
        return Ok(layout.on_host(&name));
    }
    if layout.zone_names().any(|zone| zone == name) {
        return Ok(layout.in_zone(&name));
    }
    let processes = layout.census().processes();
    let found = processes.clone().find(|&process| layout.name(process).to_lowercase() == name);
    found.map(|process| vec![process]).ok_or_else(|| {
        let roles = ROLES.iter().filter(|(_, role)| role.fits(layout)).map(|(name, _)| *name);
        let groups = layout.zone_names().chain(layout.hosts()).chain(roles);
        let names = processes.map(|process| layout.name(process)).chain(groups.map(String::from));
        Problem::unknown("target", &name, names)
    })
}

/// The nodes that roles stand for at one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Leaders {
    /// The primary.
    pub primary: Node,
    /// The first replica that its writes wait for, if they wait for any.
    pub synchronous: Option<Node>,
}

impl From<Node> for Leaders {
    fn from(primary: Node) -> Leaders {
        Leaders { primary, synchronous: None }
    }
}

/// What it takes to turn roles into processes when a fault begins.
pub(crate) struct Roles<'a> {
    pub(crate) layout: &'a Layout,
    pub(crate) leaders: Leaders,
    pub(crate) rng: &'a mut Rng,
}

/// A list of selectors, with its names looked up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Group {
    named: Vec<Process>,
    roles: Vec<Selector>,
}

impl Group {
    pub(crate) fn read(selectors: &[Selector], layout: &Layout) -> Result<Group, Problem> {
        ensure(!selectors.is_empty(), "", "name at least one process or host here")?;
        let mut group = Group::default();
        for (index, selector) in selectors.iter().enumerate() {
            let locate =
                |problem: Problem| if selectors.len() > 1 { problem.under(index) } else { problem };
            match selector {
                Selector::Named(name) => {
                    group.named.extend(processes_named(name, layout).map_err(locate)?)
                }
                // A scenario of format 1 may have given this name to a host or a client.
                Selector::SyncHost if processes_named("sync-host", layout).is_ok() => {
                    group.named.extend(processes_named("sync-host", layout)?)
                }
                role => {
                    let remedy = "there are no zones; put the hosts in some with [[zones]]";
                    ensure(role.fits(layout), "", remedy).map_err(locate)?;
                    group.roles.push(role.clone());
                }
            }
        }
        Ok(group)
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.roles.is_empty()
    }

    pub(crate) fn has_others(&self) -> bool {
        self.roles.contains(&Selector::Others)
    }

    /// The processes that are named outright.
    pub(crate) fn fixed(&self) -> Vec<Process> {
        self.named.clone()
    }

    pub(crate) fn resolve(&self, Roles { layout, leaders, rng }: &mut Roles) -> Vec<Process> {
        let Leaders { primary, synchronous } = leaders;
        let mut any = |count: usize| rng.below(count as u64) as usize;
        let mut processes = self.fixed();
        for role in &self.roles {
            match role {
                Selector::Named(_) | Selector::Others => {}
                Selector::Primary => processes.push((*primary).into()),
                Selector::PrimaryHost => {
                    processes.extend(layout.on_host(layout.host((*primary).into())));
                }
                Selector::PrimaryZone => {
                    let zone = layout.zone((*primary).into());
                    processes.extend(zone.into_iter().flat_map(|zone| layout.in_zone(zone)));
                }
                Selector::SyncHost => {
                    let host = synchronous.map(|node| layout.host(node.into()));
                    processes.extend(host.into_iter().flat_map(|host| layout.on_host(host)));
                }
                Selector::AnyNode => {
                    processes.push(Node::from_index(any(layout.census().nodes)).into());
                }
                Selector::AnyWatcher => {
                    processes.push(Watcher::from_index(any(layout.census().watchers)).into());
                }
                Selector::AnyHost => {
                    let hosts = layout.hosts();
                    processes.extend(layout.on_host(hosts[any(hosts.len())]));
                }
                Selector::AnyZone => {
                    processes.extend(layout.in_zone(&layout.zones[any(layout.zones.len())].0));
                }
            }
        }
        processes
    }
}

/// Directed links, each from one process to another.
pub(crate) type Pairs = Vec<(Process, Process)>;

/// The ends of some links: both ways between any two sides, or from the first side to the second.
#[derive(Clone, Debug)]
pub(crate) struct Ends {
    sides: Vec<Group>,
    one_way: bool,
}

impl Ends {
    pub(crate) fn read(
        sides: &[Vec<Selector>],
        from: &[Selector],
        to: &[Selector],
        layout: &Layout,
    ) -> Result<Ends, Problem> {
        let one_way = !from.is_empty() || !to.is_empty();
        ensure(one_way == sides.is_empty(), "", "give either `sides`, or `from` and `to`")?;
        if one_way {
            let from = Group::read(from, layout).map_err(|p| p.under("from"))?;
            let to = Group::read(to, layout).map_err(|p| p.under("to"))?;
            return Ok(Ends { sides: vec![from, to], one_way });
        }
        ensure(sides.len() > 1, "sides", "there must be two sides; one can be [\"others\"]")?;
        let (mut groups, mut placed) = (Vec::new(), BTreeSet::new());
        for (index, names) in sides.iter().enumerate() {
            let group = Group::read(names, layout).map_err(|p| p.under(index).under("sides"))?;
            if let Some(&twice) = group.fixed().iter().find(|process| placed.contains(*process)) {
                let message = format!("{} is on two sides; keep it on one", layout.name(twice));
                return Err(Problem::new(message).under(index).under("sides"));
            }
            placed.extend(group.fixed());
            groups.push(group);
        }
        Ok(Ends { sides: groups, one_way })
    }

    /// All links between `group` and everything else.
    pub(crate) fn around(group: Group) -> Ends {
        let others = Group { named: Vec::new(), roles: vec![Selector::Others] };
        Ends { sides: vec![group, others], one_way: false }
    }

    /// The links, which must be the same at every moment.
    pub(crate) fn fixed(&self, layout: &Layout) -> Result<Pairs, Problem> {
        let is_fixed =
            self.sides.iter().flat_map(|side| &side.roles).all(|role| *role == Selector::Others);
        ensure(
            is_fixed,
            "",
            "a lasting link joins zones, hosts or processes, not roles like `primary`",
        )?;
        Ok(self.pairs(self.sides.iter().map(Group::fixed).collect(), layout))
    }

    pub(crate) fn resolve(&self, roles: &mut Roles) -> Pairs {
        let sides = self.sides.iter().map(|side| side.resolve(roles)).collect();
        self.pairs(sides, roles.layout)
    }

    /// Each link once, however often its ends are named.
    fn pairs(&self, sides: Vec<Vec<Process>>, layout: &Layout) -> Pairs {
        let mut first_and_last_side = BTreeMap::new();
        for (index, side) in sides.into_iter().enumerate() {
            for process in side {
                first_and_last_side.entry(process).or_insert((index, index)).1 = index;
            }
        }
        let first_others = self.sides.iter().position(Group::has_others);
        let others = first_others.zip(self.sides.iter().rposition(Group::has_others));
        let place =
            |process| Some((process, first_and_last_side.get(&process).copied().or(others)?));
        let placed: Vec<_> = layout.census().processes().filter_map(place).collect();
        let mut pairs = Vec::new();
        for &(from, (from_first, from_last)) in &placed {
            for &(to, (to_first, to_last)) in &placed {
                if from != to && (from_first < to_last || !self.one_way && to_first < from_last) {
                    pairs.push((from, to));
                }
            }
        }
        pairs
    }
}
