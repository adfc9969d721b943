//! What replies have shown of a deployment, beyond what its files would.

use failsim_system::Measurements;

use crate::secret::Credentials;

/// What replies have shown of a deployment, beyond what its files would.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observed {
    pub(crate) measurements: Measurements,
    /// What stands in for the replies that are missing.
    pub(crate) stand_ins: Vec<String>,
    /// A login with too few rights that the Sentinels might have, if nothing shows theirs.
    pub(crate) weak_login: Option<Credentials>,
}
