//! How many processes there are, which of them are dead, and where they stand.

use std::collections::BTreeMap;

use failsim_core::MAX_MEMBERS;

use super::record::{Kind, Record};
use super::transcript::Transcript;
use super::view::{View, peer_id};
use crate::deployment::RedisDeployment;
use crate::error::Error;
use crate::placement;
use crate::sentinel::SentinelConfig;
use crate::sourced::Address;

/// The processes that no Sentinel hears from, and that did not answer here either.
pub(super) struct Dead<'a> {
    pub(super) nodes: Vec<Address>,
    pub(super) peers: Vec<&'a Record>,
    /// The peers that run, but no longer monitor this master, and so never vote.
    pub(super) bystanders: Vec<&'a Record>,
}

impl<'a> Dead<'a> {
    pub(super) fn of(views: &'a [View<'a>], all: &[Transcript]) -> Self {
        let transcript = |record: &Record| {
            let is_there = |one: &Transcript| one.is_fetched && one.address == record.address();
            all.iter().find(|one| match one.id().zip(record.text("runid")) {
                Some((own, listed)) => own == listed,
                None => is_there(one),
            })
        };
        let is_gone = |records: &[&Record]| {
            let is_silent = |one: &&Record| one.is_down() && !one.answers_with_errors();
            let has_answered = |one: &&Record| transcript(one).is_some_and(|own| own.has_answered);
            records.iter().all(is_silent) && !records.iter().any(has_answered)
        };
        let is_bystander = |record: &&Record| {
            transcript(record).is_some_and(|own| {
                let has_view = views.iter().any(|view| view.sentinel.name == own.name);
                own.is_fetched && own.failure.is_none() && !has_view
            })
        };

        let (mut nodes, mut peers) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for view in views {
            for (node, address) in view.nodes().filter_map(|node| Some((node, node.address()?))) {
                nodes.entry(order(&address)).or_default().push(node);
            }
            view.peers.iter().for_each(|&peer| peers.entry(peer_id(peer)).or_default().push(peer));
        }
        let nodes = nodes.values().filter(|all| is_gone(all)).filter_map(|all| all[0].address());
        let (gone, others): (Vec<_>, Vec<_>) = peers.values().partition(|all| is_gone(all));
        Self {
            nodes: nodes.collect(),
            peers: gone.iter().map(|all| all[0]).collect(),
            bystanders: others.iter().map(|all| all[0]).filter(is_bystander).collect(),
        }
    }

    /// Whether a Sentinel counts toward the majority, but will never vote.
    pub(super) fn has(&self, sentinel: &SentinelConfig) -> bool {
        let is_it = |peer: &&Record| lists(peer, sentinel);
        sentinel.file.is_none() && self.peers.iter().chain(&self.bystanders).any(is_it)
    }
}

/// Whether a peer's record is one of those by which a Sentinel is known.
pub(super) fn lists(peer: &Record, sentinel: &SentinelConfig) -> bool {
    let id = format!(" {}", peer_id(peer));
    sentinel.listed_at.iter().any(|line| line.text.ends_with(&id))
}

/// Sorts 10.0.0.9 before 10.0.0.10.
fn order(address: &Address) -> impl Ord + use<> {
    (address.ip(), address.host.clone(), address.port)
}

impl RedisDeployment {
    /// Makes the Sentinels as many as any of them counts.
    pub(super) fn count_sentinels(&mut self, views: &[View], dead: &Dead) -> Result<(), Error> {
        let Some(count) = views.iter().filter_map(View::voters).max() else { return Ok(()) };
        if count > MAX_MEMBERS {
            return Err(Error::TooMany("Sentinels"));
        }
        // Any too many are one Sentinel twice, and those that are known best stay.
        self.sentinels.sort_by_key(|one| (!dead.has(one), one.file.is_none()));
        self.sentinels.truncate(count);
        self.sentinels.sort_by_key(|one| one.file.is_none());
        self.resize_sentinels(count);
        Ok(())
    }

