//! The same faults before and after a change.

use failsim_report::{Page, Table};

use crate::cluster::Cluster;
use crate::cost::Measure;
use crate::effects::{Effect, is_leap};
use crate::fault::{Failure, NEW_STALL};
use crate::row::Row;

/// The differences between the rows that have the same fault. Each compares the worst cases.
pub fn effects_between(before: &[Row], after: &[Row], write_rate: f64) -> Vec<Effect> {
    effects_in(&Measure::ALL, before, after, write_rate)
}

/// The same, in these measures only.
pub fn effects_in(
    measures: &[Measure],
    before: &[Row],
    after: &[Row],
    write_rate: f64,
) -> Vec<Effect> {
    let of_fault = |before: &Row| {
        let after = after.iter().find(|row| row.fault.name == before.fault.name)?;
        let effect = |measure| {
            Effect::of(
                before.fault.name,
                measure,
                before.worst(measure),
                after.worst(measure),
                write_rate,
            )
        };
        let mut effects: Vec<_> = measures.iter().copied().filter_map(effect).collect();
        let has = |measure| effects.iter().any(|effect: &Effect| effect.measure == measure);
        // Leave out what another effect already tells. A failover is a harm only after a mere
        // stall.
        let is_stall = matches!(before.fault.failure, Failure::Stall(_));
        let implied = [
            (Measure::WorstOutage, has(Measure::Outage)),
            (Measure::Loss, has(Measure::Emptied)),
            (Measure::WorstLoss, has(Measure::Loss) || has(Measure::Emptied)),
            (Measure::NeedlessFailovers, is_stall && has(Measure::Failover)),
            (Measure::Failover, !is_stall),
        ];
        effects.retain(|effect| !implied.contains(&(effect.measure, true)));
        Some(effects)
    };
    before.iter().filter_map(of_fault).flatten().collect()
}

/// Whether a p99 leaps from one row to the other, though the runs as a whole do not clearly differ.
pub(crate) fn is_unclear_leap(before: &Row, after: &Row, write_rate: f64) -> bool {
    [Measure::WorstOutage, Measure::WorstLoss].into_iter().any(|measure| {
        let figures = before.figure(measure).zip(after.figure(measure));
        figures.is_some_and(|(a, b)| is_leap(measure, a.min(b), a.max(b), write_rate))
            && Effect::of("", measure, before.worst(measure), after.worst(measure), write_rate)
                .is_none()
    })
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
        let remark = [(now, "now"), (then, "after")]
            .into_iter()
            .filter(|(outcomes, _)| !outcomes.is_empty());
        let remark = remark
            .map(|(outcomes, when)| format!("{outcomes} of runs {when}"))
            .collect::<Vec<_>>()
            .join("; ");
        remarks.extend((!remark.is_empty()).then(|| format!("{}: {remark}.", before.fault.name)));
    }
    let added = after.iter().map(|row| &row.fault).filter(|fault| fault.name == NEW_STALL);
    let added: String = added
        .map(|fault| format!(" In {}, the {}.", fault.name, fault.describe(changed)))
        .collect();
    page.paragraph(format!(
        "{} keep the lengths that the present settings give them.{added}",
        if changed.has_store() { "All faults" } else { "The stalls and the partition" }
    ));
    page.table(table);
    remarks.into_iter().for_each(|remark| page.item(remark));
}
