//! One fault's cost in all its cases, and the worst of them in words.

use failsim_core::{Id, Node, Process};
use failsim_report::{duration, percent, rounded, share};
use failsim_system::Role;

use crate::cluster::Cluster;
use crate::cost::{Cost, Measure};
use crate::effects::Effect;
use crate::fault::{Failure, Fault};
use crate::fault_scenario::Case;

/// What a fault costs in each way in which it can happen.
#[derive(Clone)]
pub struct Row {
    /// The fault.
    pub fault: Fault,
    /// Never empty.
    pub cases: Vec<(Case, Cost)>,
}

impl Row {
    /// Whether some run never recovered.
    pub fn has_unrecovered_run(&self) -> bool {
        self.worst(Measure::NeverRecovers).all.never_recovered > 0
    }

    /// The largest share of a case's runs in which the fault waited in vain for a node to be ready.
    pub fn unfinished_share(&self) -> f64 {
        let share = |(_, cost): &(Case, Cost)| cost.unfinished as f64 / cost.all.runs as f64;
        self.cases.iter().map(share).fold(0.0, f64::max)
    }

    /// Whether no run recovered with this node as the primary, whoever else was lost.
    pub fn is_fatal_with(&self, primary: Node) -> bool {
        let mut cases = self.cases.iter().filter(|(case, _)| case.primary == primary);
        cases.all(|(_, cost)| cost.all.never_recovered == cost.all.runs)
    }

    /// Whether some case fails to recover that always does in the `other` row, or fails clearly
    /// more often.
    pub fn recovers_less_than(&self, other: &Row) -> bool {
        self.cases.iter().filter(|(_, cost)| cost.all.never_recovered > 0).any(|(case, cost)| {
            // Processes that are alike in the other row have one case there.
            let same = other.cases.iter().find(|(known, _)| known == case);
            let before = same.map_or(other.worst(Measure::NeverRecovers), |(_, cost)| cost);
            before.all.never_recovered == 0
                || Effect::of("", Measure::NeverRecovers, before, cost, 0.0)
                    .is_some_and(|effect| !effect.is_gain())
        })
    }

    /// The cost of the case that has most of a measure. No figure at all is the most.
    pub fn worst(&self, measure: Measure) -> &Cost {
        &self.worst_case(measure).1
    }

    fn worst_case(&self, measure: Measure) -> &(Case, Cost) {
        let size = |(_, cost): &&(Case, Cost)| cost.figure(measure).unwrap_or(f64::INFINITY);
        self.cases
            .iter()
            .rev()
            .max_by(|a, b| size(a).total_cmp(&size(b)))
            .expect("a fault has a case")
    }

    /// The worst value of a measure among its cases.
    pub fn figure(&self, measure: Measure) -> Option<f64> {
        self.worst(measure).figure(measure)
    }

    /// The case with the worst run.
    pub fn worst_run(&self) -> &(Case, Cost) {
        self.cases.iter().rev().max_by_key(|(_, cost)| cost.worst).expect("a fault has a case")
    }

    /// The case that is worst in outage, and the one that is worst in loss, where the cases clearly
    /// differ in that.
    pub fn worst_cases(&self, write_rate: f64) -> [Option<Case>; 2] {
        let differs = |&measure: &Measure| {
            let is_clear = |(_, cost): &(Case, Cost)| {
                Effect::of("", measure, self.worst(measure), cost, write_rate).is_some()
            };
            self.cases.iter().any(is_clear)
        };
        let outage = [Measure::NeverRecovers, Measure::Outage, Measure::WorstOutage];
        let loss = [Measure::Emptied, Measure::Loss, Measure::WorstLoss];
        [outage, loss].map(|measures| {
            measures.into_iter().find(differs).map(|measure| self.worst_case(measure).0)
        })
    }

    /// Outage and loss at the median and p99. Runs that never recover or lose all rank last.
    pub fn figures(&self) -> [String; 4] {
        [Measure::Outage, Measure::WorstOutage, Measure::Loss, Measure::WorstLoss]
            .map(|measure| self.cell(measure))
    }

