//! Changes that might help. Whether one does is decided by playing it, not here.

use failsim_core::{Time, majority};
use failsim_redis_config::{
    Conflict, ConflictKind, Deployment, Reason, Sentinel, Setting, Severity,
};

use super::change::Change;
use crate::subject::Subject;

/// The values that Redis's own Sentinel tutorial uses.
const USUAL_DOWN_AFTER: Time = Time::secs(5);
const USUAL_FAILOVER_TIMEOUT: Time = Time::secs(60);
/// Sentinel pings once a second, and takes about as long to reach a new primary.
const SHORTEST_DOWN_AFTER: Time = Time::secs(1);
/// The time from down-after until a failover is complete, with room to spare.
const FAILOVER_TIME: Time = Time::secs(5);

#[derive(Clone)]
pub(crate) struct Proposal {
    /// What is wrong.
    pub(crate) title: String,
    /// The change in a few words.
    pub(crate) summary: String,
    /// The lines of the user's files that it concerns.
    pub(crate) evidence: Vec<String>,
    pub(crate) changes: Vec<Change>,
    pub(crate) need: Need,
}

/// What it takes for a proposal to be advised, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    /// A gain that the rest of the plan does not bring.
    LastResort,
    /// A gain.
    Optional,
    /// A gain, and it is then listed first.
    Urgent,
    /// Nothing: it mends a mistake in the files.
    Always,
}

type Rule = fn(&Subject) -> Option<Proposal>;

/// In the order in which their steps are taken. Each sees the changes of those before it.
pub(super) const RULES: [Rule; 12] = [
    replica,
    node_hosts,
    sentinels,
    quorum,
    priorities,
    parallel_syncs,
    down_after,
    failover_timeout,
    log,
    guard,
    restart_after_a_retry,
    restart_after_a_failover,
];

/// What [`RULES`] look at, for when none has anything to propose.
pub(crate) const CONSIDERED: &str = "the number and hosts of Sentinels, the quorum, priorities, \
    parallel-syncs, down-after-milliseconds, failover-timeout, the append-only file, the write guard \
    and the restart delay";

fn propose(
    title: impl Into<String>,
    summary: impl Into<String>,
    changes: Vec<Change>,
) -> Option<Proposal> {
    Some(Proposal {
        title: title.into(),
        summary: summary.into(),
        evidence: Vec::new(),
        changes,
        need: Need::Optional,
    })
}

fn set(key: &str, value: impl ToString) -> Change {
    Change::Set(key.into(), value.to_string())
}

pub(super) fn cure(conflict: Conflict) -> Proposal {
    let summary = match conflict.kind {
        ConflictKind::Barrier(_, Reason::Renamed) => "command names that both sides know",
        ConflictKind::Barrier(_, Reason::ProtectedMode) => "protected-mode no",
        ConflictKind::Barrier(_, Reason::UnresolvedName) => "resolve-hostnames yes",
        ConflictKind::DifferentPasswords => "one password",
        ConflictKind::Barrier(_, Reason::Login) => "a login that works",
        ConflictKind::Barrier(_, Reason::NoRight) => "the missing rights",
        ConflictKind::Barrier(..) => "an address that works",
        ConflictKind::SharedId => "new ids",
        ConflictKind::DifferentSetting { .. } => "one value on all",
        ConflictKind::MorePeersThanFiles { .. } => "SENTINEL RESET",
        ConflictKind::HostNames => "IP addresses",
    };
    Proposal {
        title: conflict.explanation,
        summary: summary.into(),
        evidence: conflict.lines.iter().map(ToString::to_string).collect(),
        changes: vec![Change::Cure(conflict.kind)],
        need: Need::Always,
    }
}

fn replica(subject: &Subject) -> Option<Proposal> {
    let proposal =
        propose("There is no replica to promote.", "a replica", vec![Change::AddReplica])?;
    (subject.cluster.replicas() == 0).then_some(Proposal { need: Need::Always, ..proposal })
}

