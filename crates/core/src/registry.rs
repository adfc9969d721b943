//! The list of every strategy that is linked into the program.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use schemars::Schema;
use serde_json::Value;

use crate::detector::{Detector, DetectorTable, Detectors};
use crate::elector::Elector;
use crate::ids::{Id, Set, Watcher};
use crate::problem::Problem;
use crate::protocol::{Protocol, Runner};
use crate::random::Purpose;
use crate::reconciler::Reconciler;
use crate::schema::schema_of;
use crate::section::Section;
use crate::standby::Standby;
use crate::strategy::{About, Setup, Strategy};

/// A kind of strategy. A scenario has one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Turns probes into suspicions.
    Detector,
    /// Turns suspicions into the right to promote.
    Elector,
    /// Keeps the replicas.
    Standby,
    /// Deals with a deposed primary's writes when it rejoins.
    Reconciler,
}

impl Family {
    /// Every family.
    pub const ALL: [Family; 4] =
        [Family::Detector, Family::Elector, Family::Standby, Family::Reconciler];

    /// The name of its table in a scenario.
    pub fn key(self) -> &'static str {
        match self {
            Family::Detector => "detector",
            Family::Elector => "elector",
            Family::Standby => "standby",
            Family::Reconciler => "reconciler",
        }
    }

    /// Its strategies, by name.
    pub fn strategies(self) -> Vec<&'static Registration> {
        let all = inventory::iter::<Registration>.into_iter();
        let mut found: Vec<_> = all.filter(|entry| entry.family() == self).collect();
        found.sort_by_key(|entry| entry.about.name);
        found
    }

    /// The strategy that the scenario at `root` names, or else the default one.
    pub(crate) fn chosen_in(self, root: &toml::Value) -> Result<&'static Registration, Problem> {
        let Some(kind) = root.get(self.key()).and_then(|table| table.get("kind")) else {
            let default = self.strategies().into_iter().find(|strategy| strategy.is_default);
            return default.ok_or_else(|| Problem::missing("kind"));
        };
        let name = Section::new(kind, None, &[]).read::<String>();
        name.and_then(|name| self.find(name.trim())).map_err(|problem| problem.under("kind"))
    }

    /// Its strategy of this name.
    ///
    /// # Errors
    /// If there is none, or if two crates claim the name.
    pub fn find(self, name: &str) -> Result<&'static Registration, Problem> {
        let all = self.strategies();
        let mut matches = all.iter().filter(|entry| entry.about.name.eq_ignore_ascii_case(name));
        match (matches.next(), matches.next()) {
            (Some(entry), None) => Ok(entry),
            (Some(_), Some(_)) => {
                Err(Problem::new(format!("two crates register the {self} `{name}`; rename one")))
            }
            _ => Err(Problem::unknown(self.key(), name, all.iter().map(|entry| entry.about.name))),
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.key())
    }
}

/// Makes a strategy's state, once for each thread.
pub(crate) type Factory<T> = Box<dyn Fn() -> Box<T> + Send + Sync>;
type Builder<T> = fn(Section, &Setup) -> Result<T, Problem>;

#[derive(Clone, Copy)]
pub(crate) enum Build {
    Detector(Builder<Factory<dyn Detectors>>),
    Elector(Builder<Factory<dyn Elector>>),
    Standby(Builder<Box<dyn Standby>>),
    Reconciler(Builder<Arc<dyn Reconciler>>),
}

/// A strategy's entry in the registry. Hand one to `inventory::submit!`.
pub struct Registration {
    /// Its description.
    pub about: About,
    /// Whether a scenario that names no strategy of its family gets this one.
    pub is_default: bool,
    /// Whether each option may be a list with a value for each watcher.
    pub is_per_watcher: bool,
    schema: fn() -> Schema,
    options_type: fn() -> TypeId,
    warning: fn(Section, &Setup) -> Option<String>,
    pub(crate) build: Build,
}

inventory::collect!(Registration);

/// One key of a strategy's table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionInfo {
    /// The key.
    pub name: String,
    /// Its default; none if that follows from the scenario, as `doc` then explains.
    pub default: Option<String>,
    /// What it does.
    pub doc: String,
}

impl Registration {
    /// Registers a detector.
    pub const fn detector<D: Detector + Strategy + Sync>() -> Self {
        Self::new::<D>(Build::Detector(|options, setup| {
            let detectors = for_each_watcher::<D>(options, setup)?;
            let targets = 1 + setup.watchers + setup.nodes;
            Ok(Box::new(move || Box::new(DetectorTable::new(detectors.clone(), targets))))
        }))
        .per_watcher()
    }

