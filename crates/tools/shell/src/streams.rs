//! Redirections, pipes, and the reading and writing of files.

use std::mem;
use std::rc::Rc;

use brush_parser::ast::{
    self, IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect,
};

use crate::shell::{Shell, Stream};
use crate::state::Status;
use crate::text::Text;
use crate::value::Value;

impl Shell {
    /// Follows work with these redirections in force.
    pub(crate) fn redirected(&mut self, redirects: &[&IoRedirect], work: impl FnOnce(&mut Shell)) {
        if redirects.is_empty() {
            return work(self);
        }
        let (streams, pipes) = (self.process.streams.clone(), self.pipes_opened);
        if self.redirect_all(redirects) {
            work(self);
        }
        self.process.streams = streams;
        self.state.pipes.retain(|&id, _| id <= pipes);
    }

    /// Whether all could be made. One that cannot fails its command.
    pub(crate) fn redirect_all(&mut self, redirects: &[&IoRedirect]) -> bool {
        let is_done = redirects.iter().all(|redirect| self.redirect(redirect).is_some());
        if !is_done {
            // The image may set the variable that is empty here.
            self.gap("the name of the file in this redirection is empty");
            self.state.status = Status::of(Some(false));
        }
        is_done
    }

    fn file_name(&mut self, word: &ast::Word) -> Option<Value> {
        Some(self.string(&self.source(word))).filter(|name| !name.text().is_empty())
    }

    fn redirect(&mut self, redirect: &IoRedirect) -> Option<()> {
        match redirect {
            IoRedirect::HereDocument(descriptor, document) => {
                let source = self.source(&document.doc);
                let text =
                    if document.requires_expansion { self.document(&source) } else { source };
                self.feed(descriptor.unwrap_or(0), text);
            }
            IoRedirect::HereString(descriptor, word) => {
                let text = self.string(&self.source(word)).with_line_feed();
                self.feed(descriptor.unwrap_or(0), text);
            }
            IoRedirect::OutputAndError(word, appends) => {
                let name = self.file_name(word)?;
                self.open_for_both(name.text(), *appends);
            }
            IoRedirect::File(descriptor, kind, target) => {
                let reads = matches!(kind, Kind::Read | Kind::ReadAndWrite | Kind::DuplicateInput);
                let descriptor = descriptor.unwrap_or(i32::from(!reads));
                let name = match target {
                    Target::Filename(word) | Target::Duplicate(word) => self.file_name(word)?,
                    Target::Fd(other) => self.value(other.to_string()),
                    Target::ProcessSubstitution(kind, group) => self.substitute_file(kind, group),
                };
                let is_file = name.text().contains(|c: char| !c.is_ascii_digit() && c != '-');
                if matches!(kind, Kind::DuplicateOutput) && is_file {
                    self.open_for_both(name.text(), false);
                } else if matches!(kind, Kind::DuplicateInput | Kind::DuplicateOutput) {
                    let other = name.text().parse().ok();
                    let stream = other.and_then(|other| self.process.streams.get(&other).cloned());
                    self.connect(descriptor, stream);
                } else if reads {
                    let content = self.read(name.text());
                    self.feed(descriptor, content);
                    self.inputs.insert(self.pipes_opened, self.state.path(name.text()));
                } else {
                    let stream = self.open(name.text(), matches!(kind, Kind::Append));
                    self.connect(descriptor, stream);
                }
            }
        }
        Some(())
    }

    /// The name of a file that holds the output of `<(...)`.
    pub(crate) fn substitute_file(
        &mut self,
        kind: &ast::ProcessSubstitutionKind,
        group: &ast::SubshellCommand,
    ) -> Value {
        if matches!(kind, ast::ProcessSubstitutionKind::Write) {
            self.gap("output into `>(...)` is not followed");
            return self.value("/dev/null");
        }
        let output = self.capture(|shell| shell.list(&group.list));
        let path = format!("/dev/fd/{}", self.pipes_opened + 62);
        self.save(&path, &output);
        self.value(path)
    }

    fn connect(&mut self, descriptor: i32, stream: Option<Stream>) {
        match stream {
            Some(stream) => self.process.streams.insert(descriptor, stream),
            None => self.process.streams.remove(&descriptor),
        };
    }

    /// Sends both output and errors to a file.
    fn open_for_both(&mut self, name: &str, appends: bool) {
        let stream = self.open(name, appends);
        self.connect(1, stream.clone());
        self.connect(2, stream);
    }

