//! Three nodes under Patroni and a member of etcd, all on one host. They end with the sandbox.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use failsim_system::Expected;
use serde_json::Value;
use tempfile::TempDir;

use crate::lab::{scratch_folder, wait_until};

pub(super) const ADDRESS: &str = "192.0.2.100";
pub(super) const NODES: usize = 3;
/// Generous, for a busy machine.
const PATIENCE: Duration = Duration::from_secs(150);
/// The time between two writes.
const PACE: Duration = Duration::from_millis(200);
/// Patroni looks for its PostgreSQL in /proc, which must list the sandbox's processes.
const WITH_OWN_PROC: &str = "unshare --mount-proc";
/// PostgreSQL does not run as root.
const AS_NOBODY: &str = "unshare --map-user=65534 --map-group=65534";

pub(super) struct Cluster {
    folder: TempDir,
}

#[track_caller]
pub(super) fn eventually(what: &str, condition: impl FnMut() -> bool) {
    assert!(wait_until(PATIENCE, condition), "waited in vain: {what}");
}

/// Whether the table of `patronictl list` shows what a step waits for, as in "every State".
pub(super) fn shows(table: &str, field: &str, expected: Expected) -> bool {
    let cells = |line: &str| Vec::from_iter(line.split('|').map(|cell| cell.trim().to_owned()));
    let rows: Vec<_> = table.lines().filter(|line| line.starts_with('|')).map(cells).collect();
    let (Some((how_many, column)), Expected::Is(values)) = (field.split_once(' '), expected) else {
        panic!("no table shows {field}");
    };
    let Some((header, rows)) = rows.split_first() else { return false };
    let column = header.iter().position(|name| name == column).unwrap();
    let fits = |row: &&Vec<String>| values.split(" or ").any(|value| row[column] == value);
    rows.iter().filter(fits).count() == if how_many == "every" { NODES } else { 1 }
}

impl Cluster {
    pub(super) fn start() -> Cluster {
        let cluster = Cluster { folder: scratch_folder() };
        for program in ["etcd", "etcdctl", "haproxy", "initdb", "patroni", "patronictl", "psql"] {
            assert!(cluster.shell(&format!("command -v {program}")).is_ok(), "install {program}");
        }
        let peer = format!("http://{ADDRESS}:2390");
        let variables =
            format!("ETCD_INITIAL_CLUSTER=default={peer} ETCD_INITIAL_ADVERTISE_PEER_URLS={peer}");
        cluster.start_etcd(1, &variables);
        eventually("etcd answers", || cluster.shell("etcdctl endpoint health").is_ok());
        let mut balancer = String::from(
            "defaults\n  mode tcp\n  timeout connect 4s\n  timeout client 30m\n  timeout server 30m\n\
             listen writes\n  bind :5000\n  option httpchk GET /primary\n  default-server inter 3s\n",
        );
        for node in 1..=NODES {
            fs::write(cluster.path(&format!("{node}.yml")), cluster.config(node)).unwrap();
            balancer += &format!("  server n{node} {ADDRESS}:543{node} check port 800{node}\n");
            let patroni = format!("{WITH_OWN_PROC} {AS_NOBODY} patroni {node}.yml");
            cluster.spawn(&patroni, &format!("patroni{node}"));
            // The others would wait a whole loop if they found no leader.
            if node == 1 {
                eventually("a primary", || cluster.sql("create table writes (n int)").is_ok());
            }
        }
        fs::write(cluster.path("haproxy.cfg"), balancer).unwrap();
        let standbys = || {
            cluster.sql("select count(*) from pg_stat_replication where state = 'streaming' and application_name like 'n_'")
        };
        eventually("two standbys", || standbys().is_ok_and(|count| count == "2"));
        cluster
    }

