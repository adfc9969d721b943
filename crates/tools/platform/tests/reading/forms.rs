//! Telling files apart, and the errors for those that cannot be read.

use failsim_platform::Form::*;
use failsim_platform::form_of;

use crate::*;

#[test]
fn a_file_is_known_by_its_content() {
    let cases = [
        ("services:\n  a:\n    image: store", Some(Compose)),
        ("services:\n  a:\n    environment: [A=1]", Some(Compose)),
        ("services:\n  a:\n    image: \"store\n   ports: [", Some(Compose)),
        ("include:\n  - a/compose.yaml", Some(Compose)),
        ("a:\n  build: .", Some(Compose)),
        ("{\"services\": {\"a\": {\"image\": \"store\"}}}", Some(Compose)),
        ("# A comment.\n---\nkind: Pod\napiVersion: v1\n\tbroken", Some(Manifests)),
        ("{\"apiVersion\":\"v1\",\"kind\":\"List\"}", Some(Manifests)),
        (
            "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: '{{ template \"x\" $labels }}'",
            Some(Manifests),
        ),
        ("{{- if .Values.on }}\napiVersion: v1\nkind: Pod\n{{- end }}", Some(HelmTemplate)),
        ("apiVersion: v2\nname: store\nversion: 1.0.0", Some(Chart)),
        ("image:\n  repository: store", Some(HelmValues)),
        ("main:\n  image: store\n  replicaCount: 3", Some(HelmValues)),
        ("resources:\n- a.yaml", Some(Kustomization)),
        ("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", Some(Kustomization)),
        ("", None),
        ("port 7000\nsave \"\"", None),
        ("name = \"a\"\n[cluster]\nnodes = 3", None),
        ("# Replication\r\nrole:master\r\nkind:a\r\napiVersion:b", None),
        ("services:\n  - store\ntest:\n  image: tools\n  script: make", None),
        ("on: push\njobs:\n  test:\n    services:\n      a:\n        image: store", None),
        ("- hosts: all\n  tasks:\n    - name: a", None),
        ("#!/bin/sh\ncat <<EOF\napiVersion: v1\nkind: Pod\nEOF", None),
    ];
    for (text, form) in cases {
        assert_eq!(form_of(Path::new("-"), text), form, "{text}");
    }
    assert_eq!(form_of(Path::new("prod-values.yaml"), "size: 3"), Some(HelmValues));
}

#[test]
fn what_must_be_rendered_gets_its_command() {
    let chart = "apiVersion: v2\nname: store\nversion: 1.0.0\n";
    let folder = Folder::new(&[
        ("a b/Chart.yaml", chart),
        ("a b/values.yaml", "size: 3"),
        ("a b/templates/pod.yaml", "apiVersion: v1\nkind: Pod\nspec: {{ .Values.spec }}"),
        ("c/Chart.yaml", &format!("{chart}dependencies:\n- name: other")),
        ("values.yaml", "size: 3"),
        ("base/kustomization.yaml", "resources: [a.yaml]"),
    ]);
    let root = folder.path("").display().to_string();
    let cases = [
        ("a b/values.yaml", "helm template release 'a b' -f 'a b/values.yaml'"),
        ("a b/templates/pod.yaml", "helm template release 'a b'"),
        ("c/Chart.yaml", "helm dependency update c && helm template release c"),
        ("values.yaml", "helm template NAME CHART -f values.yaml"),
        ("base/kustomization.yaml", "kubectl kustomize base"),
    ];
    for (name, command) in cases {
        let message = folder.read(&[name], &[]).err().unwrap().message.replace(&root, "");
        assert!(message.contains(&format!(": {command} | failsim audit -")), "{message}");
    }
}

#[test]
fn errors_give_the_line_and_quote_no_value() {
    let cases = [
        ("    command: @hunter2", "not valid YAML"),
        ("    command: store 'hunter2", "quote in this command is not closed"),
        ("    command: store ${hunter2 }", "write `$$`"),
        ("    command: [store, {hunter2: 1}]", "put it in quotes"),
        ("    command: {{ hunter2 | upper }}", "render it first"),
        ("    scale: hunter2", "whole number"),
        ("    stop_grace_period: hunter2", "not a duration"),
        ("    extends: hunter2", "check its name"),
        ("    extends: a", "in a circle"),
        ("    command: *hunter2", "not valid YAML"),
        ("  b: hunter2", "must be a mapping"),
    ];
    for (line, expected) in cases {
        let message = error(&format!("services:\n  a:\n    image: store\n{line}\n"));
        assert!(message.starts_with("-:4: ") && message.contains(expected), "{message}");
        assert!(!message.contains("hunter2") && !message.contains('@'), "{message}");
    }
}
