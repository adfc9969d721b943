//! Several settings on the same seeds.

use failsim_core::{Problem, Scenario};

use crate::comparison::Comparison;
use crate::metric::Metric;
use crate::workers::Seeds;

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

    /// Makes a worker, which gives for each seed and setting the value of each metric, and then
    /// whether the run never recovered.
    pub fn worker(&self) -> impl FnMut(Seeds) -> Vec<Option<u64>> {
        let mut simulators: Vec<_> =
            self.settings.iter().map(|(scenario, _)| scenario.simulator()).collect();
        move |seeds| {
            let mut values = Vec::new();
            for seed in seeds.iter() {
                for (simulator, (_, metrics)) in simulators.iter_mut().zip(&self.settings) {
                    let outcome = simulator.run(seed);
                    values.extend(metrics.iter().map(|metric| metric.of(outcome)));
                    values.push(Some((!outcome.recovered).into()));
                }
            }
            values
        }
    }
}
