//! At least one case for every kind of advice.

use super::case::Case;
use super::compose::NO_VOLUME;

const README_SENTINEL: &str =
    "sentinel monitor shop 192.0.2.1 6379 2\nsentinel down-after-milliseconds shop 5000\n";

const DEFAULT_OFF: &str = "user default off";
/// The user of the operator and of the application.
const ADMIN: &str = "user admin on >admin-secret ~* &* +@all";
const WATCHER: &str = "user watcher on >watcher-secret &__sentinel__:hello +ping +info +subscribe \
    +publish +multi +slaveof +config|rewrite +client +exec";
const FOLLOWER: &str = "user follower on >follower-secret +ping +replconf +psync";
/// Without the hello channel and `SLAVEOF`.
const WEAK_WATCHER: &str = "user watcher on >watcher-secret resetchannels +ping +info +subscribe \
    +publish +multi +config|rewrite +client +exec";
/// Without `PSYNC`.
const WEAK_FOLLOWER: &str = "user follower on >follower-secret +ping +replconf";
const AS_WATCHER: &[&str] =
    &["sentinel auth-user shop watcher", "sentinel auth-pass shop watcher-secret"];
const AS_FOLLOWER: &[&str] = &["masteruser follower", "masterauth follower-secret"];

pub(super) fn all() -> Vec<Case> {
    [readme, settings, logins, rights, commands, addresses, processes, containers]
        .iter()
        .flat_map(|of| of())
        .collect()
}

fn readme() -> Vec<Case> {
    vec![
        Case::sharing("readme-audit", README_SENTINEL)
            .expecting(&["CONFIG SET min-replicas-to-write 1", "delay_restarts"]),
        Case::sharing("readme-tune-downtime", README_SENTINEL)
            .asking("tune --max-outage 100s --drains-per-year 0 --upgrades-per-year 0")
            .assuming("--sentinels 3")
            .expecting(&["SENTINEL SET shop down-after-milliseconds"]),
        Case::sharing("readme-tune-loss", README_SENTINEL)
            .asking("tune --max-outage 10min --max-lost-writes 10000 --drains-per-year 0")
            // The write guard is safe only with both replicas, which these files do not show.
            .assuming("--node-hosts 1,2,3")
            .expecting(&["CONFIG SET min-replicas-to-write 1"]),
    ]
}

fn settings() -> Vec<Case> {
    vec![
        Case::new("slow-timers")
            .with("sentinel", &["sentinel monitor shop 192.0.2.1 6379 3"])
            .with("sentinel", &["sentinel down-after-milliseconds shop 30000"])
            .with("sentinel", &["sentinel parallel-syncs shop 0"])
            .with("sentinel", &["sentinel failover-timeout shop 180000"])
            .expecting(&["quorum 2", "down-after-milliseconds 5000", "parallel-syncs 1"]),
        // Only over slow links do votes split often enough for the timeout to matter.
        Case::new("split-votes")
            .with("sentinel", &["sentinel failover-timeout shop 600000"])
            .assuming("--latency 10ms..40ms")
            .expecting(&["failover-timeout 60000"]),
        Case::new("slow-load")
            .with("node", &["save \"\""])
            .assuming("--data-size 10GB --client following")
            .expecting(&["master-reboot-down-after-period 5000"]),
        Case::new("small-buffer")
            .with("node", &["client-output-buffer-limit replica 2mb 0 0"])
            .assuming("--writes-per-second 20000")
            .expecting(&["CONFIG SET client-output-buffer-limit", "replica 8mb 0 0"]),
        Case::new("hasty-timers")
            .with("sentinel", &["sentinel down-after-milliseconds shop 900"])
            .with("sentinel", &["sentinel failover-timeout shop 500"])
            .expecting(&["down-after-milliseconds 5000", "failover-timeout 60000"]),
        Case::new("misread-timers")
            .with("sentinel", &["sentinel down-after-milliseconds shop 5s"])
            .with("sentinel", &["sentinel failover-timeout shop 60s"])
            .expecting(&["down-after-milliseconds 5000", "failover-timeout 60000"]),
        Case::new("different-sentinels-and-strict-guard")
            .with("sentinel-2", &["sentinel down-after-milliseconds shop 8000"])
            .with("sentinel-3", &["sentinel monitor shop 192.0.2.1 6379 1"])
            .with("node", &["min-replicas-to-write 2"])
            .expecting(&["down-after-milliseconds 3000", "quorum 2", "min-replicas-to-write 1"]),
        Case::new("no-priority-and-no-persistence")
            .with("node", &["replica-priority 0", "appendonly no", "save \"\""])
            .expecting(&["replica-priority 100", "appendonly yes", "delay_restarts"]),
    ]
}

