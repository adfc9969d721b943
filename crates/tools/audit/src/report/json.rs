//! An audit for programs.

use failsim_redis_config::{Note, Severity};
use failsim_report::{JSON_VERSION, Table};
use serde_json::{Value, json};

use super::{case_in_words, culprits_in_words, procedure_json, procedure_lines};
use crate::advice::Finding;
use crate::catalogue::{Case, Cluster, Cost, Effect, Harm, Row};
use crate::{Audit, Breach};

impl Audit {
    /// The whole audit. Outage and loss are those of the runs that recovered.
    pub fn json(&self) -> Value {
        let Audit { subject, plan, .. } = self;
        let assumed = subject.assumptions.describe(subject).into_iter();
        let assumed = assumed.map(|a| json!({ "what": a.what, "value": a.value, "flag": a.flag }));
        let stand_ins = subject.deployment.stand_ins().into_iter();
        let stand_ins =
            stand_ins.map(|message| Note { severity: Severity::Info, line: None, message });
        let notes = subject.deployment.notes.iter().cloned().chain(stand_ins);
        let breach = |Breach { fault, how }: &Breach| json!({ "fault": fault, "how": how });
        let mut steps = procedure_json(&plan.procedure);
        steps["faults_after"] =
            plan.rows[1].iter().map(|row| row_json(row, &plan.after.cluster)).collect();
        steps["left_out"] = plan.rejected.iter().map(|(summary, _)| summary.clone()).collect();
        json!({
            "format_version": JSON_VERSION,
            "master": subject.deployment.master,
            "seed": self.seed,
            "guesses": self.doubts.iter().map(|doubt| doubt.text.clone()).collect::<Value>(),
            "faults": self.rows.iter().map(|row| row_json(row, &subject.cluster)).collect::<Value>(),
            "findings": plan.findings.iter().map(finding).collect::<Value>(),
            "plan": steps,
            "assumptions": assumed.collect::<Value>(),
            "notes": notes.map(note).collect::<Value>(),
            "broken_limits": self.breaches.iter().map(breach).collect::<Value>(),
        })
    }

    /// A row of unrounded figures for each fault.
    pub fn figures(&self) -> Table {
        // New columns go last, so that each keeps its place.
        let (old, new) = Harm::ALL.split_at(7);
        let names = |harms: &[Harm]| harms.iter().map(|harm| harm.key()).collect::<Vec<_>>();
        let mut table = Table::new(
            [vec!["fault", "runs"], names(old), vec!["blocked_by"], names(new), vec!["worst_with"]]
                .concat(),
        );
        for row in &self.rows {
            let figures = |harms: &[Harm]| {
                harms
                    .iter()
                    .map(|&harm| {
                        row.figure(harm).map(|value| value.to_string()).unwrap_or_default()
                    })
                    .collect()
            };
            let name = vec![row.fault.name.into(), row.worst_run().1.all.runs.to_string()];
            let rule = row.worst(Harm::NeverRecovers).obstacle().unwrap_or_default().into();
            table.row(
                [
                    name,
                    figures(old),
                    vec![rule],
                    figures(new),
                    vec![culprits_in_words(row, &self.subject.cluster).unwrap_or_default()],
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
    Harm::ALL.into_iter().for_each(|harm| fault[harm.key()] = row.figure(harm).into());
    fault["worst_seed"] = cost.worst.seed.0.into();
    fault["worst_primary"] = (worst.primary + 1).into();
    fault["worst_with"] = culprits_in_words(row, cluster).into();
    fault["blocked_by"] = row.worst(Harm::NeverRecovers).obstacle().into();
    let case = |(case, cost): &(Case, Cost)| {
        let mut figures = json!({ "primary": case.primary + 1, "with": case_in_words(row, *case), "runs": cost.all.runs });
        Harm::ALL.into_iter().for_each(|harm| figures[harm.key()] = cost.figure(harm).into());
        figures
    };
    fault["cases"] = row.cases.iter().map(case).collect();
    fault
}

fn finding(Finding { proposal, procedure, alone, together }: &Finding) -> Value {
    let effects = |all: &[Effect]| {
        let effect = |e: &Effect| json!({ "fault": e.fault, "figure": e.harm.key(), "before": e.before, "after": e.after });
        all.iter().map(effect).collect::<Value>()
    };
    json!({
        "title": proposal.title,
        "change": (!procedure.steps.is_empty()).then_some(&proposal.summary),
        "evidence": proposal.evidence,
        "lines": procedure_lines(procedure),
        "gains": effects(&alone.gains),
        "prices": effects(&alone.prices),
        "gains_in_plan": effects(&together.gains),
        "prices_in_plan": effects(&together.prices),
    })
}

fn note(note: Note) -> Value {
    json!({ "is_warning": note.is_warning(), "fails_limits": note.severity == Severity::Unjudged, "text": note.to_string() })
}
