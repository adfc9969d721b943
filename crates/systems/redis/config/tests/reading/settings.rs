use failsim_core::Time;
use failsim_redis_config::RedisDeployment;
use failsim_system::Severity;

use crate::{Folder, MONITOR, assert_key, assert_mentions, key, notes, read};

#[test]
fn absent_settings_take_the_defaults() {
    let deployment =
        read(&[format!("  # sentinel failover-timeout shop 1, isn't live\n{MONITOR}")]);
    let sentinel = &deployment.sentinels[0];
    assert_eq!(deployment.master, "shop");
    assert_eq!(sentinel.quorum.line.as_ref().unwrap().number, 2);
    assert_eq!(sentinel.down_after.value, Time::secs(30));
    assert_eq!(sentinel.failover_timeout.value, Time::secs(180));
    assert_eq!(sentinel.failover_timeout.line, None);
    assert_eq!(read(&[""; 0]), RedisDeployment::stock());
}

#[test]
fn order_case_quotes_and_line_endings_do_not_matter() {
    let deployment = read(&[b"SENTINEL Down-After-Milliseconds Shop 100\r\n# caf\xe9\r\n\
        \tsentinel\tmonitor \"\\x53hop\" '::1' 6379 \"3\"\r\n\
        sentinel primary-reboot-down-after-period Shop 9000\r\n\
        sentinel down-after-milliseconds 'Shop' 1500"]);
    assert_key(&deployment, "detector.down_after", r#""1500ms""#);
    assert_key(&deployment, "elector.quorum", "3");
    assert_key(&deployment, "elector.reboot_down_after", r#""9s""#);
    assert_mentions(&notes(&deployment), "overrides 1.conf:1:");
}

#[test]
fn sentinel_reads_only_leading_digits() {
    for (typed, read_as) in [("5s", 5), ("60,000", 60), ("1e+06", 1), ("4294967303", 7)] {
        let deployment = read(&[format!("{MONITOR}sentinel failover-timeout shop {typed}")]);
        assert_key(&deployment, "elector.failover_timeout", &format!("\"{read_as}ms\""));
        assert_eq!(deployment.notes[0].severity, Severity::Unjudged);
        let expected = format!("shop {typed}`: Sentinel reads this as {read_as} ms");
        assert_mentions(&notes(&deployment), &expected);
    }
    let deployment = read(&[format!("{MONITOR}sentinel parallel-syncs shop all")]);
    assert_key(&deployment, "elector.parallel_syncs", "0");
}

#[test]
fn a_byte_order_mark_gives_the_clean_result_and_a_warning() {
    let marked = format!("\u{feff}{MONITOR}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    for (bytes, name) in [
        (marked.clone().into_bytes(), "UTF-8"),
        (utf16(u16::to_le_bytes), "UTF-16LE"),
        (utf16(u16::to_be_bytes), "UTF-16BE"),
    ] {
        let deployment = read(&[bytes]);
        assert_eq!(deployment.master, "shop");
        assert_mentions(&notes(&deployment), &format!("{name} byte order mark"));
    }
}

#[test]
fn the_master_is_chosen_by_name() {
    let text = "sentinel monitor mail 10.0.1.1 6379 1\nsentinel failover-timeout mail 9s\n";
    let folder = Folder::new().with("s", format!("{text}{MONITOR}"));
    let shop = folder.read(&["s"], Some("shop")).unwrap();
    assert_key(&shop, "elector.failover_timeout", r#""180s""#);
    assert!(!notes(&shop).contains("mail"));
    assert_key(&folder.read(&["s"], Some("mail")).unwrap(), "elector.quorum", "1");

    let refusal = |master| folder.read(&["s"], master).unwrap_err().to_string();
    assert_mentions(&refusal(Some("Shop")), "`Shop`; give --master one of: mail, shop");
}

#[test]
fn a_data_node_alone_gets_stock_sentinels() {
    let deployment = read(&["slaveof 10.0.0.1 6379\nslave-priority 7\nmin-replicas-to-write 2\n\
        min-slaves-to-write 1\nmin-slaves-max-lag 3\nrepl-timeout 20\nrepl-diskless-sync NO\n\
        lua-time-limit 250\nclient-output-buffer-limit normal 0 0 0 slave 2gb 1m 90\n"]);
    assert_key(&deployment, "cluster.priorities", "[100, 7, 100]");
    assert_key(&deployment, "write_guard.min_replicas", "1");
    assert_key(&deployment, "write_guard.max_lag", r#""3s""#);
    assert_key(&deployment, "standby.link_timeout", r#""20s""#);
    assert_key(&deployment, "standby.full_sync_delay", r#""0s""#);
    assert_key(&deployment, "standby.buffer_limit", "2147483648");
    assert_key(&deployment, "standby.soft_buffer_limit", "1000000");
    assert_key(&deployment, "standby.soft_buffer_time", r#""90s""#);
    assert_eq!(deployment.scenario().matches("Not simulated").count(), 1);
    assert_mentions(&deployment.stand_ins().concat(), "stock Sentinel settings");
}

#[test]
fn replicaof_no_one_clears_the_role() {
    assert_eq!(read(&["replicaof a 1\nreplicaof NO one"]).nodes[0].replica_of.value, None);
}

#[test]
fn sizes_are_decimal_without_b_and_binary_with_it() {
    for (typed, bytes) in [("64k", "64000"), ("64KB", "65536"), ("2g", "2000000000")] {
        assert_key(&read(&[format!("repl-backlog-size {typed}")]), "standby.backlog", bytes);
    }
}

#[test]
fn save_lines_replace_the_defaults_then_add_up() {
    let interval = |text, rate| {
        read(&[text]).snapshot_interval(rate).map(|period| period.as_micros() / 1_000_000)
    };
    assert_eq!(interval("port 1", 1000.0), Some(60));
    assert_eq!(interval("port 1", 100.0), Some(100));
    assert_eq!(interval("port 1", 1.0), Some(300));
    assert_eq!(interval("port 1", 0.0), None);
    assert_eq!(interval("save 900 1", 1000.0), Some(900));
    assert_eq!(interval("save \"40 1\"\nsave 900 1 5 70000", 1000.0), Some(40));
    assert_eq!(interval("save 1 1\nsave \"\"\nsave 900 1 5 70000", 1000.0), Some(70));
    assert_key(&read(&["save ''"]), "cluster.persistence", r#""none""#);
}

#[test]
fn the_log_wins_over_snapshots() {
    for (policy, interval) in [("always", r#""0s""#), ("everysec", r#""1s""#), ("no", r#""30s""#)] {
        let deployment = read(&[format!("appendonly yes\nappendfsync {policy}")]);
        assert_key(&deployment, "cluster.persistence", r#""log""#);
        assert_key(&deployment, "cluster.log_sync_interval", interval);
        assert_eq!(key(&deployment, "cluster.snapshot_interval"), None);
    }
}

#[test]
fn doubtful_lines_are_read_with_a_note() {
    for (line, expected) in [
        ("sentinel failover-timout shop 5", "timout shop 5`: unknown directive"),
        ("failover-timeout shop 5", "Did you mean `sentinel failover-timeout`?"),
        ("min_replicas_to_write 1", "Did you mean `min-replicas-to-write`?"),
        ("active-replica yes", "1.conf:2: `...`: unknown directive"),
        ("min-replicas-to-write 1", "no effect in a Sentinel's file"),
        ("sentinel known-replica shop db.test 6379", "resolve-hostnames yes"),
        ("sentinel known-replica shop ${HOST} ${PORT}", "expands no variables"),
        ("sentinel known-sentinel shop 10.0.0.2 26379", "ignores a peer that has no id"),
        ("sentinel notification-script shop /missing", "neither run nor simulated"),
    ] {
        assert_mentions(&notes(&read(&[format!("{MONITOR}{line}")])), expected);
    }
    assert_mentions(&notes(&read(&["sentinel monitor m 0.0.0.0 6379 2"])), "placeholder");
    assert_mentions(&notes(&read(&["appendfsync always"])), "no effect while appendonly is no");
}

#[test]
fn harmless_lines_leave_no_note() {
    let deployment = read(&["sentinel monitor shop db.test 6379 2\n\
        sentinel resolve-hostnames yes\nsentinel auth-pass shop {{ vault | quote }}\n\
        dir ${DATA}\nlogfile \"\"\nport 0\ntls-port $PORT\nuser default on #${HASH} ~* +@all\n"]);
    assert!(deployment.notes.iter().all(|note| note.line.is_none()), "{}", notes(&deployment));
}

#[test]
fn sigterm_can_skip_the_wait_and_the_save() {
    let deployment = read(&["port 6379\nshutdown-timeout 20\nshutdown-on-sigterm NOSAVE now\n"]);
    assert_key(&deployment, "cluster.shutdown_timeout", r#""0s""#);
    assert_key(&deployment, "cluster.save_on_shutdown", "false");
}
