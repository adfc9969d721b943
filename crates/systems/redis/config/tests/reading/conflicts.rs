use failsim_redis_config::{ConflictKind, Reason, RedisDeployment, Route, mapping};
use failsim_system::{Action, Edit, Expected};

use crate::{MONITOR, assert_key, assert_mentions, key, notes, read, running, short};

fn kinds(deployment: &RedisDeployment) -> Vec<ConflictKind> {
    deployment.conflicts().iter().map(|conflict| conflict.kind).collect()
}

/// Asserts that there is one conflict, of this kind, and that these commands cure it.
#[track_caller]
pub(crate) fn assert_cure(deployment: &RedisDeployment, kind: ConflictKind, commands: &[&str]) {
    assert_eq!(kinds(deployment), [kind]);
    assert!(!deployment.conflicts()[0].lines.is_empty());
    let mut cured = deployment.clone();
    let steps = cured.cure(kind).unwrap().steps;
    let typed = steps.iter().flat_map(|step| &step.actions).filter_map(|action| match action {
        Action::Run(command) => Some(short(command)),
        Action::Stop => Some("(restart)".into()),
        _ => None,
    });
    assert_eq!(typed.collect::<Vec<_>>(), commands);
    assert_eq!(kinds(&cured), []);
}

const RENAMED: ConflictKind = ConflictKind::Barrier(Route::Monitoring, Reason::Renamed);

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
    assert_cure(&deployment, ConflictKind::SharedId, &["(restart)"]);
    assert_key(&deployment, "elector.shared_id", "[true, true, false]");
}

