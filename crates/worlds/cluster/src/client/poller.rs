//! The simple kinds of client, which ask all watchers at once, and go on asking while they connect.

use failsim_core::{Life, PeriodicTimer, Rng, Time, View};

use super::surroundings::Surroundings;
use crate::client_settings::{ClientKind, ClientSettings};
use crate::refusal::Refusal;
use crate::stream::{Flow, Stream};

pub(super) struct Poller {
    kind: ClientKind,
    timeout: Time,
    refresh: PeriodicTimer,
    view: View,
    stream: Stream,
    /// Whether it is asking the watchers for the primary.
    is_searching: bool,
    /// When it hears of a newer primary that some watcher already names.
    hears_at: Time,
}

impl Poller {
    pub(super) fn connected(settings: &ClientSettings, rng: &mut Rng) -> Poller {
        Poller {
            kind: settings.kind,
            timeout: settings.timeout,
            refresh: rng.timer(settings.refresh),
            view: View::default(),
            stream: Stream::connected(settings.timeout, 0),
            is_searching: false,
            hears_at: Time::NEVER,
        }
    }

    /// Its process is paused or dead.
    pub(super) fn halt(&mut self, life: Life) {
        if !life.is_alive() {
            self.stream = Stream::connecting(self.timeout);
            self.is_searching = self.kind != ClientKind::Pinned;
        }
        self.hears_at = Time::NEVER;
    }

    /// Its view and its service, given that `before`, and when it next changes by itself.
    pub(super) fn update(
        &mut self,
        before: Result<Time, Refusal>,
        around: &Surroundings,
    ) -> (View, Result<Time, Refusal>, Time) {
        let now = around.now;
        if self.hears_at <= now {
            self.hears_at = Time::NEVER;
            if let Some((view, _)) = self.news(before, around) {
                if view.primary != self.view.primary {
                    self.stream = Stream::connecting(self.timeout);
                }
                self.view = view;
            }
        }
        let was_asking = self.is_asking();
        let service = self.write(around);
        if !self.is_asking() {
            self.hears_at = Time::NEVER;
        } else if self.hears_at == Time::NEVER
            && let Some((_, round_trip)) = self.news(service, around)
        {
            self.hears_at = if was_asking { self.refresh.next(now) } else { now } + round_trip;
        }
        (self.view, service, self.hears_at.min(self.stream.due))
    }

    fn is_asking(&self) -> bool {
        self.kind == ClientKind::Following || self.is_searching
    }

    fn write(&mut self, around: &Surroundings) -> Result<Time, Refusal> {
        let (node, path) = (self.view.primary, around.write_path(self.view.primary));
        let mut flow = around.poll(&mut self.stream, node, path);
        if flow == Flow::Broken {
            self.is_searching |= self.kind == ClientKind::Reconnecting;
            flow = around.poll(&mut self.stream, node, path);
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
        self.is_searching = !around.node(node).is_primary();
        around.write(node, there + back, self.timeout)
    }

    /// The newest view that it could hear of, with the time that asking takes, if that is news.
    /// A client that is getting nowhere also takes an older view than its own, if no watcher in
    /// reach has a newer.
    fn news(&self, service: Result<Time, Refusal>, around: &Surroundings) -> Option<(View, Time)> {
        let is_lost = matches!(service, Err(Refusal::Replica | Refusal::Unreachable));
        let is_news = |view: View| view > self.view || is_lost && view < self.view;
        let (knowledge, watchers) = (&around.sim.knowledge, around.sim.network.running_watchers());
        watchers.iter().find(|&watcher| is_news(knowledge.view(watcher)))?;
        let answer = |watcher| Some((knowledge.view(watcher), around.round_trip(watcher)?));
        (watchers.iter().filter_map(answer))
            .max_by_key(|&(view, round_trip)| (view, std::cmp::Reverse(round_trip)))
            .filter(|&(view, _)| is_news(view))
    }
}
