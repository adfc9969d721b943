//! Pasted replies, and servers that misbehave.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{failsim, json};

const MASTER: &str = "name shop|ip 192.0.2.1|port 6379|runid |flags master|num-slaves 2|\
    num-other-sentinels 4|quorum 3|down-after-milliseconds 4000|failover-timeout 60000|parallel-syncs 2";
const CONFIG: &str = "search-timeout 500|tls-ciphers |save |appendonly yes|masteruser |\
    min-slaves-max-lag 7|min-replicas-max-lag 7|min-slaves-to-write 1|requirepass hunter2|\
    masterauth hunter2|shutdown-on-sigterm save|cluster-preferred-endpoint-type ip|slaveof |port 6379";
const INFO: &str = "# Sentinel\r\nsentinel_masters:1\r\nsentinel_tilt:0\r\n\
    master0:name=shop,status=ok,address=192.0.2.1:6379,slaves=1,sentinels=5\r\n";

fn pairs(fields: &str) -> impl Iterator<Item = (&str, &str)> {
    fields.split('|').map(|field| field.split_once(' ').unwrap())
}

fn raw(fields: &str) -> String {
    pairs(fields).map(|(key, value)| format!("{key}\n{value}\n")).collect()
}

/// The values of the scenario, and all that is said.
fn import(files: &[(&str, &str)], flags: &str) -> (toml::Table, String) {
    let names = Vec::from_iter(files.iter().map(|(name, _)| *name)).join(" ");
    let files = Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_bytes())));
    let ran = failsim(&format!("import {names} {flags}"), &files);
    assert_eq!(ran.status, 0, "{}", ran.err);
    assert!(!ran.out.contains("hunter2") && !ran.err.contains("hunter2"));
    (ran.out.parse().unwrap(), ran.out)
}

fn values<const N: usize>(scenario: &toml::Table, keys: [&str; N]) -> [String; N] {
    keys.map(|key| {
        let (table, key) = key.split_once('.').unwrap();
        scenario[table].get(key).map_or("none".into(), |value| value.to_string().replace('"', ""))
    })
}

fn instance(kind: &str, host: u8, flags: &str) -> String {
    let (port, id) = (if kind == "slave" { 6379 } else { 26379 }, host.to_string().repeat(40));
    let own = "|master-link-status ok|master-host 192.0.2.1|master-port 6379|slave-priority ";
    let own = if kind == "slave" { format!("{own}{host}0") } else { String::new() };
    raw(&format!(
        "name {kind}{host}|ip 192.0.2.{host}|port {port}|runid {id}|flags {flags}{kind}|\
         down-after-milliseconds 4000{own}"
    ))
}

#[test]
fn every_form_of_a_reply_gives_the_same() {
    let forms: [fn(&str) -> String; 8] = [
        |fields| raw(fields).replace('\n', "\r\n"),
        |fields| format!("\u{feff}\n{}", raw(fields).replace('\n', "\n\n")),
        |fields| raw(fields).replace("\n\n", "\n"),
        |fields| {
            format!(
                "ann@box:~$ redis-cli -a hunter2 ask\nWarning: Using a password\n{}",
                raw(fields)
            )
        },
        |fields| {
            let line =
                |(n, text)| format!("{} {n:2}) \"{text}\"\n", if n == 1 { "1)" } else { "  " });
            let words = pairs(fields).flat_map(|(key, value)| [key, value]);
            "127.0.0.1:26379> ask\n".to_owned() + &String::from_iter((1..).zip(words).map(line))
        },
        |fields| {
            (1..)
                .zip(pairs(fields))
                .map(|(n, (k, v))| format!("{n}# \"{k}\" => \"{v}\"\n"))
                .collect()
        },
        |fields| Vec::from_iter(pairs(fields).map(|(k, v)| format!("\"{k}\",\"{v}\""))).join(","),
        |fields| {
            let fields =
                Vec::from_iter(pairs(fields).map(|(k, v)| format!("    \"{k}\": \"{v}\"")));
            format!("[\n  {{\n{}\n  }}\n]\n", fields.join(",\n"))
        },
    ];
    let (expected, said) = import(&[("m", &raw(MASTER)), ("c", &raw(CONFIG))], "");
    assert!(!said.contains("Conflict"), "{said}");
    let keys = [
        "cluster.watchers",
        "elector.quorum",
        "detector.down_after",
        "cluster.persistence",
        "write_guard.max_lag",
        "cluster.snapshot_beside_log",
    ];
    assert_eq!(values(&expected, keys), ["5", "3", "4s", "log", "7s", "false"]);
    for form in forms {
        let (master, config) = (form(MASTER), form(CONFIG));
        assert_eq!(import(&[("m", &master), ("c", &config)], "").0, expected, "{config}");
        assert_eq!(
            import(&[("both", &format!("{master}\n{}", config.replace('\u{feff}', "")))], "").0,
            expected,
            "{config}"
        );
    }
}

