//! One way to speak of a process, whether it is a data node or a Sentinel.

use std::fmt;

use crate::access::{Route, Security};
use crate::deployment::Deployment;
use crate::secret::Credentials;
use crate::sentinel::Sentinel;
use crate::setting::Address;

/// A process of a deployment, by its place in [`Deployment::nodes`] or [`Deployment::sentinels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    /// A data node.
    Node(usize),
    /// A Sentinel.
    Sentinel(usize),
}

impl Member {
    pub(crate) const PRIMARY: Self = Self::Node(0);

    /// Whether it is a Sentinel.
    pub fn is_sentinel(self) -> bool {
        matches!(self, Self::Sentinel(_))
    }

    /// Its place among its kind, from zero.
    pub fn index(self) -> usize {
        let (Self::Node(index) | Self::Sentinel(index)) = self;
        index
    }
}

/// Its name in a scenario.
impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", if self.is_sentinel() { "watcher" } else { "node" }, self.index() + 1)
    }
}

impl Deployment {
    pub(crate) fn all_nodes(&self) -> impl Iterator<Item = Member> + Clone + use<> {
        (0..self.nodes.len()).map(Member::Node)
    }

    pub(crate) fn all_sentinels(&self) -> impl Iterator<Item = Member> + Clone + use<> {
        (0..self.sentinels.len()).map(Member::Sentinel)
    }

    /// The primary, the replicas and then the Sentinels.
    pub(crate) fn members(&self) -> impl Iterator<Item = Member> + Clone + use<> {
        self.all_nodes().chain(self.all_sentinels())
    }

    /// Every process of the same kind, itself included.
    pub(crate) fn all_like(&self, member: Member) -> impl Iterator<Item = Member> + Clone + use<> {
        self.members().filter(move |other| other.is_sentinel() == member.is_sentinel())
    }

    /// Whether the file of any process of its kind was given.
    pub(crate) fn has_files_like(&self, member: Member) -> bool {
        self.all_like(member).any(|other| self.file(other).is_some())
    }

    pub(crate) fn sentinel(&self, member: Member) -> Option<&Sentinel> {
        member.is_sentinel().then(|| &self.sentinels[member.index()])
    }

    /// Its own file, if that was given.
    pub fn file(&self, member: Member) -> Option<&String> {
        match member {
            Member::Node(index) => self.nodes[index].file.as_ref(),
            Member::Sentinel(index) => self.sentinels[index].file.as_ref(),
        }
    }

    /// Its address, if a file shows it.
    pub fn address(&self, member: Member) -> Option<&Address> {
        match member {
            Member::Node(index) => self.nodes[index].address.as_ref(),
            Member::Sentinel(index) => self.sentinels[index].address.as_ref(),
        }
    }

    pub(crate) fn address_mut(&mut self, member: Member) -> &mut Option<Address> {
        match member {
            Member::Node(index) => &mut self.nodes[index].address,
            Member::Sentinel(index) => &mut self.sentinels[index].address,
        }
    }

    pub(crate) fn host(&self, member: Member) -> usize {
        match member {
            Member::Node(index) => self.nodes[index].host,
            Member::Sentinel(index) => self.sentinels[index].host,
        }
    }

    pub(crate) fn security(&self, member: Member) -> &Security {
        match member {
            Member::Node(index) => &self.nodes[index].security,
            Member::Sentinel(index) => &self.sentinels[index].security,
        }
    }

    pub(crate) fn security_mut(&mut self, member: Member) -> &mut Security {
        match member {
            Member::Node(index) => &mut self.nodes[index].security,
            Member::Sentinel(index) => &mut self.sentinels[index].security,
        }
    }

    pub(crate) fn credentials(&self, caller: Member, route: Route) -> &Credentials {
        match route {
            Route::Monitoring => &self.sentinels[caller.index()].credentials,
            Route::Replication => &self.nodes[caller.index()].credentials,
            Route::Peering => &self.sentinels[caller.index()].peer_credentials,
        }
    }

    pub(crate) fn credentials_mut(&mut self, caller: Member, route: Route) -> &mut Credentials {
        match route {
            Route::Monitoring => &mut self.sentinels[caller.index()].credentials,
            Route::Replication => &mut self.nodes[caller.index()].credentials,
            Route::Peering => &mut self.sentinels[caller.index()].peer_credentials,
        }
    }
}
