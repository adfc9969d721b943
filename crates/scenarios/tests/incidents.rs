//! Each incident shows what its public report describes, and stops once its cause is removed.

use std::ops::Range;

use failsim as _;
use failsim_core::{Event, Journal, Outcome, Scenario, Time, WriteTotals};

/// Every client of these scenarios writes 100 times a second.
const RATE: f64 = 100.0;

struct Run {
    outcome: Outcome,
    totals: WriteTotals,
    journal: Journal,
}

fn runs(name: &str, settings: &[(&str, &str)]) -> Vec<Run> {
    let mut document = failsim_scenarios::find(name).unwrap().document();
    settings.iter().for_each(|(key, value)| document.set(key, value, key).unwrap());
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    let traces = (1..=40).map(|seed| simulator.trace(seed));
    traces
        .map(|(outcome, journal)| Run {
            totals: outcome.write_totals.unwrap_or_default(),
            outcome,
            journal,
        })
        .collect()
}

fn seconds(time: Time) -> f64 {
    time.in_units_of(Time::secs(1))
}

impl Run {
    fn times(&self, is_it: impl Fn(&Event) -> bool) -> Vec<f64> {
        self.journal.iter().filter(|(_, event)| is_it(event)).map(|(at, _)| seconds(*at)).collect()
    }

    fn steps(&self, step: &str) -> Vec<f64> {
        self.times(|event| matches!(event, Event::Step { name, .. } if *name == step))
    }

    fn promoted(&self) -> Vec<f64> {
        self.times(|event| matches!(event, Event::Promoted { .. }))
    }

    fn demoted(&self) -> f64 {
        self.times(|event| matches!(event, Event::Demoted { .. }))[0]
    }

    fn outage(&self) -> f64 {
        self.outcome.outage.map_or(f64::INFINITY, seconds)
    }

    /// How many seconds' worth of a client's writes were lost.
    fn lost(&self, client: usize) -> f64 {
        self.outcome.clients[client].lost_writes.unwrap() as f64 / RATE
    }

    fn is_blocked_by(&self, rule: &str) -> bool {
        self.outcome.obstacle.is_some_and(|obstacle| obstacle.starts_with(rule))
    }
}

#[track_caller]
fn within(value: f64, range: Range<f64>) {
    assert!(range.contains(&value), "{value} is not in {range:?}");
}

/// The runs in which the first election succeeded. A split vote is an incident of its own.
fn unsplit(runs: Vec<Run>) -> Vec<Run> {
    let clean: Vec<_> = runs
        .into_iter()
        .filter(|run| run.steps("-failover-abort-not-elected").is_empty())
        .collect();
    assert!(clean.len() > 30);
    clean
}

#[test]
fn split_brain() {
    for run in unsplit(runs("split-brain", &[])) {
        assert_eq!(run.promoted().len(), 1);
        within(run.demoted() - 35.0, 10.0..21.0);
        within(run.lost(1) - (run.demoted() - 5.0), -0.02..0.02);
    }
    // The replica on the primary's side satisfies a guard of one for the whole partition.
    unsplit(runs("split-brain", &[("write_guard.min_replicas", "1")]))
        .iter()
        .for_each(|run| within(run.lost(1), 30.0..51.0));
    unsplit(runs("split-brain", &[("write_guard.min_replicas", "2")]))
        .iter()
        .for_each(|run| within(run.lost(1), 9.0..12.0));
}

#[test]
fn planned_failover() {
    for run in runs("planned-failover", &[]) {
        within(run.demoted() - run.promoted()[0], 10.0..11.5);
        within(run.lost(1) - (run.demoted() - run.promoted()[0]), -0.02..0.02);
        within(run.lost(0), 0.0..1.3);
    }
    for run in runs("planned-failover", &[("write_guard.min_replicas", "1")]) {
        assert!(run.totals.lost() <= 2);
        // The refusals last until the old primary is its replica, perhaps after a full copy.
        within(seconds(run.outcome.unavailable), 10.0..18.0);
    }
}

#[test]
fn fast_restart() {
    for settings in [&[][..], &[("elector.reboot_down_after", "3s")]] {
        for run in runs("fast-restart", settings) {
            assert!(run.promoted().is_empty() && run.totals.emptied && run.totals.wiped == 500);
            within(seconds(run.outcome.unavailable), 14.0..15.1);
        }
    }
    for run in unsplit(runs("fast-restart", &[("detector.down_after", "5s")])) {
        assert!(!run.totals.emptied && run.totals.lost() <= 1);
    }
}

#[test]
fn stale_primary() {
    for run in unsplit(runs("stale-primary", &[])) {
        let (aborted, promoted) = (run.steps("-failover-abort-no-good-slave")[0], run.promoted());
        within(promoted[1] - aborted, 359.0..362.0);
        // All that the second primary acknowledged, from when the client found it until it died.
        let found = seconds(run.outcome.clients[0].first_write_on_new_primary.unwrap());
        within(run.lost(0) - (60.0 - found), -0.03..0.03);
    }
}

