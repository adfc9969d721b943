//! The strategy matrix, which the snapshots and `cargo xtask diff` both play with each elector.

use failsim_core::{Document, Family, Scenario};
use failsim_scenarios::GENERAL;

const DEFAULTS: &str = "faults = [{ kind = 'crash', target = 'primary', at = '10s' }]";

/// One line of a scenario's block: the key that it changes, and the new value.
pub(crate) struct Swap {
    pub(crate) label: &'static str,
    pub(crate) setting: (&'static str, &'static str),
}

pub(crate) fn with(document: &Document, settings: &[(&str, &str)]) -> Document {
    let mut document = document.clone();
    for (key, value) in settings {
        document.set(key, value, key).expect("the matrix sets only keys that exist");
    }
    document
}

/// The general scenarios and a few variants, made from what `builtin` gives for each name.
pub(crate) fn scenarios(
    builtin: impl Fn(&str) -> Option<Document>,
) -> Vec<(&'static str, Document)> {
    let variant = |name, settings| builtin(name).map(|document| with(&document, settings));
    let host_loss = [("faults.0.kind", "power-off"), ("faults.0.target", "primary-host")];
    // Four watchers split evenly, so a quorum that is too small fails over where none should.
    let two_cut_off = [("faults.0.sides", "[['host-1', 'host-2'], ['others']]")];
    let variants = [
        ("host loss", variant("crash", &host_loss[..])),
        ("two cut off", variant("partition", &two_cut_off[..])),
        ("defaults", Document::parse("", DEFAULTS).ok()),
    ];
    let all = GENERAL.iter().map(|general| (general.name, builtin(general.name))).chain(variants);
    all.filter_map(|(name, document)| Some((name, document?))).collect()
}

/// Each standby, each detector but the scenario's own, and more watchers than the usual three.
pub(crate) fn swaps(document: &Document) -> Vec<Swap> {
    let own = Scenario::new(document).ok().map(|all| all.strategy(Family::Detector).about.name);
    let strategies = [Family::Standby, Family::Detector].into_iter().flat_map(Family::strategies);
    let strategies = strategies.filter(|swap| Some(swap.about.name) != own).map(|swap| Swap {
        label: swap.about.name,
        setting: (swap.family().key(), swap.about.name),
    });
    let counts = [("4 watchers", "4"), ("5 watchers", "5")]
        .map(|(label, count)| Swap { label, setting: ("cluster.watchers", count) });
    strategies.chain(counts).collect()
}

/// Messages are counted apart, on a network whose slight loss keeps any time from being skipped.
pub(crate) fn for_messages(crash: &Document) -> [(&'static str, Document); 2] {
    let brief = with(crash, &[("network.loss", "1e-6"), ("duration", "10s")]);
    [("calm", with(&brief, &[("faults", "")])), ("crash", with(&brief, &[("faults.0.at", "1s")]))]
}
