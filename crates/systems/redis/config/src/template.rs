//! Recognises the placeholders of template engines and shells, which Redis does not expand.

const BRACKETS: [(&str, &str); 6] =
    [("{{", "}}"), ("{%", "%}"), ("<%", "%>"), ("${", "}"), ("%{", "}"), ("$(", ")")];

/// Keeps the search for a closing bracket from making a long line quadratic.
const MAX_PLACEHOLDER: usize = 200;

/// The length of the bracketed placeholder, which may hold spaces, at the start of `text`.
pub(crate) fn placeholder_length(text: &[u8]) -> Option<usize> {
    let (open, close) = BRACKETS.iter().find(|(open, _)| text.starts_with(open.as_bytes()))?;
    let mut inside = text[open.len()..].windows(close.len()).take(MAX_PLACEHOLDER);
    Some(open.len() + inside.position(|window| window == close.as_bytes())? + close.len())
}

/// Whether `word` is one placeholder and nothing else.
pub(crate) fn is_placeholder(word: &str) -> bool {
    placeholder_length(word.as_bytes()) == Some(word.len())
        || variable(word).is_some_and(|name| word.strip_prefix('$') == Some(name))
}

/// The name of the first variable in `word`: `$X`, `${X:-5}`, `{{ x }}`, `{X}`, `%x%`, `<%= x %>`.
pub(crate) fn variable(word: &str) -> Option<&str> {
    let start = word.find(['$', '{', '<']).or_else(|| word.strip_suffix('%')?.find('%'))?;
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
    word[start..].split(|c| !is_name(c)).find(|name| !name.is_empty())
}

/// Whether a password or a name is a placeholder. A real one may well hold a `$` or a bracket.
pub(crate) fn stands_for_secret(word: &str) -> bool {
    let is_enclosed = |(open, close)| word.starts_with(open) && word.ends_with(close);
    is_placeholder(word)
        || (0..word.len()).any(|start| placeholder_length(&word.as_bytes()[start..]).is_some())
        || [('{', '}'), ('<', '>'), ('%', '%')].into_iter().any(is_enclosed)
}
