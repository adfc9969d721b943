//! Catches a panic in a run, and keeps it off the terminal.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

/// What a panic said, and where in the source it was raised.
#[derive(Clone, Debug, Default)]
pub struct Panic {
    message: String,
    place: String,
    backtrace: Option<Arc<Backtrace>>,
}

impl Panic {
    /// The calls that led to it, if `RUST_BACKTRACE` asks for them.
    pub fn backtrace(&self) -> Option<&Backtrace> {
        self.backtrace.as_deref().filter(|calls| calls.status() == BacktraceStatus::Captured)
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the run panicked at {}: {}", self.place, self.message)
    }
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

/// Does `work`, which must leave nothing half changed that is used afterwards.
///
/// # Errors
/// If it panics on this thread.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|_| CAUGHT.take().unwrap_or_default())
}

/// Only a hook learns the place. Any other panic goes to the hook that was there before.
fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !IS_CATCHING.get() {
            return previous(info);
        }
        let text = info.payload().downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| info.payload().downcast_ref::<&str>().copied());
        let words: Vec<_> = text.unwrap_or("no message").split_whitespace().collect();
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        let backtrace = Some(Arc::new(Backtrace::capture()));
        CAUGHT.set(Some(Panic { message: words.join(" "), place, backtrace }));
    }));
}
