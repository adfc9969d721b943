//! Why a server gives no reply.

use std::io::{self, ErrorKind};

/// Where there is no route, the user can fetch the replies.
const PASTE: &str = "or give the saved output of `redis-cli SENTINEL MASTERS` as a file";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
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
    #[error("it does not speak the Redis protocol")]
    Foreign,
    #[error("its replies are too large")]
    TooLarge,
    #[error("its certificate is not accepted ({0})")]
    Certificate(&'static str),
    #[error("it demands a client certificate that it trusts")]
    ClientCertificate,
    #[error("TLS cannot be agreed with it")]
    Tls,
    #[error("it is in protected mode")]
    Protected,
    #[error("it demands a password")]
    NoPassword,
    #[error("it refuses the user or the password")]
    WrongPassword,
    #[error("another server answers at its address")]
    Impostor,
    #[error("the user has no right to it")]
    Forbidden,
    #[error("the command is renamed or unknown")]
    UnknownCommand,
    #[error("it answers with an error")]
    Other,
}

impl Failure {
    /// Only the kind of a server's error is kept, since its text may repeat the command.
    pub(crate) fn of_reply(code: &str, details: &str) -> Self {
        match code {
            "NOAUTH" => Self::NoPassword,
            "WRONGPASS" => Self::WrongPassword,
            "NOPERM" => Self::Forbidden,
            "DENIED" => Self::Protected,
            _ if details.to_ascii_lowercase().starts_with("unknown ") => Self::UnknownCommand,
            _ => Self::Other,
        }
    }

    /// Whether it concerns one command, so that others may still work.
    pub(crate) fn is_of_command(&self) -> bool {
        matches!(self, Self::Forbidden | Self::UnknownCommand | Self::Other)
    }

    /// What to do if it comes from the typed address.
    pub(crate) fn remedy(&self, uses_tls: bool) -> String {
        let scheme = match uses_tls {
            true => "write redis:// if that port has no TLS",
            false => "write rediss:// if that port has TLS",
        };
        match self {
            Self::Unresolved | Self::OutOfBounds | Self::Refused | Self::Network(_) => {
                format!("check the host and the port, {PASTE}")
            }
            Self::Silent => format!("check the address and any firewall, {scheme}, {PASTE}"),
            Self::Closed | Self::Foreign | Self::Tls | Self::TooLarge | Self::Impostor => {
                format!("check that this is a Sentinel's port, and {scheme}")
            }
            Self::Certificate(_) => {
                "name the file of its authority in FAILSIM_TLS_CA, and, if the \
                certificate is for another name, put that in FAILSIM_TLS_NAME"
                    .into()
            }
            Self::ClientCertificate => {
                "name its files in FAILSIM_TLS_CERT and FAILSIM_TLS_KEY".into()
            }
            Self::Protected => format!("run failsim on its host, {PASTE}"),
            Self::NoPassword | Self::WrongPassword => "put the password in REDISCLI_AUTH, and any \
                user in FAILSIM_USER"
                .into(),
            Self::Forbidden | Self::UnknownCommand | Self::Other => {
                "log in as a user that may run INFO and SENTINEL MASTERS".into()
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