    fn config(&self, node: usize) -> String {
        let folder = self.folder.path().display();
        format!(
            "scope: shop
name: n{node}
etcd3:
  host: {ADDRESS}:2379
restapi:
  listen: {ADDRESS}:800{node}
  connect_address: {ADDRESS}:800{node}
bootstrap:
  dcs:
    ttl: 30
  initdb: [no-sync, {{auth: trust}}]
postgresql:
  listen: {ADDRESS}:543{node}
  connect_address: {ADDRESS}:543{node}
  data_dir: {folder}/{node}
  pgpass: {folder}/{node}.pgpass
  basebackup: [{{checkpoint: fast}}]
  pg_hba: [host all all all trust, host replication all all trust]
  parameters: {{unix_socket_directories: '', shared_buffers: 16MB}}
  authentication:
    superuser: {{username: postgres}}
    replication: {{username: postgres}}
"
        )
    }

    /// The first member has the usual port for clients.
    pub(super) fn start_etcd(&self, member: u16, variables: &str) {
        let (client, peer) = (2369 + member * 10, 2380 + member * 10);
        let urls = format!(
            "--listen-client-urls http://{ADDRESS}:{client} --advertise-client-urls \
             http://{ADDRESS}:{client} --listen-peer-urls http://{ADDRESS}:{peer}"
        );
        self.spawn(&format!("{variables} etcd {urls}"), &format!("etcd{member}"));
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let path = r#"PATH="$PATH:/usr/sbin:$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)""#;
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("{path}; {line}")])
            .current_dir(&self.folder)
            .stdin(Stdio::null());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("LC_ALL", "C.UTF-8").env("PATRONICTL_CONFIG_FILE", "1.yml");
        command
    }

    fn spawn(&self, line: &str, name: &str) {
        self.shell(&format!("({line}) >{name}.log 2>&1 &")).unwrap();
    }

    /// What a command prints if it succeeds, or else its complaint.
    pub(super) fn shell(&self, line: &str) -> Result<String, String> {
        let mut command = self.command(line);
        if line.starts_with("etcdctl") && !line.contains("--endpoints") {
            command.env("ETCDCTL_ENDPOINTS", format!("http://{ADDRESS}:2379"));
        }
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        match output.status.success() {
            true => Ok(text(&output.stdout)),
            false => Err(format!("{line}: {} {}", text(&output.stdout), text(&output.stderr))),
        }
    }

    /// Runs a statement on the first node, which must stay the primary.
    pub(super) fn sql(&self, statement: &str) -> Result<String, String> {
        self.shell(&format!("psql -XAtq -h {ADDRESS} -p 5431 -U postgres -c \"{statement}\""))
    }

    /// Writes until it is told to stop, and counts the writes. None may fail.
    pub(super) fn write_until(&self, is_over: &AtomicBool) -> usize {
        let write = |n| {
            self.sql(&format!("insert into writes values ({n})")).unwrap();
            thread::sleep(PACE);
        };
        (0..).take_while(|_| !is_over.load(Ordering::Relaxed)).map(write).count()
    }

    pub(super) fn key(&self, name: &str) -> String {
        self.shell(&format!("etcdctl get --print-value-only /service/shop/{name}"))
            .unwrap_or_default()
    }

    /// The holder of the leader key, and the timeline that the first node writes on.
    pub(super) fn leader(&self) -> (String, String) {
        let timeline = self.sql("select left(pg_walfile_name(pg_current_wal_lsn()), 8)");
        (self.key("leader"), timeline.unwrap())
    }

    /// The seconds for which the lease of the leader key was granted.
    pub(super) fn leader_lease(&self) -> Option<u64> {
        let ask = |words: &str| -> Option<Value> {
            serde_json::from_str(&self.shell(&format!("etcdctl -w json {words}")).ok()?).ok()
        };
        let lease = ask("get /service/shop/leader")?["kvs"][0]["lease"].as_u64()?;
        ask(&format!("lease timetolive {lease:x}"))?["granted-ttl"].as_u64()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.shell("tail -n 30 *.log").unwrap_or_default());
        }
    }
}
