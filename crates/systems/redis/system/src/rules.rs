//! Changes that might help. Whether one does is decided by playing it, not here.
//!
//! A rule reads settings from the scenario, which has the values of `--set`, and the rest from the
//! files.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use failsim_cluster::{ClusterPlan, GuardSettings, Persistence, Storage};
use failsim_core::{Id, Standby, Time, majority};
use failsim_redis_config::hosting::Platform;
use failsim_redis_config::mapping::{
    DOWN_AFTER, FAILOVER_TIMEOUT, MAX_LAG, MIN_REPLICAS, Mapping, PARALLEL_SYNCS, PERSISTENCE,
    PRIORITY, QUORUM, REBOOT_DOWN_AFTER,
};
use failsim_redis_config::{Member, RedisDeployment, STOCK_PRIORITY, Spread, Zones};
use failsim_standbys::Hot;
use failsim_system::{Change, Need, Remedy, SettingValue, Severity, Situation, SourceLine};

use crate::change::RedisChange;
use crate::container_rules;
use crate::timers::timers;

/// The values that Redis's own Sentinel tutorial uses.
const USUAL_DOWN_AFTER: Time = Time::secs(5);
const USUAL_FAILOVER_TIMEOUT: Time = Time::secs(60);
/// Sentinel pings once a second, and takes about as long to reach a new primary.
const SHORTEST_DOWN_AFTER: Time = Time::secs(1);
/// The time from down-after until a failover is complete, with room to spare.
const FAILOVER_TIME: Time = Time::secs(5);
const MEBIBYTE: f64 = (1 << 20) as f64;

type Rule = fn(&RedisDeployment, &Situation) -> Option<Remedy>;

/// In the order in which their steps are taken. Each sees the changes of those before it.
pub(crate) const RULES: [Rule; 19] = [
    replica,
    node_hosts,
    node_zones,
    sentinel_zones,
    sentinels,
    quorum,
    priorities,
    container_rules::volume,
    parallel_syncs,
    down_after,
    failover_timeout,
    slow_load,
    buffer_limit,
    log,
    guard,
    container_rules::stop_hook,
    container_rules::grace_period,
    restart_after_a_retry,
    restart_after_a_failover,
];

/// What [`RULES`] look at, for when none has anything to propose.
pub(crate) const CONSIDERED: &str = "the number and hosts of Sentinels, the quorum, priorities, \
    parallel-syncs, down-after-milliseconds, failover-timeout, the append-only file, the write guard \
    and the restart delay";

fn set(mapping: Mapping, value: impl Into<SettingValue>) -> Change {
    Change::Set(mapping.setting.key, value.into())
}

/// The longest of the processes' values of a time.
fn longest(mapping: Mapping, situation: &Situation) -> Time {
    mapping.setting.times(situation.scenario).fold(Time::ZERO, Time::max)
}

fn numbers(mapping: Mapping, situation: &Situation) -> Vec<usize> {
    mapping.setting.numbers(situation.scenario).collect()
}

fn replica_count(situation: &Situation) -> usize {
    situation.scenario.layout().census().nodes - 1
}

/// Marks a remedy for a plain mistake, which needs no measured gain.
fn mistake(remedy: Remedy) -> Remedy {
    Remedy { need: Need::Always, is_urgent: true, ..remedy }
}

fn replica(_: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let changes = vec![Change::own(RedisChange::AddReplica)];
    (replica_count(situation) == 0)
        .then(|| mistake(Remedy::new("There is no replica to promote.", "a replica", changes)))
}

/// Moving a node takes more than the audit knows, so this has no change.
fn node_hosts(config: &RedisDeployment, _: &Situation) -> Option<Remedy> {
    let how = match config.hosting.platform {
        Platform::Servers | Platform::Unknown => "",
        Platform::Compose => " Compose runs all of a project on one host.",
        Platform::Kubernetes | Platform::Operator => " A podAntiAffinity keeps pods apart.",
    };
    let (nodes, title) = (
        &config.nodes,
        format!(
            "All nodes share one host, and fall with it. A replica on another host would survive that.{how}"
        ),
    );
    (nodes.len() > 1 && nodes.iter().all(|node| node.host == nodes[0].host))
        .then(|| mistake(Remedy::new(title, "a replica elsewhere", Vec::new())))
}

/// This has no change either.
fn node_zones(
    RedisDeployment { nodes, zones, .. }: &RedisDeployment,
    _: &Situation,
) -> Option<Remedy> {
    let zone = zones.of(nodes[0].host)?;
    let title = format!(
        "All nodes stand in zone {zone}, and fall with it, wherever the Sentinels are. It takes a \
         replica in another zone to survive that."
    );
    (nodes.len() > 1 && nodes.iter().all(|node| zones.of(node.host) == Some(zone)))
        .then(|| mistake(Remedy::new(title, "a replica in another zone", Vec::new())))
}

