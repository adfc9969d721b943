//! Compose files, manifests and operators' resources.

use crate::{failsim, import, json};

const COMPOSE: &str = r#"
x-node: &node
  image: valkey/valkey:9
  restart: always
services:
  web: {image: nginx}
  cache: {image: "redis:7"}
  first:
    <<: *node
    command: --appendonly yes --requirepass ${SECRET} --masterauth ${SECRET} --min-replicas-to-write ${GUARD:-1}
  second:
    <<: *node
    command: --appendonly yes --requirepass ${SECRET} --masterauth ${SECRET} --min-replicas-to-write ${GUARD:-1} --replicaof first 6379
    deploy: {replicas: 3}
  watch:
    <<: *node
    deploy: {replicas: 5}
    command: >
      sh -c 'printf "sentinel monitor shop $$(getent hosts first | cut -d" " -f1) 6379 3\n" > s.conf
      && echo "sentinel auth-pass shop ${SECRET}" >> s.conf
      && echo "sentinel down-after-milliseconds shop ${WAIT}" >> s.conf
      && exec valkey-sentinel s.conf'
"#;
const ENV: (&str, &str) = (".env", "SECRET=hunter2\nWAIT=4000\n");

#[test]
fn compose_gives_counts_flags_scripts_and_the_version() {
    let files = [("compose.yaml", COMPOSE), ENV];
    import(".", &files)
        .has(&[
            "cluster.watchers = 5",
            "cluster.replicas = 3",
            "elector.quorum = 3",
            "detector.down_after = \"4s\"",
            "cluster.persistence = \"log\"",
            "write_guard.min_replicas = 1",
            "standby.backlog = 10485760",
            r#"cluster.node_hosts = ["host-1", "host-1", "host-1", "host-1"]"#,
        ])
        .says("`service cache`: no Sentinel monitors it")
        .never_says("Warning")
        .never_says("Conflict")
        .never_says("hunter2");
    import("compose.yaml --var WAIT=900 --var GUARD=0", &files)
        .has(&["detector.down_after = \"900ms\"", "write_guard.min_replicas = 0"]);
    let unset = failsim("import compose.yaml", &[("compose.yaml", COMPOSE.as_bytes())]);
    assert!(unset.err.contains("--var WAIT=VALUE"), "{}", unset.err);
}

#[test]
fn a_password_that_the_sentinels_lack_blocks_the_failover() {
    let failovers = |compose: &str| {
        let files = [("compose.yaml", compose.as_bytes()), (ENV.0, ENV.1.as_bytes())];
        json("audit . --runs 3", &files)["faults"][0]["never_recovers_share"].clone()
    };
    assert_eq!(failovers(COMPOSE), 0.0);
    assert_eq!(failovers(&COMPOSE.replace("shop ${SECRET}", "shop other")), 1.0);
}

#[test]
fn a_config_that_is_not_mounted_comes_from_the_file_that_is_given() {
    let compose = "services:\n  a: {image: 'redis:7', command: redis-server --appendonly yes}\n  \
                   b: {image: 'redis:7', command: redis-server --replicaof a 6379}\n  \
                   s: {image: 'redis:7', command: redis-sentinel /etc/sentinel.conf, scale: 4}\n";
    let files =
        [("compose.yaml", compose), ("watch.conf", "sentinel monitor shop 192.0.2.1 6379 3\n")];
    import("compose.yaml watch.conf", &files)
        .has(&[
            "cluster.watchers = 4",
            "cluster.replicas = 1",
            r#"cluster.persistence = ["log", "snapshot"]"#,
        ])
        .says("watch.conf is taken for it")
        .says("No container is known to have the address");
    let alone = failsim("import compose.yaml", &[("compose.yaml", compose.as_bytes())]);
    assert!(
        alone.err.contains("compose.yaml:4") && alone.err.contains("name a copy"),
        "{}",
        alone.err
    );
}

