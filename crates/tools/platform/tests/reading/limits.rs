//! Input that is huge, circular or mangled.

use failsim_platform::MAX_INSTANCES;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::*;

const SERVICE: &str = "services:\n  a:\n    image: store\n";

#[test]
fn a_billion_laughs_are_refused() {
    let level = |n: usize| format!("x-{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
    let text = format!("{SERVICE}x-0: &a0 lol\n{}", (1..10).map(level).collect::<String>());
    assert!(error(&text).contains("aliases expand to over 16 MiB"));
    assert!(error(&format!("{SERVICE}x-a: &a [*a]")).contains("inside its own anchor"));
}

#[test]
fn variables_cannot_double_for_ever() {
    let dotenv = format!("A=lol\n{}", "A=$A$A\n".repeat(60));
    let folder = Folder::new(&[("compose.yaml", SERVICE), (".env", &dotenv)]);
    assert!(
        folder.read(&["compose.yaml"], &[]).err().unwrap().message.contains("longer than 1 MiB")
    );
    let doubling = "{name: A, value: $(A)$(A)},".repeat(60);
    let pod = format!("apiVersion: v1\nkind: Pod\nspec: {{containers: [{{env: [{doubling}]}}]}}");
    assert!(error(&pod).contains("longer than 1 MiB"));
}

#[test]
fn nesting_and_documents_are_bounded() {
    let nested =
        |inside: &str, depth| format!("{}{inside}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(error(&format!("{SERVICE}x-a: {}", nested("", 200))).contains("nest over 100 deep"));
    let stacked = format!("{SERVICE}x-a: &a {}\nx-b: {}", nested("", 60), nested("*a", 60));
    assert!(error(&stacked).contains("nest over 100 deep"));
    let defaults = format!("{SERVICE}    command: {}{}", "${A:-".repeat(5000), "}".repeat(5000));
    assert!(error(&defaults).contains("nest over 32 deep"));
    assert!(
        error(&"apiVersion: v1\nkind: A\n---\n".repeat(10_001)).contains("over 10000 documents")
    );
    let folder = Folder::new(&[("compose.yaml", "include: [compose.yaml, compose.yaml]")]);
    assert!(folder.read(&["compose.yaml"], &[]).err().unwrap().message.contains("in a circle"));
}

#[test]
fn any_number_of_replicas_is_read() {
    for (count, listed) in [(0, 0), (64, 64), (4_000_000_000, MAX_INSTANCES + 1)] {
        let reading = piped(&format!("{SERVICE}    scale: {count}")).unwrap();
        assert_eq!(
            (reading.workloads[0].count, reading.workloads[0].instances.len()),
            (count, listed)
        );
    }
}

#[test]
fn only_small_text_files_are_read_through_a_mount() {
    let file = format!("{SERVICE}    volumes: ['./tree:/tree', './pipe:/pipe']");
    let long = "a\n".repeat(600_000);
    let folder = Folder::new(&[
        ("compose.yaml", &file),
        ("tree/a.conf", "a"),
        ("tree/long", &long),
        ("tree/many/0", ""),
    ]);
    for number in 1..1100 {
        fs::write(folder.path(&format!("tree/many/{number}")), "").unwrap();
    }
    #[cfg(unix)]
    {
        let pipes = [folder.path("pipe"), folder.path("tree/pipe")];
        assert!(std::process::Command::new("mkfifo").args(pipes).status().unwrap().success());
        std::os::unix::net::UnixListener::bind(folder.path("tree/socket")).unwrap();
        std::os::unix::fs::symlink(".", folder.path("tree/circle")).unwrap();
    }
    let reading = folder.read(&["compose.yaml"], &[]).unwrap();
    let disk = &server(&reading, "a").disk;
    assert_eq!(disk.paths().collect::<Vec<_>>(), ["/tree/a.conf", "/tree/long"]);
    assert_eq!(
        disk.read("/tree/long").map(|text| (text.lines.len(), text.gaps.len())),
        Some((0, 1))
    );
    assert!(container(&reading, "a").mounts[1].is_missing);
}

const COMPOSE: &str = r#"x-a: &a {restart: always}
services:
  a:
    <<: *a
    build: {args: [A=1], dockerfile_inline: "ARG A\nFROM b:$$A AS c\nENV B='1' C=\"$$A\"\nCOPY <<E /d\nx\nE\nCOPY --from=0 /* /e/\nCMD f"}
    command: >
      store "a b" ${A:-${B+c}}
      --d 'e'
    environment: [A=1, B]
    ports: ['1-2:3-4/tcp']
    volumes: ['v:/a:ro', 'C:\b:/c']
    networks: {n: {aliases: [c]}}
    depends_on: [b]
  b: {extends: a, scale: 2, network_mode: 'service:a', secrets: [s], links: ['a:c']}
"#;

const MANIFESTS: &str = "apiVersion: v1
kind: Secret
metadata: {name: s}
data: {k: eA==}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: a}
spec:
  replicas: 2
  serviceName: a.b.svc.c
  template:
    spec:
      volumes: [{name: s, secret: {secretName: s, items: [{key: k, path: p}]}}, {name: e}]
      containers:
      - args:
        - |
          $(A) $$
        env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]
        volumeMounts: [{name: s, mountPath: /s, subPath: p}, {name: e, mountPath: /e}]
";

const PIECES: &[&str] = &[
    "", "é", "\n", " ", ":", "- ", "$", "${", "$(", "{", "}", "[", "]", "'", "\"", "\\", "*a",
    "..", "<<", "!reset ", "~", "0", "\r", "\0", "\n---\n",
];

#[test]
fn the_files_to_mangle_are_sound() {
    assert_eq!([COMPOSE, MANIFESTS].map(|text| piped(text).unwrap().workloads.len()), [2, 1]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_mangled_file_is_read_or_refused_at_one_of_its_lines(
        (text, form) in select(&[(COMPOSE, Form::Compose), (MANIFESTS, Form::Manifests)][..]),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, select(PIECES)), 1..4),
    ) {
        let mut characters: Vec<char> = text.chars().collect();
        for (start, length, piece) in edits {
            let start = start.index(characters.len());
            characters.splice(start..characters.len().min(start + length), piece.chars());
        }
        let text = String::from_iter(characters);
        // From a folder that is not there, a mangled path leads to nothing.
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("absent/a/b/file");
        if let Err(error) = read(&[(&path, &text, form)], &Default::default(), |_| false) {
            let last = text.split(['\n', '\r']).count() + 1;
            prop_assert!(error.line.is_none_or(|line| (1..=last).contains(&line)), "{error}");
        }
    }
}
