use crate::{failsim, failsim_in, json, output, rows};

const SWEEP: &str =
    "sweep pause --vary elector=bully,paxos --vary detector.down_after=1s..2s --runs 50";

/// The bytes of each shard of a command line.
fn shards(line: &str, parts: usize) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shard");
    let shard = |part| {
        output(&format!("{line} --shard {part}/{parts} --output {}", path.display()), &[]);
        std::fs::read(&path).unwrap()
    };
    (1..=parts).map(shard).collect()
}

fn merge(shards: &[&[u8]]) -> crate::Ran {
    let files: Vec<_> = ["a", "b", "c"].into_iter().zip(shards.iter().copied()).collect();
    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
    failsim(&format!("merge {}", names.join(" ")), &files)
}

#[test]
fn merged_shards_are_the_unsharded_result() {
    for command in
        [SWEEP, "run flaky --runs 20", "run textbook --runs 2 --set cluster.watchers_down=2"]
    {
        for format in ["table", "csv", "json"] {
            let line = format!("{command} --format {format}");
            let parts = shards(&line, 3);
            assert_eq!(
                merge(&[&parts[2], &parts[0], &parts[1]]).out,
                output(&format!("{line} --threads 1"), &[]),
                "{line}"
            );
        }
    }
}

#[test]
fn merge_refuses_what_does_not_make_one_whole_study() {
    let line = "run crash --runs 10 --format csv";
    let (good, other) = (shards(line, 2), shards(&format!("{line} --set standby.lag=1s"), 2));
    let altered =
        String::from_utf8(good[1].clone()).unwrap().replace("\n6,1,", "\n6,2,").into_bytes();
    let cut = &good[1][..good[1].len() - 2];
    let cases: [(&[&[u8]], &str); 7] = [
        (&[&good[0]], "--shard 2/2"),
        (&[&good[0], &good[0]], "both shard 1/2"),
        (&[&good[0], cut], "truncated"),
        (&[&good[0], b""], "truncated"),
        (&[&good[0], &altered], "damaged"),
        (&[&good[0], &other[1]], "another study"),
        (&[b"seed,outage\n"], "not a shard"),
    ];
    for (files, cause) in cases {
        let ran = merge(files);
        assert!(
            ran.status == 2 && ran.out.is_empty() && ran.err.contains(cause),
            "{cause}: {}",
            ran.err
        );
    }
}

/// Whatever else changes, shards that users have stored must still merge.
#[test]
fn shards_of_format_1_open() {
    let run = merge(&[include_bytes!("stored/run-1.shard")]).out;
    assert!(run.contains("\"worst\": 1880.0"), "{run}");
    let sweep = merge(&[include_bytes!("stored/sweep-1.shard")]).out;
    assert!(sweep.contains("\n4,false_failovers,1,4.0,"), "{sweep}");
}

#[test]
fn shards_whose_outages_mean_different_things_are_not_mixed() {
    let new = shards("run textbook --format json", 1);
    let ran = merge(&[include_bytes!("stored/run-1.shard"), &new[0]]);
    assert!(ran.status == 2 && ran.err.contains("release of failsim"), "{}", ran.err);
}

#[test]
fn a_sweep_pairs_its_runs() {
    let of = |misses| rows(&format!("run textbook --set detector.misses={misses} --runs 200"));
    let count = |row: &std::collections::BTreeMap<String, String>| {
        row["false_failovers"].parse::<f64>().unwrap()
    };
    let differences: Vec<_> = of(3).iter().zip(&of(2)).map(|(a, b)| count(a) - count(b)).collect();
    let mean = differences.iter().sum::<f64>() / 200.0;
    let error =
        (differences.iter().map(|d| (d - mean).powi(2)).sum::<f64>() / 199.0 / 200.0).sqrt();
    let swept = json("sweep textbook --vary detector.misses=2..3 --runs 200", &[]);
    let figures = &swept["settings"][1]["metrics"]["false_failovers"];
    // Student's 97.5th percentile for 199 degrees of freedom is 1.972. Extreme runs add a little.
    let errors = (figures["difference_high"].as_f64().unwrap() - mean) / error;
    assert!((1.972..2.5).contains(&errors), "{errors}");
    assert_eq!(figures["within_noise"], false);
    let unseen = &swept["settings"][1]["metrics"]["never_recovered"];
    assert!((unseen["mean_high"].as_f64().unwrap() - 0.0183).abs() < 1e-4);
}

#[test]
fn a_sweep_names_a_clear_winner_even_if_no_runs_pair_up() {
    for flags in [
        "--vary cluster.watchers_down=2,0 --vary detector.down_after=1s,9s --runs 20",
        "--vary cluster.watchers_down=0,2 --runs 20",
        "--vary detector.down_after=1s,9s --runs 4",
    ] {
        let folder = tempfile::tempdir().unwrap();
        failsim_in(
            folder.path(),
            &format!("sweep crash {flags} --metric outage --html s.html"),
            &[],
        );
        let page = std::fs::read_to_string(folder.path().join("s.html")).unwrap();
        assert!(page.contains("outage is lowest at"), "{flags}");
    }
}

