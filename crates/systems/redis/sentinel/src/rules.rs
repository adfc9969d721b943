//! Which rule keeps this Sentinel from failing over. It is worked out anew on every tick, so
//! none outlives its cause. Nothing here changes what the Sentinel does.

use failsim_core::FailoverStep::{Agreement, Candidacy, Election, Promotion};
use failsim_core::{Id, Set, Target};

use crate::denials::Request;
use crate::message::Context;
use crate::state::{Failover, Rule, Sentinel, Step};
use crate::timers::{ASK_PERIOD, TILT_TRIGGER};

const QUORUM: Rule = (Agreement, "quorum: too few Sentinels agree that the primary is down");
const NO_PEERS: Rule =
    (Agreement, "quorum: after a reset, Sentinels find each other only through a live primary");
const LOCKED_OUT: Rule =
    (Agreement, "quorum: Sentinels that lack the nodes' password do not find each other");
const TILT: Rule =
    (Candidacy, "TILT: a Sentinel that stalls for over 2 s decides nothing for 30 s");
const HANGING_LOOKUP: Rule = (
    Candidacy,
    "TILT: Sentinel hangs for over 2 s whenever it looks up the name of a dead process",
);
const MAJORITY: Rule =
    (Election, "majority: a leader needs votes from most Sentinels ever known, dead ones included");
const PROMOTED_IS_DOWN: Rule =
    (Promotion, "the promoted replica is down, and the leader waits for it with no timeout");

// Why a Sentinel may not stand again yet.
pub(crate) const VOTED: Rule =
    (Candidacy, "the leader did not finish, and its voters wait twice failover-timeout");
const SPLIT_VOTE: Rule = (Election, "split vote: nobody won, and all wait twice failover-timeout");
const TOO_FEW_VOTED: Rule =
    (Election, "too few Sentinels voted in time, and the next try waits twice failover-timeout");
pub(crate) const FOUND_NO_REPLICA: Rule =
    (Election, "the leader found no good replica, and the next try waits twice failover-timeout");

impl Sentinel {
    pub(crate) fn name_rule(&self, cx: &mut Context) {
        match self.rule(cx) {
            None => cx.unblock(),
            Some((step, rule)) => cx.block_at(step, rule),
        }
    }

    fn rule(&self, cx: &Context) -> Option<Rule> {
        if self.tilt_since.is_some() {
            let would_act = cx.suspects(Target::Process(self.primary.into()));
            let mut names = self.known_nodes.iter().map(|node| cx.has_name(node.into()));
            let hangs = self.options.lookup_time > TILT_TRIGGER && !names.all(|is_known| is_known);
            return would_act.then_some(if hangs { HANGING_LOOKUP } else { TILT });
        }
        match self.failover.map(|failover| failover.step) {
            Some(Step::Promoting(_) | Step::Confirming(_)) => Some(self.promotion_rule()),
            Some(Step::Repointing(primary) | Step::Finished(primary)) => {
                self.nodes[primary.index()].is_down.then_some(PROMOTED_IS_DOWN)
            }
            _ if !self.monitored().is_down => None,
            _ if !self.is_odown && self.options.locked_out => Some(LOCKED_OUT),
            _ if !self.is_odown && self.was_reset && self.known_peers.len() + 1 < self.quorum => {
                Some(NO_PEERS)
            }
            _ if !self.is_odown => Some(QUORUM),
            _ if self.voters_in_touch(cx.now()) < self.votes_needed() => Some(MAJORITY),
            _ => {
                if self.has_lacked_replica
                    && let Err(rule) = self.select_replica(cx)
                {
                    return Some((Promotion, rule));
                }
                // Votes take a moment to come in.
                let is_slow = |attempt: &Failover| cx.now() - attempt.step_began > ASK_PERIOD;
                self.failover.map_or(self.barred_by, |attempt| {
                    is_slow(&attempt).then(|| self.election_rule())
                })
            }
        }
    }

    /// Why a candidate has not been elected.
    pub(crate) fn election_rule(&self) -> Rule {
        if self.votes_cast() < self.votes_needed() { TOO_FEW_VOTED } else { SPLIT_VOTE }
    }

    /// Why the chosen replica is not the primary yet.
    pub(crate) fn promotion_rule(&self) -> Rule {
        let chosen = match self.failover.map(|failover| failover.step) {
            Some(Step::Promoting(node) | Step::Confirming(node)) => Set::only(node),
            _ => Set::EMPTY,
        };
        let rule = if !(chosen & self.denied.nodes(Request::Reconfigure)).is_empty() {
            "the replica rejects the promotion: a command in it is renamed or forbidden"
        } else {
            "the chosen replica does not confirm its promotion"
        };
        (Promotion, rule)
    }
}
