//! Why a running cluster cannot be read.

/// Where there is no route, the user can fetch the settings.
const PASTE: &str = "or give the saved output of `patronictl show-config` as a file";

/// Why a running cluster cannot be read. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The URL is not understood. It is not quoted, since any part could be a password.
    #[error("the URL {0}; write http://HOST:8008, or https:// for TLS")]
    Url(&'static str),
    /// A variable of the environment is at fault.
    #[error(transparent)]
    Variable(#[from] failsim_remote::BadVariable),
    /// What was named does not go together.
    #[error("{0}")]
    Sources(&'static str),
    /// The cluster cannot be simulated.
    #[error(transparent)]
    Settings(#[from] failsim_patroni_config::Error),
    /// The server at the typed address cannot be asked.
    #[error("cannot get {url}: {cause}; {remedy}")]
    Server {
        /// What was asked for, without any login.
        url: String,
        /// What happened.
        cause: String,
        /// What to do.
        remedy: String,
    },
}

/// Why a server gives no reply that can be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Link(#[from] failsim_remote::Failure),
    #[error("it does not answer as Patroni's REST API does")]
    Foreign,
    #[error("it answers with status {0}")]
    Status(u16),
}

impl Failure {
    /// What to do if it comes from the typed address.
    pub(crate) fn remedy(&self, uses_tls: bool) -> String {
        let scheme = match uses_tls {
            true => "write http:// if that port has no TLS",
            false => "write https:// if that port has TLS",
        };
        let wrong_server = "check that this is the port of `restapi.listen`";
        match self {
            Self::Link(failure) => failure.remedy(scheme, PASTE, wrong_server),
            Self::Status(300..=399) => {
                "no redirect is followed, so give Patroni's own address".into()
            }
            Self::Status(401 | 403) => {
                "put the user in FAILSIM_USER and the password in FAILSIM_AUTH".into()
            }
            Self::Status(500..) => {
                format!("try again when the cluster is set up and reaches its store, {PASTE}")
            }
            Self::Foreign | Self::Status(_) => format!("{wrong_server}, and {scheme}"),
        }
    }
}
