//! Draws a schedule of faults.
//!
//! Each schedule uses only some kinds of fault, each at its own intensity and time scale. Faults of
//! every kind at once would mostly mask one another.

use failsim_cluster::{ClusterPlan, keys};
use failsim_core::{Event, Id, Journal, Rng, Scenario, Time};

use crate::check::Check;
use crate::fault::{Fault, FaultChoice, Victim};
use crate::schedule::Schedule;

/// Faults begin within this many times the detection time of the scenario.
const DETECTIONS: i64 = 8;
/// Time for clients to follow and replicas to catch up, on top of the strategies' own bound.
const SLACK: Time = Time::secs(10);

/// Two watchers that begin a failover within this time of each other are in a race.
const RACE: Time = Time::millis(60);

struct Generator {
    rng: Rng,
    watchers: usize,
    nodes: usize,
    length: Time,
}

/// How long recovery may take once the faults are over.
pub(crate) fn recovery_time(scenario: &Scenario) -> Time {
    // A full copy may be under way and have to start again. The slack covers parts of a second.
    let slow_parts = ClusterPlan::of(scenario).map_or(Time::ZERO, |plan| {
        let refresh = plan.clients.iter().map(|client| client.refresh).max();
        plan.copy_time * 2 + refresh.unwrap_or_default()
    });
    scenario.recovery_bound() + SLACK + slow_parts.floor(Time::secs(1))
}

pub(crate) fn draw(seed: u64, scenario: &Scenario, check: &Check) -> Schedule {
    let (mut rng, census) = (Rng::new(seed), scenario.layout().census());
    // Small clusters leave the least room for error, so they come up most.
    let watchers = if check.may_vary_cluster && !check.document.states(keys::WATCHERS.path()) {
        [3, 3, 3, 4, 5][rng.below(5) as usize]
    } else {
        census.watchers
    };
    let length = (scenario.detection_time() * DETECTIONS).min(Time::YEAR).ceil(Time::secs(1));
    let mut generator = Generator { rng, watchers, nodes: census.nodes, length };
    let mut faults = generator.primary_fault(&check.kinds);
    for &kind in &check.kinds {
        if generator.rng.below(2) == 0 {
            faults.extend(generator.series(kind));
        }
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

/// The same schedule with one watcher restarting in the middle of a race, if it had one.
///
/// What a restart forgets matters only in a window that blind chance seldom hits. Up to the new
/// fault the run stays the same, so the race happens again.
pub(crate) fn aim(
    schedule: &Schedule,
    journal: &Journal,
    kinds: &[FaultChoice],
) -> Option<Schedule> {
    let begun = journal.iter().filter_map(|(at, event)| match event {
        Event::Begun { watcher } => Some((*at, *watcher)),
        _ => None,
    });
    let pairs = begun.clone().zip(begun.skip(1));
    let races: Vec<_> = pairs
        .filter(|(a, b)| a.1 != b.1 && b.0 - a.0 < RACE && a.0 < schedule.healed_at())
        .collect();
    let mut rng = Rng::new(!schedule.seed);
    let &((began, first), (_, second)) = races
        .get(rng.below(races.len() as u64) as usize)
        .filter(|_| kinds.contains(&FaultChoice::Restart))?;
    let bystanders: Vec<_> = (0..schedule.watchers)
        .filter(|&index| index != first.index() && index != second.index())
        .collect();
    let victims =
        vec![Victim::Watcher(bystanders.get(rng.below(bystanders.len() as u64) as usize)? + 1)];
    let at = (began + rng.within(RACE / 4)).floor(Time::millis(1));
    let mut aimed = schedule.clone();
    aimed.faults.push(Fault {
        kind: FaultChoice::Restart,
        victims,
        at,
        lasts: Time::millis(1),
        latency: Time::ZERO,
    });
    Some(aimed)
}

impl Generator {
    /// A fault of the primary, so that there is something to elect for. Sometimes the replicas
    /// share it, and then one election follows another until it ends.
    fn primary_fault(&mut self, kinds: &[FaultChoice]) -> Vec<Fault> {
        use FaultChoice::*;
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
        vec![Fault { kind, victims, at, lasts, latency: Time::ZERO }]
    }

    fn series(&mut self, kind: FaultChoice) -> Vec<Fault> {
        // Brief faults come in numbers, since each must hit a narrow window to matter.
        let scale = self.rng.below(4) as u32;
        let longest = self.length / 6i64.pow(scale);
        let count = match kind {
            FaultChoice::Crash | FaultChoice::ManualFailover => 2,
            FaultChoice::Restart => 4 << (2 * scale),
            _ => 2 << scale,
        };
        let spares_nodes = self.rng.below(2) == 0 || scale > 1;
        let latency = Time::millis(1) + self.up_to(self.length / 16);
        let fault = |generator: &mut Generator| {
            let victims = generator.victims(kind, spares_nodes);
            Fault {
                kind,
                victims,
                at: generator.up_to(generator.length),
                lasts: generator.up_to(longest),
                latency,
            }
        };
        (0..=self.rng.below(count)).map(|_| fault(self)).collect()
    }

    fn victims(&mut self, kind: FaultChoice, spares_nodes: bool) -> Vec<Victim> {
        let spares_nodes = spares_nodes || kind == FaultChoice::ManualFailover;
        let count = match kind {
            FaultChoice::Cut => 2,
            FaultChoice::Partition | FaultChoice::Slow | FaultChoice::Lossy => {
                1 + self.rng.below(3)
            }
            _ => 1,
        };
        let mut victims = Vec::new();
        for _ in 0..count {
            let number = self
                .rng
                .below((self.watchers + if spares_nodes { 0 } else { self.nodes + 1 }) as u64)
                as usize;
            let victim = match number.checked_sub(self.watchers) {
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
        self.rng.within(limit).floor(Time::millis(1)) + Time::millis(1)
    }
}
