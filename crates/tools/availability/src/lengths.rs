//! Reads observed lengths of stalls from a CSV file.
//!
//! A wrong column or unit would skew every figure in silence, so whatever is unclear is refused.
//! No refusal quotes the file, which may be another one than was meant, with passwords in it.

use failsim_core::Time;

const MAX_LENGTHS: usize = 100_000;
/// Anything longer is far more likely a timestamp.
const LONGEST: Time = Time::secs(86_400);
/// Among several columns, the name of the right one has one of these in it.
const LENGTH_WORDS: [&str; 5] = ["stall", "length", "duration", "pause", "latency"];
/// A cell of only these words labels a figure that stands for several stalls.
const SUMMARY_WORDS: &str = "total subtotal grand sum average avg mean median max count frequency";

/// Why a file of lengths cannot be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {message}")]
pub struct LengthsError {
    /// The line at fault, from 1.
    pub line: u64,
    /// The cause and the remedy.
    pub message: &'static str,
}

/// The lengths in a file with one column, or in the column whose header says that it holds them,
/// in rising order. Bare numbers take their unit from that header, as in `stall_ms`.
///
/// # Errors
/// If the column or its unit is unclear, a quote is left open, or a cell is no time.
pub fn read_lengths(text: &str) -> Result<Vec<Time>, LengthsError> {
    // Lines with no data become a space, since the library misnumbers a row after an empty line.
    let is_blank = |l: &str| l.is_empty() || l.starts_with("sep=") || l.starts_with("# ");
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let text: String = lines.flat_map(|l| [if is_blank(l) { " " } else { l }, "\n"]).collect();
    let first = text.lines().find(|line| line.contains(char::is_alphanumeric)).unwrap_or_default();
    let has_header = first.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_alphabetic);
    // Without a header there is one column, so a comma can only be part of a number.
    let separator = b"\t;,".iter().find(|&&byte| has_header && first.contains(char::from(byte)));
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(*separator.unwrap_or(&b'\t'));

    let (mut header, mut column, mut lengths) = (Vec::new(), 0, Vec::new());
    for record in builder.from_reader(text.as_bytes()).into_records().flatten() {
        let start = record.position().expect("it was read from text");
        let refuse = |message| LengthsError { line: start.line(), message };
        let row: Vec<_> = record.iter().map(|cell| cell.trim().to_owned()).collect();
        let width = row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        if record.iter().any(|cell| is_left_open(cell, &text[start.byte() as usize..])) {
            return Err(refuse("a quote in this row is not closed; close or remove it"));
        } else if row.iter().any(|cell| is_summary(cell)) {
            return Err(refuse("this has a total or a count; remove it, and give a row per stall"));
        } else if has_header && header.is_empty() && width > 0 {
            column = choose_column(&row[..width]).map_err(refuse)?;
            header = row;
        } else if width > header.len().max(1) {
            return Err(refuse(
                "this row does not fit the first; remove any title above the header",
            ));
        } else if let Some(cell) = row.get(column).filter(|cell| !cell.is_empty()) {
            let unit = header.get(column).and_then(|name| unit_of(name));
            lengths.push(length(cell, unit, separator == Some(&b';')).map_err(refuse)?);
        }
        if lengths.len() > MAX_LENGTHS {
            return Err(refuse("there are over 100,000 lengths; give a random sample of them"));
        }
    }
    if lengths.iter().all(|&length| length == Time::ZERO) {
        let message = "there are no lengths above zero; give one to a row";
        return Err(LengthsError { line: 1, message });
    }
    lengths.sort();
    // A stall that was rounded down to nothing still counts among them.
    Ok(lengths.into_iter().map(|length| length.max(Time::micros(1))).collect())
}

/// The library forgives an open quote, and takes the rows after it for part of the cell.
fn is_left_open(cell: &str, text: &str) -> bool {
    cell.contains('\n') && !text.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
}

