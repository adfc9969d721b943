//! The parts of `--help` that name the systems which the program links.

use failsim_catalogue::fault_names;
use failsim_system::{ExtraFault, Words, default_system, systems};

/// One of the words of every system, as alternatives.
fn of_each(word: fn(&Words) -> &'static str) -> String {
    let words: Vec<_> = systems().iter().map(|system| word(&system.info().words)).collect();
    words.join(", or ")
}

pub(crate) fn audit_summary() -> String {
    format!(
        "Predict what each fault costs under your {} config files",
        of_each(|words| words.full_name)
    )
}

/// What a deployment can be read from.
pub(crate) fn sources() -> String {
    let schemes = systems().into_iter().filter_map(|system| system.info().url_schemes.first());
    let addresses: String = schemes.map(|scheme| format!("{scheme}://HOST:PORT, ")).collect();
    format!(
        "{}; saved replies; Compose files; Kubernetes manifests; a folder of any of these; \
         {addresses}or - for standard input",
        of_each(|words| words.files)
    )
}

pub(crate) fn scenario_or_sources() -> String {
    scenario_or_sources_else(&format!("stock {}", default_system().info().words.product))
}

pub(crate) fn scenario_or_sources_else(default: &str) -> String {
    format!(
        "A built-in scenario (see `failsim list`) or a .toml file. Or a deployment: {} [default: {default}]",
        sources()
    )
}

pub(crate) fn system() -> String {
    format!(
        "Which system it is; with no files, its stock settings are taken [default: \
         from the files, or {}]",
        default_system().info().name
    )
}

/// Examples with the default system's config files in place of each `FILES`.
pub(crate) fn with_files(examples: &str) -> String {
    examples.replace("FILES", default_system().info().words.example_files)
}

pub(crate) fn system_names() -> Vec<&'static str> {
    systems().iter().map(|system| system.info().name).collect()
}

/// The names of the standard faults, and of every system's own.
pub(crate) fn all_fault_names() -> Vec<&'static str> {
    let mut extra: Vec<&ExtraFault> = Vec::new();
    for fault in systems().iter().flat_map(|system| system.info().faults) {
        if extra.iter().all(|known| known.name != fault.name) {
            extra.push(fault);
        }
    }
    fault_names(extra)
}
