//! A running cluster is read rightly, and left as it was.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::lab::{Lab, Login, Process, address, sandboxed, scratch_folder, wait_until};

const PATIENCE: Duration = Duration::from_secs(60);
const URL: &str = "redis://192.0.2.1:26379";
/// Every password has this in it.
const SECRET: &str = "hunter2";
const LOGINS: [(&str, &str); 2] =
    [("REDISCLI_AUTH", "hunter2-sentinel"), ("FAILSIM_NODE_AUTH", "hunter2-node")];
/// What Sentinel needs on a node, but for `SLAVEOF`.
const RIGHTS: &str = "allchannels +multi +ping +exec +subscribe +config|rewrite +role +publish \
                      +info +client +script|kill";

/// A node and a Sentinel on each of three hosts.
struct Cluster {
    nodes: Vec<Process>,
    sentinels: Vec<Process>,
    folder: TempDir,
    lab: Lab,
}

struct Ran {
    status: i32,
    out: String,
    /// Both streams, on one line.
    said: String,
}

fn on_node(node: &Process, line: &str) -> String {
    let login = Login::new("default", LOGINS[1].1);
    node.run(Some(&login), &Vec::from_iter(line.split(' '))).unwrap_or_else(|e| e.to_string())
}

fn on_sentinel(sentinel: &Process, line: &str) -> String {
    let login = Login::new("default", LOGINS[0].1);
    sentinel.run(Some(&login), &Vec::from_iter(line.split(' '))).unwrap_or_else(|e| e.to_string())
}

impl Cluster {
    /// Each function gives more lines for the file on a host. Sentinel watches the nodes' `port`.
    fn start(port: u16, node: impl Fn(u8) -> String, sentinel: impl Fn(u8) -> String) -> Cluster {
        let (lab, folder) = (Lab::new(), scratch_folder());
        let start = |host, name: &str, text: String| {
            fs::write(folder.path().join(name), text).unwrap();
            lab.start(host, &folder.path().join(name))
        };
        let nodes = Vec::from_iter((1..=3).map(|host| {
            let role =
                if host > 1 { format!("replicaof {} {port}", address(1)) } else { "".into() };
            let common =
                "requirepass hunter2-node\nmasterauth hunter2-node\nrepl-diskless-sync-delay 0";
            start(host, "redis.conf", format!("{common}\n{role}\n{}\n", node(host)))
        }));
        let are_linked = || on_node(&nodes[0], "INFO replication").matches("online").count() == 2;
        assert!(wait_until(PATIENCE, are_linked));
        let sentinels = Vec::from_iter((1..=3).map(|host| {
            let common = format!(
                "requirepass hunter2-sentinel\nsentinel monitor shop {} {port} 2\n\
                 sentinel down-after-milliseconds shop 3000\nsentinel auth-pass shop hunter2-node",
                address(1)
            );
            start(host, "sentinel.conf", format!("{common}\n{}\n", sentinel(host)))
        }));
        for sentinel in &sentinels {
            let knows_all = || {
                on_sentinel(sentinel, "INFO sentinel").contains("slaves=2,sentinels=3")
                    && on_sentinel(sentinel, "SENTINEL REPLICAS shop").matches("status\nok").count()
                        == 2
                    && !on_sentinel(sentinel, "SENTINEL SENTINELS shop").contains("disconnected")
            };
            assert!(wait_until(PATIENCE, knows_all));
        }
        Cluster { nodes, sentinels, folder, lab }
    }

    fn plain() -> Cluster {
        Cluster::start(6379, |_| String::new(), |_| String::new())
    }

