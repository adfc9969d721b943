//! Plays one run of a document, and judges it.

use failsim_core::{Document, Event, Outcome, Registration, Scenario, ScenarioError};

use crate::panics::{Panic, catch_panic};
use crate::property::{Breach, Property};
use crate::record::{Depth, Record, record};

/// A document that has been checked.
pub(crate) struct Prepared {
    pub(crate) document: Document,
    /// A strategy can panic as it is made.
    pub(crate) scenario: Result<Scenario, Panic>,
}

pub(crate) struct Played {
    pub(crate) breach: Option<Breach>,
    /// None if it panicked.
    pub(crate) outcome: Option<Outcome>,
    pub(crate) record: Record,
}

impl Prepared {
    pub(crate) fn new(
        document: Document,
        given: &[&'static Registration],
    ) -> Result<Prepared, ScenarioError> {
        let scenario = match catch_panic(|| Scenario::with(&document, given)) {
            Ok(checked) => Ok(checked?),
            Err(panic) => Err(panic),
        };
        Ok(Prepared { document, scenario })
    }

    /// A panic is a breach, whatever the `properties`.
    pub(crate) fn play(&self, seed: u64, properties: &[Property], depth: Depth) -> Played {
        let panicked =
            |panic: &Panic, record| Played { breach: Some(panic.into()), outcome: None, record };
        let scenario = match &self.scenario {
            Ok(scenario) => scenario,
            Err(panic) => return panicked(panic, Record::default()),
        };
        match record(scenario, seed, depth, properties.iter().any(|p| p.is_invariant())) {
            (Ok(outcome), record) => {
                let judge =
                    |property: &Property| property.breach(scenario, &outcome, &record.journal);
                Played { breach: properties.iter().find_map(judge), outcome: Some(outcome), record }
            }
            (Err(panic), record) => panicked(&panic, record),
        }
    }
}

impl Played {
    /// An operator's order tests no elector, so someone must have won as well.
    pub(crate) fn has_failed_over(&self) -> bool {
        self.outcome.as_ref().is_some_and(|o| o.real_failovers + o.false_failovers > 0)
            && self.record.journal.iter().any(|(_, event)| matches!(event, Event::Won { .. }))
    }

    pub(crate) fn undone_writes(&self) -> u64 {
        let totals = self.outcome.as_ref().and_then(|outcome| outcome.write_totals);
        totals.unwrap_or_default().reconciled.undone
    }
}
