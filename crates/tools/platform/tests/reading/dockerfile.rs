//! Services that are built.

use crate::*;

fn built(dockerfile: &str, service: &str) -> Reading {
    project(&[
        ("compose.yaml", &format!("services:\n  a: {{{service}}}\n  b: {{image: 'mine:latest'}}")),
        ("Dockerfile", dockerfile),
        ("a.conf", "size 1\nname NAME\n"),
        ("conf/b.conf", "b"),
        ("start.sh", "#!/bin/sh\nsed -i \"s/NAME/$NAME/\" /etc/a.conf\nexec \"$@\""),
    ])
}

#[test]
fn the_instructions_make_the_image() {
    let dockerfile = r#"
ARG VERSION=6
FROM --platform=linux/amd64 store:${VERSION}
ARG SIZE=2
ENV NAME=old \
    # A comment does not end an instruction.
    QUOTED="a b" PLAIN='$SIZE'
ENV REST all of $QUOTED
WORKDIR /srv
COPY a.conf /etc
ADD --chown=1:1 conf more
COPY *.sh ./
RUN echo "limit $SIZE" >> /etc/a.conf
VOLUME ["/data"]
ENTRYPOINT ["./start.sh"]
CMD ["store", "/etc/a.conf"]"#;
    let reading =
        built(dockerfile, "build: {args: {VERSION: 7}}, image: mine, environment: [NAME=new]");
    let a = server(&reading, "a");
    assert_eq!(container(&reading, "a").image.tag.as_deref(), Some("7"));
    assert_eq!((arguments(a), &*a.directory), (vec!["store", "/etc/a.conf"], "/srv"));
    assert_eq!(lines(a, "/etc/a.conf")[2], (13, "limit 2"));
    assert_eq!(contents(a, "/etc/a.conf"), "size 1\nname new\nlimit 2");
    assert_eq!(contents(a, "/srv/more/b.conf"), "b");
    assert_eq!(
        ["REST", "PLAIN", "SIZE"].map(|name| variable(a, name)),
        ["all of a b", "$SIZE", "unset"]
    );
    assert_eq!(mounts(container(&reading, "a")), [("/data", Storage::Lasting, false)]);
    assert_eq!(contents(server(&reading, "b"), "/etc/a.conf"), "size 1\nname old\nlimit 2");
}

#[test]
fn stages_build_on_and_copy_from_one_another() {
    let dockerfile = "\
FROM tools AS Maker
ARG SIZE=3
COPY <<EOF /made/a.conf
size $SIZE
EOF
RUN <<END
echo more >> /made/a.conf
END
FROM store AS base
COPY --from=maker /made /etc/store
CMD store base
FROM base
ENTRYPOINT [\"store\"]";
    let last = built(dockerfile, "build: .");
    assert_eq!(lines(server(&last, "a"), "/etc/store/a.conf"), [(4, "size 3"), (7, "more")]);
    assert_eq!(arguments(server(&last, "a")), ["store"]);
    assert_eq!(container(&last, "a").image.repository, "store");
    let base = built(dockerfile, "build: {context: ., target: base}");
    assert_eq!(arguments(server(&base, "a")), ["store", "base"]);
    assert!(!container(&base, "a").has_own_entrypoint);
}

#[test]
fn a_service_overrides_its_image() {
    let dockerfile = "FROM store\nCOPY a.conf /conf/\nENTRYPOINT [\"store\"]\nCMD [\"old\"]";
    assert_eq!(
        arguments(server(&built(dockerfile, "build: ., command: new"), "a")),
        ["store", "new"]
    );
    let reading = built(dockerfile, "build: ., entrypoint: other, volumes: ['./conf:/conf']");
    assert_eq!(arguments(server(&reading, "a")), ["other"]);
    assert_eq!(server(&reading, "a").disk.paths().collect::<Vec<_>>(), ["/conf/b.conf"]);
}

#[test]
fn what_is_absent_is_not_taken_for_empty() {
    let reading = built("FROM store\nCOPY absent.conf /etc/", "build: .");
    assert_eq!(server(&reading, "a").disk.read("/etc/absent.conf").unwrap().gaps[0].line, 2);
    let reading = built("", "build: 'https://user:hunter2@example.com/a.git'");
    let remarks = grave_remarks(&reading).join("");
    assert!(remarks.contains("Dockerfile cannot be read") && !remarks.contains("hunter2"));
}
