//! Metrics as people read them.

use failsim_study::{Column, Quantity, Unit};

use crate::number::{fine_duration, percent, rounded, rounds};

/// What a metric measures, in words.
pub fn metric_words(column: &Column) -> String {
    let Some((quantity, client)) = column.quantity() else { return column.name.clone() };
    let words = match quantity {
        Quantity::RealFailovers => "failovers of a dead primary",
        Quantity::FalseFailovers => "needless failovers",
        Quantity::Outage => "outage",
        Quantity::Unavailable => "time without any write",
        Quantity::TwoPrimaries => "time with two primaries",
        Quantity::LostWrites => "acknowledged writes lost",
        Quantity::UnreplicatedWrites => "lost before replication",
        Quantity::SplitWrites => "lost on a deposed primary",
        Quantity::WipedWrites => "lost in a restart",
        Quantity::CrashLostWrites => "lost with a dead primary",
        Quantity::AcknowledgedWrites => "acknowledged writes",
        Quantity::MemoryBytes => "bytes in memory",
        Quantity::Messages => "messages",
        Quantity::RecoveredWrites => "writes recovered",
        Quantity::OverwrittenWrites => "writes overwritten",
        Quantity::UndoneWrites => "writes undone by an older one",
        Quantity::ConflictingWrites => "writes left in conflict",
        Quantity::ResurrectedItems => "deleted items that came back",
        Quantity::LongestOutage => "longest outage",
        Quantity::WriteLatency => "write latency",
        Quantity::FirstWriteOnNewPrimary => "first write on the new primary",
        Quantity::NeverRecovered => "never recovered",
    };
    client.map_or(words.into(), |client| format!("{client} client: {words}"))
}

/// How to write a metric's values, each with its unit.
pub fn metric_values(column: &Column) -> fn(f64) -> String {
    match &column.unit {
        Unit::Count => rounded,
        Unit::Share => percent,
        _ if is_in_millis(column) => fine_duration,
        Unit::Time { .. } => rounds,
    }
}

pub(crate) fn is_in_millis(column: &Column) -> bool {
    matches!(&column.unit, Unit::Time { name, .. } if name == "ms")
}
