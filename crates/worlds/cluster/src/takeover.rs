//! What a winner does with its right to promote, for every elector that has no rules of its own.
//!
//! It takes the first step that the standby asks for, promotes the best replica, and tells everyone. Apart from
//! that, each watcher polls the nodes once a second, learns of any newer view from them, and
//! passes its own to those that are behind. That poll is all that ever demotes an old primary.

use failsim_core::{
    Command, Context, Epoch, FailoverStep, FirstStep, Node, Process, Protocol, Reply, Set, Standby,
    Status, Target, Time, View, Wait, Watcher,
};

const POLL_INTERVAL: Time = Time::secs(1);
/// How long a primary may hold writes for a handover.
const HANDOVER_LIMIT: Time = Time::secs(10);
/// How often a step is tried. All tries of both steps fit into `Setup::promotion_timeout`.
const TRIES: u32 = 4;

#[derive(Clone)]
pub(crate) struct Takeover {
    standby: Box<dyn Standby>,
    answer_timeout: Time,
    phase: Phase,
    mandate: Mandate,
    tries: u32,
    statuses: Vec<(Node, Status)>,
    /// The latest promotion that it ordered. This survives a crash, as the order itself may.
    ordered: View,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Polling,
    Surveying(Epoch),
    Promoting(View),
}

/// Why a watcher may promote. Only a right that was won can expire.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mandate {
    Election,
    Operator,
    /// An operator wants the primary itself to hand over.
    Handover,
}

impl Takeover {
    pub(crate) fn new(standby: Box<dyn Standby>, answer_timeout: Time) -> Takeover {
        Takeover {
            standby,
            answer_timeout,
            phase: Phase::Polling,
            mandate: Mandate::Election,
            tries: 0,
            statuses: Vec::new(),
            ordered: View::default(),
        }
    }

    pub(crate) fn take_over(&mut self, epoch: Epoch, mandate: Mandate, cx: &mut Context<View>) {
        if epoch <= cx.view().epoch {
            return;
        }
        self.mandate = mandate;
        // A watcher may win one epoch again. A seal cannot tell two primaries of one epoch apart,
        // so it must then keep to its first choice.
        if self.seals() && epoch == self.ordered.epoch {
            return self.enter(Phase::Promoting(self.ordered), cx);
        }
        self.statuses.clear();
        self.enter(Phase::Surveying(epoch), cx);
    }

    fn enter(&mut self, phase: Phase, cx: &mut Context<View>) {
        (self.phase, self.tries) = (phase, 0);
        self.act(cx);
    }

    fn act(&mut self, cx: &mut Context<View>) {
        if let Phase::Surveying(epoch) | Phase::Promoting(View { epoch, .. }) = self.phase
            && self.mandate == Mandate::Election
            && cx.has_right_expired(epoch)
        {
            self.phase = Phase::Polling;
        }
        self.tries += 1;
        match self.phase {
            Phase::Polling => {
                cx.nodes().iter().for_each(|node| cx.ask(node.into(), Command::Adopt(cx.view())));
                return cx.set_timer(POLL_INTERVAL);
            }
            Phase::Surveying(epoch) => {
                let command = if self.seals() { Command::Seal(epoch) } else { Command::Status };
                self.silent(cx).iter().for_each(|node| cx.ask(node.into(), command));
            }
            Phase::Promoting(view) if self.mandate == Mandate::Handover => {
                cx.ask(cx.view().primary.into(), Command::HandOver(view, HANDOVER_LIMIT));
                cx.ask(view.primary.into(), Command::Status);
            }
            Phase::Promoting(view) => cx.ask(view.primary.into(), Command::Adopt(view)),
        }
        cx.set_timer(self.answer_timeout);
    }

    fn seals(&self) -> bool {
        // A primary that hands over fences itself.
        self.standby.first_step() == FirstStep::Seal && self.mandate != Mandate::Handover
    }

