//! The conflicts of two deployments, and the reasons why they cannot be judged.
//!
//! Files get other names and lines move, so a problem is known by its words alone.

use failsim_system::{Deployment, Note, Remedy, Severity};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ProblemKind {
    Conflict,
    Unjudged,
}

/// Which of the sides have a problem.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    New,
    Cured,
    Kept,
}

pub(crate) struct Problem {
    pub(crate) kind: ProblemKind,
    pub(crate) status: Status,
    pub(crate) text: String,
    /// The lines of the files that it concerns.
    pub(crate) evidence: Vec<String>,
    identity: String,
}

impl Problem {
    /// Those of one deployment, as new ones.
    pub(crate) fn of(deployment: &dyn Deployment) -> Vec<Problem> {
        let notes = deployment.notes().into_iter();
        let unjudged = notes.filter(|note| note.severity == Severity::Unjudged).map(unjudged);
        deployment.conflicts().into_iter().map(conflict).chain(unjudged).collect()
    }

    /// Those of both, the new ones first.
    pub(crate) fn between([old, new]: [&dyn Deployment; 2]) -> Vec<Problem> {
        let is_stock = |side: &dyn Deployment| side.title() != side.name();
        let is_gone = is_stock(new) && !is_stock(old);
        let gone = is_gone.then(|| {
            format!("nothing declares {} any more; {} stands in", old.name(), new.title())
        });
        let (mut old, mut all) = (Problem::of(old), Problem::of(new));
        all.extend(gone.map(|message| unjudged(Note::general(message))));
        for problem in &mut all {
            if let Some(same) = old.iter().position(|old| old.identity == problem.identity) {
                old.remove(same);
                problem.status = Status::Kept;
            }
        }
        all.extend(old.into_iter().map(|problem| Problem { status: Status::Cured, ..problem }));
        all.sort_by_key(|problem| problem.status);
        all
    }
}

/// Its first sentence says what is wrong. The rest, and its numbers, say where and how much.
fn conflict(Remedy { title, summary, evidence, .. }: Remedy) -> Problem {
    let what = title.split(". ").next().unwrap_or_default();
    let words = placeless(what).filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
    let identity = format!("{summary}: {}", Vec::from_iter(words).join(" "));
    Problem { kind: ProblemKind::Conflict, status: Status::New, text: title, evidence, identity }
}

fn unjudged(note: Note) -> Problem {
    let line = note.line.as_ref().map_or("", |line| &line.text);
    let identity = format!("{line}: {}", Vec::from_iter(placeless(&note.message)).join(" "));
    let (text, evidence) = (note.to_string(), Vec::new());
    Problem { kind: ProblemKind::Unjudged, status: Status::New, text, evidence, identity }
}

/// The words of a text, less those that name a file, a line or an address.
pub(crate) fn placeless(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ':', ';']));
    words.filter(|word| !word.contains(['/', '\\', '.', ':']))
}
