//! What both sides play.

use std::collections::BTreeMap;

use failsim_core::{Document, Family, Scenario};
use failsim_scenarios::GENERAL;

use super::program::Program;
use crate::Error;
use crate::matrix::{self, with};

/// One run of it takes as long as hundreds of the others.
const TOO_LONG: &str = "year";

/// A scenario with all of its strategies chosen.
pub(super) struct Case {
    pub(super) elector: &'static str,
    /// The scenario's name, and what was swapped.
    pub(super) name: String,
    pub(super) document: Document,
}

/// The matrix, and then the other built-in scenarios, without the strategies that the base lacks.
///
/// The scenario files are the base's, so that both sides meet the same faults. The names of those
/// that the working tree has edited or added come second.
pub(super) fn shared_by(base: &Program) -> Result<(Vec<Case>, Vec<String>), Error> {
    let (mut files, mut edited) = (BTreeMap::new(), Vec::new());
    for builtin in failsim_scenarios::all().filter(|builtin| builtin.name != TOO_LONG) {
        let output = base.ask(&["list", builtin.name], "")?;
        let text = String::from_utf8_lossy(&output.stdout);
        let document =
            Document::parse(builtin.name, &text).ok().filter(|_| output.status.success());
        if document.as_ref().map(Document::to_toml) != Some(builtin.document().to_toml()) {
            edited.push(builtin.name.into());
        }
        files.extend(document.map(|document| (builtin.name, document)));
    }
    let shared = |family: Family| {
        let names = family.strategies().into_iter().map(|strategy| strategy.about.name);
        names.filter(move |name| base.has(family.key(), name))
    };
    let is_shared =
        |(key, value)| Family::ALL.iter().all(|family| family.key() != key) || base.has(key, value);

    let mut lines = Vec::new();
    for (name, document) in matrix::scenarios(|name| files.get(name).cloned()) {
        for swap in matrix::swaps(&document).iter().filter(|swap| is_shared(swap.setting)) {
            lines.push((format!("{name}, {}", swap.label), with(&document, &[swap.setting])));
        }
    }
    let brief = files.get("crash").into_iter().flat_map(matrix::for_messages);
    lines.extend(brief.map(|(name, document)| (format!("10 s, {name}"), document)));
    let mut cases = Vec::new();
    for elector in shared(Family::Elector) {
        cases.extend(lines.iter().map(|(name, document)| Case {
            elector,
            name: name.clone(),
            document: with(document, &[("elector", elector)]),
        }));
    }

    files.retain(|name, _| GENERAL.iter().all(|general| general.name != *name));
    for (name, document) in files {
        let scenario = Scenario::new(&document).ok();
        let elector = scenario.as_ref().map_or("-", |all| all.strategy(Family::Elector).about.name);
        if scenario.is_some_and(|scenario| scenario.is_keyed) {
            cases.extend(shared(Family::Reconciler).map(|reconciler| Case {
                elector,
                name: format!("{name}, {reconciler}"),
                document: with(&document, &[("reconciler", reconciler)]),
            }));
        } else {
            cases.push(Case { elector, name: name.into(), document });
        }
    }
    Ok((cases, edited))
}
