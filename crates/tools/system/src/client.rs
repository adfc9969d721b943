//! The clients that `--client` can name: the simple kinds, and a system's libraries.

use failsim_cluster::{ClientKind, ClientSettings, keys};
use toml::{Table, Value};

/// A client library at its defaults.
#[derive(Clone, Debug)]
pub struct ClientLibrary {
    /// What `--client` calls it.
    pub name: &'static str,
    /// Its own name, and the release whose source gave the settings.
    pub release: &'static str,
    /// How it behaves.
    pub settings: ClientSettings,
    /// Whether the model of it has been compared with the real library.
    pub is_measured: bool,
    /// Whether every audit shows it. An old release, or a variant, is shown only when it is chosen.
    pub is_common: bool,
    /// What its settings take for granted about the application's machine, in whole sentences.
    pub assumption: Option<&'static str>,
    /// What its users can do about its defaults.
    pub cure: Option<Cure>,
}

/// A change to how an application sets its library up. It is advised where it shows a gain.
#[derive(Clone, Debug)]
pub struct Cure {
    /// What to write, in the library's own terms and in lines of up to 90 characters.
    pub option: String,
    /// How the library then behaves.
    pub settings: ClientSettings,
    /// Whether it has been carried out with the real library on real servers.
    pub is_tried: bool,
}

impl ClientLibrary {
    /// Its release, with a warning if it is unmeasured.
    pub fn title(&self) -> String {
        format!("{}{}", self.release, self.caveat())
    }

    /// What follows its name wherever that shows: nothing, or that it is unmeasured.
    pub fn caveat(&self) -> &'static str {
        if self.is_measured { "" } else { " (unmeasured)" }
    }
}

/// The client that the application is taken to be.
#[derive(Clone, Debug)]
pub enum AssumedClient {
    /// One of the simple kinds, which any system has.
    Kind(ClientKind),
    /// One of the system's libraries.
    Library(Box<ClientLibrary>),
}

impl AssumedClient {
    /// The kinds that `--client` takes.
    pub const KINDS: [ClientKind; 2] = [ClientKind::Following, ClientKind::Reconnecting];

    /// What `--client` calls it.
    pub fn name(&self) -> &'static str {
        match self {
            AssumedClient::Kind(kind) => kind.name(),
            AssumedClient::Library(library) => library.name,
        }
    }

    /// The library, if it is one.
    pub fn library(&self) -> Option<&ClientLibrary> {
        match self {
            AssumedClient::Kind(_) => None,
            AssumedClient::Library(library) => Some(library),
        }
    }
}

/// The keys and values, as `--set` takes them, that make the application behave as `settings` say.
/// It keeps its name, its host and its write rate.
pub fn client_changes(settings: &ClientSettings) -> Vec<(String, String)> {
    let change =
        |(key, value): (_, Value)| (format!("{}.0.{key}", keys::CLIENTS.path()), value.to_string());
    behaviour(settings).map(change).collect()
}

/// The keys of `[[clients]]` that a library decides.
pub(crate) fn behaviour(settings: &ClientSettings) -> impl Iterator<Item = (String, Value)> {
    let table = Table::try_from(settings).expect("TOML can hold a client");
    table.into_iter().filter(|(key, _)| !keys::WRITE_RATE.path().ends_with(&format!(".{key}")))
}
