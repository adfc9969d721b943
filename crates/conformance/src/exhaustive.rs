//! A second opinion: stateright explores every order of events among three watchers.
//!
//! The watchers are the protocol's own state machines, and all suspect the primary. A message, once
//! sent, may arrive at any later time, any number of times, or never.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::sync::atomic::{AtomicBool, Ordering};

use failsim_core::{
    Context, Epoch, Id, Invariant, InvariantKind, Protocol, Sandbox, Set, States, Target, Timer,
    Watcher,
};
use stateright::{Checker, HasDiscoveries, Model, Property};

const WATCHERS: usize = 3;
const NOTHING_BREAKS: &str = "nothing breaks";
const SOMEONE_WINS: &str = "someone wins";

/// A protocol whose states and messages stateright can compare. Any that has these traits is one.
pub trait Explorable:
    Protocol<Message: Ord + Hash + Sync + 'static> + Clone + Debug + PartialEq + Hash + Sync + 'static
{
}

impl<P> Explorable for P where
    P: Protocol<Message: Ord + Hash + Sync + 'static>
        + Clone
        + Debug
        + PartialEq
        + Hash
        + Sync
        + 'static
{
}

/// How often each thing may happen in one behaviour, at each of the watchers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// A timer rings: the main one, or a named one that has been started, even if it was stopped since.
    pub timeouts: [u8; WATCHERS],
    /// A watcher is told that it suspects the primary.
    pub suspicions: [u8; WATCHERS],
    /// A watcher crashes and restarts. It loses no power, so its disk keeps what was not synced.
    pub restarts: [u8; WATCHERS],
}

/// What an exploration found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exploration {
    /// Nothing breaks within the bounds, and some behaviour has a winner.
    Safe {
        /// How many states there are.
        states: usize,
        /// The invariants that must hold sometimes, and do in none of them.
        unreached: Vec<&'static str>,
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
            Exploration::Safe { states, unreached } => {
                write!(f, "Safe in all {states} states.")?;
                unreached.iter().try_for_each(|name| write!(f, " None reaches {name}."))
            }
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
    timers: BTreeSet<(Watcher, Timer)>,
    /// How many syncs of each disk are under way.
    syncs: [usize; WATCHERS],
    left: Bounds,
}

#[derive(Clone, Debug, PartialEq)]
enum Action<M> {
    Deliver(Watcher, M),
    /// The main timer, or a named one.
    Ring(Option<Timer>),
    Sync,
    Suspect,
    Restart,
}

/// Says whether a message can still matter to this receiver in this state.
type Filter<P> = fn(Watcher, &P, &<P as Protocol>::Message) -> bool;

struct Cluster<P: Protocol> {
    fresh: [P; WATCHERS],
    bounds: Bounds,
    matters: Filter<P>,
    /// Each with whether some state has met it.
    invariants: Vec<(Invariant<P>, AtomicBool)>,
}

impl<P: Explorable> State<P, P::Message> {
    fn call(&mut self, me: Watcher, handler: impl FnOnce(&mut P, &mut Context<P::Message>)) {
        thread_local!(static SANDBOX: RefCell<Option<Box<dyn std::any::Any>>> = const { RefCell::new(None) });
        let effects = SANDBOX.with_borrow_mut(|sandbox| {
            sandbox.take_if(|sandbox| !sandbox.is::<Sandbox<P::Message>>());
            let sandbox =
                sandbox.get_or_insert_with(|| Box::new(Sandbox::<P::Message>::new(WATCHERS)));
            let sandbox: &mut Sandbox<P::Message> =
                sandbox.downcast_mut().expect("one of another type was dropped above");
            let effects = sandbox.call(me, |cx| handler(&mut self.watchers[me], cx));
            self.timers.extend(sandbox.named_timers().into_iter().map(|(timer, _)| (me, timer)));
            self.syncs[me.index()] += sandbox.syncs();
            effects
        });
        self.sent.extend(effects.sent.into_iter().map(|(to, message)| (to, me, message)));
        self.wins.extend(effects.won.map(|epoch| (epoch, me)));
    }
}

impl<P: Explorable> Model for Cluster<P> {
    type State = State<P, P::Message>;
    type Action = (Watcher, Action<P::Message>);