fn sentinel_zones(config: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let RedisDeployment { sentinels, nodes, zones, dead_sentinels, .. } = config;
    let (voters, running) = (sentinels.len(), &sentinels[..sentinels.len() - dead_sentinels]);
    let held = |zone| running.iter().filter(|one| zones.of(one.host) == Some(zone)).count();
    // Only the primary's zone calls for a failover, and only if a replica outlives it.
    let primaries = situation.primaries.iter().filter_map(|node| nodes.get(node.index()));
    let has_heir = |&zone: &&str| nodes.iter().any(|node| zones.of(node.host) != Some(zone));
    let lost = primaries.filter_map(|node| zones.of(node.host)).filter(has_heir);
    let zone = lost.max_by_key(|&zone| (held(zone), Reverse(zone)))?;
    let left = running.len() - held(zone);
    if left >= majority(voters) {
        return None;
    }
    let mut title = format!(
        "The loss of zone {zone} leaves {left} of the {voters} Sentinels, which is no majority."
    );
    if zones.names().len() == 2 {
        title += " No placement in two zones keeps a majority through the loss of either: that \
                  takes a third.";
    }
    let spread = config.spread_over_zones()?;
    let changes = with_quorum(RedisChange::SpreadOverZones, spread.count(), situation);
    Some(Remedy::new(title, moves(config, &spread), changes))
}

/// What a new placement changes, in a few words.
fn moves(config: &RedisDeployment, Spread { added, retired, .. }: &Spread) -> String {
    let mut net = BTreeMap::<&str, isize>::new();
    added.iter().flatten().for_each(|zone| *net.entry(zone).or_default() += 1);
    let left = retired.iter().filter_map(|&index| config.zones.of(config.sentinels[index].host));
    left.for_each(|zone| *net.entry(zone).or_default() -= 1);
    let mut net = Vec::from_iter(net.into_iter().filter(|&(_, change)| change != 0));
    net.sort_by_key(|&(_, change)| change < 0);
    let words = net.into_iter().map(|(zone, change)| match (change, Zones::suffix(Some(zone))) {
        (1, zone) => format!("a Sentinel{zone}"),
        (2.., zone) => format!("{change} Sentinels{zone}"),
        (_, zone) => format!("{} fewer{zone}", -change),
    });
    let forget = (config.dead_sentinels > 0).then(|| "the dead forgotten".into());
    words.chain(forget).collect::<Vec<_>>().join(", ")
}

/// A change that leaves `count` Sentinels, and the quorum that fits them.
fn with_quorum(change: RedisChange, count: usize, situation: &Situation) -> Vec<Change> {
    let differs = numbers(QUORUM, situation).iter().any(|&quorum| quorum != majority(count));
    [Change::own(change)].into_iter().chain(differs.then(|| set(QUORUM, majority(count)))).collect()
}

fn sentinels(config: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let RedisDeployment { sentinels, nodes, dead_sentinels, .. } = config;
    let (voters, running) = (sentinels.len(), &sentinels[..sentinels.len() - dead_sentinels]);
    let primaries = situation.primaries.iter().filter_map(|node| nodes.get(node.index()));
    let beside = primaries.map(|node| running.iter().filter(|one| one.host == node.host).count());
    let is_tied = config.is_tied_to_one_host();
    let beside = if is_tied { 0 } else { beside.fold(0, usize::max) };
    let title = match running.len() {
        alive if alive >= majority(voters) + beside.max(1) => return None,
        alive if alive < majority(voters) => {
            format!("Only {alive} of the {voters} known Sentinels run, which is no majority.")
        }
        _ if beside > 1 => format!(
            "{beside} of {voters} Sentinels share a host with a node, and the rest are no majority."
        ),
        _ => format!("With one Sentinel lost, the rest are no majority of the {voters} known."),
    };
    let count = config.spread_over_hosts().count();
    let changes = with_quorum(RedisChange::SpreadSentinels, count, situation);
    let forget = if *dead_sentinels > 0 { ", the dead forgotten" } else { "" };
    let hosts = if is_tied { String::new() } else { format!(" on {count} hosts") };
    Some(Remedy::new(title, format!("{count} Sentinels{hosts}{forget}"), changes))
}

fn quorum(_: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let quorum = numbers(QUORUM, situation).into_iter().max()?;
    let voters = situation.scenario.layout().census().watchers;
    let title = match voters.checked_sub(quorum) {
        _ if quorum <= majority(voters) => return None,
        None => format!(
            "A quorum of {quorum} is more than the {voters} Sentinels, so it is never reached."
        ),
        Some(0) => format!("A quorum of {quorum} needs every Sentinel, so none may be lost."),
        Some(spare) => {
            format!("A quorum of {quorum} lets only {spare} of {voters} Sentinels be lost.")
        }
    };
    let quorum = majority(voters);
    Some(Remedy::new(title, format!("quorum {quorum}"), vec![set(QUORUM, quorum)]))
}

