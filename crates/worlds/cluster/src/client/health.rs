//! A load balancer's checks of one node. Only those that could change its mark are played.

use failsim_core::{Life, Node, Path, PeriodicTimer, Retry, Time};

use super::surroundings::Surroundings;
use crate::client_settings::ClientSettings;

#[derive(Clone, Copy)]
pub(super) struct Health {
    node: Node,
    pub(super) is_up: bool,
    /// How many checks in a row have gone against that mark.
    against: u32,
    /// When the check that is under way began, or else when the next does.
    began: Time,
    /// If checks are left out because they agree with the mark: their period, and whether each hangs.
    idle: Option<(Time, bool)>,
    /// Whether the present check has found the host silent, and so waits for its kernel to try again.
    was_silent: bool,
}

impl Health {
    pub(super) fn new(node: Node, first_check: Time, settings: &ClientSettings) -> Health {
        let (is_up, idle) = (node == Node::default(), Some((settings.check_interval, false)));
        Health { node, is_up, against: 0, began: first_check, idle, was_silent: false }
    }

    /// Plays the checks up to the present. Returns when the next that matters is due.
    pub(super) fn update(&mut self, settings: &ClientSettings, around: &Surroundings) -> Time {
        let (now, answer) = (around.now, self.answer(around));
        let (interval, timeout) = (settings.check_interval, settings.check_patience());
        if let Some((period, hangs)) = self.idle.take() {
            let timer = PeriodicTimer { period, phase: self.began };
            let is_under_way = hangs && now >= self.began && now < timer.last(now) + timeout;
            self.began =
                if is_under_way { timer.last(now) } else { timer.next(now.max(self.began)) };
        }
        loop {
            if self.against == 0 && answer.unwrap_or(false) == self.is_up {
                let (hangs, is_under_way) = (answer.is_none(), self.began < now);
                if is_under_way && !hangs {
                    self.began = now + interval;
                }
                self.idle = Some((if hangs { interval + timeout } else { interval }, hangs));
                self.was_silent = hangs && self.path(around) == Path::Silent;
                return Time::NEVER;
            }
            if self.began > now {
                self.was_silent = false;
                return self.began;
            }
            self.was_silent |= self.path(around) == Path::Silent;
            let answered_at = match (answer, self.was_silent) {
                (None, _) => Time::NEVER,
                (_, true) => Retry::Handshake.next_try(self.began, now, around.sim.network.wheel),
                (_, false) => now,
            };
            let ends = answered_at.min(self.began + timeout);
            if ends > now {
                return ends;
            }
            self.count(answered_at <= now && answer == Some(true), settings);
            self.began = now + interval;
        }
    }

    fn count(&mut self, has_passed: bool, settings: &ClientSettings) {
        self.against = if has_passed == self.is_up { 0 } else { self.against + 1 };
        if self.against >= if self.is_up { settings.fall } else { settings.rise } {
            (self.is_up, self.against) = (has_passed, 0);
        }
    }

    /// A watcher that supervises answers for its node.
    fn path(&self, around: &Surroundings) -> Path {
        if around.is_supervised { around.path(self.node.watcher()) } else { around.path(self.node) }
    }

    /// Whether a check would pass now. None if it would hang.
    fn answer(&self, around: &Surroundings) -> Option<bool> {
        let node = around.node(self.node);
        match self.path(around) {
            Path::Silent | Path::Paused => None,
            Path::Refused => Some(false),
            Path::Open { .. } if !around.is_supervised => {
                Some(node.is_primary() && !node.is_loading())
            }
            // The watcher queries its node first, though the answer does not depend on that.
            Path::Open { .. } if around.sim.network.life(self.node) == Life::Paused => None,
            Path::Open { .. } => Some(around.sim.knowledge.claims(self.node.watcher())),
        }
    }
}
