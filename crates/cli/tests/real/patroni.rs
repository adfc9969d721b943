//! Each kind of step that is advised for Patroni, carried out as it is printed on one real cluster
//! under writes. Every proposal is taken, whatever its gain, so nothing here rests on a simulation.

mod cluster;

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use failsim_catalogue::Model;
use failsim_system::SettingValue::{self, Number, Switch};
use failsim_system::{Action, Assumptions, Change, InputFile, Procedure, Sources, systems};
use serde_json::{Value, json};

use self::cluster::{ADDRESS, Cluster, NODES, eventually};
use crate::lab::{Lab, sandboxed};

/// Ends the writes even if the steps panic.
struct Finish<'a>(&'a AtomicBool);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn the_steps_take_effect_with_no_failover_and_no_lost_write() {
    // Links the systems.
    failsim::capture(["list"]).unwrap();
    sandboxed(|| {
        Lab::new().outside(|| {
            let (cluster, is_over) = (Cluster::start(), AtomicBool::new(false));
            let leader = cluster.leader();
            let written = thread::scope(|scope| {
                let writer = scope.spawn(|| cluster.write_until(&is_over));
                let finish = Finish(&is_over);
                take_the_advice(&cluster);
                drop(finish);
                writer.join().unwrap()
            });
            assert_eq!(cluster.leader(), leader, "the leader or its timeline has changed");
            assert!(written > 0);
            assert_eq!(cluster.sql("select count(*) from writes").unwrap(), written.to_string());
        });
    });
}

fn take_the_advice(cluster: &Cluster) {
    let present = model(cluster, |text| text);
    carry_out(cluster, &present.deployment.await_health());
    for remedy in present.remedies().into_iter().flatten() {
        // No host here has a watchdog device.
        if remedy.summary != "a watchdog" {
            carry_out(cluster, &present.after(&remedy.changes).unwrap().unwrap().1);
        }
    }
    let advised = json!({
        "/failsafe_mode": true, "/check_timeline": true, "/primary_start_timeout": 30,
        "/ttl": 22, "/loop_wait": 2, "/retry_timeout": 10, "/synchronous_mode": true,
    });
    assert_in_force(cluster, &advised);
    eventually("the leader key has a lease of the new ttl", || cluster.leader_lease() == Some(22));
    eventually("failsafe mode knows every member", || {
        cluster.key("failsafe").matches("http").count() == NODES
    });
    let voters = cluster.shell("etcdctl member list").unwrap();
    assert_eq!(voters.lines().filter(|line| line.ends_with("false")).count(), 3, "{voters}");
    let route = model(cluster, |text| text);
    let route = route.deployment.scenario().finish(&route.assumptions);
    assert!(route.contains("closes_sessions = true") && route.contains("check_interval = \"1s\""));

    // What only `tune` or a smaller cluster is told, and the pause for a store that has sessions.
    let changes = [
        Change::Set("elector.use_pg_rewind", Switch(true)),
        Change::Set("elector.maximum_lag_on_failover", Number(2_000_000)),
        Change::Set("elector.synchronous_mode_strict", Switch(true)),
        Change::Set("elector.ttl", SettingValue::secs(45)),
    ];
    let on_consul = model(cluster, |text| text.replace("etcd3:", "consul:"));
    carry_out(cluster, &on_consul.after(&changes).unwrap().unwrap().1);
    let tuned = json!({
        "/postgresql/use_pg_rewind": true, "/maximum_lag_on_failover": 2_000_000,
        "/synchronous_mode_strict": true, "/ttl": 45, "/pause": null,
    });
    assert_in_force(cluster, &tuned);
    eventually("the leader key has a lease of the new ttl", || cluster.leader_lease() == Some(45));
}

/// What failsim makes of the cluster's files, each as `edit` leaves it.
fn model(cluster: &Cluster, edit: fn(String) -> String) -> Model {
    let names = (1..=NODES).map(|node| format!("{node}.yml")).chain(["haproxy.cfg".into()]);
    let file = |name: String| {
        let path = cluster.path(&name);
        InputFile { bytes: edit(fs::read_to_string(&path).unwrap()).into(), path }
    };
    let sources = Sources { files: names.map(file).collect(), ..Sources::default() };
    let system = systems().into_iter().find(|system| system.info().name == "patroni").unwrap();
    let deployment = system.read(&sources, None, &Assumptions::default()).unwrap().remove(0);
    Model::new(system, deployment, Assumptions::default()).unwrap()
}

/// Each Patroni saves the settings that it has taken in.
fn assert_in_force(cluster: &Cluster, wanted: &Value) {
    for node in 1..=NODES {
        eventually(&format!("node {node} has {wanted}"), || {
            let text = fs::read(cluster.path(&format!("{node}/patroni.dynamic.json")));
            let own: Value = serde_json::from_slice(&text.unwrap_or_default()).unwrap_or_default();
            let mut wanted = wanted.as_object().unwrap().iter();
            wanted.all(|(path, value)| own.pointer(path).unwrap_or(&Value::Null) == value)
        });
    }
}

fn carry_out(cluster: &Cluster, procedure: &Procedure) {
    for step in &procedure.steps {
        let new_members = if step.place.starts_with("each of two new hosts") { 2..4 } else { 2..3 };
        for member in new_members {
            // What the last command has printed.
            let mut printed = String::new();
            for action in &step.actions {
                act(cluster, action, member, &mut printed);
            }
        }
    }
}

fn act(cluster: &Cluster, action: &Action, member: u16, printed: &mut String) {
    let id = printed.split_whitespace().nth(1).unwrap_or_default().to_owned();
    let fill = |command: &str| {
        command
            .replace("<haproxy.cfg>", "haproxy.cfg")
            .replace("<a member's URL>", &format!("http://{ADDRESS}:2379"))
            .replace("<name>", &format!("etcd{member}"))
            .replace("<its peer URL>", &format!("http://{ADDRESS}:{}", 2380 + member * 10))
            .replace("<the ID that was printed>", &id)
    };
    match action {
        Action::Run(command) => drop(cluster.shell(command).unwrap()),
        Action::Await { command, shows } => eventually(command, || {
            let Ok(output) = cluster.shell(&fill(command)) else { return false };
            *printed = output;
            shows.iter().all(|(field, expected)| cluster::shows(printed, field, *expected))
        }),
        Action::Other(order) if order.text.contains("each server line") => {
            let (path, options) = (cluster.path("haproxy.cfg"), &order.lines[0]);
            let extend = |line: &str| match line.trim().starts_with("server ") {
                true => format!("{line} {options}\n"),
                false => format!("{line}\n"),
            };
            let text: String = fs::read_to_string(&path).unwrap().lines().map(extend).collect();
            fs::write(path, text).unwrap();
        }
        Action::Other(order) if order.text == "check the file" => {
            cluster.shell(&fill(&order.lines[0])).unwrap();
        }
        Action::Other(order) if order.text.starts_with("reload HAProxy") => {}
        Action::Other(order) if order.text.starts_with("start etcd") => {
            let variables = printed.lines().filter(|line| line.starts_with("ETCD_"));
            cluster.start_etcd(member, &Vec::from_iter(variables).join(" "));
        }
        unknown => panic!("nothing here can do {unknown:?}"),
    }
}
