//! Takes many cases through several stages, side by side.
//!
//! A stage ends before the next begins, so that simulations never starve real servers.

use std::sync::Mutex;
use std::thread;

pub(crate) struct Batch<T> {
    /// Each case by its name. One that has panicked has no value.
    cases: Vec<(String, Option<T>)>,
}

impl<T: Send> Batch<T> {
    pub(crate) fn of(cases: impl IntoIterator<Item = (String, T)>) -> Batch<T> {
        Batch { cases: cases.into_iter().map(|(name, case)| (name, Some(case))).collect() }
    }

    /// A stage that keeps a processor busy for each case.
    pub(crate) fn compute<R: Send>(self, work: impl Fn(T) -> R + Sync) -> Batch<R> {
        self.run(thread::available_parallelism().map_or(1, usize::from), work)
    }

    /// Each case gets a thread of its name, so a panic names its case and spares the others.
    pub(crate) fn run<R: Send>(self, at_once: usize, work: impl Fn(T) -> R + Sync) -> Batch<R> {
        let mut cases = Vec::from_iter(self.cases.iter().map(|(name, _)| (name.clone(), None)));
        let queue = Mutex::new(self.cases.into_iter().zip(&mut cases));
        let next = || queue.lock().unwrap().next();
        let serve = || {
            while let Some(((name, case), (_, result))) = next() {
                let Some(case) = case else { continue };
                let thread = thread::Builder::new().name(name);
                *result = thread::scope(|scope| {
                    thread.spawn_scoped(scope, || work(case)).unwrap().join().ok()
                });
            }
        };
        thread::scope(|scope| (0..at_once).for_each(|_| drop(scope.spawn(serve))));
        Batch { cases }
    }

    /// Fails if any case has.
    pub(crate) fn finish(self) -> Vec<T> {
        let failed = self.cases.iter().filter(|(_, case)| case.is_none());
        let failed = Vec::from_iter(failed.map(|(name, _)| name));
        assert!(failed.is_empty(), "these cases failed: {failed:?}");
        self.cases.into_iter().filter_map(|(_, case)| case).collect()
    }
}
