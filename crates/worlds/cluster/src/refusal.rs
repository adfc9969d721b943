//! Why a write is not acknowledged.

/// Why a client's writes are not acknowledged, from the reason that explains least to the one that explains most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Refusal {
    ClientDown,
    Moving,
    NoneMarkedUp,
    Unreachable,
    TooSlow,
    Replica,
    Loading,
    NoLease,
    NoQuorum,
    Guarded,
}

impl Refusal {
    /// The rule by which a running primary refuses, if this is one.
    pub(crate) fn rule(self) -> Option<&'static str> {
        (self >= Refusal::Loading).then(|| self.reason())
    }

    pub(crate) fn reason(self) -> &'static str {
        match self {
            Refusal::ClientDown => "it is not running",
            Refusal::Moving => "it has heard of a switch, and closed its connection",
            Refusal::NoneMarkedUp => "the load balancer has no node marked up",
            Refusal::Unreachable => "its node does not answer",
            Refusal::TooSlow => "the primary's answers take longer than the clients' timeout",
            Refusal::Replica => "its node is a replica",
            Refusal::Loading => "the primary is still loading its data",
            Refusal::NoLease => "the lease: no majority of watchers has granted the primary one",
            Refusal::NoQuorum => "the write quorum: too few nodes follow the primary",
            Refusal::Guarded => "the write guard: the primary has too few replicas in touch",
        }
    }
}
