//! Counts every Sentinel once, although its own file and each of its peers may mention it.

use failsim_core::MAX_MEMBERS;

use crate::completeness::FEWEST_SENTINELS;
use crate::error::Error;
use crate::sentinel::SentinelConfig;
use crate::sentinel_file::{Monitor, Peer};
use crate::sourced::Address;

/// One Sentinel, with the `known-sentinel` lines about it and the index of each line's file.
struct Voter<'a> {
    mentions: Vec<(usize, &'a Peer)>,
    own_file: Option<usize>,
}

impl Voter<'_> {
    fn has_id(&self, id: &str) -> bool {
        self.mentions.iter().any(|(_, peer)| peer.id == id)
    }

    /// Sentinel sets the port to 0 when a peer's address has gone to another.
    fn has_address(&self, address: &Address) -> bool {
        address.port != 0 && self.mentions.iter().any(|(_, peer)| peer.address == *address)
    }

    fn is_listed_by(&self, file: usize) -> bool {
        self.mentions.iter().any(|&(lister, _)| lister == file)
    }
}

/// One entry per Sentinel: those with files first, in the files' order. Unless the files
/// `show_all`, more are assumed.
pub(crate) fn gather(monitors: &[Monitor], show_all: bool) -> Result<Vec<SentinelConfig>, Error> {
    let mut voters = merge_peers(monitors)?;
    match_files(monitors, &mut voters);

    let model =
        monitors.first().map_or_else(SentinelConfig::stock, |first| first.sentinel.lookalike());
    let mut sentinels: Vec<_> = monitors.iter().map(|monitor| monitor.sentinel.clone()).collect();
    for voter in &voters {
        let index = voter.own_file.unwrap_or_else(|| {
            sentinels.push(model.clone());
            sentinels.len() - 1
        });
        sentinels[index].address = Some(voter.mentions[0].1.address.clone());
        sentinels[index].listed_at = voter.mentions.iter().map(|(_, p)| p.line.clone()).collect();
    }

    let mut count = sentinels.len();
    let quorum = sentinels.iter().fold(model.quorum.value, |most, s| most.max(s.quorum.value));
    if !show_all {
        count = FEWEST_SENTINELS.max(2 * quorum as usize - 1);
    }
    if count > MAX_MEMBERS {
        return Err(Error::TooMany("Sentinels"));
    }
    sentinels.resize(count, model);
    Ok(sentinels)
}

/// A peer keeps its id when it moves, and its address when it loses its file.
fn merge_peers(monitors: &[Monitor]) -> Result<Vec<Voter<'_>>, Error> {
    let mut voters: Vec<Voter> = Vec::new();
    for (file, monitor) in monitors.iter().enumerate() {
        for peer in &monitor.peers {
            let by_id = voters.iter().position(|voter| voter.has_id(&peer.id));
            // Two lines of one file are two voters, whatever their addresses.
            let is_free = |voter: &Voter| !monitor.peers.iter().any(|p| voter.has_id(&p.id));
            let by_address =
                || voters.iter().position(|v| v.has_address(&peer.address) && is_free(v));
            match by_id.or_else(by_address) {
                Some(index) => voters[index].mentions.push((file, peer)),
                None => voters.push(Voter { mentions: vec![(file, peer)], own_file: None }),
            }
        }
        if voters.len() > MAX_MEMBERS {
            return Err(Error::TooMany("Sentinels"));
        }
    }
    Ok(voters)
}

/// Finds each file's own Sentinel among the peers that the other files list, surest rule first.
fn match_files(monitors: &[Monitor], voters: &mut [Voter]) {
    let rules: [fn(&SentinelConfig, &Voter) -> bool; 3] = [
        |sentinel, voter| sentinel.id.as_ref().is_some_and(|id| voter.has_id(&id.value)),
        |sentinel, voter| sentinel.address.as_ref().is_some_and(|own| voter.has_address(own)),
        |sentinel, _| sentinel.id.is_none(),
    ];
    for rule in rules {
        for (file, monitor) in monitors.iter().enumerate() {
            if voters.iter().any(|voter| voter.own_file == Some(file)) {
                continue;
            }
            let mut free =
                voters.iter_mut().filter(|v| v.own_file.is_none() && !v.is_listed_by(file));
            if let Some(voter) = free.find(|voter| rule(&monitor.sentinel, voter)) {
                voter.own_file = Some(file);
            }
        }
    }
}
