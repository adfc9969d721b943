//! Brace expansion, which `bash` applies to a word as it is written.

use brush_parser::word::WordPiece;

use crate::parse;
use crate::shell::Shell;
use crate::value::Value;

/// The widest number that is padded with zeros.
const WIDTH_MAX: usize = 20;

impl Shell {
    /// The words that the first `{a,b}` or `{1..3}` of a word makes.
    pub(crate) fn braces(&mut self, source: &Value) -> Option<Vec<Value>> {
        let text = source.text();
        let is_brace = |&(at, _): &(usize, _)| !text[..at].ends_with('$');
        text.match_indices('{').find(is_brace).filter(|_| !self.process.is_posix)?;
        let (start, end, items) = groups(text)?.into_iter().find_map(|marks| {
            let between = marks.windows(2).map(|pair| &text[pair[0] + 1..pair[1]]);
            let items = match between.collect::<Vec<_>>()[..] {
                [range] => self.brace_range(range)?,
                ref items => items.iter().map(|&item| item.to_owned()).collect(),
            };
            Some((marks[0], *marks.last()?, items))
        })?;
        let word = |item| source.with_text([&text[..start], item, &text[end + 1..]].concat());
        let is_affordable = self.spend(items.len() * source.size());
        Some(items.iter().filter(|_| is_affordable).map(|item| word(item.as_str())).collect())
    }

    /// The items of `1..3`, `a..c` or `0..9..3`.
    fn brace_range(&mut self, text: &str) -> Option<Vec<String>> {
        let mut parts = text.splitn(3, "..");
        let ends = [parts.next()?, parts.next()?];
        let stride = parts.next().unwrap_or("1").parse::<i64>().ok()?.checked_abs()?.max(1);
        let step = |is_rising| if is_rising { stride } else { -stride };
        if let [&[first], &[last]] = ends.map(str::as_bytes)
            && first.is_ascii_alphabetic()
            && last.is_ascii_alphabetic()
        {
            if first.is_ascii_lowercase() != last.is_ascii_lowercase() {
                self.gap("a range of letters in both cases is not followed");
                return None;
            }
            let codes = self.sequence(first.into(), step(first <= last), last.into());
            return codes.map(|code| Some(char::from(code.parse::<u8>().ok()?).into())).collect();
        }
        let (first, last) = (ends[0].parse().ok()?, ends[1].parse().ok()?);
        let is_padded = |digits: &str| digits.len() > 1 && digits.starts_with('0');
        let width = match ends.iter().any(|end| is_padded(end.trim_start_matches('-'))) {
            true => ends[0].len().max(ends[1].len()).min(WIDTH_MAX),
            false => 0,
        };
        let numbers = self.sequence(first, step(first <= last), last);
        numbers.map(|number| Some(format!("{:0width$}", number.parse::<i64>().ok()?))).collect()
    }
}

/// For each pair of braces outside quotes and substitutions, from the left: where it opens, where
/// its own commas are, and where it closes.
fn groups(text: &str) -> Option<Vec<Vec<usize>>> {
    let (mut open, mut closed) = (Vec::<Vec<usize>>::new(), Vec::new());
    for piece in parse::word(text, false)? {
        let WordPiece::Text(bare) = &piece.piece else { continue };
        for (index, mark) in bare.match_indices(['{', ',', '}']) {
            open.extend((mark == "{").then(Vec::new));
            if let Some(marks) = open.last_mut() {
                marks.push(piece.start_index + index);
            }
            closed.extend(open.pop_if(|_| mark == "}"));
        }
    }
    closed.sort();
    Some(closed)
}
