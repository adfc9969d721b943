//! What a run came to, in a few sentences.

use std::cmp::Reverse;

use failsim_check::first_overlap;
use failsim_core::{
    Cause, Client, Event, Id, IdleFault, Loss, Node, Outcome, Reconciled, WriteTotals,
};
use failsim_report::{counted, listed, separated};

use crate::event::EventKind;
use crate::outage::Outage;
use crate::story::Story;
use crate::two_primaries::TwoPrimaries;

/// Up to this many of a kind are listed one by one.
const MOST_LISTED: usize = 4;

/// All of them in their own order if they are few, and else the greatest `few` by `size`.
pub(crate) fn greatest<T, S: Ord>(
    all: impl IntoIterator<Item = T>,
    few: usize,
    size: impl Fn(&T) -> S,
) -> Vec<T> {
    let mut all: Vec<_> = all.into_iter().enumerate().collect();
    all.sort_by_key(|(_, item)| Reverse(size(item)));
    all.truncate(if all.len() > MOST_LISTED { few } else { MOST_LISTED });
    all.sort_by_key(|(index, _)| *index);
    all.into_iter().map(|(_, item)| item).collect()
}

fn why(cause: Cause) -> &'static str {
    match cause {
        Cause::Unreplicated => "not yet on the replica that was promoted",
        Cause::Split => "acknowledged by a primary that had been deposed",
        Cause::Abandoned => "acknowledged by a primary that was given up for an older one",
        Cause::Wiped => "forgotten in a restart",
    }
}

impl Story {
    /// The verdict, and then the reasons for it.
    pub fn conclusion(&self) -> Vec<String> {
        let mut sentences = vec![self.verdict()];
        sentences.extend(self.disagreement());
        sentences.extend(self.broken_invariants());
        sentences.extend(self.blocking_rule());
        sentences.extend(self.other_outage());
        let splits = self.two_primaries();
        let longest = greatest(&splits, 1, |split| split.until - split.from);
        sentences.extend(longest.iter().map(|split| self.describe_two_primaries(split)));
        if longest.len() < splits.len() {
            let total = self.lanes.length(self.outcome.two_primaries);
            sentences.push(format!(
                "That was the longest of {} such stretches, {total} in all.",
                splits.len()
            ));
        }
        sentences.extend(self.overlapping_leases());
        sentences.extend(self.excess_drift.clone());
        let losses = greatest(self.losses(), 1, |loss| loss.count());
        sentences.extend(losses.iter().map(|loss| self.describe_loss(loss)));
        let merges =
            greatest(self.rejoins(), 1, |(.., w)| w.recovered + w.overwritten + w.conflicting);
        for &(node, at, writes) in &merges {
            let (at, actions) = (self.lanes.instant(at), reconciler_actions(writes));
            sentences.push(format!("When {node} rejoined at {at}, the reconciler {actions}."));
        }
        if let Some(totals) = self.outcome.write_totals {
            let rejoins = self.rejoins().count();
            if merges.len() < rejoins {
                let actions = reconciler_actions(totals.reconciled);
                sentences.push(format!(
                    "That was the largest of {rejoins} rejoins. In all, it {actions}."
                ));
            }
            let overwritten = merges.iter().map(|(.., writes)| writes.overwritten);
            let described: u64 = losses.iter().map(|loss| loss.count()).chain(overwritten).sum();
            sentences.extend((described < totals.lost()).then(|| losses_in_all(&totals)));
            sentences
                .extend(totals.emptied.then(|| "All data from before the run is gone too.".into()));
        }
        sentences.extend(self.warnings.iter().cloned());
        let idle = self.outcome.idle_faults.iter();
        sentences.extend(idle.map(|fault| {
            format!("{}: {}.", IdleFault::fate(fault.index, fault.reason), fault.reason)
        }));
        sentences
    }

    /// A client's longest outage, with the figure that every other command gives for it.
    fn describe_outage(&self, outage: &Outage) -> String {
        let (whose, length) = match outage.client {
            Some(client) => (
                format!(" {} client's", self.lanes.name(client)),
                self.outcome.clients[client.index()].longest_outage,
            ),
            None => (String::new(), outage.length()),
        };
        let has_more =
            self.outages.iter().filter(|other| other.client == outage.client).count() > 1;
        let how_long = match (outage.is_over, has_more) {
            (false, _) => "the rest of the run".into(),
            (true, false) => self.lanes.length(length),
            (true, true) => format!("up to {}", self.lanes.length(length)),
        };
        let why = if outage.is_client_down { " while it was down itself" } else { "" };
        format!("The{whose} writes stopped for {how_long}{why}")
    }

    /// What the verdict leaves out: another client that fared worse, or the lesson's own figure.
    fn other_outage(&self) -> Option<String> {
        let longest = self.longest_of(|_| true).filter(|_| self.outcome.recovered)?;
        if longest.client.is_none() {
            let lessons = self.outcome.outage.filter(|&outage| outage != longest.length())?;
            let length = self.lanes.length(lessons);
            return Some(format!("The lesson's outage, from the crash on, was {length}."));
        }
        let own = self.longest_of(Outage::is_applications).map(|own| (own.is_over, own.length()));
        (own != Some((longest.is_over, longest.length())))
            .then(|| self.describe_outage(longest) + ".")
    }