    /// The nodes that have not answered the survey. The primary counts only if it is to be sealed.
    fn silent(&self, cx: &Context<View>) -> Set<Node> {
        let answered = self.statuses.iter().map(|&(node, _)| node).collect();
        cx.nodes() - answered - Set::only_if(cx.view().primary, !self.seals())
    }

    /// The node to promote, if enough have answered and one of them may be.
    fn choice(&self) -> Option<Node> {
        let rank = |a: &&(Node, Status), b: &&(Node, Status)| self.standby.rank(&a.1, &b.1);
        let eligible = self.statuses.iter().filter(|answer| {
            answer.1.priority > 0 && self.standby.may_promote(answer, &self.statuses)
        });
        let best =
            eligible.min_by(|a, b| rank(a, b).then((a.1.priority, a.0).cmp(&(b.1.priority, b.0))));
        best.map(|&(node, _)| node)
    }

    fn promote_choice(&mut self, epoch: Epoch, cx: &mut Context<View>) -> bool {
        let Some(primary) = self.choice() else { return false };
        self.ordered = View { epoch, primary };
        self.enter(Phase::Promoting(self.ordered), cx);
        true
    }

    /// Takes a view on if it is newer. Any takeover under way is then out of date.
    fn learn(&mut self, view: View, cx: &mut Context<View>) {
        // In the first epoch, any other view is that of a node with a wrong file.
        if view <= cx.view() || view.epoch == 0 {
            return;
        }
        cx.advertise(view);
        cx.forget(Target::Primary);
        if self.phase != Phase::Polling {
            cx.broadcast(cx.peers(), view);
            self.enter(Phase::Polling, cx);
        }
    }
}

impl Protocol for Takeover {
    type Message = View;

    fn on_start(&mut self, cx: &mut Context<View>) {
        let phase = cx.rng().within(POLL_INTERVAL);
        cx.set_timer(phase);
    }

    fn on_restart(&mut self, before: &Self, cx: &mut Context<View>) {
        self.ordered = before.ordered;
        self.on_start(cx);
    }

    fn at_rest(&self, _: Time) -> Option<Time> {
        (self.phase == Phase::Polling).then_some(POLL_INTERVAL)
    }

    fn wait(&self, now: Time, _: Time) -> Option<Wait> {
        self.at_rest(now).map(|period| Wait { period, ..Wait::IDLE })
    }

    fn exact_period(&self) -> Option<Time> {
        Some(POLL_INTERVAL)
    }

    fn on_message(&mut self, _: Watcher, view: View, cx: &mut Context<View>) {
        self.learn(view, cx);
    }

    fn on_reply(&mut self, from: Process, reply: Reply, cx: &mut Context<View>) {
        let (Process::Node(node), Reply::Status(status)) = (from, reply) else { return };
        self.learn(status.view, cx);
        // If a takeover stops after sealing, someone must suspect the primary and finish it.
        cx.note_seal(status.seal);
        if let Phase::Surveying(epoch) = self.phase
            && self.silent(cx).contains(node)
            && (status.seal == epoch || !self.seals())
        {
            self.statuses.push((node, status));
            if self.silent(cx).is_empty() {
                self.promote_choice(epoch, cx);
            }
        }
    }

    fn on_timer(&mut self, cx: &mut Context<View>) {
        let phase = self.phase;
        match phase {
            Phase::Surveying(epoch) if self.promote_choice(epoch, cx) => {}
            Phase::Surveying(_) if self.tries == TRIES => {
                cx.block_at(
                    FailoverStep::Promotion,
                    "too few replicas that may be promoted answer the winner",
                );
                self.enter(Phase::Polling, cx);
            }
            Phase::Promoting(_) if self.tries == TRIES => {
                cx.block_at(
                    FailoverStep::Promotion,
                    "the chosen replica does not confirm its promotion",
                );
                self.enter(Phase::Polling, cx);
            }
            Phase::Polling => self.enter(Phase::Polling, cx),
            _ => self.act(cx),
        }
    }
}
