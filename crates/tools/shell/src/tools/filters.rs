//! The tools that choose lines, or parts of lines.

use crate::condition::any;
use crate::escapes::unescape;
use crate::options::Options;
use crate::pattern;
use crate::shell::Shell;
use crate::state::Status;
use crate::unknown::{is_known, is_placeholder, placeholders};
use crate::value::Value;

impl Shell {
    /// Prints what `edit` makes of each chosen line. A line that is partly unknown becomes wholly so.
    fn edit_lines(
        &mut self,
        files: &[Value],
        arguments: &[Value],
        is_chosen: impl Fn(&str) -> bool,
        edit: impl Fn(&str) -> String,
    ) -> Option<Status> {
        let (input, operation) = (self.read_all(files), Value::join(arguments, " ", &self.place));
        let mut output = self.value("");
        let is_chosen = |line: &str| is_placeholder(line) || is_chosen(line);
        for line in input.lines().filter(|line| is_chosen(line.text().trim_end_matches('\n'))) {
            self.spend(operation.size() + line.text().len() * operation.text().len() / 8)
                .then_some(())?;
            output.push(&match placeholders(line.text()).next() {
                Some(_) => self.unknowns.derive(&line, operation.text()).with_line_feed(),
                None => line.with_text(edit(line.text())),
            });
        }
        if files.is_empty() {
            output = self.or_hidden(output, &input, operation.text());
        }
        output.add_gaps(&input.gaps);
        self.print(&output);
        Some(Status::SUCCESS)
    }

    /// What a search has found. If that is nothing, it may be in an unknown part of the input.
    fn or_hidden(&mut self, found: Value, input: &Value, operation: &str) -> Value {
        match found.text().is_empty() && self.unknowns.masked(input.text()) != input.text() {
            true => self.unknowns.derive(input, operation).with_line_feed(),
            false => found,
        }
    }

    pub(super) fn grep(&mut self, arguments: &[Value], is_extended: bool) -> Option<Status> {
        let (options, mut files) = Options::anywhere(arguments, "e");
        let mut patterns: Vec<_> = options.values('e').cloned().collect();
        if patterns.is_empty() && !files.is_empty() {
            patterns.push(files.remove(0));
        }
        (options.are_among("eEFivqsxwo") && files.len() < 2).then_some(())?;
        let translate = |pattern: &Value| match pattern.text() {
            _ if !is_known(pattern) => None,
            text if options.has('F') => Some(regex::escape(text)),
            text => pattern::from_posix(text, is_extended || options.has('E')),
        };
        let regex = patterns.iter().map(translate).collect::<Option<Vec<_>>>()?.join("|");
        let case = if options.has('i') { "i" } else { "" };
        let regex = self.regex(&match () {
            _ if options.has('x') => format!("^(?{case}:{regex})$"),
            _ if options.has('w') => {
                format!(r"(?-u:\b{{start-half}})(?{case}:{regex})(?-u:\b{{end-half}})")
            }
            _ => format!("(?{case}:{regex})"),
        })?;
        let input = self.read_all(&files);
        let mut output = self.value("");
        let mut truths = vec![input.gaps.is_empty().then_some(false)];
        for line in input.lines().map(|line| line.without_line_feed()) {
            let text = line.text();
            let is_whole = outside_placeholders(text);
            let found = self.find_all(&regex, text)?.into_iter().filter_map(|found| found.get(0));
            let mut found: Vec<_> = found.map(|found| found.range()).filter(is_whole).collect();
            // What a file says in a value that is not known is taken not to be what is sought.
            let may_hide =
                files.is_empty() && found.is_empty() && placeholders(text).next().is_some();
            if is_placeholder(text) || options.has('o') && may_hide {
                output.push(&self.unknowns.derive(&line, regex.as_str()).with_line_feed());
                truths.push(None);
            } else if found.is_empty() == options.has('v') {
                truths.push((line.is_certain() && !may_hide).then_some(true));
                found.retain(|range| !range.is_empty());
                let whole = std::iter::once(0..text.len()).collect();
                for range in if options.has('o') { found } else { whole } {
                    output.push(&line.slice(range).with_line_feed());
                }
            } else if may_hide {
                truths.push(None);
            }
        }
        if files.is_empty() && !options.has('v') {
            output = self.or_hidden(output, &input, regex.as_str());
        }
        output.add_gaps(&input.gaps);
        if !options.has('q') {
            self.print(&output);
        }
        Some(Status::of(any(truths)))
    }

    pub(super) fn head_or_tail(&mut self, tool: &str, arguments: &[Value]) -> Option<Status> {
        let (options, files) = Options::anywhere(arguments, "n");
        if options.has('f') || options.has('F') {
            return Some(Status::SUCCESS);
        }
        (options.are_among("n0123456789") && files.len() < 2).then_some(())?;
        let short = arguments.first().and_then(|first| first.text().strip_prefix('-'));
        let text = options.value('n').map(Value::text).or(short.filter(|text| !text.is_empty()));
        let text = text.unwrap_or("10");
        let count: usize = text.parse().ok()?;
        let input = self.read_all(&files);
        let lines: Vec<_> = input.lines().collect();
        let range = match tool {
            "head" => 0..count.min(lines.len()),
            _ if text.starts_with('+') => count.saturating_sub(1).min(lines.len())..lines.len(),
            _ => lines.len().saturating_sub(count)..lines.len(),
        };
        // The output of a program may be any number of lines.
        let has_output = input.text().lines().any(|line| self.unknowns.is_made(line));
        let output = match input.gaps.is_empty() && input.is_certain() && !has_output {
            true => Value::join(&lines[range], "", &self.place),
            false => {
                let mut output =
                    self.unknowns.derive(&input, &format!("{tool} {text}")).with_line_feed();
                output.add_gaps(std::slice::from_ref(&self.place));
                output
            }
        };
        self.print(&output);
        Some(Status::SUCCESS)
    }

