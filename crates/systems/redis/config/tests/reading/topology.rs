use crate::{Folder, MONITOR, assert_key, assert_mentions, key, notes, read, running};

#[test]
fn an_unlisted_topology_is_assumed() {
    for (quorum, watchers) in [(1, "3"), (2, "3"), (4, "7")] {
        let deployment = read(&[format!("sentinel monitor shop 10.0.0.1 6379 {quorum}")]);
        assert!(deployment.unknown.peers && deployment.unknown.replicas);
        assert_key(&deployment, "cluster.watchers", watchers);
        assert_key(&deployment, "cluster.replicas", "2");
        assert_eq!(key(&deployment, "cluster.watcher_hosts"), None);
        assert_mentions(&deployment.scenario(), "Guessed: No file lists the Sentinels");
    }
}

#[test]
fn three_or_more_files_that_list_no_peers_count_themselves() {
    assert_key(&read(&["sentinel monitor shop 10.0.0.1 6379 3"; 3]), "cluster.watchers", "3");
    assert_key(&read(&["port 6379"; 4]), "cluster.replicas", "3");
}

#[test]
fn every_voter_counts_once() {
    let readdressed = running(2, &[1]) + "sentinel known-sentinel shop 10.0.0.3 26379 new-id";
    let two_at_one_address = running(1, &[2]) + "sentinel known-sentinel shop 10.0.0.2 26379 old";
    for (files, voters) in [
        (vec![running(1, &[2])], 2),
        (vec![running(1, &[2, 3]), running(2, &[1, 3]), running(3, &[1, 2])], 3),
        (vec![running(1, &[2, 3, 8]), running(2, &[1, 3, 9])], 5),
        (vec![running(1, &[2, 3]), running(4, &[])], 4),
        (vec![running(1, &[2, 3]), MONITOR.to_owned()], 3),
        (vec![running(1, &[2, 3]), running(7, &[]) + "sentinel announce-ip 10.0.0.2"], 3),
        (vec![running(1, &[2, 3]), readdressed], 3),
        (vec![two_at_one_address], 3),
    ] {
        assert_eq!(read(&files).sentinels.len(), voters, "{files:#?}");
    }
}

#[test]
fn hosts_follow_the_addresses() {
    let beside = read(&[running(2, &[3, 1])]);
    assert_eq!(key(&beside, "cluster.watcher_hosts"), None);
    assert!(beside.sentinels[1].file.is_some());

    let apart = read(&[running(7, &[8, 9])]);
    assert_key(&apart, "cluster.watcher_hosts", r#"["host-4", "host-5", "host-6"]"#);

    let demo = read(&["sentinel monitor m 127.0.0.1 1 2\nsentinel known-replica m 127.0.0.1 2\n\
        sentinel known-sentinel m 127.0.0.1 3 id"]);
    assert_key(&demo, "cluster.node_hosts", r#"["host-1", "host-1"]"#);
    assert_key(&demo, "cluster.watcher_hosts", r#"["host-1", "host-1"]"#);
}

#[test]
fn node_files_are_matched_by_address_then_port_then_role() {
    let priorities = |files: &[&str]| key(&read(files), "cluster.priorities").unwrap();
    let sentinel = running(1, &[2, 3]);
    let third = "bind 127.0.0.1 10.0.0.3\nreplica-priority 3";
    let replica = "replicaof 10.0.0.1 6379\nreplica-priority 2";
    assert_eq!(priorities(&[third, replica, "replica-priority 1", &sentinel]), "[1, 2, 3]");

    let by_port = "sentinel monitor m ::1 7001 2\nsentinel known-replica m ::1 7002";
    let files = [by_port, "port 7002\nreplica-priority 2", "port 7001\nreplica-priority 1"];
    assert_eq!(priorities(&files), "[1, 2]");
}

#[test]
fn after_a_failover_the_original_primary_is_a_replica() {
    let deployment = read(&[
        "sentinel monitor m 10.0.0.2 6379 2\nsentinel known-replica m 10.0.0.1 6379",
        "replica-priority 1",
        "replicaof 10.0.0.1 6379\nreplica-priority 2",
    ]);
    assert_key(&deployment, "cluster.priorities", "[2, 1]");
    assert_mentions(&notes(&deployment), "original roles");
}

#[test]
fn a_replica_without_a_file_is_like_one_with_in_any_order() {
    let folder = Folder::new()
        .with("a", "appendonly yes")
        .with("b", "replicaof 10.0.0.1 6379")
        .with("s", MONITOR);
    let [first, second] =
        [["a", "b", "s"], ["s", "b", "a"]].map(|names| folder.read(&names, None).unwrap());
    assert_eq!(first, second);
    assert_key(&first, "cluster.persistence", r#"["log", "snapshot", "snapshot"]"#);
}

#[test]
fn files_for_each_role_are_laid_over_a_common_one() {
    let folder = Folder::new()
        .with("common.conf", "appendonly yes\nreplica-priority 5")
        .with("master.conf", "dir /data")
        .with("a-slave.conf", "min-replicas-to-write 1");
    let deployment = folder.read(&["a-slave.conf", "common.conf", "master.conf"], None).unwrap();
    assert_key(&deployment, "cluster.persistence", r#""log""#);
    assert_key(&deployment, "write_guard.min_replicas", "[0, 1, 1]");
    assert_mentions(&notes(&deployment), "common.conf is taken to hold the settings");
}

#[test]
fn a_promoted_replica_is_the_primary_whatever_its_file_is_called() {
    let sentinel = "sentinel monitor m 10.0.0.2 6379 2\nsentinel known-replica m 10.0.0.1 6379";
    let folder = Folder::new()
        .with("s", sentinel)
        .with("master.conf", "replicaof 10.0.0.2 6379")
        .with("replica.conf", "replica-priority 7");
    assert_key(
        &folder.read(&["s", "master.conf", "replica.conf"], None).unwrap(),
        "cluster.priorities",
        "[7, 100]",
    );

    // The first node died before it could be demoted.
    let by_port = read(&[
        "port 7000",
        "port 7001\nreplicaof 127.0.0.1 7002",
        "port 7002\nreplica-priority 7",
    ]);
    assert_key(&by_port, "cluster.priorities", "[7, 100, 100]");
}

#[test]
fn a_node_is_known_by_any_address_that_it_binds() {
    let node =
        |own| format!("port 6379\nbind 127.0.0.1 172.17.0.1 10.0.0.{own}\nreplica-priority {own}");
    let deployment = read(&[running(1, &[2, 3]), node(3), node(1), node(2)]);
    assert_key(&deployment, "cluster.priorities", "[1, 2, 3]");
    assert!(
        deployment.guesses().is_empty() && deployment.notes.iter().all(|note| !note.is_warning())
    );
}
