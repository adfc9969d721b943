//! Why a server gives no reply.

/// Where there is no route, the user can fetch the replies.
const PASTE: &str = "or give the saved output of `redis-cli SENTINEL MASTERS` as a file";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Link(#[from] failsim_remote::Failure),
    #[error("it does not speak the Redis protocol")]
    Foreign,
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
    pub(crate) const TOO_LARGE: Self = Self::Link(failsim_remote::Failure::TooLarge);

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
        let wrong_server = "check that this is a Sentinel's port";
        match self {
            Self::Link(failure) => failure.remedy(scheme, PASTE, wrong_server),
            Self::Foreign | Self::Impostor => format!("{wrong_server}, and {scheme}"),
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
