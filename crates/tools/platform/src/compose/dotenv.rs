//! `.env` files, and those that `env_file` names.

use std::path::Path;

use failsim_shell::{Environment, Place, Word};

use crate::context::Context;
use crate::error::Error;
use crate::host::read_text;
use crate::interpolate::interpolate;
use crate::workload::Variables;

/// The variables that a file sets, if it can be read. Its values may use `outer` and earlier lines.
pub(super) fn read(
    path: &Path,
    outer: &Variables,
    context: &mut Context,
) -> Result<Option<Environment>, Error> {
    let Some(text) = read_text(path) else { return Ok(None) };
    let mut place = Place { file: path.display().to_string().into(), line: 0 };
    context.spend(text.len(), &place)?;
    let mut all = Environment::new();
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        place.line = number;
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let line = line.strip_prefix("export ").unwrap_or(line);
        let lookup = |name: &str| outer.get(name).or(all.get(name).map(|word| &word.text)).cloned();
        let (name, value) = match line.split_once(['=', ':']) {
            Some((name, value)) => {
                let template = template(value, &mut lines.by_ref().map(|(_, line)| line));
                let unclosed = || Error::at(&place, "a quote is not closed; close it");
                (name, Some(interpolate(&template.ok_or_else(unclosed)?, &lookup, &place)?))
            }
            None => (line, lookup(line.trim())),
        };
        if let Some(text) = value {
            context.spend(text.len() + 128, &place)?;
            all.insert(name.trim().to_owned(), Word { text, place: place.clone() });
        }
    }
    Ok(Some(all))
}

/// A value without its quotes and comment, in which a plain dollar sign is doubled.
fn template<'a>(value: &'a str, more: &mut impl Iterator<Item = &'a str>) -> Option<String> {
    let mut characters = value.trim_start().chars();
    let Some(quote @ ('"' | '\'')) = characters.next() else {
        return Some(value.trim_start().split(" #").next()?.trim_end().to_owned());
    };
    let mut characters = characters.chain(more.flat_map(|line| "\n".chars().chain(line.chars())));
    let mut result = String::new();
    loop {
        match characters.next()? {
            c if c == quote => return Some(result),
            '$' if quote == '\'' => result += "$$",
            '\\' => match (quote, characters.next()?) {
                (_, c) if c == quote => result.push(c),
                ('"', 'n') => result.push('\n'),
                ('"', 'r') => result.push('\r'),
                ('"', 't') => result.push('\t'),
                ('"', '\\') => result.push('\\'),
                ('"', '$') => result += "$$",
                (_, '$') => result += "\\$$",
                (_, c) => result.extend(['\\', c]),
            },
            c => result.push(c),
        }
    }
}
