//! One `[[faults]]` entry of a scenario.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::in_force::Damage;
use super::order::Source;
use super::orderly::nodes_among;
use crate::command::Instruction;
use crate::distribution::Distribution;
use crate::ids::{Node, Process};
use crate::layout::{Layout, check_drift, watcher_or_node_named};
use crate::network::Life;
use crate::problem::{Problem, ensure};
use crate::random::Probability;
use crate::selector::{Ends, Group, Selector};
use crate::time::Time;

/// The most faults that one entry may be expected to bring in one run.
const MAX_EXPECTED: f64 = 1e6;
/// The most faults of one entry that may be expected to be in force at once.
const MAX_OVERLAP: f64 = 100.0;

/// What a fault does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    /// Dies and refuses connections, and restarts with what its disk kept.
    Crash,
    /// The same, but silent, and what was not synced is lost.
    PowerOff,
    /// Stops in an orderly way: a node waits for its replicas and saves. `lasts` counts from its exit.
    Shutdown,
    /// Shuts each target down in turn for `lasts`, once the one before is ready again. By default
    /// the host of each node, with the primary's last.
    RollingRestart,
    /// Freezes. What is sent to it waits.
    Pause,
    /// Drops what crosses between the sides.
    Partition,
    /// Drops what goes in one direction.
    Cut,
    /// Raises the latency of some links.
    Slow,
    /// Raises their loss.
    Lossy,
    /// Is absent until then, and starts empty.
    Join,
    /// Fails over without an election.
    ManualFailover,
    /// Makes watchers, by default all, forget the replicas and peers that they have discovered.
    Reset,
    /// Makes the timers of some processes run fast or slow.
    Drift,
}

/// One fault, or a series of them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("anyOf" = [{ "required": ["at"] }, { "required": ["every"] }]))]
pub struct FaultSettings {
    /// What happens.
    pub kind: FaultKind,
    /// The processes or hosts struck, or a role such as `primary` or `any-host`.
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "one_or_list")]
    pub target: Vec<Selector>,
    /// The groups between which links suffer. One may be `others`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sides: Vec<Vec<Selector>>,
    /// Where one-way links begin.
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "one_or_list")]
    pub from: Vec<Selector>,
    /// Where those links end.
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "one_or_list")]
    pub to: Vec<Selector>,
    /// When it begins.
    pub at: Option<Distribution>,
    /// Makes a Poisson series with this mean gap.
    pub every: Option<Time>,
    /// When the series stops.
    pub until: Option<Time>,
    /// How long it lasts, or a list to draw from. Without it the fault is permanent.
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "one_or_list")]
    pub lasts: Vec<Distribution>,
    /// The latency of a `slow` fault.
    pub latency: Option<Distribution>,
    /// The loss of a `lossy` fault.
    pub loss: Option<Probability>,
    /// How much too fast a `drift` fault makes a clock run: 0.01 is 1% fast, and -0.01 is 1% slow.
    pub drift: Option<f64>,
    /// Whom a node follows when it starts again: a node, or `primary`. If it is `node-1`, that node
    /// itself starts as a primary. By default a node keeps its role.
    pub follows: Option<Selector>,
    /// Whether a node starts again at an address that nobody knows.
    pub new_address: Option<bool>,
    /// For how long the primary is told to hold writes, just before a `manual-failover`.
    pub pause_writes: Option<Time>,
    /// Whether the primary itself hands over in a `manual-failover`, once its successor has every write.
    pub coordinated: Option<bool>,
}

/// One checked entry of a scenario's faults.
#[derive(Clone, Debug)]
pub struct CheckedFault {
    pub(super) action: Action,
    pub(super) at: Distribution,
    /// The mean gap of a Poisson series, which runs from `at` to `until`.
    pub(super) every: Option<Time>,
    pub(super) until: Time,
    /// One of these is drawn. With none, the fault is permanent.
    pub(super) lasts: Vec<Distribution>,
    /// Whom its nodes follow when they are back.
    pub(super) follows: Option<Source>,
    pub(super) has_new_address: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    Stop(Life, Group),
    Damage(Damage, Ends),
    /// Each group in turn. With none, the host of each node.
    Shutdown(Vec<Group>),
    /// The first running watcher is instructed, after the primary has been told to hold writes.
    Failover(Group, Instruction, Option<Time>),
    Reset(Group),
    Drift(f64, Group),
}

/// A list of one is written as its item, as people write it.
fn one_or_list<T: Serialize, S: Serializer>(items: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    match items {
        [only] => only.serialize(serializer),
        _ => items.serialize(serializer),
    }
}

