//! The flags that every command with a scenario shares.

use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::Path;

use failsim_core::{Document, Family, Override, Problem, Scenario, Time};
use failsim_system::InputFile;

use crate::error::Error;
use crate::file::is_config;
use crate::output;
use crate::secrets::may_be_address;

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_THREADS: u64 = 1024;

/// Changes to a scenario.
#[derive(Clone, clap::Args)]
pub(crate) struct Changes {
    /// Use this detector
    #[arg(long, value_name = "KIND")]
    detector: Option<String>,
    /// Use this elector
    #[arg(long, value_name = "KIND")]
    elector: Option<String>,
    /// Use this standby
    #[arg(long, value_name = "KIND")]
    standby: Option<String>,
    /// Use this reconciler
    #[arg(long, value_name = "KIND")]
    reconciler: Option<String>,
    /// Change any key of the scenario, such as detector.down_after=5s or faults.0.at=10s
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    pub(crate) settings: Vec<Override>,
}

impl Changes {
    /// The kinds of strategy, and then the other keys.
    pub(crate) fn overrides(&self) -> Vec<Override> {
        let kinds = [&self.detector, &self.elector, &self.standby, &self.reconciler];
        let kinds = Family::ALL.iter().zip(kinds).filter_map(|(family, kind)| {
            let kind = kind.as_ref()?;
            Some(Override {
                key: format!("{family}.kind"),
                value: kind.clone(),
                flag: format!("--{family} {kind}"),
            })
        });
        kinds.chain(self.settings.iter().cloned()).collect()
    }

    pub(crate) fn applied(&self, mut document: Document) -> Result<Document, Error> {
        for Override { key, value, flag } in &self.overrides() {
            document.set(key, value, flag)?;
        }
        document.notes().iter().for_each(|note| output::note(note));
        Ok(document)
    }
}

pub(crate) fn setting(text: &str) -> Result<Override, String> {
    let (key, value) = text.split_once('=').ok_or("it has no value; write KEY=VALUE")?;
    Ok(Override { key: key.into(), value: value.into(), flag: format!("--set {text}") })
}

/// The words of a command line that give these overrides.
pub(crate) fn set_words(overrides: &[Override]) -> impl Iterator<Item = String> {
    overrides.iter().flat_map(|set| ["--set".into(), format!("{}={}", set.key, set.value)])
}

/// A file's name in a form that no command takes for a flag or a built-in scenario.
pub(crate) fn as_argument(file: &Path) -> String {
    let name = file.display().to_string();
    let is_ambiguous =
        name.starts_with('-') && name != "-" || failsim_scenarios::find(&name).is_some();
    if is_ambiguous { format!("./{name}") } else { name }
}

/// The built-in scenario of this name. A bare name that is no file must be one.
pub(crate) fn builtin(path: &Path) -> Result<Option<Document>, Error> {
    let name = path.display().to_string();
    if let Some(builtin) = failsim_scenarios::find(&name) {
        if path.exists() {
            output::note(&format!("using the built-in `{name}`; write ./{name} for the file"));
        }
        return Ok(Some(builtin.document()));
    }
    let is_bare = path.extension().is_none() && path.components().count() == 1 && name != "-";
    if is_bare && !path.exists() && !may_be_address(&name) {
        let names = failsim_scenarios::all().map(|builtin| builtin.name);
        return Err(Error::Input(Problem::unknown("scenario", &name, names).to_string()));
    }
    Ok(None)
}

pub(crate) fn textbook() -> Document {
    failsim_scenarios::find("textbook").expect("it is built in").document()
}

pub(crate) fn scenario(file: &InputFile) -> Result<Document, Error> {
    let (name, text) = (file.path.display().to_string(), file.text());
    if text.trim().is_empty() {
        return Err(Error::Input(format!("{name} is empty; start from `failsim list crash`")));
    }
    Ok(Document::parse(&name, &text)?)
}

/// Reads a file, or standard input for `-`.
pub(crate) fn read(path: &Path) -> Result<InputFile, Error> {
    let name = path.display();
    let source: io::Result<Box<dyn Read>> = match path.to_str() {
        Some("-") => Ok(Box::new(io::stdin())),
        _ => File::open(path).map(|file| Box::new(file) as _),
    };
    let mut bytes = Vec::new();
    source
        .and_then(|source| source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::Input(format!("{name} is larger than the limit of 16 MiB")));
    }
    Ok(InputFile { path: path.into(), bytes })
}

/// An error about a config in the wrong place would quote a line, which could hold a password.
pub(crate) fn refuse_config(path: &Path, text: &str) -> Result<(), Error> {
    let remedy = "give it to `failsim audit` or `failsim import`";
    let refusal = format!("{} is a config file, and no scenario or CSV; {remedy}", path.display());
    if is_config(path, text) { Err(Error::Input(refusal)) } else { Ok(()) }
}

/// Which seeds to play, and on how many threads.
#[derive(clap::Args)]
pub(crate) struct SeedArgs {
    /// The first seed; further runs count up from it [default: the scenario's]
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    /// How many threads to use; the results do not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_THREADS))]
    threads: Option<u64>,
}

impl SeedArgs {
    pub(crate) fn first(&self, scenario: &Scenario) -> u64 {
        self.seed.unwrap_or(scenario.seed)
    }

    pub(crate) fn threads(&self) -> NonZeroUsize {
        let given = self.threads.and_then(|threads| NonZeroUsize::new(threads as usize));
        given.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }
}

pub(crate) fn time(text: &str) -> Result<Time, String> {
    Time::parse(text, None)
}

/// Reads a number of runs, which people also write as `10_000`, `10,000` or `1e4`.
pub(crate) fn runs(text: &str) -> Result<u64, String> {
    match text.replace(['_', ','], "").parse::<f64>() {
        Ok(runs) if (1.0..=1e12).contains(&runs) && runs.fract() == 0.0 => Ok(runs as u64),
        _ => Err("expected a whole number from 1 to 1e12".into()),
    }
}
