//! One attempt to open a connection and get a first answer on it.

use failsim_core::{Path, Time};

use super::surroundings::Surroundings;
use crate::stream::{Flow, Stream};

/// Attempts that cannot succeed are not played, and those that follow keep to their rhythm. If each
/// takes long, the one under way at a change may yet succeed, so this many are played first.
pub(super) const SLOW_ATTEMPTS_PLAYED: u32 = 32;

/// How far something that takes time has come.
pub(super) enum Progress<T> {
    /// It changes by itself at this time.
    Pending(Time),
    Done(T),
    Failed,
}

#[derive(Clone, Copy)]
pub(super) struct Dial {
    began: Time,
    stream: Stream,
    /// When its owner gives up, as things last stood.
    deadline: Time,
}

impl Dial {
    /// The request to connect is made anew after each `connect_timeout`.
    pub(super) fn begin(now: Time, connect_timeout: Time) -> Dial {
        Dial { began: now, stream: Stream::connecting(connect_timeout), deadline: Time::NEVER }
    }

    /// It fails after `if_silent`, or after `if_accepted` where the peer's kernel has answered.
    pub(super) fn poll(
        &mut self,
        path: Path,
        [if_silent, if_accepted]: [Time; 2],
        around: &Surroundings,
    ) -> Progress<()> {
        let now = around.now;
        if self.deadline <= now {
            return Progress::Failed;
        }
        let flow = self.stream.poll(now, path, 0, around.sim.network.wheel);
        self.deadline = match path {
            _ if self.stream.is_shaking_hands() => Time::NEVER,
            Path::Paused => self.began + if_accepted,
            _ => self.began + if_silent,
        };
        match flow {
            Flow::Open { .. } => Progress::Done(()),
            Flow::Stalled if self.deadline > now => {
                Progress::Pending(self.deadline.min(self.stream.due))
            }
            Flow::Stalled | Flow::Refused | Flow::Broken => Progress::Failed,
        }
    }
}