impl FaultSettings {
    /// A permanent fault that strikes `target` once, `at` a time.
    pub fn new(kind: FaultKind, target: impl IntoIterator<Item = Selector>, at: Time) -> Self {
        FaultSettings {
            kind,
            target: target.into_iter().collect(),
            sides: Vec::new(),
            from: Vec::new(),
            to: Vec::new(),
            at: Some(at.into()),
            every: None,
            until: None,
            lasts: Vec::new(),
            latency: None,
            loss: None,
            drift: None,
            follows: None,
            new_address: None,
            pause_writes: None,
            coordinated: None,
        }
    }

    /// Checks the entry against the processes and the duration of its scenario.
    ///
    /// # Errors
    /// Names the key that is wrong.
    pub fn build(&self, layout: &Layout, duration: Time) -> Result<CheckedFault, Problem> {
        self.check_timing(duration)?;
        self.check_keys_of_kind()?;
        let action = match self.kind {
            FaultKind::Shutdown => Action::Shutdown(vec![self.processes(layout)?]),
            FaultKind::RollingRestart => Action::Shutdown(self.turns(layout)?),
            FaultKind::Reset => Action::Reset(self.operators(layout)?),
            FaultKind::Drift => {
                let drift = self.drift.ok_or_else(|| Problem::missing("drift"))?;
                check_drift(drift)?;
                Action::Drift(drift, self.processes(layout)?)
            }
            FaultKind::Crash => Action::Stop(Life::Crashed, self.processes(layout)?),
            FaultKind::PowerOff => Action::Stop(Life::Off, self.processes(layout)?),
            FaultKind::Pause => Action::Stop(Life::Paused, self.processes(layout)?),
            FaultKind::Join => Action::Stop(Life::Absent, self.newcomers(layout)?),
            FaultKind::Partition => Action::Damage(Damage::Cut, self.links(layout)?),
            FaultKind::Cut => {
                let remedy = "a `cut` is one-way, so give `from` and `to`, or use a `partition`";
                ensure(self.sides.is_empty() && self.target.is_empty(), "kind", remedy)?;
                Action::Damage(Damage::Cut, self.links(layout)?)
            }
            FaultKind::Slow => {
                let latency = self.latency.ok_or_else(|| Problem::missing("latency"))?;
                Action::Damage(Damage::Latency(latency), self.links(layout)?)
            }
            FaultKind::Lossy => {
                let loss = self.loss.ok_or_else(|| Problem::missing("loss"))?;
                Action::Damage(Damage::Loss(loss), self.links(layout)?)
            }
            FaultKind::ManualFailover => {
                let is_coordinated = self.coordinated == Some(true);
                let instruction =
                    if is_coordinated { Instruction::HandOver } else { Instruction::FailOver };
                Action::Failover(self.operators(layout)?, instruction, self.pause_writes)
            }
        };
        Ok(CheckedFault {
            action,
            at: self.at.unwrap_or(Distribution::fixed(Time::ZERO)),
            every: self.every,
            until: self.until.unwrap_or(Time::NEVER),
            lasts: self.lasts.clone(),
            follows: self.source(layout).map_err(|problem| problem.under("follows"))?,
            has_new_address: self.new_address == Some(true),
        })
    }

    /// Refuses the keys that belong to another kind.
    fn check_keys_of_kind(&self) -> Result<(), Problem> {
        use FaultKind::{
            Crash, Drift, Lossy, ManualFailover, PowerOff, RollingRestart, Shutdown, Slow,
        };
        let restarts = matches!(self.kind, Crash | PowerOff | Shutdown | RollingRestart)
            && !self.lasts.is_empty();
        let needs_restart = "is about a restart, so it needs `lasts`, and a kind that stops a node";
        let (is_manual, needs_manual) =
            (self.kind == ManualFailover, "only a `manual-failover` has this");
        let keys = [
            (
                "latency",
                self.latency.is_some(),
                self.kind == Slow,
                "only a `slow` fault has a latency",
            ),
            ("loss", self.loss.is_some(), self.kind == Lossy, "only a `lossy` fault has a loss"),
            ("drift", self.drift.is_some(), self.kind == Drift, "only a `drift` fault has a drift"),
            ("follows", self.follows.is_some(), restarts, needs_restart),
            ("new_address", self.new_address.is_some(), restarts, needs_restart),
            ("pause_writes", self.pause_writes.is_some(), is_manual, needs_manual),
            ("coordinated", self.coordinated.is_some(), is_manual, needs_manual),
        ];
        keys.into_iter()
            .try_for_each(|(key, is_given, fits, why)| ensure(fits || !is_given, key, why))
    }

