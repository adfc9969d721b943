//! One attempt at a failover, a step on each tick: `sentinelFailoverStateMachine`.

use failsim_core::{Command, Node, Status, Time, Uplink, View};

use crate::denials::Request;
use crate::instance::Repointing;
use crate::link::Link;
use crate::message::Context;
use crate::rules::FOUND_NO_REPLICA;
use crate::state::{Failover, Occasion, Rule, Sentinel, Step};
use crate::timers::{ELECTION_TIMEOUT, REPOINT_TIMEOUT};

impl Sentinel {
    /// `sentinelStartFailoverIfNeeded`.
    pub(crate) fn stand_if_due(&mut self, cx: &mut Context) {
        if self.is_odown && self.failover.is_none() && self.may_stand(cx.now()) {
            self.start_failover(Occasion::Odown, cx);
        }
    }

    pub(crate) fn may_stand(&self, now: Time) -> bool {
        now >= self.may_stand_at()
    }

    pub(crate) fn may_stand_at(&self) -> Time {
        self.attempted_at + self.options.failover_timeout * 2
    }

    /// `SENTINEL FAILOVER`.
    pub(crate) fn obey(&mut self, occasion: Occasion, cx: &mut Context) {
        match self.select_replica(cx) {
            _ if self.failover.is_some() => cx.log("-INPROG"),
            Err(_) => cx.log("-NOGOODSLAVE"),
            Ok(_) => self.start_failover(occasion, cx),
        }
    }

    fn start_failover(&mut self, occasion: Occasion, cx: &mut Context) {
        self.epoch += 1;
        let (step, step_began) = (Step::Electing, cx.now());
        self.failover = Some(Failover { epoch: self.epoch, step, step_began, occasion });
        self.bar_from_standing(cx);
        cx.log("+try-failover");
        cx.begin();
        if occasion == Occasion::Odown {
            // Its requests leave only when the tick is over, and so after its own vote is saved.
            self.vote_for(cx.me(), self.epoch, cx);
        }
        if occasion != Occasion::Forced {
            self.ask_peers(true, cx);
        }
    }

    fn enter(&mut self, step: Step, now: Time) {
        self.failover =
            self.failover.map(|failover| Failover { step, step_began: now, ..failover });
    }

    fn abort(&mut self, event: &'static str, rule: Rule, cx: &mut Context) {
        (self.failover, self.barred_by) = (None, Some(rule));
        cx.log(event);
    }

    pub(crate) fn advance_failover(&mut self, cx: &mut Context) {
        let Some(Failover { epoch, step, step_began, occasion }) = self.failover else { return };
        let (now, timeout) = (cx.now(), self.options.failover_timeout);
        let is_overdue = now - step_began > timeout;
        match step {
            Step::Electing => {
                if self.is_elected(epoch, cx) || occasion == Occasion::Forced {
                    cx.log("+elected-leader");
                    self.enter(Step::Selecting, now);
                } else if now - self.attempted_at > timeout.min(ELECTION_TIMEOUT) {
                    self.abort("-failover-abort-not-elected", self.election_rule(), cx);
                }
            }
            Step::Selecting => match self.select_replica(cx) {
                Ok(replica) => self.enter(Step::Promoting(replica), now),
                Err(_) => {
                    self.has_lacked_replica = true;
                    self.abort("-failover-abort-no-good-slave", FOUND_NO_REPLICA, cx);
                }
            },
            Step::Promoting(primary) if occasion == Occasion::Coordinated && !is_overdue => {
                if self.monitored().link.is_up() {
                    self.ask_to_hand_over(View { epoch, primary }, step_began + timeout - now, cx);
                    self.enter(Step::Confirming(primary), now);
                }
            }
            Step::Promoting(primary)
                if occasion != Occasion::Coordinated && self.nodes[primary].link.is_up() =>
            {
                self.order(primary, View { epoch, primary }, cx);
                self.enter(Step::Confirming(primary), now);
            }
            Step::Promoting(_) | Step::Confirming(_) if is_overdue => {
                self.abort("-failover-abort-slave-timeout", self.promotion_rule(), cx);
            }
            Step::Repointing(primary) => self.repoint(View { epoch, primary }, is_overdue, cx),
            Step::Promoting(_) | Step::Confirming(_) | Step::Finished(_) => {}
        }
    }

