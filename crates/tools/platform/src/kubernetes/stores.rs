//! ConfigMaps and Secrets.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use failsim_shell::{Place, Text, Word};

use super::objects::Object;
use crate::context::Context;
use crate::interpolate::placeholder;
use crate::yaml::Node;

pub(super) const CONFIG_MAP: &str = "ConfigMap";
pub(super) const SECRET: &str = "Secret";

/// A ConfigMap or a Secret.
pub(super) struct Store<'a> {
    object: &'a Object,
    pub(super) entries: BTreeMap<String, Entry>,
    pub(super) is_used: Cell<bool>,
}

/// One value, as a variable and as a file.
pub(super) struct Entry {
    pub(super) word: Word,
    pub(super) text: Arc<Text>,
}

impl Entry {
    fn new(node: &Node) -> Entry {
        let word =
            Word { text: node.str("").unwrap_or_default().into(), place: node.place.clone() };
        Entry { word, text: node.text().into() }
    }

    /// A value that is not known, and is equal only to itself.
    pub(super) fn unknown(kind: &str, name: &str, key: &str, place: &Place) -> Entry {
        let text = placeholder(&format!("{}/{name}/{key}", kind.to_lowercase()));
        Entry::new(&Node::scalar(text, place))
    }
}

/// All of them, by kind and name.
pub(super) struct Stores<'a>(BTreeMap<(&'a str, &'a str), Vec<Store<'a>>>);

impl<'a> Stores<'a> {
    pub(super) fn new(objects: &'a [Object]) -> Self {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for object in objects.iter().filter(|object| [CONFIG_MAP, SECRET].contains(&&*object.kind))
        {
            let is_secret = object.kind == SECRET;
            let (encoded, plain) =
                if is_secret { ("data", "stringData") } else { ("binaryData", "data") };
            let encoded = object.node.entries(encoded).map(|(key, node)| {
                let unknown = || Entry::unknown(&object.kind, &object.name, key, &node.place);
                (key.to_owned(), decode(node).unwrap_or_else(unknown))
            });
            let plain =
                object.node.entries(plain).map(|(key, node)| (key.to_owned(), Entry::new(node)));
            let store = Store {
                object,
                entries: encoded.chain(plain).collect(),
                is_used: Cell::new(false),
            };
            all.entry((&*object.kind, &*object.name)).or_default().push(store);
        }
        Stores(all)
    }

    /// The one that `user` means by a name. It then counts as used.
    pub(super) fn find<'s>(
        &'s self,
        kind: &'s str,
        name: &'s str,
        user: &Object,
        context: &mut Context,
    ) -> Option<&'s Store<'a>> {
        let all: &BTreeMap<(&str, &str), _> = &self.0;
        let near = all.get(&(kind, name))?.iter().filter(|store| store.object.is_near(user));
        let store = near.max_by_key(|store| store.object.namespace == user.namespace)?;
        store.is_used.set(true);
        store.object.remark_on_twin(true, context);
        Some(store)
    }

    pub(super) fn of(&self, object: &'a Object) -> Option<&Store<'a>> {
        let named = self.0.get(&(&*object.kind, &*object.name))?;
        named.iter().find(|store| store.object.namespace == object.namespace)
    }
}

/// None unless it is text in base64. An encrypted or a blanked-out value is not.
fn decode(node: &Node) -> Option<Entry> {
    let encoded: String = node.str("").unwrap_or_default().split_whitespace().collect();
    let text = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    Some(Entry::new(&Node::scalar(text, &node.place)))
}
