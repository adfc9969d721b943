//! The world of real nodes: hosts, replication, clients, and watchers that probe over a network.

mod books;
mod data;
mod guard;
mod history;
mod losses;
mod placement;
mod plan;
mod prober;
mod quorum;
mod rejoin;
mod replication;
mod rest;
mod script;
mod server;
mod settings;
mod span;
mod stream;
mod takeover;
mod versions;
mod workload;
mod writer;

pub use placement::ClockSettings;
pub use plan::{ClusterPlan, NodeSettings, check_watchers};
pub use script::Script;
pub use settings::{
    ClientKind, ClientSettings, ClusterSettings, GuardSettings, Persistence, RefusalSettings,
    Settings,
};
pub use workload::Workload;

use crate::command::{Epoch, Nodes};
use crate::faults::Faults;
use crate::ids::{Process, Set, Watcher};
use crate::journal::Event;
use crate::network::Life;
use crate::network::tcp::Wheel;
use crate::outcome::Outcome;
use crate::random::{Purpose, Rng};
use crate::round::{Cast, World};
use crate::runner::Runner;
use crate::scenario::{WorldKind, schema_of};
use crate::scene::{Report, Scene};
use crate::strategy::Elector;
use crate::time::Time;
use data::Data;
use prober::Prober;
use rest::{Gap, Rest};
use takeover::Takeover;

pub(crate) const NAME: &str = "cluster";

inventory::submit!(WorldKind {
    name: NAME,
    read: plan::read,
    schema: schema_of::<settings::Settings>
});

struct Cluster {
    duration: Time,
    aftermath: Time,
    end: Time,
    faults: Faults,
    faults_due: Time,
    data: Data,
    /// None if the elector probes and promotes by its own rules.
    duties: Option<Duties>,
    /// The processes that have yet to join.
    absent: Vec<Process>,
    rest: Rest,
    /// A copy of the scene's, to give times by the watchers' clock.
    skipped: Time,
}

/// What every watcher does besides electing.
struct Duties {
    prober: Runner<Prober>,
    takeover: Runner<Takeover>,
}

impl Cluster {
    fn new(plan: ClusterPlan, cast: &Cast) -> Cluster {
        let watchers = cast.setup.watchers;
        let takeover = Takeover::new(cast.standby.clone(), cast.setup.answer_timeout());
        let duties = (!cast.elector.leads_takeover()).then(|| Duties {
            prober: Runner::new(vec![Prober; watchers], Purpose::Prober),
            takeover: Runner::new(vec![takeover; watchers], Purpose::Takeover),
        });
        let of_duties = duties.iter().flat_map(|duties| {
            let probes = Set::first(watchers).iter().map(|w| cast.scene.pace(w).interval);
            probes.chain(duties.takeover.exact_period())
        });
        let stride = rest::stride(of_duties.chain(cast.elector.exact_period()));
        Cluster {
            duration: plan.duration,
            aftermath: plan.aftermath,
            end: plan.duration,
            faults: plan.faults_on(cast.scene.network.clone()),
            faults_due: Time::NEVER,
            data: Data::new(plan, cast.standby.clone(), cast.reconciler.clone()),
            duties,
            absent: Vec::new(),
            rest: Rest::new(0, stride, &cast.scene),
            skipped: Time::ZERO,
        }
    }

    fn apply_faults(&mut self, now: Time, scene: &mut Scene) {
        let primary = self.data.primary();
        let ordered = self.faults.apply(now, primary.primary, scene);
        self.faults_due = self.faults.due();
        if self.faults_due == Time::NEVER {
            self.end = self.end.min(now + self.aftermath);
        }
        // Whoever adds a process tells it where the primary is.
        let network = &scene.network;
        let joined = self.absent.extract_if(.., |process| network.life(*process) != Life::Absent);
        for process in joined.collect::<Vec<_>>() {
            match process {
                Process::Node(node) => self.data.introduce(node),
                Process::Watcher(watcher) => scene.set_view(Set::only(watcher), primary),
                Process::Client(_) => {}
            }
        }
        self.data.settle(now, scene);
        scene.wake_elector();
        ordered.iter().for_each(|&watcher| scene.record(|| Event::Ordered { watcher }));
        let Some(duties) = &mut self.duties else {
            return ordered.into_iter().for_each(|watcher| scene.ordered.insert(watcher));
        };
        duties.prober.follow_lives(scene);
        duties.takeover.follow_lives(scene);
        for watcher in ordered {
            scene.begin(watcher);
            self.take_over(watcher, scene.view(watcher).epoch + 1, scene);
        }
    }

