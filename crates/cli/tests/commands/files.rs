//! What is written never costs the user a file.

use std::fs;

use crate::{failsim, failsim_in, output};

const FILES: [(&str, &[u8]); 4] = [
    ("mine.toml", b"duration = '5s'\n"),
    ("stalls.csv", b"stall_ms\n5\n"),
    ("main.conf", b"include shared\n"),
    ("shared", b"\xef\xbb\xbf# For all nodes.\r\n\r\nAPPENDONLY yes\r\n"),
];

#[test]
fn no_output_replaces_an_input_a_config_or_the_other_output() {
    for line in [
        "run mine.toml --output ./mine.toml",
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
    for line in ["run node.cfg", "check node.cfg", "tune --stalls-csv node.cfg", "merge node.cfg"] {
        let ran = failsim(line, &[("node.cfg", b"requirepass hunter2\nmasterauth hunter2\n")]);
        assert!(ran.status == 2 && !ran.err.contains("hunter2"), "{line}: {}", ran.err);
    }
}
