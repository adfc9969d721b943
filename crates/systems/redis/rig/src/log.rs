//! Who was promoted and demoted when, as the servers' logs tell it.

use std::collections::BTreeMap;

use failsim_core::{Epoch, Node, View};
use failsim_drill::{Demotion, Log, LogLine, Promotion, RoleChanges};

/// One Sentinel's attempt at a failover.
struct Attempt<'a> {
    leader: &'a str,
    epoch: Epoch,
    began: i64,
    /// The replica that it selected, and when.
    chosen: Option<(Node, i64)>,
    /// When that replica became a primary.
    obeyed: Option<i64>,
    /// When the leader saw that.
    announced: Option<i64>,
}

pub(crate) fn role_changes(log: &Log) -> RoleChanges {
    let (mut attempts, mut demotions) = (Vec::<Attempt>::new(), Vec::new());
    let mut epochs = BTreeMap::<&str, Epoch>::new();
    for &LogLine { at, ref author, ref text } in &log.lines {
        let after = |event| Some(text.split_once(event)?.1);
        let mut own = attempts.iter_mut().rev().filter(|attempt| attempt.leader == author);
        if let Some(epoch) = after(" +new-epoch ").and_then(|epoch| epoch.parse().ok()) {
            epochs.insert(author, epoch);
        } else if text.contains(" +try-failover ") {
            attempts.push(Attempt {
                leader: author,
                epoch: epochs.get(author.as_str()).copied().unwrap_or(0),
                began: at,
                chosen: None,
                obeyed: None,
                announced: None,
            });
        } else if let Some(node) = after(" +selected-slave slave ").and_then(node_named) {
            own.next().into_iter().for_each(|attempt| attempt.chosen = Some((node, at)));
        } else if text.contains(" +promoted-slave ") {
            own.next().into_iter().for_each(|attempt| attempt.announced = Some(at));
        } else if let Some(request) = after(" MODE enabled (user request") {
            let is_cause = |attempt: &&mut Attempt| {
                attempt.chosen.map(|(node, _)| node) == node_named(author)
                    && request.contains(&format!(" addr={}:", attempt.leader))
            };
            let cause = attempts.iter_mut().rev().find(is_cause);
            cause.into_iter().for_each(|attempt| attempt.obeyed = Some(at));
        } else if after(" REPLICAOF ").is_some_and(|order| order.contains(" enabled")) {
            demotions.extend(node_named(author).map(|node| Demotion { node, at }));
        }
    }
    let mut promotions: Vec<_> = attempts.iter().filter_map(Attempt::promotion).collect();
    promotions.sort_by_key(|promotion| promotion.at);
    RoleChanges { promotions, demotions }
}

impl Attempt<'_> {
    fn promotion(&self) -> Option<Promotion> {
        let Attempt { epoch, began, announced, .. } = *self;
        let (primary, chosen_at) = self.chosen?;
        // A node that is a primary already logs nothing.
        let at = self.obeyed.or(announced.map(|_| chosen_at))?;
        Some(Promotion { view: View { epoch, primary }, began, at, announced })
    }
}

/// The node whose name `text` starts with.
fn node_named(text: &str) -> Option<Node> {
    let number: u8 = text.strip_prefix("node-")?.split(':').next()?.parse().ok()?;
    number.checked_sub(1).map(Node)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As Redis 7.0 writes them: watcher-2 stands at 5, and node-3 is promoted at 6.
    const FAILOVER: [(i64, &str, &str); 6] = [
        (5, "watcher-2", "# +new-epoch 1"),
        (5, "watcher-2", "# +try-failover master drill node-1 4000"),
        (5, "watcher-2", "# +selected-slave slave node-3:4000 node-3 4000 @ drill node-1 4000"),
        (
            6,
            "node-3",
            "* MASTER MODE enabled (user request from 'id=8 addr=watcher-2:40815 fd=15')",
        ),
        (7, "watcher-2", "# +promoted-slave slave node-3:4000 node-3 4000 @ drill node-1 4000"),
        (
            8,
            "node-1",
            "* REPLICAOF node-3:4000 enabled (user request from 'id=9 addr=watcher-1:4')",
        ),
    ];
    const PROMOTION: Promotion = Promotion {
        view: View { epoch: 1, primary: Node(2) },
        began: 5,
        at: 6,
        announced: Some(7),
    };

    fn read(lines: &[(i64, &str, &str)]) -> RoleChanges {
        let line = |&(at, author, text): &(i64, &str, &str)| LogLine {
            at,
            author: author.into(),
            text: format!("627:X 01 Jan 2027 07:55:56.061 {text}"),
        };
        role_changes(&Log { lines: lines.iter().map(line).collect() })
    }

    #[test]
    fn a_failover_promotes_one_node_and_demotes_another() {
        let demotions = vec![Demotion { node: Node(0), at: 8 }];
        assert_eq!(read(&FAILOVER), RoleChanges { promotions: vec![PROMOTION], demotions });
    }

    #[test]
    fn to_select_a_replica_is_no_promotion_yet() {
        assert_eq!(read(&FAILOVER[..3]), RoleChanges::default());
    }

    #[test]
    fn a_second_leader_promotes_a_node_that_is_a_primary_already() {
        let again = [
            (9, "watcher-3", "# +new-epoch 2"),
            (9, "watcher-3", FAILOVER[1].2),
            (9, "watcher-3", FAILOVER[2].2),
            (10, "watcher-3", FAILOVER[4].2),
        ];
        let view = View { epoch: 2, primary: Node(2) };
        let second = Promotion { view, began: 9, at: 9, announced: Some(10) };
        let promotions = read(&[&FAILOVER[..4], &again].concat()).promotions;
        assert_eq!(promotions, [Promotion { announced: None, ..PROMOTION }, second]);
    }
}
