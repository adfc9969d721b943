//! Manifests. The expected values follow the Kubernetes API reference.

use failsim_platform::Spread;
use failsim_platform::Storage::{Lasting, Pod, ReadOnly};
use serde_json::json;

use crate::*;

const STORES: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: conf}
data:
  SIZE: '1'
  a.conf: |
    # A comment.

    size 1
  folded: >
    one
    two

    three
  quoted: \"one\\ntwo\"
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
data: {plain: aHVudGVyMg==, sealed: 'ENC[AES]', both: eA==}
stringData: {both: y}
";

/// A StatefulSet `store` with three pods of this spec, after the ConfigMap and the Secret.
fn with_pods(spec: &str) -> String {
    let spec = spec.replace('\n', "\n      ");
    format!(
        "{STORES}---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{name: store}}
spec:
  replicas: 3
  serviceName: peers
  volumeClaimTemplates: [{{metadata: {{name: data}}}}]
  template:
    metadata: {{labels: {{app: store}}}}
    spec:{spec}
"
    )
}

#[test]
fn variables_come_from_the_pod_and_from_its_stores() {
    let spec = "
containers:
- name: main
  image: store
  command: [store]
  args: [$(JOINED), $$(POD), $(ABSENT)]
  envFrom: [{configMapRef: {name: conf}, prefix: C_}, {secretRef: {name: keys}}]
  env:
  - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: JOINED, value: $(POD)/$(C_SIZE)/$(IP)}
  - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  - {name: APP, valueFrom: {fieldRef: {fieldPath: \"metadata.labels['app']\"}}}
  - {name: OUTSIDE, valueFrom: {secretKeyRef: {name: vault, key: word}}}
  - {name: OPTIONAL, valueFrom: {configMapKeyRef: {name: conf, key: none, optional: true}}}";
    let reading = piped(&with_pods(spec)).unwrap();
    let last = &workload(&reading, "store").instances[2].containers[0].start.invocations[0];
    assert_eq!(arguments(last), ["store", "store-2/1/$(IP)", "$(POD)", "$(ABSENT)"]);
    let names = ["HOSTNAME", "IP", "APP", "OPTIONAL", "plain", "both"];
    assert_eq!(
        names.map(|name| variable(last, name)),
        ["store-2", "${status.podIP}", "store", "unset", "hunter2", "y"]
    );
    let unknown = ["OUTSIDE", "sealed"].map(|name| variable(last, name));
    assert_eq!(unknown, ["${secret/vault/word}", "${secret/keys/sealed}"]);
    assert!(reading.resources.iter().all(|resource| resource.is_mounted));

    let reading = piped(&with_pods(&spec.replace("{name: keys}", "{name: other}"))).unwrap();
    assert!(grave_remarks(&reading)[0].contains("The Secret `other` is not given"));
}

#[test]
fn init_containers_fill_the_volumes_in_order() {
    let spec = "
volumes:
- {name: conf, configMap: {name: conf}}
- {name: work, emptyDir: {}}
- {name: absent, secret: {secretName: vault}}
- name: mixed
  projected: {sources: [{secret: {name: keys, items: [{key: plain, path: deep/word}]}}]}
initContainers:
- name: copy
  command: [cp, /in/a.conf, /out/etc/]
  volumeMounts: [{name: conf, mountPath: /in}, {name: work, mountPath: /out/etc, subPath: etc}]
- name: name
  command: [sh, -c, 'echo name $HOSTNAME >> /work/etc/a.conf']
  volumeMounts: [{name: work, mountPath: /work}]
- {name: sidecar, image: proxy, restartPolicy: Always}
containers:
- name: main
  image: store
  lifecycle: {preStop: {exec: {command: [hand-over]}}}
  volumeMounts:
  - {name: work, mountPath: /etc/store/, subPath: etc}
  - {name: conf, mountPath: /folded, subPath: folded}
  - {name: conf, mountPath: /quoted, subPath: quoted}
  - {name: absent, mountPath: /word, subPath: word}
  - {name: mixed, mountPath: /mixed}
  - {name: data, mountPath: /data}";
    let reading = piped(&with_pods(spec)).unwrap();
    let pod = &workload(&reading, "store").instances[1];
    assert_eq!(pod.containers.iter().map(|own| &own.name).collect::<Vec<_>>(), ["main", "sidecar"]);
    let main = &pod.containers[0].start.invocations[0];
    assert_eq!(contents(main, "/etc/store/a.conf"), "# A comment.\n\nsize 1\nname store-1");
    assert_eq!(lines(main, "/etc/store/a.conf")[2], (9, "size 1"));
    assert_eq!(lines(main, "/folded"), [(11, "one two"), (14, "three")]);
    assert_eq!(lines(main, "/quoted"), [(15, "one"), (15, "two")]);
    assert_eq!(
        ["/mixed/deep/word", "/word"].map(|path| contents(main, path)),
        ["hunter2", "${secret/vault/word}"]
    );
    let expected = [
        ("/data", Lasting, false),
        ("/etc/store", Pod, false),
        ("/folded", ReadOnly, false),
        ("/mixed", ReadOnly, false),
        ("/quoted", ReadOnly, false),
        ("/word", ReadOnly, true),
    ];
    assert_eq!(mounts(&pod.containers[0]), expected);
    assert_eq!(arguments(&pod.containers[0].before_stop.invocations[0]), ["hand-over"]);
}

#[test]
fn services_give_pods_their_addresses() {
    let spec = "
containers:
- {name: main, args: [store-0.peers.shop.svc.corp], ports: [{name: db, containerPort: 70}]}";
    let service = |name: &str, spec: &str| {
        format!(
            "---\napiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n"
        )
    };
    let services = [
        service(
            "all",
            "selector: {app: store}, ports: [{port: 7, targetPort: db, nodePort: 30007}]",
        ),
        service(
            "one",
            "selector: {statefulset.kubernetes.io/pod-name: store-1}, clusterIP: 192.0.2.1",
        ),
        service("other", "selector: {app: store, role: other}"),
        service("manual", ""),
    ];
    let reading = piped(&(with_pods(spec) + &services.concat())).unwrap();
    let pods = &workload(&reading, "store").instances;
    let reached = |name: &str| -> Vec<usize> {
        (0..3).filter(|&index| pods[index].addresses.iter().any(|own| own == name)).collect()
    };
    for name in ["all", "all.default", "all.default.svc", "all.default.svc.cluster.local"] {
        assert_eq!(reached(name), [0, 1, 2]);
    }
    for name in
        ["one", "192.0.2.1", "store-1.peers", "store-1.peers.shop", "store-1.peers.shop.svc.corp"]
    {
        assert_eq!(reached(name), [1], "{name}");
    }
    assert!(["other", "manual", "store-1"].iter().all(|name| reached(name).is_empty()));
    assert_eq!(pods[0].published_ports, [(30007, 70)]);
    assert_eq!(variable(server(&reading, "store"), "ALL_SERVICE_HOST"), "all");
}

#[test]
fn only_rules_about_its_own_pods_spread_a_workload() {
    let spread = |app: &str, skew: usize| {
        let spec = format!(
            "
containers: [{{name: main}}]
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
    - podAffinityTerm:
        topologyKey: kubernetes.io/hostname
        labelSelector: {{matchExpressions: [{{key: app, operator: In, values: [{app}]}}]}}
topologySpreadConstraints:
- topologyKey: topology.kubernetes.io/zone
  maxSkew: {skew}
  whenUnsatisfiable: DoNotSchedule
  labelSelector: {{matchLabels: {{app: {app}}}}}"
        );
        let reading = piped(&with_pods(&spec)).unwrap();
        (reading.workloads[0].over_hosts, reading.workloads[0].over_zones)
    };
    assert_eq!(spread("store", 1), (Spread::Preferred, Spread::Required));
    assert_eq!(spread("store", 2), (Spread::Preferred, Spread::Preferred));
    assert_eq!(spread("other", 1), (Spread::None, Spread::None));

    let term = json!({"topologyKey": "topology.kubernetes.io/zone", "labelSelector": {}});
    let anti = json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]});
    let embedded = json!({"affinity": {"podAntiAffinity": anti}});
    assert_eq!(Spread::of(&embedded), (Spread::Required, Spread::Required));
    assert_eq!(Spread::of(&json!(null)), (Spread::None, Spread::None));
}

