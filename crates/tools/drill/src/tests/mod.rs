//! What can be tested with no server. The tests with real ones are those of the command.

mod books;
mod prediction;
mod timings;

use failsim as _;
use failsim_core::{Document, Scenario};

/// A cluster on loopback, with these changes.
pub(crate) fn scenario(settings: &[(&str, &str)]) -> Scenario {
    let base = "network.latency = '50us'\nduration = '20s'";
    let mut document = Document::parse("a test", base).unwrap();
    settings.iter().for_each(|(key, value)| document.set(key, value, key).unwrap());
    Scenario::new(&document).unwrap()
}
