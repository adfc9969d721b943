//! What counts as a failover, and as the outage.

use failsim as _;
use failsim_core::{Document, Event, Node, Scenario, Time};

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

#[test]
fn the_outage_is_the_applications_longest_whatever_the_fault() {
    for fault in ["pause", "crash", "partition"] {
        let text = format!(
            "detector.down_after = '1h'
            clients = [{{ name = 'application' }}, {{ name = 'beside', host = 'host-1' }}]
            faults = [
                {{ kind = '{fault}', target = 'host-1', at = '5s', lasts = '2s' }},
                {{ kind = '{fault}', target = 'host-1', at = '20s', lasts = '9s' }},
                {{ kind = 'crash', target = 'beside', at = '40s' }},
            ]"
        );
        let outcome = scenario(&text).simulator().run(1).clone();
        assert_eq!(outcome.outage, Some(outcome.clients[0].longest_outage), "{fault}");
        let outage = outcome.outage.unwrap();
        assert!((Time::secs(9)..Time::secs(11)).contains(&outage), "{fault}: {outage}");
    }
}

#[test]
fn an_outage_that_has_not_ended_has_no_length() {
    let text = "clients = [{ kind = 'pinned' }, { kind = 'following' }]
        faults = [{ kind = 'crash', target = 'primary', at = '5s' }]";
    let outcome = scenario(text).simulator().run(1).clone();
    assert_eq!((outcome.recovered, outcome.outage), (true, None));
}
