//! What SIGTERM makes a Patroni do: `shutdown` in `ha.py`.

use failsim_core::{Supervision, Time};

use crate::agent::{Agent, State};
use crate::timings::EXIT;

/// How often a synchronous standby looks whether the leader has let it go.
const POLL: Time = Time::secs(2);

impl Agent {
    /// The present loop is finished first.
    pub(crate) fn order_exit(&self) {
        self.with(|state| state.ha.is_exiting = true);
    }

    pub(super) async fn exit(&self) {
        let leads = self.with(|State { ha, io, .. }| {
            ha.is_serving = false;
            std::mem::take(&mut ha.leads_until) > io.now
        });
        if leads && !self.options.pause {
            self.stop_and_release().await;
        } else if !self.options.pause {
            self.leave_synchronous_role().await;
            self.stop().await;
        }
        self.publish().await;
        self.disarm_watchdog();
        self.sleep(EXIT).await;
        self.order(Supervision::Exit);
    }

    /// `while_not_sync_standby`: it asks to be replaced, so that no commit waits for it.
    async fn leave_synchronous_role(&self) {
        if !self.options.is_synchronous() || self.options.nosync {
            return;
        }
        self.publish().await;
        let until = self.now() + self.options.loop_wait * 2;
        while self.now() < until
            && let Ok(keys) = self.read_keys().await
            && keys.sync.is_some_and(|sync| {
                keys.leader_node() == Some(sync.leader) && sync.standbys.contains(self.me)
            })
        {
            self.sleep(POLL).await;
        }
    }
}
