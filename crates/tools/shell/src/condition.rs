//! `[ ... ]` and `[[ ... ]]`. A truth that is not known is `None`.

use brush_parser::ast::{self, BinaryPredicate, ExtendedTestExpr as Expr};

use crate::part::{Part, joined};
use crate::pattern::{self, WILDCARDS};
use crate::shell::Shell;
use crate::unknown::is_known;
use crate::value::Value;

const COMPARISONS: [&str; 14] =
    ["=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];

/// Whether any holds. It stops at the first that does.
pub(crate) fn any(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for truth in truths {
        match truth {
            Some(true) => return truth,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

fn not(truth: Option<bool>) -> Option<bool> {
    truth.map(|truth| !truth)
}

impl Shell {
    pub(crate) fn test(&mut self, words: &[Value]) -> Option<bool> {
        let texts: Vec<_> = words.iter().map(Value::text).collect();
        self.spend(16 * texts.len());
        let outside_brackets = |operator: &str| {
            let mut depth = 0;
            texts.iter().enumerate().position(|(index, &text)| {
                depth += i32::from(text == "(") - i32::from(text == ")");
                depth == 0 && index > 0 && text == operator
            })
        };
        self.nested(|shell| match texts[..] {
            [] => Some(false),
            [_] => not(shell.unknowns.is_empty(&words[0])),
            ["!", _] => not(shell.test(&words[1..])),
            [operator, _] => shell.unary(operator, &words[1]),
            [_, operator, _] if COMPARISONS.contains(&operator) => {
                shell.compare(&words[0], operator, &words[2])
            }
            _ => match (outside_brackets("-o"), outside_brackets("-a"), &texts[..]) {
                (Some(at), ..) => {
                    any([&words[..at], &words[at + 1..]].map(|side| shell.test(side)))
                }
                (_, Some(at), _) => {
                    not(any([&words[..at], &words[at + 1..]].map(|side| not(shell.test(side)))))
                }
                (.., ["!", ..]) => not(shell.test(&words[1..])),
                (.., ["(", .., ")"]) => shell.test(&words[1..words.len() - 1]),
                _ => words.iter().all(is_known).then_some(false),
            },
        })?
    }

    pub(crate) fn extended_test(&mut self, test: &Expr) -> Option<bool> {
        self.nested(|shell| match test {
            Expr::Or(left, right) => {
                any([left, right].iter().map(|side| shell.extended_test(side)))
            }
            Expr::And(left, right) => {
                not(any([left, right].iter().map(|side| not(shell.extended_test(side)))))
            }
            Expr::Not(inner) => not(shell.extended_test(inner)),
            Expr::Parenthesized(inner) => shell.extended_test(inner),
            Expr::UnaryTest(predicate, word) => {
                let value = shell.string(&shell.source(word));
                shell.unary(&predicate.to_string(), &value)
            }
            Expr::BinaryTest(predicate, left, right) => {
                let left = shell.string(&shell.source(left));
                shell.extended_comparison(&left, predicate, right)
            }
        })?
    }

    fn extended_comparison(
        &mut self,
        left: &Value,
        predicate: &BinaryPredicate,
        right: &ast::Word,
    ) -> Option<bool> {
        match predicate {
            BinaryPredicate::StringExactlyMatchesPattern => self.matches(left, right),
            BinaryPredicate::StringDoesNotExactlyMatchPattern => not(self.matches(left, right)),
            BinaryPredicate::StringMatchesRegex | BinaryPredicate::StringContainsSubstring => {
                self.search(left, right)
            }
            _ => {
                let (operator, right) = (predicate.to_string(), self.string(&self.source(right)));
                if !operator.starts_with('-') {
                    return self.compare(left, &operator, &right);
                }
                let (left, right) = (self.evaluate(left)?, self.evaluate(&right)?);
                self.compare(
                    &self.value(left.to_string()),
                    &operator,
                    &self.value(right.to_string()),
                )
            }
        }
    }

    /// Whether a value fits a pattern with wildcards.
    pub(crate) fn matches(&mut self, value: &Value, pattern: &ast::Word) -> Option<bool> {
        let source = self.source(pattern);
        let parts = self.parts(&source, false);
        let (text, glob) = (joined(&parts, &source), pattern::glob(&parts));
        let is_wild = |part: &Part| {
            matches!(part, Part::Bare(bare) | Part::Loose(bare)
                if bare.text().contains(WILDCARDS) || bare.text().contains('('))
        };
        match glob.as_str() {
            "*" => Some(true),
            _ if !parts.iter().any(is_wild) => self.unknowns.are_equal(value, &text),
            _ if !is_known(value) || !is_known(&text) || !self.spend(value.size()) => None,
            _ => {
                let regex = format!("(?s)^{}$", pattern::from_glob(&glob, ".*")?);
                Some(self.regex(&regex)?.is_match(value.text()))
            }
        }
    }

    /// Follows `=~`.
    fn search(&mut self, value: &Value, pattern: &ast::Word) -> Option<bool> {
        let source = self.source(pattern);
        let parts = self.parts(&source, false);
        let regex = pattern::from_posix(&pattern::escaped(&parts, "\\.*+?[](){}|^$"), true);
        let regex = regex.filter(|_| is_known(value) && is_known(&joined(&parts, &source)));
        let Some(regex) = regex.and_then(|regex| self.regex(&regex)) else {
            let mut groups = self.unknowns.derive(value, source.text());
            groups.may_split = true;
            self.state.set_array("BASH_REMATCH", vec![groups]);
            return None;
        };
        self.spend(value.size() * regex.captures_len()).then_some(())?;
        let found = regex.captures(value.text());
        let groups = found.iter().flat_map(|found| found.iter());
        let groups = groups.map(|group| value.slice(group.map_or(0..0, |group| group.range())));
        self.state.set_array("BASH_REMATCH", groups.collect());
        Some(found.is_some())
    }

    fn unary(&mut self, operator: &str, operand: &Value) -> Option<bool> {
        let path = self.state.path(operand.text());
        let file = self.state.disk.read(&path);
        match (operator, file) {
            ("-z", _) => self.unknowns.is_empty(operand),
            ("-n", _) => not(self.unknowns.is_empty(operand)),
            ("-v", _) => match self.state.get(operand.text()) {
                Some(value) => self.unknowns.is_empty(value).map(|_| true),
                None => Some(false),
            },
            _ if operand.text().is_empty() || !operator.starts_with('-') => Some(false),
            (_, Some(file)) if file.may_be_absent => None,
            ("-f" | "-e" | "-r" | "-w" | "-x", Some(_)) => Some(true),
            ("-s", Some(file)) if file.lines.is_empty() && file.gaps.is_empty() => Some(false),
            ("-s", Some(file)) => file.lines.iter().any(|line| line.is_certain).then_some(true),
            ("-d" | "-e" | "-r" | "-w" | "-x", _) if self.is_folder(&path) => Some(true),
            ("-d", Some(_)) => Some(false),
            // As at the first start, a file is absent unless the user has given it.
            ("-f" | "-e" | "-r" | "-s", None) if is_known(operand) => {
                self.absent_files += 1;
                Some(false)
            }
            _ => None,
        }
    }

    fn compare(&mut self, left: &Value, operator: &str, right: &Value) -> Option<bool> {
        match operator {
            "=" | "==" => return self.unknowns.are_equal(left, right),
            "!=" => return not(self.unknowns.are_equal(left, right)),
            "-nt" | "-ot" | "-ef" => return None,
            _ if !is_known(left) || !is_known(right) => return None,
            "<" => return Some(left.text() < right.text()),
            ">" => return Some(left.text() > right.text()),
            _ => {}
        }
        let [Ok(left), Ok(right)] = [left, right].map(|side| side.text().trim().parse::<i64>())
        else {
            return Some(false);
        };
        match operator {
            "-eq" => Some(left == right),
            "-ne" => Some(left != right),
            "-lt" => Some(left < right),
            "-le" => Some(left <= right),
            "-gt" => Some(left > right),
            "-ge" => Some(left >= right),
            _ => None,
        }
    }
}
