use failsim_redis::{ConflictKind, Deployment};

use crate::{MONITOR, assert_key, key, read, running, short};

/// Asserts that there is one conflict, of this kind and with this cure.
#[track_caller]
fn assert_conflict(deployment: &Deployment, kind: ConflictKind, cure: &[&str]) {
    let conflicts = deployment.conflicts();
    assert_eq!(conflicts.iter().map(|conflict| conflict.kind).collect::<Vec<_>>(), [kind]);
    assert!(!conflicts[0].lines.is_empty());
    let edits: Vec<_> = conflicts[0].cure.iter().map(|edit| short(&edit.to_string())).collect();
    assert_eq!(edits, cure);
}

fn renamed(command: &'static str, voids_transaction: bool) -> ConflictKind {
    ConflictKind::RenamedCommand { command, voids_transaction }
}

#[test]
fn files_that_agree_have_no_conflict() {
    let told = "sentinel auth-pass shop pw\nsentinel rename-command shop config XYZ\n";
    let node = "requirepass pw\nprimaryauth pw\nrename-command CONFIG xyz\nrename-command KEYS ''";
    let deployment = read(&[running(1, &[2]) + told, running(2, &[1]) + told, node.to_owned()]);
    assert_eq!(deployment.conflicts(), []);
    assert_eq!(key(&deployment, "elector.reconfiguration_fails"), None);
    assert_eq!(key(&deployment, "elector.shared_id"), None);
}

#[test]
fn a_copied_id() {
    let deployment = read(&[running(1, &[]), running(1, &[]), running(3, &[])]);
    let cure = format!("2.conf:2: `sentinel myid {:040}`: remove", 1);
    assert_conflict(&deployment, ConflictKind::SharedId, &[&cure]);
    assert_key(&deployment, "elector.shared_id", "[true, true, false]");
}

