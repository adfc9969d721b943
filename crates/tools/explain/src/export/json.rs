//! Events as JSON and as rows.

use std::io::{self, Write};

use failsim_core::Loss;
use failsim_report::{JSON_VERSION, title_json, write_csv};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::event::{EventKind, TracedEvent};
use crate::outage::{Outage, STAGES};
use crate::story::Story;

/// A trace can be too long to hold as a tree of values, so its events are written one by one.
#[derive(Serialize)]
struct StoryJson<'a> {
    #[serde(flatten)]
    summary: Value,
    #[serde(serialize_with = "events")]
    events: &'a Story,
}

#[derive(Serialize)]
struct EventJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    format_version: Option<u32>,
    event: u64,
    time: f64,
    wall: f64,
    process: &'a str,
    kind: EventKind,
    text: String,
    to: Option<&'a String>,
    sent_as: Option<u64>,
    lamport: u64,
    hybrid: HybridJson,
    vector: NamedVector<'a>,
}

#[derive(Serialize)]
struct HybridJson {
    wall: i64,
    counter: u64,
}

pub(super) struct NamedVector<'a>(pub(super) &'a [String], pub(super) &'a TracedEvent);

impl Serialize for NamedVector<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().zip(&self.1.counts).filter(|(_, count)| **count > 0))
    }
}

fn events<S: Serializer>(story: &Story, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(story.records())
}

impl Story {
    /// One event on each line.
    ///
    /// # Errors
    /// If `out` cannot be written.
    pub fn write_jsonl(&self, out: &mut dyn Write) -> io::Result<()> {
        self.records().try_for_each(|record| {
            serde_json::to_writer(
                &mut *out,
                &EventJson { format_version: Some(JSON_VERSION), ..record },
            )?;
            writeln!(out)
        })
    }

    /// The conclusion, every outage, loss and rejoin, and the events.
    pub fn json(&self) -> impl Serialize {
        let units = |time| self.lanes.units(time);
        let outage = |outage: &Outage| {
            json!({
                "client": outage.client.map(|client| self.lanes.name(client)),
                "from": units(outage.from),
                "until": outage.is_over.then(|| units(outage.until)),
                "stages": outage.stages.map(|all| STAGES.into_iter().zip(all.map(units)).collect::<Value>()),
                "held_up_by": outage.rule,
                "held_up_for": outage.rule.map(|_| units(outage.held_for)),
            })
        };
        let loss = |loss: &Loss| {
            json!({
                "client": self.lanes.name(loss.client),
                "node": loss.node.to_string(),
                "cause": format!("{:?}", loss.cause).to_lowercase(),
                "count": loss.count(),
                "first_write": loss.writes.start(),
                "last_write": loss.writes.end(),
                "from": units(loss.from),
                "until": units(loss.until),
            })
        };
        let splits = self.two_primaries().into_iter().map(|split| {
            json!({
                "nodes": split.nodes.iter().map(|node| node.to_string()).collect::<Value>(),
                "from": units(split.from),
                "until": units(split.until),
            })
        });
        let rejoins = self.rejoins().map(|(node, at, writes)| {
            json!({
                "node": node.to_string(),
                "at": units(at),
                "recovered_writes": writes.recovered,
                "overwritten_writes": writes.overwritten,
                "undone_writes": writes.undone,
                "conflicting_writes": writes.conflicting,
                "resurrected_items": writes.resurrected_items,
            })
        });
        let summary = title_json(
            &self.title,
            json!({
                "conclusion": self.conclusion(),
                "outage": self.outcome.outage.map(units),
                "blocked_by": self.outcome.obstacle,
                "order": self.order().map(|(_, causality)| format!("{causality:?}").to_lowercase()),
                "outages": self.outages.iter().map(outage).collect::<Value>(),
                "two_primaries": splits.collect::<Value>(),
                "losses": self.losses().map(loss).collect::<Value>(),
                "rejoins": rejoins.collect::<Value>(),
            }),
        );
        StoryJson { summary, events: self }
    }

    /// A row for each event, with a column for each count of its vector.
    ///
    /// # Errors
    /// If `out` cannot be written.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let names = "event time process kind text lamport hybrid_wall hybrid_counter".split(' ');
        let counts = self.lanes.names.iter().map(|name| format!("vector.{name}"));
        let header: Vec<_> = names.map(String::from).chain(counts).collect();
        let row = |EventJson {
                       event, time, process, kind, text, lamport, hybrid, vector, ..
                   }| {
            let cells: [&dyn ToString; 8] =
                [&event, &time, &process, &kind, &text, &lamport, &hybrid.wall, &hybrid.counter];
            cells
                .map(ToString::to_string)
                .into_iter()
                .chain(vector.1.counts.iter().map(u64::to_string))
                .collect()
        };
        write_csv(out, [header].into_iter().chain(self.records().map(row)))
    }

    fn records(&self) -> impl Iterator<Item = EventJson<'_>> {
        let (lanes, skews) = (&self.lanes, self.lanes.skews());
        self.entries().map(move |entry| EventJson {
            format_version: None,
            event: entry.number,
            time: lanes.units(entry.at),
            wall: lanes.units(entry.at + skews[entry.lane]),
            process: &lanes.names[entry.lane],
            kind: entry.kind,
            text: lanes.sentence(entry),
            to: entry.to.map(|lane| &lanes.names[lane]),
            sent_as: entry.sent_as,
            lamport: entry.lamport,
            hybrid: HybridJson { wall: entry.hybrid.wall, counter: entry.hybrid.counter },
            vector: NamedVector(&lanes.names, entry),
        })
    }
}
