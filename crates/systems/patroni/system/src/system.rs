//! The registered system.

use std::env;
use std::path::Path;
use std::sync::Arc;

use failsim_core::Scenario;
use failsim_patroni_config::{Cluster, has_nodes, is_home_made};
use failsim_system::{
    Assumptions, Basis, ClientLibrary, Deployment, Image, ReadError, Setting, Sources, System,
    SystemInfo, Timers,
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
        let all = if sources.addresses.is_empty() {
            failsim_patroni_config::read(sources, scope, version).map_err(|it| it.to_string())
        } else {
            let asked =
                failsim_patroni_live::read(sources, scope, version, &|it| env::var(it).ok());
            asked.map(|cluster| vec![cluster]).map_err(|it| it.to_string())
        };
        let all = all.map_err(ReadError::Files)?;
        all.into_iter().map(|cluster| under(assumptions, cluster)).collect()
    }

    fn is_deployed_by(&self, sources: &Sources) -> bool {
        has_nodes(sources)
    }

    fn suspects(&self, image: &Image) -> bool {
        is_home_made(image)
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
    let has_own_client = assumptions.basis("--client") == Basis::Default;
    Ok(Arc::new(PatroniDeployment { cluster, flags: assumptions.flags.clone(), has_own_client }))
}
