//! `sed`.

use regex::Regex;

use super::filters::outside_placeholders;
use super::sed_script::{self, Action, Address, Command, Piece};
use crate::options::Options;
use crate::shell::Shell;
use crate::state::Status;
use crate::unknown::is_placeholder;
use crate::value::Value;

impl Shell {
    pub(super) fn sed(&mut self, arguments: &[Value]) -> Option<Status> {
        // What follows `-i` in its word is the ending of a backup, not more options.
        let plain = |word: &Value| match word.text().starts_with("-i") {
            true => word.with_text("-i"),
            false => word.clone(),
        };
        let (options, mut files) =
            Options::anywhere(&Vec::from_iter(arguments.iter().map(plain)), "ef");
        let mut scripts: Vec<_> = options.values('e').cloned().collect();
        scripts.extend(options.values('f').map(|file| self.read(file.text())));
        if scripts.is_empty() && !files.is_empty() {
            scripts.push(files.remove(0));
        }
        let script = Value::join(&scripts, "\n", &self.place);
        self.spend(16 * script.size()).then_some(())?;
        let commands = sed_script::parse(self, &script, options.has('E') || options.has('r'));
        let commands = commands.filter(|_| options.are_among("efEirnsu"));
        let edit = |shell: &mut Shell, files: &[Value]| {
            let mut input = shell.read_all(files);
            let edited = commands.as_ref().and_then(|commands| {
                shell.edit_stream(&input, commands, options.has('n'), script.text())
            });
            edited.unwrap_or_else(|| {
                // Most of a file is still right after an edit. An extract or a word is not.
                if !options.has('i') && (options.has('n') || input.lines().nth(1).is_none()) {
                    input = shell.unknowns.derive(&input, script.text()).with_line_feed();
                }
                input.add_gaps(std::slice::from_ref(&shell.place));
                input
            })
        };
        if options.has('i') {
            for file in files {
                let output = edit(self, std::slice::from_ref(&file));
                self.save(&self.state.path(file.text()), &output);
            }
        } else {
            let output = edit(self, &files);
            self.print(&output);
        }
        Some(Status::SUCCESS)
    }

    fn edit_stream(
        &mut self,
        input: &Value,
        commands: &[Command],
        is_quiet: bool,
        script: &str,
    ) -> Option<Value> {
        let lines: Vec<_> = input.lines().map(|line| line.without_line_feed()).collect();
        let first_optional = lines.iter().position(|line| !line.is_certain());
        let is_unplaced = |command: &Command| {
            first_optional.is_some_and(|first| command.counts_past(first, &lines))
        };
        (input.is_optional() || !commands.iter().any(is_unplaced)).then_some(())?;
        let (mut output, mut in_range) = (input.slice(0..0), vec![false; commands.len()]);
        let mut ends_with_line = false;
        for (number, original) in (1..).zip(&lines) {
            let (mut line, mut after, mut is_kept) = (original.clone(), Vec::new(), !is_quiet);
            // What is added for a line is there only if that line is.
            let added = |text: &Value| {
                if original.is_certain() { text.clone() } else { text.clone().optional() }
            };
            for (command, in_range) in commands.iter().zip(&mut in_range) {
                self.spend(16 + line.text().len()).then_some(())?;
                if !command.applies(
                    &self.unknowns.masked(line.text()),
                    number,
                    lines.len(),
                    in_range,
                ) {
                    continue;
                }
                let (before, ends) = match &command.action {
                    Action::Substitute { regex, new, first, is_global, prints } => {
                        let count = if *is_global { usize::MAX } else { 1 };
                        let changed =
                            self.substitute_in(&line, regex, new, first.saturating_sub(1), count);
                        let prints = *prints && changed.is_some();
                        line = changed.as_ref().map_or(line, added);
                        (prints.then(|| line.clone().with_line_feed()), false)
                    }
                    Action::Print => (Some(line.clone().with_line_feed()), false),
                    Action::Insert(text) => (Some(added(text)), false),
                    Action::Change(text) => (Some(added(text)), true),
                    Action::Delete => (None, true),
                    Action::Append(text) => {
                        self.spend(text.size());
                        after.push(added(text));
                        (None, false)
                    }
                };
                self.spend(before.as_ref().map_or(0, Value::size));
                before.iter().for_each(|text| output.push(text));
                if ends {
                    is_kept = false;
                    break;
                }
            }
            if is_placeholder(line.text()) && line.text() == original.text() {
                self.spend(script.len());
                // The output of a program may be several lines, of which some are left.
                is_kept |= is_quiet || self.unknowns.is_made(line.text());
                line = added(&self.unknowns.derive(&line, script));
            }
            if is_kept {
                output.push(&line.with_line_feed());
            }
            after.iter().for_each(|text| output.push(text));
            ends_with_line = is_kept && after.is_empty();
        }
        if ends_with_line && !input.text().ends_with('\n') {
            output = output.without_line_feed();
        }
        output.add_gaps(&input.gaps);
        Some(output)
    }

    /// The line with `count` matches replaced after the first `skipped`. `None` if none is.
    fn substitute_in(
        &mut self,
        line: &Value,
        regex: &Regex,
        new: &[Piece],
        skipped: usize,
        count: usize,
    ) -> Option<Value> {
        let is_whole = outside_placeholders(line.text());
        let matches = self
            .find_all(regex, line.text())?
            .into_iter()
            .filter_map(|found| Some((found.get(0)?.range(), found)));
        let (mut edited, mut done) = (line.slice(0..0), None);
        for (range, found) in matches.filter(|(range, _)| is_whole(range)).skip(skipped).take(count)
        {
            edited.push(&line.slice(done.unwrap_or(0)..range.start));
            done = Some(range.end);
            for piece in new {
                let text = match piece {
                    Piece::Text(text) => text,
                    Piece::Group(group) => {
                        &line.slice(found.get(*group).map_or(0..0, |group| group.range()))
                    }
                };
                self.spend(text.size()).then_some(())?;
                edited.push(text);
            }
        }
        edited.push(&line.after(done?));
        Some(edited)
    }
}

impl Command {
    /// Whether it changes a line that it chooses by position, where a line may be absent.
    fn counts_past(&self, first_optional: usize, lines: &[Value]) -> bool {
        let is_past = |address: &Option<_>| matches!(address, Some(Address::Line(number)) if *number > first_optional);
        let is_last_unknown = matches!(self.from, Some(Address::Last))
            && lines.last().is_some_and(|last| !last.is_certain());
        !matches!(self.action, Action::Append(_) | Action::Insert(_))
            && (is_past(&self.from) || is_past(&self.to) || is_last_unknown)
    }

    fn applies(&self, line: &str, number: usize, last: usize, in_range: &mut bool) -> bool {
        let is_at = |address: &Address| match address {
            Address::Line(wanted) => number == *wanted,
            Address::Last => number == last,
            Address::Matching(regex) => regex.is_match(line),
        };
        // The range `0,/x/` is open before the first line.
        let was_in_range = *in_range || number == 1 && matches!(self.from, Some(Address::Line(0)));
        let is_chosen = was_in_range || self.from.as_ref().is_none_or(is_at);
        *in_range = match &self.to {
            None => false,
            Some(Address::Line(end)) => is_chosen && number < *end,
            Some(end) => is_chosen && !(was_in_range && is_at(end)),
        };
        is_chosen != self.is_negated
    }
}
