//! The settings to try: those that the user names, or the usual ones.

use failsim_catalogue::BaseScenario;
use failsim_core::{Family, Problem, Registration, Scenario, ScenarioError, Time, plain_key};
use failsim_study::{Axis, GridError, grid};
use failsim_system::{Setting, SettingValue, common, systems};

use crate::candidate::{Candidate, Changes};
use crate::search::Search;

/// What is tried of the strategies that are no system's.
const GENERAL: [Setting; 4] =
    [common::DOWN_AFTER, common::MISSES, common::FULL_SYNC_DELAY, common::SNAPSHOT_INTERVAL];

/// The write guard's two keys are tried together, since its lag means nothing while it is off.
const GUARDS: [&[(Setting, SettingValue)]; 3] = [
    &[(common::MIN_REPLICAS, SettingValue::Number(0))],
    &[(common::MIN_REPLICAS, SettingValue::Number(1)), (common::MAX_LAG, SettingValue::secs(2))],
    &[(common::MIN_REPLICAS, SettingValue::Number(1)), (common::MAX_LAG, SettingValue::secs(10))],
];

/// The present settings, then all others in order of how much they change.
pub(crate) fn candidates(search: &Search) -> Result<Vec<Candidate>, GridError> {
    let present = &search.cluster;
    let combinations = match search.axes[..] {
        [] => usual_combinations(present.base()),
        _ => named_combinations(present.base(), &search.axes)?,
    };
    let mut all = vec![Candidate { changes: Vec::new(), cluster: present.clone(), dead_end: None }];
    let mut refusal = None;
    for changes in combinations {
        if all.iter().all(|other| other.changes != changes) {
            let cluster = present.with(&changes, "--vary")?;
            let base = cluster.base();
            if let Some(rule) = base.system.and_then(|system| system.broken_rule(&base.scenario)) {
                let problem = Problem::new(format!("{rule}; try other values with --vary"));
                refusal = Some(base.document.locate(problem));
                continue;
            }
            if search.files.is_some() {
                check_units(present.base(), cluster.base(), &present.system.settings())?;
            }
            all.push(Candidate { changes, cluster, dead_end: None });
        }
    }
    if let Some(refusal) = refusal.filter(|_| all.len() == 1) {
        return Err(refusal.into());
    }
    all.sort_by_key(|candidate| candidate.changes.len());
    Ok(all)
}

/// A config line would round a finer time, and then give other results than those simulated.
fn check_units(
    present: &BaseScenario,
    changed: &BaseScenario,
    settings: &[Setting],
) -> Result<(), ScenarioError> {
    let is_changed =
        |setting: &&Setting| setting.values(&present.scenario) != setting.values(&changed.scenario);
    for setting in settings.iter().filter(is_changed) {
        if let Some(unit) = setting.unit
            && !setting.times(&changed.scenario).all(|time| unit.can_state(time))
        {
            let message = format!("servers take only whole {unit}; try other values");
            return Err(changed.document.locate(Problem::new(message).under(setting.key)));
        }
    }
    Ok(())
}

fn named_combinations(base: &BaseScenario, axes: &[Axis]) -> Result<Vec<Changes>, GridError> {
    let mut combinations = Vec::new();
    for point in grid(&base.document, axes)? {
        Scenario::new(&point.document)?;
        let values = axes.iter().map(|axis| axis.key.clone()).zip(point.values);
        combinations.push(values.filter(|(key, value)| !is_present(base, key, value)).collect());
    }
    Ok(combinations)
}

/// Whether a key that the user typed has this value already, on every process.
fn is_present(base: &BaseScenario, key: &str, value: &str) -> bool {
    let key = &plain_key(key);
    let family = Family::ALL.into_iter().find(|one| key.trim_end_matches(".kind") == one.key());
    let strategy = || Some(vec![base.scenario.strategy(family?).about.name.to_owned()]);
    let guard = || {
        let setting = [common::MIN_REPLICAS, common::MAX_LAG].into_iter().find(|s| s.key == key)?;
        Some(setting.values(&base.scenario).iter().map(SettingValue::to_string).collect())
    };
    let as_time = |text: &str| Time::parse(text, None).ok();
    let is_same = |present: &String| {
        present == value || as_time(value).is_some() && as_time(present) == as_time(value)
    };
    let each = base.document.get::<Vec<String>>(key).or_else(guard).or_else(strategy);
    each.is_some_and(|each| each.iter().all(is_same))
        || base.document.get::<toml::Value>(key).map(|whole| whole.to_string())
            == Some(value.into())
}

/// Every combination of the usual values. Each key may also stay as it is.
fn usual_combinations(base: &BaseScenario) -> Vec<Changes> {
    let changes = |values: &[(Setting, SettingValue)]| -> Changes {
        let is_change = |(setting, value): &&(Setting, SettingValue)| {
            setting.values(&base.scenario).iter().any(|present| present != value)
        };
        let as_text =
            |(setting, value): &(Setting, SettingValue)| (setting.key.into(), value.to_string());
        values.iter().filter(is_change).map(as_text).collect()
    };
    let settings = usual_settings(base);
    let each_usual = |setting: &Setting| {
        setting.usual.iter().map(|&value| changes(&[(*setting, value)])).collect()
    };
    let mut axes: Vec<Vec<Changes>> = settings.iter().map(each_usual).collect();
    if base.system.is_none() {
        axes.push(other_electors(&base.scenario));
    }
    let has = |wanted: Setting| settings.iter().any(|setting| setting.key == wanted.key);
    let has_guard = has(common::MIN_REPLICAS) && has(common::MAX_LAG);
    if (has_guard || base.system.is_none()) && base.plan().nodes.len() > 1 {
        axes.push(GUARDS.map(changes).into());
    }

    let mut combinations = vec![Changes::new()];
    for mut axis in axes {
        if !axis.contains(&Changes::new()) {
            axis.push(Changes::new());
        }
        let extended = |so_far: &Changes| {
            axis.iter().map(|more| [&so_far[..], more].concat()).collect::<Vec<_>>()
        };
        combinations = combinations.iter().flat_map(extended).collect();
    }
    combinations
}

/// The system's settings, and the general ones of any strategy that is not the system's.
fn usual_settings(base: &BaseScenario) -> Vec<Setting> {
    let Some(system) = base.system else { return GENERAL.into() };
    let is_own = |setting: &Setting| {
        let mut families = Family::ALL.into_iter().filter(|one| setting.key.starts_with(one.key()));
        families.all(|family| system.info().fits(&base.scenario, family))
    };
    let mut settings: Vec<_> = system.settings().into_iter().filter(is_own).collect();
    settings.extend(GENERAL.into_iter().filter(|setting| !is_own(setting)));
    settings.sort_by_key(|setting| Family::ALL.map(|one| !setting.key.starts_with(one.key())));
    settings
}

/// The electors that one could run instead: protocols that are no part of a product. An elector
/// that needs no messages is only a yardstick.
fn other_electors(scenario: &Scenario) -> Vec<Changes> {
    let owned: Vec<_> = systems().iter().filter_map(|system| system.info().own_elector()).collect();
    let switch = |elector: &Registration| match elector.about.name {
        name if name == scenario.strategy(Family::Elector).about.name => Some(Changes::new()),
        name => (elector.is_per_watcher && !owned.contains(&name))
            .then(|| vec![(format!("{}.kind", Family::Elector), name.into())]),
    };
    Family::Elector.strategies().into_iter().filter_map(switch).collect()
}
