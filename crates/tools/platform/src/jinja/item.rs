//! Finds the `item` of the task that renders a template in a loop.

use std::path::Path;

use minijinja::value::ValueKind;
use minijinja::{Value, context};

use super::filters::pairs;
use super::renderer::{Renderer, Stop};
use super::unknown::{Presence, Unknown};
use crate::ansible::{Loop, TemplateTask};

const MAX_ITEMS: usize = 256;

impl Renderer<'_> {
    /// Sets the item to what all the items have in common with which `template` is rendered.
    pub(super) fn take_item(&mut self, template: &Path) -> Result<(), Stop> {
        let mut found = Vec::new();
        for task in &self.role.template_tasks {
            let (name, open) = (&*task.variable, Unknown::variable(&task.variable, Presence::Open));
            for item in self.items(task)?.unwrap_or_else(|| vec![open.into()]) {
                self.item = Some((name, item));
                let source = self.expand(&task.source, "src")?;
                let is_ours = source
                    .as_str()
                    .is_some_and(|it| Path::new(it).file_name() == template.file_name());
                found.extend(self.item.take().filter(|_| is_ours));
            }
        }
        if let Some(&(name, _)) =
            found.first().filter(|first| found.iter().all(|it| it.0 == first.0))
        {
            let items: Vec<_> = found.into_iter().map(|it| it.1).collect();
            self.item = Some((name, common(&items, name)));
        }
        Ok(())
    }

    fn items(&mut self, task: &TemplateTask) -> Result<Option<Vec<Value>>, Stop> {
        let Some((kind, json)) = &task.items else { return Ok(None) };
        let value = self.value(json, &task.variable)?;
        self.inspect(&value)?;
        Ok(items_of(*kind, &value).filter(|items| items.len() <= MAX_ITEMS))
    }
}

fn items_of(kind: Loop, value: &Value) -> Option<Vec<Value>> {
    // A mapping gives its keys.
    let list = |value: &Value| {
        Some(Vec::from_iter(value.try_iter().ok().filter(|_| value.as_object().is_some())?))
    };
    let flat =
        |item: Value| list(&item).filter(|_| item.kind() != ValueKind::Map).unwrap_or(vec![item]);
    match kind {
        Loop::List => list(value),
        Loop::Items => Some(list(value)?.into_iter().flat_map(flat).collect()),
        Loop::Dict => Some(
            pairs(value).ok()?.into_iter().map(|(key, value)| context! { key, value }).collect(),
        ),
        Loop::Nested => {
            let mut rows = vec![Vec::new()];
            for part in list(value)? {
                let items = list(&part).filter(|items| items.len() * rows.len() <= MAX_ITEMS)?;
                let longer = |row: &Vec<Value>| {
                    Vec::from_iter(items.iter().map(|it| [row.clone(), flat(it.clone())].concat()))
                };
                rows = rows.iter().flat_map(longer).collect();
            }
            Some(rows.into_iter().map(Value::from).collect())
        }
    }
}

/// The value at `path` of all the `items`, with each part unknown in which they differ.
fn common(items: &[Value], path: &str) -> Value {
    let first = &items[0];
    if items.iter().all(|item| item.kind() == first.kind() && item.to_string() == first.to_string())
    {
        return first.clone();
    }
    let keys = |item: &Value| match item.kind() {
        ValueKind::Seq => Some(Vec::from_iter((0..item.len()?).map(Value::from))),
        _ => Some(pairs(item).ok()?.into_iter().map(|it| it.0).collect()),
    };
    let part = |key: &Value| {
        let parts: Vec<_> = items.iter().map(|it| it.get_item(key).unwrap_or_default()).collect();
        common(&parts, &format!("{path}.{key}"))
    };
    match keys(first).filter(|own| items.iter().all(|item| keys(item).as_ref() == Some(own))) {
        Some(keys) if first.kind() == ValueKind::Seq => keys.iter().map(part).collect(),
        Some(keys) => Value::from_pairs(keys.iter().map(|key| (key.clone(), part(key)))),
        None => Unknown::variable(path, Presence::Open).into(),
    }
}
