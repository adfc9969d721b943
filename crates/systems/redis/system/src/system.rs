//! The registered system.

use std::path::Path;
use std::sync::Arc;

use failsim_core::Scenario;
use failsim_elector_sentinel::{Denial, Options};
use failsim_redis_config::mapping::MAPPINGS;
use failsim_redis_config::{RedisDeployment, has_servers, is_config, is_home_made, is_reply};
use failsim_system::{
    AccessDenial, Assumptions, ClientLibrary, Deployment, Image, ReadError, Setting, Sources,
    System, SystemInfo, Timers,
};

use crate::deployment::SentinelDeployment;
use crate::info::INFO;
use crate::timers::timers;
use crate::{flags, libraries, replies};

pub(crate) struct Redis;

impl System for Redis {
    fn info(&self) -> &'static SystemInfo {
        &INFO
    }

    fn recognises(&self, _: &Path, text: &str) -> bool {
        is_config(text) || is_reply(text)
    }

    fn read(
        &self,
        sources: &Sources,
        master: Option<&str>,
        assumptions: &Assumptions,
    ) -> Result<Vec<Arc<dyn Deployment>>, ReadError> {
        let version = flags::version(&assumptions.flags)?;
        let all = match replies::fetch(sources, master)? {
            Some(fetched) => RedisDeployment::of_replies(fetched, sources, master, version),
            None => RedisDeployment::read(sources, master, version),
        };
        let all = all.map_err(|error| ReadError::Files(error.to_string()))?;
        all.into_iter().map(|config| under(assumptions, config)).collect()
    }

    fn is_deployed_by(&self, sources: &Sources) -> bool {
        has_servers(sources)
    }

    fn suspects(&self, image: &Image) -> bool {
        is_home_made(image)
    }

    fn settings(&self) -> Vec<Setting> {
        MAPPINGS.iter().map(|mapping| mapping.setting).collect()
    }

    fn libraries(&self) -> Vec<ClientLibrary> {
        libraries::all()
    }

    fn timers(&self, scenario: &Scenario) -> Timers {
        timers(scenario)
    }

    fn access_denials(&self, scenario: &Scenario) -> Vec<AccessDenial> {
        // Every Sentinel's options hold the same list.
        let denials = scenario.options::<Options>().into_iter().take(1).flat_map(|own| own.denied);
        let refusal = |Denial { by, to, requests }| {
            AccessDenial::between(scenario, &by, &to, format!("{requests:?}"))
        };
        denials.filter_map(refusal).collect()
    }
}

fn under(
    assumptions: &Assumptions,
    mut config: RedisDeployment,
) -> Result<Arc<dyn Deployment>, ReadError> {
    config.writes_per_second = assumptions.clone().with(config.measurements()).writes_per_second;
    flags::apply(&assumptions.flags, &mut config)?;
    // A Sentinel could go where the application is, too.
    if let Some(zone) = &assumptions.client_zone {
        config.zones.add(zone);
    }
    Ok(Arc::new(SentinelDeployment { config, flags: assumptions.flags.clone() }))
}
