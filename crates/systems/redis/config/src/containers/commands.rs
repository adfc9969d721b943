//! The commands that scripts send with `redis-cli`.

use failsim_platform::Workload;
use failsim_shell::{Invocation, Word};
use failsim_system::{Note, Severity};

use super::places::note_at;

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

fn at_start<'a>(workloads: &[&'a Workload]) -> impl Iterator<Item = &'a Invocation> {
    let instances = workloads.iter().flat_map(|workload| workload.instances.first());
    instances.flat_map(|one| &one.containers).flat_map(|container| &container.start.invocations)
}

/// Whether some container makes a running node a replica.
pub(super) fn sets_roles(workloads: &[&Workload]) -> bool {
    at_start(workloads).any(|one| find(one, &["replicaof"]).or(find(one, &["slaveof"])).is_some())
}

/// A note on each command that changes a running server's settings.
pub(super) fn changes_at_run_time(workloads: &[&Workload]) -> impl Iterator<Item = Note> {
    let commands =
        [["config", "set"], ["sentinel", "set"], ["sentinel", "monitor"], ["acl", "setuser"]];
    let message = "this command changes a running server, which is not followed; audit the running \
                   cluster to see its effect";
    let changes =
        at_start(workloads).filter_map(move |one| commands.iter().find_map(|it| find(one, it)));
    changes.map(|(word, _)| note_at(Some(&word.place), Severity::Unjudged, message))
}
