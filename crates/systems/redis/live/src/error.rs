//! Why a running cluster cannot be read.

/// Why a running cluster cannot be read. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The URL is not understood. It is not quoted, since any part could be a password.
    #[error(
        "the URL {0}; write redis://HOST:PORT, or rediss:// for TLS, and put any password in REDISCLI_AUTH"
    )]
    Url(&'static str),
    /// A variable of the environment is at fault.
    #[error(transparent)]
    Variable(#[from] failsim_remote::BadVariable),
    /// The server at the typed address cannot be asked.
    #[error("cannot ask {address}: {cause}; {remedy}")]
    Server {
        /// Its host and port.
        address: String,
        /// What happened.
        cause: String,
        /// What to do.
        remedy: String,
    },
}
