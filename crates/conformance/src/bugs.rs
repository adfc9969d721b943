//! Plants a bug in a protocol, to prove that the check would find it.

use std::marker::PhantomData;

use failsim_check::{Check, Property, small_cluster};
use failsim_core::{
    About, Context, Problem, Protocol, Registration, Setup, Strategy, Target, Time, Watcher,
};

/// A way to spoil the protocol `P` without touching its code.
#[expect(unused_variables, reason = "a bug needs only one of these")]
pub trait Bug<P: Protocol>: 'static {
    /// Changes a watcher that has just been made.
    fn after_start(watcher: &mut P) {}

    /// Changes a watcher that has just recovered from a crash.
    fn after_restart(watcher: &mut P) {}

    /// Changes a message before it is handled.
    fn misread(message: &mut P::Message) {}
}

struct Buggy<P, B>(P, PhantomData<fn() -> B>);

impl<P: Clone, B> Clone for Buggy<P, B> {
    fn clone(&self) -> Self {
        Buggy(self.0.clone(), PhantomData)
    }
}

impl<P: Protocol + Strategy, B: Bug<P>> Strategy for Buggy<P, B> {
    const ABOUT: About = P::ABOUT;
    type Options = P::Options;

    fn new(options: P::Options, setup: &Setup) -> Result<Self, Problem> {
        let mut watcher = P::new(options, setup)?;
        B::after_start(&mut watcher);
        Ok(Buggy(watcher, PhantomData))
    }
}

impl<P: Protocol, B: Bug<P>> Protocol for Buggy<P, B> {
    type Message = P::Message;

    fn on_start(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_start(cx);
    }

    fn on_restart(&mut self, before: &Self, cx: &mut Context<P::Message>) {
        self.0.on_restart(&before.0, cx);
        B::after_restart(&mut self.0);
    }

    fn on_message(&mut self, from: Watcher, mut message: P::Message, cx: &mut Context<P::Message>) {
        B::misread(&mut message);
        self.0.on_message(from, message, cx);
    }

    fn on_timer(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_timer(cx);
    }

    fn on_suspicion(&mut self, target: Target, suspected: bool, cx: &mut Context<P::Message>) {
        self.0.on_suspicion(target, suspected, cx);
    }

    fn at_rest(&self, now: Time) -> Option<Time> {
        self.0.at_rest(now)
    }

    fn recovery_bound(&self) -> Time {
        self.0.recovery_bound()
    }
}

/// Asserts that a check with the usual faults and budget finds agreement broken by the bug `B`.
pub fn assert_caught<P: Protocol + Strategy, B: Bug<P>>() {
    let given = vec![const { &Registration::protocol::<Buggy<P, B>>() }];
    let check =
        Check { given, properties: vec![Property::Agreement], ..Check::new(small_cluster()) };
    let found = check.search(|_| {}).unwrap_or_else(|error| panic!("{error}"));
    assert!(!found.holds(), "{} schedules did not show the bug", found.schedules);
}
