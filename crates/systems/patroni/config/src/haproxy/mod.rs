//! Finds the write route in `haproxy.cfg`. The rules are those of HAProxy's manual.

mod proxy;

use failsim_core::Time;
use failsim_platform::Error;
use failsim_shell::{Line, Text};
use failsim_system::{Note, Severity, SourceLine, Sourced, printable};

use self::proxy::{Options, Proxy, Server};
use crate::node::NodeConfig;
use crate::reader::{Reader, source_line};
use crate::route::Route;
use crate::{address, placeholder};

const INTER: Time = Time::secs(2);
const RISE: u32 = 2;
const FALL: u32 = 3;
/// The limits of a simulated balancer.
const MAX_CHECKS: u32 = 1000;
const MAX_TIME: Time = Time::secs(86_400);
const UNITS: [(&str, i64); 7] = [
    ("", 1000),
    ("us", 1),
    ("ms", 1000),
    ("s", 1_000_000),
    ("m", 60_000_000),
    ("h", 3_600_000_000),
    ("d", 86_400_000_000),
];

/// The section that takes the writes of these nodes, if there is one.
pub(crate) fn write_route(
    files: &[Text],
    nodes: &[NodeConfig],
    reader: &mut Reader,
) -> Result<Option<Route>, Error> {
    let all: Vec<_> = files.iter().map(proxy::proxies).collect::<Result<Vec<_>, _>>()?.concat();
    let routes: Vec<_> = all.iter().filter(|proxy| proxy.checks_for_primary()).collect();
    let rank = |proxy: &Proxy| {
        let is_ours = |server: &Server| {
            nodes
                .iter()
                .any(|node| node.is(&server.name, address::machine(&server.address).as_ref()))
        };
        (proxy.servers.iter().any(Server::is_database), proxy.servers.iter().any(is_ours))
    };
    let Some(best) = routes.iter().rev().max_by_key(|proxy| rank(proxy)) else {
        note_no_route(files, &all, reader);
        return Ok(None);
    };
    let route = best.route(reader)?;
    for other in routes.iter().filter(|other| rank(other) == rank(best)) {
        if other.route(&mut Reader::default()).is_ok_and(|it| it.client() != route.client()) {
            reader.warn(
                &other.line(),
                format!("this takes writes too, with other checks. Only {} is played", route.line),
            );
        }
    }
    Ok(Some(route))
}

fn note_no_route(files: &[Text], all: &[Proxy], reader: &mut Reader) {
    let is_blind = |proxy: &&Proxy| {
        !proxy.options.contains_key("uri")
            && proxy.servers.len() > 1
            && proxy.servers.iter().any(|it| it.port() == Some("5432"))
    };
    if let Some(proxy) = all.iter().find(is_blind) {
        let message = "this does not ask Patroni which node is the primary, so it sends writes to \
            replicas. That is not simulated. Add `option httpchk GET /primary` and `check port 8008`";
        reader.unjudged(&proxy.line(), message);
    } else if let Some(line) = files.iter().find_map(|file| file.lines.first()) {
        let message = format!(
            "no section of {} checks Patroni's /primary, so it is not played",
            printable(&line.place.file)
        );
        reader.notes.push(Note::new(Severity::Unjudged, message));
    }
}

impl Server {
    fn port(&self) -> Option<&str> {
        Some(self.address.rsplit_once(':')?.1)
    }

    /// A route to the REST API is checked on the port that it serves.
    fn is_database(&self) -> bool {
        self.options.get("port").is_some_and(|checked| Some(checked.text.as_str()) != self.port())
    }
}

impl Proxy {
    fn line(&self) -> SourceLine {
        let (keyword, name, place) = self.title.as_ref().expect("only defaults have no title");
        source_line(place, &format!("{keyword} {name}"))
    }

    /// `do_GET` in Patroni's `api.py`. Any web server may be checked on `/`.
    fn checks_for_primary(&self) -> bool {
        let Some(uri) = self.options.get("uri") else { return false };
        let path = uri.text.split('?').next().unwrap_or_default();
        let has = |words: &[&str]| words.iter().any(|word| path.contains(word));
        let is_named = has(&["leader", "master", "primary", "read-write"]) && !has(&["standby"]);
        let has_servers = !self.servers.is_empty() || self.gap.is_some();
        has_servers && (is_named || path == "/" && self.servers.iter().any(Server::is_database))
    }

