//! Splits a line into words by the rules of `sdssplitargs` in Redis's `sds.c`.
//!
//! The one deviation is that a template placeholder such as `{{ x }}` stays one word.

use crate::template;

/// A line's words, up to the first fault in its quoting.
pub(crate) struct Words {
    pub(crate) words: Vec<String>,
    pub(crate) balanced: bool,
}

pub(crate) fn split(line: &str) -> Words {
    let mut rest = line.as_bytes();
    let mut words = Vec::new();
    loop {
        rest = &rest[rest.iter().take_while(|&&byte| is_space(byte)).count()..];
        if rest.is_empty() {
            return Words { words, balanced: true };
        }
        let mut word = Vec::new();
        let Some(after) = read_word(rest, &mut word) else {
            return Words { words, balanced: false };
        };
        words.push(String::from_utf8_lossy(&word).into_owned());
        rest = after;
    }
}

/// C's `isspace`, which counts the vertical tab.
fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

fn read_word<'a>(mut rest: &'a [u8], word: &mut Vec<u8>) -> Option<&'a [u8]> {
    loop {
        match rest {
            [] | [b' ' | b'\t' | b'\r' | b'\n', ..] => return Some(rest),
            [quote @ (b'"' | b'\''), inside @ ..] => return read_quoted(*quote, inside, word),
            _ => {
                let (taken, after) = rest.split_at(template::placeholder_length(rest).unwrap_or(1));
                word.extend(taken);
                rest = after;
            }
        }
    }
}

fn read_quoted<'a>(quote: u8, mut rest: &'a [u8], word: &mut Vec<u8>) -> Option<&'a [u8]> {
    loop {
        let (byte, after) = match (quote, rest) {
            (_, []) => return None,
            (b'"', [b'\\', b'x', high, low, after @ ..]) if hex(*high, *low).is_some() => {
                (hex(*high, *low)?, after)
            }
            (b'"', [b'\\', escaped, after @ ..]) => (unescape(*escaped), after),
            (b'\'', [b'\\', b'\'', after @ ..]) => (b'\'', after),
            (_, [byte, after @ ..]) if *byte == quote => {
                return after.first().is_none_or(|&next| is_space(next)).then_some(after);
            }
            (_, [byte, after @ ..]) => (*byte, after),
        };
        word.push(byte);
        rest = after;
    }
}

fn hex(high: u8, low: u8) -> Option<u8> {
    u8::try_from(char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?).ok()
}

fn unescape(escaped: u8) -> u8 {
    match escaped {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'b' => 0x08,
        b'a' => 0x07,
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn words_follow_the_servers_quoting() {
        for (line, expected) in [
            ("a\t b  #c", &["a", "b", "#c"][..]),
            (r#""\x41\n\q\xZ1" """#, &["A\nqxZ1", ""]),
            (r"'a\'b\n' c\d", &[r"a'b\n", r"c\d"]),
            (r#"ab"c d" e"#, &["abc d", "e"]),
            ("a {{ b | c }}0 d", &["a", "{{ b | c }}0", "d"]),
        ] {
            let result = split(line);
            assert!(result.balanced, "{line}");
            assert_eq!(result.words, expected);
        }
    }

    #[test]
    fn a_fault_in_quoting_ends_the_words() {
        for line in ["a it's", r#"a "b"c"#, r#"a "b\""#] {
            let result = split(line);
            assert!(!result.balanced, "{line}");
            assert_eq!(result.words, ["a"]);
        }
    }
}
