//! A scenario: read from TOML, checked, and ready to be played on any number of threads.

mod document;
mod key;
mod problem;
mod schema;
mod section;
mod world;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

pub use document::{Document, Override, plain_key};
pub use key::{Key, keys};
pub(crate) use problem::nearest;
pub use problem::{Place, Problem, ScenarioError, ensure};
pub use schema::{Size, scenario_schema, schema_of};
pub use section::Section;
pub(crate) use section::read_timed;
pub use world::{Plan, ReadPlan, WorldKind};
use world::{find_world, worlds};

use crate::cluster::ClusterPlan;
use crate::ids::Set;
use crate::layout::Layout;
use crate::network::{Network, NetworkSettings};
use crate::round::{Cast, Simulator};
use crate::scene::Scene;
use crate::strategy::{
    Build, Detector, Elector, Factory, Family, Reconciler, Registration, Setup, Standby,
};
use crate::time::Time;

/// The version of the scenario format that this release reads.
pub const FORMAT_VERSION: u32 = 1;

/// The keys that every scenario has. The rest belong to its world.
const COMMON_KEYS: [&str; 11] = [
    "format_version",
    "description",
    "world",
    "duration",
    "round",
    "seed",
    "network",
    "detector",
    "elector",
    "standby",
    "reconciler",
];

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct Common {
    /// Heads the results.
    description: String,
    /// A cluster of real nodes, or the textbook, which has other keys.
    world: String,
    /// The length of a run.
    duration: Time,
    /// The first seed.
    seed: u64,
    /// The links between hosts.
    network: NetworkSettings,
}

impl Default for Common {
    fn default() -> Self {
        Common {
            description: String::new(),
            world: crate::cluster::NAME.into(),
            duration: Time::secs(60),
            seed: 1,
            network: NetworkSettings::default(),
        }
    }
}

/// What must be known before anything else can be read.
#[derive(Deserialize, JsonSchema)]
struct Preamble {
    /// The version of this format.
    #[schemars(range(min = 1, max = FORMAT_VERSION))]
    format_version: Option<u32>,
    /// The time that a bare number counts.
    round: Option<Time>,
}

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
    plan: Box<dyn Plan>,
    network: Network,
    detector: Factory<dyn Detector>,
    elector: Factory<dyn Elector>,
    standby: Arc<dyn Standby>,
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
    ) -> Option<&'static str> {
        let name = problem.key.last().filter(|_| problem.blames_key)?;
        ["detector", "elector", "standby", "cluster", "network", "write_guard", "workload"]
            .into_iter()
            .find(|table| {
                let mut moved = document.clone();
                let is_moved = moved.set(&problem.key.join("."), "", "").is_ok()
                    && moved.set(&format!("{table}.{name}"), "{}", "").is_ok();
                // No key takes a table, so a complaint about the value shows that the key is known.
                let is_known =
                    |other: Problem| !other.blames_key && other.key == [table, name.as_str()];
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
        let Common { description, world, duration, seed, network: network_settings } =
            Section::new(root, round, &[]).read()?;
        ensure(duration > Time::ZERO, "duration", "must be above zero")?;
        let plan = (find_world(&world)?.read)(Section::new(root, round, &COMMON_KEYS), duration)?;
        let network =
            network_settings.build(plan.layout()).map_err(|problem| problem.under("network"))?;

        let census = plan.layout().census();
        let (watchers, nodes, round_trip) = (census.watchers, census.nodes, network.round_trip());
        let mut setup = Setup { watchers, nodes, round, round_trip, load_time: Time::ZERO };
        let [detector, elector, standby, reconciler] = Family::ALL.map(|family| {
            let given = given.iter().find(|strategy| strategy.family() == family);
            let strategy = given.map_or_else(|| chosen(root, family), |given| Ok(*given));
            strategy.and_then(|strategy| check_needs(strategy, &setup)).map_err(|p| p.under(family))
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
        let options = |family: Family| Section::new(&tables[family as usize], round, &["kind"]);
        let standby = standby(options(Family::Standby), &setup).map_err(|p| p.under("standby"))?;
        setup.load_time = standby.load_time();
        Ok(Scenario {
            detector: detector(options(Family::Detector), &setup)
                .map_err(|p| p.under("detector"))?,
            elector: elector(options(Family::Elector), &setup).map_err(|p| p.under("elector"))?,
            reconciler: reconciler(options(Family::Reconciler), &setup)
                .map_err(|p| p.under("reconciler"))?,
            is_keyed: nodes > 0 && (document.states("reconciler") || document.states("workload")),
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
            (Section::new(table, self.setup.round, &["kind"]), self.setup.watchers);
        let sections = match strategy.is_per_watcher {
            true => (0..watchers).map(|index| section.for_watcher(index, watchers)).collect(),
            false => vec![section],
        };
        sections.into_iter().map(|section| section.read().expect("it was read before")).collect()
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

    /// Its nodes and clients, unless it has only roles.
    pub(crate) fn cluster(&self) -> Option<&ClusterPlan> {
        self.plan.cluster()
    }

    /// The unit in which its times are reported, with that unit's name.
    pub fn time_unit(&self) -> (Time, &'static str) {
        self.plan.time_unit()
    }

    /// About how many writes a run has if none fails.
    pub fn writes_due(&self) -> u64 {
        let clients = self.cluster().into_iter().flat_map(|cluster| &cluster.clients);
        let per_second: f64 = clients.map(|client| client.writes_per_second).sum();
        let of_clients = per_second * self.duration.in_units_of(Time::secs(1));
        of_clients.ceil() as u64 + self.plan.own_writes()
    }

    /// How long its slowest detector usually takes to suspect a silent target.
    pub fn detection_time(&self) -> Time {
        let (detector, watchers) = ((self.detector)(), Set::first(self.setup.watchers).iter());
        let paces = watchers.map(|watcher| detector.pace(watcher));
        paces.map(|pace| pace.interval + pace.patience).max().unwrap_or_default()
    }

    /// The longest round trip before any fault, or none if some link drops packets.
    pub fn longest_round_trip(&self) -> Option<Time> {
        (!self.network.has_loss()).then(|| self.network.sure_round_trip())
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
        self.plan.simulator(Cast {
            standby: self.standby.clone(),
            reconciler: self.reconciler.clone(),
            setup: self.setup,
            scene: self.scene(),
            elector: (self.elector)(),
        })
    }

    pub(crate) fn scene(&self) -> Scene {
        Scene::new(self.network.clone(), (self.detector)())
    }
}

/// The strategy that a scenario names for `family`, or else the default one.
fn chosen(root: &Value, family: Family) -> Result<&'static Registration, Problem> {
    let Some(kind) = root.get(family.key()).and_then(|table| table.get("kind")) else {
        let default = family.strategies().into_iter().find(|strategy| strategy.is_default);
        return default.ok_or_else(|| Problem::missing("kind"));
    };
    let name = Section::new(kind, None, &[]).read::<String>();
    name.and_then(|name| family.find(name.trim())).map_err(|problem| problem.under("kind"))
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
