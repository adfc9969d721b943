//! The Chrome trace format, which Perfetto opens.
//!
//! Each lane is a process with a thread for its events, and others for its long states, since the
//! slices of one thread must nest.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde_json::{Value, json};

use super::json::NamedVector;
use crate::bands::LaneState;
use crate::story::Story;

/// Perfetto attaches a flow only to a slice that has some length.
const SLICE_MICROS: i64 = 1;
const THREADS: [&str; 4] = ["events", "state", "outage or split brain", "lost"];

impl Story {
    /// The events as slices, and each message that arrived as a flow.
    ///
    /// # Errors
    /// If `out` cannot be written.
    pub fn write_perfetto(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut separator = "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n";
        let mut write = |event: Value| {
            out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
            io::Result::Ok(serde_json::to_writer(&mut *out, &event)?)
        };
        let micros = |units: f64| (units * self.lanes.unit.as_micros() as f64).round() as i64;
        for (lane, bands) in self.bands().into_iter().enumerate() {
            let pid = lane + 1;
            write(
                json!({ "ph": "M", "pid": pid, "name": "process_name", "args": { "name": self.lanes.names[lane] } }),
            )?;
            for (tid, name) in
                THREADS.iter().enumerate().map(|(index, name)| (thread(lane, index), name))
            {
                write(
                    json!({ "ph": "M", "pid": pid, "tid": tid, "name": "thread_name", "args": { "name": name } }),
                )?;
            }
            for band in bands {
                let tid = match band.state {
                    LaneState::Outage | LaneState::Split => thread(lane, 2),
                    LaneState::Lost => thread(lane, 3),
                    _ => thread(lane, 1),
                };
                let (ts, dur) = (micros(band.from), micros(band.until) - micros(band.from));
                write(
                    json!({ "ph": "X", "pid": pid, "tid": tid, "ts": ts, "dur": dur, "cat": "state", "name": band.name() }),
                )?;
            }
        }
        let arrived: BTreeSet<_> = self.entries().filter_map(|entry| entry.sent_as).collect();
        let (mut flows, mut free_at) = (BTreeMap::new(), vec![0; self.lanes.names.len()]);
        for entry in self.entries() {
            // Events of one instant stand side by side, and no receipt before its send.
            let sent_at = entry.sent_as.and_then(|send| flows.remove(&send));
            let ts = entry.at.as_micros().max(free_at[entry.lane]).max(sent_at.unwrap_or(0));
            free_at[entry.lane] = ts + SLICE_MICROS;
            let (pid, tid) = (entry.lane + 1, thread(entry.lane, 0));
            let args = json!({
                "event": entry.number,
                "lamport": entry.lamport,
                "hybrid": entry.hybrid.to_string(),
                "vector": NamedVector(&self.lanes.names, entry),
            });
            write(
                json!({ "ph": "X", "pid": pid, "tid": tid, "ts": ts, "dur": SLICE_MICROS, "cat": entry.kind, "name": entry.words, "args": args }),
            )?;
            let flow = |phase, id| json!({ "ph": phase, "pid": pid, "tid": tid, "ts": ts, "cat": "message", "name": "message", "id": id, "bp": "e" });
            if arrived.contains(&entry.number) {
                flows.insert(entry.number, ts);
                write(flow("s", Some(entry.number)))?;
            } else if sent_at.is_some() {
                write(flow("f", entry.sent_as))?;
            }
        }
        writeln!(out, "\n]}}")
    }
}

fn thread(lane: usize, index: usize) -> usize {
    1000 + lane * THREADS.len() + index
}
