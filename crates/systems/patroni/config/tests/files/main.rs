//! Plain files, from their text to the values that Patroni would use.

mod balancer;
mod folders;
mod inputs;
mod nodes;
mod settings;

use failsim_patroni_config::{Cluster, Version, read, recognises};
use failsim_system::{Assumptions, InputFile, Severity, Sources};

const SECRET: &str = "hunter2";

/// A node's file with `dcs` as its `bootstrap.dcs`, and then `more`.
fn node(name: &str, dcs: &str, more: &str) -> String {
    let dcs: String = dcs.lines().flat_map(|line| ["    ", line, "\n"]).collect();
    format!(
        "scope: shop\nname: {name}\nbootstrap:\n  dcs:\n{dcs}postgresql:\n  connect_address: \
         {name}.example:5432\n  authentication:\n    superuser: {{password: {SECRET}}}\n{more}\n"
    )
}

fn sources(files: &[(&str, &str)]) -> Sources {
    let file = |&(path, text): &(&str, &str)| InputFile { path: path.into(), bytes: text.into() };
    Sources { files: files.iter().map(file).collect(), ..Sources::default() }
}

fn text(cluster: &Cluster) -> String {
    cluster.scenario().finish(&Assumptions::default())
}

/// The one cluster of these sources, or the refusal. Neither may show the password.
fn outcome(sources: &Sources, version: Option<Version>) -> Result<Cluster, String> {
    let result = read(sources, None, version).map_err(|error| error.to_string());
    assert!(!format!("{result:?}").contains(SECRET), "{result:?}");
    let [cluster] = <[Cluster; 1]>::try_from(result?).expect("there is one cluster");
    Ok(cluster)
}

#[track_caller]
fn cluster(files: &[(&str, &str)]) -> Cluster {
    for (path, text) in files {
        assert!(recognises(path.as_ref(), text), "{path} is not recognised");
    }
    outcome(&sources(files), None).unwrap()
}

#[track_caller]
fn refusal(files: &[(&str, &str)]) -> String {
    outcome(&sources(files), None).unwrap_err()
}

#[track_caller]
fn one(dcs: &str, more: &str) -> Cluster {
    cluster(&[("patroni.yml", &node("a", dcs, more))])
}

#[track_caller]
fn assert_note(cluster: &Cluster, severity: Severity, part: &str) {
    let notes = cluster.all_notes();
    let is_there = notes.iter().any(|it| it.severity == severity && it.to_string().contains(part));
    assert!(is_there, "no {severity:?} has `{part}`: {notes:#?}");
}

#[track_caller]
fn assert_judged(cluster: &Cluster) {
    let notes = cluster.all_notes();
    assert!(notes.iter().all(|note| note.severity != Severity::Unjudged), "{notes:#?}");
}

/// Asserts that the scenario has this assignment, whatever its comment.
#[track_caller]
fn assert_sets(cluster: &Cluster, assignment: &str) {
    let text = text(cluster);
    let mut code = text.lines().map(|line| line.split('#').next().unwrap().trim());
    assert!(code.any(|line| line == assignment), "no `{assignment}` in\n{text}");
}
