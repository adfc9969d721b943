//! Spreads seeds over threads, and hands the results back in the order of the seeds.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// A batch grows until it takes this long: enough to hide its overhead, yet progress stays smooth.
const BATCH_TIME: Duration = Duration::from_millis(20);

/// Consecutive seeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Seeds {
    /// The first.
    pub first: u64,
    /// How many there are. They wrap around after the largest.
    pub count: u64,
}

impl Seeds {
    /// Each of them.
    pub fn iter(self) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |offset| self.first.wrapping_add(offset))
    }

    /// The share with this `index`, from zero, of so many `shares` of nearly equal size.
    #[must_use]
    pub fn share(self, index: u64, shares: u64) -> Seeds {
        let cut = |index| (u128::from(self.count) * u128::from(index) / u128::from(shares)) as u64;
        self.part(&(cut(index)..cut(index + 1)))
    }

    fn part(self, offsets: &Range<u64>) -> Seeds {
        Seeds { first: self.first.wrapping_add(offsets.start), count: offsets.end - offsets.start }
    }
}

/// Does `work` on each job, on several threads, and returns the results in the order of the jobs.
pub fn each<J: Sync, T: Send>(
    jobs: &[J],
    threads: NonZeroUsize,
    work: impl Fn(&J) -> T + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|index| Some((index, work(jobs.get(index)?)))).collect::<Vec<_>>()
    };
    let results: BTreeMap<_, _> = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..threads.get().min(jobs.len())).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    });
    results.into_values().collect()
}

/// Cuts `seeds` into batches, and has each thread's own worker turn a batch into a result.
///
/// `take` gets the results in the order of their seeds, each with its number of seeds. Where the
/// cuts fall varies from one call to the next, so results must add up the same however they fall.
///
/// # Errors
/// The first error of `take`, which stops the work.
pub fn in_order<T: Send, E, W: FnMut(Seeds) -> T>(
    seeds: Seeds,
    threads: NonZeroUsize,
    make_worker: impl Fn() -> W + Sync,
    mut take: impl FnMut(T, u64) -> Result<(), E>,
) -> Result<(), E> {
    let threads = (threads.get() as u64).min(seeds.count);
    let claimed = AtomicU64::new(0);
    let claim = |most: u64| {
        // Batches shrink towards the end, so that the threads finish together.
        let end = |start: u64| start + most.min((seeds.count - start).div_ceil(threads));
        let advance = |start| (start < seeds.count).then(|| end(start));
        let start = claimed.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        Some(start..end(start))
    };
    std::thread::scope(|scope| {
        // A slow reader holds the workers up, so results never pile up in memory.
        let (sender, results) = mpsc::sync_channel(threads as usize);
        for _ in 0..threads {
            let (sender, claim, make_worker) = (sender.clone(), &claim, &make_worker);
            scope.spawn(move || {
                let (mut work, mut size) = (make_worker(), 1);
                while let Some(offsets) = claim(size) {
                    #[expect(clippy::disallowed_methods, reason = "it only sizes the batches")]
                    let began = Instant::now();
                    let result = work(seeds.part(&offsets));
                    size = if began.elapsed() < BATCH_TIME { size.saturating_mul(2) } else { size };
                    if sender.send((offsets, result)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        let (mut early, mut next) = (BTreeMap::new(), 0);
        for (offsets, result) in results {
            early.insert(offsets.start, (offsets.end, result));
            while let Some((end, result)) = early.remove(&next) {
                take(result, end - next)?;
                next = end;
            }
        }
        Ok(())
    })
}
