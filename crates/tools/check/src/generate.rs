//! Draws a schedule of faults.
//!
//! Each schedule uses only some kinds of fault, each at its own intensity and time scale. Faults of
//! every kind at once would mostly mask one another.

use failsim_cluster::{ClientKind, ClientSettings, ClusterPlan, keys};
use failsim_core::{Distribution, Family, Probability, Rng, Scenario, Time};

use crate::check::Check;
use crate::fault::{Fault, FaultChoice, Scope, Victim};
use crate::schedule::Schedule;

/// Faults begin within this many times the detection time of the scenario.
const DETECTIONS: i64 = 8;
/// Time for clients to follow and replicas to catch up, on top of the strategies' own bound.
const SLACK: Time = Time::secs(10);

const MILLISECOND: Time = Time::millis(1);

/// How the faults of a schedule are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// Faults of any kind come and go, anywhere.
    Mixed,
    /// One election follows another, over links between the watchers that are bad throughout.
    BadLinks,
}

struct Generator {
    rng: Rng,
    watchers: usize,
    nodes: usize,
    stores: usize,
    length: Time,
    max_drift: f64,
}

/// How long recovery may take once the faults are over.
pub(crate) fn recovery_time(scenario: &Scenario) -> Time {
    // A full copy may be under way and have to start again. The slack covers parts of a second.
    let slow_parts = ClusterPlan::of(scenario).map_or(Time::ZERO, |plan| {
        let refresh = plan.clients.iter().map(|client| client.refresh).max();
        let slow_kinds = [ClientKind::Library, ClientKind::Balanced, ClientKind::HostList];
        let slow = plan.clients.iter().filter(|client| slow_kinds.contains(&client.kind));
        let hang = slow.map(ClientSettings::longest_hang).max();
        (plan.copy_time + plan.load_time.high() * 2) * 2
            + refresh.unwrap_or_default()
            + hang.unwrap_or_default()
    });
    scenario.recovery_bound() + SLACK + slow_parts.floor(Time::secs(1))
}

/// The time within which faults begin.
pub(crate) fn window(scenario: &Scenario) -> Time {
    let length = match scenario.strategy(Family::Elector).about.ignores_detector {
        true => scenario.recovery_bound() * 2,
        false => scenario.detection_time() * DETECTIONS,
    };
    length.min(Time::YEAR).ceil(Time::secs(1))
}

pub(crate) fn pick<T: Copy>(choices: &[T], rng: &mut Rng) -> Option<T> {
    choices.get(rng.below(choices.len() as u64) as usize).copied()
}

/// Whole milliseconds from `least` to `most`, with each doubling about as likely as the next. Some
/// draws are then near an elector's timers, whatever those are.
pub(crate) fn any_scale(least: Time, most: Time, rng: &mut Rng) -> Time {
    let doublings = (most.as_micros() / least.as_micros().max(1)).max(2).ilog2();
    let low = most / (2 << rng.below(doublings.into()));
    (low + rng.within(low)).ceil(MILLISECOND).max(MILLISECOND)
}

pub(crate) fn draw(seed: u64, style: Style, scenario: &Scenario, check: &Check) -> Schedule {
    let (mut rng, census) = (Rng::new(seed), scenario.layout().census());
    // Small clusters leave the least room for error, so they come up most.
    let may_vary = check.may_vary_cluster && !scenario.strategy(Family::Elector).about.supervises;
    let watchers = if may_vary && !check.document.states(keys::WATCHERS.path()) {
        [3, 3, 3, 4, 5][rng.below(5) as usize]
    } else {
        census.watchers
    };
    let (length, max_drift) = (window(scenario), check.max_drift);
    let mut generator =
        Generator { rng, watchers, nodes: census.nodes, stores: census.stores, length, max_drift };
    let mut faults = generator.primary_fault(style, &check.kinds);
    for &kind in &check.kinds {
        faults.extend(match style {
            Style::Mixed if generator.one_in(2) => generator.series(kind),
            Style::Mixed => Vec::new(),
            Style::BadLinks => generator.bad_links(kind),
        });
    }
    faults.sort_by_key(|fault| fault.at);
    Schedule {
        seed,
        watchers,
        replicas: census.nodes - 1,
        doubles_datagrams: check.kinds.contains(&FaultChoice::Lossy) && generator.rng.below(2) == 0,
        faults,
        recovery_time: recovery_time(scenario),
        cutoff: Time::NEVER,
    }
}

