//! Programs: shells, scripts, wrappers, and those of which nothing is known.

use std::mem;

use crate::fields::SEPARATORS;
use crate::options::{Options, shell_letter};
use crate::shell::{Process, Shell};
use crate::state::{ARGUMENTS, Status};
use crate::trace::Invocation;
use crate::unknown::is_placeholder;
use crate::value::Value;

const SHELLS: [&str; 6] = ["sh", "dash", "bash", "ash", "ksh", "zsh"];
const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The programs that start another: their options that take a value, and their own operands.
const WRAPPERS: [(&str, &str, usize); 16] = [
    ("busybox", "", 0),
    ("catatonit", "", 0),
    ("chroot", "", 1),
    ("dumb-init", "r", 0),
    ("env", "u", 0),
    ("gosu", "", 1),
    ("nice", "n", 0),
    ("nohup", "", 0),
    ("runuser", "ug", 0),
    ("setpriv", "ug", 0),
    ("setsid", "", 0),
    ("stdbuf", "ioe", 0),
    ("su-exec", "", 1),
    ("sudo", "ug", 0),
    ("timeout", "skt", 1),
    ("tini", "pe", 0),
];

/// The script of Docker's official images. They all start a command that is not their own as it is.
const IMAGE_ENTRY_POINT: &str = "docker-entrypoint.sh";

const RECORD_TYPES: [&str; 7] = ["a", "aaaa", "any", "cname", "ptr", "srv", "txt"];

/// The programs that are known to leave the files that they are given as they are.
const READERS: &str = "base64 cmp cut diff du file grep head jq ls md5sum readlink realpath \
    sha1sum sha256sum stat tail wc which";

const CONFIG_ENDINGS: [&str; 4] = [".conf", ".cfg", ".yml", ".yaml"];

pub(crate) fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

impl Shell {
    pub(crate) fn program(&mut self, words: &[Value]) {
        let Some((first, arguments)) = words.split_first() else { return };
        let name = base_name(first.text());
        self.spend(self.state.get("PATH").map_or(0, Value::size));
        let is_followed = |word: &Value| {
            SHELLS.contains(&base_name(word.text())) || self.find_program(word.text()).is_some()
        };
        if let Some(path) = self.find_program(first.text()) {
            let script = self.read(&path);
            // The name of one that is found through `PATH` is its path.
            let name =
                if first.text().contains('/') { first.clone() } else { first.with_text(path) };
            match interpreter(script.text()) {
                Some((shell, flags)) => {
                    self.start(shell, flags, &script, &[&[name], arguments].concat())
                }
                None => self.invoke(words),
            }
        } else if SHELLS.contains(&name) {
            self.shell(name, words);
        } else if name == IMAGE_ENTRY_POINT && arguments.first().is_some_and(is_followed) {
            self.child(|shell| shell.program(arguments));
        } else if let Some(&(_, valued, operands)) = WRAPPERS.iter().find(|row| row.0 == name) {
            let (options, rest) = Options::leading(arguments, valued);
            let operands = if options.has('t') { 0 } else { operands };
            self.child(|shell| {
                shell.wrap(name, &options, rest.get(operands..).unwrap_or_default())
            });
        } else if let ("su", Some(script)) = (name, Options::anywhere(arguments, "cs").0.value('c'))
        {
            self.start("sh", "", script, &words[..1]);
        } else {
            match self.tool(name, arguments) {
                Some(status) => self.state.status = status,
                None => self.invoke(words),
            }
        }
    }

    /// An image's own entry point may take a config file for its first argument.
    fn find_program(&self, name: &str) -> Option<String> {
        let is_config = CONFIG_ENDINGS.iter().any(|end| name.ends_with(end));
        self.find_script(name, false).filter(|_| !is_config)
    }

    /// The path of a script on the disk. A shell that is given a name also looks in its directory.
    pub(crate) fn find_script(&self, name: &str, looks_here: bool) -> Option<String> {
        let here = (looks_here || name.contains('/')).then(|| self.state.path(name));
        let path = self.state.get("PATH").map_or("", Value::text);
        let folders = path.split(':').take(64).chain(USUAL_PATH.split(':'));
        let folders = folders.filter(|folder| !folder.is_empty() && !name.contains('/'));
        let mut paths =
            here.into_iter().chain(folders.map(|at| self.state.path(&format!("{at}/{name}"))));
        paths.find(|path| self.state.disk.read(path).is_some())
    }

    fn shell(&mut self, name: &str, words: &[Value]) {
        let (options, rest) = Options::leading(&words[1..], "oO");
        let letters = "aef".chars().filter(|&letter| options.has(letter));
        let flags = &String::from_iter(letters.chain(options.values('o').filter_map(shell_letter)));
        match rest {
            [script] if options.has('c') => self.start(name, flags, script, &words[..1]),
            [script, rest @ ..] if options.has('c') => self.start(name, flags, script, rest),
            [file, ..] if !options.has('s') => match self.find_script(file.text(), true) {
                Some(path) => {
                    let script = self.read(&path);
                    self.start(name, flags, &script, rest);
                }
                None => self.invoke(rest),
            },
            _ if self.input().is_none() => self.invoke(words),
            _ => {
                let script = self.read("-");
                self.start(name, flags, &script, &[&words[..1], rest].concat());
            }
        }
    }

