//! The cluster as the loop sees it: faults, the data plane, and what watchers do besides electing.

use failsim_core::{
    Elector, Epoch, Event, FaultSchedule, Instruction, Layout, Life, Nodes, Order, Outcome,
    Process, Report, Rng, Runner, Set, SimParts, SimState, Simulator, Time, TimerWheel, Watcher,
    World, WorldKind, WorldPlan, schema_of,
};

use crate::data_plane::DataPlane;
use crate::node::NodeState;
use crate::plan::{self, ClusterPlan};
use crate::prober::Prober;
use crate::purpose;
use crate::settings::Settings;
use crate::skipping::{self, Outlook, QuietTime, Skipper};
use crate::takeover::{Mandate, Takeover};
use crate::watchers::{SharedProtocols, Watchers};

inventory::submit!(WorldKind {
    name: "cluster",
    is_default: true,
    read: |section, duration, elector| Ok(Box::new(plan::read(section, duration, elector)?)),
    schema: schema_of::<Settings>
});

impl WorldPlan for ClusterPlan {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn simulator(&self, parts: SimParts) -> Box<dyn Simulator> {
        let cluster = Cluster::new(self.clone(), &parts);
        parts.into_simulator(cluster)
    }

    fn writes_due(&self) -> u64 {
        (self.settings.writes_per_second() * self.duration.in_units_of(Time::secs(1))).ceil() as u64
    }

    fn has_keys(&self) -> bool {
        self.has_keys
    }
}

struct Cluster {
    duration: Time,
    aftermath: Time,
    end: Time,
    faults: FaultSchedule,
    faults_due: Time,
    data: DataPlane,
    /// None if the elector probes and promotes by its own rules.
    shared: Option<SharedProtocols>,
    /// The processes that have yet to join.
    absent: Vec<Process>,
    skipper: Skipper,
    /// A copy of the clock's, to turn the run's time into the watchers'.
    skipped: Time,
}

impl Cluster {
    fn new(plan: ClusterPlan, parts: &SimParts) -> Cluster {
        let watchers = parts.setup.watchers;
        let takeover = Takeover::new(parts.standby.clone(), parts.setup.answer_timeout());
        let shared = (!parts.elector.leads_takeover()).then(|| SharedProtocols {
            prober: Runner::new(vec![Prober::default(); watchers], purpose::PROBER),
            takeover: Runner::new(vec![takeover; watchers], purpose::TAKEOVER),
        });
        let of_shared = shared.iter().flat_map(|shared| {
            let probes = Set::first(watchers)
                .iter()
                .map(|watcher| parts.sim.suspicions.pace(watcher).interval);
            probes.chain(shared.takeover.exact_periods())
        });
        let stride = skipping::stride(of_shared.chain(parts.elector.exact_periods()));
        Cluster {
            skipper: Skipper::new(stride, plan.settings.skip_quiet_time),
            duration: plan.duration,
            aftermath: plan.aftermath,
            end: plan.duration,
            faults: (plan.faults_on(parts.sim.network.clone()))
                .with_stop_hook(plan.settings.supervisor.stop_hook.is_some()),
            faults_due: Time::NEVER,
            data: DataPlane::new(
                plan,
                parts.standby.clone(),
                parts.reconciler.clone(),
                parts.elector.primary_lease(),
            ),
            shared,
            absent: Vec::new(),
            skipped: Time::ZERO,
        }
    }

