//! Finds the Dockerfile of an image that is built and pushed by hand, so that no file names it.

use std::collections::BTreeSet;
use std::iter::successors;
use std::path::{Path, PathBuf};

use failsim_shell::{Environment, Place, Text};
use walkdir::{DirEntry, WalkDir};

use super::{Images, Recipe, build};
use crate::context::Context;
use crate::error::Error;
use crate::host::{Host, folder_of, read_text, resolve};
use crate::launch::Launch;
use crate::workload::Image;

const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 10_000;
/// They hold other people's files, or too many.
const SKIPPED_FOLDERS: [&str; 3] = ["node_modules", "target", "vendor"];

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
    for folder in outwards(folder_of(Path::new(&*place.file))) {
        let all = context.dockerfiles.entry(folder.clone()).or_insert_with(|| dockerfiles(&folder));
        if let Some((path, text)) = likeliest(&image, all).cloned() {
            return build_from(&resolve(&folder, &path.to_string_lossy()), &text, place, context);
        }
    }
    Ok(Launch::of(reference))
}

/// A folder and those above it, up to the top of its repository. Outside a repository, the working
/// directory is the top.
fn outwards(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let real = folder.canonicalize().unwrap_or_default();
    let above = || real.ancestors().filter(|it| it.parent().is_some());
    let working = Path::new(".").canonicalize().unwrap_or_default();
    let levels = (above().position(|it| it.join(".git").exists()))
        .or_else(|| above().position(|it| it == working));
    successors(Some(folder), |inner| Some(resolve(inner, ".."))).take(levels.unwrap_or(0) + 1)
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

/// The Dockerfiles in and below a folder, by their paths inside it.
fn dockerfiles(folder: &Path) -> Vec<(PathBuf, String)> {
    let walk = WalkDir::new(folder).max_depth(MAX_DEPTH).sort_by_file_name().into_iter();
    let is_shown = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&&*name)
    };
    let read = |entry: DirEntry| {
        entry.file_name().to_string_lossy().to_lowercase().contains("dockerfile").then_some(())?;
        Some((entry.path().strip_prefix(folder).ok()?.to_owned(), read_text(entry.path())?))
    };
    walk.filter_entry(is_shown).take(MAX_ENTRIES).flatten().filter_map(read).collect()
}

/// Of the Dockerfiles that mention a word of the image's name, the one whose path is most like it.
fn likeliest<'a>(image: &Image, all: &'a [(PathBuf, String)]) -> Option<&'a (PathBuf, String)> {
    let name = words(image.repository.rsplit('/').next()?);
    let last = image.repository.rsplit(|c: char| !c.is_alphabetic()).next()?;
    // An application's Dockerfile names the server too, when it installs a client library.
    let names_it = |line: &str| {
        let instruction = line.split_whitespace().next().unwrap_or_default().to_uppercase();
        ["FROM", "CMD", "ENTRYPOINT", "COPY", "ADD"].contains(&&*instruction)
            && !words(line).is_disjoint(&name)
    };
    let unlikeness = |(path, _): &(PathBuf, String)| {
        // Where a folder has several, the rest of the file's own name tells them apart.
        let own = words(&path.file_name().unwrap_or_default().to_string_lossy());
        (!own.contains(last), words(&path.to_string_lossy()).symmetric_difference(&name).count())
    };
    let mut fitting: Vec<_> = all.iter().filter(|(_, text)| text.lines().any(names_it)).collect();
    fitting.sort_by_key(|file| unlikeness(file));
    let is_tied =
        matches!(fitting[..], [first, second, ..] if unlikeness(first) == unlikeness(second));
    fitting.first().copied().filter(|_| !is_tied)
}
