//! A second opinion: stateright explores every order of events among three watchers.
//!
//! The watchers are the protocol's own state machines, and all suspect the primary. A message, once
//! sent, may arrive at any later time, any number of times, or never.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::hash::Hash;

use failsim_core::{Context, Epoch, Id, Protocol, Sandbox, Set, Target, Watcher};
use stateright::{Checker, HasDiscoveries, Model, Property};

const WATCHERS: usize = 3;
const SOMEONE_WINS: &str = "someone wins";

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

/// What an exploration found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exploration {
    /// Nothing breaks within the bounds, and some behaviour has a winner.
    Safe {
        /// How many states there are.
        states: usize,
    },
    /// Nothing breaks, but no behaviour has a winner either, so the bounds are too tight to tell.
    NobodyWon,
    /// Some behaviour breaks a property.
    Unsafe {
        /// Its name.
        property: &'static str,
        /// The steps that lead there, in words. No single one can be left out.
        trace: Vec<String>,
    },
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exploration::Safe { states } => write!(f, "Safe in all {states} states."),
            Exploration::NobodyWon => write!(f, "No verdict: nobody won within the bounds."),
            Exploration::Unsafe { property, trace } => {
                write!(f, "Unsafe: {property} is broken by these steps.\n{}", trace.join("\n"))
            }
        }
    }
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

struct Cluster<P: Protocol> {
    fresh: [P; WATCHERS],
    bounds: Bounds,
    matters: Filter<P>,
}

impl<P: Protocol<Message: Ord + 'static> + Clone> State<P, P::Message> {
    fn call(&mut self, me: Watcher, handler: impl FnOnce(&mut P, &mut Context<P::Message>)) {
        thread_local!(static SANDBOX: RefCell<Option<Box<dyn std::any::Any>>> = const { RefCell::new(None) });
        let effects = SANDBOX.with_borrow_mut(|sandbox| {
            sandbox.take_if(|sandbox| !sandbox.is::<Sandbox<P::Message>>());
            let sandbox =
                sandbox.get_or_insert_with(|| Box::new(Sandbox::<P::Message>::new(WATCHERS)));
            let sandbox: &mut Sandbox<P::Message> =
                sandbox.downcast_mut().expect("one of another type was dropped above");
            sandbox.call(me, |cx| handler(&mut self.watchers[me], cx))
        });
        self.sent.extend(effects.sent.into_iter().map(|(to, message)| (to, me, message)));
        self.wins.extend(effects.won.map(|epoch| (epoch, me)));
    }
}

impl<P: Protocol<Message: Ord + 'static> + Clone + PartialEq> Model for Cluster<P> {
    type State = State<P, P::Message>;
    type Action = (Watcher, Action<P::Message>);

    fn init_states(&self) -> Vec<Self::State> {
        let (watchers, left) = (self.fresh.to_vec(), self.bounds);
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
                state.watchers[me] = self.fresh[me.index()].clone();
                state.call(me, |watcher, cx| watcher.on_restart(&before.watchers[me], cx));
            }
        }
        state.sent.retain(|(to, _, message)| (self.matters)(*to, &state.watchers[*to], message));
        (state != *before).then_some(state)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let one_each =
            |_: &Self, state: &Self::State| state.wins.iter().is_sorted_by(|a, b| a.0 < b.0);
        vec![
            Property::always("one winner per epoch", one_each),
            Property::sometimes(SOMEONE_WINS, |_, state: &Self::State| !state.wins.is_empty()),
        ]
    }
}

type Steps<M> = Vec<(Watcher, Action<M>)>;

impl<P: Protocol<Message: Ord + 'static> + Clone + PartialEq> Cluster<P> {
    /// The states that some steps lead through, from the first, if each step is possible.
    fn follow(&self, steps: &Steps<P::Message>) -> Option<Vec<State<P, P::Message>>> {
        let mut states = self.init_states();
        for step in steps {
            let (state, mut possible) = (states.last()?, Vec::new());
            self.actions(state, &mut possible);
            let next = self.next_state(state, possible.into_iter().find(|other| other == step)?)?;
            states.push(next);
        }
        Some(states)
    }

    /// Leaves out steps for as long as the rest still break the property.
    fn shorten(
        &self,
        mut steps: Steps<P::Message>,
        property: &Property<Self>,
    ) -> Steps<P::Message> {
        let breaks = |steps: &Steps<P::Message>| {
            let last = self.follow(steps).and_then(|mut states| states.pop());
            last.is_some_and(|state| !(property.condition)(self, &state))
        };
        let without = |steps: &Steps<P::Message>, index: usize| {
            [&steps[..index], &steps[index + 1..]].concat()
        };
        while let Some(shorter) = (0..steps.len()).rev().map(|i| without(&steps, i)).find(breaks) {
            steps = shorter;
        }
        steps
    }

    fn describe(&self, steps: &Steps<P::Message>) -> Vec<String> {
        let states = self.follow(steps).unwrap_or_default();
        let lines = steps.iter().zip(states.windows(2)).map(|((me, action), states)| {
            let what = match action {
                Action::Deliver(from, message) => format!("reads {message:?} from {from}"),
                Action::Ring => "times out".into(),
                Action::Suspect => "suspects the primary".into(),
                Action::Restart => "restarts".into(),
            };
            let won = states[1].wins.difference(&states[0].wins).next();
            let won = won.map(|(epoch, _)| format!(", and wins epoch {epoch}"));
            format!("{me} {what}{}", won.unwrap_or_default())
        });
        lines.collect()
    }
}

/// Explores every behaviour of three `watchers` within the bounds, for an epoch with two winners.
///
/// Stale messages multiply the states, so those that `matters` rejects are lost for good.
pub fn explore<P>(watchers: [P; WATCHERS], bounds: Bounds, matters: Filter<P>) -> Exploration
where
    P: Protocol<Message: Ord + Hash + Sync + 'static>
        + Clone
        + Debug
        + PartialEq
        + Hash
        + Sync
        + 'static,
{
    let explored = Cluster { fresh: watchers, bounds, matters }
        .checker()
        .finish_when(HasDiscoveries::AnyFailures)
        .spawn_dfs()
        .join();
    let (cluster, mut discoveries) = (explored.model(), explored.discoveries());
    let has_winner = discoveries.remove(SOMEONE_WINS).is_some();
    for property in cluster.properties() {
        if let Some(path) = discoveries.remove(property.name) {
            let trace = cluster.describe(&cluster.shorten(path.into_actions(), &property));
            return Exploration::Unsafe { property: property.name, trace };
        }
    }
    match has_winner {
        true => Exploration::Safe { states: explored.unique_state_count() },
        false => Exploration::NobodyWon,
    }
}

/// Whether [`explore`] finds three copies of `watcher` safe.
pub fn is_safe_within<P>(watcher: P, bounds: Bounds, matters: Filter<P>) -> bool
where
    P: Protocol<Message: Ord + Hash + Sync + 'static>
        + Clone
        + Debug
        + PartialEq
        + Hash
        + Sync
        + 'static,
{
    let watchers = std::array::from_fn(|_| watcher.clone());
    matches!(explore(watchers, bounds, matters), Exploration::Safe { .. })
}