    fn source(&self, layout: &Layout) -> Result<Option<Source>, Problem> {
        let name = match &self.follows {
            None => return Ok(None),
            Some(Selector::Primary) => return Ok(Some(Source::Primary)),
            Some(other) => String::from(other.clone()),
        };
        let source = watcher_or_node_named(&name, 0, layout.census().nodes)?;
        let is_struck = self.target.is_empty()
            || self.processes(layout).is_ok_and(|group| group.fixed().contains(&source));
        let remedy = "this fault stops that node too, and only node-1 can start as a primary; \
                      name another, or `primary`";
        ensure(!is_struck || source == Node::default().into(), "", remedy)?;
        Ok(nodes_among(&[source]).iter().next().map(Source::Node))
    }

    /// The targets of a rolling restart, one by one.
    fn turns(&self, layout: &Layout) -> Result<Vec<Group>, Problem> {
        ensure(!self.lasts.is_empty(), "", "say with `lasts` how long each target stays down")?;
        if !self.target.is_empty() || self.names_links() {
            self.processes(layout)?;
        }
        self.target.chunks(1).map(|target| Group::read(target, layout)).collect()
    }

    fn check_timing(&self, duration: Time) -> Result<(), Problem> {
        // In microseconds, with their fractions, or a long list would round to nothing.
        let share =
            |lasts: &Distribution| lasts.mean().as_micros() as f64 / self.lasts.len() as f64;
        let lasts = self.lasts.iter().map(share).reduce(|sum, share| sum + share);
        let is_instant =
            matches!(self.kind, FaultKind::Join | FaultKind::ManualFailover | FaultKind::Reset);
        ensure(!is_instant || lasts.is_none(), "lasts", "this kind takes no time; remove `lasts`")?;
        let permanent = "must be above zero; leave it out for a permanent fault";
        ensure(lasts != Some(0.0), "lasts", permanent)?;
        let Some(every) = self.every else {
            ensure(self.until.is_none(), "until", "ends a series, so it needs `every`")?;
            return ensure(self.at.is_some(), "", "say when: `at` a time, or `every` so often");
        };
        ensure(self.kind != FaultKind::Join, "every", "a process joins once; give only `at`")?;
        ensure(every > Time::ZERO, "every", "must be above zero")?;
        let starts = self.at.map_or(Time::ZERO, |at| at.mean());
        ensure(self.until.is_none_or(|until| until > starts), "until", "must be later than `at`")?;
        let expected = duration.min(self.until.unwrap_or(duration)).in_units_of(every);
        let too_many = format!("brings about {expected:.0} faults a run; the limit is a million");
        ensure(expected <= MAX_EXPECTED, "every", too_many)?;
        let overlap =
            lasts.map_or(expected, |lasts| (lasts / every.as_micros() as f64).min(expected));
        let crowded = format!(
            "keeps about {overlap:.0} faults in force at once, and the limit is {MAX_OVERLAP}; \
             make them rarer, or shorter with `lasts`"
        );
        ensure(is_instant || overlap <= MAX_OVERLAP, "every", crowded)
    }

    fn names_links(&self) -> bool {
        !(self.sides.is_empty() && self.from.is_empty() && self.to.is_empty())
    }

    fn processes(&self, layout: &Layout) -> Result<Group, Problem> {
        let remedy = "give one `target`, or a list of them, in place of `sides`, `from` or `to`";
        ensure(!self.names_links(), "kind", remedy)?;
        if self.target.is_empty() {
            return Err(Problem::missing("target"));
        }
        let group = Group::read(&self.target, layout).map_err(|p| p.under("target"))?;
        ensure(!group.has_others(), "target", "`others` can only be one side of some links")?;
        Ok(group)
    }

    fn links(&self, layout: &Layout) -> Result<Ends, Problem> {
        if self.target.is_empty() {
            return Ends::read(&self.sides, &self.from, &self.to, layout);
        }
        ensure(!self.names_links(), "target", "give a `target` or the ends of links, not both")?;
        self.processes(layout).map(Ends::around)
    }

    fn newcomers(&self, layout: &Layout) -> Result<Group, Problem> {
        let group = self.processes(layout)?;
        ensure(group.is_fixed(), "target", "name the process or host that joins, not a role")?;
        let has_primary = group.fixed().contains(&Process::Node(Node(0)));
        ensure(!has_primary, "target", "node-1 is the first primary, so it cannot join later")?;
        Ok(group)
    }

    /// The watchers that an operator turns to. By default all.
    fn operators(&self, layout: &Layout) -> Result<Group, Problem> {
        if self.target.is_empty() && !self.names_links() {
            let watchers = layout.census().processes().take(layout.census().watchers);
            return Group::read(
                &watchers.map(|watcher| Selector::Named(layout.name(watcher))).collect::<Vec<_>>(),
                layout,
            );
        }
        let group = self.processes(layout)?;
        let has_watcher = group.fixed().iter().any(|p| matches!(p, Process::Watcher(_)));
        ensure(has_watcher, "target", "name a watcher here, or leave `target` out")?;
        Ok(group)
    }
}
