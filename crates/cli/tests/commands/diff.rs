//! `failsim diff`.

use serde_json::Value;
use tempfile::TempDir;

use crate::{Ran, failsim, failsim_in, output};

type Files = Vec<(String, String)>;

/// Three nodes and three Sentinels, each with a file.
fn cluster() -> Files {
    let of_host = |host: u8| {
        let peers = (1..=3).filter(|&peer| peer != host);
        let peers =
            peers.map(|n| format!("sentinel known-sentinel shop 10.0.0.{n} 26379 {n:040}\n"));
        let sentinel = format!(
            "port 26379\nsentinel myid {host:040}\nsentinel monitor shop 10.0.0.1 6379 2\n\
             sentinel down-after-milliseconds shop 5000\nsentinel failover-timeout shop 10000\n\
             sentinel known-replica shop 10.0.0.2 6379\nsentinel known-replica shop 10.0.0.3 6379\n{}",
            String::from_iter(peers)
        );
        let role = if host == 1 { "" } else { "replicaof 10.0.0.1 6379\n" };
        let node = format!("bind 10.0.0.{host}\nprotected-mode no\nappendonly yes\n{role}");
        [(format!("sentinel-{host}.conf"), sentinel), (format!("redis-{host}.conf"), node)]
    };
    (1..=3).flat_map(of_host).collect()
}

/// The files with a replacement in those whose names hold `within`.
fn edited(files: &Files, within: &str, from: &str, to: &str) -> Files {
    let edit = |(name, text): &(String, String)| {
        (name.clone(), if name.contains(within) { text.replace(from, to) } else { text.clone() })
    };
    let edited = files.iter().map(edit).collect();
    assert_ne!(*files, edited);
    edited
}

fn one_file(text: &str) -> Files {
    vec![("sentinel.conf".into(), text.into())]
}

fn folders(old: &Files, new: &Files) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (side, files) in [("old", old), ("new", new)] {
        let folder = root.path().join(side);
        std::fs::create_dir(&folder).unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
    }
    root
}

fn diff(old: &Files, new: &Files, flags: &str) -> Ran {
    failsim_in(folders(old, new).path(), &format!("diff old new {flags}"), &[])
}

/// The exit status, and the only cluster's part of the JSON.
fn compared(old: &Files, new: &Files, flags: &str) -> (i32, Value) {
    parsed(&diff(old, new, &format!("{flags} --format json")))
}

fn parsed(ran: &Ran) -> (i32, Value) {
    let all: Value = serde_json::from_str(&ran.out).expect(&ran.err);
    (ran.status, all["clusters"][0].clone())
}

/// The old and new value of a figure that has changed.
fn change(cluster: &Value, title: &str, figure: &str) -> [f64; 2] {
    let mut changes = cluster["changes"].as_array().unwrap().iter();
    let found = changes.find(|one| one["title"] == title && one["figure"] == figure);
    let found = found.unwrap_or_else(|| panic!("no {figure} in {title}: {cluster:#}"));
    ["old", "new"].map(|side| found[side].as_f64().unwrap())
}

fn statuses(cluster: &Value) -> Vec<&str> {
    let problems = cluster["problems"].as_array().unwrap().iter();
    problems.map(|problem| problem["status"].as_str().unwrap()).collect()
}

#[test]
fn quicker_detection_shows_its_needless_failovers_and_slower_its_outage() {
    let (slow, flags) = (cluster(), "--faults kill,stall,partition --runs 40");
    let quick = edited(&slow, "sentinel", "shop 5000", "shop 2000");
    let (status, lowered) = compared(&slow, &quick, flags);
    assert_eq!(status, 1);
    let lengths = ["kill", "partition 32 s", "partition 35 s", "stall 2.5 s", "stall 5.5 s"];
    assert_eq!(lowered["faults"], Value::from(lengths));
    let [old, new] = change(&lowered, "stall 2.5 s", "false_failovers_mean");
    assert!(old == 0.0 && new > 0.3, "{old} {new}");

    let (status, raised) = compared(&quick, &slow, flags);
    let [old, new] = change(&raised, "kill", "outage_median_ms");
    assert!(status == 1 && (new - old - 3000.0).abs() < 400.0, "{old} {new}");
}

