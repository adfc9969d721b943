//! A scenario that has been checked, and is ready to be played on any number of threads.

use std::any::Any;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::common::{COMMON_KEYS, Common, DiskSettings, FORMAT_VERSION, Preamble};
use super::document::Document;
use super::world::{WorldPlan, find_world, tables_of_worlds};
use crate::detector::{Detectors, Pace};
use crate::elector::Elector;
use crate::engine::{SimParts, Simulator};
use crate::ids::{Set, Watcher};
use crate::invariant::InvariantKind;
use crate::layout::Layout;
use crate::network::{Network, NetworkSettings};
use crate::problem::{Problem, ScenarioError, ensure};
use crate::reconciler::Reconciler;
use crate::registry::{Build, Factory, Family, Registration};
use crate::section::Section;
use crate::standby::Standby;
use crate::state::SimState;
use crate::strategy::Setup;
use crate::time::Time;

/// Everything about a run but its seed.
pub struct Scenario {
    /// The built-in name or the file that it came from.
    pub name: String,
    /// What it is about, in its author's words.
    pub description: String,
    /// How long a run lasts.
    pub duration: Time,
    /// The seed of the first run, unless another is asked for.
    pub seed: u64,
    /// Whether it names a reconciler or keys, so that what becomes of diverged writes is reported.
    pub is_keyed: bool,
    /// The links between its hosts.
    pub network_settings: NetworkSettings,
    strategies: [&'static Registration; 4],
    /// The table of options of each strategy.
    options: [Value; 4],
    setup: Setup,
    plan: Box<dyn WorldPlan>,
    network: Network,
    disk: DiskSettings,
    detector: Factory<dyn Detectors>,
    elector: Factory<dyn Elector>,
    standby: Box<dyn Standby>,
    reconciler: Arc<dyn Reconciler>,
}

impl Scenario {
    /// Checks a document and finds its strategies in the registry.
    ///
    /// # Errors
    /// The first thing that is wrong, with its place.
    pub fn new(document: &Document) -> Result<Scenario, ScenarioError> {
        Scenario::with(document, &[])
    }

