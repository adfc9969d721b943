//! The commands that scripts send with `redis-cli`.

use std::collections::BTreeSet;

use failsim_shell::{Invocation, Word};
use failsim_system::{Note, Severity, Sources};

/// The word at which an invocation has these words in a row, and the words after them.
pub(super) fn find<'a>(
    invocation: &'a Invocation,
    command: &[&str],
) -> Option<(&'a Word, &'a [Word])> {
    let arguments = &invocation.arguments;
    let is_client = arguments.first()?.text.ends_with("-cli");
    let fits =
        |words: &[Word]| words.iter().zip(command).all(|(a, b)| a.text.eq_ignore_ascii_case(b));
    let index = arguments.windows(command.len()).position(fits).filter(|_| is_client)?;
    Some((&arguments[index], &arguments[index + command.len()..]))
}

/// Every program that a container starts. Pods of one workload may differ, by their ordinals.
fn at_start(sources: &Sources) -> impl Iterator<Item = &Invocation> {
    let instances = sources.workloads.iter().flat_map(|workload| &workload.instances);
    let containers = instances.flat_map(|one| &one.containers).chain(&sources.chores);
    containers.flat_map(|container| &container.start.invocations)
}

/// A note on the first command that makes a running node a replica.
pub(super) fn sets_roles(sources: &Sources) -> Option<Note> {
    let commands =
        at_start(sources).filter_map(|it| find(it, &["replicaof"]).or(find(it, &["slaveof"])));
    let promotes =
        |words: &[Word]| words.first().is_some_and(|it| it.text.eq_ignore_ascii_case("no"));
    let word = commands.filter(|(_, rest)| !promotes(rest)).map(|(word, _)| word).next()?;
    let message = "this command is taken to make a replica of every node but the primary, for good; \
                   audit the running cluster to be sure";
    Some(Note::at(Some(&word.place), Severity::Warning, message))
}

/// A note on each command that changes a running server's settings.
pub(super) fn changes_at_run_time(sources: &Sources) -> BTreeSet<Note> {
    let commands = [
        ["config", "set"],
        ["sentinel", "set"],
        ["sentinel", "monitor"],
        ["sentinel", "remove"],
        ["acl", "setuser"],
    ];
    let message = "this command changes a running server, which is not followed; audit the running \
                   cluster to see its effect";
    let changes = at_start(sources).filter_map(|one| commands.iter().find_map(|it| find(one, it)));
    changes.map(|(word, _)| Note::at(Some(&word.place), Severity::Unjudged, message)).collect()
}
