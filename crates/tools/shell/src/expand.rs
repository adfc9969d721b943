//! Turns the words of a script into values: quotes and substitutions.

use brush_parser::ast;
use brush_parser::word::{WordPiece, WordPieceWithSource};

use crate::escapes::unescape;
use crate::parse;
use crate::part::{Part, joined};
use crate::shell::Shell;
use crate::unknown::is_placeholder;
use crate::value::Value;

impl Shell {
    /// A word as it is written.
    pub(crate) fn source(&self, word: &ast::Word) -> Value {
        let first = word.loc.as_ref().map(|span| span.start.line.saturating_sub(1));
        let mut source = self.value("");
        for (index, line) in word.value.split_inclusive('\n').enumerate() {
            let place = first.and_then(|first| self.process.source.get(first + index));
            source.push(&Value::new(line, place.unwrap_or(&self.place)));
        }
        source
    }

    /// Expands a word without splitting it.
    pub(crate) fn string(&mut self, source: &Value) -> Value {
        let parts = self.parts(source, false);
        joined(&parts, source)
    }

    /// Expands the body of a here-document.
    pub(crate) fn document(&mut self, source: &Value) -> Value {
        let parts = self.parse_and_expand(source, true, true);
        joined(&parts, source)
    }

    pub(crate) fn parts(&mut self, source: &Value, is_quoted: bool) -> Vec<Part> {
        self.parse_and_expand(source, is_quoted, false)
    }

    fn parse_and_expand(
        &mut self,
        source: &Value,
        is_quoted: bool,
        is_document: bool,
    ) -> Vec<Part> {
        let mut parts = Vec::new();
        if !self.is_running() || !self.spend(4 * source.size()) {
            return parts;
        }
        let Some(pieces) = parse::word(source.text(), is_document) else {
            self.gap(parse::NOT_PARSED);
            return vec![Part::Quoted(self.unknown("value"))];
        };
        self.nested(|shell| shell.pieces(&pieces, source, is_quoted, &mut parts));
        parts
    }

    fn pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        source: &Value,
        is_quoted: bool,
        parts: &mut Vec<Part>,
    ) {
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            let written = source.slice(*start_index..*end_index);
            let inside = |opening: usize| written.slice(opening..written.text().len() - 1);
            let part = match piece {
                WordPiece::Text(_) if is_quoted => Part::Quoted(without_continuations(&written)),
                WordPiece::Text(_) => Part::Bare(written),
                // In the word of `"${name:+word}"`, they are no quotes.
                WordPiece::SingleQuotedText(_) if is_quoted => {
                    parts.push(Part::Quoted(written.slice(0..1)));
                    parts.extend(self.parse_and_expand(&inside(1), true, true));
                    Part::Quoted(written.slice(0..1))
                }
                WordPiece::SingleQuotedText(_) => Part::Quoted(inside(1)),
                WordPiece::AnsiCQuotedText(_) => Part::Quoted(unescape(&inside(2), true)),
                WordPiece::EscapeSequence(text)
                    if is_quoted && !text.ends_with(['$', '`', '"', '\\', '}']) =>
                {
                    Part::Quoted(written)
                }
                WordPiece::EscapeSequence(_) => Part::Quoted(written.after(1)),
                WordPiece::DoubleQuotedSequence(pieces)
                | WordPiece::GettextDoubleQuotedSequence(pieces) => {
                    parts.extend(pieces.is_empty().then(|| Part::Quoted(written.with_text(""))));
                    self.pieces(pieces, source, true, parts);
                    continue;
                }
                WordPiece::ParameterExpansion(expression) => {
                    parts.extend(self.parameter(expression, &written, is_quoted));
                    continue;
                }
                WordPiece::CommandSubstitution(_) => {
                    Part::expanded(self.substitute(&inside(2)), is_quoted)
                }
                WordPiece::BackquotedCommandSubstitution(script) => {
                    let script = script.replace("\\$", "$").replace("\\\\", "\\");
                    Part::expanded(self.substitute(&written.with_text(script)), is_quoted)
                }
                WordPiece::ArithmeticExpression(sum) => Part::Quoted(match self.calculate(sum) {
                    Some(number) => written.with_text(number.to_string()),
                    None => self.unknown("number"),
                }),
                WordPiece::TildeExpansion(_) => Part::Quoted(written),
            };
            parts.push(part);
        }
    }

    /// The value of `$(script)`.
    fn substitute(&mut self, script: &Value) -> Value {
        self.substitutions += 1;
        let file = script.text().trim_start().strip_prefix('<');
        let cat = file.map(|file| script.with_text(format!("cat {file}")));
        let output = self.capture(|shell| {
            shell.process.options.retain(|&option| option != 'e' || shell.process.is_posix);
            shell.script(cat.as_ref().unwrap_or(script), false);
        });
        let mut value = output.slice(0..output.text().trim_end_matches('\n').len());
        let is_vague = |line: Value| !line.is_certain() || is_placeholder(line.text().trim_end());
        if value.text().is_empty() && !output.gaps.is_empty() {
            value = self.unknown("value");
        } else if value.text().is_empty() || !value.lines().all(is_vague) {
            value.add_gaps(&output.gaps);
        } else if !value.is_certain() || !is_placeholder(value.text()) {
            value = self.unknowns.derive(&value, "");
        }
        value
    }
}

/// Joins each line that ends in a backslash to the next.
fn without_continuations(text: &Value) -> Value {
    let mut all = text.slice(0..0);
    for line in text.lines() {
        all.push(&line.slice(0..line.text().strip_suffix("\\\n").unwrap_or(line.text()).len()));
    }
    all
}
