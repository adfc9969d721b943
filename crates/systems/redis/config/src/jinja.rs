//! Renders a Jinja template, and sets aside the lines of which too little is known.

use std::collections::{BTreeMap, BTreeSet};

use failsim_platform::{Rendered, Role, lines_open_to_unread_files, render_jinja};
use failsim_shell::{Line, Text};
use failsim_system::{InputFile, Note, Severity, SourceLine, Sources};

use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::printable::{printable, printable_path};
use crate::{node_file, template, words};

/// Where the settings that a template writes come from.
#[derive(Default)]
pub(crate) struct Origins {
    /// The numbers of its lines that take a default.
    pub(crate) defaults: BTreeSet<usize>,
    /// By line, the tag that wrote each placeholder.
    tags: BTreeMap<usize, BTreeMap<String, String>>,
}

impl Origins {
    /// Shows each placeholder that is safe to quote as the template has it.
    pub(crate) fn restore(&self, line: &mut SourceLine) {
        for (placeholder, tag) in self.tags.get(&line.number).into_iter().flatten() {
            line.text = line.text.replace(placeholder, &printable(tag));
        }
    }
}

/// Names the files that disagree on a variable, if that is why it has no value.
pub(crate) fn explain(error: Error, sources: &Sources) -> Error {
    let Error::Line { line, cause: FileError::Template(name) } = &error else { return error };
    let file = sources.files.iter().find(|file| printable(&file.name()) == line.file);
    let role = file.map(|file| Role::of(&file.path)).unwrap_or_default();
    let Some(files) = role.dispute(name) else { return error };
    let files = files.iter().map(|path| printable_path(path)).collect();
    FileError::Disputed { name: name.clone(), files }.at(line)
}

/// The settings that a template writes.
pub(crate) fn render(
    file: &InputFile,
    sources: &Sources,
    notes: &mut Vec<Note>,
) -> Result<(Text, Origins), Error> {
    let name = printable(&file.name());
    let rendered = render_jinja(&file.path, &file.text(), &sources.variables, &sources.values)
        .map_err(|error| {
            let place = format!("{name}:{}", error.line.unwrap_or(1));
            FileError::Jinja(printable(&error.message)).in_file(&place)
        })?;
    let defaults =
        rendered.iter().filter(|it| it.has_default).map(|it| it.line.place.line).collect();
    let tagged = rendered.iter().filter(|it| !it.tags.is_empty());
    let tags = tagged.map(|it| (it.line.place.line, it.tags.clone())).collect();
    // The refusal of the first line that is set aside, and of the first Sentinel option that is.
    let (mut text, mut first, mut first_option) = (Text::default(), None, None);
    for Rendered { mut line, padded, .. } in rendered {
        if line.text.trim().starts_with('#') {
            continue;
        }
        line.place.file = file.name().into();
        // Nothing else of the line is quoted, since it is not known which words are secrets.
        let about = |word: Option<&String>| {
            let variable = word.and_then(|word| template::variable(word));
            let text = variable.map_or("…".to_owned(), |name| format!("{{{{ {name} }}}}"));
            SourceLine { file: name.clone(), number: line.place.line, text }
        };
        if has_wrong_arguments(&line.text) && !has_wrong_arguments(&with_port(&padded)) {
            let empty = placeholders(&padded).into_iter().find(|it| !line.text.contains(it));
            if let Some(variable) = empty.as_deref().and_then(template::variable) {
                let message = format!(
                    "`{variable}` is empty, so the server would not start; it is taken to be set \
                     elsewhere. Give it with --var"
                );
                notes.push(Note::unjudged(&about(empty.as_ref()), message));
                line.text = padded;
            }
        }
        line.text = with_port(&line.text);

        let (words, open) = (words::split(&line.text).words, placeholders(&line.text));
        let is_option = words.first().is_some_and(|word| word == "sentinel");
        let is_nameless = words.iter().take(1 + usize::from(is_option)).any(|it| it.contains("{{"));
        let is_misfit = (!open.is_empty() || !line.is_certain) && has_wrong_arguments(&line.text);
        if !is_nameless && !is_misfit {
            text.lines.push(line);
            continue;
        }
        let source = about(open.first());
        let refusal = || Some(template::refusal(open.first()?)?.at(&source));
        if let Some(refusal) = refusal().filter(|_| line.is_certain && !is_nameless) {
            return Err(refusal);
        }
        first = first.or_else(refusal);
        first_option = first_option.or_else(|| refusal().filter(|_| is_option));
        let message = "what this line sets cannot be worked out; give its variables with --var, or \
                       give the rendered file";
        notes.push(Note::unjudged(&source, message));
    }
    // What is left would pass for a file of defaults, or be refused without the variable's name.
    let has_monitor =
        text.lines.iter().any(|it| it.text.split_whitespace().nth(1) == Some("monitor"));
    let refusal = first.filter(|_| text.lines.is_empty()).or(first_option.filter(|_| !has_monitor));
    refusal.map_or(Ok((text, Origins { defaults, tags })), Err)
}

