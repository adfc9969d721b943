//! The head that results share.

use failsim_core::Family;
use failsim_study::Title;
use serde_json::{Map, Value, json};

use crate::html::HtmlPage;
use crate::number::counted;
use crate::page::Page;

/// The version of every JSON document that failsim writes.
pub const JSON_VERSION: u32 = 1;

/// A page that opens with the scenario, its strategies and its seeds.
pub fn title_page(title: &Title) -> Page {
    page(title, &[])
}

/// Leaves out the strategies that are among the `varied` keys.
pub(crate) fn page(title: &Title, varied: &[String]) -> Page {
    let mut page = Page::default();
    page.heading(title.heading());
    let is_fixed =
        |family: &Family| !varied.iter().any(|key| key.trim_end_matches(".kind") == family.key());
    let elector =
        title.strategies.get(Family::Elector as usize).and_then(|it| Family::Elector.find(it).ok());
    let is_idle = |family: &Family| {
        *family == Family::Detector
            && is_fixed(&Family::Elector)
            && elector.is_some_and(|it| it.about.ignores_detector)
    };
    let strategies = Family::ALL
        .iter()
        .zip(&title.strategies)
        .filter(|(family, _)| is_fixed(family) && !is_idle(family));
    let mut facts: Vec<_> = strategies.map(|(family, name)| format!("{family} {name}")).collect();
    facts.push(match title.seeds.count {
        1 => format!("seed {}", title.seeds.first),
        count => format!("{} from seed {}", counted(&count, "run"), title.seeds.first),
    });
    page.paragraph(facts.join(", "));
    page
}

pub(crate) fn html_page(command: &str, title: &Title, page: Page) -> HtmlPage {
    HtmlPage::new(command, &title.scenario, &title.description, page)
}

/// The title's fields, followed by those of `body`.
pub fn title_json(title: &Title, body: Value) -> Value {
    let head = json!({
        "format_version": JSON_VERSION,
        "scenario": title.scenario,
        "description": title.description,
    });
    let strategies = Family::ALL.iter().map(|family| family.key()).zip(title.strategies.clone());
    let seeds = json!({
        "seed": title.seeds.first,
        "runs": title.seeds.count,
        "time_unit": title.time_unit,
    });
    let fields = |part: Value| if let Value::Object(fields) = part { fields } else { Map::new() };
    [head, strategies.collect(), seeds, body].into_iter().flat_map(fields).collect()
}
