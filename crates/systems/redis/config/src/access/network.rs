//! Whether a connection from one process gets through to another.

use failsim_system::SourceLine;

use super::barrier::{Barrier, Reason};
use crate::command::Command;
use crate::deployment::RedisDeployment;
use crate::member::Member;
use crate::node::NodeConfig;
use crate::secret::Secret;
use crate::sourced::Address;

impl RedisDeployment {
    pub(super) fn network_barriers(&self, from: Member, to: Member) -> Vec<Barrier> {
        let (caller, target) = (&self.security(from).listener, &self.security(to).listener);
        let users = &self.security(to).users;
        let is_reached = self.members().any(|caller| self.is_seen_to_reach(caller, to));
        let is_remote = self.is_called_over_network(to) && !is_reached;
        let port = self.address(to).map_or(target.port(), |address| address.port);
        let shows_tls = |one| {
            self.has_files_like(one)
                && self.security(one).seen.as_ref().is_none_or(|it| it.shows_tls)
        };
        let knows_both = shows_tls(from) && shows_tls(to) && !self.is_seen_to_reach(from, to);
        let resolves_names = self.sentinel(from).is_none_or(|sentinel| sentinel.resolves_names);
        let announces_name = target.announced().is_some_and(|own| own.is_name());

        let mut barriers = Vec::new();
        let mut check = |reason, fails: bool, lines: &[&Option<SourceLine>]| {
            let lines = lines.iter().copied().flatten().cloned();
            barriers.extend(fails.then(|| Barrier {
                from,
                to,
                reason,
                command: None,
                lines: lines.collect(),
            }));
        };
        check(
            Reason::BoundToLoopback,
            is_remote && target.is_loopback_only(),
            &[&target.bind.line],
        );
        check(
            Reason::ProtectedMode,
            is_remote
                && target.protected_mode.value
                && users.default_user().is_open
                && !users.are_unread,
            &[if target.protected_mode.line.is_some() {
                &target.protected_mode.line
            } else {
                &target.bind.line
            }],
        );
        check(
            Reason::Tls,
            knows_both && caller.calls_with_tls.value != target.answers_with_tls(port),
            &[&caller.calls_with_tls.line, &target.tls_port.line],
        );
        for astray in
            [from, to].into_iter().filter(|&one| from.is_sentinel() && self.monitors_another(one))
        {
            check(
                Reason::OtherPrimary,
                true,
                &[&self.sentinel(astray).and_then(|s| s.quorum.line.clone())],
            );
        }
        check(
            Reason::WrongAddress,
            from.is_sentinel() && self.announces_wrongly(to),
            &[&target.announced_host.line],
        );
        check(
            Reason::UnresolvedName,
            self.has_files_like(from) && announces_name && !resolves_names,
            &[&target.announced_host.line],
        );
        for line in [from, to].map(|one| self.fatal_rename(one)).into_iter().filter(Option::is_some)
        {
            check(Reason::RenamedSubscribe, true, &[&line]);
        }
        let is_cut_off = |one| self.security(one).is_cut_off;
        check(
            Reason::NotForwarded,
            is_cut_off(to) || is_cut_off(from) && !caller.has_no_port(),
            &[&target.plain_port.line],
        );
        let broken = self.security(from).seen.iter().flat_map(|seen| &seen.broken);
        for (_, line) in broken.filter(|(address, _)| self.address(to) == Some(address)) {
            check(Reason::SeenBroken, true, &[&Some(line.clone())]);
        }
        barriers
    }

    fn is_seen_to_reach(&self, from: Member, to: Member) -> bool {
        let seen = self.security(from).seen.as_ref().zip(self.address(to));
        seen.is_some_and(|(seen, address)| seen.working.contains(address))
    }

    /// The line that has a Sentinel subscribe under another name. Its client library then does not
    /// know that messages will come unasked, and aborts the process at the first.
    fn fatal_rename(&self, member: Member) -> Option<SourceLine> {
        let renames = &self.sentinel(member)?.renames;
        let line = renames
            .line(Command::Subscribe)
            .filter(|_| renames.name(Command::Subscribe) != Secret::command("subscribe"))?;
        let subscribes = |node: &NodeConfig| {
            !self.has_files_like(Member::PRIMARY)
                || node.security.renames.resolve(Command::Subscribe, renames).is_some()
        };
        self.nodes.iter().any(subscribes).then(|| line.clone())
    }

    /// The primary's address as the files give it: to Sentinel, or else to a replica.
    fn entry_address(&self) -> Option<&Address> {
        self.primary.as_ref().map(|primary| &primary.value).or_else(|| self.followed_address())
    }

    pub(crate) fn followed_address(&self) -> Option<&Address> {
        self.nodes.iter().find_map(|node| node.replica_of.value.as_ref())
    }

    /// A process that announces nothing is known by the address from which it calls the primary.
    fn is_called_over_network(&self, member: Member) -> bool {
        let announced =
            self.security(member).listener.announced().filter(|_| member != Member::PRIMARY);
        announced.as_ref().or(self.entry_address()).is_some_and(|address| !address.is_local())
    }

    /// Whether the files show that the processes are not all on one host.
    fn spans_hosts(&self) -> bool {
        let mut hosts =
            self.members().filter_map(|member| self.address(member)).filter(|a| !a.is_local());
        let first = hosts.next();
        hosts.any(|other| first.is_some_and(|first| first.host != other.host))
            || self
                .followed_address()
                .is_some_and(|followed| !followed.is_local() && first.is_none())
    }

    /// Whether it is a Sentinel that watches something other than the primary, and stays so. One
    /// with an older `config-epoch` is put right by its peers, and a name may mean the same host.
    fn monitors_another(&self, member: Member) -> bool {
        let (Some(sentinel), Some(primary)) = (self.sentinel(member), &self.primary) else {
            return false;
        };
        let Some(own) = sentinel.primary.as_ref().map(|own| &own.value) else { return false };
        if own.is_local() {
            return self.spans_hosts() && sentinel.host != self.nodes[0].host;
        }
        let is_newest = self
            .sentinels
            .iter()
            .all(|other| other.config_epoch.value <= sentinel.config_epoch.value);
        is_newest && *own != primary.value && own.ip().and(primary.value.ip()).is_some()
    }

    /// Whether the address that it announces leads to another process.
    pub(crate) fn announces_wrongly(&self, member: Member) -> bool {
        let Some(announced) = self.security(member).listener.announced() else { return false };
        if announced.is_local() {
            let is_network = self.entry_address().is_some_and(|entry| !entry.is_local());
            return is_network && self.members().any(|other| self.host(other) != self.host(member));
        }
        let is_there = |other| self.address(other) == Some(&announced);
        announced.port != 0 && !is_there(member) && self.members().any(is_there)
    }
}
