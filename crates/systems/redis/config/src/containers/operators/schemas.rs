//! The fields of the operators' resources, by the types in their `api` packages and Kubernetes' own.
//! Only the parts that bear on a failover are looked into.

use self::Shape::{List, Object, Text};

/// What a field must hold.
pub(super) enum Shape {
    Text,
    List(&'static Shape),
    /// The names of the fields that are not looked into, in groups and with spaces between them,
    /// and then the others.
    Object(&'static [&'static str], &'static [(&'static str, Shape)]),
}

/// The shape of a kind of resource.
pub(super) fn of(kind: &str) -> &'static Shape {
    const HEAD: &[&str] = &["apiVersion kind metadata status"];
    match kind {
        "RedisFailover" => &Object(HEAD, &[("spec", FAILOVER)]),
        "RedisReplication" => &Object(HEAD, &[("spec", REPLICATION)]),
        _ => &Object(HEAD, &[("spec", SENTINEL)]),
    }
}

const LINES: Shape = List(&Text);

const TERM: Shape = Object(
    &["labelSelector topologyKey namespaces namespaceSelector matchLabelKeys mismatchLabelKeys"],
    &[],
);
const ANTI_AFFINITY: Shape = Object(
    &[],
    &[
        ("requiredDuringSchedulingIgnoredDuringExecution", List(&TERM)),
        ("preferredDuringSchedulingIgnoredDuringExecution", List(&WEIGHTED_TERM)),
    ],
);
const WEIGHTED_TERM: Shape = Object(&["weight"], &[("podAffinityTerm", TERM)]);
const AFFINITY: (&str, Shape) =
    ("affinity", Object(&["nodeAffinity podAffinity"], &[("podAntiAffinity", ANTI_AFFINITY)]));
const SPREAD: (&str, Shape) = ("topologySpreadConstraints", List(&CONSTRAINT));
const CONSTRAINT: Shape = Object(
    &["maxSkew topologyKey whenUnsatisfiable labelSelector minDomains nodeAffinityPolicy \
       nodeTaintsPolicy matchLabelKeys"],
    &[],
);
const CLAIM: Shape = Object(&["apiVersion kind metadata status"], &[("spec", CLAIM_SPEC)]);
const CLAIM_SPEC: Shape = Object(
    &["accessModes selector resources volumeName storageClassName volumeMode dataSource \
       dataSourceRef volumeAttributesClassName"],
    &[],
);

const FAILOVER: Shape = Object(
    &["labelWhitelist"],
    &[
        ("redis", FAILOVER_NODES),
        (
            "sentinel",
            Object(&[FAILOVER_PODS, "configCopy"], &[("customConfig", LINES), AFFINITY, SPREAD]),
        ),
        ("auth", Object(&["secretPath"], &[])),
        ("bootstrapNode", Object(&["host port allowSentinels"], &[])),
    ],
);
const FAILOVER_NODES: Shape = Object(
    &[FAILOVER_PODS, "port shutdownConfigMap terminationGracePeriod"],
    &[
        ("customConfig", LINES),
        ("customCommandRenames", List(&Object(&["from to"], &[]))),
        ("storage", Object(&["keepAfterDeletion emptyDir"], &[("persistentVolumeClaim", CLAIM)])),
        AFFINITY,
        SPREAD,
    ],
);
const FAILOVER_PODS: &str = "image imagePullPolicy imagePullSecrets replicas resources command \
    startupConfigMap initContainers extraContainers exporter securityContext \
    containerSecurityContext tolerations nodeSelector podAnnotations serviceAnnotations hostNetwork \
    dnsPolicy priorityClassName serviceAccountName extraVolumes extraVolumeMounts \
    customLivenessProbe customReadinessProbe customStartupProbe disablePodDisruptionBudget";

const REPLICATION: Shape = Object(
    &[PODS, SPEC, "acl"],
    &[
        KUBERNETES_CONFIG,
        (
            "redisConfig",
            Object(
                &["maxMemoryPercentOfLimit"],
                &[("dynamicConfig", LINES), ("additionalRedisConfig", Text)],
            ),
        ),
        ("storage", Object(&["keepAfterDelete volumeMount"], &[("volumeClaimTemplate", CLAIM)])),
        (
            "sentinel",
            Object(
                &[PODS, CONTAINER, MONITOR, "size"],
                &[QUORUM, SYNCS, TIMEOUT, DOWN_AFTER, SECRET, AFFINITY, SPREAD],
            ),
        ),
        AFFINITY,
        SPREAD,
    ],
);
const SENTINEL: Shape = Object(
    &[PODS, SPEC, "volumeMount"],
    &[KUBERNETES_CONFIG, ("redisSentinelConfig", SENTINEL_CONFIG), AFFINITY, SPREAD],
);
const SENTINEL_CONFIG: Shape = Object(
    &[MONITOR, "redisPort masterGroupName redisReplicationName redisReplicationPassword"],
    &[QUORUM, SYNCS, TIMEOUT, DOWN_AFTER],
);
const KUBERNETES_CONFIG: (&str, Shape) = ("kubernetesConfig", Object(&[CONTAINER], &[SECRET]));
const SECRET: (&str, Shape) = ("redisSecret", Object(&["name key"], &[]));
const QUORUM: (&str, Shape) = ("quorum", Text);
const SYNCS: (&str, Shape) = ("parallelSyncs", Text);
const TIMEOUT: (&str, Shape) = ("failoverTimeout", Text);
const DOWN_AFTER: (&str, Shape) = ("downAfterMilliseconds", Text);
const MONITOR: &str = "additionalSentinelConfig resolveHostnames announceHostnames";
const PODS: &str = "nodeSelector tolerations podSecurityContext securityContext priorityClassName \
    serviceAccountName terminationGracePeriodSeconds";
const SPEC: &str = "clusterSize redisExporter TLS pdb readinessProbe livenessProbe initContainer \
    sidecars env hostPort podManagementPolicy";
const CONTAINER: &str = "image imagePullPolicy imagePullSecrets resources updateStrategy service \
    persistentVolumeClaimRetentionPolicy ignoreAnnotations minReadySeconds";
