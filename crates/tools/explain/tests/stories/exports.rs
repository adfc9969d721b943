//! The exports, against the rules by which their viewers refuse a file or drop an arrow.

use std::collections::BTreeMap;
use std::io;

use failsim_explain::{Detail, Focus, Story};
use serde_json::Value;

use crate::{ELECTORS, stormy};

fn exports(
    write: fn(&Story, &mut dyn io::Write) -> io::Result<()>,
) -> impl Iterator<Item = (Story, String)> {
    let details = [Detail::Milestones, Detail::Messages, Detail::All];
    ELECTORS.into_iter().flat_map(move |elector| {
        details.map(|detail| {
            let story =
                Story::new(&stormy(elector), 1, Focus { detail, ..Focus::default() }).unwrap();
            let mut bytes = Vec::new();
            write(&story, &mut bytes).unwrap();
            (story, String::from_utf8(bytes).unwrap())
        })
    })
}

#[test]
fn shiviz_clocks_count_the_shown_events_of_the_causal_past() {
    for (story, log) in exports(Story::write_shiviz) {
        let lines: Vec<_> = log.lines().collect();
        assert_eq!(lines[..2], [r"(?<event>.*)\n(?<host>\S*) (?<clock>{.*})", ""]);
        let hosts = lines[2..].chunks(2).map(|pair| pair[1].split_once(' ').unwrap());
        let events: Vec<_> = story.entries().zip(hosts).collect();
        assert_eq!(events.len() * 2 + 2, lines.len());
        for (entry, (_, clock)) in &events {
            let mut expected = BTreeMap::<&str, u64>::new();
            for (_, (host, _)) in events.iter().filter(|(other, _)| entry.knows(other)) {
                *expected.entry(host).or_default() += 1;
            }
            assert_eq!(serde_json::from_str::<BTreeMap<&str, u64>>(clock).unwrap(), expected);
        }
    }
}

#[test]
fn perfetto_slices_never_overlap_and_every_flow_has_both_its_slices() {
    for (story, text) in exports(Story::write_perfetto) {
        let trace: Value = serde_json::from_str(&text).unwrap();
        let (mut slices, mut flows, mut arrows) = (BTreeMap::new(), BTreeMap::new(), 0);
        for event in trace["traceEvents"].as_array().unwrap() {
            let [thread, at, length, id] =
                ["tid", "ts", "dur", "id"].map(|key| event[key].as_i64().unwrap_or(0));
            match event["ph"].as_str().unwrap() {
                "X" => assert!(
                    slices.insert(thread, at..at + length).is_none_or(|last| last.end <= at)
                ),
                "s" => assert!(slices[&thread].contains(&at) && flows.insert(id, at).is_none()),
                "f" => {
                    assert!(slices[&thread].contains(&at) && event["bp"] == "e");
                    assert!(flows.remove(&id).unwrap() <= at);
                    arrows += 1;
                }
                phase => assert_eq!(phase, "M"),
            }
        }
        assert_eq!(
            (flows.len(), arrows),
            (0, story.entries().filter(|e| e.sent_as.is_some()).count())
        );
    }
}

#[test]
fn every_line_of_jsonl_is_an_event_with_its_three_stamps() {
    for (story, text) in exports(Story::write_jsonl) {
        assert_eq!(text.lines().count(), story.entries().count());
        for (entry, line) in story.entries().zip(text.lines()) {
            let event: Value = serde_json::from_str(line).unwrap();
            let own = &event["vector"][event["process"].as_str().unwrap()];
            assert_eq!(*own, entry.vector().get(&entry.lane));
            assert_eq!(
                (&event["lamport"], &event["hybrid"]["wall"]),
                (&entry.lamport.into(), &entry.hybrid.wall.into())
            );
        }
    }
}
