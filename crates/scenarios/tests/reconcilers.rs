//! What each reconciler can and cannot save, on the built-in scenarios that teach it.

use failsim as _;
use failsim_core::{Scenario, WriteTotals};

const RUNS: u64 = 200;

fn fates(name: &str, reconciler: &str, settings: &[(&str, &str)]) -> Vec<WriteTotals> {
    let mut document = failsim_scenarios::find(name).unwrap().document();
    for (key, value) in [("reconciler", reconciler)].iter().chain(settings) {
        document.set(key, value, key).unwrap();
    }
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    (0..RUNS).map(|seed| simulator.run(seed).write_totals.unwrap()).collect()
}

fn mean(fates: &[WriteTotals], figure: fn(&WriteTotals) -> u64) -> f64 {
    fates.iter().map(figure).sum::<u64>() as f64 / RUNS as f64
}

#[test]
fn only_a_wall_clock_further_behind_than_the_failover_undoes_writes() {
    let undone = |reconciler, behind| {
        let at_once = [("standby.full_sync_delay", "0s"), ("faults.0.lasts", "2s")];
        let fates =
            fates("slow-clock", reconciler, &[at_once[0], at_once[1], ("clocks.0.behind", behind)]);
        mean(&fates, |totals| totals.reconciled.undone)
    };
    assert_eq!(undone("lww-wall", "1s"), 0.0, "no failover takes under down_after");
    assert!(undone("lww-wall", "3s") > 0.0);
    assert!(undone("lww-wall", "10s") > undone("lww-wall", "3s"));
    assert_eq!((undone("lww-hybrid", "10s"), undone("siblings", "10s")), (0.0, 0.0));
    assert!(fates("slow-clock", "lww-wall", &[]).iter().all(|totals| totals.reconciled.undone > 0));
}

#[test]
fn a_hybrid_clock_orders_the_writes_of_a_reign_whose_wall_clock_never_catches_up() {
    let faults = "[{ kind = 'manual-failover', at = '5s' },
        { kind = 'partition', target = 'host-2', at = '20s', lasts = '10s' }]";
    let client = "[{ kind = 'pinned', host = 'host-2' }]";
    let settings = |clocks| {
        [
            ("faults", faults),
            ("clients", client),
            ("duration", "60s"),
            ("workload", ""),
            ("clocks", clocks),
        ]
    };
    let behind =
        fates("slow-clock", "lww-hybrid", &settings("[{ host = 'host-2', behind = '1min' }]"));
    assert!(
        behind
            .iter()
            .all(|totals| totals.reconciled.undone == 0 && totals.reconciled.recovered > 0)
    );
    assert_eq!(behind, fates("slow-clock", "lww-hybrid", &settings("")));
}

#[test]
fn last_write_wins_drops_one_of_two_concurrent_edits_and_siblings_keep_both() {
    // With a key each at most, the two sides' writes meet in pairs.
    let rare = [("workload.keys", "2000")];
    let [discard, wall, hybrid, siblings] = ["discard", "lww-wall", "lww-hybrid", "siblings"]
        .map(|kind| fates("two-carts", kind, &rare));
    for (run, kept) in siblings.iter().enumerate() {
        let pairs = kept.reconciled.conflicting / 2;
        assert_eq!((kept.lost(), kept.reconciled.recovered + pairs), (0, discard[run].lost()));
        for totals in [wall[run], hybrid[run]] {
            assert_eq!(
                (totals.lost(), totals.reconciled.overwritten, totals.reconciled.undone),
                (pairs, pairs, 0)
            );
        }
    }
    // Each of the laptop's writes meets one of the phone's by chance. The phone writes 20 a second,
    // from about 11.4 s until the old primary has its full copy at about 25.5 s.
    let expected = mean(&discard, WriteTotals::lost) * 20.0 * (25.5 - 11.4) / 2000.0;
    assert!((mean(&wall, WriteTotals::lost) / expected - 1.0).abs() < 0.1, "{expected}");
}

#[test]
fn merging_siblings_brings_a_deleted_item_back() {
    let back = |deletes| {
        let fates = fates(
            "deleted-item",
            "siblings",
            &[("workload.keys", "2000"), ("workload.deletes", deletes)],
        );
        mean(&fates, |totals| totals.reconciled.resurrected_items)
            / mean(&fates, |totals| totals.reconciled.conflicting)
    };
    assert_eq!(back("0"), 0.0);
    // A delete comes back unless the other edit is to the same one of the 8 items. Few carts were
    // touched before, so the item was nearly always there.
    assert!((back("0.3") / (0.3 * 7.0 / 8.0) - 1.0).abs() < 0.1, "{}", back("0.3"));
}

#[test]
fn nothing_is_reconciled_before_the_deposed_primary_rejoins() {
    let cut_for_good = [("faults.0.lasts", "")];
    assert_eq!(
        fates("two-carts", "siblings", &cut_for_good),
        fates("two-carts", "discard", &cut_for_good)
    );
}

#[test]
fn a_faster_client_on_few_keys_puts_all_diverged_writes_in_conflict() {
    let fast = [("clients.0.writes_per_second", "1e7"), ("workload.keys", "20")];
    let (discard, siblings) =
        (fates("two-carts", "discard", &fast), fates("two-carts", "siblings", &fast));
    for (dropped, kept) in discard.iter().zip(siblings) {
        assert_eq!((kept.lost(), kept.reconciled.recovered), (0, 0));
        assert!(kept.reconciled.conflicting > dropped.lost() + 100_000_000);
    }
}
