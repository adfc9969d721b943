//! The servers that a container starts, each with its config file and its flags.

use failsim_platform::{Container, Image};
use failsim_shell::{Disk, Invocation, Text, Word};

use super::bitnami::Variables;
use super::image::{self, Maker};
use super::script::{Script, begins_with, split};

/// The start of one server.
pub(super) struct Launch<'a> {
    pub(super) invocation: &'a Invocation,
    pub(super) is_sentinel: bool,
    pub(super) maker: Option<Maker>,
    pub(super) source: Source,
    /// Its flags, as lines.
    pub(super) flags: Text,
    /// Whether its script may start it with another file instead.
    pub(super) has_other_file: bool,
}

/// What a server reads before its flags.
pub(super) enum Source {
    None,
    File(Word),
    /// What a Bitnami image makes of its variables.
    Variables(Text),
}

/// The scripts in the official images, which start the rest of their arguments.
const ENTRY_POINTS: [&str; 3] = ["docker-entrypoint.sh", "entrypoint.sh", "app-entrypoint.sh"];

pub(super) fn program(word: &Word) -> &str {
    word.text.rsplit('/').next().unwrap_or_default()
}

pub(super) fn all(container: &Container) -> Vec<Launch<'_>> {
    container
        .start
        .invocations
        .iter()
        .filter_map(|invocation| launch(container, invocation))
        .collect()
}

/// The servers that run at once. Of several ways to start one, the fullest stands for all, and what
/// only some of them have is uncertain.
pub(super) fn distinct(container: &Container) -> Vec<Launch<'_>> {
    let (mut launches, ways): (Vec<_>, Vec<_>) =
        all(container).into_iter().partition(|launch| launch.invocation.is_certain);
    let (of_sentinel, of_node): (Vec<_>, Vec<_>) =
        ways.into_iter().partition(|way| way.is_sentinel);
    for mut ways in [of_node, of_sentinel] {
        ways.sort_by_key(|way| (way.has_replicas_file(), way.flags.lines.len()));
        let is_new = |way: &Launch| launches.iter().all(|sure| sure.is_sentinel != way.is_sentinel);
        let Some(mut fullest) = ways.pop().filter(is_new) else { continue };
        for line in &mut fullest.flags.lines {
            line.is_certain =
                ways.iter().all(|way| way.flags.lines.iter().any(|it| it.text == line.text));
        }
        fullest.has_other_file = ways.iter().any(|way| way.file() != fullest.file());
        launches.push(fullest);
    }
    launches
}

impl Launch<'_> {
    /// Whether it may be no server at all. Without arguments, only the very name of the official
    /// image says what it starts.
    pub(super) fn is_doubtful(&self, image: &Image) -> bool {
        let is_bare =
            self.invocation.arguments.iter().all(|it| ENTRY_POINTS.contains(&program(it)));
        is_bare && self.maker == Some(Maker::Lookalike) && !image::is_named_as_server(image)
    }

    fn file(&self) -> Option<&Text> {
        let Source::File(path) = &self.source else { return None };
        self.invocation.disk.read(&Disk::resolve(&self.invocation.directory, &path.text))
    }

    fn has_replicas_file(&self) -> bool {
        let mut lines = self.file().into_iter().flat_map(|text| &text.lines);
        lines.any(|line| ["replicaof", "slaveof"].iter().any(|it| begins_with(&line.text, &[it])))
    }
}

fn launch<'a>(container: &Container, invocation: &'a Invocation) -> Option<Launch<'a>> {
    let maker = image::maker(&container.image, &invocation.environment);
    let (is_the_images, words) = match invocation.arguments.split_first() {
        Some((first, rest)) if ENTRY_POINTS.contains(&program(first)) => (true, rest),
        _ => (!container.has_own_entrypoint, &invocation.arguments[..]),
    };
    let is_argument = |word: &Word| word.text.starts_with('-') || word.text.ends_with(".conf");
    let first = words.first().map(program);
    let (is_sentinel, arguments) = match (first, maker) {
        (Some("redis-server" | "valkey-server" | "redis-stack-server"), _) => (false, &words[1..]),
        (Some("redis-sentinel" | "valkey-sentinel"), _) => (true, &words[1..]),
        (None | Some("run.sh"), Some(Maker::Bitnami { is_sentinel })) => {
            let variables = Variables::new(container, invocation);
            let mut flags = Script::default();
            flags.flags(
                &variables.extra_flags().chain(words.iter().skip(1).cloned()).collect::<Vec<_>>(),
            );
            let source = match variables.mounted_file(is_sentinel) {
                Some(path) => Source::File(path),
                None if is_sentinel => Source::Variables(variables.sentinel()),
                None => Source::Variables(variables.node()),
            };
            return Some(Launch {
                invocation,
                is_sentinel,
                maker,
                source,
                flags: flags.0,
                has_other_file: false,
            });
        }
        (_, Some(_)) if is_the_images && words.first().is_none_or(is_argument) => (false, words),
        _ => return None,
    };
    let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.text.as_str()));
    if has(&["-v", "--version", "--help"]) {
        return None;
    }
    let is_sentinel = is_sentinel || has(&["--sentinel"]);
    let (source, mut flags) = split_off_file(arguments);
    if maker == Some(Maker::Stack) && words.is_empty() {
        flags.extend(invocation.environment.get("REDIS_ARGS").into_iter().flat_map(split));
    }
    let mut script = Script::default();
    script.flags(&flags);
    Some(Launch { invocation, is_sentinel, maker, source, flags: script.0, has_other_file: false })
}

/// The file is the first argument. A lone dash, first or last, stands for standard input.
fn split_off_file(arguments: &[Word]) -> (Source, Vec<Word>) {
    let mut flags = arguments.to_vec();
    let index = match arguments {
        [first, ..] if !first.text.starts_with("--") => 0,
        [.., last] if last.text == "-" => arguments.len() - 1,
        _ => return (Source::None, flags),
    };
    let mut file = flags.remove(index);
    if file.text == "-" {
        file.text = "/dev/stdin".into();
    }
    (Source::File(file), flags)
}
