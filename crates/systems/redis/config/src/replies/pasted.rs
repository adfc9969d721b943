//! Reads what `redis-cli` prints: raw, numbered, as CSV or as JSON, with or without prompts.
//!
//! No line is ever quoted, since a reply or a command may hold a password.

use failsim_system::{Note, Severity};

use super::record::{Kind, Record};
use super::splitter::{Splitter, could_be_key, info_field, is_info_key, kind_of};
use super::transcript::are_too_many;
use crate::error::{Error, FileError};
use crate::limits::{MAX_DIRECTIVES, MAX_MEBIBYTES};
use crate::sourced::Address;
use crate::words;

/// How the errors begin that a server gives in place of a reply.
const ERRORS: [&str; 6] = ["NOAUTH ", "NOPERM ", "WRONGPASS ", "DENIED ", "LOADING ", "ERR "];
/// What the tool itself prints beside the replies.
const REMARKS: [&str; 5] = ["Warning: ", "(empty ", "(nil)", "(integer) ", "OK"];
/// The keys whose value can be any word, even another key.
const FREE_VALUES: [&str; 5] =
    ["name", "ip", "shutdown-on-sigterm", "shutdown-on-sigint", "cluster-preferred-endpoint-type"];

/// The keys with which a Sentinel's entries end.
const LAST_KEYS: [&str; 4] =
    ["parallel-syncs", "replica-announced", "slave-repl-offset", "voted-leader-epoch"];

/// The records that follow one prompt, or all of a file that has none.
pub(super) struct Passage {
    /// The server that the prompt names.
    pub(super) address: Option<Address>,
    pub(super) records: Vec<Record>,
}

/// Whether `text` is the output of `redis-cli`, and no config file.
pub fn is_reply(text: &str) -> bool {
    let all = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut lines = all().filter(|line| !line.starts_with('#') && !is_remark(line));
    // A list of users could also begin a config file, so what follows it decides.
    let Some(first) = lines.find(|line| !is_listed_user(line)) else {
        return all().any(|line| line.starts_with("user default "));
    };
    let second = lines.next().unwrap_or_default();
    let is_key = |word: &str| kind_of(word).is_some();
    let has_line = |start| all().any(|line| line.starts_with(start));
    if let Some(words) = quoted_words(first) {
        // The reply to `CONFIG GET *` may begin with a module's setting, and a program may have
        // spread JSON over many lines.
        let is_numbered = first.starts_with("1)") || first.starts_with("1#");
        let mut words = words.into_iter().chain(quoted_words(second).into_iter().flatten());
        let is_start = |word: &str| word != "name" && is_key(word) || word.starts_with("user ");
        let is_config = words::split(first).words.len() > 1 && !first.contains([',', ':']);
        return is_numbered || !is_config && words.any(|word| is_start(&word)) && is_flat(text);
    }
    let is_raw = could_be_key(first) && all().take(40).filter(|l| is_key(l)).count() > 1;
    Prompt::of(first).is_some() && !text.starts_with("#!")
        || is_error(first)
        || is_raw
        || is_key(first) && !second.is_empty() && !is_key(second.split(' ').next().unwrap_or(""))
        || first == "save" && second.is_empty()
        || info_field(first).is_some() && all().filter_map(info_field).any(is_info_line)
        || first.starts_with("name ") && second.starts_with("ip ")
        || first.starts_with("id=") && first.contains(" addr=")
        // With RESP3 a raw reply looks like a config file, but for having both spellings.
        || ["slave-priority ", "replica-priority ", "slaveof", "replicaof"].into_iter().all(has_line)
}

/// Other programs' JSON has numbers, truth values or objects as values.
fn is_flat(text: &str) -> bool {
    let values = text.split("\":").skip(1);
    values.take(100).all(|value| value.trim_start().starts_with('"'))
}

/// YAML has a space after the colon.
fn is_info_line((key, value): (&str, &str)) -> bool {
    is_info_key(key) && !value.is_empty() && !value.starts_with(' ')
}

