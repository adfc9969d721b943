//! What a scenario can set.

use failsim_core::{
    About, Id, Problem, Promise, Setup, Strategy, Time, Watcher, ensure, majority, timeout,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::state::{Raft, Rules};

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Options {
    /// The shortest silence of the leader after which a follower stands. By default six round
    /// trips, and at least 300ms.
    election_timeout_min: Option<Time>,
    /// The longest; each wait is drawn from between the two. By default twice the shortest.
    election_timeout_max: Option<Time>,
    /// The time between a leader's messages. By default a third of the shortest election timeout.
    heartbeat: Option<Time>,
    /// Whether a watcher first asks if it could win, and raises its term only then. One that has
    /// just heard from a leader says no.
    pre_vote: bool,
    /// Whether a leader steps down when no majority answers it for an election timeout, and a
    /// follower ignores candidates while it hears from a leader.
    check_quorum: bool,
    /// Gives the primary a lease that every heartbeat renews through the log. A new leader that
    /// finds it expired fails over, suspicion or not. By default there is none.
    lease: Option<Time>,
    /// How long the leader tries to promote before it decides again. By default twenty round
    /// trips, at least 1s, plus the standby's load time.
    promotion_timeout: Option<Time>,
    /// The number of the watcher that leads when the run starts, or 0 for none.
    first_leader: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            election_timeout_min: None,
            election_timeout_max: None,
            heartbeat: None,
            pre_vote: false,
            check_quorum: false,
            lease: None,
            promotion_timeout: None,
            first_leader: 1,
        }
    }
}

impl Strategy for Raft {
    const ABOUT: About = About {
        promises: &[Promise::Agreement, Promise::Recovery],
        steps: &[
            ("new term", "hears no leader, and stands in a new term"),
            ("leader", "leads the watchers"),
            ("lease expired", "finds that the primary's lease has run out"),
        ],
        ..About::new("raft", "A standing leader, elected by terms, commits each promotion to a log")
    };
    type Options = Options;

    fn new(options: Options, setup: &Setup) -> Result<Self, Problem> {
        let least = timeout(
            "election_timeout_min",
            options.election_timeout_min,
            setup.answer_timeout() * 3,
        )?;
        let most = timeout("election_timeout_max", options.election_timeout_max, least * 2)?;
        ensure(
            most >= least,
            "election_timeout_max",
            format!("must be at least the minimum, {least}"),
        )?;
        let range = format!("must be from 0 to {}, the number of watchers", setup.watchers);
        ensure(options.first_leader <= setup.watchers, "first_leader", range)?;
        Ok(Raft::under(Rules {
            quorum: majority(setup.watchers),
            election_timeout: least,
            election_spread: most - least,
            heartbeat: timeout("heartbeat", options.heartbeat, (least / 3).max(Time::millis(1)))?,
            pre_vote: options.pre_vote,
            check_quorum: options.check_quorum,
            lease: options.lease,
            promotion_timeout: setup.promotion_timeout(options.promotion_timeout)?,
            first_leader: options.first_leader.checked_sub(1).map(Watcher::from_index),
        }))
    }
}
