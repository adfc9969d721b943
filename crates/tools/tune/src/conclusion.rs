//! What a search comes to.

use failsim_availability::Target;
use failsim_catalogue::STEPS_HEADING;
use failsim_report::listed;

use crate::advice::Advice;
use crate::cost::DOWNTIME;
use crate::tuning::Tuning;
use crate::words::amount;

impl Tuning {
    /// The most important sentence comes first.
    pub(crate) fn conclusion(&self) -> Vec<String> {
        let year = |index: usize| listed(&self.cost(index).phrases());
        let present = format!("With the present settings, an average year has {}.", year(0));
        let Some(advice @ Advice { choice, caveats, .. }) = &self.advice else {
            let standing = match self.front.contains(&0) {
                true => "No other setting that was tried is better in every way.",
                false => "Other settings beat them. See \"The best settings\".",
            };
            let hint = "For a recommendation, give --availability, --max-outage, \
                        --max-false-failovers or --max-lost-writes.";
            return vec![present, standing.into(), hint.into()];
        };
        let changes = if *choice == 0 { "no change".into() } else { self.tried[*choice].0.brief() };
        let mut sentences =
            vec![format!("{}: {changes}.", self.verdict(advice)), self.describe_limits()];
        sentences.extend(
            (*choice != 0)
                .then(|| format!("After the change, an average year has {}.", year(*choice))),
        );
        sentences.push(present);
        sentences.extend(caveats.iter().cloned());
        let has_steps = *choice != 0 && self.steps(*choice).procedure.is_some();
        sentences
            .extend(has_steps.then(|| format!("To make the change, see \"{STEPS_HEADING}\".")));
        sentences
    }

    fn describe_limits(&self) -> String {
        let limits = &self.search.limits;
        let each = limits.each().into_iter().enumerate().filter_map(|(figure, limit)| {
            let is_stricter =
                |target: &Target| limits.max_outage.is_none_or(|most| target.budget() <= most);
            let target = limits.availability.filter(|_| figure == DOWNTIME).filter(is_stricter);
            let target = target.map(|target| format!(" (for {target})")).unwrap_or_default();
            Some(amount(figure, limit?) + &target)
        });
        format!("The limits allow {} a year.", listed(&Vec::from_iter(each)))
    }

    fn verdict(&self, advice: &Advice) -> &'static str {
        match advice.choice {
            _ if self.search.limits.is_open(&advice.confirmed) => "Too close to call. The nearest",
            _ if !self.search.limits.are_met_by(&advice.confirmed) => {
                "No setting meets the limits. The nearest"
            }
            _ if !advice.caveats.is_empty() => {
                "The limits cannot be said to hold. By the figures alone, the best is"
            }
            0 => "The limits are met already",
            _ => "Recommended",
        }
    }
}
