//! Changes that might help. Whether one does is decided by playing it, not here.

use failsim_core::{ScenarioError, Time, majority};
use failsim_redis::{Conflict, ConflictKind, Deployment, Note, Severity};

use crate::faults::{self, Fault};
use crate::subject::Subject;

/// The values that Redis's own Sentinel tutorial uses.
const USUAL_DOWN_AFTER: Time = Time::secs(5);
const USUAL_FAILOVER_TIMEOUT: Time = Time::secs(60);

pub(crate) struct Proposal {
    pub(crate) title: String,
    /// What to change, each line with the file that it belongs in.
    pub(crate) lines: Vec<String>,
    /// The lines of the user's files that it concerns.
    pub(crate) evidence: Vec<String>,
    pub(crate) is_conflict: bool,
    /// Whether it mends a line that the server reads otherwise than it seems to say.
    pub(crate) is_misread: bool,
    /// What to compare with, if not the audit's own subject.
    pub(crate) before: Option<Subject>,
    pub(crate) after: Subject,
    pub(crate) extra_fault: Option<Fault>,
}

type Proposed = Result<Option<Proposal>, ScenarioError>;

pub(crate) fn all(subject: &Subject) -> Result<Vec<Proposal>, ScenarioError> {
    let conflicts = subject.deployment.conflicts().into_iter().map(|found| cure(found, subject));
    let advice = [
        quorum,
        sentinels,
        replicas,
        priorities,
        parallel_syncs,
        guard,
        log,
        restart_delay,
        down_after,
        failover_timeout,
    ];
    conflicts.chain(advice.iter().map(|rule| rule(subject))).filter_map(Result::transpose).collect()
}

fn advice(title: impl Into<String>, lines: Vec<String>, after: Subject) -> Proposal {
    let (title, evidence) = (title.into(), Vec::new());
    Proposal {
        title,
        lines,
        evidence,
        is_conflict: false,
        is_misread: false,
        before: None,
        after,
        extra_fault: None,
    }
}

/// Advice to change keys that each have a config line.
fn set(subject: &Subject, title: impl Into<String>, settings: &[(&str, String)]) -> Proposed {
    let lines =
        settings.iter().filter_map(|(key, value)| subject.deployment.config_line(key, value));
    Ok(Some(advice(title, lines.collect(), subject.with(settings)?)))
}

fn cure(conflict: Conflict, subject: &Subject) -> Proposed {
    let off = |key| subject.with(&[(key, "false".into())]);
    let (mut before, mut title) = (None, conflict.explanation);
    let after = match conflict.kind {
        ConflictKind::SharedId => off("elector.shared_id")?,
        ConflictKind::RenamedCommand { voids_transaction: true, .. } => {
            off("elector.reconfiguration_fails")?
        }
        ConflictKind::MissingAuthPass => off("elector.locked_out")?,
        ConflictKind::MissingMasterAuth => {
            subject.with(&[("cluster.can_follow", "true".into())])?
        }
        ConflictKind::DifferentSetting { option } => {
            subject.reshaped(|all| align(all, option), &[])?
        }
        // One file of several is how most people start, and the assumptions say so.
        ConflictKind::MorePeersThanFiles { files: 1, .. } => return Ok(None),
        ConflictKind::MorePeersThanFiles { voters, files } => {
            before = Some(subject.with(&[(
                "cluster.watchers_down",
                (voters - files).min(subject.watchers()).to_string(),
            )])?);
            title += " Measured as if they no longer run.";
            subject.reshaped(
                |all| all.resize_sentinels(files),
                &[("cluster.watchers_down", "0".into())],
            )?
        }
        ConflictKind::RenamedCommand { .. } | ConflictKind::DifferentPrimary => subject.clone(),
    };
    let lines = conflict.cure.iter().map(ToString::to_string).collect();
    let evidence = conflict.lines.iter().map(ToString::to_string).collect();
    Ok(Some(Proposal {
        title,
        lines,
        evidence,
        is_conflict: true,
        is_misread: false,
        before,
        after,
        extra_fault: None,
    }))
}

