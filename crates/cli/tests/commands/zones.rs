//! The flags for zones, and what the audit makes of them.

use serde_json::Value;

use crate::audit::fault;
use crate::{failsim, json, output};

/// Short timers keep the runs that never recover cheap, and draw no advice.
const FILES: [(&str, &[u8]); 2] = [
    (
        "s.conf",
        b"sentinel monitor shop 192.0.2.1 6379 2\nsentinel down-after-milliseconds shop 3000\n\
          sentinel failover-timeout shop 10000\n",
    ),
    ("r.conf", b"port 6379\nprotected-mode no\nappendonly yes\n"),
];

fn audit(flags: &str) -> Value {
    json(&format!("audit s.conf r.conf --runs 20 --restart-time 1min {flags}"), &FILES)
}

fn finding<'a>(audit: &'a Value, words: &str) -> Option<&'a Value> {
    let mut findings = audit["findings"].as_array().unwrap().iter();
    findings.find(|finding| finding["title"].as_str().unwrap().contains(words))
}

fn cases<'a>(audit: &'a Value, name: &str) -> impl Iterator<Item = (&'a str, &'a Value)> {
    let cases = fault(audit, name)["cases"].as_array().unwrap().iter();
    cases.map(|case| (case["with"].as_str().unwrap(), case))
}

#[test]
fn a_zone_is_fatal_exactly_if_it_has_the_primary_and_leaves_no_majority() {
    for (nodes, sentinels, change) in [
        ("a,b,c", "a,b,c", None),
        ("a,b", "c,c,c", None),
        ("a,b,c", "a,a,b", Some("a Sentinel in zone c, 1 fewer in zone a")),
        ("a,b,c", "a,b,b,c", Some("a Sentinel in zone a")),
        ("a,b", "a,b,b", Some("a Sentinel in a third zone, 1 fewer in zone b")),
        ("a,b", "a,a,b,b", Some("a Sentinel in a third zone")),
    ] {
        let audit = audit(&format!("--node-zones {nodes} --sentinel-zones {sentinels}"));
        let (nodes, all): (Vec<_>, Vec<_>) =
            (nodes.split(',').collect(), sentinels.split(',').collect());
        for (with, case) in cases(&audit, "zone-loss") {
            let primary = nodes[case["primary"].as_u64().unwrap() as usize - 1];
            let left = all.iter().filter(|&&zone| zone != primary).count();
            let is_fatal = with.ends_with(&format!("zone {primary} lost")) && left * 2 <= all.len();
            assert_eq!(case["never_recovers_share"], f64::from(is_fatal), "{sentinels}: {with}");
        }
        let found = finding(&audit, "The loss of zone");
        assert_eq!(found.and_then(|found| found["change"].as_str()), change, "{sentinels}");
        assert_eq!(fault(&audit, "zone-loss")["never_recovers_share"], f64::from(change.is_some()));
        if let Some(change) = change {
            let after = audit["plan"]["faults_after"].as_array().unwrap().iter();
            let after = after.filter(|fault| fault["name"] == "zone-loss");
            assert_eq!(Vec::from_iter(after.map(|fault| &fault["never_recovers_share"])), [0.0]);
            assert_eq!(finding(&audit, "takes a third").is_some(), change.contains("third"));
        }
    }
}

#[test]
fn no_sentinel_is_moved_where_all_nodes_share_a_zone() {
    let audit = audit("--node-zones a,a --sentinel-zones a,a,b");
    assert_eq!(fault(&audit, "zone-loss")["never_recovers_share"], 1.0);
    assert!(finding(&audit, "All nodes stand in zone a").unwrap()["change"].is_null());
    assert!(!audit["plan"]["steps"].to_string().contains("new host"));
}