#[test]
fn one_reply_is_enough_and_the_rest_is_said() {
    let (scenario, said) = import(&[("info.txt", INFO)], "");
    assert_eq!(values(&scenario, ["cluster.watchers", "cluster.replicas"]), ["5", "1"]);
    assert!(
        said.contains("assumed: quorum 3, down-after-milliseconds 30s, failover-timeout"),
        "{said}"
    );

    let (scenario, said) = import(&[("config.txt", "appendonly\nyes\nsave\n\n")], "");
    assert_eq!(values(&scenario, ["cluster.persistence"]), ["log"]);
    assert!(said.contains("are assumed: appendfsync, min-replicas-to-write"), "{said}");
    assert!(said.contains("do not know Sentinel's settings"), "{said}");

    let replicas = instance("slave", 3, "") + &instance("slave", 2, "");
    let (scenario, _) = import(&[("replicas.txt", &replicas)], "");
    assert_eq!(
        values(&scenario, ["cluster.priorities", "detector.down_after"]),
        ["[100, 20, 30]", "4s"]
    );
    let (scenario, _) = import(&[("peers.txt", &instance("sentinel", 2, ""))], "");
    assert_eq!(values(&scenario, ["cluster.watchers"]), ["2"]);
    let (_, said) = import(&[("acl.txt", "user default on nopass ~* &* +@all\n")], "");
    assert!(said.contains("do not know Sentinel's settings"), "{said}");
}

#[test]
fn the_dead_and_the_unsettled_are_told() {
    let down = "s_down,disconnected,";
    let peers =
        [(2, down), (3, ""), (4, down), (5, "")].map(|(at, flags)| instance("sentinel", at, flags));
    let text =
        raw(MASTER) + &peers.concat() + &instance("slave", 2, down) + &instance("slave", 3, "");
    let (scenario, said) = import(&[("all", &text)], "");
    let keys = ["cluster.watchers", "cluster.watchers_down", "cluster.replicas"];
    assert_eq!(values(&scenario, keys), ["5", "2", "1"]);
    assert!(said.contains("majority: 192.0.2.2:26379, 192.0.2.4:26379"), "{said}");
    let (revived, _) = import(&[("all", &text)], "--sentinels-down 0");
    assert_eq!(values(&revived, keys), ["5", "none", "1"]);

    let tilted = INFO.replace("tilt:0", "tilt:1");
    let ran = failsim(
        "audit i --runs 2 --max-runs 2 --max-outage 1h --faults kill",
        &[("i", tilted.as_bytes())],
    );
    assert!(ran.status == 1 && ran.out.contains("TILT"), "{}", ran.out);
}

#[test]
fn a_replica_whose_link_is_down_does_not_follow() {
    let text = raw(MASTER)
        + &instance("slave", 2, "").replace("\nok\n", "\nerr\n")
        + &instance("slave", 3, "");
    let (scenario, said) = import(&[("all", &text)], "");
    assert!(values(&scenario, ["cluster.refusals"])[0].contains("node-2"), "{said}");
    assert!(said.contains("A replica has no working link"), "{said}");
}