    /// Opens a file for writing.
    pub(crate) fn open(&mut self, name: &str, appends: bool) -> Option<Stream> {
        let path = self.state.path(name);
        match path.as_str() {
            "/dev/stdout" => self.process.streams.get(&1).cloned(),
            "/dev/stderr" => self.process.streams.get(&2).cloned(),
            "/dev/null" | "/dev/tty" => None,
            _ => {
                let (exists, empty) = (self.state.disk.read(&path).is_some(), self.value(""));
                if !appends || !exists {
                    self.save(&path, &empty);
                }
                // So `< file > file` finds nothing to read.
                for (id, pipe) in self.state.pipes.iter_mut().filter(|_| exists && !appends) {
                    if self.inputs.get(id) == Some(&path) {
                        *pipe = Rc::new(empty.clone());
                    }
                }
                Some(Stream::File(path))
            }
        }
    }

    /// Connects a descriptor to a new pipe with this in it.
    pub(crate) fn feed(&mut self, descriptor: i32, content: Value) {
        self.spend(content.size());
        self.pipes_opened += 1;
        self.state.pipes.insert(self.pipes_opened, Rc::new(content));
        self.connect(descriptor, Some(Stream::Pipe(self.pipes_opened)));
    }

    /// What work prints in a subshell.
    pub(crate) fn capture(&mut self, work: impl FnOnce(&mut Shell)) -> Value {
        let (id, place) = (self.pipes_opened + 1, self.place.clone());
        self.subshell(|shell| {
            shell.feed(1, shell.value(""));
            work(shell);
        });
        self.place = place;
        let output = self.state.pipes.split_off(&id).remove(&id);
        output.map_or_else(|| self.value(""), Rc::unwrap_or_clone)
    }

    /// What is left of standard input, if the script has supplied any.
    pub(crate) fn input(&mut self) -> Option<&mut Value> {
        let Some(Stream::Pipe(id)) = self.process.streams.get(&0) else { return None };
        self.state.pipes.get_mut(id).map(Rc::make_mut)
    }

    /// The content of a file, or of standard input for `-`. One that is missing may be in the image.
    pub(crate) fn read(&mut self, name: &str) -> Value {
        let (path, empty) = (self.state.path(name), self.value(""));
        let content = match path.as_str() {
            _ if !self.is_running() => return empty,
            _ if name == "-" || path == "/dev/stdin" => {
                self.input().map(|input| mem::replace(input, empty))
            }
            "/dev/null" => Some(empty),
            "/proc/sys/kernel/hostname" | "/etc/hostname" => {
                Some(self.host.clone().with_line_feed())
            }
            _ => self.state.disk.read(&path).map(|text| Value::from_text(text, &self.place)),
        };
        match content {
            Some(content) if content.text().is_empty() && !content.gaps.is_empty() => {
                let mut unknown = self.unknown_output("file", &path);
                unknown.gaps = content.gaps;
                unknown
            }
            Some(content) if self.spend(content.size()) => content,
            _ => self.unknown_output("file", &path),
        }
    }

    /// Any number of lines that are not known.
    pub(crate) fn unknown_output(&mut self, label: &str, cause: &str) -> Value {
        self.spend(cause.len());
        let name = self.unknowns.name(label, cause);
        let mut output = self.value(name).with_line_feed();
        output.gaps.push(self.place.clone());
        output
    }

    pub(crate) fn print(&mut self, output: &Value) {
        self.write(self.process.streams.get(&1).cloned(), output);
    }

    pub(crate) fn write(&mut self, stream: Option<Stream>, output: &Value) {
        match stream {
            _ if !self.is_running() || !self.spend(output.size()) => {}
            None => {}
            Some(Stream::Pipe(id)) => {
                self.state.pipes.entry(id).and_modify(|pipe| Rc::make_mut(pipe).push(output));
            }
            Some(Stream::File(path)) => {
                let old = self.state.disk.read(&path);
                let mut content = Value::from_text(old.unwrap_or(&Text::default()), &self.place);
                content.push(output);
                // A line that is wholly unknown could say anything.
                let is_unknown = |line: &str| self.unknowns.is_made(line.trim());
                if output.gaps.is_empty() && output.text().lines().any(is_unknown) {
                    content.add_gaps(std::slice::from_ref(&self.place));
                }
                self.save(&path, &content);
            }
        }
    }

    pub(crate) fn save(&mut self, path: &str, content: &Value) {
        if self.unknowns.is_in(path) && !path.ends_with(".log") {
            self.gap("it is not known which file is written here");
        }
        if self.is_running() && self.spend(content.size() + path.len() + self.state.size()) {
            let mut text = content.to_text();
            // A copy of a missing file has no lines to show, only its gap.
            if let [only] = &text.lines[..]
                && only.text.starts_with("${file.")
                && !text.gaps.is_empty()
            {
                text.lines.clear();
            }
            self.state.disk.write(path.to_owned(), text);
        }
    }

    /// Records that the present command changes a file in a way that is not known.
    pub(crate) fn spoil(&mut self, name: &str) {
        let mut content = self.read(name);
        content.add_gaps(std::slice::from_ref(&self.place));
        self.save(&self.state.path(name), &content);
    }
}
