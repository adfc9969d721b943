//! Finds the config files of the containers that run HAProxy.

use failsim_platform::Workload;
use failsim_shell::Text;
use failsim_system::{Note, Severity};

use super::process::{self, Process};

/// Where the official image, HAProxy Technologies' and Bitnami's look.
const USUAL_PATHS: [&str; 3] = [
    "/usr/local/etc/haproxy/haproxy.cfg",
    "/etc/haproxy/haproxy.cfg",
    "/bitnami/haproxy/conf/haproxy.cfg",
];

/// The configuration of each HAProxy, once. `spares` stand in for any that is not in its container.
pub(super) fn configs(workloads: &[Workload], spares: &[Text], notes: &mut Vec<Note>) -> Vec<Text> {
    let mut configs = Vec::new();
    for (process, texts) in process::find(workloads, |process| Some((process, files(&process)?))) {
        let lines: Vec<_> = texts.iter().flat_map(|text| &text.lines).cloned().collect();
        for place in texts.iter().flat_map(|text| &text.gaps) {
            let message = "what this does to HAProxy's file is not known, so its checks may differ from what was read";
            notes.push(Note::at(Some(place), Severity::Unjudged, message));
        }
        let config = Text { lines, ..Text::default() };
        if config.lines.is_empty() && spares.is_empty() {
            let message = "nothing here mounts or writes its haproxy.cfg, so its checks were not read. Name a copy of it too";
            notes.push(Note::unjudged(&process.line(), message));
        } else if !config.lines.is_empty() && !configs.contains(&config) {
            configs.push(config);
        }
    }
    if configs.is_empty() { spares.to_vec() } else { configs }
}

/// The files that a process reads, if it is HAProxy.
fn files<'a>(process: &Process<'a>) -> Option<Vec<&'a Text>> {
    let is_image = process.container.image.name().starts_with("haproxy")
        && !process.container.image.name().contains("exporter");
    let is_the_images = is_image && (process.is_the_images() || process.is_opaque());
    let arguments = process
        .arguments_of(&["haproxy"])
        .or(is_the_images.then_some(&process.invocation.arguments))?;
    let named = arguments.windows(2).filter(|pair| pair[0].text == "-f");
    let named: Vec<_> = named.map(|pair| process.files(&pair[1].text, &[".cfg"])).collect();
    let mut usual = USUAL_PATHS.iter().map(|path| process.files(path, &[]));
    Some(if named.is_empty() {
        usual.find(|it| !it.is_empty()).unwrap_or_default()
    } else {
        named.concat()
    })
}
