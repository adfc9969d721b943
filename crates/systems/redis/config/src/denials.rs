//! Writes what the barriers between processes come to, as keys of a scenario.

use std::collections::BTreeMap;

use toml::{Table, Value};

use crate::access::{Access, Request};
use crate::deployment::Deployment;
use crate::document::{Document, Entry};
use crate::member::Member;

const SOURCE: &str = "see the conflicts above";

/// `cluster.can_follow` for a node that every other refuses, and `cluster.refusals` for the rest.
pub(crate) fn write_refusals(deployment: &Deployment, access: &Access, out: &mut Document) {
    let others = |node| deployment.all_nodes().filter(move |&other| other != node);
    let has_source = |node| {
        deployment.nodes.len() == 1 || others(node).any(|primary| access.can_follow(node, primary))
    };
    if !deployment.all_nodes().all(has_source) {
        out.list(
            "can_follow",
            deployment.all_nodes().map(|node| entry(has_source(node))).collect(),
        );
    }
    let refusal = |primary: Member| {
        let refused =
            others(primary).filter(|&node| has_source(node) && !access.can_follow(node, primary));
        let refused = names(refused);
        (!refused.is_empty())
            .then(|| table([("by", primary.to_string().into()), ("replicas", refused.into())]))
    };
    out.lines("refusals", deployment.all_nodes().filter_map(refusal).map(entry).collect());
}

/// `elector.locked_out` and `elector.reconfiguration_fails` where all nodes agree, and
/// `elector.denied` for the rest.
pub(crate) fn write_denials(deployment: &Deployment, access: &Access, out: &mut Document) {
    let is_locked_out =
        |sentinel| deployment.all_nodes().all(|node| access.locks_out(sentinel, node));
    let is_disobeyed = |sentinel| {
        deployment.all_nodes().all(|node| access.denied(sentinel, node) == [Request::Reconfigure])
    };
    let mut flag = |key, holds: &dyn Fn(Member) -> bool| {
        if deployment.all_sentinels().any(holds) {
            out.each(
                key,
                deployment.all_sentinels().map(|sentinel| entry(holds(sentinel))).collect(),
            );
        }
    };
    flag("reconfiguration_fails", &is_disobeyed);
    flag("locked_out", &is_locked_out);
    flag("shared_id", &|sentinel| deployment.shares_id(&deployment.sentinels[sentinel.index()]));

    let is_flagged: Vec<_> =
        deployment.all_sentinels().map(|one| is_locked_out(one) || is_disobeyed(one)).collect();
    let mut tables = Vec::new();
    for target in deployment.members() {
        let mut by_requests = BTreeMap::<_, Vec<_>>::new();
        for sentinel in deployment.all_sentinels().filter(|&sentinel| sentinel != target) {
            let requests = access.denied(sentinel, target);
            let is_told = is_flagged[sentinel.index()]
                && !target.is_sentinel()
                && requests != [Request::Discovery];
            if !requests.is_empty() && !is_told {
                by_requests.entry(requests).or_default().push(sentinel);
            }
        }
        for (requests, sentinels) in by_requests {
            let requests: Vec<_> =
                requests.iter().map(|request| format!("{request:?}").to_lowercase()).collect();
            let (by, to) = (target.to_string().into(), names(sentinels.into_iter()).into());
            tables.push(entry(table([("by", by), ("to", to), ("requests", requests.into())])));
        }
    }
    out.lines("denied", tables);
}

fn names(members: impl Iterator<Item = Member>) -> Vec<String> {
    members.map(|member| member.to_string()).collect()
}

fn table<const N: usize>(fields: [(&str, Value); N]) -> Table {
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn entry(value: impl Into<Value>) -> Entry {
    Entry { value: value.into(), source: SOURCE.to_owned() }
}
