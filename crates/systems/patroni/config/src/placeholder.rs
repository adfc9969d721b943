//! What a template leaves for a script to fill in. Patroni itself expands nothing.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// `${X}`, `${X:-default}`, `$X`, `{{ x }}`, `__X__`, `<X>`, `@X@` and `%X%`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\$\{([\w.]+)(?::?[-=](?<default>[^{}]*)|[^{}]*)\}",
        r"\$([A-Za-z_]\w*)",
        r"\{\{-?\s*\.?([\w.]+)[^{}]*\}\}",
        r"__([A-Za-z]\w*?)__",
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
