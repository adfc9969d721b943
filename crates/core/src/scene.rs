//! What the parts of a round share.

use crate::command::{Epoch, Status, View};
use crate::ids::{Process, Set, Watcher};
use crate::journal::{Event, Message, Observer};
use crate::network::Network;
use crate::obstacles::{FailoverStep, Obstacle, Obstacles};
use crate::strategy::{Detector, Pace, Probes, Target, Verdict};
use crate::time::Time;

/// News from the watchers that the world must act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    /// A watcher has begun a failover.
    Begun(Watcher),
    /// A watcher has won an epoch.
    Won(Watcher, Epoch),
    /// A watcher wants a process probed, besides the primary.
    Watching(Watcher, Process),
    /// A watcher's view or a node's role has changed.
    Moved,
}

/// The clock, the network, the detector's verdicts and the watchers' views.
///
/// A world and a cluster-wide [`Elector`](crate::Elector) work on it directly. A
/// [`Protocol`](crate::Protocol) sees only its own share, through a [`Context`](crate::Context).
pub struct Scene {
    /// The state of processes and links.
    pub network: Network,
    /// The watchers' clock, which stands still while the cluster is at rest.
    pub(crate) now: Time,
    /// How far the calendar is ahead of that clock.
    pub(crate) skipped: Time,
    /// Whether a fault ends so soon that it matters where each retry timer stands.
    pub(crate) heals_soon: bool,
    /// Whether the elector has yet to be told of a long skip.
    pub(crate) has_rested: bool,
    /// How long that skip was.
    pub(crate) last_skip: Time,
    /// The next instant at which another part is due. The part in hand may run up to it.
    pub(crate) horizon: Time,
    pub(crate) elector_due: Time,
    detector: Box<dyn Detector>,
    threshold: usize,
    primary: Verdict,
    /// The verdict on each process, in the order of the census.
    others: Vec<Verdict>,
    /// No later than the first change among `others`.
    others_due: Time,
    /// Rises whenever a suspicion changes.
    pub(crate) opinions: u64,
    views: Vec<View>,
    /// The highest epoch at which each watcher has seen a node sealed.
    pub(crate) seals: Vec<Epoch>,
    pub(crate) watched: Vec<Option<Process>>,
    /// The watchers that an operator has told to fail over.
    pub(crate) ordered: Set<Watcher>,
    /// What each node said of itself just before the run.
    pub(crate) settled_statuses: Vec<Status>,
    pub(crate) reports: Vec<Report>,
    pub(crate) obstacles: Obstacles,
    pub(crate) observer: Option<Box<dyn Observer>>,
    /// Whether the observer gets a full trace.
    pub(crate) is_traced: bool,
}

impl Scene {
    pub(crate) fn new(network: Network, detector: Box<dyn Detector>) -> Scene {
        let census = network.census();
        Scene {
            network,
            now: Time::ZERO,
            skipped: Time::ZERO,
            heals_soon: false,
            has_rested: false,
            last_skip: Time::ZERO,
            horizon: Time::ZERO,
            elector_due: Time::NEVER,
            detector,
            threshold: 1,
            primary: Verdict::CALM,
            others: vec![Verdict::CALM; census.watchers + census.nodes],
            others_due: Time::NEVER,
            opinions: 0,
            views: vec![View::default(); census.watchers],
            seals: vec![0; census.watchers],
            watched: vec![None; census.watchers],
            ordered: Set::EMPTY,
            settled_statuses: Vec::new(),
            reports: Vec::new(),
            obstacles: Obstacles::default(),
            observer: None,
            is_traced: false,
        }
    }

    pub(crate) fn reset(&mut self, threshold: usize) {
        // An observer sees every suspicion, even those that change nothing.
        self.threshold = if self.observer.is_some() { 1 } else { threshold };
        self.detector.reset(self.threshold);
        self.others.fill(Verdict::CALM);
        self.views.fill(View::default());
        self.watched.fill(None);
        self.reports.clear();
        (self.skipped, self.has_rested) = (Time::ZERO, false);
        (self.now, self.elector_due, self.others_due) = (Time::ZERO, Time::NEVER, Time::NEVER);
        (self.primary, self.ordered) = (Verdict::CALM, Set::EMPTY);
        self.obstacles.clear();
    }

