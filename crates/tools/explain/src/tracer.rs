//! Gives every event of a run its logical timestamps as it happens, and keeps those in focus.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Write};

use failsim_check::{catch_panic, standing_drift};
use failsim_clocks::{HybridClock, HybridTime, LamportClock, LamportTime, VectorClock};
use failsim_core::{Event, Message, Observer, Outcome, Process, Scenario, Time};
use failsim_report::message_words;

use crate::chronicle::Chronicle;
use crate::error::Error;
use crate::event::{EventKind, TracedEvent};
use crate::excerpt::{Excerpt, LeftOut};
use crate::focus::{Detail, Focus, Question};
use crate::lanes::Lanes;
use crate::narrator::{Description, Narrator};

/// About how much memory the kept events may take.
const MAX_BYTES: usize = 1 << 30;
/// A message that is sent again within this time has become routine.
const REPEAT_TIME: Time = Time::secs(2);

/// How many messages to keep although the focus does not ask for them, and from when on.
#[derive(Default)]
pub(crate) struct ExtraMessages {
    pub(crate) from: Time,
    pub(crate) room: usize,
}

pub(crate) struct Tracer {
    pub(crate) extra: ExtraMessages,
    /// None if all events in focus are kept.
    excerpt: Option<Excerpt>,
    lanes: Lanes,
    focus: Focus,
    narrator: Narrator,
    clocks: Vec<Clocks>,
    events: u64,
    in_flight: BTreeMap<u32, SentMessage>,
    /// For each lane, the routine message that it read last, in case that leads to something.
    last_read: Vec<Option<(SentMessage, Timestamps)>>,
    /// When each message that is not routine was last sent, by its ends and its content.
    sent_at: BTreeMap<(Process, Process, String), Time>,
    /// How many of those there may be before the stale ones are dropped.
    sent_at_limit: usize,
    /// None if the run has been played before.
    pub(crate) chronicle: Option<Chronicle>,
    entries: Vec<TracedEvent>,
    max_entries: usize,
}

struct Clocks {
    lamport: LamportClock<usize>,
    vector: VectorClock<usize>,
    hybrid: HybridClock,
    skew: Time,
}

struct Timestamps {
    number: u64,
    at: Time,
    lamport: LamportTime<usize>,
    vector: VectorClock<usize>,
    hybrid: HybridTime,
}

struct SentMessage {
    sent: Timestamps,
    to: usize,
    content: String,
    is_routine: bool,
    is_duplicate: bool,
}

impl Tracer {
    pub(crate) fn new(
        scenario: &Scenario,
        lanes: Lanes,
        focus: Focus,
        extra: ExtraMessages,
        excerpt: Option<Excerpt>,
    ) -> Tracer {
        let clocks = |(lane, skew)| Clocks {
            lamport: LamportClock::new(lane),
            vector: VectorClock::default(),
            hybrid: HybridClock::default(),
            skew,
        };
        Tracer {
            narrator: Narrator::new(scenario, lanes.clone()),
            clocks: lanes.skews().into_iter().enumerate().map(clocks).collect(),
            last_read: lanes.names.iter().map(|_| None).collect(),
            max_entries: MAX_BYTES
                / (2 * size_of::<TracedEvent>() + size_of::<u64>() * lanes.names.len()),
            lanes,
            focus,
            extra,
            excerpt,
            events: 0,
            in_flight: BTreeMap::new(),
            sent_at: BTreeMap::new(),
            sent_at_limit: 0,
            chronicle: None,
            entries: Vec::new(),
        }
    }

    /// Watches the run of `seed`.
    pub(crate) fn play(
        mut self,
        scenario: &Scenario,
        seed: u64,
    ) -> Result<(Outcome, Tracer), Error> {
        standing_drift(scenario).for_each(|event| self.see(Time::ZERO, event));
        catch_panic(|| scenario.simulator().observe(seed, self)).map_err(Error::Panic)
    }

    pub(crate) fn finish(mut self) -> Result<(Vec<TracedEvent>, LeftOut), Error> {
        let mut asked = self.focus.question.into_iter().flat_map(|question| question.numbers());
        if self.is_full() {
            return Err(Error::TooLong(self.max_entries));
        }
        if let Some(number) = asked.find(|number| !(1..=self.events).contains(number)) {
            return Err(Error::NoSuchEvent { number, events: self.events });
        }
        self.put_in_order();
        if let Some(Question::Past(number)) = self.focus.question {
            let last = self.entries.partition_point(|entry| entry.number < number);
            let last = self.entries[last].clone();
            self.entries.retain(|entry| last.knows(entry));
        }
        Ok((self.entries, self.excerpt.map(|excerpt| excerpt.left_out).unwrap_or_default()))
    }

    /// A routine message that has led to something was kept late, and perhaps a second time.
    fn put_in_order(&mut self) {
        self.entries.sort_by_key(|entry| (entry.number, entry.detail));
        self.entries.dedup_by_key(|entry| entry.number);
    }

    fn is_full(&self) -> bool {
        self.entries.len() > self.max_entries
    }

    fn stamp(&mut self, lane: usize, at: Time, sent: Option<&Timestamps>) -> Timestamps {
        let Clocks { lamport, vector, hybrid, skew } = &mut self.clocks[lane];
        let wall = (at + *skew).as_micros().div_euclid(1000);
        let (lamport, _, hybrid) = match sent {
            Some(sent) => (
                lamport.receive(&sent.lamport),
                vector.receive(lane, &sent.vector),
                hybrid.follow(wall, sent.hybrid),
            ),
            None => (lamport.tick(), vector.tick(lane), hybrid.tick(wall)),
        };
        self.events += 1;
        Timestamps { number: self.events, at, lamport, vector: vector.clone(), hybrid }
    }