#[test]
fn different_timers_are_kept_per_sentinel() {
    let quick = format!("{MONITOR}sentinel down-after-milliseconds shop 2000");
    let deployment = read(&[MONITOR, &quick, &quick]);
    let kind = ConflictKind::DifferentSetting { key: "detector.down_after" };
    assert_cure(&deployment, kind, &["SENTINEL SET shop down-after-milliseconds 2000"]);
    assert_key(&deployment, "detector.down_after", r#"["30s", "2s", "2s"]"#);
}

#[test]
fn a_sentinel_that_missed_a_failover_is_left_alone() {
    let newer = "sentinel monitor shop 10.0.0.2 6379 2\nsentinel config-epoch shop 4";
    let deployment = read(&[MONITOR, newer]);
    assert_eq!(deployment.primary.as_ref().unwrap().value.host, "10.0.0.2");
    assert_eq!(deployment.conflicts(), []);
    assert_mentions(&notes(&deployment), "do not edit");
}

#[test]
fn a_sentinel_that_monitors_another_address_in_the_same_epoch_stays_astray() {
    let deployment = read(&["sentinel monitor shop 10.0.0.2 6379 2", MONITOR, MONITOR]);
    assert_eq!(deployment.primary.as_ref().unwrap().value.host, "10.0.0.1");
    assert_eq!(
        kinds(&deployment),
        [ConflictKind::Barrier(Route::Monitoring, Reason::OtherPrimary)]
    );
}

#[test]
fn a_peer_without_a_file() {
    let mut deployment = read(&[running(1, &[2, 9]), running(2, &[1])]);
    let kind = ConflictKind::MorePeersThanFiles { files: 2 };
    assert_eq!(kinds(&deployment), [kind]);
    let steps = deployment.cure(kind).unwrap().steps;
    assert_eq!(steps[0].actions[0], Action::Run("SENTINEL RESET shop".into()));
}

#[test]
fn forgotten_peers_are_not_awaited_and_leave_the_files() {
    let mut deployment = read(&[running(1, &[2, 7, 8, 9]), running(2, &[1])]);
    let edits = deployment.cure(ConflictKind::MorePeersThanFiles { files: 2 }).unwrap().edits;
    assert_eq!(edits.len(), 2);
    assert_eq!(edits[0].1, Edit::Remove("sentinel known-sentinel".into()));
    let wait = deployment.await_health().steps.pop().unwrap().actions.remove(0);
    let others = ("num-other-sentinels", Expected::AtLeast(2));
    assert!(matches!(wait, Action::Await { shows, .. } if shows.contains(&others)));
}

#[test]
fn peers_that_are_known_to_be_dead_take_one_reset() {
    let mut deployment = read(&[running(1, &[2, 3, 9]), running(2, &[1]), running(3, &[1])]);
    deployment.dead_sentinels = 1;
    let mut procedure = deployment.cure(ConflictKind::MorePeersThanFiles { files: 3 }).unwrap();
    procedure.extend(deployment.await_health());
    procedure.extend(deployment.spread_sentinels(&deployment.spread_over_hosts()).unwrap());
    let actions = procedure.steps.iter().flat_map(|step| &step.actions);
    assert_eq!(actions.filter(|action| matches!(action, Action::Run(_))).count(), 1);
}

#[test]
fn a_renamed_command_voids_the_transaction() {
    for command in ["CONFIG", "CLIENT", "EXEC"] {
        let deployment = read(&[MONITOR, &format!("rename-command {command} xyz")]);
        let cure = format!("SENTINEL SET shop rename-command {command} <new name on 2.conf:1>");
        assert_cure(&deployment, RENAMED, &[&cure]);
        assert_key(&deployment, "elector.reconfiguration_fails", "true");
    }
}

#[test]
fn a_disabled_command_must_come_back_unless_it_has_a_twin() {
    assert_cure(&read(&["rename-command CONFIG ''"]), RENAMED, &["(restart)"; 2]);

    let node = "rename-command SLAVEOF ''";
    assert_cure(
        &read(&[MONITOR, node]),
        RENAMED,
        &["SENTINEL SET shop rename-command SLAVEOF REPLICAOF"],
    );
    let told = format!("{MONITOR}sentinel rename-command shop SLAVEOF REPLICAOF");
    assert_eq!(read(&[&told, node]).conflicts(), []);
}

#[test]
fn a_node_that_keeps_nothing_on_disk_saves_before_it_restarts_or_is_not_restarted() {
    let node = "save ''\nrename-command CONFIG ''\n";
    assert_cure(&read(&[node]), RENAMED, &["SHUTDOWN SAVE"; 2]);
    assert_eq!(read(&[format!("{node}rename-command SHUTDOWN ''")]).cure(RENAMED), None);
}

#[test]
fn a_name_that_only_sentinel_uses_voids_it_too() {
    let sentinel = format!("{MONITOR}sentinel rename-command shop CONFIG xyz");
    assert_cure(
        &read(&[&sentinel, "port 6379"]),
        RENAMED,
        &["SENTINEL SET shop rename-command CONFIG CONFIG"],
    );
    assert_eq!(key(&read(&[sentinel]), "elector.reconfiguration_fails"), None);
}

#[test]
fn without_multi_the_promotion_still_happens() {
    let deployment = read(&[MONITOR, "rename-command MULTI xyz"]);
    assert_cure(
        &deployment,
        RENAMED,
        &["SENTINEL SET shop rename-command MULTI <new name on 2.conf:1>"],
    );
    assert_eq!(key(&deployment, "elector.reconfiguration_fails"), None);
    // Nothing is blocked, so it is not worth a restart.
    assert_eq!(read(&[MONITOR, "rename-command MULTI ''"]).cure(RENAMED), None);
}

#[test]
fn subscribe_must_keep_its_name() {
    let node = "rename-command SUBSCRIBE xyz";
    assert_cure(&read(&[MONITOR, node]), RENAMED, &["(restart)"; 2]);
    let told = format!("{MONITOR}sentinel rename-command shop SUBSCRIBE xyz");
    assert_eq!(
        kinds(&read(&[&told, node])),
        [ConflictKind::Barrier(Route::Monitoring, Reason::RenamedSubscribe)]
    );
}

#[test]
fn a_masters_name_stays_one_word() {
    let mut deployment = read(&[r#"sentinel monitor "a \"b\" c" 10.0.0.1 6379 2"#]);
    let steps = deployment.set(mapping::QUORUM, 3u32.into()).unwrap().steps;
    assert_eq!(steps[0].actions, [Action::Run(r#"SENTINEL SET "a \"b\" c" quorum 3"#.into())]);
}
