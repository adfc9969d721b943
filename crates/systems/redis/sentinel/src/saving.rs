//! `sentinelFlushConfig`: Sentinel syncs its config file, and its one thread does nothing meanwhile.

use failsim_core::{Connection, Disk, Time};

use crate::message::{Context, Message};

/// The saves that are under way, and what waits for them.
#[derive(Clone, Default)]
pub(crate) struct ConfigFile {
    disk: Disk<()>,
    saves: u32,
    unsent: Vec<(Connection, Message)>,
    /// How long after the last save the next tick comes, unless its timer is running.
    next_tick: Option<Time>,
}

impl ConfigFile {
    pub(crate) fn save(&mut self, cx: &mut Context) {
        self.saves += 1;
        self.disk.sync(cx);
    }

    pub(crate) fn is_being_saved(&self) -> bool {
        self.saves > 0
    }

    /// Sends a message once the file is saved.
    pub(crate) fn then_send(&mut self, connection: Connection, message: Message, cx: &mut Context) {
        if self.is_being_saved() {
            self.unsent.push((connection, message));
        } else {
            cx.send_on(connection, message);
        }
    }

    /// Has the next tick come so long after the file is saved.
    pub(crate) fn then_tick(&mut self, after: Time, cx: &mut Context) {
        if self.is_being_saved() {
            self.next_tick = Some(after);
        } else {
            cx.set_timer(after);
        }
    }

    pub(crate) fn on_synced(&mut self, cx: &mut Context) {
        self.saves -= 1;
        if !self.is_being_saved() {
            self.unsent.drain(..).for_each(|(connection, message)| cx.send_on(connection, message));
            self.next_tick.take().into_iter().for_each(|after| cx.set_timer(after));
        }
    }
}
