//! SWIM's probing (Das, Gupta and Motivala, 2002), with the adaptive interval of Lifeguard.
//!
//! If a probe goes unanswered, the watcher asks some peers to probe the target for it, so that one bad link
//! raises no suspicion. A peer that gets no answer says so. If peers fail to say even that, the trouble is
//! likely the watcher's own: its health score rises, and it probes more slowly and waits longer. Each probe
//! that is answered lowers the score again. The scoring is that of `probeNode` in HashiCorp's memberlist.
//!
//! There is no gossip: each watcher times its own suspicion, and any answer ends it. The score is kept for
//! each target, and starts afresh with a new primary. Probes are not numbered, so a late answer counts for the latest.

use failsim_core::{
    About, Detector, ExtraProbe, Outbox, Pace, Probe, Problem, Registration, Setup, Strategy, Time,
    ensure, timeout,
};
use schemars::JsonSchema;
use serde::Deserialize;

inventory::submit!(Registration::detector::<Swim>());

#[derive(Clone)]
struct Swim {
    probe_interval: Time,
    probe_timeout: Time,
    suspicion_timeout: Time,
    indirect_probes: u32,
    max_score: u32,
    /// Zero is healthy.
    score: u32,
    unanswered: Option<Round>,
    deadline: Time,
}

/// A probe that has had no answer yet.
#[derive(Clone, Copy)]
struct Round {
    /// When to ask peers, unless that is done.
    ask_at: Time,
    asked: u32,
    nacks: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// The time between the probes of a healthy watcher. By default the scenario's round, or else 1s.
    probe_interval: Option<Time>,
    /// How long it waits for an answer before it asks peers. By default half of `probe_interval`.
    probe_timeout: Option<Time>,
    /// How many peers it asks.
    indirect_probes: u32,
    /// How long a target has to answer after a probe has failed. By default four times `probe_interval`.
    suspicion_timeout: Option<Time>,
    /// The most by which poor health multiplies the interval. With 1, it is plain SWIM.
    max_multiplier: u32,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            probe_interval: None,
            probe_timeout: None,
            indirect_probes: 3,
            suspicion_timeout: None,
            max_multiplier: 8,
        }
    }
}

impl Strategy for Swim {
    const ABOUT: About = About::new(
        "swim",
        "Asks peers to probe a silent target, and slows down when they fail too",
    );
    type Options = Options;

    fn new(options: Options, setup: &Setup) -> Result<Self, Problem> {
        let probe_interval = timeout(
            "probe_interval",
            options.probe_interval,
            setup.round.unwrap_or(Time::secs(1)),
        )?;
        let probe_timeout = options.probe_timeout.unwrap_or(probe_interval / 2);
        ensure(
            probe_timeout < probe_interval,
            "probe_timeout",
            "must be less than probe_interval",
        )?;
        ensure(
            (1..=100).contains(&options.max_multiplier),
            "max_multiplier",
            "must be from 1 to 100",
        )?;
        Ok(Swim {
            probe_interval,
            probe_timeout,
            suspicion_timeout: options.suspicion_timeout.unwrap_or(probe_interval * 4),
            indirect_probes: options.indirect_probes,
            max_score: options.max_multiplier - 1,
            score: 0,
            unanswered: None,
            deadline: Time::NEVER,
        })
    }
}

impl Detector for Swim {
    fn pace(&self) -> Pace {
        let interval = self.probe_interval * i64::from(self.score + 1);
        Pace { interval, patience: interval + self.suspicion_timeout }
    }

    fn on_probe(&mut self, probe: Probe, now: Time) {
        let last = self.unanswered.take();
        if probe == Probe::Answered {
            self.score = self.score.saturating_sub(last.is_some().into());
            self.deadline = Time::NEVER;
            return;
        }
        if let Some(Round { asked, nacks, .. }) = last {
            let penalty = if asked == 0 { 1 } else { asked.saturating_sub(nacks) };
            self.score = (self.score + penalty).min(self.max_score);
        }
        self.unanswered = Some(Round { ask_at: now + self.probe_timeout, asked: 0, nacks: 0 });
        self.deadline = self.deadline.min(now + self.pace().patience);
    }

    fn deadline(&self) -> Time {
        self.deadline
    }

    /// As long as the worst score takes to come down to zero.
    fn memory(&self) -> Time {
        self.probe_interval * (1..=self.max_score + 1).map(i64::from).sum::<i64>()
    }

    fn timer(&self) -> Time {
        self.unanswered.map_or(Time::NEVER, |round| round.ask_at)
    }

    fn on_timer(&mut self, _: Time, outbox: &mut Outbox) {
        let Some(round) = &mut self.unanswered else { return };
        // A peer's "no answer" must get back before the shortest round ends.
        let timeout = (self.probe_interval - self.probe_timeout).scaled(0.8);
        let mut peers = Vec::from_iter(outbox.peers);
        (round.ask_at, round.asked) = (Time::NEVER, self.indirect_probes.min(peers.len() as u32));
        for _ in 0..round.asked {
            let through = peers.swap_remove(outbox.rng.below(peers.len() as u64) as usize);
            outbox.probes.push(ExtraProbe::Indirect { through, timeout });
        }
    }

    fn on_nack(&mut self, _: Time) {
        self.unanswered.iter_mut().for_each(|round| round.nacks += 1);
    }
}
