//! Quorum replication under a schedule that takes a search some 200,000 tries to find.

use failsim as _;
use failsim_core::{Document, Event, Scenario};

#[test]
fn a_second_win_of_one_epoch_promotes_no_second_node() {
    let document = Document::parse("second-win", include_str!("fixtures/second-win.toml")).unwrap();
    let scenario = Scenario::new(&document).unwrap();
    let (outcome, journal) = scenario.simulator().milestones(scenario.seed);
    let count =
        |is_wanted: fn(&Event) -> bool| journal.iter().filter(|(_, e)| is_wanted(e)).count();
    assert_eq!(count(|event| matches!(event, Event::Won { epoch: 2, .. })), 2);
    assert_eq!(count(|event| matches!(event, Event::Promoted { view } if view.epoch == 2)), 1);
    assert_eq!((outcome.recovered, outcome.write_totals.unwrap().lost()), (true, 0));
}
