//! Matches data nodes' files to the primary and the replicas that the Sentinels list.

use crate::deployment::MAX_MEMBERS;
use crate::error::Error;
use crate::line::Note;
use crate::node::Node;
use crate::node_file::NodeFile;
use crate::sentinel_file::Monitor;
use crate::setting::{Address, Setting};

/// A primary and two replicas, assumed where no file lists any.
const USUAL_COUNT: usize = 3;

/// A place in the deployment, and the file that fills it. The first seat is the primary's.
struct Seat<'a> {
    address: Option<Address>,
    file: Option<&'a NodeFile>,
}

/// One entry per node, the primary first.
pub(crate) fn gather(
    primary: Option<&Address>,
    monitors: &[Monitor],
    files: &[NodeFile],
    notes: &mut Vec<Note>,
) -> Result<Vec<Node>, Error> {
    let followed = files.iter().find_map(|file| file.node.replica_of.value.as_ref());
    let mut seats = vec![Seat { address: primary.or(followed).cloned(), file: None }];
    for (address, _) in monitors.iter().flat_map(|monitor| &monitor.replicas) {
        if seat_at(&seats, address).is_none() {
            seats.push(Seat { address: Some(address.clone()), file: None });
        }
    }
    let are_listed = monitors.iter().any(|monitor| !monitor.replicas.is_empty());

    let unseated = seat_by_address(&mut seats, files);
    let original_primary = followed.and_then(|address| seat_at(&seats, address)).unwrap_or(0);
    seat_by_role(&mut seats, unseated, original_primary);
    if !are_listed && seats.len() < USUAL_COUNT {
        seats.resize_with(USUAL_COUNT, || Seat { address: None, file: None });
    }
    if seats.len() - 1 > MAX_MEMBERS {
        return Err(Error::TooMany("replicas"));
    }

    let model = model(files);
    let nodes: Vec<_> = (seats.into_iter())
        .map(|seat| {
            let node = seat.file.map_or(&model, |file| &file.node).clone();
            Node { address: seat.address.or(node.address), ..node }
        })
        .collect();
    note_guesses(&nodes, notes);
    Ok(nodes)
}

fn seat_at(seats: &[Seat], address: &Address) -> Option<usize> {
    seats.iter().position(|seat| seat.address.as_ref() == Some(address))
}

/// Seats the files that show their address, or a port that no other node has; returns the rest.
fn seat_by_address<'a>(seats: &mut [Seat<'a>], files: &'a [NodeFile]) -> Vec<&'a NodeFile> {
    let mut unseated = Vec::new();
    for file in files {
        let has_port = |seat: &Seat| seat.address.as_ref().is_some_and(|a| a.port == file.port);
        let is_port_unique = seats.len() > 1
            && seats.iter().filter(|seat| has_port(seat)).count() == 1
            && files.iter().filter(|other| other.port == file.port).count() == 1;
        let found = (file.node.address.as_ref())
            .and_then(|address| seat_at(seats, address))
            .or_else(|| seats.iter().position(|seat| is_port_unique && has_port(seat)));
        match found.filter(|&index| seats[index].file.is_none()) {
            Some(index) => seats[index].file = Some(file),
            None => unseated.push(file),
        }
    }
    unseated
}

/// The first file without `replicaof` is the one that the others follow; they fill the free seats.
fn seat_by_role<'a>(seats: &mut Vec<Seat<'a>>, mut files: Vec<&'a NodeFile>, original: usize) {
    if seats[original].file.is_none()
        && let Some(index) = files.iter().position(|file| file.node.replica_of.value.is_none())
    {
        seats[original].file = Some(files.remove(index));
    }
    for file in files {
        let mut candidates = (1..seats.len()).chain([0]).filter(|&index| index != original);
        match candidates.find(|&index| seats[index].file.is_none()) {
            Some(index) => seats[index].file = Some(file),
            None => seats.push(Seat { address: None, file: Some(file) }),
        }
    }
}

/// The settings assumed for a node whose file was not given.
fn model(files: &[NodeFile]) -> Node {
    let Some(first) = files.first() else { return Node::stock() };
    // A priority singles a node out, unless the file could be the one that all nodes share.
    let is_shared = files.len() == 1 && first.node.replica_of.value.is_none();
    let priority = if is_shared { first.node.priority.clone() } else { Node::stock().priority };
    let replica_of = Setting::stock(None);
    Node { file: None, address: None, replica_of, priority, ..first.node.clone() }
}

fn note_guesses(nodes: &[Node], notes: &mut Vec<Note>) {
    for (index, node) in nodes.iter().enumerate() {
        let Some(file) = &node.file else { continue };
        match (&node.replica_of.value, &node.replica_of.line, &nodes[0].address) {
            (Some(followed), Some(line), Some(primary)) if followed != primary => {
                let message = format!(
                    "the primary is taken to be {primary}; this file may show the original roles, \
                     or name the same node in another way"
                );
                notes.push(Note::info(line, message));
            }
            (None, ..) if index > 0 => notes.push(Note::general(format!(
                "{file} has no replicaof line, but is taken to be a replica's; \
                 a command-line flag or a failover can make it one"
            ))),
            _ => {}
        }
    }
}
