//! A search's result as a web page.

use failsim_report::{Figure, Mark, Point, Ruler, Sheet, duration, rounded};

use crate::Tuning;
use crate::hazards::YearlyCost;
use crate::report::brief;

fn in_words(cost: &YearlyCost) -> String {
    let [outage, failovers, lost] = cost.means();
    let (outage, failovers, lost) = (duration(outage * 1000.0), rounded(failovers), rounded(lost));
    format!("{outage} of outage, {failovers} false failovers and {lost} lost writes")
}

impl Tuning {
    /// Its page under a conclusion, and the Pareto front from two sides.
    pub fn sheet(&self) -> Sheet {
        let document = &self.request.document;
        // An imported scenario is described by a fault that plays no part here.
        let description: String = document
            .get("description")
            .filter(|_| self.request.deployment.is_none())
            .unwrap_or_default();
        let mut sheet = Sheet::new("tune", self.request.name(), &description, self.page());
        sheet.conclusion.extend(self.advice.as_ref().map(|advice| {
            let verdict = if advice.meets_limits {
                "Recommended"
            } else {
                "No setting meets the limits. The nearest"
            };
            let changes = if advice.choice == 0 {
                "no change".into()
            } else {
                brief(&self.tried[advice.choice].0)
            };
            format!(
                "{verdict}: {changes}. An average year then has {}.",
                in_words(&advice.confirmed)
            )
        }));
        sheet.conclusion.push(format!(
            "With the present settings, an average year has {}.",
            in_words(&self.tried[0].1)
        ));
        sheet.conclusion.push(format!(
            "{} of the {} settings tried are on the Pareto front, and the present one is {}among them.",
            self.front.len(),
            self.tried.len(),
            if self.front.contains(&0) { "" } else { "not " },
        ));
        sheet.figures =
            vec![self.front_against(1, "false failovers"), self.front_against(2, "lost writes")];
        sheet
    }

    fn front_against(&self, cost: usize, name: &str) -> Figure {
        let point = |index: usize| {
            let (candidate, YearlyCost(costs)) = &self.tried[index];
            let (mark, label) = match &self.advice {
                Some(advice) if advice.choice == index => {
                    (Mark::Chosen, if advice.meets_limits { "recommended" } else { "nearest" })
                }
                _ if index == 0 => (Mark::Present, "present"),
                _ if self.front.contains(&index) => (Mark::Plain, ""),
                _ => (Mark::Faint, ""),
            };
            let detail = if index == 0 { "the present settings".into() } else { brief(candidate) };
            Point {
                label: label.into(),
                detail,
                at: [costs[0], costs[cost]],
                mark,
                is_joined: false,
            }
        };
        let rulers = [
            Ruler::new("outage a year", |seconds| duration(seconds * 1000.0)),
            Ruler::new(&format!("{name} a year"), rounded),
        ];
        let caption = "Dots are on the front of all three costs, with their 95% intervals. Rings are beaten by some dot. Point at one for its settings.";
        let points: Vec<_> = (0..self.tried.len()).map(point).collect();
        Figure::scatter(
            &format!("The Pareto front: outage against {name}"),
            caption,
            &rulers,
            &points,
        )
    }
}
