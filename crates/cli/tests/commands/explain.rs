use crate::{failsim, failsim_in, json, output, rows};

/// Runs a command, and then the `explain` command that it prints.
fn follow(line: &str, files: &[(&str, &[u8])]) -> (serde_json::Value, serde_json::Value) {
    let folder = tempfile::tempdir().unwrap();
    let json = |line: &str| {
        let ran = failsim_in(folder.path(), &format!("{line} --format json"), files);
        serde_json::from_str::<serde_json::Value>(&ran.out).expect(&ran.err)
    };
    let first = json(line);
    let command = first.get("explain").unwrap_or(&first["counterexample"]["explain"]);
    let second = json(command.as_str().unwrap().strip_prefix("failsim ").unwrap());
    (first, second)
}

#[test]
fn the_command_that_an_audit_prints_tells_its_worst_run() {
    let config =
        b"sentinel monitor shop 10.0.0.1 6379 2\nsentinel down-after-milliseconds shop 4000\n";
    let line = "audit 'my conf' --runs 10 --writes-per-second 77 --latency 1ms..3ms --set standby.lag=1s --faults partition";
    let (audit, story) = follow(line, &[("my conf", config)]);
    let lost: u64 = story["losses"]
        .as_array()
        .unwrap()
        .iter()
        .map(|loss| loss["count"].as_u64().unwrap())
        .sum();
    // Of ten runs, the p99 is the worst.
    assert!(
        (audit["faults"][2]["lost_writes_p99"].as_f64().unwrap() / lost as f64 - 1.0).abs() < 0.001,
        "{lost}"
    );
}

#[test]
fn the_command_that_a_check_prints_shows_the_breach() {
    let (_, story) = follow("check --elector bully --output crash", &[]);
    let wins = story["events"].as_array().unwrap().iter().filter(|event| event["kind"] == "win");
    let mut winners: Vec<_> = wins.map(|win| win["process"].as_str().unwrap()).collect();
    winners.sort_unstable();
    assert_eq!(winners, ["watcher-1", "watcher-2"]);
}

#[test]
fn worst_picks_the_row_of_run_with_the_greatest_value() {
    let lost = |row: &std::collections::BTreeMap<String, String>| {
        row["lost_writes"].parse::<u64>().unwrap()
    };
    let all = rows("run pause --runs 40");
    let worst = all.iter().rev().max_by_key(|row| lost(row)).unwrap();
    assert_eq!(
        json("explain pause --worst lost_writes --runs 40", &[])["seed"].to_string(),
        worst["seed"]
    );
}

#[test]
fn heartbeats_are_hidden_until_they_are_asked_for() {
    let has = |flags: &str, word| {
        output(&format!("explain crash --elector paxos{flags}"), &[]).contains(word)
    };
    assert!(!has("", "Prepare") && has(" --show messages", "Prepare"));
    assert!(!has(" --show messages", "Ping") && has(" --show all --until 31s", "Ping"));
    assert!(has(" --stamps", "Lamport") && has(" --order 1,2", "concurrent"));
}

#[test]
fn a_question_that_cannot_be_answered_says_why() {
    for (flags, cause) in [
        ("--past 99999999", "this run has events 1 to"),
        ("--order 3", "two event numbers"),
        ("--from 9s --until 2s", "later than"),
        ("--from 9", "has no unit"),
        ("--worst outrage", "outage"),
        ("--fault kill", "for config files"),
        ("--set clocks.0.host=host-77 --set clocks.0.ahead=1s", "host-77"),
    ] {
        let ran = failsim(&format!("explain crash {flags}"), &[]);
        assert!(ran.status == 2 && ran.err.contains(cause), "{flags}: {}", ran.err);
    }
}

#[test]
fn semi_sync_tells_of_its_timeout_and_of_replicas_that_do_not_exist() {
    let away = "faults=[{kind='pause',target=['node-2','node-3'],at='5s',lasts='20s'}]";
    let told = output(&format!("explain crash --standby semi-sync --set \"{away}\""), &[]);
    let time_of = |words| {
        let line = told.lines().find(|line| line.contains(words));
        line.and_then(|line| line.split_whitespace().nth(1))
    };
    assert_eq!(time_of("until semi-sync's timeout"), Some("5.000"), "{told}");
    assert_eq!(time_of("falls back to asynchronous"), Some("15.000"), "{told}");
    assert!(told.contains("has enough replicas"), "{told}");
    let warning = |replicas| {
        let line = format!("run crash --standby semi-sync --set standby.replicas={replicas}");
        crate::failsim(&line, &[]).err.contains("more replicas than exist")
    };
    assert!(warning(3) && !warning(2));
}
