//! `$name` and `${...}`.

use brush_parser::word::{Parameter, ParameterExpr as Expr, ParameterTestType, SpecialParameter};

use crate::part::Part;
use crate::shell::{Jump, Shell};
use crate::state::{ARGUMENTS, Status};
use crate::unknown::{is_known, is_placeholder};
use crate::value::Value;

/// The value of `$?` after a failure whose code is not known.
pub(crate) const FAILED: &str = "${status.failed}";

/// The variables that a shell sets by itself, to values that cannot be known.
const AUTOMATIC: &str =
    "BASHPID BASH_VERSION EUID HOSTNAME LINENO PIPESTATUS PPID RANDOM SECONDS UID";

impl Shell {
    pub(crate) fn parameter(
        &mut self,
        expression: &Expr,
        written: &Value,
        is_quoted: bool,
    ) -> Vec<Part> {
        let Some((parameter, indirect)) = subject(expression) else {
            let words = self.keys(expression).unwrap_or_else(|| vec![self.unknown("value")]);
            return self.spread(words, None, is_quoted);
        };
        let mut words = self.look(parameter);
        // A value that is not known has become part of the script, as through `eval`.
        if words.is_empty() && self.unknowns.given.contains(written.text()) {
            return vec![Part::Quoted(written.clone())];
        }
        if indirect {
            words = match words.first() {
                Some(name) if is_known(name) => Vec::from_iter(self.variable(name.text())),
                Some(name) => vec![self.unknowns.derive(name, "!")],
                None => words,
            };
        }
        if !self.spend(words.iter().map(Value::size).sum()) {
            return Vec::new();
        }
        let operand =
            |text: &Option<String>| written.with_text(text.as_deref().unwrap_or_default());
        let words = match expression {
            Expr::Parameter { .. } => words,
            Expr::UseDefaultValues { test_type, default_value: other, .. }
            | Expr::AssignDefaultValues { test_type, default_value: other, .. }
            | Expr::UseAlternativeValue { test_type, alternative_value: other, .. } => {
                let is_alternative = matches!(expression, Expr::UseAlternativeValue { .. });
                let assigns = matches!(expression, Expr::AssignDefaultValues { .. });
                let words = match self.is_missing(&words, test_type) {
                    Some(is_missing) if is_missing == is_alternative => words,
                    Some(_) if assigns => vec![self.string(&operand(other))],
                    Some(_) => return self.operand(&operand(other), is_quoted),
                    None if is_alternative => vec![self.string(&operand(other)).optional()],
                    None if operand(other).text().is_empty() => words,
                    None => vec![self.unknowns.derive(&words[0], written.text())],
                };
                if let (true, Parameter::Named(name), [value]) = (assigns, parameter, &words[..]) {
                    self.state.set(name, value.clone());
                }
                words
            }
            Expr::IndicateErrorIfNullOrUnset { test_type, .. } => {
                if self.is_missing(&words, test_type) == Some(true) {
                    self.state.status = Status::Failed;
                    self.jump(Jump::Exit);
                }
                words
            }
            Expr::ParameterLength { .. } if joining(parameter).is_some() => {
                vec![self.number_of(&words)]
            }
            Expr::ParameterLength { .. } => vec![match words.first() {
                Some(word) if !is_known(word) => self.unknowns.derive(word, "#"),
                word => self.value(word.map_or(0, |word| word.text().chars().count()).to_string()),
            }],
            Expr::Substring { offset, length, .. } if joining(parameter).is_some() => {
                if matches!(parameter, Parameter::Special(_)) {
                    words.insert(0, self.state.get("0").cloned().unwrap_or_else(|| self.value("")));
                }
                let range = self.range(offset, length.as_ref(), words.len());
                range.map_or_else(|| vec![self.unknown("value")], |range| words[range].to_vec())
            }
            _ => {
                let edit = |word: &Value| {
                    // As for `sed`, a text that is only partly unknown is searched in the rest.
                    let is_search = matches!(expression, Expr::ReplaceSubstring { .. })
                        && word.is_certain()
                        && !is_placeholder(word.text());
                    let edited = (is_search || is_known(word))
                        .then(|| self.edit(expression, word))
                        .flatten();
                    edited.unwrap_or_else(|| self.unknowns.derive(word, written.text()))
                };
                words.iter().map(edit).collect()
            }
        };
        self.spread(words, joining(parameter), is_quoted)
    }

    /// The parts that words make. Those of `$@` stay apart, and those of `"$*"` are joined.
    fn spread(&mut self, mut words: Vec<Value>, joins: Option<bool>, is_quoted: bool) -> Vec<Part> {
        if is_quoted && (joins == Some(true) || joins.is_none() && words.is_empty()) {
            let separator: String = self.separators().chars().take(1).collect();
            words = vec![Value::join(&words, &separator, &self.place)];
        }
        let parts =
            words.into_iter().flat_map(|word| [Part::Boundary, Part::expanded(word, is_quoted)]);
        parts.skip(1).collect()
    }

    /// Expands the word of `${name:-word}`.
    fn operand(&mut self, source: &Value, is_quoted: bool) -> Vec<Part> {
        let empty = Part::expanded(source.with_text(""), is_quoted);
        let loosen = |part| if let Part::Bare(value) = part { Part::Loose(value) } else { part };
        self.parts(source, is_quoted).into_iter().map(loosen).chain([empty]).collect()
    }

