//! Lamport, "Time, Clocks, and the Ordering of Events in a Distributed System", 1978.

/// The stamp of an event. Its process breaks ties, so the stamps of a system are in a total order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LamportTime<P> {
    /// Greater than that of every event which happened before.
    pub counter: u64,
    /// Where the event happened.
    pub process: P,
}

/// The counter of one process.
#[derive(Clone, Debug)]
pub struct LamportClock<P>(LamportTime<P>);

impl<P: Clone> LamportClock<P> {
    /// The clock of a process on which nothing has happened.
    pub fn new(process: P) -> Self {
        LamportClock(LamportTime { counter: 0, process })
    }

    /// Stamps a local event, or the sending of a message.
    pub fn tick(&mut self) -> LamportTime<P> {
        self.0.counter = self.0.counter.saturating_add(1);
        self.0.clone()
    }

    /// Stamps the receipt of a message.
    pub fn receive(&mut self, sent: &LamportTime<P>) -> LamportTime<P> {
        self.0.counter = self.0.counter.max(sent.counter);
        self.tick()
    }
}
