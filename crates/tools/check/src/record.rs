//! Keeps what happens in a run, with the messages between watchers, even if the run panics.

use std::fmt::{self, Debug, Write};
use std::sync::mpsc::{self, Sender};

use failsim_core::{Event, Journal, Message, Observer, Outcome, Process, Scenario, Time, Watcher};

use crate::panics::{Panic, catch_panic};

/// How much of a run is recorded. Each costs more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// Faults and failovers.
    Milestones,
    /// Also who sent which kind of message to whom.
    Messages,
    /// Also what each message said.
    Contents,
}

/// The first few numbers in a message, as `Debug` writes them.
pub(crate) type Numbers = [u32; 4];

/// A message between two watchers.
#[derive(Clone, Debug)]
pub(crate) struct Transit {
    pub(crate) from: Watcher,
    pub(crate) to: Watcher,
    pub(crate) sent_at: Time,
    /// A hash of its first word, which for an enum is the name of the variant.
    pub(crate) kind: u64,
    /// All zero if it is routine.
    pub(crate) numbers: Numbers,
    pub(crate) content: String,
    pub(crate) is_routine: bool,
    /// The other copy, if the network doubled it.
    twin: Option<usize>,
    /// Whether that other copy was read before this one.
    pub(crate) is_duplicate: bool,
}

/// One thing that happened, by its index in the journal or among the messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Event(usize),
    Sent(usize),
    Read(usize),
}

/// What happened in a run.
#[derive(Default)]
pub(crate) struct Record {
    pub(crate) journal: Journal,
    pub(crate) messages: Vec<Transit>,
    /// Both of those, in order.
    pub(crate) steps: Vec<(Time, Step)>,
}

/// Plays the run of `seed`.
pub(crate) fn record(
    scenario: &Scenario,
    seed: u64,
    depth: Depth,
    wants_invariants: bool,
) -> (Result<Outcome, Panic>, Record) {
    let (home, handed_in) = mpsc::channel();
    let recorder = Recorder { record: Record::default(), depth, wants_invariants, home };
    let outcome = catch_panic(|| {
        let slot = &mut Some(Box::new(recorder) as _);
        scenario.simulator().run_with(seed, slot, depth > Depth::Milestones)
    });
    (outcome, handed_in.try_recv().unwrap_or_default())
}

struct Recorder {
    record: Record,
    depth: Depth,
    wants_invariants: bool,
    home: Sender<Record>,
}

/// A simulator that panics does not give its observer back, but it does drop it.
impl Drop for Recorder {
    fn drop(&mut self) {
        _ = self.home.send(std::mem::take(&mut self.record));
    }
}

impl Observer for Recorder {
    fn see(&mut self, at: Time, event: Event) {
        self.record.steps.push((at, Step::Event(self.record.journal.len())));
        self.record.journal.push((at, event));
    }

    fn sent(&mut self, at: Time, message: Message) -> u32 {
        let Message { from, to, content, is_routine, is_duplicate: is_copy } = message;
        let (Process::Watcher(from), Process::Watcher(to)) = (from, to) else { return 0 };
        let Record { messages, steps, .. } = &mut self.record;
        let Digest { kind, numbers, .. } = Digest::of(content, is_routine);
        let kind = kind.unwrap_or_default();
        let has_contents = self.depth == Depth::Contents;
        let content = if has_contents { format!("{content:?}") } else { String::new() };
        let (index, is_duplicate) = (messages.len(), false);
        let twin = is_copy.then(|| index - 1);
        twin.into_iter().for_each(|twin| messages[twin].twin = Some(index));
        steps.push((at, Step::Sent(index)));
        messages.push(Transit {
            from,
            to,
            sent_at: at,
            kind,
            numbers,
            content,
            is_routine,
            twin,
            is_duplicate,
        });
        messages.len() as u32
    }

    fn wants_invariants(&self) -> bool {
        self.wants_invariants
    }

    fn received(&mut self, at: Time, tag: u32) {
        let (Record { messages, steps, .. }, index) = (&mut self.record, tag as usize - 1);
        if let Transit { twin: Some(twin), is_duplicate: false, .. } = messages[index] {
            messages[twin].is_duplicate = true;
        }
        steps.push((at, Step::Read(index)));
    }
}

/// Takes what `Debug` writes of a message, and stops it as soon as it has enough.
#[derive(Default)]
struct Digest {
    kind: Option<u64>,
    numbers: Numbers,
    filled: usize,
}

impl Digest {
    fn of(content: &dyn Debug, is_routine: bool) -> Digest {
        let mut digest = Digest::default();
        digest.filled = if is_routine { digest.numbers.len() } else { 0 };
        _ = write!(digest, "{content:?}");
        digest
    }
}

impl Write for Digest {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.kind.get_or_insert_with(|| {
            let letters = piece.bytes().take_while(u8::is_ascii_alphabetic);
            letters.fold(0, |hash: u64, letter| hash.wrapping_mul(31) ^ u64::from(letter))
        });
        let slot = self.numbers.get_mut(self.filled).ok_or(fmt::Error)?;
        if let Ok(number) = piece.parse() {
            (*slot, self.filled) = (number, self.filled + 1);
        }
        Ok(())
    }
}
