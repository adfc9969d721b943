//! Whom a fault strikes: names in a scenario, and the processes and links that they stand for.

use std::collections::{BTreeMap, BTreeSet};

use crate::ids::{Id, Node, Process, Watcher};
use crate::layout::Layout;
use crate::random::Rng;
use crate::scenario::{Problem, ensure};

/// Names whose meaning is settled only when the fault begins.
pub(crate) const ROLES: [&str; 6] =
    ["primary", "primary-host", "any-node", "any-watcher", "any-host", "others"];

#[derive(Clone, Debug, PartialEq)]
enum Name {
    Fixed(Vec<Process>),
    Primary,
    PrimaryHost,
    AnyNode,
    AnyWatcher,
    AnyHost,
    /// Everything that the other sides leave out.
    Others,
}

impl Name {
    fn read(name: &str, layout: &Layout) -> Result<Name, Problem> {
        let name = name.trim().to_lowercase();
        let mut processes = layout.census().processes();
        Ok(match name.as_str() {
            "primary" => Name::Primary,
            "primary-host" => Name::PrimaryHost,
            "any-node" => Name::AnyNode,
            "any-watcher" => Name::AnyWatcher,
            "any-host" => Name::AnyHost,
            "others" => Name::Others,
            host if layout.hosts().contains(&host) => Name::Fixed(layout.on_host(host)),
            _ => match processes.find(|&process| layout.name(process).to_lowercase() == name) {
                Some(process) => Name::Fixed(vec![process]),
                None => {
                    let processes = layout.census().processes().map(|process| layout.name(process));
                    let groups = layout.hosts().into_iter().chain(ROLES).map(String::from);
                    return Err(Problem::unknown("target", &name, processes.chain(groups)));
                }
            },
        })
    }
}

/// What the names that depend on the moment stand for.
pub(super) struct Moment<'a> {
    pub(super) layout: &'a Layout,
    pub(super) primary: Node,
    pub(super) rng: &'a mut Rng,
}

/// Some processes, as a scenario names them.
#[derive(Clone, Debug)]
pub(crate) struct Group(Vec<Name>);

impl Group {
    pub(super) fn read(names: &[String], layout: &Layout) -> Result<Group, Problem> {
        ensure(!names.is_empty(), "", "name at least one process or host here")?;
        let read = |(index, name): (usize, &String)| {
            Name::read(name, layout).map_err(|p| if names.len() > 1 { p.under(index) } else { p })
        };
        names.iter().enumerate().map(read).collect::<Result<_, _>>().map(Group)
    }

    pub(super) fn is_fixed(&self) -> bool {
        self.0.iter().all(|name| matches!(name, Name::Fixed(_)))
    }

    pub(super) fn has_others(&self) -> bool {
        self.0.contains(&Name::Others)
    }

    /// The processes that are named outright.
    pub(super) fn fixed(&self) -> Vec<Process> {
        let lists = self.0.iter().filter_map(|name| match name {
            Name::Fixed(processes) => Some(processes),
            _ => None,
        });
        lists.flatten().copied().collect()
    }

    pub(super) fn resolve(&self, Moment { layout, primary, rng }: &mut Moment) -> Vec<Process> {
        let mut any = |count: usize| rng.below(count as u64) as usize;
        let mut processes = self.fixed();
        for name in &self.0 {
            match name {
                Name::Fixed(_) | Name::Others => {}
                Name::Primary => processes.push((*primary).into()),
                Name::PrimaryHost => {
                    processes.extend(layout.on_host(layout.host((*primary).into())));
                }
                Name::AnyNode => {
                    processes.push(Node::from_index(any(layout.census().nodes)).into());
                }
                Name::AnyWatcher => {
                    processes.push(Watcher::from_index(any(layout.census().watchers)).into());
                }
                Name::AnyHost => {
                    let hosts = layout.hosts();
                    processes.extend(layout.on_host(hosts[any(hosts.len())]));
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
        sides: &[Vec<String>],
        from: &[String],
        to: &[String],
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
    pub(super) fn around(group: Group) -> Ends {
        Ends { sides: vec![group, Group(vec![Name::Others])], one_way: false }
    }

    /// The links, which must be the same at every moment.
    pub(crate) fn fixed(&self, layout: &Layout) -> Result<Pairs, Problem> {
        let mut names = self.sides.iter().flat_map(|side| &side.0);
        let is_fixed = names.all(|name| matches!(name, Name::Fixed(_) | Name::Others));
        ensure(is_fixed, "", "a lasting link joins hosts or processes, not roles like `primary`")?;
        Ok(self.pairs(self.sides.iter().map(Group::fixed).collect(), layout))
    }

    pub(super) fn resolve(&self, moment: &mut Moment) -> Pairs {
        let sides = self.sides.iter().map(|side| side.resolve(moment)).collect();
        self.pairs(sides, moment.layout)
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
