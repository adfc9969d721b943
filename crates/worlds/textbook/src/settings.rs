//! The keys of a scenario whose world is `textbook`.

use failsim_core::{Layout, Probability, Problem, Process, Section, Time, check_watchers, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

/// The schedule of faults takes memory for every round.
const MAX_ROUNDS: usize = 10_000_000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// The watchers.
    cluster: Cluster,
    /// The writes.
    workload: Workload,
    /// The lesson's faults.
    textbook: Textbook,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Cluster {
    /// All that have a vote.
    watchers: usize,
    /// How many of them are dead throughout.
    watchers_down: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Workload {
    /// The writes accepted in each round in which the primary is up.
    writes_per_round: u32,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Textbook {
    /// The round in which the primary crashes for good.
    crash_at: Option<Time>,
    /// The rounds for which a deposed primary goes on writing.
    demotion_delay: Time,
    /// The chance in each calm round that the primary pauses.
    pause_probability: Probability,
    /// The chance that a watcher cannot see it for some rounds.
    blind_probability: Probability,
}

impl Default for Cluster {
    fn default() -> Self {
        Cluster { watchers: 3, watchers_down: 0 }
    }
}

impl Default for Workload {
    fn default() -> Self {
        Workload { writes_per_round: 40 }
    }
}

/// The checked settings. Rounds count from 1.
#[derive(Clone)]
pub(crate) struct Lesson {
    pub(crate) layout: Layout,
    pub(crate) round: Time,
    pub(crate) rounds: usize,
    pub(crate) voters: usize,
    pub(crate) down: Vec<Process>,
    pub(crate) writes_per_round: u64,
    /// Past the last round if there is no crash.
    pub(crate) crash_at: usize,
    pub(crate) demotion_delay: usize,
    /// For how many rounds a deposed primary acknowledges nothing. The strategies decide that.
    pub(crate) fenced_rounds: usize,
    pub(crate) pause_threshold: u64,
    pub(crate) blind_threshold: u64,
}

pub(crate) fn read(section: Section, duration: Time) -> Result<Lesson, Problem> {
    let no_round = || Problem::new("this world counts rounds; add a line like round = \"1s\"");
    let round = section.round().ok_or_else(|| no_round().under("world"))?;
    let whole_rounds = |time: Time, key| {
        ensure(time.floor(round) == time, key, "must be a whole number of rounds")?;
        Ok::<_, Problem>((time.as_micros() / round.as_micros()) as usize)
    };
    let Settings { cluster, workload, textbook } = section.read()?;
    let down = check_watchers(cluster.watchers, cluster.watchers_down)?;
    let rounds = whole_rounds(duration, "duration")?;
    ensure(rounds <= MAX_ROUNDS, "duration", "must be at most 10 million rounds")?;
    let crash_at =
        whole_rounds(textbook.crash_at.unwrap_or(duration + round), "textbook.crash_at")?;
    ensure(crash_at > 0, "textbook.crash_at", "must be at least 1, the first round")?;
    Ok(Lesson {
        layout: Layout::new(Layout::numbered_hosts(cluster.watchers), Vec::new(), Vec::new()),
        round,
        rounds,
        voters: cluster.watchers - down.len(),
        down,
        writes_per_round: workload.writes_per_round.into(),
        crash_at: crash_at.min(rounds + 1),
        demotion_delay: whole_rounds(textbook.demotion_delay, "textbook.demotion_delay")?,
        fenced_rounds: 0,
        pause_threshold: textbook.pause_probability.threshold(),
        blind_threshold: textbook.blind_probability.threshold(),
    })
}
