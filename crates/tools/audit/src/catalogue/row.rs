//! One fault's cost in all its cases, and the worst of them in words.

use failsim_report::{Page, Table, duration, rounded, share};

use super::cluster::{Case, Cluster};
use super::cost::{Cost, Harm};
use super::effects::Effect;
use super::faults::{FAULT_NAMES, Fault};

/// What a fault costs in each way in which it can strike.
#[derive(Clone)]
pub struct Row {
    /// The fault.
    pub fault: Fault,
    pub(crate) cases: Vec<(Case, Cost)>,
}

impl Row {
    /// Whether some run never recovered.
    pub fn has_dead_end(&self) -> bool {
        self.worst(Harm::NeverRecovers).all.never_recovered > 0
    }

    /// Whether no run recovered with this node as the primary, whoever else was lost.
    pub fn is_fatal_with(&self, primary: usize) -> bool {
        let mut cases = self.cases.iter().filter(|(case, _)| case.primary == primary);
        cases.all(|(_, cost)| cost.all.never_recovered == cost.all.runs)
    }

    /// Whether some case fails to recover that always does in the `other` row, or fails clearly more often.
    pub fn recovers_less_than(&self, other: &Row) -> bool {
        self.cases.iter().filter(|(_, cost)| cost.all.never_recovered > 0).any(|(case, cost)| {
            // Processes that are alike in the other row have one case there.
            let same = other.cases.iter().find(|(known, _)| known == case);
            let before = same.map_or(other.worst(Harm::NeverRecovers), |(_, cost)| cost);
            before.all.never_recovered == 0
                || Effect::of("", Harm::NeverRecovers, before, cost, 0.0)
                    .is_some_and(|effect| !effect.is_gain())
        })
    }

    /// The cost of the case that has most of a harm. No figure at all is the most.
    pub(crate) fn worst(&self, harm: Harm) -> &Cost {
        &self.worst_case(harm).1
    }

    fn worst_case(&self, harm: Harm) -> &(Case, Cost) {
        let size = |(_, cost): &&(Case, Cost)| cost.figure(harm).unwrap_or(f64::INFINITY);
        self.cases
            .iter()
            .rev()
            .max_by(|a, b| size(a).total_cmp(&size(b)))
            .expect("a fault has a case")
    }

    pub(crate) fn figure(&self, harm: Harm) -> Option<f64> {
        self.worst(harm).figure(harm)
    }

    /// The case with the worst run.
    pub(crate) fn worst_run(&self) -> &(Case, Cost) {
        self.cases.iter().rev().max_by_key(|(_, cost)| cost.worst).expect("a fault has a case")
    }

    /// The case that is worst in outage, and the one that is worst in loss, where the cases clearly
    /// differ in that.
    pub(crate) fn culprits(&self, write_rate: f64) -> [Option<Case>; 2] {
        let differs = |&harm: &Harm| {
            let is_clear = |(_, cost): &(Case, Cost)| {
                Effect::of("", harm, self.worst(harm), cost, write_rate).is_some()
            };
            self.cases.iter().any(is_clear)
        };
        let outage = [Harm::NeverRecovers, Harm::Outage, Harm::WorstOutage];
        let loss = [Harm::Emptied, Harm::Loss, Harm::WorstLoss];
        [outage, loss]
            .map(|harms| harms.into_iter().find(differs).map(|harm| self.worst_case(harm).0))
    }

    /// Outage and loss at the median and p99. Runs that never recover or lose all rank last.
    pub(crate) fn figures(&self) -> [String; 4] {
        let outage = |harm| self.figure(harm).map_or("never".into(), duration);
        let is_emptied = self.worst(Harm::Emptied).all.emptied > 0;
        let lost =
            |harm| self.figure(harm).map_or(if is_emptied { "all" } else { "-" }.into(), rounded);
        [outage(Harm::Outage), outage(Harm::WorstOutage), lost(Harm::Loss), lost(Harm::WorstLoss)]
    }

    /// The share of runs that fail over, with the number of failovers where one sets off others.
    pub(crate) fn failovers(&self) -> String {
        let all = &self.worst(Harm::Failover).all;
        let chain = self.figure(Harm::NeedlessFailovers).filter(|&mean| mean >= 1.5);
        share(all.failed_over, all.runs)
            + &chain.map(|mean| format!(" +{mean:.1}")).unwrap_or_default()
    }

    /// The shares of runs that never recover and that lose all data, unless those are all or none.
    pub(crate) fn rare_outcomes(&self) -> Vec<String> {
        let told = |(harm, what)| {
            let cost = self.worst(harm);
            let count = cost.count(harm).filter(|count| (1..cost.all.runs).contains(count))?;
            Some(format!("{what} in {}", share(count, cost.all.runs)))
        };
        [(Harm::NeverRecovers, "never"), (Harm::Emptied, "all lost")]
            .into_iter()
            .filter_map(told)
            .collect()
    }
}

/// Adds the rows of the same faults before and after a change, side by side.
pub fn write_before_and_after(page: &mut Page, [before, after]: &[Vec<Row>; 2], changed: &Cluster) {
    let mut table = Table::new([
        "fault",
        "outage now",
        "after",
        "p99 now",
        "after",
        "lost now",
        "after",
        "p99 now",
        "after",
    ]);
    let mut remarks = Vec::new();
    for (before, after) in before.iter().zip(after) {
        let figures = before.figures().into_iter().zip(after.figures()).flat_map(<[_; 2]>::from);
        table.row([before.fault.name.to_owned()].into_iter().chain(figures));
        let [now, then] = [before, after].map(|row| row.rare_outcomes().join(" and "));
        let told = [(now, "now"), (then, "after")]
            .into_iter()
            .filter(|(outcomes, _)| !outcomes.is_empty());
        let told = told
            .map(|(outcomes, when)| format!("{outcomes} of runs {when}"))
            .collect::<Vec<_>>()
            .join("; ");
        remarks.extend((!told.is_empty()).then(|| format!("{}: {told}.", before.fault.name)));
    }
    let added =
        after.iter().map(|row| &row.fault).filter(|fault| !FAULT_NAMES.contains(&fault.name));
    let added: String = added
        .map(|fault| format!(" In {}, the {}.", fault.name, fault.describe(changed)))
        .collect();
    page.paragraph(format!(
        "The stalls and the partition keep the lengths that the present settings give them.{added}"
    ));
    page.table(table);
    remarks.into_iter().for_each(|remark| page.item(remark));
}
