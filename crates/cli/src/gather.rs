//! Sorts what the user named into the sources that a system reads.

mod profiles;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use failsim_platform::{
    Form, Image, Reading, Role, Values, Variables, form_of, is_jinja, listed_manifests,
};
use failsim_report::printable;
use failsim_system::{InputFile, Note, Severity, Sources, System, system_of_text, systems};

use crate::error::Error;
use crate::file::has_extension;
use crate::secrets::may_be_address;
use crate::{folder, input, output};

/// The system whose running cluster an argument names, if it is a URL.
pub(crate) fn system_at(argument: &Path) -> Result<Option<&'static dyn System>, Error> {
    let text = argument.to_string_lossy();
    let scheme = match text.split_once("://") {
        Some((scheme, _)) => scheme,
        // As a missing file it would be quoted, with any password.
        None if may_be_address(&text) && !argument.exists() => "",
        None => return Ok(None),
    };
    let schemes = |system: &&dyn System| system.info().url_schemes;
    let scheme = scheme.to_lowercase();
    let found = systems().into_iter().find(|system| schemes(system).contains(&scheme.as_str()));
    found.map(Some).ok_or_else(|| {
        let known: Vec<_> = systems().iter().flat_map(schemes).copied().collect();
        let known = known.join(", ");
        Error::Input(format!(
            "this is no file, and an address must be a URL with one of these schemes: {known}"
        ))
    })
}

/// Reads each file once, and opens the folders. It opens no connection.
pub(crate) fn gather(arguments: &[PathBuf], variables: Variables) -> Result<Sources, Error> {
    let mut sources = Sources { variables, ..Sources::default() };
    for argument in arguments {
        if system_at(argument)?.is_some() {
            sources.addresses.push(argument.to_string_lossy().into());
        } else if argument.is_dir() {
            let paths = folder::deployment_files(argument)?;
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            let listed = printable(&names.join(", "));
            sources.notes.push(Note::general(format!("read from the folder: {listed}")));
            sources
                .files
                .extend(paths.iter().map(|path| input::read(path)).collect::<Result<Vec<_>, _>>()?);
        } else {
            sources.files.push(input::read(argument)?);
        }
    }
    let mut forms = forms_of(&sources.files);
    let manifests = open_kustomizations(&mut sources.files, &forms)?;
    forms.extend(forms_of(&manifests));
    sources.files.extend(manifests);
    let role_files = note_roles(&mut sources);
    note_unused_variables(&sources, &role_files);
    take_named_variables(&mut sources, &forms);
    read_containers(sources, &forms)
}

/// The form of each file that has one.
type Forms = BTreeMap<PathBuf, Form>;

fn forms_of(files: &[InputFile]) -> Forms {
    let entry = |file: &InputFile| Some((file.path.clone(), form_of(&file.path, &file.text())?));
    files.iter().filter_map(entry).collect()
}

/// Takes out each kustomization that only lists manifests, and gives those that were not named.
fn open_kustomizations(files: &mut Vec<InputFile>, forms: &Forms) -> Result<Vec<InputFile>, Error> {
    let mut listed = Vec::new();
    files.retain(|file| {
        let is_one = forms.get(&file.path) == Some(&Form::Kustomization);
        let paths = is_one.then(|| listed_manifests(&file.path, &file.text())).flatten();
        paths.map(|paths| listed.extend(paths)).is_none()
    });
    listed.retain(|path| files.iter().all(|file| file.path != *path));
    listed.iter().map(|path| input::read(path)).collect()
}

/// A slip in a name would leave the variable's default in force.
fn note_unused_variables(Sources { files, variables, .. }: &Sources, more: &[InputFile]) {
    let is_used = |name: &str| {
        let root = name.split('.').next().unwrap_or(name);
        name.starts_with("COMPOSE_") || files.iter().chain(more).any(|it| it.text().contains(root))
    };
    for name in variables.keys().filter(|name| !is_used(name) && !may_be_address(name)) {
        output::note(&format!("--var {name}: none of the named files has it; check its spelling"));
    }
}

