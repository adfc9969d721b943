//! A client behind a load balancer, which runs on its host.

use failsim_core::{Life, Node, Rng, Set, Time, View};

use super::health::Health;
use super::surroundings::Surroundings;
use crate::client_settings::ClientSettings;
use crate::refusal::Refusal;
use crate::stream::{Flow, Stream};

pub(super) struct Balanced {
    settings: ClientSettings,
    checks: Vec<Health>,
    /// The node that it was last sent to.
    node: Node,
    /// None while no node is marked up.
    stream: Option<Stream>,
}

impl Balanced {
    pub(super) fn connected(settings: &ClientSettings, nodes: usize, rng: &mut Rng) -> Balanced {
        let check = |node| Health::new(node, rng.within(settings.check_interval), settings);
        Balanced {
            settings: settings.clone(),
            checks: Set::first(nodes).iter().map(check).collect(),
            node: Node::default(),
            stream: Some(Stream::connected(settings.timeout, 0)),
        }
    }

    /// Its process is paused or dead.
    pub(super) fn halt(&mut self, life: Life) {
        self.stream.take_if(|_| !life.is_alive());
    }

    /// Its view and its service, and when it next changes by itself.
    pub(super) fn update(&mut self, around: &Surroundings) -> (View, Result<Time, Refusal>, Time) {
        let checks = self.checks.iter_mut().map(|health| health.update(&self.settings, around));
        let due = checks.fold(Time::NEVER, Time::min);
        let is_down = !self.checks[self.node].is_up;
        self.stream.take_if(|it| is_down && (self.settings.closes_sessions || it.is_connecting()));
        // A connection that fails is made anew at once, and may be sent elsewhere.
        let mut service = self.write(around);
        if self.stream.is_none() && self.turn_to_a_node() {
            service = self.write(around);
        }
        (around.view_of(self.node), service, due.min(self.stream.map_or(Time::NEVER, |it| it.due)))
    }

    /// Connections go to the nodes that are marked up, in turn.
    fn turn_to_a_node(&mut self) -> bool {
        let up =
            Set::<Node>::first(self.checks.len()).iter().filter(|&node| self.checks[node].is_up);
        let next = up.min_by_key(|&node| (node <= self.node, node));
        self.node = next.unwrap_or(self.node);
        self.stream = next.map(|_| Stream::connecting(self.settings.timeout));
        next.is_some()
    }

    fn write(&mut self, around: &Surroundings) -> Result<Time, Refusal> {
        let (node, Some(stream)) = (self.node, &mut self.stream) else {
            return Err(Refusal::NoneMarkedUp);
        };
        let was_connected = !stream.is_connecting();
        let (service, is_lost) = match around.poll(stream, node, around.write_path(node)) {
            Flow::Open { there, back } => {
                let service = around.write(node, there + back, self.settings.timeout);
                (service, service == Err(Refusal::Replica))
            }
            Flow::Stalled => (Err(Refusal::Unreachable), false),
            Flow::Refused | Flow::Broken => (Err(Refusal::Unreachable), true),
        };
        let is_broken = was_connected && stream.is_connecting();
        let is_elsewhere_better = |other: Node| {
            other != node && self.checks[other].is_up && around.node(other).is_primary()
        };
        let can_move = !self.checks[node].is_up
            || Set::first(self.checks.len()).iter().any(is_elsewhere_better);
        if is_broken || is_lost && can_move {
            self.stream = None;
            return Err(Refusal::NoneMarkedUp);
        }
        service
    }
}
