//! The story of an elector that has a store and no detector.

use failsim_explain::Detail;
use failsim_report::Markup;

use crate::story;

fn told(fault: &str) -> String {
    let settings = [
        ("elector", "patroni"),
        ("duration", "100s"),
        ("cluster.store_hosts", "['host-4']"),
        ("faults", fault),
    ];
    let text = story("crash", &settings, Detail::Milestones).page(false).render(Markup::Text);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_lost_host_is_told_in_the_electors_words() {
    let text = told("[{ kind = 'power-off', target = 'host-1', at = '5s' }]");
    assert!(
        text.contains("store-1 removes the leader key") && text.contains("takes the leader key"),
        "{text}"
    );
    assert!(!text.contains("votes") && !text.contains("detector"), "{text}");
}

#[test]
fn a_store_that_is_away_is_blamed_and_an_ordered_stop_is_no_crash() {
    let text = told("[{ kind = 'power-off', target = 'host-4', at = '5s', lasts = '60s' }]");
    assert!(text.contains("the store: ") && text.contains("node-1 exits"), "{text}");
}
