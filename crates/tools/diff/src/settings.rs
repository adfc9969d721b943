//! The keys in which two scenarios differ.

use bytesize::ByteSize;
use failsim_cluster::keys as cluster_keys;
use failsim_core::{Document, Time, keys};
use toml::{Table, Value};

/// The keys that say what goes wrong in a scenario, and when it is over.
pub(crate) const FAULT_KEYS: [&str; 5] = [
    keys::FAULTS.path(),
    cluster_keys::AFTERMATH.path(),
    "textbook.crash_at",
    "textbook.pause_probability",
    "textbook.blind_probability",
];

/// The keys that are the same on both sides as they are played, or that only name things.
const LEFT_OUT: [&str; 5] = [
    "format_version",
    keys::DESCRIPTION.path(),
    keys::DURATION.path(),
    keys::SEED.path(),
    cluster_keys::CLIENT_NAME.path(),
];

/// A key with two values. A side that does not state it has none, unless its default is known.
pub(crate) struct Difference {
    pub(crate) key: String,
    pub(crate) values: [Option<String>; 2],
}

/// The settings that differ, faults aside.
pub(crate) fn differences(documents: [&Document; 2]) -> Vec<Difference> {
    let mut all = all_differences(documents);
    all.retain(|one| !is_of_faults(one) && !LEFT_OUT.contains(&one.key.as_str()));
    all
}

pub(crate) fn have_same_faults(documents: [&Document; 2]) -> bool {
    !all_differences(documents).iter().any(is_of_faults)
}

fn is_of_faults(Difference { key, .. }: &Difference) -> bool {
    FAULT_KEYS.iter().any(|own| key == own || key.starts_with(&format!("{own}.")))
}

fn all_differences(documents: [&Document; 2]) -> Vec<Difference> {
    let mut keys = Vec::new();
    for document in documents {
        add_keys(&mut keys, "", &document.to_toml().parse::<Table>().unwrap_or_default());
    }
    let difference = |key: String| {
        let values = documents.map(|document| document.get(&key).as_ref().map(shown));
        let sizes = values.each_ref().map(|text| text.as_ref()?.parse::<ByteSize>().ok());
        let has_unit = values.iter().flatten().any(|text| text.parse::<f64>().is_err());
        let is_same_size = has_unit && sizes[0].is_some() && sizes[0] == sizes[1];
        (values[0] != values[1] && !is_same_size).then_some(Difference { key, values })
    };
    keys.into_iter().filter_map(difference).collect()
}

/// Adds the dotted keys of a table's values. Each client and each fault is a table of its own.
fn add_keys(keys: &mut Vec<String>, prefix: &str, table: &Table) {
    for (name, value) in table {
        let key = format!("{prefix}{name}");
        let is_entered = [cluster_keys::CLIENTS.path(), keys::FAULTS.path()].contains(&&*key);
        match value {
            Value::Table(table) => add_keys(keys, &format!("{key}."), table),
            Value::Array(tables) if is_entered => {
                for (index, table) in tables.iter().filter_map(Value::as_table).enumerate() {
                    add_keys(keys, &format!("{key}.{index}."), table);
                }
            }
            _ if keys.contains(&key) => {}
            _ => keys.push(key),
        }
    }
}

/// A value in the one spelling that its spellings come to.
fn shown(value: &Value) -> String {
    match value {
        Value::String(text) if text.parse::<f64>().is_ok() => text.clone(),
        Value::String(text) => {
            Time::parse(text, None).map_or(text.clone(), |time| time.to_string())
        }
        Value::Float(number) => number.to_string(),
        Value::Array(values) => Vec::from_iter(values.iter().map(shown)).join(", "),
        Value::Table(table) => {
            let entries = table.iter().map(|(key, value)| format!("{key}: {}", shown(value)));
            format!("({})", Vec::from_iter(entries).join("; "))
        }
        other => other.to_string(),
    }
}
