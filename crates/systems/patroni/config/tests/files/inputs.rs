//! Templates, inventories, and files that are odd or broken.

use super::*;

#[test]
fn a_placeholder_is_named_only_if_it_is_needed() {
    for hole in ["${X}", "$X", "{{ X }}", "\"{{ X }}\"", "{{ .X }}", "__X__", "<X>"] {
        let unneeded = node("a", "ttl: 40", &format!("restapi:\n  listen: {hole}"));
        assert_sets(&cluster(&[("p.yml", &unneeded)]), "ttl = \"40s\"");
        let mut files = sources(&[("p.yml", &node("a", &format!("ttl: {hole}"), ""))]);
        let error = outcome(&files, None).unwrap_err();
        assert!(error.starts_with("p.yml:5: `ttl`") && error.contains("--var X=VALUE"), "{error}");
        files.variables.insert("X".into(), "45".into());
        assert_sets(&outcome(&files, None).unwrap(), "ttl = \"45s\"");
    }
    assert_sets(&one("ttl: ${X:-50}", ""), "ttl = \"50s\"");
    assert_note(&one("ttl: 40", "${MORE}"), Severity::Unjudged, "lines here that are not known");
}

#[test]
fn a_condition_that_is_not_settled_fails_the_limits() {
    let template = node("a", "ttl: 40\n{% if safe %}\nsynchronous_mode: on\n{% endif %}", "");
    let mut files = sources(&[("patroni.yml.j2", &template)]);
    assert_note(&outcome(&files, None).unwrap(), Severity::Unjudged, "only under a condition");
    files.variables.insert("safe".into(), "true".into());
    let settled = outcome(&files, None).unwrap();
    assert_sets(&settled, "synchronous_mode = true");
    assert_judged(&settled);
}

#[test]
fn a_script_is_followed_to_the_file_that_it_writes() {
    let script = format!(
        "#!/bin/sh\nTTL=55\ncat > /tmp/p.yml <<EOF\n{}EOF\nsu db -c 'patroni /tmp/p.yml'\n",
        node("$HOST", "ttl: $TTL", "")
    );
    let cluster = cluster(&[("start.sh", &script)]);
    assert_sets(&cluster, "ttl = \"55s\"");
    assert_judged(&cluster);
}

#[test]
fn inventories_are_refused_by_name() {
    for (text, form) in [
        (
            "all:\n  vars:\n    patroni_ttl: 40\n    patroni_superuser_password: hunter2\n  children:\n",
            "Ansible",
        ),
        ("[master]\n10.0.0.1\n[postgres_cluster:children]\nmaster\n", "Ansible"),
        ("patroni_ttl: 40\nsynchronous_mode: true\n", "Ansible"),
        (
            "all:\n  children:\n    pg-a:\n      vars: { pg_cluster: pg-a, pg_rto: fast }\n",
            "Pigsty",
        ),
    ] {
        assert!(recognises("inventory".as_ref(), text));
        let error = refusal(&[("inventory", text)]);
        assert!(error.contains(form) && error.contains("`patronictl show-config`"), "{error}");
        assert_note(
            &cluster(&[("inventory", text), ("live.yml", "ttl: 40")]),
            Severity::Warning,
            "not read",
        );
    }
}

#[test]
fn other_programs_files_are_left_alone() {
    for text in [
        "port 6379\nreplicaof a 6379\n",
        "name: app\nttl: 60\nport: 80\n",
        "tags:\n  - web\n",
        "etcd:\n  enabled: true\n",
        "server {\n  listen 5432;\n}\n",
        "postgresql:\n  enabled: true\n",
        "backend cache\n  option tcp-check\n  server a a:6379 check\n",
        "[elector]\nkind = \"patroni\"\nttl = \"30s\"\n",
        "",
    ] {
        assert!(!recognises("file".as_ref(), text), "{text}");
    }
}

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    let plain = node("a", "ttl: 40", "etcd3:\n  host: x");
    let expected = cluster(&[("p.yml", &plain)]);
    for text in
        [plain.replace('\n', "\r\n"), format!("\u{feff}{plain}"), plain.replace('\n', " \n")]
    {
        assert_eq!(cluster(&[("p.yml", &text)]), expected);
    }
}

#[test]
fn broken_files_are_refused_with_their_line() {
    for (text, part) in [
        (node("a", "", "\tpassword: hunter2"), "p.yml:9: this is not valid YAML"),
        (node("a", "", "x: \"hunter2"), "not valid YAML"),
        (node("a", "", "---\nscope: hunter2"), "p.yml:10: a second YAML document"),
        (node("a", "ttl: 99999999999999999999", ""), "p.yml:5: `ttl` can be simulated"),
        (node("a", "", &"# padding\n".repeat(120_000)), "over 1 MiB"),
        ("hunter2".into(), "none of Patroni's files"),
    ] {
        let error = refusal(&[("p.yml", &text)]);
        assert!(error.contains(part), "{error}");
    }
    assert_note(&one("pause: hunter2", ""), Severity::Warning, "`pause: ...`");
}
