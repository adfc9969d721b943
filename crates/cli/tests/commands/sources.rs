//! The one way in: folders, standard input, templates, versions and several masters.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{failsim, import, json, output};

const SENTINEL: &str =
    "sentinel monitor shop 10.0.0.1 6379 2\nsentinel down-after-milliseconds shop 1500\n";
const TWO: &str = "sentinel monitor shop 10.0.0.1 6379 2\nsentinel monitor mail 10.0.1.1 6379 2\n\
                   sentinel down-after-milliseconds shop 1000\nsentinel down-after-milliseconds mail 9000\n";

fn piped(arguments: &[&str], input: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_failsim"));
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{arguments:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_command_plays_a_file_as_it_plays_its_folder() {
    let files =
        [("prod/sentinel.conf", SENTINEL.as_bytes()), ("prod/README.md", b"port of call\n")];
    for command in [
        "run --runs 3 --fault stall --sentinels 5",
        "sweep --runs 3 --vary elector.quorum=2,3 --latency 1ms",
        "explain",
        "check --runs 5",
        "tune --runs 2 --vary elector.quorum=2",
        "audit --runs 2",
    ] {
        let [file, folder] = ["prod/sentinel.conf", "prod"]
            .map(|it| output(&format!("{command} {it} --format json"), &files));
        let [mut file, mut folder] =
            [file, folder].map(|it| it.parse::<serde_json::Value>().unwrap());
        for key in ["notes", "explain"] {
            (file[key], folder[key]) = (0.into(), 0.into());
        }
        assert_eq!(file, folder, "{command}");
    }
}

#[test]
fn standard_input_may_be_a_config_or_a_scenario() {
    let scenario = piped(&["import", "-"], SENTINEL);
    assert!(
        scenario.contains("stdin:2: `sentinel down-after-milliseconds shop 1500`"),
        "{scenario}"
    );
    for text in [SENTINEL, &scenario] {
        assert!(piped(&["run", "-"], text).contains("shop"));
    }
}

#[test]
fn an_audit_covers_every_master_with_its_own_nodes() {
    let files = [
        ("s.conf", TWO.as_bytes()),
        ("mail.conf", b"replicaof 10.0.1.1 6379\nappendonly yes\n"),
        ("shop.conf", b"replicaof 10.0.0.1 6379\nsave \"\"\n"),
    ];
    let all = json("audit . --runs 3", &files);
    for (audit, name) in all["audits"].as_array().unwrap().iter().zip(["mail", "shop"]) {
        assert_eq!(
            audit["faults"],
            json(&format!("audit . --runs 3 --master {name}"), &files)["faults"]
        );
        assert!(audit["explain"].as_str().unwrap().contains(&format!("--master={name}")));
    }
    assert!(output("import . --master mail", &files).contains("persistence = \"log\""));
    assert!(output("import . --master shop", &files).contains("persistence = \"none\""));
    assert!(
        failsim("run .", &files)
            .err
            .contains("several masters (mail, shop); choose one with --master")
    );

    // Only the slower master breaks the limit.
    let limit = "--faults kill --max-outage 6s --sentinels 3 --replicas 2 --runs 3 --format csv";
    let ran = failsim(&format!("audit s.conf {limit}"), &files);
    assert_eq!(ran.status, 1);
    assert!(ran.out.lines().next().unwrap().ends_with(",master"));
}

#[test]
fn a_template_takes_given_values_then_defaults() {
    let with = |value: &str| {
        format!(
            "port WATCH_PORT\nsentinel monitor shop @HOST@ @PORT@ 2\nsentinel down-after-milliseconds shop {value}\n"
        )
    };
    for form in [
        "$WAIT",
        "${WAIT}",
        "${WAIT:-9}",
        "{{ WAIT | default(9) }}",
        "@WAIT@",
        "%WAIT%",
        "<%= @WAIT %>",
        "WAIT",
    ] {
        import("s.conf --var WAIT=4000", &[("s.conf", &with(form))])
            .has(&["detector.down_after = \"4s\""]);
    }
    for form in [
        "${WAIT:-4000}",
        "{{ wait|d('4000') }}",
        "{{ wait | default('4000') }}",
        "{{ .Values.wait | default 4000 }}",
    ] {
        import("s.conf", &[("s.conf", &with(form))])
            .has(&["detector.down_after = \"4s\""])
            .says("default is taken");
    }
    for (form, flag) in
        [("$WAIT", ""), ("{{ WAIT * 1000 }}", ""), ("<%= @WAIT * 1000 %>", "--var WAIT=4")]
    {
        let ran = failsim(&format!("import s.conf {flag}"), &[("s.conf", with(form).as_bytes())]);
        assert!(
            ran.err.contains("s.conf:3") && ran.err.contains("`WAIT` is a template variable"),
            "{}",
            ran.err
        );
    }
}

#[test]
fn a_roles_template_takes_its_values_and_follows_its_conditions() {
    let template = "# {{ ansible_managed }}\n{% if role == 'replica' %}\nreplicaof {{ primary }} 6379\n{% endif %}\n\
                    {% if durable %}\nappendonly yes\n{% else %}\nsave \"\"\n{% endif %}\nmin-replicas-to-write {{ guard }}\n";
    let files =
        [("templates/redis.conf.j2", template), ("defaults/main.yml", "guard: 1\ndurable: true\n")];
    import("templates/redis.conf.j2", &files)
        .has(&[
            "cluster.persistence = \"log\"",
            "write_guard.min_replicas = 1",
            "cluster.replicas = 2",
        ])
        .says("defaults/main.yml");
    import("templates/redis.conf.j2 --var durable=no", &files)
        .has(&["cluster.persistence = \"none\""]);
    import("templates/redis.conf.j2 --var guard=0", &files[..1])
        .says("a condition that cannot be worked out");
}

#[test]
fn the_command_to_explain_repeats_no_secret_variable() {
    let text = "sentinel monitor shop 10.0.0.1 6379 $VOTES\nsentinel auth-pass shop $X\n";
    let audit =
        output("audit s.conf --runs 2 --var VOTES=2 --var X=73519", &[("s.conf", text.as_bytes())]);
    assert!(audit.contains("--var=VOTES=2") && !audit.contains("73519"), "{audit}");
}

/// Each figure is what `CONFIG GET` gives on a server of that version without a config file.
#[test]
fn defaults_follow_the_server() {
    for (server, backlog, delay, timeout) in [
        ("redis-6.2", 1 << 20, "0s", "0s"),
        ("redis-8", 1 << 20, "5s", "10s"),
        ("valkey-9", 10 << 20, "5s", "10s"),
    ] {
        for files in ["s.conf", "s.conf r.conf"] {
            import(
                &format!("{files} --server-version {server}"),
                &[("s.conf", SENTINEL), ("r.conf", "port 6379\n")],
            )
            .has(&[
                &format!("standby.backlog = {backlog}"),
                &format!("standby.full_sync_delay = \"{delay}\""),
                &format!("cluster.shutdown_timeout = \"{timeout}\""),
            ]);
        }
    }
}

#[test]
fn a_folder_with_several_deployments_or_none_is_refused() {
    let compose = b"services:\n  a:\n    image: redis\n";
    let ran = failsim("audit .", &[("compose.dev.yaml", compose), ("compose.prod.yaml", compose)]);
    assert!(
        ran.err.contains("several deployments (compose.dev.yaml, compose.prod.yaml)"),
        "{}",
        ran.err
    );
    assert!(
        failsim("audit .", &[("nginx.conf", b"user www;\nevents {}\n")])
            .err
            .contains("holds no config file")
    );
    let unknown = failsim("audit ftp://a:secret@example", &[]).err;
    assert!(unknown.contains("these schemes: redis") && !unknown.contains("secret"), "{unknown}");
}

#[test]
fn a_loop_over_a_roles_list_gives_each_master() {
    let template = "{% for one in watched %}\nsentinel monitor {{ one.name }} 10.0.0.1 {{ one.port }} {{ one.quorum }}\n{% endfor %}\n";
    let list = "watched:\n- {name: shop, port: 1, quorum: 2}\n- {name: mail, port: 2, quorum: 3}\n";
    let files = [("templates/s.conf.j2", template), ("defaults/main.yml", list)];
    import("templates/s.conf.j2 --master mail", &files).has(&["elector.quorum = 3"]);
    import("templates/s.conf.j2 --master shop", &files).has(&["elector.quorum = 2"]);
}

#[test]
fn a_kustomization_is_followed_only_while_it_changes_nothing() {
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {s.conf: sentinel monitor shop 10.0.0.1 6379 3}\n";
    let plain = "resources: [map.yaml]\n";
    import(".", &[("map.yaml", map), ("kustomization.yaml", plain)]).has(&["elector.quorum = 3"]);
    let patched = format!("{plain}patches: [{{path: more.yaml}}]\n");
    let ran = failsim(
        "import .",
        &[("map.yaml", map.as_bytes()), ("kustomization.yaml", patched.as_bytes())],
    );
    assert!(ran.err.contains("kubectl kustomize"), "{}", ran.err);
}

#[test]
fn a_sentinel_that_has_run_and_met_no_peer_is_alone() {
    let text =
        format!("{SENTINEL}sentinel myid {:040}\nsentinel known-replica shop 10.0.0.2 6379\n", 1);
    import("s.conf", &[("s.conf", &text)]).has(&["cluster.watchers = 1"]);
}

#[test]
fn a_diff_fails_when_the_sentinels_file_is_gone() {
    let stock = b"sentinel monitor mymaster 10.0.0.1 6379 2\n";
    let files = [
        ("old/s.conf", &stock[..]),
        ("old/r.conf", b"appendonly yes\n"),
        ("new/r.conf", b"appendonly yes\n"),
    ];
    let ran = failsim("diff old new --runs 2 --faults kill", &files);
    assert!(ran.status == 1 && ran.out.contains("nothing declares mymaster"), "{}", ran.out);
}

#[test]
fn files_with_ports_of_their_own_are_all_the_processes() {
    let [a, b] = [26379, 26380].map(|port| format!("port {port}\n{SENTINEL}"));
    let files = [
        ("a.conf", &*a),
        ("b.conf", &b),
        ("c.conf", "port 6379\n"),
        ("d.conf", "port 6380\nreplicaof 10.0.0.1 6379\n"),
    ];
    import(".", &files).has(&["cluster.watchers = 2", "cluster.replicas = 1"]);
    let listed = format!("{SENTINEL}sentinel known-replica shop 10.0.0.1 6380\n");
    import(".", &[("a.conf", &listed), files[2], files[3], ("e.conf", "port 6390\n")])
        .has(&["cluster.replicas = 1"])
        .says("e.conf has no replicaof line and no Sentinel lists it");
}

#[test]
fn a_mistyped_address_is_not_quoted() {
    for argument in ["hunter2@127.0.0.1", "127.0.0.1:1,password=hunter2"] {
        let ran = failsim(&format!("import {argument}"), &[]);
        assert!(ran.status == 2 && !ran.err.contains("hunter2"), "{}", ran.err);
    }
}

#[test]
fn a_file_of_variables_can_be_named_beside_a_template() {
    let files = [
        ("s.conf.j2", "sentinel monitor shop 10.0.0.1 6379 {{ votes }}\n"),
        ("all.yml", "votes: 3\n"),
    ];
    import("s.conf.j2 all.yml", &files).has(&["elector.quorum = 3"]);
    import("s.conf.j2 all.yml --var votes=1", &files).has(&["elector.quorum = 1"]);
}

#[test]
fn a_computed_value_is_worked_out_or_refused_with_a_remedy() {
    let template = "{# three lines\nof\ncomment #}\n\
                    sentinel monitor shop {{ hostvars[groups.db[0]].ip }} 6379 {{ groups['db']|length // 2 + 1 }}\n";
    import("s.j2 --var groups.db=[a,b,c,d]", &[("s.j2", template)]).has(&["elector.quorum = 3"]);
    let looked_up = "sentinel monitor shop a 1 {{ lookup('env', 'hunter2') }}";
    for (text, flag, place, remedy) in [
        (template, "", "s.j2:4", "--var 'groups.db=[a, b, c]'"),
        (template, "--var groups.db=3", "s.j2:4", "groups.db=[a, b, c]"),
        (looked_up, "", "s.j2:1", "comes from `lookup`"),
        ("port 1\nrequirepass {{ 'hunter2' hunter2 }}", "", "s.j2:2", "not valid Jinja"),
        (
            "{% for k, v in all.items() %}\n{{ k }} {{ v }}\n{% endfor %}",
            "",
            "s.j2:2",
            "--var all=",
        ),
    ] {
        let ran = failsim(&format!("import s.j2 {flag}"), &[("s.j2", text.as_bytes())]);
        let says = |words| ran.err.contains(words);
        assert!(ran.status == 2 && says(place) && says(remedy) && !says("hunter2"), "{}", ran.err);
    }
}

#[test]
fn an_open_condition_that_bears_on_the_figures_cannot_be_judged() {
    for template in [
        "appendonly {% if durable %}yes{% else %}no{% endif %}\n",
        "{% if lax %}# {% endif %}min-replicas-to-write 1\n",
        "min-replicas-to-write 1\n{% if lax %}\nmin-replicas-to-write 0\n{% endif %}\n",
        "port 6379\n{% for line in more %}\n{{ line }}\n{% endfor %}\n",
        "sentinel monitor shop 10.0.0.1 6379 {% if wide %}3{% else %}2{% endif %}\n",
        "{% if hardened %}\nrename-command SLAVEOF \"\"\n{% endif %}\n",
        "<% if @durable %>\nappendonly yes\n<% end %>\n",
        "{{ if .durable }}\nappendonly yes\n{{ end }}\n",
    ] {
        import("r.conf", &[("r.conf", template)]).says("cannot be worked out");
    }
}

#[test]
fn an_empty_default_that_the_server_would_refuse_stands_for_a_value() {
    let template = "sentinel monitor shop {{ primary }} 6379 3\n";
    let files = [("templates/s.j2", template), ("defaults/main.yml", "primary: ''\n")];
    import("templates/s.j2 --var primary=10.0.0.1", &files).never_says("is empty");
    import("templates/s.j2", &files).has(&["elector.quorum = 3"]).says("`primary` is empty");
}

#[test]
fn a_compose_template_takes_its_roles_values() {
    let compose = "services:\n  s:\n    image: redis\n    command: redis-sentinel --sentinel monitor shop db 6379 {{ votes }}\n    \
                   hostname: {{ name }}\n";
    let files =
        [("templates/compose.yml.j2", compose), ("defaults/main.yml", "votes: 1\nname: s\n")];
    import("templates/compose.yml.j2", &files).has(&["elector.quorum = 1"]);
}

#[test]
fn on_one_machine_a_lone_sentinels_file_is_one_sentinel() {
    let nodes = [("a.conf", "port 6379\n"), ("b.conf", "port 6380\nreplicaof 127.0.0.1 6379\n")];
    for (quorum, count) in [(1, 1), (2, 3)] {
        let sentinel = format!("sentinel monitor shop 127.0.0.1 6379 {quorum}\n");
        import(".", &[nodes[0], nodes[1], ("s.conf", &sentinel)])
            .has(&[&format!("cluster.watchers = {count}")]);
    }
}

#[test]
fn conditions_are_followed_through_and_or_and_a_loops_fields() {
    let template = "{% for one in all %}\nsentinel monitor {{ one.name }} 10.0.0.1 6379 2\n\
                    {% if one.wait is defined %}\nsentinel down-after-milliseconds {{ one.name }} {{ one.wait }}\n{% endif %}\n{% endfor %}\n\
                    {% if on and off %}\nsentinel parallel-syncs a 5\n{% elif not off or open %}\n{% endif %}\n\
                    {% if open or on %}\nsentinel failover-timeout a 9000\n{% endif %}\n";
    let files = [
        ("s.conf.j2", template),
        ("v.yml", "all: [{name: a, wait: 2000}, {name: b}]\n'on': true\n'off': ''\n"),
    ];
    import("s.conf.j2 v.yml --master b", &files).has(&["detector.down_after = \"30s\""]);
    import("s.conf.j2 v.yml --master a", &files).never_says("Warning").has(&[
        "detector.down_after = \"2s\"",
        "elector.parallel_syncs = 1",
        "elector.failover_timeout = \"9s\"",
    ]);
}

#[test]
fn only_a_sentinel_from_6_2_on_looks_names_up_again() {
    let named = "sentinel monitor shop store 6379 2\n";
    let warns = |version, lines: &str| {
        let command = format!("import a.conf --server-version {version}");
        let ran = failsim(&command, &[("a.conf", lines.as_bytes())]);
        assert_eq!(ran.status, 0, "{}", ran.err);
        ran.out.contains("looks host names up")
    };
    assert!(warns("redis-7", &format!("sentinel resolve-hostnames yes\n{named}")));
    assert!(!warns("redis-5", named));
}

#[test]
fn inventories_that_disagree_are_named() {
    let template = "sentinel monitor shop {{ hostvars[groups['db'][0]].ip | d('hunter2') }} 6379 {{ groups.db|length - 1 }}";
    let files =
        [("roles/db/templates/s.j2", template), ("a.ini", "[db]\nn[1:3]"), ("b.ini", "[db]\nn1")];
    import("roles/db/templates/s.j2", &files[..2]).has(&["elector.quorum = 2"]).says("a.ini");
    let error = failsim(
        "import roles/db/templates/s.j2",
        &files.map(|(name, text)| (name, text.as_bytes())),
    )
    .err;
    let error = Vec::from_iter(error.split_whitespace()).join(" ");
    for part in [
        "[0]].ip | d(...) }} 6379 {{ groups.db|length - 1 }}",
        "a.ini, b.ini",
        "'groups.db=[a, b, c]'",
    ] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn a_roles_templates_are_found_deep_in_a_folder() {
    let files = [
        ("ops/ansible/roles/db/templates/s.conf.j2", "sentinel monitor shop db 6379 {{ votes }}"),
        ("ops/ansible/group_vars/all.yml", "votes: 1"),
    ];
    import(".", &files).has(&["elector.quorum = 1"]);
}