    fn verdict(&self) -> String {
        let Outcome {
            real_failovers: real, false_failovers: needless, write_totals: totals, ..
        } = &self.outcome;
        let mut promoted = self.journal.iter().filter_map(|(_, event)| match event {
            Event::Promoted { view } => Some(view.primary),
            _ => None,
        });
        let failovers = match (real + needless, needless) {
            (0, _) if promoted.clone().any(|node| node != Node::default()) => {
                "No failover was completed".into()
            }
            (0, _) if promoted.next().is_some() => {
                "No failover: the same node was promoted again".into()
            }
            (0, _) => "No failover".into(),
            (1, 0) => "A dead primary was replaced".into(),
            (1, _) => "A live primary was replaced".into(),
            (all, _) => format!("{all} failovers, {needless} of them of a live primary"),
        };
        let outage = match self.longest_of(Outage::is_applications) {
            _ if !self.outcome.recovered => {
                let open = self.outages.iter().filter(|outage| !outage.is_over);
                let last = open.map(|outage| outage.from).max().unwrap_or_default();
                format!("Writes never resumed after {}", self.lanes.instant(last))
            }
            Some(outage) => self.describe_outage(outage),
            None if self.outages.is_empty() => "Writes never stopped".into(),
            None => {
                format!("The {} client's writes never stopped", self.lanes.name(Client::default()))
            }
        };
        let loss = match totals.map(|totals| totals.lost()) {
            None => "the primary is dead, so the loss is still open".into(),
            Some(0) => "no acknowledged write was lost".into(),
            Some(1) => "1 acknowledged write was lost".into(),
            Some(lost) => format!("{} acknowledged writes were lost", separated(&lost)),
        };
        format!("{failovers}. {outage}, and {loss}.")
    }

    fn disagreement(&self) -> Option<String> {
        let breach = self.disagreement.as_ref()?;
        let win = self
            .entries
            .iter()
            .rfind(|entry| entry.kind == EventKind::Win && Some(entry.at) == breach.at);
        let hint = win.map(|win| format!(" --past {} shows what led to it.", win.number));
        let at = self.lanes.instant(breach.at?);
        Some(format!("Agreement broke at {at}: {}.{}", breach.detail, hint.unwrap_or_default()))
    }

    fn broken_invariants(&self) -> impl Iterator<Item = String> {
        self.journal.iter().filter_map(|(at, event)| {
            let Event::InvariantBroken { name } = event else { return None };
            Some(format!("The elector's invariant {name} broke at {}.", self.lanes.instant(*at)))
        })
    }

    fn blocking_rule(&self) -> Option<String> {
        let blocked = self.outcome.obstacle.map(|rule| format!("The rule that blocks it: {rule}."));
        blocked.or_else(|| {
            let outage = self.main_outage()?;
            let (rule, length) = (outage.rule?, self.lanes.length(outage.held_for));
            Some(format!("The rule that held the failover up: {rule}. It held for {length}."))
        })
    }

    fn describe_two_primaries(
        &self,
        &TwoPrimaries { nodes, from, until }: &TwoPrimaries,
    ) -> String {
        let nodes = listed(&nodes.iter().map(|node| node.to_string()).collect::<Vec<_>>());
        let (length, [from, until]) =
            (self.lanes.length(until - from), [from, until].map(|at| self.lanes.instant(at)));
        format!("For {length}, from {from} to {until}, {nodes} accepted writes at the same time.")
    }

    /// The lease that kept a primary writing until the first overlap ended.
    fn overlapping_leases(&self) -> Option<String> {
        let events = first_overlap(&self.journal).into_iter().map(|index| &self.journal[index]);
        let &(end, Event::Unwritable { node: old, .. }) = events.clone().next_back()? else {
            return None;
        };
        let grants = events.filter_map(|(at, event)| match *event {
            Event::Granted { node, .. } => Some((node, *at)),
            _ => None,
        });
        grants.clone().next()?;
        let last = grants.rev().find(|&(node, _)| node == old);
        let last = last.map(|(_, at)| format!(", last granted at {}", self.lanes.instant(at)));
        Some(format!(
            "By its own clock {old} still held the lease{}, and it stopped writing only at {}.",
            last.unwrap_or_default(),
            self.lanes.instant(end)
        ))
    }

    fn describe_loss(&self, loss: &Loss) -> String {
        let [first, last] = [loss.writes.start(), loss.writes.end()].map(separated);
        let (client, [from, until]) = (
            self.lanes.name(loss.client),
            [loss.from, loss.until].map(|at| self.lanes.instant(at)),
        );
        let which = if first == last {
            format!("number {first}, to {} at {from}", loss.node)
        } else {
            format!("numbers {first} to {last}, to {} from {from} to {until}", loss.node)
        };
        format!(
            "The {client} client lost {}, {}: {which}.",
            counted(&loss.count(), "write"),
            why(loss.cause)
        )
    }
}

fn losses_in_all(totals: &WriteTotals) -> String {
    let parts = [
        (totals.unreplicated, why(Cause::Unreplicated)),
        (totals.split, why(Cause::Split)),
        (totals.wiped, why(Cause::Wiped)),
        (totals.reconciled.overwritten, "overwritten by the reconciler"),
    ];
    let parts = parts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = parts.map(|(count, why)| format!("{} {why}", separated(count))).collect();
    format!("Lost in all: {}.", listed(&parts))
}

fn reconciler_actions(
    Reconciled { recovered, overwritten, undone, conflicting, resurrected_items }: Reconciled,
) -> String {
    let mut actions = format!(
        "recovered {}, overwrote {} and left {} in conflict",
        counted(&recovered, "write"),
        separated(&overwritten),
        separated(&conflicting)
    );
    if undone > 0 {
        actions += &format!(
            ". Of those overwritten, {undone} lost to an older version that they had seen"
        );
    }
    if resurrected_items > 0 {
        actions += &format!(
            ". Merging the siblings brings back {}",
            counted(&resurrected_items, "deleted item")
        );
    }
    actions
}
