//! The settings to try.

use failsim_audit::catalogue::Cluster;
use failsim_core::{Document, Family, Problem, Scenario, ScenarioError, Time};
use failsim_study::{Axis, GridError, grid};

use crate::Request;

/// One setting: the present one, with some keys changed.
pub(crate) struct Candidate {
    pub(crate) changes: Vec<(String, String)>,
    pub(crate) cluster: Cluster,
    /// A fault from which it never recovers, though the present setting does.
    pub(crate) dead_end: Option<&'static str>,
}

/// The present setting, then every other in order of how much it changes.
pub(crate) fn candidates(request: &Request) -> Result<Vec<Candidate>, GridError> {
    let base = request.cluster.document();
    let scenario = Scenario::new(base)?;
    if scenario.layout().census().nodes == 0 {
        return Err(base
            .locate(Problem::new("tune needs real nodes; use `failsim sweep` here").under("world"))
            .into());
    }
    let axes =
        if request.axes.is_empty() { usual_axes(request, &scenario) } else { request.axes.clone() };
    let mut all =
        vec![Candidate { changes: Vec::new(), cluster: request.cluster.clone(), dead_end: None }];
    for setting in grid(base, &axes)? {
        Scenario::new(&setting.document)?;
        let values = axes.iter().map(|axis| axis.key.clone()).zip(setting.values);
        let changes: Vec<_> = values
            .flat_map(spelt_out)
            .filter(|(key, value)| !is_present(base, key, value))
            .collect();
        if request.files.is_some() {
            check_units(&setting.document, &changes)?;
        }
        if all.iter().all(|other| other.changes != changes) {
            let cluster = request.cluster.with(&changes, "--vary")?;
            all.push(Candidate { changes, cluster, dead_end: None });
        }
    }
    all.sort_by_key(|candidate| candidate.changes.len());
    Ok(all)
}

/// A config line would round a finer time, and then give other results than those simulated.
fn check_units(document: &Document, changes: &[(String, String)]) -> Result<(), ScenarioError> {
    for (key, step, unit) in failsim_redis_config::time_units() {
        let times: Vec<Time> = document.get(key).unwrap_or_default();
        let is_finer = times.iter().any(|time| time.as_micros() % step.as_micros() as i64 != 0);
        if is_finer && changes.iter().any(|(changed, _)| key.starts_with(changed)) {
            let message = format!("servers take only whole {unit}; try other values");
            return Err(document.locate(Problem::new(message).under(key)));
        }
    }
    Ok(())
}

const GUARDS: [(&str, &str); 3] = [("0", ""), ("1", "2s"), ("1", "10s")];

/// The guard is one axis, since its lag means nothing while it is off, but it is two keys.
fn guard((replicas, lag): (&str, &str)) -> String {
    let lag = if lag.is_empty() { String::new() } else { format!(", max_lag = '{lag}'") };
    format!("{{ min_replicas = {replicas}{lag} }}")
}

fn spelt_out((key, value): (String, String)) -> Vec<(String, String)> {
    let Some((replicas, lag)) =
        GUARDS.into_iter().find(|&known| key == "write_guard" && guard(known) == value)
    else {
        return vec![(key, value)];
    };
    let keys = [("write_guard.min_replicas", replicas), ("write_guard.max_lag", lag)];
    keys.into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| (key.into(), value.into()))
        .collect()
}

pub(crate) fn guard_default(key: &str) -> Option<&'static str> {
    match key {
        "write_guard.min_replicas" => Some("0"),
        "write_guard.max_lag" => Some("10s"),
        _ => None,
    }
}

fn is_present(base: &Document, key: &str, value: &str) -> bool {
    let family =
        Family::ALL.into_iter().find(|family| key.trim_end_matches(".kind") == family.key());
    let default = guard_default(key)
        .or_else(|| {
            let family = family?;
            Some(Scenario::new(base).ok()?.strategy(family).about.name)
        })
        .map(String::from);
    let as_time = |text: &str| Time::parse(text, None).ok();
    let is_same = |present: &String| {
        present == value || as_time(value).is_some() && as_time(present) == as_time(value)
    };
    // Processes may differ in a key, and then any one value is a change to some.
    let each = base.get::<Vec<String>>(key).or(default.map(|default| vec![default]));
    each.is_some_and(|each| each.iter().all(is_same))
        || literal(base, key).as_deref() == Some(value)
}

/// The present value as TOML.
fn literal(base: &Document, key: &str) -> Option<String> {
    base.get::<toml::Value>(key).map(|value| value.to_string())
}

fn usual_axes(request: &Request, scenario: &Scenario) -> Vec<Axis> {
    let base = request.cluster.document();
    let axis = |key: &str, usual: &[&str]| {
        // A key that the strategy lacks has no value, not even a default.
        let present = base.get::<Vec<String>>(key)?;
        let mut values: Vec<_> = usual.iter().map(|&value| value.to_owned()).collect();
        if !usual.iter().any(|value| is_present(base, key, value)) {
            values.extend(if present.len() == 1 {
                present.into_iter().next()
            } else {
                literal(base, key)
            });
        }
        Some(Axis { key: key.into(), values })
    };
    let mut axes = vec![
        axis("detector.down_after", &["1s", "2s", "3s", "5s", "10s", "20s", "30s"]),
        axis("detector.misses", &["1", "2", "3", "5", "10", "20", "30"]),
        axis("elector.failover_timeout", &["30s"]),
        axis("standby.full_sync_delay", &["0s"]),
        axis("standby.snapshot_interval", &["5s"]),
    ];
    if scenario.strategy(Family::Elector).about.name != "sentinel" {
        // Sentinel is a product that one runs or not. The ideal majority is no choice at all.
        let own = scenario.strategy(Family::Elector).about;
        let is_choice = |about: &failsim_core::About| {
            about.name == own.name || !["sentinel", "majority"].contains(&about.name)
        };
        let electors =
            Family::Elector.strategies().into_iter().map(|elector| elector.about).filter(is_choice);
        axes.push(Some(Axis {
            key: "elector.kind".into(),
            values: electors.map(|about| about.name.into()).collect(),
        }));
    }
    if scenario.layout().census().nodes > 1 {
        let values = GUARDS.map(guard).into_iter().chain(literal(base, "write_guard")).collect();
        axes.push(Some(Axis { key: "write_guard".into(), values }));
    }
    axes.into_iter().flatten().collect()
}
