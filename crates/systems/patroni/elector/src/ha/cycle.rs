//! The loop: `_run_cycle` in `ha.py`, and `schedule_next_run` in `__main__.py`.

use failsim_core::{FailoverStep, Life, Set, Supervision, Time};

use crate::agent::{Agent, State, Task};
use crate::dcs::StoreError;
use crate::http::Failure;
use crate::io::Effect;
use crate::message::{Call, Message, Reply};
use crate::steps;

/// `Etcd3.watch`: a standby gives its leader a little longer to wake it.
const STANDBY_DELAY: Time = Time::millis(500);

impl Agent {
    pub(super) async fn run(&self) {
        loop {
            match self.cycle().await {
                Ok(()) => self.publish().await,
                Err(StoreError) => self.on_store_error().await,
            }
            if !self.nap().await {
                return self.exit().await;
            }
        }
    }

    /// Waits for the next loop. Returns false if it is to exit instead.
    pub(super) async fn nap(&self) -> bool {
        let (now, until) = self.with(|State { ha, io, client }| {
            let is_routine = client.is_renewed
                && client.is_cache_ready
                && client.cache.leader.is_some()
                && ha.task.is_none()
                && io.report.life == Life::Running;
            ha.routine_at = is_routine.then_some(io.now);
            (ha.next_run, client.is_renewed) = (ha.next_run + self.options.loop_wait, false);
            // A leader that is known only from its call in failsafe mode has no key to watch.
            let follows = ha.task.is_none()
                && ha.cluster.leader_node().is_some_and(|it| it != self.me)
                && client.cache.leader.is_some();
            let is_delayed = follows && ha.next_run > io.now;
            (io.now, ha.next_run + if is_delayed { STANDBY_DELAY } else { Time::ZERO })
        });
        let woken = |State { ha, .. }: &mut State| {
            (std::mem::take(&mut ha.is_woken) || ha.is_exiting).then_some(())
        };
        let is_out_of_step = until <= now || self.wait(until, woken).await.is_some();
        self.with(|State { ha, io, .. }| {
            if is_out_of_step {
                ha.next_run = io.now;
            }
            !ha.is_exiting
        })
    }

    async fn cycle(&self) -> Result<(), StoreError> {
        let task = self.with(|state| state.ha.task);
        if !self.load_cluster().await?.members.contains(self.me) {
            self.publish().await;
        }
        if let Some(task) = task {
            return self.during_task(task).await;
        }
        let node = self.supervise(Supervision::Inspect).await;
        if node.is_starting && self.has_lock() && !self.options.pause {
            return self.while_starting().await;
        }
        if self.with(|state| std::mem::take(&mut state.ha.is_recovering)) && !node.life.is_alive() {
            self.after_failed_start().await;
            return Ok(());
        }
        if !node.has_data {
            self.bootstrap().await;
            return Ok(());
        }
        if !node.life.is_alive() {
            return self.recover(node).await;
        }
        let node = if node.life == Life::Paused { self.query().await } else { node };
        self.with(|state| state.ha.has_primary = node.is_primary);
        match self.cluster().leader_node() {
            None => self.race(node).await,
            Some(leader) if leader == self.me => self.lead(node).await,
            Some(_) => {
                self.follow(node).await;
                Ok(())
            }
        }
    }

    /// `handle_long_action_in_progress`.
    async fn during_task(&self, task: Task) -> Result<(), StoreError> {
        let keeps_lock = self.has_lock() && self.update_lock(None).await?;
        if !keeps_lock && task == Task::StartAsPrimary && !self.options.pause {
            self.demote_without_lock().await;
        }
        Ok(())
    }

    /// `_handle_dcs_error`: a primary steps down at once, without waiting for its lease to run out.
    async fn on_store_error(&self) {
        let node = self.query().await;
        if self.options.pause {
            // `do_GET`: without a view of the cluster, `/primary` then goes by the role alone.
            let until =
                if node.life.is_alive() && node.is_primary { Time::NEVER } else { Time::ZERO };
            return self.with(|state| state.ha.leads_until = until);
        }
        if !node.life.is_alive() || !node.is_primary {
            return self.emit(Effect::Block(FailoverStep::Agreement, steps::NO_STORE));
        }
        self.log(steps::STORE_LOST);
        if self.has_whole_topology().await {
            self.log(steps::FAILSAFE);
            return self.set_leading(true);
        }
        self.demote_offline().await;
        self.emit(Effect::Block(FailoverStep::Agreement, steps::NO_STORE));
    }

    /// `check_failsafe_topology`: a member that does not answer may be about to take the key.
    async fn has_whole_topology(&self) -> bool {
        let members = self.cluster().failsafe;
        if !self.options.failsafe_mode || !members.contains(self.me) {
            return false;
        }
        // A call is made once more, but only if it was never sent.
        let (mut accepted, mut unreached) = (Set::only(self.me), members - Set::only(self.me));
        for _ in 0..2 {
            for (member, outcome) in self.call_all(unreached, Call::Failsafe(self.me)).await {
                accepted.set(member, outcome == Ok(Message::Reply(Reply::Accepted)));
                unreached.set(member, outcome == Err(Failure::NotConnected));
            }
        }
        accepted == members
    }
}
