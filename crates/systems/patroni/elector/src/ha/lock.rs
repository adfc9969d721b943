//! Reading the keys, holding the leader key, and the watchdog that hangs on it.

use failsim_core::{Set, Supervision, Time, View, Watchdog};

use crate::agent::{Agent, State};
use crate::dcs::StoreError;
use crate::io::Effect;
use crate::keys::{Keys, Leader};
use crate::message::Write;
use crate::steps;

impl Agent {
    /// `load_cluster_from_dcs`. A leader that has called in failsafe mode counts, even with its key gone.
    pub(super) async fn load_cluster(&self) -> Result<Keys, StoreError> {
        let keys = self.read_keys().await?;
        Ok(self.with(|State { ha, io, .. }| {
            if keys.leader.is_some() {
                ha.old_cluster = keys;
                if std::mem::replace(&mut ha.advertised, (keys.leader_node(), keys.epoch))
                    != ha.advertised
                {
                    let view =
                        keys.leader_node().map(|primary| View { epoch: keys.epoch, primary });
                    io.effects.extend(view.map(Effect::Advertise));
                }
            }
            let caller = ha.failsafe_leader.filter(|&(_, until)| until > io.now);
            let leader = keys.leader.or(caller.map(|(node, _)| Leader { node, lease: 0 }));
            ha.cluster = Keys { leader, ..keys };
            if ha.cluster.leader_node() != Some(self.me) {
                (ha.leads_until, ha.promoted_at) = (Time::ZERO, None);
            }
            ha.cluster
        }))
    }

    /// Renews its lease, and brings its member key up to date.
    pub(super) async fn publish(&self) {
        let node = self.known_node().await;
        let is_running = node.life.is_alive() && !node.is_starting && node.has_data;
        let nosync = self.options.nosync || self.with(|state| state.ha.is_exiting);
        self.touch_member(is_running, nosync).await;
    }

    /// `set_is_leader`, which feeds the watchdog too.
    pub(super) fn set_leading(&self, is_leading: bool) {
        let (now, is_armed) = self.with(|State { ha, io, .. }| {
            ha.leads_until = if is_leading { io.now + self.options.ttl } else { Time::ZERO };
            ha.promoted_at.take_if(|_| !is_leading);
            ha.failsafe_leader.take_if(|_| is_leading);
            (io.now, ha.is_watchdog_armed)
        });
        if is_leading && is_armed {
            self.arm_watchdog(now);
        }
    }

    /// `update_lock`. It also publishes its `position`, if that is given and has moved.
    pub(super) async fn update_lock(&self, position: Option<u64>) -> Result<bool, StoreError> {
        let (is_kept, cluster) = (self.renew_leader_key().await?, self.cluster());
        if is_kept {
            self.publish_position(position).await;
            let members = cluster.members | Set::only(self.me);
            if self.options.failsafe_mode
                && members != cluster.failsafe
                && self.write(Write::Failsafe(members)).await
            {
                self.with(|state| state.ha.cluster.failsafe = members);
            }
        }
        self.set_leading(is_kept);
        Ok(is_kept)
    }

    async fn publish_position(&self, position: Option<u64>) {
        if let Some(position) = position.filter(|&position| position != self.cluster().position) {
            self.write(Write::Position(position)).await;
        }
    }

    /// `_delete_leader`, with its last `position` if it has shut down cleanly.
    pub(super) async fn release_lock(&self, position: Option<u64>) {
        self.set_leading(false);
        self.publish_position(position).await;
        if self.write(Write::ReleaseLeader).await {
            self.log(steps::KEY_RELEASED);
        }
    }

    /// Sets the watchdog as if it had been fed at that time.
    pub(super) fn arm_watchdog(&self, fed_at: Time) {
        if let Some(watchdog) = self.options.working_watchdog() {
            let timeout = watchdog.timeout - (self.now() - fed_at);
            self.with(|state| state.ha.is_watchdog_armed = true);
            self.order(Supervision::Watchdog(Some(Watchdog { timeout, ..watchdog })));
        }
    }

    pub(super) fn disarm_watchdog(&self) {
        if self.with(|state| std::mem::take(&mut state.ha.is_watchdog_armed)) {
            self.order(Supervision::Watchdog(None));
        }
    }
}
