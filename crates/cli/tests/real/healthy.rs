//! The lab itself, tried on a cluster with nothing wrong.

use std::fs;
use std::time::Duration;

use crate::lab::{Application, Lab, Login, Process, sandboxed, scratch_folder, wait_until};

const NODE: &str = "requirepass secret\nmasterauth secret\nrepl-diskless-sync-delay 0\n";
const SENTINEL: &str = "\
sentinel monitor shop 192.0.2.1 6379 2
sentinel auth-pass shop secret
sentinel down-after-milliseconds shop 2000
sentinel failover-timeout shop 4000
";
const PATIENCE: Duration = Duration::from_secs(60);

fn login() -> Login {
    Login::new("default", "secret")
}

/// Waits for `INFO` to say something.
fn await_info(process: &Process, login: Option<&Login>, wanted: &str) {
    let says_so = || process.run(login, &["INFO"]).is_ok_and(|info| info.contains(wanted));
    assert!(wait_until(PATIENCE, says_so), "{} never said {wanted}", process.address());
}

/// A primary on host 1 and its replica on host 2, with Sentinels on hosts 1 to 3.
struct Cluster {
    primary: Process,
    replica: Process,
    sentinels: Vec<Process>,
}

impl Cluster {
    fn start(lab: &Lab) -> Cluster {
        let primary = start(lab, 1, "redis.conf", NODE);
        let replica = start(lab, 2, "redis.conf", &format!("{NODE}replicaof 192.0.2.1 6379\n"));
        await_info(&replica, Some(&login()), "master_link_status:up");
        let sentinels: Vec<_> =
            (1..=3).map(|host| start(lab, host, "sentinel.conf", SENTINEL)).collect();
        for sentinel in &sentinels {
            await_info(sentinel, None, "slaves=1,sentinels=3");
        }
        Cluster { primary, replica, sentinels }
    }

    fn application(&self) -> Application {
        Application {
            master_name: "shop".into(),
            sentinels: self.sentinels.iter().map(Process::address).collect(),
            sentinel_login: None,
            node_login: Some(login()),
        }
    }
}

fn start(lab: &Lab, host: u8, name: &str, text: &str) -> Process {
    let folder = scratch_folder();
    let config = folder.path().join(name);
    fs::write(&config, text).unwrap();
    lab.start(host, &config)
}

#[test]
fn a_restarted_replica_and_an_added_sentinel_cost_nothing() {
    sandboxed(|| {
        let lab = Lab::new();
        let mut cluster = Cluster::start(&lab);
        let writer = lab.start_writer(cluster.application());

        let replica = &mut cluster.replica;
        replica.kill();
        let edited = fs::read_to_string(replica.config()).unwrap() + "replica-priority 7\n";
        fs::write(replica.config(), edited).unwrap();
        replica.start();
        await_info(replica, Some(&login()), "slave_priority:7");
        await_info(replica, Some(&login()), "master_link_status:up");
        let added = start(&lab, 6, "sentinel.conf", SENTINEL);
        await_info(&added, None, "sentinels=4");

        let tally = writer.finish();
        assert!(tally.acknowledged > 10, "{tally:?}");
        assert!(tally.longest_wait < Duration::from_secs(2), "{tally:?}");
        assert_eq!(tally.lost, 0);
    });
}

#[test]
fn the_writer_notices_lost_data_and_an_outage() {
    sandboxed(|| {
        let lab = Lab::new();
        let mut cluster = Cluster::start(&lab);
        let writer = lab.start_writer(cluster.application());

        cluster.primary.run(Some(&login()), &["SAVE"]).unwrap();
        cluster.primary.kill();
        cluster.primary.wipe_data();
        cluster.primary.start();
        await_info(&cluster.primary, Some(&login()), "state=online");
        cluster.primary.kill();
        await_info(&cluster.sentinels[0], None, "address=192.0.2.2:6379");

        let tally = writer.finish();
        assert!(tally.longest_wait > Duration::from_secs(1), "{tally:?}");
        assert!(tally.lost > 0, "{tally:?}");
    });
}
