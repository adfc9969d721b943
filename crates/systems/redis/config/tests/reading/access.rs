//! Who can reach whom, log in, and use what.

use failsim_cluster::Persistence;
use failsim_redis_config::{ConflictKind, Reason, RedisDeployment, Route, mapping};
use failsim_system::Severity;

use crate::conflicts::assert_cure;
use crate::{Folder, MONITOR, assert_key, assert_mentions, key, read, short, try_read};

/// The hash of `pw`, by `sha256sum`.
const HASH: &str = "30c952fab122c3f9759f02a6d95c3758b246b4fee239957b2d4fee46e26170c4";
const WATCHER: &str =
    "+ping +info +subscribe +publish +multi +exec +slaveof +config|rewrite +client|kill";

/// Three Sentinels and three nodes with these further lines.
fn cluster(sentinel: &str, node: &str) -> RedisDeployment {
    let replica = format!("replicaof 10.0.0.1 6379\n{node}");
    let sentinel = format!("{MONITOR}{sentinel}");
    read(&[
        &format!("# the primary\nport 6379\n{node}"),
        &replica,
        &replica,
        &sentinel,
        &sentinel,
        &sentinel,
    ])
}

fn barriers(deployment: &RedisDeployment) -> Vec<(Route, Reason)> {
    let barrier = |kind| {
        if let ConflictKind::Barrier(route, reason) = kind { Some((route, reason)) } else { None }
    };
    deployment.conflicts().into_iter().filter_map(|conflict| barrier(conflict.kind)).collect()
}

fn is_unjudged(deployment: &RedisDeployment) -> bool {
    deployment.notes.iter().any(|note| note.severity == Severity::Unjudged)
}

#[test]
fn rules_are_applied_in_order_and_by_category_subcommand_channel_and_selector() {
    for (rules, is_enough) in [
        ("&* +@all", true),
        ("+@all", false),
        ("&__sentinel__:* +@all", true),
        ("&__sentinel__:h[^a]llo +@all", true),
        ("&news.* +@all", false),
        ("&* resetchannels +@all", false),
        ("&* +@all -@dangerous", false),
        ("&* +@all -@dangerous +info +slaveof +config +client", true),
        ("&* +@all -@admin +replicaof +config +client", false),
        ("&* +@all -config|set -client|list -flushall", true),
        ("&* +@all -config|rewrite", false),
        ("&* -config +@all", true),
        ("&* +@all reset on >pw", false),
        ("+@all (&* +@pubsub)", true),
        ("+@all \"(&* +@pubsub)\"", true),
        ("+@all (&*)", false),
        ("+@all (&* +@pubsub) clearselectors", false),
        ("ALLCHANNELS ALLCOMMANDS", true),
    ] {
        let deployment = cluster(
            "sentinel auth-user shop w\nsentinel auth-pass shop pw",
            &format!("user w on >pw {rules}\nuser default on nopass +psync +replconf"),
        );
        assert_eq!(barriers(&deployment).is_empty(), is_enough, "{rules}");
    }
    let old_default = "acl-pubsub-default allchannels\nuser default on nopass +@all";
    assert_eq!(barriers(&cluster("", old_default)), []);
}

#[test]
fn the_default_users_rules_replace_requirepass() {
    for (node, is_locked_out) in [
        ("requirepass other\nuser default on nopass &* +@all", false),
        ("user default on nopass &* +@all\nrequirepass other", false),
        ("requirepass other\nuser default on >pw &* +@all", false),
        ("user default on >other >pw &* +@all", false),
        (&format!("user default on #{HASH} &* +@all"), false),
        (&format!("user default on >pw >other !{HASH} &* +@all"), true),
        ("user default on nopass >other &* +@all", true),
        ("user default >pw &* +@all", true),
    ] {
        let deployment = cluster("sentinel auth-pass shop pw", node);
        assert_eq!(key(&deployment, "elector.locked_out").is_some(), is_locked_out, "{node}");
    }
}

#[test]
fn a_missing_right_is_granted_to_the_user_that_lacks_it() {
    let users = format!(
        "user default off\nuser ops on >o ~* +@all\nuser w on >pw {}\nuser r on >pw +psync +replconf",
        WATCHER.replace("slaveof", "replicaof")
    );
    let deployment = cluster(
        "sentinel auth-user shop w\nsentinel auth-pass shop pw",
        &format!("{users}\nmasteruser r\nmasterauth pw"),
    );
    let cure = ["ACL SETUSER <user on 4.conf:2> &__sentinel__:hello +slaveof", "CONFIG REWRITE"];
    assert_cure(&deployment, ConflictKind::Barrier(Route::Monitoring, Reason::NoRight), &cure);
}