    /// When faults, nodes or clients next change by themselves, by the calendar.
    fn next_change(&self) -> Time {
        self.faults_due.min(self.data.due)
    }

    fn period_at_rest(&self, scene: &Scene, elector: &dyn Elector) -> Option<Time> {
        let period = elector.at_rest(scene)?;
        let Some(duties) = &self.duties else { return Some(period) };
        let probes = scene.network.running_watchers().iter().map(|w| scene.pace(w).interval);
        // A probe or poll may need a second round to bring an answer.
        Some(probes.fold(duties.takeover.at_rest(scene)?, Time::max).max(period) * 2)
    }

    fn take_over(&mut self, winner: Watcher, epoch: Epoch, scene: &mut Scene) {
        if let Some(duties) = &mut self.duties
            && scene.network.running_watchers().contains(winner)
        {
            duties.takeover.call(winner, None, scene, |takeover, cx| takeover.take_over(epoch, cx));
        }
    }
}

impl World for Cluster {
    fn start(&mut self, seed: u64, scene: &mut Scene) {
        scene.seals.fill(0);
        scene.network.wheel = Wheel::draw(&mut Rng::stream(seed, Purpose::Kernel));
        self.faults.start(seed, &mut scene.network);
        (self.faults_due, self.end) = (self.faults.due(), self.duration);
        let processes = scene.network.census().processes();
        self.absent = processes.filter(|&p| scene.network.life(p) == Life::Absent).collect();
        self.data.start(seed, scene);
        (self.rest, self.skipped) = (Rest::new(seed, self.rest.stride, scene), Time::ZERO);
        if let Some(Duties { prober, takeover }) = &mut self.duties {
            prober.start(seed, scene);
            takeover.start(seed, scene);
        }
    }

    fn due(&self) -> Time {
        let duties =
            self.duties.as_ref().map(|duties| duties.prober.due().min(duties.takeover.due()));
        (self.next_change() - self.skipped).min(self.rest.due).min(duties.unwrap_or(Time::NEVER))
    }

    fn end(&self) -> Time {
        self.end - self.skipped
    }

    fn advance(&mut self, scene: &mut Scene, elector: &dyn Elector) {
        let today = scene.calendar();
        if self.next_change() <= today {
            self.rest.note_change(scene.now);
            if self.faults_due <= today {
                self.apply_faults(today, scene);
            } else {
                self.data.settle(today, scene);
            }
        } else if self.rest.due <= scene.now {
            scene.heals_soon = self.faults.next_end() - today < rest::PHASE_MEMORY;
            let gap = match self.next_change() {
                change if change <= self.end => Gap::ToChange(change - today),
                _ => Gap::ToEnd(self.end - today),
            };
            let is_stuck = self.rest.is_stuck(scene.now, || elector.recovery_bound());
            self.rest.look(gap, self.period_at_rest(scene, elector), is_stuck, scene);
            self.skipped = scene.skipped;
        }
        if let Some(Duties { prober, takeover }) = &mut self.duties {
            scene.horizon = scene.now;
            prober.drain(scene, None);
            takeover.drain(scene, Some(&mut self.data));
        }
    }

    fn on_report(&mut self, report: Report, scene: &mut Scene) {
        self.rest.disturb(scene.now);
        match report {
            Report::Begun(watcher) => self.data.begin_failover(watcher, scene),
            Report::Won(watcher, epoch) => self.take_over(watcher, epoch, scene),
            Report::Moved => {
                self.rest.note_change(scene.now);
                self.data.settle(scene.calendar(), scene);
            }
            Report::Watching(..) => {}
        }
    }

    fn nodes(&mut self) -> Option<&mut dyn Nodes> {
        Some(&mut self.data)
    }

    fn reads_suspicions(&self) -> bool {
        true
    }

    fn finish(&mut self, scene: &mut Scene, outcome: &mut Outcome) {
        self.data.finish(self.end, scene, outcome);
        outcome.idle_faults.clear();
        outcome.idle_faults.extend(self.faults.idle());
    }
}
