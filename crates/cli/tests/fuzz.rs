//! Damaged and extreme input gets a result or an error, and never a panic.
//!
//! These are seeded and quick. For a longer search, set `PROPTEST_CASES`.

use failsim_core::{Document, Scenario, Time};
use failsim_explain::{Focus, Story};
use failsim_redis_config::RedisDeployment;
use failsim_study::Axis;
use failsim_system::{InputFile, Sources};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::Value;

const SECRET: &str = "hunter2";
const SECRET_LINES: [&str; 4] =
    ["sentinel auth-pass ", "sentinel rename-command ", "requirepass ", "user "];
const SENTINEL: &str = "sentinel monitor shop 10.0.0.1 6379 2
sentinel auth-pass shop hunter2
sentinel down-after-milliseconds shop 5000
sentinel failover-timeout shop 60000
sentinel known-replica shop 10.0.0.2 6379
sentinel known-sentinel shop 10.0.0.2 26379 0123456789012345678901234567890123456789
sentinel rename-command shop CONFIG hunter2
include 1.conf
";
const NODE: &str = "requirepass \"hunter2\"
replicaof 10.0.0.1 6379
save 60 1000 300 10
repl-backlog-size 1mb
min-replicas-to-write 1
client-output-buffer-limit replica 256mb 64mb 60
user default on >hunter2 ~* +@all
";

const EXTREMES: [&str; 22] = [
    "0",
    "1",
    "-1",
    "2",
    "63",
    "64",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "18446744073709551615",
    "1e308",
    "1e-308",
    "nan",
    "inf",
    "0.999999999",
    "0s",
    "1us",
    "100years",
    "0..100years",
    "lognormal(1us, 100years)",
    "18EB",
    "[]",
];
const SPLINTERS: [&str; 20] = [
    "\n", "\r", " ", "\t", "\"", "'", "\\", "\\x", "#", ",", ";", "..", ":", "(", ")", "[", "=",
    "\0", "\u{feff}", "é",
];

/// Some text, with pieces cut out, copied about, or replaced by something awkward.
fn damaged(texts: Vec<&'static str>) -> impl Strategy<Value = String> {
    let insert = select([&EXTREMES[..], &SPLINTERS, &[""]].concat());
    (select(texts), vec((any::<[Index; 2]>(), 0..6usize, proptest::option::of(insert)), 1..4))
        .prop_map(|(text, edits)| {
            let mut text: Vec<_> = text.chars().collect();
            for ([at, source], length, insert) in edits {
                let [at, source] = [at, source].map(|index| index.index(text.len() + 1));
                let copy = text[source..].iter().take(length * 4).collect::<String>();
                text.splice(at..text.len().min(at + length), insert.unwrap_or(&copy).chars());
            }
            text.into_iter().collect()
        })
}

/// A dotted key, after the family and kind of the strategy that has it, if one does.
type Key = (Option<(String, String)>, String);

/// Every key of a cluster that holds a value.
fn keys() -> Vec<Key> {
    fn leaves(schema: &Value, path: &str) -> Vec<String> {
        if schema["items"]["properties"].is_object() {
            return leaves(&schema["items"], &format!("{path}.0"));
        }
        let Some(keys) = schema["properties"].as_object() else { return vec![path[1..].into()] };
        keys.iter()
            .filter(|(_, inner)| inner.is_object())
            .flat_map(|(key, inner)| leaves(inner, &format!("{path}.{key}")))
            .collect()
    }
    let schema = failsim_core::scenario_schema();
    let general = [
        leaves(&schema["allOf"][0]["then"], ""),
        leaves(&schema["properties"]["network"], ".network"),
    ];
    let strategies = failsim_core::Family::ALL.into_iter().flat_map(|family| family.strategies());
    let options = strategies.flat_map(|entry| {
        let kind = (entry.family().to_string(), entry.about.name.to_owned());
        entry
            .options()
            .into_iter()
            .map(move |option| (Some(kind.clone()), format!("{}.{}", kind.0, option.name)))
    });
    general
        .concat()
        .into_iter()
        .chain(["round".into(), "seed".into()])
        .map(|key| (None, key))
        .chain(options)
        .collect()
}

