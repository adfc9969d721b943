//! Reads the script of `sed`.

use std::rc::Rc;

use regex::Regex;

use crate::pattern;
use crate::shell::Shell;
use crate::unknown::placeholders;
use crate::value::Value;

pub(super) enum Address {
    Line(usize),
    Last,
    Matching(Rc<Regex>),
}

/// A part of what `s` puts in.
pub(super) enum Piece {
    Text(Value),
    Group(usize),
}

pub(super) enum Action {
    Substitute { regex: Rc<Regex>, new: Vec<Piece>, first: usize, is_global: bool, prints: bool },
    Delete,
    Print,
    Append(Value),
    Insert(Value),
    Change(Value),
}

pub(super) struct Command {
    pub(super) from: Option<Address>,
    pub(super) to: Option<Address>,
    pub(super) is_negated: bool,
    pub(super) action: Action,
}

/// The commands of a script, if all of them are understood.
pub(super) fn parse(shell: &mut Shell, script: &Value, is_extended: bool) -> Option<Vec<Command>> {
    let mut reader = Reader { shell, script, at: 0, is_extended };
    let mut commands = Vec::new();
    loop {
        reader.take_while(|c| c.is_whitespace() || c == ';');
        if reader.rest().is_empty() {
            return script.is_certain().then_some(commands);
        }
        commands.push(reader.command()?);
    }
}

struct Reader<'a> {
    shell: &'a mut Shell,
    script: &'a Value,
    at: usize,
    is_extended: bool,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.script.text()[self.at..]
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|character| self.at += character.len_utf8())
    }

    fn take(&mut self, text: &str) -> bool {
        let is_there = self.rest().starts_with(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.len() - rest.trim_start_matches(is_wanted).len()];
        self.at += taken.len();
        taken
    }

    /// Takes a placeholder whole, since its name may hold a delimiter.
    fn take_placeholder(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let end = rest.strip_prefix("${")?.find(['}', '$'])? + 3;
        let name = &rest[placeholders(&rest[..end]).next()?];
        self.take(name).then_some(name)
    }

    fn command(&mut self) -> Option<Command> {
        let from = self.address()?;
        let to = if self.take(",") { Some(self.address()??) } else { None };
        self.take_while(|c| c == ' ');
        let is_negated = self.take("!");
        self.take_while(|c| c == ' ');
        let action = match self.next()? {
            's' => self.substitution()?,
            'd' => Action::Delete,
            'p' => Action::Print,
            'a' => Action::Append(self.text()),
            'i' => Action::Insert(self.text()),
            'c' if to.is_none() => Action::Change(self.text()),
            _ => return None,
        };
        self.take_while(|c| c == ' ');
        let is_ended = self.rest().is_empty() || self.rest().starts_with([';', '\n']);
        is_ended.then_some(Command { from, to, is_negated, action })
    }

    /// The address, if there is one. The outer `None` is for one that is not understood.
    fn address(&mut self) -> Option<Option<Address>> {
        Some(Some(match self.take_while(|c| c.is_ascii_digit()) {
            "" if self.take("$") => Address::Last,
            "" if self.take("/") => {
                let (pattern, ignores_case) = (self.pattern('/')?, self.take("I"));
                Address::Matching(self.compile(&pattern, ignores_case)?)
            }
            "" => return Some(None),
            digits => Address::Line(digits.parse().ok()?),
        }))
    }

    fn pattern(&mut self, delimiter: char) -> Option<String> {
        let mut pattern = String::new();
        loop {
            match self.next()? {
                character if character == delimiter => return Some(pattern),
                '\\' => match self.next()? {
                    '|' if delimiter == '|' => pattern.push('|'),
                    escaped => pattern.extend(['\\', escaped]),
                },
                '[' => {
                    let rest = self.rest();
                    let length = rest.len() - pattern::class(rest, &['^'])?.1.len();
                    pattern.extend(["[", &rest[..length]]);
                    self.at += length;
                }
                character => pattern.push(character),
            }
        }
    }

    fn compile(&mut self, pattern: &str, ignores_case: bool) -> Option<Rc<Regex>> {
        (!pattern.is_empty() && !self.shell.unknowns.is_in(pattern)).then_some(())?;
        let flags = if ignores_case { "si" } else { "s" };
        self.shell.regex(&format!("(?{flags}){}", pattern::from_posix(pattern, self.is_extended)?))
    }

    fn substitution(&mut self) -> Option<Action> {
        let delimiter = self.next()?;
        let (pattern, mut new) = (self.pattern(delimiter)?, Vec::new());
        loop {
            let start = self.at;
            let text = match self.take_placeholder() {
                Some(name) => name.to_owned(),
                None => match self.next()? {
                    character if character == delimiter => break,
                    '\n' => return None,
                    '&' => {
                        new.push(Piece::Group(0));
                        continue;
                    }
                    '\\' => match self.next()? {
                        digit @ '0'..='9' => {
                            new.push(Piece::Group(digit as usize - '0' as usize));
                            continue;
                        }
                        'U' | 'L' | 'u' | 'l' | 'E' | 'x' | 'o' | 'd' => return None,
                        escaped => unescaped(escaped).into(),
                    },
                    character => character.into(),
                },
            };
            let text = self.script.slice(start..self.at).with_text(text);
            match new.last_mut() {
                Some(Piece::Text(last)) => last.push(&text),
                _ => new.push(Piece::Text(text)),
            }
        }
        let flags = self.take_while(|c| c.is_ascii_digit() || "gpiI".contains(c));
        let regex = self.compile(&pattern, flags.contains(['i', 'I']))?;
        let is_absent =
            |piece: &Piece| matches!(piece, Piece::Group(n) if *n >= regex.captures_len());
        (!new.iter().any(is_absent)).then_some(())?;
        let first = flags.trim_matches(char::is_alphabetic).parse().unwrap_or(1);
        Some(Action::Substitute {
            regex,
            new,
            first,
            is_global: flags.contains('g'),
            prints: flags.contains('p'),
        })
    }

    /// The line or lines of `a`, `i` or `c`.
    fn text(&mut self) -> Value {
        self.take_while(|c| c == ' ' || c == '\t');
        if self.take("\\") {
            self.take("\n");
        }
        let mut text = self.script.slice(self.at..self.at);
        // `$a\` adds no line, and only ends the last.
        if self.rest().is_empty() {
            return text;
        }
        while !self.rest().starts_with('\n')
            && let Some(character) = self.next()
        {
            let character =
                if character == '\\' { self.next().map(unescaped) } else { Some(character) };
            text.push_str(&String::from_iter(character));
        }
        text.with_line_feed()
    }
}

fn unescaped(character: char) -> char {
    match character {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        other => other,
    }
}
