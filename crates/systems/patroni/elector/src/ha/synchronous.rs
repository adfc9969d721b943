//! Synchronous mode: which standbys commits wait for, and which may therefore be promoted.
//!
//! The `sync` key may name a standby only while every acknowledged commit has reached it. So one is
//! taken out of the key before PostgreSQL stops waiting for it, and put in only once it has caught up.

use failsim_core::{Awaited, Node, NodeReport, Set, Supervision, Time};

use crate::agent::Agent;
use crate::keys::SyncState;
use crate::options::SynchronousMode;
use crate::steps;

/// How long a new synchronous standby gets to catch up.
const CATCH_UP_WAIT: Time = Time::secs(2);

impl Agent {
    /// `process_sync_replication`, in each loop of a primary.
    pub(super) async fn manage_standbys(&self) {
        match self.options.synchronous_mode {
            SynchronousMode::Off => {}
            SynchronousMode::On => self.manage_named_standbys().await,
            SynchronousMode::Quorum => self.manage_quorum().await,
        }
    }

    /// `process_sync_replication_prepromote`. Returns whether it may promote.
    pub(super) async fn prepare_standbys(&self) -> bool {
        match (self.options.synchronous_mode, self.cluster().sync) {
            (SynchronousMode::Off, _) => {}
            (SynchronousMode::Quorum, Some(sync)) => {
                let others = sync.members() - Set::only(self.me);
                self.set_standbys(others, others.len().saturating_sub(sync.quorum.into()));
            }
            _ if !self.write_sync(SyncState::alone(self.me)).await => return false,
            _ => self.set_standbys(Set::EMPTY, 0),
        }
        true
    }

    /// `set_synchronous_standby_names`. With none, strict mode waits for any standby at all.
    pub(super) fn set_standbys(&self, among: Set<Node>, count: usize) {
        self.with(|state| state.ha.confirmed = state.ha.confirmed & among);
        self.order(Supervision::Await(self.awaited(among, count)));
    }

    pub(super) fn awaited(&self, among: Set<Node>, count: usize) -> Awaited {
        match among.is_empty() && self.options.synchronous_mode_strict {
            true => Awaited { among: self.nodes(), count: 1 },
            false => Awaited { among, count },
        }
    }

    /// The same as a change that is worth telling of.
    pub(super) fn change_standbys(&self, among: Set<Node>, count: usize) {
        let is_unprotected = self.awaited(among, count).count == 0;
        self.log(if is_unprotected { steps::SYNC_OFF } else { steps::SYNC_CHANGED });
        self.set_standbys(among, count);
    }

    /// `SyncHandler.current_state`: the standbys that it wants, and those of them that have caught up.
    /// A silent one stays until its member key runs out, or PostgreSQL drops it.
    pub(super) fn standbys_of(&self, node: &NodeReport) -> (Set<Node>, Set<Node>) {
        let cluster = self.cluster();
        let named =
            if node.awaited.among.contains(self.me) { Set::EMPTY } else { node.awaited.among };
        let wanted = self.pick_standbys(
            (node.replicas & cluster.running) - cluster.nosync,
            named,
            node.receiving,
        );
        let confirmed = self.with(|state| {
            state.ha.confirmed = (state.ha.confirmed | node.receiving) & named;
            state.ha.confirmed
        });
        (wanted, wanted & confirmed)
    }

    /// It prefers those that may be promoted, then the `present` ones, then those that are `in_step`.
    pub(super) fn pick_standbys(
        &self,
        eligible: Set<Node>,
        present: Set<Node>,
        in_step: Set<Node>,
    ) -> Set<Node> {
        let mut ranked: Vec<_> = eligible.iter().collect();
        ranked.sort_by_key(|&it| {
            (self.priority(it) == 0, !present.contains(it), !in_step.contains(it))
        });
        let first: Set<Node> =
            ranked.into_iter().take(self.options.synchronous_node_count).collect();
        match self.options.synchronous_mode {
            SynchronousMode::Quorum => first | self.promotable(eligible),
            _ => first,
        }
    }

    /// How many of these `standbys` a commit does not wait for.
    pub(super) fn quorum_among(&self, standbys: Set<Node>) -> u8 {
        standbys.len().saturating_sub(self.options.synchronous_node_count) as u8
    }

    /// `_process_multisync_replication`.
    async fn manage_named_standbys(&self) {
        let Some(node) = self.query_alive().await else { return };
        let (wanted, mut confirmed) = self.standbys_of(&node);
        let listed =
            self.cluster().sync.filter(|sync| sync.leader == self.me).map(|sync| sync.standbys);
        let naming = |standbys| SyncState { standbys, ..SyncState::alone(self.me) };
        let kept = listed.unwrap_or(Set::EMPTY) & confirmed;
        if listed != Some(kept) && !self.write_sync(naming(kept)).await {
            return;
        }
        if node.awaited != self.awaited(wanted, wanted.len()) {
            self.change_standbys(wanted, wanted.len());
        }
        if confirmed != wanted {
            self.sleep(CATCH_UP_WAIT).await;
            let Some(node) = self.query_alive().await else { return };
            confirmed = self.standbys_of(&node).1;
        }
        if confirmed != kept {
            self.write_sync(naming(confirmed)).await;
        }
    }
}
