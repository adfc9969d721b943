use crate::{Folder, assert_key, assert_mentions, notes};

fn refusal(folder: &Folder) -> String {
    folder.read(&["main"], None).unwrap_err().to_string()
}

#[test]
fn an_include_is_read_in_place() {
    let folder = Folder::new()
        .with("main", "repl-timeout 1\ninclude common\nmin-replicas-to-write 3")
        .with("common", "repl-timeout 2\nmin-replicas-to-write 4");
    let deployment = folder.read(&["common", "main", "main"], None).unwrap();
    assert_key(&deployment, "standby.link_timeout", r#""2s""#);
    assert_key(&deployment, "write_guard.min_replicas", "3");
    assert_eq!(deployment.nodes.iter().filter(|node| node.file.is_some()).count(), 1);
    assert_mentions(&notes(&deployment), "read common instead");
}

#[test]
fn dir_moves_relative_includes() {
    let folder =
        Folder::new().with("common", "repl-timeout 1").with("data/common", "repl-timeout 2");
    let main = format!("dir '{}'\ninclude common", folder.0.path().join("data").display());
    let deployment = folder.with("main", main).read(&["main"], None).unwrap();
    assert_key(&deployment, "standby.link_timeout", r#""2s""#);
}

#[test]
fn wildcards_are_sorted_and_may_match_nothing() {
    let folder = Folder::new()
        .with("main", "include /no/such/conf.d/*.conf\ninclude none/*.conf")
        .with("conf.d/b.conf", "repl-timeout 2")
        .with("conf.d/a.conf", "repl-timeout 1")
        .with("conf.d/.hidden.conf", "cluster-enabled yes");
    assert_key(&folder.read(&["main"], None).unwrap(), "standby.link_timeout", r#""2s""#);
}

#[test]
fn bad_includes_are_refused() {
    let main = |text| Folder::new().with("main", text);
    assert_mentions(
        &refusal(&main("include gone")),
        "`include gone`: the included file is missing",
    );
    assert_mentions(&refusal(&main("include /no/such/main")), "is missing");
    assert_mentions(&refusal(&main("include b").with("b", "include main")), "cycle");
    assert_mentions(&refusal(&main("include sub").with("sub/a", "")), "regular files only");
    assert_mentions(&refusal(&main("include a*/b*/c*")), "over the limit");
}

#[test]
fn includes_are_limited_in_depth_and_number() {
    let chain = |length: usize, width: usize| {
        let start = Folder::new().with("main", "include 0").with(&length.to_string(), "");
        (0..length).fold(start, |folder, level| {
            folder.with(&level.to_string(), format!("include {}\n", level + 1).repeat(width))
        })
    };
    assert!(chain(15, 1).read(&["main"], None).is_ok());
    assert_mentions(&refusal(&chain(16, 1)), "nested 16 deep");
    assert_mentions(&refusal(&chain(10, 10)), "256 includes");
}

#[cfg(unix)]
#[test]
fn an_included_pipe_is_not_opened() {
    let folder = Folder::new().with("main", "include pipe");
    let made = std::process::Command::new("mkfifo").arg(folder.0.path().join("pipe")).status();
    assert!(made.unwrap().success());
    assert_mentions(&refusal(&folder), "regular files only");
}

#[test]
fn after_an_include_each_save_line_replaces_the_last() {
    let rules = |text| {
        let folder = Folder::new().with("r.conf", text).with("more.inc", "hz 10");
        folder.read(&["r.conf"], None).unwrap().nodes[0].save.value.len()
    };
    assert_eq!(rules("save 60 10000\nsave 900 1\ninclude more.inc"), 2);
    assert_eq!(rules("save 5 5\ninclude more.inc\nsave 60 10000\nsave 900 1"), 1);
}

#[test]
fn an_include_is_looked_for_up_to_the_folder_that_holds_all_files() {
    let folder = Folder::new()
        .with("a/main", "include common")
        .with("b/other", crate::MONITOR)
        .with("common", "repl-timeout 2");
    let deployment = folder.read(&["a/main", "b/other"], None).unwrap();
    assert_key(&deployment, "standby.link_timeout", r#""2s""#);
    assert_mentions(&folder.read(&["a/main"], None).unwrap_err().to_string(), "is missing");
}
