//! A ConfigMap that is made by hand, with `kubectl create configmap --from-file`, and so is in no manifest.

use std::path::Path;

use crate::context::Context;
use crate::error::Error;
use crate::host::{Host, folder_of};
use crate::launch::{Launch, Volume};

/// Fills a volume whose ConfigMap is absent with the files beside the manifest, if one of them is a
/// script that the container runs from there.
pub(super) fn fill(
    volume: &mut Volume,
    launch: &Launch,
    context: &mut Context,
) -> Result<(), Error> {
    let place = volume.mount.place.clone();
    let manifest = Path::new(&*place.file);
    let (folder, prefix) = (folder_of(manifest), format!("{}/", volume.mount.path));
    let words = launch.entrypoint.iter().flatten().chain(&launch.command);
    let mut names = words.flat_map(|word| word.text.split([' ', '\n', ';', '"', '\'']));
    let is_beside = |name: &str| name.ends_with(".sh") && folder.join(name).is_file();
    if !manifest.is_file() || !names.any(|name| name.strip_prefix(&prefix).is_some_and(is_beside)) {
        return Ok(());
    }
    let message = "No manifest has the ConfigMap of this mount, so the files beside this one are taken \
                   for it. Add its manifest to be sure.";
    context.warn(&place, message);
    volume.files = Host::default().tree(&folder, &place, context)?.files.clone();
    volume.mount.is_missing = false;
    Ok(())
}