#[test]
fn a_login_names_its_user_where_the_default_one_is_off() {
    let users =
        format!("user default off\nuser app on >a ~* &* +@all\nuser w on >pw &* {WATCHER}\n");
    let watching = "sentinel auth-user shop w\nsentinel auth-pass shop pw";
    let copying = "user r on >pw2 +psync +replconf\n";
    let cure = [
        "CONFIG SET masteruser <user on 1.conf:6>",
        "CONFIG SET masterauth <password on 1.conf:6>",
        "CONFIG REWRITE",
    ];
    assert_cure(
        &cluster(watching, &format!("{users}{copying}")),
        ConflictKind::Barrier(Route::Replication, Reason::Login),
        &cure,
    );

    // Only the application's user could replicate, so replicas get one of their own.
    let cure = [
        "ACL SETUSER replica on ><a new password for replica> resetchannels +ping +replconf +psync",
        "CONFIG SET masteruser replica",
        "CONFIG SET masterauth <a new password for replica>",
        "CONFIG REWRITE",
    ];
    let mut deployment = cluster(watching, &users);
    let steps =
        deployment.cure(ConflictKind::Barrier(Route::Replication, Reason::Login)).unwrap().steps;
    let shown = format!("{steps:?}");
    cure.iter().for_each(|command| assert_mentions(&shown, command));
    assert_eq!(barriers(&deployment), []);
}

#[test]
fn a_replica_fails_on_a_password_that_nobody_demands_and_a_sentinel_does_not() {
    let deployment = cluster("sentinel auth-pass shop pw", "masterauth pw");
    let cure = ["CONFIG SET masterauth \"\"", "CONFIG REWRITE"];
    assert_cure(&deployment, ConflictKind::Barrier(Route::Replication, Reason::Login), &cure);
    assert_key(&deployment, "cluster.can_follow", "[false, false, false]");
}

#[test]
fn replicas_that_the_primary_refuses_still_accept_each_other() {
    let replica =
        |host| format!("bind 10.0.0.{host}\nprotected-mode no\nreplicaof 10.0.0.1 6379\n");
    let deployment = read(&["bind 10.0.0.1\nrequirepass pw\n".to_owned(), replica(2), replica(3)]);
    assert_key(
        &deployment,
        "cluster.refusals",
        r#"[{ by = "node-1", replicas = ["node-2", "node-3"] }]"#,
    );
}

#[test]
fn sentinels_use_their_own_password_on_each_other() {
    let with = |password| format!("{MONITOR}requirepass {password}");
    assert_eq!(barriers(&read(&[with("a"), with("a"), with("a")])), []);
    let deployment = read(&[with("a"), with("a"), with("b")]);
    assert_eq!(barriers(&deployment), [(Route::Peering, Reason::Login)]);
    assert_mentions(
        &key(&deployment, "elector.denied").unwrap(),
        r#"by = "watcher-3", to = ["watcher-1", "watcher-2"], requests = ["publish", "vote"]"#,
    );
}

#[test]
fn an_acl_file_is_read_and_replaces_requirepass() {
    let node = "requirepass pw\naclfile /etc/redis/users.acl";
    let read = |acl: &str, names: &[&str]| {
        Folder::new()
            .with("s.conf", MONITOR)
            .with("r.conf", node)
            .with("users.acl", acl)
            .read(names, None)
    };
    let locked = "user default on >pw ~* &* +@all\r\n\r\n";
    for names in [&["s.conf", "r.conf"][..], &["users.acl", "r.conf", "s.conf"]] {
        assert_key(&read(locked, names).unwrap(), "elector.locked_out", "true");
    }
    assert_eq!(barriers(&read("user app on >pw +@all", &["s.conf", "r.conf"]).unwrap()), []);
    let refusal = read("requirepass hunter2", &["r.conf"]).unwrap_err().to_string();
    assert!(
        short(&refusal).starts_with("users.acl:1") && !refusal.contains("hunter2"),
        "{refusal}"
    );
}

#[test]
fn what_cannot_be_read_or_would_not_start_is_not_judged() {
    for node in [
        "aclfile missing.acl",
        "include /nowhere/conf.d/*.conf",
        "user w on +gett",
        "user w on {{ rules }}",
        "protected-mode ${MODE}",
        "frobnicate yes",
        "requirepass ${A}\nmasterauth ${B}",
        "replica-announce-ip 127.0.0.1",
    ] {
        assert!(is_unjudged(&cluster("", node)), "{node}");
    }
    assert!(is_unjudged(&cluster("sentinel failover-timeout shop 3m", "")));
    let templated = cluster(
        "sentinel auth-pass shop ${A}\nsentinel failover-timeout shop 9000ms",
        "requirepass ${A}\nmasterauth ${A}",
    );
    assert!(!is_unjudged(&templated) && barriers(&templated).is_empty());
}

