//! Plants a bug in a protocol, to prove that the check would find it.

use std::marker::PhantomData;

use failsim_check::{Check, Property, small_cluster};
use failsim_core::{
    About, Connection, Context, Problem, Process, Protocol, Registration, Reply, Setup, Strategy,
    Target, Time, Watcher,
};
use failsim_report::Markup;

/// A way to spoil the protocol `P` without touching its code.
#[expect(unused_variables, reason = "a bug needs only one of these")]
pub trait Bug<P: Protocol>: 'static {
    /// Changes a watcher that has just been made.
    fn after_start(watcher: &mut P) {}

    /// Changes a watcher that has just recovered from a crash.
    fn after_restart(watcher: &mut P) {}

    /// Changes a message before it is handled.
    fn misread(message: &mut P::Message) {}

    /// Handles a message in the protocol's place.
    fn on_message(
        watcher: &mut P,
        from: Watcher,
        message: P::Message,
        cx: &mut Context<P::Message>,
    ) {
        watcher.on_message(from, message, cx);
    }

    /// Handles the timer in the protocol's place.
    fn on_timer(watcher: &mut P, cx: &mut Context<P::Message>) {
        watcher.on_timer(cx);
    }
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

#[deny(clippy::missing_trait_methods, reason = "a default would hide what the protocol does")]
impl<P: Protocol, B: Bug<P>> Protocol for Buggy<P, B> {
    type Message = P::Message;

    const LEADS_TAKEOVER: bool = P::LEADS_TAKEOVER;

    fn is_routine(message: &P::Message) -> bool {
        P::is_routine(message)
    }

    fn on_start(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_start(cx);
    }

    fn on_restart(&mut self, before: &Self, cx: &mut Context<P::Message>) {
        self.0.on_restart(&before.0, cx);
        B::after_restart(&mut self.0);
    }

    fn on_message(&mut self, from: Watcher, mut message: P::Message, cx: &mut Context<P::Message>) {
        B::misread(&mut message);
        B::on_message(&mut self.0, from, message, cx);
    }

    fn on_timer(&mut self, cx: &mut Context<P::Message>) {
        B::on_timer(&mut self.0, cx);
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

    fn delay_bound(&self) -> Time {
        self.0.delay_bound()
    }

    fn exact_period(&self) -> Option<Time> {
        self.0.exact_period()
    }

    fn on_rested(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_rested(cx);
    }

    fn on_reply(&mut self, from: Process, reply: Reply, cx: &mut Context<P::Message>) {
        self.0.on_reply(from, reply, cx);
    }

    fn on_reset(&mut self, connection: Connection, cx: &mut Context<P::Message>) {
        self.0.on_reset(connection, cx);
    }

    fn on_order(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_order(cx);
    }
}

/// The usual check of the protocol `P`, with the bug `B` planted in it.
pub fn check_with<P: Protocol + Strategy + Clone + Sync, B: Bug<P>>() -> Check {
    let given = vec![const { &Registration::protocol::<Buggy<P, B>>() }];
    Check { given, ..Check::new(small_cluster()) }
}

/// Asserts that a check with the usual faults and budget finds agreement broken by the bug `B`.
pub fn assert_caught<P: Protocol + Strategy + Clone + Sync, B: Bug<P>>() {
    let check = Check { properties: vec![Property::Agreement], ..check_with::<P, B>() };
    let found = check.search(|_| {}).unwrap_or_else(|error| panic!("{error}"));
    assert!(found.breach().is_some(), "{}", found.page("").render(Markup::Text));
}
