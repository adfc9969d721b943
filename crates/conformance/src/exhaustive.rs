//! A second opinion: stateright explores every order of events among three watchers.
//!
//! The watchers are the protocol's own state machines, and all suspect the primary. A message, once
//! sent, may arrive at any later time, any number of times, or never.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::hash::Hash;

use failsim_core::{Context, Epoch, Id, Protocol, Sandbox, Set, Target, Watcher};
use stateright::{Checker, HasDiscoveries, Model, Property};

const WATCHERS: usize = 3;

/// How often each thing may happen in one behaviour, at each of the watchers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// A timer rings.
    pub timeouts: [u8; WATCHERS],
    /// A watcher is told that it suspects the primary.
    pub suspicions: [u8; WATCHERS],
    /// A watcher crashes and restarts.
    pub restarts: [u8; WATCHERS],
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct State<P, M> {
    watchers: Vec<P>,
    /// Receiver, sender and message.
    sent: BTreeSet<(Watcher, Watcher, M)>,
    wins: BTreeSet<(Epoch, Watcher)>,
    left: Bounds,
}

#[derive(Clone, Debug, PartialEq)]
enum Action<M> {
    Deliver(Watcher, M),
    Ring,
    Suspect,
    Restart,
}

/// Says whether a message can still matter to this receiver in this state.
type Filter<P> = fn(Watcher, &P, &<P as Protocol>::Message) -> bool;

struct Cluster<P: Protocol>(P, Bounds, Filter<P>);

impl<P: Protocol<Message: Ord + 'static>> State<P, P::Message> {
    fn call(&mut self, me: Watcher, handler: impl FnOnce(&mut P, &mut Context<P::Message>)) {
        thread_local!(static SANDBOX: RefCell<Option<Box<dyn std::any::Any>>> = const { RefCell::new(None) });
        let effects = SANDBOX.with_borrow_mut(|sandbox| {
            let sandbox =
                sandbox.get_or_insert_with(|| Box::new(Sandbox::<P::Message>::new(WATCHERS)));
            let sandbox: &mut Sandbox<P::Message> =
                sandbox.downcast_mut().expect("a thread checks one protocol");
            sandbox.call(me, |cx| handler(&mut self.watchers[me], cx))
        });
        self.sent.extend(effects.sent.into_iter().map(|(to, message)| (to, me, message)));
        self.wins.extend(effects.won.map(|epoch| (epoch, me)));
    }
}

impl<P: Protocol<Message: Ord + 'static> + PartialEq> Model for Cluster<P> {
    type State = State<P, P::Message>;
    type Action = (Watcher, Action<P::Message>);

    fn init_states(&self) -> Vec<Self::State> {
        let (watchers, left) = (vec![self.0.clone(); WATCHERS], self.1);
        let mut state = State { watchers, sent: BTreeSet::new(), wins: BTreeSet::new(), left };
        Set::first(WATCHERS).iter().for_each(|watcher| state.call(watcher, P::on_start));
        vec![state]
    }

    fn actions(&self, state: &Self::State, actions: &mut Vec<Self::Action>) {
        actions.extend(
            state
                .sent
                .iter()
                .map(|(to, from, message)| (*to, Action::Deliver(*from, message.clone()))),
        );
        let Bounds { timeouts, suspicions, restarts } = state.left;
        for (left, action) in
            [(timeouts, Action::Ring), (suspicions, Action::Suspect), (restarts, Action::Restart)]
        {
            actions.extend(
                Set::first(WATCHERS)
                    .iter()
                    .filter(|watcher: &Watcher| left[watcher.index()] > 0)
                    .map(|watcher| (watcher, action.clone())),
            );
        }
    }

    fn next_state(&self, before: &Self::State, (me, action): Self::Action) -> Option<Self::State> {
        let mut state = before.clone();
        match action {
            Action::Deliver(from, message) => {
                state.call(me, |watcher, cx| watcher.on_message(from, message, cx))
            }
            Action::Ring => {
                state.left.timeouts[me.index()] -= 1;
                state.call(me, P::on_timer);
            }
            Action::Suspect => {
                state.left.suspicions[me.index()] -= 1;
                state.call(me, |watcher, cx| watcher.on_suspicion(Target::Primary, true, cx));
            }
            Action::Restart => {
                state.left.restarts[me.index()] -= 1;
                state.watchers[me] = self.0.clone();
                state.call(me, |watcher, cx| watcher.on_restart(&before.watchers[me], cx));
            }
        }
        state.sent.retain(|(to, _, message)| self.2(*to, &state.watchers[*to], message));
        (state != *before).then_some(state)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let one_each =
            |_: &Self, state: &Self::State| state.wins.iter().is_sorted_by(|a, b| a.0 < b.0);
        vec![
            Property::always("one winner per epoch", one_each),
            Property::sometimes("someone wins", |_, state: &Self::State| !state.wins.is_empty()),
        ]
    }
}

/// Whether no behaviour within the bounds gives one epoch two winners, though some have a winner.
///
/// Stale messages multiply the states, so those that `matters` rejects are lost for good.
pub fn is_safe_within<P>(watcher: P, bounds: Bounds, matters: Filter<P>) -> bool
where
    P: Protocol<Message: Ord + Hash + Sync + 'static> + Debug + PartialEq + Hash + Sync + 'static,
{
    let explored = Cluster(watcher, bounds, matters)
        .checker()
        .finish_when(HasDiscoveries::AnyFailures)
        .spawn_dfs()
        .join();
    explored.discovery("one winner per epoch").is_none()
        && explored.discovery("someone wins").is_some()
}
