//! Matches data nodes' files to the primary and the replicas that the Sentinels list.

use crate::deployment::MAX_MEMBERS;
use crate::error::Error;
use crate::line::Note;
use crate::node::Node;
use crate::overlay::Role;

use crate::sentinel_file::Monitor;
use crate::setting::{Address, Setting};

/// A primary and two replicas, assumed where no file lists any.
pub(crate) const USUAL_COUNT: usize = 3;

/// A place in the deployment, and the file that fills it. The first seat is the primary's.
struct Seat<'a> {
    address: Option<Address>,
    file: Option<&'a Node>,
}

/// One entry per node, the primary first.
pub(crate) fn gather(
    primary: Option<&Address>,
    monitors: &[Monitor],
    files: &[Node],
    notes: &mut Vec<Note>,
) -> Result<Vec<Node>, Error> {
    let followed = files.iter().find_map(|file| file.replica_of.value.as_ref());
    let mut seats = vec![Seat { address: primary.or(followed).cloned(), file: None }];
    for (address, _) in monitors.iter().flat_map(|monitor| &monitor.replicas) {
        if seat_at(&seats, address).is_none() {
            seats.push(Seat { address: Some(address.clone()), file: None });
        }
    }
    let listed = 1..seats.len();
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
    let node = |(index, seat): (usize, Seat)| {
        let node = seat.file.unwrap_or(&model).clone();
        Node { address: seat.address.or(node.address), is_listed: listed.contains(&index), ..node }
    };
    let nodes: Vec<_> = seats.into_iter().enumerate().map(node).collect();
    note_guesses(&nodes, notes);
    Ok(nodes)
}

fn seat_at(seats: &[Seat], address: &Address) -> Option<usize> {
    seats.iter().position(|seat| seat.address.as_ref() == Some(address))
}

/// Seats the files that show their address, or a port that no other node has; returns the rest.
fn seat_by_address<'a>(seats: &mut [Seat<'a>], files: &'a [Node]) -> Vec<&'a Node> {
    let port = |file: &Node| file.security.listener.port();
    // Where several announce one address, it is the one's that binds it, or else the primary's.
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|file| {
        let binds_it = file.address.as_ref().is_some_and(|own| file.security.listener.binds(own));
        (!binds_it, is_replica(file))
    });
    let mut unseated = Vec::new();
    for &file in &files {
        let has_port = |seat: &Seat| seat.address.as_ref().is_some_and(|a| a.port == port(file));
        let is_bound = |seat: &Seat| {
            seat.address
                .as_ref()
                .is_some_and(|own| !own.is_local() && file.security.listener.binds(own))
        };
        let is_port_unique = (seats.len() > 1 || file.replica_of.value.is_none())
            && seats.iter().filter(|seat| has_port(seat)).count() == 1
            && files.iter().filter(|other| port(other) == port(file)).count() == 1;
        let found = (file.address.as_ref())
            .and_then(|address| seat_at(seats, address))
            .or_else(|| seats.iter().position(|seat| has_port(seat) && is_bound(seat)))
            .or_else(|| seats.iter().position(|seat| is_port_unique && has_port(seat)));
        match found.filter(|&index| seats[index].file.is_none()) {
            Some(index) => seats[index].file = Some(file),
            None => unseated.push(file),
        }
    }
    unseated
}

/// Whether its file says so, by a `replicaof` line or by its name.
pub(crate) fn is_replica(file: &Node) -> bool {
    file.replica_of.value.is_some()
        || file.file.as_deref().and_then(Role::of) == Some(Role::Replica)
}

/// The first file that is no replica's is the one that the others follow; they fill the free seats.
fn seat_by_role<'a>(seats: &mut Vec<Seat<'a>>, mut files: Vec<&'a Node>, original: usize) {
    // A promoted replica's file keeps its name, so a name counts for less than the others' lines.
    let lacks_line = |file: &&Node| file.replica_of.value.is_none();
    let promoted = files.iter().position(lacks_line).filter(|_| !files.iter().all(lacks_line));
    if seats[original].file.is_none()
        && let Some(index) = files.iter().position(|file| !is_replica(file)).or(promoted)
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

/// The file whose settings a node without one is assumed to have: a replica's, if there is one.
pub(crate) fn model_file(files: &[Node]) -> Option<&Node> {
    let given = || files.iter().filter(|node| node.file.is_some());
    given().find(|file| is_replica(file)).or_else(|| given().next())
}

fn model(files: &[Node]) -> Node {
    let Some(file) = model_file(files) else { return Node::stock() };
    // A priority singles a node out, unless the file could be the one that all nodes share.
    let is_shared = files.len() == 1 && !is_replica(file);
    let priority = if is_shared { file.priority.clone() } else { Node::stock().priority };
    Node { priority, replica_of: Setting::default(), ..file.lookalike() }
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
            (None, ..) if index > 0 && !is_replica(node) => notes.push(Note::general(format!(
                "{file} has no replicaof line, but is taken to be a replica's; \
                 a command-line flag or a failover can make it one"
            ))),
            _ => {}
        }
    }
}
