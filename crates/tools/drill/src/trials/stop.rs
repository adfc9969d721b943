//! Ending a drill early, but only once all is cleared up.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use signal_hook::consts::{SIGINT, SIGTERM};

/// A request to clear up and end: by SIGINT, by SIGTERM, or from within.
#[derive(Clone, Default)]
pub(super) struct Stop {
    is_requested: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
    is_cleared_up: Arc<AtomicBool>,
}

impl Stop {
    pub(super) fn on_signals() -> io::Result<Stop> {
        let stop = Stop::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, stop.is_cleared_up.clone())?;
            signal_hook::flag::register_usize(signal, stop.signal.clone(), signal as usize)?;
        }
        Ok(stop)
    }

    pub(super) fn request(&self) {
        self.is_requested.store(true, SeqCst);
    }

    pub(super) fn is_requested(&self) -> bool {
        self.is_requested.load(SeqCst) || self.signal.load(SeqCst) != 0
    }

    /// Lets a signal that has come, or any that comes later, end the program as it would have.
    pub(super) fn obey_signals(self) -> io::Result<()> {
        self.is_cleared_up.store(true, SeqCst);
        match self.signal.load(SeqCst) {
            0 => Ok(()),
            signal => signal_hook::low_level::emulate_default_handler(signal as i32),
        }
    }
}
