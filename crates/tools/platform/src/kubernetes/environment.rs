//! A container's variables.

use std::collections::BTreeMap;

use failsim_shell::{Environment, Word};

use super::objects::Object;
use super::stores::{CONFIG_MAP, Entry, SECRET, Stores};
use crate::context::Context;
use crate::error::Error;
use crate::interpolate::{MAX_VALUE_BYTES, TOO_LONG, placeholder};
use crate::yaml::Node;

/// What is known of a pod, by the path that `fieldRef` gives.
pub(super) type Fields = BTreeMap<String, String>;

/// The value of a `fieldRef` or `resourceFieldRef`.
pub(super) fn field(source: &Node, fields: &Fields) -> Option<Word> {
    let path = source.word("fieldRef.fieldPath").or(source.word("resourceFieldRef.resource"))?;
    let name = path.text.replace("['", "/").replace("']", "");
    Some(Word { text: fields.get(&name).cloned().unwrap_or_else(|| placeholder(&name)), ..path })
}

/// Adds those of `envFrom`, and then those of `env`, each of which may use the ones before it.
pub(super) fn add_variables(
    all: &mut Environment,
    container: &Node,
    (workload, fields): (&Object, &Fields),
    stores: &Stores,
    context: &mut Context,
) -> Result<(), Error> {
    for source in container.list("envFrom") {
        for (key, kind) in [("configMapRef", CONFIG_MAP), ("secretRef", SECRET)] {
            let Some(reference) = source.get(key) else { continue };
            let name = reference.str("name").unwrap_or_default();
            let Some(store) = stores.find(kind, name, workload, context) else {
                let problem =
                    format!("The {kind} `{name}` is not given, so its variables are unset");
                let is_needed = reference.flag("optional") != Some(true);
                context.remark(
                    &reference.place,
                    format!("{problem}. Give its manifest too."),
                    is_needed,
                );
                continue;
            };
            for (key, entry) in &store.entries {
                let name = format!("{}{key}", source.str("prefix").unwrap_or_default());
                context.spend(name.len() + entry.word.text.len() + 128, &source.place)?;
                all.insert(name, entry.word.clone());
            }
        }
    }
    for variable in container.list("env") {
        let Some(name) = variable.str("name") else { continue };
        let value = match (variable.get("value"), variable.get("valueFrom")) {
            (Some(value), _) => Some(expand(value.word("").ok_or_else(|| value.not_text())?, all)?),
            (None, Some(source)) => {
                field(source, fields).or_else(|| entry(source, workload, stores, context))
            }
            (None, None) => Some(Word { text: String::new(), place: variable.place.clone() }),
        };
        if let Some(value) = value {
            context.spend(value.text.len() + 128, &variable.place)?;
            all.insert(name.to_owned(), value);
        }
    }
    Ok(())
}

/// The value of a `configMapKeyRef` or `secretKeyRef`, unless it is optional and known to be absent.
fn entry(source: &Node, workload: &Object, stores: &Stores, context: &mut Context) -> Option<Word> {
    let mut kinds = [("configMapKeyRef", CONFIG_MAP), ("secretKeyRef", SECRET)].into_iter();
    let (reference, kind) = kinds.find_map(|(key, kind)| Some((source.get(key)?, kind)))?;
    let (name, key) = (reference.str("name")?, reference.str("key")?);
    match stores.find(kind, name, workload, context).map(|store| store.entries.get(key)) {
        Some(Some(entry)) => Some(entry.word.clone()),
        Some(None) if reference.flag("optional") == Some(true) => None,
        _ => Some(Entry::unknown(kind, name, key, &reference.place).word),
    }
}

/// Fills in `$(NAME)` where the variable is set, and leaves it as it is where not. `$$` becomes `$`.
pub(super) fn expand(word: Word, variables: &Environment) -> Result<Word, Error> {
    let (mut text, mut rest) = (String::new(), word.text.as_str());
    let mut may_close = true;
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        let opened = after.strip_prefix('(').filter(|_| may_close);
        let reference = opened.and_then(|inside| inside.split_once(')'));
        may_close &= opened.is_none() || reference.is_some();
        rest = reference.map_or(after.strip_prefix('$').unwrap_or(after), |(_, rest)| rest);
        match reference.map(|(name, _)| (name, variables.get(name))) {
            Some((_, Some(value))) => text += &value.text,
            Some((name, None)) => text.extend(["$(", name, ")"]),
            None => text.push('$'),
        }
        if text.len() > word.text.len().max(MAX_VALUE_BYTES) {
            return Err(Error::at(&word.place, TOO_LONG));
        }
    }
    Ok(Word { text: text + rest, place: word.place })
}
