//! The expansions that cut or change a value, such as `${name%suffix}`.

use brush_parser::ast::UnexpandedArithmeticExpr;
use brush_parser::word::{ParameterExpr as Expr, SubstringMatchKind};

use crate::pattern;
use crate::shell::Shell;
use crate::unknown::placeholders;
use crate::value::Value;

impl Shell {
    /// What `:offset:length` selects of `count` things.
    pub(crate) fn range(
        &mut self,
        offset: &UnexpandedArithmeticExpr,
        length: Option<&UnexpandedArithmeticExpr>,
        count: usize,
    ) -> Option<std::ops::Range<usize>> {
        let (offset, count) = (self.calculate(offset)?, count as i64);
        let start = if offset < 0 { count + offset } else { offset };
        let start = if start < 0 { count } else { start.min(count) };
        let length = length.map_or(Some(count), |length| self.calculate(length))?;
        let end = if length < 0 { count + length } else { start.saturating_add(length) };
        Some(start as usize..end.clamp(start, count) as usize)
    }

    /// Cuts, replaces or changes the case of a known word.
    pub(crate) fn edit(&mut self, expression: &Expr, word: &Value) -> Option<Value> {
        let text = word.text();
        let mut without = |pattern: &Option<String>, star: &str, before: &str, after: &str| {
            let regex = self.pattern(pattern.as_deref().unwrap_or_default(), star)?;
            let regex = self.regex(&format!("(?s){before}({regex}){after}"))?;
            let cut =
                regex.captures(text).and_then(|found| found.get(1)).map_or(0..0, |cut| cut.range());
            Some(if cut.start == 0 { word.after(cut.end) } else { word.slice(0..cut.start) })
        };
        let (first, rest) = text.split_at(text.chars().next().map_or(0, char::len_utf8));
        let is_blank = |pattern: &Option<String>| pattern.as_ref().is_none_or(String::is_empty);
        let edited = match expression {
            Expr::RemoveSmallestPrefixPattern { pattern, .. } => {
                return without(pattern, ".*?", "^", "");
            }
            Expr::RemoveLargestPrefixPattern { pattern, .. } => {
                return without(pattern, ".*", "^", "");
            }
            Expr::RemoveSmallestSuffixPattern { pattern, .. } => {
                return without(pattern, ".*", "^.*", "$");
            }
            Expr::RemoveLargestSuffixPattern { pattern, .. } => {
                return without(pattern, ".*", "", "$");
            }
            Expr::UppercasePattern { pattern, .. } if is_blank(pattern) => text.to_uppercase(),
            Expr::LowercasePattern { pattern, .. } if is_blank(pattern) => text.to_lowercase(),
            Expr::UppercaseFirstChar { pattern, .. } if is_blank(pattern) => {
                first.to_uppercase() + rest
            }
            Expr::LowercaseFirstChar { pattern, .. } if is_blank(pattern) => {
                first.to_lowercase() + rest
            }
            Expr::Substring { offset, length, .. } => {
                let range = self.range(offset, length.as_ref(), text.chars().count())?;
                text.chars().take(range.end).skip(range.start).collect()
            }
            Expr::ReplaceSubstring { pattern, replacement, match_kind, .. } => {
                let new = self.string(&word.with_text(replacement.as_deref().unwrap_or_default()));
                return self.replace(word, pattern, &new, match_kind);
            }
            _ => return None,
        };
        Some(word.with_text(edited))
    }

    fn replace(
        &mut self,
        word: &Value,
        old: &str,
        new: &Value,
        kind: &SubstringMatchKind,
    ) -> Option<Value> {
        let (regex, most) = match (self.pattern(old, ".*")?, kind) {
            (regex, SubstringMatchKind::Prefix) => (format!("^{regex}"), 1),
            (regex, SubstringMatchKind::Suffix) => (format!("{regex}$"), 1),
            (regex, _) if regex.is_empty() => return Some(word.clone()),
            (regex, SubstringMatchKind::FirstOccurrence) => (regex, 1),
            (regex, SubstringMatchKind::Anywhere) => (regex, usize::MAX),
        };
        let regex = self.regex(&format!("(?s){regex}")).filter(|_| new.is_certain())?;
        let (mut all, mut done) = (word.slice(0..0), 0);
        for found in self.find_all(&regex, word.text())?.iter().take(most) {
            let found = found.get(0)?;
            if placeholders(word.text()).any(|it| it.start < found.end() && found.start() < it.end)
            {
                return None;
            }
            self.spend(new.size()).then_some(())?;
            all.push(&word.slice(done..found.start()));
            all.push_str(new.text());
            done = found.end();
        }
        all.push(&word.after(done));
        Some(all)
    }

    /// The regular expression for the pattern of an expansion, if it is known.
    fn pattern(&mut self, source: &str, star: &str) -> Option<String> {
        let glob = pattern::glob(&self.parts(&self.value(source), false));
        (!self.unknowns.is_in(&glob.replace('\\', ""))).then(|| pattern::from_glob(&glob, star))?
    }
}
