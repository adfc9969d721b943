//! What a scenario can set.

use failsim_core::{About, Problem, Promise, Setup, Strategy, Time, majority, timeout};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::state::{Paxos, Phase};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Options {
    /// How long a proposer waits for a majority in each phase. By default two round trips, and at
    /// least 100ms.
    answer_timeout: Option<Time>,
    /// A proposer that fails waits a random time up to this, doubled for each further failure up
    /// to eight times. By default `answer_timeout`.
    backoff: Option<Time>,
    /// How long the winner has to promote before the next epoch is contested. By default twenty
    /// round trips, at least 1s, plus the standby's load time.
    promotion_timeout: Option<Time>,
}

impl<const MULTI: bool> Strategy for Paxos<MULTI> {
    const ABOUT: About = About {
        promises: &[Promise::Agreement, Promise::Recovery],
        ..match MULTI {
            false => {
                About::new("paxos", "A majority chooses one winner per epoch, in two round trips")
            }
            true => About::new(
                "multi-paxos",
                "Paxos with a stable leader, which skips the first round trip",
            ),
        }
    };
    type Options = Options;

    fn new(options: Options, setup: &Setup) -> Result<Self, Problem> {
        let answer_timeout =
            timeout("answer_timeout", options.answer_timeout, setup.answer_timeout())?;
        Ok(Paxos {
            quorum: majority(setup.watchers),
            answer_timeout,
            backoff: timeout("backoff", options.backoff, answer_timeout)?,
            promotion_timeout: setup.promotion_timeout(options.promotion_timeout)?,
            acceptor: Default::default(),
            ballot: Default::default(),
            rival: Default::default(),
            learner: Default::default(),
            decided: 0,
            phase: Phase::Idle,
            failures: 0,
            leadership: None,
        })
    }
}
