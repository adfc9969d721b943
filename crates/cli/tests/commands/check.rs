use serde_json::Value;

use crate::{failsim, failsim_in, output};

/// What a check that must fail reports, and the scenario that it saved.
fn broken(flags: &str) -> (Value, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("found.toml");
    let ran = failsim(&format!("check {flags} --format json --output {}", path.display()), &[]);
    assert_eq!(ran.status, 1, "{}", ran.err);
    let mut report: Value = serde_json::from_str(&ran.out).unwrap();
    (report["counterexample"].take(), std::fs::read(path).unwrap())
}

#[test]
fn bullys_double_winner_shrinks_to_two_faults_that_replay() {
    let (found, scenario) = broken("--elector bully");
    assert_eq!(found["property"], "agreement");
    assert!(
        found["faults"].as_u64().unwrap() <= 2 && found["broken_assumptions"][0].is_string(),
        "{found}"
    );
    let replay =
        |flags| failsim(&format!("check s.toml --replay{flags}"), &[("s.toml", &scenario)]);
    assert!(replay("").status == 1 && replay("").out.contains(found["detail"].as_str().unwrap()));
    let held = replay(" --elector paxos --property agreement --runs 300");
    assert!(held.status == 0 && held.out.starts_with("Held. Nothing broke in 300 runs"));
    let later = replay(" --seed 5000");
    assert!(later.status == 1 && later.out.contains("Seed 5"), "{}", later.out);
    assert_eq!(broken("--elector bully --threads 3").1, scenario);
    output("check --elector bully --faults crash --runs 500", &[]);
}

#[test]
fn only_a_write_quorum_keeps_every_write() {
    assert_eq!(broken("--elector raft --property no-loss").0["faults"], 1);
    assert_eq!(broken("--elector paxos --property one-primary").0["faults"], 1);
    assert!(output("check --elector paxos --standby quorum --runs 1000", &[]).contains("no-loss"));
    let (found, _) = broken("--standby quorum --set cluster.persistence=none");
    assert_eq!(found["broken_assumptions"][0], "log persistence");
    let skew = "--set clocks.0.host=host-1 --set clocks.0.ahead=30s";
    let (found, _) = broken(&format!("--standby quorum --reconciler lww-wall {skew}"));
    assert_eq!(found["broken_assumptions"][0], "a reconciler that undoes no write");
}

#[test]
fn raft_without_random_timeouts_breaks_recovery() {
    let flags = "--elector raft --faults crash --property recovery --set elector.election_timeout_max=300ms \
                 --set network.latency=1ms";
    assert_eq!(broken(flags).0["property"], "recovery");
}

#[test]
fn a_search_without_a_failover_proves_nothing() {
    let ran =
        failsim("check --runs 20 --set cluster.watchers=3 --set cluster.watchers_down=2", &[]);
    assert!(ran.status == 1 && ran.out.contains("No verdict"));
}

#[test]
fn explain_points_at_the_second_win_of_a_counterexample() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| failsim_in(folder.path(), line, &[]).out;
    run("check --elector bully --output case.toml");
    let told = run("explain case.toml");
    assert!(told.contains("- Agreement broke at"), "{told}");
    let hint = told.split("--past").nth(1).unwrap().split_whitespace().next().unwrap();
    let past = run(&format!("explain case.toml --past {hint} --format csv"));
    assert!(past.lines().last().unwrap().contains("wins epoch"), "{past}");
    assert!(!run("explain crash --elector bully").contains("Agreement"));
}

#[test]
fn an_elector_is_not_blamed_for_slow_copies_clients_or_a_right_refusal() {
    for flags in [
        "--elector paxos --standby quorum --set cluster.data_size=10GB",
        "--elector paxos --set write_guard.min_replicas=1 --set cluster.data_size=10GB",
        "--elector raft --set clients.0.kind=pinned",
        "--elector raft --set clients.0.refresh=2min",
        "--elector paxos --standby quorum --set cluster.priorities=[100,100,0]",
    ] {
        output(&format!("check crash {flags} --runs 300"), &[]);
    }
}

#[test]
fn a_bad_network_is_outside_what_bully_assumes() {
    let outside = |flags| {
        broken(&format!("--elector bully --faults crash {flags}")).0["broken_assumptions"].take()
    };
    assert_eq!(
        outside("--set \"network.links=[{sides=['watcher-3','others'],loss=0.5}]\"")[0],
        "reliable links"
    );
    assert_eq!(
        outside("--set network.latency=1ms..60ms --set elector.answer_timeout=20ms")[0],
        "bounded delay"
    );
}

#[test]
fn a_replay_that_ends_too_soon_gives_no_verdict_on_recovery() {
    let ran = failsim("check crash --replay --set faults.0.at=59s --runs 9", &[]);
    assert!(ran.status == 2 && ran.err.contains("too soon"), "{}", ran.err);
}

