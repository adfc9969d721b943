//! Which node was the primary when. Times are microseconds after the scenario's start.

use failsim_core::{Node, View};

/// A failover that got as far as making a node a primary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Promotion {
    /// The node, and the epoch of the failover.
    pub view: View,
    /// When the failover began. It counts as real if the old primary was dead then.
    pub began: i64,
    /// When the node became a primary.
    pub at: i64,
    /// When a watcher first named it as the primary, if one did.
    pub announced: Option<i64>,
}

/// A node was made a replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demotion {
    /// Which node.
    pub node: Node,
    /// When.
    pub at: i64,
}

/// The changes of role in one trial, with times in microseconds after the scenario's start.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct RoleChanges {
    /// In order of time.
    pub promotions: Vec<Promotion>,
    /// In any order.
    pub demotions: Vec<Demotion>,
}

impl RoleChanges {
    /// The promotions up to some time that made another node the primary.
    pub(crate) fn failovers(&self, until: i64) -> Vec<Promotion> {
        let mut newest = View::default();
        let is_failover = |promotion: &Promotion| {
            let before = newest;
            newest = before.max(promotion.view);
            promotion.at <= until && promotion.view.primary != before.primary
        };
        self.promotions.iter().copied().filter(is_failover).collect()
    }

    /// The view in which `node` was a primary at some time, dead or alive, if it was one.
    pub(crate) fn view_as_primary(&self, node: Node, time: i64) -> Option<View> {
        let promoted = self.promotions.iter().rfind(|p| p.view.primary == node && p.at <= time);
        let first = (node == Node::default()).then_some((View::default(), i64::MIN));
        let (view, since) = promoted.map(|promotion| (promotion.view, promotion.at)).or(first)?;
        let ends_it =
            |demotion: &Demotion| demotion.node == node && (since..=time).contains(&demotion.at);
        (!self.demotions.iter().any(ends_it)).then_some(view)
    }

    /// Of these nodes, the primary of the highest epoch.
    pub(crate) fn primary(&self, nodes: impl Iterator<Item = Node>, time: i64) -> Option<Node> {
        nodes.filter_map(|node| self.view_as_primary(node, time)).max().map(|view| view.primary)
    }

    /// The newest primary that any watcher had named by some time.
    pub(crate) fn announced_primary(&self, time: i64) -> Node {
        let known = self.promotions.iter().filter(|p| p.announced.is_some_and(|at| at <= time));
        known.map(|promotion| promotion.view).max().unwrap_or_default().primary
    }
}
