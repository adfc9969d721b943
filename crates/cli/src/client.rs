//! The flag `--client`.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use failsim_cluster::ClientKind;
use failsim_system::{AssumedClient, System, systems};

use crate::error::Error;

#[derive(clap::Args)]
pub(crate) struct ClientArgs {
    /// The application's client: a simple kind, or a library at its defaults [default: as the files
    /// show, or the system's usual one]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = parser())]
    pub(crate) client: Option<AssumedClient>,
}

/// The simple kinds, and the libraries of every system.
fn all() -> impl Iterator<Item = AssumedClient> {
    let libraries = systems().into_iter().flat_map(System::libraries);
    let libraries = libraries.map(|library| AssumedClient::Library(Box::new(library)));
    AssumedClient::KINDS.map(AssumedClient::Kind).into_iter().chain(libraries)
}

fn parser() -> impl TypedValueParser<Value = AssumedClient> {
    let described = |client: AssumedClient| {
        PossibleValue::new(client.name()).help(match client {
            AssumedClient::Kind(ClientKind::Following) => {
                "Asks for the primary all the time".into()
            }
            AssumedClient::Kind(_) => {
                "Asks when its connection breaks, or is silent for 1 s".into()
            }
            AssumedClient::Library(library) => library.title(),
        })
    };
    let named = |name: String| all().find(|client| client.name().eq_ignore_ascii_case(&name));
    PossibleValuesParser::new(all().map(described))
        .try_map(move |name| named(name).ok_or("it is no client"))
}

/// Refuses a library of another system.
pub(crate) fn check_own(client: &AssumedClient, system: &dyn System) -> Result<(), Error> {
    let name = client.name();
    if client.library().is_none() || system.libraries().iter().any(|own| own.name == name) {
        return Ok(());
    }
    let product = system.info().words.full_name;
    Err(Error::Input(format!("--client {name} is no library for {product}")))
}
