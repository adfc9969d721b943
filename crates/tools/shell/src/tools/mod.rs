//! The programs whose effect is known. Each gives `None` for a use that it does not understand.

mod files;
mod filters;
mod print;
mod sed;
mod sed_script;

use crate::options::Options;
use crate::programs::base_name;
use crate::shell::Shell;
use crate::state::Status;
use crate::unknown::is_known;
use crate::value::Value;

impl Shell {
    pub(crate) fn tool(&mut self, name: &str, arguments: &[Value]) -> Option<Status> {
        let texts: Vec<_> = arguments.iter().map(Value::text).collect();
        let line = match (name, &texts[..]) {
            ("true" | "chmod" | "chown" | "chgrp" | "sync" | "rmdir" | "dos2unix", _) => {
                return Some(Status::SUCCESS);
            }
            ("sleep", _) => {
                let seconds: f64 = texts.iter().filter_map(|time| seconds(time)).sum();
                self.trace.seconds_slept += seconds;
                self.state.seconds_waited += seconds;
                return Some(Status::SUCCESS);
            }
            ("false", _) => return Some(Status::Code(1)),
            ("test", _) => return Some(Status::of(self.test(arguments))),
            ("[", [test @ .., "]"]) => {
                return Some(Status::of(self.test(&arguments[..test.len()])));
            }
            ("[", _) => return Some(Status::Code(2)),
            ("echo", _) => return self.echo(arguments),
            ("printf", _) => return self.printf(arguments),
            ("seq", _) => return self.seq(&texts),
            ("cp" | "mv" | "install" | "ln", _) => return self.copy(name, arguments),
            ("rm" | "touch" | "mkdir", _) => return self.make_or_remove(name, arguments),
            ("cat", _) => return self.cat(arguments),
            ("tee", _) => return self.tee(arguments),
            ("sed", _) => return self.sed(arguments),
            ("envsubst", _) => return self.envsubst(arguments),
            ("grep" | "egrep", _) => return self.grep(arguments, name == "egrep"),
            ("head" | "tail", _) => return self.head_or_tail(name, arguments),
            ("cut", _) => return self.cut(arguments),
            ("tr", _) => return self.tr(arguments),
            ("awk", _) => return self.awk(arguments),
            ("hostname", []) => self.host.clone(),
            ("mktemp", _) => {
                let path = self.value(format!("/tmp/tmp.{}", self.substitutions));
                let is_folder = Options::anywhere(arguments, "p").0.has('d');
                let tool = if is_folder { "mkdir" } else { "touch" };
                self.make_or_remove(tool, std::slice::from_ref(&path));
                path
            }
            ("pwd", _) => self.value(&self.state.directory),
            ("printenv", [name]) => match self.state.exported().find(|it| it.0 == *name) {
                Some((_, value)) => value.clone(),
                None => return Some(Status::Code(1)),
            },
            // An entry point that starts itself again as another user must see that it has.
            ("id", ["-u"]) if self.process.has_left_root => self.value("1000"),
            _ if !arguments.iter().all(is_known) => return None,
            ("hostname", ["-s"]) => {
                let host = Some(self.host.clone()).filter(is_known)?;
                host.with_text(host.text().split('.').next()?)
            }
            _ => self.value(self.path_tool(name, arguments)?),
        };
        self.print(&line.with_line_feed());
        Some(Status::SUCCESS)
    }

    /// What a tool that works on the name of a file prints.
    fn path_tool(&self, name: &str, arguments: &[Value]) -> Option<String> {
        let (options, operands) = Options::leading(arguments, "");
        options.are_among(if name == "readlink" { "efm" } else { "" }).then_some(())?;
        let path = match (name, &Vec::from_iter(operands.iter().map(Value::text))[..]) {
            ("basename", [path]) => base_name(path),
            ("basename", [path, end]) => {
                base_name(path).strip_suffix(end).unwrap_or(base_name(path))
            }
            ("dirname", [path]) => match path.trim_end_matches('/').rsplit_once('/') {
                Some(("", _)) => "/",
                Some((folder, _)) => folder,
                None => ".",
            },
            ("readlink", _) if options.are_among("") => return None,
            // Any other file may be a link in the image.
            ("readlink" | "realpath", [path]) => {
                let is_known =
                    |path: &String| self.state.disk.read(path).is_some() || self.is_folder(path);
                return Some(self.state.path(path)).filter(is_known);
            }
            _ => return None,
        };
        Some(path.to_owned())
    }
}

/// How long an argument of `sleep` is.
fn seconds(time: &str) -> Option<f64> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("", 1.0)];
    let read = |(unit, seconds): (&str, f64)| {
        Some(time.strip_suffix(unit)?.parse::<f64>().ok()? * seconds)
    };
    units.into_iter().find_map(read).filter(|&seconds| seconds > 0.0)
}