fn logins() -> Vec<Case> {
    vec![
        Case::new("no-passwords-given")
            .with("node", &["requirepass secret"])
            .expecting(&["auth-pass <password on", "masterauth <password on"]),
        // These Sentinels agree that the primary is down, and keep trying to replace it.
        Case::new("changed-password")
            .with("node", &["requirepass secret", "masterauth secret"])
            .with("sentinel", &["sentinel auth-pass shop former-secret"])
            .with_sentinels_known(3)
            .expecting(&["auth-pass <password on"]),
        Case::new("existing-users")
            .with("node", &[DEFAULT_OFF, ADMIN, WATCHER, FOLLOWER])
            .expecting(&["auth-user <user on", "masteruser <user on"]),
        Case::new("former-users-and-names")
            .with(
                "node",
                &["requirepass secret", "masteruser follower", "masterauth former-secret"],
            )
            .with("sentinel", AS_WATCHER)
            .with("sentinel", &["sentinel rename-command shop CONFIG settings"])
            .expecting(&[
                r#"auth-user \"\""#,
                r#"masteruser \"\""#,
                "rename-command CONFIG CONFIG",
            ]),
        // A node that rewrote its file would declare this user twice, and never start again.
        Case::new("included-users")
            .with_file("include", "users.inc", &[WATCHER])
            .with("node", &[DEFAULT_OFF, ADMIN, "appendonly no"])
            .expecting(&["ACL SETUSER replica", r#""set":"appendonly yes""#]),
        Case::new("new-users")
            .with("node", &[DEFAULT_OFF, ADMIN])
            .expecting(&["ACL SETUSER sentinel", "ACL SETUSER replica"]),
        Case::new("unwanted-masterauth-and-different-sentinel-passwords")
            .with("node", &["masterauth secret"])
            .with("sentinel", &["requirepass one"])
            .with("sentinel-2", &["requirepass two"])
            .with("sentinel-3", &["requirepass three"])
            .expecting(&[r#"masterauth \"\""#, "SENTINEL CONFIG SET sentinel-pass"]),
    ]
}

fn rights() -> Vec<Case> {
    let users = [DEFAULT_OFF, ADMIN, WEAK_WATCHER, WEAK_FOLLOWER];
    let case = |name| Case::new(name).with("sentinel", AS_WATCHER).with("node", AS_FOLLOWER);
    vec![
        case("rights-in-user-lines").with("node", &users).expecting(&[
            "+slaveof",
            "&__sentinel__:hello",
            "+psync",
            "CONFIG REWRITE",
        ]),
        case("rights-in-an-acl-file").with_file("aclfile", "users.acl", &users).expecting(&[
            "+slaveof",
            "&__sentinel__:hello",
            "+psync",
            "ACL SAVE",
        ]),
    ]
}

fn commands() -> Vec<Case> {
    vec![
        Case::new("renamed-commands")
            .with("node", &["rename-command CONFIG settings", "rename-command SLAVEOF \"\""])
            .expecting(&["rename-command CONFIG <new name on", "rename-command SLAVEOF REPLICAOF"]),
        // The last replica saves slowly, as with much data, so it is told to stop during a rewrite.
        Case::new("disabled-info-with-a-guard")
            .with("node", &["rename-command INFO \"\"", "min-replicas-to-write 1"])
            .with("node-3", &["rdb-key-save-delay 500000"])
            .expecting(&[r#""remove":"rename-command INFO""#, r#""stop""#]),
        // These Sentinels take every node for down until it restarts.
        Case::new("renamed-ping-with-snapshots")
            .with("node", &["rename-command PING knock", "appendonly no"])
            .with_sentinels_known(3)
            .expecting(&[r#""remove":"rename-command PING""#, r#""stop""#]),
        Case::new("disabled-config-and-no-persistence")
            .with("node", &["rename-command CONFIG \"\"", "appendonly no", "save \"\""])
            .expecting(&[r#""remove":"rename-command CONFIG""#, "SHUTDOWN SAVE"]),
    ]
}

fn addresses() -> Vec<Case> {
    let closed = ["bind 127.0.0.1", "protected-mode yes"];
    vec![
        Case::new("closed-nodes")
            .with("node", &closed)
            .expecting(&["CONFIG SET bind", "CONFIG SET protected-mode no"]),
        Case::new("closed-sentinels").with("sentinel", &closed).expecting(&[
            r#""set":"bind <its own address> 127.0.0.1""#,
            r#""set":"protected-mode no""#,
        ]),
        Case::new("borrowed-address")
            .with("node-2", &["replica-announce-ip 192.0.2.2"])
            .with("node-3", &["replica-announce-ip 192.0.2.2"])
            .expecting(&["replica-announce-ip <its own address>", "SENTINEL RESET"]),
    ]
}

fn processes() -> Vec<Case> {
    vec![
        Case::new("copied-id")
            .with("sentinel", &["sentinel myid 0123456789012345678901234567890123456789"])
            .expecting(&[r#""remove":"sentinel myid""#]),
        Case::on_hosts("one-sentinel", &[1, 2, 3], &[1])
            .with("sentinel", &["sentinel monitor shop 192.0.2.1 6379 1"])
            .with(
                "sentinel",
                &["bind 192.0.2.1", "sentinel announce-ip 192.0.2.1", "requirepass secret"],
            )
            .asking("audit --sentinels 1")
            .expecting(&["2 new hosts", "quorum 2"]),
        Case::on_hosts("two-sentinels-on-a-host", &[1, 2, 3], &[1, 1, 2])
            .with("sentinel-2", &["port 26380"])
            .asking("audit --sentinel-hosts 1,1,2")
            .expecting(&["a new host", r#""stop""#, "SENTINEL RESET"]),
        Case::on_hosts("two-zones", &[1, 2], &[1, 2, 3])
            .asking("audit --node-zones a,b --sentinel-zones a,b,b")
            .expecting(&["a new host in a third zone", r#""stop""#, "SENTINEL RESET"]),
        Case::on_hosts("one-zone-of-sentinels", &[1, 2, 3], &[1])
            .with("sentinel", &["sentinel monitor shop 192.0.2.1 6379 1"])
            .asking("audit --node-zones a,b,c --sentinel-zones a")
            .expecting(&["a new host in zone b", "a new host in zone c", "quorum 2"]),
        Case::new("dead-sentinels-suspected")
            .with_sentinels_known(5)
            .expecting(&["SENTINEL RESET"]),
        Case::new("dead-sentinels-declared")
            .with_sentinels_known(6)
            .asking("audit --sentinels-down 3")
            .expecting(&["SENTINEL RESET"]),
        Case::on_hosts("no-replica", &[1], &[1, 2, 3])
            .with(
                "node",
                &["requirepass secret", "bind 192.0.2.1", "replica-announce-ip 192.0.2.1"],
            )
            .with("sentinel", &["sentinel auth-pass shop secret"])
            .asking("audit --replicas 0")
            .expecting(&["a new host", "replicaof 192.0.2.1 6379", "masterauth"]),
    ]
}

fn containers() -> Vec<Case> {
    vec![
        Case::new("compose-flags")
            .with("node", &["appendonly no", "requirepass secret"])
            .with("sentinel", &["sentinel auth-pass shop secret"])
            .with("sentinel", &["sentinel monitor shop 192.0.2.1 6379 3"])
            .in_compose()
            .expecting(&["CONFIG SET masterauth", "quorum 2", "min-replicas-to-write 1"]),
        Case::new("compose-without-volumes").with("node", &[NO_VOLUME]).in_compose().expecting(&[
            "CLIENT PAUSE",
            "equals master_repl_offset",
            "SENTINEL FAILOVER",
            "replace its container",
        ]),
    ]
}
