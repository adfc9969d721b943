//! Tags, watchdogs, hosts and the store.

use Severity::{Unjudged, Warning};
use failsim_patroni_config::WatchdogMode::{Automatic, Off, Required};

use super::*;

#[test]
fn watchdog_modes() {
    for (word, mode) in
        [("off", Off), ("on", Off), ("disabled", Off), ("Auto", Automatic), ("require", Required)]
    {
        let cluster = one("", &format!("watchdog: {{mode: {word}}}"));
        assert!(cluster.nodes.iter().all(|node| node.watchdog.mode.value == mode), "{word}");
        assert_sets(&cluster, &format!("watchdog = {}", mode == Required));
    }
    assert_note(&one("", "watchdog: {mode: on}"), Warning, "`mode: on`: the modes are");
    assert_note(&one("", "watchdog: {mode: off}"), Warning, "nothing stops PostgreSQL");
    assert_sets(
        &one("ttl: 45", "watchdog: {mode: required, safety_margin: -1}"),
        "safety_margin = \"23s\"",
    );
    assert_note(
        &one("", "watchdog: {mode: required, safety_margin: 25}"),
        Unjudged,
        "can never lead",
    );
}

#[test]
fn a_node_that_cannot_lead_is_not_played_as_the_primary() {
    let cluster = one("", "tags: {nofailover: \"false\"}");
    assert_note(&cluster, Warning, "`nofailover: \"false\"`: any text counts as true");
    assert_eq!(
        Vec::from_iter(cluster.nodes.iter().map(|it| it.tags.nofailover.value)),
        [false, true, false]
    );
}

#[test]
fn a_higher_priority_becomes_a_lower_number() {
    let tags = [
        "failover_priority: 1",
        "failover_priority: 7",
        "failover_priority: 0",
        "nofailover: false, failover_priority: 0",
    ];
    let files = ["a", "b", "c", "d"].map(|name| format!("{name}.yml"));
    let texts: Vec<_> = files
        .iter()
        .zip(tags)
        .map(|(name, it)| node(name, "", &format!("tags: {{{it}}}")))
        .collect();
    let cluster =
        cluster(&Vec::from_iter(files.iter().zip(&texts).map(|(path, text)| (&**path, &**text))));
    let scenario: toml::Table = text(&cluster).parse().unwrap();
    assert_eq!(scenario["cluster"]["priorities"].to_string(), "[99, 98, 0, 100]");
    assert_note(&cluster, Warning, "contradicts `nofailover: false`");
}

#[test]
fn a_nodes_own_section_beats_the_shared_one() {
    let shared = "postgresql: {use_pg_rewind: true}";
    assert_sets(&one(shared, ""), "use_pg_rewind = true");
    assert_sets(&one(shared, "  use_pg_rewind: false"), "use_pg_rewind = false");
    let old = node("a", shared, "").replace("  authentication:\n  ", "");
    assert_sets(&cluster(&[("old.yml", &old)]), "use_pg_rewind = false");
}

#[test]
fn members_of_etcd_stand_where_their_addresses_say() {
    for (section, hosts) in [
        ("etcd3: {hosts: 'x:2379,a.example:2379,y'}", "2 1 3"),
        ("etcd: {hosts: [x, y, z]}", "4 5 6"),
        ("etcd: {url: 'http://root:hunter2@x:2379'}", "4"),
        ("etcd3: {host: '127.0.0.1:2379'}", "1 2 3"),
        ("etcd3: {hosts: '${ETCD}'}", "1 2 3"),
        ("etcd3: {srv: example}", "1 2 3"),
        ("zookeeper: {hosts: [a.example, y, z]}", "store-host"),
    ] {
        assert_eq!(
            one("", section).hosts().store.join(" ").replace("host-", ""),
            hosts,
            "{section}"
        );
    }
}

#[test]
fn the_store_is_remarked_on() {
    assert_note(
        &one("", "etcd3: {host: x}"),
        Warning,
        "if it is the only member, its loss stops writes",
    );
    assert_note(&one("", "etcd3: {hosts: 'x,y'}"), Warning, "the loss of either stops writes");
    assert_note(
        &one("", "consul: {host: x}"),
        Warning,
        "Consul is played as an etcd of one member",
    );
    assert_note(&one("ttl: 60", "zookeeper: {hosts: x}"), Warning, "caps a session");
    assert_note(
        &one("", "etcd3: {host: x}\netcd: {host: y}"),
        Warning,
        "`etcd3:`: this is ignored",
    );
}

