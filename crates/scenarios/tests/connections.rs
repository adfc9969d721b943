//! When a stalled connection gets through, against a capture behind a rule that dropped all.

use failsim as _;
use failsim_core::{
    About, Connection, Context, Document, Event, Id, Problem, Protocol, Registration, Scenario,
    Setup, Strategy, Time, Timer, Watcher,
};

/// `watcher-1` sends to `watcher-2` at the stated times.
#[derive(Clone)]
struct Sender {
    times: Vec<Time>,
    connection: Option<Connection>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Options {
    millis: String,
}

impl Strategy for Sender {
    const ABOUT: About = About::new("sender", "Sends on one connection");
    type Options = Options;

    fn new(options: Options, _: &Setup) -> Result<Self, Problem> {
        let times = options.millis.split(' ').map(|millis| Time::millis(millis.parse().unwrap()));
        Ok(Sender { times: times.collect(), connection: None })
    }
}

impl Protocol for Sender {
    type Message = ();

    fn on_start(&mut self, cx: &mut Context<()>) {
        if cx.me().index() == 0 {
            self.connection = Some(cx.settled_connection(Watcher(1).into(), false));
            (0..).zip(&self.times).for_each(|(n, &at)| cx.start_timer(Timer(n), at));
        }
    }

    fn on_named_timer(&mut self, _: Timer, cx: &mut Context<()>) {
        cx.send_on(self.connection.unwrap(), ());
    }

    fn on_message(&mut self, _: Watcher, (): (), cx: &mut Context<()>) {
        cx.log("arrives");
    }
}

/// When the first message arrives through a cut that ends at `heals`, with several phases of the kernel's timers.
fn arrivals(sends: &str, heals: i64) -> Vec<i64> {
    let text = format!(
        "network.latency = '50us'\nelector.millis = '{sends}'\n\
         faults = [{{ kind = 'partition', target = 'watcher-2', at = 0, lasts = '{heals}ms' }}]"
    );
    let given = const { &Registration::protocol::<Sender>() };
    let document = Document::parse("test", &text).unwrap();
    let mut simulator = Scenario::with(&document, &[given]).unwrap().simulator();
    let arrival = |(at, event): (Time, Event)| {
        matches!(event, Event::Step { name: "arrives", .. }).then(|| at.as_micros() / 1000)
    };
    (1..20)
        .map(|seed| simulator.milestones(seed).1.into_iter().find_map(arrival).unwrap())
        .collect()
}

/// The kernel was Linux 7.3, and times are in ms.
#[test]
fn further_data_soon_after_a_loss_brings_all_later_tries_forward() {
    for (sends, captured) in [
        ("1", [209, 417, 841, 1673]),
        ("1 300", [209, 417, 841, 1673]),
        ("1 75", [81, 289, 713, 1545]),
        ("1 150", [157, 365, 777, 1609]),
        ("1 75 150 225", [81, 213, 649, 1481]),
    ] {
        for (at, wheel_steps) in captured.into_iter().zip([5, 12, 40, 72]) {
            let arrivals = arrivals(sends, at - wheel_steps - 1);
            let is_near = |arrival: &i64| (arrival - at).abs() <= wheel_steps;
            assert!(arrivals.iter().all(is_near), "{sends}: {arrivals:?}, not {at}");
        }
    }
}