    /// Follows a script in a new shell. `words` are `$0`, `$1` and so on.
    fn start(&mut self, name: &str, flags: &str, script: &Value, words: &[Value]) {
        self.child(|shell| {
            let may_fail = shell.process.may_fail || shell.process.ignores_failure;
            let Process { streams, has_left_root, .. } = mem::take(&mut shell.process);
            let (options, is_posix) = (flags.chars().collect(), ["sh", "dash"].contains(&name));
            shell.process = Process {
                streams,
                options,
                is_posix,
                may_fail,
                has_left_root,
                ..Process::default()
            };
            shell.state.variables.retain(|_, variable| variable.is_exported);
            shell.state.set("IFS", shell.value(SEPARATORS));
            shell.state.set("0", words[0].clone());
            shell.state.set_array(ARGUMENTS, words[1..].to_vec());
            shell.script(script, true);
        });
    }

    fn wrap(&mut self, name: &str, options: &Options, mut words: &[Value]) {
        self.process.has_left_root |=
            ["chroot", "gosu", "runuser", "setpriv", "su-exec"].contains(&name);
        if name == "env" {
            self.state.variables.retain(|_, _| !options.has('i'));
            options.values('u').for_each(|name| self.state.restore(name.text(), None));
        }
        while let [first, rest @ ..] = words
            && let Some((variable, _)) = first.text().split_once('=')
        {
            self.state.set(variable, first.after(variable.len() + 1));
            self.state.variable(variable).is_exported = true;
            words = rest;
        }
        match words {
            [] => self.look_up(&[self.value(name)]),
            _ => self.program(words),
        }
    }

    /// Records the start of a program of which nothing is known.
    pub(crate) fn invoke(&mut self, words: &[Value]) {
        let mut disk = self.state.disk.clone();
        if let Some(input) = self.input().cloned() {
            self.spend(input.size());
            disk.write("/dev/stdin".to_owned(), input.to_text());
        }
        let sizes = self.state.exported().map(|(name, value)| name.len() + value.size());
        if !self.spend(sizes.sum::<usize>() + self.state.size()) {
            return;
        }

        let is_vague = |name: &str| is_placeholder(name) || self.unknowns.is_in(name);
        if words.first().is_some_and(|name| !name.is_certain() || is_vague(name.text())) {
            self.gap("it is not known which command this is");
        }
        let environment = self.state.exported().map(|(name, value)| {
            let doubted = (!value.is_certain()).then(|| self.unknowns.derive(value, ""));
            (name.to_owned(), doubted.as_ref().unwrap_or(value).to_word())
        });
        let mut invocation = Invocation {
            arguments: words.iter().map(Value::to_word).collect(),
            environment: environment.collect(),
            disk,
            directory: self.state.directory.clone(),
            seconds_waited: self.state.seconds_waited,
            is_certain: self.waiting.is_empty() && words.iter().all(Value::is_certain),
        };
        if words.iter().any(Value::is_optional) {
            self.trace.invocations.push(invocation.clone());
            let sure = words.iter().filter(|word| !word.is_optional());
            invocation.arguments = sure.map(Value::to_word).collect();
        }
        self.trace.invocations.push(invocation);
        let Some((name, arguments)) = words.split_first() else { return };
        self.spoil_arguments(base_name(name.text()), arguments);
        self.look_up(words);
    }

    /// Records that a program may change the files that it is given.
    fn spoil_arguments(&mut self, name: &str, arguments: &[Value]) {
        let texts = || arguments.iter().map(Value::text);
        let edits = texts().any(|word| word.starts_with("-i"));
        if READERS.split(' ').any(|reader| reader == name)
            || !edits && ["awk", "sed"].contains(&name)
        {
            return;
        }
        if ["find", "xargs"].contains(&name) && edits && texts().any(|word| word == "sed") {
            self.gap("it is not known which files are edited here");
        }
        // A file may also end a word, as in `--output=file` and `template:file`.
        let ends = texts().filter_map(|word| Some(word.rsplit_once(['=', ':'])?.1));
        for file in texts().chain(ends) {
            if self.state.disk.read(&self.state.path(file)).is_some() {
                self.spoil(file);
            }
        }
    }

    /// Gives a command an unknown output and status.
    pub(crate) fn look_up(&mut self, words: &[Value]) {
        let name = base_name(words[0].text());
        let mut cause = Value::join(words, " ", &self.place).text().to_owned();
        cause.extend(self.input().map(|input| input.text()));
        let host = match name {
            "hostname" => Some(self.host.text().to_owned()),
            _ => host_asked_for(name, &words[1..]),
        };
        // Even the program's name could be a password, as after a slip in quoting.
        let label = host.map_or("output".to_owned(), |host| format!("{name}.{host}"));
        let output = self.unknown_output(&label, &cause);
        self.print(&output);
        self.state.status = Status::Unknown;
    }
}

/// The name that a program looks up, which can be shown in a placeholder.
fn host_asked_for(program: &str, arguments: &[Value]) -> Option<String> {
    let (_, operands) = Options::anywhere(arguments, "cpktyW");
    let mut operands = operands.iter().map(Value::text);
    let is_name = |word: &&str| {
        !word.starts_with(['+', '@']) && !RECORD_TYPES.contains(&word.to_lowercase().as_str())
    };
    let host = match program {
        "getent" if operands.next()?.contains("hosts") => operands.next(),
        "dig" => operands.find(is_name),
        // A second operand is the name server.
        "host" | "nslookup" => operands.next(),
        _ => None,
    };
    // An address with a login has been taken for a name.
    host.filter(|host| !host.contains('@')).map(String::from)
}

/// The shell and the flags that a script's first line asks for. `None` if it is not for a shell.
fn interpreter(script: &str) -> Option<(&str, &str)> {
    let Some(line) = script.lines().next().and_then(|line| line.strip_prefix("#!")) else {
        return Some(("sh", ""));
    };
    let mut words = line.split_whitespace().map(base_name);
    let shell = words.find(|word| SHELLS.contains(word))?;
    Some((shell, words.next().and_then(|flags| flags.strip_prefix('-')).unwrap_or_default()))
}