    /// The same, but `given` strategies, which need not be registered, replace the document's.
    ///
    /// # Errors
    /// The first thing that is wrong, with its place.
    pub fn with(
        document: &Document,
        given: &[&'static Registration],
    ) -> Result<Scenario, ScenarioError> {
        Scenario::read(document, given).map_err(|mut problem| {
            if let Some(table) = Scenario::home_of_stray_key(document, &problem, given) {
                problem.hint = Some(format!("it belongs in [{table}]"));
            }
            document.locate(problem)
        })
    }

    /// The table in which a key that is unknown where it stands would be known.
    fn home_of_stray_key(
        document: &Document,
        problem: &Problem,
        given: &[&'static Registration],
    ) -> Option<String> {
        let name = problem.key.last().filter(|_| problem.blames_key)?;
        let common = [
            Family::Detector.key(),
            Family::Elector.key(),
            Family::Standby.key(),
            "network",
            "disk",
        ];
        common.into_iter().map(String::from).chain(tables_of_worlds()).find(|table| {
            let mut moved = document.clone();
            let is_moved = moved.set(&problem.key.join("."), "", "").is_ok()
                && moved.set(&format!("{table}.{name}"), "{}", "").is_ok();
            // No key takes a table, so a complaint about the value shows that the key is known.
            let is_known = |other: Problem| !other.blames_key && other.key.iter().eq([table, name]);
            is_moved && Scenario::read(&moved, given).err().is_some_and(is_known)
        })
    }

    fn read(document: &Document, given: &[&'static Registration]) -> Result<Scenario, Problem> {
        let root = &document.root;
        let Preamble { format_version, round } = Section::new(root, None, &[]).read()?;
        let is_known = format_version.is_none_or(|version| version == FORMAT_VERSION);
        let newer = format!("this failsim reads version {FORMAT_VERSION}; install a newer one");
        ensure(is_known, "format_version", newer)?;
        ensure(round != Some(Time::ZERO), "round", "must be above zero")?;
        let Common { description, world, duration, seed, network: network_settings, disk } =
            Section::new(root, round, &[]).read()?;
        ensure(duration > Time::ZERO, "duration", "must be above zero")?;
        let chosen = |family: Family| {
            let given = given.iter().find(|strategy| strategy.family() == family);
            given.map_or_else(|| family.chosen_in(root), |given| Ok(*given))
        };
        let about = &chosen(Family::Elector).map_err(|p| p.under(Family::Elector))?.about;
        let section = Section::new(root, round, &COMMON_KEYS);
        let plan = (find_world(&world)?.read)(section, duration, about)?;
        let network =
            network_settings.build(plan.layout()).map_err(|problem| problem.under("network"))?;

        let census = plan.layout().census();
        let (watchers, nodes, round_trip) = (census.watchers, census.nodes, network.round_trip());
        let mut setup = Setup {
            me: Watcher::default(),
            watchers,
            nodes,
            stores: census.stores,
            round,
            round_trip,
            load_time: Time::ZERO,
            sync_time: disk.sync_time.high(),
        };
        let [detector, elector, standby, reconciler] = Family::ALL.map(|family| {
            chosen(family)
                .and_then(|strategy| check_needs(strategy, &setup))
                .map_err(|p| p.under(family))
        });
        let strategies = [detector?, elector?, standby?, reconciler?];
        let [
            Build::Detector(detector),
            Build::Elector(elector),
            Build::Standby(standby),
            Build::Reconciler(reconciler),
        ] = strategies.map(|strategy| strategy.build)
        else {
            unreachable!("each strategy was chosen from its own family")
        };
        let tables = Family::ALL
            .map(|family| root.get(family.key()).cloned().unwrap_or_else(|| Table::new().into()));
        let options = |family: Family| Section::of_strategy(&tables[family as usize], round);
        let standby = standby(options(Family::Standby), &setup).map_err(|p| p.under("standby"))?;
        setup.load_time = standby.load_time();
        Ok(Scenario {
            detector: detector(options(Family::Detector), &setup)
                .map_err(|p| p.under("detector"))?,
            elector: elector(options(Family::Elector), &setup).map_err(|p| p.under("elector"))?,
            reconciler: reconciler(options(Family::Reconciler), &setup)
                .map_err(|p| p.under("reconciler"))?,
            is_keyed: plan.has_keys() || nodes > 0 && document.states(Family::Reconciler.key()),
            name: document.name().into(),
            description,
            duration,
            seed,
            network_settings,
            strategies,
            options: tables,
            setup,
            plan,
            network,
            disk,
            standby,
        })
    }

    /// The strategy that it uses of one family.
    pub fn strategy(&self, family: Family) -> &'static Registration {
        self.strategies[family as usize]
    }

    /// The options of the strategy that takes an `O`, with their defaults: one value for each watcher
    /// if it is a detector or protocol, and otherwise one in all. Empty if no strategy here takes an `O`.
    pub fn options<O: DeserializeOwned + 'static>(&self) -> Vec<O> {
        let mut strategies = self.strategies.iter().zip(&self.options);
        let Some((strategy, table)) = strategies.find(|(strategy, _)| strategy.takes::<O>()) else {
            return Vec::new();
        };
        let (section, watchers) =
            (Section::of_strategy(table, self.setup.round), self.setup.watchers);
        let sections = match strategy.is_per_watcher {
            true => (0..watchers).map(|index| section.for_watcher(index, watchers)).collect(),
            false => vec![section],
        };
        sections.into_iter().map(|section| section.read().expect("it was read before")).collect()
    }

    /// What its strategies warn of, a sentence each.
    pub fn warnings(&self) -> Vec<String> {
        let of = |(strategy, table): (&&Registration, _)| {
            strategy.warning(Section::of_strategy(table, self.setup.round), &self.setup)
        };
        self.strategies.iter().zip(&self.options).filter_map(of).collect()
    }

    /// What its strategies were told of it.
    pub fn setup(&self) -> Setup {
        self.setup
    }

    /// Its strategies in the order of [`Family::ALL`], without the reconciler unless it is keyed.
    pub fn strategies(&self) -> &[&'static Registration] {
        &self.strategies[..Family::Reconciler as usize + usize::from(self.is_keyed)]
    }

    /// Its processes.
    pub fn layout(&self) -> &Layout {
        self.plan.layout()
    }

    /// The settings of its world, if they are a `P`.
    pub fn world_plan<P: WorldPlan>(&self) -> Option<&P> {
        (&*self.plan as &dyn Any).downcast_ref()
    }

    /// Its processes and links before any fault.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The unit in which its times are reported, with that unit's name.
    pub fn time_unit(&self) -> (Time, &'static str) {
        self.plan.time_unit()
    }

    /// About how many writes a run has if none fails.
    pub fn writes_due(&self) -> u64 {
        self.plan.writes_due()
    }

    /// The timing that each watcher's detector asks for.
    pub fn paces(&self) -> Vec<Pace> {
        let detectors = (self.detector)();
        Set::first(self.setup.watchers).iter().map(|watcher| detectors.pace(watcher)).collect()
    }

    /// How long its slowest detector usually takes to suspect a silent target.
    pub fn detection_time(&self) -> Time {
        self.paces().iter().map(|pace| pace.interval + pace.patience).max().unwrap_or_default()
    }

    /// The longest round trip before any fault, or none if some link drops packets.
    pub fn longest_round_trip(&self) -> Option<Time> {
        (!self.network.has_loss()).then(|| self.network.sure_round_trip())
    }

    /// The longest round trip that its detector and elector do not take for a failure.
    pub fn delay_bound(&self) -> Time {
        self.detection_time().min((self.elector)().delay_bound())
    }

    /// The most that a clock may run fast or slow for its elector's promises to hold, as a fraction.
    pub fn drift_bound(&self) -> f64 {
        (self.elector)().drift_bound()
    }

    /// The name and kind of each invariant that its elector states.
    pub fn invariants(&self) -> Vec<(&'static str, InvariantKind)> {
        (self.elector)().invariants()
    }

    /// Whether its elector promotes by its own rules.
    pub fn leads_takeover(&self) -> bool {
        (self.elector)().leads_takeover()
    }

    /// How long its strategies may take to replace a dead primary once the faults are over: to
    /// suspect it, to elect, and to load.
    pub fn recovery_bound(&self) -> Time {
        // A watcher may first have to learn of a newer primary, which is dead as well.
        self.detection_time() * 2 + (self.elector)().recovery_bound() + self.setup.load_time
    }

    /// Makes a simulator. Keep it for many runs, since it reuses its memory.
    pub fn simulator(&self) -> Box<dyn Simulator> {
        self.plan.simulator(SimParts {
            standby: self.standby.clone(),
            reconciler: self.reconciler.clone(),
            setup: self.setup,
            elector_about: self.strategy(Family::Elector).about,
            sim: SimState::new(self.network.clone(), (self.detector)(), self.disk.sync_time),
            elector: (self.elector)(),
        })
    }
}

fn check_needs(
    strategy: &'static Registration,
    setup: &Setup,
) -> Result<&'static Registration, Problem> {
    let reason = format!(
        "`{}` needs real nodes, and this scenario has only roles; try a scenario such as `crash`",
        strategy.about.name
    );
    ensure(setup.nodes > 0 || !strategy.about.needs_real_nodes, "kind", reason).map(|()| strategy)
}
