//! What can strike a cluster, and the scenario in which it does.

use bytesize::ByteSize;
use failsim_core::{Document, Scenario, ScenarioError, Time};

use super::cluster::{Cluster, all, greatest};

/// The names of the standard faults.
pub const FAULT_NAMES: [&str; 11] = [
    "kill",
    "silent-host",
    "partition",
    "short-stall",
    "stall",
    "long-stall",
    "restart",
    "empty-restart",
    "sentinel-loss",
    "replica-loss",
    "manual-failover",
];

/// A run first lasts until so many elections have had their chance.
const ELECTIONS: i64 = 3;
/// Covers what no setting governs: TILT, the demotion of an old primary, TCP's retries.
pub(super) const SLACK: Time = Time::secs(90);
/// How far a stall is from down-after, to show what that decides.
const MARGIN: Time = Time::millis(500);
/// When a fault strikes, unless a restart needs more written first.
const START: Time = Time::secs(3);

/// What happens.
#[derive(Clone, Debug, PartialEq)]
pub enum Strike {
    /// The primary's process is killed for good.
    Kill,
    /// Its host loses power for good.
    SilenceHost,
    /// Its host is cut off.
    CutOff(Lengths, Side),
    /// It freezes.
    Stall(Lengths),
    /// It is killed, and comes back with what it had saved.
    Restart(Lengths),
    /// It is killed, and comes back with nothing on disk.
    EmptyRestart(Lengths),
    /// A watcher is killed, and then the primary.
    LoseWatcher,
    /// A replica is killed.
    LoseReplica,
    /// An operator orders a failover.
    Order,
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
#[derive(Clone, Debug, PartialEq)]
pub enum Lengths {
    /// Always this long.
    Fixed(Time),
    /// As long as the cluster takes to restart a process.
    RestartTime,
    /// A distribution, or lengths to draw from, with the flag that gave them.
    Drawn(Vec<String>, String),
}

/// One fault, at one size.
#[derive(Clone, Debug)]
pub struct Fault {
    /// What `--fault` calls it.
    pub name: &'static str,
    /// What happens.
    pub strike: Strike,
}

pub(crate) fn shown(time: Time) -> String {
    failsim_report::duration(time.in_units_of(Time::millis(1)))
}

impl Fault {
    /// The standard faults, sized by the cluster's timers.
    pub fn standard(cluster: &Cluster) -> Vec<Fault> {
        let down_after = cluster.down_after();
        let stall = |lasts| Strike::Stall(Lengths::Fixed(lasts));
        let strikes = [
            Strike::Kill,
            Strike::SilenceHost,
            Strike::CutOff(Lengths::Fixed(down_after + Time::secs(30)), Side::SecondClient),
            stall((down_after - MARGIN).max(down_after / 2)),
            stall(down_after + MARGIN),
            stall(down_after + Time::secs(2)),
            Strike::Restart(Lengths::RestartTime),
            Strike::EmptyRestart(Lengths::RestartTime),
            Strike::LoseWatcher,
            Strike::LoseReplica,
            Strike::Order,
        ];
        let faults =
            FAULT_NAMES.into_iter().zip(strikes).map(|(name, strike)| Fault { name, strike });
        faults
            .filter(|fault| fault.strike != Strike::LoseReplica || cluster.replicas() > 0)
            .collect()
    }

    /// The stall that is just long enough to fail `changed` over, where that is too short to fail the
    /// `present` cluster over. It shows what a shorter down-after costs.
    pub fn newly_harmful_stall(present: &Cluster, changed: &Cluster) -> Option<Fault> {
        let lasts = changed.down_after() + MARGIN;
        let strike = Strike::Stall(Lengths::Fixed(lasts));
        (lasts < present.down_after() - MARGIN).then_some(Fault { name: "new-stall", strike })
    }

    fn lengths(&self) -> Option<&Lengths> {
        match &self.strike {
            Strike::CutOff(lengths, _)
            | Strike::Stall(lengths)
            | Strike::Restart(lengths)
            | Strike::EmptyRestart(lengths) => Some(lengths),
            _ => None,
        }
    }

    /// Its length, unless that is drawn. One that never ends has none to wait out.
    fn fixed_length(&self, cluster: &Cluster) -> Option<Time> {
        match self.lengths() {
            Some(Lengths::Fixed(time)) => Some(*time),
            Some(Lengths::RestartTime) => Some(cluster.restart_time),
            Some(Lengths::Drawn(..)) => None,
            None => Some(Time::ZERO),
        }
    }

    /// What happens, in a few words.
    pub fn describe(&self, cluster: &Cluster) -> String {
        let lasts = self.fixed_length(cluster).map_or("a while".into(), shown);
        match self.strike {
            Strike::Kill => "primary process killed".into(),
            Strike::SilenceHost => "its host falls silent".into(),
            Strike::CutOff(_, Side::Nobody) => format!("its host cut off {lasts}"),
            Strike::CutOff(..) => format!("its host and a client cut off {lasts}"),
            Strike::Stall(_) => format!("primary stalls for {lasts}"),
            Strike::Restart(_) => format!("killed, back in {lasts}"),
            Strike::EmptyRestart(_) => format!("killed, back empty in {lasts}"),
            Strike::LoseWatcher => "a Sentinel, then the primary, killed".into(),
            Strike::LoseReplica => "a replica killed".into(),
            Strike::Order => "SENTINEL FAILOVER".into(),
        }
    }