    pub(super) fn cut(&mut self, arguments: &[Value]) -> Option<Status> {
        let (options, files) = Options::anywhere(arguments, "dfc");
        let list =
            options.value('f').or(options.value('c')).filter(|_| options.are_among("dfc"))?;
        let range = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            let bound =
                |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
            Some(bound(first, 1)?..=bound(last, usize::MAX)?)
        };
        let ranges = list.text().split(',').map(range).collect::<Option<Vec<_>>>()?;
        let separator = options.value('d').map_or("\t", Value::text);
        self.edit_lines(
            &files,
            arguments,
            |_| true,
            |line| {
                let line = line.trim_end_matches('\n');
                let (items, separator): (Vec<_>, _) = match options.has('c') {
                    true => (line.split_inclusive(|_| true).collect(), ""),
                    false if line.contains(separator) => {
                        (line.split(separator).collect(), separator)
                    }
                    false => return format!("{line}\n"),
                };
                let chosen = (1..)
                    .zip(items)
                    .filter(|(at, _)| ranges.iter().any(|range| range.contains(at)));
                chosen.map(|(_, item)| item).collect::<Vec<_>>().join(separator) + "\n"
            },
        )
    }

    pub(super) fn tr(&mut self, arguments: &[Value]) -> Option<Status> {
        let (options, sets) = Options::leading(arguments, "");
        let sets = sets.iter().map(characters).collect::<Option<Vec<_>>>()?;
        let (from, to) = match &sets[..] {
            [from] if options.has('d') && options.are_among("d") => (from, &[][..]),
            [from, to] if options.are_among("") => (from, &to[..]),
            _ => return None,
        };
        let map = |character| match from.iter().rposition(|&other| other == character) {
            Some(index) => to.get(index).or(to.last()).copied(),
            None => Some(character),
        };
        self.edit_lines(&[], arguments, |_| true, |line| line.chars().filter_map(map).collect())
    }

    /// Follows `awk '/pattern/ { print $N }'`, with or without the pattern.
    pub(super) fn awk(&mut self, arguments: &[Value]) -> Option<Status> {
        let (options, words) = Options::leading(arguments, "F");
        let (program, files) = words.split_first().filter(|_| options.are_among("F"))?;
        let form = self.regex(r"^\s*(?:/([^/]*)/)?\s*\{\s*print\s*\$([0-9]+|NF)\s*;?\s*\}\s*$")?;
        let found = form.captures(program.text())?;
        let pattern = pattern::from_posix(found.get(1).map_or("", |found| found.as_str()), true)?;
        let pattern = self.regex(&pattern)?;
        let separator = options.value('F').map(Value::text).filter(|&text| text != " ");
        separator.is_none_or(|text| text.len() == 1).then_some(())?;
        self.edit_lines(
            files,
            arguments,
            |line| pattern.is_match(line),
            |line| {
                let line = line.trim_end_matches('\n');
                let fields: Vec<_> = match separator {
                    Some(separator) => line.split(separator).collect(),
                    None => line.split_whitespace().collect(),
                };
                let field = match found[2].parse().unwrap_or(fields.len()) {
                    0 => line,
                    number => fields.get(number - 1).unwrap_or(&""),
                };
                format!("{field}\n")
            },
        )
    }
}

/// A test of whether a match leaves the placeholders of a text whole. Their names are not data.
pub(super) fn outside_placeholders(text: &str) -> impl Fn(&std::ops::Range<usize>) -> bool + use<> {
    let ranges: Vec<_> = placeholders(text).collect();
    move |found| {
        [found.start, found.end].iter().all(|&at| {
            let next = ranges.partition_point(|range| range.end <= at);
            ranges.get(next).is_none_or(|range| at <= range.start)
        })
    }
}

/// The characters of a set of `tr`.
fn characters(set: &Value) -> Option<Vec<char>> {
    let classes = [("lower", "a-z"), ("upper", "A-Z"), ("digit", "0-9"), ("space", " \t\n\r")];
    let name =
        |text: String, (name, range): (&str, &str)| text.replace(&format!("[:{name}:]"), range);
    let text = classes.into_iter().fold(unescape(set, true).text().to_owned(), name);
    (is_known(set) && text.is_ascii() && text.len() < 256 && !text.contains("[:")).then_some(())?;
    let (mut all, mut rest) = (Vec::new(), text.as_bytes());
    while let [first, b'-', last, others @ ..] | [first @ last, others @ ..] = rest {
        all.extend((*first..=*last).map(char::from));
        rest = others;
    }
    Some(all)
}
