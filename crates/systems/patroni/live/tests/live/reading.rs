//! What the replies come to.

use failsim_patroni_config::{Cluster, Documents, Origin, Version};
use failsim_patroni_live::survey;
use failsim_system::Severity;
use serde_json::{Value, json};

use crate::mock::Mock;

/// `b` leads with this status, and `a` follows and is never promoted.
fn cluster(version: &str, status: Value, change: impl Fn(&mut Value)) -> Cluster {
    let (a, b) = (Mock::member("a", version, json!({})), Mock::member("b", "4.1.6", status));
    let mut members = json!([a.entry("a", "replica"), b.entry("b", "leader")]);
    members[0]["tags"] = json!({"nofailover": true});
    change(&mut members);
    let config = json!({"ttl": 20, "standby_cluster": {"password": "hunter2"}});
    let typed = Mock::cluster(config, members);
    let replies = survey(&typed.url.replace("//", "//u:hunter2@"), &|_| None).unwrap();
    let cluster = replies.cluster(&Documents::default()).unwrap();
    assert!(!format!("{cluster:?}").contains("hunter2"));
    cluster
}

fn leading() -> Value {
    json!({"state": "running", "replication": [{"application_name": "a"}]})
}

fn notes(cluster: &Cluster, severity: Severity) -> String {
    let notes = cluster.all_notes().into_iter().filter(|note| note.severity == severity);
    notes.map(|note| note.message + "\n").collect()
}

#[test]
fn the_leader_comes_first_and_the_oldest_release_decides() {
    let new = cluster("4.1.6", leading(), |_| ());
    let nodes: Vec<_> =
        new.nodes.iter().map(|it| (it.name.as_deref(), it.tags.nofailover.value)).collect();
    assert_eq!(nodes, [(Some("b"), false), (Some("a"), true)]);
    assert_eq!(
        (new.name(), new.origin, notes(&new, Severity::Unjudged)),
        ("shop", Origin::Running, String::new())
    );
    assert_ne!(new.timers(), new.settings.written_timers());
    let old = cluster("3.0.2", leading(), |_| ());
    assert_eq!((old.version, old.timers()), (Some(Version(3, 0)), old.settings.written_timers()));
}

#[test]
fn a_member_that_cannot_be_asked_is_an_assumption() {
    let cluster = cluster("4.1.6", leading(), |members| members[0]["api_url"] = Value::Null);
    assert!(notes(&cluster, Severity::Warning).contains("a cannot be asked"));
    assert_eq!(cluster.nodes.len(), 2);
}

#[test]
fn a_cluster_that_is_not_settled_is_not_judged() {
    for (cluster, wanted) in [
        (cluster("4.1.6", leading(), |it| it[1]["role"] = "replica".into()), "no leader just now"),
        (cluster("4.1.6", leading(), |it| it[0]["state"] = "stopped".into()), "not running on a"),
        (cluster("4.1.6", json!({"state": "running"}), |_| ()), "a does not stream"),
        (cluster("4.1.6", json!({"failsafe_mode_is_active": true}), |_| ()), "the store is away"),
    ] {
        assert!(notes(&cluster, Severity::Unjudged).contains(wanted), "{wanted}");
    }
}