    /// The scenario in which it strikes `base`, which is one of the cluster's. `victim` is the index
    /// of the watcher or node that is lost, where one is.
    ///
    /// # Errors
    /// If its lengths make no valid scenario.
    pub fn staged(
        &self,
        cluster: &Cluster,
        base: &Document,
        victim: usize,
    ) -> Result<Document, ScenarioError> {
        let mut document = base.clone();
        let (flag, at) = (format!("the fault {}", self.name), self.start(base));
        let scenario = Scenario::new(base)?;
        let clients = scenario.layout().client_names();
        let (kind, mut targets) = match self.strike {
            Strike::SilenceHost => ("power-off", vec!["primary-host".to_owned()]),
            Strike::CutOff(..) => ("partition", vec!["primary-host".into()]),
            Strike::Stall(_) => ("pause", vec!["primary".into()]),
            Strike::LoseReplica => ("crash", vec![format!("node-{}", victim + 1)]),
            Strike::Order => ("manual-failover", Vec::new()),
            _ => ("crash", vec!["primary".into()]),
        };
        let mut settings =
            vec![("faults".to_owned(), format!("[{{ kind = '{kind}', at = '{at}' }}]"))];
        match self.strike {
            Strike::CutOff(_, Side::Clients) => targets.extend(clients.iter().cloned()),
            Strike::CutOff(_, Side::SecondClient) => {
                // A scenario without clients has one by default, which must now be spelt out.
                settings.push(("clients.0.name".into(), clients[0].clone()));
                settings.push((format!("clients.{}", clients.len()), second_client(base)));
            }
            Strike::EmptyRestart(_) => settings.push(("cluster.persistence".into(), "none".into())),
            Strike::LoseWatcher => {
                let earlier =
                    format!("{{ kind = 'crash', target = 'watcher-{}', at = '1s' }}", victim + 1);
                settings.push(("faults.1".into(), earlier));
            }
            _ => {}
        }
        if !targets.is_empty() {
            settings.push(("faults.0.target".into(), format!("{targets:?}")));
        }
        let aftermath = aftermath(base).min(Time::LIMIT);
        let (duration, aftermath) = match self.fixed_length(cluster) {
            Some(lasts) => {
                settings
                    .extend(self.lengths().map(|_| ("faults.0.lasts".into(), lasts.to_string())));
                ((at + lasts + aftermath).min(Time::LIMIT), String::new())
            }
            None => (Time::LIMIT, aftermath.to_string()),
        };
        settings
            .extend([("duration".into(), duration.to_string()), ("aftermath".into(), aftermath)]);
        settings.iter().try_for_each(|(key, value)| document.set(key, value, &flag))?;
        if let Some(Lengths::Drawn(lengths, flag)) = self.lengths() {
            document.set("faults.0.lasts", &format!("{lengths:?}"), flag)?;
        }
        Ok(document)
    }

    /// A restart can lose a whole interval of snapshots, so that much must have been written.
    fn start(&self, base: &Document) -> Time {
        let has_snapshots =
            all::<String>(base, "cluster.persistence").iter().any(|kind| kind == "snapshot");
        let saves = base.get("cluster.snapshot_interval").unwrap_or(Time::secs(60));
        let saves = if has_snapshots && matches!(self.strike, Strike::Restart(_)) {
            saves
        } else {
            Time::ZERO
        };
        START + saves.max(greatest(base, "standby.snapshot_interval")).min(Time::secs(86_400))
    }
}

fn second_client(base: &Document) -> String {
    let host = base.get("cluster.node_hosts.0").unwrap_or("host-1".to_owned());
    let mut client: toml::Table = base.get("clients.0").unwrap_or_default();
    client.extend([("name".into(), "beside".into()), ("host".into(), host.into())]);
    toml::Value::from(client).to_string()
}

/// The time from one election to the next, if the first comes to nothing.
pub(super) fn retry_time(base: &Document) -> Time {
    greatest::<Time>(base, "elector.failover_timeout").min(Time::YEAR) * 2 + Time::secs(1)
}

/// How long a run first goes on after its fault.
fn aftermath(base: &Document) -> Time {
    let time = |key| greatest::<Time>(base, key);
    let size = |key, default: ByteSize| base.get(key).unwrap_or(default).0 as f64;
    let copying =
        size("cluster.data_size", ByteSize::b(0)) / size("cluster.sync_speed", ByteSize::mb(100));
    let resync = Time::secs(1).scaled(copying).min(Time::YEAR) + time("standby.full_sync_delay");
    let retry = retry_time(base);
    time("detector.down_after")
        + retry * (ELECTIONS - 1)
        + resync * 2
        + time("standby.load_time")
        + SLACK
}