#[test]
fn a_sweep_names_no_winner_from_the_few_runs_that_recovered() {
    let scenario = b"duration = '300s'\ndetector.down_after = '5s'\nelector = 'sentinel'
        faults = [{ kind = 'crash', target = 'watcher-3', at = '1s..20s' }, { kind = 'crash', target = 'primary', at = '10s' }]";
    let folder = tempfile::tempdir().unwrap();
    let line = "sweep s.toml --vary elector.quorum=2,3 --runs 400 --seed 1001 --html s.html";
    let table = failsim_in(folder.path(), line, &[("s.toml", scenario)]).out;
    let page = std::fs::read_to_string(folder.path().join("s.html")).unwrap();
    assert!(page.contains("At elector.quorum = 2, both") && page.contains("of runs that have one"));
    assert!(table.contains("the same where both have one"), "{table}");
}

/// The table and the web page of a sweep.
fn swept(line: &str) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let table = failsim_in(folder.path(), &format!("sweep {line} --html s.html"), &[]).out;
    (table, std::fs::read_to_string(folder.path().join("s.html")).unwrap())
}

#[test]
fn a_setting_that_never_recovers_wins_in_no_metric() {
    let line = "crash --runs 30 --metric lost_writes --vary write_guard.min_replicas=";
    let (table, page) = swept(&format!("{line}3,0"));
    assert!(table.contains("Never recovered at write_guard.min_replicas = 3 (100% of runs)"));
    assert!(page.contains("lowest at write_guard.min_replicas = 0, of the settings that recover"));
    assert!(!swept(&format!("{line}3,4")).1.contains("lowest"));
}

#[test]
fn settings_that_cannot_be_told_apart_have_no_winner_on_any_seed() {
    // The two latencies have one mean.
    let axes = "--vary detector.down_after=1s,9s --vary \"network.latency='1ms..3ms',2ms\"";
    for seed in [1, 101, 201] {
        let (_, page) = swept(&format!("crash {axes} --runs 100 --metric outage --seed {seed}"));
        assert!(page.contains("cannot be told apart") && !page.contains("lowest"), "{seed}");
    }
}

#[test]
fn one_key_is_not_varied_under_two_names() {
    let ran = failsim("sweep crash --vary standby=hot,cold --vary standby.kind=quorum", &[]);
    assert!(ran.status == 2 && ran.err.contains("varied twice"), "{}", ran.err);
}

#[test]
fn a_wide_table_keeps_a_line_for_each_row() {
    let axes = "--vary detector.probe_interval=1s,2s --vary standby.full_sync_delay=0s,1s \
                --vary write_guard.min_replicas=0,1 --vary clients.0.writes_per_second=10";
    let table = output(&format!("sweep crash {axes} --runs 20 --metric outage"), &[]);
    assert_eq!(
        table.lines().skip_while(|line| !line.starts_with("---")).skip(1).count(),
        8,
        "{table}"
    );
}

#[test]
fn a_users_text_is_no_formula_in_csv() {
    let rows = rows("sweep --vary description==A1,+A1,-A1,@A1 --runs 2 --metric outage");
    assert!(rows.iter().map(|row| &row["description"]).eq(["'=A1", "'+A1", "'-A1", "'@A1"]));
}

#[test]
fn a_rare_cost_that_was_never_seen_has_an_upper_bound() {
    let swept = json("sweep crash --vary standby=quorum --runs 100 --metric lost_writes", &[]);
    let figures = &swept["settings"][0]["metrics"]["lost_writes"];
    assert!(figures["mean"] == 0.0 && figures["mean_high"].as_f64().unwrap() > 0.0, "{figures}");
}

#[test]
fn a_setting_of_a_large_grid_meets_the_baseline_as_in_a_small_one() {
    let means = |values: &str, setting: &str| {
        let line =
            format!("sweep textbook --runs 30 --vary elector.election_time={values} --baseline 2");
        let mut rows = crate::rows(&line);
        rows.retain(|row| row["elector.election_time"] == setting);
        Vec::from_iter(rows.iter().map(|row| [row["mean"].clone(), row["difference"].clone()]))
    };
    let alone = means("2,120", "120");
    assert!(!alone.is_empty() && means("1..130", "120") == alone);
}

#[test]
fn a_cost_in_most_runs_does_not_tie_with_one_that_is_unseen() {
    let (table, _) =
        swept("pause --vary detector.down_after=1s,2s,10s --metric lost_writes --runs 200");
    assert!(table.contains("lost_writes is lowest at detector.down_after = 10s"), "{table}");
}
