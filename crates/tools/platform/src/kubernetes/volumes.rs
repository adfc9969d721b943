//! A pod's volumes.

use std::collections::BTreeMap;

use failsim_shell::Text;

use super::environment::{Fields, field};
use super::objects::Object;
use super::stores::{CONFIG_MAP, Entry, SECRET, Stores};
use crate::context::Context;
use crate::error::Error;
use crate::host::Files;
use crate::workload::Storage;
use crate::yaml::Node;

/// A volume, before any container has mounted it.
pub(super) struct PodVolume {
    pub(super) storage: Storage,
    pub(super) files: Files,
    pub(super) is_missing: bool,
    /// The name of the Secret that it should hold, if that is absent.
    pub(super) absent_secret: Option<String>,
}

impl PodVolume {
    fn new(storage: Storage) -> PodVolume {
        PodVolume { storage, files: Files::new(), is_missing: false, absent_secret: None }
    }

    /// Adds the entries of a ConfigMap or a Secret: all, or those that `items` names.
    fn project(
        &mut self,
        kind: &str,
        source: &Node,
        workload: &Object,
        stores: &Stores,
        context: &mut Context,
    ) {
        let name = source.str("name").or(source.str("secretName")).unwrap_or_default();
        let store = stores.find(kind, name, workload, context);
        self.is_missing |= store.is_none();
        if store.is_none() && kind == SECRET {
            self.absent_secret = Some(name.to_owned());
        }
        if source.list("items").is_empty() {
            let entries = store.into_iter().flat_map(|store| &store.entries);
            self.files.extend(entries.map(|(key, entry)| (key.clone(), entry.text.clone())));
        }
        for item in source.list("items") {
            let Some((key, path)) = item.str("key").zip(item.str("path")) else { continue };
            let known =
                store.and_then(|store| store.entries.get(key)).map(|entry| entry.text.clone());
            self.is_missing |= known.is_none() && source.flag("optional") != Some(true);
            let unknown =
                || (kind == SECRET).then(|| Entry::unknown(kind, name, key, &item.place).text);
            self.files.extend(known.or_else(unknown).map(|text| (path.to_owned(), text)));
        }
    }
}

/// The volumes of a pod's spec and of its workload's claim templates, by name.
pub(super) fn volumes<'a>(
    spec: &'a Node,
    (workload, fields): (&'a Object, &Fields),
    stores: &Stores,
    context: &mut Context,
) -> Result<BTreeMap<&'a str, PodVolume>, Error> {
    let mut all = BTreeMap::new();
    for declared in spec.list("volumes") {
        let has = |key| declared.entries("").any(|(own, _)| own == key);
        let is_projected = ["configMap", "secret", "projected", "downwardAPI"].into_iter().any(has);
        // A volume of no kind is an emptyDir.
        let is_temporary = has("emptyDir") || has("ephemeral") || declared.entries("").count() == 1;
        let is_external = has("image") || has("csi") || has("gitRepo");
        let mut volume = PodVolume::new(match () {
            () if is_projected || is_external => Storage::ReadOnly,
            () if is_temporary => Storage::Pod,
            () => Storage::Lasting,
        });
        volume.is_missing = is_external || has("hostPath") || has("nfs");
        for source in [declared].into_iter().chain(declared.list("projected.sources")) {
            for (key, kind) in [("configMap", CONFIG_MAP), ("secret", SECRET)] {
                source
                    .get(key)
                    .inspect(|source| volume.project(kind, source, workload, stores, context));
            }
            for item in source.list("downwardAPI.items") {
                let text =
                    field(item, fields).map(|word| Text::new(&word.text, &word.place).into());
                volume.files.extend(item.str("path").map(str::to_owned).zip(text));
            }
            context.spend(256 * (volume.files.len() + 1), &source.place)?;
        }
        all.insert(declared.str("name").unwrap_or_default(), volume);
    }
    let claims = workload.node.list("spec.volumeClaimTemplates").iter();
    let claims = claims.filter_map(|claim| claim.str("metadata.name"));
    all.extend(claims.map(|name| (name, PodVolume::new(Storage::Lasting))));
    Ok(all)
}
