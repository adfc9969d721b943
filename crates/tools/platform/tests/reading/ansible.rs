//! The values that an Ansible project gives a role's template.

use failsim_platform::{Role, render_jinja};

use crate::Folder;

const TEMPLATE: &str = "roles/db/templates/a.j2";
const PLAY: (&str, &str) = ("site.yml", "- {hosts: db, roles: [db]}");
const HOSTS: (&str, &str) = ("hosts", "[db]\nn[01:03]\n[web]\nw1\n");

fn render(template: &str, files: &[(&str, &str)]) -> String {
    let folder = Folder::new(&[files, &[(TEMPLATE, template)]].concat());
    let lines = render_jinja(&folder.path(TEMPLATE), template, &Default::default(), &[]).unwrap();
    let mark = |is_certain| if is_certain { "" } else { "?" };
    lines.iter().map(|it| format!("{}{}", mark(it.line.is_certain), it.line.text)).collect()
}

#[test]
fn each_level_overrides_the_one_before() {
    let files = [
        ("roles/db/defaults/main.yml", "{a: 1, b: 1}"),
        ("inv/hosts", "[db]\nn1 e=5 f=5\n[db:vars]\nb=2\nc=2\n[a:children]\ndb"),
        ("group_vars/all.yml", "{c: 3, d: 3}"),
        ("inv/group_vars/a/main.yml", "{d: 0}"),
        ("inv/group_vars/db", "{d: 4, e: 4}"),
        ("host_vars/n1.yml", "{f: 6, g: 6}"),
        (
            "site.yml",
            "- {hosts: db, vars: {g: 7, h: 7}, vars_files: [v.yml], roles: [{role: db, j: 10}]}",
        ),
        ("v.yml", "{h: 8, i: 8}"),
        ("roles/db/vars/main.yml", "{i: 9, j: 9}"),
    ];
    assert_eq!(
        render("{{ [a, b, c, d, e, f, g, h, i, j]|join(' ') }}", &files),
        "1 2 3 4 5 6 7 8 9 10"
    );
}

#[test]
fn a_value_counts_only_if_the_roles_hosts_agree() {
    let defaults = ("roles/db/defaults/main.yml", "{a: 1, b: 1}");
    let files = [
        PLAY,
        HOSTS,
        defaults,
        ("group_vars/web.yml", "a: 2"),
        ("host_vars/n02.yml", "{b: 2, c: 3}"),
    ];
    assert_eq!(render("{{ a }} {{ b }} {{ c }}", &files), "1 {{ b }} 3");
    assert_eq!(render("{% if c is defined %}x{% endif %}", &files), "?x");
    let folder = Folder::new(&files);
    let role = Role::of(&folder.path(TEMPLATE));
    let expected = [folder.path("host_vars/n02.yml"), folder.path(defaults.0)];
    assert_eq!(role.dispute("b"), Some(&expected.into()));
}

#[test]
fn what_a_playbook_sets_as_it_runs_is_unknown() {
    let play = "- {hosts: db, roles: [db], vars: {a: 1, b: 1, c: 1}, vars_files: ['env/{{ e }}.yml'], \
                vars_prompt: [name: b], pre_tasks: [set_fact: {c: 2}]}";
    let files = [("site.yml", play), ("env/x.yml", "a: 2")];
    assert_eq!(render("{{ a }} {{ b }} {{ c }}", &files), "{{ a }} {{ b }} {{ c }}");
}

#[test]
fn a_group_has_a_size_if_all_inventories_agree() {
    let size = |other| render("{{ groups['db']|length }}", &[PLAY, HOSTS, other]);
    assert_eq!(size(("prod.yml", "db: {hosts: {a: , b: }, children: {far: {hosts: {c: }}}}")), "3");
    for other in [
        ("prod.ini", "[db]\na"),
        ("inventory/cloud.py", "#!/bin/false"),
        ("cloud.yml", "plugin: far"),
    ] {
        assert!(size(other).starts_with("{{ groups.db"), "{other:?}");
    }
}

#[test]
fn a_roles_tests_give_only_what_is_missing() {
    let files = [
        ("roles/db/defaults/main.yml", "a: 1"),
        ("roles/db/tests/group_vars/all.yml", "{a: 2, b: 2}"),
    ];
    assert_eq!(render("{{ a }} {{ b }} {{ b|default(3) }}", &files), "1 2 3");
}

#[test]
fn a_tasks_loop_gives_what_its_items_share() {
    for (task, template, expected) in [
        ("template: {src: a.j2}, with_dict: {x: 1}", "{{ item.key }} {{ item.value }}", "x 1"),
        (
            "template: {src: a.j2}, loop: [{p: 1, q: 2}, {p: 2, q: 2}]",
            "{{ item.p }} {{ item.q }}",
            "{{ item.p }} 2",
        ),
        ("template: 'src={{ item }}.j2 dest=/b', with_items: [[a, b]]", "{{ item }}", "a"),
        ("template: {src: '{{ item.0 }}.j2'}, with_nested: [[a, b], [x]]", "{{ item.1 }}", "x"),
        ("template: {src: a.j2}, loop: '{{ far }}'", "{{ item }}", "{{ item }}"),
    ] {
        assert_eq!(
            render(template, &[("roles/db/tasks/main.yml", &format!("- {{{task}}}"))]),
            expected
        );
    }
}
