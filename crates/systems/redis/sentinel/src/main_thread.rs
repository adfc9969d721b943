//! Sentinel has one thread, which does nothing else while it saves its config file or looks up a name.

use failsim_core::{Connection, Disk, Time, Timer};

use crate::message::{Context, Message};

const LOOKUPS: Timer = Timer(0);

/// The blocking calls that are under way, and what waits for them.
#[derive(Clone, Default)]
pub(crate) struct MainThread {
    disk: Disk<()>,
    calls: u32,
    unsent: Vec<(Connection, Message)>,
    /// How long after the last call the next tick comes, unless its timer is running.
    next_tick: Option<Time>,
}

impl MainThread {
    /// `sentinelFlushConfig`.
    pub(crate) fn save_config(&mut self, cx: &mut Context) {
        self.calls += 1;
        self.disk.sync(cx);
    }

    /// `createSentinelAddr`, for all the names that hang in one tick.
    pub(crate) fn look_up(&mut self, takes: Time, cx: &mut Context) {
        self.calls += 1;
        cx.start_timer(LOOKUPS, takes);
    }

    pub(crate) fn is_blocked(&self) -> bool {
        self.calls > 0
    }

    /// Sends a message once the thread is free.
    pub(crate) fn then_send(&mut self, connection: Connection, message: Message, cx: &mut Context) {
        if self.is_blocked() {
            self.unsent.push((connection, message));
        } else {
            cx.send_on(connection, message);
        }
    }

    /// Has the next tick come so long after the thread is free.
    pub(crate) fn then_tick(&mut self, after: Time, cx: &mut Context) {
        if self.is_blocked() {
            self.next_tick = Some(after);
        } else {
            cx.set_timer(after);
        }
    }

    pub(crate) fn on_call_returned(&mut self, cx: &mut Context) {
        self.calls -= 1;
        if !self.is_blocked() {
            self.unsent.drain(..).for_each(|(connection, message)| cx.send_on(connection, message));
            self.next_tick.take().into_iter().for_each(|after| cx.set_timer(after));
        }
    }
}
