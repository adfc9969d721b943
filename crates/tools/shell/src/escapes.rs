//! Backslash escapes, as in `echo -e`, `printf` and `$'...'`.

use crate::value::Value;

/// Replaces the escapes of a text. `$'...'` also has escapes for quotes.
pub(crate) fn unescape(value: &Value, has_quotes: bool) -> Value {
    let (text, mut all, mut done) = (value.text(), value.slice(0..0), 0);
    while let Some(start) = text[done..].find('\\').map(|offset| done + offset) {
        all.push(&value.slice(done..start));
        let (character, length) = escape(&text[start + 1..], has_quotes).unwrap_or(('\\', 0));
        done = start + 1 + length;
        all.push(&value.slice(start..done).with_text(character));
    }
    all.push(&value.after(done));
    all.add_gaps(&value.gaps);
    all
}

/// The character that what follows a backslash stands for, and how many bytes say so.
fn escape(text: &str, has_quotes: bool) -> Option<(char, usize)> {
    let number = |start: usize, most: usize, radix: u32| {
        let digits = text[start..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let code = u32::from_str_radix(&text[start..start + digits], radix).ok()?;
        Some((char::from_u32(code)?, start + digits))
    };
    let character = match text.chars().next()? {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'a' => '\x07',
        'b' => '\x08',
        'v' => '\x0b',
        'f' => '\x0c',
        'e' => '\x1b',
        '\\' => '\\',
        quote @ ('\'' | '"') if has_quotes => quote,
        'x' => return number(1, 2, 16),
        '0' if !has_quotes => return number(0, 4, 8),
        _ => return number(0, 3, 8).filter(|_| has_quotes),
    };
    Some((character, 1))
}
