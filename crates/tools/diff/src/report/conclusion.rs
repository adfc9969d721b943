//! What a diff comes to, in a line.

use failsim_report::{counted, listed};

use crate::comparison::Comparison;
use crate::diff::Diff;
use crate::problems::{Problem, ProblemKind, Status};

impl Diff {
    /// What it comes to, in a sentence or two.
    pub fn conclusion(&self) -> String {
        let figures = |is_worse| self.comparisons.iter().map(|one| one.figures(is_worse)).sum();
        let uncounted = |one: &Comparison| {
            one.years.as_ref().filter(|years| !years.do_count).map_or(0, |years| years.count(true))
        };
        let problems = |kind, status| {
            self.problems().filter(|one| (one.kind, one.status) == (kind, status)).count()
        };
        let harms = phrases(&[
            (problems(ProblemKind::Conflict, Status::New), "new conflict", ""),
            (
                problems(ProblemKind::Unjudged, Status::New),
                "new reason",
                " not to trust the figures",
            ),
            (figures(true), "figure", " clearly worse"),
            (self.count(|one| one.guesses.len()), "assumption", " on which the answer rests"),
            (self.removed.len(), "cluster", " removed"),
        ]);
        let gains = phrases(&[
            (problems(ProblemKind::Conflict, Status::Cured), "conflict", " cured"),
            (problems(ProblemKind::Unjudged, Status::Cured), "warning", " cured"),
            (figures(false), "figure", " better"),
        ]);
        let doubts = phrases(&[
            (self.count(|one| one.findings.one_sided.len()), "fault", " on one side only"),
            (self.count(|one| one.findings.unsettled.len()), "rare harm", " too close to call"),
            (self.count(uncounted), "worse figure", " of the year, which --faults leaves out"),
            (
                problems(ProblemKind::Unjudged, Status::Kept),
                "old reason",
                " not to trust the figures",
            ),
            (self.added.len(), "cluster", " added"),
            (self.count(|one| one.is_renamed.into()), "cluster", " renamed"),
        ]);
        let verdict = match (&*harms, &*gains) {
            ("", "") => "Nothing changed beyond noise.".into(),
            ("", _) => format!("Better: {gains}, and nothing worse."),
            (_, "") => format!("Worse: {harms}."),
            _ => format!("Worse: {harms}, against {gains}."),
        };
        if doubts.is_empty() { verdict } else { format!("{verdict} Also note {doubts}.") }
    }

    fn count(&self, of: impl Fn(&Comparison) -> usize) -> usize {
        self.comparisons.iter().map(of).sum()
    }

    fn problems(&self) -> impl Iterator<Item = &Problem> {
        let compared = self.comparisons.iter().flat_map(|comparison| &comparison.problems);
        compared.chain(self.added.iter().flat_map(|(_, problems)| problems))
    }
}

/// Lists the counts that are above zero, each with its noun and the words after it.
fn phrases(counts: &[(usize, &str, &str)]) -> String {
    let some = counts.iter().filter(|(count, ..)| *count > 0);
    listed(&Vec::from_iter(some.map(|(count, noun, rest)| counted(count, noun) + rest)))
}
