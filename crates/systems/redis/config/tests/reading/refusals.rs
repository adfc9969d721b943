use crate::{MONITOR, assert_mentions, short, try_read};

fn refusal(text: impl AsRef<[u8]>) -> String {
    short(&try_read(&[text]).unwrap_err().to_string())
}

#[test]
fn what_stops_a_sentinel_is_refused_with_its_line() {
    for (line, expected) in [
        ("sentinel failover-timeout shop 9000 # don't wait", "starts a comment only"),
        ("sentinel failover-timeout Shop 9000", "use one of: shop"),
        ("sentinel failover-timeout shop soon", "a number from 1"),
        ("sentinel failover-timeout shop", "write `sentinel failover-timeout <name> <milli"),
        ("sentinel failover-timeout shop\u{a0}9000", "no-break space"),
        ("sentinel\u{a0}failover-timeout shop 9000", "no-break space"),
        ("sentinel auth-pass shop it's", "unbalanced quotes"),
        ("sentinel monitor shop 10.0.0.9 6379 2", "repeats 1.conf:1"),
        ("sentinel monitor mail 10.0.0.9 6379 0", "a number from 1"),
        ("sentinel monitor mail 10.0.0.9 70000 1", "a port from 0 to 65535"),
        ("sentinel myid abc", "40 characters"),
        ("sentinel can-failover shop yes", "Redis 2.6"),
        ("sentinel min-replicas-to-write shop 1", "no Sentinel option"),
        ("port 1\rport 2", "lone carriage return"),
        ("{% include \"more\" %}", "template statement"),
    ] {
        let message = refusal(format!("{MONITOR}{line}\n"));
        assert!(message.starts_with("1.conf:2: `"), "{message}");
        assert_mentions(&message, expected);
    }
}

#[test]
fn a_member_may_be_listed_once() {
    for line in ["known-replica shop 10.0.0.2 6379", "known-sentinel shop 10.0.0.2 26379 f00"] {
        let message = refusal(format!("{MONITOR}sentinel {line}\nsentinel {line}"));
        assert_mentions(&message, "repeats 1.conf:2");
    }
}

#[test]
fn a_data_node_is_strict() {
    for (text, expected) in [
        ("repl-timeout 10s", "with no unit"),
        ("repl-timeout 0", "from 1"),
        ("replica-priority 010", "a plain number"),
        ("appendonly true", "yes or no"),
        ("repl-backlog-size 1.5mb", "a whole size"),
        ("save 60", "pairs of seconds and changes"),
        ("maxmemory 1gb # half", "starts a comment only"),
        ("cluster-enabled yes", "Redis Cluster"),
        ("replicaof a 1\nsentinel announce-port 1", "move it to sentinel.conf"),
    ] {
        assert_mentions(&refusal(text), expected);
    }
}

#[test]
fn a_template_variable_is_named() {
    for form in ["$WAIT", "${WAIT}", "{{ WAIT }}", "{WAIT}", "%WAIT%", "<%= WAIT %>", "5${WAIT}"] {
        let message = refusal(format!("{MONITOR}sentinel down-after-milliseconds shop {form}"));
        assert_mentions(&message, "`WAIT` is a template variable");
    }
    assert_mentions(&refusal("save 60 ${CHANGES}"), "`CHANGES` is a template variable");
}

#[test]
fn other_kinds_of_file_are_named() {
    for (text, expected) in [
        ("1) \"name\"\n2) \"shop\"\n", "redis-cli output"),
        ("network=main\nport = 9\n", "key=value"),
        ("Dear reader,\n", "not a Redis file"),
        ("# nothing\n", "holds no settings"),
        ("# old Mac\rport 1\r", "lone carriage return"),
        ("p\0o\0r\0t\0", "UTF-16"),
        ("port 26379\n", "no `sentinel monitor` line"),
        ("sentinel down-after-milliseconds shop 5000\n", "start-up script"),
    ] {
        assert_mentions(&refusal(text), expected);
    }
}

#[test]
fn limits_are_stated() {
    assert_mentions(&refusal("#".repeat(5 << 20)), "over 4 MiB");
    assert_mentions(&refusal("hz 1\n".repeat(20_001)), "over 20000 settings");
    assert_mentions(&refusal("sentinel monitor m ::1 1 2000000000"), "more than 63 Sentinels");

    let replicas = |count| -> String {
        let lines = (1..=count).map(|port| format!("sentinel known-replica shop ::2 {port}\n"));
        lines.chain([MONITOR.to_owned()]).collect()
    };
    assert_eq!(try_read(&[replicas(63)]).unwrap().nodes.len(), 64);
    assert_mentions(&refusal(replicas(64)), "more than 63 replicas");
}
