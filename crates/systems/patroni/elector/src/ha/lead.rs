//! What the holder of the leader key does.

use failsim_core::{NodeReport, Supervision};

use super::postgres::POLL;
use crate::agent::{Agent, Task};
use crate::dcs::StoreError;
use crate::message::Write;
use crate::timings::PROMOTION;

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
            self.enforce_primary_role(node).await;
        }
        Ok(())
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
                agent.with(|state| state.ha.has_primary = node.life.is_alive());
                // `_wait_promote` looks at once, and then once a second.
                agent.sleep(POLL).await;
                true
            });
        }
    }
}
