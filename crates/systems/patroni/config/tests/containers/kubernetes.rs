//! Plain manifests.

use failsim_cluster::Storage;
use failsim_patroni_config::StoreKind;

use crate::{is_judged, one, timers, warns};

fn manifests(volume: &str) -> String {
    format!(
        "apiVersion: v1
kind: ConfigMap
metadata: {{name: files}}
data:
  db.yml: |
    kubernetes: {{use_endpoints: true}}
    bootstrap: {{dcs: {{ttl: 40}}}}
    postgresql: {{data_dir: /data/pg}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{name: db}}
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: db
          image: example/db
          command: [patroni, /etc/db/db.yml]
          volumeMounts: [{{name: files, mountPath: /etc/db}}, {volume}]
        - {{name: stats, image: example/patroni}}
      volumes:
        - {{name: files, configMap: {{name: files}}}}
        - {{name: scratch, emptyDir: {{}}}}
        - {{name: disk, persistentVolumeClaim: {{claimName: disk}}}}"
    )
}

#[test]
fn each_pod_is_a_node_on_its_own_host() {
    let cluster = one(&manifests("{name: disk, mountPath: /data}"));
    assert_eq!((timers(&cluster)[0], cluster.store.kind.value), (40.0, StoreKind::Kubernetes));
    assert_eq!(cluster.hosts().nodes, ["host-1", "host-2", "host-3"]);
    warns(&cluster, &["no required rule keeps the nodes apart"]);
    assert!(is_judged(&cluster));
}

#[test]
fn the_data_lasts_as_long_as_its_volume() {
    let mounts = ["disk, mountPath: /data", "scratch, mountPath: /data", "disk, mountPath: /other"];
    let found = mounts
        .map(|it| one(&manifests(&format!("{{name: {it}}}"))).supervisor.storage.unwrap().value);
    assert_eq!(found, [Storage::Lasting, Storage::UntilShutdown, Storage::UntilShutdown]);
}
