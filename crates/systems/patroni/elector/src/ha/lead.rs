//! What the holder of the leader key does.

use failsim_core::{NodeReport, Supervision};

use super::postgres::POLL;
use crate::agent::{Agent, State, Task};
use crate::dcs::StoreError;
use crate::message::Write;
use crate::timings::{PROMOTION, SIGNAL};

impl Agent {
    /// `process_healthy_cluster`.
    pub(super) async fn lead(&self, node: NodeReport) -> Result<(), StoreError> {
        if self.options.pause && !node.is_primary && self.cluster().switchover.is_none() {
            self.release_lock(None).await;
        } else if !self.update_lock(Some(node.position)).await? {
            if node.is_primary && !self.options.pause {
                self.demote_without_lock().await;
            }
        } else if !self.begin_switchover().await {
            self.checkpoint_after_promotion();
            self.enforce_primary_role(node).await;
        }
        Ok(())
    }

    /// `ensure_checkpoint_after_promote`. Its end wakes the loop, and so moves all later ones.
    fn checkpoint_after_promotion(&self) {
        if self.with(|state| std::mem::take(&mut state.ha.owes_checkpoint)) {
            self.spawn(|agent| async move {
                agent.sleep(SIGNAL).await;
                agent.wake();
            });
        }
    }

    pub(super) async fn enforce_primary_role(&self, node: NodeReport) {
        if !self.with(|state| state.ha.is_watchdog_armed) {
            self.arm_watchdog(self.now());
        }
        if node.is_primary {
            self.manage_standbys().await;
            if node.data_epoch != self.cluster().timeline {
                self.write(Write::Timeline(node.data_epoch)).await;
            }
        } else if self.prepare_standbys().await {
            let epoch = self.cluster().epoch;
            self.begin_task(Task::Promote, |agent| async move {
                agent.sleep(PROMOTION).await;
                let node = agent.query().await;
                agent.supervise(Supervision::Promote(epoch)).await;
                let is_alive = node.life.is_alive();
                agent.with(|State { ha, .. }| {
                    (ha.has_primary, ha.owes_checkpoint) = (is_alive, is_alive)
                });
                // `_wait_promote` looks at once, and then once a second.
                agent.sleep(POLL).await;
                true
            });
        }
    }
}
