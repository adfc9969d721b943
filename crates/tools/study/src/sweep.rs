//! Several settings on the same seeds.

use std::ops::Range;

use failsim_core::{Problem, Scenario};

use crate::comparison::Comparison;
use crate::metric::Metric;
use crate::workers::Seeds;

/// The most settings that are played together. Each thread has a simulator for each.
const PART: usize = 100;

/// The scenarios of a sweep, with the same metrics of each.
pub struct Sweep {
    settings: Vec<(Scenario, Vec<Metric>)>,
}

impl Sweep {
    /// Looks the named metrics up in each scenario.
    ///
    /// # Errors
    /// If a scenario lacks one.
    pub fn new(scenarios: Vec<Scenario>, metrics: &[String]) -> Result<Sweep, Problem> {
        let with_metrics = |scenario: Scenario| {
            let found = metrics.iter().map(|name| Metric::named(&scenario, name));
            found.collect::<Result<_, _>>().map(|metrics| (scenario, metrics))
        };
        Ok(Sweep { settings: scenarios.into_iter().map(with_metrics).collect::<Result<_, _>>()? })
    }

    /// The comparison of no runs yet. `labels` has the values of the varied `keys` in each setting.
    pub fn comparison(
        &self,
        keys: Vec<String>,
        labels: Vec<Vec<String>>,
        baseline: usize,
    ) -> Comparison {
        let columns: Vec<_> =
            self.settings[baseline].1.iter().map(|metric| metric.column.clone()).collect();
        let ceilings = self
            .settings
            .iter()
            .flat_map(|(scenario, metrics)| metrics.iter().map(|metric| metric.ceiling(scenario)));
        Comparison::new(keys, labels, baseline, columns, ceilings)
    }

    /// Its settings, in the parts that are played one after another.
    pub fn parts(&self) -> impl Iterator<Item = Range<usize>> {
        let all = self.settings.len();
        (0..all).step_by(PART).map(move |start| start..all.min(start + PART))
    }

    /// Makes a worker for some settings, which are followed by the `baseline` unless it is among
    /// them. It gives for each seed and setting the value of each metric, and then whether the run
    /// never recovered.
    pub fn worker(
        &self,
        part: Range<usize>,
        baseline: usize,
    ) -> impl FnMut(Seeds) -> Vec<Option<u64>> {
        let extra = (!part.contains(&baseline)).then_some(baseline);
        let settings = part.chain(extra).map(|setting| &self.settings[setting]);
        let mut simulators: Vec<_> =
            settings.map(|(scenario, metrics)| (scenario.simulator(), metrics)).collect();
        move |seeds| {
            let mut values = Vec::new();
            for seed in seeds.iter() {
                for (simulator, metrics) in &mut simulators {
                    let outcome = simulator.run(seed);
                    values.extend(metrics.iter().map(|metric| metric.of(outcome)));
                    values.push(Some((!outcome.recovered).into()));
                }
            }
            values
        }
    }
}
