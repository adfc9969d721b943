//! Jinja templates in, lines out.

use std::fs;

use failsim_platform::{Error, Values, render_jinja};

/// Each line as `NUMBER TEXT`, with a `?` before it if it is uncertain.
fn try_render(
    template: &str,
    role: &[(&str, &str)],
    given: &[(&str, &str)],
) -> Result<Vec<String>, Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in role {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let given = given.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let rendered = render_jinja(&folder.path().join("templates/a.j2"), template, &given, &[])?;
    let lines = rendered.iter().map(|it| &it.line).map(|line| {
        format!(
            "{}{} {}",
            if line.is_certain { "" } else { "?" },
            line.place.line,
            line.text.trim()
        )
    });
    Ok(lines.collect())
}

fn render(template: &str, defaults: &str) -> Vec<String> {
    try_render(template, &[("defaults/main.yml", defaults)], &[]).unwrap()
}

fn alone(template: &str) -> Vec<String> {
    try_render(template, &[], &[]).unwrap()
}

#[test]
fn loops_keep_the_templates_lines() {
    let template = "{% for db in all -%}\n\nwatch {{ db.name }} {{ db.votes|d(2) }}\n\
                    {% for key in ('wait_ms', 'script', 'other') if db[key] is defined and db[key] -%}\n\
                    {{ key|replace('_', '-') }} {{ db[key] }} {{ loop.last }}\n{% endfor %}\n{% endfor %}\n";
    let defaults = "all: [{name: a, wait_ms: 5, script: no}, {name: '{{ facts }}', votes: 3}]";
    assert_eq!(
        render(template, defaults),
        ["3 watch a 2", "5 wait-ms 5 True", "3 watch {{ facts }} 3"]
    );
}

#[test]
fn expressions_have_ansibles_values() {
    let defaults = "n: 4\nlong: 5_000\noctal: 010\nms: '{{ n * 1000 }}'\nlist: '{{ [n, far] }}'\nflag: yes\nword: 'no'\nnil:\n\
                    map: {b: 1, a: {x: 1, y: 2}}\naddress: '{{ far }} {{ n }}'\ncycle: '{{ cycle }}'";
    for (expression, value) in [
        ("ms + 1", "4001"),
        ("list|length // 2 + 1", "2"),
        ("list|join(',')", "4,{{ far }}"),
        ("flag|ternary('on', 'off')", "on"),
        ("'a' if word else 'b'", "a"),
        ("word|bool|lower", "false"),
        ("'a b'|ansible.builtin.quote", "'a b'"),
        ("'6.10' is version('6.9', '>')", "True"),
        ("map|combine({'a': {'y': 3}}, recursive=true)", "{'b': 1, 'a': {'x': 1, 'y': 3}}"),
        ("(map|dict2items)[0].key.upper()", "B"),
        ("map|dict2items|rejectattr('key', 'eq', 'a')|items2dict", "{'b': 1}"),
        ("nil|default(7, true)|mandatory", "7"),
        ("(5 / 2)|round|int", "2"),
        ("(5 / 2)|round(0, 'ceil')|int", "3"),
        ("word is sequence", "True"),
        ("long + octal", "5008"),
        ("'12'|int + 1", "13"),
        ("far is defined", "False"),
        ("far.away|default(n)", "4"),
        ("address if address", "{{ far }} 4"),
        ("cycle", "{{ cycle }}"),
        ("'a' if groups.db or flag", "a"),
    ] {
        assert_eq!(
            render(&format!("{{{{ {expression} }}}}"), defaults),
            [format!("1 {value}")],
            "{expression}"
        );
    }
}

#[test]
fn no_branch_is_chosen_on_an_unknown_value() {
    for condition in [
        "far",
        "far == 1",
        "not far",
        "1 in [far]",
        "groups.db is defined",
        "ansible_os_family|default('')",
        "hostvars[name].lead|default(false)",
        "lookup('env', 'A')",
        "name|home.made",
        "name is odd_looking",
        "alias is defined",
        "sealed",
    ] {
        let template = format!("{{% if {condition} %}}\na\n{{% else %}}\nb\n{{% endif %}}\nc");
        let defaults = "name: x\nalias: '{{ far }}'\nsealed: !vault |\n  $ANSIBLE_VAULT;1.1\n  00";
        assert_eq!(render(&template, defaults), ["?2 a", "?4 b", "6 c"], "{condition}");
    }
    for condition in ["far is defined", "far|default(false)"] {
        assert_eq!(alone(&format!("{{% if {condition} %}}a{{% endif %}}")), ["?1 a"]);
    }
}

#[test]
fn a_line_has_a_version_for_each_branch() {
    assert_eq!(alone("a {% if x %}1{% else %}2{% endif %}\nb"), ["?1 a 1", "?1 a 2", "2 b"]);
    assert_eq!(alone("a\n{%- if x %}\nb\n{%- endif %}\nc"), ["1 a", "?3 b", "5 c"]);
    assert_eq!(alone("{% for x in all %}\na {{ x.b }}\n{% endfor %}"), ["?2 a {{ all.0.b }}"]);
}

