//! The tools speak of Patroni in its own words, and their advice is in its terms.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::{failsim, import};

/// Two nodes, without a restart policy, and three members of etcd.
const COMPOSE: &str = "services:
  kv:
    image: bitnami/etcd
    scale: 3
    environment: [ETCD_DISCOVERY_SRV=kv]
  db:
    image: postgres
    scale: 2
    command: patroni
    environment:
      PATRONI_SUPERUSER_PASSWORD: hunter2
      PATRONI_CONFIGURATION: '{scope: shop, etcd3: {host: kv}, bootstrap: {dcs: {ttl: 50}}}'
";

/// The address of a REST API that lists two members.
fn rest_api() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let member = |name, role| {
        let api_url = format!("http://{address}/patroni");
        json!({"name": name, "host": name, "role": role, "state": "running", "api_url": api_url})
    };
    let cluster =
        json!({"scope": "shop", "members": [member("a", "replica"), member("b", "leader")]});
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let body = match request[0].split(' ').nth(1) {
                Some("/cluster") => cluster.clone(),
                Some("/config") => json!({"ttl": 45, "postgresql": {"pgpass": "hunter2"}}),
                _ => json!({"patroni": {"version": "3.1.2"}}),
            };
            stream.write_all(format!("HTTP/1.0 200 OK\r\n\r\n{body}").as_bytes()).unwrap();
        }
    });
    address
}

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

#[test]
fn a_rest_address_is_read_with_the_files_beside_it() {
    let url = format!("http://me:hunter2@{}", rest_api());
    let node = "scope: shop\nname: a\nconsul: {host: kv}\nbootstrap: {dcs: {ttl: 30}}\n";
    import(&format!("{url} patroni.yml"), &[("patroni.yml", node)])
        .has(&["elector.ttl = \"45s\"", "cluster.replicas = 1", "elector.adjusts_timers = false"])
        .says("stands for Consul")
        .never_says("hunter2");
    let line = format!("diff {url} live.yml --faults kill --nodes 2 --runs 5");
    let ran = failsim(&line, &[("live.yml", b"ttl: 45\nloop_wait: 10\n")]);
    assert!(ran.status == 0 && !ran.out.contains("renamed"), "{}{}", ran.out, ran.err);
}

#[test]
fn operators_resources_are_recognised() {
    for (kind, spec) in [
        ("acid.zalan.do/v1\nkind: postgresql", "{numberOfInstances: 2, patroni: {ttl: 45}}"),
        (
            "postgres-operator.crunchydata.com/v1beta1\nkind: PostgresCluster",
            "{instances: [{replicas: 2}], patroni: {leaderLeaseDurationSeconds: 45}}",
        ),
    ] {
        let text = format!("apiVersion: {kind}\nmetadata: {{name: shop}}\nspec: {spec}\n");
        import(". --node-hosts 1,1", &[("db.yaml", &text)])
            .has(&["elector.ttl = \"45s\"", r#"cluster.node_hosts = ["host-1", "host-1"]"#]);
    }
}

#[test]
fn in_a_container_postgres_restarts_in_place_and_ends_with_its_patroni() {
    let files = [("compose.yaml", COMPOSE.as_bytes())];
    let told = failsim("explain . --fault restart", &files);
    assert!(told.out.contains("No failover"), "{}{}", told.out, told.err);
    assert!(failsim("run . --fault patroni-crash", &files).err.contains("not played here"));
}

#[test]
fn etcd_moves_with_the_nodes_unless_it_is_placed_too() {
    for (flags, store) in [
        ("", r#"["host-1", "host-1", "host-1"]"#),
        ("--node-hosts 1,2", r#"["host-1", "host-2", "host-3"]"#),
        ("--node-hosts 7,1 --store-hosts 1,1,7", r#"["host-2", "host-2", "host-1"]"#),
    ] {
        import(&format!("compose.yaml {flags}"), &[("compose.yaml", COMPOSE)])
            .has(&["elector.ttl = \"50s\"", &format!("cluster.store_hosts = {store}")])
            .never_says("hunter2");
    }
}

#[test]
fn what_is_not_understood_is_refused_in_patronis_words() {
    for text in [r#"{"patroni": {"version": "4.1.0"}}"#, "services:\n  patroni-1: {image: a}\n"] {
        let error = failsim("audit a.yml", &[("a.yml", text.as_bytes())]).err;
        assert!(error.contains("show-config") && !error.contains("Redis"), "{error}");
    }
}

/// The watchdog resets the host, and so ends the member of etcd there, which may be the leader.
#[test]
fn a_watchdog_costs_more_where_the_store_has_its_leader() {
    let ran = failsim("audit --system patroni --watchdog-device yes --runs 5 --format json", &[]);
    let audit: Value = serde_json::from_str(&ran.out).unwrap();
    let cases = crate::audit::fault(&audit, "patroni-crash")["cases"].as_array().unwrap();
    assert_ne!(cases[0]["outage_median_ms"], cases[1]["outage_median_ms"], "{cases:?}");
}

#[test]
fn a_planned_handover_is_no_needless_failover() {
    let line = "tune --system patroni --vary elector.ttl=40s --runs 3 --format json \
                --crashes-per-year 0 --stalls-per-year 0 --partitions-per-year 0 --store-outages-per-year 0";
    let ran = failsim(line, &[]);
    let tuning: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err));
    assert_eq!(tuning["settings"][0]["per_year"]["false_failovers"]["value"], 0.0, "{tuning}");
}
