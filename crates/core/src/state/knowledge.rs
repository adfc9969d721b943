//! What each watcher knows of the nodes. All protocols that run on one watcher share it.

use crate::command::{Epoch, Status, View};
use crate::ids::{Process, Set, Watcher};

/// What the watchers know. It survives their crashes.
pub struct Knowledge {
    pub(crate) watchers: Vec<Known>,
    /// The watchers that tell a load balancer that their own node is the primary.
    pub(crate) claimants: Set<Watcher>,
    /// What each node said of itself just before the run. The world fills it in.
    pub initial_statuses: Vec<Status>,
}

/// What one watcher knows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Known {
    pub(crate) view: View,
    /// The view that it has last told its subscribers of.
    pub(crate) announced: View,
    /// The highest epoch at which it has seen a node sealed.
    pub(crate) seal: Epoch,
    /// The epoch of its latest right to promote, if that has expired.
    pub(crate) expired: Option<Epoch>,
    /// The process that it has probed besides the primary.
    pub(crate) watched: Option<Process>,
}

impl Knowledge {
    pub(super) fn new(watchers: usize) -> Knowledge {
        Knowledge {
            watchers: vec![Known::default(); watchers],
            claimants: Set::EMPTY,
            initial_statuses: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self) {
        self.watchers.fill(Known::default());
        self.claimants = Set::only(View::default().primary.watcher());
    }

    /// Whether a watcher that supervises [claims](crate::Context::claim) that its node is the primary.
    pub fn claims(&self, watcher: Watcher) -> bool {
        self.claimants.contains(watcher)
    }

    /// Whom `watcher` takes for the primary, and names to clients.
    #[inline]
    pub fn view(&self, watcher: Watcher) -> View {
        self.watchers[watcher].view
    }

    /// The view that `watcher` has last announced to the clients that listen to it.
    #[inline]
    pub fn announced(&self, watcher: Watcher) -> View {
        self.watchers[watcher].announced
    }

    /// The newest view that any of these watchers has.
    pub fn newest_view(&self, watchers: Set<Watcher>) -> Option<View> {
        watchers.iter().map(|watcher| self.view(watcher)).max()
    }
}
