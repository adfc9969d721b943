//! The Bully algorithm (Garcia-Molina, 1982), in its usual three-message form.
//!
//! The live watcher with the highest number is the coordinator, and only it may promote. A watcher
//! that doubts this sends `Election` to everyone above it. Whoever gets one sends `Answer` and
//! holds an election of its own. A watcher that hears no answer in time has no live superior, and
//! tells everyone below it so with `Coordinator`. One that is answered waits for that message, and
//! starts over if it does not come.
//!
//! A watcher holds an election when it recovers, when it suspects the coordinator, and when it
//! suspects the primary. The coordinator fails over on its own suspicion alone.
//!
//! For one answer timeout after `Coordinator`, a watcher answers `Election` but holds none of its
//! own. Otherwise each straggler would set off more, and from about 15 watchers that never ends.
//!
//! Silence counts as death, so a partition or a slow link makes two coordinators.
//!
//! The original has no epochs. Since nodes need them to order promotions, `Coordinator` carries
//! the highest one claimed so far. It plays no part in who wins.

use failsim_core::{
    About, Assumption, Context, Epoch, Id, Problem, Promise, Protocol, Registration, Set, Setup,
    Strategy, Target, Time, Wait, Watcher, timeout,
};
use schemars::JsonSchema;
use serde::Deserialize;

inventory::submit!(Registration::protocol::<Bully>());

#[derive(Clone, Debug, PartialEq)]
enum Message {
    Election,
    Answer,
    Coordinator { claimed: Epoch },
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle,
    AwaitingAnswer,
    AwaitingCoordinator,
    Promoting,
}

#[derive(Clone)]
struct Bully {
    answer_timeout: Time,
    coordinator_timeout: Time,
    promotion_timeout: Time,
    phase: Phase,
    claimed: Epoch,
    /// Until then, an `Election` may be a straggler of the one that has just ended.
    stragglers_until: Time,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// How long a watcher waits for an answer from above before it declares itself. By default
    /// two round trips, and at least 100ms.
    answer_timeout: Option<Time>,
    /// How long an answered watcher waits for the winner before it starts over. By default twice
    /// `answer_timeout`.
    coordinator_timeout: Option<Time>,
    /// How long the coordinator tries to promote before it holds another election. By default
    /// twenty round trips, at least 1s, plus the standby's load time.
    promotion_timeout: Option<Time>,
}

impl Strategy for Bully {
    const ABOUT: About = About {
        assumes: &[Assumption::ReliableLinks, Assumption::BoundedDelay],
        promises: &[Promise::SoleRight, Promise::Recovery],
        steps: &[("coordinator", "hears from no higher watcher, and takes charge")],
        ..About::new("bully", "The highest live watcher takes charge; silence counts as death")
    };
    type Options = Options;

    fn new(options: Options, setup: &Setup) -> Result<Self, Problem> {
        let answer_timeout =
            timeout("answer_timeout", options.answer_timeout, setup.answer_timeout())?;
        Ok(Bully {
            answer_timeout,
            coordinator_timeout: timeout(
                "coordinator_timeout",
                options.coordinator_timeout,
                answer_timeout * 2,
            )?,
            promotion_timeout: setup.promotion_timeout(options.promotion_timeout)?,
            phase: Phase::Idle,
            claimed: 0,
            stragglers_until: Time::ZERO,
        })
    }
}

impl Protocol for Bully {
    type Message = Message;

    /// The highest watcher has been the coordinator so far.
    fn on_start(&mut self, cx: &mut Context<Message>) {
        cx.watch(above(cx).iter().last().map(Into::into));
    }

    fn on_restart(&mut self, _: &Self, cx: &mut Context<Message>) {
        self.stand(cx);
    }

    fn on_suspicion(&mut self, target: Target, suspected: bool, cx: &mut Context<Message>) {
        match (self.phase, target, suspected) {
            (Phase::Idle, _, true) => self.stand(cx),
            (Phase::Promoting, Target::Primary, false) => self.rest(cx),
            _ => {}
        }
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context<Message>) {
        match message {
            Message::Election => {
                cx.send(from, Message::Answer);
                match self.phase {
                    Phase::Idle if cx.now() < self.stragglers_until => {}
                    Phase::Idle => self.stand(cx),
                    Phase::Promoting => {
                        cx.send(from, Message::Coordinator { claimed: self.claimed })
                    }
                    Phase::AwaitingAnswer | Phase::AwaitingCoordinator => {}
                }
            }
            Message::Answer if self.phase == Phase::AwaitingAnswer => {
                self.phase = Phase::AwaitingCoordinator;
                cx.set_timer(self.coordinator_timeout);
            }
            Message::Answer => {}
            Message::Coordinator { claimed } => {
                self.claimed = self.claimed.max(claimed);
                self.stragglers_until = cx.now() + self.answer_timeout;
                self.rest(cx);
                // It has just proved to be alive, so any suspicion of it starts afresh.
                cx.watch(None);
                cx.watch(Some(from.into()));
            }
        }
    }

    fn at_rest(&self, now: Time) -> Option<Time> {
        (self.phase == Phase::Idle && now >= self.stragglers_until).then_some(Time::ZERO)
    }

    fn wait(&self, now: Time, _: Time) -> Option<Wait> {
        self.at_rest(now).map(|_| Wait::IDLE)
    }

    fn delay_bound(&self) -> Time {
        self.answer_timeout
    }

    fn recovery_bound(&self) -> Time {
        (self.answer_timeout + self.coordinator_timeout + self.promotion_timeout) * 4
    }

    fn on_timer(&mut self, cx: &mut Context<Message>) {
        match self.phase {
            Phase::AwaitingAnswer => self.take_charge(cx),
            Phase::AwaitingCoordinator | Phase::Promoting => self.stand(cx),
            Phase::Idle => {}
        }
    }
}

impl Bully {
    fn stand(&mut self, cx: &mut Context<Message>) {
        if above(cx).is_empty() {
            return self.take_charge(cx);
        }
        self.rest(cx);
        self.phase = Phase::AwaitingAnswer;
        cx.broadcast(above(cx), Message::Election);
        cx.set_timer(self.answer_timeout);
    }

    fn take_charge(&mut self, cx: &mut Context<Message>) {
        cx.log("coordinator");
        cx.watch(None);
        self.rest(cx);
        if cx.suspects(Target::Primary) {
            self.claimed = self.claimed.max(cx.view().epoch) + 1;
            self.phase = Phase::Promoting;
            cx.begin();
            cx.win(self.claimed);
            cx.set_timer(self.promotion_timeout);
        }
        cx.broadcast(cx.peers() - above(cx), Message::Coordinator { claimed: self.claimed });
    }

    fn rest(&mut self, cx: &mut Context<Message>) {
        if self.phase == Phase::Promoting {
            cx.resign();
        }
        self.phase = Phase::Idle;
        cx.cancel_timer();
    }
}

fn above(cx: &Context<Message>) -> Set<Watcher> {
    cx.peers() - Set::first(cx.me().index())
}

#[cfg(test)]
mod tests;
