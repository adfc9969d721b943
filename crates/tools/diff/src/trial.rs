//! One fault, or one scenario's faults, ready to be played on both sides.

use std::sync::Arc;

use failsim_catalogue::{Cases, Cluster, FaultScenario, FaultSimulator, SharedFault};
use failsim_cluster::ClusterPlan;
use failsim_core::{Document, Key, Outcome, Scenario, ScenarioError, keys};

use crate::figure::Figure;
use crate::settings::{FAULT_KEYS, have_same_faults};

const ORIGIN: &str = "the other side";

pub(crate) struct Trial {
    /// What `--faults` calls it.
    pub(crate) name: &'static str,
    pub(crate) title: String,
    pub(crate) figures: Vec<Figure>,
    /// Writes a second, by which a loss is small or large.
    pub(crate) write_rate: f64,
    pub(crate) sides: [TrialSide; 2],
}

/// As [`Cases`]. A side on which the fault cannot happen has none.
#[derive(Default)]
pub(crate) struct TrialSide {
    pub(crate) cases: Vec<(Option<String>, Playable)>,
    pub(crate) by_primary: Vec<Vec<usize>>,
}

pub(crate) enum Playable {
    /// It is played until writes have resumed.
    Standard(FaultScenario),
    /// It is played as long as it says.
    Own(Arc<Scenario>),
}

impl Playable {
    /// A function from a seed to its outcome.
    pub(crate) fn player(&self) -> Result<Box<dyn FnMut(u64) -> Outcome>, ScenarioError> {
        Ok(match self {
            Playable::Standard(fault) => {
                let mut simulator = FaultSimulator::new(fault)?;
                Box::new(move |seed| simulator.run(seed))
            }
            Playable::Own(scenario) => {
                let mut simulator = scenario.simulator();
                Box::new(move |seed| simulator.run(seed).clone())
            }
        })
    }
}

impl Trial {
    /// The standard faults with these names, or all if there are none.
    pub(crate) fn standard(
        clusters: [&Cluster; 2],
        names: &[String],
    ) -> Result<Vec<Trial>, ScenarioError> {
        let side = |Cases { distinct, by_primary }| {
            let cases = distinct.into_iter().map(|(case, fault)| (case, Playable::Standard(fault)));
            TrialSide { cases: cases.collect(), by_primary }
        };
        let trial = |SharedFault { fault, title, sides }| Trial {
            name: fault.name,
            title,
            figures: Figure::of_failure(&fault.failure),
            write_rate: clusters[0].write_rate(),
            sides: sides.map(side),
        };
        let faults = SharedFault::all(clusters, |fault| {
            names.is_empty() || names.iter().any(|name| name == fault.name)
        })?;
        Ok(faults.into_iter().map(trial).collect())
    }

    /// The faults of each scenario on both, for as long as the longer one lasts.
    pub(crate) fn own(documents: [&Document; 2]) -> Result<Vec<Trial>, ScenarioError> {
        let scenarios = [Scenario::new(documents[0])?, Scenario::new(documents[1])?];
        let duration = scenarios[0].duration.max(scenarios[1].duration);
        let with_faults_of = |source: &Document, document: &Document| {
            let mut document = document.clone();
            document.put(keys::DURATION, duration, ORIGIN)?;
            for key in FAULT_KEYS {
                match source.get::<toml::Value>(key) {
                    Some(value) => document.put(Key::new(key), value, ORIGIN)?,
                    None if document.states(key) => document.unset(Key::<()>::new(key), ORIGIN)?,
                    None => {}
                }
            }
            let case = (None, Playable::Own(Arc::new(Scenario::new(&document)?)));
            Ok::<_, ScenarioError>(TrialSide { cases: vec![case], by_primary: vec![vec![0]] })
        };
        let plan = ClusterPlan::of(&scenarios[0]);
        let trial = |(owner, title): (usize, &str)| {
            // The other side may lack a process or a zone that the faults name.
            let other = with_faults_of(documents[owner], documents[1 - owner]).unwrap_or_default();
            let mut sides = [with_faults_of(documents[owner], documents[owner])?, other];
            sides.swap(0, owner);
            Ok(Trial {
                name: "own",
                title: title.into(),
                figures: Figure::of_own_faults(),
                write_rate: plan.map_or(0.0, |plan| plan.settings.writes_per_second()),
                sides,
            })
        };
        let titles: &[_] = match have_same_faults(documents) {
            true => &["own faults"],
            false => &["old faults", "new faults"],
        };
        titles.iter().copied().enumerate().map(trial).collect()
    }

    /// Whether both sides have the very same scenarios, so that no run could differ.
    pub(crate) fn is_same(&self) -> bool {
        let [old, new] = &self.sides;
        let is_same = |((_, old), (_, new)): (&(_, Playable), &(_, Playable))| matches!((old, new), (Playable::Standard(old), Playable::Standard(new)) if old == new);
        old.by_primary == new.by_primary && old.cases.iter().zip(&new.cases).all(is_same)
    }

    /// The one side on which it can happen, unless it can on both.
    pub(crate) fn only_side(&self) -> Option<usize> {
        self.sides.iter().position(|side| side.cases.is_empty()).map(|lacking| 1 - lacking)
    }

    /// The most tests that one look at its runs makes.
    pub(crate) fn tests(&self) -> usize {
        let statistics = self.figures.iter().map(|figure| figure.unit.statistics().len());
        statistics.sum::<usize>() * self.sides[0].cases.len() * self.sides[1].cases.len()
    }
}