/// Gives every Sentinel the value of `option` that most of their files have.
fn align(deployment: &mut Deployment, option: &str) {
    let Some(model) = deployment.most_usual(option).cloned() else { return };
    for sentinel in &mut deployment.sentinels {
        match option {
            "quorum" => sentinel.quorum = model.quorum.clone(),
            "down-after-milliseconds" => sentinel.down_after = model.down_after.clone(),
            "failover-timeout" => sentinel.failover_timeout = model.failover_timeout.clone(),
            "parallel-syncs" => sentinel.parallel_syncs = model.parallel_syncs.clone(),
            _ => sentinel.reboot_down_after = model.reboot_down_after.clone(),
        }
    }
}

fn quorum(subject: &Subject) -> Proposed {
    let (quorum, voters) = (subject.number("elector.quorum"), subject.watchers());
    if quorum <= majority(voters) {
        return Ok(None);
    }
    let title = match voters.checked_sub(quorum) {
        None => format!(
            "A quorum of {quorum} is more than the {voters} Sentinels, so it is never reached."
        ),
        Some(0) => format!("A quorum of {quorum} needs every Sentinel, so none may be lost."),
        Some(spare) => {
            format!("A quorum of {quorum} lets only {spare} of {voters} Sentinels be lost.")
        }
    };
    set(subject, title, &[("elector.quorum", majority(voters).to_string())])
}

fn sentinels(subject: &Subject) -> Proposed {
    let (voters, dead) = (subject.watchers(), subject.number("cluster.watchers_down"));
    let Deployment { sentinels, nodes, master, .. } = &subject.deployment;
    let beside_primary =
        sentinels.iter().take(voters - dead).filter(|s| s.host == nodes[0].host).count();
    if voters - dead >= majority(voters) + beside_primary.max(1) {
        return Ok(None);
    }
    let count = (voters - dead).max(3);
    let spread = |all: &mut Deployment| {
        all.resize_sentinels(count);
        all.sentinels.iter_mut().zip(1..).for_each(|(sentinel, host)| sentinel.host = host);
    };
    let settings = [
        ("cluster.watchers", count.to_string()),
        ("cluster.watchers_down", "0".into()),
        ("cluster.watcher_hosts", String::new()),
        ("elector.quorum", majority(count).to_string()),
    ];
    let alive = voters - dead;
    let title = match alive >= majority(voters) {
        false => format!("Only {alive} of the {voters} known Sentinels run, which is no majority."),
        true if beside_primary > 1 => format!(
            "{beside_primary} of {voters} Sentinels share the primary's host, and the rest are no majority."
        ),
        true => format!("With one Sentinel lost, the rest are no majority of the {voters} known."),
    };
    let mut lines = Vec::new();
    lines.extend(
        (beside_primary > 1)
            .then(|| "move all but one Sentinel off that host, each to a host of its own".into()),
    );
    lines.extend(
        (count > alive).then(|| format!("start {} more, each on a host of its own", count - alive)),
    );
    lines.extend(subject.deployment.config_line("elector.quorum", &majority(count).to_string()));
    lines.extend((dead > 0).then(|| format!("on each Sentinel: SENTINEL RESET {master}")));
    Ok(Some(advice(title, lines, subject.reshaped(spread, &settings)?)))
}

fn replicas(subject: &Subject) -> Proposed {
    if subject.replicas() > 0 {
        return Ok(None);
    }
    let primary = subject.deployment.primary.as_ref();
    let address = primary.map_or("<host> <port>".into(), |primary| primary.value.to_string());
    let after =
        subject.reshaped(|all| all.resize_replicas(1), &[("cluster.replicas", "1".into())])?;
    let lines = vec![format!("a new node's redis.conf: replicaof {address}")];
    Ok(Some(advice("There is no replica to promote.", lines, after)))
}

fn priorities(subject: &Subject) -> Proposed {
    let priorities = subject.numbers("cluster.priorities");
    if priorities.len() < 2 || priorities[1..].iter().any(|&priority| priority > 0) {
        return Ok(None);
    }
    let after =
        subject.with(&[("cluster.priorities", format!("{:?}", vec![100; priorities.len()]))])?;
    let lines = vec!["redis.conf: replica-priority 100".into()];
    Ok(Some(advice("Every replica has priority 0, so none can be promoted.", lines, after)))
}

