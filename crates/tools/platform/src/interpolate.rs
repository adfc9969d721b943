//! Fills in variables as Compose does. A Dockerfile has the same forms.

use failsim_shell::Place;

use crate::error::Error;

/// The longest value that variables may make.
pub(crate) const MAX_VALUE_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 32;

/// Gives a variable's value, if it is set.
pub(crate) type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What stands for a value that is not known.
pub(crate) fn placeholder(name: &str) -> String {
    format!("${{{}}}", name.replace(char::is_whitespace, "_"))
}

/// The text with its variables filled in. One that is unset and has no default stays a placeholder.
pub(crate) fn interpolate(text: &str, lookup: Lookup, place: &Place) -> Result<String, Error> {
    expand(text, lookup, 0).map_err(|message| Error::at(place, message))
}

pub(crate) const TOO_LONG: &str = "variables make this value longer than 1 MiB; shorten it";
const MALFORMED: &str = "a `${` here is not a valid variable; write `$$` for a plain dollar sign";

fn expand(mut rest: &str, lookup: Lookup, nesting: usize) -> Result<String, &'static str> {
    if nesting > MAX_NESTING {
        return Err("defaults nest over 32 deep; flatten them");
    }
    let mut result = String::new();
    while let Some((before, after)) = rest.split_once('$') {
        result += before;
        let (name, after_name) = split_name(after);
        rest = if let Some(inside) = after.strip_prefix('{') {
            let end = closing_brace(inside).or_else(|| inside.rfind('}')).ok_or(MALFORMED)?;
            result += &braced(&inside[..end], lookup, nesting)?;
            &inside[end + 1..]
        } else if name.is_empty() {
            result.push('$');
            after.strip_prefix('$').unwrap_or(after)
        } else {
            result += &lookup(name).unwrap_or_else(|| placeholder(name));
            after_name
        };
        if result.len() > MAX_VALUE_BYTES {
            return Err(TOO_LONG);
        }
    }
    Ok(result + rest)
}

/// The value of what stands between `${` and `}`.
fn braced(inside: &str, lookup: Lookup, nesting: usize) -> Result<String, &'static str> {
    let (name, rest) = split_name(inside);
    let (value, rest) = match rest.strip_prefix(':') {
        Some(rest) if !rest.is_empty() => (lookup(name).filter(|value| !value.is_empty()), rest),
        _ => (lookup(name), rest),
    };
    let other = || expand(&rest[1..], lookup, nesting + 1);
    match (rest.chars().next(), value) {
        _ if name.is_empty() => Err(MALFORMED),
        (None | Some('-' | '?'), Some(value)) => Ok(value),
        (None | Some('?'), None) => Ok(placeholder(name)),
        (Some('-'), None) | (Some('+'), Some(_)) => other(),
        (Some('+'), None) => Ok(String::new()),
        _ => Err(MALFORMED),
    }
}

/// The variable's name at the start of a text, and what follows it.
pub(crate) fn split_name(text: &str) -> (&str, &str) {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return ("", text);
    }
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// The offset of the brace that closes one just before the text.
fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 1_usize;
    text.bytes().position(|byte| {
        open = open + usize::from(byte == b'{') - usize::from(byte == b'}');
        open == 0
    })
}
