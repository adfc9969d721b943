use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{MONITOR, try_read};

const SECRET: &str = "hunter2";

/// Lines in which `*` is a secret.
const SECRET_LINES: &[&str] = &[
    "requirepass *",
    "requirepass \"*",
    "requirepass it's*",
    "requirepass two *",
    "requirepass a$*",
    "requirepass ${PASSWORD:-*}",
    "requirepass=*",
    "requirepass\u{a0}*",
    "requirepas *",
    "masterauth * # *",
    "primaryauth '*'x",
    "*",
    "$* *",
    "user * on >*",
    "user default on >* +get",
    "user default on #*",
    "user default on * (*",
    "masteruser *",
    "sentinel auth-user shop *",
    "rename-command INFO *",
    "bind *",
    "tls-key-file-pass *",
    "loadmodule search.so password *",
    "rename-command CONFIG *",
    "rename-command * *",
    "replicaof redis://:*@db 6379",
    "repl-timeout 5 # *",
    "repl-timeout #*",
    "save 60 1 # *",
    "sentinel *",
    "sentinel requirepass *",
    "sentinel auth-pass shop *",
    "sentinel auth-pass * shop",
    "sentinel auth-pas *",
    "sentinel sentinel-pass *",
    "sentinel rename-command shop CONFIG *",
    "sentinel rename-command CONFIG *",
    "sentinel notification-script shop /bin/page?token=*",
    "  password: *",
    "    command: redis-server --requirepass *",
];

const PLAIN_LINES: &[&str] = &[
    "",
    "port 6379",
    "save 60",
    "appendonly",
    "bind 10.0.0.2",
    "replicaof 10.0.0.1",
    "sentinel monitor shop 10.0.0.1",
    "sentinel down-after-milliseconds shop 5s",
    "sentinel known-replica shop \"\\x1b[2J\\n\" 1",
    "sentinel known-sentinel shop \"a\\x7f\" 1 \"\\r\"",
    "kind: ConfigMap",
    "services:",
];

/// Everything that can be shown about the files, after checking that it is safe for a terminal.
fn shown(files: &[impl AsRef<[u8]>]) -> String {
    let text = match try_read(files) {
        Ok(deployment) => {
            let scenario = deployment.scenario();
            assert_eq!(scenario.parse::<toml::Table>().unwrap().len(), 10, "{scenario}");
            let conflicts = deployment.conflicts();
            let cures: Vec<_> =
                conflicts.iter().map(|conflict| deployment.clone().cure(conflict.kind)).collect();
            format!("{scenario}{deployment:?}{conflicts:?}{cures:?}")
        }
        Err(error) => format!("{error}{error:?}"),
    };
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    text
}

#[test]
fn no_secret_line_is_shown() {
    for line in SECRET_LINES {
        for start in [MONITOR, "port 6379\n", ""] {
            let text = shown(&[format!("{start}{}", line.replace('*', SECRET))]);
            assert!(!text.contains(SECRET), "{text}");
        }
    }
}

#[test]
fn a_name_cannot_break_out_of_the_scenario() {
    let text = shown(&[r#"sentinel monitor "a\"\n[x]\x1b\\" 10.0.0.1 6379 2"#]);
    assert!(text.contains(r#"a"\n[x]\u{1b}\"#), "{text}");
}

fn file_with_secrets() -> impl Strategy<Value = String> {
    let line = prop_oneof![select(SECRET_LINES), select(PLAIN_LINES)];
    let end = select(&["\n", "\n", "\r\n", "\r"][..]);
    let lines = prop::collection::vec((line, end), 1..4);
    (select(&[MONITOR, "port 6379\n", ""][..]), lines).prop_map(|(start, lines)| {
        let rest = lines.iter().map(|(line, end)| line.replace('*', SECRET) + end);
        start.to_owned() + &rest.collect::<String>()
    })
}

fn jumbled_line() -> impl Strategy<Value = String> {
    let name = "(save|replicaof|bind|user|repl-backlog-size|client-output-buffer-limit|sentinel \
                (monitor|known-sentinel|known-replica|parallel-syncs|failover-timeout) shop)";
    let arguments = r#"( (-?[0-9]{1,22}(gb)?|replica|[ -~é\x01]{0,4}|"\\x[0-9a-f]{2}")){0,4}"#;
    (name, arguments).prop_map(|(name, arguments)| name + &arguments)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_mix_of_lines_shows_a_secret(files in prop::collection::vec(file_with_secrets(), 1..3)) {
        let text = shown(&files);
        prop_assert!(!text.contains(SECRET), "{text}");
    }

    #[test]
    fn no_input_panics(line in jumbled_line(), bytes in any::<Vec<u8>>()) {
        shown(&[&line]);
        shown(&[format!("{MONITOR}{line}")]);
        shown(&[[MONITOR.as_bytes(), &bytes].concat()]);
    }
}
