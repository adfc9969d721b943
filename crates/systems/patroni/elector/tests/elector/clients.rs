//! What a load balancer's checks and a list of hosts add to an outage.

use crate::{assert_all, play};

const SWITCHOVER: &str = "kind = 'manual-failover', at = '20s'";
const POWER_OFF: &str = "kind = 'power-off', target = 'host-1', at = '20s'";

/// A switchover itself takes 1.2 to 1.5 s.
#[test]
fn a_new_primary_gets_traffic_after_rise_checks() {
    let checks = "clients.0={ kind = 'balanced', check_interval = '3s', rise = 2, fall = 3 }";
    assert_all(&play(&[SWITCHOVER], &[checks]), 4.0..7.5, 1);
}

#[test]
fn a_list_of_hosts_waits_out_its_connect_timeout_on_a_silent_one() {
    let list =
        |timeout| format!("clients.0={{ kind = 'host-list', connect_timeout = '{timeout}' }}");
    assert_all(&play(&[SWITCHOVER], &[&list("2s")]), 1.2..1.7, 1);
    assert_all(&play(&[POWER_OFF], &[&list("2s")]), 22.0..35.5, 1);
    // Linux gives up on a connection after 131 s.
    assert_all(&play(&[POWER_OFF], &[&list("none")]), 131.0..133.0, 1);
}
