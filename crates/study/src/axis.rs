//! What a study varies: keys with their values, and the grid of all combinations.

use std::str::FromStr;

use failsim_core::{Document, ScenarioError, Time};

use crate::tally::greatest_common_divisor;

/// The most combinations in a grid. Each thread keeps a simulator for every one.
const MAX_SETTINGS: usize = 1000;
/// A range steps by one of its unit if that gives no more values than this.
const MAX_UNIT_STEPS: u64 = 20;
/// Ranges count in millionths, so that decimal steps are exact.
const ONE: u64 = 1_000_000;

/// A scenario key with the values to try.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The dotted key.
    pub key: String,
    /// Its values, as `--set` would take them.
    pub values: Vec<String>,
}

/// Why there is no grid.
#[derive(Debug, thiserror::Error)]
pub enum GridError {
    /// It is too large.
    #[error(
        "the grid has {0:.0} settings, and the limit is {MAX_SETTINGS}; vary fewer keys or take larger steps"
    )]
    TooLarge(f64),
    /// Two axes have one key.
    #[error("`{0}` is varied twice; give all of its values in one list")]
    Repeated(String),
    /// One combination makes no valid scenario.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
}

/// Reads `KEY=A,B,C`, where each item is a value, `LOW..HIGH` or `LOW..HIGH:STEP`.
impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Axis, String> {
        let (key, list) = text.split_once('=').ok_or("write KEY=1..6 or KEY=a,b")?;
        let mut values = Vec::new();
        for item in items(list) {
            let is_range = item.contains("..") && !item.starts_with(['\'', '"', '[', '{']);
            match item {
                "" => return Err("a value is empty; write KEY=1..6 or KEY=a,b".into()),
                _ if is_range => values.extend(range(item)?),
                _ => values.push(item.into()),
            }
        }
        Ok(Axis { key: key.trim().into(), values })
    }
}

/// Splits at the commas that are outside any brackets.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |character| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        character == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim)
}

/// A number in millionths, and its unit.
fn quantity(text: &str) -> Result<(u64, &str), String> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    match number.trim().parse::<f64>() {
        Ok(number) if (0.0..1e12).contains(&number) => {
            Ok(((number * ONE as f64).round() as u64, unit))
        }
        _ => Err(format!("`{text}` cannot bound a range; write one like 1..6 or 500ms..3s:500ms")),
    }
}

fn range(text: &str) -> Result<Vec<String>, String> {
    let (ends, step) = text.split_once(':').map_or((text, None), |(ends, step)| (ends, Some(step)));
    let (low, high) = ends.split_once("..").unwrap_or_default();
    let texts = [low, high.trim_start_matches('='), step.unwrap_or(low)];
    let quantities = texts.map(quantity).into_iter().collect::<Result<Vec<_>, _>>()?;
    // Zero needs no unit. Different units are times, and are counted in seconds.
    let mut units = quantities.iter().filter(|(amount, _)| *amount > 0).map(|(_, unit)| *unit);
    let first = units.next().unwrap_or_default();
    let unit = units.all(|unit| unit == first).then_some(first);
    let amount = |index: usize| match unit {
        Some(_) => Ok(quantities[index].0),
        None => Time::parse(texts[index], None).map(|time| time.as_micros().unsigned_abs()),
    };
    let (low, high) = (amount(0)?, amount(1)?);
    let width =
        high.checked_sub(low).ok_or(format!("`{text}` is backwards; put the lower end first"))?;
    let common = greatest_common_divisor(low, high);
    let step = match step {
        Some(_) => amount(2)?,
        None if common.is_multiple_of(ONE)
            && (unit == Some("") || width / ONE < MAX_UNIT_STEPS) =>
        {
            ONE
        }
        None => common,
    };
    let steps = width.checked_div(step).ok_or(format!("`{text}` has a step of zero"))?;
    if steps >= MAX_SETTINGS as u64 {
        return Err(format!(
            "`{text}` has {} values, and the limit is {MAX_SETTINGS}; add a larger :STEP",
            steps + 1
        ));
    }
    let show = |amount: u64| match unit {
        Some(unit) => format!("{}{unit}", amount as f64 / ONE as f64),
        None => Time::micros(amount as i64).to_string(),
    };
    Ok((0..=steps).map(|index| show(low + index * step)).collect())
}

/// One point of a grid.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Its value on each axis.
    pub values: Vec<String>,
    /// The scenario with those values.
    pub document: Document,
}

/// Every combination of the axes' values, the last axis changing fastest.
///
/// # Errors
/// If the grid is too large, or a key leads nowhere.
pub fn grid(base: &Document, axes: &[Axis]) -> Result<Vec<Setting>, GridError> {
    let size: f64 = axes.iter().map(|axis| axis.values.len() as f64).product();
    if size > MAX_SETTINGS as f64 {
        return Err(GridError::TooLarge(size));
    }
    let mut settings = vec![Setting { values: Vec::new(), document: base.clone() }];
    for (index, Axis { key, values }) in axes.iter().enumerate() {
        if axes[..index].iter().any(|earlier| earlier.key == *key) {
            return Err(GridError::Repeated(key.clone()));
        }
        let combine = |setting: &Setting, value: &String| {
            let mut next = setting.clone();
            next.values.push(value.clone());
            next.document.set(key, value, &format!("--vary {key}={value}")).map(|()| next)
        };
        let combined =
            settings.iter().flat_map(|setting| values.iter().map(|value| combine(setting, value)));
        settings = combined.collect::<Result<_, _>>()?;
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(list: &str) -> Result<String, String> {
        format!("key={list}").parse::<Axis>().map(|axis| axis.values.join(" "))
    }

    #[test]
    fn reads_lists_and_ranges() {
        for (list, expected) in [
            ("2..4,9", "2 3 4 9"),
            ("2s..4s", "2s 3s 4s"),
            ("100ms..300ms", "100ms 200ms 300ms"),
            ("500ms..2s", "500ms 1s 1500ms 2s"),
            ("0..1s:400ms", "0s 400ms 800ms"),
            ("0.1..0.3", "0.1 0.2 0.3"),
            ("1MB..5MB:2MB", "1MB 3MB 5MB"),
            ("bully, paxos", "bully paxos"),
            ("'1ms..2ms',lognormal(1ms, 9ms),[1,2]", "'1ms..2ms' lognormal(1ms, 9ms) [1,2]"),
        ] {
            assert_eq!(values(list).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn refuses_absurd_ranges() {
        for list in ["", "a,,b", "6..1", "1..6:0", "1..1000000", "a..z", "1..3s", "-1..1", "1.."] {
            assert!(values(list).is_err(), "{list}");
        }
    }
}
