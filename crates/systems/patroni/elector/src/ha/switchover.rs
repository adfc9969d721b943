//! A switchover, from the operator's command to the leader's decision.

use failsim_core::{Node, Set};

use crate::agent::Agent;
use crate::keys::Switchover;
use crate::message::{Call, Write};
use crate::steps;

impl Agent {
    /// `patronictl` turns to the leader, or with none to any member.
    pub(crate) fn order_switchover(&self) {
        self.spawn(|agent| async move {
            let leader = agent.with(|state| state.client.cache.leader_node());
            match leader.filter(|&leader| leader != agent.me) {
                Some(leader) => drop(agent.call_all(Set::only(leader), Call::Switchover).await),
                None => agent.request_switchover().await,
            }
        });
    }

    /// `do_POST_failover`. The operator names the preferred standby of those that are in step.
    pub(super) async fn request_switchover(&self) {
        let Ok(keys) = self.read_keys().await else { return };
        let from = keys.leader_node();
        let candidates =
            if from.is_some() { self.candidates() } else { self.promotable(keys.members) };
        let mut positions: Vec<(Node, u64)> = self
            .statuses(candidates)
            .await
            .into_iter()
            .map(|(node, it)| (node, it.position))
            .collect();
        if candidates.contains(self.me) {
            positions.push((self.me, self.query().await.position));
        }
        let rank = |&(node, position): &(Node, u64)| {
            (self.is_lagging(position), self.priority(node), node)
        };
        match positions.into_iter().min_by_key(rank) {
            Some((to, _)) if self.write(Write::Switchover(Some(Switchover { from, to }))).await => {
                self.wake()
            }
            _ => self.log(steps::SWITCHOVER_REFUSED),
        }
    }

    /// `process_manual_failover_from_leader`. Returns whether it is stepping down.
    pub(super) async fn begin_switchover(&self) -> bool {
        let Some(Switchover { from, to }) = self.cluster().switchover else { return false };
        let is_meant = from.is_none_or(|from| from == self.me) && to != self.me;
        if is_meant && self.can_any_take_over(self.candidates() & Set::only(to), None).await {
            self.demote_gracefully();
            return true;
        }
        if is_meant {
            self.log(steps::SWITCHOVER_REFUSED);
        }
        self.write(Write::Switchover(None)).await;
        false
    }
}
