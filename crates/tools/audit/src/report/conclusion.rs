//! What an audit comes to: the verdict, the worst fault, and its cure.

use failsim_catalogue::{LINES_HEADING, Measure, Row, STEPS_HEADING};
use failsim_report::{listed, share};

use crate::advice::Finding;
use crate::audit::Audit;

/// The heading under which all broken limits stand.
pub(super) const BROKEN_HEADING: &str = "Limits broken";

impl Audit {
    /// The most important sentence comes first.
    pub(super) fn conclusion(&self) -> Vec<String> {
        let unjudged = self.model.unjudged().into_iter().take(1).map(|why| {
            let why = why.trim_end_matches('.');
            format!("The figures may not hold for the files as they stand: {why}.")
        });
        let (worst, usual) = (self.worst_fault(), &self.rows[0]);
        let cost = |opening, row: &Row| {
            let description = row.fault.describe(&self.model.cluster);
            format!("{opening} ({}: {description}) {}.", row.fault.name, harm(row))
        };
        let mut sentences = Vec::from_iter(self.verdict().into_iter().chain(unjudged));
        sentences.push(cost("The worst fault", worst));
        sentences.extend(
            [self.cause(worst), self.cure(worst), self.plan_summary()].into_iter().flatten(),
        );
        sentences.extend(self.guesses.iter().map(|guess| guess.text.clone()));
        sentences
            .extend((usual.fault.name != worst.fault.name).then(|| cost("A plain crash", usual)));
        let after = self
            .year_after
            .as_ref()
            .map(|year| format!(" After the plan, it is {}.", year.brief()));
        sentences.push(format!(
            "At the assumed rates, availability is {}.{}",
            self.year.brief(),
            after.unwrap_or_default()
        ));
        sentences.extend(self.year.doubts());
        sentences
    }

    fn verdict(&self) -> Option<String> {
        let faults = |is_certain| {
            let some = self.breaches.iter().filter(|breach| breach.is_certain == is_certain);
            let mut faults = Vec::from_iter(some.filter_map(|one| one.fault).map(String::from));
            faults.dedup();
            (!faults.is_empty()).then(|| listed(&faults))
        };
        let see = format!("See \"{BROKEN_HEADING}\".");
        let verdict = match (faults(true), faults(false)) {
            (Some(broken), _) => format!("The limits are not met for {broken}. {see}"),
            (None, Some(open)) => format!("The limits cannot be said to hold for {open}. {see}"),
            _ if self.breaches.is_empty() => "The limits hold.".into(),
            _ => format!("The limits cannot be judged. {see}"),
        };
        self.limits.are_set().then_some(verdict)
    }

    /// Why writes may never resume after a fault.
    fn cause(&self, row: &Row) -> Option<String> {
        let rule = row.worst(Measure::NeverRecovers).obstacle()?;
        let hosts = match self.model.cluster.is_on_one_host() {
            true => {
                " All nodes are taken to share one host; \"Assumptions\" has the flags for hosts."
            }
            false => "",
        };
        Some(format!("The cause: {rule}.{hosts}"))
    }

    /// The changes that were measured to help with a fault, and what it costs after the plan.
    fn cure(&self, row: &Row) -> Option<String> {
        let name = row.fault.name;
        let after = self.plan.rows[1].iter().find(|after| after.fault.name == name)?;
        let gravest = |finding: &Finding| {
            let gains = finding.together.gains.iter().chain(&finding.alone.gains);
            gains.filter(|gain| gain.fault == name).map(|gain| gain.measure).max()
        };
        let Some(most) = self.steps().filter_map(gravest).max() else {
            return self.is_alarming(row).then(|| "No change in the plan cures it.".into());
        };
        let cures = self.steps().filter(|&finding| gravest(finding) == Some(most));
        let cures = Vec::from_iter(cures.map(|finding| finding.remedy.summary.clone()));
        Some(format!("What helps: {}. After the whole plan, it {}.", listed(&cures), harm(after)))
    }

    fn plan_summary(&self) -> Option<String> {
        let changes = Vec::from_iter(self.steps().map(|finding| finding.remedy.summary.as_str()));
        let lines = match self.plan.procedure.edits[..] {
            [] => String::new(),
            _ => format!(" and \"{LINES_HEADING}\""),
        };
        (!changes.is_empty())
            .then(|| format!("The plan: {}. See \"{STEPS_HEADING}\"{lines}.", changes.join("; ")))
    }

    /// The findings for which the plan has steps.
    fn steps(&self) -> impl Iterator<Item = &Finding> {
        self.plan.findings.iter().filter(|finding| !finding.procedure.steps.is_empty())
    }

    /// Whether a fault breaks a limit, or has a grave outcome.
    pub(super) fn is_alarming(&self, row: &Row) -> bool {
        self.breaches.iter().any(|breach| breach.fault == Some(row.fault.name))
            || row.unfinished_share() > 0.0
            || [Measure::NeverRecovers, Measure::Emptied]
                .into_iter()
                .any(|grave| how_often(row, grave).is_some())
    }
}

/// How often a fault has a grave outcome, to follow the words for it: nothing if it always has.
pub(super) fn how_often(row: &Row, grave: Measure) -> Option<String> {
    let cost = row.worst(grave);
    match cost.count(grave)? {
        0 => None,
        all if all == cost.all.runs => Some(String::new()),
        some => Some(format!(" in {} of runs", share(some, cost.all.runs))),
    }
}

fn harm(row: &Row) -> String {
    let grave =
        [(Measure::NeverRecovers, "stops writes for good"), (Measure::Emptied, "loses all data")];
    let grave = grave.map(|(grave, what)| Some(format!("{what}{}", how_often(row, grave)?)));
    let stuck = row.unfinished_share();
    let grave = grave.into_iter().chain([(stuck > 0.5).then(|| "gets stuck on a replica".into())]);
    let grave = Vec::from_iter(grave.flatten());
    match row.figures() {
        _ if !grave.is_empty() => listed(&grave),
        [outage, _, lost, worst] if lost == "0" && worst != "0" && stuck == 0.0 => {
            format!("costs {outage} of outage at the median, and {worst} lost writes at the p99")
        }
        [outage, _, lost, _] => {
            format!("costs {outage} of outage and {lost} lost writes at the median")
        }
    }
}