fn words(cell: &str) -> Vec<String> {
    let words = cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

fn is_summary(cell: &str) -> bool {
    let words = words(cell);
    !words.is_empty() && words.iter().all(|word| SUMMARY_WORDS.split(' ').any(|it| it == word))
}

/// The nanoseconds in a unit. `min` is none, since it may mean a minimum.
fn unit_named(word: &str) -> Option<f64> {
    match word {
        "ns" | "nsec" | "nanos" | "nanoseconds" => Some(1.0),
        "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Some(1e3),
        "ms" | "msec" | "millis" | "milliseconds" => Some(1e6),
        "s" | "sec" | "secs" | "seconds" => Some(1e9),
        "minutes" => Some(60e9),
        _ => None,
    }
}

/// The unit that a column's name ends with, unless the name has a second or is that of a rate.
fn unit_of(name: &str) -> Option<f64> {
    let mut words = words(name);
    let unit = unit_named(&words.pop()?);
    unit.filter(|_| words.iter().all(|word| word != "per" && unit_named(word).is_none()))
}

/// The only column, the one called `stall`, or else the only one that could hold lengths.
fn choose_column(header: &[String]) -> Result<usize, &'static str> {
    let only = |test: &dyn Fn(&str) -> bool| {
        let mut passing = (0..header.len()).filter(|&index| test(&header[index]));
        passing.next().filter(|_| passing.next().is_none())
    };
    let is_unit = |word: &String| unit_named(word).is_some();
    let is_stall = |name: &str| words(name).iter().filter(|word| !is_unit(word)).eq(["stall"]);
    let is_length = |name: &str| LENGTH_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    let could_be = |name: &str| is_length(name) || words(name).iter().any(is_unit);
    only(&|_| true)
        .or_else(|| only(&is_stall))
        .or_else(|| only(&could_be).filter(|&index| is_length(&header[index])))
        .ok_or("which column holds the lengths? Call it alone `stall_ms`, with no title above")
}

/// Where semicolons part the cells, a point may set off thousands as a comma does elsewhere.
fn length(cell: &str, unit_nanos: Option<f64>, has_semicolons: bool) -> Result<Time, &'static str> {
    if let Some((whole, rest)) = cell.split_once(|c| c == ',' || c == '.' && has_semicolons)
        && whole != "0"
        && whole.len() <= 3
        && rest.chars().take_while(char::is_ascii_digit).count() == 3
    {
        return Err("this number is ambiguous; write no mark for thousands, nor three decimals");
    }
    let cell = cell.trim_end_matches([',', ';']).replacen(',', ".", 1);
    let length = match (cell.parse::<f64>(), unit_nanos) {
        (Ok(_), None) => return Err("this has no unit; call its column `stall_ms` or `stall_s`"),
        (Ok(number @ 0.0..), Some(nanos)) => Ok(Time::micros(1).scaled(number * nanos / 1e3)),
        _ => Time::parse(&cell, None),
    };
    match length {
        Ok(length) if length <= LONGEST => Ok(length),
        Ok(_) => Err("this is over a day; if it is an instant, call another column `stall_ms`"),
        Err(_) => Err("this is no length like 250ms; remove it or any title, and name all columns"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_files_as_people_save_them() {
        for text in [
            "250ms\n1.5s\n",
            "250ms,\n1.5s,\n",
            "host,stall_ms\n\"a\nb\",250\nc,1500\n",
            "stall_ms\r\n1500\r\n\r\n250",
            "\"host\",\"stall_ms\",\"note\"\ra,\"250\",\"b\r\r\"\"c\"\"\"\rd,1500,\"e\"",
            "when,\"Duration (s)\",host\n10:00,0.25,a\n,,\n10:05,1.5,\"b,c\"\n",
            "stall_id;STALL_SECONDS\n1;0,25\n2;1,5\n",
            "sep=;\nat;stall_ns\n1;250000000\n2;1500000000\n",
            "frozen_ms,stall_ms\n1,250\n2,1500\n",
            ";;\r\nhost;Pause (S);\r\na;0,25;\r\n;;\r\nb;1,5;\r\n",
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
            ("stall_ms,host\n5,a\n5,Grand Total:\n", 3),
            ("sep=;\r\nid;stall_ms\r\n\r\n1;5\r\nMAX;5\r\n", 5),
            ("stall_ms,count\n5,9\n", 1),
            ("time,latency_ms,blocked_ms\n1,2,45000\n", 1),
            ("ms\nNaN\n", 2),
            ("ms\n1e300\n", 2),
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
