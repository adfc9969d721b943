//! What is said where the truth cannot be known, and where each line comes from.

use failsim_shell::{Machine, Trace};

use crate::{arguments, bash, machine, place, words};

/// The lines of a file, with `?` before each that is not certain.
fn lines(machine: &Machine, path: &str) -> Vec<String> {
    let lines = machine.disk.read(path).unwrap().lines.iter();
    lines.map(|line| format!("{}{}", if line.is_certain { "" } else { "?" }, line.text)).collect()
}

/// The starts of `server`, with `?` before each that is not certain.
fn starts(trace: &Trace) -> Vec<String> {
    let all = trace.invocations.iter().filter(|one| arguments(one)[0] == "server");
    all.map(|one| {
        format!("{}{}", if one.is_certain { "" } else { "?" }, arguments(one)[1..].join(" "))
    })
    .collect()
}

#[test]
fn a_command_that_is_no_script_stands_as_it_is() {
    for command in [&[][..], &["--appendonly", "yes"], &["entrypoint.sh", "$X", "a b"]] {
        let trace = Machine::default().trace(&words(command));
        assert_eq!(trace.invocations.iter().map(arguments).collect::<Vec<_>>(), [command]);
        assert!(trace.invocations[0].is_certain && trace.gaps.is_empty());
    }
}

#[test]
fn starts_are_certain_unless_another_way_succeeds() {
    for (script, expected) in [
        ("ask || exit 1; server a", &["a"][..]),
        ("ask || exit $?; server a", &["a"]),
        ("ask && ask && exec server a", &["a"]),
        ("if ask; then server a; else exit 1; fi", &["a"]),
        ("ask || exit 0; server a", &["?a"]),
        ("if ask; then exec server a; fi; exec server b", &["?a", "?b"]),
        ("ask && server a; server b", &["?a", "b"]),
        ("f() { ask && return; server a; }; f; server b", &["?a", "b"]),
        ("until ask; do sleep 1; done; server a", &["a"]),
        ("while true; do ask && break; n=$((n + 1)); done; server a", &["a"]),
        ("while [ ! -f /ready ]; do sleep 1; done; server a", &["a"]),
        ("for x in $(ask); do server a; done", &["?a"]),
        ("case $(ask) in a) server a;; *) server b;; esac", &["?a", "?b"]),
        (". /lib.sh; is_yes && X=1 || X=2; server $X", &["${X.1}"]),
        (
            "[ -n \"$SECRET\" ] && server $SECRET; [ -n \"$(ask)\" ] && server b; :",
            &["${secret/key}", "?b"],
        ),
        ("sh -c \"server $SECRET\"; eval server $(ask)", &["${secret/key}", "${output.2}"]),
        (
            "server $(ask a) $(ask b) $(ask a) $(getent hosts db)",
            &["${output.1} ${output.2} ${output.1} ${getent.db.1}"],
        ),
        ("A=(a); ask && A+=(--b c); A+=(d); server \"${A[@]}\"", &["?a --b c d", "?a d"]),
        ("A=a; ask && A=\"$A --b c\"; server $A d", &["?a --b c d", "?a d"]),
        ("A=($(ask)); server ${A[1]}", &["${output.2}"]),
        ("server $(ask && echo yes) $(cat /none || echo default)", &["${value.1} ${value.2}"]),
        ("cp /none f; server $(cat f)", &["${file.2}"]),
        ("server $(hostname) $(cat /proc/sys/kernel/hostname)", &["db-0 db-0"]),
    ] {
        let variables = [("SECRET", "${secret/key}"), ("HOSTNAME", "db-0")];
        let trace = bash(&mut machine(&[], &variables), script);
        assert_eq!(starts(&trace), expected, "{script}");
        assert_eq!(trace.gaps, [], "{script}");
    }
}

#[test]
fn what_depends_on_an_unknown_is_not_taken_for_certain() {
    let is_decided = |condition: &&str| {
        let script = format!("X=$(ask); if {condition}; then server; fi");
        let trace = bash(&mut machine(&[("/f", "a\nb\n"), ("/g", "")], &[]), &script);
        starts(&trace) != ["?"]
    };
    let conditions = [
        r#"[ -z "$(echo "role $X" | grep master)" ]"#,
        r#"[ -z "$(echo "role $X" | awk '/master/ { print $2 }')" ]"#,
        r#"[ -z "$(echo "$X" | tail -n +2)" ]"#,
        r#"[ -z "$(echo "$X" | sed 1d)" ]"#,
        r#"[ "$(sed -n '/a/{p}' f)" = a ]"#,
        r#"edit f; [ -z "$(grep d f)" ]"#,
        r#"A=; ask && A='b c'; B=a; [ "${B/a/$A}" = 'b c' ]"#,
        "set -o pipefail; ask | cat",
        "[ f -nt g ]",
    ];
    assert_eq!(Vec::from_iter(conditions.into_iter().filter(is_decided)), [""; 0]);
}

