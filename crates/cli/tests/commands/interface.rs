//! What all commands have in common, and the files that are generated for other programs.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::{failsim, failsim_in, output};

/// A quick use of each command that prints a page.
const PAGES: [&str; 8] = [
    "audit --runs 3 --set detector.down_after=1s",
    "run two-carts --runs 3 --set clients.0.name=a-client-with-a-name-that-takes-up-all-of-the-sixty-four-allowed",
    "explain partition --elector sentinel --stamps --show messages",
    "sweep pause --vary elector=bully,multi-paxos --vary detector.down_after=1s,1500ms --vary standby=hot,quorum --runs 8",
    "tune crash --vary detector.down_after=1s,2s --runs 2",
    "check --elector paxos --runs 20",
    "tables",
    "list",
];

fn commands() -> Vec<String> {
    let help = output("--help", &[]);
    let list = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = list.lines().filter(|line| !line.starts_with("   "));
    names
        .filter_map(|line| line.split_whitespace().next())
        .filter(|&name| name != "help")
        .map(String::from)
        .collect()
}

#[test]
fn every_command_has_an_example_a_section_of_the_man_page_and_a_completion() {
    let (manual, commands) = (output("man", &[]), commands());
    let scripts = ["bash", "zsh", "fish"].map(|shell| output(&format!("completions {shell}"), &[]));
    assert!(commands.len() > 10, "{commands:?}");
    for command in commands {
        let help = output(&format!("{command} --help"), &[]);
        let examples = help.lines().filter_map(|line| line.strip_prefix("  failsim "));
        assert!(examples.clone().any(|example| example.starts_with(&command)), "{help}");
        for example in examples.filter_map(|line| line.split(['>', '|']).next()) {
            // Flags are read in order, so all before the last are known to be good.
            let refusal = failsim(&format!("{example} --the-end"), &[]).err;
            assert!(refusal.contains("unexpected argument '--the-end'"), "{example}: {refusal}");
        }
        assert!(help.lines().all(|line| line.chars().count() <= 100), "{help}");
        assert!(manual.contains(&format!("FAILSIM {}", command.to_uppercase())));
        assert!(scripts.iter().all(|script| script.contains(&command)));
    }
}

#[test]
fn every_page_fits_100_columns_and_has_the_same_formats() {
    for line in PAGES {
        let page = output(line, &[]);
        assert!(page.lines().all(|line| line.chars().count() <= 100), "{line}:\n{page}");
        assert!(!output(&format!("{line} --format Markdown"), &[]).is_empty());
        assert_eq!(crate::json(line, &[])["format_version"], 1, "{line}");
    }
}

#[test]
fn every_result_can_go_to_a_file_but_not_over_a_config() {
    for line in PAGES.into_iter().filter(|line| !line.starts_with("check")).chain(["import a.conf"])
    {
        let (folder, config) = (tempfile::tempdir().unwrap(), [("a.conf", &b"port 6379\n"[..])]);
        assert_eq!(failsim_in(folder.path(), &format!("{line} --output result"), &config).out, "");
        assert_eq!(
            std::fs::read_to_string(folder.path().join("result")).unwrap(),
            output(line, &config)
        );
        assert_eq!(failsim(&format!("{line} --output a.conf"), &config).status, 2, "{line}");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let others = [
        "--help",
        "man",
        "schema",
        "completions bash",
        "run --runs 1e9 --format csv",
        "explain crash --format jsonl",
    ];
    for line in PAGES.into_iter().chain(others) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_failsim"));
        let ran =
            command.args(line.split(' ')).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        let complaint = String::from_utf8_lossy(&ran.stderr);
        assert!(
            ran.status.success() && complaint.lines().all(|line| line.starts_with("note")),
            "{line}: {complaint}"
        );
    }
}

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let has_colour = |variables: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_failsim"));
        command.args(["run", "nothing"]).env_clear().envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stderr.contains(&0x1b)
    };
    assert!(
        !has_colour(&[])
            && has_colour(&["CLICOLOR_FORCE"])
            && !has_colour(&["CLICOLOR_FORCE", "NO_COLOR"])
    );
}

#[test]
fn the_schema_takes_what_failsim_takes() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler
        .add_resource("urn:scenario", serde_json::from_str(&output("schema", &[])).unwrap())
        .unwrap();
    let schema = compiler.compile("urn:scenario", &mut schemas).unwrap();
    let is_valid =
        |text: &str| schemas.validate(&json!(text.parse::<toml::Table>().unwrap()), schema).is_ok();
    for builtin in failsim_scenarios::all() {
        assert!(is_valid(builtin.text), "{}", builtin.name);
    }
    assert!(is_valid(&output(
        "import a.conf",
        &[("a.conf", b"sentinel monitor m 10.0.0.1 6379 2\n")]
    )));
    for text in [
        "elector = 'raft'",
        "elector = 'rafter'",
        "elector = { kind = 'sentinel', quorum = [2, 2, 1] }",
        "elector = { kind = 'raft', quorum = 2 }",
        "elector = { election_time = '1s' }",
        "standby = { lag = ['1s', '2s', '3s'] }",
        "cluster = { persistence = 'none', data_size = 1000 }",
        "cluster = { persistence = 'tape' }",
        "cluster = { replica = 2 }",
        "network = { loss = 1.5 }",
        "faults = [{ target = 'primary', at = '1s' }]",
        "faults = [{ kind = 'crash', target = 'primary' }]",
        "cluster = { watchers = 0 }",
        "cluster = { watchers = 63, replicas = 62 }",
        "cluster = { replicas = 63 }",
        "workload = { keys = 0 }",
        "clients = []",
        "format_version = 2",
        "textbook = { crash_at = '5s' }",
        "world = 'textbook'\nround = '1s'\ntextbook = { crash_at = 5 }",
        "world = 'textbook'\nround = '1s'\nclients = []",
    ] {
        assert_eq!(
            is_valid(text),
            failsim("run a.toml", &[("a.toml", text.as_bytes())]).status == 0,
            "{text}"
        );
    }
}

#[test]
fn the_manual_names_every_key_of_the_schema() {
    fn keys(schema: &Value) -> Vec<&String> {
        let own = schema
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(|all| all.keys());
        let parts = schema
            .as_object()
            .into_iter()
            .flat_map(|all| all.values())
            .chain(schema.as_array().into_iter().flatten());
        own.chain(parts.flat_map(keys)).collect()
    }
    let docs = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference");
    let manual = ["scenarios", "strategies", "model", "clients"]
        .map(|page| std::fs::read_to_string(format!("{docs}/{page}.md")).unwrap())
        .concat();
    let words: Vec<_> = manual.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let schema = serde_json::from_str(&output("schema", &[])).unwrap();
    assert_eq!(keys(&schema).into_iter().find(|key| !words.contains(&key.as_str())), None);
}
