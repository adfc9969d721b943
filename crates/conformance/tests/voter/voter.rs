//! One vote per watcher and epoch, and a majority wins.

use failsim_core::{
    About, Epoch, Invariant, Problem, Promise, Protocol, Set, Setup, Strategy, Target, Time,
    Watcher, majority,
};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) type Context<'a> = failsim_core::Context<'a, Message>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Message {
    Request(Epoch),
    Vote(Epoch),
}

/// It states invariants only if `STATES` is set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Voter<const STATES: bool = false> {
    pub(crate) quorum: usize,
    stagger: Time,
    retry: Time,
    /// The latest epoch in which it has voted, for itself or another.
    pub(crate) epoch: Epoch,
    pub(crate) votes: Set<Watcher>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Options {}

impl<const STATES: bool> Strategy for Voter<STATES> {
    const ABOUT: About = About {
        promises: &[Promise::Agreement, Promise::Recovery],
        ..About::new("voter", "One vote per watcher and epoch")
    };
    type Options = Options;

    fn new(_: Options, setup: &Setup) -> Result<Self, Problem> {
        Ok(Voter {
            quorum: majority(setup.watchers),
            stagger: setup.answer_timeout(),
            retry: setup.promotion_timeout(None)?,
            epoch: 0,
            votes: Set::EMPTY,
        })
    }
}

impl<const STATES: bool> Protocol for Voter<STATES> {
    type Message = Message;

    fn invariants() -> Vec<Invariant<Self>> {
        let all = [
            Invariant::<Self>::always("quorum-is-a-majority", |states| {
                states.alive().all(|voter| voter.quorum == majority(states.all().len()))
            }),
            Invariant::<Self>::sometimes("someone-stands", |states| {
                states.alive().any(|v| v.epoch > 0)
            }),
            Invariant::<Self>::sometimes("epoch-1000", |states| {
                states.alive().any(|v| v.epoch == 1000)
            }),
        ];
        if STATES { all.into() } else { Vec::new() }
    }

    fn on_restart(&mut self, before: &Self, _: &mut Context) {
        self.epoch = before.epoch;
    }

    fn on_suspicion(&mut self, _: Target, suspected: bool, cx: &mut Context) {
        if suspected { self.stand_after(Time::ZERO, cx) } else { cx.cancel_timer() }
    }

    fn on_timer(&mut self, cx: &mut Context) {
        (self.epoch, self.votes) = (self.epoch.max(cx.view().epoch) + 1, Set::EMPTY);
        cx.send(cx.me(), Message::Vote(self.epoch));
        cx.broadcast(cx.peers(), Message::Request(self.epoch));
        self.stand_after(self.retry, cx);
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context) {
        match message {
            Message::Request(epoch) if epoch > self.epoch && cx.suspects(Target::Primary) => {
                (self.epoch, self.votes) = (epoch, Set::EMPTY);
                cx.send(from, Message::Vote(epoch));
                self.stand_after(self.retry, cx);
            }
            Message::Vote(epoch) if epoch == self.epoch && !self.votes.contains(from) => {
                self.votes.insert(from);
                if self.votes.len() == self.quorum {
                    cx.begin();
                    cx.win(epoch);
                }
            }
            _ => {}
        }
    }
}

impl<const STATES: bool> Voter<STATES> {
    fn stand_after(&self, wait: Time, cx: &mut Context) {
        let jitter = cx.rng().within(self.stagger);
        cx.set_timer(wait + jitter);
    }
}
