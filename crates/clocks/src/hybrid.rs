//! Hybrid logical clocks (Kulkarni, Demirbas, Madappa, Avva and Leone, 2014).

use std::fmt;

/// The stamp of an event: near the wall clock, yet greater than that of all that happened before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HybridTime {
    /// The latest reading of any wall clock in its past, in the caller's unit.
    pub wall: i64,
    /// Orders the events that share that reading.
    pub counter: u64,
}

/// As in `1000000.2`.
impl fmt::Display for HybridTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.wall, self.counter)
    }
}

/// A remote stamp was refused, since one runaway clock would drag every other along.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a remote clock is {offset} ahead, and at most {max_offset} is allowed")]
pub struct TooFarAhead {
    /// How far the stamp was ahead of the local wall clock.
    pub offset: u64,
    /// How far it may be.
    pub max_offset: u64,
}

/// The hybrid clock of one process. The caller reads the wall clock, and passes the reading in.
#[derive(Clone, Debug)]
pub struct HybridClock {
    last: HybridTime,
    max_offset: u64,
}

impl HybridClock {
    /// A clock that refuses stamps more than `max_offset` ahead of its own wall clock.
    pub const fn new(max_offset: u64) -> Self {
        HybridClock { last: HybridTime { wall: i64::MIN, counter: 0 }, max_offset }
    }

    /// Stamps a local event, or the sending of a message.
    pub fn tick(&mut self, wall: i64) -> HybridTime {
        let next = HybridTime { counter: self.last.counter.saturating_add(1), ..self.last };
        self.last = next.max(HybridTime { wall, counter: 0 });
        self.last
    }

    /// Stamps the receipt of a message.
    ///
    /// # Errors
    /// If `sent` is too far ahead of `wall`. The clock then stays as it was.
    pub fn receive(&mut self, wall: i64, sent: HybridTime) -> Result<HybridTime, TooFarAhead> {
        let (offset, max_offset) = (sent.wall.max(wall).abs_diff(wall), self.max_offset);
        if offset > max_offset {
            return Err(TooFarAhead { offset, max_offset });
        }
        Ok(self.follow(wall, sent))
    }

    /// Stamps the receipt of a message, however far ahead its stamp is.
    pub fn follow(&mut self, wall: i64, sent: HybridTime) -> HybridTime {
        self.last = self.last.max(sent);
        self.tick(wall)
    }
}

/// A clock with no maximum offset.
impl Default for HybridClock {
    fn default() -> Self {
        HybridClock::new(u64::MAX)
    }
}
