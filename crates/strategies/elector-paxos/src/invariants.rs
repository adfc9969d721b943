//! What must hold of all the watchers together, and what a search must get to see.

use failsim_core::{Invariant, States};

use crate::acceptor::Proposal;
use crate::state::Paxos;

pub(crate) fn all<const MULTI: bool>() -> Vec<Invariant<Paxos<MULTI>>> {
    vec![
        Invariant::always("one-value-chosen-per-epoch", |states| {
            chosen(states).all(|one| chosen(states).all(|other| !are_rivals(one, other)))
        }),
        Invariant::always("higher-ballots-keep-the-chosen-value", |states| {
            let accepted = || states.all().iter().filter_map(|paxos| paxos.acceptor.accepted);
            chosen(states).all(|one| accepted().all(|other| other < one || !are_rivals(one, other)))
        }),
        Invariant::always("accepted-ballot-is-promised", |states: &States<Paxos<MULTI>>| {
            let mut acceptors = states.all().iter().map(|paxos| paxos.acceptor);
            acceptors.all(|one| one.accepted.is_none_or(|accepted| accepted.ballot <= one.promised))
        }),
        Invariant::sometimes("value-chosen", |states| chosen(states).next().is_some()),
        Invariant::sometimes("two-proposers", has_two_proposers),
    ]
}

/// The proposals that some learner knows to be chosen.
fn chosen<'a, const MULTI: bool>(
    states: &States<'a, Paxos<MULTI>>,
) -> impl Iterator<Item = Proposal> + use<'a, MULTI> {
    states.all().iter().filter_map(|paxos| paxos.learner.chosen(paxos.quorum))
}

fn are_rivals(one: Proposal, other: Proposal) -> bool {
    one.epoch == other.epoch && one.winner != other.winner
}

/// Fewer than three watchers cannot do without any one of them, so it is not asked of them.
fn has_two_proposers<const MULTI: bool>(states: &States<Paxos<MULTI>>) -> bool {
    // The first leader of Multi-Paxos proposes without preparing.
    let others = states.all().iter().skip(usize::from(MULTI));
    let have_prepared = others.filter(|paxos| paxos.ballot.round > 0).count();
    states.all().len() < 3 || have_prepared + usize::from(MULTI) >= 2
}
