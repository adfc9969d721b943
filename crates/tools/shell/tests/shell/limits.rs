//! Scripts that would never end, and scripts of random pieces.

use failsim_shell::Machine;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{bash, machine};

/// The reason given if the interpreter panics.
const PANIC: &str = "the script could not be followed";

#[test]
fn a_script_without_bounds_ends_in_a_gap() {
    let nested = |open: &str, close: &str| format!("{}x{}", open.repeat(60), close.repeat(60));
    for script in [
        "f() { f | f & }; f".into(),
        "x=a; while :; do x=$x$x; done".into(),
        "echo a > f; while :; do cat f f > g; mv g f; done".into(),
        "x=aaaaaaaa; while :; do x=${x//a/$x}; done".into(),
        "set -- a; while :; do set -- \"$@\" \"$@\"; done".into(),
        "while true; do sleep 1; done".into(),
        "while :; do i=$((i + 1)); done".into(),
        "echo 'sh f' > f; sh f".into(),
        "x='eval $x'; eval $x".into(),
        "x=x; echo $((x))".into(),
        "seq 999999999999".into(),
        "x=a; for i in $(seq 17); do x=$x$x; done; echo $x | sed -E 's/.*b|a//g'".into(),
        "x=a; for i in $(seq 17); do x=$x$x; done; echo ${x//a/}".into(),
        "seq 50000 > f; cat $(seq 20000 | sed 's/.*/f/')".into(),
        "echo {1..999}{1..999}{1..999}".into(),
        "cat <<''".into(),
        "echo 99999999999>f".into(),
        "#".repeat(300_000),
        "$(".repeat(3999),
        format!("[[ {} a ]]", "! ".repeat(50_000)),
        nested("( ", ""),
        nested("case a in a) ", " ;esac"),
        nested("\"a$(echo ", ")\""),
        nested("${a[", "]}"),
        nested("a[", ""),
        format!("cat <<E\n{}\nE", nested("$(", "")),
    ] {
        let gaps = bash(&mut Machine::default(), &script).gaps;
        assert!(gaps.first().is_some_and(|gap| gap.reason != PANIC), "{script:.60}: {gaps:?}");
    }
}

#[test]
fn unknown_conditions_do_not_multiply() {
    let line = |number| format!("if ask {number}; then echo {number} >> f; X={number}; fi\n");
    let mut machine = Machine::default();
    let trace = bash(&mut machine, &(0..200).map(line).collect::<String>());
    assert_eq!(trace.gaps, []);
    assert_eq!(machine.disk.read("/f").unwrap().lines.len(), 200);
}

/// A script of the table with a few stretches replaced by those of others.
fn mutant() -> impl Strategy<Value = String> {
    let table = include_str!("scripts.txt");
    let scripts: Vec<_> = table.split("\n\n").collect();
    let odd =
        prop::sample::select(vec!["é", "$(ask)", "${a.b}", "\\", "ask &&", "\"", "\n", "-", ""]);
    let edit = (any::<prop::sample::Index>(), 0..4_usize, 0..table.len() - 12, 0..12_usize, odd);
    (prop::sample::select(scripts), prop::collection::vec(edit, 1..4)).prop_map(
        |(script, edits)| {
            let mut script: Vec<char> = script.chars().collect();
            for (at, cut, from, length, odd) in edits {
                let at = at.index(script.len());
                let new = if length % 3 == 0 { &table[from..from + length] } else { odd };
                script.splice(at..script.len().min(at + cut), new.chars());
            }
            script.into_iter().collect()
        },
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_script_panics(script in mutant()) {
        let mut machine = machine(&[("/template", "é ${a}\nport 1")], &[("NAME", "é-${b}"), ("WAIT", "é")]);
        prop_assert!(bash(&mut machine, &script).gaps.iter().all(|gap| gap.reason != PANIC));
    }
}
