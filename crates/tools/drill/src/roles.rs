//! Who was promoted and demoted when, as the servers' logs tell it.

use std::collections::BTreeMap;

use failsim_core::{Epoch, Node, View};

use crate::record::{Line, Log};

/// A failover that got as far as ordering a node to be the primary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Promotion {
    pub(crate) view: View,
    /// When its leader stood for election.
    pub(crate) began: i64,
    /// When the node obeyed.
    pub(crate) at: i64,
    /// When the leader saw that, and began to tell others.
    pub(crate) announced: Option<i64>,
}

/// One Sentinel's attempt at a failover.
struct Attempt<'a> {
    leader: &'a str,
    epoch: Epoch,
    began: i64,
    chosen: Option<(Node, i64)>,
    obeyed: Option<i64>,
    announced: Option<i64>,
}

/// The changes of role in one trial.
#[derive(Debug, Default)]
pub(crate) struct Roles {
    /// In order of time.
    pub(crate) promotions: Vec<Promotion>,
    demotions: Vec<(Node, i64)>,
}

impl Roles {
    pub(crate) fn read(log: &Log) -> Roles {
        let (mut attempts, mut demotions) = (Vec::<Attempt>::new(), Vec::new());
        let mut epochs = BTreeMap::<&str, Epoch>::new();
        for &Line { at, ref author, ref text } in &log.0 {
            let after = |event| Some(text.split_once(event)?.1);
            let mut own = attempts.iter_mut().rev().filter(|attempt| attempt.leader == author);
            if let Some(epoch) = after(" +new-epoch ").and_then(|epoch| epoch.parse().ok()) {
                epochs.insert(author, epoch);
            } else if text.contains(" +try-failover ") {
                let (epoch, began) = (epochs.get(author.as_str()).copied().unwrap_or(0), at);
                let (chosen, obeyed, announced) = Default::default();
                attempts.push(Attempt { leader: author, epoch, began, chosen, obeyed, announced });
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
                demotions.extend(node_named(author).map(|node| (node, at)));
            }
        }
        let mut promotions: Vec<_> = attempts.iter().filter_map(Attempt::promotion).collect();
        promotions.sort_by_key(|promotion| promotion.at);
        Roles { promotions, demotions }
    }

    /// The promotions up to some time that made another node the primary.
    pub(crate) fn failovers(&self, until: i64) -> Vec<Promotion> {
        let mut in_charge = View::default();
        let is_failover = |promotion: &Promotion| {
            let before = in_charge;
            in_charge = before.max(promotion.view);
            promotion.at <= until && promotion.view.primary != before.primary
        };
        self.promotions.iter().copied().filter(is_failover).collect()
    }

    /// The view in which `node` was a primary at some time, dead or alive, if it was one.
    pub(crate) fn reign(&self, node: Node, time: i64) -> Option<View> {
        let promoted = self.promotions.iter().rfind(|p| p.view.primary == node && p.at <= time);
        let first = (node == Node::default()).then_some((View::default(), i64::MIN));
        let (view, since) = promoted.map(|promotion| (promotion.view, promotion.at)).or(first)?;
        let ends_it =
            |&(demoted, at): &(Node, i64)| demoted == node && (since..=time).contains(&at);
        (!self.demotions.iter().any(ends_it)).then_some(view)
    }

    /// Of these nodes, the primary of the highest epoch.
    pub(crate) fn primary(&self, nodes: impl Iterator<Item = Node>, time: i64) -> Option<Node> {
        nodes.filter_map(|node| self.reign(node, time)).max().map(|view| view.primary)
    }

    /// The newest primary that any Sentinel named at some time.
    pub(crate) fn named(&self, time: i64) -> Node {
        let known = self.promotions.iter().filter(|p| p.announced.is_some_and(|at| at <= time));
        known.map(|promotion| promotion.view).max().unwrap_or_default().primary
    }
}

impl Attempt<'_> {
    fn promotion(&self) -> Option<Promotion> {
        let Attempt { epoch, began, announced, .. } = *self;
        let (primary, chosen_at) = self.chosen?;
        // A node that is a primary already obeys without a word.
        let at = self.obeyed.or(announced.map(|_| chosen_at))?;
        Some(Promotion { view: View { epoch, primary }, began, at, announced })
    }
}

/// The node whose name `text` starts with.
fn node_named(text: &str) -> Option<Node> {
    let number: u8 = text.strip_prefix("node-")?.split(':').next()?.parse().ok()?;
    number.checked_sub(1).map(Node)
}
