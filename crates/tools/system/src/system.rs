//! A real product, as the tools see it.

use std::path::Path;
use std::sync::Arc;

use failsim_core::{Process, Scenario, watcher_or_node_named};
use failsim_platform::Image;

use crate::assumptions::Assumptions;
use crate::client::ClientLibrary;
use crate::deployment::Deployment;
use crate::flag::Flag;
use crate::info::SystemInfo;
use crate::setting::Setting;
use crate::sources::Sources;
use crate::timers::Timers;

/// A real product whose config files failsim reads.
pub trait System: Sync {
    /// Its names, words, flags and faults.
    fn info(&self) -> &'static SystemInfo;

    /// Whether a file that begins with `text` is one of its config files, or a reply of one of its servers.
    fn recognises(&self, path: &Path, text: &str) -> bool;

    /// Each deployment that `sources` describe, or the stock one if they are empty. `name` is the
    /// value of its [`SystemInfo::name_flag`], and chooses one of them.
    ///
    /// # Errors
    /// If they describe none. Any file may be given by mistake, so an error must not quote a line
    /// that could hold a password.
    fn read(
        &self,
        sources: &Sources,
        name: Option<&str>,
        assumptions: &Assumptions,
    ) -> Result<Vec<Arc<dyn Deployment>>, ReadError>;

    /// Whether any of the workloads or resources in `sources` is its own.
    fn is_deployed_by(&self, _sources: &Sources) -> bool {
        false
    }

    /// Whether an image may hold one of its servers, and is none whose start it knows. The Dockerfile of
    /// such an image is looked for.
    fn suspects(&self, _image: &Image) -> bool {
        false
    }

    /// The keys that its files set, in the order in which they are safest to change.
    fn settings(&self) -> Vec<Setting>;

    /// The client libraries that `--client` can name, and that an audit compares. No other system
    /// may have one of the same name.
    fn libraries(&self) -> Vec<ClientLibrary> {
        Vec::new()
    }

    /// The timers of a scenario that has its elector.
    fn timers(&self, scenario: &Scenario) -> Timers {
        Timers::general(scenario)
    }

    /// Why the standard fault of this name cannot happen in a scenario that has its elector, or would
    /// show nothing there.
    fn rules_out(&self, _fault: &str, _scenario: &Scenario) -> Option<&'static str> {
        None
    }

    /// The rule of the product that the settings of such a scenario break. `tune` passes them over.
    fn broken_rule(&self, _scenario: &Scenario) -> Option<&'static str> {
        None
    }

    /// What the options of its elector have some processes refuse to others. Processes that differ
    /// in this are not interchangeable, so an audit plays each in turn.
    fn access_denials(&self, _scenario: &Scenario) -> Vec<AccessDenial> {
        Vec::new()
    }
}

/// Something that one process refuses to some others.
#[derive(Clone, Debug)]
pub struct AccessDenial {
    /// The process that refuses.
    pub by: Process,
    /// Those that it refuses.
    pub to: Vec<Process>,
    /// What it refuses them. It is only compared, never shown.
    pub what: String,
}

impl AccessDenial {
    /// A refusal between the processes that have these names in a scenario, if there are such.
    pub fn between(
        scenario: &Scenario,
        by: &str,
        to: &[String],
        what: String,
    ) -> Option<AccessDenial> {
        let census = scenario.layout().census();
        let find = |name: &str| watcher_or_node_named(name, census.watchers, census.nodes).ok();
        let to = to.iter().map(|name| find(name)).collect::<Option<_>>()?;
        Some(AccessDenial { by: find(by)?, to, what })
    }
}

/// Why some files and flags describe no deployment.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The files are at fault. The text gives the place, the cause and the remedy.
    #[error("{0}")]
    Files(String),
    /// A flag does not fit the files, or another flag. The text follows its name: "must be ...".
    #[error("{0} {1}")]
    Flag(Flag, String),
}
