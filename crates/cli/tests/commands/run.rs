use crate::{failsim, json, output, rows};

const MINE: &str = "duration = \"20s\"\n\n[detector]\ndown_after = \"1s\"\n\n\
                    [[faults]]\nkind = \"crash\"\ntarget = \"node-1\"\nat = \"3s\"\n";

#[test]
fn results_do_not_depend_on_threads() {
    for format in ["csv", "json"] {
        let on = |threads| {
            output(
                &format!(
                    "run flaky --elector paxos --runs 60 --format {format} --threads {threads}"
                ),
                &[],
            )
        };
        assert_eq!(on(1), on(7));
    }
}

#[test]
fn a_rows_seed_replays_it() {
    let row = &rows("run pause --runs 9")[8];
    assert_eq!(&rows(&format!("run pause --seed {}", row["seed"]))[0], row);
}

#[test]
fn the_summary_agrees_with_the_rows() {
    let mut values: Vec<f64> = rows("run pause --runs 400")
        .iter()
        .map(|row| row["unavailable"].parse().unwrap())
        .collect();
    values.sort_by(f64::total_cmp);
    let summary = &json("run pause --runs 400", &[])["metrics"]["unavailable"];
    let mean = values.iter().sum::<f64>() / 400.0;
    for (name, exact, error) in [
        ("mean", mean, 1e-9),
        ("median", values[199], 1e-3),
        ("p99", values[395], 1e-3),
        ("worst", values[399], 0.0),
    ] {
        assert!((summary[name].as_f64().unwrap() / exact - 1.0).abs() <= error, "{name}");
    }
    assert_eq!(json("run crash --set cluster.watchers_down=2 --runs 5", &[])["never_recovered"], 5);
}

#[test]
fn a_file_gives_the_same_result_however_it_was_saved() {
    let clean = output("run mine.toml", &[("mine.toml", MINE.as_bytes())]);
    let utf16 = format!("\u{feff}{MINE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        MINE.replace('\n', "\r\n"),
        format!("\u{feff}{MINE}"),
        MINE.to_uppercase(),
        MINE.replace("down_", "down-"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(output("run mine.toml", &[("mine.toml", &bytes)]), clean);
    }
}

#[test]
fn bad_input_names_its_place_and_the_nearest_choice() {
    let in_file = [
        ("down_after", "down_aftr", "mine.toml:4", "`down_after`"),
        ("[detector]", "[detecter]", "mine.toml:3", "`detector`"),
        ("\"1s\"", "\"1 secz\"", "mine.toml:4", "\"1sec\""),
        ("\"1s\"", "1000", "mine.toml:4", "\"1000ms\""),
        ("\"1s\"", "1s", "mine.toml:4", "double quotes"),
        ("\"crash\"", "\"crahs\"", "mine.toml:7", "`crash`"),
        ("node-1", "nod-3", "mine.toml:8", "`node-3`"),
        ("at = \"3s\"", "", "mine.toml:6", "`at`"),
        ("\n\n[detector]", "\ncluster.watchers = 0\n[detector]", "mine.toml:2", "from 1 to 63"),
    ];
    for (good, bad, place, remedy) in in_file {
        let ran =
            failsim("run mine.toml", &[("mine.toml", MINE.replacen(good, bad, 1).as_bytes())]);
        assert!(
            ran.status == 2
                && ran.out.is_empty()
                && ran.err.contains(place)
                && ran.err.contains(remedy),
            "{}",
            ran.err
        );
    }
    let in_flags = [
        ("run crsh", "`crash`"),
        ("run crash --elector paxso", "`paxos`"),
        ("run crash --set detector.down_aftr=1s", "--set detector.down_aftr=1s"),
        ("run crash --elector bully --set elector.election_time=1s", "answer_timeout"),
        ("run crash --set cluster.watchers_down=4", "at most cluster.watchers"),
        ("run crash --set cluster.priorities=[1,2]", "3 in all"),
        ("run crash --set clients.0.name==1+1", "starts with a letter"),
        ("run textbook --elector sentinel", "needs real nodes"),
        ("run crash --set down_after=1s", "belongs in [detector]"),
        ("run crash --set cluster.latency=1s", "belongs in [network]"),
        ("run crash --set faults.0.duration=1s", "`lasts`"),
        ("run crash --set faults.0.target=master", "`primary`"),
        ("run crash --set clients.0.host=host1", "`host-1`"),
        ("sweep crash --vary seed=1..5", "cannot be varied"),
        (
            "sweep crash --vary cluster.watchers=1..60 --vary cluster.replicas=1..60",
            "limit is 1000",
        ),
        ("run crash --runs 0", "from 1"),
        ("audit --faults kil", "'kill'"),
    ];
    for (line, remedy) in in_flags {
        let ran = failsim(line, &[]);
        assert!(ran.status == 2 && ran.err.contains(remedy), "{line}: {}", ran.err);
    }
}

#[test]
fn notes_go_to_standard_error() {
    assert!(failsim("run textbook --standby cold", &[]).err.contains("dropped standby.lag"));
    assert!(
        failsim("run crash --set faults.0.at=2min", &[]).err.contains("faults.0 had no effect")
    );
}

#[test]
fn an_outage_that_the_end_of_the_run_cut_short_is_a_lower_bound() {
    for line in ["run crash --runs 5", "explain crash"] {
        assert!(!failsim(line, &[]).out.contains('≥'));
        let stuck = failsim(&format!("{line} --set cluster.watchers_down=2"), &[]).out;
        assert!(stuck.contains('≥'), "{stuck}");
    }
}
