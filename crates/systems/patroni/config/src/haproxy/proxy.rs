//! The `listen` and `backend` sections of `haproxy.cfg`, each with the defaults that it inherits.

use std::collections::BTreeMap;

use failsim_core::MAX_MEMBERS;
use failsim_platform::Error;
use failsim_shell::{Line, Place, Text};

use crate::placeholder;

const MAX_LINES: usize = 20_000;
const OTHER_SECTIONS: &str = "global frontend resolvers peers userlist mailers program cache ring \
    http-errors log-forward fcgi-app crt-store traces";
/// The options of a server that matter, and take a value.
const VALUED: [&str; 8] =
    ["inter", "fastinter", "downinter", "rise", "fall", "port", "on-marked-down", "track"];

/// The latest value of each option. One that takes no value has an empty one.
pub(super) type Options = BTreeMap<&'static str, Line>;

#[derive(Clone, Default)]
pub(super) struct Server {
    pub(super) name: String,
    pub(super) address: String,
    pub(super) options: Options,
}

#[derive(Clone, Default)]
pub(super) struct Proxy {
    /// Its keyword and its name.
    pub(super) title: Option<(String, String, Place)>,
    /// `uri`, `expect`, the timeouts, and what `default-server` has given so far.
    pub(super) options: Options,
    pub(super) servers: Vec<Server>,
    /// Where its servers stand that are disabled.
    pub(super) disabled: Vec<Place>,
    /// The first line that a template leaves open.
    pub(super) gap: Option<Place>,
}

/// The sections that can have servers.
pub(super) fn proxies(text: &Text) -> Result<Vec<Proxy>, Error> {
    if let Some(line) = text.lines.get(MAX_LINES) {
        return Err(Error::at(
            &line.place,
            format!("over {MAX_LINES} lines; give only the sections for PostgreSQL"),
        ));
    }
    let (mut all, mut defaults) = (Vec::new(), Vec::<(String, Proxy)>::new());
    let (mut section, mut conditions) = ("", 0_usize);
    for line in &text.lines {
        // A paste from a web page has spaces that do not break.
        let words = shlex::split(&line.text.replace('\u{a0}', " "))
            .unwrap_or_else(|| line.text.split_whitespace().map(Into::into).collect());
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let inherited = |defaults: &[(String, Proxy)]| {
            let from = words.iter().skip_while(|word| **word != "from").nth(1);
            let found = defaults.iter().rfind(|(name, _)| from.is_none_or(|from| from == name));
            found.map(|(_, proxy)| proxy.clone()).unwrap_or_default()
        };
        match words[..] {
            [] => {}
            [".if", ..] => conditions += 1,
            [".endif", ..] => conditions = conditions.saturating_sub(1),
            ["defaults", ..] => {
                let own =
                    if words.contains(&"from") { inherited(&defaults) } else { Proxy::default() };
                defaults.push((words.get(1).copied().unwrap_or_default().into(), own));
                section = "defaults";
            }
            [keyword @ ("listen" | "backend"), name, ..] => {
                let title = Some((keyword.into(), name.into(), line.place.clone()));
                all.push(Proxy { title, ..inherited(&defaults) });
                section = "proxy";
            }
            [keyword, ..] if OTHER_SECTIONS.split(' ').any(|other| other == keyword) => {
                section = ""
            }
            _ => {
                let current = match section {
                    "defaults" => defaults.last_mut().map(|(_, proxy)| proxy),
                    "proxy" => all.last_mut(),
                    _ => None,
                };
                let line = Line { is_certain: line.is_certain && conditions == 0, ..line.clone() };
                current.into_iter().for_each(|proxy| proxy.apply(&words, &line));
            }
        }
    }
    Ok(all)
}

fn set(options: &mut Options, key: &'static str, value: &str, line: &Line) {
    options.insert(
        key,
        Line { text: value.into(), place: line.place.clone(), is_certain: line.is_certain },
    );
}

fn set_server_options(options: &mut Options, words: &[&str], line: &Line) {
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match (word, VALUED.into_iter().find(|key| *key == word)) {
            (_, Some(key)) => set(options, key, words.next().unwrap_or_default(), line),
            ("check", _) => set(options, "check", "", line),
            ("no-check", _) => drop(options.remove("check")),
            ("disabled", _) => set(options, "disabled", "", line),
            ("enabled", _) => drop(options.remove("disabled")),
            _ => {}
        }
    }
}

impl Proxy {
    fn apply(&mut self, words: &[&str], line: &Line) {
        let options = &mut self.options;
        match *words {
            ["option", "httpchk"] => set(options, "uri", "/", line),
            ["option", "httpchk", uri] | ["option", "httpchk", _, uri, ..] => {
                // A method by itself leaves the default.
                let is_method = uri.chars().all(|c| c.is_ascii_uppercase());
                set(options, "uri", if is_method { "/" } else { uri }, line);
            }
            ["http-check", "send", ..] => {
                words
                    .iter()
                    .skip_while(|word| **word != "uri")
                    .nth(1)
                    .into_iter()
                    .for_each(|uri| set(options, "uri", uri, line));
            }
            ["tcp-check", "send", request, ..] if request.contains("HTTP/") => {
                set(options, "uri", request.split(' ').nth(1).unwrap_or_default(), line);
            }
            ["option", "pgsql-check", ..] => drop(options.remove("uri")),
            ["http-check", "expect", ref rest @ ..] => {
                set(options, "expect", &rest.join(" "), line)
            }
            ["http-check" | "tcp-check", "connect", ref rest @ ..]
            | ["default-server", ref rest @ ..] => {
                set_server_options(options, rest, line);
            }
            ["timeout", "connect", time, ..] => set(options, "timeout connect", time, line),
            ["timeout", "check", time, ..] => set(options, "timeout check", time, line),
            ["server", name, address, ref rest @ ..] => self.add_server(name, address, rest, line),
            // It has places for servers, which need not all be taken.
            ["server-template", _, _, _, ref rest @ ..] => self.add_server("", "", rest, line),
            [first, ..]
                if placeholder::name(first).is_some()
                    || first.starts_with("{{")
                    || first.starts_with("{%") =>
            {
                match words.iter().position(|word| *word == "server") {
                    Some(at) => self.add_server("", "", &words[at..], line),
                    // A loop of Go's templates.
                    None if ["end", "range"]
                        .iter()
                        .any(|it| placeholder::name(first) == Some(it)) => {}
                    None => self.gap = self.gap.take().or(Some(line.place.clone())),
                }
            }
            _ => {}
        }
    }

    fn add_server(&mut self, name: &str, address: &str, words: &[&str], line: &Line) {
        let mut options = self.options.clone();
        set_server_options(&mut options, words, line);
        if options.contains_key("disabled") {
            self.disabled.push(line.place.clone());
        } else if self.servers.len() <= MAX_MEMBERS {
            // One more than can be simulated is enough for a refusal.
            let name = if line.is_certain && placeholder::name(name).is_none() { name } else { "" };
            self.servers.push(Server { name: name.into(), address: address.into(), options });
        }
    }
}