fn priorities(_: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let priorities = numbers(PRIORITY, situation);
    let title = match priorities.iter().filter(|&&priority| priority > 0).count() {
        _ if priorities.len() < 2 => return None,
        _ if priorities[1..].iter().all(|&priority| priority == 0) => {
            "Every replica has priority 0, so none can be promoted."
        }
        1 => {
            "Only one node has a priority above 0, so once it is the primary, none can be promoted."
        }
        _ => return None,
    };
    let summary = format!("{} {STOCK_PRIORITY}", PRIORITY.option());
    Some(Remedy::new(title, summary, vec![set(PRIORITY, STOCK_PRIORITY)]))
}

fn parallel_syncs(_: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let title =
        "With parallel-syncs 0, replicas are repointed only when failover-timeout runs out.";
    let is_off = numbers(PARALLEL_SYNCS, situation).contains(&0);
    is_off.then(|| Remedy::new(title, "parallel-syncs 1", vec![set(PARALLEL_SYNCS, 1u32)]))
}

/// Gives a timer another value.
fn timer(title: impl Into<String>, mapping: Mapping, value: Time) -> Remedy {
    let summary = format!("{} {value}", mapping.option().trim_end_matches("-milliseconds"));
    Remedy::new(title, summary, vec![set(mapping, value)])
}

/// Gives a timer its usual value if Sentinel misreads one of its lines.
fn misread_timer(config: &RedisDeployment, mapping: Mapping, usual: Time) -> Option<Remedy> {
    let configured = mapping.configured(config);
    let sets_it =
        |line: &&SourceLine| configured.iter().any(|(_, own)| own.line.as_ref() == Some(line));
    let unjudged = config.notes.iter().filter(|note| note.severity == Severity::Unjudged);
    let misread = unjudged.filter_map(|note| note.line.as_ref()).filter(sets_it);
    let evidence: Vec<_> = misread.map(SourceLine::to_string).collect();
    let option = mapping.option();
    let title = format!("Sentinel reads only the leading digits of {option}, as milliseconds.");
    (!evidence.is_empty()).then(|| Remedy { evidence, ..mistake(timer(title, mapping, usual)) })
}

fn down_after(config: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    misread_timer(config, DOWN_AFTER, USUAL_DOWN_AFTER).or_else(|| {
        let present = timers(situation.scenario).detection;
        let is_urgent = present < SHORTEST_DOWN_AFTER;
        let title = if is_urgent {
            "So short a down-after-milliseconds takes each new primary for down before Sentinel has \
             reached it, and one failover sets off a chain of needless ones. Raise it."
        } else if present <= USUAL_DOWN_AFTER / 2 {
            "So short a down-after-milliseconds turns brief stalls into failovers."
        } else if present >= USUAL_DOWN_AFTER * 2 {
            "Most of the outage is the wait for down-after-milliseconds."
        } else {
            return None;
        };
        Some(Remedy { is_urgent, ..timer(title, DOWN_AFTER, USUAL_DOWN_AFTER) })
    })
}

fn failover_timeout(config: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    misread_timer(config, FAILOVER_TIMEOUT, USUAL_FAILOVER_TIMEOUT).or_else(|| {
        let present = longest(FAILOVER_TIMEOUT, situation);
        let title = if present > USUAL_FAILOVER_TIMEOUT {
            "After a split vote or an aborted attempt, every Sentinel waits twice failover-timeout."
        } else if present < FAILOVER_TIME {
            "So short a failover-timeout aborts failovers that would have worked."
        } else {
            return None;
        };
        Some(timer(title, FAILOVER_TIMEOUT, USUAL_FAILOVER_TIMEOUT))
    })
}

/// A failover takes some seconds too, so it pays only against a load that is clearly longer.
fn slow_load(_: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let load = ClusterPlan::of(situation.scenario)?.load_time.high();
    let mut periods = REBOOT_DOWN_AFTER.setting.times(situation.scenario);
    let is_patient = periods.any(|period| period == Time::ZERO || period >= USUAL_DOWN_AFTER * 2);
    let title = "A primary that restarts before a failover answers LOADING, which Sentinel takes for \
                 alive. Sentinel 7.0 and later can replace it, though a client that stays on it \
                 still waits for the load.";
    (is_patient && load >= USUAL_DOWN_AFTER * 2)
        .then(|| timer(title, REBOOT_DOWN_AFTER, USUAL_DOWN_AFTER))
}