/// Says where a file that cannot be read, such as a vault, could change the figures.
pub(crate) fn note_unread(role: &Role, file: &InputFile, sources: &Sources) -> Option<Note> {
    let Sources { variables, values, .. } = sources;
    let place = match lines_open_to_unread_files(role, &file.path, &file.text(), variables, values)
    {
        Ok(lines) => {
            let needed = lines.iter().filter(|line| may_change_figures(line));
            let numbers = BTreeSet::from_iter(needed.map(|line| line.place.line));
            match &Vec::from_iter(numbers.iter().map(usize::to_string))[..] {
                [] => return None,
                [one] => format!("line {one}"),
                several => format!("lines {}", several.join(", ")),
            }
        }
        Err(_) => "its settings".to_owned(),
    };
    let message = format!(
        "{}: an Ansible file that cannot be read here could override the variables of {place}; \
         give them with --var, or name a YAML file that has their true values",
        printable(&file.name())
    );
    Some(Note::new(Severity::Unjudged, message))
}

/// Whether what is unknown of a line is a value that the simulation needs.
fn may_change_figures(Line { text, is_certain, .. }: &Line) -> bool {
    let is_open = |word: &String| word.contains("{{");
    let Ok(Some(directive)) = Directive::parse(text.trim(), "", 0, &mut Vec::new()) else {
        let words = words::split(text).words;
        let is_option = words.first().is_some_and(|word| word == "sentinel");
        let name = words[..words.len().min(1 + usize::from(is_option))].join(" ");
        // A placeholder may stand for the directive, or for several arguments.
        return !name.starts_with('#')
            && (is_open(&name)
                || ["sentinel monitor", "client-output-buffer-limit"].contains(&&*name));
    };
    match directive.form.name {
        "sentinel monitor" | "sentinel parallel-syncs" => {}
        _ if node_file::changes_figures(&directive) => {}
        _ => return false,
    }
    // The other arguments of a Sentinel's option are the master's name and address.
    let is_option = directive.form.name.starts_with("sentinel ");
    !is_certain || !is_option || directive.arguments.last().is_some_and(is_open)
}

fn placeholders(line: &str) -> Vec<String> {
    let words = words::split(line).words.into_iter();
    words.filter(|word| word.starts_with("{{") && template::is_placeholder(word)).collect()
}

/// One variable may hold both the host and the port of the primary.
fn with_port(line: &str) -> String {
    match (&words::split(line).words[..], &placeholders(line)[..]) {
        ([name, _], [address]) if name == "replicaof" || name == "slaveof" => {
            format!("{line} {address}")
        }
        _ => line.to_owned(),
    }
}

fn has_wrong_arguments(line: &str) -> bool {
    let parsed = Directive::parse(line.trim(), "", 0, &mut Vec::new());
    matches!(parsed, Err(Error::Line { cause: FileError::Arguments(_), .. }))
}