    fn init_states(&self) -> Vec<Self::State> {
        let (watchers, left) = (self.fresh.to_vec(), self.bounds);
        let mut state = State {
            watchers,
            sent: BTreeSet::new(),
            wins: BTreeSet::new(),
            timers: BTreeSet::new(),
            syncs: [0; WATCHERS],
            left,
        };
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
        let timers = state.timers.iter().filter(|(watcher, _)| timeouts[watcher.index()] > 0);
        actions.extend(timers.map(|&(watcher, timer)| (watcher, Action::Ring(Some(timer)))));
        let syncing = (0..WATCHERS).filter(|&index| state.syncs[index] > 0);
        actions.extend(syncing.map(|index| (Watcher::from_index(index), Action::Sync)));
        for (left, action) in [
            (timeouts, Action::Ring(None)),
            (suspicions, Action::Suspect),
            (restarts, Action::Restart),
        ] {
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
            Action::Ring(None) => {
                state.left.timeouts[me.index()] -= 1;
                state.call(me, P::on_timer);
            }
            Action::Ring(Some(timer)) => {
                state.left.timeouts[me.index()] -= 1;
                state.timers.remove(&(me, timer));
                state.call(me, |watcher, cx| watcher.on_named_timer(timer, cx));
            }
            Action::Sync => {
                state.syncs[me.index()] -= 1;
                state.call(me, P::on_synced);
            }
            Action::Suspect => {
                state.left.suspicions[me.index()] -= 1;
                state.call(me, |watcher, cx| watcher.on_suspicion(Target::Primary, true, cx));
            }
            Action::Restart => {
                state.left.restarts[me.index()] -= 1;
                state.timers.retain(|(watcher, _)| *watcher != me);
                state.syncs[me.index()] = 0;
                state.watchers[me] = self.fresh[me.index()].clone();
                state.call(me, |watcher, cx| watcher.on_restart(&before.watchers[me], cx));
            }
        }
        state.sent.retain(|(to, _, message)| (self.matters)(*to, &state.watchers[*to], message));
        (state != *before).then_some(state)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always(NOTHING_BREAKS, |cluster: &Self, state| {
                cluster.judge(state).is_none()
            }),
            Property::sometimes(SOMEONE_WINS, |_, state: &Self::State| !state.wins.is_empty()),
        ]
    }
}

type Steps<M> = Vec<(Watcher, Action<M>)>;

impl<P: Explorable> Cluster<P> {
    /// The property that a state breaks, if any. Also notes what it reaches.
    fn judge(&self, state: &State<P, P::Message>) -> Option<&'static str> {
        if !state.wins.iter().is_sorted_by(|a, b| a.0 < b.0) {
            return Some("agreement");
        }
        let states = States::new(&state.watchers, Set::first(WATCHERS));
        self.invariants.iter().find_map(|(invariant, is_met)| {
            let holds = (invariant.holds)(&states);
            is_met.fetch_or(holds, Ordering::Relaxed);
            (!holds && invariant.kind == InvariantKind::Always).then_some(invariant.name)
        })
    }

    /// The property that some steps end by breaking.
    fn broken_by(&self, steps: &Steps<P::Message>) -> Option<&'static str> {
        self.judge(self.follow(steps)?.last()?)
    }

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
    fn shorten(&self, mut steps: Steps<P::Message>, property: &str) -> Steps<P::Message> {
        let breaks = |steps: &Steps<P::Message>| self.broken_by(steps) == Some(property);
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
                Action::Ring(None) => "times out".into(),
                Action::Ring(Some(timer)) => format!("times out on {timer:?}"),
                Action::Sync => "has synced its disk".into(),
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

/// Explores every behaviour of three `watchers` within the bounds, for an epoch with two winners
/// or a state that breaks one of their invariants.
///
/// Stale messages multiply the states, so those that `matters` rejects are lost for good.
pub fn explore<P: Explorable>(
    watchers: [P; WATCHERS],
    bounds: Bounds,
    matters: Filter<P>,
) -> Exploration {
    let invariants = P::invariants().into_iter().map(|own| (own, AtomicBool::new(false))).collect();
    let explored = Cluster { fresh: watchers, bounds, matters, invariants }
        .checker()
        .finish_when(HasDiscoveries::AnyFailures)
        .spawn_dfs()
        .join();
    let (cluster, mut discoveries) = (explored.model(), explored.discoveries());
    if let Some(steps) = discoveries.remove(NOTHING_BREAKS).map(|path| path.into_actions()) {
        let property = cluster.broken_by(&steps).expect("stateright has just followed these steps");
        let trace = cluster.describe(&cluster.shorten(steps, property));
        return Exploration::Unsafe { property, trace };
    }
    if !discoveries.contains_key(SOMEONE_WINS) {
        return Exploration::NobodyWon;
    }
    let unmet = cluster.invariants.iter().filter(|(_, is_met)| !is_met.load(Ordering::Relaxed));
    let unreached = unmet.map(|(invariant, _)| invariant.name).collect();
    Exploration::Safe { states: explored.unique_state_count(), unreached }
}

/// Whether [`explore`] finds three copies of `watcher` safe.
pub fn is_safe_within<P: Explorable>(watcher: P, bounds: Bounds, matters: Filter<P>) -> bool {
    let watchers = std::array::from_fn(|_| watcher.clone());
    matches!(explore(watchers, bounds, matters), Exploration::Safe { .. })
}
