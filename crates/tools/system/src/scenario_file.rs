//! Writes a deployment as a scenario file in which every value says where it came from.

use failsim_cluster::{ClientKind, ClientSettings, ZoneSettings, keys as cluster};
use failsim_core::{Distribution, Family, FaultKind, FaultSettings, Selector, Time, keys};
use serde::Serialize;
use toml::Value;

use crate::assumptions::{Assumptions, Basis, ZONE_LATENCY, exact_size};
use crate::client::{self, AssumedClient};
use crate::note::SourceLine;

/// Comments start in this column, where the value leaves room.
const COMMENT_COLUMN: usize = 32;
/// The tables that come first, in this order. The unnamed one is the top level.
const FIRST_TABLES: [&str; 3] = ["", "cluster", "network"];
const CRASH_AT: Time = Time::secs(3);
/// Time for a second election, and for clients to follow its winner.
const SETTLING: Time = Time::secs(30);
/// The host of an application that stands in a zone.
const CLIENT_HOST: &str = "application-host";

/// A value, and the comment that says where it came from.
#[derive(Clone, Debug)]
pub struct Entry {
    value: Value,
    source: String,
    /// Whether it is only taken to be like another process's.
    is_borrowed: bool,
}

impl Entry {
    /// A value with any comment, or none if that is empty.
    ///
    /// # Panics
    /// If TOML cannot hold the value.
    pub fn new(value: impl Serialize, source: impl Into<String>) -> Entry {
        let value = Value::try_from(value).expect("TOML can hold it");
        Entry { value, source: source.into(), is_borrowed: false }
    }

    /// The value that a line sets, or the default if there is no line.
    pub fn from_line(value: impl Serialize, line: Option<&SourceLine>) -> Entry {
        Entry::new(value, line.map_or("default".into(), SourceLine::to_string))
    }

    /// The value of a process without a file, which is taken from the line of another.
    pub fn borrowed(value: impl Serialize, line: &SourceLine) -> Entry {
        Entry { is_borrowed: true, ..Entry::new(value, format!("assumed like {}", line.place())) }
    }

    /// A value that no config file can state.
    pub fn assumed(value: impl Serialize) -> Entry {
        Entry::new(value, "assumed")
    }

    /// The same with a remark after its comment.
    #[must_use]
    pub fn with_remark(self, remark: &str) -> Entry {
        Entry { source: format!("{}; {remark}", self.source), ..self }
    }
}

/// A scenario in which the primary crashes, under construction.
///
/// Keys are the paths of [`Key`](failsim_core::Key) constants. Comments must be free of control
/// characters.
pub struct ScenarioFile {
    preface: String,
    /// The name and the text of each table.
    tables: Vec<(&'static str, String)>,
    zones: Vec<ZoneSettings>,
    /// The deployment's own client, and where that comes from.
    client: Option<(ClientSettings, String)>,
    /// Whether it says how long a start takes, which leaves no use for the speeds of a load and a save.
    has_load_time: bool,
}

impl ScenarioFile {
    /// The file of the cluster called `name`, which needs `failover_time` to fail over even if the
    /// first election comes to nothing.
    pub fn new(name: &str, failover_time: Time) -> ScenarioFile {
        let tables = FIRST_TABLES.map(|table| (table, String::new())).into();
        let mut file = ScenarioFile {
            preface: String::new(),
            tables,
            zones: Vec::new(),
            client: None,
            has_load_time: false,
        };
        file.preface(
            "Flags and values set at run time override config files, and are not seen here.",
        );
        file.key(
            keys::DESCRIPTION.path(),
            Entry::new(format!("the primary of {name} crashes"), ""),
        );
        let duration = CRASH_AT + failover_time + SETTLING;
        file.key(keys::DURATION.path(), Entry::new(duration, "one failover and one retry"));
        file
    }

    /// Replaces the comments at the top, for values that running servers have given.
    pub fn mark_as_running(&mut self) {
        self.preface = comment("These are the values that the running servers have shown.");
    }

    /// Adds a comment to those at the top.
    pub fn preface(&mut self, text: &str) {
        self.preface += &comment(text);
    }

