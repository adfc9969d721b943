//! Numbers and lists as people read them.

/// The units of time above a millisecond: the least time that each is used for, its length in
/// milliseconds, and its name.
const UNITS: [(f64, f64, &str); 4] = [
    (172_800_000.0, 86_400_000.0, "days"),
    (7_200_000.0, 3_600_000.0, "h"),
    (119_500.0, 60_000.0, "min"),
    (999.5, 1000.0, "s"),
];

/// About four significant digits, with no trailing zeros. Whole digits are never dropped.
pub fn rounded(value: f64) -> String {
    separated(&plain(value))
}

/// The same without separators, for a cell that programs read too.
pub fn plain(value: f64) -> String {
    let decimals = match value.abs() {
        1000.0.. => 0,
        100.0.. => 1,
        1.0.. | 0.0 => 2,
        small => (2 - small.log10().floor() as i32) as usize,
    };
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

/// A number with a comma between its thousands.
pub fn separated(number: &(impl ToString + ?Sized)) -> String {
    let mut text = number.to_string();
    let (first, end) = (usize::from(text.starts_with('-')), text.find('.').unwrap_or(text.len()));
    (first + 1..=end).rev().step_by(3).skip(1).for_each(|place| text.insert(place, ','));
    text
}

/// The length and the name of the unit that suits so many milliseconds.
pub(crate) fn unit_of(millis: f64) -> (f64, &'static str) {
    let unit = UNITS.into_iter().find(|&(least, ..)| millis >= least);
    unit.map_or((1.0, "ms"), |(_, length, name)| (length, name))
}

/// Milliseconds in the unit that suits them, to three significant digits or a whole millisecond.
pub fn duration(millis: f64) -> String {
    let (unit, name) = unit_of(millis);
    let scale = match millis / unit {
        _ if millis > 0.0 && millis < 0.5 => return "<1 ms".into(),
        ..10.0 if unit > 1.0 => 100.0,
        ..100.0 if unit > 1.0 => 10.0,
        _ => 1.0,
    };
    format!("{} {name}", rounded((millis / unit * scale).round() / scale))
}

/// The same for a time in which parts of a millisecond matter, such as a latency.
pub fn fine_duration(millis: f64) -> String {
    if millis < 100.0 { format!("{} ms", rounded(millis)) } else { duration(millis) }
}

/// A number with its noun.
pub fn counted(count: &(impl ToString + ?Sized), noun: &str) -> String {
    let count = separated(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// As in "a, b and c".
pub fn listed(items: &[String]) -> String {
    match items {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// A number of rounds.
pub fn rounds(rounds: f64) -> String {
    counted(&plain(rounds), "round")
}

/// A fraction as a percentage.
pub fn percent(fraction: f64) -> String {
    format!("{}%", rounded(100.0 * fraction))
}

/// A percentage that reads 0% or 100% only when that is exactly so.
pub fn share(part: u64, whole: u64) -> String {
    let percent = 100.0 * part as f64 / whole as f64;
    match rounded(percent).as_str() {
        "100" if part < whole => ">99.99%".into(),
        text => format!("{text}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_things_never_round_to_nothing_or_all() {
        assert_eq!(
            [0.0, 6.4973, 0.000_123_4, 12_345.6].map(rounded),
            ["0", "6.5", "0.000123", "12,346"]
        );
        assert_eq!(share(1, 2_000_000), "0.00005%");
        assert_eq!(share(1_999_999, 2_000_000), ">99.99%");
        assert_eq!(share(5, 5), "100%");
    }

    #[test]
    fn thousands_are_separated() {
        let numbers = ["999", "1000", "-123", "-123456", "1234567.8912"];
        assert_eq!(numbers.map(separated), ["999", "1,000", "-123", "-123,456", "1,234,567.8912"]);
    }

    #[test]
    fn a_time_has_its_natural_unit() {
        assert_eq!(
            [0.2, 4.3, 999.6, 30_940.0, 119_400.0, 179_500.0, 929_000.0, 9e6, 3e9].map(duration),
            [
                "<1 ms",
                "4 ms",
                "1 s",
                "30.9 s",
                "119 s",
                "2.99 min",
                "15.5 min",
                "2.5 h",
                "34.7 days"
            ]
        );
    }
}
