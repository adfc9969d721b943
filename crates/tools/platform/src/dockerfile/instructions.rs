//! Splits a Dockerfile into instructions.

use failsim_shell::{Line, Place, Text, Word};

/// One instruction, with its continuation lines joined.
pub(super) struct Instruction {
    /// In upper case.
    pub(super) name: String,
    /// Those that begin with `--`, before the arguments.
    flags: Vec<String>,
    pub(super) arguments: String,
    /// The here-documents that follow it.
    pub(super) documents: Vec<Document>,
    pub(super) place: Place,
}

/// A here-document.
pub(super) struct Document {
    pub(super) name: String,
    pub(super) is_quoted: bool,
    pub(super) lines: Vec<Line>,
}

pub(super) fn split(text: &Text) -> Vec<Instruction> {
    let is_code = |line: &&Line| !line.text.trim().is_empty() && !line.text.trim().starts_with('#');
    let (mut lines, mut all) = (text.lines.iter(), Vec::new());
    while let Some(first) = lines.find(is_code) {
        let (mut joined, mut line) = (String::new(), Some(first));
        while let Some(Line { text, .. }) = line {
            let start = text.trim_end().strip_suffix('\\');
            joined += start.unwrap_or(text);
            line = start.and_then(|_| lines.find(is_code));
        }
        let (name, mut arguments) = first_word(&joined);
        let (name, mut flags) = (name.to_uppercase(), Vec::new());
        while arguments.starts_with("--") && ["FROM", "RUN", "COPY", "ADD"].contains(&&*name) {
            let (flag, rest) = first_word(arguments);
            flags.push(flag.to_owned());
            arguments = rest;
        }
        let takes_documents = ["RUN", "COPY", "ADD"].contains(&&*name);
        let markers = arguments.split_whitespace().filter(|_| takes_documents);
        let documents = markers.filter_map(|word| document(word, &mut lines)).collect();
        let (arguments, place) = (arguments.to_owned(), first.place.clone());
        all.push(Instruction { name, flags, arguments, documents, place });
    }
    all
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (word, rest.trim())
}

/// Takes the document that a word such as `<<EOF` announces.
fn document<'a>(word: &str, lines: &mut impl Iterator<Item = &'a Line>) -> Option<Document> {
    let marker = word.strip_prefix("<<")?.trim_start_matches('-');
    let name = marker.trim_matches(['"', '\'']);
    name.starts_with(char::is_alphabetic).then(|| Document {
        name: name.to_owned(),
        is_quoted: name != marker,
        lines: lines
            .take_while(|line| line.text.trim_start_matches('\t') != name)
            .cloned()
            .collect(),
    })
}

impl Instruction {
    /// The value of a flag such as `--from=`.
    pub(super) fn flag(&self, prefix: &str) -> Option<&str> {
        self.flags.iter().find_map(|flag| flag.strip_prefix(prefix))
    }

    /// The arguments, if they are a JSON list.
    pub(super) fn list(&self) -> Option<Vec<String>> {
        serde_json::from_str(&self.arguments).ok()
    }

    pub(super) fn word(&self, text: impl Into<String>) -> Word {
        Word { text: text.into(), place: self.place.clone() }
    }

    /// The arguments as a command, which goes to `shell` unless they are a list.
    pub(super) fn command(&self, shell: &[String]) -> Vec<Word> {
        if let Some(words) = self.list() {
            return words.into_iter().map(|text| self.word(text)).collect();
        }
        let is_all_script = self.arguments.starts_with("<<") && !self.arguments.contains(' ');
        // The first line is kept, if empty, so that the others have their true numbers.
        let mut script = if is_all_script { String::new() } else { self.arguments.clone() };
        for document in &self.documents {
            let end = (!is_all_script).then_some(&document.name);
            for line in document.lines.iter().map(|line| &line.text).chain(end) {
                script.extend(["\n", line]);
            }
        }
        shell.iter().chain([&script]).map(|text| self.word(text)).collect()
    }
}

/// Splits arguments at spaces outside quotes, and drops the quotes. A dollar sign that is quoted or
/// escaped is doubled, ready for variables to be filled in.
pub(super) fn templates(arguments: &str, splits: bool) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = arguments.chars().peekable();
    while let Some(c) = characters.next() {
        if splits && quote.is_none() && c.is_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (Some('\''), '$') => *word += "$$",
            (None | Some('"'), '\\') => {
                match characters.next_if(|next| quote.is_none() || "\"$\\".contains(*next)) {
                    Some('$') => *word += "$$",
                    next => word.push(next.unwrap_or(c)),
                }
            }
            _ => word.push(c),
        }
    }
    words.extend(word);
    words
}