#[test]
fn what_is_set_under_an_open_condition_is_unknown() {
    let lines = alone("{% set a, b = 1, 2 %}{% if x %}{% set a = 3 %}{% endif %}{{ b }} {{ a }}");
    assert!(lines[0].starts_with("1 2 {{ x ~"), "{lines:?}");
    let count = "{% set s = namespace(n=0) %}{% for _ in all %}{% set s.n = s.n + 1 %}{% endfor %}{{ s.n }}";
    assert_eq!(render(count, "all: [a, b]"), ["1 2"]);
    assert!(alone(count)[0].starts_with("1 {{ all ~"));
    let changed = alone("{% set all = [] %}{% set _ = all.append(1) %}{{ all|length }}");
    assert!(changed[0].starts_with("1 {{ append() ~"), "{changed:?}");
}

#[test]
fn an_unknown_value_equals_only_itself() {
    let [a, b, again] =
        ["A", "B", "A"].map(|name| alone(&format!("{{{{ lookup('env', '{name}') }}}}")));
    assert!(a == again && a != b);
}

#[test]
fn given_values_count_first() {
    let role = [
        ("defaults/main.yml", "a: 1\nb: 1\nall: [{x: 1, y: '{{ a }}'}]"),
        ("vars/main.yml", "a: 2\nb: 2"),
    ];
    let given = [("a", "3"), ("all.0.x", "4"), ("groups.db", "[p, q]"), ("sync", "no")];
    let template = "{{ a }} {{ b }} {{ all[0].x }} {{ all[0].y }} {{ groups['db']|length }} {{ sync if not sync }}";
    assert_eq!(try_render(template, &role, &given).unwrap(), ["1 3 2 4 3 2 no"]);
}

#[test]
fn a_task_gives_a_value_only_if_it_is_sure_to_run() {
    let role = [
        ("defaults/main.yml", "a: 1\nb: 1\nc: 1\nd: 1"),
        ("vars/Debian.yml", "d: 2"),
        (
            "tasks/main.yml",
            "- import_tasks: sure.yml\n- {include_tasks: maybe.yml, when: x}\n- {set_fact: {b: 2}, when: x}",
        ),
        ("tasks/sure.yml", "- block:\n  - ansible.builtin.set_fact: {a: '{{ a + 1 }}'}"),
        ("tasks/maybe.yml", "- set_fact: {c: 2}"),
    ];
    let lines = try_render("{{ a }} {{ b }} {{ c }} {{ d }}", &role, &[]).unwrap();
    assert_eq!(lines, ["1 2 {{ b }} {{ c }} {{ d }}"]);
}

#[test]
fn work_is_bounded() {
    for (template, expected) in [
        (
            "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}".into(),
            "steps",
        ),
        ("{{ 'a'|indent(99999999999, true) }}".into(), "steps"),
        ("{{ [1]|slice(99999999999) }}".into(), "steps"),
        ("{% set a = 'a' * 500000 %}{{ a|replace('a', a) }}".into(), "steps"),
        ("{{ '{:99999999999}'.format(1) }}".into(), "steps"),
        ("{{ 'a' * 90000000 }}".into(), "steps"),
        ("{% set a = 'ab' %}".to_owned() + &"{% set a = [a, a] %}".repeat(60), "steps"),
        ("{% set a = 1 %}".to_owned() + &"{% set a = [a] %}".repeat(9999), "nests"),
        (format!("{{{{ 1{} }}}}", " + a".repeat(99_999)), "nests"),
        (format!("{{% if a %}}{}{{% endif %}}", "{% elif a %}".repeat(99_999)), "nests"),
        ("{% for a in b %}".repeat(99_999), "Jinja"),
        (format!("{{{{ {}1 }}}}", "not ".repeat(990)), "rendered file"),
        ("a".to_owned() + &"{% if a %}1{% else %}2{% endif %}".repeat(40), "ways"),
    ] {
        let error = try_render(&template, &[], &[]).unwrap_err();
        assert!(error.line == Some(1) && error.message.contains(expected), "{expected}: {error}");
    }
}

#[test]
fn a_mapping_has_pythons_methods() {
    let template = "{{ m.items is defined }} {{ m['items'] is defined }} {{ s.items is defined }}";
    assert_eq!(render(template, "{m: {a: 1}, s: text}"), ["1 True False False"]);
}

#[test]
fn a_pillar_has_what_its_files_agree_on() {
    let path = std::path::Path::new("a.j2");
    let files = ["m: {a: 1, b: 1, c: 1}", "m: {a: 1, b: 2}", "n: 3"];
    let pillar = Values::pillar(files.map(|it| Values::read(path, it).unwrap()).into());
    let template = "{{ pillar.m.a }} {{ pillar.m.b }} {{ pillar.m.c }} {{ pillar['n'] }}";
    let lines = render_jinja(path, template, &Default::default(), &[pillar]).unwrap();
    assert_eq!(lines[0].line.text, "1 {{ pillar.m.b }} {{ pillar.m.c }} 3");
}