#[test]
fn an_application_in_the_lost_zone_is_no_outage_of_the_cluster() {
    let audit = audit("--node-zones a,b,c --client-zone b");
    // With the primary in a, b and c differ. With it in b, a and c do not.
    assert_eq!(cases(&audit, "zone-loss").count(), 3 + 2);
    for name in ["zone-loss", "zone-partition"] {
        for (with, case) in cases(&audit, name) {
            let zone = ["zone a", "zone b"][case["primary"].as_u64().unwrap() as usize - 1];
            let outage = case["outage_median_ms"].as_f64().unwrap();
            let expected = if with.contains(zone) { 3000.0..7000.0 } else { 0.0..5.0 };
            assert!(expected.contains(&outage), "{name}, {with}: {outage}");
        }
    }
    // The client that is cut off with the primary writes in vain for 33 s at least.
    let lost = fault(&audit, "zone-partition")["lost_writes_median"].as_f64().unwrap();
    assert!((33_000.0..50_000.0).contains(&lost), "{lost}");
}

/// The write guard stops the primary once the other zone is gone, which is worse than a failover.
#[test]
fn the_worst_run_is_explained_in_its_own_zone() {
    for zones in ["--node-zones 1,2,2", "--node-zones a,b,b --client-zone b"] {
        for (name, shown) in
            [("zone-loss", "node-3 loses power"), ("zone-partition", "clients.beside.host=host-2")]
        {
            let line = format!(
                "audit s.conf r.conf --runs 10 {zones} --primary 1 --set write_guard.min_replicas=1 \
                 --faults {name} --max-outage 15s --format json"
            );
            let audit: Value = serde_json::from_str(&failsim(&line, &FILES).out).unwrap();
            let command = audit["explain"].as_str().unwrap().trim_start_matches("failsim ");
            let story = command.to_owned() + &output(command, &FILES);
            assert!(story.contains(shown) && !story.contains("node-1 loses power"), "{story}");
        }
    }
}

#[test]
fn import_writes_the_zones_with_their_latency() {
    let import = |flags: &str| {
        let text = output(&format!("import s.conf --node-zones a,B,b {flags}"), &FILES);
        output("run s.toml --runs 2", &[("s.toml", text.as_bytes())]);
        serde_json::json!(text.parse::<toml::Table>().unwrap())
    };
    let scenario = import("--client-zone a");
    let zones = serde_json::json!([
        { "name": "a", "hosts": ["host-1", "application-host"] },
        { "name": "b", "hosts": ["host-2", "host-3"] },
    ]);
    assert_eq!(scenario["zones"], zones);
    assert_eq!(scenario["network"]["zone_latency"], "1ms");
    assert_eq!(import("--latency 5ms")["network"]["zone_latency"], "5ms");
    assert_eq!(import("--zone-latency 2ms..4ms")["network"]["zone_latency"], "2ms..4ms");
}

#[test]
fn flags_that_do_not_fit_are_refused() {
    for (flags, reason) in [
        ("--sentinel-zones a,b,c", "--sentinel-zones needs --node-zones"),
        ("--client-zone a", "--client-zone needs zones; give them with --node-zones"),
        ("--zone-latency 1ms", "--zone-latency needs zones"),
        ("--faults zone-loss", "zone-loss needs zones"),
        ("--node-zones a,b,c --zone-latency soon", "--zone-latency"),
        ("--node-zones a,b --replicas 2", "--node-zones must name 3 zones"),
        ("--node-zones a,b", "Sentinel 3 shares no host with a node"),
        ("--node-zones a,,c", "a zone needs a name"),
        ("--node-zones a,b,host-1", "`host-1` names a host too"),
        (
            "--node-zones a,b,c --node-hosts 1,1,2",
            "puts node 2 in b, but its host, number 1, stands in a",
        ),
        (
            "--node-zones a,b,c --sentinel-zones a,c,b --sentinel-hosts 1,2,3",
            "puts Sentinel 2 in c",
        ),
    ] {
        let ran = failsim(&format!("audit {flags}"), &[]);
        assert!(ran.status == 2 && ran.err.contains(reason), "{flags}: {}", ran.err);
    }
}
