//! Events in order of time, and in order of arrival within one instant.
//!
//! Time is cut into windows of at least half a second. Events of the
//! present window are kept in a timing wheel, where a two-level bitmap finds the earliest without a
//! comparison. Later ones wait in a heap until their window opens.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::successors;

use crate::time::Time;

const NARROWEST_BUCKET: Time = Time::micros(128);
const BUCKETS: usize = 64 * 64;
const END: u32 = u32::MAX;

struct Slot<T> {
    at: Time,
    /// The next slot of its bucket, or of the free list.
    next: u32,
    event: T,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    first: u32,
    last: u32,
}

pub(super) struct Queue<T> {
    slots: Vec<Slot<T>>,
    free: u32,
    /// A bucket is 2 to the power of this many microseconds wide.
    bucket_bits: u32,
    window: i64,
    buckets: Box<[Bucket; BUCKETS]>,
    /// One bit for each bucket in use.
    words: [u64; 64],
    /// One bit for each word in use.
    summary: u64,
    /// The first bucket in use, or a number past the last.
    earliest: usize,
    later: BinaryHeap<Reverse<(Time, u64, u32)>>,
    arrivals: u64,
}

impl<T> Queue<T> {
    pub(super) fn new() -> Self {
        Queue {
            slots: Vec::new(),
            free: END,
            bucket_bits: NARROWEST_BUCKET.as_micros().ilog2(),
            window: 0,
            buckets: Box::new([Bucket::default(); BUCKETS]),
            words: [0; 64],
            summary: 0,
            earliest: BUCKETS,
            later: BinaryHeap::new(),
            arrivals: 0,
        }
    }

    /// Empties it, and fits it to events that are about `gap` apart. That changes only its speed.
    pub(super) fn reset(&mut self, gap: Time) {
        self.bucket_bits = gap.max(NARROWEST_BUCKET).as_micros().ilog2();
        self.slots.clear();
        self.later.clear();
        (self.free, self.window, self.words, self.summary) = (END, 0, [0; 64], 0);
        self.earliest = BUCKETS;
    }

    /// Adds an event, which must not precede the last one taken.
    #[inline(always)]
    pub(super) fn push(&mut self, at: Time, event: T) {
        let mut index = self.free;
        if let Some(slot) = self.slots.get_mut(index as usize) {
            self.free = slot.next;
            *slot = Slot { at, next: END, event };
        } else {
            index = self.slots.len() as u32;
            self.slots.push(Slot { at, next: END, event });
        }
        if self.window_of(at) == self.window {
            self.add_to_wheel(at, index);
        } else {
            self.defer(at, index);
        }
    }

    /// When the earliest event is due.
    #[inline]
    pub(super) fn due(&self) -> Time {
        if self.summary == 0 {
            return self.later.peek().map_or(Time::NEVER, |Reverse((at, ..))| *at);
        }
        self.slots[self.buckets[self.earliest % BUCKETS].first as usize].at
    }

    /// Takes the earliest event, if it is due before `limit`. It is lent, to spare a copy.
    #[inline(always)]
    pub(super) fn pop_before(&mut self, limit: Time) -> Option<(Time, &T)> {
        if self.summary == 0 {
            if self.due() >= limit {
                return None;
            }
            self.open_next_window();
        }
        let bucket = self.earliest % BUCKETS;
        let index = self.buckets[bucket].first;
        let slot = &mut self.slots[index as usize];
        if slot.at >= limit {
            return None;
        }
        let next = std::mem::replace(&mut slot.next, self.free);
        self.free = index;
        self.buckets[bucket].first = next;
        let word = &mut self.words[bucket / 64];
        *word &= !(u64::from(next == END) << (bucket % 64));
        self.summary &= !(u64::from(*word == 0) << (bucket / 64));
        // Finding the next one now lets the search overlap with the caller's work on this one.
        let word = self.summary.trailing_zeros() as usize;
        self.earliest = word * 64 + self.words[word % 64].trailing_zeros() as usize;
        Some((slot.at, &slot.event))
    }

