//! One watcher's share of the primary's lease.

use failsim_core::{Context, Node, Time};

use crate::election::Message;

#[derive(Clone)]
pub(crate) struct Grantor {
    pub(crate) length: Time,
    pub(crate) max_drift: f64,
    /// The node of its last grant, unless a crash has made it forget.
    pub(crate) holder: Option<Node>,
    /// By its own clock, when that grant has surely ended.
    free_at: Time,
}

impl Grantor {
    pub(crate) fn new(length: Time, max_drift: f64) -> Grantor {
        Grantor { length, max_drift, holder: None, free_at: Time::ZERO }
    }

    pub(crate) fn period(&self) -> Time {
        self.length / 4
    }

    /// How long the fastest clock takes to be sure that the slowest has seen a whole lease pass.
    pub(crate) fn wait(&self) -> Time {
        self.length.scaled((1.0 + self.max_drift) / (1.0 - self.max_drift)).min(Time::LIMIT)
    }

    /// The first primary has just had a grant.
    pub(crate) fn start(&mut self, cx: &Context<Message>) {
        (self.holder, self.free_at) = (Some(cx.view().primary), cx.now() + self.wait());
    }

    /// It may have made a grant to any node just before it crashed.
    pub(crate) fn restart(&mut self, cx: &Context<Message>) {
        (self.holder, self.free_at) = (None, cx.now() + self.wait());
    }

    fn may_grant(&self, node: Node, now: Time) -> bool {
        self.holder == Some(node) || now >= self.free_at
    }

    /// Begins a renewal, if it may. Returns the time until the next try.
    pub(crate) fn ask_for_clock(&self, cx: &mut Context<Message>) -> Time {
        let primary = cx.view().primary;
        if !self.may_grant(primary, cx.now()) {
            return self.period().min(self.free_at - cx.now());
        }
        cx.read_clock(primary);
        self.period()
    }

    /// The reading is from before now, so the grant ends within a lease from now.
    pub(crate) fn grant(&mut self, node: Node, reading: Time, cx: &mut Context<Message>) {
        if node == cx.view().primary && self.may_grant(node, cx.now()) {
            if self.holder.replace(node) != Some(node) {
                cx.log("grant");
            }
            self.free_at = cx.now() + self.wait();
            cx.grant_lease(node, reading + self.length);
        }
    }
}
