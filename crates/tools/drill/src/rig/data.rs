//! What the nodes hold: data from before the trial, and a list of numbers for each client.

use std::collections::BTreeSet;
use std::rc::Rc;

use failsim_cluster::Persistence;
use failsim_core::{Client, Id, Node, Rng, Time};
use redis::{Cmd, cmd};

use super::link::Link;
use super::stage::Stage;
use crate::plan;

const OLD_DATA: &str = "old";
/// The bytes of a write in the replication stream, besides its value.
const FRAMING: u64 = 30;
const PAGE: usize = 10_000;

fn list(client: Client) -> String {
    format!("c{}", client.index())
}

/// Stores `size` bytes that do not compress.
pub(super) fn old_data(size: u64) -> Cmd {
    let mut rng = Rng::new(size);
    let bytes: Vec<u8> = (0..size).map(|_| rng.bits() as u8).collect();
    cmd("SET").arg(OLD_DATA).arg(bytes).take()
}

pub(super) async fn has_old_data(link: &mut Link) -> Option<bool> {
    link.ask(cmd("EXISTS").arg(OLD_DATA)).await
}

/// A client's write of this number, padded to about `size` bytes.
pub(super) fn write(client: Client, number: u64, size: u64) -> Cmd {
    let mut value = number.to_string().into_bytes();
    value.resize(value.len().max(size.saturating_sub(FRAMING) as usize), b' ');
    cmd("RPUSH").arg(list(client)).arg(value).take()
}

/// The numbers of a client's writes that a node has.
pub(super) async fn numbers(link: &mut Link, client: Client) -> Option<BTreeSet<u64>> {
    let mut numbers = BTreeSet::new();
    for first in (0..).step_by(PAGE) {
        let range = cmd("LRANGE").arg(list(client)).arg(first).arg(first + PAGE - 1).take();
        let values: Vec<String> = link.ask(&range).await?;
        numbers.extend(values.iter().filter_map(|value| value.trim_end().parse::<u64>().ok()));
        if values.len() < PAGE {
            break;
        }
    }
    Some(numbers)
}

/// Has a node that keeps snapshots take one before the scenario starts, and then periodically.
pub(super) async fn take_snapshots(stage: Rc<Stage>, node: Node) {
    let settings = plan(&stage.scenario).nodes[node];
    if settings.persistence != Persistence::Snapshot {
        return;
    }
    let (mut link, interval) = (Link::from_rig(&stage, node), settings.save_interval);
    let mut due = stage.within(interval);
    loop {
        link.close();
        link.ask::<()>(&cmd("BGSAVE")).await;
        stage.sleep_until(due).await;
        // A server looks at its own `save` rules ten times a second.
        due += interval.max(Time::millis(100));
    }
}