#[test]
fn an_old_primary_that_is_back_counts_once_and_is_no_conflict() {
    let two = instance("slave", 2, "");
    let alias = two.replace("slave2", "cache").replace("ip\n192.0.2.2", "ip\ncache.example");
    let master = raw(&MASTER.replace("num-slaves 2", "num-slaves 3"));
    let (scenario, said) =
        import(&[("all", &(master + &alias + &two + &instance("slave", 3, "")))], "");
    assert_eq!(values(&scenario, ["cluster.replicas"]), ["2"]);
    assert!(said.contains("each counts once: cache.example:6379"), "{said}");

    let back = two.replace("\nok\n", "\nerr\n") + "role-reported\nmaster\n";
    let (_, said) = import(&[("all", &(raw(MASTER) + &back + &instance("slave", 3, "")))], "");
    assert!(
        said.contains("192.0.2.2:6379 acts as a primary") && !said.contains("Conflict"),
        "{said}"
    );
}

#[test]
fn a_full_copy_is_told() {
    let info = "role:master\nconnected_slaves:1\nslave0:ip=192.0.2.2,port=6379,state=send_bulk\n";
    let (_, said) = import(&[("n", info)], "");
    assert!(said.contains("as if they had it: 192.0.2.2:6379"), "{said}");
}

#[test]
fn two_clusters_are_not_taken_for_one() {
    let master = raw(&MASTER.replace("runid ", "runid ours"));
    let node = |id, replica| {
        format!("run_id:{id}\nrole:master\naof_enabled:1\nslave0:ip={replica},port=6379\n")
    };
    for (node, persistence) in
        [(node("ours", "192.0.2.2"), "log"), (node("other", "192.0.2.8"), "snapshot")]
    {
        let (scenario, said) = import(&[("m", &master), ("n", &node)], "");
        assert_eq!(values(&scenario, ["cluster.persistence"]), [persistence]);
        assert_eq!(said.contains("n fits no node"), persistence == "snapshot", "{said}");
    }
    let passes = |other: &str| {
        let line = "audit a b --runs 2 --max-runs 2 --max-outage 1h --faults kill";
        let ran = failsim(line, &[("a", master.as_bytes()), ("b", other.as_bytes())]);
        !ran.out.contains("only one cluster") && !ran.out.contains("for the primary, and")
    };
    let elsewhere = master.replace("192.0.2.1", "192.0.2.9");
    assert!(passes(&elsewhere) && !passes(&elsewhere.replace("ours", "other")));
}

#[test]
fn a_paste_that_is_cut_short_misleads_nobody() {
    let whole = raw(MASTER);
    let said = |text: &str| import(&[("m", text)], "").1;
    assert!(
        said(&whole[..whole.find("60000").unwrap() + 2]).contains("m:20: the reply breaks off")
    );
    assert!(!said(whole.trim_end()).contains("breaks off"));

    let cut = instance("slave", 2, "") + "name\n192.0.2.3:6379\nip\n192.0.2.3\n";
    let (scenario, _) = import(&[("m", &whole), ("r", &cut)], "");
    assert_eq!(values(&scenario, ["cluster.replicas"]), ["2"]);
}

#[test]
fn a_misplaced_or_misspelt_address_is_not_quoted() {
    let url = "redis://ann:hunter2@/#?%@127.0.0.1:1";
    let misplaced = ["", "diff a b ", "audit --runs ", "audit --format=", "run crash --set "];
    let misplaced = misplaced.map(|start| format!("{start}{url}"));
    let misspelt =
        ["redis:/", "", "redis//"].map(|start| format!("run {start}ann:hunter2@nowhere"));
    for line in misplaced.iter().chain(&misspelt) {
        let ran = failsim(line, &[]);
        assert!(
            ran.status == 2 && ran.err.contains("error") && !ran.err.contains("hunter2"),
            "{}",
            ran.err
        );
    }
}

