//! The state of one rendering, and its limits.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use minijinja::machinery::{Token, ast, parse, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, Value};

use super::filters;
use super::output::Output;
use super::unknown::Unknown;
use crate::ansible::{Role, Values};
use crate::workload::Variables;

/// A step is one statement, one part of an expression, one item or [`BYTES_PER_STEP`] of text.
const MAX_STEPS: usize = 1_000_000;
const BYTES_PER_STEP: usize = 8;
/// Of statements, expressions and variables together, and of the lists and mappings in a value.
const MAX_DEPTH: usize = 100;
const MAX_TOKENS_IN_TAG: usize = 1000;
pub(super) const MAX_VERSIONS: usize = 64;

/// Why a rendering ends early. It quotes nothing from a template.
pub(super) enum Stop {
    Syntax,
    TooMuch,
    TooDeep,
    TooOpen,
    NotHosts(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax => {
                write!(f, "this is not valid Jinja; check that each tag and block is closed")
            }
            Self::TooMuch => {
                write!(f, "the template takes over {MAX_STEPS} steps; shorten its loops")
            }
            Self::TooDeep => write!(
                f,
                "the template nests over {MAX_DEPTH} deep, or has over {MAX_TOKENS_IN_TAG} words in a \
                 tag; simplify it"
            ),
            Self::TooOpen => write!(
                f,
                "this line can be written in over {MAX_VERSIONS} ways; give its conditions' \
                 variables with --var"
            ),
            Self::NotHosts(name) => {
                return write!(f, "`{name}` is a list of hosts; write --var '{name}=[a, b, c]'");
            }
        }?;
        f.write_str(", or give the rendered file")
    }
}

pub(super) struct Source<'a> {
    text: &'a str,
    trims_blocks: bool,
    line_feeds: Vec<usize>,
}

impl<'a> Source<'a> {
    pub(super) fn new(text: &'a str, trims_blocks: bool) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        Self { text, trims_blocks, line_feeds: text.match_indices('\n').map(|it| it.0).collect() }
    }

    /// Its tree, or else the fault and its line.
    pub(super) fn parse(&self) -> Result<ast::Stmt<'a>, (Stop, usize)> {
        let mut syntax = SyntaxConfig::builder();
        let syntax =
            syntax.trim_blocks(self.trims_blocks).build().map_err(|_| (Stop::Syntax, 1))?;
        // The parser does not limit a chain of operators or of `elif`, and each link is a level deeper.
        let (mut length, mut branches) = (0, Vec::new());
        for (token, span) in tokenize(self.text, false, syntax.clone()).map_while(Result::ok) {
            length += 1;
            match token {
                Token::VariableStart | Token::BlockStart | Token::TemplateData(_) => length = 0,
                Token::Ident(word @ ("if" | "elif")) if length == 1 => branches.push(word),
                Token::Ident("endif") => while branches.pop() == Some("elif") {},
                _ => {}
            }
            if length > MAX_TOKENS_IN_TAG || branches.len() > MAX_DEPTH {
                return Err((Stop::TooDeep, self.line_at(span.start_offset as usize)));
            }
        }
        parse(self.text, "", syntax).map_err(|error| (Stop::Syntax, error.line().unwrap_or(1)))
    }

    /// The tag whose expression begins at `offset`, with `...` for each literal that could be a secret.
    pub(super) fn tag_at(&self, offset: usize) -> String {
        let start = self.text.get(..offset).and_then(|before| before.rfind("{{"));
        let text = start.map_or("", |start| &self.text[start..]);
        let tokens = tokenize(text, false, SyntaxConfig::default()).map_while(Result::ok);
        let (mut shown, mut end) = (String::new(), 0);
        for (token, span) in tokens {
            let (start, next) = (span.start_offset as usize, span.end_offset as usize);
            let word = &text[start..next];
            let is_key = shown
                .strip_suffix('[')
                .is_some_and(|it| it.ends_with(|c: char| c.is_alphanumeric() || c == ']'));
            let is_literal = word.starts_with(|c: char| c.is_ascii_digit() || "'\"".contains(c));
            shown += if start > end { " " } else { "" };
            shown += if is_literal && word.len() > 3 && !is_key { "..." } else { word };
            end = next;
            if matches!(token, Token::VariableEnd) {
                break;
            }
        }
        shown
    }

    pub(super) fn line_at(&self, offset: usize) -> usize {
        1 + self.line_feeds.partition_point(|&feed| feed < offset)
    }

    /// The line on which a slice of the text begins.
    pub(super) fn line_of(&self, part: &str) -> usize {
        self.line_at(part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()))
    }
}

/// The variables that the template sets in one block.
pub(super) type Frame = BTreeMap<String, Value>;

pub(super) struct Renderer<'a> {
    pub(super) engine: Environment<'static>,
    pub(super) role: &'a Role,
    /// Each overrides those before it.
    pub(super) layers: Vec<&'a Values>,
    pub(super) given: &'a Variables,
    /// The variables being worked out, each with the layer that defines it.
    pub(super) resolving: Vec<(String, usize)>,
    pub(super) frames: Vec<Frame>,
    pub(super) output: Output,
    pub(super) defaults: BTreeSet<usize>,
    /// The name and the value of the item of the task that renders the template.
    pub(super) item: Option<(&'a str, Value)>,
    /// Whether the value being worked out is only asked whether it is defined.
    pub(super) is_probing: bool,
    /// Whether a variable is unknown if a file that cannot be read could set it.
    pub(super) fears_unread: bool,
    /// By line, each placeholder that was written and the tag that wrote it.
    pub(super) tags: BTreeMap<usize, BTreeMap<String, String>>,
    pub(super) line: usize,
    steps: usize,
    depth: usize,
}

impl<'a> Renderer<'a> {
    pub(super) fn new(role: &'a Role, named: &'a [Values], given: &'a Variables) -> Self {
        let mut engine = filters::environment();
        engine.set_fuel(Some(MAX_STEPS as u64 / 10));
        Self {
            engine,
            role,
            layers: [&role.project.agreed.values, &role.open]
                .into_iter()
                .chain(named)
                .chain([&role.facts])
                .collect(),
            given,
            resolving: Vec::new(),
            frames: vec![Frame::new()],
            output: Output::default(),
            defaults: BTreeSet::new(),
            item: None,
            is_probing: false,
            fears_unread: false,
            tags: BTreeMap::new(),
            line: 1,
            steps: 0,
            depth: 0,
        }
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS { Err(Stop::TooMuch) } else { Ok(()) }
    }

    pub(super) fn spend_on(&mut self, text: &str) -> Result<(), Stop> {
        self.spend(1 + text.len() / BYTES_PER_STEP)
    }

    /// Takes a step one level further down.
    pub(super) fn nested<T>(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        self.spend(1)?;
        if self.depth == MAX_DEPTH {
            return Err(Stop::TooDeep);
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// Pays for the size of a value, and finds what is to blame if any part of it is unknown.
    pub(super) fn inspect(&mut self, value: &Value) -> Result<Option<String>, Stop> {
        if let Some(unknown) = Unknown::of(value) {
            return self.spend_on(&unknown.text).map(|()| Some(unknown.cause.clone()));
        }
        self.spend_on(value.as_str().unwrap_or_default())?;
        let mut cause = None;
        for item in value.as_object().and_then(|_| value.try_iter().ok()).into_iter().flatten() {
            let inner = (value.kind() == ValueKind::Map).then(|| value.get_item(&item).ok());
            for part in inner.flatten().into_iter().chain([item]) {
                cause = cause.or(self.nested(|it| it.inspect(&part))?);
            }
        }
        Ok(cause)
    }
}
