//! The client libraries against trials on real servers, and the mechanisms that tell them apart.

use failsim_core::{Document, Outcome, Scenario, Time};
use failsim_system::{ClientLibrary, client_changes, default_system};
use serde::Deserialize;

const RUNS: u64 = 101;

#[derive(Deserialize)]
struct Fixture {
    base: String,
    outage: Trials,
    lost: Trials,
}

#[derive(Deserialize)]
struct Trials {
    situations: Vec<Situation>,
    clients: Vec<Client>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Situation {
    name: String,
    trials: u32,
    down_after: Option<String>,
    fault: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Client {
    name: String,
    in_flight: Option<u32>,
    medians: Vec<f64>,
}

fn fixture() -> Fixture {
    toml::from_str(include_str!("fixtures/libraries.toml")).unwrap()
}

/// Plays one fault at 3 s on a library, with some keys changed.
fn play(library: &str, fault: &str, changes: &[(&str, &str)], runs: u64) -> Vec<Outcome> {
    let mut document = Document::parse(library, &fixture().base).unwrap();
    let libraries = default_system().libraries();
    let settings = &libraries.iter().find(|own| own.name == library).unwrap().settings;
    for (key, value) in client_changes(settings) {
        document.set(&key, &value, library).unwrap();
    }
    document.set("faults.0", &format!("{{ at = '3s', {fault} }}"), fault).unwrap();
    changes.iter().for_each(|(key, value)| document.set(key, value, key).unwrap());
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    (1..=runs).map(|seed| simulator.run(seed).clone()).collect()
}

fn outage(run: &Outcome) -> f64 {
    run.clients[0].longest_outage.in_units_of(Time::secs(1))
}

fn lost(run: &Outcome) -> f64 {
    run.clients[0].lost_writes.unwrap() as f64
}

fn sorted(runs: &[Outcome], read: fn(&Outcome) -> f64) -> Vec<f64> {
    let mut figures: Vec<_> = runs.iter().map(read).collect();
    figures.sort_by(f64::total_cmp);
    figures
}

fn median(runs: &[Outcome], read: fn(&Outcome) -> f64) -> f64 {
    sorted(runs, read)[runs.len() / 2]
}

fn is_within_a_quarter(predicted: f64, measured: f64) -> bool {
    // The one write that is on its way may or may not be lost.
    (predicted - measured).abs() <= (measured / 4.0).max(f64::from(measured == 0.0))
}

/// The cells of a client's row in the table of the docs that begins with this situation.
fn documented(first: &Situation, label: &str) -> Vec<(f64, f64)> {
    let docs = include_str!("../../../docs/reference/clients.md");
    let (_, table) =
        docs.split_once(&format!("| Client | {} ({})", first.name, first.trials)).unwrap();
    let row = table.lines().find_map(|line| line.strip_prefix(&format!("| {label} |"))).unwrap();
    let number = |text: &str| text.trim().parse().unwrap();
    let cells = row.split('|').filter_map(|cell| cell.split_once('/'));
    cells.map(|(measured, predicted)| (number(measured), number(predicted))).collect()
}

/// Checks that the docs give each cell to within a tenth. Returns those that are off by more than a quarter.
fn misses(trials: &Trials, read: fn(&Outcome) -> f64) -> Vec<String> {
    let Trials { situations, clients } = trials;
    let mut misses = Vec::new();
    for Client { name, in_flight, medians } in clients {
        let in_flight = in_flight.map(|count| count.to_string());
        let variant = in_flight.iter().map(|count| format!(", {count} in flight"));
        let label = format!("`{name}`{}", String::from_iter(variant));
        let row = documented(&situations[0], &label);
        assert_eq!([medians.len(), row.len()], [situations.len(); 2]);
        for ((situation, &measured), shown) in situations.iter().zip(medians).zip(row) {
            let changes = [
                ("detector.down_after", &situation.down_after),
                ("clients.0.in_flight", &in_flight),
            ];
            let changes = changes.map(|(key, value)| Some((key, value.as_deref()?)));
            let changes: Vec<_> = changes.into_iter().flatten().collect();
            let predicted = median(&play(name, &situation.fault, &changes, RUNS), read);
            let cell = format!("{name}, {}", situation.name);
            let errors = [shown.0 - measured, shown.1 - predicted].map(f64::abs);
            let is_documented = errors[0] < 0.01 && errors[1] <= predicted / 10.0;
            assert!(
                is_documented,
                "docs/reference/clients.md should give {measured} / {predicted:.1} for {cell}"
            );
            misses.extend((!is_within_a_quarter(predicted, measured)).then_some(cell));
        }
    }
    misses
}

#[test]
fn outages_are_within_a_quarter_of_those_measured() {
    assert_eq!(misses(&fixture().outage, outage), [""; 0]);
}

#[test]
fn lost_writes_are_within_a_quarter_of_those_measured() {
    assert_eq!(misses(&fixture().lost, lost), ["go-redis, `SENTINEL FAILOVER`"]);
}

/// The measured median of 28 lies between two peaks: the Sentinel that leads a failover announces it
/// a second after the others. The trials ranged from 18 to 42.
#[test]
fn a_library_that_listens_to_the_leader_hears_late() {
    let runs = sorted(&play("go-redis", "kind = 'manual-failover'", &[], RUNS), lost);
    let mean = runs.iter().sum::<f64>() / runs.len() as f64;
    for (predicted, measured) in [(runs[10], 18.0), (mean, 28.0), (runs[90], 42.0)] {
        assert!(is_within_a_quarter(predicted, measured), "{measured}: {runs:?}");
    }
}

/// With Redis's default delay, the leader waits for a full copy to the other replica. Three trials lost 116 to 117.
#[test]
fn a_slow_copy_holds_the_leaders_announcement_up() {
    let changes = [("standby.full_sync_delay", "5s")];
    let runs = sorted(&play("go-redis", "kind = 'manual-failover'", &changes, RUNS), lost);
    assert!(is_within_a_quarter(runs[80], 116.0), "{runs:?}");
}

/// Five trials lost 188 to 193.
#[test]
fn a_connection_that_is_busy_at_the_switch_can_be_spared() {
    let pause = "kind = 'pause', target = 'primary', lasts = '7s'";
    let runs = play("jedis", pause, &[("detector.down_after", "5s")], RUNS);
    assert!(is_within_a_quarter(median(&runs, lost), 192.0));
}

const SILENT_HOST: &str = "kind = 'power-off', target = 'primary-host'";

/// In about a third of the trials, the first Sentinel in the list was on the lost host.
#[test]
fn a_silent_watcher_costs_what_it_did_in_the_slowest_trials() {
    for (library, slowest) in
        [("go-redis", 138.0), ("node-redis", 43.7), ("ioredis-failover-detector", 44.6)]
    {
        let runs = sorted(&play(library, SILENT_HOST, &[], RUNS), outage);
        assert!(runs[50] < 40.0 && runs[80] > 40.0, "{library}: {runs:?}");
        assert!(is_within_a_quarter(runs[90], slowest), "{library}: {runs:?}");
    }
    let cut = "kind = 'partition', target = 'primary-host', lasts = '60s'";
    let runs = sorted(&play("go-redis", cut, &[], RUNS), outage);
    assert!(is_within_a_quarter(runs[90], 60.0), "{runs:?}");
}

#[test]
fn writes_that_waited_out_a_pause_are_all_acknowledged_and_kept() {
    let pause = "kind = 'pause', target = 'primary', lasts = '10s'";
    for rate in [20, 10_000_000] {
        let rate_text = rate.to_string();
        let missed = |library, change| {
            let changes = [("clients.0.writes_per_second", &*rate_text), change];
            let run = &play(library, pause, &changes, 1)[0];
            assert_eq!(run.write_totals.unwrap().kept, run.acknowledged_writes);
            assert!((10.0..10.2).contains(&outage(run)));
            1100 * rate - run.acknowledged_writes
        };
        assert_eq!(missed("ioredis", ("seed", "1")), 0);
        assert_eq!(missed("ioredis", ("clients.0.in_flight", "50")), 10 * rate - 50);
        assert_eq!(missed("ioredis", ("clients.0.write_timeout", "4s")), 6 * rate);
        assert_eq!(missed("redis-rs", ("seed", "1")), 10 * rate);
    }
}

#[test]
fn resending_decides_which_writes_reach_the_new_primary() {
    let missed = |resend| {
        let changes = [("clients.0.timeout", "5s"), ("clients.0.resend", resend)];
        let run = &play("ioredis", SILENT_HOST, &changes, 1)[0];
        ((1100 * 20 - run.acknowledged_writes) as f64 / 20.0, outage(run))
    };
    assert_eq!(missed("all").0, 0.0);
    assert_eq!(missed("unsent").0, 5.0);
    let (seconds, outage) = missed("nothing");
    assert!((seconds - outage).abs() < 0.1, "{seconds} {outage}");
}

/// Were each attempt played, this would take 300 million of them.
#[test]
fn a_library_that_waits_a_year_for_its_node_costs_little_and_finds_it() {
    let crash = "kind = 'crash', target = 'primary', lasts = '365days'";
    let changes = [("cluster.priorities", "[100, 0, 0]"), ("duration", "366days")];
    for library in default_system().libraries() {
        let late = outage(&play(library.name, crash, &changes, 1)[0]) - 365.0 * 86_400.0;
        let backoff = library.settings.backoff.longest.in_units_of(Time::secs(1));
        assert!((0.0..backoff + 3.0).contains(&late), "{}: {late}", library.name);
    }
}

#[test]
fn a_demotion_wakes_a_simple_client_too() {
    let mut document = Document::parse("a cut", &fixture().base).unwrap();
    document.set("clients.0", "{ kind = 'reconnecting', timeout = 'none' }", "").unwrap();
    let cut = "{ kind = 'partition', target = 'primary-host', at = '3s', lasts = '60s' }";
    document.set("faults.0", cut, "").unwrap();
    let mut simulator = Scenario::new(&document).unwrap().simulator();
    let runs: Vec<_> = (1..=21).map(|seed| simulator.run(seed).clone()).collect();
    assert!(is_within_a_quarter(median(&runs, outage), 71.0));
}

/// In one trial, the primary was back in 2 s and loaded for 32.3 s. ioredis lost 789 writes, and saw no error.
#[test]
fn a_library_that_waits_for_a_load_gives_its_writes_to_the_deposed_primary() {
    let restart = "kind = 'crash', target = 'primary', lasts = '2s'";
    let slow_load = [
        ("cluster.data_size", "323MB"),
        ("cluster.load_speed", "10MB"),
        ("elector.reboot_down_after", "5s"),
    ];
    let loss = |library, change| {
        median(&play(library, restart, &[&slow_load[..], &[change]].concat(), RUNS), lost)
    };
    for library in ["ioredis", "ioredis-5"] {
        let predicted = loss(library, ("seed", "1"));
        assert!(is_within_a_quarter(predicted, 789.0), "{library}: {predicted}");
    }
    assert!(loss("ioredis", ("clients.0.waits_for_load", "false")) < 250.0);
    assert_eq!(loss("ioredis-failover-detector", ("seed", "1")), 0.0);

    // With no failover, every write that waited is kept.
    let run = &play("ioredis", restart, &slow_load[..2], 1)[0];
    assert!(outage(run) > 34.0);
    assert_eq!((run.acknowledged_writes, lost(run)), (1100 * 20, 0.0));
}

#[test]
fn a_library_that_asks_all_at_once_pays_for_one_silent_watcher_only() {
    let fault = "kind = 'power-off', target = ['host-1', 'watcher-2']";
    let longest = |change| {
        let changes = [("cluster.watchers", "5"), ("detector.down_after", "5s"), change];
        // One run in a hundred has a split vote, which is not the library's doing.
        sorted(&play("go-redis", fault, &changes, RUNS), outage)[95]
    };
    let [at_once, in_turn] = [("seed", "1"), ("clients.0.lookup_order", "sticky")].map(longest);
    assert!((130.0..140.0).contains(&at_once), "{at_once}");
    assert!(in_turn > 255.0, "{in_turn}");
}

/// What a command prints, with its lines joined.
fn printed(line: &str) -> String {
    let text = failsim::capture(line.split(' ')).unwrap();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn import_says_which_libraries_wait_for_a_load() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/libraries-sentinel.conf");
    std::fs::write(file, "sentinel monitor main 10.0.0.1 6379 2\n").unwrap();
    for ClientLibrary { name, .. } in default_system().libraries() {
        let text = failsim::capture(["import", file, "--client", name]).unwrap();
        let line = format!("waits_for_load = {}", name.starts_with("ioredis"));
        assert!(text.contains(&line), "{name}: {text}");
    }
}

#[test]
fn the_finding_for_go_redis_says_what_pool_it_assumes() {
    let page = printed("audit --runs 41 --client go-redis");
    assert!(page.contains("the pool of a machine with two cores"), "{page}");
}

/// Jedis misses the switch in half of the runs, and then loses 11,000 writes instead of 1,000.
#[test]
fn the_audits_figure_of_lost_writes_lies_between_two_peaks_with_any_seed() {
    for seed in [1, 101, 201, 301] {
        let page = printed(&format!("audit --runs 41 --seed {seed}"));
        let cell = page.split_once(" lettuce (unmeasured)").unwrap().0.rsplit(' ').next().unwrap();
        assert!(
            (3500.0..8500.0).contains(&cell.replace(',', "").parse::<f64>().unwrap()),
            "{page}"
        );
        let finding = format!("Jedis 7.5: manual-failover mean lost writes {cell} to");
        assert!(page.contains(&finding), "{page}");
        assert!(page.contains("Counts are the mean of writes lost"), "{page}");
    }
}
