//! Matches data nodes' files to the primary and the replicas that the Sentinels list.

use failsim_core::MAX_MEMBERS;
use failsim_system::{Note, Severity};

use crate::completeness::usual_nodes;
use crate::error::Error;
use crate::node::NodeConfig;
use crate::overlay::Role;
use crate::sentinel_file::Monitor;
use crate::sourced::{Address, Sourced};

/// A place in the deployment, and the file that fills it. The first slot is the primary's.
struct Slot<'a> {
    address: Option<Address>,
    file: Option<&'a NodeConfig>,
}

/// One entry per node, the primary first. Unless the files `show_all`, more are assumed.
pub(crate) fn gather(
    primary: Option<&Address>,
    monitors: &[Monitor],
    files: &[NodeConfig],
    stock: NodeConfig,
    show_all: bool,
    notes: &mut Vec<Note>,
) -> Result<Vec<NodeConfig>, Error> {
    let followed = files.iter().find_map(|file| file.replica_of.value.as_ref());
    let mut slots = vec![Slot { address: primary.or(followed).cloned(), file: None }];
    for (address, _) in monitors.iter().flat_map(|monitor| &monitor.replicas) {
        if slot_at(&slots, address).is_none() {
            slots.push(Slot { address: Some(address.clone()), file: None });
        }
    }
    let listed = 1..slots.len();
    let are_listed = monitors.iter().any(|monitor| !monitor.replicas.is_empty());

    let unmatched = match_by_address(&mut slots, files);
    let original_primary = followed.and_then(|address| slot_at(&slots, address)).unwrap_or(0);
    match_by_role(&mut slots, unmatched, original_primary);
    // A Sentinel that has found the replicas would have found this one too.
    let is_stranger =
        |slot: &mut Slot| are_listed && slot.file.is_some_and(|file| !is_replica(file));
    for Slot { file, .. } in slots.extract_if(listed.end.., is_stranger) {
        let file = file.and_then(|node| node.file.as_deref()).unwrap_or_default();
        let message =
            format!("{file} has no replicaof line and no Sentinel lists it, so it is left out");
        notes.push(Note::new(Severity::Warning, message));
    }
    if !show_all && slots.len() < usual_nodes() {
        slots.resize_with(usual_nodes(), || Slot { address: None, file: None });
    }
    if slots.len() - 1 > MAX_MEMBERS {
        return Err(Error::TooMany("replicas"));
    }

    let model = model(files).unwrap_or(stock);
    let node = |(index, slot): (usize, Slot)| {
        let node = slot.file.unwrap_or(&model).clone();
        NodeConfig {
            address: slot.address.or(node.address),
            is_listed: listed.contains(&index),
            ..node
        }
    };
    let nodes: Vec<_> = slots.into_iter().enumerate().map(node).collect();
    note_guesses(&nodes, notes);
    Ok(nodes)
}

fn slot_at(slots: &[Slot], address: &Address) -> Option<usize> {
    slots.iter().position(|slot| slot.address.as_ref() == Some(address))
}

/// Matches the files that show their address, or a port that no other node has; returns the rest.
fn match_by_address<'a>(slots: &mut [Slot<'a>], files: &'a [NodeConfig]) -> Vec<&'a NodeConfig> {
    let port = |file: &NodeConfig| file.security.listener.port();
    // Where several announce one address, it is the one's that binds it, or else the primary's.
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|file| {
        let binds_it = file.address.as_ref().is_some_and(|own| file.security.listener.binds(own));
        (!binds_it, is_replica(file))
    });
    let mut unmatched = Vec::new();
    for &file in &files {
        let has_port = |slot: &Slot| slot.address.as_ref().is_some_and(|a| a.port == port(file));
        let is_bound = |slot: &Slot| {
            slot.address
                .as_ref()
                .is_some_and(|own| !own.is_local() && file.security.listener.binds(own))
        };
        let is_port_unique = (slots.len() > 1 || file.replica_of.value.is_none())
            && slots.iter().filter(|slot| has_port(slot)).count() == 1
            && files.iter().filter(|other| port(other) == port(file)).count() == 1;
        let found = (file.address.as_ref())
            .and_then(|address| slot_at(slots, address))
            .or_else(|| slots.iter().position(|slot| has_port(slot) && is_bound(slot)))
            .or_else(|| slots.iter().position(|slot| is_port_unique && has_port(slot)));
        match found.filter(|&index| slots[index].file.is_none()) {
            Some(index) => slots[index].file = Some(file),
            None => unmatched.push(file),
        }
    }
    unmatched
}

/// Whether its file says so, by a `replicaof` line or by its name.
pub(crate) fn is_replica(file: &NodeConfig) -> bool {
    file.replica_of.value.is_some()
        || file.file.as_deref().and_then(Role::of) == Some(Role::Replica)
}

/// The first file that is no replica's is the one that the others follow; they fill the free slots.
fn match_by_role<'a>(slots: &mut Vec<Slot<'a>>, mut files: Vec<&'a NodeConfig>, original: usize) {
    // A promoted replica's file keeps its name, so a name counts for less than the others' lines.
    let lacks_line = |file: &&NodeConfig| file.replica_of.value.is_none();
    let promoted = files.iter().position(lacks_line).filter(|_| !files.iter().all(lacks_line));
    if slots[original].file.is_none()
        && let Some(index) = files.iter().position(|file| !is_replica(file)).or(promoted)
    {
        slots[original].file = Some(files.remove(index));
    }
    for file in files {
        let mut candidates = (1..slots.len()).chain([0]).filter(|&index| index != original);
        match candidates.find(|&index| slots[index].file.is_none()) {
            Some(index) => slots[index].file = Some(file),
            None => slots.push(Slot { address: None, file: Some(file) }),
        }
    }
}

/// The file whose settings a node without one is assumed to have: a replica's, if there is one.
pub(crate) fn model_file(files: &[NodeConfig]) -> Option<&NodeConfig> {
    let given = || files.iter().filter(|node| node.file.is_some());
    given().find(|file| is_replica(file)).or_else(|| given().next())
}

fn model(files: &[NodeConfig]) -> Option<NodeConfig> {
    let file = model_file(files)?;
    // A priority singles a node out, unless the file could be the one that all nodes share.
    let is_shared = files.len() == 1 && !is_replica(file);
    let priority = if is_shared { file.priority.clone() } else { NodeConfig::stock().priority };
    Some(NodeConfig { priority, replica_of: Sourced::default(), ..file.lookalike() })
}

fn note_guesses(nodes: &[NodeConfig], notes: &mut Vec<Note>) {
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
