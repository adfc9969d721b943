//! Whom to trust, and what to show, when the URL asks for TLS.

use std::sync::Arc;

use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, RootCertStore};

use crate::environment::{BadVariable, Environment, variable};

const CA: &str = "FAILSIM_TLS_CA";
const CERT: &str = "FAILSIM_TLS_CERT";
const KEY: &str = "FAILSIM_TLS_KEY";
const NAME: &str = "FAILSIM_TLS_NAME";

/// The authorities to trust, and any client certificate.
pub struct Tls {
    pub(crate) config: Arc<ClientConfig>,
    /// The name that the user vouches for. Servers often share one certificate for it, while
    /// their cluster knows them by their IP addresses.
    pub(crate) name: ServerName<'static>,
}

impl Tls {
    /// Reads the `FAILSIM_TLS_*` variables.
    ///
    /// # Errors
    /// If a file that they name does not hold what it should.
    pub fn new(typed_host: &str, environment: Environment) -> Result<Self, BadVariable> {
        let variable = |name| variable(environment, name);
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match variable(CA) {
            Some(path) => certificates(CA, &path)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        #[allow(deprecated, reason = "the other provider needs a large C library to be built")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("the provider has ciphers for them")
            .with_root_certificates(roots);
        let config = match (variable(CERT), variable(KEY)) {
            (None, None) => builder.with_no_client_auth(),
            (None, Some(_)) => return Err(fault(KEY, format!("it needs {CERT} too"))),
            (Some(cert), key) => {
                let key = PrivateKeyDer::from_pem_file(key.as_ref().unwrap_or(&cert))
                    .map_err(|error| unreadable(KEY, "a key that is not encrypted", error))?;
                builder.with_client_auth_cert(certificates(CERT, &cert)?, key).map_err(|_| {
                    fault(CERT, format!("give an X.509 v3 certificate that fits the key in {KEY}"))
                })?
            }
        };
        let name = ServerName::try_from(variable(NAME).unwrap_or(typed_host.to_owned())).map_err(
            |_| fault(NAME, "give a host name or an IP address that the certificate has"),
        )?;
        Ok(Self { config: Arc::new(config), name })
    }
}

fn certificates(
    name: &'static str,
    path: &str,
) -> Result<Vec<CertificateDer<'static>>, BadVariable> {
    let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let all =
        all.and_then(|all| if all.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(all) });
    all.map_err(|error| unreadable(name, "a certificate", error))
}

/// The value is not quoted, since it could be a key in place of its path.
fn unreadable(name: &'static str, content: &str, error: pem::Error) -> BadVariable {
    let why = match error {
        pem::Error::Io(error) => format!("the file cannot be read ({})", error.kind()),
        _ => "the file holds something else".into(),
    };
    fault(name, format!("{why}; give the path of a PEM file with {content}"))
}

fn fault(name: &'static str, cause: impl Into<String>) -> BadVariable {
    BadVariable { name, cause: cause.into() }
}
