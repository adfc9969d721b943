//! Reads observed lengths of stalls from a CSV file.
//!
//! A wrong column or unit would skew every figure in silence, so whatever is unclear is refused.
//! No refusal quotes the file, which may be another one than was meant, with passwords in it.

use failsim_core::Time;

const MAX_LENGTHS: usize = 100_000;
/// Words that mark a column of lengths.
const TELLING_WORDS: [&str; 5] = ["stall", "length", "duration", "pause", "latency"];
/// Words that mark a row or column which stands for several stalls.
const SUMMARY_WORDS: [&str; 6] = ["total", "sum", "average", "mean", "count", "frequency"];
/// Anything longer is far more likely a timestamp.
const LONGEST: Time = Time::secs(86_400);
/// Each unit's nanoseconds, and its spellings. `min` is none, since it may mean a minimum.
const UNITS: [(f64, &[&str]); 5] = [
    (1.0, &["ns", "nsec", "nanos", "nanoseconds"]),
    (1e3, &["us", "µs", "μs", "usec", "micros", "microseconds"]),
    (1e6, &["ms", "msec", "millis", "milliseconds"]),
    (1e9, &["s", "sec", "secs", "seconds"]),
    (60e9, &["minutes"]),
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

fn refusal(line: usize, message: &str) -> LengthsError {
    LengthsError { line, message: message.into() }
}

/// The lengths in a file with one column, or in the column whose header says that it holds them.
/// Bare numbers take their unit from that header, as in `stall_ms`.
///
/// # Errors
/// If the column or its unit is unclear, a quote is left open, or a cell is no time.
pub fn read_lengths(text: &str) -> Result<Vec<Time>, LengthsError> {
    let is_remark = |line: &str| ["# ", "sep="].iter().any(|mark| line.starts_with(mark));
    let text = text.replace("\r\n", "\n");
    let lines: Vec<_> =
        text.split(['\r', '\n']).map(|l| if is_remark(l) { "" } else { l }).collect();
    let first = lines.iter().find(|line| !line.trim().is_empty()).unwrap_or(&"");
    // A mistyped length, such as `~40s`, is no header either.
    let has_header = first.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_alphabetic);
    // Without a header there is one column, so a comma can only be part of a number.
    let separator = b"\t;,".iter().find(|&&byte| has_header && first.contains(char::from(byte)));
    let mut rows = rows(&lines.join("\n"), *separator.unwrap_or(&b'\t'))?.into_iter();
    let (top, header) =
        has_header.then(|| rows.next()).flatten().unwrap_or((1, vec![String::new()]));
    let column = choose_column(&header).map_err(|message| refusal(top, message))?;
    let unit = unit_of(&header[column]);

    let mut lengths = Vec::new();
    for (line, row) in rows {
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(refusal(
                line,
                "this row does not fit the first; remove any title above the header",
            ));
        }
        if row.iter().any(|cell| is_summary(cell)) {
            return Err(refusal(line, "this row sums others up; remove it"));
        }
        let Some(cell) = row.get(column).filter(|cell| !cell.is_empty()) else { continue };
        let marks: &[char] = if separator == Some(&b';') { &[',', '.'] } else { &[','] };
        lengths.push(length(cell, unit, marks).map_err(|message| refusal(line, message))?);
        if lengths.len() > MAX_LENGTHS {
            return Err(refusal(
                line,
                "there are over 100,000 lengths; give a random sample of them",
            ));
        }
    }
    if lengths.iter().all(|&length| length == Time::ZERO) {
        return Err(refusal(top, "there are no lengths above zero; give one to a row"));
    }
    // The order of the rows should not change which is drawn.
    lengths.sort();
    // A stall that was rounded down to nothing still counts among them.
    Ok(lengths.into_iter().map(|length| length.max(Time::micros(1))).collect())
}

/// The cells of each row that is not blank, with the line on which it starts.
fn rows(text: &str, separator: u8) -> Result<Vec<(usize, Vec<String>)>, LengthsError> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), csv::StringRecord::new());
    let (mut rows, mut before) = (Vec::new(), reader.position().clone());
    while reader.read_record(&mut record).unwrap_or(false) {
        let written = &text[before.byte() as usize..reader.position().byte() as usize];
        let line = before.line() as usize + written.bytes().take_while(|&b| b == b'\n').count();
        before = reader.position().clone();
        // The reader forgives an open quote, and takes the rows after it for part of the cell.
        let is_closed =
            |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        if written.matches('"').count() % 2 == 1
            || !record.iter().filter(|cell| cell.contains('\n')).all(is_closed)
        {
            return Err(refusal(line, "a quote in this row is not closed; close or remove it"));
        }
        let cells: Vec<_> = record.iter().map(|cell| cell.trim().to_owned()).collect();
        rows.extend(cells.iter().any(|cell| !cell.is_empty()).then_some((line, cells)));
    }
    Ok(rows)
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

