//! `haproxy.cfg`.

use Severity::{Unjudged, Warning};

use super::*;

const SERVERS: &str =
    "  server a a.example:5432 check port 8008\n  server b b.example:5432 check port 8008\n";

fn behind(config: &str) -> Cluster {
    cluster(&[("a.yml", &node("a", "", "")), ("haproxy.cfg", config)])
}

fn writes(lines: &str) -> String {
    format!("listen writes\n  option httpchk GET /primary\n{lines}\n{SERVERS}")
}

/// Its name, interval, timeout, rise and fall, and whether it closes sessions.
fn summary(config: &str) -> String {
    let route = behind(config).route.expect("there is a route");
    let client = route.client();
    let (interval, timeout) = (client.check_interval, client.check_patience());
    format!(
        "{} {interval} {timeout} {} {} {}",
        route.name, client.rise, client.fall, client.closes_sessions
    )
}

#[test]
fn the_write_route_is_told_from_the_others() {
    let others = format!(
        "backend web\n  option httpchk\n  server w w:80 check\nbackend api\n  option httpchk /master\n  \
         server a a.example:8008 check port 8008\nlisten reads\n  option httpchk GET /replica\n{SERVERS}"
    );
    for check in [
        "option httpchk",
        "option httpchk OPTIONS /master",
        "option httpchk\n\thttp-check send meth GET uri /read-write",
        "option httpchk /leader?x=1",
    ] {
        assert_eq!(
            summary(&format!("{others}backend pg\n\t{check}\n{SERVERS}")),
            "pg 2s 2s 2 3 false"
        );
    }
}

#[test]
fn a_server_beats_default_server_which_beats_defaults() {
    let defaults = "defaults\n  default-server inter 9s fall 7 rise 5\n  timeout connect 1s\n  timeout check 5s\n";
    let config =
        writes("default-server inter 2500 rise 4 on-marked-down shutdown-sessions # inter 1");
    assert_eq!(
        summary(&format!("{defaults}{}", config.replace("8008", "8008 rise 1"))),
        "writes 2500ms 1s 1 7 true"
    );
    assert_eq!(summary(&format!("{defaults}defaults\n{}", writes(""))), "writes 2s 2s 2 3 false");
    assert_eq!(
        summary(&format!("{}default-server inter 1s", writes(""))),
        "writes 2s 2s 2 3 false"
    );
}

#[test]
fn one_interval_stands_for_three() {
    let config = writes("default-server inter 3s downinter 5s fastinter 500ms");
    assert_eq!(summary(&config), "writes 2s 3s 2 3 false");
    assert_note(&behind(&config), Warning, "checks are played every 2s");
}

#[test]
fn its_servers_are_the_nodes() {
    let cluster = behind(&writes(""));
    assert_eq!(
        Vec::from_iter(cluster.nodes.iter().flat_map(|it| it.host.as_deref())),
        ["a.example", "b.example"]
    );
    assert!(!cluster.unknown.nodes);
    assert_note(&cluster, Warning, "lacks `on-marked-down shutdown-sessions`");
    assert_judged(&cluster);
    assert_eq!(
        behind(&writes("").replace("server a a.example", "server x 10.0.0.1")).nodes.len(),
        2
    );
}

#[test]
fn a_route_that_does_not_follow_the_primary_fails_the_limits() {
    assert_note(&behind(&format!("backend pg\n{SERVERS}")), Unjudged, "sends writes to replicas");
    assert_note(&behind(&writes("").replace("check port", "port")), Unjudged, "no `check`");
    assert_note(&behind(&writes("http-check expect status 503")), Unjudged, "passes on status 200");
}

#[test]
fn bad_values_are_refused_with_their_line() {
    for (options, part) in [
        ("inter hunter2", "must be a time"),
        ("rise 0", "must be a number"),
        ("inter ${GAP}", "--var GAP="),
    ] {
        let error = refusal(&[("haproxy.cfg", &writes(&format!("default-server {options}")))]);
        assert!(error.starts_with("haproxy.cfg:3:") && error.contains(part), "{error}");
    }
}

#[test]
fn a_server_that_can_never_be_up_is_told_of() {
    let with = |second: &str| {
        let first = "server a 10.0.0.1:5432 check port 8008";
        let text = format!("listen db\n option httpchk /primary\n {first}\n server b {second}\n");
        cluster(&[("haproxy.cfg", &text)])
    };
    for wrong in ["10.0.0.2:5432 check", "10.0.0.2:6432 check", "10.0.0.2:1 check port 5432"] {
        assert_note(&with(wrong), Unjudged, "so it is always down");
    }
    assert_judged(&with("10.0.0.2:5432 check\n http-check connect port 8008"));
    assert_note(&with("10.0.0.2:5432 check port 8008 disabled"), Warning, "is left out");
    assert_judged(&with("10.0.0.2:5432\u{a0}check\u{a0}port 8008"));
}
