//! Client libraries under Sentinel. Each value is from the source files that its function names.

use failsim_cluster::{
    Backoff, ClientKind, ClientSettings, Growth, Listens, Lookup, LookupOrder, Resend,
};
use failsim_core::Time;
use failsim_system::{ClientLibrary, Cure};

const NONE: Time = Time::NEVER;
/// The timeout that the cures set. It is that of the audit's own client.
const SECOND: Time = Time::secs(1);

pub(crate) fn all() -> Vec<ClientLibrary> {
    vec![
        jedis(),
        lettuce(),
        redis_py(),
        redis_py_7(),
        ioredis(),
        ioredis_5(),
        ioredis_with_detector(),
        node_redis(),
        go_redis(),
        stackexchange(),
        redis_rs(),
    ]
}

fn measured(name: &'static str, release: &'static str, settings: ClientSettings) -> ClientLibrary {
    ClientLibrary {
        name,
        release,
        settings,
        is_measured: true,
        is_common: true,
        assumption: None,
        cure: None,
    }
}

fn tried(option: &str, settings: ClientSettings) -> Option<Cure> {
    Some(Cure { option: option.into(), settings, is_tried: true })
}

fn untried(option: &str, settings: ClientSettings) -> Option<Cure> {
    Some(Cure { option: option.into(), settings, is_tried: false })
}

/// One write at a time, and one `timeout` for replies, connections and Sentinels alike.
fn blocking(timeout: Time) -> ClientSettings {
    ClientSettings {
        kind: ClientKind::Library,
        timeout,
        connect_timeout: timeout,
        lookup_timeout: timeout,
        ..ClientSettings::default()
    }
}

/// It never gives up on a reply, and keeps every write until it has one.
fn pipelining(connect_timeout: Time) -> ClientSettings {
    ClientSettings {
        timeout: NONE,
        in_flight: ClientSettings::UNLIMITED,
        resend: Resend::All,
        ..blocking(connect_timeout)
    }
}

fn doubling(first: Time, longest: Time) -> Backoff {
    Backoff { first, growth: Growth::Exponential, longest, jitter: Time::ZERO }
}

/// `Protocol.java` and `JedisSentinelPool.java`. A switch clears the pool's idle connections. One that
/// is in use passes the pool's check later, which reads the new address from a shared factory.
fn jedis() -> ClientLibrary {
    let settings = ClientSettings {
        lookup: Lookup::None,
        listens: Listens::All,
        linger: NONE,
        ..blocking(Time::secs(2))
    };
    // Its provider closes the whole pool, so a connection ends with the command that it is on.
    let cured = ClientSettings { linger: settings.timeout, ..settings.clone() };
    ClientLibrary {
        cure: tried("use RedisSentinelClient in place of JedisSentinelPool", cured),
        ..measured("jedis", "Jedis 7.5", settings)
    }
}

/// `RedisURI`, `ClientOptions`, `SocketOptions`, `Delay` and `RedisClient`. A command's timeout
/// leaves the connection open.
fn lettuce() -> ClientLibrary {
    let settings = ClientSettings {
        backoff: doubling(Time::millis(1), Time::secs(30)),
        write_timeout: Time::secs(60),
        ..pipelining(Time::secs(10))
    };
    let cured = ClientSettings { listens: Listens::All, ..settings.clone() };
    ClientLibrary {
        is_measured: false,
        cure: untried("connect with MasterReplica.connect(client, codec, sentinelUri)", cured),
        ..measured("lettuce", "Lettuce 7.7", settings)
    }
}

fn redis_py_with(timeout: Time) -> ClientSettings {
    ClientSettings {
        lookup: Lookup::Health,
        lookup_order: LookupOrder::Sticky,
        ..blocking(timeout)
    }
}

/// `_defaults.py` and `sentinel.py`.
fn redis_py() -> ClientLibrary {
    let option = "Sentinel(..., socket_timeout=1, socket_connect_timeout=1)";
    ClientLibrary {
        cure: tried(option, redis_py_with(SECOND)),
        ..measured("redis-py", "redis-py 8.2", redis_py_with(Time::secs(5)))
    }
}

/// `connection.py` and `sentinel.py`. Its connections to the Sentinels retry unless told not to.
fn redis_py_7() -> ClientLibrary {
    let option =
        r#"Sentinel(..., socket_timeout=1, sentinel_kwargs={"socket_timeout": 1, "retry": None})"#;
    ClientLibrary {
        is_common: false,
        cure: tried(option, redis_py_with(SECOND)),
        ..measured("redis-py-7", "redis-py 7.4", redis_py_with(NONE))
    }
}

/// `RedisOptions.js`, `Redis.js`, `SentinelConnector` and `AbstractConnector.js`. Its ready check
/// queues every command until the node has loaded its data.
fn ioredis() -> ClientLibrary {
    let waits = doubling(Time::millis(50), Time::secs(5));
    let settings = ClientSettings {
        backoff: Backoff { jitter: Time::millis(200), ..waits },
        lookup_order: LookupOrder::Rotating,
        linger: Time::secs(2),
        waits_for_load: true,
        ..pipelining(Time::secs(10))
    };
    let option = "failoverDetector: true, socketTimeout: 1000, connectTimeout: 1000,\n\
        sentinelCommandTimeout: 1000, retryStrategy: () => 100";
    let cured = ClientSettings {
        timeout: SECOND,
        connect_timeout: SECOND,
        lookup_timeout: SECOND,
        listens: Listens::All,
        backoff: Backoff::constant(Time::millis(100)),
        ..settings.clone()
    };
    ClientLibrary { cure: tried(option, cured), ..measured("ioredis", "ioredis 6.2", settings) }
}

