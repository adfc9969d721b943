//! Cuts the words of replies into records, telling each kind of reply by its content.

use super::record::{Kind, Record, assignments, is_numbered};
use crate::vocabulary::Form;

/// The fields that only an instance in a Sentinel's lists has.
const OF_INSTANCES: &str = "name ip runid flags link-pending-commands link-refcount last-ping-sent \
    last-ok-ping-reply last-ping-reply s-down-time o-down-time down-after-milliseconds info-refresh \
    role-reported role-reported-time config-epoch num-slaves num-other-sentinels quorum \
    failover-timeout parallel-syncs master-link-down-time master-link-status master-host \
    master-port slave-repl-offset last-hello-message voted-leader voted-leader-epoch";
/// Those that are also a data node's settings.
const SHARED: [&str; 3] = ["port", "replica-priority", "replica-announced"];
/// The fields of `INFO` that are used: those of any server, of a data node, and of a Sentinel.
const OF_INFO: &str = "redis_version valkey_version redis_mode server_mode run_id tcp_port \
    server_time_usec config_file connected_clients";
const OF_NODE_INFO: &str = "used_memory used_memory_dataset rdb_changes_since_last_save \
    rdb_last_save_time aof_enabled role master_host master_port master_link_status \
    master_sync_in_progress slave_priority connected_slaves min_slaves_good_slaves \
    master_repl_offset repl_backlog_size cluster_enabled loading";
const OF_SENTINEL_INFO: &str = "sentinel_masters sentinel_tilt";

fn is_in(list: &str, key: &str) -> bool {
    list.split(' ').any(|own| own == key)
}

/// Whether a field of `INFO` is a Sentinel's or a data node's, if only one of them has it.
pub(super) fn is_of_sentinel(key: &str) -> Option<bool> {
    let of_sentinel = is_in(OF_SENTINEL_INFO, key) || is_numbered(key, "master");
    (of_sentinel || is_in(OF_NODE_INFO, key) || is_numbered(key, "slave")).then_some(of_sentinel)
}

pub(super) fn is_info_key(key: &str) -> bool {
    is_in(OF_INFO, key) || is_of_sentinel(key).is_some()
}

/// The kind of record that a key can begin. Any instance begins as a master.
pub(super) fn kind_of(key: &str) -> Option<Kind> {
    if is_in(OF_INSTANCES, key) {
        Some(Kind::Master)
    } else if Form::of(key).is_some() {
        Some(Kind::Config)
    } else {
        let option = Form::of(&format!("sentinel {key}"));
        option.filter(|form| !form.arguments.starts_with("<name>")).map(|_| Kind::Options)
    }
}

/// Whether a word has the shape of a field's name.
pub(super) fn could_be_key(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && !is_id(word)
}

fn is_id(word: &str) -> bool {
    word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The name and the value on a line of `INFO`.
pub(super) fn info_field(line: &str) -> Option<(&str, &str)> {
    line.split_once(':').filter(|(key, _)| could_be_key(&key.replace('|', "-")))
}

/// Takes the strings of any number of replies, in their order.
pub(super) struct Splitter {
    source: String,
    master: Option<String>,
    records: Vec<Record>,
    /// A key that waits for its value, with its line.
    key: Option<(String, usize)>,
    /// The first line that fits no reply.
    pub(super) stray: Option<usize>,
}

impl Splitter {
    /// `master` is the one that the command named.
    pub(super) fn new(source: String, master: Option<String>) -> Self {
        Self { source, master, records: Vec::new(), key: None, stray: None }
    }

    /// The next string: a key, its value, or whole lines.
    pub(super) fn word(&mut self, word: &str, line: usize) {
        match self.key.take() {
            Some((key, line)) => self.pair(&key, word, line),
            None if could_be_key(word) => self.key = Some((word.to_owned(), line)),
            None => word.lines().for_each(|text| self.line(text.trim(), line)),
        }
    }

    pub(super) fn finish(mut self) -> Vec<Record> {
        for record in self.records.iter_mut().filter(|record| record.kind == Kind::Master) {
            let has = |key| record.get(key).is_some();
            // Of an entry that is cut short, the name may be all that tells.
            let name = record.get("name").filter(|_| !has("flags") && !has("quorum"));
            let port = name.and_then(|name| name.rsplit_once(':')?.1.parse::<u16>().ok());
            if record.has_flag("sentinel") || has("last-hello-message") || name.is_some_and(is_id) {
                record.kind = Kind::Peer;
            } else if record.has_flag("slave") || has("master-link-status") || port.is_some() {
                record.kind = Kind::Replica;
            }
        }
        self.records
    }

    fn pair(&mut self, key: &str, value: &str, line: usize) {
        // Sentinels have this setting too, so it would pass for a data node's reply.
        if key == "loglevel" {
            return;
        }
        let current = self.records.last();
        let name = Form::of(key).map_or(key, |form| form.name);
        let kind = match (kind_of(key), current.map(|record| record.kind)) {
            (_, Some(Kind::Master))
                if SHARED.contains(&name) && current.is_some_and(|own| own.get(key).is_none()) =>
            {
                Kind::Master
            }
            (Some(kind), _) => kind,
            // A module's setting, or a field of a later release.
            (None, _) => return,
        };
        self.field(kind, key, value, line);
    }

    fn line(&mut self, text: &str, line: usize) {
        if let Some(rules) = text.strip_prefix("user ") {
            self.begin(Kind::User).fields.insert("user".into(), (rules.into(), line));
        } else if text.starts_with("id=") {
            let mut fields = assignments(text, ' ', line);
            fields.retain(|key, _| is_in("id addr name flags user", key));
            self.begin(Kind::Client).fields = fields;
        } else if is_id(text) {
            self.begin(Kind::Id).fields.insert("id".into(), (text.into(), line));
        } else if let Some((key, value)) = info_field(text) {
            self.info(key, value, line);
        } else if !text.is_empty() && !text.starts_with('#') {
            self.stray.get_or_insert(line);
        }
    }

    fn info(&mut self, key: &str, value: &str, line: usize) {
        if !is_info_key(key) {
            return;
        }
        // Sections of a Sentinel and of a data node may follow each other with no field in common.
        let current = self.records.last().filter(|record| record.kind == Kind::Info);
        let so_far = current.and_then(|own| own.fields.keys().find_map(|key| is_of_sentinel(key)));
        if so_far.zip(is_of_sentinel(key)).is_some_and(|(before, now)| before != now) {
            self.begin(Kind::Info);
        }
        self.field(Kind::Info, key, value, line);
    }

    /// A key that comes again begins the next record.
    fn field(&mut self, kind: Kind, key: &str, value: &str, line: usize) {
        let record = match self.records.last_mut() {
            Some(record) if record.kind == kind && record.get(key).is_none() => record,
            _ => self.begin(kind),
        };
        record.fields.insert(key.into(), (value.into(), line));
    }

    fn begin(&mut self, kind: Kind) -> &mut Record {
        let (source, master) = (self.source.clone(), self.master.clone());
        self.records.push(Record { kind, source, master, fields: Default::default() });
        self.records.last_mut().expect("one has just been added")
    }
}
