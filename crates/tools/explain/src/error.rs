//! Why a run cannot be explained.

/// Why a run cannot be explained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// More events were asked for than fit in memory.
    #[error(
        "over {0} events would be shown; narrow them down with --from and --until, or --show less"
    )]
    TooLong(usize),
    /// A question names an event that the run does not have.
    #[error("there is no event {number}; this run has events 1 to {events}")]
    NoSuchEvent {
        /// The number that was asked for.
        number: u64,
        /// How many there are.
        events: u64,
    },
}
