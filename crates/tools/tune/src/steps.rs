//! How to get from the present setting to another.

use bytesize::ByteSize;
use failsim_audit::{Change, Subject};
use failsim_core::{Document, Time, plain_key};
use failsim_redis_config::{Procedure, settable_keys, time_units};

use crate::Tuning;
use crate::space::{Candidate, guard_default};

pub(crate) struct Steps {
    /// What to do on the running cluster, for config files.
    pub(crate) procedure: Option<Procedure>,
    /// The other changes, as lines of a scenario.
    pub(crate) keys: Vec<String>,
}

impl Tuning {
    pub(crate) fn steps(&self, choice: usize) -> Steps {
        let candidate = &self.tried[choice].0;
        let on_servers = self.request.files.as_ref().and_then(|files| on_servers(files, candidate));
        let (procedure, covered) = on_servers.unzip();
        let is_covered = |key: &str| {
            let key = plain_key(key);
            covered.iter().flatten().any(|covered| covered.starts_with(&key))
        };
        let line = |(key, value): &(String, String)| {
            let is_literal =
                value.parse::<f64>().is_ok() || value.starts_with(['\'', '"', '[', '{']);
            if is_literal { format!("{key} = {value}") } else { format!("{key} = {value:?}") }
        };
        Steps {
            procedure,
            keys: candidate.changes.iter().filter(|(key, _)| !is_covered(key)).map(line).collect(),
        }
    }
}

/// The procedure, and the keys that it sets. They are found by comparing the two scenarios, so the
/// steps give what was simulated however `--vary` spelt it.
fn on_servers(files: &Subject, candidate: &Candidate) -> Option<(Procedure, Vec<&'static str>)> {
    let (mut subject, mut covered) = (files.clone(), Vec::new());
    let mut procedure = files.deployment.await_health();
    for key in settable_keys() {
        let wanted = values(candidate.cluster.document(), key);
        if let [value] = &wanted[..]
            && wanted != values(files.cluster.document(), key)
            && let Ok(Some((after, steps))) =
                subject.after(&[Change::Set(key.into(), value.clone())])
        {
            subject = after;
            procedure.extend(steps);
            covered.push(key);
        }
    }
    (!covered.is_empty()).then_some((procedure, covered))
}

/// The distinct values of a key, each in one spelling.
fn values(document: &Document, key: &str) -> Vec<String> {
    let values = match key {
        "standby.backlog" => document.get(key).map(|size: ByteSize| vec![size.0.to_string()]),
        _ if time_units().any(|(time, ..)| time == key) => {
            document.get(key).map(|times: Vec<Time>| times.iter().map(Time::to_string).collect())
        }
        _ => document.get(key),
    };
    let mut values =
        values.unwrap_or_else(|| guard_default(key).map(String::from).into_iter().collect());
    values.dedup();
    values
}
