//! Stands in for Compose. It declares a case's servers as services, with flags alone for the nodes,
//! and reads the plan's words for them back as edits.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::case::{Kind, Placement};

pub(super) const FILE: &str = "compose.yaml";
/// The line of a `.flags` file that puts its node's data in memory.
pub(super) const NO_VOLUME: &str = "#tmpfs";

/// Writes the Compose file for the servers, from their files in `folder` as those now are.
pub(super) fn declare<'a>(folder: &Path, placements: impl Iterator<Item = &'a Placement>) {
    let (mut text, mut volumes) = ("services:\n".to_owned(), "volumes:\n".to_owned());
    for Placement { kind, host, file } in placements {
        let name = service_of(file);
        let mut service = json!({ "image": "redis:7", "restart": "always" });
        if *kind == Kind::Sentinel {
            service["command"] = "redis-sentinel /conf/sentinel.conf".into();
            service["volumes"] = json!([format!("./{file}:/conf/sentinel.conf")]);
        } else {
            let lines = fs::read_to_string(folder.join(file)).unwrap();
            let flags = lines.lines().filter(|&line| line != NO_VOLUME);
            let flags: String = flags.map(|line| format!(" --{line}")).collect();
            service["command"] = format!("redis-server{flags}").into();
            service["networks"] =
                json!({ "default": { "ipv4_address": format!("192.0.2.{host}") } });
            if lines.contains(NO_VOLUME) {
                service["tmpfs"] = "/data".into();
            } else {
                service["volumes"] = json!([format!("{name}:/data")]);
            }
            volumes += &format!("  {name}:\n");
        }
        text += &format!("  {name}: {service}\n");
    }
    fs::write(folder.join(FILE), text + &volumes).unwrap();
}

fn service_of(file: &str) -> &str {
    file.split_once('.').unwrap().0
}

/// Rewrites a plan so that it speaks of the files that the services were declared from.
pub(super) fn in_terms_of_files(
    plan: &mut Value,
    placements: &[Placement],
    files: &BTreeMap<String, String>,
) {
    // Each service takes one line, from the second on.
    let mut text = plan.to_string();
    for (number, Placement { file, .. }) in (2..).zip(placements) {
        if let Some(own) = files[file].lines().position(|line| line.starts_with("requirepass")) {
            text = text.replace(&format!("{FILE}:{number}>"), &format!("{file}:{}>", own + 1));
        }
    }
    *plan = text.parse().unwrap();
    let file_of = |name: &Value| {
        let is_meant = |one: &&Placement| name.as_str().unwrap().contains(service_of(&one.file));
        Value::from(&*placements.iter().find(is_meant).expect("a service").file)
    };
    for step in plan["steps"].as_array_mut().unwrap() {
        for process in step["processes"].as_array_mut().unwrap() {
            process["file"] = file_of(&process["file"]);
        }
    }
    let (mut edits, mut delay) = (Vec::new(), None);
    for entry in plan["files"].as_array().unwrap() {
        let (file, edit) = (file_of(&entry["file"]), &entry["edit"]);
        let (text, line) = (edit["instruction"].as_str().unwrap_or_default(), &edit["lines"][0]);
        let edit = match line.as_str().unwrap_or_default() {
            _ if text.is_empty() => edit.clone(),
            _ if text.starts_with("mount a named volume") => json!({ "remove": NO_VOLUME }),
            flag if flag.starts_with("--") => json!({ "set": flag[2..] }),
            quorum if text.starts_with("make this the quorum") => {
                json!({ "set": format!("sentinel monitor shop 192.0.2.1 6379 {quorum}") })
            }
            wait if wait.starts_with("sh -c 'sleep ") => {
                delay = wait.split(' ').nth(3).unwrap().parse::<u64>().ok();
                continue;
            }
            _ => panic!("nobody knows how to {text}"),
        };
        edits.push(json!({ "file": file, "edit": edit }));
    }
    plan["files"] = edits.into();
    plan["start_delay"] = delay.into();
}
