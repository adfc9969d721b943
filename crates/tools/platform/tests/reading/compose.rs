//! Where `docker compose config` shows a value, the one that is expected here is the one it shows.

use std::time::Duration;

use failsim_platform::Spread;
use failsim_platform::Storage::{Container, Lasting, ReadOnly};

use crate::*;

#[test]
fn variables_are_filled_in_as_compose_does() {
    let cases = [
        ("$SET ${SET}", "v v"),
        ("${EMPTY:-d}|${EMPTY-d}|${UNSET-d}", "d||d"),
        ("${SET:+a}|${EMPTY:+a}|${EMPTY+a}|${UNSET+a}", "a||a|"),
        ("${UNSET:-${EMPTY:-${SET}}}", "v"),
        ("${SET:?needed}", "v"),
        ("$$SET $1 $ ${UNSET:-{a}b} ${UNSET:-a{b}", "$SET $1 $ {a}b a{b"),
        ("${BOTH} ${DERIVED}", "flag flag-v"),
        // Compose would take these from its caller. Cargo sets the last for this very process.
        ("$UNSET ${UNSET:?needed} $CARGO", "${UNSET} ${UNSET} ${CARGO}"),
    ];
    for (written, expected) in cases {
        let file =
            format!("services:\n  a:\n    image: store\n    environment:\n      A: '{written}'");
        let dotenv = "SET=v\nEMPTY=\nBOTH=file\nDERIVED=$BOTH-$SET";
        let folder = Folder::new(&[("compose.yaml", &file), (".env", dotenv)]);
        let reading = folder.read(&["compose.yaml"], &[("BOTH", "flag")]).unwrap();
        assert_eq!(variable(server(&reading, "a"), "A"), expected, "{written}");
    }
}

#[test]
fn env_files_yield_to_later_ones_and_to_the_environment() {
    let file = "
services:
  a:
    image: store
    env_file: [one.env, two.env, {path: absent.env, required: false}]
    environment: [OWN=own, PASSED]";
    let one = "export P=a b # c\nQ=\"a\\n\\$x \\\"$P\" # d\nR='$P\ntwo'\nS: 5\nT=a#b\nU=1\nOWN=1";
    let files =
        [("compose.yaml", file), ("one.env", one), ("two.env", "U=2$S"), (".env", "PASSED=p")];
    let reading = project(&files);
    let values = ["P", "Q", "R", "S", "T", "U", "OWN", "PASSED"];
    let values = values.map(|name| variable(server(&reading, "a"), name));
    assert_eq!(values, ["a b", "a\n$x \"a b", "$P\ntwo", "5", "a#b", "25", "own", "p"]);
    assert_eq!(server(&reading, "a").environment["S"].place.line, 5);
    assert!(reading.remarks.is_empty());

    let reading = project(&files[..2]);
    assert!(grave_remarks(&reading)[0].contains("two.env cannot be read"));
    assert_eq!(reading.remarks[0].workload.as_deref(), Some("a"));
}

