//! A client behind a load balancer, which checks the watcher of each node.

use std::rc::Rc;

use failsim_core::{Life, Node, Set, Time};
use tokio::sync::watch::{Receiver, Sender, channel};
use tokio::task::JoinSet;

use super::{RealClient, Sent};

impl RealClient {
    pub(super) fn start_behind_balancer(self: &Rc<Self>, tasks: &mut JoinSet<()>) {
        let (marks, marked_up) = channel(Set::only(Node::default()));
        for node in self.testbed.nodes() {
            tasks.spawn_local(keep_checking(self.clone(), node, marks.clone()));
        }
        let client = self.clone();
        tasks.spawn_local(async move { keep_writing(&client, marked_up).await.unwrap_or(()) });
    }
}

async fn keep_checking(client: Rc<RealClient>, node: Node, marks: Sender<Set<Node>>) {
    let (testbed, settings) = (&client.testbed, &client.settings);
    let mut link = client.link_within(settings.check_patience(), node.watcher().into());
    testbed.sleep_until(testbed.random_phase(settings.check_interval)).await;
    let mut against = 0;
    loop {
        if testbed.life(client.id) == Life::Running {
            let answer = link.request(async |watcher| watcher.is_writable().await).await;
            let (passes, is_up) = (answer == Some(true), marks.borrow().contains(node));
            against = if passes == is_up { 0 } else { against + 1 };
            if against >= if is_up { settings.fall } else { settings.rise } {
                against = 0;
                marks.send_modify(|up| up.set(node, passes));
                testbed.note(format!("{node} is marked {}", if passes { "up" } else { "down" }));
            }
        }
        testbed.sleep_until(testbed.now() + settings.check_interval).await;
    }
}

/// Ends only when the checks do.
async fn keep_writing(client: &RealClient, mut marked_up: Receiver<Set<Node>>) -> Option<()> {
    let (mut node, (mut schedule, mut link)) = (Node::default(), client.begin().await);
    loop {
        let heeds_marks = client.settings.closes_sessions || !link.is_open();
        tokio::select! {
            biased;
            _ = marked_up.wait_for(|up| !up.contains(node)), if heeds_marks => link.close(),
            sent = client.send_due(node, &mut link, &mut schedule) => {
                if matches!(sent, Sent::Nothing | Sent::Answered { by_replica: false }) {
                    continue;
                }
            }
        }
        // Connections go to the nodes that are marked up, in turn.
        let up = *marked_up.wait_for(|up| !up.is_empty()).await.ok()?;
        let next = up.iter().min_by_key(|&other| (other <= node, other))?;
        if next != node {
            (node, link) = (next, client.link_to(next));
            client.note_move(node);
        }
        schedule.take_due(client.testbed.now(), Time::ZERO);
    }
}