/// The server lists a password only as its hash.
fn is_listed_user(line: &str) -> bool {
    let words: Vec<_> = line.split(' ').collect();
    matches!(words[..], ["user", _, "on" | "off", ..])
        && words.iter().any(|word| ["+@all", "-@all"].contains(word))
        && !words.iter().any(|word| word.starts_with('>'))
}

pub(super) fn read(file: &str, text: &str, notes: &mut Vec<Note>) -> Result<Vec<Passage>, Error> {
    if text.len() as u64 > MAX_MEBIBYTES << 20 {
        return Err(FileError::TooLarge.in_file(file));
    }
    let lines: Vec<_> = (1..).zip(text.lines()).filter(|(_, l)| !l.trim().is_empty()).collect();
    if lines.len() > MAX_DIRECTIVES {
        return Err(FileError::TooLong.in_file(file));
    }
    let (mut passages, mut error) = (Vec::new(), None);
    let mut warn = |number, what: &str| {
        let message = format!("{file}:{number}: {what}");
        notes.push(Note::new(Severity::Warning, message));
    };
    for passage in lines.chunk_by(|_, (_, next)| Prompt::of(next.trim()).is_none()) {
        let prompt = Prompt::of(passage[0].1.trim());
        let lines = &passage[usize::from(prompt.is_some())..];
        let Prompt { address, master } = prompt.unwrap_or_default();
        let mut splitter = Splitter::new(file.to_owned(), master);
        error = error.or(split(lines, &mut splitter));
        if let Some(number) = splitter.stray {
            warn(number, "this is no part of a reply that failsim knows, and is skipped");
        }
        passages.push(Passage { address, records: splitter.finish() });
    }
    if are_too_many(passages.iter().flat_map(|passage| &passage.records)) {
        return Err(FileError::TooManyRecords.in_file(file));
    }
    if passages.iter().all(|passage| passage.records.is_empty()) {
        return Err(
            if error.is_some() { FileError::Refusal } else { FileError::Reply }.in_file(file)
        );
    }
    if let Some(number) = error {
        warn(number, "the server refused a command, so its reply is missing");
    }
    if let Some(number) = cut_number(&lines).filter(|_| !text.ends_with('\n')) {
        let message = format!(
            "{file}:{number}: the reply breaks off in a number, which may lack digits; give all of \
             it, or end the line"
        );
        notes.push(Note::new(Severity::Unjudged, message));
    }
    Ok(passages)
}

/// The last line, if it is a number that is used and that ends no whole reply.
fn cut_number(lines: &[(usize, &str)]) -> Option<usize> {
    let [.., (_, before), (number, last)] = *lines else { return None };
    let (key, value) = info_field(last).or(pair(last)).unwrap_or((before.trim(), last));
    let is_used = kind_of(key).is_some() || is_info_key(key);
    let is_number = value.parse::<u64>().is_ok_and(|number| number > 0);
    (is_used && is_number && !LAST_KEYS.contains(&key)).then_some(number)
}

/// Hands over the strings on some lines. Returns the first line that is an error.
fn split(lines: &[(usize, &str)], splitter: &mut Splitter) -> Option<usize> {
    let (mut lines, mut error) = (lines.iter().peekable(), None);
    // With RESP3 a value is on its key's line, so a key by itself has an empty one.
    let is_map = lines
        .clone()
        .filter_map(|(_, line)| pair(line.trim()))
        .any(|(key, _)| kind_of(key).is_some());
    while let Some(&(number, line)) = lines.next() {
        let line = line.trim();
        if is_error(line) {
            error.get_or_insert(number);
        } else if is_remark(line) {
        } else if let Some(words) = quoted_words(line) {
            words.iter().for_each(|word| splitter.word(word, number));
        } else if let Some((key, value)) = pair(line) {
            splitter.word(key, number);
            splitter.word(value, number);
        } else if could_be_key(line) {
            let value = lines
                .next_if(|(next, text)| !is_map && is_value(line, text.trim(), next - number > 1));
            splitter.word(line, number);
            splitter.word(value.map_or("", |(_, text)| text.trim()), number);
        } else {
            splitter.word(line, number);
        }
    }
    error
}

fn pair(line: &str) -> Option<(&str, &str)> {
    line.split_once(' ').filter(|(key, _)| *key != "user" && is_likely_key(key))
}