impl Generator {
    /// A fault of the primary, so that there is something to elect for. Sometimes the replicas
    /// share it, and then one election follows another until it ends.
    fn primary_fault(&mut self, style: Style, kinds: &[FaultChoice]) -> Vec<Fault> {
        use FaultChoice::*;
        let is_repeated = style == Style::BadLinks && kinds.contains(&Pause) && !self.one_in(8);
        if is_repeated {
            return vec![self.throughout(Pause, (1..=self.nodes).map(Victim::Node).collect())];
        }
        let stops: Vec<_> = kinds
            .iter()
            .filter(|kind| matches!(kind, Crash | Restart | PowerOff | Pause | Partition))
            .collect();
        let Some(&&kind) = stops.get(self.rng.below(stops.len() as u64) as usize) else {
            return Vec::new();
        };
        let takes_all = !matches!(kind, Crash | Partition) && self.rng.below(2) == 0;
        let victims = if takes_all {
            (1..=self.nodes).map(Victim::Node).collect()
        } else {
            vec![Victim::Primary]
        };
        let (at, lasts) =
            (self.up_to(self.length / 8), self.length / 2 + self.up_to(self.length / 2));
        vec![Fault::new(kind, victims, at, lasts)]
    }

    /// The faults of one kind in a schedule of [`Style::BadLinks`].
    fn bad_links(&mut self, kind: FaultChoice) -> Vec<Fault> {
        use FaultChoice::*;
        let watchers: Vec<_> = (1..=self.watchers).map(Victim::Watcher).collect();
        let on_all = Fault { scope: Scope::Between, ..self.throughout(kind, watchers.clone()) };
        let mut faults = Vec::new();
        match kind {
            Slow | Lossy | Cut | Partition if self.watchers < 2 => {}
            Slow => {
                faults
                    .extend((!self.one_in(6)).then(|| Fault { latency: self.latency(), ..on_all }));
                for _ in 0..self.rng.below(3) {
                    faults.push(Fault { latency: self.latency(), ..self.on_one_link(kind) });
                }
            }
            Lossy if self.one_in(2) => {
                faults.push(Fault {
                    loss: Probability::percent(10 + 10 * self.rng.below(4) as u8),
                    ..on_all
                });
            }
            Cut | Partition if self.one_in(3) => faults.push(self.on_one_link(kind)),
            Restart | PowerOff if self.one_in(5) => {
                for _ in 0..=self.rng.below(16) {
                    let (victims, at) = (self.victims(kind, true), self.up_to(self.length));
                    faults.push(Fault::new(kind, victims, at, self.up_to(self.length / 128)));
                }
            }
            Drift if self.one_in(4) => faults = self.series(kind),
            _ => {}
        }
        faults
    }

    fn throughout(&self, kind: FaultChoice, victims: Vec<Victim>) -> Fault {
        Fault::new(kind, victims, Time::ZERO, self.length)
    }

    fn on_one_link(&mut self, kind: FaultChoice) -> Fault {
        let count = self.watchers as u64;
        let from = self.rng.below(count);
        let ends = [from, (from + 1 + self.rng.below(count - 1)) % count];
        let victims = ends.map(|index| Victim::Watcher(index as usize + 1)).into();
        let is_one_way = kind == FaultChoice::Cut || kind == FaultChoice::Slow && self.one_in(2);
        let scope = if is_one_way { Scope::OneWay } else { Scope::Between };
        Fault { scope, ..self.throughout(kind, victims) }
    }

