//! The commands that turn charts and kustomizations into manifests.

use std::path::Path;

use crate::error::Error;
use crate::form::Form;
use crate::host::read_text;

/// The error for a file of a form that must be rendered first.
pub(crate) fn advice(form: Form, path: &Path) -> Error {
    let is_piped = path == Path::new("-");
    let (what, command) = match form {
        Form::Kustomization => {
            let folder = path.parent().filter(|_| !is_piped).map_or("FOLDER".to_owned(), argument);
            ("a kustomization", format!("kubectl kustomize {folder}"))
        }
        Form::HelmValues => {
            let file = if is_piped { "values.yaml".to_owned() } else { argument(path) };
            ("a Helm chart's values", format!("{} -f {file}", helm(path, 1)))
        }
        Form::Chart => ("a Helm chart", helm(path, 1)),
        _ => ("a Helm template", helm(path, 4)),
    };
    let mut message =
        format!("this is {what}, not manifests; render them first: {command} | failsim audit -");
    if command.starts_with(UNKNOWN_CHART) {
        message += "\nNAME is the name of your release, and CHART the chart that it installs.";
    }
    Error::of_file(path, message)
}

const UNKNOWN_CHART: &str = "helm template NAME CHART";

/// The command for the chart that is at most `levels` folders above a file.
fn helm(path: &Path, levels: usize) -> String {
    let mut folders = path.ancestors().skip(1).take(levels).filter(|_| path != Path::new("-"));
    let with_chart =
        |folder: &Path| Some((folder.to_owned(), read_text(&folder.join("Chart.yaml"))?));
    let Some((folder, chart)) = folders.find_map(with_chart) else {
        return UNKNOWN_CHART.to_owned();
    };
    let needs_others = chart.lines().any(|line| line.trim_end() == "dependencies:");
    let has_others = folder.join("charts").read_dir().is_ok_and(|mut all| all.next().is_some());
    let folder = argument(&folder);
    // `helm template` can fetch them too, but then writes its progress among the manifests.
    let fetch =
        (needs_others && !has_others).then(|| format!("helm dependency update {folder} && "));
    format!("{}helm template release {folder}", fetch.unwrap_or_default())
}

/// A path as a word for a shell, which no program takes for a flag or a repository.
fn argument(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = match &*text {
        "" => ".".to_owned(),
        _ if path.is_absolute() || text.starts_with('.') => text.into_owned(),
        _ => format!("./{text}"),
    };
    shlex::try_quote(&text).map_or_else(|_| "PATH".to_owned(), Into::into)
}
