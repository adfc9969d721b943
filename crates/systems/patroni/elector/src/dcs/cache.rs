//! The copy of the keys that a loop reads, and the watch that feeds it: `KVCache` in `dcs/etcd3.py`.

use failsim_core::{Connection, Time};

use super::retry::{Caller, StoreError};
use crate::agent::{Agent, State};
use crate::http::Timeouts;
use crate::io::Effect;
use crate::keys::Keys;
use crate::message::{Message, Request, Response};

const PAUSE_AFTER_FAILURE: Time = Time::secs(1);

impl Agent {
    /// The thread that reads all keys and watches them, whenever there is no watch.
    pub(crate) async fn keep_cache(self) {
        loop {
            self.await_broken_watch().await;
            match self.request(Request::Read, self.budget(), Caller::Watch).await {
                Ok(Response::Keys(keys, _)) => self.watch(keys).await,
                _ => self.sleep(PAUSE_AFTER_FAILURE).await,
            }
        }
    }

    /// `set_socket_options`: only a probe finds out that the member's host has been reset.
    async fn await_broken_watch(&self) {
        let idle = self.options.loop_wait + self.options.retry_timeout;
        loop {
            let used_at = self.with(|state| state.client.watch_used_at);
            let is_broken = |state: &mut State| (!state.client.is_cache_ready).then_some(());
            if self.wait(used_at + idle, is_broken).await.is_some() {
                return;
            }
            self.with(|State { client, io, .. }| {
                if client.watch_used_at == used_at {
                    client.watch_used_at = io.now;
                    io.effects.extend(client.watch.map(|it| Effect::Reply(it, Message::KeepAlive)));
                }
            });
        }
    }

    /// A new copy wakes no loop, whatever has changed in it.
    async fn watch(&self, keys: Keys) {
        let member = self.with(|state| state.client.members[0]);
        let timeouts = Timeouts { connect: Time::NEVER, total: Time::NEVER };
        let request = Message::Request(Request::Watch(keys.revision));
        let connection =
            self.connection_of(self.send(member.into(), None, request, timeouts)).await;
        self.with(|State { client, io, .. }| {
            (client.cache, client.is_cache_ready, client.watch) = (keys, true, connection);
            client.watch_used_at = io.now;
        });
    }

    /// `kill_stream`.
    pub(super) fn restart_watch(&self) {
        self.with(|State { client, io, .. }| {
            io.effects.extend(client.watch.take().map(Effect::Close));
            client.is_cache_ready = false;
        });
    }

    /// `snapshot`. A store that has fallen silent goes unnoticed here.
    pub(crate) async fn read_keys(&self) -> Result<Keys, StoreError> {
        let ready =
            |State { client, .. }: &mut State| client.is_cache_ready.then_some(client.cache);
        self.wait(self.budget(), ready).await.ok_or(StoreError)
    }

    /// `_process_event`: a change of leader wakes the loop, and so does another's position.
    pub(super) fn take_in(&self, keys: Keys) {
        self.with(|State { client, ha, .. }| {
            if keys.revision > client.cache.revision {
                let old = std::mem::replace(&mut client.cache, keys);
                let is_news =
                    old.leader_node() != keys.leader_node() || old.position != keys.position;
                ha.is_woken |= is_news && keys.leader_node() != Some(self.me);
            }
        });
    }

    /// Takes a message from the store or a peer, or none if the connection was reset.
    pub(crate) fn receive(&self, connection: Connection, message: Option<Message>) {
        let is_watch = self.with(|state| state.client.watch == Some(connection));
        match message {
            Some(Message::Changed(keys)) => {
                self.with(|state| state.client.watch_used_at = state.io.now);
                self.take_in(keys);
            }
            None if is_watch => self.restart_watch(),
            _ => {
                self.with(|state| state.client.idle.take_if(|idle| *idle == connection));
                self.end_exchange(connection, message);
            }
        }
    }
}
