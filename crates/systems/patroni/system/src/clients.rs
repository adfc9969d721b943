//! The ways in which an application finds the primary.

use failsim_cluster::{ClientKind, ClientSettings};
use failsim_core::Time;
use failsim_patroni_config::{Cluster, Platform};
use failsim_system::ClientLibrary;

/// What `--client` can name.
pub(crate) fn all() -> Vec<ClientLibrary> {
    let libpq = |timeout, connect_timeout| ClientSettings {
        kind: ClientKind::HostList,
        timeout,
        connect_timeout,
        ..ClientSettings::default()
    };
    vec![
        haproxy(),
        service(),
        client(
            "libpq",
            "libpq with a list of hosts, and no timeouts",
            libpq(Time::NEVER, Time::NEVER),
        ),
        client(
            "libpq-timeouts",
            "libpq with a list of hosts, connect_timeout=2, and 5 s for a statement",
            libpq(Time::secs(5), Time::secs(2)),
        ),
    ]
}

/// The one that is taken unless a flag names another, and where that comes from.
pub(crate) fn of(cluster: &Cluster) -> (ClientSettings, String) {
    let usual = match cluster.platform {
        Platform::Machines | Platform::Compose => haproxy(),
        Platform::Kubernetes | Platform::Zalando | Platform::Crunchy => service(),
    };
    match &cluster.route {
        Some(route) => (route.client(), route.line.to_string()),
        None => (usual.settings, format!("assumed: {}", usual.release)),
    }
}

/// The checks are those of the `haproxy.cfg` that comes with Patroni.
fn haproxy() -> ClientLibrary {
    let settings = ClientSettings {
        kind: ClientKind::Balanced,
        check_interval: Time::secs(3),
        ..ClientSettings::default()
    };
    client("haproxy", "HAProxy with Patroni's sample checks", settings)
}

/// Its endpoints follow the leader without delay, and open connections stay where they are.
fn service() -> ClientLibrary {
    let settings = ClientSettings {
        kind: ClientKind::Balanced,
        check_interval: Time::secs(1),
        rise: 1,
        fall: 1,
        closes_sessions: false,
        ..ClientSettings::default()
    };
    client("kubernetes-service", "a Kubernetes Service", settings)
}

fn client(name: &'static str, release: &'static str, settings: ClientSettings) -> ClientLibrary {
    let (is_measured, is_common) = (false, false);
    ClientLibrary { name, release, settings, is_measured, is_common, assumption: None, cure: None }
}
