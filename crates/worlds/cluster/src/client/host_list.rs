//! A client that has a list of all nodes, and tries them in order until one is a primary.

use failsim_core::{Id, Life, Node, Path, Retry, Time, View};

use super::dial::{Dial, Progress, SLOW_ATTEMPTS_PLAYED};
use super::surroundings::Surroundings;
use crate::client_settings::ClientSettings;
use crate::refusal::Refusal;
use crate::stream::{Flow, Stream};

pub(super) struct HostList {
    timeout: Time,
    connect_timeout: Time,
    /// The wait after it has tried every node in vain.
    pause: Time,
    node: Node,
    phase: Phase,
    /// When its present pass through the list began.
    began: Time,
    /// How many passes in a row have failed.
    failures: u32,
}

#[derive(Clone, Copy)]
enum Phase {
    Waiting {
        until: Time,
    },
    /// Passes that are bound to fail are left out. They would begin `period` apart.
    Idle {
        period: Time,
    },
    Connecting(Dial),
    Connected(Stream),
}

impl HostList {
    pub(super) fn connected(settings: &ClientSettings) -> HostList {
        let ClientSettings { timeout, connect_timeout, refresh: pause, .. } = *settings;
        let phase = Phase::Connected(Stream::connected(timeout, 0));
        HostList {
            timeout,
            connect_timeout,
            pause,
            node: Node::default(),
            phase,
            began: Time::ZERO,
            failures: 0,
        }
    }

    /// Its process is paused or dead.
    pub(super) fn halt(&mut self, life: Life, now: Time) {
        if !life.is_alive() {
            self.phase = Phase::Waiting { until: now };
        }
    }

    /// Its view and its service, and when it next changes by itself.
    pub(super) fn update(&mut self, around: &Surroundings) -> (View, Result<Time, Refusal>, Time) {
        loop {
            if let Some((service, due)) = self.step(around) {
                return (around.view_of(self.node), service, due);
            }
        }
    }

    /// Gives its service and when that next changes, or goes on to another phase.
    fn step(&mut self, around: &Surroundings) -> Option<(Result<Time, Refusal>, Time)> {
        let (now, node) = (around.now, self.node);
        let pending = |due| Some((Err(Refusal::Unreachable), due));
        match &mut self.phase {
            &mut Phase::Waiting { until } if until > now => return pending(until),
            Phase::Waiting { .. } => {
                self.began = now;
                self.dial(0, now);
            }
            Phase::Idle { .. } if is_hopeless(around) => return pending(Time::NEVER),
            &mut Phase::Idle { period } => {
                self.phase = Phase::Waiting { until: self.began + (now - self.began).ceil(period) }
            }
            Phase::Connecting(dial) => {
                let patience =
                    [Retry::Handshake.patience().min(self.connect_timeout), self.connect_timeout];
                match dial.poll(around.path(node), patience, around) {
                    Progress::Pending(due) => return pending(due),
                    Progress::Done(()) if takes_connections(node, around) => {
                        let session = around.node(node).client_session;
                        self.failures = 0;
                        self.phase = Phase::Connected(Stream::connected(self.timeout, session));
                    }
                    _ if node.index() + 1 < around.nodes.len() => self.dial(node.index() + 1, now),
                    _ => self.end_pass(around),
                }
            }
            Phase::Connected(stream) => match around.poll(stream, node, around.write_path(node)) {
                Flow::Open { there, back } if around.node(node).is_primary() => {
                    return Some((around.write(node, there + back, self.timeout), stream.due));
                }
                Flow::Stalled => return pending(stream.due),
                _ => self.phase = Phase::Waiting { until: now },
            },
        }
        None
    }

    fn dial(&mut self, index: usize, now: Time) {
        self.node = Node::from_index(index);
        self.phase = Phase::Connecting(Dial::begin(now, self.connect_timeout));
    }

    fn end_pass(&mut self, around: &Surroundings) {
        let (took, until) = (around.now - self.began, around.now + self.pause);
        self.failures += 1;
        let is_rhythm_known = took < self.pause || self.failures >= SLOW_ATTEMPTS_PLAYED;
        self.phase = match is_rhythm_known && is_hopeless(around) {
            true => Phase::Idle { period: took + self.pause },
            false => Phase::Waiting { until },
        };
    }
}

fn takes_connections(node: Node, around: &Surroundings) -> bool {
    around.node(node).is_primary() && !around.node(node).is_loading()
}

/// Whether no node that it can reach is a primary.
fn is_hopeless(around: &Surroundings) -> bool {
    let is_in_reach = |node: Node| matches!(around.path(node), Path::Open { .. });
    !around.nodes.iter().any(|node| is_in_reach(node.id) && takes_connections(node.id, around))
}