    fn is_missing(&self, words: &[Value], test: &ParameterTestType) -> Option<bool> {
        match (words, test) {
            ([only], ParameterTestType::UnsetOrNull) => self.unknowns.is_empty(only),
            ([only], _) if self.unknowns.is_empty(only).is_none() => None,
            _ => Some(words.is_empty()),
        }
    }

    /// The words of a parameter. One that is not set has none.
    fn look(&mut self, parameter: &Parameter) -> Vec<Value> {
        let one = match parameter {
            Parameter::Named(name) => self.variable(name),
            Parameter::Positional(number) => self.element(ARGUMENTS, Some(*number as usize - 1)),
            Parameter::NamedWithIndex { name, index } => {
                match self.index(index, self.state.words(name).len()) {
                    Some(0) => self.variable(name),
                    index => self.element(name, index),
                }
            }
            Parameter::NamedWithAllIndices { name, .. } => return self.state.words(name).to_vec(),
            Parameter::Special(special) => match (special, self.state.status) {
                (SpecialParameter::AllPositionalParameters { .. }, _) => {
                    return self.state.words(ARGUMENTS).to_vec();
                }
                (SpecialParameter::PositionalParameterCount, _) => {
                    let arguments = self.state.words(ARGUMENTS).to_vec();
                    Some(self.number_of(&arguments))
                }
                (SpecialParameter::ShellName, _) => self.state.get("0").cloned(),
                (SpecialParameter::LastExitStatus, Status::Code(code)) => {
                    Some(self.value(code.to_string()))
                }
                (SpecialParameter::LastExitStatus, Status::Failed) => Some(self.value(FAILED)),
                _ => Some(self.unknown("number")),
            },
        };
        one.into_iter().collect()
    }

    pub(crate) fn variable(&mut self, name: &str) -> Option<Value> {
        match (self.state.get(name), name) {
            (_, "PWD") => Some(self.value(&self.state.directory)),
            (None, "BASH_SOURCE") => self.state.get("0").cloned(),
            (None, _) if AUTOMATIC.split(' ').any(|other| other == name) => {
                Some(self.unknown(name))
            }
            (value, _) => value.cloned(),
        }
    }

    /// An element of an array. Its position is unknown after a word that may be several or none.
    pub(crate) fn element(&mut self, name: &str, index: Option<usize>) -> Option<Value> {
        let words = self.state.words(name);
        let is_placed = |&index: &usize| words.iter().take(index).all(Value::is_one_word);
        match index.filter(is_placed) {
            Some(index) => words.get(index).cloned(),
            None => {
                let all = Value::join(words, " ", &self.place);
                self.spend(all.size());
                Some(self.unknowns.derive(&all, &format!("{index:?}")))
            }
        }
    }

    fn number_of(&mut self, words: &[Value]) -> Value {
        self.spend(words.iter().map(Value::size).sum());
        match words.iter().all(Value::is_one_word) {
            true => self.value(words.len().to_string()),
            false => self.unknown("number"),
        }
    }

    /// The words of `${!name[@]}`.
    fn keys(&mut self, expression: &Expr) -> Option<Vec<Value>> {
        let Expr::MemberKeys { variable_name, .. } = expression else { return None };
        let last = self.state.words(variable_name).len() as i64 - 1;
        let keys: Vec<_> = self.sequence(0, 1, last).collect();
        Some(keys.into_iter().map(|key| self.value(key)).collect())
    }
}

/// Whether a parameter that stands for many words joins them in quotes.
fn joining(parameter: &Parameter) -> Option<bool> {
    match parameter {
        Parameter::NamedWithAllIndices { concatenate, .. }
        | Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }) => {
            Some(*concatenate)
        }
        _ => None,
    }
}

/// The parameter that an expansion is about, and whether it names another.
fn subject(expression: &Expr) -> Option<(&Parameter, bool)> {
    match expression {
        Expr::Parameter { parameter, indirect }
        | Expr::UseDefaultValues { parameter, indirect, .. }
        | Expr::AssignDefaultValues { parameter, indirect, .. }
        | Expr::IndicateErrorIfNullOrUnset { parameter, indirect, .. }
        | Expr::UseAlternativeValue { parameter, indirect, .. }
        | Expr::ParameterLength { parameter, indirect }
        | Expr::RemoveSmallestSuffixPattern { parameter, indirect, .. }
        | Expr::RemoveLargestSuffixPattern { parameter, indirect, .. }
        | Expr::RemoveSmallestPrefixPattern { parameter, indirect, .. }
        | Expr::RemoveLargestPrefixPattern { parameter, indirect, .. }
        | Expr::Substring { parameter, indirect, .. }
        | Expr::Transform { parameter, indirect, .. }
        | Expr::UppercaseFirstChar { parameter, indirect, .. }
        | Expr::UppercasePattern { parameter, indirect, .. }
        | Expr::LowercaseFirstChar { parameter, indirect, .. }
        | Expr::LowercasePattern { parameter, indirect, .. }
        | Expr::ReplaceSubstring { parameter, indirect, .. } => Some((parameter, *indirect)),
        Expr::VariableNames { .. } | Expr::MemberKeys { .. } => None,
    }
}
