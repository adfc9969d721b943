//! An audit for programs.

use failsim_redis::{Note, Severity};
use failsim_report::{JSON_VERSION, Table};
use serde_json::{Value, json};

use crate::effects::{Effect, Harm};
use crate::faults::{Cost, Fault};
use crate::{Audit, Finding, Limits};

impl Audit {
    /// The whole audit. Outage and loss are those of the runs that recovered.
    pub fn json(&self, limits: &Limits) -> Value {
        let assumed = self
            .assumed
            .iter()
            .map(|a| json!({ "what": a.what, "value": a.value, "flag": a.flag }));
        let breaches = self.breaches(limits).into_iter();
        json!({
            "format_version": JSON_VERSION,
            "master": self.subject.deployment.master,
            "seed": self.seeds.first,
            "faults": self.faults.iter().map(fault).collect::<Value>(),
            "findings": self.findings.iter().map(finding).collect::<Value>(),
            "assumptions": assumed.collect::<Value>(),
            "notes": self.subject.deployment.notes.iter().map(note).collect::<Value>(),
            "broken_limits": breaches.map(|(fault, how)| json!({ "fault": fault, "how": how })).collect::<Value>(),
        })
    }

    /// A row of unrounded figures for each fault.
    pub fn figures(&self) -> Table {
        let names = ["fault", "runs"].into_iter().chain(Harm::ALL.map(Harm::key));
        let mut table = Table::new(names.chain(["blocked_by"]));
        for (fault, cost) in &self.faults {
            let figures = Harm::ALL
                .map(|harm| harm.of(cost).map(|value| value.to_string()).unwrap_or_default());
            let cells = [fault.name.into(), cost.runs.to_string()].into_iter().chain(figures);
            table.row(cells.chain([cost.obstacle.clone().unwrap_or_default()]));
        }
        table
    }
}

fn fault((fault, cost): &(Fault, Cost)) -> Value {
    let mut fault =
        json!({ "name": fault.name, "description": fault.description, "runs": cost.runs });
    Harm::ALL.into_iter().for_each(|harm| fault[harm.key()] = harm.of(cost).into());
    fault["worst_seed"] = cost.worst.seed.0.into();
    fault["blocked_by"] = cost.obstacle.clone().into();
    fault
}

fn finding(Finding { proposal, gains, prices }: &Finding) -> Value {
    let effect = |e: &Effect| json!({ "fault": e.fault.name, "figure": e.harm.key(), "before": e.before, "after": e.after });
    json!({
        "title": proposal.title,
        "evidence": proposal.evidence,
        "lines": proposal.lines,
        "gains": gains.iter().map(effect).collect::<Value>(),
        "prices": prices.iter().map(effect).collect::<Value>(),
    })
}

fn note(note: &Note) -> Value {
    json!({ "is_warning": note.severity == Severity::Warning, "text": note.to_string() })
}