/// Moving a node takes more than the audit knows, so this has no change.
fn node_hosts(subject: &Subject) -> Option<Proposal> {
    let nodes = &subject.deployment.nodes;
    let title =
        "All nodes share one host, and fall with it. A replica on another host would survive that.";
    let proposal =
        Proposal { need: Need::Always, ..propose(title, "a replica elsewhere", Vec::new())? };
    (nodes.len() > 1 && nodes.iter().all(|node| node.host == nodes[0].host)).then_some(proposal)
}

fn sentinels(subject: &Subject) -> Option<Proposal> {
    let Deployment { sentinels, nodes, dead_sentinels, .. } = &subject.deployment;
    let (voters, running) = (sentinels.len(), &sentinels[..sentinels.len() - dead_sentinels]);
    let beside =
        |&(node, _): &(usize, _)| running.iter().filter(|s| s.host == nodes[node].host).count();
    let beside = subject.cluster.primaries.iter().map(beside).max().unwrap_or_default();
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
    let count = running.len().max(3);
    let quorum = (subject.numbers("elector.quorum") != [majority(count)])
        .then(|| set("elector.quorum", majority(count)));
    let changes = [Change::SpreadSentinels].into_iter().chain(quorum).collect();
    let forget = if *dead_sentinels > 0 { ", the dead forgotten" } else { "" };
    propose(title, format!("{count} Sentinels on {count} hosts{forget}"), changes)
}

fn quorum(subject: &Subject) -> Option<Proposal> {
    let (quorum, voters) = (subject.number("elector.quorum"), subject.cluster.watchers());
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
    propose(
        title,
        format!("quorum {}", majority(voters)),
        vec![set("elector.quorum", majority(voters))],
    )
}

fn priorities(subject: &Subject) -> Option<Proposal> {
    let priorities = subject.numbers("cluster.priorities");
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
    propose(title, "replica-priority 100", vec![set("cluster.priorities", 100)])
}

fn parallel_syncs(subject: &Subject) -> Option<Proposal> {
    let title =
        "With parallel-syncs 0, replicas are repointed only when failover-timeout runs out.";
    let proposal = propose(title, "parallel-syncs 1", vec![set("elector.parallel_syncs", 1)]);
    proposal.filter(|_| subject.numbers("elector.parallel_syncs").contains(&0))
}

/// The proposal to give a timer its usual value, which is needed if Sentinel misreads its line.
fn timer(
    subject: &Subject,
    (option, key, usual): (&str, &str, Time),
    read: fn(&Sentinel) -> &Setting<std::time::Duration>,
    otherwise: Option<(&str, Need)>,
) -> Option<Proposal> {
    let Deployment { sentinels, notes, .. } = &subject.deployment;
    let lines = notes
        .iter()
        .filter(|note| note.severity == Severity::Unjudged)
        .filter_map(|note| note.line.as_ref());
    let misread = lines.filter(|&line| {
        sentinels.iter().any(|sentinel| read(sentinel).line.as_ref() == Some(line))
    });
    let evidence: Vec<_> = misread.map(ToString::to_string).collect();
    let (title, need) = match evidence[..] {
        [] => otherwise.map(|(title, need)| (title.to_owned(), need))?,
        _ => (
            format!("Sentinel reads only the leading digits of {option}, as milliseconds."),
            Need::Always,
        ),
    };
    let summary = format!("{} {usual}", option.trim_end_matches("-milliseconds"));
    Some(Proposal { evidence, need, ..propose(title, summary, vec![set(key, usual)])? })
}

