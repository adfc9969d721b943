//! Numbers and lists as people read them.

/// About four significant digits, with no trailing zeros. Whole digits are never dropped.
pub fn rounded(value: f64) -> String {
    let decimals = match value.abs() {
        1000.0.. => 0,
        100.0.. => 1,
        1.0.. | 0.0 => 2,
        small => (2 - small.log10().floor() as i32) as usize,
    };
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

/// Milliseconds in the unit that suits them, to three significant digits.
pub fn duration(millis: f64) -> String {
    let trimmed = |value: f64, decimals: i32| {
        rounded((value * 10f64.powi(decimals)).round() / 10f64.powi(decimals))
    };
    match millis {
        ..0.5 if millis > 0.0 => "<1 ms".into(),
        ..999.5 => format!("{} ms", trimmed(millis, 0)),
        ..10_000.0 => format!("{} s", trimmed(millis / 1000.0, 2)),
        ..100_000.0 => format!("{} s", trimmed(millis / 1000.0, 1)),
        _ => format!("{} s", trimmed(millis / 1000.0, 0)),
    }
}

/// A number with its noun.
pub fn counted(count: &(impl ToString + ?Sized), noun: &str) -> String {
    let count = count.to_string();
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
    counted(&rounded(rounds), "round")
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
            ["0", "6.5", "0.000123", "12346"]
        );
        assert_eq!(share(1, 2_000_000), "0.00005%");
        assert_eq!(share(1_999_999, 2_000_000), ">99.99%");
        assert_eq!(share(5, 5), "100%");
    }
}
