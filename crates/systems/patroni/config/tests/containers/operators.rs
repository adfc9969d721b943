//! The resources of Zalando, Crunchy and Percona.

use failsim_core::Time;
use failsim_patroni_config::{StoreKind, WatchdogMode};
use failsim_system::Severity::Unjudged;

use crate::{all, is_judged, note, one, timers, warns};

fn resource(head: &str, spec: &str) -> String {
    format!("apiVersion: {head}\nmetadata: {{name: maps}}\nspec: {{{spec}}}\n")
}

fn zalando(spec: &str) -> String {
    resource("acid.zalan.do/v1\nkind: postgresql", &format!("numberOfInstances: 2, {spec}"))
}

fn crunchy(spec: &str) -> String {
    let head = "postgres-operator.crunchydata.com/v1beta1\nkind: PostgresCluster";
    resource(head, &format!("instances: [{{replicas: 3}}, {{name: b}}], {spec}"))
}

#[test]
fn zalando_passes_on_only_its_own_fields_and_no_zero() {
    let cluster = one(&zalando(
        "patroni: {ttl: 50, retry_timeout: 20, maximum_lag_on_failover: 0, primary_start_timeout: 5, \
         synchronous_mode: on, synchronous_mode_strict: true, password=hunter2}",
    ));
    let settings = &cluster.settings;
    assert_eq!(
        (cluster.name(), cluster.nodes.len(), timers(&cluster)),
        ("maps", 2, [50.0, 10.0, 20.0])
    );
    assert_eq!(
        (settings.maximum_lag_on_failover.value.0, settings.primary_start_timeout.value),
        (33_554_432, Time::secs(300))
    );
    assert_eq!(
        (cluster.store.kind.value, cluster.nodes[0].watchdog.mode.value),
        (StoreKind::Kubernetes, WatchdogMode::Automatic)
    );
    assert!(settings.is_synchronous() && is_judged(&cluster));
    warns(
        &cluster,
        &[
            "primary_start_timeout`: this is not a field",
            "0 means unset here, so Spilo's 33554432 applies",
            "strict mode with two nodes",
            "unless the operator's own",
            "API server stops writes",
        ],
    );
}

#[test]
fn zalandos_own_settings_count_where_the_resource_is_silent() {
    let operator = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: postgres-operator}\n\
        data: {enable_patroni_failsafe_mode: 'true', min_instances: '3', pod_terminate_grace_period: 1m}";
    let cluster = one(&(zalando("") + operator));
    assert!(cluster.settings.failsafe_mode.value);
    assert_eq!(
        (cluster.nodes.len(), cluster.supervisor.grace_period.unwrap().value),
        (3, Time::secs(60))
    );
    assert!(
        !one(&(zalando("patroni: {failsafe_mode: false}") + operator)).settings.failsafe_mode.value
    );
}

#[test]
fn what_the_api_server_refuses_is_an_error() {
    for (text, wanted) in [
        (
            zalando("patroni: {synchronous_mode: quorum}"),
            "make `spec.patroni.synchronous_mode` true or false",
        ),
        (zalando("patroni: {ttl: 30s}"), "make `spec.patroni.ttl` a whole number"),
        (
            crunchy("patroni: {dynamicConfiguration: hunter2}"),
            "make `dynamicConfiguration` a mapping",
        ),
        (crunchy("").replace("replicas: 3", "replicas: 99999999999"), "give it from 1 to"),
    ] {
        let error = all(&text).unwrap_err().to_string();
        assert!(error.starts_with("a.yml:") && error.contains(wanted), "{error}");
    }
}

#[test]
fn crunchy_overwrites_two_timers() {
    let cluster = one(&crunchy(
        "patroni: {syncPeriodSeconds: 4, dynamicConfiguration: {ttl: 120, retry_timeout: 40, primary_start_timeout: 20}}",
    ));
    assert_eq!((cluster.nodes.len(), timers(&cluster)), (4, [30.0, 1.0, 14.0]));
    assert_eq!(
        (cluster.settings.primary_start_timeout.value, cluster.nodes[0].watchdog.mode.value),
        (Time::secs(20), WatchdogMode::Off)
    );
    assert!(cluster.settings.postgres.use_pg_rewind.value && is_judged(&cluster));
    warns(
        &cluster,
        &[
            "`ttl: 120`: the operator overwrites this with spec.patroni.leaderLeaseDurationSeconds, whose default is 30",
            "cuts loop_wait from 4 to 1",
            "cuts retry_timeout from 40 to 14",
            "API server stops writes",
        ],
    );
}

#[test]
fn percona_is_read_as_crunchy_is() {
    let spec = "instances: [{replicas: 2}], patroni: {leaderLeaseDurationSeconds: 60, ttl: 20}, \
        config: {parameters: {wal_sender_timeout: 5s}}";
    let cluster = one(&resource("pgv2.percona.com/v2\nkind: PerconaPGCluster", spec));
    assert_eq!(
        (timers(&cluster)[0], cluster.settings.postgres.wal_sender_timeout.value),
        (60.0, Time::secs(5))
    );
    warns(&cluster, &["go under `dynamicConfiguration`"]);
}

#[test]
fn a_standby_cluster_is_not_judged() {
    for text in [zalando("standby: {standby_host: far}"), crunchy("standby: {enabled: true}")] {
        assert_eq!(note(&one(&text), "a standby cluster takes no writes"), Some(Unjudged));
    }
    assert!(is_judged(&one(&crunchy("standby: {enabled: false}"))));
}
