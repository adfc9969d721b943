//! Leases (Gray and Cheriton, 1989): a primary that is cut off stops writing before another starts.
//!
//! A primary acknowledges writes only while a majority of watchers has granted it the lease. To grant
//! it, a watcher asks what the primary's clock reads, and sends that reading back with the lease's length
//! added. The primary can thus tell by its own clock when the lease ends, however late the grant arrives.
//!
//! A watcher grants to one node at a time. Before it turns to another, it waits until its last grant must
//! have ended even if the old primary's clock is slow and its own is fast. Two majorities share a
//! watcher, so two nodes never hold the lease at once.
//!
//! The election is a plain vote, one for each watcher and epoch. It needs no clock to be safe.

mod election;
mod grantor;

use failsim_core::{
    About, Assumption, Context, Invariant, Node, Problem, Promise, Protocol, Registration, Setup,
    Strategy, Target, Time, Timer, Watcher, ensure, timeout,
};
use schemars::JsonSchema;
use serde::Deserialize;

use election::{Election, Message};
use grantor::Grantor;

inventory::submit!(Registration::protocol::<Lease>());

const RENEWAL: Timer = Timer(0);

#[derive(Clone)]
struct Lease {
    election: Election,
    grantor: Grantor,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// How long a grant lasts by the primary's clock. It is renewed four times as often. By default
    /// four round trips, and at least 2s.
    lease: Option<Time>,
    /// The most that any clock may run fast or slow, as a fraction. Watchers wait longer to allow for it.
    max_drift: f64,
    /// The longest random wait before a watcher stands. By default two round trips, at least 100ms.
    stagger: Option<Time>,
    /// How long a winner may promote, and how long all wait for it. By default twenty round trips, at
    /// least 1s, plus the standby's load time.
    promotion_timeout: Option<Time>,
}

impl Default for Options {
    fn default() -> Self {
        Options { lease: None, max_drift: 0.1, stagger: None, promotion_timeout: None }
    }
}

impl Options {
    fn length(&self, setup: &Setup) -> Time {
        self.lease.unwrap_or((setup.round_trip * 4).max(Time::secs(2))).min(Time::LIMIT)
    }
}

impl Strategy for Lease {
    const ABOUT: About = About {
        assumes: &[Assumption::BoundedDrift],
        promises: &[Promise::Agreement, Promise::OnePrimary, Promise::Recovery],
        steps: &[("grant", "begins to grant the lease to its primary")],
        ..About::new("lease", "A vote, and a primary that stops writing when its lease runs out")
    };
    type Options = Options;

    fn new(options: Options, setup: &Setup) -> Result<Self, Problem> {
        let length = options.length(setup);
        ensure(length >= Time::millis(4), "lease", "must be at least 4ms")?;
        ensure(
            (0.0..=0.9).contains(&options.max_drift),
            "max_drift",
            "must be from 0 to 0.9, such as 0.01 for 1%",
        )?;
        let stagger = timeout("stagger", options.stagger, setup.answer_timeout())?;
        Ok(Lease {
            election: Election::new(
                stagger,
                setup.promotion_timeout(options.promotion_timeout)?,
                setup.sync_time,
            ),
            grantor: Grantor::new(length, options.max_drift),
        })
    }

    fn warning(options: Options, setup: &Setup) -> Option<String> {
        let (length, round_trip) = (options.length(setup), setup.round_trip);
        let spare = length - Grantor::new(length, options.max_drift).period();
        (setup.nodes > 0 && round_trip >= spare).then(|| {
            format!(
                "No primary can be sure to keep a lease of {length}, whoever wins: each renewal \
                 must arrive within {spare}, and takes a round trip of up to {round_trip}. \
                 Raise elector.lease."
            )
        })
    }
}

impl Protocol for Lease {
    type Message = Message;

    fn invariants() -> Vec<Invariant<Self>> {
        vec![Invariant::sometimes("lease-changes-hands", |states| {
            states
                .alive()
                .any(|watcher: &Lease| watcher.grantor.holder.is_some_and(|node| node != Node(0)))
        })]
    }

    fn on_start(&mut self, cx: &mut Context<Message>) {
        self.grantor.start(cx);
        let phase = cx.rng().within(self.grantor.period());
        if !cx.nodes().is_empty() {
            cx.start_timer(RENEWAL, phase);
        }
    }

    fn on_restart(&mut self, before: &Self, cx: &mut Context<Message>) {
        self.election.recover(&before.election, cx);
        self.grantor.restart(cx);
        self.renew(cx);
    }

    fn on_named_timer(&mut self, _: Timer, cx: &mut Context<Message>) {
        self.renew(cx);
    }

    fn on_clock(&mut self, node: Node, reading: Time, cx: &mut Context<Message>) {
        self.grantor.grant(node, reading, cx);
    }

    fn on_suspicion(&mut self, _: Target, suspected: bool, cx: &mut Context<Message>) {
        self.election.on_suspicion(suspected, cx);
        // There may be a new primary, which should not wait for the next renewal.
        if !suspected {
            self.renew(cx);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Message>) {
        self.election.stand(cx);
    }

    fn on_synced(&mut self, cx: &mut Context<Message>) {
        self.election.send_synced_vote(cx);
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context<Message>) {
        self.election.on_message(from, message, cx);
    }

    fn primary_lease(&self) -> Option<Time> {
        Some(self.grantor.length)
    }

    fn drift_bound(&self) -> f64 {
        self.grantor.max_drift
    }

    fn at_rest(&self, _: Time) -> Option<Time> {
        self.election.is_idle().then_some(self.grantor.wait() + self.grantor.period())
    }

    fn exact_period(&self) -> Option<Time> {
        Some(self.grantor.period())
    }

    fn recovery_bound(&self) -> Time {
        self.election.recovery_bound() + self.grantor.wait() * 2
    }
}

impl Lease {
    fn renew(&self, cx: &mut Context<Message>) {
        if !cx.nodes().is_empty() {
            let wait = self.grantor.ask_for_clock(cx);
            cx.start_timer(RENEWAL, wait);
        }
    }
}

#[cfg(test)]
mod tests;
