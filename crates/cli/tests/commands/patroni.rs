//! The tools speak of Patroni in its own words, and their advice is in its terms.

use serde_json::Value;

/// What a command line prints, or its error. `FILE` has these live settings, and `OTHER` a longer ttl.
fn run(line: &str, settings: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let word = |word: &str| {
        let ttl = match word {
            "FILE" => 30,
            "OTHER" => 60,
            _ => return word.to_owned(),
        };
        let path = folder.path().join(format!("{ttl}.yml"));
        std::fs::write(&path, format!("ttl: {ttl}\nloop_wait: 10\nretry_timeout: 10\n{settings}"))
            .unwrap();
        path.display().to_string()
    };
    let words: Vec<_> = line.split(' ').map(word).collect();
    failsim::capture(words.iter().map(String::as_str)).map_err(|error| error.to_string())
}

#[test]
fn the_stock_audit_has_patronis_faults_and_steps() {
    let text =
        run("audit --system patroni --store-hosts 4,5,6 --runs 10 --format json", "").unwrap();
    for word in ["redis", "sentinel", "empty-restart", "load-speed", "reconnecting"] {
        assert!(!text.to_lowercase().contains(word), "it says {word}");
    }
    let audit: Value = serde_json::from_str(&text).unwrap();
    let figure = |faults: &Value, name: &str, key: &str| {
        let mut faults = faults.as_array().unwrap().iter();
        faults.find(|fault| fault["name"] == name).unwrap()[key].as_f64().unwrap()
    };
    let (now, after) = (&audit["faults"], &audit["plan"]["faults_after"]);
    assert_eq!(figure(now, "restart", "failover_share"), 0.0);
    assert_eq!(figure(now, "kill", "failover_share"), 1.0);
    assert!(figure(now, "patroni-hang", "lost_writes_median") > 20_000.0);
    assert!(figure(after, "patroni-hang", "lost_writes_median") < 100.0);
    assert!(figure(now, "store-outage", "outage_median_ms") > 30_000.0);
    assert!(figure(after, "store-outage", "outage_median_ms") < 10_000.0);
    assert!(text.contains("patronictl edit-config --force -s failsafe_mode=true"));
}

#[test]
fn what_does_not_apply_is_refused() {
    for (line, complaint) in [
        ("run --system patroni --fault empty-restart", "not played here"),
        ("run --system redis --fault store-outage", "there is no store"),
        ("audit --system patroni --load-speed 1GB", "does not apply to Patroni"),
        ("audit --system patroni --store-members 3 --store-hosts 4,5", "must name 3 hosts"),
        ("tune FILE --vary elector.ttl=21s,25s", "must fit in ttl"),
    ] {
        let error = run(line, "").unwrap_err();
        assert!(error.contains(complaint), "{line}: {error}");
    }
}

#[test]
fn a_typed_client_replaces_the_deployments_own() {
    assert!(run("import FILE", "").unwrap().contains("kind = \"balanced\""));
    assert!(run("import FILE --client libpq", "").unwrap().contains("kind = \"host-list\""));
    assert!(run("import FILE --client reconnecting", "").unwrap().contains("\"reconnecting\""));
}

#[test]
fn a_diff_plays_its_own_faults_at_the_lengths_of_both_sides() {
    let line = "diff OTHER FILE --faults patroni-hang --nodes 3 --store-hosts 4 --watchdog-device no --runs 10 --format json";
    let text = run(line, "failsafe_mode: true\n").unwrap();
    assert!(text.contains("patroni-hang 62 s") && text.contains("patroni-hang 92 s"), "{text}");
}
