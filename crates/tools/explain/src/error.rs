//! Why a run cannot be explained.

use failsim_check::Panic;

/// Why a run cannot be explained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// More events were asked for than fit in memory.
    #[error(
        "over {0} events would be shown; narrow them down with --from and --until, or --show less"
    )]
    TooLong(usize),
    /// A strategy panicked.
    #[error("{}\n{}", .0, calls(.0))]
    Panic(Panic),
    /// A question names an event that the run does not have.
    #[error("there is no event {number}; this run has events 1 to {events}")]
    NoSuchEvent {
        /// The number that was asked for.
        number: u64,
        /// How many there are.
        events: u64,
    },
}

fn calls(panic: &Panic) -> String {
    let hint = "set RUST_BACKTRACE=1 to see the calls that led there";
    panic.backtrace().map_or(hint.into(), ToString::to_string)
}
