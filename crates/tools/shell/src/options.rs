//! The options of a command, in the usual syntax.

use crate::shell::PIPEFAIL;
use crate::value::Value;

/// The long options that mean the same as a letter, in each tool that has them.
const LETTERS: [(&str, char); 14] = [
    ("append", 'a'),
    ("delimiter", 'd'),
    ("expression", 'e'),
    ("extended-regexp", 'E'),
    ("fields", 'f'),
    ("fixed-strings", 'F'),
    ("in-place", 'i'),
    ("invert-match", 'v'),
    ("no-clobber", 'n'),
    ("regexp-extended", 'E'),
    ("regid", 'g'),
    ("reuid", 'u'),
    ("signal", 's'),
    ("user", 'u'),
];

/// The letter that a shell's `-o name` stands for, if it is one that is followed.
pub(crate) fn shell_letter(name: &Value) -> Option<char> {
    let names = [("errexit", 'e'), ("allexport", 'a'), ("noglob", 'f'), ("pipefail", PIPEFAIL)];
    names.iter().find(|row| row.0 == name.text()).map(|row| row.1)
}

/// Each option's letter, and its value if it takes one. Other long options have the letter `-`.
#[derive(Default)]
pub(crate) struct Options(Vec<(char, Option<Value>)>);

impl Options {
    /// The options before the first operand, and the rest. The letters in `valued` take a value.
    pub(crate) fn leading<'a>(mut words: &'a [Value], valued: &str) -> (Options, &'a [Value]) {
        let mut options = Options::default();
        while let Some(rest) = options.take(words, valued) {
            words = rest;
        }
        (options, if starts_with_end_mark(words) { &words[1..] } else { words })
    }

    /// The options wherever they stand, and the operands.
    pub(crate) fn anywhere(mut words: &[Value], valued: &str) -> (Options, Vec<Value>) {
        let (mut options, mut operands) = (Options::default(), Vec::new());
        while !words.is_empty() && !starts_with_end_mark(words) {
            words = options.take(words, valued).unwrap_or_else(|| {
                operands.push(words[0].clone());
                &words[1..]
            });
        }
        operands.extend(words.iter().skip(1).cloned());
        (options, operands)
    }

    /// Takes the options of the first word, if it has any, and gives the words that are left.
    fn take<'a>(&mut self, words: &'a [Value], valued: &str) -> Option<&'a [Value]> {
        let (word, mut rest) = words.split_first()?;
        let letters = word.text().strip_prefix('-').filter(|text| !["", "-"].contains(text))?;
        let mut value_from = |start: usize| match start < word.text().len() {
            true => Some(word.after(start)),
            false => rest.split_off_first().cloned(),
        };
        if let Some(long) = letters.strip_prefix('-') {
            let name = long.split('=').next().unwrap_or_default();
            let letter = LETTERS.iter().find(|row| row.0 == name).map_or('-', |row| row.1);
            let value = valued.contains(letter).then(|| value_from(name.len() + 3));
            self.0.push((letter, value.flatten()));
            return Some(rest);
        }
        for (index, letter) in letters.char_indices() {
            if valued.contains(letter) {
                self.0.push((letter, value_from(index + 2)));
                break;
            }
            self.0.push((letter, None));
        }
        Some(rest)
    }

    pub(crate) fn has(&self, letter: char) -> bool {
        self.0.iter().any(|option| option.0 == letter)
    }

    pub(crate) fn values(&self, letter: char) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |option| option.0 == letter).flat_map(|option| &option.1)
    }

    pub(crate) fn value(&self, letter: char) -> Option<&Value> {
        self.values(letter).last()
    }

    pub(crate) fn are_among(&self, letters: &str) -> bool {
        self.0.iter().all(|option| letters.contains(option.0))
    }
}

fn starts_with_end_mark(words: &[Value]) -> bool {
    words.first().is_some_and(|word| word.text() == "--")
}
