//! How a library hears of a switch without asking.

use failsim_core::{Id, Path, Time, View, Watcher};

use super::lookup::WatcherList;
use super::surroundings::Surroundings;
use crate::client_settings::{ClientSettings, Listens, Lookup};

pub(super) struct Subscription {
    /// The watcher that it listens to, if it listens to only one.
    source: Watcher,
    silent_since: Option<Time>,
    /// For each watcher, the last announcement that was heard or missed.
    past: Vec<View>,
    /// The newest view that it has heard of.
    pub(super) newest: View,
    /// When it changes by itself.
    pub(super) due: Time,
}

impl Subscription {
    pub(super) fn new(source: Watcher, watchers: usize) -> Subscription {
        let (past, newest) = (vec![View::default(); watchers], View::default());
        Subscription { source, silent_since: None, past, newest, due: Time::NEVER }
    }

    /// Listens to this watcher from now on, and learns what it has last announced.
    pub(super) fn turn_to(&mut self, source: Watcher) {
        if std::mem::replace(&mut self.source, source) != source {
            (self.past[source.index()], self.silent_since) = (View::default(), None);
        }
    }

    /// The newest announcement that is on its way since the last call, and when it arrives.
    pub(super) fn news(
        &mut self,
        list: &WatcherList,
        settings: &ClientSettings,
        around: &Surroundings,
    ) -> Option<(View, Time)> {
        self.due = Time::NEVER;
        match settings.listens {
            Listens::Nobody => return None,
            Listens::One => self.replace_lost_source(list, settings.listen_timeout, around),
            Listens::All => {}
        }
        let mut news = None;
        for (index, past) in self.past.iter_mut().enumerate() {
            let watcher = Watcher::from_index(index);
            let view = around.sim.knowledge.announced(watcher);
            if view != *past
                && (settings.listens == Listens::All || watcher == self.source)
                && let Path::Open { back, .. } = around.path(watcher)
            {
                // A library that goes by what it hears knows a repetition when it hears one.
                if settings.lookup != Lookup::None || view > self.newest {
                    news = news.max(Some((view, around.now + back)));
                }
                (*past, self.newest) = (view, self.newest.max(view));
            }
        }
        news
    }

    /// A library that watches its subscription at all notices a reset at once.
    fn replace_lost_source(&mut self, list: &WatcherList, timeout: Time, around: &Surroundings) {
        let path = around.path(self.source);
        self.silent_since = (path == Path::Silent).then(|| self.silent_since.unwrap_or(around.now));
        let noticed = match path {
            Path::Refused if timeout < Time::NEVER => around.now,
            _ => self.silent_since.map_or(Time::NEVER, |since| since + timeout),
        };
        if noticed > around.now {
            self.due = noticed;
        } else if let Some(other) = list.in_reach(around).next() {
            self.turn_to(other);
        }
    }
}