    /// Adds a comment to a strategy's table.
    pub fn comment(&mut self, family: Family, text: &str) {
        *self.table(family.key()) += &comment(text);
    }

    /// Names a strategy.
    pub fn strategy(&mut self, family: Family, name: &str) {
        *self.table(family.key()) += &assignment("kind", &Entry::new(name, ""));
    }

    /// Gives a key one value.
    pub fn key(&mut self, key: &'static str, entry: Entry) {
        let (table, name) = split(key);
        self.has_load_time |= key == cluster::LOAD_TIME.path();
        *self.table(table) += &assignment(name, &entry);
    }

    /// Says how the application finds the primary, unless `--client` does.
    pub fn client(&mut self, settings: ClientSettings, source: impl Into<String>) {
        self.client = Some((settings, source.into()));
    }

    /// Gives a key the values of all processes: as one value if they agree, or else as a list.
    pub fn each(&mut self, key: &'static str, entries: Vec<Entry>) {
        let is_shared = |first: &&Entry| entries.iter().all(|entry| entry.value == first.value);
        let Some(first) = entries.first().filter(is_shared) else { return self.list(key, entries) };
        let mut sources = Vec::new();
        for Entry { source, is_borrowed, .. } in &entries {
            if !is_borrowed && !sources.contains(&source) {
                sources.push(source);
            }
        }
        let source = match sources[..] {
            [] => first.source.clone(),
            [only] => only.clone(),
            [source, ..] => format!("{source} (and {} more)", sources.len() - 1),
        };
        self.key(key, Entry::new(&first.value, source));
    }

    /// Gives a key a list: on one line if all entries have one source, or else one to a line.
    pub fn list(&mut self, key: &'static str, entries: Vec<Entry>) {
        match entries.first() {
            Some(first) if entries.iter().all(|entry| entry.source == first.source) => {
                let values: Vec<_> = entries.iter().map(|entry| &entry.value).collect();
                self.key(key, Entry::new(values, &first.source));
            }
            _ => self.long_list(key, entries),
        }
    }

    /// Gives a key a list with one entry to a line, unless there is none.
    pub fn long_list(&mut self, key: &'static str, entries: Vec<Entry>) {
        if !entries.is_empty() {
            let (table, name) = split(key);
            let item = |entry: &Entry| line(&format!("    {},", entry.value), &entry.source);
            let items: String = entries.iter().map(item).collect();
            *self.table(table) += &format!("{name} = [\n{items}]\n");
        }
    }

    /// Puts a host in a zone.
    pub fn zone(&mut self, zone: &str, host: &str) {
        match self.zones.iter_mut().find(|known| known.name == zone) {
            Some(known) if known.hosts.iter().any(|own| own == host) => {}
            Some(known) => known.hosts.push(host.into()),
            None => self.zones.push(ZoneSettings { name: zone.into(), hosts: vec![host.into()] }),
        }
    }

    /// The text, with the general assumptions and the crash.
    pub fn finish(mut self, assumptions: &Assumptions) -> String {
        let Assumptions { client, latency, writes_per_second: rate, .. } = assumptions;
        let source =
            |flag| if assumptions.basis(flag) == Basis::Measured { "measured" } else { "assumed" };
        for (key, flag, size) in assumptions.sizes() {
            let speeds = [cluster::LOAD_SPEED.path(), cluster::SAVE_SPEED.path()];
            if !(self.has_load_time && speeds.contains(&key.path())) {
                self.key(key.path(), Entry::new(exact_size(size), source(flag)));
            }
        }
        if let Some(size) = assumptions.write_size {
            self.key(cluster::WRITE_SIZE.path(), Entry::new(exact_size(size), "measured"));
        }
        self.key(keys::LATENCY.path(), Entry::assumed(latency));
        let rate = Entry::new(plain_number(*rate), source("--writes-per-second"));
        match self.client.take().filter(|_| assumptions.basis("--client") == Basis::Default) {
            Some((settings, source)) => self.write_behaviour(&settings, &source, rate),
            None => self.write_client(client, rate),
        }
        if !self.zones.is_empty() {
            self.write_zones(assumptions);
        }

        let table = |(name, text): &(&str, String)| match name.split_once('.') {
            _ if name.is_empty() => format!("\n{text}"),
            Some((list, "0")) => format!("\n[[{list}]]\n{text}"),
            _ => format!("\n[{name}]\n{text}"),
        };
        let tables: String = self.tables.iter().map(table).collect();
        let crash = FaultSettings::new(FaultKind::Crash, [Selector::Primary], CRASH_AT);
        let crash = toml::to_string(&crash).expect("TOML can hold a fault");
        format!("{}{tables}\n[[{}]]\n{crash}", self.preface, keys::FAULTS.path())
    }

