//! What all detectors share that only measure how long a silence has lasted.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use failsim_core::{Detector, Pace, Probe, Problem, Time, ensure};

/// Probing faster would make a run cost more than any result is worth.
pub(crate) const SHORTEST_INTERVAL: Time = Time::millis(1);

/// Suspects a target once its oldest unanswered probe has reached an age, which the options `O`
/// give. Any answer clears the suspicion.
#[derive(Clone)]
pub(crate) struct Silence<O> {
    pace: Pace,
    deadline: Time,
    options: PhantomData<O>,
}

impl<O> Silence<O> {
    pub(crate) fn lasting(patience: Time, interval: Time) -> Result<Self, Problem> {
        ensure(interval >= SHORTEST_INTERVAL, "probe_interval", "must be at least 1ms")?;
        Ok(Silence {
            pace: Pace { interval, patience },
            deadline: Time::NEVER,
            options: PhantomData,
        })
    }
}

impl<O: Clone + Send> Detector for Silence<O> {
    fn pace(&self) -> Pace {
        self.pace
    }

    fn on_probe(&mut self, probe: Probe, now: Time) {
        let if_unanswered = self.deadline.min(now + self.pace.patience);
        self.deadline = select_unpredictable(probe == Probe::Sent, if_unanswered, Time::NEVER);
    }

    fn deadline(&self) -> Time {
        self.deadline
    }

    fn after_silence(&self, length: Time) -> Option<Self> {
        Some(Silence { deadline: self.deadline - length, ..self.clone() })
    }
}
