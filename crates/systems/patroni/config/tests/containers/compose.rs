//! Compose projects.

use failsim_core::Time;
use failsim_patroni_config::{StoreKind, Version, has_nodes};
use failsim_system::Severity::{Unjudged, Warning};

use crate::{all, is_judged, note, one, sources, timers, warns};

const STORE: &str = "  kv: {image: quay.io/coreos/etcd:v3.5.0}\n";

/// Two copies of a service with these fields, beside `others`. `/etc/db.yml` has a `ttl` of 50.
fn project(fields: &str, others: &str) -> String {
    format!(
        "configs:
  db:
    content: |
      scope: books
      etcd3: {{hosts: 'kv:2379'}}
      bootstrap:
        dcs: {{ttl: 50}}
services:
  db: {{scale: 2, configs: [{{source: db, target: /etc/db.yml}}], {fields}}}
{others}"
    )
}

#[test]
fn variables_that_look_like_settings_are_not_read() {
    let cluster = one(&format!(
        "services:\n{STORE}  db:
    image: example/patroni
    scale: 2
    environment: [PATRONI_ETCD3_HOSTS=kv:2379, PATRONI_TTL=25, PATRONI_SYNCHRONOUS_MODE=on, PATRONI_SUPERUSER_PASSWORD=hunter2]"
    ));
    assert_eq!((timers(&cluster), cluster.settings.is_synchronous()), ([30.0, 10.0, 10.0], false));
    assert_eq!((cluster.nodes.len(), cluster.store.kind.value), (2, StoreKind::Etcd3));
    warns(
        &cluster,
        &["PATRONI_TTL", "PATRONI_SYNCHRONOUS_MODE", "etcd has one member: its loss stops writes"],
    );
    assert_eq!(note(&cluster, "do not show how this image starts Patroni"), Some(Unjudged));
}

#[test]
fn each_way_to_start_patroni_leads_to_its_file() {
    for command in [
        "patroni /etc/db.yml",
        "patroni /etc",
        "python3 -m patroni /etc/db.yml",
        "gosu postgres python3 /opt/patroni.py /etc/db.yml",
        "sh -c 'patroni --version; cp /etc/db.yml /tmp/a.yml; exec patroni /tmp/a.yml'",
    ] {
        let cluster = one(&project(&format!("image: postgres, command: \"{command}\""), STORE));
        assert_eq!((cluster.name(), timers(&cluster)[0]), ("books", 50.0), "{command}");
        assert!(is_judged(&cluster), "{:#?}", cluster.all_notes());
    }
}

#[test]
fn plain_postgres_and_tools_are_not_nodes() {
    for fields in [
        "image: 'postgres:17', environment: [PATRONI_NAME=a]",
        "image: example/patroni, command: patronictl list",
        "image: example/patroni-exporter",
        "image: python, command: python -m pip install patroni",
        "image: example/app, environment: [PATRONI_SCOPE=books]",
    ] {
        assert!(!has_nodes(&sources(&project(fields, STORE))), "{fields}");
        assert!(all(&project(fields, STORE)).unwrap_err().message.starts_with("no container here"));
    }
}

#[test]
fn what_cannot_be_seen_fails_limits() {
    let missing = one(&project("image: a, command: patroni /other.yml", STORE));
    assert_eq!(note(&missing, "nothing here mounts or writes it"), Some(Unjudged));
    let edited =
        one(&project("image: a, command: sh -c 'fix /etc/db.yml; patroni /etc/db.yml'", STORE));
    assert_eq!(note(&edited, "what this does to Patroni's file"), Some(Unjudged));
    for fields in ["image: example/patroni", "image: a, command: supervisord -n"] {
        let hidden = one(&project(fields, STORE));
        assert_eq!((timers(&hidden)[0], is_judged(&hidden)), (50.0, false), "{fields}");
    }
    let proxied = one(&project("image: a, command: patroni /etc/db.yml", "  lb: {image: haproxy}"));
    assert_eq!(note(&proxied, "its haproxy.cfg"), Some(Unjudged));
}

