//! Whether lost or late packets could matter in time that is skipped.

use failsim_core::{Retry, SimState, Time};

/// Time is skipped only if chance would have changed it less often than this.
const NEGLIGIBLE: f64 = 1e-6;
const MOST_TRIES: usize = 100;
/// No elector that sends its own probes does so less often.
const LONGEST_INTERVAL: Time = Time::secs(1);

/// The worst that the links can do to a packet, as they are now.
#[derive(Clone, Copy)]
pub(crate) struct Chance {
    /// No answer that arrives takes longer.
    pub(crate) round_trip: Time,
    pub(crate) loss: f64,
}

impl Chance {
    pub(crate) fn of(sim: &SimState) -> Chance {
        let (round_trip, loss) = sim.network.worst_link();
        Chance { round_trip, loss }
    }

    /// How much must be played after a skip, for packets to be on their way as they would have been,
    /// or lost. Probes go in datagrams at some `interval`, or else on connections.
    pub(crate) fn margin(self, interval: Option<Time>) -> Time {
        let tries = self.tries();
        let resending = match interval {
            _ if self.loss == 0.0 => Time::micros(1),
            Some(interval) => interval * tries,
            None => Retry::Data.time_for(tries as usize),
        };
        self.round_trip * 2 + resending
    }

    /// After how many tries a question in a datagram has all but surely been answered.
    pub(crate) fn tries(self) -> i64 {
        let misses = std::iter::successors(Some(1.0), |all| Some(all * 2.0 * self.loss));
        misses.take(MOST_TRIES).take_while(|&all| all > NEGLIGIBLE).count() as i64
    }

    /// For how long chance all but surely raises no suspicion. Probes go in datagrams, unless they are
    /// `on_connections`, which send a lost packet again.
    pub(crate) fn safe_for(self, on_connections: bool, sim: &SimState) -> Time {
        let (watchers, census) = (sim.network.running_watchers(), sim.network.census());
        let safe_for = |watcher| {
            let pace = sim.suspicions.pace(watcher);
            let slack = pace.patience - self.round_trip;
            if slack <= Time::ZERO || self.loss == 0.0 {
                return if slack > Time::ZERO { Time::NEVER } else { Time::ZERO };
            }
            let all_lost =
                |loss: f64, tries: usize| (0..tries.min(MOST_TRIES)).fold(1.0, |all, _| all * loss);
            let per_probe = match on_connections {
                // The probe or its answer must lose half of the time.
                true => 2.0 * all_lost(self.loss, Retry::Data.tries_within(slack / 2)),
                false => {
                    all_lost(2.0 * self.loss, slack.in_units_of(pace.interval).ceil() as usize)
                }
            };
            let probes = (watchers.len() * (census.nodes + 1)) as f64;
            pace.interval.min(LONGEST_INTERVAL).scaled(NEGLIGIBLE / (per_probe * probes))
        };
        watchers.iter().map(safe_for).min().unwrap_or(Time::NEVER)
    }
}
