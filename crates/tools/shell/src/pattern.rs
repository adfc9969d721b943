//! Translates wildcards and POSIX regular expressions for the `regex` crate.

use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};

use crate::part::Part;
use crate::shell::Shell;

pub(crate) const WILDCARDS: [char; 3] = ['*', '?', '['];

/// The most memory that one regular expression may take, and what it costs in the budget.
const REGEX_BYTES: usize = 128 << 10;

impl Shell {
    pub(crate) fn regex(&mut self, pattern: &str) -> Option<Rc<Regex>> {
        if !self.regexes.contains_key(pattern) && self.spend(REGEX_BYTES + pattern.len()) {
            let regex = RegexBuilder::new(pattern).size_limit(REGEX_BYTES).build();
            self.regexes.insert(pattern.to_owned(), regex.ok().map(Rc::new));
        }
        self.regexes.get(pattern)?.clone()
    }

    /// Every match in a text, if the budget allows. To find one may mean reading all of the text.
    pub(crate) fn find_all<'a>(
        &mut self,
        regex: &Regex,
        text: &'a str,
    ) -> Option<Vec<Captures<'a>>> {
        let cost = text.len() + 32 * regex.captures_len();
        regex.captures_iter(text).map(|found| self.spend(cost).then_some(found)).collect()
    }
}

/// The parts as one pattern, with a backslash before each special character that was quoted.
pub(crate) fn glob(parts: &[Part]) -> String {
    escaped(parts, "\\*?[]()")
}

pub(crate) fn escaped(parts: &[Part], special: &str) -> String {
    let mut pattern = String::new();
    for part in parts {
        match part {
            Part::Bare(value) | Part::Loose(value) => pattern.push_str(value.text()),
            Part::Boundary => pattern.push(' '),
            Part::Quoted(value) => {
                for character in value.text().chars() {
                    pattern.extend(special.contains(character).then_some('\\'));
                    pattern.push(character);
                }
            }
        }
    }
    pattern
}

fn literal(character: char) -> String {
    regex::escape(character.encode_utf8(&mut [0; 4]))
}

/// A pattern of the shell, with `star` for each `*`. Extended patterns are not understood.
pub(crate) fn from_glob(glob: &str, star: &str) -> Option<String> {
    let (mut regex, mut characters) = (String::new(), glob.chars());
    while let Some(character) = characters.next() {
        match character {
            '(' => return None,
            '*' => regex.push_str(star),
            '?' => regex.push('.'),
            '\\' => regex.push_str(&literal(characters.next().unwrap_or('\\'))),
            '[' => {
                let (class, rest) = class(characters.as_str(), &['!', '^'])?;
                regex.push_str(&class);
                characters = rest.chars();
            }
            _ => regex.push_str(&literal(character)),
        }
    }
    Some(regex)
}

/// A basic or extended regular expression, with GNU's additions. Back references are not understood.
pub(crate) fn from_posix(pattern: &str, is_extended: bool) -> Option<String> {
    let (mut regex, mut characters, mut is_at_start) = (String::new(), pattern.chars(), true);
    while let Some(mut character) = characters.next() {
        let is_escaped = character == '\\';
        if is_escaped {
            character = characters.next()?;
        }
        let rest = characters.as_str();
        let is_at_end = rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|");
        let was_at_start = std::mem::take(&mut is_at_start);
        match (character, is_escaped) {
            ('(' | ')' | '|' | '+' | '?' | '{' | '}', _) if is_escaped != is_extended => {
                regex.push(character);
                is_at_start = "(|".contains(character);
            }
            ('^', false) if is_extended || was_at_start => {
                regex.push('^');
                is_at_start = true;
            }
            ('$', false) if is_extended || is_at_end => regex.push('$'),
            ('*', false) if !was_at_start => regex.push('*'),
            ('.', false) => regex.push('.'),
            ('[', false) => {
                let (class, rest) = class(rest, &['^'])?;
                regex.push_str(&class);
                characters = rest.chars();
            }
            ('n' | 't' | 'r' | 's' | 'S', true) => regex.extend(['\\', character]),
            ('w', true) => regex.push_str("[[:word:]]"),
            ('W', true) => regex.push_str("[^[:word:]]"),
            ('b' | '<' | '>', true) => regex.push_str(&format!("(?-u:\\{character})")),
            (_, true) if character.is_alphanumeric() => return None,
            _ => regex.push_str(&literal(character)),
        }
    }
    Some(regex)
}

/// The class that follows a `[`, and the text after it.
pub(crate) fn class<'a>(text: &'a str, negations: &[char]) -> Option<(String, &'a str)> {
    let inside = text.strip_prefix(negations);
    let mut class = String::from(if inside.is_some() { "[^" } else { "[" });
    let (mut rest, empty) = (inside.unwrap_or(text), class.len());
    loop {
        let character = rest.chars().next()?;
        let mut length = character.len_utf8();
        match character {
            ']' if class.len() > empty => return Some((class + "]", &rest[1..])),
            '[' if rest.starts_with("[:") => {
                length = rest.find(":]")? + 2;
                class.push_str(&rest[..length]);
            }
            '\\' if rest.starts_with("\\t") || rest.starts_with("\\n") => {
                length = 2;
                class.push_str(&rest[..length]);
            }
            '-' if class.len() > empty && !rest.starts_with("-]") => class.push('-'),
            _ => class.push_str(&literal(character)),
        }
        rest = &rest[length..];
    }
}