    /// Delays that vary enough for messages to overtake one another, and to outlast timers.
    fn latency(&mut self) -> Distribution {
        let scale = any_scale(self.length / 128, self.length / 8, &mut self.rng);
        match self.rng.below(3) {
            0 => Distribution::Uniform { low: MILLISECOND, width: scale },
            1 => Distribution::Exponential { mean: (scale / 2).ceil(MILLISECOND) },
            _ => Distribution::Lognormal { median: (scale / 8).ceil(MILLISECOND), sigma: 1.8 },
        }
    }

    /// Clocks do most harm at their limit, with the nodes' erring one way and the watchers' the other.
    fn opposed_clocks(&mut self) -> Vec<Fault> {
        let drift = if self.one_in(2) { self.max_drift } else { -self.max_drift };
        let nodes = (1..=self.nodes).map(Victim::Node).collect();
        let watchers = (1..=self.watchers).map(Victim::Watcher).collect();
        let fault =
            |(victims, drift)| Fault { drift, ..self.throughout(FaultChoice::Drift, victims) };
        [(nodes, -drift), (watchers, drift)].map(fault).into()
    }

    fn one_in(&mut self, count: u64) -> bool {
        self.rng.below(count) == 0
    }

    fn series(&mut self, kind: FaultChoice) -> Vec<Fault> {
        let drifts = kind == FaultChoice::Drift;
        if drifts && self.one_in(2) {
            return self.opposed_clocks();
        }
        // Brief faults come in numbers, since each must hit a narrow window to matter. Drift needs time.
        let scale = if drifts { 0 } else { self.rng.below(4) as u32 };
        let longest = self.length / 6i64.pow(scale);
        let count = match kind {
            FaultChoice::Crash | FaultChoice::ManualFailover => 2,
            FaultChoice::Restart => 4 << (2 * scale),
            _ => 2 << scale,
        };
        let spares_nodes = self.rng.below(2) == 0 || scale > 1;
        let latency =
            Distribution::Uniform { low: MILLISECOND, width: self.up_to(self.length / 16) };
        let fault = |generator: &mut Generator| {
            let victims = generator.victims(kind, spares_nodes);
            let (at, lasts) = (generator.up_to(generator.length), generator.up_to(longest));
            let is_fast = drifts.then(|| generator.one_in(2));
            let drift =
                is_fast.map_or(0.0, |fast| if fast { 1.0 } else { -1.0 }) * generator.max_drift;
            Fault { latency, drift, ..Fault::new(kind, victims, at, lasts) }
        };
        (0..=self.rng.below(count)).map(|_| fault(self)).collect()
    }

    fn victims(&mut self, kind: FaultChoice, spares_nodes: bool) -> Vec<Victim> {
        let spares_nodes = spares_nodes || kind == FaultChoice::ManualFailover;
        let count = match kind {
            FaultChoice::Cut => 2,
            FaultChoice::Partition
            | FaultChoice::Slow
            | FaultChoice::Lossy
            | FaultChoice::Drift => 1 + self.rng.below(3),
            _ => 1,
        };
        let mut victims = Vec::new();
        for _ in 0..count {
            let stores = if kind == FaultChoice::ManualFailover { 0 } else { self.stores };
            let voters = self.watchers + stores;
            let number =
                self.rng.below((voters + if spares_nodes { 0 } else { self.nodes + 1 }) as u64)
                    as usize;
            let victim = match number.checked_sub(voters) {
                None if number >= self.watchers => Victim::Store(number - self.watchers + 1),
                None => Victim::Watcher(number + 1),
                Some(0) => Victim::Primary,
                Some(node) => Victim::Node(node),
            };
            if kind == FaultChoice::Cut || !victims.contains(&victim) {
                victims.push(victim);
            }
        }
        victims
    }

    /// Whole milliseconds, and at least one, so that a counterexample reads well.
    fn up_to(&mut self, limit: Time) -> Time {
        self.rng.within(limit).floor(MILLISECOND) + MILLISECOND
    }
}
