//! The tools that print their arguments or variables.

use crate::escapes::unescape;
use crate::options::Options;
use crate::shell::Shell;
use crate::state::Status;
use crate::unknown::is_known;
use crate::value::Value;

impl Shell {
    pub(super) fn echo(&mut self, mut words: &[Value]) -> Option<Status> {
        let (mut has_escapes, mut ends_line) = (self.process.is_posix, true);
        while let [first, rest @ ..] = words
            && let Some(letters) = first.text().strip_prefix('-')
            && !letters.is_empty()
            && letters.chars().all(|letter| "neE".contains(letter))
        {
            ends_line &= !letters.contains('n');
            has_escapes = (has_escapes || letters.contains('e')) && !letters.contains('E');
            words = rest;
        }
        let line = Value::join(words, " ", &self.place);
        let line = if has_escapes { unescape(&line, false) } else { line };
        self.print(&if ends_line { line.with_line_feed() } else { line });
        Some(Status::SUCCESS)
    }

    pub(super) fn printf(&mut self, arguments: &[Value]) -> Option<Status> {
        let (options, words) = Options::leading(arguments, "v");
        let (format, mut words) = words.split_first().filter(|_| options.are_among("v"))?;
        let (format, mut output) = (unescape(format, true), self.value(""));
        let directives = self.regex("%([-0]?)([0-9]{0,3})(.?)")?;
        loop {
            let (mut done, count) = (0, words.len());
            self.spend(format.size()).then_some(())?;
            for found in directives.captures_iter(format.text()) {
                let (range, (_, [flag, width, kind])) = (found.get(0)?.range(), found.extract());
                output.push(&format.slice(done..range.start));
                done = range.end;
                let word = if kind == "%" { None } else { words.split_off_first() };
                let word = word.cloned().unwrap_or_else(|| format.with_text(""));
                let word = match kind {
                    "%" => format.with_text("%"),
                    "s" => word,
                    "b" => unescape(&word, false),
                    "d" | "i" if word.text().is_empty() => word.with_text("0"),
                    "d" | "i" if !is_known(&word) => word,
                    "d" | "i" => word.with_text(word.text().parse::<i64>().ok()?.to_string()),
                    _ => return None,
                };
                let missing = width.parse().unwrap_or(0_usize).saturating_sub(word.text().len());
                let padding = if flag == "0" { "0" } else { " " }.repeat(missing);
                self.spend(missing).then_some(())?;
                output.push_str(if flag == "-" { "" } else { &padding });
                output.push(&word);
                output.push_str(if flag == "-" { &padding } else { "" });
            }
            output.push(&format.after(done));
            if words.is_empty() || words.len() == count {
                break;
            }
        }
        match options.value('v') {
            Some(name) => self.state.set(name.text(), output),
            None => self.print(&output),
        }
        Some(Status::SUCCESS)
    }

    pub(super) fn seq(&mut self, words: &[&str]) -> Option<Status> {
        let numbers: Option<Vec<i64>> = words.iter().map(|word| word.parse().ok()).collect();
        let numbers = match numbers?[..] {
            [last] => self.sequence(1, 1, last),
            [first, last] => self.sequence(first, 1, last),
            [first, step, last] => self.sequence(first, step, last),
            _ => return None,
        };
        self.print(&self.value(numbers.map(|number| number + "\n").collect::<String>()));
        Some(Status::SUCCESS)
    }

    pub(super) fn envsubst(&mut self, arguments: &[Value]) -> Option<Status> {
        let references = self.regex(r"\$(?:([A-Za-z_][[:word:]]*)|\{([A-Za-z_][[:word:]]*)\})")?;
        let chosen: Option<Vec<_>> = match arguments {
            [] => None,
            [list] if !list.text().starts_with('-') && !self.unknowns.is_in(list.text()) => Some(
                references
                    .captures_iter(list.text())
                    .map(|found| found.extract::<1>().1[0])
                    .collect(),
            ),
            _ => return None,
        };
        let template = self.read("-");
        let (mut output, mut done) = (template.slice(0..0), 0);
        for found in references.captures_iter(template.text()) {
            let (range, (_, [name])) = (found.get(0)?.range(), found.extract());
            let is_placeholder =
                self.state.get(name).is_none() && self.unknowns.given.contains(&found[0]);
            if is_placeholder || chosen.as_ref().is_some_and(|chosen| !chosen.contains(&name)) {
                continue;
            }
            output.push(&template.slice(done..range.start));
            done = range.end;
            let variable = self.state.variables.get(name).filter(|variable| variable.is_exported);
            let value = variable.and_then(|variable| variable.words.first());
            value.into_iter().for_each(|value| output.push(value));
            self.spend(value.map_or(0, Value::size) + chosen.as_ref().map_or(0, Vec::len))
                .then_some(())?;
        }
        output.push(&template.after(done));
        output.add_gaps(&template.gaps);
        self.print(&output);
        Some(Status::SUCCESS)
    }
}
