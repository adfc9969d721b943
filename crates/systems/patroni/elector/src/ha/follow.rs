//! What a Patroni does that does not hold the leader key.

use failsim_core::{Node, NodeReport, Set, Supervision};

use super::postgres::START_PATIENCE;
use crate::agent::{Agent, Task};
use crate::io::Effect;
use crate::steps;
use crate::timings::REWIND;

impl Agent {
    /// The leader, unless that is itself.
    pub(super) fn source(&self) -> Option<Node> {
        self.cluster().leader_node().filter(|&leader| leader != self.me)
    }

    /// With no leader, a standby stops streaming.
    pub(super) async fn follow(&self, node: NodeReport) {
        let source = self.source();
        if source.is_some() {
            self.emit(Effect::Unblock);
        }
        if self.options.pause && (node.is_primary || source.is_none()) {
            return;
        }
        if node.is_primary {
            return self.demote_without_lock().await;
        }
        self.disarm_watchdog();
        match source {
            _ if node.source != source => {
                self.order(Supervision::Follow(source));
            }
            Some(leader) if node.has_diverged => self.mend_divergence(leader),
            _ => {}
        }
    }

    /// `_handle_rewind_or_reinitialize`. With neither allowed, it stays as it is for good.
    fn mend_divergence(&self, leader: Node) {
        let rewinds = self.options.use_pg_rewind;
        if !rewinds && !self.options.remove_data_directory_on_diverged_timelines {
            return;
        }
        self.begin_task(Task::Other, |agent| async move {
            // It is compared only with a leader that has been promoted.
            let statuses = agent.statuses(Set::only(leader)).await;
            if !statuses.iter().any(|(_, status)| status.is_primary) {
                return false;
            }
            agent.kill().await;
            if rewinds {
                agent.log(steps::REWIND);
                agent.sleep(REWIND).await;
            }
            agent.order(if rewinds { Supervision::Rewind(leader) } else { Supervision::Wipe });
            !rewinds || agent.start(START_PATIENCE).await
        });
    }

    /// With no data it cannot lead, and copies another's once there is a leader.
    pub(super) async fn bootstrap(&self) {
        if self.has_lock() {
            self.kill().await;
            return self.release_lock(None).await;
        }
        let Some(leader) = self.source().filter(|_| !self.options.pause) else { return };
        self.begin_task(Task::Other, |agent| async move {
            if !agent.supervise(Supervision::Follow(Some(leader))).await.life.is_alive() {
                agent.log(steps::NEW_COPY);
                agent.start_as_standby(Some(leader), START_PATIENCE).await;
            }
            // The next loop looks whether the leader is still the same.
            let deadline = agent.now() + agent.options.loop_wait;
            agent.await_node(deadline, |node| node.has_data || !node.life.is_alive()).await.has_data
        });
    }
}
