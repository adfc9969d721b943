//! The binary, as users call it.

mod advice;
mod audit;
mod availability;
mod check;
mod clients;
mod data;
mod diff;
mod explain;
mod files;
mod gate;
mod interface;
mod pages;
mod panics;
mod replies;
mod run;
mod studies;
mod tune;
mod zones;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

struct Ran {
    status: i32,
    out: String,
    err: String,
}

/// Runs a command line in a fresh folder that holds these files.
fn failsim(line: &str, files: &[(&str, &[u8])]) -> Ran {
    failsim_in(tempfile::tempdir().unwrap().path(), line, files)
}

fn failsim_in(folder: &Path, line: &str, files: &[(&str, &[u8])]) -> Ran {
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_failsim"));
    let output = command
        .args(shlex::split(line).unwrap())
        .current_dir(folder)
        .env("NO_COLOR", "1")
        .output()
        .unwrap();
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