    fn wants(&mut self, number: u64, at: Time, detail: Detail) -> bool {
        let Focus { from, until, .. } = self.focus;
        let is_in_time = from <= Some(at) && until.is_none_or(|until| at <= until);
        if is_in_time && detail <= self.focus.detail || self.focus.asks_about(number) {
            return true;
        }
        let fits = is_in_time
            && detail == Detail::Messages
            && at >= self.extra.from
            && self.extra.room > 0;
        self.extra.room -= usize::from(fits);
        fits
    }

    fn entry(
        &self,
        stamp: &Timestamps,
        Description { lane, kind, words, detail }: Description,
    ) -> TracedEvent {
        let mut counts = vec![0; self.clocks.len()].into_boxed_slice();
        stamp.vector.iter().for_each(|(&lane, count)| counts[lane] = count);
        let Timestamps {
            number, at, lamport: LamportTime { counter: lamport, .. }, hybrid, ..
        } = *stamp;
        TracedEvent {
            number,
            at,
            lane,
            kind,
            words,
            detail,
            to: None,
            sent_as: None,
            lamport,
            hybrid,
            counts,
        }
    }

    fn keep_send(&mut self, message: &SentMessage, detail: Detail) {
        let SentMessage { sent, to, content, is_duplicate, .. } = message;
        if self.wants(sent.number, sent.at, detail) {
            let (lane, receiver) = (sent.lamport.process, &self.lanes.names[*to]);
            let words = match is_duplicate {
                true => format!("has its {content} to {receiver} duplicated by the network"),
                false => format!("sends {content} to {receiver}"),
            };
            let entry =
                self.entry(sent, Description { lane, kind: EventKind::Send, words, detail });
            self.entries.push(TracedEvent { to: Some(*to), ..entry });
        }
    }

    fn keep_receipt(
        &mut self,
        SentMessage { sent, to, content, is_duplicate, .. }: &SentMessage,
        read: &Timestamps,
        detail: Detail,
    ) {
        if self.wants(read.number, read.at, detail) {
            let what = if *is_duplicate { "the network's duplicate of " } else { "" };
            let words =
                format!("receives {what}{content} from {}", self.lanes.names[sent.lamport.process]);
            let entry = self
                .entry(read, Description { lane: *to, kind: EventKind::Receive, words, detail });
            self.entries.push(TracedEvent { sent_as: Some(sent.number), ..entry });
        }
    }
}

impl SentMessage {
    fn detail(&self) -> Detail {
        if self.is_routine { Detail::All } else { Detail::Messages }
    }
}

impl Observer for Tracer {
    fn see(&mut self, at: Time, event: Event) {
        if let Some(description) = self.narrator.describe(at, &event).filter(|_| !self.is_full()) {
            let is_effect = |(_, read): &mut (SentMessage, Timestamps)| {
                read.at == at && description.detail == Detail::Milestones
            };
            if let Some((message, read)) = self.last_read[description.lane].take_if(is_effect) {
                self.keep_send(&message, Detail::Messages);
                self.keep_receipt(&message, &read, Detail::Messages);
            }
            let stamp = self.stamp(description.lane, at, None);
            if self.wants(stamp.number, at, description.detail) {
                self.entries.push(self.entry(&stamp, description));
            }
        }
        if let Some(chronicle) = &mut self.chronicle {
            chronicle.add(at, event);
        }
        if let Some(mut excerpt) = self.excerpt.take_if(|excerpt| excerpt.is_due(&self.entries)) {
            self.put_in_order();
            excerpt.trim(&mut self.entries);
            self.excerpt = Some(excerpt);
        }
    }

    fn wants_invariants(&self) -> bool {
        true
    }

    fn dropped(&mut self, tag: u32) {
        self.in_flight.remove(&tag);
    }

    fn sent(&mut self, at: Time, message: Message) -> u32 {
        let Message { from, to, content, is_routine, is_duplicate } = message;
        if self.is_full() {
            return 0;
        }
        let sent = self.stamp(self.lanes.of(from), at, None);
        let is_whole = !is_routine || self.focus.detail == Detail::All;
        let content =
            if is_whole { message_words(&format!("{content:?}")) } else { name_of(content) };
        if self.sent_at.len() > self.sent_at_limit {
            self.sent_at.retain(|_, last| at - *last < REPEAT_TIME);
            self.sent_at_limit = self.sent_at.len() * 2;
        }
        let is_routine = is_routine
            || self
                .sent_at
                .insert((from, to, content.clone()), at)
                .is_some_and(|last| at - last < REPEAT_TIME);
        let (tag, message) = (
            (sent.number % u64::from(u32::MAX)) as u32 + 1,
            SentMessage { sent, to: self.lanes.of(to), content, is_routine, is_duplicate },
        );
        self.keep_send(&message, message.detail());
        self.in_flight.insert(tag, message);
        tag
    }

    fn received(&mut self, at: Time, tag: u32) {
        let Some(message) = self.in_flight.remove(&tag) else { return };
        let (to, read) = (message.to, self.stamp(message.to, at, Some(&message.sent)));
        self.keep_receipt(&message, &read, message.detail());
        self.last_read[to] = message.is_routine.then_some((message, read));
    }
}

/// A message's name, which is the first piece that `Debug` writes. To format all of every heartbeat
/// would take longer than the run.
fn name_of(content: &dyn Debug) -> String {
    struct First(String);
    impl Write for First {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            if !self.0.is_empty() {
                return Err(fmt::Error);
            }
            self.0.write_str(piece)
        }
    }
    let mut first = First(String::new());
    let _cut_short = write!(first, "{content:?}");
    first.0
}
