//! Linking the toy is all it takes for the tools to work on its files.

use failsim_core::{Document, Scenario, Time};
use failsim_system::Timers;
use failsim_toy as _;
use serde_json::{Value, json};

const SHOP: &str = "acme-cluster: shop\ntimeout: 20\n";

/// What a command line prints, or its error, with `FILE` standing for a file of this text.
fn try_failsim(line: &str, text: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("acme.cfg");
    std::fs::write(&path, text).unwrap();
    let words =
        line.split(' ').map(|word| if word == "FILE" { path.to_str().unwrap() } else { word });
    failsim::capture(words).map_err(|error| error.to_string())
}

/// The output with its lines joined. It must not speak of any other system.
fn failsim(line: &str, text: &str) -> String {
    let output = try_failsim(line, text).unwrap();
    for word in ["redis", "valkey", "sentinel", "master"] {
        assert!(!output.to_lowercase().contains(word), "{line} says {word}:\n{output}");
    }
    output
}

fn parsed(line: &str, text: &str) -> Value {
    serde_json::from_str(&failsim(&format!("{line} --format json"), text)).unwrap()
}

#[track_caller]
fn assert_says(output: &str, phrases: &[&str]) {
    let unwrapped = output.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(unwrapped.contains(phrase), "{phrase:?} is not in:\n{output}");
    }
}

/// The median outage of one fault of an audit, in whole seconds.
fn outage(faults: &Value, name: &str) -> i64 {
    let fault = faults.as_array().unwrap().iter().find(|fault| fault["name"] == name).unwrap();
    (fault["outage_median_ms"].as_f64().unwrap() / 1000.0) as i64
}

#[test]
fn the_outage_follows_the_timeout() {
    for (line, text, timeout) in [
        ("audit FILE --runs 10", SHOP, 20),
        ("audit FILE --runs 10", "acme-cluster: shop\ntimeout: 3\n", 3),
        ("audit --system acme --runs 10", "", 15),
    ] {
        let outage = outage(&parsed(line, text)["faults"], "kill");
        assert!(
            (timeout..timeout + 2).contains(&outage),
            "{outage} s with a timeout of {timeout} s"
        );
    }
}

#[test]
fn its_own_fault_holds_up_a_failover_only_if_the_keeper_is_needed() {
    let stall = |keepers| {
        let audit = parsed(&format!("audit FILE --runs 10 --keepers {keepers}"), SHOP);
        outage(&audit["faults"], "keeper-stall")
    };
    assert!(stall(3) < 25 && stall(2) >= 40, "{} s and {} s", stall(3), stall(2));
}

#[test]
fn the_remedy_is_measured_and_advised() {
    let audit = parsed("audit FILE --runs 10", SHOP);
    let finding = &audit["findings"][0];
    assert_eq!(
        (&finding["change"], &finding["lines"]),
        (&json!("timeout 4s"), &json!(["timeout: 4"]))
    );
    let mut gains = finding["gains"].as_array().unwrap().iter();
    let gain = gains.find(|gain| gain["fault"] == "kill").unwrap();
    assert!(gain["before"].as_f64() > Some(20_000.0) && gain["after"].as_f64() < Some(6000.0));
    assert_eq!(outage(&audit["plan"]["faults_after"], "kill"), 4);
}

#[test]
fn an_audit_speaks_in_its_words() {
    assert_says(
        &failsim("audit FILE --runs 10", SHOP),
        &[
            "Audit of shop: Keepers 3, timeout 20s",
            "the primary dies, and a Keeper stalls",
            "acmectl switch",
            "Type the commands in a shell.",
            "Step 1, on any Keeper's host, run: acmectl set timeout 4",
            "--keepers",
        ],
    );
    let quick = failsim("audit FILE --runs 10", "acme-cluster: shop\ntimeout: 4\n");
    assert_says(&quick, &["Nothing to try in the timeout."]);
}

#[test]
fn tune_tries_its_setting_alone_and_gives_its_steps() {
    let line = "tune FILE --runs 5 --stalls-per-year 0 --partitions-per-year 0 --max-outage 6s \
                --drains-per-year 0 --upgrades-per-year 0";
    let tuned = parsed(line, SHOP);
    assert_eq!(tuned["settings"].as_array().unwrap().len(), 7);
    assert_eq!(tuned["advice"]["changes"], json!({ "detector.down_after": "1s" }));
    assert_says(&failsim(line, SHOP), &["Recommended", "acmectl set timeout 1", "timeout: 1"]);
    let finer = try_failsim("tune FILE --vary detector.down_after=1500ms", SHOP);
    assert_says(&finer.unwrap_err(), &["whole seconds"]);
}

#[test]
fn explain_plays_its_fault() {
    let story = failsim("explain FILE --fault keeper-stall", SHOP);
    assert_says(
        &story,
        &[
            "shop, keeper-stall: the primary dies, and a Keeper stalls for 40 s",
            "leads the watchers",
        ],
    );
}

#[test]
fn an_imported_file_names_its_lines_and_runs() {
    let scenario = failsim("import FILE", SHOP);
    assert_says(
        &scenario,
        &["kind = \"raft\"", "down_after = \"20s\"", "acme.cfg:2: `timeout: 20`"],
    );
    let outage = &parsed("run FILE --runs 10", &scenario)["metrics"]["outage"]["median"];
    assert!((20_000.0..22_000.0).contains(&outage.as_f64().unwrap()), "{outage}");
}

#[test]
fn what_does_not_fit_it_is_refused() {
    for (line, text, complaint) in [
        ("audit FILE", "acme-cluster: shop\npassword: hunter2\n", "acme.cfg:2: write"),
        ("audit FILE --sentinels 5", SHOP, "--sentinels does not apply to Acme"),
        ("audit --keepers 5", "", "--keepers does not apply to Sentinel"),
        ("explain FILE --fault sentinel-loss", SHOP, "unknown fault"),
        ("audit FILE --set elector=paxos", SHOP, "an audit judges Acme as it is"),
        ("audit FILE --set cluster.database=redis", SHOP, "an audit judges Acme as it is"),
        ("drill FILE", SHOP, "cannot start real servers of Acme"),
        ("list --output FILE", SHOP, "it would replace a config file"),
    ] {
        let error = try_failsim(line, text).unwrap_err();
        assert!(error.contains(complaint) && !error.contains("hunter2"), "{line}: {error}");
    }
}

#[test]
fn help_offers_its_files_flags_and_faults() {
    let help = try_failsim("audit --help", "").unwrap_err();
    assert_says(&help, &["or Acme", "an acme.cfg", "--keepers <N>", "keeper-stall"]);
}

#[test]
fn the_files_of_two_systems_are_not_mixed() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().join("sentinel.conf");
    std::fs::write(&other, "sentinel monitor shop 192.0.2.1 6379 2\n").unwrap();
    let error = try_failsim(&format!("audit FILE {}", other.display()), SHOP).unwrap_err();
    assert_says(&error, &["acme.cfg belongs to Acme", "give the files of one system"]);
}

#[test]
fn the_default_timers_follow_any_detector() {
    let text = "detector = { kind = 'missed-probes', misses = [5, 6, 7], probe_interval = '2s' }";
    let timers = Timers::general(&Scenario::new(&Document::parse("test", text).unwrap()).unwrap());
    assert_eq!((timers.detection, timers.longest_detection), (Time::secs(10), Time::secs(14)));
}