#[test]
fn sentinels_user_comes_from_the_clients_or_is_a_guess() {
    let users = "user default on nopass ~* &* +@all\nuser watcher on nopass &* +@all -slaveof\n";
    let clients =
        |user| format!("id=5 addr=192.0.2.1:4000 name=sentinel-1a2b3c4d-cmd flags=N user={user}\n");
    let with = |more: &str| import(&[("m", &raw(MASTER)), ("n", &format!("{users}{more}"))], "");
    let key = ["elector.reconfiguration_fails"];
    assert_eq!(values(&with(&clients("watcher")).0, key), ["true"]);
    assert_eq!(values(&with(&clients("default")).0, key), ["none"]);
    assert!(!with(&clients("default")).1.contains("Guessed"));
    assert!(with("").1.contains("Guessed: No reply shows Sentinel's user"));

    let files = [raw(MASTER), format!("{users}{}", clients("watcher"))];
    let files = [("m", files[0].as_bytes()), ("n", files[1].as_bytes())];
    let said = failsim("audit m n --runs 2", &files).out;
    assert!(
        said.contains("In the nodes' settings, add these rules to the line of <user"),
        "{said}"
    );
}

#[test]
fn two_samples_give_the_writes_unless_a_flag_does() {
    let info = |second: u64, changes: u64| {
        format!(
            "# Server\nrun_id:a\nserver_time_usec:{second}000000\nused_memory_dataset:2512345678\n\
             rdb_last_save_time:95\nrdb_changes_since_last_save:{changes}\nrole:master\n\
             master_repl_offset:{}\n",
            changes * 250
        )
    };
    let busy = info(100, 1000) + &info(102, 9000);
    let audit = json("audit n --runs 2", &[("n", busy.as_bytes())]).to_string();
    for phrase in [
        r#""4,000 a second","source":"measured""#,
        r#""250B","source":"measured""#,
        "--writes-per-second 4000",
        "--data-size 2500MB",
        "cluster.write_size=250B",
    ] {
        assert!(audit.contains(phrase), "{phrase}: {audit}");
    }
    let same: [(_, &[u8]); 2] = [("n", busy.as_bytes()), ("c", b"role:master\n")];
    for sides in ["n c", "c n"] {
        let ran = failsim(&format!("diff {sides} --runs 10 --faults restart --format csv"), &same);
        assert!(ran.status == 0 && ran.out.lines().count() <= 1, "{}{}", ran.out, ran.err);
    }
    let rate = |text: &str, flags| {
        import(&[("n", text)], flags).0["clients"][0]["writes_per_second"].to_string()
    };
    assert_eq!(rate(&busy, "--writes-per-second 1000"), "1000");
    assert_eq!(rate(&(info(100, 1000) + &info(102, 1003)), ""), "1000");
    assert_eq!(rate(&info(195, 30_000), ""), "300");
    assert_eq!(rate(&(info(193, 499_960) + &info(195, 500_000)), ""), "5000");
}

#[test]
fn each_master_gets_its_own_nodes() {
    let other = MASTER.replace("shop", "cart").replace("192.0.2.1", "192.0.2.9");
    let node = |primary, log| raw(&format!("replicaof {primary} 6379|appendonly {log}"));
    let (masters, of_shop, of_cart) =
        (raw(MASTER) + &raw(&other), node("192.0.2.1", "yes"), node("192.0.2.9", "no"));
    for (name, expected) in [("shop", "log"), ("cart", "snapshot")] {
        let files = [("m", &masters[..]), ("a", &of_shop), ("b", &of_cart)];
        let (scenario, _) = import(&files, &format!("--master {name}"));
        assert_eq!(values(&scenario, ["cluster.persistence"]), [expected]);
    }
}

#[test]
fn files_may_describe_what_replies_do_not() {
    let node = "requirepass hunter2\nmasterauth hunter2\nappendonly yes\n";
    let sentinel = "sentinel monitor shop 192.0.2.1 6379 2\nsentinel auth-pass shop hunter2\n";
    let (master, config) = (raw(MASTER), raw(CONFIG));
    for files in
        [[("m", &master[..]), ("redis.conf", node)], [("sentinel.conf", sentinel), ("c", &config)]]
    {
        let (scenario, said) = import(&files, "");
        assert_eq!(values(&scenario, ["cluster.persistence"]), ["log"]);
        assert!(!said.contains("Conflict"), "{said}");
    }
    let ran =
        failsim("import m s.conf", &[("m", master.as_bytes()), ("s.conf", sentinel.as_bytes())]);
    assert!(ran.status == 2 && ran.err.contains("both describe Sentinels"), "{}", ran.err);
}