#[test]
fn names_comments_and_the_order_of_lines_change_nothing() {
    // It has a conflict, a misread number, and nodes that differ.
    let old = edited(&cluster(), "sentinel-2", "shop 10000", "shop 20000");
    let old = edited(&old, "sentinel-3", "shop 5000", "shop 5000ms\nbogus 1");
    let old = edited(&old, "redis-2", "appendonly yes", "save \"\"");
    let renamed = |(index, (_, text)): (usize, &(String, String))| {
        (format!("{}.conf", 9 - index), format!("# Moved.\n\n{text}"))
    };
    let new = old.iter().enumerate().map(renamed).collect();
    for seed in [1, 1000, 2000] {
        let flags = format!("--faults kill,restart,sentinel-loss --runs 20 --seed {seed}");
        let (status, cluster) = compared(&old, &new, &flags);
        assert_eq!((status, &cluster["changes"]), (0, &Value::Array(Vec::new())));
        assert_eq!(statuses(&cluster), ["kept", "kept"]);
    }
}

/// A slightly later suspicion changes which runs have a split vote, and those cost many times as
/// much as the others.
#[test]
fn noise_raises_no_alarm_on_any_seed() {
    let stock: &[u8] = b"sentinel monitor shop 10.0.0.1 6379 2\n";
    let imported = output("import s.conf --latency 10ms..40ms", &[("s.conf", stock)]);
    let later = imported.replace("down_after = \"30s\"", "down_after = \"30137ms\"");
    assert_ne!(imported, later);
    for seed in (0..8).map(|seed| seed * 10_000) {
        let ran = scenarios(&imported, &later, &format!("--runs 20 --seed {seed}"));
        assert!(ran.status == 0 && ran.out.starts_with("Nothing changed"), "{}", ran.out);
    }
}

#[test]
fn a_node_that_was_already_bad_hides_no_second_one() {
    let forgetful = |files, node| edited(files, node, "appendonly yes", "save \"\"");
    let all = cluster();
    let one = forgetful(&all, "redis-2");
    let (status, cluster) =
        compared(&one, &forgetful(&one, "redis-3"), "--faults restart --runs 40");
    assert_eq!((status, change(&cluster, "restart", "emptied_share")), (1, [0.0, 1.0]));
}

#[test]
fn a_restart_can_lose_the_whole_snapshot_interval_of_its_own_side() {
    let every = |time| edited(&cluster(), "redis", "appendonly yes", &format!("save {time} 1"));
    let (status, cluster) = compared(&every(20), &every(200), "--faults restart");
    let [old, new] = change(&cluster, "restart", "lost_writes_median");
    // Half an interval, at 1000 writes a second.
    assert!(status == 1 && (old / 1e4 - 1.0).abs() < 0.3 && (new / 1e5 - 1.0).abs() < 0.3);
}

#[test]
fn a_new_conflict_fails_and_its_cure_passes() {
    let old = cluster();
    let new = edited(&old, "redis-3", "appendonly", "requirepass hunter2\nappendonly");
    let broken = diff(&old, &new, "--faults kill --runs 40 --format markdown");
    assert!(broken.status == 1 && broken.out.contains("- New conflict: A Sentinel cannot log in"));
    assert!(broken.out.starts_with("## Worse: ") && !broken.out.contains("hunter2"));
    let (status, cured) = compared(&new, &old, "--faults replica-loss --runs 10");
    assert!(status == 0 && statuses(&cured).contains(&"cured"), "{cured:#}");

    let unreadable = edited(&old, "redis-3", "appendonly", "bogus 1\nappendonly");
    let ran = diff(&old, &unreadable, "--faults kill --runs 10");
    assert!(ran.status == 1 && ran.out.contains("The new side cannot be judged"), "{}", ran.out);
}

