//! Clocks, timers, disks, rights and invariants as one watcher meets them, against times worked out by hand.

use failsim as _;
use failsim_core::{
    About, Context, Disk, Document, Event, Id, Invariant, Problem, Protocol, Registration,
    Scenario, Setup, Strategy, Time, Timer, Watcher,
};

/// Logs each thing that happens to `watcher-2`. It is not `Clone`.
struct Diarist {
    me: Watcher,
    disk: Disk<u8>,
    has_ticked: bool,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct NoOptions {}

impl Strategy for Diarist {
    const ABOUT: About = About::new("diarist", "Logs its timers and its disk");
    type Options = NoOptions;

    fn new(_: NoOptions, setup: &Setup) -> Result<Self, Problem> {
        Ok(Diarist { me: setup.me, disk: Disk::default(), has_ticked: false })
    }
}

impl Protocol for Diarist {
    type Message = ();

    fn invariants() -> Vec<Invariant<Self>> {
        vec![
            Invariant::always("all-alike", |states| {
                states.pairs().all(|(a, b)| a.has_ticked == b.has_ticked)
            }),
            Invariant::sometimes("one-is-dead", |states| {
                states.alive().count() < states.all().len()
            }),
        ]
    }

    fn on_start(&mut self, cx: &mut Context<()>) {
        assert_eq!(self.me, cx.me());
        if self.me.index() == 1 {
            cx.set_timer(Time::secs(10));
            [(0, 1), (1, 4), (2, 5), (0, 2)]
                .into_iter()
                .for_each(|(n, after)| cx.start_timer(Timer(n), Time::secs(after)));
            cx.stop_timer(Timer(2));
        }
    }

    fn on_named_timer(&mut self, timer: Timer, cx: &mut Context<()>) {
        match timer.0 {
            0 => {
                cx.log("write");
                self.disk.append(1);
                self.disk.sync(cx);
                self.disk.append(2);
            }
            1 => cx.win_for(1, Time::secs(3)),
            _ => cx.log("stopped timer"),
        }
    }

    fn on_synced(&mut self, cx: &mut Context<()>) {
        assert_eq!(self.disk.synced(cx), [1]);
        cx.log("synced");
    }

    fn on_timer(&mut self, cx: &mut Context<()>) {
        assert!(cx.now() >= Time::secs(10));
        self.has_ticked = true;
        cx.log("tick");
    }

    fn on_restart(&mut self, before: &Self, cx: &mut Context<()>) {
        cx.log(["finds none", "finds one", "finds both"][before.disk.recover(cx).records().len()]);
    }

    fn on_message(&mut self, _: Watcher, (): (), _: &mut Context<()>) {}
}

/// What happened, each with its time in milliseconds.
fn diary(keys: &str) -> Vec<(i64, &'static str)> {
    let document = Document::parse("test", &format!("disk.sync_time = '100ms'\n{keys}")).unwrap();
    let given = const { &Registration::protocol_without_clone::<Diarist>() };
    let journal = Scenario::with(&document, &[given]).unwrap().simulator().milestones(1).1;
    let line = |(at, event): (Time, Event)| {
        let what = match event {
            Event::Step { name, .. }
            | Event::InvariantBroken { name }
            | Event::InvariantReached { name } => name,
            Event::Won { .. } => "wins",
            Event::Resigned { .. } => "expires",
            _ => return None,
        };
        Some((at.as_micros() / 1000, what))
    };
    journal.into_iter().filter_map(line).collect()
}

fn fault(kind: &str, at: &str, more: &str) -> Vec<(i64, &'static str)> {
    diary(&format!("faults = [{{ kind = '{kind}', target = 'watcher-2', at = '{at}', {more} }}]"))
}

fn time_of(what: &str, diary: &[(i64, &str)]) -> Option<i64> {
    diary.iter().find(|line| line.1 == what).map(|line| line.0)
}

#[test]
fn each_timer_fires_once_at_its_last_setting() {
    let expected = [
        (2000, "write"),
        (2100, "synced"),
        (4000, "wins"),
        (7000, "expires"),
        (10_000, "tick"),
        (10_000, "all-alike"),
    ];
    assert_eq!(diary(""), expected);
}

#[test]
fn timers_follow_the_clock_of_their_host() {
    let slow = diary("clocks = [{ host = 'host-2', drift = -0.2 }]");
    assert_eq!(
        ["write", "expires", "tick"].map(|what| time_of(what, &slow)),
        [2500, 8750, 12_500].map(Some)
    );
    // Twice as fast from 1 s to 3 s, which puts it 2 s ahead from then on.
    let hasty = fault("drift", "1s", "lasts = '2s', drift = 1.0");
    assert_eq!(
        ["write", "wins", "tick"].map(|what| time_of(what, &hasty)),
        [1500, 2500, 8000].map(Some)
    );
}

#[test]
fn detectors_and_their_probes_follow_it_too() {
    let text = "detector = { down_after = '4s', probe_interval = '10ms' }
                cluster.watchers = 1
                clocks = [{ host = 'host-1', drift = 1.0 }]
                faults = [{ kind = 'crash', target = 'primary', at = '5s' }]";
    let journal =
        Scenario::new(&Document::parse("test", text).unwrap()).unwrap().simulator().milestones(1).1;
    let (at, _) =
        journal.iter().find(|(_, event)| matches!(event, Event::Suspicion { .. })).unwrap();
    assert!((Time::millis(6999)..Time::millis(7006)).contains(at), "{at}");
}

#[test]
fn a_pause_holds_timers_up_but_not_the_end_of_a_right() {
    let paused = fault("pause", "5s", "lasts = '7s'");
    assert_eq!((time_of("expires", &paused), time_of("tick", &paused)), (Some(7000), Some(12_000)));
    assert_eq!(time_of("synced", &fault("pause", "2050ms", "lasts = '1s'")), Some(3050));
}

#[test]
fn a_power_loss_drops_what_was_not_synced_and_a_crash_does_not() {
    for (kind, at, found) in [
        ("power-off", "2050ms", "finds none"),
        ("power-off", "2150ms", "finds one"),
        ("crash", "2050ms", "finds both"),
    ] {
        assert_eq!(fault(kind, at, "lasts = '1s'").last().unwrap().1, found, "{kind} at {at}");
    }
}

#[test]
fn an_invariant_is_reached_at_the_first_step_that_meets_it() {
    assert_eq!(
        fault("crash", "1s", "lasts = '30s'"),
        [(1_000, "one-is-dead"), (31_000, "finds none")]
    );
}
