//! The processes of nodes that their watchers start. They are known by the folder they work in.
//!
//! This happens only in a trial's own namespace of process ids, so no stranger can be among them.

use std::fs;
use std::rc::Rc;

use failsim_core::{Life, Node};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::testbed::{POLL, Testbed};

/// In order of their ids, so the one that started the others is first.
fn processes_of(testbed: &Testbed, node: Node) -> Vec<Pid> {
    let Ok(folder) = testbed.folder(node).canonicalize() else { return Vec::new() };
    let of_node = |entry: fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
        (fs::read_link(entry.path().join("cwd")).ok()? == folder).then_some(id)
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut processes: Vec<_> = entries.filter_map(of_node).collect();
    processes.sort();
    processes
}

pub(super) fn is_up(testbed: &Testbed, node: Node) -> bool {
    !processes_of(testbed, node).is_empty()
}

/// Sends a signal to every process of a node.
pub(super) fn signal(testbed: &Testbed, node: Node, signal: Signal) {
    // The second pass finds those that were forked during the first.
    for process in (0..2).flat_map(|_| processes_of(testbed, node)) {
        let _ = kill(process, signal);
    }
}

/// Has a node shut down in an orderly way.
pub(super) fn interrupt(testbed: &Testbed, node: Node) {
    if let Some(&first) = processes_of(testbed, node).first() {
        testbed.set_alive(node, false);
        let _ = kill(first, Signal::SIGINT);
    }
}

/// Notices when a node has shut down, and holds any that has started during its pause.
pub(super) async fn keep_track(testbed: Rc<Testbed>) {
    loop {
        for node in testbed.nodes() {
            if testbed.life(node) == Life::Paused {
                signal(&testbed, node, Signal::SIGSTOP);
            }
            if testbed.stopping.get().contains(node) && !is_up(&testbed, node) {
                testbed.exit.notify_one();
            }
        }
        tokio::time::sleep(POLL).await;
    }
}