    fn run(&self, program: &str, line: &str, variables: &[(&str, &str)]) -> Ran {
        let mut command = Command::new(program);
        command.args(line.split(' ')).envs(variables.iter().copied()).current_dir(&self.folder);
        let output = self.lab.outside(|| command.output()).unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|all| String::from_utf8(all).unwrap());
        let said = Vec::from_iter(out.split_whitespace().chain(err.split_whitespace())).join(" ");
        Ran { status: output.status.code().unwrap(), out, said }
    }

    fn failsim(&self, line: &str, variables: &[(&str, &str)]) -> Ran {
        let ran = self.run(env!("CARGO_BIN_EXE_failsim"), line, variables);
        assert!(!ran.said.contains(SECRET), "{line}: {}", ran.said);
        ran
    }

    fn import(&self, line: &str, variables: &[(&str, &str)]) -> (toml::Table, String) {
        let ran = self.failsim(&format!("import {line}"), variables);
        assert_eq!(ran.status, 0, "{line}: {}", ran.said);
        (ran.out.parse().unwrap(), ran.said)
    }

    /// The share of runs that never recover when the primary is killed.
    fn never_recovers(&self) -> f64 {
        let ran = self.failsim(&format!("audit {URL} --runs 10 --format json"), &LOGINS);
        let json: Value = serde_json::from_str(&ran.out).expect(&ran.said);
        json["faults"][0]["never_recovers_share"].as_f64().unwrap()
    }

    /// Redirects the output of `redis-cli` to a file.
    fn paste(&self, name: &str, server: &Process, form: &str, commands: &[&str]) {
        let (host, port) = (server.address().ip(), server.address().port());
        let login = [("REDISCLI_AUTH", LOGINS[usize::from(port == 6379)].1)];
        let client = which::which("redis-cli").or_else(|_| which::which("valkey-cli")).unwrap();
        let reply = |command| {
            let line = format!("-h {host} -p {port} {form} {command}");
            self.run(client.to_str().unwrap(), &line, &login).out
        };
        fs::write(self.folder.path().join(name), String::from_iter(commands.iter().map(reply)))
            .unwrap();
    }

    fn files(&self) -> Vec<PathBuf> {
        self.nodes.iter().chain(&self.sentinels).map(|own| own.config().to_owned()).collect()
    }
}

#[track_caller]
fn assert_says(said: &str, phrase: &str) {
    assert!(said.contains(phrase), "no `{phrase}` in: {said}");
}

