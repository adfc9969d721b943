//! The remedy for each conflict between the files.

use failsim_redis_config::{Conflict, ConflictKind, Reason, RedisDeployment};
use failsim_system::{Change, Need, Remedy, SourceLine};

use crate::change::RedisChange;

pub(crate) fn cure(Conflict { kind, lines, explanation }: Conflict) -> Remedy {
    let summary = match kind {
        ConflictKind::Barrier(_, Reason::Renamed) => "command names that both sides know",
        ConflictKind::Barrier(_, Reason::ProtectedMode) => "protected-mode no",
        ConflictKind::Barrier(_, Reason::UnresolvedName) => "resolve-hostnames yes",
        ConflictKind::DifferentPasswords => "one password",
        ConflictKind::Barrier(_, Reason::Login) => "a login that works",
        ConflictKind::Barrier(_, Reason::NoRight) => "the missing rights",
        ConflictKind::Barrier(_, Reason::SeenBroken) => "a link that works",
        ConflictKind::Barrier(..) => "an address that works",
        ConflictKind::SharedId => "new ids",
        ConflictKind::DifferentSetting { .. } => "one value on all",
        ConflictKind::MorePeersThanFiles { .. } => "SENTINEL RESET",
        ConflictKind::HostNames => "IP addresses",
    };
    Remedy {
        evidence: lines.iter().map(SourceLine::to_string).collect(),
        need: Need::Always,
        // These can block a failover.
        is_urgent: matches!(kind, ConflictKind::Barrier(..) | ConflictKind::SharedId),
        superseded_by: match kind {
            ConflictKind::DifferentSetting { key } => Some(key),
            _ => None,
        },
        ..Remedy::new(explanation, summary, vec![Change::own(RedisChange::Cure(kind))])
    }
}

/// Known Sentinels without a file may well run, so the audit assumes that they do. What a reset
/// gains shows only if they do not: this gives that deployment before and after the reset.
pub(crate) fn worse_case(
    kind: ConflictKind,
    config: &RedisDeployment,
) -> Option<[RedisDeployment; 2]> {
    let ConflictKind::MorePeersThanFiles { files } = kind else { return None };
    let (mut with_dead, mut reset) = (config.clone(), config.clone());
    with_dead.dead_sentinels = config.sentinels.len() - files;
    reset.resize_sentinels(files);
    reset.dead_sentinels = 0;
    Some([with_dead, reset])
}
