//! Nothing outlives a drill, however it ends.

use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use crate::{Bench, Ran, eventually, server_for, signal};

/// A drill that is under way, with a server that is stopped and so heeds only SIGKILL.
fn under_way() -> (Bench, Child) {
    let bench = Bench::new();
    let drill = bench.start("tilt --trials 3 --jobs 2 --output result --keep logs/today");
    signal("STOP", bench.server("node-2"));
    (bench, drill)
}

#[test]
fn ctrl_c_and_sigterm_take_effect_once_all_is_cleared_up() {
    let Some(_) = server_for("interrupting a drill") else { return };
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let (bench, mut drill) = under_way();
        signal(name, format!("-{}", drill.id()));
        assert_eq!(drill.wait().unwrap().signal(), Some(number));
        assert!(bench.is_clear() && !bench.path("result").exists() && !bench.path("logs").exists());
    }
}

#[test]
fn the_helpers_clear_up_after_a_sigkill() {
    let Some(_) = server_for("killing a drill") else { return };
    let (bench, mut drill) = under_way();
    signal("KILL", format!("-{}", drill.id()));
    drill.wait().unwrap();
    eventually("the helpers", || bench.is_clear().then_some(()));
}

#[test]
fn the_drill_clears_up_after_a_killed_helper() {
    let Some(_) = server_for("killing a drill's helper") else { return };
    let (bench, drill) = under_way();
    let is_helper = |&(id, ref folder): &(u32, _)| id != drill.id() && *folder == bench.path("");
    bench.processes().into_iter().filter(is_helper).for_each(|(id, _)| signal("KILL", id));
    let ran = Ran::of(drill);
    assert!(ran.status == Some(2) && ran.err.contains("SIGKILL"), "{}", ran.err);
    eventually("the servers", || bench.is_clear().then_some(()));
}
