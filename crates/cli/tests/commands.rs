//! The binary, as users call it.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

struct Ran {
    status: i32,
    out: String,
    err: String,
}

/// Runs a command line in a fresh folder that holds these files.
fn failsim(line: &str, files: &[(&str, &[u8])]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_failsim"));
    let output =
        command.args(line.split(' ')).current_dir(&folder).env("NO_COLOR", "1").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

fn output(line: &str, files: &[(&str, &[u8])]) -> String {
    let ran = failsim(line, files);
    assert_eq!(ran.status, 0, "{line}: {}", ran.err);
    ran.out
}

fn json(line: &str, files: &[(&str, &[u8])]) -> Value {
    serde_json::from_str(&output(&format!("{line} --format json"), files)).unwrap()
}

fn rows(line: &str) -> Vec<BTreeMap<String, String>> {
    let text = output(&format!("{line} --format csv"), &[]);
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

const MINE: &str = "duration = \"20s\"\n\n[detector]\ndown_after = \"1s\"\n\n\
                    [[faults]]\nkind = \"crash\"\ntarget = \"node-1\"\nat = \"3s\"\n";

#[test]
fn results_do_not_depend_on_threads() {
    for format in ["csv", "json"] {
        let on = |threads| {
            output(
                &format!(
                    "run flaky --elector paxos --runs 60 --format {format} --threads {threads}"
                ),
                &[],
            )
        };
        assert_eq!(on(1), on(7));
    }
}

#[test]
fn a_rows_seed_replays_it() {
    let row = &rows("run pause --runs 9")[8];
    assert_eq!(&rows(&format!("run pause --seed {}", row["seed"]))[0], row);
}

#[test]
fn the_summary_agrees_with_the_rows() {
    let mut values: Vec<f64> = rows("run pause --runs 400")
        .iter()
        .map(|row| row["unavailable"].parse().unwrap())
        .collect();
    values.sort_by(f64::total_cmp);
    let summary = &json("run pause --runs 400", &[])["metrics"]["unavailable"];
    let mean = values.iter().sum::<f64>() / 400.0;
    for (name, exact, error) in [
        ("mean", mean, 1e-9),
        ("median", values[199], 1e-3),
        ("p99", values[395], 1e-3),
        ("worst", values[399], 0.0),
    ] {
        assert!((summary[name].as_f64().unwrap() / exact - 1.0).abs() <= error, "{name}");
    }
    assert_eq!(json("run crash --set cluster.watchers_down=2 --runs 5", &[])["never_recovered"], 5);
}

#[test]
fn a_file_gives_the_same_result_however_it_was_saved() {
    let clean = output("run mine.toml", &[("mine.toml", MINE.as_bytes())]);
    let utf16 = format!("\u{feff}{MINE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        MINE.replace('\n', "\r\n"),
        format!("\u{feff}{MINE}"),
        MINE.to_uppercase(),
        MINE.replace("down_", "down-"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(output("run mine.toml", &[("mine.toml", &bytes)]), clean);
    }
}

#[test]
fn bad_input_names_its_place_and_the_nearest_choice() {
    let in_file = [
        ("down_after", "down_aftr", "mine.toml:4", "`down_after`"),
        ("[detector]", "[detecter]", "mine.toml:3", "`detector`"),
        ("\"1s\"", "\"1 secz\"", "mine.toml:4", "\"1sec\""),
        ("\"1s\"", "1000", "mine.toml:4", "\"1000ms\""),
        ("\"1s\"", "1s", "mine.toml:4", "double quotes"),
        ("\"crash\"", "\"crahs\"", "mine.toml:7", "`crash`"),
        ("node-1", "nod-3", "mine.toml:8", "`node-3`"),
        ("at = \"3s\"", "", "mine.toml:6", "`at`"),
        ("\n\n[detector]", "\ncluster.watchers = 0\n[detector]", "mine.toml:2", "from 1 to 63"),
    ];
    for (good, bad, place, remedy) in in_file {
        let ran =
            failsim("run mine.toml", &[("mine.toml", MINE.replacen(good, bad, 1).as_bytes())]);
        assert!(
            ran.status == 2
                && ran.out.is_empty()
                && ran.err.contains(place)
                && ran.err.contains(remedy),
            "{}",
            ran.err
        );
    }
    let in_flags = [
        ("run crsh", "`crash`"),
        ("run crash --elector paxso", "`paxos`"),
        ("run crash --set detector.down_aftr=1s", "--set detector.down_aftr=1s"),
        ("run crash --elector bully --set elector.election_time=1s", "answer_timeout"),
        ("run crash --set cluster.watchers_down=4", "at most cluster.watchers"),
        ("run crash --set cluster.priorities=[1,2]", "3 in all"),
        ("run crash --set clients.0.name==1+1", "starts with a letter"),
        ("run textbook --elector sentinel", "needs real nodes"),
        ("run crash --runs 0", "from 1"),
        ("audit --faults kil", "'kill'"),
    ];
    for (line, remedy) in in_flags {
        let ran = failsim(line, &[]);
        assert!(ran.status == 2 && ran.err.contains(remedy), "{line}: {}", ran.err);
    }
}

#[test]
fn notes_go_to_standard_error() {
    assert!(failsim("run textbook --standby cold", &[]).err.contains("dropped standby.lag"));
    assert!(
        failsim("run crash --set faults.0.at=2min", &[]).err.contains("faults.0 had no effect")
    );
}

const SENTINEL: &str = "sentinel monitor shop 192.0.2.1 6379 2\nsentinel down-after-milliseconds shop 2000\n\
                        sentinel failover-timeout shop 6000\nsentinel auth-pass shop hunter2\n";

fn audit(sentinel: &str, node: &str, flags: &str) -> Value {
    let files = [("a.conf", sentinel.as_bytes()), ("b.conf", node.as_bytes())];
    let audit = json(format!("audit a.conf b.conf --runs 30 {flags}").trim(), &files);
    assert!(!audit.to_string().contains("hunter2"));
    audit
}

fn fault<'a>(audit: &'a Value, name: &str) -> &'a Value {
    audit["faults"].as_array().unwrap().iter().find(|fault| fault["name"] == name).unwrap()
}

#[test]
fn an_imported_file_runs() {
    let scenario = output("import any-name", &[("any-name", SENTINEL.as_bytes())]);
    assert!(!scenario.contains("hunter2"));
    let outage =
        &json("run s.toml --runs 50", &[("s.toml", scenario.as_bytes())])["metrics"]["outage"];
    assert!((3000.0..3400.0).contains(&outage["median"].as_f64().unwrap()));
}

#[test]
fn an_audit_names_the_blocking_rule_and_measures_its_cure() {
    let plain = "port 6379\n";
    let cases = [
        (
            SENTINEL.into(),
            "rename-command CONFIG hunter2\n",
            "",
            "kill",
            "renamed",
            "rename-command shop CONFIG",
        ),
        (
            SENTINEL.replace("6379 2", "6379 3"),
            plain,
            "--sentinels 3",
            "sentinel-loss",
            "quorum",
            "192.0.2.1 6379 2",
        ),
        (
            SENTINEL.replace("6379 2", "6379 1"),
            plain,
            "--sentinels 2",
            "silent-host",
            "majority",
            "192.0.2.1 6379 2",
        ),
        (
            SENTINEL.into(),
            plain,
            "--sentinel-hosts 1,1,2",
            "silent-host",
            "quorum",
            "192.0.2.1 6379 2",
        ),
        (
            SENTINEL.into(),
            "min-replicas-to-write 2\n",
            "",
            "replica-loss",
            "write guard",
            "min-replicas-to-write 1",
        ),
        (SENTINEL.into(), "replica-priority 0\n", "", "kill", "priority 0", "replica-priority 100"),
        (
            SENTINEL.into(),
            "requirepass other\nmasterauth other\n",
            "",
            "kill",
            "password",
            "auth-pass shop <password>",
        ),
    ];
    for (sentinel, node, flags, name, rule, cure) in cases {
        let audit = audit(&sentinel, node, flags);
        let (blocked, worst) = (fault(&audit, name), &audit["findings"][0]);
        assert!(blocked["blocked_by"].as_str().is_some_and(|by| by.contains(rule)), "{blocked}");
        assert!(worst["lines"].to_string().contains(cure), "{worst}");
        let gain = &worst["gains"][0];
        assert_eq!(
            (&gain["figure"], &gain["before"], &gain["after"]),
            (&"never_recovers_share".into(), &1.0.into(), &0.0.into())
        );
    }
}

#[test]
fn an_audit_follows_the_files_and_the_assumptions() {
    let lost = |node, flags| {
        fault(&audit(SENTINEL, node, flags), "partition")["lost_writes_median"].as_f64().unwrap()
    };
    // The cut lasts 32 s, and the old primary is demoted 10 s or a little more after it.
    assert!((420.0..450.0).contains(&lost("port 1\n", "--writes-per-second 10")));
    assert!(
        (2000.0..4000.0).contains(&lost("min-replicas-to-write 1\nmin-replicas-max-lag 2\n", ""))
    );
}

#[test]
fn only_a_broken_limit_gives_status_1() {
    let status = |flags| {
        failsim(&format!("audit a --runs 20 {flags}"), &[("a", SENTINEL.as_bytes())]).status
    };
    assert_eq!(status("--sentinels 1"), 0);
    assert_eq!(status("--max-outage 1min"), 0);
    assert_eq!(status("--max-outage 2s --faults kill"), 1);
    assert_eq!(status("--max-lost-writes 10 --faults kill,replica-loss"), 0);
    assert_eq!(status("--max-lost-writes 1000000 --faults empty-restart --restart-time 1s"), 1);
    assert_eq!(status("--max-lost-writes 10 --faults kill --sentinels-down 2"), 1);
}
