//! Probes over the network, for every elector that does not send its own.

use std::convert::Infallible;

use failsim_core::{Command, Context, Process, Protocol, Reply, Target, Watcher};

/// Pings the watcher's primary, and the one other process that its elector has named.
#[derive(Clone)]
pub(crate) struct Prober;

impl Protocol for Prober {
    type Message = Infallible;

    fn on_start(&mut self, cx: &mut Context<Infallible>) {
        let interval = cx.pace().interval;
        let phase = cx.rng().within(interval);
        cx.set_timer(phase);
    }

    fn on_restart(&mut self, _: &Self, cx: &mut Context<Infallible>) {
        cx.forget(Target::Primary);
        cx.watch(None);
        self.on_timer(cx);
    }

    fn on_timer(&mut self, cx: &mut Context<Infallible>) {
        for (target, process) in targets(cx) {
            cx.probed(target);
            cx.ask(process, Command::Ping);
        }
        cx.set_timer(cx.pace().interval);
    }

    fn on_reply(&mut self, from: Process, _: Reply, cx: &mut Context<Infallible>) {
        for (target, _) in targets(cx).filter(|&(_, process)| process == from) {
            if target != Target::Primary || !cx.is_fenced() {
                cx.answered(target);
            }
        }
    }

    fn on_message(&mut self, _: Watcher, message: Infallible, _: &mut Context<Infallible>) {
        match message {}
    }
}

fn targets(cx: &Context<Infallible>) -> impl Iterator<Item = (Target, Process)> + use<> {
    let watched = cx.watched().map(|process| (Target::Process(process), process));
    std::iter::once((Target::Primary, cx.view().primary.into())).chain(watched)
}
