//! Plants a bug in a protocol, to prove that the check would find it.

use std::marker::PhantomData;

use failsim_check::{Check, DEFAULT_SCHEDULES, Property, catch_panic, small_cluster};
use failsim_core::{
    About, Connection, Context, Id, Invariant, InvariantKind, Node, NodeReport, Problem, Process,
    Promise, Protocol, Registration, Reply, Scenario, Set, Setup, States, StoreContext,
    StoreProtocol, Strategy, Target, Time, Timer, Wait, Watcher,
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

impl<P: Protocol + Strategy + Clone + Sync, B: Bug<P>> Strategy for Buggy<P, B> {
    const ABOUT: About = P::ABOUT;
    type Options = P::Options;

    fn new(options: P::Options, setup: &Setup) -> Result<Self, Problem> {
        let mut watcher = P::new(options, setup)?;
        B::after_start(&mut watcher);
        Ok(Buggy(watcher, PhantomData))
    }

    fn warning(options: P::Options, setup: &Setup) -> Option<String> {
        P::warning(options, setup)
    }
}

impl<P: Protocol + Clone, B> Buggy<P, B> {
    fn holds<const INDEX: usize>(states: &States<Self>) -> bool {
        let (all, watchers) = (states.all(), Set::<Watcher>::first(states.all().len()));
        let is_alive = |watcher: &Watcher| {
            states.alive().any(|state| std::ptr::eq(state, &all[watcher.index()]))
        };
        let bare: Vec<_> = all.iter().map(|state| state.0.clone()).collect();
        (P::invariants()[INDEX].holds)(&States::new(
            &bare,
            watchers.iter().filter(is_alive).collect(),
        ))
    }
}

#[deny(clippy::missing_trait_methods, reason = "a default would hide what the protocol does")]
impl<P: Protocol + Clone, B: Bug<P>> Protocol for Buggy<P, B> {
    type Message = P::Message;

    const LEADS_TAKEOVER: bool = P::LEADS_TAKEOVER;

    fn is_routine(message: &P::Message) -> bool {
        P::is_routine(message)
    }

    /// An invariant is a plain function, so each needs one of its own that looks through the wrapper.
    fn invariants() -> Vec<Invariant<Self>> {
        macro_rules! judges {
            ($($index:literal)*) => { [$(Self::holds::<$index> as fn(&States<Self>) -> bool),*] };
        }
        let judges = judges!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
        let invariants = P::invariants();
        assert!(invariants.len() <= judges.len(), "a `Bug` allows {} invariants", judges.len());
        let wrap = |(Invariant { name, kind, .. }, holds)| Invariant { name, kind, holds };
        invariants.into_iter().zip(judges).map(wrap).collect()
    }

    fn on_named_timer(&mut self, timer: Timer, cx: &mut Context<P::Message>) {
        self.0.on_named_timer(timer, cx);
    }

    fn on_synced(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_synced(cx);
    }

    fn on_clock(&mut self, node: Node, reading: Time, cx: &mut Context<P::Message>) {
        self.0.on_clock(node, reading, cx);
    }

    fn drift_bound(&self) -> f64 {
        self.0.drift_bound()
    }

    fn primary_lease(&self) -> Option<Time> {
        self.0.primary_lease()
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

    fn wait(&self, now: Time, changed_at: Time) -> Option<Wait> {
        self.0.wait(now, changed_at)
    }

    fn on_waited(&mut self, length: Time, cx: &mut Context<P::Message>) {
        self.0.on_waited(length, cx);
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

    fn on_handover_order(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_handover_order(cx);
    }

    fn on_reset_order(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_reset_order(cx);
    }

    fn store<'a>(
        watchers: impl Iterator<Item = &'a Self>,
        cx: &mut StoreContext<P::Message>,
    ) -> Option<Box<dyn StoreProtocol<P::Message>>>
    where
        Self: 'a,
    {
        P::store(watchers.map(|watcher| &watcher.0), cx)
    }

    fn on_answer(&mut self, message: P::Message, cx: &mut Context<P::Message>) {
        self.0.on_answer(message, cx);
    }

    fn on_node_report(&mut self, report: NodeReport, cx: &mut Context<P::Message>) {
        self.0.on_node_report(report, cx);
    }

    fn on_node_change(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_node_change(cx);
    }

    fn on_stop_order(&mut self, cx: &mut Context<P::Message>) {
        self.0.on_stop_order(cx);
    }
}

/// The usual check of the protocol `P`, with the bug `B` planted in it. Clocks drift no more than
/// the protocol allows, or it would be caught without the bug.
pub fn check_with<P: Protocol + Strategy + Clone + Sync, B: Bug<P>>() -> Check {
    let given = vec![const { &Registration::protocol::<Buggy<P, B>>() }];
    let mut check = Check { given, ..Check::new(small_cluster()) };
    if let Ok(Ok(scenario)) = catch_panic(|| Scenario::with(&check.document, &check.given)) {
        check.max_drift = check.max_drift.min(scenario.drift_bound());
    }
    check
}

/// The schedule in which the usual search of these `properties` finds the bug `B`, and what breaks.
/// With no properties it takes the usual ones.
pub fn caught_at<P: Protocol + Strategy + Clone + Sync, B: Bug<P>>(
    properties: &[Property],
) -> Option<(u64, Property)> {
    let check = Check { properties: properties.into(), ..check_with::<P, B>() };
    let found = check.search(|_| {}).unwrap_or_else(|error| panic!("{error}"));
    assert!(found.divergence.is_none(), "{}", found.page("").render(Markup::Text));
    found.breach().map(|breach| (found.schedules, breach.property))
}

/// Asserts that a check with the usual faults and budget finds the bug `B`: by agreement, by one of
/// the protocol's invariants, or by a second primary if it promises that there is none.
pub fn assert_caught<P: Protocol + Strategy + Clone + Sync, B: Bug<P>>() {
    let mut properties = vec![Property::Agreement];
    properties
        .extend(P::ABOUT.promises.contains(&Promise::OnePrimary).then_some(Property::OnePrimary));
    let always = P::invariants().into_iter().filter(|own| own.kind == InvariantKind::Always);
    properties.extend(always.map(|own| Property::Always(own.name)));
    assert!(
        caught_at::<P, B>(&properties).is_some(),
        "{DEFAULT_SCHEDULES} schedules did not show the bug"
    );
}

/// Defines a test for each bug of a protocol, which the usual search must find by the property named.
/// Each test prints how soon. Those after `slow` run only if `FAILSIM_TEST_ALL` is set.
#[macro_export]
macro_rules! planted {
    ($protocol:ty: $($bug:ident by $property:ident),* $(; slow $($slow:ident by $by:ident),*)?) => {
        #[expect(non_snake_case, clippy::print_stdout)]
        mod caught {
            $($crate::planted!(@ $protocol, $bug, $property, true);)*
            $($($crate::planted!(@ $protocol, $slow, $by, std::env::var_os("FAILSIM_TEST_ALL").is_some());)*)?
        }
    };
    (@ $protocol:ty, $bug:ident, $property:ident, $is_due:expr) => {
        #[test]
        fn $bug() {
            use super::*;
            if $is_due {
                let alone = $crate::caught_at::<$protocol, $bug>(&[$crate::Property::$property]);
                let usual = $crate::caught_at::<$protocol, $bug>(&[]);
                println!("{}: alone {alone:?}, usually {usual:?}", stringify!($bug));
                assert!(alone.is_some() && usual.is_some());
            }
        }
    };
}
