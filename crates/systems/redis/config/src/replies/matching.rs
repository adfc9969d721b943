//! Works out which data node each transcript comes from.

use super::transcript::Transcript;
use super::view::View;
use crate::deployment::RedisDeployment;
use crate::sourced::Address;

/// Whether a transcript can be that of the node with this index.
type Rule<'a> = &'a dyn Fn(&Transcript, usize) -> bool;

/// The transcripts of one master's nodes.
pub(super) struct Candidates<'a> {
    all: Vec<&'a Transcript>,
    /// Those that are of another cluster, though the Sentinels monitor no other.
    strangers: Vec<&'a Transcript>,
    /// Each node's id, as the Sentinels know it, with its address.
    ids: Vec<(&'a str, Address)>,
    /// Whether a Sentinel has named each, so that its address alone tells which it is.
    are_named: bool,
}

impl<'a> Candidates<'a> {
    /// Those of `nodes` that can belong to `deployment`.
    pub(super) fn of(
        deployment: &RedisDeployment,
        views: &'a [View],
        nodes: &[&'a Transcript],
    ) -> Self {
        let records = views.iter().flat_map(View::nodes);
        let ids = records.filter_map(|node| node.text("runid").zip(node.address())).collect();
        let are_named = views.iter().any(|view| view.sentinel.is_fetched);
        let mut candidates = Self { all: Vec::new(), strangers: Vec::new(), ids, are_named };

        let known: Vec<_> = deployment.nodes.iter().filter_map(|it| it.address.as_ref()).collect();
        let is_ours = |node: &&Transcript| {
            let own = candidates.address(node);
            let mut named = own.iter().cloned().chain(node.followed()).chain(node.followers());
            let has_port = |port| known.iter().any(|address| u64::from(address.port) == port);
            let is_anonymous = node.followed().is_none()
                && node.followers().is_empty()
                && (node.id().is_none() || candidates.ids.is_empty())
                && node.port().is_none_or(has_port);
            // One reply to `SENTINEL MASTERS` has the primary's id, but none of a replica.
            let would_be_listed = match node.is_replica() {
                Some(true) => views.iter().any(|view| !view.replicas.is_empty()),
                Some(false) => true,
                None => false,
            };
            let is_unlisted = would_be_listed
                && !candidates.ids.is_empty()
                && node.id().is_some_and(|id| candidates.ids.iter().all(|(own, _)| *own != id));
            match are_named {
                true => own.as_ref().is_some_and(|own| known.contains(&own)),
                false if deployment.has_other_masters || is_unlisted => {
                    is_anonymous || named.any(|address| known.contains(&&address))
                }
                false => true,
            }
        };
        let (ours, others) = nodes.iter().copied().partition(is_ours);
        candidates.all = ours;
        if !are_named && !deployment.has_other_masters {
            candidates.strangers = others;
        }
        candidates
    }

    pub(super) fn all(&self) -> &[&'a Transcript] {
        &self.all
    }

    /// The one that is the primary, at `address` if that is known.
    pub(super) fn primary(&self, address: Option<&Address>) -> Option<&'a Transcript> {
        let all = || self.all.iter().copied();
        let there = all().find(|node| address.is_some() && self.address(node).as_ref() == address);
        there.or_else(|| all().find(|node| !self.are_named && node.is_replica() == Some(false)))
    }

    /// The primary's address, as the nodes themselves give it.
    pub(super) fn primary_address(&self) -> Option<Address> {
        let followed = self.all.iter().find_map(|node| node.followed());
        followed.or_else(|| self.address(self.primary(None)?))
    }

    /// One for each of the deployment's nodes that has one, and then those that are left over.
    pub(super) fn assign(
        &self,
        deployment: &RedisDeployment,
    ) -> (Vec<Option<&'a Transcript>>, Vec<&'a Transcript>) {
        let addresses: Vec<_> = deployment.nodes.iter().map(|it| it.address.as_ref()).collect();
        let has_role = |node: &Transcript, index: usize| {
            !self.are_named && node.is_replica().is_none_or(|is_replica| is_replica == (index > 0))
        };
        let has_port = |node: &Transcript, index: usize| {
            node.port().is_some() && node.port() == addresses[index].map(|it| it.port.into())
        };
        let rules: [Rule; 4] = [
            &|node, index| {
                addresses[index].is_some() && self.address(node).as_ref() == addresses[index]
            },
            &|node, index| {
                node.is_replica().is_some() && has_role(node, index) && has_port(node, index)
            },
            &|node, index| node.is_replica().is_some() && has_role(node, index),
            &has_role,
        ];
        let (mut places, mut left) = (vec![None; addresses.len()], self.all.clone());
        for rule in rules {
            left.retain(|&node| {
                let free = (0..places.len()).find(|&at| places[at].is_none() && rule(node, at));
                free.map(|index| places[index] = Some(node)).is_none()
            });
        }
        left.extend(&self.strangers);
        (places, left)
    }

    /// Every host has a loopback address, so that one in a prompt tells nothing.
    fn address(&self, node: &Transcript) -> Option<Address> {
        let by_id = self.ids.iter().find(|(id, _)| !self.are_named && node.id() == Some(id));
        let called = node.address.as_ref().filter(|own| node.is_fetched || !own.is_local());
        by_id.map(|(_, address)| address).or(called).cloned()
    }
}
