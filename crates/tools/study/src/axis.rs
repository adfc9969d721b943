//! What a study varies: a key, with its values as a list or a range.

use std::str::FromStr;

use failsim_core::Time;
use num_integer::Integer;

/// The most combinations in a grid. Each thread keeps a simulator for every one.
pub(crate) const MAX_SETTINGS: usize = 1000;
/// A range with no step goes up by 1 in its unit, if that gives no more values than this.
const MAX_UNIT_STEPS: u128 = 20;
/// Ranges count in whole numbers with so many decimals, so that decimal steps are exact.
const DECIMALS: usize = 18;
const ONE: u128 = 10u128.pow(DECIMALS as u32);
const MICROSECOND: u128 = ONE / 1_000_000;

/// A scenario key with the values to try.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The dotted key.
    pub key: String,
    /// Its values, as `--set` would take them.
    pub values: Vec<String>,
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

/// A number in units of [`ONE`], and its unit.
fn number_and_unit(text: &str) -> Result<(u128, &str), String> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let exact = |number: f64| {
        // A float is shown with no exponent, and with the fewest digits that give it back.
        let digits = number.to_string();
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        format!("{whole}{fraction:0<DECIMALS$}").parse().ok().filter(|_| fraction.len() <= DECIMALS)
    };
    let number = number.trim().parse().ok().filter(|number| (0.0..1e12).contains(number));
    let refusal =
        || format!("`{text}` cannot bound a range; write one like 1..6 or 500ms..3s:500ms");
    number.and_then(exact).map(|amount| (amount, unit)).ok_or_else(refusal)
}

fn decimal(amount: u128) -> String {
    let digits = format!("{}.{:0DECIMALS$}", amount / ONE, amount % ONE);
    digits.trim_end_matches('0').trim_end_matches('.').into()
}

fn range(text: &str) -> Result<Vec<String>, String> {
    let (ends, step) = text.split_once(':').map_or((text, None), |(ends, step)| (ends, Some(step)));
    let (low, high) = ends.split_once("..").unwrap_or_default();
    let texts = [low, high.trim_start_matches('='), step.unwrap_or(low)];
    let parts = texts.map(number_and_unit).into_iter().collect::<Result<Vec<_>, _>>()?;
    // Zero needs no unit. Different units are times, and are counted in seconds.
    let mut units = parts.iter().filter(|(amount, _)| *amount > 0).map(|(_, unit)| *unit);
    let first = units.next().unwrap_or_default();
    let unit = units.all(|unit| unit == first).then_some(first);
    let amount = |index: usize| match unit {
        Some(_) => Ok(parts[index].0),
        None => Time::parse(texts[index], None).map(|time| time.as_micros() as u128 * MICROSECOND),
    };
    let (low, high) = (amount(0)?, amount(1)?);
    let width =
        high.checked_sub(low).ok_or(format!("`{text}` is backwards; put the lower end first"))?;
    let common = low.gcd(&high);
    let most_unit_steps = if unit == Some("") { MAX_SETTINGS as u128 } else { MAX_UNIT_STEPS };
    let step = match step {
        Some(_) => amount(2)?,
        None if common.is_multiple_of(ONE) && width / ONE < most_unit_steps => ONE,
        None => common,
    };
    let steps = width.checked_div(step).ok_or(format!("`{text}` has a step of zero"))?;
    if steps >= MAX_SETTINGS as u128 {
        return Err(format!(
            "`{text}` has {} values, and the limit is {MAX_SETTINGS}; add a larger :STEP",
            steps + 1
        ));
    }
    let show = |amount: u128| match unit {
        Some(unit) => format!("{}{unit}", decimal(amount)),
        None => Time::micros((amount / MICROSECOND) as i64).to_string(),
    };
    Ok((0..=steps).map(|index| show(low + index * step)).collect())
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
            ("1e-4..3e-4", "0.0001 0.0002 0.0003"),
            ("1e-9..2E-9", "0.000000001 0.000000002"),
            ("0..1e-3:5e-4", "0 0.0005 0.001"),
            ("1e3..3e3", "1000 2000 3000"),
            ("1e2ms..2e2ms", "100ms 200ms"),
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
