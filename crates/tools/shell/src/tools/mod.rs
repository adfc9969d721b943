//! The programs whose effect is known. Each gives `None` for a use that it does not understand.

mod files;
mod filters;
mod print;
mod sed;
mod sed_script;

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
                let seconds =
                    texts.iter().filter_map(|time| time.trim_end_matches('s').parse::<f64>().ok());
                let seconds: f64 = seconds.filter(|&it| it > 0.0).sum();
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
            ("hostname", []) => self.host(),
            ("mktemp", _) => self.value(format!("/tmp/tmp.{}", self.substitutions)),
            ("pwd", _) => self.value(&self.state.directory),
            ("printenv", [name]) => self.state.get(name)?.clone(),
            // An entry point that starts itself again as another user must see that it has.
            ("id", ["-u"]) if self.process.has_left_root => self.value("1000"),
            _ if !arguments.iter().all(is_known) => return None,
            ("hostname", ["-s"]) => {
                let host = Some(self.host()).filter(is_known)?;
                host.with_text(host.text().split('.').next()?)
            }
            ("basename", [path]) => self.value(base_name(path)),
            ("basename", [path, end]) if !path.starts_with('-') => {
                self.value(base_name(path).strip_suffix(end).unwrap_or(base_name(path)))
            }
            ("dirname", [path]) => self.value(match path.trim_end_matches('/').rsplit_once('/') {
                Some(("", _)) => "/",
                Some((folder, _)) => folder,
                None => ".",
            }),
            _ => return None,
        };
        self.print(&line.with_line_feed());
        Some(Status::SUCCESS)
    }
}