/// Whether the line after a raw key is its value. An empty value is a blank line, which a paste may
/// have lost, or have gained elsewhere.
fn is_value(key: &str, line: &str, is_after_blank: bool) -> bool {
    let first = line.split(' ').next().unwrap_or_default();
    let begins_reply = line.starts_with("# ")
        || ["user ", "id="].iter().any(|start| line.starts_with(start))
        || is_error(line)
        || is_remark(line)
        || quoted_words(line).is_some()
        || info_field(line).is_some_and(|(key, _)| is_info_key(key));
    if FREE_VALUES.contains(&key) {
        true
    } else if is_after_blank {
        !begins_reply && !is_likely_key(first)
    } else {
        // A user's name or a password may well be a short word that is also a key.
        let could_be_free = !first.contains('-')
            && (key.ends_with("user")
                || kind_of(key) != kind_of(first) && kind_of(first) == Some(Kind::Master));
        !line.starts_with("# ") && (kind_of(first).is_none() || could_be_free)
    }
}

fn is_likely_key(word: &str) -> bool {
    kind_of(word).is_some() || could_be_key(word) && word.contains(['-', '_', '.'])
}

fn is_error(line: &str) -> bool {
    ["(error) ", "ERROR,\"", "error:\""].iter().chain(&ERRORS).any(|start| line.starts_with(start))
}

fn is_remark(line: &str) -> bool {
    let line = without_numbers(line);
    REMARKS.iter().any(|start| line.starts_with(start))
        || line.chars().all(|c| "[]{}, ".contains(c))
}

/// A line without the numbers of its lists, such as `1) 2#`.
fn without_numbers(mut line: &str) -> &str {
    loop {
        let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
        match rest.strip_prefix([')', '#']).filter(|_| rest.len() < line.len()) {
            Some(rest) => line = rest.trim_start(),
            None => return line,
        }
    }
}

/// The strings on a line that is numbered, CSV or JSON.
fn quoted_words(line: &str) -> Option<Vec<String>> {
    let mut rest = without_numbers(line).trim_start_matches(['[', '{', ' ']);
    if !rest.starts_with('"') {
        return None;
    }
    let mut strings = Vec::new();
    while let Some(start) = rest.find('"') {
        let mut is_escaped = false;
        let length = rest[start + 1..].bytes().position(|byte| {
            let closes = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            closes
        })?;
        let (string, after) = rest[start..].split_at(length + 2);
        strings.extend(words::split(string).words);
        rest = after;
    }
    Some(strings)
}

/// What a line such as `10.0.0.1:26379> SENTINEL REPLICAS shop` or `$ redis-cli -p 26379 ...` says.
#[derive(Default)]
struct Prompt {
    address: Option<Address>,
    master: Option<String>,
}

impl Prompt {
    fn of(line: &str) -> Option<Prompt> {
        let words: Vec<_> = line.split_whitespace().take(64).collect();
        let after = |names: &[&str]| {
            let is_name = |word: &str| names.iter().any(|name| name.eq_ignore_ascii_case(word));
            words.windows(2).find(|pair| is_name(pair[0])).map(|pair| pair[1])
        };
        let is_tool = |word: &&str| ["redis-cli", "valkey-cli"].contains(word);
        let is_sign = |word: &&str| word.ends_with(['$', '#', '%', '>']);
        let address = match words.first()?.strip_suffix('>') {
            Some(place) if place.contains(':') => {
                // A database other than the first follows the port, as in `[1]`.
                let (host, port) = place.rsplit_once(':')?;
                let port = port.split('[').next()?.parse().ok()?;
                Some(Address::new(host.trim_matches(['[', ']']), port))
            }
            _ if words.iter().any(is_tool)
                && words[0] != "#"
                && words.iter().take(3).any(is_sign) =>
            {
                let port = after(&["-p"]).map_or(Some(6379), |port| port.parse().ok());
                after(&["-h"]).zip(port).map(|(host, port)| Address::new(host, port))
            }
            _ => return None,
        };
        let master = after(&["replicas", "slaves", "sentinels"]);
        Some(Prompt { address, master: master.map(|name| name.trim_matches(['"', '\'']).into()) })
    }
}