    fn apply_faults(&mut self, now: Time, sim: &mut SimState) {
        let primary = self.data.primary();
        let mut orders =
            self.faults.apply(now, self.data.leaders(), &mut sim.network, &mut sim.trace);
        sim.follow_drift();
        orders.extend(self.data.orders_at_start(&orders, sim));
        let instructions: Vec<_> =
            orders.into_iter().filter_map(|order| self.order_node(order, now, sim)).collect();
        // Whoever adds a process tells it where the primary is.
        let network = &sim.network;
        let joined = self.absent.extract_if(.., |process| network.life(*process) != Life::Absent);
        for process in joined.collect::<Vec<_>>() {
            match process {
                Process::Node(node) => self.data.introduce(node),
                Process::Watcher(watcher) => sim.set_view(Set::only(watcher), primary),
                Process::Store(_) | Process::Client(_) => {}
            }
        }
        self.update_data(now, sim);
        if self.faults.is_over() {
            self.end = self.end.min(now + self.aftermath);
        }
        sim.clock.wake_elector();
        if let Some(SharedProtocols { prober, takeover }) = &mut self.shared {
            prober.apply_life_changes(sim);
            takeover.apply_life_changes(sim);
        }
        for (watcher, instruction) in instructions {
            self.instruct(watcher, instruction, sim);
        }
    }

    /// Carries out what an order asks of a node. Returns what is left for a watcher to do.
    fn order_node(
        &mut self,
        order: Order,
        now: Time,
        sim: &mut SimState,
    ) -> Option<(Watcher, Instruction)> {
        match order {
            Order::Instruct(watcher, Instruction::Stop) => {
                self.data.stop_watcher(watcher, now, sim)
            }
            Order::Instruct(watcher, instruction) => return Some((watcher, instruction)),
            Order::RunHook(node) => {
                return Some((self.data.run_hook(node, now, sim)?, Instruction::FailOver));
            }
            Order::HoldWrites(node, lasts) => self.data.hold_writes(node, now + lasts),
            Order::Shutdown(node) => self.data.shut_down(node, now),
            Order::Follow(node, source) => {
                let source = self.data.configure(node, source, now);
                sim.record_in_full(|| Event::Configured { node, source });
            }
            Order::Move(node) => {
                self.data.give_new_address(node);
                sim.record_in_full(|| Event::Moved { node, is_known: false });
            }
        }
        None
    }

    fn instruct(&mut self, watcher: Watcher, instruction: Instruction, sim: &mut SimState) {
        let mandate = match instruction {
            Instruction::FailOver => Some(Mandate::Operator),
            Instruction::HandOver => Some(Mandate::Handover),
            Instruction::Reset | Instruction::Stop => None,
        };
        sim.record(|| mandate.map_or(Event::Reset { watcher }, |_| Event::Ordered { watcher }));
        if self.shared.is_none() {
            sim.instruct(watcher, instruction);
        } else if let Some(mandate) = mandate {
            sim.begin(watcher);
            self.take_over(watcher, sim.knowledge.view(watcher).epoch + 1, mandate, sim);
        }
    }

    /// Moves the data plane on, and tells the faults that wait for its nodes how those stand.
    fn update_data(&mut self, now: Time, sim: &mut SimState) {
        self.faults.hide(self.data.nodes_where(|node| node.is_hidden), &mut sim.network);
        self.data.update(now, sim);
        std::mem::take(&mut self.data.exited).iter().for_each(|node| self.faults.exited(node, now));
        for node in std::mem::take(&mut self.data.hooks_ended) {
            self.faults.hook_ended(node, now);
        }
        self.faults.set_ready(self.data.nodes_where(NodeState::is_ready), now);
        self.faults_due = self.faults.due();
    }

    /// When faults, nodes or clients next change by themselves, by the run's time.
    fn next_change(&self) -> Time {
        self.faults_due.min(self.data.due)
    }

    /// When it next has work besides that of the shared protocols.
    fn own_due(&self) -> Time {
        (self.next_change() - self.skipped)
            .min(self.data.leases.due)
            .min(self.data.supervision.watchdog_due())
            .min(self.skipper.due)
    }

    fn take_over(&mut self, winner: Watcher, epoch: Epoch, mandate: Mandate, sim: &mut SimState) {
        if let Some(shared) = &mut self.shared
            && sim.network.running_watchers().contains(winner)
        {
            shared
                .takeover
                .call(winner, sim, |takeover, cx| takeover.take_over(epoch, mandate, cx));
        }
    }
}

