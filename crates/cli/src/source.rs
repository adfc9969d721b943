//! What a command plays: a scenario, or config files under one of the audit's faults.

use std::path::{Path, PathBuf};

use failsim_catalogue::{Model, applies_before_fault};
use failsim_core::{Document, Override, plain_key};
use failsim_system::{Assumptions, SystemInfo};

use crate::assumptions::{AssumptionArgs, FOR_CONFIGS, only_for_configs};
use crate::configs::SystemArgs;
use crate::error::Error;
use crate::file::{has_extension, system_of};
use crate::input::{self, Changes};
use crate::{help, output};

/// Names a scenario or config files.
#[derive(clap::Args)]
pub(crate) struct Sources {
    #[arg(value_name = "SCENARIO|FILE", help = help::scenario_or_config_files())]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    system: SystemArgs,
}

impl Sources {
    fn scenario_path(&self) -> Option<&Path> {
        match &self.paths[..] {
            [only] if is_scenario(only) => Some(only),
            _ => None,
        }
    }

    /// The scenario, if one is named. It takes none of the flags for config files.
    pub(crate) fn scenario(&self, assumptions: &AssumptionArgs) -> Result<Option<Document>, Error> {
        let Some(path) = self.scenario_path() else { return Ok(None) };
        let document = input::open(path)?;
        if self.system.system.is_some() {
            return Err(only_for_configs("--system"));
        }
        assumptions.refuse_any().map(|()| Some(document))
    }

    /// The deployment in the config files, whose warnings it shows.
    pub(crate) fn model(&self, assumptions: Assumptions) -> Result<Model, Error> {
        let (system, deployment) = self.system.read(&self.paths, &assumptions)?;
        output::warn_of(&*deployment);
        Ok(Model::new(system, deployment, assumptions)?)
    }
}

fn is_scenario(source: &Path) -> bool {
    let is_a_name = source.extension().is_none() && !source.exists();
    let has_keys = |text: String| Document::parse("", &text).is_ok_and(|d| !d.to_toml().is_empty());
    // A pipe could be read only once.
    let is_toml = || source.is_file() && input::read_text(source).is_ok_and(has_keys);
    is_a_name || (has_extension(source, "toml") || is_toml()) && system_of(source).is_none()
}

/// Names a scenario with its own faults, or config files and a fault to play on them.
#[derive(clap::Args)]
pub(crate) struct PlayArgs {
    #[command(flatten)]
    pub(crate) sources: Sources,
    #[command(flatten)]
    changes: Changes,
    /// Which of the audit's faults to play [default: kill]
    #[arg(long, value_name = "NAME", value_parser = help::all_fault_names(), help_heading = FOR_CONFIGS)]
    fault: Option<String>,
    #[command(flatten, next_help_heading = FOR_CONFIGS)]
    assumptions: AssumptionArgs,
}

impl PlayArgs {
    /// Whether config files are played, and no `--set` gives this `key` a value.
    pub(crate) fn assumes(&self, key: &str) -> bool {
        let is_set = |set: &Override| plain_key(&set.key) == key;
        self.sources.scenario_path().is_none() && !self.changes.settings.iter().any(is_set)
    }

    pub(crate) fn document(&self) -> Result<Document, Error> {
        self.document_if(|_| Ok(()))
    }

    /// The same, unless `accept` refuses the system that config files belong to.
    pub(crate) fn document_if(
        &self,
        accept: impl FnOnce(&SystemInfo) -> Result<(), Error>,
    ) -> Result<Document, Error> {
        let PlayArgs { sources, changes, fault, assumptions } = self;
        let mut changes = changes.clone();
        let mut document = match sources.scenario(assumptions)? {
            Some(_) if fault.is_some() => return Err(only_for_configs("--fault")),
            Some(document) => document,
            None => {
                // The rest change the fault itself, and so must wait until it is in the scenario.
                let overrides = changes.settings.extract_if(.., |set| applies_before_fault(set));
                let model = sources.model(assumptions.with(overrides.collect()))?;
                accept(model.cluster.system.info())?;
                model.fault_scenario(fault.as_deref().unwrap_or("kill"))?.document
            }
        };
        changes.apply(&mut document)?;
        Ok(document)
    }
}
