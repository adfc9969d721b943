//! The shared settings. Each expected value is what Patroni 4.1.6 made of the same text.

use Severity::{Unjudged, Warning};

use super::*;

#[test]
fn numbers_are_read_as_yaml_1_1_and_python_do() {
    for (written, seconds) in [
        ("\"40\"", 40),
        ("30.9", 30),
        ("040", 32),
        ("\"040\"", 40),
        ("1:30", 90),
        ("0x20", 32),
        ("4_5", 45),
        ("25\nttl: 50", 50),
    ] {
        assert_sets(&one(&format!("ttl: {written}"), ""), &format!("ttl = \"{seconds}s\""));
    }
    for (written, seconds) in [("\"040\"", 32), ("30.9", 31), ("1e2", 100), ("\"08\"", 300)] {
        let cluster = one(&format!("primary_start_timeout: {written}"), "");
        assert_sets(&cluster, &format!("primary_start_timeout = \"{seconds}s\""));
    }
    assert_eq!(
        one("<<: &fast {ttl: 25, loop_wait: 4}\nloop_wait: 3", "").timers().to_string(),
        "25/3/10"
    );
}

#[test]
fn timers_are_adjusted_and_each_change_is_told() {
    let cluster = one("ttl: 12\nloop_wait: 4", "");
    assert_eq!(cluster.timers().to_string(), "20/1/9");
    assert_note(&cluster, Warning, "patroni.yml:5: `ttl: 12`: Patroni raises ttl from 12 to 20");
    assert_note(&cluster, Warning, "cuts loop_wait from 4 to 1");
    assert_note(&cluster, Warning, "cuts retry_timeout from 10 to 9");
    assert_sets(&cluster, "retry_timeout = \"9s\"");
}

#[test]
fn an_old_release_keeps_its_timers_and_lacks_newer_keys() {
    let file = node("a", "ttl: 12\nsynchronous_mode: quorum\nfailsafe_mode: true", "");
    let cluster = outcome(&sources(&[("a.yml", &file)]), Some(Version(2, 1))).unwrap();
    for assignment in [
        "ttl = \"12s\"",
        "adjusts_timers = false",
        "synchronous_mode = false",
        "failsafe_mode = false",
    ] {
        assert_sets(&cluster, assignment);
    }
}

#[test]
fn a_timer_that_is_no_number_drops_the_block_but_not_the_live_modes() {
    for timer in ["ttl: 45s", "ttl:"] {
        let block = format!("{timer}\nloop_wait: 5\nsynchronous_mode: on");
        let first_start = one(&block, "");
        assert_eq!(first_start.settings, Cluster::stock().settings);
        assert_note(&first_start, Warning, "drops the whole of bootstrap.dcs");
        let live = cluster(&[("live.yml", &block)]);
        assert_sets(&live, "synchronous_mode = true");
        assert_note(&live, Unjudged, "keeps the timers");
    }
}

#[test]
fn a_unit_gives_the_default_and_the_newer_name_wins() {
    let cluster = one(
        "maximum_lag_on_failover: 8MB\nmaster_start_timeout: 0\nprimary_start_timeout: 20s",
        "",
    );
    assert_sets(&cluster, "maximum_lag_on_failover = 1048576");
    assert_sets(&cluster, "primary_start_timeout = \"300s\"");
    assert_note(&cluster, Warning, "`maximum_lag_on_failover: 8MB`: this key takes a plain number");
    assert_sets(&one("master_start_timeout: 0", ""), "primary_start_timeout = \"0s\"");
}

#[test]
fn modes_know_four_words_for_on() {
    for (word, value) in [
        ("yes", "true"),
        ("\"ON\"", "true"),
        ("1", "true"),
        ("y", "false"),
        ("strict", "false"),
        ("Quorum", "\"quorum\""),
    ] {
        assert_sets(
            &one(&format!("synchronous_mode: {word}"), ""),
            &format!("synchronous_mode = {value}"),
        );
    }
    assert_note(&one("failsafe_mode: enabled", ""), Warning, "this means off");
    assert_note(&one("synchronous_mode_strict: on", ""), Warning, "protects nothing");
}