#[test]
fn bitnamis_variables_are_read_with_their_own_defaults() {
    let compose = "services:
  one:
    image: bitnami/redis:7.2
    environment: [REDIS_REPLICATION_MODE=master, REDIS_PASSWORD=hunter2]
  two:
    image: bitnami/redis:7.2
    environment: {REDIS_REPLICATION_MODE: slave, REDIS_MASTER_HOST: one, REDIS_PASSWORD: hunter2,
      REDIS_MASTER_PASSWORD: hunter2, REDIS_AOF_ENABLED: 'no', REDIS_EXTRA_FLAGS: --replica-priority 7}
  watch:
    image: bitnami/redis-sentinel:7.2
    scale: 3
    environment: [REDIS_MASTER_HOST=one, REDIS_MASTER_PASSWORD=hunter2, REDIS_SENTINEL_FAILOVER_TIMEOUT=9000]
";
    import(".", &[("compose.yaml", compose)])
        .has(&[
            "detector.down_after = \"60s\"",
            "elector.failover_timeout = \"9s\"",
            r#"cluster.persistence = ["log", "none"]"#,
            "cluster.priorities = [100, 7]",
            "elector.denied = none",
        ])
        .never_says("hunter2");
    // The official image ignores them.
    let official = compose.replace("bitnami/redis:7.2", "redis:7.2");
    import(".", &[("compose.yaml", &official)])
        .has(&["cluster.replicas = 0"])
        .says("so it is left out");
}