#[test]
fn users_that_stop_the_server_are_refused() {
    for users in [
        "user default on\nuser default off",
        "user w on #abc",
        "user w on &* &news",
        "user w on (+info",
        "user w enabled",
        "user w on\naclfile users.acl",
    ] {
        assert!(try_read(&[users]).is_err(), "{users}");
    }
}

#[test]
fn a_call_must_get_through() {
    use Reason::*;
    for (sentinel, node, expected) in [
        ("bind 127.0.0.1 -::1", "", Some((Route::Peering, BoundToLoopback))),
        ("protected-mode yes", "", Some((Route::Peering, ProtectedMode))),
        ("protected-mode yes\nrequirepass pw", "", None),
        ("", "bind localhost", Some((Route::Monitoring, BoundToLoopback))),
        ("", "protected-mode yes", Some((Route::Monitoring, ProtectedMode))),
        ("", "port 0\ntls-port 6379\ntls-replication yes", Some((Route::Monitoring, Tls))),
        (
            "port 0\ntls-port 26379\ntls-replication yes",
            "port 0\ntls-port 6379\ntls-replication yes",
            None,
        ),
        ("sentinel announce-ip 10.0.0.9", "", Some((Route::Peering, WrongAddress))),
    ] {
        assert_eq!(
            barriers(&cluster(sentinel, node)),
            Vec::from_iter(expected),
            "{sentinel}{node}"
        );
    }
    let named = read(&[MONITOR, "replicaof 10.0.0.1 6379\nreplica-announce-ip cache-b"]);
    assert_eq!(barriers(&named), [(Route::Monitoring, UnresolvedName)]);
    let on_one_host = [
        "sentinel monitor m 127.0.0.1 6379 2\nbind 127.0.0.1",
        "bind 127.0.0.1\nprotected-mode yes",
    ];
    assert_eq!(barriers(&read(&on_one_host)), []);
}

#[test]
fn what_the_files_leave_open_is_a_guess_with_another_case() {
    let others = |deployment: &RedisDeployment| {
        deployment.guesses().into_iter().map(|guess| guess.otherwise).collect::<Vec<_>>()
    };
    assert_eq!(others(&read(&[MONITOR])), ["with 2 Sentinels", "with 1 replica"]);
    assert_eq!(others(&cluster("", "protected-mode no")), [""; 0]);
    assert_eq!(others(&RedisDeployment::stock()), [""; 0]);
    assert_mentions(&others(&read(&["requirepass pw"])).concat(), "share the file");

    let behind_nat =
        "bind 10.0.0.2\nprotected-mode no\nreplica-announce-ip 192.0.2.7\nreplicaof 10.0.0.1 6379";
    for (mut deployment, other) in
        [(cluster("", "bind *"), "if it is on"), (read(&[MONITOR, behind_nat]), "without NAT")]
    {
        assert_mentions(&others(&deployment).concat(), other);
        deployment.assume_reachable();
        assert!(!others(&deployment).concat().contains(other));
    }
}

#[test]
fn a_line_that_only_the_other_kind_of_server_takes_is_not_judged() {
    for (sentinel, node) in [
        ("rename-command CONFIG ''", ""),
        ("user ops on +config|rewrite", ""),
        ("", "user ops on +sentinel"),
        ("", "rename-command FLUSHALL ''\nrename-command FLUSHALL ''"),
        ("", "rename-command FLUSHAL ''"),
    ] {
        assert!(is_unjudged(&cluster(sentinel, node)), "{sentinel}{node}");
    }
    assert!(!is_unjudged(&cluster(
        "user ops on +sentinel|masters",
        "rename-command KEYS a\nrename-command a b"
    )));
    assert!(is_unjudged(&read(&["user default on >pw ~* &* +@all -@admin"])));

    let other_master = format!("{MONITOR}sentinel monitor cache cache.test 6379 2");
    assert!(is_unjudged(
        &Folder::new().with("s", other_master).read(&["s"], Some("shop")).unwrap()
    ));
}

