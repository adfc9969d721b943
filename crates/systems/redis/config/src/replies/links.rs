//! Links that are seen to work do work, and those that are seen to be broken are broken.

use failsim_system::SourceLine;

use super::census::{Dead, acts_as_primary, listing, lists};
use super::record::{Kind, Record};
use super::transcript::{Transcript, endpoint};
use super::view::View;
use crate::access::Access;
use crate::command::Command;
use crate::deployment::RedisDeployment;
use crate::member::Member;
use crate::secret::Secret;
use crate::security::seen::Seen;
use crate::sourced::{Address, Sourced};

/// A link, with the line that shows it to be broken, if it is.
type Link = (Member, Member, Option<SourceLine>);

impl RedisDeployment {
    /// `nodes` has the transcript of each node that has one.
    pub(super) fn add_links(&mut self, views: &[View], nodes: &[Option<&Transcript>], dead: &Dead) {
        let mut links = self.links_of_replicas(views, nodes, dead);
        for view in views {
            links.extend(self.links_of_sentinel(view, nodes, dead));
        }
        for (from, to, _) in links.iter().filter(|(.., line)| line.is_none()) {
            let address = self.address(*to).cloned();
            self.seen_mut(*from).working.extend(address);
        }
        // The Sentinels that were not asked are taken to be like one that was.
        let asked = self.given_sentinels().find_map(|sentinel| sentinel.security.elsewhere().seen);
        for sentinel in
            self.sentinels.iter_mut().filter(|it| it.file.is_none() && !views.is_empty())
        {
            sentinel.security.seen.clone_from(&asked);
        }

        // A break whose cause is known has a cure, and goes with it.
        let access = Access::new(self);
        links.retain(|&(from, to, _)| match from.is_sentinel() {
            true => access.works(from, to, Command::Ping),
            false => access.can_follow(from, to),
        });
        for (from, to, line) in links {
            let broken = self.address(to).cloned().zip(line);
            self.seen_mut(from).broken.extend(broken);
        }
    }

    fn seen_mut(&mut self, member: Member) -> &mut Seen {
        self.security_mut(member).seen.get_or_insert_default()
    }

    fn links_of_sentinel(
        &mut self,
        view: &View,
        nodes: &[Option<&Transcript>],
        dead: &Dead,
    ) -> Vec<Link> {
        let Some(index) = self.sentinels.iter().position(|one| view.is_of(one)) else {
            return Vec::new();
        };
        let target = |record: &Record| match record.kind {
            Kind::Peer => {
                let is_it = |one| lists(record, one) && !dead.has(one);
                self.sentinels.iter().position(is_it).map(Member::Sentinel)
            }
            _ => {
                let address = record.address().filter(|own| !dead.nodes.contains(own))?;
                self.all_nodes().find(|&node| self.address(node) == Some(&address))
            }
        };
        let records = view.nodes().chain(view.peers.iter().copied());
        let records = records.filter(|record| record.get("flags").is_some());
        let targets: Vec<_> =
            records.filter_map(|record| Some((record, target(record)?))).collect();

        let is_locked_out = |&(record, to): &(&Record, Member)| {
            let node = nodes.get(to.index()).copied().flatten().filter(|_| !to.is_sentinel());
            let users = &self.security(to).users;
            // A refused Sentinel cannot name its connection.
            let name =
                view.sentinel.id().and_then(|id| id.get(..8)).map(|id| format!("sentinel-{id}"));
            let has_no_name = node.zip(name).is_some_and(|(node, name)| {
                let mut clients = node.all(Kind::Client).filter_map(|client| client.get("name"));
                node.has(Kind::Client) && !clients.any(|own| own.starts_with(&name))
            });
            record.answers_with_errors()
                && !users.are_unread
                && users.anonymous().is_none()
                && has_no_name
        };
        let mut of_nodes = targets.iter().filter(|(_, to)| !to.is_sentinel()).peekable();
        if of_nodes.peek().is_some() && of_nodes.all(is_locked_out) {
            let credentials = &mut self.sentinels[index].credentials;
            // Its user may be wrong too, so the cure sets both.
            credentials.user = Sourced::stock(Some(Secret::unseen()));
            credentials.password = Sourced { value: None, line: Some(flags(targets[0].0)) };
        }
        let link = |(record, to): (&Record, _)| {
            (Member::Sentinel(index), to, record.is_down().then(|| flags(record)))
        };
        targets.into_iter().map(link).collect()
    }

    /// A replica that is taking a full copy, or loading its data, has its link down for now, and
    /// nothing is broken.
    fn links_of_replicas(
        &self,
        views: &[View],
        nodes: &[Option<&Transcript>],
        dead: &Dead,
    ) -> Vec<Link> {
        let primary = self.address(Member::PRIMARY);
        if primary.is_some_and(|primary| dead.nodes.contains(primary)) {
            return Vec::new();
        }
        let connected = nodes[0].map(Transcript::followers).unwrap_or_default();
        let link = |replica: Member| {
            let (own, address) = (nodes[replica.index()], self.address(replica));
            let by_itself = own
                .and_then(|own| Some((own.info_with("master_link_status")?, "master_link_status")));
            let listed = address.and_then(|address| listing(views, address));
            if acts_as_primary(own, listed) {
                return None;
            }
            // Until a Sentinel has had a replica's `INFO`, it shows the link as down.
            let listed =
                listed.filter(|record| record.text("runid").is_some() && !record.is_down());
            let (record, key) = by_itself.or(listed.map(|record| (record, "master-link-status")))?;
            let status = record.get(key)?;
            let is_linked = ["up", "ok"].contains(&status)
                || record.get("master_sync_in_progress") == Some("1")
                || record.get("loading") == Some("1")
                || address.is_some_and(|address| connected.contains(address));
            let line = record.line(key, &format!("{}{key} {status}", place(address)));
            Some((replica, Member::PRIMARY, (!is_linked).then_some(line)))
        };
        self.all_nodes().skip(1).filter_map(link).collect()
    }
}

fn flags(record: &Record) -> SourceLine {
    let flags = record.get("flags").unwrap_or_default();
    record.line("flags", &format!("{}flags {flags}", place(record.address().as_ref())))
}

fn place(address: Option<&Address>) -> String {
    address.map(|address| endpoint(address) + " ").unwrap_or_default()
}
