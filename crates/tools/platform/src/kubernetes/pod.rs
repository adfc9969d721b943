//! Starts the containers of one pod, in order.

use std::collections::BTreeMap;

use failsim_shell::{Disk, Environment, Gap, Word};

use super::environment::{Fields, add_variables, expand};
use super::hand_made;
use super::objects::Object;
use super::stores::{Entry, SECRET, Stores};
use super::volumes::{PodVolume, volumes};
use crate::context::Context;
use crate::dockerfile::image_named;
use crate::error::Error;
use crate::host::Files;
use crate::launch::{Launch, Volume, below, part};
use crate::workload::{Container, Storage};
use crate::yaml::Node;

/// One pod of a workload.
pub(super) struct Pod<'a> {
    pub(super) workload: &'a Object,
    pub(super) spec: &'a Node,
    pub(super) fields: Fields,
    /// The variables that each of its containers begins with.
    pub(super) environment: Environment,
    pub(super) stores: &'a Stores<'a>,
}

impl Pod<'_> {
    /// Its lasting containers. Each finds in the volumes what those before it have written.
    pub(super) fn containers(&self, context: &mut Context) -> Result<Vec<Container>, Error> {
        let mut volumes = volumes(self.spec, (self.workload, &self.fields), self.stores, context)?;
        // What could not be followed of the init containers that write to each volume.
        let mut gaps = BTreeMap::<String, Vec<Gap>>::new();
        let (mut containers, mut sidecars) = (Vec::new(), Vec::new());
        let first = self.spec.list("initContainers").iter().map(|node| (node, true));
        for (node, is_init) in
            first.chain(self.spec.list("containers").iter().map(|node| (node, false)))
        {
            let mut launch = self.launch(node, &volumes, context)?;
            let mounted = node.list("volumeMounts").iter().filter_map(|mount| mount.str("name"));
            launch.add_gaps(mounted.flat_map(|name| gaps.get(name)).flatten());
            let container =
                launch.start(node.str("name").unwrap_or_default(), &node.place, context)?;
            for (shared_as, files) in launch.shared_files(context)? {
                let (name, sub_path) = shared_as.split_once('/').unwrap_or_default();
                if let Some(volume) = volumes.get_mut(name) {
                    replace(&mut volume.files, sub_path, files);
                }
                if is_init {
                    gaps.insert(name.to_owned(), container.start.gaps.clone());
                }
            }
            match node.str("restartPolicy") {
                _ if !is_init => containers.push(container),
                Some("Always") => sidecars.push(container),
                _ => context.chores.push(container),
            }
        }
        containers.extend(sidecars);
        Ok(containers)
    }

    fn launch(
        &self,
        node: &Node,
        volumes: &BTreeMap<&str, PodVolume>,
        context: &mut Context,
    ) -> Result<Launch, Error> {
        let mut launch = image_named(node.str("image").unwrap_or_default(), &node.place, context)?;
        // Kubernetes makes no volume for a Dockerfile's VOLUME.
        launch.volumes.clear();
        let mut environment = self.environment.clone();
        add_variables(&mut environment, node, (self.workload, &self.fields), self.stores, context)?;
        let mut words = |key| -> Result<Vec<Word>, Error> {
            let expanded = |word| {
                let word = expand(word, &environment)?;
                context.spend(word.text.len(), &word.place).map(|()| word)
            };
            node.words(key)?.into_iter().map(expanded).collect()
        };
        let (entrypoint, command) = (words("command")?, words("args")?);
        if !entrypoint.is_empty() {
            (launch.entrypoint, launch.command) = (Some(entrypoint), command);
        } else if !command.is_empty() {
            launch.command = command;
        }
        launch.after_start.extend(hook(node.at("lifecycle.postStart"))?);
        launch.before_stop.extend(hook(node.at("lifecycle.preStop"))?);
        if let Some(request) = node.at("lifecycle.preStop.httpGet") {
            let reason = "it is an HTTP request";
            launch.stop_gaps.push(Gap { place: request.place.clone(), reason });
        }
        for mount in node.list("volumeMounts") {
            let mut volume = mounted(mount, volumes, &environment)?;
            if volume.mount.is_missing && volume.files.is_empty() {
                hand_made::fill(&mut volume, &launch, context)?;
            }
            context.spend(256 * (volume.files.len() + launch.volumes.len()), &mount.place)?;
            launch.mount(volume);
        }
        if let Some(directory) = node.str("workingDir") {
            launch.machine.directory = Disk::resolve("/", directory);
        }
        launch.machine.environment.extend(environment);
        Ok(launch)
    }
}

/// The command of a lifecycle hook. Kubernetes fills in no variables there.
fn hook(hook: Option<&Node>) -> Result<Option<Vec<Word>>, Error> {
    let Some(hook) = hook else { return Ok(None) };
    let words = match hook.word("sleep.seconds") {
        Some(seconds) => vec![Word { text: "sleep".into(), ..seconds.clone() }, seconds],
        None => hook.words("exec.command")?,
    };
    Ok(Some(words).filter(|words| !words.is_empty()))
}

fn mounted(
    mount: &Node,
    volumes: &BTreeMap<&str, PodVolume>,
    environment: &Environment,
) -> Result<Volume, Error> {
    let Some((name, path)) = mount.str("name").zip(mount.str("mountPath")) else {
        return Err(Error::at(&mount.place, "a mount needs `name` and `mountPath`; add them"));
    };
    let expression = mount.word("subPathExpr").map(|word| expand(word, environment)).transpose()?;
    let sub_path = expression.or(mount.word("subPath")).map(|word| word.text).unwrap_or_default();
    let mut volume = Volume::new(path, Storage::ReadOnly, &mount.place);
    let Some(source) = volumes.get(name) else {
        volume.mount.is_missing = true;
        return Ok(volume);
    };
    if mount.flag("readOnly") != Some(true) {
        volume.mount.storage = source.storage;
    }
    volume.files = part(&source.files, &sub_path);
    let lacks_entry =
        source.storage == Storage::ReadOnly && !sub_path.is_empty() && volume.files.is_empty();
    volume.mount.is_missing = source.is_missing || lacks_entry;
    if let Some(secret) = source.absent_secret.as_ref().filter(|_| lacks_entry) {
        volume
            .files
            .insert(String::new(), Entry::unknown(SECRET, secret, &sub_path, &mount.place).text);
    }
    volume.shared_as = Some(format!("{name}/{sub_path}"));
    Ok(volume)
}

/// Replaces the files at and below a path in a volume.
fn replace(all: &mut Files, sub_path: &str, files: Files) {
    let relative = |path: &str| Disk::resolve(sub_path, path)[1..].to_owned();
    let root = relative("");
    all.retain(|path, _| below(&root, path).is_none());
    all.extend(files.into_iter().map(|(path, text)| (relative(&path), text)));
}