#[test]
fn a_replay_gives_later_runs_the_time_that_recovery_needs() {
    // Seed 1 recovers. With seed 2, Sentinel waits for ever for the replica that it promoted.
    let scenario = b"duration = '120s'
        network.latency = '1ms..20ms'
        cluster.watchers = 1
        detector = { down_after = '600ms', probe_interval = '250ms' }
        elector = { kind = 'sentinel', failover_timeout = '2s' }
        clients = [{ kind = 'following' }, { kind = 'reconnecting', host = 'host-1' }]
        faults = [
            { kind = 'partition', target = 'primary', at = '0s', lasts = '1298ms' },
            { kind = 'crash', target = 'node-3', at = '2s' },
        ]";
    let line = "check s.toml --replay --property recovery --runs 20";
    let ran = failsim(line, &[("s.toml", scenario)]);
    assert!(ran.status == 1 && ran.out.contains("Seed 2 broke it"), "{}{}", ran.out, ran.err);
}

#[test]
fn a_replay_refuses_to_judge_only_what_must_sometimes_happen() {
    let ran = failsim("check crash --replay --elector raft --property leader-elected", &[]);
    assert!(ran.status == 2 && ran.err.contains("drop --replay"), "{}", ran.err);
}

#[test]
fn the_search_starts_from_the_scenarios_seed() {
    assert_eq!(broken("--elector bully --set seed=500").1, broken("--elector bully --seed 500").1);
}

#[test]
fn explain_shows_a_duplicate_as_the_networks_doing() {
    let told = |chance| {
        let flags = format!("--elector paxos --set network.duplication={chance}");
        output(&format!("explain crash {flags} --show all --format csv"), &[])
    };
    assert!(told(0.5).contains("receives the network's duplicate of Prepare"));
    assert!(!told(0.0).contains("duplicate"));
}

#[test]
fn an_electors_own_invariant_is_selected_saved_replayed_and_explained() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| failsim_in(folder.path(), line, &[]);
    let two_leaders = "--elector raft --set cluster.watchers=3 --set elector.first_leader=[1,2,2]";
    let found = run(&format!("check {two_leaders} --property no-panic,one-leader-per-term"));
    assert!(
        found.status == 1 && found.out.contains("Broken: one-leader-per-term"),
        "{}",
        found.err
    );
    let replay =
        run("check broken-one-leader-per-term.toml --replay --property one-leader-per-term");
    assert!(replay.status == 1 && replay.out.contains("Broken: one-leader-per-term"));
    let told = run("explain broken-one-leader-per-term.toml").out;
    assert!(told.contains("invariant one-leader-per-term broke at"), "{told}");
    let unknown = run("check --elector paxos --property one-leader-per-term");
    assert!(unknown.status == 2 && unknown.err.contains("--property"), "{}", unknown.err);
    assert_eq!(run("check --max-drift 1.5").status, 2);
}

#[test]
fn a_lease_holds_within_its_drift_and_is_caught_beyond_it() {
    assert!(output("check --elector lease --runs 300", &[]).contains("one-primary"));
    for flags in ["--set elector.max_drift=0", "--max-drift 0.5"] {
        let (found, scenario) = broken(&format!("--elector lease {flags}"));
        assert_eq!(found["property"], "one-primary");
        assert_eq!(found["broken_assumptions"][0], "bounded drift of clocks");
        assert!(String::from_utf8(scenario).unwrap().contains("kind = \"drift\""));
    }
}

#[test]
fn an_elector_is_not_blamed_for_a_slow_disk() {
    for time in ["20s", "1s..20s"] {
        output(
            &format!("check --elector lease --set disk.sync_time={time} --faults crash --runs 50"),
            &[],
        );
    }
}

#[test]
fn a_lease_that_is_shorter_than_a_round_trip_is_named_as_the_cause() {
    let line = "check --elector lease --set elector.lease=20ms --faults crash --runs 50";
    let told = failsim(line, &[]).out.replace('\n', " ");
    assert!(told.contains("refuses writes; the lease"), "{told}");
    assert!(told.contains("within 15ms, and takes a round trip of up to 40ms"), "{told}");
}

#[test]
fn the_story_of_two_primaries_has_the_drift_the_grant_and_the_end_of_the_lease() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        let told = failsim_in(folder.path(), line, &[]).out;
        told.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let slow = "--set clocks.0.host=host-1 --set clocks.0.drift=-0.5";
    let found = run(&format!("check --elector lease --faults partition {slow} --output case.toml"));
    let told = run("explain case.toml");
    for words in [
        "node-1 has a clock that runs 50% slow",
        "two primaries",
        "ran 50% slow, beyond the 10% that `lease` allows for",
    ] {
        assert!(found.contains(words) && told.contains(words), "{words}:\n{found}\n{told}");
    }
    for words in ["node-1 has just been granted", "grants node-2 the lease", "node-1 no longer"] {
        assert!(found.contains(words), "{words}: {found}");
    }
    let cut = "--set faults.0.kind=partition --set faults.0.lasts=20s --set detector.down_after=1s";
    let told = run(&format!("explain crash --elector lease {cut} --set elector.lease=4s {slow}"));
    assert!(
        told.contains("node-1 still held the lease")
            && told.contains("node-1 refuses writes; the lease"),
        "{told}"
    );
}
