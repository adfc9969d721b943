//! A service's command. Compose splits a string into words itself, with no shell.

use std::cell::RefCell;

use failsim_shell::Word;

use crate::context::Context;
use crate::error::Error;
use crate::interpolate::{interpolate, placeholder};
use crate::launch::Launch;
use crate::workload::Variables;
use crate::yaml::{Content, Map, Node};

/// The key under which a service lists the unset variables in its command.
const UNSET: &str = "x-unset";
/// The most of them that are looked into.
const MAX_UNSET: usize = 100;

/// Records the unset variables in a service's command. Once they are placeholders, they look like
/// those that are meant for the container's shell.
pub(super) fn record_unset(service: &mut Node, variables: &Variables) {
    let unset = RefCell::new(Map::new());
    let items = ["entrypoint", "command"].into_iter().flat_map(|key| service.list(key));
    for word in items.filter_map(|item| item.word("")) {
        let lookup = |name: &str| {
            if !variables.contains_key(name) {
                unset.borrow_mut().insert(name.to_owned(), Node::scalar("", &word.place));
            }
            variables.get(name).cloned()
        };
        // Any error is reported when the whole file is filled in.
        let _ = interpolate(&word.text, &lookup, &word.place);
    }
    let unset = Node::new(Content::Map(unset.into_inner()), &service.place);
    service.map_mut().map(|map| map.insert(UNSET.into(), unset));
}

/// Keeps each unset variable unknown in a script, where it would otherwise be empty. Warns of one that
/// the script is taken to get from its container, though Compose would have filled it in before.
pub(super) fn check_unset(service: &Node, launch: &mut Launch, context: &mut Context) {
    let words = launch.entrypoint.iter().flatten().chain(&launch.command).map(|word| &word.text);
    let mut script = words.skip_while(|word| !(word.starts_with('-') && word.ends_with('c')));
    let Some(script) = script.nth(1).cloned() else { return };
    for (name, node) in service.entries(UNSET).take(MAX_UNSET) {
        let own =
            launch.machine.environment.get(name).filter(|word| word.text != placeholder(name));
        let is_assigned =
            [format!("{name}="), format!("for {name} ")].iter().any(|text| script.contains(text));
        if script.contains(&placeholder(name)) && (own.is_some() || is_assigned) {
            let message = format!(
                "Compose fills in ${name} from outside the container, where it is not known to be \
                 set. The container's value is assumed. Write $${name} for that, or give --var \
                 {name}=VALUE."
            );
            context.warn(&node.place, message);
        }
        if script.contains(&placeholder(name)) {
            let unknown = Word { text: placeholder(name), place: node.place.clone() };
            launch.machine.environment.entry(name.to_owned()).or_insert(unknown);
        }
    }
}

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