#[test]
fn a_list_gives_the_nodes_their_tags_and_the_leader() {
    let table = "$ patronictl list
+ Cluster: shop (71) -+---------+-----------+----+------------------+
| Member | Host       | Role    | State     | TL | Tags             |
+--------+------------+---------+-----------+----+------------------+
| a      | 10.0.0.1   | Replica | streaming |  2 | clonefrom: true  |
|        |            |         |           |    | nofailover: true |
+--------+------------+---------+-----------+----+------------------+
| b      | 10.0.0.2:1 | Leader  | running   |  2 |                  |
+--------+------------+---------+-----------+----+------------------+
";
    let json = r#"[{"Member": "a", "Host": "10.0.0.1", "Role": "Replica", "Tags": {"nofailover": true}},
        {"Member": "b", "Host": "10.0.0.2", "Role": "Leader"}]"#;
    let api = r#"{"members": [{"name": "a", "role": "replica", "api_url": "", "tags": {"nofailover": true}},
        {"name": "b", "role": "leader", "host": "10.0.0.2"}]}"#;
    for list in [table, json, api] {
        let cluster = cluster(&[("a.yml", &node("a", "", "")), ("list", list)]);
        let [leader, other] = &cluster.nodes[..] else { panic!("{:?}", cluster.nodes) };
        assert_eq!(leader.host.as_deref(), Some("10.0.0.2"));
        assert!(other.tags.nofailover.value && other.file.is_some() && !cluster.unknown.nodes);
    }
    let both =
        cluster(&[("-", &format!("{table}$ patronictl show-config\nttl: 44\nloop_wait: 4\n"))]);
    assert_eq!(
        (both.nodes.len(), both.name(), &*both.timers().to_string()),
        (2, "shop", "44/4/10")
    );
    assert_note(
        &cluster(&[("-", &table.replace("streaming", "stopped"))]),
        Unjudged,
        "played as healthy",
    );
}

#[test]
fn a_watchdog_that_fires_while_patroni_waits_for_the_store_is_told_of() {
    let is_told = |dcs| {
        let notes = one(dcs, "watchdog: {mode: required, safety_margin: -1}").all_notes();
        notes.iter().any(|note| note.message.contains("can reset the primary's host"))
    };
    assert_eq!([is_told("ttl: 30"), is_told("ttl: 60")], [true, false]);
}

#[test]
fn a_list_alone_has_no_settings_and_may_show_a_pause() {
    let list = r#"{"members": [{"name": "a", "role": "leader", "api_url": ""}], "pause": true}"#;
    let cluster = cluster(&[("cluster.json", list)]);
    assert_note(&cluster, Warning, "nothing gives the timers and modes");
    assert_note(&cluster, Unjudged, "the cluster is paused");
}

#[test]
fn a_list_that_shows_another_cluster_than_is_played_says_so() {
    let listed = |leader: &str, other: &str| {
        let heading = "Cluster\tMember\tHost\tRole\tState\tTL\tLag in MB";
        cluster(&[("list", &format!("{heading}\nshop\ta\tx\t{leader}\nshop\tb\ty\t{other}\n"))])
    };
    let (leader, replica) = ("Leader\trunning\t4\t", "Replica\tstreaming\t4\t1");
    crate::assert_judged(&listed(leader, replica));
    for (leader, other, words) in [
        (leader, "Replica\tstreaming\t4\t2", "maximum_lag_on_failover"),
        (leader, "Replica\trunning\t3\t0", "older timeline"),
        (leader, "Sync Standby\tstreaming\t4\t0", "no synchronous_mode"),
        ("Standby Leader\tstreaming\t4\t", replica, "standby cluster"),
        (replica, replica, "no member is the leader"),
    ] {
        assert_note(&listed(leader, other), Unjudged, words);
    }
    let lags =
        "| Member | Role | Lag | Lag | Tags |\n| a | Leader | | | |\n| b | Replica | 9 | 0 | |\n";
    crate::assert_judged(&cluster(&[("list", lags)]));
    let no_heir = lags.replace("| 0 |", "| 9 |") + "| c | Replica | 0 | 0 | nofailover: true |";
    assert_note(&cluster(&[("list", &no_heir)]), Unjudged, "maximum_lag_on_failover");
    let pasted = "Cluster\tMember\tHost\tRole\nshop\ta\tx\tLeader\nshop\tb\ty\tReplica\n\
                  loop_wait: 4\t# fast\n";
    assert_eq!(cluster(&[("-", pasted)]).nodes.len(), 2);
    let cut = cluster(&[("list", "| Member | Role |\n+--+\n| a | Leader |\n| b | Replica |")]);
    assert_note(&cut, Warning, "members may be missing");
}

#[test]
fn a_short_key_with_one_slip_is_taken_as_misspelt() {
    assert_note(&one("tll: 45", ""), Warning, "meant to be ttl?");
}