    /// The present instant.
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// The fewest suspicions of one target that anything in this run takes note of.
    pub fn threshold(&self) -> usize {
        self.threshold
    }

    /// The watchers that suspect `target`, whether or not they are running. If they are fewer than
    /// the elector's threshold, they may be left out.
    #[inline]
    pub fn suspecting(&self, target: Target) -> Set<Watcher> {
        match self.number(target) {
            0 => self.primary.suspecting,
            number => self.others[number - 1].suspecting,
        }
    }

    /// Tells the detector what probes of `target` have just shown.
    #[inline(always)]
    pub fn observe(&mut self, target: Target, probes: Probes) {
        let number = self.number(target);
        let verdict = if number == 0 { &mut self.primary } else { &mut self.others[number - 1] };
        let before = verdict.suspecting;
        *verdict = self.detector.judge(number, self.now, probes);
        let Verdict { suspecting, due } = *verdict;
        if target != Target::Primary {
            self.others_due = self.others_due.min(due);
        }
        self.horizon = self.horizon.min(due);
        if suspecting != before {
            self.opinions += 1;
            self.wake_elector();
            if target == Target::Primary {
                self.unblock(before - suspecting);
            }
            if self.observer.is_some() {
                self.record_suspicions(target, before, suspecting);
            }
        }
    }

    /// Makes the detectors of some watchers start afresh on `target`.
    #[inline]
    pub fn forget(&mut self, target: Target, watchers: Set<Watcher>) {
        self.detector.forget(self.number(target), watchers);
        self.observe(target, Probes::default());
    }

    /// Moves the clock on to `time`, unless something else is due by then. This lets a world do
    /// several rounds of its own work in one call.
    #[inline]
    pub fn run_on_to(&mut self, time: Time) -> bool {
        let is_free = time < self.horizon;
        if is_free {
            self.now = time;
        }
        is_free
    }

    /// Whom `watcher` takes for the primary, and names to clients.
    #[inline]
    pub fn view(&self, watcher: Watcher) -> View {
        self.views[watcher]
    }

    /// The newest view that any of these watchers has.
    pub(crate) fn newest_view(&self, watchers: Set<Watcher>) -> Option<View> {
        watchers.iter().map(|watcher| self.view(watcher)).max()
    }

    /// Changes whom some watchers take for the primary.
    #[inline]
    pub fn set_view(&mut self, watchers: Set<Watcher>, view: View) {
        for watcher in watchers {
            self.views[watcher] = view;
            self.record(|| Event::Advertised { watcher, view });
        }
        self.wake_elector();
    }

    /// Reports that `watcher` has begun a failover. Real or false is settled now.
    #[inline]
    pub fn begin(&mut self, watcher: Watcher) {
        self.record(|| Event::Begun { watcher });
        self.report(Report::Begun(watcher));
    }

    /// Reports that `watcher` has won the right to promote in `epoch`.
    #[inline]
    pub fn win(&mut self, watcher: Watcher, epoch: Epoch) {
        self.record(|| Event::Won { watcher, epoch });
        self.report(Report::Won(watcher, epoch));
        if !self.obstacles.is_empty() {
            self.change_obstacles(Obstacles::pass_election);
        }
    }

    /// Names the rule that keeps `watcher` from winning, in place of any earlier one.
    pub fn block(&mut self, watcher: Watcher, rule: &'static str) {
        let obstacle =
            Obstacle { watcher, step: FailoverStep::Election, rule, lacks_candidate: false };
        self.change_obstacles(|obstacles| obstacles.add(obstacle));
    }

    /// Withdraws the rules of these watchers.
    #[inline]
    pub fn unblock(&mut self, watchers: Set<Watcher>) {
        if !self.obstacles.is_empty() {
            self.change_obstacles(|obstacles| obstacles.withdraw(watchers));
        }
    }

