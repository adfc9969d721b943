//! Measures the data and the writes from a node's `INFO`.

use bytesize::ByteSize;
use failsim_system::Measurements;

use super::record::{Kind, Record};
use super::transcript::Transcript;

/// Under this many writes a second, a cluster is taken to be idle. Its rate would then say that no
/// fault loses anything.
const IDLE: f64 = 10.0;
/// The time of a save is shown in whole seconds, which makes a shorter time since then too coarse.
const SHORTEST_AVERAGE: f64 = 10.0;
const CHANGES: &str = "rdb_changes_since_last_save";

/// What a node shows of its data and writes, and a sentence on how far that goes.
pub(super) fn measure(node: &Transcript) -> (Measurements, Option<String>) {
    // The first is a difference, which can wrap around below zero.
    let memory = ["used_memory_dataset", "used_memory"].into_iter();
    let bytes = memory.filter_map(|key| node.info(key)?.parse().ok()).min();
    let data_size = bytes.map(|bytes: u64| ByteSize(rounded(bytes as f64).max(1000)));
    let mut measurements = Measurements { data_size, ..Measurements::default() };

    let mut samples = node.all(Kind::Info).filter(|info| info.get(CHANGES).is_some()).rev();
    let (last, before) = (samples.next(), samples.next());
    let between = before.zip(last).and_then(|(before, last)| Traffic::between(before, last));
    // One second may fall between two bursts, and the average may be that of a quiet night.
    let both = last.and_then(Traffic::since_save).into_iter().chain(between);
    let Some(busier) = both.max_by(|a, b| a.rate().total_cmp(&b.rate())) else {
        return (measurements, None);
    };
    let (name, rate, Traffic { seconds, writes, .. }) = (&node.name, busier.rate(), busier);
    if rate < IDLE {
        let remark = format!(
            "{name} took {writes} writes in {seconds:.0} s, too few to measure, so the write rate \
             and size are assumed"
        );
        return (measurements, Some(remark));
    }
    measurements.writes_per_second = Some(rounded(rate) as f64);
    let sample = between.filter(|it| it.rate() >= IDLE && it.bytes >= it.writes);
    measurements.write_size = sample.map(|it| ByteSize(rounded(it.bytes / it.writes)));
    let remark = format!(
        "{name} took {writes} writes in {seconds:.0} s; at a busier time more would be lost, so \
         give your peak with --writes-per-second"
    );
    (measurements, Some(remark))
}

#[derive(Clone, Copy)]
struct Traffic {
    seconds: f64,
    writes: f64,
    /// How far the replication stream has moved, or 0 if that is not known.
    bytes: f64,
}

impl Traffic {
    fn rate(&self) -> f64 {
        self.writes / self.seconds
    }

    /// A save in between starts the count of changes again.
    fn between(before: &Record, after: &Record) -> Option<Traffic> {
        let gain = |key| Some(after.number(key)?.checked_sub(before.number(key)?)? as f64);
        let seconds = gain("server_time_usec")? / 1e6;
        let has_saved = before.get("rdb_last_save_time") != after.get("rdb_last_save_time");
        let (writes, bytes) = (gain(CHANGES)?, gain("master_repl_offset").unwrap_or(0.0));
        (seconds >= 0.5 && !has_saved).then_some(Traffic { seconds, writes, bytes })
    }

    fn since_save(info: &Record) -> Option<Traffic> {
        let now = info.number("server_time_usec")? as f64 / 1e6;
        let seconds = now - info.number("rdb_last_save_time")? as f64;
        let writes = info.number(CHANGES)? as f64;
        (seconds >= SHORTEST_AVERAGE).then_some(Traffic { seconds, writes, bytes: 0.0 })
    }
}

/// To two digits, since the next measurement would differ in the rest.
fn rounded(value: f64) -> u64 {
    let whole = value.round() as u64;
    let unit = 10u64.pow(whole.checked_ilog10().unwrap_or(0).saturating_sub(1));
    (whole.saturating_add(unit / 2) / unit).saturating_mul(unit)
}