    /// Registers an elector that is written for one watcher.
    pub const fn protocol<P: Protocol + Strategy + Clone + Sync>() -> Self {
        Self::new::<P>(Build::Elector(|options, setup| {
            let watchers = for_each_watcher::<P>(options, setup)?;
            let sync_time = setup.sync_time;
            Ok(Box::new(move || {
                Box::new(Runner::new(watchers.clone(), Purpose::ELECTOR).with_sync_time(sync_time))
            }))
        }))
        .per_watcher()
    }

    /// The same for a state that cannot be cloned. Its options are read anew for every start and restart
    /// of a watcher, which is slower.
    pub const fn protocol_without_clone<P: Protocol + Strategy>() -> Self {
        Self::new::<P>(Build::Elector(|options, setup| {
            for_each_watcher::<P>(options, setup)?;
            let (table, setup) = (Arc::new(options.value().clone()), *setup);
            Ok(Box::new(move || {
                let table = table.clone();
                let make = move |me| {
                    let options = Section::of_strategy(&table, setup.round);
                    for_watcher::<P>(me, options, &setup)
                        .expect("`Strategy::new` took these options before")
                };
                Box::new(
                    Runner::making(setup.watchers, make, Purpose::ELECTOR)
                        .with_sync_time(setup.sync_time),
                )
            }))
        }))
        .per_watcher()
    }

    /// Registers an elector that is written for the whole cluster.
    pub const fn elector<E: Elector + Strategy + Clone + Sync>() -> Self {
        Self::new::<E>(Build::Elector(|options, setup| {
            let elector = E::new(options.read()?, setup)?;
            Ok(Box::new(move || Box::new(elector.clone())))
        }))
    }

    /// Registers a standby.
    pub const fn standby<S: Standby + Strategy>() -> Self {
        Self::new::<S>(Build::Standby(|options, setup| {
            Ok(Box::new(S::new(options.read()?, setup)?))
        }))
    }

    /// Registers a reconciler.
    pub const fn reconciler<R: Reconciler + Strategy>() -> Self {
        Self::new::<R>(Build::Reconciler(|options, setup| {
            Ok(Arc::new(R::new(options.read()?, setup)?))
        }))
    }

    /// Makes this the strategy that a scenario gets if it names none of its family.
    #[must_use]
    pub const fn by_default(self) -> Self {
        Registration { is_default: true, ..self }
    }

    const fn per_watcher(self) -> Self {
        Registration { is_per_watcher: true, ..self }
    }

    pub(crate) fn takes<O: 'static>(&self) -> bool {
        (self.options_type)() == TypeId::of::<O>()
    }

    /// The first watcher's warning, if any has one.
    pub(crate) fn warning(&self, options: Section, setup: &Setup) -> Option<String> {
        let of = |me: Watcher| {
            (self.warning)(options.for_watcher(me.index(), setup.watchers), &Setup { me, ..*setup })
        };
        match self.is_per_watcher {
            true => Set::first(setup.watchers).iter().find_map(of),
            false => (self.warning)(options, setup),
        }
    }

    pub(crate) fn schema(&self) -> Schema {
        (self.schema)()
    }

    const fn new<S: Strategy>(build: Build) -> Self {
        Registration {
            about: S::ABOUT,
            is_default: false,
            is_per_watcher: false,
            schema: schema_of::<S::Options>,
            options_type: TypeId::of::<S::Options>,
            warning: |options, setup| S::warning(options.read().ok()?, setup),
            build,
        }
    }

    /// The family that it belongs to.
    pub fn family(&self) -> Family {
        match self.build {
            Build::Detector(_) => Family::Detector,
            Build::Elector(_) => Family::Elector,
            Build::Standby(_) => Family::Standby,
            Build::Reconciler(_) => Family::Reconciler,
        }
    }

    /// The keys of its table, in the order of their declaration.
    pub fn options(&self) -> Vec<OptionInfo> {
        let schema = self.schema();
        let properties = schema.get("properties").and_then(Value::as_object);
        let describe = |(name, property): (&String, &Value)| OptionInfo {
            name: name.clone(),
            default: match &property["default"] {
                Value::Null => None,
                Value::String(text) => Some(text.clone()),
                other => Some(other.to_string()),
            },
            doc: property["description"].as_str().unwrap_or_default().replace('\n', " "),
        };
        properties.into_iter().flatten().map(describe).collect()
    }
}

fn for_each_watcher<S: Strategy>(options: Section, setup: &Setup) -> Result<Vec<S>, Problem> {
    Set::first(setup.watchers).iter().map(|me| for_watcher(me, options, setup)).collect()
}

fn for_watcher<S: Strategy>(me: Watcher, options: Section, setup: &Setup) -> Result<S, Problem> {
    S::new(options.for_watcher(me.index(), setup.watchers).read()?, &Setup { me, ..*setup })
}
