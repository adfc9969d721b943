//! An audit for people and for programs.

mod html;
mod json;
mod page;
mod procedure;

pub use procedure::{procedure_json, procedure_lines, write_procedure};

use crate::catalogue::{Case, Cluster, Row, Strike};

/// Which cases give a row its figures, where they clearly differ.
fn culprits_in_words(row: &Row, cluster: &Cluster) -> Option<String> {
    match row.culprits(cluster.write_rate()).map(|case| case_in_words(row, case?)) {
        [Some(outage), Some(loss)] if outage != loss => {
            Some(format!("outage: {outage}; loss: {loss}"))
        }
        [outage, loss] => outage.or(loss),
    }
}

/// What sets one case of a row apart from the others, if there are others.
pub(crate) fn case_in_words(row: &Row, case: Case) -> Option<String> {
    let others = || row.cases.iter().map(|(other, _)| *other);
    let has_primaries = others().any(|other| other.primary != case.primary);
    let has_victims = others().any(|other| other.primary == case.primary && other != case);
    let victim = match row.fault.strike {
        Strike::LoseWatcher => format!("Sentinel {}", case.victim + 1),
        // The first primary has changed places with this one.
        _ => format!("node {}", if case.victim == case.primary { 1 } else { case.victim + 1 }),
    };
    let parts = [
        has_primaries.then(|| format!("node {} as primary", case.primary + 1)),
        has_victims.then(|| format!("{victim} lost")),
    ];
    parts.into_iter().flatten().reduce(|primary, victim| format!("{primary} and {victim}"))
}
