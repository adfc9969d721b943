//! The REST API: what a Patroni asks of its peers, and what it answers.

use failsim_core::{Connection, Node, Set, Time};

use crate::agent::{Agent, State};
use crate::http::{Failure, Timeouts};
use crate::io::Effect;
use crate::message::{Call, MemberStatus, Message, Reply};
use crate::timings::REST_CALL;

const TIMEOUT: Time = Time::secs(2);

impl Agent {
    /// Calls all `members` at once, and waits for every one.
    pub(super) async fn call_all(
        &self,
        members: Set<Node>,
        call: Call,
    ) -> Vec<(Node, Result<Message, Failure>)> {
        let timeouts = Timeouts { connect: TIMEOUT, total: TIMEOUT };
        let send = |node: Node| {
            (node, self.send(node.watcher().into(), None, Message::Call(call), timeouts))
        };
        let mut outcomes = Vec::new();
        for (member, pending) in members.iter().map(send).collect::<Vec<_>>() {
            let outcome = self.answer(pending).await.map(|(message, connection)| {
                self.emit(Effect::Close(connection));
                message
            });
            outcomes.push((member, outcome));
        }
        outcomes
    }

    /// `fetch_nodes_statuses`: those of `members` whose PostgreSQL answers.
    pub(super) async fn statuses(&self, members: Set<Node>) -> Vec<(Node, MemberStatus)> {
        let replies = self.call_all(members - Set::only(self.me), Call::Status).await.into_iter();
        let status = |(member, reply)| match reply {
            Ok(Message::Reply(Reply::Status(status))) => Some((member, status)),
            _ => None,
        };
        replies.filter_map(status).collect()
    }

    async fn reply_to(&self, call: Call) -> Reply {
        self.sleep(REST_CALL + self.with(|state| state.io.rng.within(REST_CALL))).await;
        let accepts = match call {
            _ if !self.with(|state| state.ha.is_serving) => false,
            Call::Status => return self.status().await,
            Call::Failsafe(leader) => self.with(|State { ha, io, .. }| {
                if !ha.has_primary {
                    ha.failsafe_leader = Some((leader, io.now + self.options.ttl));
                }
                !ha.has_primary
            }),
            Call::Switchover => true,
        };
        if accepts { Reply::Accepted } else { Reply::Declined }
    }

    async fn status(&self) -> Reply {
        let node = self.query().await;
        if !node.life.is_alive() || node.is_starting || node.is_stopping || !node.has_data {
            return Reply::Declined;
        }
        let (is_primary, position, timeline) = (node.is_primary, node.position, node.data_epoch);
        Reply::Status(MemberStatus { is_primary, position, timeline })
    }

    /// Answers a call on a thread of its own, so also while the loop is stuck.
    /// One that is exiting still listens, but leaves each call waiting until its process has ended.
    pub(crate) fn serve(&self, connection: Connection, call: Call) {
        if self.with(|State { ha, .. }| ha.is_exiting && !ha.is_serving) {
            return;
        }
        self.spawn(|agent| async move {
            let reply = agent.reply_to(call).await;
            agent.emit(Effect::Reply(connection, Message::Reply(reply)));
            if (call, reply) == (Call::Switchover, Reply::Accepted) {
                agent.request_switchover().await;
            }
        });
    }
}
