//! What must hold of all the watchers together, and what a search must get to see.

use failsim_core::{Invariant, States};

use crate::state::{Decision, Leader, Raft, Role};

pub(crate) fn all() -> Vec<Invariant<Raft>> {
    vec![
        Invariant::always("one-leader-per-term", |states| {
            states.pairs().all(|(a, b)| !(a.term == b.term && leads(a) && leads(b)))
        }),
        Invariant::always("leaders-have-committed-decisions", |states| {
            states.pairs().all(|(a, b)| !lacks_decision(a, b) && !lacks_decision(b, a))
        }),
        Invariant::sometimes("decision-committed", |states| {
            states.all().iter().any(|raft| committed(raft).is_some())
        }),
        Invariant::sometimes("leader-elected", is_leader_elected),
    ]
}

fn leads(raft: &Raft) -> bool {
    matches!(raft.role, Role::Leader(_))
}

fn committed(raft: &Raft) -> Option<u64> {
    match raft.role {
        Role::Leader(Leader { decision: Some(Decision::Committed { entry, .. }), .. }) => {
            Some(entry.epoch)
        }
        _ => None,
    }
}

/// Whether `later` leads without what `earlier` committed in an earlier term.
fn lacks_decision(later: &Raft, earlier: &Raft) -> bool {
    later.term > earlier.term && leads(later) && committed(earlier) > Some(later.last.epoch)
}

/// Fewer than three watchers cannot replace a leader that is gone, so it is not asked of them.
fn is_leader_elected(states: &States<Raft>) -> bool {
    states.all().len() < 3 || states.all().iter().any(|raft| leads(raft) && raft.term > 0)
}
