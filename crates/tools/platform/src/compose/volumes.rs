//! A service's volumes, configs and secrets.

use std::path::Path;

use failsim_shell::{Disk, Place, Text};

use super::project::Project;
use crate::context::Context;
use crate::error::Error;
use crate::host::{Files, Host};
use crate::interpolate::placeholder;
use crate::launch::{Launch, Volume};
use crate::workload::Storage;
use crate::yaml::Node;

/// Mounts all that a service declares.
pub(super) fn mount_all(
    launch: &mut Launch,
    service: &Node,
    project: &Project,
    host: &mut Host,
    context: &mut Context,
) -> Result<(), Error> {
    let lenders = service.strings("volumes_from").filter_map(|name| {
        let (name, mode) = name.split_once(':').unwrap_or((name, "rw"));
        Some((project.service(name)?, mode == "ro"))
    });
    for (owner, is_read_only) in lenders.chain([(service, false)]) {
        for (path, entry) in owner.entries("volumes") {
            let mut volume = volume(path, entry, project, host, context)?;
            if is_read_only || entry.flag("read_only") == Some(true) {
                volume.mount.storage = Storage::ReadOnly;
            }
            // A new named volume is filled from the image.
            if matches!(entry.str("type"), Some("bind" | "tmpfs")) {
                launch.hide(path, &entry.place, context)?;
            }
            launch.mount(volume);
        }
    }
    for word in service.words("tmpfs")? {
        let path = Disk::resolve("/", word.text.split(':').next().unwrap_or_default());
        launch.hide(&path, &word.place, context)?;
        launch.mount(Volume::new(&path, Storage::Container, &word.place));
    }
    for section in ["configs", "secrets"] {
        for (path, grant) in service.entries(section) {
            let name = grant.str("").unwrap_or_default();
            let source = project.model.get(section).and_then(|all| all.get(name));
            let mut volume = Volume::new(path, Storage::ReadOnly, &grant.place);
            if let Some(content) = source.and_then(|source| source.get("content")) {
                // Compose copies this into the container, where it is a file like any other.
                context.spend(content.size(), &grant.place)?;
                launch.machine.disk.write(path.to_owned(), content.text());
                continue;
            }
            match source.and_then(|source| source.str("file")) {
                Some(file) => bind(&mut volume, Path::new(file), host, context)?,
                None => volume.mount.is_missing = true,
            }
            if volume.mount.is_missing && section == "secrets" {
                volume.files = unknown_secret(name, &grant.place);
            }
            launch.mount(volume);
        }
    }
    Ok(())
}

fn volume(
    path: &str,
    entry: &Node,
    project: &Project,
    host: &mut Host,
    context: &mut Context,
) -> Result<Volume, Error> {
    let source = entry.str("source").unwrap_or_default();
    let declared = project.model.get("volumes").and_then(|all| all.get(source));
    let option = |key| declared?.get("driver_opts")?.str(key);
    let mut volume = Volume::new(path, Storage::Lasting, &entry.place);
    volume.shared_as = Some(source.to_owned()).filter(|name| !name.is_empty());
    if entry.str("type") == Some("bind") {
        bind(&mut volume, Path::new(source), host, context)?;
        if entry.flag("is_absolute") == Some(true) && !volume.files.is_empty() {
            let fact = format!("{source} is read from this machine");
            context.note(&entry.place, format!("{fact}, which may not be the container's host."));
        }
    } else if entry.str("type") == Some("tmpfs") || option("type") == Some("tmpfs") {
        volume.mount.storage = Storage::Container;
    } else if let Some(device) = option("device").filter(|_| option("o") == Some("bind")) {
        bind(&mut volume, &project.path(device), host, context)?;
    }
    Ok(volume)
}

fn bind(
    volume: &mut Volume,
    path: &Path,
    host: &mut Host,
    context: &mut Context,
) -> Result<(), Error> {
    let tree = host.tree(path, &volume.mount.place, context)?;
    context.spend(256 * tree.files.len(), &volume.mount.place)?;
    volume.files = tree.files.clone();
    volume.mount.is_missing = tree.is_partial;
    Ok(())
}

fn unknown_secret(name: &str, place: &Place) -> Files {
    let text = Text::new(&placeholder(&format!("secret/{name}")), place);
    Files::from([(String::new(), text.into())])
}
