//! Finds the Dockerfile of an image that is built and pushed by hand, so that no file names it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use failsim_shell::{Environment, Place, Text};
use walkdir::WalkDir;

use super::{Images, Recipe, build};
use crate::context::Context;
use crate::error::Error;
use crate::host::{Host, folder_of, read_text, resolve};
use crate::launch::Launch;
use crate::workload::Image;

const MAX_DEPTH: usize = 3;
const MAX_ENTRIES: usize = 2_000;

/// What an image starts from: a Dockerfile near the `place` that names it, if it is taken for
/// home-made and one fits, or else the bare name.
pub(crate) fn image_named(
    reference: &str,
    place: &Place,
    context: &mut Context,
) -> Result<Launch, Error> {
    let image = Image::new(reference);
    if !context.is_home_made.is_some_and(|is_so| is_so(&image))
        || !Path::new(&*place.file).is_file()
    {
        return Ok(Launch::of(reference));
    }
    match dockerfile(&image, &folder_of(Path::new(&*place.file))) {
        Some((path, text)) => build_from(&path, &text, place, context),
        None => Ok(Launch::of(reference)),
    }
}

fn build_from(
    path: &Path,
    text: &str,
    place: &Place,
    context: &mut Context,
) -> Result<Launch, Error> {
    let message = format!(
        "This image is taken to be built from {}, though nothing says so. Audit the running cluster to be sure.",
        path.display()
    );
    // If it is the wrong one, the workload may seem to be of no interest, so this is told regardless.
    let workload = context.workload.take();
    context.warn(place, message);
    context.workload = workload;
    let text = &Text::new(text, &Place { file: path.to_string_lossy().into(), line: 1 });
    let (folder, arguments, built) = (&folder_of(path), &Environment::new(), &Images::default());
    build(&Recipe { text, folder, arguments, target: None, built }, &mut Host::default(), context)
}

fn words(text: &str) -> BTreeSet<String> {
    let all = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    all.map(str::to_lowercase).collect()
}

/// Of the Dockerfiles that mention a word of the image's name, the one whose path is most like it.
fn dockerfile(image: &Image, folder: &Path) -> Option<(PathBuf, String)> {
    let name = words(image.repository.rsplit('/').next()?);
    let walk = WalkDir::new(folder).max_depth(MAX_DEPTH).sort_by_file_name().into_iter();
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    // An application's Dockerfile names the server too, when it installs a client library.
    let names_it = |line: &str| {
        let instruction = line.split_whitespace().next().unwrap_or_default().to_uppercase();
        ["FROM", "CMD", "ENTRYPOINT", "COPY", "ADD"].contains(&&*instruction)
            && !words(line).is_disjoint(&name)
    };
    let candidate = |entry: walkdir::DirEntry| {
        let inside = entry.path().strip_prefix(folder).ok()?.to_str()?;
        entry.file_name().to_string_lossy().to_lowercase().contains("dockerfile").then_some(())?;
        let text = read_text(entry.path()).filter(|text| text.lines().any(names_it))?;
        let distance = words(inside).symmetric_difference(&name).count();
        // Where a folder has several, the rest of the file's own name tells them apart.
        let own = words(&entry.file_name().to_string_lossy());
        let last = image.repository.rsplit(|c: char| !c.is_alphabetic()).next()?;
        Some(((!own.contains(last), distance), resolve(folder, inside), text))
    };
    let entries = walk.filter_entry(is_shown).take(MAX_ENTRIES).flatten();
    let mut all: Vec<_> = entries.filter_map(candidate).collect();
    all.sort();
    let is_tied = matches!(&all[..], [first, second, ..] if first.0 == second.0);
    all.into_iter().next().filter(|_| !is_tied).map(|(_, path, text)| (path, text))
}
