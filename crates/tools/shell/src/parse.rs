//! The parser, behind guards.
//!
//! It recurses and backtracks, so some nestings cost it exponential time. Those count for more
//! against one limit, which no script written by hand comes near.

use std::sync::{Arc, LazyLock};

use brush_parser::word::WordPieceWithSource;
use brush_parser::{ParseError, ParserOptions, Token, TokenizerError, ast};
use regex::Regex;

const SCRIPT_BYTES_MAX: usize = 256 << 10;
const EXPANSIONS_MAX: usize = 4000;
const ARITHMETIC_BYTES_MAX: usize = 1000;
const NESTING_MAX: usize = 32;

const TOO_LARGE: &str = "the script is too large or too deeply nested";
pub(crate) const NOT_PARSED: &str = "the script could not be parsed";
const NOT_CLOSED: &str = "this here-document never ends and swallows the commands after it (put \
    its end mark alone on a line, unindented; in YAML, write the script after `|`, not `>`)";

/// The parser cannot take a here-document with an empty end mark, or a huge file descriptor.
static UNPARSABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(^|[^<])<<-?[ \t]*(''|""|\$[({\[])|(^|[\s;&|()<>])[0-9]{10,}[<>]"#).unwrap()
});

fn options() -> ParserOptions {
    ParserOptions { tilde_expansion_at_word_start: false, ..ParserOptions::default() }
}

/// The commands of a script, or the line at fault and the reason.
pub(crate) fn script(text: &str) -> Result<ast::Program, (usize, &'static str)> {
    let expansions = ["$(", "${", "$["].map(|start| text.matches(start).count());
    if text.len() > SCRIPT_BYTES_MAX || expansions.iter().sum::<usize>() > EXPANSIONS_MAX {
        return Err((1, TOO_LARGE));
    }
    if UNPARSABLE.is_match(&text.replace("\\\n", "")) {
        return Err((1, NOT_PARSED));
    }
    let text = text.replace("\r\n", "\n") + "\n";
    let mut tokens = brush_parser::uncached_tokenize_str(&text, &options().tokenizer_options())
        .map_err(unreadable)?;
    mend_lines(&mut tokens, &text);
    if let Some(token) = too_deep(&tokens) {
        return Err((token.location().start.line, TOO_LARGE));
    }
    brush_parser::parse_tokens(&tokens, &options()).map_err(|error| match error {
        ParseError::ParsingNear(position) => (position.line, NOT_PARSED),
        _ => (1, NOT_PARSED),
    })
}

fn unreadable(error: TokenizerError) -> (usize, &'static str) {
    match error {
        // The positions are text, as in `3,14, 3,20`.
        TokenizerError::UnterminatedHereDocuments(_, positions) => {
            let line = positions.split(',').next().and_then(|line| line.parse().ok());
            (line.unwrap_or(1), NOT_CLOSED)
        }
        TokenizerError::UnterminatedSingleQuote(start)
        | TokenizerError::UnterminatedDoubleQuote(start) => (start.line, "a quote is never closed"),
        _ => (1, NOT_PARSED),
    }
}

pub(crate) fn word(text: &str, is_document: bool) -> Option<Vec<WordPieceWithSource>> {
    let parse =
        if is_document { brush_parser::word::parse_heredoc } else { brush_parser::word::parse };
    is_shallow(text, is_document).then(|| parse(text, &options()).ok())?
}

pub(crate) fn arithmetic(text: &str) -> Option<ast::ArithmeticExpr> {
    let is_small = text.len() <= ARITHMETIC_BYTES_MAX && text.matches(['[', '?']).count() <= 3;
    is_small.then(|| brush_parser::arithmetic::parse(text.trim()).ok())?
}

/// The parser puts a word that follows a line's final backslash on that line. It is on the next.
fn mend_lines(tokens: &mut [Token], text: &str) {
    let lines: Vec<_> = text.lines().collect();
    for token in tokens {
        if let Token::Word(_, span) = token
            && span.start.line < span.end.line
            && let Some(line) =
                lines.get(span.start.line - 1).and_then(|line| line.strip_suffix('\\'))
            && line.chars().skip(span.start.column - 1).all(char::is_whitespace)
        {
            Arc::make_mut(&mut span.start).line += 1;
        }
    }
}

/// What is open, each with the mark that closes it and the nesting so far.
struct Nesting<T>(Vec<(T, usize)>);

impl<T: Copy + PartialEq> Nesting<T> {
    fn open(&mut self, end: T, weight: usize) {
        self.0.push((end, self.depth() + weight));
    }

    fn end(&self) -> Option<T> {
        self.0.last().map(|&(end, _)| end)
    }

    fn depth(&self) -> usize {
        self.0.last().map_or(0, |&(_, depth)| depth)
    }
}

/// The first token at which commands are nested too deeply.
fn too_deep(tokens: &[Token]) -> Option<&Token> {
    let mut nesting = Nesting(Vec::new());
    let (mut starts_command, mut negations) = (true, 0);
    tokens.iter().find(|token| {
        let (text, is_operator) = (token.to_str(), matches!(token, Token::Operator(..)));
        match text {
            "(" => nesting.open(")", 4),
            "{" => nesting.open("}", 1),
            "case" if starts_command => nesting.open("esac", 4),
            "if" if starts_command => nesting.open("fi", 1),
            "for" | "while" | "until" if starts_command => nesting.open("done", 1),
            _ if (starts_command || is_operator) && nesting.end() == Some(text) => {
                nesting.0.pop();
            }
            _ => {}
        }
        let keywords = "! { } do done elif else esac fi if then time until while";
        starts_command = is_operator || keywords.split(' ').any(|keyword| keyword == text);
        negations = if ["!", "coproc"].contains(&text) { negations + 1 } else { 0 };
        // Any word may be an assignment, whose index the parser reads at once.
        let name = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let has_index = name.len() < text.len() && name.starts_with('[');
        nesting.depth() + negations > NESTING_MAX
            || has_index && !is_shallow(&format!("${{{text}"), false)
    })
}

/// Whether the expansions of a word are nested little enough.
fn is_shallow(text: &str, is_document: bool) -> bool {
    let mut nesting = Nesting(Vec::new());
    let (mut characters, mut previous) = (text.chars(), ' ');
    while let Some(character) = characters.next() {
        let is_quoted = nesting.end().map_or(is_document, |end| end == '"');
        let is_code = previous == '$' || !is_quoted && nesting.end().is_some();
        let follows_name = previous.is_ascii_alphanumeric() || previous == '_';
        match character {
            '\\' => drop(characters.next()),
            _ if nesting.end() == Some(character) => drop(nesting.0.pop()),
            '\'' if !is_quoted => drop(characters.find(|&next| next == '\'')),
            '"' if !is_quoted => nesting.open('"', 1),
            '(' if is_code => nesting.open(')', 4),
            '{' if previous == '$' => nesting.open('}', 4),
            '[' if is_code && (follows_name || previous == '$') => nesting.open(']', 8),
            _ => {}
        }
        if nesting.depth() > NESTING_MAX {
            return false;
        }
        previous = character;
    }
    true
}
