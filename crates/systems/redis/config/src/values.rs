//! Reads arguments as the server does: strictly on data nodes, and with `atoi` in Sentinel.

use failsim_core::Time;
use failsim_system::Note;

use crate::directive::Directive;
use crate::error::{Error, FileError};
use crate::sourced::Address;
use crate::template;

const INT_MAX: u32 = i32::MAX as u32;

impl Directive {
    /// Refuses `word` as a template variable if it is one, and otherwise for not being `expected`.
    pub(crate) fn refuse(&self, word: &str, expected: &str) -> Error {
        // In a word that the line hides, what follows a `$` could be the end of a password.
        let is_safe = self.line.text.contains(word) || template::is_placeholder(word);
        let cause = template::refusal(word).filter(|_| is_safe);
        cause.unwrap_or_else(|| FileError::Value(expected.to_owned())).at(&self.line)
    }

    pub(crate) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Error> {
        let word = &self.arguments[0];
        let found = choices.iter().find(|(name, _)| word.eq_ignore_ascii_case(name));
        found.map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.refuse(word, &names.join(" or "))
        })
    }

    pub(crate) fn switch(&self) -> Result<bool, Error> {
        self.choice(&[("yes", true), ("no", false)])
    }

    /// A data node's integer, which has no unit, sign or leading zero.
    pub(crate) fn integer(&self, min: u32) -> Result<u32, Error> {
        let word = &self.arguments[0];
        let value = word.parse::<u32>().ok().filter(|value| value.to_string() == *word);
        value.filter(|value| (min..=INT_MAX).contains(value)).ok_or_else(|| {
            self.refuse(word, &format!("a plain number from {min} to {INT_MAX}, with no unit"))
        })
    }

    pub(crate) fn seconds(&self, min: u32) -> Result<Time, Error> {
        Ok(Time::secs(self.integer(min)?.into()))
    }

    pub(crate) fn size(&self, word: &str, min: u64) -> Result<u64, Error> {
        let (digits, unit) = split_digits(word);
        let factor = match unit.to_ascii_lowercase().as_str() {
            "" | "b" => Some(1),
            "k" => Some(1_000),
            "m" => Some(1_000_000),
            "g" => Some(1_000_000_000),
            "kb" => Some(1 << 10),
            "mb" => Some(1 << 20),
            "gb" => Some(1 << 30),
            _ => None,
        };
        let bytes = factor.and_then(|factor| digits.parse::<i64>().ok()?.checked_mul(factor));
        bytes.map(i64::unsigned_abs).filter(|&bytes| bytes >= min).ok_or_else(|| {
            self.refuse(word, &format!("a whole size of at least {min}, such as 64mb"))
        })
    }

    /// A port only serves to match files to each other, so a template variable is passed over.
    pub(crate) fn port(&self, word: &str) -> Result<u16, Error> {
        let port = word.parse().ok().or(template::variable(word).map(|_| 0));
        port.ok_or_else(|| self.refuse(word, "a port from 0 to 65535"))
    }

    /// A Sentinel number: its leading digits count, and whatever follows is dropped.
    pub(crate) fn lenient(
        &self,
        index: usize,
        min: i32,
        notes: &mut Vec<Note>,
    ) -> Result<i32, Error> {
        let word = &self.arguments[index];
        let value = atoi(word);
        if value < min || template::variable(word).is_some() {
            return Err(self.refuse(word, &format!("a number from {min} to {INT_MAX}")));
        }
        if word.parse() != Ok(value) {
            let is_time = self.form.kinds().nth(index) == Some("<milliseconds>");
            let unit = if is_time { " ms" } else { "" };
            let message = format!(
                "Sentinel reads this as {value}{unit}, and so does the simulation: only the \
                 leading digits count, up to {INT_MAX}; write a plain number"
            );
            let is_as_meant = is_time && word.eq_ignore_ascii_case(&format!("{value}ms"));
            notes.push(if is_as_meant { Note::warning } else { Note::unjudged }(
                &self.line, message,
            ));
        }
        Ok(value)
    }

    pub(crate) fn milliseconds(&self, min: i32, notes: &mut Vec<Note>) -> Result<Time, Error> {
        Ok(Time::millis(self.lenient(1, min, notes)?.into()))
    }

    pub(crate) fn lenient_port(&self, index: usize, notes: &mut Vec<Note>) -> Result<u16, Error> {
        let word = &self.arguments[index];
        if template::variable(word).is_some() {
            return Ok(0);
        }
        self.port(&self.lenient(index, i32::MIN, notes)?.to_string())
    }

    /// The host and port that follow the master's name in a Sentinel option.
    pub(crate) fn address(&self, notes: &mut Vec<Note>) -> Result<Address, Error> {
        Ok(Address::new(&self.arguments[1], self.lenient_port(2, notes)?))
    }

    /// Sentinel reads an epoch with `strtoull`, which also stops at the first other character.
    pub(crate) fn epoch(&self) -> u64 {
        split_digits(&self.arguments[1]).0.parse().unwrap_or(0)
    }
}

fn split_digits(word: &str) -> (&str, &str) {
    word.split_at(word.bytes().take_while(u8::is_ascii_digit).count())
}

/// `atoi` as 64-bit Linux has it: saturate to a `long`, then keep the low 32 bits.
fn atoi(word: &str) -> i32 {
    let word = word.trim_ascii_start();
    let sign = if word.starts_with('-') { -1 } else { 1 };
    let (digits, _) = split_digits(word.strip_prefix(['-', '+']).unwrap_or(word));
    let push = |value: i64, digit: u8| {
        value.saturating_mul(10).saturating_add(sign * i64::from(digit - b'0'))
    };
    digits.bytes().fold(0, push) as i32
}
