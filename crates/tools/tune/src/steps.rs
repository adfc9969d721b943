//! How to get from the present setting to another.

use failsim_catalogue::{Cluster, Model};
use failsim_core::plain_key;
use failsim_system::{Change, Procedure};

use crate::candidate::Candidate;
use crate::tuning::Tuning;

pub(crate) struct Steps {
    /// What to do on the running cluster, for config files.
    pub(crate) procedure: Option<Procedure>,
    /// The other changes, as lines of a scenario.
    pub(crate) keys: Vec<String>,
}

impl Tuning {
    pub(crate) fn steps(&self, choice: usize) -> Steps {
        let candidate = &self.tried[choice].0;
        let on_servers = self.search.files.as_ref().and_then(|files| on_servers(files, candidate));
        let (procedure, covered) = on_servers.unzip();
        let is_covered = |key: &str| {
            let key = plain_key(key);
            covered.iter().flatten().any(|covered| covered.starts_with(&key))
        };
        let line = |(key, value): &(String, String)| {
            let is_toml = value.parse::<toml::Value>().is_ok();
            let value =
                if is_toml { value.clone() } else { toml::Value::from(&**value).to_string() };
            format!("{key} = {value}")
        };
        Steps {
            procedure,
            keys: candidate.changes.iter().filter(|(key, _)| !is_covered(key)).map(line).collect(),
        }
    }
}

/// The procedure, and the keys that it sets. They are found by comparing the two scenarios, so the
/// steps give what was simulated however `--vary` spelt it.
fn on_servers(files: &Model, candidate: &Candidate) -> Option<(Procedure, Vec<&'static str>)> {
    let (mut changes, mut covered, mut procedure) = (Vec::new(), Vec::new(), None);
    for setting in files.cluster.system.settings() {
        let distinct_values = |cluster: &Cluster| {
            let mut values = setting.values(cluster.scenario());
            values.dedup();
            values
        };
        if let [value] = distinct_values(&candidate.cluster)[..]
            && distinct_values(&files.cluster) != [value]
            && let more = [&changes[..], &[Change::Set(setting.key, value)]].concat()
            && let Ok(Some((_, steps))) = files.after(&more)
        {
            (changes, procedure) = (more, Some(steps));
            covered.push(setting.key);
        }
    }
    Some((files.deployment.await_health().then(procedure?), covered))
}
