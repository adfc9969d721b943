//! Facts that only show when files are read together.

use std::collections::BTreeMap;

use failsim_core::majority;
use failsim_system::SourceLine;

use crate::access::{Barrier, Reason};
use crate::deployment::RedisDeployment;
use crate::distinct::distinct;
use crate::mapping::{MAPPINGS, Mapping};
use crate::member::{Member, Route};
use crate::secret::Secret;

/// A disagreement between files, with its evidence. [`RedisDeployment::cure`] removes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Which fact this is.
    pub kind: ConflictKind,
    /// The lines that it concerns.
    pub lines: Vec<SourceLine>,
    /// What follows from it.
    pub explanation: String,
}

/// The kinds of [`Conflict`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictKind {
    /// Some processes cannot use some others.
    Barrier(Route, Reason),
    /// Several Sentinels carry one `myid`.
    SharedId,
    /// The Sentinels differ in the quorum, a timer or `parallel-syncs`.
    DifferentSetting {
        /// The scenario's key for it.
        key: &'static str,
    },
    /// More Sentinels are known than files were given.
    MorePeersThanFiles {
        /// The Sentinel files that were given.
        files: usize,
    },
    /// The nodes differ in the default user's password.
    DifferentPasswords,
    /// Sentinel has to look host names up.
    HostNames,
}

impl Conflict {
    /// Drops repeats, which arise when files share an include or several processes share a line.
    fn new(
        kind: ConflictKind,
        lines: impl IntoIterator<Item = SourceLine>,
        explanation: impl Into<String>,
    ) -> Self {
        let by_place = lines
            .into_iter()
            .map(|line| ((line.file.clone(), line.number, line.text.clone()), line));
        let lines = by_place.collect::<BTreeMap<_, _>>().into_values().collect();
        Self { kind, lines, explanation: explanation.into() }
    }
}

impl RedisDeployment {
    /// The disagreements between the files, in the order in which they are safest to cure.
    pub fn conflicts(&self) -> Vec<Conflict> {
        let mut conflicts = self.barrier_conflicts();
        conflicts.extend(self.shared_ids());
        conflicts.extend(self.different_passwords());
        let shared = MAPPINGS.into_iter().filter(Mapping::is_for_sentinels);
        conflicts.extend(shared.filter_map(|mapping| self.different_setting(mapping)));
        conflicts.extend(self.more_peers_than_files());
        conflicts.extend(self.host_names());
        conflicts
    }

    /// Sentinels that take a healthy primary for down would replace it as soon as they could, so
    /// whatever hides the primary from them comes first.
    fn barrier_conflicts(&self) -> Vec<Conflict> {
        let mut groups = BTreeMap::<_, Vec<Barrier>>::new();
        for barrier in self.barriers() {
            groups.entry((barrier.reason, barrier.listed_under())).or_default().push(barrier);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, barriers)| {
            !barriers
                .iter()
                .any(|barrier| barrier.from.is_sentinel() && barrier.to == Member::PRIMARY)
        });
        let conflict = |((reason, route), barriers): (_, Vec<Barrier>)| {
            let mut explanation = explain(route, reason, &barriers);
            // A line that is missing cannot be quoted.
            let callers =
                distinct(barriers.iter().filter_map(|barrier| self.file(barrier.from).cloned()));
            if reason == Reason::Login && !callers.is_empty() {
                explanation += &format!(" It concerns {}.", callers.join(", "));
            }
            let lines = barriers.into_iter().flat_map(|barrier| barrier.lines);
            Conflict::new(ConflictKind::Barrier(route, reason), lines, explanation)
        };
        groups.into_iter().map(conflict).collect()
    }

    fn shared_ids(&self) -> Option<Conflict> {
        let carriers = self.sentinels.iter().filter(|sentinel| self.shares_id(sentinel));
        let lines: Vec<_> =
            carriers.filter_map(|sentinel| sentinel.id.as_ref()?.line.clone()).collect();
        let explanation =
            "Sentinels that carry the same myid ignore each other, and cannot add up to a quorum.";
        (!lines.is_empty()).then(|| Conflict::new(ConflictKind::SharedId, lines, explanation))
    }

    fn different_passwords(&self) -> Option<Conflict> {
        let users =
            self.nodes.iter().map(|node| &node.security.users).filter(|users| !users.are_unread);
        let defaults: Vec<_> =
            users.map(|users| users.default_user()).filter(|user| user.is_on).collect();
        let passwords = || defaults.iter().flat_map(|user| &user.passwords);
        let fits_all = |password: &Secret| {
            password.is_template || defaults.iter().all(|user| user.passwords.contains(password))
        };
        let explanation = "The nodes differ in the default user's password. If the application logs in \
            with it, a new primary will refuse the application, which the figures do not show.";
        let lines = defaults.iter().filter_map(|user| user.line.clone());
        (passwords().next().is_some() && !passwords().any(fits_all))
            .then(|| Conflict::new(ConflictKind::DifferentPasswords, lines, explanation))
    }

    fn different_setting(&self, mapping: Mapping) -> Option<Conflict> {
        let (option, key) = (mapping.option(), mapping.setting.key);
        let mut given = mapping.configured(self);
        given.retain(|&(sentinel, _)| self.file(sentinel).is_some());
        let values = distinct(given.iter().map(|(_, own)| mapping.argument(own.value)));
        let lines = given.into_iter().filter_map(|(_, own)| own.line);
        let explanation = format!(
            "The Sentinels differ in {option} ({}), which is legal but makes a failover depend on \
             which of them survive and lead.",
            values.join(", ")
        );
        (values.len() > 1)
            .then(|| Conflict::new(ConflictKind::DifferentSetting { key }, lines, explanation))
    }

    /// One file of several is how most people start, so that alone is no conflict.
    fn more_peers_than_files(&self) -> Option<Conflict> {
        let fileless = self.sentinels.iter().filter(|sentinel| sentinel.file.is_none());
        let lines: Vec<_> = fileless.flat_map(|sentinel| sentinel.listed_at.clone()).collect();
        let (voters, files) = (self.sentinels.len(), self.given_sentinels().count());
        let explanation = format!(
            "The files know {voters} Sentinels but cover only {files}. Any that no longer run still \
             count toward the majority of {}.",
            majority(voters),
        );
        let kind = ConflictKind::MorePeersThanFiles { files };
        // Replies show which of them run.
        let is_open = self.sentinels[0].security.seen.is_none();
        (is_open && files > 1 && !lines.is_empty()).then(|| Conflict::new(kind, lines, explanation))
    }

    fn host_names(&self) -> Option<Conflict> {
        let monitored = self.sentinels.iter().filter_map(|sentinel| sentinel.primary.as_ref());
        let monitored =
            monitored.filter(|primary| primary.value.is_name()).map(|primary| &primary.line);
        let listeners = self.members().map(|member| &self.security(member).listener);
        let announcers =
            listeners.filter(|own| own.announced().is_some_and(|address| address.is_name()));
        let lines: Vec<_> = monitored
            .chain(announcers.map(|own| &own.announced_host.line))
            .flatten()
            .cloned()
            .collect();
        let explanation = "Sentinel looks host names up as it reconnects, and does nothing else meanwhile. \
            The figures assume that a lookup answers at once, even for a name that has gone with its \
            host. If it hangs for 2 s, Sentinel enters TILT again and again, and no failover happens. \
            Use IP addresses, or names that always resolve.";
        // Before 6.2 a name is looked up only once, at the start.
        let is_looked_up = self.version.is_none_or(|version| !version.is_before(6, 2))
            && self.sentinels.iter().any(|sentinel| sentinel.resolves_names);
        (is_looked_up && !lines.is_empty())
            .then(|| Conflict::new(ConflictKind::HostNames, lines, explanation))
    }
}