#[test]
fn a_look_up_is_named_after_the_host_that_it_asks_for() {
    for command in ["nslookup db 10.0.0.2", "host -t A db", "dig +short db A", "dig @ns SRV db"] {
        let trace = bash(&mut Machine::default(), &format!("server $({command})"));
        assert!(starts(&trace)[0].ends_with(".db.1}"), "{command}: {:?}", starts(&trace));
    }
}

#[test]
fn a_sleep_has_units() {
    let trace = bash(&mut Machine::default(), "sleep 1m 2s; sleep 0.5; server");
    assert_eq!((trace.invocations[0].seconds_waited, trace.seconds_slept), (62.5, 62.5));
}

#[test]
fn the_name_of_a_placeholder_is_not_data() {
    let script = "echo \"key $KEY\" | sed /SECRET/d | envsubst > f; HOSTNAME=x; hostname >> f";
    let mut machine = machine(&[], &[("KEY", "${SECRET}"), ("HOSTNAME", "db-0")]);
    bash(&mut machine, script);
    assert_eq!(lines(&machine, "/f"), ["key ${SECRET}", "db-0"]);
}

#[test]
fn lines_are_certain_if_every_way_writes_them() {
    for (script, expected) in [
        ("if ask >&2; then echo a; echo b; else echo b; echo c; fi > f", &["?a", "b", "?c"][..]),
        ("ask && echo a > f && echo b >> f", &["a", "b"]),
        ("echo 'ask && echo a > f' > s; sh s && ask", &["a"]),
        ("echo 'ask && echo a > f' > s; sh s; ask", &["?a"]),
        ("echo a > f; ask && exit 0; echo b >> f", &["a", "?b"]),
        ("w() { echo \"to $1 2\" > f; }; if ask; then w x; else w y; fi", &["to ${either.1} 2"]),
        ("echo a > f; ask && sed -i s/a/b/ f; echo c >> f", &["?a", "?b", "c"]),
        ("ask && touch g; [ -f g ] && echo a > f; echo b >> f", &["?a", "b"]),
        ("while :; do if ask; then echo a > f; break; fi; done", &["a"]),
        ("echo 'key ${secret}' | sed s/e/E/g > f", &["kEy ${secret}"]),
    ] {
        let mut machine = Machine::default();
        bash(&mut machine, script);
        assert_eq!(lines(&machine, "/f"), expected, "{script}");
        assert_eq!(machine.disk.read("/f").unwrap().gaps, [], "{script}");
    }
}

#[test]
fn what_is_not_known_of_a_file_is_a_gap_in_it() {
    for script in [
        "ask >> f",
        "echo \"$(ask)\" >> f",
        "ask | grep a | sed s/a/b/ | tee f",
        "cp /missing f",
        "cat f /missing > g; mv g f",
        "sed -i 'N;P' f",
        "sed -i \"/$(ask)/d\" f",
        "sed -i \"$(ask)\" f",
        "perl -pi -e s/a/b/ f",
        "sort f > g; cp g f",
        "rm f; sed -i s/a/b/ f",
        "sed -i 's/a/\\1/' f",
        "sed -i $'s/a/b\\nc/' f",
        "ask && echo c >> f; sed -i '$d' f",
        "render --output=/f",
        "render -template /t:/f",
    ] {
        let mut machine = machine(&[("/f", "a\nb\n")], &[]);
        bash(&mut machine, &format!("true\n{script}"));
        assert_eq!(machine.disk.read("/f").unwrap().gaps, [place("script", 2)], "{script}");
    }
}

#[test]
fn a_copy_of_a_missing_file_has_no_lines() {
    let mut machine = Machine::default();
    bash(&mut machine, "cp /missing.conf /data && sed -i s/a/b/ /data/missing.conf");
    assert_eq!(lines(&machine, "/data/missing.conf"), [""; 0]);
}