/// With the same options, it can stop for good if it hears of a switch while it asks a Sentinel.
fn ioredis_5() -> ClientLibrary {
    let ClientLibrary { settings, cure, .. } = ioredis();
    let backoff = Backoff { growth: Growth::Linear, ..doubling(Time::millis(50), Time::secs(2)) };
    let upgrade = |cure: Cure| Cure {
        option: format!("upgrade to 6 first, and then set\n{}", cure.option),
        ..cure
    };
    ClientLibrary {
        is_common: false,
        cure: cure.map(upgrade),
        ..measured("ioredis-5", "ioredis 5.11", ClientSettings { backoff, ..settings })
    }
}

fn ioredis_with_detector() -> ClientLibrary {
    let plain = ioredis();
    ClientLibrary {
        name: "ioredis-failover-detector",
        release: "ioredis 6.2 with failoverDetector",
        settings: ClientSettings { listens: Listens::All, ..plain.settings },
        is_common: false,
        ..plain
    }
}

/// `sentinel/index.js`, `sentinel/utils.js` and `client/socket.js`. It hears of a switch by the events
/// that follow one. Sentinel then still calls the new primary disconnected, so the old connection
/// lasts until the next lookup, a second later. Only TCP's keepalive finds a silent Sentinel out.
fn node_redis() -> ClientLibrary {
    // Node.js has the kernel send ten probes, a second apart.
    let keepalive = |idle| idle + Time::secs(10);
    let settings = ClientSettings {
        backoff: Backoff::constant(SECOND),
        lookup: Lookup::Health,
        listens: Listens::One,
        listen_timeout: keepalive(Time::secs(30)),
        linger: SECOND,
        ..pipelining(Time::secs(5))
    };
    let option =
        "sentinelClientOptions: { socket: { connectTimeout: 1000, keepAliveInitialDelay: 1000 } }";
    let cured = ClientSettings {
        lookup_timeout: SECOND,
        listen_timeout: keepalive(SECOND),
        ..settings.clone()
    };
    ClientLibrary {
        cure: tried(option, cured),
        ..measured("node-redis", "node-redis 6.4", settings)
    }
}

/// `options.go`, `sentinel.go` and `internal/pool/pool.go`. It keeps to a silent Sentinel until as
/// many dials have failed as its pool has places. A dial starts with each attempt, and makes five tries.
/// Then it asks all the Sentinels at once.
fn go_redis() -> ClientLibrary {
    const PAUSE: Time = Time::millis(100);
    /// Ten for each core, on two cores.
    const POOL_SIZE: i64 = 20;
    let with = |connect_timeout: Time| ClientSettings {
        connect_timeout,
        backoff: Backoff::constant(PAUSE),
        lookup_order: LookupOrder::StickyThenAll,
        lookup_timeout: (connect_timeout + PAUSE) * (POOL_SIZE + 5),
        listens: Listens::One,
        ..blocking(Time::secs(5))
    };
    ClientLibrary {
        assumption: Some(
            "Its outages assume the pool of a machine with two cores. With more cores, it waits \
             longer for a silent Sentinel.",
        ),
        cure: tried("DialTimeout: 500 * time.Millisecond", with(Time::millis(500))),
        ..measured("go-redis", "go-redis 9.22", with(Time::secs(5)))
    }
}

/// `DefaultOptionsProvider.cs`, `PhysicalBridge.cs` and `ConnectionMultiplexer.Sentinel.cs`. It drops
/// a connection that has been silent for four times a command's timeout, and then asks at once
/// and every second, for which waits that double stand in.
fn stackexchange() -> ClientLibrary {
    let with = |timeout: Time| ClientSettings {
        timeout: timeout * 4,
        backoff: doubling(Time::millis(1), SECOND),
        lookup_order: LookupOrder::Sticky,
        listens: Listens::One,
        resend: Resend::Unsent,
        write_timeout: timeout,
        ..pipelining(timeout)
    };
    ClientLibrary {
        is_measured: false,
        cure: untried("syncTimeout=1000,connectTimeout=1000", with(SECOND)),
        ..measured("stackexchange-redis", "StackExchange.Redis 3.1", with(Time::secs(5)))
    }
}

/// `client.rs` and `sentinel.rs` of the crate `redis`, whose caller asks for a new connection after
/// an error. Only its asynchronous connections have timeouts.
fn redis_rs() -> ClientLibrary {
    let with = |timeout| ClientSettings { lookup: Lookup::Health, ..blocking(timeout) };
    let cured = ClientSettings { timeout: Time::millis(500), ..with(SECOND) };
    ClientLibrary {
        cure: tried("use get_async_connection in place of get_connection", cured),
        ..measured("redis-rs", "redis-rs 1.8, blocking", with(NONE))
    }
}
