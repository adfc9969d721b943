//! Splits a command that is written as one string. No shell is involved.

use failsim_shell::Word;

use crate::context::Context;
use crate::error::Error;
use crate::yaml::Node;

/// The words of a command, which is a list or a string.
pub(super) fn words(command: &Node, context: &mut Context) -> Result<Vec<Word>, Error> {
    let Some(text) = command.str("") else { return command.words("") };
    let unclosed = || Error::at(&command.place, "a quote in this command is not closed; close it");
    let (words, is_cut) = split(text).ok_or_else(unclosed)?;
    if is_cut {
        let problem =
            "Compose drops this command from its first unquoted `;`, `&`, `|`, `<` or `>`";
        context.note(&command.place, format!("{problem}. Quote that, or use `sh -c`."));
    }
    let mut locator = command.locator();
    Ok(words.into_iter().map(|text| Word { place: locator.find(&text), text }).collect())
}

/// The words, and whether a shell's operator cut them short.
fn split(text: &str) -> Option<(Vec<String>, bool)> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    // The character that will close the present quote or substitution.
    let mut closer = None;
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        let kept = match (closer, c) {
            (Some('\''), '\'') | (Some('"'), '"') => {
                closer = None;
                None
            }
            (Some('\''), _) => Some(c),
            (_, '\\') => Some(match characters.next()? {
                'n' => '\n',
                't' => '\t',
                other => other,
            }),
            (Some(_), _) => {
                closer = closer.filter(|&closer| closer != c);
                Some(c)
            }
            (None, '\'' | '"') => {
                closer = Some(c);
                None
            }
            (None, '`' | '(') => {
                closer = Some(if c == '(' { ')' } else { c });
                Some(c)
            }
            (None, ' ' | '\t' | '\r' | '\n') => {
                words.extend(word.take());
                continue;
            }
            (None, ';' | '&' | '|' | '<' | '>') => {
                let is_descriptor = |word: &String| word.starts_with(|c: char| c.is_ascii_digit());
                words.extend(word.filter(|word| c != '>' || !is_descriptor(word)));
                return Some((words, true));
            }
            (None, _) => Some(c),
        };
        word.get_or_insert_default().extend(kept);
    }
    words.extend(word);
    closer.is_none().then_some((words, false))
}