#[test]
fn two_hosts() {
    for run in runs("two-hosts", &[]) {
        let (tries, aborts) =
            (run.steps("+try-failover"), run.steps("-failover-abort-not-elected"));
        within(run.steps("+odown")[0] - 5.0, 5.0..6.2);
        within(aborts[0] - tries[0], 10.0..11.1);
        tries.windows(2).for_each(|pair| within(pair[1] - pair[0], 30.0..31.1));
        assert!(tries.len() == 4 && run.is_blocked_by("majority"));
    }
    let killed = runs("two-hosts", &[("faults.0.kind", "crash"), ("faults.0.target", "node-1")]);
    assert!(killed.iter().all(|run| run.outcome.recovered));
}

#[test]
fn dead_sentinels() {
    for run in runs("dead-sentinels", &[]) {
        assert!(run.outcome.real_failovers == 1 && run.is_blocked_by("majority"));
    }
    // A replacement that survives has never known the first dead Sentinel, so it can be elected.
    let spared = runs("dead-sentinels", &[("faults.2", ""), ("duration", "10min")]);
    assert!(spared.iter().all(|run| run.outcome.recovered));
    let stable_ids = [("faults.0.lasts", "20s"), ("faults.3.lasts", "20s"), ("faults.1.at", "1h")];
    assert!(runs("dead-sentinels", &stable_ids).iter().all(|run| run.outcome.recovered));
}

#[test]
fn split_vote() {
    let slow = |settings| {
        let outages: Vec<_> = runs("split-vote", settings).iter().map(Run::outage).collect();
        assert!(outages.iter().all(|&outage| (5.0..7.0).contains(&outage) || outage > 35.0));
        let second_round = outages.iter().filter(|&&outage| (35.0..38.0).contains(&outage)).count();
        let slow = outages.iter().filter(|&&outage| outage > 35.0).count();
        assert!(second_round * 2 >= slow);
        slow
    };
    let reported = slow(&[]);
    assert!((4..36).contains(&reported), "{reported} of 40 runs were slow");
    assert!(slow(&[("network.latency", "1ms")]) < reported);
    assert!(slow(&[("cluster.watchers", "3"), ("elector.quorum", "2")]) < reported);
}

#[test]
fn late_sentinels() {
    for run in runs("late-sentinels", &[]) {
        let aborts = run.steps("-failover-abort-no-good-slave");
        assert!(run.promoted().is_empty() && aborts.len() >= 5);
        within(
            run.steps("+try-failover").windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max),
            4.0..5.1,
        );
    }
    assert!(
        runs("late-sentinels", &[("faults.0.lasts", "8s")]).iter().all(|run| run.outcome.recovered)
    );
}

#[test]
fn a_lookup_that_hangs_for_over_two_seconds_keeps_sentinels_in_tilt_while_the_primary_is_gone() {
    let with = |time| {
        let crash = "{ kind = 'crash', target = 'primary', at = '5s' }";
        runs("tilt", &[("faults", crash), ("elector.lookup_time", time), ("duration", "5min")])
    };
    assert!(
        with("5s")
            .iter()
            .all(|run| run.promoted().is_empty() && run.is_blocked_by("TILT: Sentinel hangs"))
    );
    let pause = [
        ("faults", "{ kind = 'pause', target = 'primary', at = '5s' }"),
        ("elector.lookup_time", "5s"),
    ];
    assert!(runs("tilt", &pause).iter().all(|run| run.steps("+tilt").is_empty()));
    assert!(with("500ms").iter().all(|run| run.steps("+tilt").is_empty() && run.outcome.recovered));
}

#[test]
fn all_replicas() {
    // A primary is down once it has claimed to be a replica for down-after and two INFO periods.
    for run in runs("all-replicas", &[]) {
        within(run.steps("+sdown")[0] - 5.5, 21.5..32.0);
        assert!(
            run.promoted().is_empty() && !run.steps("-failover-abort-no-good-slave").is_empty()
        );
        assert!(!run.outcome.recovered);
    }
    for run in unsplit(runs("all-replicas", &[("detector.down_after", "5s")])) {
        within(run.outage(), 25.5..38.0);
    }
    for run in runs("all-replicas", &[("faults.0.follows", "primary")]) {
        within(run.outage(), 0.5..0.6);
    }
}

#[test]
fn reset() {
    let (stuck, lucky): (Vec<_>, Vec<_>) =
        runs("reset", &[]).into_iter().partition(|run| !run.outcome.recovered);
    // Each Sentinel has had its next INFO in time with a chance of 4 in 10, so none with 0.6^3 = 22%.
    assert!((3..=20).contains(&stuck.len()), "{} of 40 runs never recover", stuck.len());
    assert!(lucky.iter().all(|run| run.outage() > 30.0));
    for run in stuck {
        within(run.steps("+odown")[0] - 9.0, 30.0..32.5);
        let mut tries = run.steps("+try-failover");
        tries.dedup_by(|later, earlier| *later - *earlier < 2.0);
        assert!(run.promoted().is_empty() && tries.len() == 4);
        tries.windows(2).for_each(|pair| within(pair[1] - pair[0], 360.0..361.2));
    }
    unsplit(runs("reset", &[("faults.1.at", "20s")]))
        .iter()
        .for_each(|run| within(run.outage(), 30.0..33.0));
    // With no node to carry their hellos, Sentinels that are reset do not even find each other.
    for run in runs("reset", &[("faults.0.at", "10s")]) {
        assert!(run.steps("+sdown").len() == 3 && run.is_blocked_by("quorum: after a reset"));
    }
}

