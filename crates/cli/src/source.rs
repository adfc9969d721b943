//! What a command plays: a scenario, or a deployment under one of the audit's faults.

use std::path::PathBuf;

use failsim_catalogue::{Model, applies_before_fault};
use failsim_core::{Document, Override, plain_key};
use failsim_system::SystemInfo;

use crate::assumptions::{AssumptionArgs, FOR_CONFIGS, only_for_configs};
use crate::error::Error;
use crate::input::Changes;
use crate::origin::{Origin, Subject, only};
use crate::{help, output};

/// Names a scenario with its own faults, or a deployment and a fault to play on it.
#[derive(clap::Args)]
pub(crate) struct PlayArgs {
    #[arg(value_name = "SCENARIO|SOURCE", help = help::scenario_or_sources())]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    /// Which of the audit's faults to play [default: kill]
    #[arg(long, value_name = "NAME", value_parser = help::all_fault_names(), help_heading = FOR_CONFIGS)]
    fault: Option<String>,
    #[command(flatten, next_help_heading = FOR_CONFIGS)]
    origin: Origin,
    #[command(flatten, next_help_heading = FOR_CONFIGS)]
    assumptions: AssumptionArgs,
}

/// A scenario that is ready to be played.
pub(crate) struct Play {
    pub(crate) document: Document,
    /// The system whose deployment it was made from.
    pub(crate) system: Option<&'static SystemInfo>,
}

impl PlayArgs {
    /// Whether a `--set` gives this `key` a value.
    pub(crate) fn sets(&self, key: &str) -> bool {
        self.changes.settings.iter().any(|set: &Override| plain_key(&set.key) == key)
    }

    pub(crate) fn names_nothing(&self) -> bool {
        self.paths.is_empty() && !self.origin.names_a_system()
    }

    pub(crate) fn open(&self) -> Result<Play, Error> {
        let mut later = self.changes.clone();
        // The rest change the fault itself, and so must wait until it is in the scenario.
        let overrides = later.settings.extract_if(.., |set| applies_before_fault(set)).collect();
        match self.origin.open(&self.paths, &self.assumptions.with(overrides))? {
            Subject::Scenario(_) if self.fault.is_some() => Err(only_for_configs("--fault")),
            Subject::Scenario(document) => {
                Ok(Play { document: self.changes.applied(*document)?, system: None })
            }
            Subject::Deployments(all) => {
                let model = warned(only(all)?);
                let played = model.fault_scenario(self.fault.as_deref().unwrap_or("kill"))?;
                let system = Some(model.cluster.system.info());
                Ok(Play { document: later.applied(played.document)?, system })
            }
        }
    }

    /// The same, but `usual` stands in if nothing is named that calls for a deployment.
    pub(crate) fn open_or(&self, usual: impl FnOnce() -> Document) -> Result<Document, Error> {
        if !self.names_nothing() {
            return Ok(self.open()?.document);
        }
        self.origin.refuse_flags(&self.assumptions.with(Vec::new()))?;
        if self.fault.is_some() {
            Err(only_for_configs("--fault"))
        } else {
            self.changes.applied(usual())
        }
    }
}

/// Shows a deployment's warnings, for a command whose result has no place for them.
pub(crate) fn warned(model: Model) -> Model {
    output::warn_of(&*model.deployment);
    model
}
