//! Fills in each `<placeholder>` from nothing but what it says.

use std::collections::BTreeMap;

use crate::lab::address;

/// `files` are those that the plan was made from, and `host` is where the text is to be used.
pub(super) fn fill(text: &str, files: &BTreeMap<String, String>, host: u8) -> String {
    let Some((before, rest)) = text.split_once('<') else { return text.into() };
    let (placeholder, after) = rest.split_once('>').expect("the end of a placeholder");
    let value = value(placeholder, files, host);
    let value = value.unwrap_or_else(|| panic!("nothing says what <{placeholder}> is"));
    format!("{before}{value}{}", fill(after, files, host))
}

fn value(placeholder: &str, files: &BTreeMap<String, String>, host: u8) -> Option<String> {
    if placeholder == "its own address" {
        return Some(address(host).to_string());
    }
    if let Some(user) = placeholder.strip_prefix("a new password for ") {
        return Some(format!("new-secret-of-{user}"));
    }
    let (what, place) = placeholder.split_once(" on ")?;
    let (file, number) = place.rsplit_once(':')?;
    let line = files.get(file)?.lines().nth(number.parse::<usize>().ok()? - 1)?;
    let value = match (what, &line.split_whitespace().collect::<Vec<_>>()[..]) {
        (
            "user",
            ["user", name, ..]
            | ["masteruser", name]
            | [_, "auth-user" | "sentinel-user", .., name],
        )
        | ("new name", ["rename-command", _, name]) => name,
        ("password", ["user", rules @ ..]) => {
            rules.iter().find_map(|rule| rule.strip_prefix('>'))?
        }
        (
            "password",
            ["requirepass" | "masterauth", password]
            | [_, "auth-pass" | "sentinel-pass", .., password],
        ) => password,
        _ => return None,
    };
    Some(value.into())
}
