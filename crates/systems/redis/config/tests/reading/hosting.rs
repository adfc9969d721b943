//! The scenario and the steps fit whatever runs the processes.

use failsim_cluster::Persistence;
use failsim_core::Time;
use failsim_platform::Storage;
use failsim_redis_config::hosting::{Form, Home, Platform, StopHook};
use failsim_redis_config::mapping::{
    DOWN_AFTER, MIN_REPLICAS, PARALLEL_SYNCS, PERSISTENCE, QUORUM,
};
use failsim_redis_config::{RedisDeployment, Sourced};
use failsim_system::{Action, Edit, Procedure, SettingValue, SourceLine};

use crate::{assert_key, key, read};

const SENTINEL: &str = "sentinel monitor shop 10.0.0.1 6379 2\n";
const PRIMARY: &str = "bind 10.0.0.1\nprotected-mode no\n";
const REPLICA: &str = "bind 10.0.0.2\nprotected-mode no\nreplicaof 10.0.0.1 6379\n";

fn line() -> SourceLine {
    SourceLine { file: "all.yaml".into(), number: 7, text: "replicas".into() }
}

/// One Sentinel and two nodes, in the workloads of these names.
fn hosted(platform: Platform, form: &Form, [sentinels, nodes]: [&str; 2]) -> RedisDeployment {
    let mut deployment = read(&[SENTINEL, PRIMARY, REPLICA]);
    deployment.resize_sentinels(1);
    deployment.resize_replicas(1);
    let kind = if platform == Platform::Compose { "service" } else { "StatefulSet" };
    let of_nodes = deployment.nodes.iter().map(|node| (node.file.clone(), nodes));
    for (file, name) in of_nodes.chain([(deployment.sentinels[0].file.clone(), sentinels)]) {
        let home = Home {
            kind: kind.into(),
            name: name.into(),
            line: line(),
            form: form.clone(),
            can_rewrite: false,
        };
        deployment.hosting.homes.insert(file.unwrap(), home);
    }
    deployment.hosting.platform = platform;
    deployment
}

fn apart(platform: Platform, form: &Form) -> RedisDeployment {
    hosted(platform, form, ["watch", "store"])
}

fn lines(procedure: Option<Procedure>) -> Option<String> {
    let lines = |(_, edit): (_, Edit)| match edit {
        Edit::Set { line, .. } => vec![line],
        Edit::Other(instruction, _) => instruction.lines,
        other => panic!("{other:?} is for a plain file"),
    };
    Some(Vec::from_iter(procedure?.edits.into_iter().flat_map(lines)).join("\n"))
}

fn commands(procedure: &Procedure) -> Vec<&str> {
    let actions = procedure.steps.iter().flat_map(|step| &step.actions);
    actions
        .filter_map(|one| if let Action::Run(text) = one { Some(&**text) } else { None })
        .collect()
}

