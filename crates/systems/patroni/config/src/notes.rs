//! The notes that follow from a cluster's values, and so change with them.

use std::collections::BTreeSet;

use failsim_core::Time;
use failsim_elector_patroni::Timers;
use failsim_system::{Note, Severity, Sourced};

use crate::cluster::{Cluster, Origin, Platform};
use crate::node::WatchdogMode;
use crate::store::StoreKind;
use crate::version::Version;

/// Twenty ticks of the usual 2 s.
const ZOOKEEPER_CAP: Time = Time::secs(40);

#[derive(Default)]
struct Notes(Vec<Note>);

impl Notes {
    fn on<T>(&mut self, severity: Severity, value: &Sourced<T>, message: impl Into<String>) {
        self.0.push(Note { severity, line: value.line.clone(), message: message.into() });
    }

    fn general(&mut self, severity: Severity, message: impl Into<String>) {
        self.0.push(Note::new(severity, message));
    }
}

fn seconds(time: Time) -> f64 {
    time.in_units_of(Time::secs(1))
}

impl Cluster {
    /// All that its owner should know, the gravest first.
    pub fn all_notes(&self) -> Vec<Note> {
        let mut notes = Notes(self.notes.clone());
        if self.origin != Origin::Stock {
            self.note_timers(&mut notes);
            self.note_synchronous(&mut notes);
            self.note_nodes(&mut notes);
            self.note_store(&mut notes);
            self.note_unknowns(&mut notes);
        }
        let mut seen = BTreeSet::new();
        notes.0.retain(|note| seen.insert(note.clone()));
        notes.0.sort_by_key(|note| note.severity);
        notes.0
    }

    fn note_timers(&self, notes: &mut Notes) {
        let (settings, used, least) = (&self.settings, self.timers(), Timers::LEAST);
        let rule = "loop_wait + 2 × retry_timeout must fit in ttl";
        if !self.adjusts_timers() && used.adjusted() != used {
            let message = format!(
                "the timers are used as written. From {} on, Patroni would make {} of {used}",
                Version::ADJUSTING,
                used.adjusted()
            );
            notes.on(Severity::Warning, &settings.ttl, message);
        }
        for (key, written, used_value, least) in [
            ("ttl", &settings.ttl, used.ttl, least.ttl),
            ("loop_wait", &settings.loop_wait, used.loop_wait, least.loop_wait),
            ("retry_timeout", &settings.retry_timeout, used.retry_timeout, least.retry_timeout),
        ] {
            let (from, to) = (seconds(written.value), seconds(used_value));
            if used_value < written.value {
                notes.on(
                    Severity::Warning,
                    written,
                    format!(
                        "Patroni cuts {key} from {from} to {to}, since {rule}, which is {}",
                        seconds(used.ttl)
                    ),
                );
            } else if used_value > written.value {
                notes.on(
                    Severity::Warning,
                    written,
                    format!(
                        "Patroni raises {key} from {from} to {}, its least value",
                        seconds(least)
                    ),
                );
            }
        }
        if settings.pause.value {
            notes.on(
                Severity::Warning,
                &settings.pause,
                "the cluster is paused: nothing fails over until `patronictl resume`",
            );
        }
    }

    fn note_synchronous(&self, notes: &mut Notes) {
        let settings = &self.settings;
        let sections = self.nodes.iter().map(|node| self.postgres(node));
        if !settings.is_synchronous() {
            if settings.synchronous_mode_strict.value {
                notes.on(
                    Severity::Warning,
                    &settings.synchronous_mode_strict,
                    "this protects nothing without synchronous_mode: replication is asynchronous",
                );
            }
            for postgres in
                sections.filter(|it| it.names_standbys.value && it.waits_for_standbys.value)
            {
                let message = "commits wait for these standbys, but without synchronous_mode the race \
                    does not know which has them. It is played as asynchronous";
                notes.on(Severity::Unjudged, &postgres.names_standbys, message);
            }
            return;
        }
        for postgres in sections.filter(|it| !it.waits_for_standbys.value) {
            let message = "commits do not wait for a standby, so synchronous_mode does not keep them. \
                Simulated commits do wait, and so lose less";
            notes.on(Severity::Unjudged, &postgres.waits_for_standbys, message);
        }
        if settings.maximum_lag_on_syncnode.value > 0 {
            notes.on(
                Severity::Unjudged,
                &settings.maximum_lag_on_syncnode,
                "a synchronous standby that lags is replaced. That is not simulated",
            );
        }
        let able: Vec<_> =
            self.nodes.iter().map(|node| &node.tags).filter(|tags| !tags.nosync.value).collect();
        let priorities = || able.iter().map(|tags| &tags.sync_priority);
        if able.len() > 2 && priorities().any(|it| it.value != able[0].sync_priority.value) {
            for priority in priorities().filter(|it| it.line.is_some()) {
                notes.on(
                    Severity::Unjudged,
                    priority,
                    "the simulated leader picks its synchronous standbys without regard to this",
                );
            }
        }
        if settings.synchronous_mode_strict.value && self.nodes.len() == 2 {
            let message = "strict mode with two nodes: commits stop whenever either is down, also after a failover";
            notes.on(Severity::Warning, &settings.synchronous_mode_strict, message);
        }
    }

