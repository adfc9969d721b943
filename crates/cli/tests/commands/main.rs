//! The binary, as users call it.

mod advice;
mod audit;
mod availability;
mod browser;
mod check;
mod clients;
mod containers;
mod data;
mod diff;
mod explain;
mod files;
mod gate;
mod interface;
mod pages;
mod panics;
mod patroni;
mod replies;
mod run;
mod sources;
mod studies;
mod tune;
mod wiring;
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
    for (name, bytes) in files {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), bytes).unwrap();
    }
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

/// The scenario that `import` makes of some files.
struct Imported(String);

fn import(arguments: &str, files: &[(&str, &str)]) -> Imported {
    let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_bytes())).collect();
    Imported(output(&format!("import {arguments}"), &files))
}

impl Imported {
    /// Checks each `key = value`, with the value as TOML.
    #[track_caller]
    fn has(&self, assignments: &[&str]) -> &Self {
        let root = toml::Value::Table(self.0.parse().unwrap());
        for (path, expected) in assignments.iter().map(|it| it.split_once(" = ").unwrap()) {
            let value = path.split('.').try_fold(&root, |value, name| value.get(name));
            let value = value.map_or("none".into(), toml::Value::to_string);
            assert_eq!(value, expected, "{path} in\n{}", self.0);
        }
        self
    }

    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(self.0.contains(text), "{text:?} is not in\n{}", self.0);
        self
    }

    #[track_caller]
    fn never_says(&self, text: &str) -> &Self {
        assert!(!self.0.contains(text), "{text:?} is in\n{}", self.0);
        self
    }
}

fn rows(line: &str) -> Vec<BTreeMap<String, String>> {
    let text = output(&format!("{line} --format csv"), &[]);
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}