/// A YAML file that is named beside Jinja templates holds their variables. A later one counts first.
/// Salt's files make up `pillar`.
fn take_named_variables(Sources { files, values, notes, .. }: &mut Sources, forms: &Forms) {
    let is_yaml =
        |file: &InputFile| ["yml", "yaml", "sls"].iter().any(|it| has_extension(&file.path, it));
    let mut pillars = Vec::new();
    let has_templates = files.iter().any(|it| !is_yaml(it) && is_jinja(&it.path, &it.text()));
    files.retain(|file| {
        let is_theirs = has_templates
            && is_yaml(file)
            && forms.get(&file.path).is_none_or(|&it| it == Form::HelmValues);
        let found = is_theirs.then(|| Values::read(&file.path, &file.text())).flatten();
        let all = if has_extension(&file.path, "sls") { &mut pillars } else { &mut *values };
        // A system's own file may be YAML too, and only that system can tell which it is.
        found.map(|found| all.push(found)).is_none()
            || system_of_text(&file.path, &file.text()).is_some()
    });
    if !pillars.is_empty() {
        values.push(Values::pillar(pillars));
        let message = "the named .sls files are taken for the whole pillar; name any other that \
                       the templates use";
        notes.push(Note::new(Severity::Warning, message));
    }
}

/// Warns of the files of Ansible that give values to the templates, and returns them.
fn note_roles(Sources { files, notes, .. }: &mut Sources) -> Vec<InputFile> {
    let templates = files.iter().filter(|file| is_jinja(&file.path, &file.text()));
    let roles: Vec<_> = templates.map(|file| Role::of(&file.path)).collect();
    let used: BTreeSet<_> = roles.iter().flat_map(|role| &role.files).collect();
    let tests: BTreeSet<_> = roles.iter().flat_map(Role::test_files).collect();
    let unread: BTreeSet<_> = roles.iter().flat_map(|role| &role.unread).collect();
    for (paths, before, after) in [
        (
            &used,
            "the templates take their values from",
            "give --var for any that is overridden elsewhere",
        ),
        (
            &tests,
            "what nothing else gives is taken from the role's tests:",
            "give yours with --var",
        ),
        (
            &unread,
            "values may also come from what cannot be read here:",
            "give any that matters with --var",
        ),
    ] {
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        if !names.is_empty() {
            let message = format!("{before} {}; {after}", names.join(", "));
            notes.push(Note::new(Severity::Warning, printable(&message)));
        }
    }
    used.union(&tests).filter_map(|path| input::read(path).ok()).collect()
}

/// Replaces the Compose files and manifests by what they start.
fn read_containers(mut sources: Sources, forms: &Forms) -> Result<Sources, Error> {
    let has_form = |file: &mut InputFile| forms.contains_key(&file.path);
    let files: Vec<_> = sources.files.extract_if(.., has_form).collect();
    for template in files.iter().filter(|file| is_jinja(&file.path, &file.text())) {
        let mut found = Role::of(&template.path).scalars(&sources.values);
        found.append(&mut sources.variables);
        sources.variables = found;
    }
    let texts: Vec<_> =
        files.iter().map(|file| (file.name(), file.text(), forms[&file.path])).collect();
    let texts: Vec<_> =
        texts.iter().map(|(name, text, form)| (Path::new(name), &**text, *form)).collect();
    let sources = profiles::choose(&texts, sources, |sources| start(&texts, sources))?;
    let is_empty = sources.workloads.is_empty() && sources.resources.is_empty();
    match texts.first().filter(|_| is_empty) {
        Some((file, ..)) => Err(Error::Input(format!(
            "{} starts no container; give the files that do",
            file.display()
        ))),
        None => Ok(sources),
    }
}

/// Adds what these Compose files and manifests start.
fn start(texts: &[(&Path, &str, Form)], sources: Sources) -> Result<Sources, Error> {
    let is_home_made = |image: &Image| systems().iter().any(|system| system.suspects(image));
    let Reading { workloads, chores, resources, remarks } =
        failsim_platform::read(texts, &sources.variables, is_home_made).map_err(|error| {
            Error::Input(Vec::from_iter(error.to_string().lines().map(printable)).join(
                "
",
            ))
        })?;
    // Helm says which template each object came from.
    let is_chart = texts.iter().any(|(_, text, _)| text.contains("# Source: "));
    Ok(Sources { workloads, chores, resources, remarks, is_chart, ..sources })
}
