//! Which containers belong to which master.

use serde_json::{Value, json};

use crate::import;

fn node(flags: &str) -> Value {
    json!({"image": "redis:7", "command": format!("redis-server {flags}")})
}

fn with(mut service: Value, key: &str, value: Value) -> Value {
    service[key] = value;
    service
}

/// A script that starts a Sentinel of some masters, each given by its name, host and port.
fn watch(masters: &[&str]) -> String {
    let lines: Vec<_> =
        masters.iter().map(|it| format!("echo sentinel monitor {it} 2 >> s.conf")).collect();
    format!("{}; redis-sentinel s.conf", lines.join("; "))
}

fn sentinels(masters: &[&str]) -> Value {
    json!({"image": "redis:7", "command": ["sh", "-c", watch(masters)], "scale": 3})
}

fn compose(services: &Value) -> String {
    format!("{:#}", json!({"services": services}))
}

/// A primary `a`, a replica `b` and Sentinels `s`, with some services added or replaced.
fn shop(changes: &Value) -> String {
    let mut all =
        json!({"a": node(""), "b": node("--replicaof a 6379"), "s": sentinels(&["shop a 6379"])});
    all.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    compose(&all)
}

fn object(kind: &str, name: &str, namespace: &str, spec: &Value) -> String {
    let metadata = json!({"name": name, "namespace": namespace});
    format!(
        "---\n{:#}\n",
        json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec})
    )
}

fn container(script: &str) -> Value {
    json!({"name": "main", "image": "redis:7", "command": ["sh", "-c", script]})
}

fn pods(name: &str, count: usize, script: &str) -> Value {
    let pod =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container(script)]}});
    json!({"replicas": count, "template": pod})
}

/// A primary behind a Service with another port, its replicas, and Sentinels.
fn namespace(name: &str, master: &str, replicas: usize) -> String {
    let service = json!({"selector": {"app": "a"}, "ports": [{"port": 7000, "targetPort": 6379}]});
    [
        object("Service", "a", name, &service),
        object("StatefulSet", "a", name, &pods("a", 1, "redis-server")),
        object("StatefulSet", "b", name, &pods("b", replicas, "redis-server --replicaof a 7000")),
        object("StatefulSet", "s", name, &pods("s", 3, &watch(&[&format!("{master} a 7000")]))),
    ]
    .concat()
}

#[test]
fn a_name_leads_into_its_own_namespace_and_through_its_services_port() {
    let text = namespace("east", "shop", 1) + &namespace("west", "mail", 3);
    for (master, replicas) in [("shop", 1), ("mail", 3)] {
        import(&format!("all.yaml --master {master}"), &[("all.yaml", &text)])
            .has(&[&format!("cluster.replicas = {replicas}"), "cluster.watchers = 3"])
            .never_says("left out")
            .never_says("No container is known");
    }
    let namesakes = namespace("east", "shop", 1) + &namespace("west", "shop", 3);
    import("all.yaml", &[("all.yaml", &namesakes)])
        .has(&["cluster.replicas = 1", "cluster.watchers = 3"])
        .says("has a master of the same name");
}

#[test]
fn a_name_leads_into_its_own_project() {
    let replicas = with(node("--replicaof a 6379"), "scale", json!(3));
    let mail = shop(&json!({"b": replicas, "s": sentinels(&["mail a 6379"])}));
    let files = [("shop/compose.yaml", &*shop(&json!({}))), ("mail/compose.yaml", &mail)];
    import("shop mail --master shop", &files).has(&["cluster.replicas = 1"]);
    import("shop mail --master mail", &files).has(&["cluster.replicas = 3"]);
}

#[test]
fn projects_that_take_the_same_port_have_a_machine_each() {
    let machine = |flags: &str| {
        let sentinel = with(sentinels(&["shop 192.0.2.1 6379"]), "scale", json!(1));
        let on_host = |service| with(service, "network_mode", json!("host"));
        compose(&json!({"node": on_host(node(flags)), "watch": on_host(sentinel)}))
    };
    let (first, second) = (machine(""), machine("--replicaof 192.0.2.1 6379"));
    let files = [("one/compose.yaml", &*first), ("two/compose.yaml", &second)];
    // A host for each node, with a Sentinel on it, is what a scenario has unless it says otherwise.
    import("one two", &files)
        .has(&["cluster.replicas = 1", "cluster.node_hosts = none", "cluster.watcher_hosts = none"])
        .never_says("Guessed");
}

