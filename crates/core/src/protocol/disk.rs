//! A log on a watcher's disk.

use std::fmt::Debug;

use super::context::Context;
use super::packet::Alarm;
use crate::time::Time;

/// A log whose sync takes time, and whose unsynced tail a power loss drops. A crash alone drops
/// nothing, since the kernel still has it.
///
/// Keep one as a field of a [`Protocol`](crate::Protocol), and [`recover`](Disk::recover) it on restart.
/// Act on a record only once [`on_synced`](crate::Protocol::on_synced) finds it [`synced`](Disk::synced).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Disk<T> {
    records: Vec<T>,
    /// The syncs in order, each with when it is complete and how many records it covers. All but the
    /// last complete one are dropped.
    syncs: Vec<(Time, usize)>,
}

impl<T> Default for Disk<T> {
    fn default() -> Self {
        Disk { records: Vec::new(), syncs: Vec::new() }
    }
}

impl<T> Disk<T> {
    /// Adds a record, which is not safe from a power loss until a later sync is complete.
    pub fn append(&mut self, record: T) {
        self.records.push(record);
    }

    /// All records, synced or not.
    pub fn records(&self) -> &[T] {
        &self.records
    }

    /// The records that a power loss would keep now.
    pub fn synced<M: Clone + Debug>(&self, cx: &Context<M>) -> &[T] {
        &self.records[..self.synced_by(cx.now())]
    }

    /// Starts to sync all records so far, after any sync that is under way. It takes the scenario's
    /// `disk.sync_time`, and then [`on_synced`](crate::Protocol::on_synced) is called.
    pub fn sync<M: Clone + Debug>(&mut self, cx: &mut Context<M>) {
        let now = cx.now();
        let starts = self.syncs.last().map_or(now, |&(done, _)| done.max(now));
        let bits = cx.rng().bits();
        let done = starts + cx.sim.sync_time.sample(bits as u32);
        let complete = self.syncs.partition_point(|&(done, _)| done <= now);
        self.syncs.drain(..complete.saturating_sub(1));
        self.syncs.push((done, self.records.len()));
        cx.transport.syncs += 1;
        cx.set_alarm(Alarm::Synced(cx.transport.syncs), done - now);
    }

    /// What the watcher finds on this disk when it restarts. For use in
    /// [`on_restart`](crate::Protocol::on_restart).
    #[must_use]
    pub fn recover<M: Clone + Debug>(&self, cx: &Context<M>) -> Disk<T>
    where
        T: Clone,
    {
        let power_lost_at = cx.transport.power_lost_at[cx.me()];
        let synced = self.synced_by(power_lost_at.unwrap_or(cx.now()));
        let kept = if power_lost_at.is_some() { synced } else { self.records.len() };
        Disk { records: self.records[..kept].to_vec(), syncs: vec![(Time::LONG_AGO, synced)] }
    }

    fn synced_by(&self, time: Time) -> usize {
        self.syncs.iter().rfind(|&&(done, _)| done <= time).map_or(0, |&(_, records)| records)
    }
}
