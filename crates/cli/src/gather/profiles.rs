//! Turns on the Compose profile that holds the deployment, where the user has chosen none.

use std::collections::BTreeSet;
use std::path::Path;

use failsim_platform::{Form, Workload};
use failsim_report::printable;
use failsim_system::{Assumptions, Note, Severity, Sources, systems};

use crate::error::Error;
use crate::output;

/// Each one costs a reading.
const MAX_PROFILES: usize = 32;

/// How much of a deployment some containers are, from least to most.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    NoServer,
    /// Their system refuses them, for this reason.
    Refused(String),
    /// They are one only together with the other files that were given.
    Partial,
    Whole,
}

/// The containers that start with one profile on.
struct Choice {
    profile: String,
    sources: Sources,
    servers: BTreeSet<String>,
    fit: Fit,
}

/// What `start` makes of the sources, with a profile on if only that gives a deployment.
pub(super) fn choose(
    texts: &[(&Path, &str, Form)],
    sources: Sources,
    start: impl Fn(Sources) -> Result<Sources, Error>,
) -> Result<Sources, Error> {
    // To try a reading with an address would open a connection.
    if texts.is_empty() || !sources.addresses.is_empty() {
        return start(sources);
    }
    let plain = start(sources.clone())?;
    let profiles = Form::compose_profiles(texts, &sources.variables).unwrap_or_default();
    if !(1..=MAX_PROFILES).contains(&profiles.len()) {
        return Ok(plain);
    }
    let plain_fit = fit(&plain);
    if plain_fit == Fit::Whole {
        return Ok(plain);
    }
    let with = |profile: String| {
        let mut sources = sources.clone();
        sources.variables.insert(Form::COMPOSE_PROFILES.into(), profile.clone());
        let sources = start(sources).ok()?;
        Some(Choice { profile, servers: servers(&sources), fit: fit(&sources), sources })
    };
    let all: Vec<_> = profiles.into_iter().filter_map(with).collect();
    // Another refusal is nearer the truth too, since it speaks of the servers that the profile adds.
    let is_better = |choice: &&Choice| choice.fit != plain_fit && choice.fit.is_up_to(&plain_fit);
    let mut best: Vec<_> = all.iter().filter(is_better).collect();
    best.retain(|choice| all.iter().all(|other| choice.fit.is_up_to(&other.fit)));
    match best.first() {
        None => Ok(plain),
        Some(first) if best.iter().all(|it| it.servers == first.servers) => Ok(take(first, &all)),
        Some(first) => Err(Error::Input(printable(&format!(
            "the profiles {} start different servers, and none is on; choose, as with --var {}={}",
            names(best.iter().copied()),
            Form::COMPOSE_PROFILES,
            first.profile
        )))),
    }
}

/// The sources of a choice, with a note that it was made.
fn take(choice: &Choice, all: &[Choice]) -> Sources {
    let Choice { profile, servers, .. } = choice;
    let others = names(all.iter().filter(|other| !other.servers.is_subset(servers)));
    let (severity, doubt) = match others.is_empty() {
        true => (Severity::Warning, String::new()),
        false => (Severity::Unjudged, format!(", but not the servers of {others}")),
    };
    let message = printable(&format!(
        "the deployment needs the Compose profile `{profile}`, so that is taken to be on{doubt}; \
         say which are with --var {}={profile}",
        Form::COMPOSE_PROFILES
    ));
    // An error shows no notes.
    if let Fit::Refused(_) = choice.fit {
        output::note(&message);
    }
    let mut sources = choice.sources.clone();
    sources.notes.push(Note::new(severity, message));
    sources
}

fn names<'a>(choices: impl Iterator<Item = &'a Choice>) -> String {
    Vec::from_iter(choices.map(|choice| format!("`{}`", choice.profile))).join(", ")
}

/// The names of the workloads that some system takes for its own.
fn servers(sources: &Sources) -> BTreeSet<String> {
    let is_server = |workload: &&Workload| {
        let alone = Sources { workloads: vec![(*workload).clone()], ..Sources::default() };
        systems().iter().any(|system| system.is_deployed_by(&alone))
    };
    sources.workloads.iter().filter(is_server).map(|workload| workload.name.clone()).collect()
}

fn fit(sources: &Sources) -> Fit {
    let Some(system) = systems().into_iter().find(|system| system.is_deployed_by(sources)) else {
        return Fit::NoServer;
    };
    let read = |sources: &Sources| system.read(sources, None, &Assumptions::default());
    match read(&Sources { files: Vec::new(), ..sources.clone() }) {
        Ok(_) => Fit::Whole,
        Err(_) => read(sources).map_or_else(|it| Fit::Refused(it.to_string()), |_| Fit::Partial),
    }
}

impl Fit {
    /// Whether it is at least as much as another. No refusal is more than the next.
    fn is_up_to(&self, other: &Fit) -> bool {
        self >= other || matches!((self, other), (Fit::Refused(_), Fit::Refused(_)))
    }
}
