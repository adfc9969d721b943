//! The image that each service starts from.

use std::collections::BTreeMap;
use std::path::Path;

use failsim_shell::Environment;

use super::project::Project;
use crate::context::Context;
use crate::dockerfile::{self, Images, Recipe};
use crate::error::Error;
use crate::host::{Host, resolve};
use crate::launch::Launch;
use crate::yaml::Node;

/// The image of each service, by the service's name.
pub(super) fn images<'a>(
    project: &Project,
    services: &[(&'a str, &Node)],
    host: &mut Host,
    context: &mut Context,
) -> Result<BTreeMap<&'a str, Launch>, Error> {
    let (mut built, mut images) = (Images::default(), BTreeMap::new());
    for &(name, service) in services {
        let Some(build) = service.get("build") else { continue };
        context.workload = Some(name.to_owned());
        let Some(image) = build_one(build, &built, host, context)? else { continue };
        let defaults = ['-', '_'].map(|joint| format!("{}{joint}{name}", project.name));
        for tag in service.str("image").into_iter().chain(defaults.iter().map(String::as_str)) {
            context.spend(image.size(), &build.place)?;
            built.insert(tag, image.clone());
        }
        images.insert(name, image);
    }
    for &(name, service) in services {
        if !images.contains_key(name) {
            let reference = service.str("image").unwrap_or_default();
            context.workload = Some(name.to_owned());
            let image = match built.has(reference) || service.get("build").is_some() {
                true => built.find(reference),
                false => dockerfile::image_named(reference, &service.place, context)?,
            };
            context.spend(image.size(), &service.place)?;
            images.insert(name, image);
        }
    }
    Ok(images)
}

/// None if the Dockerfile is not there.
fn build_one(
    build: &Node,
    built: &Images,
    host: &mut Host,
    context: &mut Context,
) -> Result<Option<Launch>, Error> {
    let folder = Path::new(build.str("context").or(build.str("default_context")).unwrap_or("."));
    // Docker takes the name in lower case too.
    let is_lower =
        !resolve(folder, "Dockerfile").is_file() && resolve(folder, "dockerfile").is_file();
    let usual = if is_lower { "dockerfile" } else { "Dockerfile" };
    let path = resolve(folder, build.str("dockerfile").unwrap_or(usual));
    let text = match build.get("dockerfile_inline") {
        Some(inline) => Some(inline.text().into()),
        None => host.tree(&path, &build.place, context)?.files.get("").cloned(),
    };
    let Some(text) = text.filter(|text| text.gaps.is_empty()) else {
        // The address of a remote context may hold a token, so it is not repeated.
        let problem = "The Dockerfile cannot be read, so what it adds to the image is not known";
        context.warn(&build.place, format!("{problem}. Put it where `build` says."));
        return Ok(None);
    };
    let arguments = &environment(build, "args")?;
    let recipe = Recipe { text: &text, folder, arguments, target: build.str("target"), built };
    dockerfile::build(&recipe, host, context).map(Some)
}

/// The variables of a field in normal form.
pub(super) fn environment(node: &Node, key: &str) -> Result<Environment, Error> {
    let set = node.entries(key).filter(|(_, value)| !value.is_null());
    set.map(|(name, value)| Ok((name.to_owned(), value.word("").ok_or_else(|| value.not_text())?)))
        .collect()
}
