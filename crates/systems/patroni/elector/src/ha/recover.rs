//! What a Patroni does when its PostgreSQL is down, or slow to start.

use failsim_core::{NodeReport, Time};

use super::postgres::START_PATIENCE;
use crate::agent::{Agent, Task};
use crate::dcs::StoreError;
use crate::steps;
use crate::timings::SINGLE_USER_RUN;

impl Agent {
    /// A leader starts its primary again in place, unless `primary_start_timeout` is 0.
    pub(super) async fn recover(&self, node: NodeReport) -> Result<(), StoreError> {
        if self.options.pause {
            if self.has_lock() {
                self.release_lock(None).await;
            }
            return Ok(());
        }
        let timeout = self.options.primary_start_timeout;
        let leads = self.has_lock() && self.update_lock(None).await?;
        if leads && timeout == Time::ZERO && self.can_any_take_over(self.candidates(), None).await {
            self.demote_immediately().await;
            return Ok(());
        }
        let patience = if leads && timeout > Time::ZERO { timeout } else { START_PATIENCE };
        // Only a crash that this very process has seen leaves it sure that no other has led since.
        let has_crashed = self.with(|state| std::mem::take(&mut state.ha.has_primary));
        if leads && timeout > Time::ZERO && has_crashed {
            self.log(steps::RESTART_IN_PLACE);
            self.begin_task(Task::StartAsPrimary, |agent| async move {
                agent.start(patience).await;
                true
            });
            return Ok(());
        }
        self.disarm_watchdog();
        self.load_cluster().await?;
        let source = self.source();
        // `_handle_crash_recovery`: a run in single-user mode comes first. It replays the WAL in
        // place of the start that follows, and so adds only a launch.
        let runs_twice =
            node.is_primary && (self.options.use_pg_rewind || self.cluster().leader.is_none());
        self.begin_task(Task::Other, |agent| async move {
            if runs_twice {
                agent.sleep(SINGLE_USER_RUN).await;
            }
            agent.start_as_standby(source, patience).await
        });
        Ok(())
    }

    /// `post_recover`.
    pub(super) async fn after_failed_start(&self) {
        self.disarm_watchdog();
        if self.has_lock() {
            self.release_lock(None).await;
        }
    }

    /// `handle_starting_instance`, for a leader.
    pub(super) async fn while_starting(&self) -> Result<(), StoreError> {
        if !self.update_lock(None).await? {
            self.demote_without_lock().await;
            return Ok(());
        }
        let waited = self.with(|state| state.io.now - state.ha.started_at);
        if waited < self.options.primary_start_timeout {
            self.begin_switchover().await;
        } else if self.can_any_take_over(self.candidates(), None).await {
            self.demote_immediately().await;
        }
        Ok(())
    }
}
