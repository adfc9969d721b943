//! The lease, and the keys that a Patroni writes: `Etcd3` in `dcs/etcd3.py`.

use failsim_core::Time;

use super::retry::{Caller, StoreError};
use crate::agent::{Agent, State};
use crate::keys::{Lease, SyncState};
use crate::message::{Request, Response, Write};

/// A write is not begun with less of the budget left.
const LEAST_BUDGET: Time = Time::secs(1);

impl Agent {
    /// `_do_refresh_lease`: renews the lease once a loop, or takes a new one if it has run out.
    async fn refresh_lease(&self, until: Time) -> Result<Lease, StoreError> {
        let (mut lease, is_renewed) =
            self.with(|state| (state.client.lease, state.client.is_renewed));
        if let (Some(lease), true) = (lease, is_renewed) {
            return Ok(lease);
        }
        loop {
            let request = lease.map_or(Request::Grant(self.options.ttl), Request::Renew);
            lease = match self.request(request, until, Caller::Loop).await? {
                Response::Lease(lease) => Some(lease),
                _ => None,
            };
            self.with(|State { client, .. }| (client.lease, client.is_renewed) = (lease, true));
            if let Some(lease) = lease {
                return Ok(lease);
            }
        }
    }

    /// `create_lease`, at its launch.
    pub(crate) async fn create_lease(&self) {
        while self.refresh_lease(self.budget()).await.is_err() {
            self.sleep(Time::secs(5)).await;
        }
    }

    /// Returns whether the write was made. One that was not shows that the copy of the keys is stale.
    fn note_written(&self, response: Response) -> bool {
        match response {
            Response::Written(keys) => self.take_in(keys),
            Response::LeaseNotFound => self.with(|state| state.client.lease = None),
            _ => self.restart_watch(),
        }
        matches!(response, Response::Written(_))
    }

    /// A write that gets one try, and whose failure is no error.
    pub(crate) async fn write(&self, write: Write) -> bool {
        self.request_once(Request::Write(write)).await.is_ok_and(|it| self.note_written(it))
    }

    async fn insist(&self, write: Write, until: Time) -> Result<bool, StoreError> {
        if until - self.now() < LEAST_BUDGET {
            return Err(StoreError);
        }
        Ok(self.note_written(self.request(Request::Write(write), until, Caller::Loop).await?))
    }

    /// Replaces the `sync` key, unless another has changed it since this loop read it.
    pub(crate) async fn write_sync(&self, new: SyncState) -> bool {
        let write = Write::Sync { was: self.cluster().sync, new };
        let is_written = self.insist(write, self.budget()).await.unwrap_or(false);
        if is_written {
            self.with(|state| state.ha.cluster.sync = Some(new));
        }
        is_written
    }

    /// `touch_member`. A change of its position alone is left out, since nothing reads that.
    pub(crate) async fn touch_member(&self, is_running: bool, nosync: bool) {
        let Ok(lease) = self.refresh_lease(self.budget()).await else { return };
        let new = Some((lease, is_running, nosync));
        let is_up_to_date = self.with(|State { client, .. }| {
            client.published == new && client.cache.members.contains(self.me)
        });
        if !is_up_to_date && self.write(Write::Member { lease, is_running, nosync }).await {
            self.with(|state| state.client.published = new);
        }
    }

    /// `attempt_to_acquire_leader`.
    pub(crate) async fn take_leader_key(&self) -> Result<bool, StoreError> {
        let until = self.budget();
        loop {
            let lease = self.refresh_lease(until).await?;
            let is_taken = self.insist(Write::TakeLeader(lease), until).await?;
            if is_taken || self.with(|state| state.client.lease.is_some()) {
                return Ok(is_taken);
            }
        }
    }

    /// `_update_leader`: a leader whose lease has run out creates the key again, if it is still free.
    pub(crate) async fn renew_leader_key(&self) -> Result<bool, StoreError> {
        let until = self.budget();
        self.with(|state| state.client.is_renewed = false);
        let lease = self.refresh_lease(until).await?;
        if self.cluster().leader.is_some_and(|leader| leader.lease == lease) {
            return Ok(true);
        }
        self.insist(Write::KeepLeader(lease), until).await
    }
}