const STATEFUL_SET: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: store}
data:
  redis.conf: |
    appendonly yes
  sentinel.conf: |
    sentinel monitor shop ADDRESS 6379 2
    sentinel down-after-milliseconds shop 3000
  start.sh: |
    primary=$(redis-cli -h store -p 26379 sentinel get-master-addr-by-name shop | head -1)
    cp /config/*.conf /data/
    sed -i "s/ADDRESS/$primary/" /data/sentinel.conf
    if [ "$primary" != "$(hostname -i)" ]; then echo "replicaof $primary 6379" >> /data/redis.conf; fi
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  replicas: 4
  template:
    metadata: {labels: {app: store}}
    spec:
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, labelSelector: {matchLabels: {app: store}}}
      volumes: [{name: config, configMap: {name: store}}, {name: data, emptyDir: {}}]
      initContainers:
        - name: prepare
          image: redis:8
          command: [sh, /config/start.sh]
          volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}]
      containers:
        - name: node
          image: redis:8
          args: [/data/redis.conf]
          volumeMounts: [{name: data, mountPath: /data}]
          lifecycle:
            preStop: {exec: {command: [sh, -c, "redis-cli -h store -p 26379 sentinel failover shop; sleep 20"]}}
        - name: watcher
          image: redis:8
          command: [redis-sentinel, /data/sentinel.conf]
          volumeMounts: [{name: data, mountPath: /data}, {name: config, mountPath: /config}]
"#;

#[test]
fn a_stateful_set_gives_counts_zones_volumes_and_its_hook() {
    let imported = import("all.yaml", &[("all.yaml", STATEFUL_SET)]);
    imported
        .has(&["cluster.watchers = 4", "cluster.replicas = 3", "detector.down_after = \"3s\""])
        .says("all.yaml:10: `sentinel down-after-milliseconds shop 3000`")
        .says(r#"{ name = "a", hosts = ["host-1", "host-4"] }"#)
        .says("`SENTINEL FAILOVER`")
        .says("`the data's volume`")
        .says("\"45s\"")
        .says("No required rule keeps the pods")
        .never_says("Warning");
    import("all.yaml --node-zones x,x,y,y", &[("all.yaml", STATEFUL_SET)])
        .says(r#"{ name = "y", hosts = ["host-3", "host-4"] }"#)
        .never_says("Guessed");
}

#[test]
fn a_sentinel_cannot_start_from_a_config_map_itself() {
    let mounted = STATEFUL_SET.replace("[redis-sentinel, /data/", "[redis-sentinel, /config/");
    import("all.yaml", &[("all.yaml", &mounted)]).says("its config file is read-only");
}

#[test]
fn a_lone_config_map_is_read_as_its_files() {
    let config_map = STATEFUL_SET.split("---").next().unwrap();
    import("map.yaml", &[("map.yaml", config_map)])
        .has(&["detector.down_after = \"3s\"", "cluster.persistence = \"log\""])
        .says("so 3 are a guess");
}

#[test]
fn a_redis_failover_has_its_operators_defaults() {
    let resource = "apiVersion: databases.spotahome.com/v1\nkind: RedisFailover\nmetadata: {name: shop}\n\
                    spec:\n  redis: {replicas: 2}\n  sentinel:\n    replicas: 5\n";
    import("r.yaml", &[("r.yaml", resource)]).never_says("Warning").has(&[
        "cluster.replicas = 1",
        "cluster.watchers = 5",
        "elector.quorum = 3",
        "detector.down_after = \"5s\"",
        "elector.failover_timeout = \"10s\"",
    ]);
    // One entry replaces both of the operator's, so Sentinel's own default is back.
    let custom = format!("{resource}    customConfig: [down-after-milliseconds 4000]\n");
    import("r.yaml", &[("r.yaml", &custom)])
        .has(&["detector.down_after = \"4s\"", "elector.failover_timeout = \"180s\""]);
}

#[test]
fn a_redis_sentinel_finds_its_own_replication() {
    let object = |kind: &str, name: &str, spec: &str| {
        format!(
            "---\napiVersion: redis.redis.opstreelabs.in/v1beta2\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n"
        )
    };
    let sentinel = object(
        "RedisSentinel",
        "watch",
        "clusterSize: 5, redisSentinelConfig: {redisReplicationName: shop, quorum: '3'}",
    );
    let other = object("RedisReplication", "mail", "clusterSize: 6");
    let own = object(
        "RedisReplication",
        "shop",
        "clusterSize: 4, storage: {volumeClaimTemplate: {spec: {}}}",
    );
    import("r.yaml", &[("r.yaml", &format!("{other}{own}{sentinel}"))]).has(&[
        "cluster.watchers = 5",
        "cluster.replicas = 3",
        "elector.quorum = 3",
        "cluster.persistence = \"log\"",
    ]);
    import("r.yaml", &[("r.yaml", &sentinel)]).says("No file lists the replicas");
    let secret = "kubernetesConfig: {redisSecret: {name: a, key: b}}, clusterSize";
    import("r.yaml", &[("r.yaml", &sentinel.replace("clusterSize", secret))])
        .says("an older one may use this");
}

#[test]
fn what_cannot_be_read_is_named() {
    for (name, text, expected) in [
        ("values.yaml", "replica:\n  replicaCount: 3\n", "helm template"),
        ("compose.yaml", "services:\n  web: {image: nginx}\n", "no container here starts"),
        (
            "compose.yaml",
            "services:\n  sentinel: {image: acme/watch}\n",
            "settings are inside its image",
        ),
    ] {
        let ran = failsim(&format!("audit {name}"), &[(name, text.as_bytes())]);
        assert!(ran.status == 2 && ran.err.contains(expected), "{}", ran.err);
    }
}

#[test]
fn containers_without_a_sentinel_are_not_given_stock_ones() {
    let without = COMPOSE.split("  watch:").next().unwrap();
    let mut files =
        vec![("new/compose.yaml", without.as_bytes()), ("old/compose.yaml", COMPOSE.as_bytes())];
    let ran = failsim("diff old new --var WAIT=1000 --runs 2", &files);
    assert!(ran.status == 2 && ran.err.contains("nothing would fail over"), "{}", ran.err);
    files.push(("new/sentinel.conf", b"sentinel monitor shop 10.0.0.1 6379 2\n"));
    assert!(failsim("import new", &files).err.contains("only taken to run"));
}

#[test]
fn a_sleep_that_is_sure_to_come_first_delays_a_restart() {
    let wipes = |start: &str| {
        let compose = COMPOSE.replace(
            "command: --appendonly",
            "command: >\n      sh -c 'START valkey-server --appendonly",
        );
        let compose = compose
            .replace("${GUARD:-1}\n", "0'\n")
            .replace("first 6379\n", "first 6379'\n")
            .replace("START", start);
        let files = [("compose.yaml", compose.as_bytes()), (ENV.0, ENV.1.as_bytes())];
        let run = json("run . --fault empty-restart", &files);
        run["metrics"]["wiped_writes"]["mean"].as_f64().unwrap_or_else(|| panic!("{run}")) > 1000.0
    };
    assert!(wipes("exec"));
    assert!(!wipes("sleep 10 && exec"));
    for unsure in [
        "until ping a; do sleep 10; done;",
        "ping a || sleep 10;",
        "sleep 10 &",
        "[ -f /data/seeded ] || sleep 10;",
    ] {
        assert!(wipes(unsure), "{unsure}");
    }
}

#[test]
fn what_nothing_uses_is_named() {
    let spare = STATEFUL_SET.split("---").next().unwrap().replace("name: store", "name: spare");
    for spare in [spare.replace("sentinel monitor", "SENTINEL  Monitor"), spare] {
        import("a.yaml b.yaml", &[("a.yaml", STATEFUL_SET), ("b.yaml", &spare)])
            .says("b.yaml:9: no container here mounts this");
    }
    let files = [("compose.yaml", COMPOSE.as_bytes()), (ENV.0, ENV.1.as_bytes())];
    assert!(
        failsim("import . --var WIAT=1", &files)
            .err
            .contains("--var WIAT: none of the named files")
    );
}

#[test]
fn loopback_leads_to_the_containers_that_share_a_network() {
    let compose = "services:\n  a: {image: 'redis:7'}\n  \
                   b: {image: 'redis:7', network_mode: 'service:a', command: --port 6380 --replicaof 127.0.0.1 6379}\n  \
                   s: {image: 'redis:7', network_mode: 'service:a', command: redis-sentinel /s.conf, volumes: ['./s.conf:/s.conf']}\n";
    let sentinel = ("s.conf", "sentinel monitor shop 127.0.0.1 6379 1\n");
    import("compose.yaml", &[("compose.yaml", compose), sentinel])
        .has(&["cluster.replicas = 1"])
        .never_says("Warning");
    let apart = compose.replace("network_mode: 'service:a', ", "");
    import("compose.yaml", &[("compose.yaml", &apart), sentinel])
        .says("leads to the container itself");
}

#[test]
fn an_example_stands_in_for_a_missing_env_file() {
    import(".", &[("compose.yaml", COMPOSE), (".env.example", ENV.1)])
        .has(&["detector.down_after = \"4s\""])
        .says("Warning: .env.example:1");
}

#[test]
fn a_home_made_image_is_taken_from_the_dockerfile_that_fits() {
    let compose =
        "services:\n  a: {image: 'redis:7'}\n  s: {image: acme/redis-sentinel, scale: 3}\n";
    let built = "FROM redis:7\nRUN echo sentinel monitor shop a 6379 3 > /s.conf\nCMD redis-sentinel /s.conf\n";
    let mut files = vec![
        ("compose.yaml", compose),
        ("sentinel/Dockerfile", built),
        ("web/Dockerfile", "FROM python\nRUN pip install redis\n"),
    ];
    import("compose.yaml", &files)
        .has(&["elector.quorum = 3"])
        .says("taken to be built from sentinel/Dockerfile");
    files.remove(1);
    let files: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_bytes())).collect();
    assert!(failsim("import compose.yaml", &files).err.contains("settings are inside its image"));
}

#[test]
fn an_entry_point_that_is_only_overwritten_is_told_of() {
    let compose = COMPOSE.replace(
        "  first:\n",
        "  first:\n    volumes: ['./mine.sh:/usr/local/bin/docker-entrypoint.sh']\n",
    );
    import("compose.yaml", &[("compose.yaml", &compose), ("mine.sh", "exec \"$@\"\n"), ENV])
        .says("entry point script is replaced");
}

/// The error of an import of one file.
fn refusal(compose: &str) -> String {
    let ran = failsim("import compose.yaml", &[("compose.yaml", compose.as_bytes())]);
    assert_eq!(ran.status, 2, "{}", ran.err);
    ran.err
}

#[test]
fn the_profile_that_has_the_sentinels_is_turned_on() {
    let watch = |name: &str, profiles: &str, count: usize| {
        format!(
            "  {name}: {{image: 'bitnami/redis-sentinel:7.2', scale: {count}, profiles: [{profiles}]}}\n"
        )
    };
    let node = "services:\n  redis: {image: 'redis:7'}\n  ui: {image: nginx, profiles: [ui]}\n";
    let one = format!("{node}{}", watch("a", "full, ha", 3));
    let all_off = one.replace("'redis:7'", "'redis:7', profiles: [ha, full, lone]");
    for compose in [&one, &all_off] {
        import("compose.yaml", &[("compose.yaml", compose)])
            .has(&["cluster.watchers = 3"])
            .says("profile `full`, so that is taken to be on;");
    }
    let two = one.clone() + &watch("b", "big", 5);
    assert!(refusal(&two).contains("`big`, `full`, `ha` start different"), "{}", refusal(&two));
    import("compose.yaml --var COMPOSE_PROFILES=big", &[("compose.yaml", &two)])
        .has(&["cluster.watchers = 5"]);
    import("compose.yaml", &[("compose.yaml", &(one.clone() + &watch("b", "", 4)))])
        .has(&["cluster.watchers = 4"]);
    let more = "  b: {image: 'redis:7', command: --replicaof redis 6379, profiles: [more]}\n";
    import("compose.yaml", &[("compose.yaml", &(one.clone() + more))])
        .says("not the servers of `more`");
    let files = [("compose.yaml", one.as_bytes()), (".env", b"COMPOSE_PROFILES=ui")];
    assert!(failsim("import compose.yaml", &files).err.contains("starts a Sentinel"));
}

#[test]
fn a_dockerfile_is_found_anywhere_in_the_repository_and_not_outside() {
    let compose =
        "services:\n  a: {image: 'redis:7'}\n  s: {image: acme/redis-sentinel, scale: 3}\n";
    let built = "FROM redis:7\nRUN echo sentinel monitor shop a 6379 3 > /s.conf\nCMD redis-sentinel /s.conf\n";
    let files = [("deploy/prod/compose.yaml", compose), ("images/sentinel/Dockerfile", built)];
    import("deploy/prod/compose.yaml", &files)
        .has(&["elector.quorum = 3"])
        .says("built from images/sentinel/Dockerfile");
    let mut files = files.map(|(name, text)| (name, text.as_bytes())).to_vec();
    files.push(("deploy/.git/HEAD", b""));
    assert!(failsim("import deploy/prod/compose.yaml", &files).err.contains("inside its image"));
}

#[test]
fn a_here_document_that_never_ends_is_named_with_its_line() {
    for (style, indent) in [("|", "  "), (">", "")] {
        let error = refusal(&format!(
            "services:\n  sentinel:\n    image: redis:7\n    command:\n    - sh\n    - -c\n    - {style}\n      \
             cat > s.conf <<EOF\n      port 26379\n      {indent}EOF\n      redis-sentinel s.conf\n"
        ));
        assert!(error.contains("compose.yaml:8") && error.contains("never ends"), "{error}");
    }
}

#[test]
fn a_field_that_an_operator_would_not_get_fails_the_limits() {
    let failover = "apiVersion: databases.spotahome.com/v1\nkind: RedisFailover";
    let sentinel = "apiVersion: redis.redis.opstreelabs.in/v1beta2\nkind: RedisSentinel";
    let file = |kind, spec| format!("{kind}\nmetadata: {{name: shop}}\nspec: {{{spec}}}\n");
    for (kind, spec, told) in [
        (failover, "sentinel: {customconfig: [quorum 3]}", "write `customConfig`"),
        (failover, "storage: {}", "belongs in spec.redis"),
        (failover, "sentinel: {customConfig: [{quorum: 3}]}", "one string"),
        (failover, "sentinel: {customConfig: quorum 3}", "a list"),
        (failover, "redis: {affinity: {podAntiAfinity: {}}}", "write `podAntiAffinity`"),
        (failover, "redis: {storage: {persistentVolumeClaim: {spec: {}}}}", "has no name"),
        (failover, "redis: {command: [run]}", "not followed"),
        (failover, "'auth:hunter2': 1", "after `auth:`"),
        (sentinel, "quorum: '3'", "belongs in spec.redisSentinelConfig"),
        (sentinel, "redisSentinelConfig: {quorum: 3}", "in quotes"),
    ] {
        import("r.yaml", &[("r.yaml", &file(kind, spec))]).says(told).never_says("hunter2");
    }
    let status = |spec| {
        let file = file(failover, spec);
        let line = "audit r.yaml --runs 2 --faults replica-loss --max-lost-writes 1000000000";
        failsim(line, &[("r.yaml", file.as_bytes())]).status
    };
    assert_eq!([status("redis: {replicas: 3}"), status("redis: {replica: 3}")], [0, 1]);
}

/// Compose starts no shell, so the first of these commands only sleeps.
#[test]
fn a_monitored_service_that_starts_no_server_is_not_judged() {
    let verdict = |command: &str| {
        let compose = format!(
            "services:
  primary: {{image: redis, command: {command:?}}}
  replica: {{image: redis, scale: 2, command: \"{command} --replicaof primary 6379\"}}
  sentinel: {{image: bitnami/redis-sentinel, scale: 3, environment: {{REDIS_MASTER_HOST: primary}}}}
"
        );
        let files: [(_, &[u8]); 1] = [("compose.yaml", compose.as_bytes())];
        failsim("audit compose.yaml --runs 2", &files).out.contains("starts no primary")
    };
    assert!(verdict("sleep 10 && exec redis-server"));
    assert!(!verdict("redis-server"));
}