    /// A measure of outage or of lost writes, as a table shows it.
    pub fn cell(&self, measure: Measure) -> String {
        let figure = self.figure(measure);
        // What a fault has cost before it got stuck says little.
        let is_median = matches!(measure, Measure::Outage | Measure::Loss);
        if figure.is_some() && self.unfinished_share() > if is_median { 0.5 } else { 0.01 } {
            return "stuck".into();
        }
        if matches!(measure, Measure::Outage | Measure::WorstOutage) {
            return figure.map_or("never".into(), duration);
        }
        let is_emptied = self.worst(Measure::Emptied).all.emptied > 0;
        figure.map_or(if is_emptied { "all" } else { "-" }.into(), rounded)
    }

    /// The share of runs that fail over, with the number of failovers where one sets off others.
    pub fn failovers(&self) -> String {
        // Beside an outage that never ends, the share of another case would mislead.
        let is_endless = self.figure(Measure::Outage).is_none();
        let all = &self.worst(if is_endless { Measure::Outage } else { Measure::Failover }).all;
        let chain = self.failover_chain().map(|mean| format!(" +{mean:.1}"));
        share(all.failed_over, all.runs) + &chain.unwrap_or_default()
    }

    /// The mean number of needless failovers, if one tends to set off others.
    pub fn failover_chain(&self) -> Option<f64> {
        self.figure(Measure::NeedlessFailovers).filter(|&mean| mean >= 1.5)
    }

    /// What sets one case apart from the others, if there are others.
    pub fn describe_case(&self, case: Case, cluster: &Cluster) -> Option<String> {
        let others = || self.cases.iter().map(|(other, _)| *other);
        let has_primaries = others().any(|other| other.primary != case.primary);
        let has_victims = others().any(|other| other.primary == case.primary && other != case);
        let layout = cluster.with_primary(case.primary).scenario.layout();
        let is_zone = self.fault.victim_role() == Role::Zone;
        let victim = match case.victim {
            victim if is_zone => format!("zone {}", layout.zone(victim).unwrap_or_default()),
            Process::Watcher(watcher) => {
                format!("{} {}", cluster.system.info().words.watcher, watcher.index() + 1)
            }
            // The first primary has changed places with this one.
            Process::Node(node) if node == case.primary => "node 1".into(),
            Process::Node(node) => format!("node {}", node.index() + 1),
            other => layout.name(other),
        };
        let is_cut = matches!(self.fault.failure, Failure::ZoneCutOff(_));
        let fate = if is_cut { "cut off" } else { "lost" };
        let parts = [
            has_primaries.then(|| format!("node {} as primary", case.primary.index() + 1)),
            (has_victims || is_zone).then(|| format!("{victim} {fate}")),
        ];
        parts.into_iter().flatten().reduce(|primary, victim| format!("{primary} and {victim}"))
    }

    /// Which cases give it its figures, where they clearly differ.
    pub fn describe_worst_cases(&self, cluster: &Cluster) -> Option<String> {
        match self.worst_cases(cluster.write_rate()).map(|case| self.describe_case(case?, cluster))
        {
            [Some(outage), Some(loss)] if outage != loss => {
                Some(format!("outage: {outage}; loss: {loss}"))
            }
            [outage, loss] => outage.or(loss),
        }
    }

    /// The shares of runs that never recover, that lose all data and in which the fault gets stuck,
    /// unless those are all or none.
    pub fn rare_outcomes(&self) -> Vec<String> {
        let remark = |(measure, what)| {
            let cost = self.worst(measure);
            let count = cost.count(measure).filter(|count| (1..cost.all.runs).contains(count))?;
            Some(format!("{what} in {}", share(count, cost.all.runs)))
        };
        let grave = [(Measure::NeverRecovers, "never"), (Measure::Emptied, "all lost")];
        let stuck = Some(self.unfinished_share()).filter(|&share| share > 0.0 && share < 1.0);
        let stuck = stuck.map(|share| format!("stuck in {}", percent(share)));
        grave.into_iter().filter_map(remark).chain(stuck).collect()
    }
}
