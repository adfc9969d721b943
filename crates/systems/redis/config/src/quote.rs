//! Rebuilds a line from the words that are known to be safe. Raw text is never quoted.

use std::net::IpAddr;

use crate::command::Command;
use crate::printable::printable;
use crate::template;
use crate::vocabulary::{self, Form};

/// Stands for the rest of a line, from the first word that could be a secret.
pub(crate) const HIDDEN: &str = "...";

const MAX_WORD_BYTES: usize = 255;
const MAX_ARGUMENTS: usize = 16;

/// Quotes a directive, whose `name` is as typed, and as many of its arguments as is safe.
pub(crate) fn quote(name: &str, arguments: &[String], complete: bool) -> String {
    let lower = name.to_ascii_lowercase();
    let Some(form) = Form::of(&lower).or_else(|| misspelt(&lower)) else {
        // An unknown word may be a password that was wrapped onto a line of its own.
        return if lower.starts_with("sentinel ") { "sentinel ..." } else { HIDDEN }.to_owned();
    };
    let mut shown = vec![printable(name)];
    for (index, word) in arguments.iter().enumerate().take(MAX_ARGUMENTS) {
        if !is_safe(form, index, word) {
            break;
        }
        let needs_quotes = word.is_empty() || (word.contains(' ') && is_numbers(word));
        shown.push(if needs_quotes { format!("\"{word}\"") } else { printable(word) });
    }
    if !complete || shown.len() <= arguments.len() {
        shown.push(HIDDEN.to_owned());
    }
    shown.join(" ")
}

/// A near miss is quoted like the directive that it resembles, unless a secret could be part of it.
fn misspelt(name: &str) -> Option<Form> {
    let meant = vocabulary::near_miss(name)?;
    Form::of(meant).filter(|form| !form.holds_secret() || name.len() <= meant.len())
}

fn is_safe(form: Form, index: usize, word: &str) -> bool {
    let has_password = form.arguments.contains("<password>") || form.arguments.contains("<user>");
    match form.kinds().nth(index) {
        // Even the master's name could be a password, if the arguments are swapped.
        _ if has_password || word.len() > MAX_WORD_BYTES => false,
        Some("<command>") => Command::named(word).is_some(),
        Some("<new-name>") => word.is_empty(),
        Some(kind) if vocabulary::is_public(kind) => is_lone_value(word),
        _ if form.name == "bind" => word.trim_start_matches('-').parse::<IpAddr>().is_ok(),
        _ => ["save", "client-output-buffer-limit"].contains(&form.name) && is_numbers(word),
    }
}

/// Rules out a comment, a URL's password, and a second directive that has run into the line.
fn is_lone_value(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    (!word.contains(['#', '@', '"', '\'']) || template::unbracketed(word).is_some())
        && (template::is_placeholder(word) || !word.contains(char::is_whitespace))
        && !["requirepass", "masterauth", "primaryauth", "-pass"].iter().any(|s| lower.contains(s))
}

fn is_numbers(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_digit() || " -kmgbKMGB".contains(c))
}
