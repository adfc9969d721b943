//! The text that a template or a script makes of a file.

use std::sync::LazyLock;

use failsim_platform::{Error, is_jinja, render_jinja};
use failsim_shell::{Invocation, Line, Machine, Place, Text, Word};
use failsim_system::{InputFile, Note, Severity, Sources, printable};
use regex::Regex;

use super::form::Form;
use super::input::refusal;
use crate::placeholder;
use crate::reader::source_line;

const SCRIPT: &str = "/script.sh";
/// The program, also inside the command that `su -c` takes.
static START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(^|[/ ])patroni(\.py)?( |$)").expect("it is a pattern"));

/// A file's lines, with all that is known filled in.
pub(super) fn expand(
    file: &InputFile,
    form: Option<Form>,
    sources: &Sources,
    notes: &mut Vec<Note>,
) -> Result<Text, Error> {
    let start = Place { file: printable(&file.name()).into(), line: 1 };
    let mut text = Text::new(&file.text(), &start);
    let mut defaulted = Vec::new();
    if form == Some(Form::Script) {
        placeholder::fill(&file.text(), &sources.variables, &mut defaulted);
        let unclear = "it is not clear which patroni.yml this script writes; give that file";
        text = written_by(text, &start, sources).ok_or_else(|| refusal(file, unclear))?;
        for gap in &text.gaps {
            let message = "this changes the file in a way that is not followed. Give the file as Patroni gets it";
            notes.push(Note::unjudged(&source_line(gap, "..."), message));
        }
    } else if form.is_some() && is_jinja(&file.path, &file.text()) {
        let rendered = render_jinja(&file.path, &file.text(), &sources.variables, &sources.values)?;
        if rendered.iter().any(|it| it.has_default) {
            let message = format!(
                "{} falls back on defaults of its own. Give --var for any that is set elsewhere",
                start.file
            );
            notes.push(Note::new(Severity::Warning, message));
        }
        text.lines = rendered.into_iter().map(|it| it.line).collect();
    }
    for line in text.lines.iter_mut().filter(|line| !line.text.trim_start().starts_with('#')) {
        line.text = placeholder::fill(&line.text, &sources.variables, &mut defaulted);
    }
    if !defaulted.is_empty() {
        defaulted.sort();
        defaulted.dedup();
        let message = format!(
            "{} takes its own defaults for {}. Give --var for any that is set",
            start.file,
            printable(&defaulted.join(", "))
        );
        notes.push(Note::new(Severity::Warning, message));
    }
    Ok(text)
}

/// The one file of a node that a script has written when it starts Patroni.
fn written_by(script: Text, start: &Place, sources: &Sources) -> Option<Text> {
    let word = |text: &str| Word { text: text.into(), place: start.clone() };
    let mut machine = Machine { directory: "/".into(), ..Machine::default() };
    machine
        .environment
        .extend(sources.variables.iter().map(|(name, value)| (name.clone(), word(value))));
    machine.disk.write(SCRIPT.into(), script);
    let trace = machine.trace(&[word("bash"), word(SCRIPT)]);
    // Any program that is given the file might change it, as far as the trace knows.
    let is_start = |it: &&Invocation| it.arguments.iter().any(|word| START.is_match(&word.text));
    let disk = trace.invocations.iter().rfind(is_start).map_or(&machine.disk, |it| &it.disk);
    let is_node = |text: &&Text| {
        let whole: String = text.lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
        Form::of("patroni.yml".as_ref(), &whole) == Some(Form::Node)
    };
    let paths = disk.paths().filter(|path| *path != SCRIPT);
    let mut files = paths.filter_map(|path| disk.read(path)).filter(is_node);
    files.next().filter(|_| files.next().is_none()).cloned()
}

/// Blanks each line that stands for lines which are not known.
pub(super) fn drop_open_lines(text: &mut Text, notes: &mut Vec<Note>) {
    let is_open = |line: &&mut Line| {
        placeholder::is_whole(&line.text) || line.text.trim_start().starts_with("{%")
    };
    for line in text.lines.iter_mut().filter(is_open) {
        let message = "a template puts lines here that are not known. Give them with --var, or give the file as Patroni gets it";
        notes.push(Note::unjudged(&source_line(&line.place, "..."), message));
        line.text.clear();
    }
}
