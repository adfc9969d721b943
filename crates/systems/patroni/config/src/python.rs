//! The ways in which Patroni turns a value into a number or a truth. Each key has its own.

use std::sync::LazyLock;

use regex::Regex;

use crate::yaml::Data;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let decimal = r"[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+|[1-9][0-9]*";
    Regex::new(&format!(r"^([-+]?)(?:0x([0-9a-fA-F]+)|({decimal})|(0[0-7]*))\s*([a-zA-Z]*)$"))
        .expect("it is a pattern")
});

impl Data {
    /// Python's `bool`: any text but the empty one is true.
    pub fn is_truthy(&self) -> bool {
        match self {
            Data::Null => false,
            Data::Bool(value) => *value,
            Data::Int(number) => *number != 0,
            Data::Float(number) => *number != 0.0,
            Data::Text(text) => !text.is_empty(),
            Data::List(items) => !items.is_empty(),
            Data::Map(map) => !map.is_empty(),
        }
    }

    /// Python's `str` of a scalar.
    pub fn text(&self) -> Option<String> {
        match self {
            Data::Bool(value) => Some(value.to_string()),
            Data::Int(number) => Some(number.to_string()),
            Data::Float(number) => Some(format!("{number:?}")),
            Data::Text(text) => Some(text.clone()),
            Data::Null | Data::List(_) | Data::Map(_) => None,
        }
    }

    /// The same in lower case, and empty for what is no scalar.
    pub(crate) fn word(&self) -> String {
        self.text().unwrap_or_default().to_lowercase()
    }

    /// Python's `int`, which the three timers go through.
    pub(crate) fn int(&self) -> Option<i64> {
        match self {
            Data::Bool(value) => Some((*value).into()),
            Data::Int(number) => Some(*number),
            Data::Float(number) => Some(*number as i64),
            Data::Text(text) => {
                let groups = || text.trim().split('_');
                let is_whole = |group: &str| group.ends_with(|c: char| c.is_ascii_digit());
                groups().all(is_whole).then(|| groups().collect::<String>().parse().ok())?
            }
            _ => None,
        }
    }

    /// Patroni's `parse_bool`.
    pub fn parse_bool(&self) -> Option<bool> {
        match self.word().as_str() {
            "on" | "true" | "yes" | "1" => Some(true),
            "off" | "false" | "no" | "0" => Some(false),
            _ => None,
        }
    }

    /// Patroni's `parse_int` with no base unit, so that it takes none.
    pub fn parse_int(&self) -> Option<i64> {
        self.parse_scaled(&[("", 1.0)])
    }

    /// A time of PostgreSQL's in milliseconds, which a bare number is.
    pub(crate) fn parse_millis(&self) -> Option<i64> {
        let small = [("", 1.0), ("us", 1e-3), ("ms", 1.0), ("s", 1e3)];
        self.parse_scaled(&[&small[..], &[("min", 6e4), ("h", 3.6e6), ("d", 8.64e7)]].concat())
    }

    fn parse_scaled(&self, units: &[(&str, f64)]) -> Option<i64> {
        let text = self.text()?;
        let parts = NUMBER.captures(text.trim())?;
        let in_base = |digits: &str, base| u64::from_str_radix(digits, base).ok();
        let size = match (parts.get(2), parts.get(3)) {
            (Some(hex), _) => in_base(hex.as_str(), 16)? as f64,
            (_, Some(decimal)) => decimal.as_str().parse().ok()?,
            _ => in_base(&parts[4], 8)? as f64,
        };
        let (_, factor) = units.iter().find(|(unit, _)| *unit == &parts[5])?;
        let size = (size * factor).round_ties_even() as i64;
        Some(if &parts[1] == "-" { -size } else { size })
    }
}
