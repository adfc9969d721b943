//! The quorum form of synchronous mode.
//!
//! A commit waits for any few of the standbys, and a candidate must hear from all the rest, so that
//! it meets one that has the commit. `quorum.py` keeps that true through many small steps, which
//! follow one another within milliseconds. Here a change is made in one step.

use failsim_core::Set;

use super::postgres::POLL;
use crate::agent::{Agent, State};
use crate::keys::SyncState;

impl Agent {
    /// `_process_quorum_replication`. After its first turn, a new leader gives the standbys a loop to attach.
    pub(super) async fn manage_quorum(&self) {
        let is_due = self.with(|State { ha, io, .. }| {
            let is_due = ha.promoted_at.is_none_or(|at| io.now - at > self.options.loop_wait);
            ha.promoted_at.get_or_insert(io.now);
            is_due
        });
        if !is_due {
            return;
        }
        let Some(node) = self.query_alive().await else { return };
        let (wanted, _) = self.standbys_of(&node);
        let sync = self.cluster().sync.unwrap_or(SyncState::alone(self.me));
        if sync.leader != self.me {
            let standbys = sync.members() - Set::only(self.me);
            let is_taken_over =
                self.write_sync(SyncState { leader: self.me, standbys, ..sync }).await;
            if !is_taken_over || (standbys & wanted).is_empty() {
                return;
            }
        }
        let quorum = self.quorum_among(wanted);
        let count = wanted.len() - usize::from(quorum);
        let listed = self.cluster().sync.map_or(Set::EMPTY, |sync| sync.standbys);
        // If none that the key names is left, none is known to have every commit.
        let has_witness = !(listed & wanted).is_empty();
        if !has_witness && !listed.is_empty() && !self.write_sync(SyncState::alone(self.me)).await {
            return;
        }
        if node.awaited != self.awaited(wanted, count) {
            self.change_standbys(wanted, count);
        }
        if !has_witness && !wanted.is_empty() {
            self.sleep(POLL).await;
            let Some(node) = self.query_alive().await else { return };
            if self.standbys_of(&node).1.len() < count {
                return;
            }
        }
        let target = SyncState { leader: self.me, standbys: wanted, quorum };
        if self.cluster().sync != Some(target) {
            self.write_sync(target).await;
        }
    }
}
