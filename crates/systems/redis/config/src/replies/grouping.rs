//! Works out which pasted replies come from one server.

use super::pasted::Passage;
use super::record::{Kind, Record};
use super::transcript::{Transcript, endpoint, is_replicas, is_sentinels, own_port};
use crate::error::Error;
use crate::limits::MAX_FILES;
use crate::sourced::Address;

/// One transcript for each server, given each file's passages.
///
/// A reply belongs to the server of the one before it, or else to the first server that it could
/// come from and that has not yet given it.
pub(super) fn group(files: Vec<Vec<Passage>>) -> Result<Vec<Transcript>, Error> {
    let mut servers: Vec<Transcript> = Vec::new();
    for passages in files {
        let mut previous = None;
        for Passage { address, records } in passages {
            for record in records {
                let address = address.as_ref();
                let goes_on = |&index: &usize| continues(&servers[index], address, &record);
                let found = previous.filter(goes_on).or_else(|| {
                    servers.iter().position(|server| completes(server, address, &record))
                });
                let index = found.unwrap_or_else(|| {
                    let own = address.filter(|address| !address.is_local());
                    let stem = own.map_or(record.source.clone(), endpoint);
                    let name = match servers.iter().any(|server| server.name == stem) {
                        true => format!("{stem} from line {}", record.first_line()),
                        false => stem,
                    };
                    servers.push(Transcript { name, has_answered: true, ..Transcript::default() });
                    servers.len() - 1
                });
                if servers.len() > MAX_FILES {
                    return Err(Error::TooManyFiles);
                }
                let server = &mut servers[index];
                server.address = server.address.take().or(address.cloned());
                server.records.push(record);
                previous = Some(index);
            }
        }
    }
    Ok(servers)
}

/// Whether the record that comes next in a file can be this server's too.
fn continues(server: &Transcript, address: Option<&Address>, record: &Record) -> bool {
    // A list of clients can be long, and shows nothing of its server.
    let last = server.records.last().map(|last| last.kind);
    if record.kind == Kind::Client && last == Some(Kind::Client) {
        return agree(server.address.as_ref(), address);
    }
    could_give(server, address, record) && !server.all(record.kind).any(|own| repeats(own, record))
}

/// Whether a record from elsewhere begins a reply that this server lacks.
fn completes(server: &Transcript, address: Option<&Address>, record: &Record) -> bool {
    let is_list = matches!(record.kind, Kind::Replica | Kind::Peer | Kind::User | Kind::Client);
    let has_list = is_list && server.all(record.kind).any(|own| own.master == record.master);
    // Users and clients are a data node's, unless a prompt says otherwise.
    let is_named = address.is_some() && server.address.as_ref() == address;
    let is_meant = is_sentinels(record).is_some() || server.is_sentinel() != Some(true) || is_named;
    let would_claim_users = is_sentinels(record) == Some(true) && server.is_sentinel().is_none();
    !has_list && is_meant && (is_named || !would_claim_users) && continues(server, address, record)
}

fn could_give(server: &Transcript, address: Option<&Address>, record: &Record) -> bool {
    agree(server.address.as_ref(), address)
        && agree(server.is_sentinel(), is_sentinels(record))
        && agree(server.is_replica(), is_replicas(record))
        && agree(server.port(), own_port(record))
}

/// Whether two records of one kind say the same things, and so come from two servers.
fn repeats(earlier: &Record, record: &Record) -> bool {
    let name =
        |one: &Record| one.get("user").and_then(|rules| rules.split(' ').next().map(String::from));
    let overlaps = || record.fields.keys().any(|key| earlier.get(key).is_some());
    match record.kind {
        Kind::Master | Kind::Replica | Kind::Peer => {
            earlier.get("name") == record.get("name") && earlier.master == record.master
        }
        Kind::User => name(earlier) == name(record),
        // A second `INFO` of one server gives its write rate.
        Kind::Info => match (earlier.get("run_id"), record.get("run_id")) {
            (Some(before), Some(now)) => before != now,
            _ => overlaps(),
        },
        Kind::Id | Kind::Options | Kind::Config | Kind::Client => overlaps(),
    }
}

fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_none_or(|(one, other)| one == other)
}