#[test]
fn a_primary_keeps_its_master_though_another_is_published_on_its_port() {
    let published = |flags, ports: &str| with(node(flags), "ports", json!([ports]));
    let text = compose(&json!({
        "a": published("--port 7001 --appendonly yes", "7002:7001"),
        "b": published("--port 7002", "7001:7002"),
        "s": sentinels(&["shop 192.0.2.1 7002", "mail 192.0.2.1 7001"]),
    }));
    import(". --master shop", &[("compose.yaml", &text)])
        .has(&["cluster.persistence = \"log\""])
        .never_says("no address shows");
}

#[test]
fn masters_that_cannot_be_told_apart_are_told_of() {
    let watchers = sentinels(&["shop 192.0.2.1 6379", "mail 192.0.2.2 6379"]);
    import(". --master mail", &[("compose.yaml", &shop(&json!({"s": watchers})))])
        .says("may be given another's nodes");
}

#[test]
fn doubtful_wiring_is_told_of() {
    let cache = with(node(""), "ports", json!(["6379:6379"]));
    let by_address = [node("--replicaof 192.0.2.1 6379"), sentinels(&["shop 192.0.2.1 6379"])];
    for (changes, replicas, expected) in [
        (json!({"c": node("--replicaof slip 6379")}), 2, "no container is known to listen"),
        (json!({"b": node("--replicaof a 6380")}), 1, "no container is known to listen"),
        (json!({"c": node("--replicaof b 6379")}), 1, "the replica of a replica"),
        (json!({"a": with(node(""), "scale", json!(2))}), 1, "if it is a replica"),
        (json!({"c": node(""), "t": sentinels(&["shop c 6379"])}), 1, "to another primary"),
        (json!({"t": sentinels(&["shop b 6379"])}), 1, "leads to a replica"),
        (json!({"c": cache, "b": by_address[0], "s": by_address[1]}), 1, "if it is the primary"),
        (json!({"b": with(node("--replicaof a 6379"), "scale", json!(0))}), 0, "scaled to 0"),
        (json!({"a": {"image": "acme/redis-plus"}}), 1, "taken for a copy of the official one"),
    ] {
        import(".", &[("compose.yaml", &shop(&changes))])
            .has(&[&format!("cluster.replicas = {replicas}")])
            .says(expected);
    }
}

#[test]
fn commands_of_init_containers_and_jobs_are_seen() {
    let read = |script: &str, kind: &str| {
        let mut watchers = pods("s", 3, &watch(&["shop a 6379"]));
        let mut text = object("StatefulSet", "a", "east", &pods("a", 3, "redis-server"));
        text += &object("Service", "a", "east", &json!({"selector": {"app": "a"}}));
        match kind {
            "init" => watchers["template"]["spec"]["initContainers"] = json!([container(script)]),
            "Job" => text += &object(kind, "j", "east", &pods("j", 1, script)),
            _ => {
                text += &object(
                    kind,
                    "j",
                    "east",
                    &json!({"jobTemplate": {"spec": pods("j", 1, script)}}),
                )
            }
        }
        import("all.yaml", &[("all.yaml", &(text + &object("Deployment", "s", "east", &watchers)))])
    };
    for kind in ["init", "Job", "CronJob"] {
        read(
            "redis-cli -a hunter2 -h a-1 REPLICAOF a-0 6379; redis-cli sentinel set shop quorum 1",
            kind,
        )
        .has(&["cluster.replicas = 2"])
        .says("taken to make a replica")
        .says("changes a running server")
        .never_says("hunter2");
    }
    read("redis-cli replicaof no one", "Job").has(&["cluster.replicas = 0"]);
}
