//! Choosing the replica to promote, from cached INFO alone: `sentinelSelectSlave`.

use std::cmp::Reverse;

use failsim_core::{Node, Status, Time};

use crate::instance::Instance;
use crate::message::Context;
use crate::state::Sentinel;
use crate::timers::{INFO_PERIOD, PING_PERIOD};

/// Why a replica is ruled out. If all are, the one that came closest explains it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flaw {
    OutOfTouch,
    PriorityZero,
    UnlinkedTooLong,
}

impl Sentinel {
    /// The best replica, or the rule that leaves none. Priority beats freshness, lag has no limit,
    /// and neither the role nor the history of a candidate is checked.
    pub(crate) fn select_replica(&self, cx: &Context) -> Result<Node, &'static str> {
        let judged = self.replicas().iter().map(|id| (self.judge(&self.nodes[id], cx.now()), id));
        let ranked = judged.clone().filter_map(|(status, id)| {
            let node = &self.nodes[id];
            status.ok().map(|status| (node.priority, Reverse(node.offset), status.run_id, id))
        });
        ranked.min().map(|(.., id)| id).ok_or_else(|| {
            match judged.filter_map(|(status, _)| status.err()).max() {
                _ if self.options.locked_out => "no good replica: Sentinel lacks the nodes' password",
                Some(Flaw::UnlinkedTooLong) => {
                    "no good replica: its link was down over 10 times down-after before the primary was"
                }
                Some(Flaw::PriorityZero) => "no good replica: those that answer have priority 0",
                None => "no good replica: Sentinel knows of none",
Some(Flaw::OutOfTouch) => "no good replica: none answers",
            }
        })
    }

    fn judge(&self, replica: &Instance, now: Time) -> Result<Status, Flaw> {
        let primary = self.monitored();
        let (down_for, info_limit) = match primary.is_down {
            true => (now - primary.down_at, PING_PERIOD * 5),
            false => (Time::ZERO, INFO_PERIOD * 3),
        };
        let is_in_touch = !replica.is_down
            && replica.link.is_up()
            && now - replica.link.answered_at <= PING_PERIOD * 5
            && now - replica.status_at <= info_limit;
        match replica.status.filter(|_| is_in_touch) {
            None => Err(Flaw::OutOfTouch),
            Some(_) if replica.priority == 0 => Err(Flaw::PriorityZero),
            Some(_) if replica.unlinked_for() > down_for + self.down_after * 10 => {
                Err(Flaw::UnlinkedTooLong)
            }
            Some(status) => Ok(status),
        }
    }
}
