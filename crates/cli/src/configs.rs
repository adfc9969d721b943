//! Config files, and the system that reads them.

use std::path::PathBuf;
use std::sync::Arc;

use failsim_system::{Assumptions, Deployment, System, default_system, systems};

use crate::error::Error;
use crate::file::system_of;
use crate::system_flags::{NameFlags, SystemFlags, check_own};
use crate::{client, help, input};

type Read = (&'static dyn System, Arc<dyn Deployment>);

/// Chooses a system, and one of the clusters that its files describe.
#[derive(clap::Args)]
pub(crate) struct SystemArgs {
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = help::system_names(), help = help::system())]
    pub(crate) system: Option<String>,
    #[command(flatten)]
    name: SystemFlags<NameFlags>,
}

impl SystemArgs {
    /// The system that is named, or else the one that knows some of the files. The default one takes
    /// the rest, and says what is wrong with them.
    fn system(&self, files: &[PathBuf]) -> Result<&'static dyn System, Error> {
        let is_named = |system: &&dyn System| {
            self.system.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(system.info().name))
        };
        if let Some(named) = systems().into_iter().find(is_named) {
            return Ok(named);
        }
        let mut known = files.iter().filter_map(|file| Some((file.display(), system_of(file)?)));
        let Some((file, system)) = known.next() else { return Ok(default_system()) };
        match known.find(|(_, other)| other.info().name != system.info().name) {
            None => Ok(system),
            Some((other_file, other)) => Err(Error::Input(format!(
                "{file} is a file of {}, and {other_file} of {}; give the files of one system, or name it with --system",
                system.info().words.full_name,
                other.info().words.full_name
            ))),
        }
    }

    /// The deployment in the files, or the stock one if there are none, with its system.
    pub(crate) fn read(&self, files: &[PathBuf], assumptions: &Assumptions) -> Result<Read, Error> {
        let system = self.system(files)?;
        check_own(&self.name.given, system.info())?;
        check_own(&assumptions.flags, system.info())?;
        client::check_own(&assumptions.client, system)?;
        let name = self.name.given.0.first().filter(|_| !files.is_empty());
        let name = name.and_then(|(_, value)| value.word());
        Ok((system, system.read(files, name.as_deref(), assumptions)?))
    }
}

/// Names config files.
#[derive(clap::Args)]
pub(crate) struct ConfigArgs {
    #[arg(value_name = "FILE", help = help::config_files())]
    pub(crate) files: Vec<PathBuf>,
    #[command(flatten)]
    system: SystemArgs,
}

impl ConfigArgs {
    pub(crate) fn read(&self, assumptions: &Assumptions) -> Result<Read, Error> {
        if let ([], [(flag, _), ..]) = (&self.files[..], &self.system.name.given.0[..]) {
            return Err(Error::Input(format!("{flag} chooses within config files; name them too")));
        }
        self.system.read(&self.files, assumptions)
    }

    /// The words that name the same on another command line.
    pub(crate) fn words(&self) -> Vec<String> {
        let system = self.system.system.iter().map(|name| format!("--system={name}"));
        let names = self.system.name.given.0.iter();
        let names = names.filter_map(|(flag, value)| Some(format!("{flag}={}", value.word()?)));
        self.files.iter().map(|file| input::as_argument(file)).chain(system).chain(names).collect()
    }
}