    fn note_nodes(&self, notes: &mut Notes) {
        let Timers { ttl, loop_wait, retry_timeout } = self.timers();
        for watchdog in self.nodes.iter().map(|node| &node.watchdog) {
            let is_hasty = watchdog.timeout(ttl) < loop_wait;
            let hasty = "the watchdog would fire between two loops, so Patroni does not use it";
            match watchdog.mode.value {
                // In a container, PostgreSQL ends with its Patroni.
                WatchdogMode::Off if self.platform == Platform::Machines => {
                    notes.on(
                        Severity::Warning,
                        &watchdog.mode,
                        "with the watchdog off, nothing stops PostgreSQL if Patroni dies or stalls",
                    );
                }
                WatchdogMode::Off => {}
                WatchdogMode::Required if is_hasty => {
                    notes.on(
                        Severity::Unjudged,
                        &watchdog.safety_margin,
                        format!("{hasty}. As it is required, this node can never lead"),
                    );
                }
                _ if is_hasty => notes.on(Severity::Warning, &watchdog.safety_margin, hasty),
                WatchdogMode::Automatic if !watchdog.has_device => {
                    notes.general(
                        Severity::Info,
                        "an automatic watchdog does nothing without a device, and none is assumed",
                    );
                }
                _ if watchdog.timeout(ttl) <= loop_wait + retry_timeout => {
                    let message = format!(
                        "the watchdog fires after {}, and loop_wait + retry_timeout is {}. So an outage \
                         of the store can reset the primary's host, even with failsafe_mode",
                        watchdog.timeout(ttl),
                        loop_wait + retry_timeout
                    );
                    notes.on(Severity::Warning, &watchdog.safety_margin, message);
                }
                _ => {}
            }
        }
        if self.nodes.iter().all(|node| node.tags.nofailover.value) {
            notes.on(
                Severity::Warning,
                &self.nodes[0].tags.nofailover,
                "every node has nofailover, so none is ever promoted",
            );
        }
        if let Some(route) = self.route.as_ref().filter(|route| !route.closes_sessions.value) {
            let message = "the write route lacks `on-marked-down shutdown-sessions`: open connections stay on the old primary. \
                To see what that costs an application without a timeout, add --set clients.0.timeout=none";
            notes.0.push(Note::warning(&route.line, message));
        }
    }

    fn note_store(&self, notes: &mut Notes) {
        let (kind, is_failsafe) = (&self.store.kind, self.settings.failsafe_mode.value);
        if !kind.value.is_etcd() {
            let title = kind.value.title();
            notes.on(Severity::Warning, kind, format!("{title} is played as an etcd of one member on a host of its own, which never changes its leader"));
        }
        let loss = if is_failsafe {
            "stops failovers, and writes too if a node is lost with it"
        } else {
            "stops writes, since failsafe_mode is off"
        };
        let message = match (kind.value, self.store.members.len(), self.unknown.store_members) {
            (StoreKind::ZooKeeper | StoreKind::Exhibitor, ..)
                if self.timers().ttl > ZOOKEEPER_CAP =>
            {
                let message = "ZooKeeper caps a session at 20 ticks, which is 40 s unless its tickTime or \
                    maxSessionTimeout is raised. This ttl is played as written";
                return notes.on(Severity::Warning, &self.settings.ttl, message);
            }
            (StoreKind::Kubernetes, ..) if !is_failsafe => {
                format!("an outage of the API server {loss}")
            }
            (kind, ..) if !kind.is_etcd() => return,
            (_, 0, _) if kind.line.is_none() => {
                "the store is not stated. Three members of etcd are assumed, on the nodes' hosts"
                    .into()
            }
            (_, 0, _) => {
                "the members of etcd are not stated. Three are assumed, on the nodes' hosts".into()
            }
            (_, 1, true) => {
                format!("one etcd address is listed: if it is the only member, its loss {loss}")
            }
            (_, 1, false) => format!("etcd has one member: its loss {loss}"),
            (_, 2, true) => format!(
                "two etcd addresses are listed: if there are only two members, the loss of either {loss}"
            ),
            (_, 2, false) => format!("etcd has two members: the loss of either {loss}"),
            _ => return,
        };
        notes.on(Severity::Warning, kind, message);
    }

    fn note_unknowns(&self, notes: &mut Notes) {
        let doubt = match self.origin {
            Origin::Unstated => {
                Some("nothing gives the timers and modes, so Patroni's defaults are played")
            }
            Origin::Bootstrap => Some(
                "bootstrap.dcs counts only at the first start, so the live settings may differ",
            ),
            Origin::Stock | Origin::Live | Origin::Running => None,
        };
        if let Some(doubt) = doubt {
            notes.general(
                Severity::Warning,
                format!("{doubt}. Add the output of `patronictl show-config`"),
            );
        }
        if self.unknown.nodes {
            let count = self.nodes.len();
            notes.general(Severity::Warning, format!("the number of nodes is not stated, and {count} are assumed. Add the output of `patronictl list`"));
        }
        match self.nodes.iter().filter(|node| node.file.is_none()).count() {
            0 => {}
            all if all == self.nodes.len() => {
                notes.general(Severity::Info, "no node's own file is given, so the watchdog and the postgresql section there are taken to be stock");
            }
            _ => notes.general(Severity::Info, "a node without a file is taken to be like the first that has one, but for its tags"),
        }
    }
}
