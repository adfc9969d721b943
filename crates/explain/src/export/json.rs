//! Events as JSON and as rows.

use std::io::{self, Write};

use failsim_core::{Loss, Time};
use failsim_report::{JSON_VERSION, Table, title_json};
use serde_json::{Value, json};

use crate::{Entry, Outage, STAGES, Story};

impl Story {
    /// One event on each line.
    ///
    /// # Errors
    /// If `out` cannot be written.
    pub fn write_jsonl(&self, out: &mut dyn Write) -> io::Result<()> {
        let skews = self.lanes.skews();
        self.entries().try_for_each(|entry| {
            let mut event = self.event(entry, &skews);
            event["format_version"] = JSON_VERSION.into();
            serde_json::to_writer(&mut *out, &event)?;
            writeln!(out)
        })
    }

    /// The conclusion, every outage and loss, and the events.
    pub fn json(&self) -> Value {
        let (units, skews) = (|time| self.lanes.units(time), self.lanes.skews());
        let outage = |outage: &Outage| {
            json!({
                "client": outage.client.map(|client| self.lanes.name(client)),
                "from": units(outage.from),
                "until": outage.is_over.then(|| units(outage.until)),
                "stages": outage.stages.map(|all| STAGES.into_iter().zip(all.map(units)).collect::<Value>()),
                "held_up_by": outage.rule,
            })
        };
        let loss = |loss: &Loss| {
            json!({
                "client": self.lanes.name(loss.client),
                "node": loss.node.to_string(),
                "cause": format!("{:?}", loss.cause).to_lowercase(),
                "count": loss.count,
                "first_write": loss.writes.start(),
                "last_write": loss.writes.end(),
                "from": units(loss.from),
                "until": units(loss.until),
            })
        };
        let splits = self.splits().into_iter().map(|split| {
            json!({
                "nodes": split.nodes.iter().map(|node| node.to_string()).collect::<Value>(),
                "from": units(split.from),
                "until": units(split.until),
            })
        });
        title_json(
            &self.title,
            json!({
                "conclusion": self.conclusion(),
                "blocked_by": self.outcome.obstacle,
                "order": self.order().map(|(_, causality)| format!("{causality:?}").to_lowercase()),
                "outages": self.outages.iter().map(outage).collect::<Value>(),
                "two_primaries": splits.collect::<Value>(),
                "losses": self.losses().map(loss).collect::<Value>(),
                "events": self.entries().map(|entry| self.event(entry, &skews)).collect::<Value>(),
            }),
        )
    }

    /// A row for each event, with a column for each count of its vector.
    pub fn rows(&self) -> Table {
        let header = [
            "event",
            "time",
            "process",
            "kind",
            "text",
            "lamport",
            "hybrid_wall",
            "hybrid_counter",
        ];
        let counts = self.lanes.names.iter().map(|name| format!("vector.{name}"));
        let mut table = Table::new(header.map(String::from).into_iter().chain(counts));
        for entry in self.entries() {
            let cells: [&dyn ToString; 8] = [
                &entry.number,
                &self.lanes.units(entry.at),
                &self.lanes.names[entry.lane],
                &entry.kind,
                &self.lanes.sentence(entry),
                &entry.lamport,
                &entry.hybrid.wall,
                &entry.hybrid.counter,
            ];
            table.row(
                cells
                    .map(ToString::to_string)
                    .into_iter()
                    .chain(entry.counts.iter().map(u64::to_string)),
            );
        }
        table
    }

    pub(super) fn named_vector(&self, entry: &Entry) -> Value {
        let counts = self.lanes.names.iter().zip(&entry.counts).filter(|(_, count)| **count > 0);
        counts.map(|(name, &count)| (name, count)).collect()
    }

    fn event(&self, entry: &Entry, skews: &[Time]) -> Value {
        json!({
            "event": entry.number,
            "time": self.lanes.units(entry.at),
            "wall": self.lanes.units(entry.at + skews[entry.lane]),
            "process": self.lanes.names[entry.lane],
            "kind": entry.kind,
            "text": self.lanes.sentence(entry),
            "to": entry.to.map(|lane| &self.lanes.names[lane]),
            "sent_as": entry.sent_as,
            "lamport": entry.lamport,
            "hybrid": { "wall": entry.hybrid.wall, "counter": entry.hybrid.counter },
            "vector": self.named_vector(entry),
        })
    }
}
