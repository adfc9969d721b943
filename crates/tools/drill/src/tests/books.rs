//! From promotions and acknowledgements to an outcome.

use std::ops::Range;

use failsim_core::{Node, Outcome, Time, View, WriteTotals};

use super::scenario;
use crate::books;
use crate::record::{Ack, Death, Record};
use crate::roles::{Promotion, RoleChanges};

const SECOND: i64 = 1_000_000;

/// It begins at 5 s, and node-3 is promoted at 6 s.
const FAILOVER: Promotion = Promotion {
    view: View { epoch: 1, primary: Node(2) },
    began: 5 * SECOND,
    at: 6 * SECOND,
    announced: Some(7 * SECOND),
};

/// One client that writes in the middle of each second: to which node, and if it is lost.
fn outcome(promotions: &[Promotion], writes: &[(Range<i64>, u8, bool)], record: Record) -> Outcome {
    let scenario =
        scenario(&[("clients.0.writes_per_second", "1"), ("cluster.persistence", "none")]);
    let acks = writes.iter().cloned().flat_map(|(seconds, node, is_lost)| {
        seconds.map(move |second| {
            let due = second * SECOND + SECOND / 2;
            Ack { number: second as u64, node, due, sent: due, at: due + 100, is_lost }
        })
    });
    let record = Record { end: 20 * SECOND, acks: vec![acks.collect()], ..record };
    let roles = RoleChanges { promotions: promotions.into(), demotions: Vec::new() };
    books::outcome(&scenario, 1, &record, &roles)
}

fn death(from: i64, until: Option<i64>) -> Vec<Death> {
    vec![Death { node: 0, from: from * SECOND, until: until.map(|until| until * SECOND) }]
}

fn read_back() -> Record {
    Record { has_old_data: Some(true), ..Record::default() }
}

#[test]
fn a_crash_brings_a_real_failover_and_an_outage() {
    let record = Record { deaths: death(3, None), ..read_back() };
    let run = outcome(&[FAILOVER], &[(0..2, 0, false), (2..3, 0, true), (8..20, 2, false)], record);
    assert_eq!((run.real_failovers, run.false_failovers, run.recovered), (1, 0, true));
    assert_eq!((run.outage, run.unavailable), (Some(Time::secs(6)), Time::secs(5)));
    assert_eq!(
        run.write_totals,
        Some(WriteTotals { kept: 14, unreplicated: 1, crash_lost: 1, ..WriteTotals::default() })
    );
    assert_eq!(run.clients[0].longest_outage, Time::secs(6));
    assert_eq!(run.clients[0].first_write_on_new_primary, Some(Time::micros(8_500_100)));
}

#[test]
fn promoting_the_same_node_again_is_no_failover() {
    let first = Promotion { announced: None, ..FAILOVER };
    let view = View { epoch: 2, ..FAILOVER.view };
    let again = Promotion { view, began: 9 * SECOND, at: 9 * SECOND, announced: Some(10 * SECOND) };
    let record = Record { deaths: death(3, None), ..read_back() };
    let run = outcome(&[first, again], &[(11..20, 2, false)], record);
    assert_eq!((run.real_failovers, run.false_failovers), (1, 0));
}

#[test]
fn a_stall_is_an_outage_too() {
    let run = outcome(&[], &[(0..3, 0, false), (6..20, 0, false)], read_back());
    assert_eq!(run.outage, Some(Time::secs(4)));
}

#[test]
fn what_a_deposed_primary_acknowledges_is_split() {
    let run = outcome(&[FAILOVER], &[(0..4, 0, false), (4..20, 0, true)], read_back());
    assert_eq!((run.real_failovers, run.false_failovers, run.unavailable), (0, 1, Time::ZERO));
    assert_eq!(
        run.write_totals,
        Some(WriteTotals { kept: 4, unreplicated: 2, split: 14, ..WriteTotals::default() })
    );
    assert_eq!(run.clients[0].first_write_on_new_primary, None);
}

#[test]
fn so_is_what_a_new_primary_acknowledges_before_it_is_given_up() {
    let deaths = vec![Death { node: 2, from: 9 * SECOND, until: None }];
    let writes = [(0..7, 0, false), (7..9, 2, true), (9..20, 0, false)];
    let run = outcome(&[FAILOVER], &writes, Record { deaths, ..read_back() });
    assert_eq!(
        run.write_totals,
        Some(WriteTotals { kept: 18, split: 2, ..WriteTotals::default() })
    );
}

#[test]
fn an_empty_restart_wipes() {
    let record = Record { deaths: death(3, Some(4)), has_old_data: Some(false), ..read_back() };
    let run = outcome(&[], &[(0..3, 0, true), (4..20, 0, false)], record);
    assert_eq!(
        run.write_totals,
        Some(WriteTotals { kept: 16, wiped: 3, emptied: true, ..WriteTotals::default() })
    );
}

#[test]
fn with_no_primary_left_the_loss_is_unknown() {
    let record = Record { deaths: death(3, None), ..Record::default() };
    let run = outcome(&[], &[(0..3, 0, false)], record);
    assert_eq!((run.real_failovers, run.outage, run.recovered), (0, None, false));
    assert_eq!((run.write_totals, run.clients[0].lost_writes), (None, None));
}
