//! The `swim` detector over a network, against times worked out by hand.

use failsim as _;
use failsim_core::{Document, Event, Message, Observer, Process, Scenario, Time, Watcher};

/// When `watcher-2` pinged a node since the first fault, and when it first suspected one.
#[derive(Default)]
struct Seen {
    pings: Vec<Time>,
    suspected_at: Option<Time>,
}

const WATCHER: Watcher = Watcher(1);

impl Observer for Seen {
    fn see(&mut self, at: Time, event: Event) {
        if let Event::Suspicion { watcher: WATCHER, suspected: true, .. } = event {
            self.suspected_at.get_or_insert(at);
        }
    }

    fn sent(&mut self, at: Time, message: Message) -> u32 {
        let is_ping =
            message.from == Process::Watcher(WATCHER) && format!("{:?}", message.content) == "Ping";
        self.pings.extend((is_ping && at >= Time::secs(10)).then_some(at));
        0
    }
}

fn runs(options: &str, fault: &str) -> impl Iterator<Item = Seen> + use<> {
    // The last fault keeps the quiet time before it from being skipped.
    let text = format!(
        "duration = '2min'
        detector = {{ kind = 'swim', {options} }}
        faults = [{{ at = '10s', {fault} }}, {{ at = '119s', kind = 'pause', target = 'node-3' }}]"
    );
    let mut simulator =
        Scenario::new(&Document::parse("test", &text).unwrap()).unwrap().simulator();
    (0..20).map(move |seed| simulator.observe(seed, Seen::default()).1)
}

#[test]
fn a_dead_primary_is_suspected_after_one_round_and_the_suspicion_timeout() {
    // In some runs the other two have replaced the primary by then.
    let times: Vec<_> = runs("", "kind = 'crash', target = 'primary'")
        .filter_map(|seen| seen.suspected_at)
        .collect();
    assert!(times.len() >= 10);
    assert!(times.iter().all(|at| (Time::millis(14_999)..=Time::secs(16)).contains(at)));
}

#[test]
fn indirect_probes_get_round_a_bad_link() {
    let cut = "kind = 'partition', sides = [['watcher-2'], ['node-1']], lasts = '30s'";
    assert!(runs("", cut).all(|seen| seen.suspected_at.is_none()));
    assert!(runs("indirect_probes = 0", cut).all(|seen| seen.suspected_at.is_some()));
}

#[test]
fn a_watcher_that_hears_from_nobody_slows_down_and_then_recovers() {
    let intervals = |options| {
        let seen = runs(options, "kind = 'partition', target = 'watcher-2', lasts = '20s'")
            .next()
            .unwrap();
        let mut seconds: Vec<_> =
            seen.pings.windows(2).map(|pair| (pair[1] - pair[0]).as_micros() / 1_000_000).collect();
        seconds.dedup();
        seconds
    };
    // Each round lacks the word of two peers. Each answer then takes one off.
    assert_eq!(intervals(""), [1, 3, 5, 7, 8, 7, 6, 5, 4, 3, 2, 1]);
    assert_eq!(intervals("max_multiplier = 1"), [1]);
}
