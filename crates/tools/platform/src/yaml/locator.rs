//! Finds the lines of a value whose line breaks YAML has folded away.

use failsim_shell::Place;

/// How far ahead a word is looked for. One that a variable put there is not in the source at all.
const WINDOW: usize = 256;

/// Follows the parts of a value through its source, in order.
pub(crate) struct Locator<'a> {
    rest: &'a [u8],
    place: Place,
}

impl<'a> Locator<'a> {
    pub(super) fn new(source: &'a str, start: &Place) -> Self {
        Locator { rest: source.as_bytes(), place: start.clone() }
    }

    /// Where the next part of the value begins.
    pub(crate) fn find(&mut self, part: &str) -> Place {
        let mut first = None;
        for word in part.split_whitespace().map(str::as_bytes) {
            let mut ahead = self.rest.windows(word.len()).take(WINDOW);
            if let Some(offset) = ahead.position(|window| window == word) {
                self.place.line += self.rest[..offset].iter().filter(|&&b| b == b'\n').count();
                self.rest = &self.rest[offset + word.len()..];
            }
            first.get_or_insert_with(|| self.place.clone());
        }
        first.unwrap_or_else(|| self.place.clone())
    }
}
