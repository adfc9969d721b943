//! The one way in: from a command's arguments to a scenario, or to the deployments of a system.

use std::path::{Path, PathBuf};

use failsim_catalogue::Model;
use failsim_core::Document;
use failsim_system::{Assumptions, Sources, System, default_system, system_of_text, systems};

use crate::assumptions::{self, only_for_configs};
use crate::error::Error;
use crate::file::is_config;
use crate::gather::{gather, system_at};
use crate::secrets::{shown_value, without_login};
use crate::system_flags::{NameFlags, SystemFlags, check_own, does_not_apply};
use crate::{client, help, input};

/// What a command's arguments describe.
pub(crate) enum Subject {
    Scenario(Box<Document>),
    /// Never none.
    Deployments(Vec<Model>),
}

/// The flags that say how a deployment is read.
#[derive(clap::Args)]
pub(crate) struct Origin {
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = help::system_names(), help = help::system())]
    system: Option<String>,
    #[command(flatten)]
    name: SystemFlags<NameFlags>,
    /// Give a variable of a template or a Compose file its value
    #[arg(long = "var", value_name = "NAME=VALUE")]
    variables: Vec<String>,
}

impl Origin {
    /// A lone argument is a scenario unless it is known for something else. A scenario takes none of
    /// the flags for deployments, and its caller applies the overrides.
    pub(crate) fn open(
        &self,
        paths: &[PathBuf],
        assumptions: &Assumptions,
    ) -> Result<Subject, Error> {
        let subject = self.open_with_any_flags(paths, assumptions)?;
        if let Subject::Scenario(_) = subject {
            self.refuse_flags(assumptions)?;
        }
        Ok(subject)
    }

    /// The same for a command that has another subject, which the flags may be meant for.
    pub(crate) fn open_with_any_flags(
        &self,
        paths: &[PathBuf],
        assumptions: &Assumptions,
    ) -> Result<Subject, Error> {
        if let [only] = paths
            && let Some(document) = input::builtin(only)?
        {
            return Ok(Subject::Scenario(Box::new(document)));
        }
        let sources = self.gather(paths)?;
        match (paths, &sources.files[..]) {
            ([only], [file]) if *only == file.path && !is_config(&file.path, &file.text()) => {
                Ok(Subject::Scenario(Box::new(input::scenario(file)?)))
            }
            _ => self.read(&sources, assumptions).map(Subject::Deployments),
        }
    }

    /// Refuses any flag that only a deployment takes.
    pub(crate) fn refuse_flags(&self, assumptions: &Assumptions) -> Result<(), Error> {
        let assumed =
            assumptions::words(&Assumptions { overrides: Vec::new(), ..assumptions.clone() });
        let first = self.flag_words("").into_iter().chain(assumed).next();
        first.map_or(Ok(()), |word| {
            Err(only_for_configs(word.split('=').next().unwrap_or_default()))
        })
    }

    pub(crate) fn names_a_system(&self) -> bool {
        self.system.is_some()
    }

    /// Every deployment that the arguments describe, or the stock one if there are none.
    pub(crate) fn deployments(
        &self,
        paths: &[PathBuf],
        assumptions: &Assumptions,
    ) -> Result<Vec<Model>, Error> {
        self.read(&self.gather(paths)?, assumptions)
    }

