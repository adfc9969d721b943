//! Counts values to three significant digits, in memory that follows the buckets in use.
//!
//! The buckets are those of an HDR histogram. That keeps a counter for each, which is over 100 KB
//! for a time in microseconds, and a sweep has thousands of histograms.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A bucket keeps so many bits of a value after its first.
const BITS: u32 = 10;

/// How often each bucket has been met.
#[derive(Clone, Debug, Default)]
pub(crate) struct Histogram {
    pages: Vec<Page>,
    /// Of the buckets in use, in rising order.
    counts: Vec<u64>,
}

/// 64 buckets in a row.
#[derive(Clone, Copy, Debug)]
struct Page {
    /// A bit for each that is in use.
    used: u64,
    /// Where their counts begin.
    start: usize,
}

/// Values that are counted as one. The default is zero's.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bucket(usize);

impl Bucket {
    #[inline]
    fn of(value: u64) -> Bucket {
        let dropped = (value | 1 << BITS).ilog2() - BITS;
        Bucket((dropped << BITS) as usize + (value >> dropped) as usize)
    }

    /// Its least value, and how many it has.
    fn span(self) -> (u64, u64) {
        let dropped = (self.0 >> BITS).saturating_sub(1);
        (((self.0 - (dropped << BITS)) as u64) << dropped, 1 << dropped)
    }

    pub(crate) fn middle(self) -> u64 {
        let (least, width) = self.span();
        least + width / 2
    }

    fn greatest(self) -> u64 {
        let (least, width) = self.span();
        least + (width - 1)
    }
}

impl Page {
    /// Where the count of the bucket with this bit is, or would be.
    #[inline]
    fn place(self, bit: u64) -> usize {
        self.start + (self.used & (bit - 1)).count_ones() as usize
    }
}

impl Histogram {
    #[inline]
    pub(crate) fn add(&mut self, value: u64, count: u64) {
        let Bucket(bucket) = Bucket::of(value);
        let (page, bit) = (bucket / 64, 1 << (bucket % 64));
        let place = match self.pages.get(page) {
            Some(page) if page.used & bit != 0 => page.place(bit),
            _ => self.open(page, bit),
        };
        self.counts[place] = self.counts[place].saturating_add(count);
    }

    /// Takes a bucket into use, and returns the place of its count.
    #[cold]
    fn open(&mut self, page: usize, bit: u64) -> usize {
        let unused = Page { used: 0, start: self.counts.len() };
        self.pages.resize(self.pages.len().max(page + 1), unused);
        self.pages[page].used |= bit;
        self.pages[page + 1..].iter_mut().for_each(|later| later.start += 1);
        let place = self.pages[page].place(bit);
        self.counts.insert(place, 0);
        place
    }

    pub(crate) fn merge(&mut self, other: &Histogram) {
        other.iter().for_each(|(bucket, count)| self.add(bucket.middle(), count));
    }

    /// The buckets in use with their counts, in rising order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Bucket, u64)> {
        let pages = self.pages.iter().enumerate().filter(|(_, page)| page.used != 0);
        let buckets = pages.flat_map(|(index, page)| {
            let bits = (0..64).filter(|bit| page.used >> bit & 1 == 1);
            bits.map(move |bit| Bucket(index * 64 + bit))
        });
        buckets.zip(self.counts.iter().copied())
    }

    /// The first bucket by which this share of the values is reached.
    pub(crate) fn quantile(&self, share: f64) -> Bucket {
        let all = self.counts.iter().copied().fold(0, u64::saturating_add);
        let mut left = (share * all as f64).ceil() as u64;
        let reached = self.iter().find(|&(_, count)| {
            left = left.saturating_sub(count);
            left == 0
        });
        reached.unwrap_or_default().0
    }
}

/// It is stored as a value and a count for each bucket in use.
impl Serialize for Histogram {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.iter().map(|(bucket, count)| (bucket.greatest(), count)))
    }
}

impl<'de> Deserialize<'de> for Histogram {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Histogram, D::Error> {
        let mut histogram = Histogram::default();
        for (value, count) in Vec::<(u64, u64)>::deserialize(input)? {
            histogram.add(value, count);
        }
        Ok(histogram)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_an_hdr_histogram() {
        let (mut rng, mut hdr) =
            (failsim_core::Rng::new(1), hdrhistogram::Histogram::new(3).unwrap());
        let [mut own, mut more] = [Histogram::default(), Histogram::default()];
        let drawn = (0..20_000).map(|_| rng.below(1 << 62) >> rng.below(62));
        for value in drawn.chain([0, 2047, 2048, 1 << 63]) {
            hdr.record(value).unwrap();
            if value % 3 == 0 { &mut own } else { &mut more }.add(value, 1);
        }
        own.merge(&more);
        let steps =
            hdr.iter_recorded().map(|step| (step.value_iterated_to(), step.count_at_value()));
        assert!(own.iter().map(|(bucket, count)| (bucket.greatest(), count)).eq(steps));
        for share in [0.01, 0.25, 0.5, 0.75, 0.99, 1.0] {
            let middle = hdr.median_equivalent(hdr.value_at_quantile(share));
            assert_eq!(own.quantile(share).middle(), middle, "{share}");
        }
    }
}
