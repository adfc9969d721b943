//! How several files belong together.

use super::*;

#[test]
fn a_directory_merges_in_the_order_of_names() {
    let base = node("a", "ttl: 40\nloop_wait: 5", "tags: {nosync: true}");
    let later = "bootstrap: {dcs: {ttl: 50, loop_wait: null}}\ntags: null";
    let section = "postgresql:\n  use_pg_rewind: true";
    let cluster =
        cluster(&[("d/5-later.yml", later), ("d/10-base.yml", &base), ("d/7.yml", section)]);
    assert_eq!(cluster.timers().to_string(), "50/10/10");
    assert_sets(&cluster, "nosync = false");
    assert_sets(&cluster, "use_pg_rewind = true");
    assert_note(&cluster, Severity::Warning, "the number of nodes is not stated");
}

#[test]
fn whole_files_are_nodes() {
    let (a, b) = (node("a", "ttl: 40", ""), node("b", "ttl: 50", ""));
    for paths in [["a.yml", "b.yml"], ["a/patroni.yml", "b/patroni.yml"]] {
        let cluster = cluster(&[(paths[0], &a), (paths[1], &b)]);
        assert_sets(&cluster, "replicas = 1");
        assert_note(&cluster, Severity::Unjudged, "the node that started first decided");
    }
}

#[test]
fn each_scope_is_a_cluster() {
    let (a, b) = (node("a", "", ""), node("b", "", "").replace("shop", "bank"));
    let files = sources(&[("x/a.yml", &a), ("y/b.yml", &b), ("y/live.yml", "ttl: 60")]);
    let timers = |name| -> Vec<_> {
        read(&files, name, None).unwrap().iter().map(|it| it.timers().to_string()).collect()
    };
    assert_eq!(timers(None), ["30/10/10", "60/10/10"]);
    assert_eq!(timers(Some("bank")), ["60/10/10"]);
    assert!(read(&files, Some("zoo"), None).unwrap_err().message.contains("shop, bank"));
}

#[test]
fn what_is_unclear_is_refused() {
    let (a, b) = (node("a", "", ""), node("b", "", ""));
    let other = b.replace("shop", "bank");
    for (files, part) in [
        (&[("x/a.yml", &*a), ("y/a.yml", &a)][..], "the same node"),
        (
            &[("a.yml", &a), ("b.yml", &b), ("c.yml", "watchdog: {mode: off}")],
            "c.yml: this is part",
        ),
        (&[("one.yml", "ttl: 40"), ("two.yml", "ttl: 50")], "`ttl` differs"),
        (&[("a.yml", &a), ("b.yml", &other), ("live.yml", "ttl: 50")], "any of several clusters"),
    ] {
        assert!(refusal(files).contains(part), "{}", refusal(files));
    }
}
