//! What counts as a failover, and as the outage.

use failsim_core::{Document, Event, Node, Scenario};
use failsim_scenarios as _;

fn scenario(text: &str) -> Scenario {
    Scenario::new(&Document::parse("test", text).unwrap()).unwrap()
}

/// A write quorum surveys the old primary too, which may wake in time to be the best choice.
#[test]
fn promoting_the_same_node_again_is_no_failover() {
    let text = "duration = '20s'\nstandby = 'quorum'\ndetector.down_after = '1s'
        faults = [{ kind = 'pause', target = 'primary', at = '2s', lasts = '1s..2s' }]";
    let (mut simulator, mut promoted_again) = (scenario(text).simulator(), 0);
    for seed in 0..200 {
        let (outcome, journal) = simulator.milestones(seed);
        let (mut primary, mut changes) = (Node::default(), 0);
        for (_, event) in journal {
            if let Event::Promoted { view } = event {
                let is_another = std::mem::replace(&mut primary, view.primary) != primary;
                *(if is_another { &mut changes } else { &mut promoted_again }) += 1;
            }
        }
        assert_eq!(outcome.real_failovers + outcome.false_failovers, changes, "seed {seed}");
    }
    assert!(promoted_again > 0);
}
