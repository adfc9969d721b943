//! Keeps passwords out of errors. Any file can be mistaken for a scenario, so an error quotes only
//! what is known to belong to one.

use std::collections::BTreeSet;
use std::ops::Range;

use clap::error::ContextKind;
use failsim_core::scenario_schema;
use serde_json::Value;

/// The part of a file that an error about `span` may show: from the start of the line to the end
/// of the fault, and only if that sets a scenario's keys and no others. An unknown key is shown
/// too, since it may be a slip, but never its value.
pub(crate) fn quotable(text: &str, span: &Range<usize>) -> Option<Range<usize>> {
    let start = text.get(..span.start)?.rfind('\n').map_or(0, |index| index + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    let shown = line.get(..line.len().min(span.end - start))?;
    let keys = scenario_keys();
    let is_known = |key: &str| key.split('.').all(|part| keys.contains(&part.replace('-', "_")));

    let opening = line.trim_start_matches([' ', '\t', '[', '{']);
    let (first, rest) = opening.split_at(opening.find(|c| !is_in_key(c))?);
    let is_at_fault = shown.len() <= line.len() - rest.len();
    let opens_well = rest.trim_start().starts_with(['=', ']']) && (is_known(first) || is_at_fault);
    let mut assigned = shown.match_indices('=').map(|(sign, _)| shown[..sign].trim_end());
    let sets_known_keys =
        assigned.all(|it| it.rsplit(|c| !is_in_key(c)).next().is_some_and(is_known));
    let may_hold_more = shown.contains(['@', '#']) || shown.contains("://");
    (opens_well && sets_known_keys && !may_hold_more).then_some(start..start + shown.len())
}

fn is_in_key(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.".contains(character)
}

/// The name of every key, in whichever table.
pub(crate) fn scenario_keys() -> BTreeSet<String> {
    let (mut keys, mut open) = (BTreeSet::new(), vec![scenario_schema()]);
    while let Some(schema) = open.pop() {
        match schema {
            Value::Object(parts) => {
                let properties = parts.get("properties").and_then(Value::as_object);
                keys.extend(properties.into_iter().flat_map(|all| all.keys().cloned()));
                open.extend(parts.into_values());
            }
            Value::Array(parts) => open.extend(parts),
            _ => {}
        }
    }
    keys
}

/// `message` up to its first quote, for a line that may not be shown.
pub(crate) fn without_quotes(message: &str) -> String {
    message.split_once(['`', '"']).map_or(message.into(), |(before, _)| format!("{before}..."))
}

/// The first URL in a text, without the parts that may be secret.
struct Url<'a> {
    /// All that comes before `://`.
    before: &'a str,
    has_login: bool,
    address: &'a str,
    has_query: bool,
    after: &'a str,
}

impl<'a> Url<'a> {
    /// It goes up to the first of `ends` after its login.
    fn find(text: &'a str, ends: &[char]) -> Option<Self> {
        let (before, url) = text.split_once("://")?;
        // A password may hold any character, so all up to the last `@` goes.
        let (login, rest) = url.rsplit_once('@').unwrap_or(("", url));
        let has_login = rest != url;
        let (rest, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        let address = rest.split_once('?').map_or(rest, |(address, _)| address);
        let has_query = address != rest;
        // That `@` may be in a query, and what follows it the rest of a password.
        let address = if login.contains('?') { "..." } else { address };
        Some(Url { before, has_login, address, has_query, after })
    }
}

/// `text` without the user, password and query of any URL in it.
pub(crate) fn without_logins(text: &str) -> String {
    let Some(url) = Url::find(text, &[' ', '`']) else { return text.into() };
    let login = if url.has_login { "...@" } else { "" };
    let query = if url.has_query { "?..." } else { "" };
    format!("{}://{login}{}{query}{}", url.before, url.address, without_logins(url.after))
}

/// An argument that can be typed again, without the password and the query of a URL.
pub(crate) fn without_login(argument: &str) -> String {
    Url::find(argument, &[]).map_or(argument.into(), |it| format!("{}://{}", it.before, it.address))
}

/// Whether an argument is a URL with a user or a password.
pub(crate) fn has_login(argument: &str) -> bool {
    without_login(argument) != argument
}

/// Whether an argument may be an address with a login, however badly it is written.
pub(crate) fn may_be_address(argument: &str) -> bool {
    let has_port = argument.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    has_port || ["://", "@", "password="].iter().any(|sign| argument.to_lowercase().contains(sign))
}

/// The parser's complaint without the argument that it quotes, if that may hold a login.
pub(crate) fn without_address(error: &clap::Error) -> Option<String> {
    let kinds =
        [ContextKind::InvalidValue, ContextKind::InvalidArg, ContextKind::InvalidSubcommand];
    let mut quoted = kinds.into_iter().filter_map(|kind| Some(error.get(kind)?.to_string()));
    let address = quoted.find(|text| may_be_address(text))?;
    Some(error.render().ansi().to_string().replace(&address, "..."))
}

/// A variable's value, if it is a word of the `public` text and its name suggests no secret.
pub(crate) fn shown_value<'a>(name: &str, value: &'a str, public: &str) -> &'a str {
    let name = name.to_lowercase();
    let is_secret =
        ["pass", "pw", "secret", "auth", "token", "key"].iter().any(|it| name.contains(it));
    let is_public = public.split([' ', '`', '\n']).any(|word| word == value);
    if is_public && !is_secret { value } else { "..." }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_password_in_a_query_is_shown() {
        assert_eq!(without_logins("at db://host:1?password=a@hunter2 now"), "at db://...@... now");
        assert_eq!(without_login("db://me:a@b@host:1?password=c"), "db://host:1");
    }
}
