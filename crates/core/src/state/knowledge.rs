//! What each watcher knows of the nodes. All protocols that run on one watcher share it.

use crate::command::{Epoch, Status, View};
use crate::ids::{Process, Set, Watcher};

/// What the watchers know. It survives their crashes.
pub struct Knowledge {
    pub(crate) views: Vec<View>,
    /// The highest epoch at which each watcher has seen a node sealed.
    pub(crate) seals: Vec<Epoch>,
    /// The process that each watcher has probed besides the primary.
    pub(crate) watched: Vec<Option<Process>>,
    /// What each node said of itself just before the run. The world fills it in.
    pub initial_statuses: Vec<Status>,
}

impl Knowledge {
    pub(super) fn new(watchers: usize) -> Knowledge {
        Knowledge {
            views: vec![View::default(); watchers],
            seals: vec![0; watchers],
            watched: vec![None; watchers],
            initial_statuses: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self) {
        self.views.fill(View::default());
        self.seals.fill(0);
        self.watched.fill(None);
    }

    /// Whom `watcher` takes for the primary, and names to clients.
    #[inline]
    pub fn view(&self, watcher: Watcher) -> View {
        self.views[watcher]
    }

    /// The newest view that any of these watchers has.
    pub fn newest_view(&self, watchers: Set<Watcher>) -> Option<View> {
        watchers.iter().map(|watcher| self.view(watcher)).max()
    }
}
