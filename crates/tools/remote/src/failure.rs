//! Why a connection fails.

use std::io::{self, ErrorKind};

/// Why a connection fails, whatever is spoken on it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each is described by its message")]
pub enum Failure {
    #[error("its name does not resolve")]
    Unresolved,
    #[error("its address would lead to this machine or its link, and is not called")]
    OutOfBounds,
    #[error("it refuses the connection")]
    Refused,
    #[error("it does not answer in time")]
    Silent,
    #[error("it closes the connection")]
    Closed,
    #[error("the network says: {0}")]
    Network(ErrorKind),
    #[error("its replies are too large")]
    TooLarge,
    #[error("its certificate is not accepted ({0})")]
    Certificate(&'static str),
    #[error("it demands a client certificate that it trusts")]
    ClientCertificate,
    #[error("TLS cannot be agreed with it")]
    Tls,
}

impl Failure {
    /// What to do if it comes from the typed address. The system says how to switch TLS on or off
    /// (`scheme`), how to do without a route (`paste`), and what to check if another server answers.
    pub fn remedy(&self, scheme: &str, paste: &str, wrong_server: &str) -> String {
        match self {
            Self::Unresolved | Self::OutOfBounds | Self::Refused | Self::Network(_) => {
                format!("check the host and the port, {paste}")
            }
            Self::Silent => format!("check the address and any firewall, {scheme}, {paste}"),
            Self::Closed | Self::Tls | Self::TooLarge => format!("{wrong_server}, and {scheme}"),
            Self::Certificate(_) => {
                "name the file of its authority in FAILSIM_TLS_CA, and, if the \
                certificate is for another name, put that in FAILSIM_TLS_NAME"
                    .into()
            }
            Self::ClientCertificate => {
                "name its files in FAILSIM_TLS_CERT and FAILSIM_TLS_KEY".into()
            }
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if let Some(tls) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
            return of_tls(tls);
        }
        match error.kind() {
            ErrorKind::ConnectionRefused => Self::Refused,
            ErrorKind::TimedOut | ErrorKind::WouldBlock => Self::Silent,
            ErrorKind::FileTooLarge => Self::TooLarge,
            ErrorKind::UnexpectedEof
            | ErrorKind::ConnectionReset
            | ErrorKind::ConnectionAborted
            | ErrorKind::BrokenPipe => Self::Closed,
            kind => Self::Network(kind),
        }
    }
}

fn of_tls(error: &rustls::Error) -> Failure {
    use rustls::AlertDescription::{
        BadCertificate, CertificateExpired, CertificateRequired, UnknownCA,
    };
    use rustls::CertificateError as Why;
    match error {
        rustls::Error::InvalidCertificate(why) => Failure::Certificate(match why {
            Why::UnknownIssuer | Why::BadSignature => "its authority is unknown",
            Why::NotValidForName | Why::NotValidForNameContext { .. } => "it is for another name",
            Why::Expired | Why::ExpiredContext { .. } => "it has expired",
            _ => "it is not valid for a server",
        }),
        rustls::Error::AlertReceived(
            BadCertificate | CertificateExpired | CertificateRequired | UnknownCA,
        ) => Failure::ClientCertificate,
        _ => Failure::Tls,
    }
}