#[test]
fn a_command_in_one_string_is_split_without_a_shell() {
    let cases: [(&str, &[&str]); 5] = [
        (r#"store "b\nc\"d" 'e\nf' g\ h """#, &["store", "b\nc\"d", r"e\nf", "g h", ""]),
        ("store $$(a b) `c d` #e", &["store", "$(a b)", "`c d`", "#e"]),
        ("store a && other", &["store", "a"]),
        ("store --user >secret", &["store", "--user"]),
        ("store 2>/dev/null b", &["store"]),
    ];
    for (written, expected) in cases {
        let file = format!("services:\n  a:\n    image: store\n    command: |\n      {written}");
        assert_eq!(arguments(server(&piped(&file).unwrap(), "a")), expected);
    }
}

#[test]
fn words_keep_their_lines_whatever_the_line_endings() {
    let file = "\
services:
  a:
    image: store
    command: >
      store --size 1

      --name ${NAME:-x}
      --size 1
    entrypoint: [
      wrap,
      '--fast'
    ]
";
    for text in [file.to_owned(), format!("\u{feff}{}", file.replace('\n', "\r\n"))] {
        let reading = piped(&text).unwrap();
        let words = &server(&reading, "a").arguments;
        let numbers: Vec<_> = words.iter().map(|word| word.place.line).collect();
        assert_eq!(numbers, [10, 11, 5, 5, 5, 7, 7, 8, 8]);
    }
}

#[test]
fn anchors_and_merge_keys_yield_to_own_keys() {
    let file = "
x-one: &one {image: 'Host:5000/store:7@sha256:00', restart: always, command: store one}
x-two: &two {image: other, stop_grace_period: 1m30s}
services:
  a:
    command: store own
    <<: [*one, *two]
    deploy: {replicas: 3}
  b: *two";
    let reading = piped(file).unwrap();
    let (a, b, image) =
        (workload(&reading, "a"), workload(&reading, "b"), &container(&reading, "a").image);
    assert_eq!((&*image.repository, image.tag.as_deref()), ("host:5000/store", Some("7")));
    assert_eq!(arguments(server(&reading, "a")), ["store", "own"]);
    assert_eq!((a.instances.len(), a.restarts, a.grace_period), (3, true, Duration::from_secs(90)));
    assert_eq!((a.place.line, a.count_place.as_ref().unwrap().line, b.place.line), (5, 8, 9));
    assert_eq!((b.restarts, arguments(server(&reading, "b")).len()), (false, 0));
    assert_eq!(
        a.instances[2].containers[0].start.invocations[0].environment["HOSTNAME"].text,
        "a-3"
    );
}

#[test]
fn an_override_file_is_laid_over_the_main_one() {
    let main = "
services:
  a:
    image: store
    command: [store, old]
    environment: [KEPT=1, CHANGED=1, DROPPED=1]
    ports: ['1:1']
    volumes: ['./old.conf:/store.conf:ro', 'data:/data']
  b: {image: store, ports: ['1:1']}
  c: {image: store}";
    let over = "
services:
  a:
    command: [store, new]
    environment: {CHANGED: 2, DROPPED: !reset null}
    ports: ['2:2']
    volumes: [{type: bind, source: ./new.conf, target: /store.conf}]
  b: {ports: !override ['2:2']}
  c: !reset null";
    let folder = Folder::new(&[
        ("compose.yaml", main),
        ("compose.override.yaml", over),
        ("new.conf", "new"),
    ]);
    for names in [&["compose.yaml"][..], &["compose.override.yaml", "compose.yaml"]] {
        let reading = folder.read(names, &[]).unwrap();
        let a = server(&reading, "a");
        assert_eq!(arguments(a), ["store", "new"]);
        assert_eq!(
            ["KEPT", "CHANGED", "DROPPED"].map(|name| variable(a, name)),
            ["1", "2", "unset"]
        );
        assert_eq!(contents(a, "/store.conf"), "new");
        assert_eq!(
            mounts(container(&reading, "a")),
            [("/data", Lasting, false), ("/store.conf", Lasting, false)]
        );
        let ports: Vec<_> =
            reading.workloads.iter().map(|w| &w.instances[0].published_ports[..]).collect();
        assert_eq!(ports, [&[(1, 1), (2, 2)][..], &[(2, 2)]]);
        assert!(grave_remarks(&reading).is_empty());
    }
    let alone = folder.read(&["compose.override.yaml"], &[]).err().unwrap();
    assert!(alone.message.contains("give that one too"));
}

#[test]
fn files_in_different_folders_are_projects_of_their_own() {
    let (whole, change) = ("services:\n  a:\n    image: store", "services:\n  a:\n    scale: 2");
    let folder = Folder::new(&[
        ("one/a.yml", whole),
        ("one/b.yml", whole),
        ("two/a.yml", whole),
        ("three/a.yml", change),
    ]);
    let read = |names: &[&str]| {
        let reading = folder.read(names, &[]).unwrap();
        let counts: Vec<_> = reading.workloads.iter().map(|workload| workload.count).collect();
        (counts, grave_remarks(&reading).len())
    };
    assert_eq!(read(&["one/a.yml", "two/a.yml"]), (vec![1, 1], 0));
    assert_eq!(read(&["one/a.yml", "three/a.yml"]), (vec![2], 0));
    assert_eq!(read(&["one/a.yml", "one/b.yml"]), (vec![1], 1));
}

#[test]
fn extended_and_included_files_keep_their_own_folders() {
    let main = "
include: [more/compose.yaml]
services:
  a:
    extends: {file: base/common.yaml, service: common}
    environment: {B: own}
  b: {extends: a, command: store b}";
    let reading = project(&[
        ("compose.yaml", main),
        (
            "base/common.yaml",
            "services:\n  common:\n    image: store\n    environment: [A=base, B=base]\n    volumes: [./f:/f]",
        ),
        ("base/f", "beside the base"),
        ("more/compose.yaml", "services:\n  c:\n    image: store\n    command: store $X $Y"),
        ("more/.env", "X=inner\nY=inner"),
        (".env", "Y=outer"),
    ]);
    let b = server(&reading, "b");
    assert_eq!(
        (variable(b, "A"), variable(b, "B"), &*contents(b, "/f")),
        ("base", "own", "beside the base")
    );
    assert_eq!(arguments(server(&reading, "c")), ["store", "inner", "outer"]);
    assert_eq!(reading.workloads.len(), 3);
}

#[test]
fn a_profile_must_be_switched_on() {
    let file = "services:\n  a: {image: store}\n  b: {image: store, profiles: [ha]}\n  c: {image: ui, profiles: [ui]}";
    let folder = Folder::new(&[("compose.yaml", file)]);
    let read = |variables: &[(&str, &str)]| {
        let reading = folder.read(&["compose.yaml"], variables).unwrap();
        (reading.workloads.len(), grave_remarks(&reading).len())
    };
    assert_eq!(read(&[]), (1, 1));
    assert_eq!(
        ["", "ha", "*"].map(|on| read(&[("COMPOSE_PROFILES", on)])),
        [(1, 0), (2, 0), (3, 0)]
    );
}

#[test]
fn mounts_bring_their_files_and_say_how_long_they_last() {
    let file = "
services:
  a:
    image: store
    volumes:
      - ./one.conf:/etc/store/deep/b.conf
      - $PWD/conf:/etc/store/:ro,z
      - ./absent:/absent
      - data:/data
      - 'C:\\conf:/windows'
    tmpfs: /run:size=1m
    configs: [{source: inline, target: /inline.conf}]
    secrets: [known, outside]
configs:
  inline:
    content: |

      size ${SIZE:-1}
secrets:
  known: {file: ./one.conf}
  outside: {external: true}";
    let reading = project(&[
        ("compose.yaml", file),
        ("conf/a.conf", "#\r\na"),
        ("conf/deep/b.conf", "b"),
        ("conf/dump", "\0"),
        ("one.conf", "one"),
    ]);
    let a = server(&reading, "a");
    assert_eq!(lines(a, "/etc/store/a.conf"), [(1, "#"), (2, "a")]);
    assert_eq!(lines(a, "/inline.conf"), [(17, ""), (18, "size 1")]);
    let paths = ["/etc/store/deep/b.conf", "/run/secrets/known", "/run/secrets/outside"];
    assert_eq!(paths.map(|path| contents(a, path)), ["one", "one", "${secret/outside}"]);
    assert!(a.disk.read("/etc/store/dump").is_none());
    let expected = [
        ("/absent", Lasting, true),
        ("/data", Lasting, false),
        ("/etc/store", ReadOnly, false),
        ("/etc/store/deep/b.conf", Lasting, false),
        ("/run", Container, false),
        ("/run/secrets/known", ReadOnly, false),
        ("/run/secrets/outside", ReadOnly, true),
        ("/windows", Lasting, true),
    ];
    assert_eq!(mounts(container(&reading, "a")), expected);
}

#[test]
fn a_service_finds_what_one_that_it_waits_for_has_written() {
    let file = "
services:
  a: {image: store, volumes: ['conf:/etc/store'], depends_on: [prepare]}
  prepare: {image: tools, volumes: ['conf:/out'], command: sh -c 'echo size 1 > /out/a.conf'}";
    assert_eq!(contents(server(&piped(file).unwrap(), "a"), "/etc/store/a.conf"), "size 1");
}

#[test]
fn every_name_of_a_service_is_an_address() {
    let file = "
services:
  a:
    image: store
    hostname: First
    container_name: box
    ports: ['127.0.0.1:7000:70/tcp', '80', '90:90/udp', '10-11:20-21', {published: 5, target: 6}]
    networks: {back: {aliases: [db], ipv4_address: 192.0.2.1}}
  b: {image: store, network_mode: 'service:a'}
  c: {image: store, links: ['a:linked'], extra_hosts: ['fixed:192.0.2.1'], network_mode: host}
  d: {image: store, scale: 2, ports: ['30-39:3']}";
    let reading = project(&[("compose.yaml", file)]);
    let [a, b, c] = ["a", "b", "c"].map(|name| &workload(&reading, name).instances[0]);
    for name in ["a", "first", "box", "db", "192.0.2.1", "linked", "fixed", "shop-a-1"] {
        let has = [a, b, c].map(|instance| instance.addresses.iter().any(|own| own == name));
        assert_eq!(has, [true, true, false], "{name}");
    }
    assert_eq!(a.published_ports, [(7000, 70), (10, 20), (11, 21), (5, 6)]);
    assert_eq!(workload(&reading, "d").instances[1].published_ports, [(31, 3)]);
    assert_eq!((a.has_host_network, c.has_host_network), (false, true));
    assert_eq!(variable(server(&reading, "b"), "HOSTNAME"), "First");
}

#[test]
fn version_1_has_its_services_at_the_top() {
    let reading =
        piped("a:\n  image: store\nb:\n  image: store\n  links:\n  - a:main\n  net: host").unwrap();
    assert!(workload(&reading, "a").instances[0].addresses.contains(&"main".to_owned()));
    assert!(workload(&reading, "b").instances[0].has_host_network);
}

#[test]
fn a_swarm_places_services() {
    let file = "
services:
  a:
    image: store
    pre_stop: [{command: hand-over now}]
    deploy:
      replicas: ${COUNT}
      placement:
        max_replicas_per_node: 1
        constraints: [node.hostname == one, node.labels.zone==east]";
    let reading = piped(file).unwrap();
    let a = workload(&reading, "a");
    assert_eq!(
        (a.over_hosts, a.host.as_deref(), a.zone.as_deref()),
        (Spread::Required, Some("one"), Some("east"))
    );
    assert_eq!(
        arguments(&container(&reading, "a").before_stop.invocations[0]),
        ["hand-over", "now"]
    );
    assert!(grave_remarks(&reading)[0].contains("--var COUNT=NUMBER"));
}

#[test]
fn a_single_dollar_sign_is_not_the_containers() {
    let remarks = |dollars: &str| {
        let service =
            format!("image: store, environment: [SIZE=1], command: sh -c 'store {dollars}SIZE'");
        grave_remarks(&piped(&format!("services:\n  a: {{{service}}}")).unwrap()).join("")
    };
    assert!(remarks("$").contains("Write $$SIZE"));
    assert_eq!(remarks("$$"), "");
}

#[test]
fn names_in_double_braces_are_variables_too() {
    let file =
        "services:\n  a:\n    image: store\n    scale: {{ count }}\n    command: store {{size}}";
    let folder = Folder::new(&[("compose.yaml.j2", file)]);
    let reading = folder.read(&["compose.yaml.j2"], &[("count", "3")]).unwrap();
    assert_eq!(reading.workloads[0].count, 3);
    assert_eq!(arguments(server(&reading, "a")), ["store", "${size}"]);
}
