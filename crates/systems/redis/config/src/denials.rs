//! Writes what the barriers between processes come to, as keys of a scenario.

use std::collections::BTreeMap;

use failsim_cluster::{RefusalSettings, keys as cluster};
use failsim_core::Key;
use failsim_elector_sentinel::{Denial, Request, keys as elector};
use failsim_system::{Entry, ScenarioFile};

use crate::access::Access;
use crate::deployment::RedisDeployment;
use crate::member::Member;

const SOURCE: &str = "see the conflicts above";

/// `cluster.can_follow` for a node that every other refuses, and `cluster.refusals` for the rest.
pub(crate) fn write_refusals(
    deployment: &RedisDeployment,
    access: &Access,
    file: &mut ScenarioFile,
) {
    let others = |node| deployment.all_nodes().filter(move |&other| other != node);
    let has_source = |node| {
        deployment.nodes.len() == 1 || others(node).any(|primary| access.can_follow(node, primary))
    };
    if !deployment.all_nodes().all(has_source) {
        let entries = deployment.all_nodes().map(|node| Entry::new(has_source(node), SOURCE));
        file.list(cluster::CAN_FOLLOW.path(), entries.collect());
    }
    let refusal = |primary: Member| {
        let refused =
            others(primary).filter(|&node| has_source(node) && !access.can_follow(node, primary));
        let refusal = RefusalSettings { by: primary.to_string(), replicas: names(refused) };
        (!refusal.replicas.is_empty()).then(|| Entry::new(refusal, SOURCE))
    };
    file.long_list(cluster::REFUSALS.path(), deployment.all_nodes().filter_map(refusal).collect());
}

/// `elector.locked_out` and `elector.reconfiguration_fails` where all nodes agree, and
/// `elector.denied` for the rest.
pub(crate) fn write_denials(
    deployment: &RedisDeployment,
    access: &Access,
    file: &mut ScenarioFile,
) {
    let is_locked_out =
        |sentinel| deployment.all_nodes().all(|node| access.locks_out(sentinel, node));
    let is_disobeyed = |sentinel| {
        deployment.all_nodes().all(|node| access.denied(sentinel, node) == [Request::Reconfigure])
    };
    let shares_id = |one: Member| deployment.shares_id(&deployment.sentinels[one.index()]);
    let mut flag = |key: Key<Vec<bool>>, holds: &dyn Fn(Member) -> bool| {
        if deployment.all_sentinels().any(holds) {
            let entries = deployment.all_sentinels().map(|one| Entry::new(holds(one), SOURCE));
            file.each(key.path(), entries.collect());
        }
    };
    flag(elector::RECONFIGURATION_FAILS, &is_disobeyed);
    flag(elector::LOCKED_OUT, &is_locked_out);
    flag(elector::SHARED_ID, &shares_id);

    let is_flagged: Vec<_> =
        deployment.all_sentinels().map(|one| is_locked_out(one) || is_disobeyed(one)).collect();
    let mut denials = Vec::new();
    for target in deployment.members() {
        let mut by_requests = BTreeMap::<_, Vec<_>>::new();
        for sentinel in deployment.all_sentinels().filter(|&sentinel| sentinel != target) {
            let requests = access.denied(sentinel, target);
            let is_covered_by_flag = is_flagged[sentinel.index()]
                && !target.is_sentinel()
                && requests != [Request::Discovery];
            if !requests.is_empty() && !is_covered_by_flag {
                by_requests.entry(requests).or_default().push(sentinel);
            }
        }
        for (requests, sentinels) in by_requests {
            let denial = Denial { by: target.to_string(), to: names(sentinels), requests };
            denials.push(Entry::new(denial, SOURCE));
        }
    }
    file.long_list(elector::DENIED.path(), denials);
}

fn names(members: impl IntoIterator<Item = Member>) -> Vec<String> {
    members.into_iter().map(|member| member.to_string()).collect()
}