#[test]
fn a_listing_counts_no_pod_twice() {
    let spec =
        json!({"containers": [{"name": "main"}], "nodeName": "one", "restartPolicy": "Never"});
    let object = |kind: &str, name: &str, owner: (&str, &str)| {
        let metadata =
            json!({"name": name, "ownerReferences": [{"kind": owner.0, "name": owner.1}]});
        let spec = if kind == "Pod" { spec.clone() } else { json!({"template": {"spec": spec}}) };
        json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec})
    };
    let mut test = object("Pod", "test", ("", ""));
    test["metadata"]["annotations"] = json!({"helm.sh/hook": "test"});
    let items = [
        object("Pod", "web-1a-x", ("ReplicaSet", "web-1a")),
        object("ReplicaSet", "web-2b", ("Deployment", "web")),
        object("Deployment", "web", ("", "")),
        object("Pod", "backup-x", ("Job", "backup")),
        object("Job", "backup", ("", "")),
        object("Pod", "store-0", ("StatefulSet", "store")),
        test,
    ];
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    for text in [list.to_string(), format!("{list:#}").replace("  ", "\t")] {
        let reading = piped(&text).unwrap();
        assert_eq!(
            reading.workloads.iter().map(|own| &own.name).collect::<Vec<_>>(),
            ["web", "store-0"]
        );
        let pod = workload(&reading, "store-0");
        assert_eq!(
            (pod.host.as_deref(), pod.restarts, pod.grace_period.as_secs()),
            (Some("one"), false, 30)
        );
        assert!(reading.resources.is_empty());
    }
}

