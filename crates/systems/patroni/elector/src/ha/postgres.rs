//! Starting, stopping and asking its own PostgreSQL: `postgresql/__init__.py`.

use failsim_core::{Life, Node, NodeReport, Supervision, Time};

use crate::agent::{Agent, State, Task};
use crate::timings::{FIRST_LOOK, SIGNAL, START};

/// How often it looks whether PostgreSQL has started or stopped.
pub(super) const POLL: Time = Time::secs(1);
/// `pg_ctl_timeout`: how long it waits for that before the loop takes over.
pub(super) const START_PATIENCE: Time = Time::secs(60);

impl Agent {
    /// Runs a task beside the loop, unless one is running. It wakes the loop if it returns true.
    pub(super) fn begin_task<F>(&self, task: Task, work: impl FnOnce(Agent) -> F)
    where
        F: Future<Output = bool> + Send + Sync + 'static,
    {
        if self.with(|state| state.ha.task.is_some()) {
            return;
        }
        self.with(|state| state.ha.task = Some(task));
        self.spawn(|agent| {
            let work = work(agent.clone());
            async move {
                let wakes = work.await;
                agent
                    .with(|State { ha, .. }| (ha.task, ha.is_woken) = (None, ha.is_woken || wakes));
            }
        });
    }

    /// A query has no timeout, so it hangs for as long as PostgreSQL is frozen.
    pub(super) async fn query(&self) -> NodeReport {
        self.await_node(Time::NEVER, |node| node.life != Life::Paused).await
    }

    /// The same where a dead PostgreSQL ends the turn. Its silence is no report that it has no standby.
    pub(super) async fn query_alive(&self) -> Option<NodeReport> {
        Some(self.query().await).filter(|node| node.life.is_alive())
    }

    /// Starts it in the role that it had. Returns whether it is up within the `patience`.
    pub(super) async fn start(&self, patience: Time) -> bool {
        self.sleep(START).await;
        let began = self.with(|State { ha, io, .. }| {
            (ha.is_recovering, ha.started_at) = (true, io.now);
            io.now
        });
        self.supervise(Supervision::Start).await;
        let node = self.await_node(began + patience, |node| !node.is_starting).await;
        let took = self.now() - began;
        // `wait_for_port_open`: a start that ends about as soon may or may not beat the first look.
        let is_seen_at_once = took <= FIRST_LOOK && self.toss_up();
        let seen_after = if is_seen_at_once { FIRST_LOOK } else { took.ceil(POLL).max(POLL) };
        self.sleep(seen_after - took).await;
        node.life.is_alive() && !node.is_starting
    }

    /// Settles a race between Patroni and PostgreSQL that goes either way on real servers.
    pub(super) fn toss_up(&self) -> bool {
        self.with(|state| state.io.rng.below(2) == 0)
    }

    /// Starts it as a standby of `source`, or of nobody.
    pub(super) async fn start_as_standby(&self, source: Option<Node>, patience: Time) -> bool {
        self.order(Supervision::Follow(source));
        if self.options.is_synchronous() {
            self.order(Supervision::Await(failsim_core::Awaited::default()));
        }
        self.start(patience).await
    }

    /// A fast shutdown, which waits for the standbys to have all the WAL.
    pub(super) async fn stop(&self) {
        let (_, deadline) = self.begin_stop().await;
        self.finish_stop(deadline).await;
    }

    /// Returns how it stood when its writes ended, and when it is to be killed.
    pub(super) async fn begin_stop(&self) -> (NodeReport, Time) {
        let limit = self.options.primary_stop_timeout;
        let is_limited = limit > Time::ZERO && self.options.is_synchronous();
        self.sleep(SIGNAL).await;
        let node = self.supervise(Supervision::Inspect).await;
        self.order(Supervision::Stop);
        // No client can write from here on, so the wait needs no guard.
        self.disarm_watchdog();
        (node, if is_limited { self.now() + limit } else { Time::NEVER })
    }

    pub(super) async fn finish_stop(&self, deadline: Time) -> NodeReport {
        self.await_node(deadline, |node| !node.life.is_alive()).await;
        self.end_postgres().await
    }

    /// An immediate shutdown.
    pub(super) async fn kill(&self) -> NodeReport {
        self.sleep(SIGNAL).await;
        self.end_postgres().await
    }

    async fn end_postgres(&self) -> NodeReport {
        self.with(|state| state.ha.has_primary = false);
        self.disarm_watchdog();
        self.supervise(Supervision::Kill).await
    }
}
