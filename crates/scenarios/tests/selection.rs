//! Sentinel chooses by what INFO shows, which is not always what a node holds.

use failsim as _;
use failsim_core::{Document, Event, Node, Scenario};

/// The last node to be promoted in each of some runs.
fn chosen(cluster: &str, faults: &str) -> Vec<Option<Node>> {
    let text = format!(
        "elector = {{ kind = 'sentinel', failover_timeout = '5s' }}\nnetwork.latency = '10us'\n\
         detector.down_after = '2s'\nduration = '3min'\ncluster = {{ {cluster} }}\nfaults = [{faults}]"
    );
    let mut simulator =
        Scenario::new(&Document::parse("test", &text).unwrap()).unwrap().simulator();
    let promoted =
        |(_, event)| if let Event::Promoted { view } = event { Some(view.primary) } else { None };
    (0..20).map(|seed| simulator.trace(seed).1.into_iter().rev().find_map(promoted)).collect()
}

#[test]
fn a_former_primary_ranks_at_the_default_priority() {
    let faults = "{ kind = 'crash', target = 'node-1', at = '1s', lasts = '39s' }, \
                  { kind = 'crash', target = 'node-2', at = '42s' }";
    assert_eq!(chosen("priorities = [10, 50, 90]", faults), [Some(Node(2)); 20]);
}

#[test]
fn a_replica_restarted_from_its_log_loses_to_a_staler_one() {
    let faults = "{ kind = 'partition', sides = [['node-1'], ['node-3']], at = '5s' }, \
                  { kind = 'crash', target = 'node-1', at = '9s' }, \
                  { kind = 'crash', target = 'node-2', at = '9s', lasts = '10ms' }";
    assert_eq!(chosen("persistence = 'log'", faults), [Some(Node(2)); 20]);
}

#[test]
fn a_demoted_primary_that_never_synced_may_be_promoted() {
    let faults = "{ kind = 'manual-failover', at = '1s' }, { kind = 'crash', target = 'node-2', at = '60s' }";
    assert_eq!(chosen("replicas = 1, data_size = '1TB'", faults), [Some(Node(0)); 20]);
}