#[test]
fn ports_roles_and_names_that_do_not_agree_are_never_passed_over() {
    let guessed = |files: &[&str]| {
        read(files).guesses().into_iter().map(|guess| guess.otherwise).collect::<String>()
    };
    let replica = "replicaof 10.0.0.1 6379\n";
    assert_mentions(&guessed(&[MONITOR, "port 6380"]), "without NAT");
    assert_mentions(
        &guessed(&[MONITOR, &format!("{replica}replica-announce-port 7000")]),
        "without NAT",
    );
    assert_mentions(
        &guessed(&[MONITOR, "replica-announce-ip 10.0.0.1\nreplicaof 10.0.0.2 6379"]),
        "roles as written",
    );
    assert_mentions(&guessed(&[MONITOR, &format!("{replica}replica-priority 0")]), "priority 0");
    let named =
        |host| format!("sentinel resolve-hostnames yes\nsentinel monitor shop {host} 6379 2");
    assert_mentions(&guessed(&[&named("a"), &named("b"), &named("c")]), "different hosts");
    assert_mentions(&guessed(&[MONITOR, "bind 10.0.0.1", "bind 10.0.0.2"]), "roles as written");
    assert_mentions(&guessed(&[MONITOR, replica, replica, replica]), "roles as written");
    assert!(!guessed(&[MONITOR, replica, replica]).contains("1 replica"));
    assert_eq!(barriers(&cluster("", "port 0")), [(Route::Monitoring, Reason::NotForwarded)]);
}

#[test]
fn a_demo_is_on_one_host_where_no_two_may_share_a_port() {
    let sentinel = |port| format!("port {port}\nsentinel monitor m 127.0.0.1 6381 2");
    let demo = |second| {
        read(&[
            sentinel(26381),
            sentinel(second),
            "port 6381".into(),
            "port 6382\nreplicaof 127.0.0.1 6381".into(),
        ])
    };
    assert_key(&demo(26382), "cluster.node_hosts", r#"["host-1", "host-1"]"#);
    assert!(!is_unjudged(&demo(26382)) && is_unjudged(&demo(26381)));
    assert!(
        is_unjudged(&cluster("", "bind 10.0.0.1\nport 6379"))
            && is_unjudged(&cluster("", "tls-port 6380"))
    );
}

#[test]
fn sentinels_that_lack_the_master_are_not_made_up_for() {
    let folder = Folder::new().with("a", MONITOR).with("b", MONITOR.replace("shop", "shops"));
    assert_eq!(
        folder.read(&["a", "b"], Some("shop")).unwrap().guesses()[0].otherwise,
        "with 1 Sentinel"
    );
}

#[test]
fn a_half_finished_change_of_password_is_a_conflict() {
    let differs = |other| {
        read(&["requirepass a", other])
            .conflicts()
            .iter()
            .any(|conflict| conflict.kind == ConflictKind::DifferentPasswords)
    };
    assert!(differs("requirepass b") && !differs("user default on >a >b ~* &* +@all"));
}

#[test]
fn no_step_is_given_that_no_user_could_take() {
    let mut deployment = cluster("", "user default on nopass ~* &* +@all -@admin");
    assert_mentions(&deployment.conflicts()[0].explanation, "acts as the default user");
    assert_eq!(deployment.cure(ConflictKind::Barrier(Route::Monitoring, Reason::Login)), None);
    assert_eq!(deployment.set(mapping::PERSISTENCE, Persistence::Log.into()), None);
}

#[test]
fn barriers_are_found_in_the_largest_deployment() {
    let known = |port| {
        format!(
            "sentinel known-replica shop 10.0.0.2 {port}\n\
             sentinel known-sentinel shop 10.0.0.3 {port} {port:040}\n"
        )
    };
    let sentinel = MONITOR.to_owned() + &String::from_iter((1..63).map(known));
    let deployment = read(&[&sentinel, "port 6379\nbind 127.0.0.1"]);
    assert_eq!((deployment.nodes.len(), deployment.sentinels.len()), (63, 63));
    assert_eq!(barriers(&deployment), [(Route::Monitoring, Reason::BoundToLoopback)]);
}

#[test]
fn protected_mode_beside_bind_depends_on_a_guessed_version() {
    for (more, is_blocked, other) in [
        ("", true, Some("before Redis 7")),
        ("slave-read-only yes", false, Some("on Redis 7 or later")),
        ("hash-max-ziplist-value 64", false, Some("on Redis 7 or later")),
        ("slave-read-only yes\nappenddirname a", true, None),
    ] {
        let deployment =
            cluster("bind 0.0.0.0", &format!("bind 0.0.0.0\nprotected-mode yes\n{more}"));
        assert_eq!(barriers(&deployment).is_empty(), !is_blocked, "{more}");
        let guess = deployment.guesses().into_iter().find(|it| it.settled_by == "--server-version");
        assert_eq!(guess.as_ref().map(|it| &*it.otherwise), other, "{more}");
        assert!(guess.is_none_or(|it| barriers(&it.alternative).is_empty() == is_blocked));
    }
    for (sentinel, node) in [("bind 0.0.0.0", ""), ("", "bind 0.0.0.0")] {
        let node = format!("{node}\nprotected-mode yes\nslave-read-only yes");
        assert!(!barriers(&cluster(sentinel, &node)).is_empty(), "{node}");
    }
}