#[test]
fn a_new_endless_outage_fails_even_with_few_runs() {
    let new = edited(&cluster(), "sentinel", "6379 2\n", "6379 3\n");
    let (status, cluster) = compared(&cluster(), &new, "--faults silent-host --runs 1");
    assert_eq!((status, change(&cluster, "silent-host", "never_recovers_share")), (1, [0.0, 1.0]));
}

#[test]
fn a_guessed_count_does_not_grow_with_the_quorum_unnoticed() {
    let quorum = |quorum| one_file(&format!("sentinel monitor shop 10.0.0.1 6379 {quorum}\n"));
    let ran = diff(&quorum(2), &quorum(3), "--faults silent-host --runs 40");
    assert!(ran.status == 1 && ran.out.contains("--sentinels"), "{}", ran.out);
}

#[test]
fn a_fault_of_one_side_is_reported() {
    let line = "diff a.toml b.toml --faults replica-loss --runs 10";
    let files: [(_, &[u8]); 2] = [("a.toml", b"cluster.replicas = 0"), ("b.toml", b"seed = 1")];
    let ran = failsim(line, &files);
    assert!(ran.out.contains("replica-loss can happen only on the new side"), "{}", ran.out);
    let ran = failsim("diff a.toml b.toml --faults zone-loss", &files);
    assert!(ran.status == 2 && ran.err.contains("neither side"), "{}", ran.err);
}

#[test]
fn masters_are_matched_by_name() {
    let masters = |names: [&str; 2]| {
        let line = |name: &str| format!("sentinel monitor {name} 10.0.0.{} 6379 2\n", name.len());
        one_file(&names.map(line).concat())
    };
    let flags = "--faults kill --runs 10 --format json";
    let ran = diff(&masters(["a", "bb"]), &masters(["ccc", "a"]), flags);
    let all: Value = serde_json::from_str(&ran.out).expect(&ran.err);
    let names = [&all["clusters"][0]["name"], &all["added"][0]["name"], &all["removed"][0]];
    assert_eq!((ran.status, names.map(Value::as_str)), (1, ["a", "ccc", "bb"].map(Some)));
    assert_eq!(all["conclusion"], "Worse: 1 cluster removed. Also note 1 cluster added.");
    assert_eq!(diff(&masters(["a", "bb"]), &masters(["ccc", "dddd"]), flags).status, 2);
}

#[test]
fn a_deployment_does_not_differ_from_its_import() {
    let files = edited(&cluster(), "redis-2", "appendonly yes", "save \"\"");
    let root = folders(&files, &files);
    let imported = failsim_in(root.path(), "import old --writes-per-second 50", &[]).out;
    let line = "diff old.toml new --writes-per-second 50 --runs 10";
    let ran = failsim_in(root.path(), line, &[("old.toml", imported.as_bytes())]);
    assert!(ran.status == 0 && ran.out.contains("No setting"), "{}{}", ran.out, ran.err);
}

fn scenarios(old: &str, new: &str, flags: &str) -> Ran {
    let files = [("a.toml", old.as_bytes()), ("b.toml", new.as_bytes())];
    failsim(&format!("diff a.toml b.toml {flags}"), &files)
}

fn pause(lasts: &str, down_after: &str) -> String {
    format!(
        "duration = '30s'\ndetector.down_after = '{down_after}'\n\
         faults = [{{ kind = 'pause', target = 'primary', at = '3s', lasts = '{lasts}' }}]"
    )
}

#[test]
fn scenarios_meet_each_others_faults() {
    let (status, same) =
        parsed(&scenarios(&pause("4s", "5s"), &pause("4000ms", "1s"), "--format json"));
    assert_eq!((status, change(&same, "own faults", "false_failovers_mean")), (1, [0.0, 1.0]));

    // A shorter pause must not hide the lower timeout, and a longer one is no regression.
    let (_, both) = parsed(&scenarios(&pause("4s", "5s"), &pause("10ms", "1s"), "--format json"));
    assert_eq!(change(&both, "old faults", "false_failovers_mean"), [0.0, 1.0]);
    let longer = scenarios(&pause("1s", "5s"), &pause("9s", "5s"), "");
    assert!(longer.status == 0 && longer.out.contains("different faults"), "{}", longer.out);
}

