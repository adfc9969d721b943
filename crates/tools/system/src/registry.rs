//! The systems that a program links.

use std::path::Path;

use failsim_core::{Family, Scenario};

use crate::system::System;

/// A system's entry in the registry. Hand one to `inventory::submit!`.
pub struct SystemRegistration(pub &'static dyn System);

inventory::collect!(SystemRegistration);

/// Every system: the default one, and then the others by name.
pub fn systems() -> Vec<&'static dyn System> {
    let mut all: Vec<_> = inventory::iter::<SystemRegistration>().map(|entry| entry.0).collect();
    all.sort_by_key(|system| (!system.info().is_default, system.info().name));
    all
}

/// The system that is taken when nothing points to another.
///
/// # Panics
/// If the program links none.
pub fn default_system() -> &'static dyn System {
    *systems().first().expect("the program links a system")
}

/// The system whose config file begins with `text`. The default one is asked last.
pub fn system_of_text(path: &Path, text: &str) -> Option<&'static dyn System> {
    systems().into_iter().rfind(|system| system.recognises(path, text))
}

/// The system that owns the scenario's elector.
pub fn system_of_scenario(scenario: &Scenario) -> Option<&'static dyn System> {
    let elector = scenario.strategy(Family::Elector).about.name;
    systems().into_iter().find(|system| system.info().own_elector() == Some(elector))
}
