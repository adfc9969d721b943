//! A strategy's panic ends in a plain message. Only this process links such a strategy.

use std::collections::BTreeMap;
use std::process::ExitCode;

use clap::Parser;
use failsim_core::{
    About, Acknowledgement, Problem, Registration, Replica, Set, Setup, Standby, Strategy, Time,
};

inventory::submit!(Registration::standby::<Fragile>());

#[derive(Clone)]
struct Fragile;

impl Strategy for Fragile {
    const ABOUT: About = About::new("fragile", "Panics among three watchers, or else in the run");
    type Options = BTreeMap<String, String>;

    fn new(_: Self::Options, setup: &Setup) -> Result<Self, Problem> {
        assert!(setup.watchers != 3, "three watchers");
        Ok(Fragile)
    }
}

impl Standby for Fragile {
    fn acknowledge(&mut self, now: Time, _: &[Replica]) -> Acknowledgement {
        assert!(now == Time::ZERO, "time has passed");
        Acknowledgement::After(Set::EMPTY)
    }
}

#[derive(Parser)]
struct Line {
    #[command(subcommand)]
    command: failsim::Command,
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(' ').chain(["--standby", "fragile"])
}

#[test]
fn check_and_replay_call_a_panic_in_the_making_broken() {
    for line in ["check", "check crash --replay", "check --format json"] {
        let told = failsim::capture(words(line)).unwrap();
        assert!(told.contains("no-panic") && told.contains("three watchers"), "{told}");
        let Line { command } = Line::parse_from(["failsim"].into_iter().chain(words(line)));
        assert_eq!(command.exit_code(), ExitCode::FAILURE);
    }
}

#[test]
fn explain_names_a_panic_and_its_place() {
    for (line, message) in [
        ("explain crash", "three watchers"),
        ("explain crash --set cluster.watchers=5", "time has passed"),
        ("explain crash --set cluster.watchers=5 --worst outage --runs 9", "time has passed"),
    ] {
        let told = failsim::capture(words(line)).unwrap_err().to_string();
        assert!(told.contains("panics.rs:") && told.contains(message), "{told}");
    }
}
