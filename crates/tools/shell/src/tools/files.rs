//! The tools that make, copy and remove files.

use crate::options::Options;
use crate::programs::base_name;
use crate::shell::Shell;
use crate::state::Status;
use crate::value::Value;

impl Shell {
    pub(crate) fn is_folder(&self, path: &str) -> bool {
        [&self.state.directory, "/", "/etc", "/tmp"].contains(&path)
            || self.folders.contains(path)
            || self.state.disk.under(path).next().is_some()
    }

    /// The content of these files one after the other, or else standard input.
    pub(super) fn read_all(&mut self, files: &[Value]) -> Value {
        let contents: Vec<_> = files.iter().map(|file| self.read(file.text())).collect();
        if files.is_empty() { self.read("-") } else { Value::join(&contents, "", &self.place) }
    }

    pub(super) fn cat(&mut self, arguments: &[Value]) -> Option<Status> {
        let (options, files) = Options::anywhere(arguments, "");
        options.are_among("u").then_some(())?;
        let content = self.read_all(&files);
        self.print(&content);
        let has_missed = !files.is_empty() && content.gaps.contains(&self.place);
        Some(if has_missed { Status::Unknown } else { Status::SUCCESS })
    }

    pub(super) fn tee(&mut self, arguments: &[Value]) -> Option<Status> {
        let (options, files) = Options::anywhere(arguments, "");
        let content = self.read("-");
        for file in files {
            let stream = self.open(file.text(), options.has('a'));
            self.write(stream, &content);
        }
        self.print(&content);
        Some(Status::SUCCESS)
    }

    pub(super) fn make_or_remove(&mut self, tool: &str, arguments: &[Value]) -> Option<Status> {
        let (options, names) = Options::anywhere(arguments, if tool == "rm" { "" } else { "mdt" });
        for name in names.iter().filter(|name| !name.text().is_empty()) {
            let path = self.state.path(name.text());
            self.spend(path.len() + self.state.size()).then_some(())?;
            match tool {
                "mkdir" => {
                    let ends =
                        path.match_indices('/').map(|(end, _)| end).take(32).chain([path.len()]);
                    self.folders.extend(ends.map(|end| path[..end].to_owned()));
                }
                "touch" if self.is_folder(&path) => {}
                "touch" => drop(self.open(&path, true)),
                _ if self.is_folder(&path) && !options.has('r') && !options.has('R') => {}
                _ => self.state.disk.remove(&path),
            }
        }
        Some(Status::SUCCESS)
    }

    pub(super) fn copy(&mut self, tool: &str, arguments: &[Value]) -> Option<Status> {
        let (options, mut sources) = Options::anywhere(arguments, "tmog");
        if tool == "install" && options.has('d') {
            return self.make_or_remove("mkdir", &sources);
        }
        let target = options.value('t').cloned().or_else(|| sources.pop())?;
        let to = self.state.path(target.text());
        let is_into = options.has('t') || sources.len() > 1 || target.text().ends_with('/');
        let is_into = !options.has('T') && (is_into || self.is_folder(&to));
        let mut status = Status::SUCCESS;
        for source in &sources {
            let (from, name) = (self.state.path(source.text()), base_name(source.text()));
            let inside = self.state.path(&format!("{to}/{name}"));
            let mut targets = vec![if is_into { &inside } else { &to }];
            let files: Vec<_> = self.state.disk.under(&from).map(String::from).collect();
            let is_new = self.state.disk.read(&to).is_none();
            if !is_into
                && is_new
                && files.is_empty()
                && name.contains('.')
                && !base_name(&to).contains('.')
            {
                // The target may be a folder of the image. Only one of the two will be looked for.
                targets.push(&inside);
            }
            if files.is_empty() && self.state.disk.read(&from).is_none() {
                status = Status::Unknown;
            }
            let files = if files.is_empty() { vec![from.clone()] } else { files };
            for (file, target) in
                files.iter().flat_map(|file| targets.iter().map(move |to| (file, to)))
            {
                let path = self.state.path(&format!("{target}/{}", &file[from.len()..]));
                let is_kept =
                    options.has('n') && tool != "ln" && self.state.disk.read(&path).is_some();
                if !is_kept {
                    let content = self.read(file);
                    self.save(&path, &content);
                }
                // A link is only a copy here, and would miss later changes.
                if tool == "ln" {
                    self.spoil(&path);
                }
            }
            if tool == "mv" && !targets.contains(&&from) {
                self.state.disk.remove(&from);
            }
        }
        Some(status)
    }
}