#[test]
fn a_bad_reply_gets_its_line_and_a_remedy() {
    for (text, phrase) in [
        ("NOAUTH Authentication required.\n", "holds an error where the reply should be"),
        ("save\n\nappendonly\nmaybe\n", "r:3: `appendonly ...`"),
        ("1) \"hunter2\"\n", "give that of SENTINEL MASTERS"),
        ("# Cluster\ncluster_enabled:1\n", "Redis Cluster"),
    ] {
        let ran = failsim("import r", &[("r", text.as_bytes())]);
        assert!(
            ran.status == 2 && ran.err.contains(phrase) && !ran.err.contains("hunter2"),
            "{}",
            ran.err
        );
    }
}

#[test]
fn no_file_opens_a_connection() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let text = raw(&MASTER.replace("192.0.2.1", "127.0.0.1").replace("6379", &port.to_string()));
    import(&[("m", &format!("127.0.0.1:{port}> SENTINEL MASTERS\n{text}"))], "");
    failsim("import u", &[("u", format!("redis://127.0.0.1:{port}\n").as_bytes())]);
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

type Behaviour = fn(TcpStream);

/// What failsim says of a server that does this once it has been sent a command.
fn against(behaviour: Behaviour) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        assert!(stream.read(&mut [0; 1000]).unwrap() > 0);
        behaviour(stream);
    });
    let ran = failsim(&format!("audit redis://ann:hunter2@{address}"), &[]);
    assert!(ran.status == 2 && !ran.err.contains("hunter2"), "{}", ran.err);
    ran.err
}

#[test]
fn no_server_can_hold_failsim_up() {
    let cases: [(Behaviour, &str); 5] = [
        (|mut stream| _ = stream.read(&mut [0]), "does not answer in time"),
        (
            |mut stream| {
                while stream.write_all(b"+").is_ok() {
                    thread::sleep(Duration::from_millis(50));
                }
            },
            "does not answer in time",
        ),
        (
            |mut stream| {
                stream.write_all(b"$99999999999\r\n").unwrap();
                while stream.write_all(&[b'x'; 1 << 16]).is_ok() {}
            },
            "too large",
        ),
        (|mut stream| _ = stream.write_all(b"HTTP/1.1 400 hunter2\r\n\r\n"), "does not speak"),
        (drop, "closes the connection"),
    ];
    thread::scope(|scope| {
        for (behaviour, phrase) in cases {
            scope.spawn(move || {
                let said = against(behaviour);
                // A slow machine may run out of time before it has read so much.
                assert!(
                    said.contains(phrase) || phrase == "too large" && said.contains("in time"),
                    "{said}"
                );
            });
        }
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_replies_never_panic_or_leak(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), 0..3), 1..8)) {
        let peers = instance("sentinel", 2, "s_down,") + &instance("slave", 3, "");
        let text = raw(MASTER) + &peers + INFO + &raw(CONFIG) + "user default on nopass ~* &* +@all\n";
        let mut lines: Vec<_> = text.lines().collect();
        let odd = ["0", "-1", "18446744073709551615", "?", "\"", "é", "1) \"\\"];
        for (place, other, kind) in edits {
            let place = place.index(lines.len());
            match kind {
                0 => _ = lines.remove(place),
                1 => lines[place] = odd[other.index(odd.len())],
                _ => lines.insert(place, Some(*other.get(&lines)).filter(|it| *it != "hunter2").unwrap_or("")),
            }
        }
        let file = failsim_system::InputFile { path: "r".into(), bytes: lines.join("\n").into() };
        let sources = failsim_system::Sources { files: vec![file], ..Default::default() };
        let said = match failsim_redis_config::RedisDeployment::of_replies(Vec::new(), &sources, None, None) {
            Ok(all) => all.iter().map(|one| one.scenario()).collect(),
            Err(error) => error.to_string(),
        };
        prop_assert!(!said.contains("hunter2"), "{said}");
    }
}
