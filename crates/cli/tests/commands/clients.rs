//! `--client`, and the audit's table of libraries.

use serde_json::Value;

use crate::{failsim, json, output};

const FILES: &[(&str, &[u8])] = &[("s.conf", b"sentinel monitor main 10.0.0.1 6379 2\n")];

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap()
}

fn silent_seconds(of: &Value) -> f64 {
    named(&of["faults"], "silent-host")["outage_median_ms"].as_f64().unwrap() / 1000.0
}

#[test]
fn the_default_audit_shows_what_libraries_would_feel_and_their_cures() {
    let audit = json("audit --runs 20", &[]);
    let [ioredis, lettuce] = ["ioredis", "lettuce"].map(|name| named(&audit["libraries"], name));
    assert!(silent_seconds(&audit) < 35.0 && silent_seconds(ioredis) > 900.0);
    assert!(ioredis["finding"]["option"].as_str().unwrap().contains("socketTimeout"));
    let gains = ioredis["finding"]["gains"].as_array().unwrap();
    let gain = gains.iter().find(|gain| gain["fault"] == "silent-host").unwrap();
    assert!(gain["after"].as_f64().unwrap() < 35_000.0);
    assert_eq!([&lettuce["is_measured"], &lettuce["finding"]["is_tried"]], [false, false]);

    for format in ["table", "markdown"] {
        let page = output(&format!("audit --runs 20 --format {format}"), &[]);
        let page = page.split_whitespace().collect::<Vec<_>>().join(" ");
        for words in ["lettuce (unmeasured)", "failoverDetector: true", "Not tried on real servers"]
        {
            assert!(page.contains(words), "no {words} in {page}");
        }
    }
}

#[test]
fn the_table_and_the_limits_follow_the_client_and_a_long_hang_has_its_length() {
    let gate = "audit --runs 20 --faults silent-host --max-outage 60s";
    assert_eq!(failsim(gate, &[]).status, 0);
    let ran = failsim(&format!("{gate} --client IORedis --format json"), &[]);
    let audit: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(ran.status, 1);
    assert!((900.0..1000.0).contains(&silent_seconds(&audit)));
    assert_eq!(audit["libraries"].as_array().unwrap().len(), 1);

    let explain = audit["explain"].as_str().unwrap().strip_prefix("failsim ").unwrap();
    assert!(explain.contains("--client ioredis"), "{explain}");
    let story = output("explain --fault silent-host --client ioredis", &[]);
    assert!(!story.contains("never") && story.contains("ioredis 6"), "{story}");
}

#[test]
fn an_unmeasured_library_is_called_so_by_every_command() {
    for command in ["audit --runs 5", "explain", "import s.conf", "tune --runs 5", "audit --help"] {
        let text = output(&format!("{command} --client stackexchange-redis"), FILES);
        assert!(text.contains("(unmeasured)"), "{command}: {text}");
    }
}

#[test]
fn import_prints_a_librarys_values_and_they_play_as_the_flag_does() {
    let text = output("import s.conf --client ioredis", FILES);
    for line in ["timeout = \"none\"", "connect_timeout = \"10s\"", "in_flight = \"unlimited\""] {
        assert!(text.lines().any(|own| own.starts_with(line)), "no {line} in {text}");
    }
    let line = "run mine.toml --runs 9 --set faults.0.kind=power-off --set duration=20min";
    let outage = |text: &str| {
        let run = json(line, &[("mine.toml", text.as_bytes())]);
        run["metrics"]["outage"]["median"].as_f64().unwrap()
    };
    assert!(outage(&text) > 900_000.0);
    assert!(outage(&output("import s.conf --client following", FILES)) < 35_000.0);
}

#[test]
fn a_client_that_makes_no_sense_is_refused() {
    let library = "run crash --set clients.0.kind=library --set clients.0";
    for (line, words) in [
        ("audit --client ioreddis".into(), "ioredis"),
        ("explain crash --client jedis".into(), "--client is for config files"),
        ("run crash --set clients.0.listens=all".into(), "of the kind `library`"),
        (format!("{library}.lookup=none"), "must ask or listen"),
        (format!("{library}.in_flight=0"), "above zero"),
        (format!("{library}.in_flight=many"), "\"unlimited\""),
        (
            format!("{library}.backoff.first=2s --set clients.0.backoff.growth=linear"),
            "at least `first`",
        ),
    ] {
        let ran = failsim(&line, &[]);
        assert!(ran.status == 2 && ran.err.contains(words), "{line}: {}", ran.err);
    }
}
