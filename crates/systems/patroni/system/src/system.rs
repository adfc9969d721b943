//! The registered system.

use std::path::Path;
use std::sync::Arc;

use failsim_core::Scenario;
use failsim_patroni_config::Cluster;
use failsim_system::{
    Assumptions, Basis, ClientLibrary, Deployment, ReadError, Setting, Sources, System, SystemInfo,
    Timers,
};

use crate::deployment::PatroniDeployment;
use crate::info::INFO;
use crate::{clients, faults, flags, settings};

pub(crate) struct Patroni;

impl System for Patroni {
    fn info(&self) -> &'static SystemInfo {
        &INFO
    }

    fn recognises(&self, path: &Path, text: &str) -> bool {
        failsim_patroni_config::recognises(path, text)
    }

    fn read(
        &self,
        sources: &Sources,
        scope: Option<&str>,
        assumptions: &Assumptions,
    ) -> Result<Vec<Arc<dyn Deployment>>, ReadError> {
        let version = flags::version(&assumptions.flags)?;
        let all = failsim_patroni_config::read(sources, scope, version);
        let all = all.map_err(|error| ReadError::Files(error.to_string()))?;
        all.into_iter().map(|cluster| under(assumptions, cluster)).collect()
    }

    fn settings(&self) -> Vec<Setting> {
        settings::ALL.into()
    }

    fn libraries(&self) -> Vec<ClientLibrary> {
        clients::all()
    }

    fn timers(&self, scenario: &Scenario) -> Timers {
        faults::timers(scenario)
    }

    fn rules_out(&self, fault: &str, scenario: &Scenario) -> Option<&'static str> {
        faults::rules_out(fault, scenario)
    }

    fn broken_rule(&self, scenario: &Scenario) -> Option<&'static str> {
        settings::broken_rule(scenario)
    }
}

fn under(
    assumptions: &Assumptions,
    mut cluster: Cluster,
) -> Result<Arc<dyn Deployment>, ReadError> {
    flags::apply(&assumptions.flags, &mut cluster)?;
    let has_own_client = assumptions.bases.client == Basis::Default;
    Ok(Arc::new(PatroniDeployment { cluster, flags: assumptions.flags.clone(), has_own_client }))
}
