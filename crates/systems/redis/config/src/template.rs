//! The placeholders of template engines and shells, which Redis does not expand.

use failsim_platform::Variables;

use crate::error::FileError;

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
        || between_at_signs(word).is_some()
}

/// The name of the first variable in `word`: `$X`, `${X:-5}`, `{{ x }}`, `{X}`, `%x%`, `<%= x %>`,
/// `@X@` or a bare `X_Y`.
pub(crate) fn variable(word: &str) -> Option<&str> {
    let start = word.find(['$', '{', '<']).or_else(|| word.strip_suffix('%')?.find('%'));
    let Some(start) = start else { return unbracketed(word) };
    word[start..].split(|c| !is_in_name(c) && c != '.').find(|name| !name.is_empty())
}

/// Why `word` will not do where a value is needed, if it has a variable.
pub(crate) fn refusal(word: &str) -> Option<FileError> {
    let name = variable(word)?;
    let is_call = word.contains(&format!("{{{{ {name}()"));
    Some(if is_call { FileError::Computed } else { FileError::Template }(name.to_owned()))
}

/// The name in `@X@`, or a word in capitals that a script is likely to replace.
pub(crate) fn unbracketed(word: &str) -> Option<&str> {
    let is_capitals = word.chars().all(|c| is_in_name(c) && !c.is_ascii_lowercase());
    let is_telling = word.contains('_') || ["HOST", "PORT", "QUORUM"].contains(&word);
    let is_bare = is_capitals && is_telling && !word.starts_with(|c: char| c.is_ascii_digit());
    between_at_signs(word).or(is_bare.then_some(word))
}

fn between_at_signs(word: &str) -> Option<&str> {
    let name = word.strip_prefix('@')?.strip_suffix('@')?.trim_matches('@');
    (!name.is_empty() && name.chars().all(is_in_name)).then_some(name)
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// `line` with the given value or else the default of each variable, and whether it took a default.
pub(crate) fn fill(line: &str, variables: &Variables) -> (String, bool) {
    let (mut filled, mut has_default, mut rest) = (String::new(), false, line);
    while let Some(first) = rest.chars().next() {
        let length = token_length(rest, filled.ends_with(is_in_name)).unwrap_or(first.len_utf8());
        let token;
        (token, rest) = rest.split_at(length);
        let given = plain_name(token).and_then(|name| variables.get(name));
        let default = default_of(token).filter(|_| given.is_none());
        has_default |= default.is_some();
        filled += given.map(String::as_str).or(default).unwrap_or(token);
    }
    (filled, has_default)
}

/// The variable that `token` stands for, unless it computes something from it.
fn plain_name(token: &str) -> Option<&str> {
    let name = variable(token).unwrap_or(token);
    let rest = token.split_once(name)?.1.trim_end_matches(['}', '%', '>', ')', '@', ' ']);
    let keeps_value = |filter: &str| {
        ["default", "d(", "int", "string", "quote", "lower", "mandatory"]
            .iter()
            .any(|it| filter.trim().starts_with(it))
    };
    let is_plain = match rest.trim_start().strip_prefix('|') {
        Some(filters) => filters.split('|').all(keeps_value),
        None => {
            rest.is_empty()
                || rest == "-"
                || token.starts_with("${")
                    && rest.trim_start_matches(':').starts_with(['-', '=', '?'])
        }
    };
    (is_plain && token.len() > 1).then_some(name)
}

/// The length of what could be a variable at the start of `text`, or be none of one.
fn token_length(text: &str, follows_name: bool) -> Option<usize> {
    let name_length = |text: &str| text.find(|c| !is_in_name(c)).unwrap_or(text.len());
    let marked = |(open, close): (&str, &str)| {
        let inside = text.strip_prefix(open)?;
        let length = Some(name_length(inside)).filter(|&length| length > 0)?;
        inside[length..].starts_with(close).then_some(open.len() + length + close.len())
    };
    let marks = [("$", ""), ("@", "@"), ("%", "%"), ("{", "}"), ("<", ">")];
    let bare = || {
        let name = &text[..name_length(text)];
        // A word in lower case is a directive or a value, even if a variable has the same name.
        let is_capitals = !name.is_empty() && !name.contains(|c: char| c.is_ascii_lowercase());
        is_capitals.then_some(name.len())
    };
    let marked = placeholder_length(text.as_bytes()).or_else(|| marks.into_iter().find_map(marked));
    marked.or_else(|| if follows_name { None } else { bare() })
}

/// The `5` of `${X:-5}`, `${X-5}`, `${X:=5}`, `{{ x | default(5) }}` or `{{ .x | default 5 }}`.
fn default_of(token: &str) -> Option<&str> {
    if let Some(inside) = token.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
        let after = inside.trim_start_matches(is_in_name);
        return after.strip_prefix(':').unwrap_or(after).strip_prefix(['-', '=']);
    }
    let (_, filter) = token.strip_prefix("{{")?.strip_suffix("}}")?.split_once('|')?;
    let filter =
        Some(filter.trim_end().trim_end_matches("| int")).filter(|it| !it.contains('|'))?;
    let value = filter
        .trim()
        .strip_prefix("default")
        .or(filter.trim().strip_prefix("d("))?
        .trim_matches([' ', '(', ')']);
    let is_literal = value.starts_with(|c: char| c.is_ascii_digit() || "'\"".contains(c));
    is_literal.then(|| value.trim_matches(['"', '\'']))
}

/// Whether `word` stands for what a script finds out as it runs, such as `${getent.db-0.1}`.
pub(crate) fn is_looked_up(word: &str) -> bool {
    let inside = word.split_once("${").and_then(|(_, rest)| rest.split_once('}'));
    inside.is_some_and(|(name, _)| name.trim_start_matches(is_in_name).starts_with(['.', '/']))
}

/// Whether a password or a name is a placeholder. A real one may well hold a `$` or a bracket.
pub(crate) fn stands_for_secret(word: &str) -> bool {
    let is_enclosed = |(open, close)| word.starts_with(open) && word.ends_with(close);
    is_placeholder(word)
        || (0..word.len()).any(|start| placeholder_length(&word.as_bytes()[start..]).is_some())
        || [('{', '}'), ('<', '>'), ('%', '%')].into_iter().any(is_enclosed)
}
