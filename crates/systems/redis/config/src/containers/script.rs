//! Writes the directives that an image or an operator makes of its settings.

use failsim_shell::{Line, Place, Text, Word};

/// A config file under construction.
#[derive(Default)]
pub(super) struct Script(pub(super) Text);

impl Script {
    /// Adds a line as it stands.
    pub(super) fn line(&mut self, text: String, place: &Place) {
        self.0.lines.push(Line { text, place: place.clone(), is_certain: true });
    }

    /// Adds a directive whose last argument is `value`, whatever that holds.
    pub(super) fn set(&mut self, start: &str, value: &Word) {
        self.line(format!("{start} {}", quoted(&value.text)), &value.place);
    }

    pub(super) fn extend(&mut self, text: &Text) {
        self.0.lines.extend(text.lines.iter().cloned());
        self.0.gaps.extend(text.gaps.iter().cloned());
    }

    /// Adds a server's flags, as `main` in `server.c` turns them into lines.
    pub(super) fn flags(&mut self, flags: &[Word]) {
        let mut lacks_value = false;
        for (index, flag) in flags.iter().enumerate() {
            let is_flag = |word: &Word| word.text.starts_with("--");
            let ends_here = flags.get(index + 1).is_none_or(is_flag);
            match flag.text.strip_prefix("--").filter(|_| !lacks_value) {
                Some("sentinel") if ends_here => {}
                Some("save") if ends_here => self.line("save \"\"".into(), &flag.place),
                Some(name) => {
                    lacks_value = !name.contains(' ');
                    self.line(name.into(), &flag.place);
                }
                None => {
                    lacks_value = false;
                    if let Some(line) = self.0.lines.last_mut() {
                        line.text += &format!(" {}", quoted(&flag.text));
                    }
                }
            }
        }
    }
}

/// Whether a line begins with these words, in any case and with any spaces, as the server reads it.
pub(super) fn begins_with(line: &str, words: &[&str]) -> bool {
    let mut own = line.split_whitespace();
    words.iter().all(|word| own.next().is_some_and(|own| own.eq_ignore_ascii_case(word)))
}

/// One argument of a directive.
pub(super) fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', "\\n").replace('\r', "\\r"))
}

pub(super) fn word(text: impl Into<String>, place: &Place) -> Word {
    Word { text: text.into(), place: place.clone() }
}

/// The words of a variable that the image splits at spaces.
pub(super) fn split(value: &Word) -> impl Iterator<Item = Word> {
    value.text.split_whitespace().map(|text| word(text, &value.place))
}