impl World for Cluster {
    fn start(&mut self, seed: u64, sim: &mut SimState) {
        sim.network.wheel = TimerWheel::draw(&mut Rng::stream(seed, purpose::KERNEL));
        if self.data.is_supervised() {
            sim.network.supervise_nodes();
        }
        self.faults.start(seed, &mut sim.network);
        sim.follow_drift();
        (self.faults_due, self.end) = (self.faults.due(), self.duration);
        let processes = sim.network.census().processes();
        self.absent = processes.filter(|&p| sim.network.life(p) == Life::Absent).collect();
        self.data.start(seed, sim);
        self.skipper.start(seed, self.data.is_supervised(), sim);
        self.skipped = Time::ZERO;
        if let Some(SharedProtocols { prober, takeover }) = &mut self.shared {
            prober.start(seed, sim);
            takeover.start(seed, sim);
        }
    }

    fn due(&self) -> Time {
        let shared =
            self.shared.as_ref().map(|shared| shared.prober.due().min(shared.takeover.due()));
        self.own_due().min(shared.unwrap_or(Time::NEVER))
    }

    fn end(&self) -> Time {
        self.end - self.skipped
    }

    fn advance(&mut self, sim: &mut SimState, elector: &dyn Elector) {
        let elapsed = sim.clock.elapsed();
        if let Some((node, reboot_time)) = self.data.supervision.fire_watchdog(sim) {
            self.skipper.note_change(sim.clock.now());
            self.faults.reset_host(node, elapsed + reboot_time, &mut sim.network);
            self.apply_faults(elapsed, sim);
        } else if self.next_change() <= elapsed || self.data.leases.due <= sim.clock.now() {
            self.skipper.note_change(sim.clock.now());
            if self.faults_due <= elapsed {
                self.apply_faults(elapsed, sim);
            } else {
                self.update_data(elapsed, sim);
            }
        } else if self.skipper.due <= sim.clock.now() {
            let heals_at = Some(self.faults.next_end()).filter(|&at| at < Time::NEVER);
            let quiet = match self.next_change() {
                change if change <= self.end => QuietTime::ToChange(change - elapsed),
                _ => QuietTime::ToEnd(self.end - elapsed),
            };
            let outlook = Outlook { quiet, heals_in: heals_at.map(|at| at - elapsed) };
            self.skipper.look(outlook, Watchers { elector, shared: self.shared.as_ref() }, sim);
            self.skipped = sim.clock.skipped();
        }
        let (now, due) = (sim.clock.now(), self.own_due().min(self.end()));
        if let Some(SharedProtocols { prober, takeover }) = &mut self.shared {
            let takeover_due = takeover.due();
            if prober.due() <= now {
                prober.deliver_before(due.min(takeover_due), sim, None);
            }
            if takeover_due <= now {
                takeover.deliver_before(due.min(prober.due()), sim, Some(&mut self.data));
            }
        }
    }

    fn on_report(&mut self, report: Report, sim: &mut SimState) {
        if report == Report::Changed && self.data.is_supervised() && sim.clock.now() == Time::ZERO {
            return self.update_data(Time::ZERO, sim);
        }
        self.skipper.disturb(sim.clock.now());
        match report {
            Report::Begun(watcher) => self.data.begin_failover(watcher, sim),
            Report::Won(watcher, epoch) => self.take_over(watcher, epoch, Mandate::Election, sim),
            Report::Changed => {
                self.skipper.note_change(sim.clock.now());
                self.update_data(sim.clock.elapsed(), sim);
            }
            Report::Watching(..) => {}
        }
    }

    fn nodes(&mut self) -> Option<&mut dyn Nodes> {
        Some(&mut self.data)
    }

    fn finish(&mut self, sim: &mut SimState, outcome: &mut Outcome) {
        self.data.finish(self.end, sim, outcome);
        outcome.idle_faults.clear();
        outcome.idle_faults.extend(self.faults.idle());
    }
}
