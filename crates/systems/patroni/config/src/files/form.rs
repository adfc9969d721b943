//! Tells what a file is by its outline. It is not parsed, so that a broken file is recognised too.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::misplaced::SHARED;

/// A kind of plain file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// A node's own file, or a part of its directory.
    Node,
    /// The live settings.
    Live,
    /// Nothing but a `postgresql` section, which both of those can have.
    Either,
    /// A shell script that writes a node's file.
    Script,
    /// The members of a running cluster.
    Listing,
    /// `haproxy.cfg`.
    Balancer,
    /// An inventory of Ansible.
    Ansible,
    /// Its variables, without hosts.
    Variables,
    /// An inventory of Pigsty.
    Pigsty,
}

const OWN_KEYS: &str = "scope bootstrap restapi citus";
const STORES: &str = "etcd etcd3 consul zookeeper exhibitor kubernetes raft";
const OTHER_KEYS: &str = "name namespace log ctl postgresql tags watchdog";
const LIVE_KEYS: &str = "postgresql slots ignore_slots max_timelines_history";

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {$(
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("it is a pattern"));
    )*};
}

patterns! {
    KEY = r#"^(\s*)["']?([\w-]+)["']?\s*:(\s|$)"#;
    FLOW_TOKEN = r#"["']?([\w-]+)["']?\s*:|"(?:[^"\\]|\\.)*"|[{}]"#;
    PROMPT = r"^(\S*( \S+)?[$#>%] *)?(sudo |docker |kubectl |patronictl |curl |etcdctl ).*|^/\S+/config$|^\S*( \S+)?[$#] *$";
    TABLE = r#"(?m)^\s*\|.*\bMember\b.*\|\s*Role\s*\||\bMember\tHost\t|"Member"\s*:|^\s*-? *Member: |"api_url"\s*:"#;
    SECTION = r"(?m)^\s*(listen|backend)\s+[^\s;]+\s*(from\s+\S+\s*)?(#.*)?$";
    FOR_POSTGRES = r"(?i)patroni|postgres|pgsql|\b(5432|8008)\b|\s/(primary|master|leader|read-write)\b";
    OWN_INNER_KEY = r"\b(dcs|initdb|data_dir|connect_address|authentication|safety_margin|nofailover|nosync|failover_priority|sync_priority|replicatefrom|nostream|noloadbalance|mode)\b";
    STORE_KEY = r"\b(hosts?|url|proxy|srv|use_endpoints|self_addr)['\x22]?\s*:";
    POSTGRES_KEY = r"\b(use_pg_rewind|use_slots|parameters|remove_data_directory_on_\w+)\b";
    AUTOBASE = r"(?m)^\s*(patroni_\w+\s*[:=]|\[(postgres|etcd)_cluster[\]:]|postgres_cluster\s*:)";
    PIGSTY = r"(?m)^[^#]*\b(pg_cluster|pg_seq|pg_rto|pg_rpo) *: *[^\s#]";
    HOSTS = r"(?m)^\s*(hosts\s*:\s*$|children\s*:|\[[\w:]+\]\s*$)";
    HEREDOC = r"(?m)^[^#]*<<-?\s*['\x22]?\w+";
}

/// Whether a file that begins with `text` says something of a Patroni cluster.
pub fn recognises(path: &Path, text: &str) -> bool {
    Form::of(path, text).is_some()
}

/// Whether a line is the command that a paste begins with, or a bare prompt.
pub(super) fn is_prompt(line: &str) -> bool {
    PROMPT.is_match(line.trim_end())
}

fn is_among(key: &str, keys: &str) -> bool {
    keys.split(' ').any(|known| known == key)
}

/// The keys of the outermost mapping.
pub(super) fn top_keys(text: &str) -> BTreeSet<&str> {
    let is_content = |line: &&str| {
        let line = line.trim_start();
        !line.is_empty()
            && !line.starts_with(['#', '+', '|'])
            && !line.starts_with("---")
            && !is_prompt(line)
    };
    let lines = || text.lines().filter(is_content);
    let first = lines().next().unwrap_or_default().trim_start();
    if first.starts_with('{') && !first[1..].starts_with(['{', '%', '#']) {
        let mut depth = 0;
        let tokens = lines().flat_map(|line| FLOW_TOKEN.captures_iter(line));
        return tokens
            .filter_map(|token| {
                depth += i64::from(&token[0] == "{") - i64::from(&token[0] == "}");
                Some(token.get(1).filter(|_| depth == 1)?.as_str())
            })
            .collect();
    }
    let keys = || lines().filter_map(|line| KEY.captures(line));
    let least = keys().map(|key| key[1].len()).min();
    keys()
        .filter(|key| Some(key[1].len()) == least)
        .filter_map(|key| Some(key.get(2)?.as_str()))
        .collect()
}

impl Form {
    pub(super) fn of(path: &Path, text: &str) -> Option<Form> {
        let text = text.trim_start_matches('\u{feff}');
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if text.starts_with("#!") || name.ends_with(".sh") {
            let writes_one =
                HEREDOC.is_match(text) && text.contains("bootstrap:") && text.contains("dcs:");
            return writes_one.then_some(Form::Script);
        }
        if [".md", ".rst", ".toml", ".html"].iter().any(|end| name.ends_with(end)) {
            return None;
        }
        if SECTION.is_match(text) {
            return FOR_POSTGRES.is_match(text).then_some(Form::Balancer);
        }
        let keys = top_keys(text);
        let has = |known| keys.iter().any(|key| is_among(key, known));
        let has_only =
            |lists: &[&str]| keys.iter().all(|key| lists.iter().any(|it| is_among(key, it)));
        let is_whole = [OWN_KEYS, STORES, "postgresql"].into_iter().filter(|it| has(it)).count()
            > 1
            && has(OWN_KEYS);
        let is_part = has_only(&[OWN_KEYS, STORES, OTHER_KEYS])
            && (has(OWN_KEYS)
                || has(STORES) && STORE_KEY.is_match(text)
                || has("postgresql tags watchdog") && OWN_INNER_KEY.is_match(text));
        let shared = || keys.iter().filter(|key| SHARED.contains(key));
        // Many programs have a `ttl` or a `pause`.
        let is_live = shared().any(|key| !is_among(key, "ttl pause retry_timeout"))
            || shared().count() > 0
                && keys.iter().all(|key| SHARED.contains(key) || is_among(key, LIVE_KEYS));
        let is_named_live = ["dynamic", "show", "live"].iter().any(|word| name.contains(word))
            || name.ends_with(".json");
        if is_whole || is_part || has("bootstrap") && text.contains("dcs") {
            Some(Form::Node)
        } else if PIGSTY.is_match(text) {
            Some(Form::Pigsty)
        } else if AUTOBASE.is_match(text) {
            Some(if HOSTS.is_match(text) { Form::Ansible } else { Form::Variables })
        } else if is_live {
            Some(if has(OWN_KEYS) { Form::Node } else { Form::Live })
        } else if has("postgresql") && has_only(&[LIVE_KEYS]) && POSTGRES_KEY.is_match(text) {
            Some(if is_named_live { Form::Live } else { Form::Either })
        } else if name == "patroni.dynamic.json" {
            Some(Form::Live)
        } else {
            TABLE.is_match(text).then_some(Form::Listing)
        }
    }
}
