//! One client: where it writes, and how it finds another primary.

use failsim_core::{Client, Id, Life, Path, PeriodicTimer, Process, Rng, SimState, Time, View};

use crate::node::NodeState;
use crate::refusal::Refusal;
use crate::settings::{ClientKind, ClientSettings};
use crate::stream::{Flow, Stream};

pub(crate) struct ClientState {
    me: Process,
    kind: ClientKind,
    timeout: Time,
    refresh: PeriodicTimer,
    pub(crate) view: View,
    stream: Stream,
    /// Whether it is asking the watchers for the primary.
    is_searching: bool,
    /// When it hears of a newer primary that some watcher already names.
    hears_at: Time,
    /// How long its writes take to be acknowledged, or why they are not.
    pub(crate) service: Result<Time, Refusal>,
}

impl ClientState {
    /// A client that has been writing since before the run.
    pub(crate) fn connected(id: Client, settings: &ClientSettings, rng: &mut Rng) -> ClientState {
        ClientState {
            me: id.into(),
            kind: settings.kind,
            timeout: settings.timeout,
            refresh: rng.timer(settings.refresh),
            view: View::default(),
            stream: Stream::connected(settings.timeout, 0),
            is_searching: false,
            hears_at: Time::NEVER,
            service: Ok(Time::ZERO),
        }
    }

    /// Moves the client on to the present. Returns when it next changes by itself.
    pub(crate) fn update(&mut self, now: Time, nodes: &[NodeState], sim: &SimState) -> Time {
        let life = sim.network.life(self.me);
        if life != Life::Running {
            if !life.is_alive() {
                self.stream = Stream::connecting(self.timeout);
                self.is_searching = self.kind != ClientKind::Pinned;
            }
            (self.service, self.hears_at) = (Err(Refusal::ClientDown), Time::NEVER);
            return Time::NEVER;
        }
        if self.hears_at <= now {
            self.hears_at = Time::NEVER;
            if let Some((view, _)) = self.news(sim) {
                if view.primary != self.view.primary {
                    self.stream = Stream::connecting(self.timeout);
                }
                self.view = view;
            }
        }
        let was_asking = self.is_asking();
        self.service = self.write(now, &nodes[self.view.primary.index()], sim);
        if !self.is_asking() {
            self.hears_at = Time::NEVER;
        } else if self.hears_at == Time::NEVER
            && let Some((_, round_trip)) = self.news(sim)
        {
            self.hears_at = if was_asking { self.refresh.next(now) } else { now } + round_trip;
        }
        self.hears_at.min(self.stream.due)
    }

    fn is_asking(&self) -> bool {
        self.kind == ClientKind::Following || self.is_searching
    }

    fn write(&mut self, now: Time, node: &NodeState, sim: &SimState) -> Result<Time, Refusal> {
        let path = sim.network.write_path(self.me, node.id);
        let mut flow = self.stream.poll(now, path, node.client_session, sim.network.wheel);
        if flow == Flow::Broken {
            self.is_searching |= self.kind == ClientKind::Reconnecting;
            flow = self.stream.poll(now, path, node.client_session, sim.network.wheel);
        }
        let Flow::Open { there, back } = flow else {
            // A connection that never opens is as broken as one that was reset.
            self.is_searching |=
                self.kind == ClientKind::Reconnecting && self.stream.is_connecting();
            return Err(Refusal::Unreachable);
        };
        if there + back > self.timeout {
            self.is_searching |= self.kind == ClientKind::Reconnecting;
            return Err(Refusal::TooSlow);
        }
        self.is_searching = !node.is_primary();
        let latency = there + back + node.commit_wait.unwrap_or_default();
        node.refusal()
            .or((latency > self.timeout).then_some(Refusal::TooSlow))
            .map_or(Ok(latency), Err)
    }

    /// The newest view that it could hear of, with the time that asking takes, if that is news.
    /// A client that is getting nowhere also takes an older view than its own, if no watcher in
    /// reach has a newer.
    fn news(&self, sim: &SimState) -> Option<(View, Time)> {
        let is_lost = matches!(self.service, Err(Refusal::Replica | Refusal::Unreachable));
        let is_news = |view: View| view > self.view || is_lost && view < self.view;
        let watchers = sim.network.running_watchers().iter();
        watchers.clone().find(|&watcher| is_news(sim.knowledge.view(watcher)))?;
        let answers =
            watchers.filter_map(|watcher| match sim.network.path(self.me, watcher.into()) {
                Path::Open { there, back } => Some((sim.knowledge.view(watcher), there + back)),
                _ => None,
            });
        answers
            .max_by_key(|&(view, round_trip)| (view, std::cmp::Reverse(round_trip)))
            .filter(|&(view, _)| is_news(view))
    }
}