#[test]
fn what_is_not_followed_is_a_gap_in_the_trace() {
    for script in [
        "fi",
        "eval \"$(ask)\"",
        "export $(ask)",
        "[ -f /x ] || exit 1",
        "declare -A a",
        "a=(1 2); unset 'a[0]'",
        ". \"$(ask)/lib.sh\"",
        "\"$(ask)/prepare.sh\"",
        "set -- $(ask); shift",
        "find /etc -name '*.conf' -exec sed -i s/a/b/ {} +",
        "echo a >> $(ask)",
        "echo a > \"$UNSET\"; true",
        "echo a &>> $UNSET; true",
        "echo {Z..a}",
        "cat > f <<EOF\n  a\n  EOF\nserver",
        "cat <<EOF > f a EOF server",
        "echo 'a\nserver",
        "if ask; then f() { a; }; else f() { b; }; fi",
    ] {
        let trace = bash(&mut Machine::default(), &format!("true\n{script}"));
        let places: Vec<_> = trace.gaps.into_iter().map(|gap| gap.place).collect();
        assert_eq!(places, [place("script", 2)], "{script}");
    }
}

#[test]
fn a_redirection_to_no_file_fails_its_command() {
    let trace = bash(&mut Machine::default(), "first > \"$UNSET\" || second");
    assert_eq!(trace.invocations.iter().map(arguments).collect::<Vec<_>>(), [["second"]]);
}

#[test]
fn each_line_keeps_the_place_where_it_was_written() {
    let script = "#!/bin/sh\r\n\
        envsubst < /template | sed 's/X/1/' > /a\r\n\
        cat >> /a <<EOF\r\n\
        c $N\r\n\
        d\r\n\
        EOF\r\n\
        echo \"e\r\n\
        f\" >> /a\r\n\
        sed -i '1i first' /a\r\n\
        echo \"$(cat /a)\" > /b\r\n\
        exec \"$@\" \\\r\n\
        --flag $N";
    let files = [("/template", "a $N\nb X\n"), ("/usr/local/bin/start", script)];
    let trace = machine(&files, &[("N", "7")]).trace(&words(&["tini", "--", "start", "server"]));
    let at = |line| place("/usr/local/bin/start", line);
    let lines = &trace.invocations[0].disk.read("/b").unwrap().lines;
    let lines: Vec<_> = lines.iter().map(|line| (line.text.as_str(), line.place.clone())).collect();
    let template = [("a 7", place("/template", 1)), ("b 1", place("/template", 2))];
    let added = [("c 7", at(4)), ("d", at(5)), ("e", at(7)), ("f", at(8))];
    assert_eq!(lines, [&[("first", at(9))][..], &template, &added].concat());
    let places: Vec<_> =
        trace.invocations[0].arguments.iter().map(|word| word.place.clone()).collect();
    assert_eq!(places, [place("script", 1), at(12), place("N", 1)]);
}

#[test]
fn a_program_finds_its_input_and_its_file_as_they_were() {
    let mut machine = machine(&[("/f", "a\n")], &[]);
    let trace = bash(&mut machine, "server /f - <<EOF\nport 1\nEOF");
    let disk = &trace.invocations[0].disk;
    assert_eq!(disk.read("/dev/stdin").unwrap().lines[0].text, "port 1");
    assert_eq!(disk.read("/f").unwrap().gaps, []);
    assert!(machine.disk.read("/dev/stdin").is_none());
}

#[test]
fn an_entry_point_starts_itself_again_only_once() {
    let script = "[ \"$(id -u)\" = 0 ] && exec gosu db \"$0\" \"$@\"\nexec \"$@\"";
    let trace = machine(&[("/start", script)], &[]).trace(&words(&["/start", "server", "a"]));
    assert_eq!((starts(&trace), trace.gaps), (vec!["?a".into(), "?a".into()], vec![]));
}

#[test]
fn no_placeholder_shows_a_secret() {
    let script = "server $(ask -a hunter2) $($KEY) $(echo $KEY | ask) $(eval $KEY) $(sh -c $KEY)";
    for script in [script, "server $(getent hosts db://:$KEY@db) $(getent shadow $KEY)"] {
        let trace = bash(&mut machine(&[], &[("KEY", "hunter2")]), script);
        assert!(!starts(&trace)[0].contains("hunter2"));
    }
}

#[test]
fn an_images_entry_point_starts_a_script_or_a_shell() {
    let files = [("/usr/local/bin/go.sh", "server \"$@\""), ("/a.conf", "server c")];
    let started = |script| starts(&bash(&mut machine(&files, &[]), script));
    assert_eq!(started("tini -- docker-entrypoint.sh go.sh a"), started("server a"));
    assert_eq!(started("docker-entrypoint.sh sh -c 'server b'"), started("server b"));
    assert!(started("docker-entrypoint.sh /a.conf; other.sh go.sh").is_empty());
}
