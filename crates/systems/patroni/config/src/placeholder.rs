//! What a template leaves for a script to fill in. Patroni itself expands nothing.

use std::sync::LazyLock;

use failsim_platform::Variables;
use regex::{Captures, Regex};

/// `${X}`, `${X:-default}`, `$X`, `{{ x }}`, `__X__`, `<X>`, `@X@` and `%X%`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\$\{([\w.]+)(?::?[-=](?<default>[^{}]*)|[^{}]*)\}",
        r"\$([A-Za-z_]\w*)",
        r"\{\{-?\s*\.?([\w.]+)[^{}]*\}\}",
        r"__([A-Za-z][\w.-]*?)__",
        r"<([A-Za-z][\w-]*)>",
        r"@([A-Z][A-Z0-9_]*)@",
        r"%([A-Z][A-Z0-9_]+)%",
    ];
    Regex::new(&forms.join("|")).expect("it is a pattern")
});

fn name_in<'a>(found: &Captures<'a>) -> &'a str {
    found.iter().skip(1).flatten().next().map_or("", |name| name.as_str())
}

/// The name of the first placeholder in a text.
pub(crate) fn name(text: &str) -> Option<&str> {
    PLACEHOLDER.captures(text).as_ref().map(name_in)
}

/// Whether a line is nothing but a placeholder, and so can stand for any number of lines.
pub(crate) fn is_whole(line: &str) -> bool {
    PLACEHOLDER.find(line.trim()).is_some_and(|found| found.len() == line.trim().len())
}

/// A line with the given values, or else its own defaults, whose names go to `defaulted`. Any other
/// placeholder gets a form that is valid YAML wherever it stands.
pub(crate) fn fill(line: &str, given: &Variables, defaulted: &mut Vec<String>) -> String {
    let value = |found: &Captures| {
        let name = name_in(found);
        match (given.get(name), found.name("default")) {
            (Some(value), _) => value.clone(),
            (None, Some(default)) => {
                defaulted.push(name.into());
                default.as_str().into()
            }
            (None, None) if name.starts_with(char::is_alphabetic) => format!("__{name}__"),
            (None, None) => found[0].into(),
        }
    };
    PLACEHOLDER.replace_all(line, value).into_owned()
}
