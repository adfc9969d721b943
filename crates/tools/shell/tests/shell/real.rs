//! Runs each script of `scripts.txt` in a real shell, and compares files and arguments.

#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{arguments, machine, words};

const TEMPLATE: &str = "# A comment\nport 6379\nquorum $QUORUM\nwait ${WAIT} ms\n\n#save 900 1\n";
const VARIABLES: [(&str, &str); 4] =
    [("QUORUM", "2"), ("WAIT", "5000"), ("FLAGS", "--a 1  --b 2"), ("NAME", "node-12.zone.local")];

/// It notes its arguments and one variable.
const SERVER: &str = "#!/bin/sh\n{ for word; do printf '<%s>' \"$word\"; done; echo \"$MODE\"; } \
    >> \"${0%/*}/calls\"\n";

const FAILS: &str = "with the files and variables that are known, the script fails here";

/// The gaps and the calls of `server`, and the files.
type Outcome = (String, BTreeMap<String, String>);

fn files_in(folder: &Path, name: &str, files: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{name}/{}", entry.file_name().display());
        match entry.path() {
            path if path.is_dir() => files_in(&path, &name, files),
            path => drop(files.insert(name, fs::read_to_string(path).unwrap())),
        }
    }
}

fn run(shell: &str, script: &str, tools: &Path) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("template"), TEMPLATE).unwrap();
    fs::write(tools.join("calls"), "").unwrap();
    let mut command = Command::new(shell);
    command.args(["-c", script, "zero", "one", "two words"]).current_dir(&folder);
    command.env_clear().envs(VARIABLES).env("PATH", format!("{}:/usr/bin:/bin", tools.display()));
    let status = command.stdin(Stdio::null()).output().unwrap().status;
    let gap = if status.success() { "" } else { FAILS };
    let mut files = BTreeMap::new();
    files_in(folder.path(), "/work", &mut files);
    (gap.to_owned() + &fs::read_to_string(tools.join("calls")).unwrap(), files)
}

fn follow(shell: &str, script: &str) -> Outcome {
    let mut machine = machine(&[("/work/template", TEMPLATE)], &VARIABLES);
    machine.directory = "/work".into();
    let trace = machine.trace(&words(&[shell, "-c", script, "zero", "one", "two words"]));
    let mut calls: String = trace.gaps.iter().map(|gap| gap.reason).collect();
    for invocation in &trace.invocations {
        let name = arguments(invocation)[0];
        calls.extend((name != "server" || !invocation.is_certain).then_some(name));
        calls.extend(arguments(invocation)[1..].iter().map(|word| format!("<{word}>")));
        calls.extend(invocation.environment.get("MODE").map(|mode| mode.text.as_str()));
        calls.push('\n');
    }
    let file = |path: &str| {
        let text = machine.disk.read(path).unwrap();
        let mut content: String = text.lines.iter().map(|line| line.text.clone() + "\n").collect();
        content.truncate(content.len() - usize::from(text.lacks_last_line_feed));
        content.extend(text.gaps.iter().map(|_| "(gap)"));
        (path.to_owned(), content)
    };
    (calls, machine.disk.paths().filter(|path| path.starts_with("/work")).map(file).collect())
}

#[test]
fn files_and_arguments_are_those_of_real_shells() {
    let tools = tempfile::tempdir().unwrap();
    fs::write(tools.path().join("server"), SERVER).unwrap();
    fs::set_permissions(tools.path().join("server"), fs::Permissions::from_mode(0o755)).unwrap();
    let is_dash = fs::canonicalize("/bin/sh").is_ok_and(|path| path.ends_with("dash"));
    let has_envsubst = Path::new("/usr/bin/envsubst").exists();
    let mut differences = Vec::new();
    for script in include_str!("scripts.txt").split("\n\n") {
        let is_portable = is_dash && !script.starts_with("# bash");
        for shell in ["bash", "sh"].into_iter().take(if is_portable { 2 } else { 1 }) {
            let (real, ours) = (run(shell, script, tools.path()), follow(shell, script));
            if real != ours && (has_envsubst || !script.contains("envsubst")) {
                differences.push(format!("{shell}: {script}\nreal {real:?}\nours {ours:?}\n"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
