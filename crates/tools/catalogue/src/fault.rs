//! What can happen to a cluster.

use failsim_core::{FaultKind, FaultSettings, Time};
use failsim_system::{ExtraFault, Role, Timers};

use crate::cluster::{Cluster, lack_of_zones};

/// How far a stall is from the detection time, to show what that decides.
const MARGIN: Time = Time::millis(500);

/// How long a killed node cannot be started, if its watcher is there to start it again.
const AT_ONCE: Time = Time::millis(1);

/// Gives a failure its length, from the cluster's timers.
type Sizing = fn(Timers) -> Failure;

/// The standard faults that come before a system's own.
const OF_THE_PRIMARY: [(&str, Sizing); 8] = [
    ("kill", |_| Failure::Kill),
    ("silent-host", |_| Failure::SilenceHost),
    ("partition", |timers| Failure::CutOff(cut_length(timers), Side::SecondClient)),
    ("short-stall", |timers| {
        let soonest = timers.detection - timers.spread;
        stall((soonest - MARGIN).max(soonest / 2))
    }),
    ("stall", |timers| stall(timers.detection + MARGIN)),
    ("long-stall", |timers| stall(timers.detection + Time::secs(2))),
    ("restart", |_| Failure::Restart(Lengths::RestartTime)),
    ("empty-restart", |_| Failure::EmptyRestart(Lengths::RestartTime)),
];

/// Those that come after a system's own.
const OF_THE_CLUSTER: [(&str, Sizing); 8] = [
    ("short-store-outage", |timers| Failure::StoreOutage(Lengths::Fixed(timers.store_patience))),
    ("store-outage", |timers| Failure::StoreOutage(cut_length(timers))),
    ("store-leader-loss", |_| Failure::StoreLeaderLoss),
    ("manual-failover", |_| Failure::ManualFailover),
    ("drain", |_| Failure::Drain),
    ("rolling-restart", |_| Failure::RollingRestart(Lengths::RollingRestartTime)),
    ("zone-loss", |_| Failure::ZoneLoss),
    ("zone-partition", |timers| Failure::ZoneCutOff(cut_length(timers))),
];

const REPLICA_LOSS: ExtraFault =
    ExtraFault::new("replica-loss", "a replica killed", Role::Replica, |context| {
        vec![FaultSettings::new(FaultKind::Crash, [context.victim], context.at)]
    });

/// The stall that shows the price of quicker detection.
pub(crate) const NEW_STALL: &str = "new-stall";

/// One fault, at one size.
#[derive(Clone, Debug)]
pub struct Fault {
    /// What `--fault` calls it.
    pub name: &'static str,
    /// What happens.
    pub failure: Failure,
}

/// What happens.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The primary's process is killed for good.
    Kill,
    /// Its host loses power for good.
    SilenceHost,
    /// Its host is cut off.
    CutOff(Lengths, Side),
    /// It freezes, with any watcher that supervises it.
    Stall(Lengths),
    /// It is killed, and comes back with what it had saved.
    Restart(Lengths),
    /// It is killed, and comes back with nothing on disk.
    EmptyRestart(Lengths),
    /// Every member of the store is cut off from all else.
    StoreOutage(Lengths),
    /// The store's leader loses power for good.
    StoreLeaderLoss,
    /// An operator orders a failover.
    ManualFailover,
    /// Everything on its host is shut down in an orderly way, for good.
    Drain,
    /// The same happens to each node's host in turn, which then comes back. The primary's is last.
    RollingRestart(Lengths),
    /// A zone loses power for good.
    ZoneLoss,
    /// A zone is cut off, with a further client in it.
    ZoneCutOff(Lengths),
    /// Whatever this describes.
    Other(&'static ExtraFault, Option<Lengths>),
}

/// Who is cut off with the primary's host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// No client.
    Nobody,
    /// A further client on that host, which writes as fast as the first.
    SecondClient,
    /// Every client.
    Clients,
}

/// How long a fault lasts.
#[derive(Clone, Debug)]
pub enum Lengths {
    /// Always this long.
    Fixed(Time),
    /// As long as the cluster takes to restart a process.
    RestartTime,
    /// As long as a rolling restart keeps a host down.
    RollingRestartTime,
}

fn stall(lasts: Time) -> Failure {
    Failure::Stall(Lengths::Fixed(lasts))
}

fn cut_length(timers: Timers) -> Lengths {
    Lengths::Fixed(timers.long_absence())
}

/// A time as reports show it.
pub fn shown(time: Time) -> String {
    failsim_report::duration(time.in_units_of(Time::millis(1)))
}

/// The standard faults with some extra ones, in the order of a report.
fn catalogue(extra: impl IntoIterator<Item = &'static ExtraFault>, timers: Timers) -> Vec<Fault> {
    let sized = |(name, size): (_, Sizing)| Fault { name, failure: size(timers) };
    let others = extra.into_iter().chain([&REPLICA_LOSS]);
    let others = others.map(|fault| {
        let lengths = fault.length.map(|length| Lengths::Fixed(length(timers)));
        Fault { name: fault.name, failure: Failure::Other(fault, lengths) }
    });
    OF_THE_PRIMARY.map(sized).into_iter().chain(others).chain(OF_THE_CLUSTER.map(sized)).collect()
}