#[test]
fn wrong_file() {
    let copies =
        |run: &Run| run.times(|event| matches!(event, Event::Synced { is_full: true, .. }));
    for run in runs("wrong-file", &[]) {
        let copies = copies(&run);
        assert!(copies.len() == 2 && copies[1] - copies[0] < 5.0);
        assert!(run.promoted().is_empty() && !run.outcome.recovered);
    }
    for run in runs("wrong-file", &[("faults.1.follows", "node-1")]) {
        assert!(run.outcome.recovered && run.totals.emptied);
    }
}

#[test]
fn tilt() {
    unsplit(runs("tilt", &[])).iter().for_each(|run| within(run.outage(), 30.0..32.5));
    unsplit(runs("tilt", &[("faults.0.lasts", "1800ms")]))
        .iter()
        .for_each(|run| within(run.outage(), 5.0..6.6));
    let stall = |at| {
        format!(
            "{{ kind = 'pause', target = ['watcher-2', 'watcher-3'], at = '{at}s', lasts = '3s' }}"
        )
    };
    let stalls = [27, 52, 77, 102].map(stall);
    let settings: Vec<_> = ["faults.2", "faults.3", "faults.4", "faults.5"]
        .into_iter()
        .zip(stalls.iter().map(String::as_str))
        .collect();
    assert!(
        runs("tilt", &settings)
            .iter()
            .all(|run| run.steps("+odown").is_empty() && run.is_blocked_by("TILT"))
    );
}

#[test]
fn slow_script() {
    let failed_over = |lasts| {
        let runs = runs("slow-script", &[("faults.0.lasts", lasts)]);
        runs.into_iter().filter(|run| !run.steps("+try-failover").is_empty()).collect::<Vec<_>>()
    };
    assert!(failed_over("4900ms").is_empty());
    assert!((5..35).contains(&failed_over("5800ms").len()));
    let always = failed_over("6500ms");
    assert_eq!(always.len(), 40);
    unsplit(always).iter().for_each(|run| within(run.lost(1), 10.0..11.5));
}

#[test]
fn hung_client() {
    let waited = |run: &Run, client: usize| seconds(run.outcome.clients[client].longest_outage);
    for run in unsplit(runs("hung-client", &[])) {
        within(waited(&run, 0), 5.0..7.5);
        within(waited(&run, 1), 180.0..180.1);
    }
    unsplit(runs("hung-client", &[("faults.0.kind", "crash")]))
        .iter()
        .for_each(|run| within(waited(run, 1), 5.0..6.6));
}

#[test]
fn guarded_promotion() {
    let after_promotion = |run: &Run| 5.0 + run.outage() - run.promoted()[0];
    unsplit(runs("guarded-promotion", &[]))
        .iter()
        .for_each(|run| within(after_promotion(run), 0.0..1.3));
    // The preferred replica is behind the other, which then needs 5 s of delay and 20 s of copying.
    let behind = [
        ("cluster.priorities", "[1, 1, 2]"),
        ("faults.1", "{ kind = 'cut', from = 'node-1', to = 'node-2', at = '4900ms' }"),
    ];
    unsplit(runs("guarded-promotion", &behind))
        .iter()
        .for_each(|run| within(after_promotion(run), 24.0..27.5));
    let alone = unsplit(runs("guarded-promotion", &[("cluster.replicas", "1")]));
    assert!(alone.iter().all(|run| run.is_blocked_by("the write guard")));
}

#[test]
fn stranded_writes() {
    for elector in ["raft", "paxos", "majority"] {
        for run in runs("stranded-writes", &[("elector", elector)]) {
            assert_eq!(run.promoted().len(), 1);
            within(run.lost(0), 43.0..44.2);
        }
    }
    for run in runs("stranded-writes", &[("detector.down_after", "50s")]) {
        assert!(
            !run.steps("leader").is_empty() && run.promoted().is_empty() && run.totals.lost() == 0
        );
    }
}

#[test]
fn partial_partition() {
    let plain = runs("partial-partition", &[]);
    let count = |step| plain.iter().map(|run| run.steps(step).len()).sum::<usize>();
    // The unrest ends by luck, once the member that reaches both others is elected.
    assert!(count("new term") > 40 * 3 && count("leader") > 40 * 3 / 2);
    assert!(
        plain
            .iter()
            .all(|run| run.outcome.false_failovers == run.steps("lease expired").len() as u64)
    );
    assert!(count("lease expired") > 0);
    for run in
        runs("partial-partition", &[("elector.pre_vote", "true"), ("elector.check_quorum", "true")])
    {
        assert!(run.steps("new term").is_empty() && run.promoted().is_empty());
    }
}