#[test]
fn every_format_has_the_same_bytes_on_any_number_of_threads() {
    let (old, new) = (pause("4s", "5s"), pause("4s", "1s"));
    for format in ["table", "markdown", "csv", "json"] {
        let [one, three] =
            [1, 3].map(|n| scenarios(&old, &new, &format!("--format {format} --threads {n}")));
        assert!(one.status == 1 && one.out.contains("own faults") && one.out == three.out);
    }
}

#[test]
fn files_are_written_even_when_it_fails() {
    let root = tempfile::tempdir().unwrap();
    let (old, new) = (pause("9s", "1s"), pause("9s", "5s"));
    let files = [("a.toml", old.as_bytes()), ("b.toml", new.as_bytes())];
    let ran = failsim_in(root.path(), "diff a.toml b.toml --output d.txt --html d.html", &files);
    let read = |name| std::fs::read_to_string(root.path().join(name)).unwrap();
    assert!(
        ran.status == 1 && read("d.txt").starts_with("Worse") && read("d.html").contains("<svg")
    );
}

#[test]
fn what_cannot_be_compared_is_refused() {
    for (line, words) in [
        ("diff - -", "only one of the sides"),
        ("diff crash textbook", "real nodes"),
        ("diff textbook textbook --faults kill", "real nodes"),
        ("diff crash pause --latency 2ms", "--set"),
        ("diff crash pause --faults kill --set duration=5s", "--faults"),
        ("diff crash pause --runs 1e9", "100000"),
    ] {
        let ran = failsim(line, &[]);
        assert!(ran.status == 2 && ran.err.contains(words), "{line}: {}", ran.err);
    }
}

#[test]
fn the_years_differ_by_the_rate_of_crashes_times_the_longer_wait() {
    let slow = edited(&cluster(), "sentinel", "shop 5000", "shop 15000");
    let only_crashes = "--crashes-per-year 10 --stalls-per-year 0 --partitions-per-year 0 \
        --drains-per-year 0 --upgrades-per-year 0";
    let flags = format!("{only_crashes} --faults replica-loss --runs 40");
    let (status, cluster) = compared(&cluster(), &slow, &flags);
    let [old, new] = change(&cluster["year"], "crashes", "downtime_s");
    assert!((new - old - 100.0).abs() < 15.0, "{old} {new}");
    assert_eq!(cluster["year"]["new"]["downtime_s"]["value"], new);
    // Only the fault that was named counts.
    assert_eq!(status, 0);
}

#[test]
fn a_loss_of_all_data_that_only_the_year_shows_is_a_change() {
    // An empty primary is back after 30 to 90 s, so only the longer wait lets it stay the primary.
    let waiting = |time| format!("cluster.persistence = 'none'\ndetector.down_after = '{time}'");
    let flags = "--faults replica-loss --runs 40 --stalls-per-year 0 --format json";
    let ran = scenarios(&waiting("5s"), &waiting("100s"), flags);
    let [old, new] = change(&parsed(&ran).1["year"], "crashes", "emptied");
    assert!(old == 0.0 && new > 3.0, "{old} {new}");
    assert!(ran.out.contains("which --faults leaves out"), "{}", ran.out);
}