/// The names of the standard faults, with some extra ones.
pub fn fault_names(extra: impl IntoIterator<Item = &'static ExtraFault>) -> Vec<&'static str> {
    catalogue(extra, Timers::default()).iter().map(|fault| fault.name).collect()
}

impl Fault {
    /// The standard faults and the system's own, sized by the cluster's timers.
    pub fn standard(cluster: &Cluster) -> Vec<Fault> {
        Fault::all(cluster).filter(|fault| fault.why_impossible(cluster).is_none()).collect()
    }

    /// The same with those that cannot happen to this cluster.
    pub(crate) fn all(cluster: &Cluster) -> impl Iterator<Item = Fault> + use<> {
        catalogue(cluster.system.info().faults, cluster.base().timers).into_iter()
    }

    /// What the cluster lacks for it to happen, and what to do about that.
    pub(crate) fn why_impossible(&self, cluster: &Cluster) -> Option<String> {
        let (name, base) = (self.name, cluster.base());
        let needs_store =
            matches!(self.failure, Failure::StoreOutage(_) | Failure::StoreLeaderLoss);
        let why = (needs_store && !cluster.has_store()).then_some("there is no store");
        if let Some(why) = why.or_else(|| base.system?.rules_out(name, &base.scenario)) {
            return Some(format!("{name} is not played here, since {why}; choose another fault"));
        }
        match self.victim_role() {
            Role::Replica if cluster.replicas() == 0 => {
                Some("there is no replica to lose; choose another fault".into())
            }
            Role::Zone if !cluster.has_zones() => Some(lack_of_zones(cluster.system, self.name)),
            _ => None,
        }
    }

    /// The stall that is just long enough to fail `changed` over, where that is too short to fail
    /// the `present` cluster over. It shows what quicker detection costs.
    pub fn newly_harmful_stall(present: &Cluster, changed: &Cluster) -> Option<Fault> {
        let lasts = changed.base().timers.detection + MARGIN;
        let is_new = lasts < present.base().timers.detection - MARGIN;
        is_new.then(|| Fault { name: NEW_STALL, failure: stall(lasts) })
    }

    /// Whom it happens to.
    pub fn victim_role(&self) -> Role {
        match self.failure {
            Failure::Other(fault, _) => fault.victim,
            Failure::ZoneLoss | Failure::ZoneCutOff(_) => Role::Zone,
            _ => Role::Primary,
        }
    }

    pub(crate) fn lengths(&self) -> Option<&Lengths> {
        match &self.failure {
            Failure::CutOff(lengths, _)
            | Failure::ZoneCutOff(lengths)
            | Failure::Stall(lengths)
            | Failure::RollingRestart(lengths)
            | Failure::StoreOutage(lengths)
            | Failure::Other(_, Some(lengths))
            | Failure::Restart(lengths)
            | Failure::EmptyRestart(lengths) => Some(lengths),
            _ => None,
        }
    }

    /// Its length, if it has one.
    pub(crate) fn fixed_length(&self, cluster: &Cluster) -> Option<Time> {
        match self.lengths()? {
            Lengths::Fixed(time) => Some(*time),
            Lengths::RestartTime if cluster.is_supervised() => Some(AT_ONCE),
            Lengths::RestartTime => Some(cluster.restart_time),
            Lengths::RollingRestartTime => Some(cluster.rolling_restart_time),
        }
    }

    /// What happens, in a few words.
    pub fn describe(&self, cluster: &Cluster) -> String {
        let lasts = self.fixed_length(cluster).map_or("a while".into(), shown);
        let supervisor = &cluster.base().plan().settings.supervisor;
        let (is_supervised, node) = (cluster.is_supervised(), cluster.system.info().words.node);
        match self.failure {
            Failure::Kill if is_supervised => format!("{node} killed, cannot start"),
            Failure::Restart(_) if is_supervised => format!("{node} killed, starts again"),
            Failure::Kill => "primary process killed".into(),
            Failure::SilenceHost => "its host falls silent".into(),
            Failure::CutOff(_, Side::Nobody) => format!("its host cut off {lasts}"),
            Failure::CutOff(..) => format!("its host and a client cut off {lasts}"),
            Failure::Stall(_) => format!("primary stalls for {lasts}"),
            Failure::Restart(_) | Failure::EmptyRestart(_) if !supervisor.restarts => {
                "killed, and not restarted".into()
            }
            Failure::Restart(_) => format!("killed, back in {lasts}"),
            Failure::EmptyRestart(_) => format!("killed, back empty in {lasts}"),
            Failure::StoreOutage(_) => format!("the store away for {lasts}"),
            Failure::StoreLeaderLoss => "the store's leader falls silent".into(),
            Failure::ManualFailover => cluster.system.info().words.manual_failover.into(),
            Failure::Drain => "its host drained".into(),
            Failure::RollingRestart(_) => "each host restarted in turn".into(),
            Failure::ZoneLoss => "a zone falls silent".into(),
            Failure::ZoneCutOff(_) => format!("a zone and a client cut off {lasts}"),
            Failure::Other(fault, Some(_)) => format!("{} {lasts}", fault.description),
            Failure::Other(fault, None) => fault.description.into(),
        }
    }
}