    /// Valkey's `sentinelFailoverSendFailover`: `CLIENT PAUSE` and `FAILOVER TO` in one transaction.
    fn ask_to_hand_over(&mut self, view: View, limit: Time, cx: &mut Context) {
        if !self.denied.nodes(Request::Reconfigure).contains(self.primary) {
            self.nodes[self.primary].link.ask(Command::HandOver(view, limit), cx);
        }
    }

    /// `sentinelFailoverReconfNextSlave` and `sentinelFailoverDetectEnd`.
    fn repoint(&mut self, view: View, is_overdue: bool, cx: &mut Context) {
        let now = cx.now();
        let mut others = self.replicas();
        others.remove(view.primary);
        let is_busy = |state| matches!(state, Repointing::Asked(_) | Repointing::Syncing);
        let mut busy = others.iter().filter(|&id| is_busy(self.nodes[id].repointing)).count();
        let can_finish = !self.nodes[view.primary].is_down;
        let mut queue: Vec<Node> = others.iter().collect();
        queue.sort_by_key(|&id| self.nodes[id].rank);
        for id in queue {
            let has_slot = busy < self.options.parallel_syncs as usize;
            let node = &mut self.nodes[id];
            match node.repointing {
                // Sentinel looks at this timeout only while it has a free slot.
                Repointing::Asked(at) if has_slot && now - at > REPOINT_TIMEOUT => {
                    node.repointing = Repointing::Done;
                }
                Repointing::NotAsked
                    if node.link.is_up() && (has_slot || is_overdue && can_finish) =>
                {
                    node.repointing = Repointing::Asked(now);
                    self.order(id, view, cx);
                    busy += 1;
                }
                _ => {}
            }
        }
        let is_settled =
            |id: Node| self.nodes[id].repointing == Repointing::Done || self.nodes[id].is_down;
        if can_finish && (is_overdue || others.iter().all(is_settled)) {
            self.enter(Step::Finished(view.primary), now);
        }
    }

    /// Follows the failover's progress in a replica's INFO. Returns whether this is the chosen one.
    pub(crate) fn observe_failover(&mut self, id: Node, status: Status, cx: &mut Context) -> bool {
        let Some(Failover { epoch, step, occasion, .. }) = self.failover else { return false };
        let source = status.view.primary;
        match step {
            Step::Confirming(primary) if primary == id && source == id => {
                cx.log("+promoted-slave");
                cx.advertise_unannounced(View { epoch, primary });
                if occasion == Occasion::Coordinated {
                    // Both have their roles. This only closes their clients' connections.
                    self.order(self.primary, cx.view(), cx);
                    self.order(primary, cx.view(), cx);
                }
                self.enter(Step::Repointing(primary), cx.now());
                self.nodes.iter_mut().for_each(|node| node.rank = cx.rng().bits());
                self.links().for_each(Link::force_hello);
            }
            Step::Repointing(primary) if primary == source => {
                let state = &mut self.nodes[id].repointing;
                if matches!(state, Repointing::Asked(_) | Repointing::Syncing) {
                    *state = if status.uplink == Uplink::Up {
                        Repointing::Done
                    } else {
                        Repointing::Syncing
                    };
                }
            }
            _ => {}
        }
        matches!(step, Step::Promoting(chosen) | Step::Confirming(chosen) | Step::Repointing(chosen) if chosen == id)
    }

    /// The leader switches last of all Sentinels, at the end of a tick.
    pub(crate) fn switch_if_finished(&mut self, cx: &mut Context) {
        if let Some(Failover { step: Step::Finished(primary), .. }) = self.failover {
            self.switch_to(primary, cx);
        }
    }
}
