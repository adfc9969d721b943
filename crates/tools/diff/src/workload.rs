//! Gives two deployments the same data and the same writes.
//!
//! A running cluster shows these, and files do not. They are no settings, so what was measured on
//! one side holds for the other too.

use failsim_catalogue::Model;
use failsim_core::ScenarioError;
use failsim_system::{Assumptions, Measurements};

/// Both under what was measured, unless nothing was. The old side's measurements go first.
pub(crate) fn shared(
    models: [&Model; 2],
    typed: &Assumptions,
) -> Result<Option<[Model; 2]>, ScenarioError> {
    let measured = models.map(|model| model.deployment.measurements());
    if measured == [Measurements::default(); 2] {
        return Ok(None);
    }
    let assumptions = measured.into_iter().fold(typed.clone(), Assumptions::with);
    let [old, new] = models.map(|Model { deployment, cluster, .. }| {
        let at_rate = deployment.at_write_rate(assumptions.writes_per_second);
        Model::new(cluster.system, at_rate.unwrap_or(deployment.clone()), assumptions.clone())
    });
    Ok(Some([old?, new?]))
}
