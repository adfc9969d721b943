//! heartbeat-5 as an ordinary, unregistered protocol over failsim's network and fault layer.

use failsim as _;
use failsim_core::{
    About, Context, Document, Id, Problem, Protocol, Registration, Scenario, Setup, Strategy, Time,
    Watcher,
};

use crate::WATCHERS;

const PERIOD: Time = Time::millis(100);
const TIMEOUT: Time = Time::secs(1);

static HEARTBEAT: Registration = Registration::protocol::<Heartbeat>();

#[derive(Clone, Debug, PartialEq)]
enum Message {
    Ping,
    Pong,
}

#[derive(Clone, Default)]
struct Heartbeat {
    heard: [Time; WATCHERS],
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct NoOptions {}

impl Strategy for Heartbeat {
    const ABOUT: About = About::new("heartbeat", "Pings every peer");
    type Options = NoOptions;

    fn new(_: NoOptions, _: &Setup) -> Result<Self, Problem> {
        Ok(Heartbeat::default())
    }
}

impl Protocol for Heartbeat {
    type Message = Message;
    // The workload is these probes and no others.
    const LEADS_TAKEOVER: bool = true;

    fn on_start(&mut self, cx: &mut Context<Message>) {
        let phase = cx.rng().within(PERIOD);
        cx.set_timer(phase);
    }

    fn on_timer(&mut self, cx: &mut Context<Message>) {
        for peer in cx.peers() {
            cx.send(peer, Message::Ping);
            if cx.now() - self.heard[peer.index()] > TIMEOUT {
                cx.log("silent peer");
            }
        }
        cx.set_timer(PERIOD);
    }

    fn on_message(&mut self, from: Watcher, message: Message, cx: &mut Context<Message>) {
        match message {
            Message::Ping => cx.send(from, Message::Pong),
            Message::Pong => self.heard[from.index()] = cx.now(),
        }
    }
}

/// Plays `runs` runs of so many simulated seconds, and returns how many messages arrived.
pub fn play(seconds: u64, runs: u64) -> u64 {
    let text = format!(
        "duration = '{seconds}s'\ncluster.watchers = {WATCHERS}\n\
         network = {{ latency = '1ms..10ms', loss = 0.01 }}"
    );
    let scenario =
        Document::parse("heartbeat-5", &text).and_then(|d| Scenario::with(&d, &[&HEARTBEAT]));
    let mut simulator = scenario.expect("the scenario is valid").simulator();
    (0..runs).map(|seed| simulator.run(seed).messages).sum()
}
