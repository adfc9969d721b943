//! One client: where it writes, and how it finds another primary.

use super::server::Server;
use super::settings::{ClientKind, ClientSettings};
use super::stream::{Flow, Stream};
use crate::command::View;
use crate::ids::{Client, Id, Process};
use crate::network::{Life, Path};
use crate::random::Rng;
use crate::scene::Scene;
use crate::time::{Beat, Time};

/// Why a client's writes are not acknowledged, from the least telling reason to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Refusal {
    ClientDown,
    Unreachable,
    TooSlow,
    Replica,
    Loading,
    NoQuorum,
    Guarded,
}

impl Refusal {
    /// The rule by which a running primary refuses, if this is one.
    pub(super) fn rule(self) -> Option<&'static str> {
        (self >= Refusal::Loading).then(|| self.reason())
    }

    pub(super) fn reason(self) -> &'static str {
        match self {
            Refusal::ClientDown => "it is not running",
            Refusal::Unreachable => "its node does not answer",
            Refusal::TooSlow => "the primary's answers take longer than the clients' timeout",
            Refusal::Replica => "its node is a replica",
            Refusal::Loading => "the promoted standby is still loading",
            Refusal::NoQuorum => "the write quorum: too few nodes follow the primary",
            Refusal::Guarded => "the write guard: the primary has too few replicas in touch",
        }
    }
}

pub(super) struct Writer {
    me: Process,
    kind: ClientKind,
    timeout: Time,
    refresh: Beat,
    pub(super) view: View,
    stream: Stream,
    /// Whether it is asking the watchers for the primary.
    is_searching: bool,
    /// When it hears of a newer primary that some watcher already names.
    hears_at: Time,
    /// How long its writes take to be acknowledged, or why they are not.
    pub(super) service: Result<Time, Refusal>,
}

impl Writer {
    pub(super) fn settled(id: Client, settings: &ClientSettings, rng: &mut Rng) -> Writer {
        Writer {
            me: id.into(),
            kind: settings.kind,
            timeout: settings.timeout,
            refresh: rng.beat(settings.refresh),
            view: View::default(),
            stream: Stream::connected(settings.timeout, 0),
            is_searching: false,
            hears_at: Time::NEVER,
            service: Ok(Time::ZERO),
        }
    }

    /// Moves the client on to the present. Returns when it next changes by itself.
    pub(super) fn update(&mut self, now: Time, servers: &[Server], scene: &Scene) -> Time {
        let life = scene.network.life(self.me);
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
            if let Some((view, _)) = self.news(scene) {
                if view.primary != self.view.primary {
                    self.stream = Stream::connecting(self.timeout);
                }
                self.view = view;
            }
        }
        let was_asking = self.is_asking();
        self.service = self.write(now, &servers[self.view.primary.index()], scene);
        if !self.is_asking() {
            self.hears_at = Time::NEVER;
        } else if self.hears_at == Time::NEVER
            && let Some((_, round_trip)) = self.news(scene)
        {
            self.hears_at = if was_asking { self.refresh.next(now) } else { now } + round_trip;
        }
        self.hears_at.min(self.stream.due)
    }

    fn is_asking(&self) -> bool {
        self.kind == ClientKind::Following || self.is_searching
    }

    fn write(&mut self, now: Time, server: &Server, scene: &Scene) -> Result<Time, Refusal> {
        let path = scene.network.path(self.me, server.id.into());
        let mut flow = self.stream.poll(now, path, server.client_session, scene.network.wheel);
        if flow == Flow::Broken {
            self.is_searching |= self.kind == ClientKind::Reconnecting;
            flow = self.stream.poll(now, path, server.client_session, scene.network.wheel);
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
        self.is_searching = !server.is_primary();
        let latency = there + back + server.quorum_wait.unwrap_or_default();
        server
            .refusal()
            .or((latency > self.timeout).then_some(Refusal::TooSlow))
            .map_or(Ok(latency), Err)
    }

    /// The newest view that it could hear of, with the time that asking takes, if that is news.
    /// A client that is getting nowhere also takes an older view than its own, if no watcher in
    /// reach has a newer.
    fn news(&self, scene: &Scene) -> Option<(View, Time)> {
        let is_lost = matches!(self.service, Err(Refusal::Replica | Refusal::Unreachable));
        let is_news = |view: View| view > self.view || is_lost && view < self.view;
        let watchers = scene.network.running_watchers().iter();
        watchers.clone().find(|&watcher| is_news(scene.view(watcher)))?;
        let answers =
            watchers.filter_map(|watcher| match scene.network.path(self.me, watcher.into()) {
                Path::Open { there, back } => Some((scene.view(watcher), there + back)),
                _ => None,
            });
        answers
            .max_by_key(|&(view, round_trip)| (view, std::cmp::Reverse(round_trip)))
            .filter(|&(view, _)| is_news(view))
    }
}