#[test]
fn keys_in_the_wrong_place_are_ignored_and_named() {
    let cluster = one(
        "watchdog: {mode: required}\nloop-wait: 2\npostgresql:\n  synchronous_mode: on",
        "ttl: 90",
    );
    assert_eq!(cluster.settings, Cluster::stock().settings);
    assert_note(&cluster, Warning, "ttl is ignored at the top level");
    assert_note(&cluster, Warning, "watchdog is ignored under bootstrap.dcs");
    assert_note(&cluster, Warning, "synchronous_mode is ignored under bootstrap.dcs.postgresql");
    assert_note(&cluster, Warning, "meant to be loop_wait?");
}

#[test]
fn live_settings_replace_the_block_whole() {
    let file = node("a", "ttl: 50\nsynchronous_mode: true", "");
    for (path, live) in [
        ("show-config.txt", "postgres@db:~$ patronictl show-config\nttl: 60\nloop_wait: 7\n"),
        ("-", "{\"postgresql\": {\"parameters\": {\"scope\": 1}}, \"ttl\": 60, \"loop_wait\": 7}"),
        ("patroni.dynamic.json", "{\n\t\"ttl\": 60,\n\t\"loop_wait\": 7\n}"),
    ] {
        let cluster = cluster(&[("patroni.yml", &file), (path, live)]);
        assert_eq!(cluster.timers().to_string(), "60/7/10");
        assert_sets(&cluster, "synchronous_mode = false");
        assert_note(
            &cluster,
            Warning,
            "`ttl: 50`: the live settings differ from bootstrap.dcs, and win",
        );
        assert_note(&cluster, Warning, "`synchronous_mode: true`: this is only in bootstrap.dcs");
        assert!(!text(&cluster).contains("first start"));
    }
    assert_note(&one("", ""), Warning, "counts only at the first start");
}

#[test]
fn what_the_model_lacks_fails_the_limits() {
    let parameter = |line| format!("postgresql:\n  parameters:\n    {line}");
    let synchronous = |rest: &str| format!("synchronous_mode: on\n{rest}");
    for (dcs, more, part) in [
        (synchronous("standby_cluster: {host: far}"), "", "a standby cluster"),
        (String::new(), "citus: {group: 1, database: d}", "Citus"),
        (parameter("synchronous_standby_names: '*'"), "", "played as asynchronous"),
        (parameter("synchronous_commit: off"), "", "before it is on disk"),
        (synchronous(&parameter("Synchronous_Commit: local")), "", "do not wait for a standby"),
        (synchronous("maximum_lag_on_syncnode: 4096"), "", "is replaced"),
        (synchronous("synchronous_node_count: 0"), "", "ever made synchronous"),
        (synchronous(""), "tags: {sync_priority: 5}", "without regard"),
        (String::new(), "tags: {replicatefrom: b}", "cascading"),
        (String::new(), "tags: {nostream: true}", "archive"),
        ("postgresql: {use_slots: false}".into(), "", "without slots"),
        (String::new(), "  pre_promote: /bin/fence hunter2", "waits for this script"),
    ] {
        assert_note(&one(&dcs, more), Unjudged, part);
    }
    assert_judged(&one(&parameter("synchronous_commit: local"), "tags: {sync_priority: 5}"));
    assert_judged(&one(&synchronous(&parameter("synchronous_standby_names: '*'")), ""));
}

#[test]
fn wal_sender_timeout_is_the_links() {
    for (written, played) in [("5s", "5s"), ("1500", "1500ms"), ("2min", "120s"), ("0", "86400s")] {
        let cluster =
            one(&format!("postgresql: {{parameters: {{wal_sender_timeout: {written}}}}}"), "");
        assert_sets(&cluster, &format!("link_timeout = \"{played}\""));
    }
}