    /// Every event, in no order.
    pub(super) fn events(&self) -> impl Iterator<Item = &T> {
        let ones = |word: u64| {
            let rests = successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
        };
        let buckets = ones(self.summary)
            .flat_map(move |word| ones(self.words[word]).map(move |bit| word * 64 + bit));
        let next = |&index: &u32| Some(self.slots[index as usize].next).filter(|&next| next != END);
        let in_wheel =
            buckets.flat_map(move |bucket| successors(Some(self.buckets[bucket].first), next));
        let later = self.later.iter().map(|Reverse((.., index))| *index);
        in_wheel.chain(later).map(|index| &self.slots[index as usize].event)
    }

    #[inline(always)]
    fn window_of(&self, at: Time) -> i64 {
        at.as_micros() >> self.bucket_bits >> BUCKETS.ilog2()
    }

    #[inline(always)]
    fn add_to_wheel(&mut self, at: Time, index: u32) {
        let bucket = (at.as_micros() >> self.bucket_bits) as usize % BUCKETS;
        let (word, bit) = (&mut self.words[bucket / 64], 1 << (bucket % 64));
        if *word & bit == 0 {
            *word |= bit;
            self.earliest = self.earliest.min(bucket);
            self.summary |= 1 << (bucket / 64);
            self.buckets[bucket] = Bucket { first: index, last: index };
        } else {
            self.join(bucket, at, index);
        }
    }

    /// Sorts a slot into a bucket that is in use.
    fn join(&mut self, bucket: usize, at: Time, index: u32) {
        let Bucket { first, last } = &mut self.buckets[bucket];
        let slots = &mut self.slots;
        if slots[*last as usize].at <= at {
            slots[*last as usize].next = index;
            *last = index;
        } else if at < slots[*first as usize].at {
            slots[index as usize].next = std::mem::replace(first, index);
        } else {
            let mut before = *first as usize;
            while slots[slots[before].next as usize].at <= at {
                before = slots[before].next as usize;
            }
            slots[index as usize].next = std::mem::replace(&mut slots[before].next, index);
        }
    }

    fn defer(&mut self, at: Time, index: u32) {
        self.arrivals += 1;
        self.later.push(Reverse((at, self.arrivals, index)));
    }

    fn open_next_window(&mut self) {
        self.window = self.window_of(self.due());
        while let Some(&Reverse((at, _, index))) = self.later.peek()
            && self.window_of(at) == self.window
        {
            self.later.pop();
            self.add_to_wheel(at, index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn agrees_with_a_stable_sort() {
        let mut queue = Queue::new();
        for seed in 0..50 {
            queue.reset(Time::micros(1 << (seed % 25)));
            let (mut rng, mut model, mut now) = (Rng::new(seed), Vec::new(), Time::ZERO);
            for event in 0..2_000 {
                let scale = Time::micros(10i64.pow(rng.below(8) as u32));
                if rng.below(2) == 0 {
                    let at = now + rng.within(scale);
                    queue.push(at, event);
                    model.push((at, event));
                    model.sort_by_key(|&(at, _)| at);
                } else {
                    let is_due = model.first().is_some_and(|&(at, _)| at < now + scale);
                    let expected = is_due.then(|| model.remove(0));
                    assert_eq!(
                        queue.pop_before(now + scale).map(|(at, &event)| (at, event)),
                        expected
                    );
                    now = expected.map_or(now, |(at, _)| at);
                }
                assert_eq!(queue.due(), model.first().map_or(Time::NEVER, |&(at, _)| at));
            }
            let mut left: Vec<_> = queue.events().copied().collect();
            left.sort();
            model.sort_by_key(|&(_, event)| event);
            assert!(left.into_iter().eq(model.iter().map(|&(_, event)| event)));
        }
    }
}
