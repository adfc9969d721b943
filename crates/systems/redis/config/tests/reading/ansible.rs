//! What an Ansible project says beyond the values of a template.

use failsim_redis_config::RedisDeployment;
use failsim_system::Severity;

use crate::{Folder, MONITOR, assert_key};

const SENTINEL: &str = "roles/watch/templates/s.j2";
const NODE: &str = "roles/db/templates/n.j2";
const PLAYS: &str = "- {hosts: db, roles: [db]}\n- {hosts: watch, roles: [watch]}";

fn read(changes: &[(&str, &str)]) -> RedisDeployment {
    let files = [
        (SENTINEL, MONITOR),
        (NODE, "appendonly yes"),
        ("roles/watch/tasks/main.yml", "- template: {src: s.j2}"),
        ("roles/watch/defaults/main.yml", "{wait: 900, name: shop, pw: x}"),
        ("roles/db/tasks/main.yml", "- template: src=n.j2 dest=/a"),
        ("site.yml", PLAYS),
        ("hosts", "[db]\nd[1:4]\n[watch]\nw[1:2]\n[web]\nx"),
    ];
    let folder = files.iter().chain(changes).fold(Folder::new(), |all, it| all.with(it.0, it.1));
    folder.read(&[SENTINEL, NODE], None).unwrap()
}

#[test]
fn an_inventory_gives_the_counts() {
    let deployment = read(&[]);
    assert_key(&deployment, "cluster.watchers", "2");
    assert_key(&deployment, "cluster.replicas", "3");
    assert!(deployment.guesses().iter().all(|guess| !guess.assumed.contains("No file lists")));
    assert_eq!(Vec::from_iter(deployment.sentinels.iter().map(|it| it.host)), [5, 6]);
}

#[test]
fn a_count_stays_a_guess_if_the_hosts_are_in_doubt() {
    for change in [
        ("roles/watch/tasks/main.yml", "- {template: {src: s.j2}, when: a}"),
        ("roles/watch/tasks/main.yml", "- {template: {src: s.j2}, loop: [1, 2]}"),
        ("site.yml", "- {hosts: watch, roles: [{role: watch, when: a}]}"),
        ("site.yml", "- {hosts: watch, roles: [{role: watch, p: 1}, {role: watch, p: 2}]}"),
        ("site.yml", "- {hosts: '{{ a }}', roles: [watch]}"),
        ("more.yml", "- {hosts: web, roles: [watch]}"),
        ("prod.ini", "[watch]\nw[1:5]"),
        ("cloud.yml", "plugin: far"),
    ] {
        assert!(read(&[change]).unknown.peers, "{change:?}");
    }
    assert!(read(&[(NODE, "replicaof 10.0.0.1 6379")]).unknown.replicas);
}

#[test]
fn a_vault_fails_limits_only_if_it_could_change_the_figures() {
    let timer = "sentinel down-after-milliseconds shop {{ wait }}";
    let (all, plain) = ("group_vars/all/vault.yml", "wait: 800");
    for (line, vault, other, expected) in [
        (timer, all, "none.yml", true),
        (timer, "host_vars/w1.yml", "group_vars/all.yml", true),
        (
            "{% if wait > 1000 %}\nsentinel parallel-syncs shop 2\n{% endif %}",
            all,
            "none.yml",
            true,
        ),
        (timer, "group_vars/web.yml", "none.yml", false),
        (timer, all, "group_vars/all/vars.yml", false),
        (timer, all, "roles/watch/vars/main.yml", false),
        ("sentinel auth-pass shop {{ pw }}", all, "none.yml", false),
        ("sentinel failover-timeout {{ name }} 9000", all, "none.yml", false),
    ] {
        let template = format!("{MONITOR}{line}");
        let files =
            [(SENTINEL, &*template), (vault, "$ANSIBLE_VAULT;1.1;AES256\n00"), (other, plain)];
        let is_told = read(&files).notes.iter().any(|note| {
            note.severity == Severity::Unjudged && note.to_string().contains("could override")
        });
        assert_eq!(is_told, expected, "{line} {vault} {other}");
    }
}
