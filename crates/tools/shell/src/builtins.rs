//! The commands that change the shell itself.

use crate::command::DECLARATIONS;
use crate::fields::split;
use crate::options::{Options, shell_letter};
use crate::parameter::FAILED;
use crate::shell::{Jump, Shell};
use crate::state::{ARGUMENTS, Status};
use crate::unknown::is_placeholder;
use crate::value::Value;

/// The longest path that Linux takes.
const PATH_BYTES_MAX: usize = 4096;

/// The effects of those functions in Bitnami's images that its charts call to build a config. They
/// are on one line, so that they take the place of the line that loads them.
const BITNAMI_FUNCTIONS: &str = "is_boolean_yes() { case ${1,,} in 1|yes|true) ;; *) false ;; esac; }; \
    replace_in_file() { sed -E -i \"s\u{1}$2\u{1}$3\u{1}g\" \"$1\"; }";

impl Shell {
    pub(crate) fn builtin_or_program(&mut self, words: &[Value]) {
        let Some((name, arguments)) = words.split_first() else { return };
        let (name, first) = (name.text(), arguments.first().map(Value::text));
        let previous = std::mem::replace(&mut self.state.status, Status::SUCCESS);
        match name {
            ":" | "trap" | "wait" | "umask" | "ulimit" | "shopt" | "hash" => {}
            "exit" | "return" => {
                self.state.status = first.map_or(previous, |code| match code.parse::<i64>() {
                    Ok(code) => Status::Code(code as u8),
                    Err(_) if code == FAILED => Status::Failed,
                    Err(_) => Status::Unknown,
                });
                self.jump(if name == "exit" { Jump::Exit } else { Jump::Return });
            }
            "break" | "continue" if self.process.loops == 0 => {}
            "break" | "continue" => {
                let levels = first.and_then(|levels| levels.parse().ok()).unwrap_or(1);
                let depth = self.process.loops + 1 - levels.clamp(1, self.process.loops);
                self.jump(if name == "break" { Jump::Break(depth) } else { Jump::Continue(depth) });
            }
            "exec" => {
                self.process.ignores_failure = false;
                self.program(Options::leading(arguments, "a").1);
                self.jump(Jump::Exit);
            }
            "command" | "builtin" if first.is_some_and(|first| first.starts_with('-')) => {
                self.look_up(words)
            }
            "command" | "builtin" => drop(self.nested(|shell| shell.builtin_or_program(arguments))),
            "eval" => self.script(&Value::join(arguments, " ", &self.place), false),
            "." | "source" => self.include(arguments),
            "cd" => self.change_directory(Options::leading(arguments, "").1.first()),
            "set" => self.set(arguments),
            "shift" => self.shift(first),
            "read" => self.read_line(arguments),
            "unset" => {
                let (options, names) = Options::leading(arguments, "");
                for name in names {
                    match options.has('f') {
                        true => drop(self.process.functions.remove(name.text())),
                        false if name.text().contains('[') => {
                            self.gap("an array with keys is not followed")
                        }
                        false => self.state.restore(name.text(), None),
                    }
                }
            }
            "let" => {
                let results: Vec<_> = arguments.iter().map(|sum| self.evaluate(sum)).collect();
                self.state.status = Status::of(results.last().and_then(|last| Some((*last)? != 0)));
            }
            "alias" | "getopts" | "mapfile" | "readarray" | "pushd" | "popd" => {
                self.gap("this builtin of the shell is not followed");
                self.state.status = Status::Unknown;
            }
            _ if DECLARATIONS.contains(&name) => self.declare(name, arguments),
            _ => self.program(words),
        }
    }

    fn change_directory(&mut self, target: Option<&Value>) {
        let path = self.state.path(match target.map_or("/", Value::text) {
            "-" => self.state.get("OLDPWD").map_or("", Value::text),
            name => name,
        });
        if path.len() > PATH_BYTES_MAX {
            self.state.status = Status::Code(1);
        } else {
            let old = std::mem::replace(&mut self.state.directory, path);
            self.state.set("OLDPWD", self.value(old));
        }
    }

    /// Follows `. file`. A file that is missing is taken to be a library in the image.
    fn include(&mut self, words: &[Value]) {
        let Some((name, arguments)) = words.split_first() else { return };
        if let Some(path) = self.find_script(name.text(), true) {
            let script = self.read(&path);
            let arguments = Some(arguments).filter(|arguments| !arguments.is_empty());
            let outer = self.state.variables.get("BASH_SOURCE").cloned();
            self.state.set("BASH_SOURCE", name.clone());
            self.returning(arguments, |shell| shell.script(&script, false));
            self.state.restore("BASH_SOURCE", outer);
        } else if self.unknowns.is_in(name.text()) {
            self.gap("it is not known which file is sourced here");
        } else if name.text().starts_with("/opt/bitnami/scripts/lib") {
            let script = self.value(BITNAMI_FUNCTIONS);
            self.script(&script, false);
        }
    }