fn explain(route: Route, reason: Reason, barriers: &[Barrier]) -> String {
    let (caller, target, password) = match route {
        Route::Monitoring => ("A Sentinel", "data node", "auth-pass and auth-user"),
        Route::Replication => ("A replica", "primary", "masterauth and masteruser"),
        Route::Peering => (
            "A Sentinel",
            "Sentinel",
            "sentinel-pass and sentinel-user, or else its own requirepass",
        ),
    };
    let commands = distinct(barriers.iter().filter_map(|barrier| barrier.command));
    let names = commands.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let channel = if commands.iter().any(|command| command.uses_channel()) {
        " on the hello channel"
    } else {
        ""
    };
    let other = if route == Route::Peering { "another" } else { "a" };
    let also = if route == Route::Replication {
        " The present primary is a replica too after a failover."
    } else {
        ""
    };
    match reason {
        Reason::Renamed => {
            format!("{caller} sends {names} under a name that {other} {target} does not know.")
        }
        Reason::RenamedSubscribe => {
            "A Sentinel that sends SUBSCRIBE under another name crashes at the first \
            hello. The command must keep its own name, on the nodes too."
                .into()
        }
        Reason::BoundToLoopback => {
            format!("A {target} listens on loopback alone, so no other host can reach it.")
        }
        Reason::ProtectedMode => format!(
            "A {target} is in protected mode and demands no password, so from Redis 7 it refuses \
             every other host. For an older server, give --server-version."
        ),
        Reason::Tls => format!(
            "A {target} is called with TLS on a plain port, or the other way round. Give every process \
             the same tls-replication, with its certificates, and monitor the matching port."
        ),
        Reason::OtherPrimary => {
            "A Sentinel monitors another address than the primary's, and no newer \
            config-epoch will put it right."
                .into()
        }
        Reason::WrongAddress => format!(
            "A {target} announces loopback or another's address, so Sentinels cannot find it."
        ),
        Reason::UnresolvedName => format!(
            "A {target} announces a host name, and a Sentinel without resolve-hostnames ignores it."
        ),
        Reason::NotForwarded => {
            format!("A {target} does not listen at the address at which it is called.")
        }
        Reason::Login if barriers.iter().all(|barrier| barrier.command.is_some()) => format!(
            "{caller} acts as the default user of {other} {target}, which may not use \
             {names}{channel}."
        ),
        Reason::Login => {
            format!("{caller} cannot log in to {other} {target} with its {password}.{also}")
        }
        Reason::SeenBroken => format!(
            "{caller} has no working link to {other} {target} that runs. Check the route, TLS and \
             its {password}."
        ),
        Reason::NoRight => format!(
            "{caller} logs in to {other} {target} as a user that may not use {names}{channel}."
        ),
    }
}