fn parallel_syncs(subject: &Subject) -> Proposed {
    if !subject.numbers("elector.parallel_syncs").contains(&0) {
        return Ok(None);
    }
    let title =
        "With parallel-syncs 0, replicas are repointed only when failover-timeout runs out.";
    set(subject, title, &[("elector.parallel_syncs", "1".into())])
}

fn guard(subject: &Subject) -> Proposed {
    let is_on = subject.time("write_guard.max_lag") > Time::ZERO;
    let needed = subject.number("write_guard.min_replicas") * usize::from(is_on);
    let replicas = subject.replicas();
    if needed > 0 && needed >= replicas {
        let fewer = replicas.saturating_sub(1);
        let title = format!(
            "The write guard needs {needed} of {replicas} replicas, so writes are refused while any node is away."
        );
        return set(subject, title, &[("write_guard.min_replicas", fewer.to_string())]);
    }
    let is_everywhere = needed > 0 && !subject.numbers("write_guard.min_replicas").contains(&0);
    if is_everywhere || replicas < 2 {
        return Ok(None);
    }

    let title = "A primary that has lost its replicas goes on acknowledging writes that will be thrown away.";
    set(
        subject,
        title,
        &[("write_guard.min_replicas", "1".into()), ("write_guard.max_lag", "10s".into())],
    )
}

fn log(subject: &Subject) -> Proposed {
    if subject.text("cluster.persistence").starts_with("log") {
        return Ok(None);
    }
    let title =
        "A primary that restarts before a failover forgets writes, and its replicas copy that.";
    // Editing the file alone would make the next start load an empty log.
    let lines = vec![
        "redis.conf: appendonly yes".into(),
        "on each node, first: CONFIG SET appendonly yes".into(),
    ];
    Ok(Some(advice(title, lines, subject.with(&[("cluster.persistence", "log".into())])?)))
}

fn restart_delay(subject: &Subject) -> Proposed {
    let delay = (subject.time("detector.down_after") + Time::secs(5)).ceil(Time::secs(1));
    if subject.restart_time >= delay {
        return Ok(None);
    }
    let title = "A primary that comes back empty before Sentinel acts wipes every replica. Restart it later.";
    let lines = vec![format!("the server's systemd unit: RestartSec={delay}")];
    let mut after = subject.clone();
    after.restart_time = delay;
    Ok(Some(advice(title, lines, after)))
}

fn down_after(subject: &Subject) -> Proposed {
    let Deployment { sentinels, notes, .. } = &subject.deployment;
    let sets_it = |note: &&Note| {
        note.line.is_some() && sentinels.iter().any(|s| s.down_after.line == note.line)
    };
    let warnings = notes.iter().filter(|note| note.severity == Severity::Warning).filter(sets_it);
    let evidence: Vec<_> =
        warnings.filter_map(|note| Some(note.line.as_ref()?.to_string())).collect();
    let present = subject.down_after();
    let is_misread = !evidence.is_empty() && present < Time::secs(1);
    let title = match present {
        _ if is_misread => format!(
            "Sentinel reads only the leading digits of down-after-milliseconds, so it is {present}."
        ),
        long if long >= USUAL_DOWN_AFTER * 2 => {
            "Most of the outage is the wait for down-after-milliseconds.".into()
        }
        short if short <= USUAL_DOWN_AFTER / 2 => {
            "So short a down-after-milliseconds turns brief stalls into failovers.".into()
        }
        _ => return Ok(None),
    };
    let proposal = set(subject, title, &[("detector.down_after", USUAL_DOWN_AFTER.to_string())])?;
    let extra_fault = Some(faults::stall_of_seven_seconds());
    Ok(proposal.map(|proposal| Proposal { extra_fault, evidence, is_misread, ..proposal }))
}

fn failover_timeout(subject: &Subject) -> Proposed {
    if subject.time("elector.failover_timeout") <= USUAL_FAILOVER_TIMEOUT {
        return Ok(None);
    }
    let title =
        "After a split vote or an aborted attempt, every Sentinel waits twice failover-timeout.";
    set(subject, title, &[("elector.failover_timeout", USUAL_FAILOVER_TIMEOUT.to_string())])
}
