//! Whether a connection from one process gets through to another.

use std::collections::{BTreeMap, BTreeSet};

use failsim_system::SourceLine;

use super::barrier::{Barrier, Reason};
use crate::command::Command;
use crate::deployment::RedisDeployment;
use crate::member::Member;
use crate::node::NodeConfig;
use crate::secret::Secret;
use crate::sourced::Address;

/// What holds of a process whichever call it is part of. Each takes a look at all the others to
/// find, so it is found once.
struct Endpoint<'a> {
    /// Whether it is called from other hosts, and no reply shows such a call to work.
    is_remote: bool,
    has_files_like: bool,
    monitors_another: bool,
    announces_wrongly: bool,
    fatal_rename: Option<SourceLine>,
    /// The addresses that its replies show it to reach.
    working: BTreeSet<&'a Address>,
    /// Those that they show it not to reach, with the lines that show it.
    broken: BTreeMap<&'a Address, Vec<&'a SourceLine>>,
}

impl RedisDeployment {
    /// A function that gives the barriers from one process to another.
    pub(super) fn network_barriers(&self) -> impl Fn(Member, Member) -> Vec<Barrier> {
        let seen = self.members().filter_map(|member| self.security(member).seen.as_ref());
        let reached: BTreeSet<_> = seen.flat_map(|seen| &seen.working).collect();
        let endpoints: BTreeMap<_, _> =
            self.members().map(|member| (member, self.endpoint(member, &reached))).collect();
        move |from, to| self.barriers_between(from, to, &endpoints)
    }

    fn endpoint(&self, member: Member, reached: &BTreeSet<&Address>) -> Endpoint<'_> {
        let seen = self.security(member).seen.as_ref();
        let is_reached = self.address(member).is_some_and(|address| reached.contains(address));
        let mut broken = BTreeMap::<_, Vec<_>>::new();
        for (address, line) in seen.iter().flat_map(|seen| &seen.broken) {
            broken.entry(address).or_default().push(line);
        }
        Endpoint {
            is_remote: self.is_called_over_network(member) && !is_reached,
            has_files_like: self.has_files_like(member),
            monitors_another: self.monitors_another(member),
            announces_wrongly: self.announces_wrongly(member),
            fatal_rename: self.fatal_rename(member),
            working: seen.iter().flat_map(|seen| &seen.working).collect(),
            broken,
        }
    }

    fn barriers_between(
        &self,
        from: Member,
        to: Member,
        endpoints: &BTreeMap<Member, Endpoint>,
    ) -> Vec<Barrier> {
        let (near, far) = (&endpoints[&from], &endpoints[&to]);
        let (caller, target) = (&self.security(from).listener, &self.security(to).listener);
        let users = &self.security(to).users;
        let address = self.address(to);
        let port = address.map_or(target.port(), |address| address.port);
        let shows_tls = |one| {
            endpoints[&one].has_files_like
                && self.security(one).seen.as_ref().is_none_or(|it| it.shows_tls)
        };
        let is_seen_to_work = address.is_some_and(|address| near.working.contains(address));
        let knows_both = shows_tls(from) && shows_tls(to) && !is_seen_to_work;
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
            far.is_remote && target.is_loopback_only(),
            &[&target.bind.line],
        );
        check(
            Reason::ProtectedMode,
            far.is_remote
                && target.protected_mode.value
                && !(self.age.is_old() && target.bind.line.is_some())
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
        let is_astray = |one: &Member| from.is_sentinel() && endpoints[one].monitors_another;
        for astray in [from, to].into_iter().filter(is_astray) {
            check(
                Reason::OtherPrimary,
                true,
                &[&self.sentinel(astray).and_then(|s| s.quorum.line.clone())],
            );
        }
        check(
            Reason::WrongAddress,
            from.is_sentinel() && far.announces_wrongly,
            &[&target.announced_host.line],
        );
        check(
            Reason::UnresolvedName,
            near.has_files_like && announces_name && !resolves_names,
            &[&target.announced_host.line],
        );
        for line in [&near.fatal_rename, &far.fatal_rename].into_iter().filter(|it| it.is_some()) {
            check(Reason::RenamedSubscribe, true, &[line]);
        }
        let is_cut_off = |one| self.security(one).is_cut_off;
        check(
            Reason::NotForwarded,
            is_cut_off(to) || is_cut_off(from) && !caller.has_no_port(),
            &[&target.plain_port.line],
        );
        for &line in address.and_then(|address| near.broken.get(address)).into_iter().flatten() {
            check(Reason::SeenBroken, true, &[&Some(line.clone())]);
        }
        barriers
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
