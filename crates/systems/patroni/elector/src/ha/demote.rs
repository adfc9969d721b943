//! The four ways in which a Patroni ends its own primary. Nobody else ever does.

use failsim_core::{Set, Supervision, Time};

use super::postgres::{POLL, START_PATIENCE};
use crate::agent::{Agent, Task};
use crate::steps;
use crate::timings::SIGNAL;

/// How long the standbys get to apply the last WAL before they are asked whether they have it.
const REPLAY_WAIT: Time = Time::secs(1);
/// How long it leaves to another to take the key that it has given up.
const HANDOVER_WAIT: Time = Time::secs(2);

impl Agent {
    /// It has given up on the store. The key is left to run out, and the loop waits for all of this.
    pub(super) async fn demote_offline(&self) {
        self.log(steps::DEMOTE_OFFLINE);
        self.stop().await;
        self.set_leading(false);
        self.start_as_standby(None, START_PATIENCE).await;
    }

    /// Another node holds the key, or may do so.
    pub(super) async fn demote_without_lock(&self) {
        self.log(steps::DEMOTE_NO_LOCK);
        self.kill().await;
        self.set_leading(false);
        // `_wait_for_connection_close` sleeps if its query gets in before the signal.
        if self.toss_up() {
            self.sleep(POLL).await;
        }
        self.rejoin();
    }

    /// Its primary is down, or too slow to start.
    pub(super) async fn demote_immediately(&self) {
        self.log(steps::DEMOTE_IMMEDIATE);
        self.kill().await;
        self.release_lock(None).await;
        self.sleep(HANDOVER_WAIT).await;
        self.rejoin();
    }

    /// For a switchover, beside the loop.
    pub(super) fn demote_gracefully(&self) {
        self.begin_task(Task::Other, |agent| async move {
            agent.log(steps::DEMOTE_GRACEFUL);
            // The checkpoint.
            agent.sleep(SIGNAL).await;
            agent.stop_and_release().await;
            agent.sleep(HANDOVER_WAIT).await;
            agent.start_after_demotion().await
        });
    }

    /// `on_shutdown`. It watches for the last checkpoint, not for the exit, which a silent standby
    /// holds up. After the exit, the key is given up whether or not a standby has all the WAL.
    pub(super) async fn stop_and_release(&self) {
        let (mut node, deadline) = self.begin_stop().await;
        if (node.replicas - node.receiving).is_empty() {
            node = self.finish_stop(deadline).await;
        }
        self.sleep(REPLAY_WAIT).await;
        let position = Some(node.position);
        let named = self.cluster().switchover.map(|switchover| Set::only(switchover.to));
        if !self.can_any_take_over(named.unwrap_or(self.candidates()), position).await {
            self.finish_stop(deadline).await;
        }
        self.release_lock(position).await;
        self.finish_stop(deadline).await;
    }

    fn rejoin(&self) {
        // Even if a task is in the way, it must never start as a primary again.
        self.order(Supervision::Follow(None));
        self.begin_task(Task::Other, |agent| async move { agent.start_after_demotion().await });
    }

    async fn start_after_demotion(&self) -> bool {
        let leader = self.read_keys().await.ok().and_then(|keys| keys.leader_node());
        self.start_as_standby(leader.filter(|&leader| leader != self.me), START_PATIENCE).await
    }
}
