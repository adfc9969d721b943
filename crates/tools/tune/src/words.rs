//! The cost of a year as people read it.

use failsim_availability::span;
use failsim_report::rounded;
use failsim_study::Interval;

use crate::cost::{DOWNTIME, YearlyCost};

/// Writes a figure with its unit.
type Show = fn(f64) -> String;

/// The name of each figure, and how it is written.
pub(crate) const FIGURES: [(&str, Show); 3] =
    [("downtime", span), ("needless failovers", rounded), ("lost writes", rounded)];

/// A value of one of the figures with its name, as in "5 min of downtime".
pub(crate) fn amount(figure: usize, value: f64) -> String {
    let (name, show) = FIGURES[figure];
    format!("{} {}{name}", show(value), if figure == DOWNTIME { "of " } else { "" })
}

impl YearlyCost {
    /// In seconds, unless it has no bound.
    pub(crate) fn downtime(&self) -> Option<f64> {
        (self.endless == 0.0).then_some(self.figures[DOWNTIME].value)
    }

    /// Each figure with its error, or else how often it has no bound.
    pub(crate) fn cells(&self) -> [String; 3] {
        [0, 1, 2].map(|figure| match self.boundless()[figure] {
            0.0 => with_error(self.figures[figure], FIGURES[figure].1),
            times => format!("{}, {} times", ["endless", "", "all"][figure], rounded(times)),
        })
    }

    /// The same without errors, as parts of a sentence.
    pub(crate) fn phrases(&self) -> [String; 3] {
        let boundless = ["outages that never end", "", "losses of all data"];
        [0, 1, 2].map(|figure| match self.boundless()[figure] {
            0.0 => amount(figure, self.figures[figure].value),
            times => format!("{} {}", rounded(times), boundless[figure]),
        })
    }
}

fn with_error(figure: Interval, show: Show) -> String {
    match figure {
        Interval { value: 0.0, high: 0.0, .. } => "none seen".into(),
        // Runs that are too few, or that happen to agree, say nothing of the error.
        Interval { value, high, .. } if high == value || high.is_infinite() => show(value),
        Interval { value: 0.0, high, .. } => format!("<{}", show(high)),
        Interval { value, high, .. } => format!("{} ± {}", show(value), show(high - value)),
    }
}