/// Plays and tells a little of a scenario if it is valid, and requires its books to balance.
fn play(mut document: Document) {
    if Scenario::new(&document).is_ok_and(|whole| whole.duration > Time::secs(40)) {
        document.set("duration", "40s", "").unwrap();
    }
    let Ok(scenario) = Scenario::new(&document) else { return };
    let outcome = scenario.simulator().run(1).clone();
    let story = Story::for_diagram(&scenario, 1, Focus::default()).unwrap();
    assert!(*story.outcome() == outcome && story.html_page().html().contains("<figure>"));
    assert!(
        outcome
            .write_totals
            .is_none_or(|totals| totals.kept + totals.lost() == outcome.acknowledged_writes)
    );
}

fn changed(elector: &str, changes: &[(Key, &str)]) -> Document {
    let mut document = failsim_scenarios::find("two-carts").unwrap().document();
    document.set("elector", elector, "").unwrap();
    for ((kind, key), value) in changes {
        kind.iter().for_each(|(family, kind)| document.set(family, kind, "").unwrap());
        let _may_be_refused = document.set(key, value, "");
    }
    document
}

#[test]
fn every_key_with_every_extreme_value() {
    for key in keys() {
        EXTREMES.iter().for_each(|value| play(changed("sentinel", &[(key.clone(), value)])));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damaged_scenarios(text in damaged(failsim_scenarios::all().map(|builtin| builtin.text).collect())) {
        Document::parse("damaged", &text).into_iter().for_each(play);
    }

    #[test]
    fn several_extreme_values(
        elector in select(vec!["majority", "sentinel", "paxos", "raft", "bully"]),
        changes in vec((select(keys()), select(&EXTREMES[..])), 2..4),
    ) {
        play(changed(elector, &changes));
    }

    #[test]
    fn damaged_configs(sentinel in damaged(vec![SENTINEL]), node in damaged(vec![NODE]), which in 0..3) {
        let folder = tempfile::tempdir()?;
        let texts = [if which == 0 { SENTINEL } else { &sentinel }, "port 26379", if which == 1 { NODE } else { &node }];
        let paths = [0, 1, 2].map(|number| folder.path().join(format!("{number}.conf")));
        paths.iter().zip(texts).try_for_each(|(path, text)| std::fs::write(path, text))?;
        let [sentinel, _included, node] = paths;
        let files = [sentinel, node].map(|path| InputFile { bytes: std::fs::read(&path).unwrap(), path });
        let shown = match RedisDeployment::read(&Sources { files: files.into(), ..Sources::default() }, None, None) {
            Ok(all) => all[0].scenario(),
            Err(error) => error.to_string(),
        };
        // Copied into a line of another kind, it is no longer a password.
        let is_secret = |line: &str| SECRET_LINES.iter().any(|start| line.starts_with(start));
        let is_in_place = texts.join("\n").lines().filter(|line| line.contains(SECRET)).all(is_secret);
        prop_assert!(!is_in_place || !shown.contains(SECRET), "{shown}");
        Document::parse("imported", &shown).into_iter().for_each(play);
    }

    #[test]
    fn damaged_axes(text in damaged(vec!["detector.down_after=1s..3s:500ms,7s", "cluster.watchers=1..6", "network.loss=0.01..0.05,'0'"])) {
        let base = failsim_scenarios::find("crash").unwrap().document();
        let settings = text.parse::<Axis>().ok().and_then(|axis| failsim_study::grid(&base, &[axis]).ok());
        prop_assert!(settings.is_none_or(|settings| (1..=1000).contains(&settings.len())));
    }

    #[test]
    fn damaged_stall_lengths(text in damaged(vec!["host;stall_ms\na;12,5\nb;900\n", "1.5s\n200ms\n", "when,pause (s)\n\"x\",0.3\n"])) {
        let lengths = failsim_availability::read_lengths(&text);
        prop_assert!(lengths.iter().flatten().all(|length| (Time::ZERO..=Time::LIMIT).contains(length)));
    }

    #[test]
    fn damaged_shards(text in damaged(vec![include_str!("commands/stored/run-1.shard"), include_str!("commands/stored/sweep-1.shard")])) {
        // The checksum is put right, so that the damage gets past it.
        let body = text.rsplit_once("crc32").map_or(&*text, |(body, _)| body);
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, format!("{body}crc32 {:08x}\n", crc32fast::hash(body.as_bytes())))?;
        let merged = failsim::capture(["merge", file.path().to_str().unwrap()]);
        prop_assert!(!merged.unwrap_or_else(|error| error.to_string()).is_empty());
    }
}
