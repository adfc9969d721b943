//! Reads observed lengths of stalls from a CSV file.

use failsim_core::Time;

const MAX_LENGTHS: usize = 100_000;
/// Words that mark the right column among several.
const TELLING_WORDS: [&str; 5] = ["stall", "length", "duration", "pause", "latency"];
const SUMMARY_WORDS: [&str; 5] = ["total", "sum", "average", "mean", "count"];
/// Words that mark a column of instants.
const CLOCK_WORDS: [&str; 7] = ["time", "timestamp", "uptime", "date", "epoch", "start", "end"];
/// Anything longer is far more likely a timestamp.
const LONGEST: Time = Time::secs(86_400);
/// Each unit's spellings, and its nanoseconds.
const UNITS: [(f64, &[&str]); 5] = [
    (1.0, &["ns", "nsec", "nanos", "nanoseconds"]),
    (1e3, &["us", "µs", "μs", "usec", "micros", "microseconds"]),
    (1e6, &["ms", "msec", "millis", "milliseconds"]),
    (1e9, &["s", "sec", "secs", "seconds"]),
    (60e9, &["min", "mins", "minutes"]),
];

/// Why a file of lengths cannot be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {message}")]
pub struct LengthsError {
    /// The line at fault, from 1.
    pub line: usize,
    /// The cause and the remedy.
    pub message: String,
}

/// The lengths in a file with one column, or in the column whose header says that it holds them.
/// Bare numbers take their unit from that header, as in `stall_ms`.
///
/// # Errors
/// If the column or its unit is unclear, or a cell is no time.
pub fn read_lengths(text: &str) -> Result<Vec<Time>, LengthsError> {
    let refusal = |line, message: &str| LengthsError { line, message: message.into() };
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let first = text.lines().find(|line| has_content(line)).unwrap_or_default();
    let has_header = !is_meant_as_length(first.trim_matches(['"', ' ']));
    // Without a header there is one column, so a comma can only be part of a number.
    let separator = b"\t;,".iter().find(|&&byte| has_header && first.contains(char::from(byte)));
    let mut rows = rows(&text, *separator.unwrap_or(&b'\t')).into_iter().peekable();
    let first_number = rows.peek().ok_or(refusal(1, "there are no lengths; give one to a row"))?.0;
    let header = rows.next_if(|_| has_header).map_or(vec![String::new()], |(_, header)| header);
    let (column, unit) =
        choose_column(&header).map_err(|message| refusal(first_number, message))?;

    let mut lengths = Vec::new();
    for (line, row) in rows {
        let is_header = lengths.is_empty()
            && row
                .iter()
                .any(|cell| TELLING_WORDS.iter().any(|word| cell.to_lowercase().starts_with(word)));
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) || is_header && row.len() == 1
        {
            return Err(refusal(
                line,
                "this row does not fit the first; remove any title above the header",
            ));
        }
        if row.iter().any(|cell| SUMMARY_WORDS.contains(&cell.to_lowercase().as_str())) {
            return Err(refusal(line, "this row sums others up; remove it"));
        }
        let Some(cell) = row.get(column).filter(|cell| !cell.is_empty()) else { continue };
        let marks: &[char] = if separator == Some(&b';') { &[',', '.'] } else { &[','] };
        lengths.push(length(cell, unit, marks).map_err(|message| refusal(line, &message))?);
        if lengths.len() > MAX_LENGTHS {
            return Err(refusal(
                line,
                "there are over 100,000 lengths; give a random sample of them",
            ));
        }
    }
    if lengths.iter().all(|&length| length == Time::ZERO) {
        return Err(refusal(first_number, "there are no lengths above zero; give one to a row"));
    }
    // The order of the rows should not change which is drawn.
    lengths.sort();
    // A stall that was rounded down to nothing still counts among them.
    Ok(lengths.into_iter().map(|length| length.max(Time::micros(1))).collect())
}

/// Whether a first row is a length, even a mistyped one such as `~40s`, and so no header.
fn is_meant_as_length(row: &str) -> bool {
    let number = row.trim_end_matches(char::is_alphabetic);
    row.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        || number.ends_with(|c: char| c.is_ascii_digit())
            && unit_named(&row[number.len()..]).is_some()
}

fn unit_named(word: &str) -> Option<f64> {
    UNITS.iter().find(|(_, spellings)| spellings.contains(&word)).map(|(nanos, _)| *nanos)
}

fn has_content(line: &str) -> bool {
    let is_remark = ["# ", "sep="].iter().any(|mark| line.trim_start().starts_with(mark));
    !is_remark && line.contains(char::is_alphanumeric)
}

/// The cells of each row that is neither blank nor a comment, with the line on which it ends.
fn rows(text: &str, separator: u8) -> Vec<(usize, Vec<String>)> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).trim(csv::Trim::All);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), csv::StringRecord::new());
    let mut rows = Vec::new();
    while reader.read_record(&mut record).unwrap_or(false) {
        let end = reader.position();
        let line = end.line() as usize - usize::from(text[..end.byte() as usize].ends_with('\n'));
        rows.extend(
            has_content(record.as_slice())
                .then(|| (line, record.iter().map(String::from).collect())),
        );
    }
    rows
}

