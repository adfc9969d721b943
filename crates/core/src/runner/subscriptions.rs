//! Messages that a node passes from one watcher to all that subscribe to it.

use std::fmt::Debug;

use super::Connection;
use super::post::{Body, Packet, Post};
use crate::ids::{Node, Process, Set, Watcher};
use crate::scene::Scene;

pub(super) struct Subscriber<M> {
    watcher: Watcher,
    connection: Connection,
    /// The latest message, and the authors from whom it has been passed on.
    latest: Option<M>,
    authors: Set<Watcher>,
}

impl<M: Clone + Debug + PartialEq> Post<M> {
    pub(super) fn subscribe(&mut self, connection: Connection) {
        let Some((Process::Watcher(watcher), Process::Node(node))) = self.ends(connection) else {
            return;
        };
        let subscribers = &mut self.subscribers[node];
        subscribers.retain(|subscriber| subscriber.watcher != watcher);
        subscribers.push(Subscriber { watcher, connection, latest: None, authors: Set::EMPTY });
    }

    /// A repeat goes back to its author alone. The others have it already, and sending it again
    /// would cost the square of the number of watchers for every node.
    pub(super) fn relay(&mut self, node: Node, author: Watcher, message: &M, scene: &mut Scene) {
        for index in 0..self.subscribers[node].len() {
            let subscriber = &mut self.subscribers[node][index];
            if subscriber.latest.as_ref() != Some(message) {
                (subscriber.latest, subscriber.authors) = (Some(message.clone()), Set::EMPTY);
            }
            let is_wanted = !subscriber.authors.contains(author) || subscriber.watcher == author;
            subscriber.authors.insert(author);
            let (from, to, connection) =
                (node.into(), subscriber.watcher.into(), subscriber.connection);
            if is_wanted && self.reaches(connection, from) {
                let body = Body::Message(author, message.clone());
                self.send(Packet::new(from, to, Some(connection), body), scene);
            }
        }
    }
}