    fn declare(&mut self, builtin: &str, arguments: &[Value]) {
        let (options, words) = Options::leading(arguments, "");
        if !options.are_among("xragfp") {
            self.gap("this kind of variable is not followed");
        }
        let is_local = !["export", "readonly"].contains(&builtin) && !options.has('g');
        for word in words.iter().filter(|_| !options.has('f')) {
            let name = word.text().split('=').next().unwrap_or_default();
            if name.contains("${") {
                self.gap("variables are set whose names are not known");
            }
            let was_exported = self.state.variables.get(name).is_some_and(|old| old.is_exported);
            if let Some(hidden) = self.process.hidden.last_mut().filter(|_| is_local) {
                hidden.entry(name.to_owned()).or_insert_with(|| self.state.variables.remove(name));
            }
            self.state.variable(name).is_exported =
                was_exported || builtin == "export" || options.has('x');
            if name.len() < word.text().len() {
                self.state.set(name, word.after(name.len() + 1));
            }
        }
    }

    fn set(&mut self, mut words: &[Value]) {
        while let [first, rest @ ..] = words {
            let Some(letters) = first.text().strip_prefix(['-', '+']) else { break };
            if ["-", ""].contains(&letters) {
                return self.state.set_array(ARGUMENTS, rest.to_vec());
            }
            words = rest;
            for mut letter in letters.chars() {
                if let ('o', [name, rest @ ..]) = (letter, words) {
                    letter = shell_letter(name).unwrap_or(letter);
                    words = rest;
                }
                match first.text().starts_with('-') {
                    true => self.process.options.insert(letter),
                    false => self.process.options.remove(&letter),
                };
            }
        }
        if !words.is_empty() {
            self.state.set_array(ARGUMENTS, words.to_vec());
        }
    }

    fn shift(&mut self, count: Option<&str>) {
        let words = self.state.words(ARGUMENTS);
        let count = count.map_or(Some(1), |count| count.parse().ok());
        let Some(count) = count.filter(|&count| words.iter().take(count).all(Value::is_one_word))
        else {
            return self.gap("it is not known how many arguments are shifted");
        };
        match words.get(count..).map(<[Value]>::to_vec) {
            Some(rest) => {
                self.spend(rest.iter().map(Value::size).sum());
                self.state.set_array(ARGUMENTS, rest);
            }
            None => self.state.status = Status::Code(1),
        }
    }

    /// Follows `read`.
    fn read_line(&mut self, arguments: &[Value]) {
        let (options, names) = Options::leading(arguments, "adnptu");
        let mut names: Vec<_> = names.iter().chain(options.value('a')).map(Value::text).collect();
        if names.is_empty() {
            names.push("REPLY");
        }
        let input = self.read("-");
        let line = input.lines().next().unwrap_or_else(|| self.value(""));
        let mut rest = input.after(line.text().len());
        rest.add_gaps(&input.gaps);
        self.input().into_iter().for_each(|input| *input = rest.clone());
        let is_ended = line.text().ends_with('\n');
        let line = line.without_line_feed();
        let has_escapes = !options.has('r') && line.text().contains('\\');
        let is_vague = !line.is_certain() || is_placeholder(line.text());
        if has_escapes || !options.are_among("rasp") || is_vague {
            for name in names {
                let mut value = self.unknowns.derive(&line, name);
                value.may_split = options.has('a');
                self.state.set(name, value);
            }
            self.state.status = Status::Unknown;
            if !rest.text().is_empty() {
                self.gap("lines are read in a way that is not followed");
            }
            return;
        }
        let separators = self.separators();
        let mut ranges = split(line.text(), &separators);
        if options.has('a') {
            let words = ranges.into_iter().map(|range| line.slice(range)).collect();
            self.state.set_array(names[0], words);
        } else {
            if ranges.len() > names.len() {
                let is_blank = |c: char| c.is_whitespace() && separators.contains(c);
                ranges[names.len() - 1].end = line.text().trim_end_matches(is_blank).len();
            }
            for (index, name) in names.iter().enumerate() {
                self.state.set(name, line.slice(ranges.get(index).cloned().unwrap_or(0..0)));
            }
        }
        self.state.status = Status::of(Some(is_ended));
    }
}
