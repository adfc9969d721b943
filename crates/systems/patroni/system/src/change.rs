//! Makes changes to a cluster, and gives the steps that make the same on real servers.

use bytesize::ByteSize;
use failsim_core::Time;
use failsim_elector_patroni::{SynchronousMode, Timers};
use failsim_patroni_config::{Cluster, Platform, Version, WatchdogMode};
use failsim_system::SettingValue::{self, Number, Switch, Word};
use failsim_system::{Change, Procedure, Sourced};

use crate::flags::resize_store;
use crate::settings::{self, TIMERS};
use crate::steps;

pub(crate) const CHECK_INTERVAL: Time = Time::secs(1);
/// The fewest of which one may be lost.
pub(crate) const STORE_MEMBERS: usize = 3;

/// A change to what is not in Patroni's shared settings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Own {
    /// HAProxy closes the connections to a node that it marks down.
    CloseSessions,
    /// It checks every [`CHECK_INTERVAL`].
    QuickChecks,
    /// Every node gets a watchdog.
    Watchdog,
    /// etcd grows to [`STORE_MEMBERS`].
    StoreMembers,
}

/// All settings change in one step, so that timers which fit together are never in force in part.
pub(crate) fn apply(changes: &[Change], cluster: &mut Cluster) -> Option<Procedure> {
    let (before, mut values, mut others) = (cluster.timers(), Vec::new(), Procedure::default());
    for change in changes {
        match change {
            Change::Set(key, value) => values.push((*key, *value)),
            Change::Own(own) => others.extend(apply_own(*own.get()?, cluster)?),
            Change::DelayRestarts(_) | Change::DelayStarts(_) => return None,
        }
    }
    // A timer that Patroni has cut would come back to its written value under a longer ttl.
    let is_given = |key| values.iter().any(|(own, _)| *own == key);
    if TIMERS.iter().any(|timer| is_given(timer.key)) {
        let Timers { ttl, loop_wait, retry_timeout } = before;
        let present = TIMERS.iter().zip([ttl, loop_wait, retry_timeout]);
        let kept = present.filter(|(timer, _)| !is_given(timer.key));
        values.extend(Vec::from_iter(kept.map(|(timer, time)| (timer.key, time.into()))));
    }
    values.sort_by_key(|(key, _)| settings::ALL.iter().position(|setting| setting.key == *key));
    let values: Vec<_> = values
        .into_iter()
        .map(|(key, value)| (key.trim_start_matches("elector."), value))
        .collect();
    values.iter().try_for_each(|&(name, value)| set(name, value, cluster))?;
    Some(steps::settings(cluster, &values, cluster.timers().ttl != before.ttl).then(others))
}

fn set(name: &str, value: SettingValue, cluster: &mut Cluster) -> Option<()> {
    let (settings, version) = (&mut cluster.settings, cluster.version);
    match (name, value) {
        ("ttl", SettingValue::Time(time)) => settings.ttl = Sourced::stock(time),
        ("loop_wait", SettingValue::Time(time)) => settings.loop_wait = Sourced::stock(time),
        ("retry_timeout", SettingValue::Time(time)) => {
            settings.retry_timeout = Sourced::stock(time)
        }
        ("primary_start_timeout", SettingValue::Time(time)) => {
            settings.primary_start_timeout = Sourced::stock(time)
        }
        ("maximum_lag_on_failover", Number(bytes)) => {
            settings.maximum_lag_on_failover = Sourced::stock(ByteSize(bytes))
        }
        ("failsafe_mode", Switch(is_on)) if Version::FAILSAFE.is_in(version) => {
            settings.failsafe_mode = Sourced::stock(is_on)
        }
        ("check_timeline", Switch(is_on)) => settings.check_timeline = Sourced::stock(is_on),
        ("synchronous_mode_strict", Switch(is_on)) => {
            settings.synchronous_mode_strict = Sourced::stock(is_on)
        }
        ("synchronous_mode", Switch(is_on)) => {
            settings.synchronous_mode =
                Sourced::stock(if is_on { SynchronousMode::On } else { SynchronousMode::Off });
        }
        ("synchronous_mode", Word(_))
            if Version::QUORUM.is_in(version) && cluster.platform != Platform::Zalando =>
        {
            settings.synchronous_mode = Sourced::stock(SynchronousMode::Quorum);
        }
        // A node's own file would override it.
        ("use_pg_rewind", Switch(is_on))
            if cluster.nodes.iter().all(|node| node.postgres.use_pg_rewind.line.is_none()) =>
        {
            settings.postgres.use_pg_rewind = Sourced::stock(is_on);
        }
        _ => return None,
    }
    Some(())
}

fn apply_own(change: Own, cluster: &mut Cluster) -> Option<Procedure> {
    Some(match change {
        Own::CloseSessions => {
            let route = cluster.route.as_mut()?;
            route.closes_sessions.value = true;
            steps::haproxy(route, "on-marked-down shutdown-sessions")
        }
        Own::QuickChecks => {
            let route = cluster.route.as_mut()?;
            route.interval.value = CHECK_INTERVAL;
            // `inter` also limits the wait for a connection.
            route.check_timeout.value = route.check_timeout.value.min(CHECK_INTERVAL);
            steps::haproxy(
                route,
                &format!(
                    "inter {CHECK_INTERVAL} fastinter {CHECK_INTERVAL} downinter {CHECK_INTERVAL}"
                ),
            )
        }
        Own::Watchdog => {
            let mut is_any_off = false;
            for watchdog in cluster.nodes.iter_mut().map(|node| &mut node.watchdog) {
                watchdog.has_device = true;
                if watchdog.mode.value == WatchdogMode::Off {
                    (watchdog.mode, is_any_off) = (Sourced::stock(WatchdogMode::Automatic), true);
                }
            }
            steps::watchdog(is_any_off)
        }
        Own::StoreMembers => {
            let missing = STORE_MEMBERS.checked_sub(cluster.hosts().store.len())?;
            resize_store(cluster, STORE_MEMBERS);
            spread_store(cluster);
            steps::store_members(missing, !cluster.zones.is_empty())
        }
    })
}

/// Puts each new member in a zone that has the fewest.
fn spread_store(cluster: &mut Cluster) {
    let hosts = cluster.hosts().store;
    for host in &hosts {
        let members = |zone: &&String| {
            hosts.iter().filter(|own| cluster.zones.get(*own) == Some(zone)).count()
        };
        if let Some(zone) = cluster.zones.values().min_by_key(members).cloned() {
            cluster.zones.entry(host.clone()).or_insert(zone);
        }
    }
}
