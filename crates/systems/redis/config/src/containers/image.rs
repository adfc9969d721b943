//! What an image's name tells of the server in it.

use failsim_platform::{Container, Image, Instance, Workload};
use failsim_shell::{Environment, Gap, Word};
use failsim_system::Note;

use super::places::line_at;
use crate::error::{Error, FileError};
use crate::version::Version;

/// How an image starts its server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Maker {
    /// From the arguments alone, as the images of Redis and Valkey themselves do.
    Official,
    /// The same, with more arguments in `REDIS_ARGS`.
    Stack,
    /// From variables.
    Bitnami { is_sentinel: bool },
    /// It is named like a server, and may be a copy of the official one or built on it.
    Lookalike,
}

pub(super) fn is_valkey(image: &Image) -> bool {
    image.name().contains("valkey")
}

pub(super) fn is_named_as_server(image: &Image) -> bool {
    ["redis", "valkey", "valkey-bundle"].contains(&image.name())
}

/// `None` for an image that is not known to start a server by itself.
pub(super) fn maker(image: &Image, environment: &Environment) -> Option<Maker> {
    let (name, path) = (image.name(), &image.repository);
    let owner = path.rsplit('/').nth(1).filter(|owner| !owner.contains('.')).unwrap_or("library");
    let is_server = is_named_as_server(image);
    let is_sentinel = ["redis-sentinel", "valkey-sentinel"].contains(&name);
    // A mirror drops the maker's name, but nobody else has these variables.
    let is_bitnamis = |variable: &String| {
        let ends = ["ALLOW_EMPTY_PASSWORD", "_REPLICATION_MODE", "_SENTINEL_QUORUM", "_MASTER_SET"];
        ends.iter().any(|end| variable.ends_with(end))
    };
    let is_official =
        is_server && ["library", "valkey"].contains(&owner) && !path.contains("bitnami");
    if is_official {
        Some(Maker::Official)
    } else if name.starts_with("redis-stack") {
        Some(Maker::Stack)
    } else if (is_server || is_sentinel)
        && (path.contains("bitnami") || environment.keys().any(is_bitnamis))
    {
        Some(Maker::Bitnami { is_sentinel })
    } else {
        (suggests_server(name) && !name.contains("sentinel")).then_some(Maker::Lookalike)
    }
}

/// The server in an image, if its name or its Dockerfile tells. A tag without a number is the latest
/// release.
pub(super) fn version(image: &Image, environment: &Environment) -> Option<Version> {
    let is_valkey = is_valkey(image);
    let names = ["redis", "redis-sentinel", "redis-stack", "redis-stack-server"];
    if !is_valkey && !names.contains(&image.name()) {
        return Version::numbered(false, &environment.get("REDIS_VERSION")?.text);
    }
    let tag = image.tag.as_deref().unwrap_or_default();
    let is_latest = !tag.contains(|c: char| c.is_ascii_digit() || c == '$');
    if is_latest { Some(Version::latest(is_valkey)) } else { Version::numbered(is_valkey, tag) }
}

/// Refuses a container that seems to be a Sentinel, where none could be read.
pub(super) fn refuse_unknown_sentinel(workloads: &[&Workload]) -> Result<(), Error> {
    for workload in workloads {
        let seems_one = |container: &&Container| {
            let names = [&workload.name, &container.name, container.image.name()];
            is_opaque(container)
                && names.iter().any(|name| name.to_lowercase().contains("sentinel"))
        };
        let mut containers = workload.instances.iter().take(1).flat_map(|one| &one.containers);
        let Some(Container { name, place, start, .. }) = containers.find(seems_one) else {
            continue;
        };
        let Some(Gap { place, reason }) = start.gaps.first() else {
            return Err(FileError::UnknownImage.at(&line_at(place, name)));
        };
        let message = format!(
            "its script is not seen to start a Sentinel, since {reason}; if one runs all the \
             same, give its address as redis://HOST:26379"
        );
        return Err(FileError::UnknownStart(message).at(&line_at(place, name)));
    }
    Ok(())
}

/// Whether an image is named like a server, and is none of the well-known ones.
pub fn is_home_made(image: &Image) -> bool {
    suggests_server(image.name())
        && maker(image, &Environment::new()).is_none_or(|it| it == Maker::Lookalike)
}

/// Whether a name is like a server's, and unlike those of the tools that often stand beside one.
pub(super) fn suggests_server(name: &str) -> bool {
    let has = |words: &str| words.split(' ').any(|word| name.to_lowercase().contains(word));
    has("redis valkey sentinel")
        && !has(
            "exporter insight commander proxy admin client cli test app api web ui operator metrics",
        )
}

/// Whether it could start a server without that being seen.
fn is_opaque(container: &Container) -> bool {
    let Container { image, start, .. } = container;
    let is_script = |words: &[Word]| words.first().is_some_and(|it| it.text.ends_with(".sh"));
    let is_known = maker(image, &Environment::new()).is_some_and(|it| it != Maker::Lookalike);
    !start.gaps.is_empty()
        || start
            .invocations
            .iter()
            .any(|it| is_script(&it.arguments) || !is_known && !container.has_own_entrypoint)
}

/// A note on each workload that may start a server unseen. Beside a node that was `found`, such a
/// container is taken for a helper.
pub(super) fn unread_servers(
    workloads: &[&Workload],
    found: &[&Instance],
    starts_server: impl Fn(&Container) -> bool,
) -> Vec<Note> {
    let unread = |workload: &&Workload| {
        let instance = workload.instances.first()?;
        let seems_one = |container: &&Container| {
            let name = container.image.name();
            is_opaque(container)
                && !starts_server(container)
                && suggests_server(if name.is_empty() { &workload.name } else { name })
        };
        let Container { name, place, start, .. } = instance.containers.iter().find(seems_one)?;
        let unseen = (place, "how it starts cannot be seen");
        let (place, reason) = start.gaps.first().map_or(unseen, |gap| (&gap.place, gap.reason));
        let message = format!(
            "this may be a server, but {reason}, so it is left out; audit the running cluster to \
             be sure"
        );
        let is_found = found.iter().any(|other| std::ptr::eq(*other, instance));
        (!is_found).then(|| Note::unjudged(&line_at(place, name), message))
    };
    workloads.iter().filter_map(unread).collect()
}
