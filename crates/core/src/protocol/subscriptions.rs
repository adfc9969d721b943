//! Messages that a node passes from one watcher to all that subscribe to it.

use super::packet::Connection;
use crate::ids::{Set, Watcher};

/// One watcher's subscription to one node.
pub(super) struct Subscription<M> {
    pub(super) watcher: Watcher,
    pub(super) connection: Connection,
    /// The latest message, and the authors from whom it has been passed on.
    latest: Option<M>,
    authors: Set<Watcher>,
}

impl<M: Clone + PartialEq> Subscription<M> {
    pub(super) fn new(watcher: Watcher, connection: Connection) -> Self {
        Subscription { watcher, connection, latest: None, authors: Set::EMPTY }
    }

    /// Notes a published message, and says whether to pass it on.
    ///
    /// A repeat goes back to its author alone. The others have it already, and sending it again
    /// would cost the square of the number of watchers for every node.
    pub(super) fn wants(&mut self, author: Watcher, message: &M) -> bool {
        if self.latest.as_ref() != Some(message) {
            (self.latest, self.authors) = (Some(message.clone()), Set::EMPTY);
        }
        let is_wanted = !self.authors.contains(author) || self.watcher == author;
        self.authors.insert(author);
        is_wanted
    }
}
