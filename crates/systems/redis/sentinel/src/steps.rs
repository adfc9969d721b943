//! The events of Sentinel's log, in plain words.

/// Those with no words come with a milestone that every elector reports.
pub(crate) const WORDS: &[(&str, &str)] = &[
    ("+sdown", "suspects the primary (+sdown)"),
    ("-sdown", "no longer suspects the primary (-sdown)"),
    ("+odown", "has a quorum that suspects the primary (+odown)"),
    ("-odown", "no longer has that quorum (-odown)"),
    ("+tilt", "notices that it has stalled, and decides nothing for 30 s (+tilt)"),
    ("-tilt", "trusts its timers again (-tilt)"),
    ("-INPROG", "refuses the order, since a failover is under way (-INPROG)"),
    ("-NOGOODSLAVE", "refuses the order, with no replica that may be promoted (-NOGOODSLAVE)"),
    ("-failover-abort-not-elected", "gives up, with too few votes"),
    ("-failover-abort-no-good-slave", "gives up, with no replica that may be promoted"),
    ("-failover-abort-slave-timeout", "gives up waiting for the chosen replica"),
    ("+convert-to-slave", "tells an old primary to follow the new one (+convert-to-slave)"),
    ("+fix-slave-config", "tells a stray replica to follow the primary (+fix-slave-config)"),
    ("+try-failover", ""),
    ("+vote-for-leader", ""),
    ("+elected-leader", ""),
    ("+promoted-slave", ""),
    ("+switch-master", ""),
];