fn down_after(subject: &Subject) -> Option<Proposal> {
    let advice = match subject.cluster.down_after() {
        long if long >= USUAL_DOWN_AFTER * 2 => {
            Some(("Most of the outage is the wait for down-after-milliseconds.", Need::Optional))
        }
        hasty if hasty < SHORTEST_DOWN_AFTER => Some((
            "So short a down-after-milliseconds takes each new primary for down before Sentinel has \
             reached it, and one failover sets off a chain of needless ones. Raise it.",
            Need::Urgent,
        )),
        short if short <= USUAL_DOWN_AFTER / 2 => Some((
            "So short a down-after-milliseconds turns brief stalls into failovers.",
            Need::Optional,
        )),
        _ => None,
    };
    timer(
        subject,
        ("down-after-milliseconds", "detector.down_after", USUAL_DOWN_AFTER),
        |s| &s.down_after,
        advice,
    )
}

fn failover_timeout(subject: &Subject) -> Option<Proposal> {
    let advice = match subject.time("elector.failover_timeout") {
        long if long > USUAL_FAILOVER_TIMEOUT => Some(
            "After a split vote or an aborted attempt, every Sentinel waits twice failover-timeout.",
        ),
        short if short < FAILOVER_TIME => {
            Some("So short a failover-timeout aborts failovers that would have worked.")
        }
        _ => None,
    };
    let option = ("failover-timeout", "elector.failover_timeout", USUAL_FAILOVER_TIMEOUT);
    timer(subject, option, |s| &s.failover_timeout, advice.map(|title| (title, Need::Optional)))
}

fn log(subject: &Subject) -> Option<Proposal> {
    let title =
        "A primary that restarts before a failover forgets writes, and its replicas copy that.";
    let proposal = propose(title, "appendonly yes", vec![set("cluster.persistence", "log")]);
    proposal.filter(|_| subject.texts("cluster.persistence").iter().any(|kind| kind != "log"))
}

fn guard(subject: &Subject) -> Option<Proposal> {
    let is_on = subject.time("write_guard.max_lag") > Time::ZERO;
    let (needed, replicas) = (
        subject.number("write_guard.min_replicas") * usize::from(is_on),
        subject.cluster.replicas(),
    );
    if needed > 0 && needed >= replicas {
        let fewer = replicas.saturating_sub(1);
        let title = format!(
            "The write guard needs {needed} of {replicas} replicas, so writes are refused while any node is away."
        );
        return propose(
            title,
            format!("min-replicas-to-write {fewer}"),
            vec![set("write_guard.min_replicas", fewer)],
        );
    }
    let is_everywhere = needed > 0 && !subject.numbers("write_guard.min_replicas").contains(&0);
    let title = "A primary that has lost its replicas goes on acknowledging writes that will be thrown away.";
    let lag = if needed > 0 { subject.time("write_guard.max_lag") } else { Time::secs(10) };
    let changes = vec![set("write_guard.max_lag", lag), set("write_guard.min_replicas", 1)];
    propose(title, "min-replicas-to-write 1", changes).filter(|_| !is_everywhere && replicas >= 2)
}

fn restart_delay(subject: &Subject, wait: Time, title: &str) -> Option<Proposal> {
    let delay = (subject.time("detector.down_after") + wait + FAILOVER_TIME).ceil(Time::secs(1));
    let proposal =
        propose(title, format!("restart after {delay}"), vec![Change::DelayRestarts(delay)]);
    proposal.filter(|_| subject.cluster.restart_time < delay)
}

fn restart_after_a_retry(subject: &Subject) -> Option<Proposal> {
    let title = "A primary that comes back empty before it is replaced wipes every replica. After a \
                 split vote that takes twice failover-timeout more, so restart it later than that.";
    let proposal = restart_delay(subject, subject.time("elector.failover_timeout") * 2, title)?;
    Some(Proposal { need: Need::LastResort, ..proposal })
}

fn restart_after_a_failover(subject: &Subject) -> Option<Proposal> {
    let title = "A primary that comes back empty before Sentinel acts wipes every replica. Restart it later.";
    restart_delay(subject, Time::ZERO, title)
}
