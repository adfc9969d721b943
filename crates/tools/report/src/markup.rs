//! Text that stays text: on a terminal, in Markdown, in HTML and in a shell.

use maud::html;

/// The widest that a line gets on a terminal.
pub(crate) const WIDTH: u16 = 100;

/// How a page is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    /// Plain text.
    Text,
    /// The same, with colours for a terminal.
    Colour,
    /// Markdown with pipe tables.
    Markdown,
}

/// The text on one line, with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// HTML of a text in which backticks mark code.
pub(crate) fn prose(text: &str) -> maud::Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    let parts = text.split(|character| is_paired && character == '`');
    html! { @for (index, part) in parts.enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// A failsim command with these arguments, quoted for a shell.
pub fn command_line<'a>(arguments: impl IntoIterator<Item = &'a str>) -> String {
    let arguments = shlex::Quoter::new().allow_nul(true).join(arguments);
    format!("failsim {}", arguments.unwrap_or_default())
}

/// Printable text in which nothing counts as `markup`.
pub(crate) fn escape(text: &str, markup: Markup) -> String {
    let text = printable(text);
    if markup != Markup::Markdown {
        return text;
    }
    let characters: Vec<_> = text.chars().collect();
    let is_within_word = |index: usize| {
        let sides = [index.checked_sub(1), Some(index + 1)];
        sides.iter().all(|side| {
            side.and_then(|side| characters.get(side)).is_some_and(|c| c.is_alphanumeric())
        })
    };
    let escaped = characters.iter().enumerate().flat_map(|(index, &character)| {
        let is_markup =
            "\\`*[]<>|#~&$".contains(character) || character == '_' && !is_within_word(index);
        is_markup.then_some('\\').into_iter().chain([character])
    });
    escaped.collect()
}
