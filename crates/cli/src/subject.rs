//! What a command plays: a scenario, or config files under one of the audit's faults.

use std::path::{Path, PathBuf};

use failsim_audit::{FAULT_NAMES, Subject, applies_before_fault};
use failsim_core::{Document, Override, plain_key};
use failsim_redis_config::Deployment;

use crate::assumptions::{AssumptionArgs, FOR_CONFIGS, only_for_configs};
use crate::file::has_extension;
use crate::input::{self, Changes};
use crate::{Error, output};

/// Names a scenario or config files.
#[derive(clap::Args)]
pub(crate) struct Sources {
    /// A built-in scenario, a .toml file, - for standard input, or Redis or Valkey config files
    /// [default: stock Sentinel]
    #[arg(value_name = "SCENARIO|FILE")]
    pub(crate) paths: Vec<PathBuf>,
    /// Which master to take, if the Sentinels monitor several
    #[arg(long, value_name = "NAME")]
    master: Option<String>,
}

pub(crate) enum Source {
    Scenario(Document),
    Configs(Box<Deployment>),
}

impl Sources {
    pub(crate) fn open(&self) -> Result<Source, Error> {
        let deployment = match &self.paths[..] {
            [source] if is_scenario(source) => return input::open(source).map(Source::Scenario),
            [] => Deployment::stock(),
            files => Deployment::read(files, self.master.as_deref())?,
        };
        output::warn_of(&deployment);
        Ok(Source::Configs(deployment.into()))
    }
}

fn is_scenario(source: &Path) -> bool {
    let is_toml = has_extension(source, "toml");
    let is_a_name = source.extension().is_none() && !source.exists();
    // No line of a config file is valid TOML. A pipe could be read only once.
    let has_keys = |text: String| Document::parse("", &text).is_ok_and(|d| !d.to_toml().is_empty());
    is_toml || is_a_name || source.is_file() && input::read_text(source).is_ok_and(has_keys)
}

/// Names a scenario with its own faults, or config files and a fault to strike them.
#[derive(clap::Args)]
pub(crate) struct SubjectArgs {
    #[command(flatten)]
    pub(crate) sources: Sources,
    #[command(flatten)]
    changes: Changes,
    /// Which of the audit's faults strikes [default: kill]
    #[arg(long, value_name = "NAME", value_parser = FAULT_NAMES, help_heading = FOR_CONFIGS)]
    fault: Option<String>,
    #[command(flatten, next_help_heading = FOR_CONFIGS)]
    assumptions: AssumptionArgs,
}

impl SubjectArgs {
    /// Whether config files are played, and no `--set` gives this `key` a value.
    pub(crate) fn assumes(&self, key: &str) -> bool {
        let is_set = |set: &Override| plain_key(&set.key) == key;
        !matches!(&self.sources.paths[..], [source] if is_scenario(source))
            && !self.changes.settings.iter().any(is_set)
    }

    pub(crate) fn document(&self) -> Result<Document, Error> {
        let SubjectArgs { sources, changes, fault, assumptions } = self;
        let mut changes = changes.clone();
        let mut document = match sources.open()? {
            Source::Configs(deployment) => {
                // The rest change the fault itself, and so must wait until it is staged.
                let settings = changes.settings.extract_if(.., |s| applies_before_fault(s));
                let assumptions = assumptions.with(settings.collect())?;
                Subject::new(*deployment, &assumptions)?
                    .stage(fault.as_deref().unwrap_or("kill"))?
            }
            Source::Scenario(_) if fault.is_some() => return Err(only_for_configs("--fault")),
            Source::Scenario(document) => assumptions.refuse_any().map(|()| document)?,
        };
        changes.apply(&mut document)?;
        Ok(document)
    }
}
