//! An audit for programs.

use failsim_catalogue::{
    Case, Cluster, Cost, Effect, Measure, Row, procedure_json, procedure_lines,
};
use failsim_core::Id;
use failsim_report::{JSON_VERSION, Table};
use failsim_system::{Note, Severity};
use serde_json::{Value, json};

use crate::advice::Finding;
use crate::audit::Audit;
use crate::gate::BrokenLimit;
use crate::libraries::{LibraryAdvice, LibraryCost};

impl Audit {
    /// The whole audit. Outage and loss are those of the runs that recovered.
    pub fn json(&self) -> Value {
        let Audit { model, plan, .. } = self;
        let assumed = model.assumed().into_iter();
        let assumed = assumed.map(|a| json!({ "what": a.what, "value": a.value, "source": a.basis.to_string(), "flag": a.flag }));
        let name_key = model.cluster.system.info().name_flag.map_or("name", |flag| flag.name);
        let breach =
            |BrokenLimit { fault, how, .. }: &BrokenLimit| json!({ "fault": fault, "how": how });
        let mut steps = procedure_json(&plan.procedure);
        steps["faults_after"] =
            plan.rows[1].iter().map(|row| row_json(row, &plan.after.cluster)).collect();
        let target = self.limits.availability;
        steps["year_after"] = self.year_after.as_ref().map(|year| year.json(target)).into();
        steps["left_out"] = plan.rejected.iter().map(|(summary, _)| summary.clone()).collect();
        json!({
            "format_version": JSON_VERSION,
            name_key: model.deployment.name(),
            "seed": self.seed,
            "guesses": self.guesses.iter().map(|guess| guess.text.clone()).collect::<Value>(),
            "faults": self.rows.iter().map(|row| row_json(row, &model.cluster)).collect::<Value>(),
            "year": self.year.json(target),
            "findings": plan.findings.iter().map(finding).collect::<Value>(),
            "libraries": self.libraries.iter().map(|cost| library(cost, &model.cluster)).collect::<Value>(),
            "plan": steps,
            "assumptions": assumed.collect::<Value>(),
            "notes": model.deployment.notes().into_iter().map(note).collect::<Value>(),
            "broken_limits": self.breaches.iter().map(breach).collect::<Value>(),
        })
    }

    /// A row of unrounded figures for each fault.
    pub fn figures(&self) -> Table {
        // New columns go last, so that each keeps its place.
        let (old, new) = Measure::ALL.split_at(7);
        let names =
            |measures: &[Measure]| measures.iter().map(|measure| measure.key()).collect::<Vec<_>>();
        let mut table = Table::new(
            [
                vec!["fault", "runs"],
                names(old),
                vec!["blocked_by"],
                names(new),
                vec!["worst_with", "stuck_share"],
            ]
            .concat(),
        );
        for row in &self.rows {
            let figures = |measures: &[Measure]| {
                measures
                    .iter()
                    .map(|&measure| {
                        row.figure(measure).map(|value| value.to_string()).unwrap_or_default()
                    })
                    .collect()
            };
            let name = vec![row.fault.name.into(), row.worst_run().1.all.runs.to_string()];
            let rule = row.worst(Measure::NeverRecovers).obstacle().unwrap_or_default().into();
            table.row(
                [
                    name,
                    figures(old),
                    vec![rule],
                    figures(new),
                    vec![row.describe_worst_cases(&self.model.cluster).unwrap_or_default()],
                    vec![row.unfinished_share().to_string()],
                ]
                .concat(),
            );
        }
        table
    }
}

fn row_json(row: &Row, cluster: &Cluster) -> Value {
    let (worst, cost) = row.worst_run();
    let mut fault = json!({
        "name": row.fault.name,
        "description": row.fault.describe(cluster),
        "runs": cost.all.runs,
    });
    Measure::ALL.into_iter().for_each(|measure| fault[measure.key()] = row.figure(measure).into());
    fault["worst_seed"] = cost.worst.seed.0.into();
    fault["worst_primary"] = (worst.primary.index() + 1).into();
    fault["worst_with"] = row.describe_worst_cases(cluster).into();
    fault["blocked_by"] = row.worst(Measure::NeverRecovers).obstacle().into();
    fault["stuck_share"] = row.unfinished_share().into();
    let case = |(case, cost): &(Case, Cost)| {
        let mut figures = json!({
            "primary": case.primary.index() + 1,
            "with": row.describe_case(*case, cluster),
            "runs": cost.all.runs,
        });
        Measure::ALL
            .into_iter()
            .for_each(|measure| figures[measure.key()] = cost.figure(measure).into());
        figures
    };
    fault["cases"] = row.cases.iter().map(case).collect();
    fault
}

fn finding(Finding { remedy, procedure, alone, together }: &Finding) -> Value {
    json!({
        "title": remedy.title,
        "change": (!procedure.steps.is_empty()).then_some(&remedy.summary),
        "evidence": remedy.evidence,
        "lines": procedure_lines(procedure),
        "gains": effects(&alone.gains),
        "prices": effects(&alone.prices),
        "gains_in_plan": effects(&together.gains),
        "prices_in_plan": effects(&together.prices),
    })
}

fn library(
    LibraryCost { library, rows, advice, uncured }: &LibraryCost,
    cluster: &Cluster,
) -> Value {
    let finding = |LibraryAdvice { cure, gains, prices }: &LibraryAdvice| {
        json!({
            "option": cure.option,
            "is_tried": cure.is_tried,
            "gains": effects(gains),
            "prices": effects(prices),
        })
    };
    let with_mean = |row: &Row| {
        let mut fault = row_json(row, cluster);
        fault[Measure::MeanLoss.key()] = row.figure(Measure::MeanLoss).into();
        fault
    };
    json!({
        "name": library.name,
        "release": library.release,
        "is_measured": library.is_measured,
        "assumption": library.assumption,
        "faults": rows.iter().map(with_mean).collect::<Value>(),
        "finding": advice.as_ref().map(finding),
        "uncured": effects(uncured),
    })
}

fn effects(all: &[Effect]) -> Value {
    let effect = |e: &Effect| json!({ "fault": e.fault, "figure": e.measure.key(), "before": e.before, "after": e.after });
    all.iter().map(effect).collect()
}

fn note(note: Note) -> Value {
    json!({
        "is_warning": note.is_warning(),
        "fails_limits": note.severity == Severity::Unjudged,
        "text": note.to_string(),
    })
}