    /// Makes the replicas as many as run. Returns how many more the Sentinels count.
    pub(super) fn count_replicas(
        &mut self,
        views: &[View],
        primary: Option<&Transcript>,
    ) -> Result<usize, Error> {
        let total = |view: &View| {
            let entries = view.master.number("num-slaves")? as usize;
            Some(entries.saturating_sub(view.aliases.len()))
        };
        let counted = views.iter().filter_map(total).max();
        let connected = primary.and_then(|own| own.info("connected_slaves")?.parse().ok());
        let mut lists = views.iter().filter(|view| !view.replicas.is_empty()).peekable();
        let (count, missing) = if lists.peek().is_some() {
            // A replica with `replica-announced no` is counted, but not listed.
            let hidden =
                lists.filter_map(|view| total(view)?.checked_sub(view.replicas.len())).max();
            let listed = self.nodes.iter().filter(|node| node.is_listed).count();
            (listed.saturating_add(hidden.unwrap_or(0)), 0)
        } else {
            let is_open = self.unknown.replicas || !views.is_empty();
            let Some(count) = connected.or(counted).filter(|_| is_open) else { return Ok(0) };
            (count, counted.unwrap_or(0).saturating_sub(count))
        };
        if count >= MAX_MEMBERS {
            return Err(Error::TooMany("replicas"));
        }
        let with_files = self.nodes.iter().rposition(|node| node.file.is_some()).unwrap_or(0);
        self.resize_replicas(count.max(with_files));

        if self.nodes[1..].iter().all(|node| node.address.is_none()) {
            let followers = primary.into_iter().flat_map(Transcript::followers);
            self.nodes[1..]
                .iter_mut()
                .zip(followers)
                .for_each(|(node, at)| node.address = Some(at));
        }
        self.nodes[1..]
            .sort_by_key(|node| (node.address.is_none(), node.address.as_ref().map(order)));
        Ok(missing)
    }

    /// Numbers the hosts by address, and puts the dead Sentinels last.
    pub(super) fn place_as_seen(&mut self, views: &[View], dead: &Dead) {
        // The address at which a Sentinel was called may be a tunnel's or a service's name.
        let is_telling = |address: &&Address| {
            let mut of_nodes = self.nodes.iter().filter_map(|node| node.address.as_ref());
            address.ip().is_some() && !address.is_local()
                || of_nodes.any(|node| node.host == address.host)
        };
        for sentinel in self.sentinels.iter_mut().filter(|sentinel| sentinel.address.is_none()) {
            let view = views.iter().find(|view| view.is_of(sentinel));
            let called = view.and_then(|view| view.sentinel.address.as_ref());
            sentinel.address = called.filter(is_telling).cloned();
        }
        self.sentinels.sort_by_key(|sentinel| sentinel.address.as_ref().map(order));
        placement::place(&mut self.nodes, &mut self.sentinels);
        // What really calls the primary over loopback is on its host.
        let entry = self.primary.as_ref().map(|primary| &primary.value);
        if entry
            .filter(|_| !views.is_empty())
            .or(self.followed_address())
            .is_some_and(Address::is_local)
        {
            self.nodes.iter_mut().for_each(|node| node.host = 1);
            self.sentinels.iter_mut().for_each(|sentinel| sentinel.host = 1);
        }
        self.sentinels.sort_by_key(|sentinel| dead.has(sentinel));
        self.dead_sentinels = self.sentinels.iter().filter(|sentinel| dead.has(sentinel)).count();
    }
}

/// The record in which a Sentinel lists the replica at an address.
pub(super) fn listing<'a>(views: &'a [View], address: &Address) -> Option<&'a Record> {
    let all = views.iter().flat_map(View::nodes).filter(|node| node.kind == Kind::Replica);
    all.filter(|node| node.address().as_ref() == Some(address)).min_by_key(|node| node.is_down())
}

/// Whether a listed replica says that it is a primary, as an old one does when it has just come back.
pub(super) fn acts_as_primary(own: Option<&Transcript>, listed: Option<&Record>) -> bool {
    let by_sentinel = || listed.filter(|it| !it.is_down())?.get("role-reported");
    own.and_then(|own| own.info("role")).or_else(by_sentinel) == Some("master")
}