    fn write_client(&mut self, client: &AssumedClient, rate: Entry) {
        match client {
            AssumedClient::Kind(kind) => {
                let ClientSettings { timeout, refresh, .. } = ClientSettings::default();
                self.key(cluster::CLIENT_KIND.path(), Entry::assumed(kind));
                self.key(cluster::WRITE_RATE.path(), rate);
                self.key(cluster::CLIENT_TIMEOUT.path(), Entry::assumed(timeout));
                self.key(cluster::CLIENT_REFRESH.path(), Entry::assumed(refresh));
            }
            AssumedClient::Library(library) => {
                self.write_behaviour(&library.settings, &library.title(), rate);
            }
        }
    }

    fn write_behaviour(&mut self, settings: &ClientSettings, source: &str, rate: Entry) {
        let is_read = |key: &str| match settings.kind {
            _ if ["kind", "timeout"].contains(&key) => true,
            ClientKind::Balanced => {
                key.starts_with("check_") || ["rise", "fall", "closes_sessions"].contains(&key)
            }
            ClientKind::HostList => ["refresh", "connect_timeout"].contains(&key),
            _ => true,
        };
        let table = self.table(split(cluster::CLIENT_KIND.path()).0);
        for (key, value) in client::behaviour(settings).filter(|(key, _)| is_read(key)) {
            *table += &assignment(&key, &Entry::new(value, source));
        }
        self.key(cluster::WRITE_RATE.path(), rate);
    }

    fn write_zones(
        &mut self,
        Assumptions { latency, zone_latency, client_zone, .. }: &Assumptions,
    ) {
        if let Some(zone) = client_zone {
            self.zone(zone, CLIENT_HOST);
            self.key(cluster::CLIENT_HOST.path(), Entry::assumed(CLIENT_HOST));
        }
        let zones = self.zones.iter().map(Entry::assumed).collect();
        self.long_list(cluster::ZONES.path(), zones);
        // Zones are no nearer to one another than the hosts inside one.
        let is_slow = Distribution::parse(latency, None).is_ok_and(|own| own.mean() > ZONE_LATENCY);
        let default = if is_slow { latency.clone() } else { ZONE_LATENCY.to_string() };
        self.key(
            keys::ZONE_LATENCY.path(),
            Entry::assumed(zone_latency.as_ref().unwrap_or(&default)),
        );
    }

    fn table(&mut self, name: &'static str) -> &mut String {
        let index = self.tables.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
            self.tables.push((name, String::new()));
            self.tables.len() - 1
        });
        &mut self.tables[index].1
    }
}

/// A whole number without its decimal point.
fn plain_number(number: f64) -> Value {
    if number as i64 as f64 == number { (number as i64).into() } else { number.into() }
}

/// A key's table, and its name there.
fn split(key: &str) -> (&str, &str) {
    key.rsplit_once('.').unwrap_or(("", key))
}

fn comment(text: &str) -> String {
    format!("# {text}").trim_end().to_owned() + "\n"
}

fn assignment(name: &str, entry: &Entry) -> String {
    line(&format!("{name} = {}", entry.value), &entry.source)
}

fn line(code: &str, source: &str) -> String {
    match source {
        "" => format!("{code}\n"),
        _ => format!("{code:<width$} # {source}\n", width = COMMENT_COLUMN - 1),
    }
}