    /// The rule that holds the failover up now: that of the watcher that has got furthest.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.obstacles.foremost().map(|obstacle| obstacle.rule)
    }

    /// Tells the observer if another rule, or none, holds the failover up after the change.
    #[inline(never)]
    pub(crate) fn change_obstacles(&mut self, change: impl FnOnce(&mut Obstacles)) {
        let before = self.obstacles.foremost();
        change(&mut self.obstacles);
        match (before, self.obstacles.foremost()) {
            (Some(Obstacle { watcher, .. }), None) => self.record(|| Event::Unblocked { watcher }),
            (_, now @ Some(Obstacle { watcher, rule, .. })) if now != before => {
                self.record(|| Event::Blocked { watcher, rule });
            }
            _ => {}
        }
    }

    /// Tells the observer, if there is one.
    #[inline(always)]
    pub fn record(&mut self, event: impl FnOnce() -> Event) {
        if let Some(observer) = &mut self.observer {
            tell(&mut **observer, self.now + self.skipped, event);
        }
    }

    /// Whether the observer gets a full trace, with messages and all that nodes and clients do.
    #[inline]
    pub fn is_traced(&self) -> bool {
        self.is_traced
    }

    /// Tells a full trace that one process has just heard from another, where no packet is played.
    pub fn convey(&mut self, from: Process, to: Process, name: &str) {
        if self.is_traced && from != to {
            let content = &format_args!("{name}");
            let tag = self.trace_sending(Message { from, to, content, is_routine: false });
            self.trace_receipt(tag);
        }
    }

    #[cold]
    pub(crate) fn trace_sending(&mut self, message: Message) -> u32 {
        let at = self.calendar();
        self.observer.as_mut().map_or(0, |observer| observer.sent(at, message))
    }

    #[inline(always)]
    pub(crate) fn trace_drop(&mut self, tag: u32) {
        self.observer.iter_mut().filter(|_| tag != 0).for_each(|observer| observer.dropped(tag));
    }

    #[inline(always)]
    pub(crate) fn trace_receipt(&mut self, tag: u32) {
        if tag != 0
            && let Some(observer) = &mut self.observer
        {
            observer.received(self.now + self.skipped, tag);
        }
    }

    #[inline]
    pub(crate) fn report(&mut self, report: Report) {
        self.reports.push(report);
        self.horizon = self.now;
    }

    #[inline]
    pub(crate) fn wake_elector(&mut self) {
        (self.elector_due, self.horizon) = (self.now, self.now);
    }

    pub(crate) fn pace(&self, watcher: Watcher) -> Pace {
        self.detector.pace(watcher)
    }

    pub(crate) fn detector_memory(&self) -> Time {
        self.detector.memory()
    }

    /// The time since the start of the run, with all that has been skipped.
    pub(crate) fn calendar(&self) -> Time {
        self.now + self.skipped
    }

    /// Whether some unanswered probe may yet become a suspicion.
    pub(crate) fn has_open_doubts(&self) -> bool {
        self.others.iter().chain([&self.primary]).any(|verdict| verdict.due < Time::NEVER)
    }

    /// The primary, then every watcher and node.
    pub(crate) fn targets(&self) -> impl Iterator<Item = Target> + use<> {
        let processes = self.network.census().processes().take(self.others.len());
        std::iter::once(Target::Primary).chain(processes.map(Target::Process))
    }

    #[inline]
    pub(crate) fn detector_due(&self) -> Time {
        self.primary.due.min(self.others_due)
    }

    /// Lets the deadlines that have come turn into suspicions.
    #[inline(always)]
    pub(crate) fn pass_deadlines(&mut self) {
        if self.primary.due <= self.now {
            self.observe(Target::Primary, Probes::default());
        }
        if self.others_due <= self.now {
            self.pass_other_deadlines();
        }
    }

    fn pass_other_deadlines(&mut self) {
        for (index, target) in self.targets().skip(1).enumerate() {
            if self.others[index].due <= self.now {
                self.observe(target, Probes::default());
            }
        }
        self.others_due = self.others.iter().fold(Time::NEVER, |due, other| due.min(other.due));
    }

    #[cold]
    fn record_suspicions(&mut self, target: Target, before: Set<Watcher>, after: Set<Watcher>) {
        for watcher in (before | after) - (before & after) {
            let suspected = after.contains(watcher);
            self.record(|| Event::Suspicion { watcher, target, suspected });
        }
    }

    #[inline]
    fn number(&self, target: Target) -> usize {
        match target {
            Target::Primary => 0,
            Target::Process(process) => 1 + self.network.census().index(process),
        }
    }
}

#[cold]
#[inline(never)]
fn tell(observer: &mut dyn Observer, now: Time, event: impl FnOnce() -> Event) {
    observer.see(now, event());
}
