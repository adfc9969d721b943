//! Works out the image that a Dockerfile builds.

mod copy;
mod instructions;
mod nearby;
mod stage;

use std::collections::BTreeMap;
use std::path::Path;

use failsim_shell::{Environment, Text};

pub(crate) use self::nearby::image_named;
use self::stage::Stage;
use crate::context::Context;
use crate::error::Error;
use crate::host::Host;
use crate::launch::Launch;
use crate::workload::Image;

/// The images that have been built, by name and tag.
#[derive(Default)]
pub(crate) struct Images(BTreeMap<(String, String), Launch>);

impl Images {
    pub(crate) fn insert(&mut self, reference: &str, image: Launch) {
        self.0.insert(Images::key(reference), image);
    }

    /// The image that was built under a name, or else one of which only the name is known.
    pub(crate) fn find(&self, reference: &str) -> Launch {
        self.0.get(&Images::key(reference)).cloned().unwrap_or_else(|| Launch::of(reference))
    }

    pub(crate) fn has(&self, reference: &str) -> bool {
        self.0.contains_key(&Images::key(reference))
    }

    fn key(reference: &str) -> (String, String) {
        let Image { repository, tag } = Image::new(reference);
        (repository, tag.unwrap_or_else(|| "latest".into()))
    }
}

/// A Dockerfile, and what it is built with.
pub(crate) struct Recipe<'a> {
    pub(crate) text: &'a Text,
    /// The build's context.
    pub(crate) folder: &'a Path,
    pub(crate) arguments: &'a Environment,
    /// The stage to stop at.
    pub(crate) target: Option<&'a str>,
    pub(crate) built: &'a Images,
}

pub(crate) fn build(
    recipe: &Recipe,
    host: &mut Host,
    context: &mut Context,
) -> Result<Launch, Error> {
    // What comes before the first FROM can only declare arguments, which any stage may take up.
    let mut preamble = Stage::new(Launch::default(), None);
    let mut stages = Vec::<Stage>::new();
    for instruction in instructions::split(recipe.text) {
        context
            .spend(instruction.arguments.len() + 256 * (stages.len() + 1), &instruction.place)?;
        let named = |stages: &[Stage], name: &str| {
            let is_named = |stage: &&Stage| stage.name.as_deref() == Some(&*name.to_lowercase());
            let stage =
                stages.iter().find(is_named).or_else(|| stages.get(name.parse::<usize>().ok()?));
            stage.map_or_else(|| recipe.built.find(name), |stage| stage.launch.clone())
        };
        if instruction.name == "FROM" {
            let target = recipe.target.map(str::to_lowercase);
            if target.is_some() && stages.last().is_some_and(|stage| stage.name == target) {
                break;
            }
            let words = preamble.words(&instruction, context)?;
            let base = named(&stages, words.first().map_or("", String::as_str));
            context.spend(base.size(), &instruction.place)?;
            stages.push(Stage::new(base, words.get(2).map(|name| name.to_lowercase())));
        } else if let Some((stage, earlier)) = stages.split_last_mut() {
            if let "COPY" | "ADD" = &*instruction.name {
                let from = instruction.flag("--from=").map(|name| named(earlier, name));
                context.spend(from.as_ref().map_or(0, Launch::size), &instruction.place)?;
                let source = match &from {
                    Some(image) => copy::Source::Image(&image.machine.disk),
                    None => copy::Source::Folder(recipe.folder, host),
                };
                copy::copy(stage, &instruction, source, context)?;
            } else {
                stage.apply(&instruction, recipe.arguments, &preamble.arguments, context)?;
            }
        } else if instruction.name == "ARG" {
            preamble.apply(&instruction, recipe.arguments, &Environment::new(), context)?;
        }
    }
    Ok(stages.pop().map(|stage| stage.launch).unwrap_or_default())
}
