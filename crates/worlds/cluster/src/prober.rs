//! Probes over the network, for every elector that does not send its own.

use failsim_core::{
    Command, Context, ExtraProbe, Id, Process, Protocol, Reply, Target, Time, Timer, Wait, Watcher,
};

/// The detectors of the primary and of the watched process each have a timer. The timers after those
/// are for the requests of peers.
const DETECTOR_TIMERS: u32 = 2;

/// A detector that asks for no wait at all must not keep a run from ending.
const SHORTEST_WAIT: Time = Time::millis(1);

/// Pings the watcher's primary, and the one other process that its elector has named. It also sends the
/// further probes that a detector asks for, and probes on behalf of its peers.
#[derive(Clone, Default)]
pub(crate) struct Prober {
    /// The peers that are waiting to hear of a process, each with the timer that limits the wait.
    requests: Vec<(Watcher, Process, Timer)>,
}

/// An indirect probe, and its two possible answers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Message {
    PingRequest { target: Process, timeout: Time },
    Ack(Process),
    Nack(Process),
}

impl Protocol for Prober {
    type Message = Message;

    fn on_start(&mut self, cx: &mut Context<Message>) {
        let interval = cx.pace().interval;
        let phase = cx.rng().within(interval);
        cx.set_timer(phase);
    }

    fn on_restart(&mut self, _: &Self, cx: &mut Context<Message>) {
        cx.forget(Target::Primary);
        cx.watch(None);
        self.on_timer(cx);
    }

    fn on_timer(&mut self, cx: &mut Context<Message>) {
        for (target, process) in targets(cx) {
            cx.probed(target);
            cx.ask(process, Command::Ping);
            set_detector_timer(target, cx);
        }
        cx.set_timer(cx.pace().interval.max(SHORTEST_WAIT));
    }

    fn on_named_timer(&mut self, timer: Timer, cx: &mut Context<Message>) {
        for (peer, process, _) in self.requests.extract_if(.., |request| request.2 == timer) {
            cx.send(peer, Message::Nack(process));
        }
        for (target, process) in targets(cx).filter(|&(target, _)| timer_of(target) == timer) {
            // An answer may have stopped the detector's timer meanwhile.
            if cx.detector_timer(target) <= cx.now() {
                cx.wake_detector(target).into_iter().for_each(|probe| send(probe, process, cx));
            }
            set_detector_timer(target, cx);
        }
    }

    fn wait(&self, _: Time, _: Time) -> Option<Wait> {
        self.requests.is_empty().then_some(Wait::IDLE)
    }

    fn on_reply(&mut self, from: Process, _: Reply, cx: &mut Context<Message>) {
        answered(from, cx);
        for (peer, ..) in self.requests.extract_if(.., |request| request.1 == from) {
            cx.send(peer, Message::Ack(from));
        }
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context<Message>) {
        match message {
            Message::PingRequest { target, timeout } => {
                let is_node = matches!(target, Process::Node(_));
                let timer = Timer(DETECTOR_TIMERS + 2 * from.index() as u32 + u32::from(is_node));
                self.requests.retain(|request| request.2 != timer);
                self.requests.push((from, target, timer));
                cx.ask(target, Command::Ping);
                cx.start_timer(timer, timeout);
            }
            Message::Ack(process) => answered(process, cx),
            Message::Nack(process) => {
                for target in targets_at(process, cx) {
                    cx.nacked(target);
                    set_detector_timer(target, cx);
                }
            }
        }
    }
}

fn targets(cx: &Context<Message>) -> impl Iterator<Item = (Target, Process)> + use<> {
    let watched = cx.watched().map(|process| (Target::Process(process), process));
    std::iter::once((Target::Primary, cx.view().primary.into())).chain(watched)
}

fn targets_at(process: Process, cx: &Context<Message>) -> impl Iterator<Item = Target> + use<> {
    targets(cx).filter(move |&(_, other)| other == process).map(|(target, _)| target)
}

fn answered(process: Process, cx: &mut Context<Message>) {
    for target in targets_at(process, cx) {
        if target != Target::Primary || !cx.is_fenced() {
            cx.answered(target);
            set_detector_timer(target, cx);
        }
    }
}

fn timer_of(target: Target) -> Timer {
    Timer(u32::from(target != Target::Primary))
}

fn set_detector_timer(target: Target, cx: &mut Context<Message>) {
    let due = cx.detector_timer(target);
    if due < Time::NEVER {
        cx.start_timer(timer_of(target), (due - cx.now()).max(SHORTEST_WAIT));
    }
}

fn send(probe: ExtraProbe, target: Process, cx: &mut Context<Message>) {
    match probe {
        ExtraProbe::Direct => cx.ask(target, Command::Ping),
        ExtraProbe::Indirect { through, timeout } => {
            cx.send(through, Message::PingRequest { target, timeout })
        }
    }
}