fn choose_column(header: &[String]) -> Result<(usize, Option<f64>), &'static str> {
    let names: Vec<_> = header.iter().map(|name| name.to_lowercase()).collect();
    if names.iter().any(|name| ["count", "frequency"].contains(&name.as_str())) {
        return Err("this looks like a histogram; give a row for each stall, and no count");
    }
    let unit = |index: usize| {
        let word =
            names[index].rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty())?;
        unit_named(word)
    };
    let is_named = |index: usize| !names[index].is_empty() || names.len() == 1;
    let is_telling = |index: usize| TELLING_WORDS.iter().any(|word| names[index].contains(word));
    let is_clock = |index: usize| {
        names[index].split(|c: char| !c.is_alphanumeric()).any(|word| CLOCK_WORDS.contains(&word))
    };
    let tests: [&dyn Fn(usize) -> bool; 4] =
        [&is_named, &is_telling, &|index| is_telling(index) && unit(index).is_some(), &|index| {
            unit(index).is_some()
                && (0..names.len()).all(|other| other == index || unit(other).is_none())
                && !is_clock(index)
        }];
    let only = tests.iter().find_map(|test| {
        match (0..names.len()).filter(|&index| test(index)).collect::<Vec<_>>()[..] {
            [index] => Some((index, unit(index))),
            _ => None,
        }
    });
    only.ok_or(
        "it is unclear which column holds the lengths; call that one alone `stall_ms` or `stall_s`",
    )
}

/// `marks` could set off thousands. Where cells are parted by semicolons, a point could too.
fn length(cell: &str, unit_nanos: Option<f64>, marks: &[char]) -> Result<Time, String> {
    let digits = |text: &str| text.chars().take_while(char::is_ascii_digit).count();
    // Three digits after such a mark could be thousands or decimals. Any other number is decimals.
    let pointed = match cell.split_once(marks).map(|(whole, rest)| (whole, digits(rest))) {
        Some((_, 0)) => {
            return Err(format!("`{cell}` is several columns; add a header such as `stall,host`"));
        }
        Some((whole, 3)) if whole != "0" && whole.len() <= 3 => {
            return Err(format!(
                "`{cell}` is ambiguous; write it with no mark for thousands, and not with three decimals"
            ));
        }
        _ => cell.replacen(',', ".", 1),
    };
    let length = match (pointed.parse::<f64>(), unit_nanos) {
        // A bare number counts as it would in rounds, which also rounds off nanoseconds.
        (Ok(number), Some(nanos)) => {
            Time::parse(&(number * nanos / 1e3).to_string(), Some(Time::micros(1)))?
        }
        (Ok(_), None) => {
            return Err(format!("`{cell}` has no unit; add a header such as `stall_ms`"));
        }
        _ => Time::parse(&pointed, None)?,
    };
    if length > LONGEST {
        return Err(format!(
            "`{cell}` is over a day; if it is an instant, call another column `stall_ms`"
        ));
    }
    Ok(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_files_as_people_save_them() {
        for text in [
            "250ms\n1.5s\n",
            "host,stall_ms\n\"a\nb\",250\nc,1500\n",
            "stall_ms\r\n1500\r\n\r\n250",
            "when,\"Duration (s)\",host\n10:00,0.25,a\n,,\n10:05,1.5,\"b,c\"\n",
            "stall_id;STALL_SECONDS\n1;0,25\n2;1,5\n",
            "sep=;\nat;stall_ns\n1;250000000\n2;1500000000\n",
            "Pause [µs]\n250000\n1.5e6\n",
            "# from the GC log\nat\tpause\n1\t250 ms\n2\t1500ms\n",
        ] {
            assert_eq!(
                read_lengths(text),
                Ok(vec![Time::millis(250), Time::millis(1500)]),
                "{text}"
            );
        }
    }

    #[test]
    fn a_stall_of_no_length_is_one_of_the_stalls() {
        assert_eq!(read_lengths("ms\n0\n5\n"), Ok(vec![Time::micros(1), Time::millis(5)]));
    }

    #[test]
    fn names_the_line_of_anything_unclear() {
        for (text, line) in [
            ("", 1),
            ("id,ms\n1,5\nTotal,5\n", 3),
            ("ms\n#DIV/0!\n", 2),
            ("timestamp_ms,gc\n1767225600000,5ms\n", 1),
            ("pause_at_ms,gc\n1767225600000,5ms\n", 2),
            ("downtime_ms,threshold_ms\n40000,5\n", 1),
            ("host;stall_ms\na;250\nb;1.500\n", 3),
            ("~40s\n2s\n", 1),
            ("250ms,db1\n", 1),
            ("ms,count\n5,9\n", 1),
            ("1s\n250\n", 2),
            ("a,b\n1,2\n", 1),
            ("ms\n1,500\n", 2),
            ("ms\n\n-4\n", 3),
            ("Stalls\nid,ms\n1,5\n", 2),
        ] {
            assert_eq!(read_lengths(text).unwrap_err().line, line, "{text}");
        }
    }
}
