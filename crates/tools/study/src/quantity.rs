//! What can be measured of a run.

/// What a metric measures, of the whole run or of one client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// Failovers away from a dead primary.
    RealFailovers,
    /// Failovers away from a live one.
    FalseFailovers,
    /// The outage of the first client, if it ended.
    Outage,
    /// The time in which no write was acknowledged.
    Unavailable,
    /// The time in which two nodes took writes.
    TwoPrimaries,
    /// Acknowledged writes that are gone at the end.
    LostWrites,
    /// Those that the next primary had not received.
    UnreplicatedWrites,
    /// Those that a replaced primary acknowledged.
    SplitWrites,
    /// Those that a restart erased.
    WipedWrites,
    /// The unreplicated writes of a primary that died.
    CrashLostWrites,
    /// All acknowledged writes.
    AcknowledgedWrites,
    /// The data that all nodes hold in memory.
    MemoryBytes,
    /// The elector's messages that were delivered.
    Messages,
    /// Writes of a replaced primary that the reconciler kept.
    RecoveredWrites,
    /// Writes that gave way to the other primary's version.
    OverwrittenWrites,
    /// Those that gave way to an older version.
    UndoneWrites,
    /// Writes that are left for the application to resolve.
    ConflictingWrites,
    /// Removed items that came back.
    ResurrectedItems,
    /// A client's longest outage.
    LongestOutage,
    /// A client's mean wait for an acknowledgement.
    WriteLatency,
    /// When a promoted node first acknowledged a client's write.
    FirstWriteOnNewPrimary,
    /// Whether the run ended with no writes being acknowledged.
    NeverRecovered,
}