#[test]
fn a_cluster_is_the_same_live_pasted_and_from_its_files() {
    sandboxed(|| {
        let node = |host| {
            let priority = if host == 1 { 7 } else { 20 };
            format!(
                "replica-priority {priority}\nreplica-announce-ip {}\nappendonly yes\nsave \"\"\n\
                 min-replicas-to-write 1\nrepl-backlog-size 3mb\n\
                 client-output-buffer-limit replica 100mb 50mb 30\n\
                 user watcher on >hunter2-watcher {RIGHTS} +slaveof",
                address(host)
            )
        };
        let sentinel = |host| {
            let timeout = if host == 1 { 45_000 } else { 20_000 };
            format!(
                "sentinel failover-timeout shop {timeout}\nsentinel auth-user shop watcher\n\
                 sentinel auth-pass shop hunter2-watcher"
            )
        };
        let cluster = Cluster::start(6379, node, sentinel);
        let import = |sources: &str| {
            let line = format!("{sources} --data-size 1GB --writes-per-second 500");
            let (scenario, said) = cluster.import(&line, &LOGINS);
            assert_eq!(said.matches("Conflict:").count(), 1, "{said}");
            assert_says(&said, "differ in failover-timeout");
            scenario
        };
        let live = import(URL);
        assert_eq!(live["cluster"]["priorities"].to_string(), "[7, 20, 20]");
        assert_eq!(live["elector"]["failover_timeout"].to_string(), r#"["45s", "20s", "20s"]"#);

        for form in ["--raw", "--no-raw", "-3 --raw", "-3 --no-raw", "--csv", "--json"] {
            for (host, (node, sentinel)) in cluster.nodes.iter().zip(&cluster.sentinels).enumerate()
            {
                let commands = ["INFO", "CONFIG GET *", "ACL LIST", "CLIENT LIST"];
                cluster.paste(&format!("n{host}"), node, form, &commands);
                let lists = ["SENTINEL REPLICAS shop", "SENTINEL SENTINELS shop"];
                cluster.paste(
                    &format!("s{host}"),
                    sentinel,
                    form,
                    &[&["SENTINEL MASTERS"][..], &lists].concat(),
                );
            }
            assert_eq!(import("n0 n1 n2 s0 s1 s2"), live, "{form}");
        }

        cluster.nodes.iter().for_each(|node| assert_eq!(on_node(node, "CONFIG REWRITE"), "OK"));
        let files = cluster.files().into_iter().map(|path| path.display().to_string());
        assert_eq!(import(&Vec::from_iter(files).join(" ")), live);
    });
}

#[test]
fn asking_changes_nothing_and_measures_the_writes() {
    sandboxed(|| {
        // The server itself refuses and logs whatever else this user sends.
        let user = "user reader on >hunter2-reader +info +acl|list +client|list";
        let of_sentinel = ["masters", "replicas", "sentinels", "myid", "config"];
        let of_sentinel = String::from_iter(of_sentinel.map(|name| format!(" +sentinel|{name}")));
        let cluster = Cluster::start(
            6379,
            |_| format!("{user} +config|get +command|info"),
            |_| format!("{user}{of_sentinel}"),
        );
        let url = "redis://reader:hunter2-reader@192.0.2.1";
        let contents =
            || Vec::from_iter(cluster.files().iter().map(|path| fs::read(path).unwrap()));
        let before = contents();
        let (idle, said) = cluster.import(url, &[]);
        assert_eq!(contents(), before);
        assert!(!said.contains("refused") && !said.contains("could not"), "{said}");
        assert_says(&said, "too few to measure");
        assert_eq!(idle["clients"][0]["writes_per_second"].as_integer(), Some(1000));
        for log in cluster.nodes.iter().map(|node| on_node(node, "ACL LOG")) {
            assert!(!log.contains("reader"), "{log}");
        }
        for log in cluster.sentinels.iter().map(|sentinel| on_sentinel(sentinel, "ACL LOG")) {
            assert!(!log.contains("reader"), "{log}");
        }
        let statistics = on_node(&cluster.nodes[0], "INFO commandstats");
        let names =
            statistics.lines().filter_map(|line| line.strip_prefix("cmdstat_")?.split(':').next());
        let of_others = "auth hello ping psync replconf publish subscribe client|setname acl|log";
        let ours =
            BTreeSet::from_iter(names.filter(|name| !of_others.split(' ').any(|it| it == *name)));
        assert_eq!(ours, ["acl|list", "client|list", "command|info", "config|get", "info"].into());

        // Each of these is 1000 bytes of value, and about 30 of command.
        let write = "EVAL for\ti=1,20\tdo\tredis.call('set',i,string.rep('x',1000))\tend 0";
        on_node(&cluster.nodes[0], "SETRANGE large 20000000 x");
        let is_over = AtomicBool::new(false);
        let [measured, typed] = thread::scope(|scope| {
            scope.spawn(|| {
                wait_until(PATIENCE, || {
                    on_node(&cluster.nodes[0], write);
                    is_over.load(Ordering::Relaxed)
                })
            });
            let measured = cluster.failsim(&format!("audit {url} --runs 2"), &[]).said;
            let flags = "--writes-per-second 1000 --data-size 100MB";
            let typed = cluster.failsim(&format!("import {url} {flags}"), &[]).out;
            is_over.store(true, Ordering::Relaxed);
            [measured, typed]
        });
        assert_says(&measured, "put your login back into the URL");
        let replay = measured.rsplit("failsim explain").next().unwrap().replace('\'', "");
        let pinned =
            |flag: &str| replay.split(flag).nth(1).expect(&measured).split(' ').next().unwrap();
        assert_says(
            &measured.replace(',', ""),
            &format!("{} a second measured", pinned("--writes-per-second ")),
        );
        assert!(["1kB", "1100B"].contains(&pinned("cluster.write_size=")), "{replay}");
        let megabytes: u32 = pinned("--data-size ").trim_end_matches("MB").parse().unwrap();
        assert!((20..45).contains(&megabytes), "{replay}");
        let typed: toml::Table = typed.parse().unwrap();
        assert_eq!(typed["clients"][0]["writes_per_second"].as_integer(), Some(1000));
        assert_eq!(typed["cluster"]["data_size"].as_str(), Some("100MB"));
    });
}

#[test]
fn a_user_without_slaveof_never_fails_over() {
    sandboxed(|| {
        let mut cluster = Cluster::start(
            6379,
            |_| format!("user watcher on >hunter2-watcher {RIGHTS}"),
            // After a split vote, the next comes only after twice this timeout.
            |_| {
                "sentinel auth-user shop watcher\nsentinel auth-pass shop hunter2-watcher\n\
                 sentinel failover-timeout shop 8000"
                    .into()
            },
        );
        assert_eq!(cluster.never_recovers(), 1.0);
        assert_says(&cluster.import(URL, &LOGINS).1, "may not use SLAVEOF");
        let grant = |right| {
            let command = format!("ACL SETUSER watcher {right}");
            cluster.nodes.iter().for_each(|node| assert_eq!(on_node(node, &command), "OK"));
        };
        grant("+slaveof");
        assert_eq!(cluster.never_recovers(), 0.0);
        grant("-slaveof");

        cluster.nodes[0].kill();
        let has_tried = || cluster.sentinels.iter().any(|one| one.log().contains("wait-promotion"));
        // Two are enough for an election, and the third may notice later.
        let knows = |one| on_sentinel(one, "SENTINEL MASTERS").contains("s_down");
        assert!(wait_until(PATIENCE, || has_tried() && cluster.sentinels.iter().all(knows)));
        assert!(cluster.nodes[1..].iter().all(|node| on_node(node, "ROLE").starts_with("slave")));
        assert_says(&cluster.import(URL, &LOGINS).1, "the primary is down for every Sentinel");
    });
}

#[test]
fn the_dead_are_named_and_what_is_closed_is_assumed() {
    sandboxed(|| {
        let mut cluster = Cluster::plain();
        let (healthy, said) = cluster.import(URL, &LOGINS);
        assert!(!said.contains("Conflict") && !said.contains("Warning"), "{said}");

        let (_, said) = cluster.import(URL, &LOGINS[..1]);
        assert_says(
            &said,
            "could not be asked (it refuses the user or the password; set FAILSIM_NODE_AUTH",
        );
        assert!(!said.contains("Conflict") && !said.contains("down,"), "{said}");
        for (url, variables, phrase) in [
            (URL, &[][..], "it demands a password; put the password in REDISCLI_AUTH"),
            ("redis://:hunter2-wrong@192.0.2.1", &[], "it refuses the user or the password"),
            ("redis://192.0.2.1:1", &[], "it refuses the connection"),
            ("redis://nowhere.invalid", &[], "its name does not resolve"),
            ("redis://192.0.2.1 --master other", &LOGINS, "give --master one of: shop"),
        ] {
            let ran = cluster.failsim(&format!("audit {url}"), variables);
            assert_eq!(ran.status, 2);
            assert_says(&ran.said, phrase);
        }
        let (of_node, said) = cluster.import("valkey://hunter2-node@192.0.2.2:6379", &[]);
        assert_says(&said, "Sentinels call from 192.0.2.1, 192.0.2.2, 192.0.2.3.");
        assert_eq!(of_node["standby"], healthy["standby"]);

        // The Sentinel on host 2 must come last, and the replica on host 3 go.
        cluster.sentinels[1].kill();
        cluster.nodes[2].kill();
        let knows = |one| {
            ["SENTINELS", "REPLICAS"]
                .iter()
                .all(|list| on_sentinel(one, &format!("SENTINEL {list} shop")).contains("s_down"))
        };
        assert!(wait_until(PATIENCE, || [0, 2]
            .iter()
            .all(|&index| knows(&cluster.sentinels[index]))));
        let (scenario, said) = cluster.import(URL, &LOGINS);
        let of = |key: &str| scenario["cluster"][key].to_string();
        assert_eq!(["watchers", "watchers_down", "replicas"].map(of), ["3", "1", "1"]);
        assert_eq!(of("watcher_hosts"), r#"["host-1", "host-3", "host-2"]"#);
        assert_says(&said, "still count toward the majority: 192.0.2.2:26379");
        assert_says(&said, "left out of the simulation: 192.0.2.3:6379");
        assert!(!said.contains("Conflict"), "{said}");
    });
}

#[test]
fn a_renamed_command_and_a_wrong_password_are_found() {
    sandboxed(|| {
        let cluster =
            Cluster::start(6379, |_| "rename-command CONFIG hunter2".into(), |_| "".into());
        let (_, said) = cluster.import(URL, &LOGINS);
        assert_says(&said, "refused CONFIG GET (the command is renamed or unknown)");
        assert_says(&said, "Guessed: The nodes have renamed or disabled CONFIG");
        assert!(!said.contains("Conflict"), "{said}");

        let third = &cluster.sentinels[2];
        assert_eq!(on_sentinel(third, "SENTINEL SET shop auth-pass hunter2-wrong"), "OK");
        // Some releases keep a connection that is logged in.
        cluster.nodes.iter().for_each(|node| _ = on_node(node, "CLIENT KILL TYPE normal"));
        cluster.nodes.iter().for_each(|node| _ = on_node(node, "CLIENT KILL TYPE pubsub"));
        let is_out = || {
            on_sentinel(third, "SENTINEL REPLICAS shop").matches("s_down").count() == 2
                && on_sentinel(third, "SENTINEL MASTERS").contains("s_down")
        };
        assert!(wait_until(PATIENCE, is_out));
        let (scenario, said) = cluster.import(URL, &LOGINS);
        assert_eq!(scenario["elector"]["locked_out"].to_string(), "[false, false, true]", "{said}");
        assert_says(&said, "cannot log in to a data node");
    });
}

#[test]
fn every_master_is_read_with_its_own_nodes() {
    sandboxed(|| {
        let cluster = Cluster::plain();
        let file = cluster.folder.path().join("cart.conf");
        fs::write(&file, "requirepass hunter2-node\nappendonly yes\n").unwrap();
        let _cart = cluster.lab.start(4, &file);
        for sentinel in &cluster.sentinels {
            on_sentinel(sentinel, "SENTINEL MONITOR cart 192.0.2.4 6379 2");
            on_sentinel(sentinel, "SENTINEL SET cart auth-pass hunter2-node");
        }
        let has_met = |one| on_sentinel(one, "INFO sentinel").matches("sentinels=3").count() == 2;
        assert!(wait_until(PATIENCE, || cluster.sentinels.iter().all(has_met)));
        assert_says(&cluster.failsim(&format!("import {URL}"), &LOGINS).said, "(cart, shop)");

        // Its peers still count a Sentinel that has forgotten the master.
        assert_eq!(on_sentinel(&cluster.sentinels[2], "SENTINEL REMOVE cart"), "OK");
        let figures = |master| {
            let (scenario, _) = cluster.import(&format!("{URL} --master {master}"), &LOGINS);
            let of =
                |key| scenario["cluster"].get(key).map(ToString::to_string).unwrap_or_default();
            ["replicas", "persistence", "watchers_down"].map(of)
        };
        assert_eq!(figures("shop"), ["2", "\"snapshot\"", ""]);
        assert_eq!(figures("cart"), ["0", "\"log\"", "1"]);
    });
}

/// Makes an authority, and a certificate of it that is for one name and no address.
fn make_certificates(folder: &Path) {
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2";
    for line in [
        format!("req -x509 {key} -subj /CN=authority -keyout ca.key -out ca.crt"),
        format!("req -x509 {key} -subj /CN=stranger -keyout other.key -out other.crt"),
        format!(
            "req -x509 {key} -subj /CN=server -keyout own.key -out own.crt -CA ca.crt -CAkey ca.key \
             -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:cache.example"
        ),
    ] {
        let made = Command::new("openssl").args(line.split(' ')).current_dir(folder).output();
        assert!(made.expect("`openssl`").status.success(), "{line}");
    }
}

#[test]
fn tls_is_verified_and_used_for_every_server() {
    sandboxed(|| {
        let folder = scratch_folder();
        make_certificates(folder.path());
        let path = |name| folder.path().join(name).display().to_string();
        let [ca, other, cert, key] = ["ca.crt", "other.crt", "own.crt", "own.key"].map(path);
        let tls = |port| {
            format!(
                "tls-port {port}\ntls-replication yes\ntls-ca-cert-file {ca}\n\
                 tls-cert-file {cert}\ntls-key-file {key}"
            )
        };
        let cluster = Cluster::start(6380, |_| tls(6380) + "\nappendonly yes", |_| tls(26380));
        let url = "rediss://192.0.2.1:26380";
        let variables = [
            LOGINS[0],
            LOGINS[1],
            ("FAILSIM_TLS_CA", &ca),
            ("FAILSIM_TLS_NAME", "cache.example"),
            ("FAILSIM_TLS_CERT", &cert),
            ("FAILSIM_TLS_KEY", &key),
        ];
        let (scenario, said) = cluster.import(url, &variables);
        assert!(!said.contains("Conflict") && !said.contains("Warning"), "{said}");
        assert_eq!(scenario["cluster"]["persistence"].as_str(), Some("log"));

        let stranger = [&variables[..], &[("FAILSIM_TLS_CA", other.as_str())]].concat();
        for (url, variables, phrase) in [
            (url, &stranger[..], "its authority is unknown"),
            (url, &variables[..3], "it is for another name"),
            (url, &variables[..4], "FAILSIM_TLS_CERT"),
            ("redis://192.0.2.1:26380", &[], "write rediss://"),
            ("rediss://192.0.2.1:26379", &variables, "write redis://"),
        ] {
            let ran = cluster.failsim(&format!("import {url}"), variables);
            assert_eq!(ran.status, 2);
            assert_says(&ran.said, phrase);
        }
    });
}
