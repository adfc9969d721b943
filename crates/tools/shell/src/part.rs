//! The parts of an expanded word.

use crate::value::Value;

/// A stretch of a word after expansion.
pub(crate) enum Part {
    Quoted(Value),
    /// Text of the script outside quotes, in which wildcards count.
    Bare(Value),
    /// The result of an expansion outside quotes, which is also split into words.
    Loose(Value),
    /// The boundary between two words of `"$@"`.
    Boundary,
}

impl Part {
    pub(crate) fn expanded(value: Value, is_quoted: bool) -> Part {
        if is_quoted { Part::Quoted(value) } else { Part::Loose(value) }
    }
}

/// The parts as one word. An empty one stands where `source` does.
pub(crate) fn joined(parts: &[Part], source: &Value) -> Value {
    if let [Part::Quoted(only)] = parts {
        return only.clone();
    }
    let mut all = Value::new("", source.place());
    for part in parts {
        match part {
            Part::Quoted(value) | Part::Bare(value) | Part::Loose(value) => all.push(value),
            Part::Boundary => all.push_str(" "),
        }
    }
    all
}