#[test]
fn the_whole_configuration_counts_only_without_a_file() {
    let variable = "environment: {PATRONI_CONFIGURATION: '{bootstrap: {dcs: {ttl: 70}}}'}";
    let ttl = |command| {
        timers(&one(&project(&format!("image: a, command: {command}, {variable}"), "")))[0]
    };
    assert_eq!([ttl("patroni"), ttl("patroni /etc/db.yml")], [70.0, 50.0]);
}

#[test]
fn etcd_has_the_members_that_it_lists() {
    let peers = "--initial-cluster a=http://kv:2380,b=http://kv2:2380,c=http://far.example:2380";
    let others = format!(
        "  kv: {{image: a, command: 'etcd {peers}'}}\n  kv2: {{image: bitnami/etcd}}\n  spare: {{image: bitnami/etcd}}"
    );
    let cluster = one(&project("image: a, command: patroni /etc/db.yml", &others));
    assert_eq!(cluster.hosts().nodes, ["host-1", "host-1"]);
    assert_eq!(cluster.hosts().store, ["host-1", "host-1", "host-2"]);
    assert_eq!(note(&cluster, "no container here starts"), Some(Warning));

    let loners = one(&project(
        "image: a, command: patroni /etc/db.yml",
        "  kv: {image: bitnami/etcd, scale: 3}",
    ));
    assert_eq!(note(&loners, "each etcd is a store by itself"), Some(Unjudged));
}

#[test]
fn a_lone_node_without_its_store_is_one_of_several() {
    let nodes = |others| {
        let cluster =
            one(&project("image: a, command: patroni /etc/db.yml", others)
                .replace("scale: 2, ", ""));
        (cluster.hosts().nodes.join(" "), cluster.unknown.nodes)
    };
    assert_eq!(
        [nodes(""), nodes(STORE)],
        [("host-1 host-2 host-3".into(), true), ("host-1".into(), false)]
    );
}

#[test]
fn the_grace_period_is_read() {
    let read = |more: &str| {
        let own = one(&project(&format!("image: a, command: patroni /etc/db.yml{more}"), STORE))
            .supervisor;
        own.grace_period.unwrap().value
    };
    assert_eq!(read(""), Time::secs(10));
    assert_eq!(read(", stop_grace_period: 2m"), Time::secs(120));
}

#[test]
fn each_scope_is_a_cluster() {
    let other = "  b: {image: a, scale: 3, command: patroni, environment: [PATRONI_SCOPE=maps]}";
    let clusters = all(&project("image: a, command: patroni /etc/db.yml", other)).unwrap();
    let found: Vec<_> = clusters.iter().map(|it| (it.name(), it.nodes.len())).collect();
    assert_eq!(found, [("books", 2), ("maps", 3)]);
}

#[test]
fn spilo_lays_its_variable_over_its_template() {
    let cluster = one(&format!(
        "services:\n{STORE}  db:
    image: ghcr.io/zalando/spilo-15:3.0-p1
    scale: 2
    environment:
      SCOPE: maps
      ETCD3_HOSTS: kv:2379
      PATRONI_SCOPE: other
      SPILO_CONFIGURATION: |
        bootstrap:
          dcs: {{ttl: 15, maximum_lag_on_failover: null}}"
    ));
    assert_eq!((cluster.name(), cluster.version), ("maps", Some(Version(3, 0))));
    assert_eq!(
        (timers(&cluster), cluster.settings.maximum_lag_on_failover.value.0),
        ([15.0, 10.0, 10.0], 33_554_432)
    );
    assert!(cluster.settings.postgres.use_pg_rewind.value && is_judged(&cluster));
    warns(&cluster, &["Spilo unsets these variables", "etcd has one member"]);
}