#[test]
fn given_variables_fill_a_template_and_leave_the_rest() {
    let text = with_pods("\ncontainers: [{name: main, args: ['${N} $N $NN ${M}']}]")
        .replace("replicas: 3", "replicas: ${N}");
    let reading = Folder::new(&[("a.yaml", &text)]).read(&["a.yaml"], &[("N", "2")]).unwrap();
    assert_eq!(reading.workloads[0].instances.len(), 2);
    assert_eq!(arguments(server(&reading, "store")), ["2 2 $NN ${M}"]);
    assert!(grave_remarks(&piped(&text).unwrap())[0].contains("--var N=NUMBER"));
}

#[test]
fn other_objects_are_resources_whose_values_have_lines() {
    let text = "\
---
# Source: empty.yaml
---
apiVersion: example.com/v1
kind: Cluster
metadata: {name: shop}
spec:
  size: 3
  version: 7.10
  a/b:
  - one
  - true
";
    let reading = piped(text).unwrap();
    let resource = &reading.resources[0];
    let word = |pointer| resource.word(pointer).map(|word| (word.text, word.place.line));
    assert_eq!(
        (word("/spec/size"), word("/spec/version")),
        (Some(("3".into(), 8)), Some(("7.10".into(), 9)))
    );
    assert_eq!((word("/spec"), resource.at("/spec/size")), (None, Some(&json!(3))));
    assert_eq!(resource.words("/spec/a~1b")[1].place.line, 12);
    assert_eq!(resource.place_of("/spec/absent/deeper").line, 7);
}

#[test]
fn a_second_object_of_one_name_replaces_the_first_and_says_so() {
    let text = with_pods("\ncontainers: [{name: main, envFrom: [{configMapRef: {name: conf}}]}]");
    assert!(piped(&format!("{text}---\n{STORES}")).unwrap().remarks.is_empty());
    let reading = piped(&format!("{text}---\n{}", STORES.replace("'1'", "'2'"))).unwrap();
    assert_eq!(variable(server(&reading, "store"), "SIZE"), "2");
    assert!(grave_remarks(&reading)[0].contains("replaces that of the same name on -:1"));
    assert_eq!(reading.remarks[0].workload.as_deref(), Some("store"));
}

#[test]
fn the_files_beside_a_manifest_stand_in_for_a_config_map_with_its_script() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: store}\nspec:\n  \
        volumes: [{name: setup, configMap: {name: by-hand}}]\n  containers:\n  \
        - {name: store, image: store, command: [sh, /setup/start.sh], \
        volumeMounts: [{name: setup, mountPath: /setup}]}\n";
    let started = |script| {
        let reading = crate::project(&[("pod.yaml", pod), (script, "serve --port 7\n")]);
        let invocations = &reading.workloads[0].instances[0].containers[0].start.invocations;
        let serves = invocations.iter().any(|it| it.arguments[0].text == "serve");
        (serves, reading.remarks.iter().any(|it| it.is_grave && it.message.contains("beside")))
    };
    assert_eq!([started("start.sh"), started("other.sh")], [(true, true), (false, false)]);
}