#[test]
fn fewer_processes_to_spare_are_worse() {
    let spares = |old: &str, new: &str| {
        let ran = scenarios(old, new, "--faults all --runs 4 --format json");
        let (status, cluster) = parsed(&ran);
        let rows = cluster["spares"].as_array().unwrap().iter();
        let rows = rows.map(|row| format!("{} {} {}", row["figure"], row["old"], row["new"]));
        (status, Vec::from_iter(rows).join(", "))
    };
    let fewer = spares("cluster.replicas = 3", "cluster.replicas = 2");
    assert_eq!(fewer, (1, r#""replicas" 3 2"#.into()));
    let watchers = |count| format!("cluster.watchers = {count}");
    assert_eq!(spares(&watchers(5), &watchers(4)), (1, r#""watchers" 2 1"#.into()));
    // A majority of four is three.
    assert_eq!(spares(&watchers(4), &watchers(3)).1, "");
}

/// Three pods that nothing keeps apart, each with a node and a Sentinel.
fn pods(name: &str) -> Files {
    let text = format!(
        "apiVersion: apps/v1
kind: StatefulSet
metadata: {{ name: {name} }}
spec:
  replicas: 3
  serviceName: db
  template:
    spec:
      containers:
        - name: node
          image: redis:7.2
          command: [sh, -c, 'if [ $HOSTNAME = {name}-0 ]; then redis-server; else redis-server --replicaof {name}-0.db 6379; fi']
        - name: watcher
          image: bitnami/redis-sentinel:7.2
          env:
            - {{ name: REDIS_MASTER_HOST, value: {name}-0.db }}
"
    );
    vec![("pods.yaml".into(), text)]
}

#[test]
fn a_renamed_workload_brings_no_new_guess() {
    let root = folders(&pods("shop"), &pods("store"));
    let audit = failsim_in(root.path(), "audit old --runs 2", &[]);
    assert!(audit.out.contains("podAntiAffinity"), "{}{}", audit.out, audit.err);
    let ran = failsim_in(root.path(), "diff old new --faults silent-host --runs 4", &[]);
    assert!(ran.status == 0 && ran.out.starts_with("Nothing changed"), "{}", ran.out);
}

#[test]
fn a_guess_that_both_sides_share_can_fail_a_change() {
    // With the two replicas that are guessed, one is left for the guard after a failover.
    let side = |guard: u8| {
        let node = format!("protected-mode no\nmin-replicas-to-write {guard}\n");
        let mut files = one_file("sentinel monitor shop 10.0.0.1 6379 2\n");
        files.push(("redis.conf".into(), node));
        files
    };
    let (status, cluster) = compared(&side(0), &side(1), "--faults replica-loss --runs 10");
    assert!(status == 1 && cluster["guesses"].to_string().contains("--replicas"), "{cluster:#}");
}

#[test]
fn a_side_that_gives_up_its_zones_is_worse_for_it() {
    let zones = "zones = [{ name = 'a', hosts = ['host-1'] }, { name = 'b', hosts = ['host-2'] }, \
        { name = 'c', hosts = ['host-3'] }]";
    let ran = scenarios(zones, "seed = 1", "--faults all --runs 30 --format json");
    let (status, cluster) = parsed(&ran);
    let [old, new] = change(&cluster["year"], "zone-losses", "downtime_s");
    // Half a loss a year, of two hours.
    assert!(status == 1 && old < 120.0 && new == 3600.0, "{old} {new}");
    assert_eq!(cluster["one_sided"][0]["title"], "zone-loss");
}

#[test]
fn what_one_side_has_measured_holds_for_both() {
    let info = |second: u32, changes: u32| {
        format!(
            "# Server\nrun_id:a\nserver_time_usec:{second}000000\nused_memory_dataset:2500000000\n\
             rdb_last_save_time:95\nrdb_changes_since_last_save:{changes}\nrole:master\n"
        )
    };
    // At 50 writes a second, the stock rules save less often than at the assumed rate.
    let replies = info(100, 1000) + &info(102, 1100);
    let files = [("info.txt", replies.as_bytes()), ("redis.conf", b"port 6379\n")];
    for sides in ["info.txt redis.conf", "redis.conf info.txt"] {
        let ran = failsim(&format!("diff {sides} --runs 10 --faults restart"), &files);
        let said = ran.out.replace('\n', " ");
        assert!(ran.status == 0 && said.contains("No setting"), "{said}{}", ran.err);
        assert!(said.contains("2.5 GB of data, and 50 writes a second"), "{said}");
    }
}
