//! A client that has a list of all nodes, and tries them in order until one is a primary.

use std::rc::Rc;

use failsim_core::{Life, Node, Time};

use super::{RealClient, Sent};
use crate::trials::link::Link;

impl RealClient {
    pub(super) async fn keep_trying_hosts(self: Rc<Self>) {
        let (mut node, (mut schedule, mut link)) = (Node::default(), self.begin().await);
        loop {
            let sent = self.send_due(node, &mut link, &mut schedule).await;
            if matches!(sent, Sent::Broken | Sent::Answered { by_replica: true }) {
                (node, link) = find_primary(&self).await;
                self.note_move(node);
                schedule.take_due(self.testbed.now(), Time::ZERO);
            }
        }
    }
}

async fn find_primary(client: &RealClient) -> (Node, Link) {
    let (testbed, settings) = (&client.testbed, &client.settings);
    loop {
        for node in testbed.nodes().filter(|_| testbed.life(client.id) == Life::Running) {
            let mut link = client.link_within(settings.connect_timeout, node.into());
            if link.request(async |node| node.is_writable().await).await == Some(true) {
                return (node, link.with_timeout(settings.timeout));
            }
        }
        testbed.sleep_until(testbed.now() + settings.refresh).await;
    }
}
