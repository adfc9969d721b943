//! What is written never costs the user a file.

use std::fs;

use crate::{failsim, failsim_in, output};

const FILES: [(&str, &[u8]); 5] = [
    ("mine.toml", b"duration = '5s'\n"),
    ("draft", b"# Not valid yet.\n[detector]\ndown_after = 5s\n"),
    ("stalls.csv", b"stall_ms\n5\n"),
    ("main.conf", b"include shared\n"),
    ("shared", b"\xef\xbb\xbf# For all nodes.\r\n\r\nAPPENDONLY yes\r\n"),
];

#[test]
fn no_output_replaces_an_input_a_config_or_the_other_output() {
    for line in [
        "run mine.toml --output ./mine.toml",
        "run --output mine.toml",
        "run crash --output draft",
        "explain crash --html draft",
        "check --elector bully --output mine.toml",
        "list crash --output mine.toml",
        "sweep mine.toml --vary detector.down_after=1s --output mine.toml",
        "explain mine.toml --output mine.toml",
        "check mine.toml --elector bully --output mine.toml",
        "drill mine.toml --output mine.toml",
        "tune crash --stalls-csv stalls.csv --output stalls.csv",
        "audit main.conf --output shared",
        "import main.conf --output shared",
        "import main.conf mine.toml --output mine.toml",
        "list --output main.conf",
        "run --output page.html --html ./page.html",
        "run --output new/",
        "check --elector raft --runs 1e9 --output missing/case.toml",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let ran = failsim_in(folder.path(), line, &FILES);
        assert!(ran.status == 2 && ran.err.contains("cannot write"), "{line}: {}", ran.err);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), FILES.len(), "{line}");
        for (name, bytes) in FILES {
            assert_eq!(fs::read(folder.path().join(name)).unwrap(), bytes, "{line}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_link_does_not_hide_a_config() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("main.conf", folder.path().join("link")).unwrap();
    assert!(failsim_in(folder.path(), "run --output link", &FILES).err.contains("a config file"));
}

#[test]
fn a_dash_is_standard_output() {
    assert_eq!(output("run --output -", &[]), output("run", &[]));
}

#[test]
fn the_page_is_written_although_nobody_reads_the_rows() {
    let (folder, (reader, writer)) = (tempfile::tempdir().unwrap(), std::io::pipe().unwrap());
    drop(reader);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_failsim"));
    command.args("run --runs 50 --format csv --html page.html".split(' '));
    assert!(command.current_dir(&folder).stdout(writer).status().unwrap().success());
    assert!(folder.path().join("page.html").exists());
}

#[test]
fn a_shard_with_other_line_ends_gives_the_same_result() {
    let shard = output("run --runs 3 --format csv --shard 1/1 --output -", &[]);
    let copy = shard.trim_end().replace('\n', "\r\n");
    let merged = failsim("merge copy", &[("copy", copy.as_bytes())]);
    assert_eq!(merged.out, output("run --runs 3 --format csv", &[]), "{}", merged.err);
}

#[test]
fn a_config_in_the_wrong_place_is_not_quoted() {
    for line in ["tune --stalls-csv node.cfg", "merge node.cfg"] {
        let ran = failsim(line, &[("node.cfg", b"requirepass hunter2\nmasterauth hunter2\n")]);
        assert!(ran.status == 2 && !ran.err.contains("hunter2"), "{line}: {}", ran.err);
    }
}

#[test]
fn a_scenario_on_standard_input_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    for (name, flag) in [("mine", "--output"), ("mine.html", "--html")] {
        let (path, text) = (folder.path().join(name), "duration = '5s'\n");
        fs::write(&path, text).unwrap();
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_failsim"));
        command.args(["run", "-", flag]).arg(&path).stdin(fs::File::open(&path).unwrap());
        assert_eq!(command.output().unwrap().status.code(), Some(2));
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn a_result_replaces_an_earlier_result() {
    for format in ["table", "markdown", "csv", "json"] {
        let line = format!("run crash --format {format}");
        output(&format!("{line} --output old"), &[("old", output(&line, &[]).as_bytes())]);
    }
}

#[test]
fn no_error_quotes_a_secret_from_a_wrong_file() {
    let texts = [
        "DB_PASSWORD=hunter2\n",
        "DB_PASSWORD=\"hunter2\"\n",
        "export TOKEN='hunter2' duration=5\n",
        "SEED=\"hunter2\"\n",
        "CLUSTER=\"hunter2\"\n",
        "auth:\n  password: hunter2\n",
        "{ \"password\": \"hunter2\" }\n",
        "user app on \">hunter2 ~* +@all\n",
        "redis://app:hunter2@db:6379/0\n",
        "hunter2\n",
        "hunter2==\n",
        "[client]\npassword = hunter2\n",
        "cluster = 'redis://:hunter2@db'\n",
        "world = 'redis://db?password=hunter2'\n",
        "duration = 'soon' # the password is hunter2\n",
        "network = { password = 'hunter2', latency = oops }\n",
        "[[faults]]\ntoken = 'hunter2'\n",
        "stall_ms\nhunter2\n",
    ];
    let commands = [
        "run",
        "sweep --vary network.loss=0",
        "check",
        "explain",
        "drill",
        "tune",
        "tune --stalls-csv",
    ];
    for (text, name) in texts.iter().flat_map(|text| [(text, "wrong.toml"), (text, ".env")]) {
        for command in commands {
            let ran = failsim(&format!("{command} {name}"), &[(name, text.as_bytes())]);
            assert!(
                ran.status == 2 && !ran.err.contains("hunter2"),
                "{command} {text}: {}",
                ran.err
            );
        }
    }
    assert!(!failsim("run redis://:hunter2@db/0", &[]).err.contains("hunter2"));
}

#[test]
fn an_error_still_shows_the_line_of_a_scenario() {
    for (text, shown) in [
        ("duration = 60s", "duration = 60s"),
        ("[detector]\ndown_aftr = '1s'", "2 | down_aftr"),
        ("faults = [\n  { kind = 'crush', at = '1s' },\n]", "{ kind = 'crush'"),
    ] {
        let ran = failsim("run mine.toml", &[("mine.toml", text.as_bytes())]);
        assert!(ran.err.contains(shown), "{}", ran.err);
    }
}

#[test]
fn a_command_that_writes_scenarios_replaces_its_own_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let files: [(&str, &[u8]); 2] =
        [("r.conf", b"appendonly yes"), ("mine.toml", b"duration = '9s'")];
    let status = |line: &str| crate::failsim_in(folder.path(), line, &files).status;
    for seed in [1, 1000] {
        assert_eq!(status("import r.conf --output imported.toml"), 0);
        assert_eq!(status(&format!("check --elector bully --seed {seed} --output broken.toml")), 1);
    }
    assert_eq!(status("import r.conf --output mine.toml"), 2);
    assert_eq!(status("check --elector bully --output mine.toml"), 2);
}