/// A copy that cannot end is a mistake, though its cost shows only at the next failover.
fn buffer_limit(config: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let plan = ClusterPlan::of(situation.scenario)?;
    let limits = situation.scenario.options::<Hot>().first()?.resync();
    let (soft_limit, patience) = limits.soft_buffer_limit;
    let lasts = plan.copy_time + plan.load_time.high();
    let written_in = |time: Time| {
        let writes = plan.settings.writes_per_second() * time.in_units_of(Time::secs(1));
        writes * plan.write_size as f64
    };
    let overflows = written_in(lasts) >= limits.buffer_limit as f64
        || written_in(lasts - patience) >= soft_limit as f64;
    let needed = (written_in(lasts) / MEBIBYTE).ceil() as u64;
    let title = format!(
        "About {needed} MiB are written during one full copy and its load. That overflows the \
         replica's output buffer, so the copy starts again and never ends."
    );
    // If only the soft limit is too low, no node's hard limit is lowered. Zero sets none.
    let mut present = config.nodes.iter().map(|node| node.buffer_limit.value.div_ceil(1 << 20));
    let limit = present
        .try_fold((needed * 2).next_power_of_two(), |limit, own| (own > 0).then(|| limit.max(own)))
        .unwrap_or(0);
    let summary = match limit {
        0 => "no replica buffer limit".into(),
        _ => format!("replica buffer {limit}mb"),
    };
    let remedy = Remedy::new(title, summary, vec![Change::own(RedisChange::LimitBuffers(limit))]);
    (overflows && replica_count(situation) > 0).then(|| mistake(remedy))
}

fn log(_: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let title =
        "A primary that restarts before a failover forgets writes, and its replicas copy that.";
    let present = PERSISTENCE.setting.values(situation.scenario);
    let lacks_log = present.iter().any(|&own| own != Persistence::Log.into());
    let storage = ClusterPlan::of(situation.scenario)?.settings.supervisor.storage;
    (lacks_log && storage != Storage::UntilExit)
        .then(|| Remedy::new(title, "appendonly yes", vec![set(PERSISTENCE, Persistence::Log)]))
}

fn guard(_: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let (each, lag) = (numbers(MIN_REPLICAS, situation), longest(MAX_LAG, situation));
    let needed = if lag > Time::ZERO { *each.iter().max()? } else { 0 };
    let replicas = replica_count(situation);
    if needed > 0 && needed >= replicas {
        let fewer = replicas.saturating_sub(1);
        let title = format!(
            "The write guard needs {needed} of {replicas} replicas, so writes are refused while any \
             node is away."
        );
        let summary = format!("{} {fewer}", MIN_REPLICAS.option());
        return Some(Remedy::new(title, summary, vec![set(MIN_REPLICAS, fewer)]));
    }
    let is_everywhere = needed > 0 && !each.contains(&0);
    let title = "A primary that has lost its replicas goes on acknowledging writes that will be \
                 thrown away.";
    let lag = if needed > 0 { lag } else { GuardSettings::default().max_lag[0] };
    let changes = vec![set(MAX_LAG, lag), set(MIN_REPLICAS, 1u32)];
    (!is_everywhere && replicas >= 2)
        .then(|| Remedy::new(title, "min-replicas-to-write 1", changes))
}

/// Delays restarts until a failover is complete, even if it begins `wait` late.
fn restart_delay(
    config: &RedisDeployment,
    situation: &Situation,
    wait: Time,
    title: &str,
) -> Option<Remedy> {
    let delay = (longest(DOWN_AFTER, situation) + wait + FAILOVER_TIME).ceil(Time::secs(1));
    // No platform has a setting for it, and a container cannot tell a restart from any other start.
    let (summary, change) = match config.home(Member::Node(0)) {
        _ if config.hosting.platform == Platform::Operator => return None,
        None => (format!("restart after {delay}"), Change::DelayRestarts(delay)),
        Some(_) => (format!("start after {delay}"), Change::DelayStarts(delay)),
    };
    let restarts = ClusterPlan::of(situation.scenario)?.settings.supervisor.restarts;
    (restarts && situation.restart_time < delay).then(|| Remedy::new(title, summary, vec![change]))
}

fn restart_after_a_retry(config: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let title = "A primary that comes back empty before it is replaced wipes every replica. After a \
                 split vote that takes twice failover-timeout more, so restart it later than that.";
    let remedy = restart_delay(config, situation, longest(FAILOVER_TIMEOUT, situation) * 2, title)?;
    Some(Remedy { need: Need::LastResort, ..remedy })
}

fn restart_after_a_failover(config: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let title = "A primary that comes back empty before Sentinel acts wipes every replica. Restart \
                 it later.";
    restart_delay(config, situation, Time::ZERO, title)
}