    fn route(&self, reader: &mut Reader) -> Result<Route, Error> {
        let line = self.line();
        if let Some(gap) = &self.gap {
            let message =
                "a template puts lines here that are not known, and they may change the checks";
            reader.unjudged(&source_line(gap, "..."), message);
        }
        let is_usual = |expect: &str| {
            ["status 200", "rstatus 200", "rstatus ^2", "status 200-"]
                .iter()
                .any(|it| expect.starts_with(it))
        };
        if let Some(expect) = self.options.get("expect").filter(|it| !is_usual(&it.text)) {
            reader.unjudged(
                &source_line(&expect.place, "http-check expect ..."),
                "a simulated check passes on status 200, whatever this asks for",
            );
        }
        if self.servers.iter().any(|it| !it.options.contains_key("check")) {
            reader.unjudged(&line, "a server here has no `check` of its own. If it tracks no other, it gets writes as a replica. It is played as checked");
        }
        let checks_database = |server: &Server| {
            let checked = server.options.get("port").or(self.options.get("port"));
            matches!(checked.map(|it| it.text.as_str()).or(server.port()), Some("5432" | "6432"))
        };
        if self.servers.iter().any(checks_database) {
            reader.unjudged(&line, "a server here is checked on the port of PostgreSQL or PgBouncer, so it is always down. Add `check port 8008`. It is played as if that were done");
        }
        for place in &self.disabled {
            reader.warn(
                &source_line(place, "server ... disabled"),
                "this server is left out. If its node is promoted, it gets no writes",
            );
        }
        let mut each = Vec::new();
        for options in self
            .servers
            .iter()
            .map(|it| &it.options)
            .chain(self.servers.is_empty().then_some(&self.options))
        {
            each.push(self.route_with(options, reader)?);
        }
        if each.iter().any(|it| it.client() != each[0].client()) {
            reader.warn(
                &line,
                "its servers are checked in different ways. The slowest is played for all",
            );
        }
        let slowness = |it: &Route| {
            (!it.closes_sessions.value, it.interval.value * (it.rise.value + it.fall.value).into())
        };
        Ok(each.into_iter().rev().max_by_key(slowness).expect("there is one"))
    }

    /// The route if every server had these options.
    fn route_with(&self, server: &Options, reader: &mut Reader) -> Result<Route, Error> {
        let inter = value(server, "inter", time, reader)?.unwrap_or(Sourced::stock(INTER));
        let rise = value(server, "rise", count, reader)?.unwrap_or(Sourced::stock(RISE));
        let connect = value(&self.options, "timeout connect", time, reader)?;
        // With `timeout check`, a silent host fails to connect. Without it, `inter` is the whole limit.
        let check_timeout = connect
            .filter(|it| self.options.contains_key("timeout check") && it.value < inter.value);
        let closes = server.get("on-marked-down").filter(|it| it.text == "shutdown-sessions");
        let line = closes.map(|it| source_line(&it.place, "on-marked-down shutdown-sessions"));
        let is_listed = self.gap.is_none() && self.servers.iter().all(|it| !it.name.is_empty());
        let servers = self.servers.iter().filter(|_| is_listed);
        Ok(Route {
            name: self.title.iter().map(|(_, name, _)| printable(name)).collect(),
            line: self.line(),
            interval: interval(server, &inter, rise.value, reader)?,
            check_timeout: check_timeout.unwrap_or(inter),
            rise,
            fall: value(server, "fall", count, reader)?.unwrap_or(Sourced::stock(FALL)),
            closes_sessions: Sourced { value: closes.is_some(), line },
            servers: servers
                .map(|it| (printable(&it.name), address::machine(&it.address)))
                .collect(),
        })
    }
}

/// A simulated balancer has one interval. This one marks a new primary up after the same mean time:
/// half of `downinter`, and `fastinter` for each further check.
fn interval(
    server: &Options,
    inter: &Sourced<Time>,
    rise: u32,
    reader: &mut Reader,
) -> Result<Sourced<Time>, Error> {
    let fast = value(server, "fastinter", time, reader)?;
    let down = value(server, "downinter", time, reader)?;
    let [fast_time, down_time] = [&fast, &down].map(|it| it.as_ref().unwrap_or(inter).value);
    let further = i64::from(rise - 1) * 2;
    let even = ((down_time + fast_time * further) / (further + 1)).ceil(Time::millis(1));
    let Some(line) = fast.or(down).and_then(|it| it.line).filter(|_| even != inter.value) else {
        return Ok(inter.clone());
    };
    reader.warn(&line, format!("checks are played every {even}, which finds a new primary as soon on average. The old one may be dropped sooner or later than is shown"));
    Ok(Sourced::at(even, &line))
}

fn value<T: PartialEq>(
    options: &Options,
    key: &str,
    parse: fn(&str) -> Result<T, &'static str>,
    reader: &mut Reader,
) -> Result<Option<Sourced<T>>, Error> {
    let Some(Line { text, place, is_certain }) = options.get(key) else { return Ok(None) };
    let parsed = parse(text).map_err(|expected| match placeholder::name(text) {
        Some(name) => Error::at(place, format!("`{key}` is a placeholder, and the simulation needs its value; give it with --var {name}=VALUE")),
        None => Error::at(place, format!("`{key}` must be {expected}")),
    })?;
    let line = source_line(place, &format!("{key} {text}"));
    if !is_certain {
        reader.warn(&line, "this is played, though it is written only under a condition");
    }
    Ok(Some(Sourced::at(parsed, &line)))
}

fn time(text: &str) -> Result<Time, &'static str> {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = text[..text.len() - unit.len()].parse::<i64>().ok();
    let micros = UNITS
        .into_iter()
        .find(|(name, _)| *name == unit)
        .and_then(|(_, size)| number?.checked_mul(size));
    let time = micros.map(Time::micros).filter(|time| (Time::millis(1)..=MAX_TIME).contains(time));
    time.ok_or("a time from 1ms to 1d, such as 3s or 3000")
}

fn count(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .ok()
        .filter(|count| (1..=MAX_CHECKS).contains(count))
        .ok_or("a number from 1 to 1000")
}