#[test]
fn each_form_has_its_own_words_or_refuses() {
    let changes = [
        (DOWN_AFTER, SettingValue::secs(5)),
        (QUORUM, 1u32.into()),
        (PARALLEL_SYNCS, 2u32.into()),
        (MIN_REPLICAS, 1u32.into()),
    ];
    for (form, expected) in [
        (
            Form::File("a.conf".into()),
            [
                "sentinel down-after-milliseconds shop 5000",
                "1",
                "sentinel parallel-syncs shop 2",
                "min-replicas-to-write 1",
            ],
        ),
        (
            Form::Flags,
            [
                "--sentinel down-after-milliseconds shop 5000",
                "1",
                "--sentinel parallel-syncs shop 2",
                "--min-replicas-to-write 1",
            ],
        ),
        (
            Form::Variables("REDIS"),
            [
                "REDIS_SENTINEL_DOWN_AFTER_MILLISECONDS=5000",
                "REDIS_SENTINEL_QUORUM=1",
                "",
                "--min-replicas-to-write 1",
            ],
        ),
        (
            Form::Entries("list".into()),
            [
                r#"- "down-after-milliseconds 5000""#,
                r#"- "quorum 1""#,
                r#"- "parallel-syncs 2""#,
                r#"- "min-replicas-to-write 1""#,
            ],
        ),
        (
            Form::Fields("part".into()),
            [r#"downAfterMilliseconds: "5000""#, r#"quorum: "1""#, r#"parallelSyncs: "2""#, ""],
        ),
    ] {
        let words = |(mapping, value)| {
            lines(apart(Platform::Kubernetes, &form).set(mapping, value)).unwrap_or_default()
        };
        assert_eq!(changes.map(words), expected);
    }
}

#[test]
fn only_a_writable_file_is_rewritten_and_an_operator_gets_no_commands() {
    let guard =
        |mut deployment: RedisDeployment| deployment.set(MIN_REPLICAS, 1u32.into()).unwrap();
    let mut compose = apart(Platform::Compose, &Form::Flags);
    assert_eq!(commands(&guard(compose.clone())), ["CONFIG SET min-replicas-to-write 1"]);
    compose.hosting.homes.values_mut().for_each(|home| home.can_rewrite = true);
    assert_eq!(commands(&guard(compose))[1], "CONFIG REWRITE");

    let mut operated = apart(Platform::Operator, &Form::Entries("list".into()));
    assert_eq!(commands(&guard(operated.clone())), [""; 0]);
    assert_eq!(operated.set(PERSISTENCE, Persistence::Log.into()), None);
    assert_eq!(operated.delay_starts(Time::secs(10)), None);
}

#[test]
fn a_higher_count_adds_all_that_a_pod_holds() {
    for (names, nodes) in [(["watch", "store"], 2), (["store", "store"], 4)] {
        let mut deployment = hosted(Platform::Kubernetes, &Form::Flags, names);
        let procedure = deployment.spread_sentinels(&deployment.spread_over_hosts());
        assert_eq!(lines(procedure).unwrap(), "replicas: 3");
        assert_eq!((deployment.sentinels.len(), deployment.nodes.len()), (3, nodes));
    }
}

#[test]
fn compose_adds_sentinels_on_its_one_host() {
    let mut deployment = apart(Platform::Compose, &Form::Flags);
    deployment.nodes[1].host = 1;
    deployment.spread_sentinels(&deployment.spread_over_hosts()).unwrap();
    assert_eq!(Vec::from_iter(deployment.sentinels.iter().map(|one| one.host)), [1, 1, 1]);
}

#[test]
fn no_container_is_replaced_if_the_data_would_go_with_it() {
    let mut deployment = apart(Platform::Compose, &Form::Flags);
    deployment.hosting.storage.value = Storage::Container;
    assert!(deployment.clone().keep_data().is_some());
    deployment.nodes[1].priority.value = 0;
    assert_eq!(deployment.keep_data(), None);
}

#[test]
fn no_step_after_a_planned_failover_names_a_node_by_its_role() {
    let mut deployment = apart(Platform::Compose, &Form::Flags);
    deployment.nodes[1].append_only.value = true;
    deployment.keep_data().unwrap();
    let log = deployment.set(PERSISTENCE, Persistence::Log.into()).unwrap();
    let places = deployment.await_health().then(log).steps.into_iter().map(|step| step.place);
    assert_eq!(Vec::from_iter(places), ["each Sentinel", "the node at 10.0.0.1:6379"]);
}

#[test]
fn the_scenario_tells_how_nodes_stop_and_start() {
    assert_eq!(key(&RedisDeployment::stock(), "supervisor"), None);
    let mut deployment = apart(Platform::Kubernetes, &Form::Flags);
    assert_key(&deployment, "supervisor.follows", r#""node-1""#);
    assert_key(&deployment.with_primary(1), "supervisor.follows", r#""node-2""#);

    let sourced = |seconds| Some(Sourced { value: Time::secs(seconds), line: Some(line()) });
    let hook = StopHook {
        line: line(),
        pause_writes: sourced(22),
        awaits_demotion: false,
        timeout: None,
        is_cut_short: false,
    };
    let hosting = &mut deployment.hosting;
    (hosting.storage.value, hosting.grace_period) = (Storage::Pod, sourced(40));
    (hosting.stop_hook, hosting.asks_for_primary) = (Some(hook.clone()), Some(line()));
    for (path, value) in [
        ("storage", "until-shutdown"),
        ("follows", "primary"),
        ("grace_period", "40s"),
        ("stop_hook.pause_writes", "22s"),
        ("stop_hook.timeout", "40s"),
    ] {
        assert_key(&deployment, &format!("supervisor.{path}"), &format!("{value:?}"));
    }
    deployment.hosting.stop_hook = Some(StopHook { is_cut_short: true, ..hook });
    assert_eq!(key(&deployment, "supervisor.stop_hook"), None);
}