#[test]
fn different_timers_are_kept_per_sentinel() {
    let quick = format!("{MONITOR}sentinel down-after-milliseconds shop 2000");
    let deployment = read(&[MONITOR, &quick, &quick]);
    let kind = ConflictKind::DifferentSetting { option: "down-after-milliseconds" };
    assert_conflict(
        &deployment,
        kind,
        &["1.conf: add `sentinel down-after-milliseconds shop 2000`"],
    );
    assert_key(&deployment, "detector.down_after", r#"["30s", "2s", "2s"]"#);
}

#[test]
fn the_highest_config_epoch_names_the_primary() {
    let newer = "sentinel monitor shop 10.0.0.2 6379 2\nsentinel config-epoch shop 4";
    let deployment = read(&[MONITOR, newer]);
    assert_eq!(deployment.primary.as_ref().unwrap().value.host, "10.0.0.2");
    let cure = "1.conf:1: `sentinel monitor shop 10.0.0.1 6379 2`: \
                replace with `sentinel monitor shop 10.0.0.2 6379 2`";
    assert_conflict(&deployment, ConflictKind::DifferentPrimary, &[cure]);
}

#[test]
fn a_peer_without_a_file() {
    let deployment = read(&[running(1, &[2, 9]), running(2, &[1])]);
    let cure = format!("1.conf:6: `sentinel known-sentinel shop 10.0.0.9 26379 {:040}`: remove", 9);
    assert_conflict(
        &deployment,
        ConflictKind::MorePeersThanFiles { voters: 3, files: 2 },
        &[&cure],
    );
}

#[test]
fn a_renamed_command_voids_the_transaction() {
    for command in ["CONFIG", "CLIENT", "EXEC"] {
        let deployment = read(&[MONITOR, &format!("rename-command {command} xyz")]);
        let cure = format!("1.conf: add `sentinel rename-command shop {command} <new-name>`");
        assert_conflict(&deployment, renamed(command, true), &[&cure]);
        assert_key(&deployment, "elector.reconfiguration_fails", "true");
    }
}

#[test]
fn a_disabled_command_must_come_back_unless_it_has_a_twin() {
    let cure = "1.conf:1: `rename-command CONFIG \"\"`: remove";
    assert_conflict(&read(&["rename-command CONFIG ''"]), renamed("CONFIG", true), &[cure]);

    let (node, told) =
        ("rename-command SLAVEOF ''", "sentinel rename-command shop SLAVEOF REPLICAOF");
    let cure = format!("1.conf: add `{told}`");
    assert_conflict(&read(&[MONITOR, node]), renamed("SLAVEOF", true), &[&cure]);
    assert_eq!(read(&[&format!("{MONITOR}{told}"), node]).conflicts(), []);
}

#[test]
fn a_name_that_only_sentinel_uses_voids_it_too() {
    let sentinel = format!("{MONITOR}sentinel rename-command shop CONFIG xyz");
    let cure = "1.conf:2: `sentinel rename-command shop CONFIG ...`: remove";
    assert_conflict(&read(&[&sentinel, "port 6379"]), renamed("CONFIG", true), &[cure]);
    assert_eq!(key(&read(&[sentinel]), "elector.reconfiguration_fails"), None);
}

#[test]
fn without_multi_the_promotion_still_happens() {
    let deployment = read(&[MONITOR, "rename-command MULTI xyz"]);
    let cure = "1.conf: add `sentinel rename-command shop MULTI <new-name>`";
    assert_conflict(&deployment, renamed("MULTI", false), &[cure]);
    assert_eq!(key(&deployment, "elector.reconfiguration_fails"), None);
}

#[test]
fn the_primary_needs_masterauth_too() {
    let replica = "replicaof 10.0.0.1 6379\nrequirepass pw\nmasterauth pw";
    let deployment = read(&["requirepass pw", replica]);
    let cure = "1.conf: add `masterauth <password>`";
    assert_conflict(&deployment, ConflictKind::MissingMasterAuth, &[cure]);
}

#[test]
fn sentinel_needs_the_right_password() {
    let node = "requirepass pw\nmasterauth pw";
    let cure = "1.conf: add `sentinel auth-pass shop <password>`";
    assert_conflict(&read(&[MONITOR, node]), ConflictKind::MissingAuthPass, &[cure]);

    let wrong = format!("{MONITOR}sentinel auth-pass shop other\n");
    let cure =
        "1.conf:2: `sentinel auth-pass ...`: replace with `sentinel auth-pass shop <password>`";
    assert_conflict(&read(&[&wrong, node]), ConflictKind::MissingAuthPass, &[cure]);
    assert_eq!(read(&[&(wrong + "sentinel auth-user shop watcher"), node]).conflicts(), []);
}

#[test]
fn replicas_that_the_primary_refuses_cannot_follow_though_they_accept_each_other() {
    let replica = |host| format!("bind 10.0.0.{host}\nreplicaof 10.0.0.1 6379\n");
    let primary = "bind 10.0.0.1\nrequirepass pw\nmasterauth pw\n".to_owned();
    assert_key(
        &read(&[primary, replica(2), replica(3)]),
        "cluster.can_follow",
        "[true, false, false]",
    );
}

#[test]
fn a_sentinel_that_every_replica_refuses_is_locked_out() {
    let replica = |host| format!("bind 10.0.0.{host}\nreplicaof 10.0.0.1 6379\nrequirepass pw\n");
    let files = [MONITOR.into(), "bind 10.0.0.1\n".into(), replica(2), replica(3)];
    assert_key(&read(&files), "elector.locked_out", "true");
}

#[test]
fn the_default_users_rules_replace_requirepass() {
    let sentinel = format!("{MONITOR}sentinel auth-pass shop pw\n");
    for (node, is_locked_out) in [
        ("requirepass other\nuser default on nopass ~* +@all", false),
        ("user default on nopass ~* +@all\nrequirepass other", false),
        ("requirepass other\nuser default on >pw ~* +@all", false),
        ("user default on >other >pw ~* +@all", false),
        ("user default on nopass >other ~* +@all", true),
        ("requirepass other\nuser default on #5e88 ~* +@all", true),
    ] {
        let deployment = read(&[&sentinel, node]);
        assert_eq!(key(&deployment, "elector.locked_out").is_some(), is_locked_out, "{node}");
        assert!(!deployment.scenario().contains(">other"));
    }
    // Without `on`, the user is off.
    assert_key(&read(&[MONITOR, "user default nopass ~* +@all"]), "elector.locked_out", "true");
}