    fn gather(&self, paths: &[PathBuf]) -> Result<Sources, Error> {
        // The text is not quoted, since it may be a password.
        let refusal =
            || Error::Input("--var needs a name and a value; write --var NAME=VALUE".into());
        let pair = |text: &String| {
            let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty())?;
            Some((name.into(), value.into()))
        };
        gather(paths, self.variables.iter().map(pair).collect::<Option<_>>().ok_or_else(refusal)?)
    }

    fn read(&self, sources: &Sources, assumptions: &Assumptions) -> Result<Vec<Model>, Error> {
        let system = self.system(sources)?;
        let sources = &without_foreign_files(sources, system);
        check_own(&self.name.given, system.info())?;
        check_own(&assumptions.flags, system.info())?;
        let is_unused = |word: &String| !system.info().uses(word);
        if let Some(flag) = assumptions::words(assumptions).into_iter().find(is_unused) {
            return Err(does_not_apply(&flag, system.info()));
        }
        client::check_own(&assumptions.client, system)?;
        let name = self.name.given.0.first();
        if let Some((flag, _)) = name.filter(|_| sources.is_empty()) {
            return Err(Error::Input(format!("{flag} chooses within config files; name them too")));
        }
        let name = name.and_then(|(_, value)| value.word());
        let deployments = system.read(sources, name.as_deref(), assumptions)?;
        let model = |deployment| Ok(Model::new(system, deployment, assumptions.clone())?);
        deployments.into_iter().map(model).collect()
    }

    /// The system that is named, or else the one that knows some of the sources. The likeliest takes
    /// the rest, and says what is wrong with them.
    fn system(&self, sources: &Sources) -> Result<&'static dyn System, Error> {
        let is_named = |system: &&dyn System| {
            self.system.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(system.info().name))
        };
        if let Some(named) = systems().into_iter().find(is_named) {
            return Ok(named);
        }
        let files = sources.files.iter();
        let files =
            files.filter_map(|file| Some((file.name(), system_of_text(&file.path, &file.text())?)));
        let addresses = sources.addresses.iter();
        let addresses = addresses
            .filter_map(|url| Some(("an address".into(), system_at(Path::new(url)).ok()??)));
        let deployed = systems().into_iter().filter(|system| system.is_deployed_by(sources));
        let mut known =
            files.chain(addresses).chain(deployed.map(|system| ("a container".into(), system)));
        let Some((source, system)) = known.next() else { return Ok(likeliest(sources)) };
        match known.find(|(_, other)| other.info().name != system.info().name) {
            None => Ok(system),
            Some((other_source, other)) => Err(Error::Input(format!(
                "{source} belongs to {}, and {other_source} to {}; give the files of one system, or name it with --system",
                system.info().words.full_name,
                other.info().words.full_name
            ))),
        }
    }

    /// The words that name one of the deployments on another command line, without any password.
    pub(crate) fn words(&self, paths: &[PathBuf], model: &Model, has_others: bool) -> Vec<String> {
        let paths = paths.iter().map(|path| without_login(&input::as_argument(path)));
        let name_flag = model.cluster.system.info().name_flag.filter(|_| has_others);
        let name = name_flag.map(|flag| format!("{flag}={}", model.deployment.name()));
        let public = model.deployment.scenario().finish(&model.assumptions);
        paths.chain(self.flag_words(&public)).chain(name).collect()
    }

    /// A variable's value is shown only if it is part of the `public` text.
    fn flag_words(&self, public: &str) -> Vec<String> {
        let system = self.system.iter().map(|name| format!("--system={name}"));
        let names = self.name.given.0.iter();
        let names = names.filter_map(|(flag, value)| Some(format!("{flag}={}", value.word()?)));
        let variables = self.variables.iter().filter_map(|text| text.split_once('='));
        let variables = variables
            .map(|(name, value)| format!("--var={name}={}", shown_value(name, value, public)));
        system.chain(names).chain(variables).collect()
    }
}

/// The deployment for a command that plays only one.
pub(crate) fn only(mut models: Vec<Model>) -> Result<Model, Error> {
    match (&models[..], models[0].cluster.system.info().name_flag) {
        ([_, _, ..], Some(flag)) => {
            let names: Vec<_> = models.iter().map(|model| model.deployment.name()).collect();
            let (what, names) = (flag.name, names.join(", "));
            Err(Error::Input(format!(
                "there are several {what}s ({names}); choose one with {flag} NAME"
            )))
        }
        _ => Ok(models.swap_remove(0)),
    }
}

/// The system that unknown sources speak of. The default one comes first and last.
fn likeliest(sources: &Sources) -> &'static dyn System {
    let texts = sources.files.iter().flat_map(|file| [file.name(), file.text().into()]);
    let names = sources.workloads.iter().map(|workload| workload.name.clone());
    let text = String::from_iter(texts.chain(names)).to_lowercase();
    let mut all = [default_system()].into_iter().chain(systems());
    all.find(|system| text.contains(system.info().name)).unwrap_or_else(default_system)
}

/// A folder may hold the files of several systems, of which `--system` chooses. If none is that
/// system's, it is given them all, and says what is wrong with them.
fn without_foreign_files(sources: &Sources, system: &dyn System) -> Sources {
    let mut own = sources.clone();
    own.files.retain(|file| {
        let text = file.text();
        system.recognises(&file.path, &text) || system_of_text(&file.path, &text).is_none()
    });
    if own.is_empty() { sources.clone() } else { own }
}
