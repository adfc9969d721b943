//! What the barriers come to: who cannot replicate from whom, and what each Sentinel must do
//! without.

use std::collections::{BTreeMap, BTreeSet};

use failsim_elector_sentinel::Request;

use super::barrier::{Barrier, Reason};
use crate::command::Command;
use crate::deployment::RedisDeployment;
use crate::member::Member;

impl RedisDeployment {
    /// The indices of the nodes that no Sentinel could reach and promote, whatever their priority.
    pub fn unpromotable(&self) -> impl Iterator<Item = usize> {
        let access = Access::new(self);
        self.all_nodes().filter(move |&node| !access.can_promote(node)).map(Member::index)
    }

    pub(crate) fn barriers(&self) -> Vec<Barrier> {
        let network_barriers = self.network_barriers();
        let between = |(from, to)| {
            network_barriers(from, to).into_iter().chain(self.login_barriers(from, to))
        };
        self.calls().flat_map(between).collect()
    }
}

/// What each process of a deployment can do on each other one.
pub(crate) struct Access<'a> {
    deployment: &'a RedisDeployment,
    barriers: BTreeMap<(Member, Member), Vec<Barrier>>,
    /// Each Sentinel with each process that it never learns of.
    strangers: BTreeSet<(Member, Member)>,
}

impl<'a> Access<'a> {
    pub(crate) fn new(deployment: &'a RedisDeployment) -> Self {
        let mut access = Self { deployment, barriers: BTreeMap::new(), strangers: BTreeSet::new() };
        // What the primary announces matters only once it is a replica.
        let is_dormant = |barrier: &Barrier| {
            barrier.to == Member::PRIMARY
                && matches!(barrier.reason, Reason::WrongAddress | Reason::UnresolvedName)
        };
        for barrier in deployment.barriers().into_iter().filter(|barrier| !is_dormant(barrier)) {
            access.barriers.entry((barrier.from, barrier.to)).or_default().push(barrier);
        }
        if !access.barriers.is_empty() {
            access.find_strangers();
        }
        access
    }

    fn between(&self, from: Member, to: Member) -> impl Iterator<Item = &Barrier> {
        self.barriers.get(&(from, to)).into_iter().flatten()
    }

    pub(crate) fn works(&self, from: Member, to: Member, command: Command) -> bool {
        !self.between(from, to).any(|barrier| barrier.blocks(command))
    }

    /// `syncWithMaster`. Without `REPLCONF` a replica cannot tell its port, so no Sentinel finds
    /// it. Without `PSYNC` it falls back on `SYNC`, and then sends nothing that a write guard
    /// counts.
    pub(crate) fn can_follow(&self, replica: Member, primary: Member) -> bool {
        let works = |command| self.works(replica, primary, command);
        let is_guarded = self.deployment.nodes[primary.index()].min_replicas.value > 0;
        works(Command::Ping)
            && works(Command::ReplConf)
            && (works(Command::PSync) || works(Command::Sync) && !is_guarded)
    }

    /// Whether the node refuses the Sentinel's password outright.
    pub(crate) fn locks_out(&self, sentinel: Member, node: Member) -> bool {
        self.between(sentinel, node).any(|b| b.reason == Reason::Login && b.command.is_none())
    }

    pub(crate) fn denied(&self, sentinel: Member, target: Member) -> Vec<Request> {
        if self.strangers.contains(&(sentinel, target)) {
            return vec![Request::Discovery];
        }
        let works = |command| self.works(sentinel, target, command);
        // Where `MULTI` fails there is no transaction to abort, and `SLAVEOF` runs by itself.
        let reconfigures = works(Command::SlaveOf)
            && (!works(Command::Multi) || Command::TRANSACTION.into_iter().all(works));
        let needs = match target {
            Member::Node(_) => vec![
                (Request::Ping, works(Command::Ping)),
                (Request::Info, works(Command::Info)),
                (Request::Subscribe, works(Command::Subscribe)),
                (Request::Publish, works(Command::Publish)),
                (Request::Reconfigure, reconfigures),
            ],
            Member::Sentinel(_) => {
                vec![
                    (Request::Publish, works(Command::Publish)),
                    (Request::Vote, works(Command::Sentinel)),
                ]
            }
        };
        needs.into_iter().filter(|(_, is_met)| !is_met).map(|(request, _)| request).collect()
    }

    /// Whether some Sentinel could make this replica the primary.
    pub(crate) fn can_promote(&self, replica: Member) -> bool {
        let is_harmless =
            |request: &Request| matches!(request, Request::Subscribe | Request::Publish);
        let mut sentinels = self.deployment.all_sentinels();
        sentinels.any(|sentinel| self.denied(sentinel, replica).iter().all(is_harmless))
    }

    /// A Sentinel knows what its file lists. It finds replicas in a primary's `INFO`, and peers by
    /// their hellos.
    fn find_strangers(&mut self) {
        let deployment = self.deployment;
        let pairs = || deployment.calls().filter(|(from, _)| from.is_sentinel());
        let (peers, nodes): (Vec<_>, Vec<_>) = pairs().partition(|(_, to)| to.is_sentinel());
        self.strangers =
            nodes.into_iter().filter(|&(from, to)| !self.finds_node(from, to)).collect();
        let unheard: BTreeSet<_> =
            peers.into_iter().filter(|&(from, to)| !self.finds_peer(from, to)).collect();
        // A peer that knows a Sentinel also sends its hellos straight there.
        let hears_directly = |&(from, to): &(Member, Member)| {
            !unheard.contains(&(to, from))
                && self.works(to, from, Command::Publish)
                && self.resolves(from, to)
        };
        let strangers: Vec<_> =
            unheard.iter().copied().filter(|pair| !hears_directly(pair)).collect();
        self.strangers.extend(strangers);
    }

    fn resolves(&self, sentinel: Member, target: Member) -> bool {
        self.between(sentinel, target).all(|barrier| barrier.reason != Reason::UnresolvedName)
    }

    fn finds_node(&self, sentinel: Member, node: Member) -> bool {
        let lists_replicas = self.deployment.sentinels[sentinel.index()].lists_replicas;
        let is_shown_by = |primary| {
            primary == node
                || self.works(sentinel, primary, Command::Info)
                    && self.can_follow(node, primary)
                    && self.resolves(sentinel, node)
        };
        lists_replicas && self.deployment.nodes[node.index()].is_listed
            || [Member::PRIMARY, self.deployment.first_primary].into_iter().any(is_shown_by)
    }

    fn finds_peer(&self, sentinel: Member, peer: Member) -> bool {
        let [own, other] = [sentinel, peer].map(|one| &self.deployment.sentinels[one.index()]);
        let uses = |one, node, command| {
            !self.strangers.contains(&(one, node)) && self.works(one, node, command)
        };
        // A primary passes what is published on to its replicas.
        let is_heard_on = |node| {
            let is_passed_on = uses(peer, Member::PRIMARY, Command::Publish)
                && self.can_follow(node, Member::PRIMARY);
            uses(sentinel, node, Command::Subscribe)
                && (uses(peer, node, Command::Publish) || is_passed_on)
        };
        own.lists_peers && (other.lists_peers || !other.listed_at.is_empty())
            || self.resolves(sentinel, peer) && self.deployment.all_nodes().any(is_heard_on)
    }
}
