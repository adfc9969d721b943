//! The head that the results of `run` and `sweep` share.

use failsim_core::Family;
use failsim_study::Title;
use serde_json::{Value, json};

use crate::{JSON_VERSION, Page};

/// Leaves out the strategies that are among the `varied` keys.
pub(crate) fn page(title: &Title, varied: &[String]) -> Page {
    let mut page = Page::default();
    page.heading(match title.description.as_str() {
        "" => title.scenario.clone(),
        description => format!("{}: {description}", title.scenario),
    });
    let is_fixed =
        |family: &Family| !varied.iter().any(|key| key.trim_end_matches(".kind") == family.key());
    let strategies =
        Family::ALL.iter().zip(&title.strategies).filter(|(family, _)| is_fixed(family));
    let mut facts: Vec<_> = strategies.map(|(family, name)| format!("{family} {name}")).collect();
    facts.push(match title.seeds.count {
        1 => format!("seed {}", title.seeds.first),
        count => format!("{count} runs from seed {}", title.seeds.first),
    });
    page.paragraph(facts.join(", "));
    page
}

/// The title's fields, followed by those of `body`.
pub(crate) fn json(title: &Title, body: Value) -> Value {
    let [detector, elector, standby] = &title.strategies;
    let mut all = json!({
        "format_version": JSON_VERSION,
        "scenario": title.scenario,
        "description": title.description,
        "detector": detector,
        "elector": elector,
        "standby": standby,
        "seed": title.seeds.first,
        "runs": title.seeds.count,
        "time_unit": title.time_unit,
    });
    body.as_object().into_iter().flatten().for_each(|(key, value)| all[key] = value.clone());
    all
}