fn unit_named(word: &str) -> Option<f64> {
    UNITS.iter().find(|(_, spellings)| spellings.contains(&word)).map(|(nanos, _)| *nanos)
}

/// The unit that a column's name ends with, unless the name has a second or is that of a rate.
fn unit_of(name: &str) -> Option<f64> {
    let words = words(name);
    let (last, rest) = words.split_last()?;
    unit_named(last).filter(|_| rest.iter().all(|word| word != "per" && unit_named(word).is_none()))
}

fn is_summary(cell: &str) -> bool {
    SUMMARY_WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The only column, the one called `stall`, or else the only one that could hold lengths.
fn choose_column(header: &[String]) -> Result<usize, &'static str> {
    if header.iter().any(|name| is_summary(name)) {
        return Err("this looks like a histogram; give a row for each stall, and no count");
    }
    let only = |test: &dyn Fn(&str) -> bool| {
        let mut passing = (0..header.len()).filter(|&index| test(&header[index]));
        passing.next().filter(|_| passing.next().is_none())
    };
    let is_stall = |name: &str| {
        words(name).into_iter().filter(|word| unit_named(word).is_none()).eq(["stall"])
    };
    let is_telling =
        |name: &str| TELLING_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    let could_be =
        |name: &str| is_telling(name) || words(name).iter().any(|w| unit_named(w).is_some());
    only(&|name| !name.is_empty() || header.len() == 1)
        .or_else(|| only(&is_stall))
        .or_else(|| only(&could_be).filter(|&index| is_telling(&header[index])))
        .ok_or("which column holds the lengths? Call that one alone `stall_ms` or `stall_s`")
}

/// `marks` could set off thousands. Where cells are parted by semicolons, a point could too.
fn length(cell: &str, unit_nanos: Option<f64>, marks: &[char]) -> Result<Time, &'static str> {
    // Three digits after such a mark could be thousands or decimals. Any other number is decimals.
    if let Some((whole, rest)) = cell.split_once(marks)
        && rest.chars().take_while(char::is_ascii_digit).count() == 3
        && whole != "0"
        && whole.len() <= 3
    {
        return Err(
            "this number is ambiguous; write it with no mark for thousands, and not with three decimals",
        );
    }
    let pointed = cell.replacen(',', ".", 1);
    let length = match (pointed.parse::<f64>(), unit_nanos) {
        // A bare number counts as it would in rounds, which also rounds off nanoseconds.
        (Ok(number), Some(nanos)) => {
            Time::parse(&(number * nanos / 1e3).to_string(), Some(Time::micros(1)))
        }
        (Ok(_), None) => {
            return Err("this number has no unit; call its column `stall_ms` or `stall_s`");
        }
        _ => Time::parse(&pointed, None),
    };
    match length {
        Ok(length) if length <= LONGEST => Ok(length),
        Ok(_) => Err("this is over a day; if it is an instant, call another column `stall_ms`"),
        Err(_) => Err("this is no length; write one like 250ms, and give several columns a header"),
    }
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
            "frozen_ms,stall_ms\n1,250\n2,1500\n",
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
            ("id,stall_ms\n1,5\nTotal,5\n", 3),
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
            ("stall_ms,note\n5,\"slow\n9,disk\n", 2),
            ("stall_ms,note\n\n5,\"slow\n9,disk\n7,\"swap\n", 3),
            ("stall_ms,note\n5,ok\n9,\"slow", 3),
            ("pause_ms,frozen_ms\n1,9000\n", 1),
            ("pause,duration_ms\n1s,9000\n", 1),
            ("host,uptime_s\na,9000\n", 1),
            ("pause_ms_min\n5\n", 2),
            ("pause_min\n5\n", 2),
            ("stalls_per_s\n5\n", 2),
            ("Stalls\nid,ms\n1,5\n", 2),
        ] {
            assert_eq!(read_lengths(text).unwrap_err().line, line, "{text}");
        }
    }
}
