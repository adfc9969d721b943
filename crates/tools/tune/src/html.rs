//! A search's result as a web page.

use failsim_report::{ChartAxis, Figure, HtmlPage, Mark, Point, duration, rounded};

use crate::cost::YearlyCost;
use crate::tuning::Tuning;

fn in_words(cost: &YearlyCost) -> String {
    let [outage, failovers, lost] = cost.figures.map(|figure| figure.value);
    let outage = match cost.endless {
        0.0 => format!("{} of downtime", duration(outage * 1000.0)),
        times => format!("{} outages that never end", rounded(times)),
    };
    let lost = match cost.wipes.value {
        0.0 => format!("{} lost writes", rounded(lost)),
        times => format!("{} losses of all data", rounded(times)),
    };
    format!("{outage}, {} false failovers and {lost}", rounded(failovers))
}

impl Tuning {
    /// Its page under a conclusion, and the Pareto front from two sides.
    pub fn html_page(&self) -> HtmlPage {
        // An imported scenario is described by a fault that plays no part here.
        let description = match self.search.files {
            Some(_) => "",
            None => &self.search.cluster.scenario().description,
        };
        let mut html = HtmlPage::new("tune", self.search.name(), description, self.page());
        html.conclusion.extend(self.advice.as_ref().map(|advice| {
            let verdict = self.verdict(advice);
            let changes = if advice.choice == 0 {
                "no change".into()
            } else {
                self.tried[advice.choice].0.brief()
            };
            format!(
                "{verdict}: {changes}. An average year then has {}.",
                in_words(&advice.confirmed)
            )
        }));
        html.conclusion.push(format!(
            "With the present settings, an average year has {}.",
            in_words(self.advice.as_ref().map_or(&self.tried[0].1, |advice| &advice.present))
        ));
        html.conclusion.push(format!(
            "{} of the {} settings tried are on the Pareto front, and the present one is {}among \
             them.",
            self.front.len(),
            self.tried.len(),
            if self.front.contains(&0) { "" } else { "not " },
        ));
        html.figures.extend(self.front_against(1, "false failovers"));
        html.figures.extend(self.front_against(2, "lost writes"));
        html
    }

    fn front_against(&self, cost: usize, name: &str) -> Option<Figure> {
        let point = |index: usize| {
            let (candidate, YearlyCost { figures: costs, .. }) = &self.tried[index];
            let (mark, label) = match &self.advice {
                Some(advice) if advice.choice == index => {
                    (Mark::Chosen, if self.meets_limits() { "recommended" } else { "nearest" })
                }
                _ if index == 0 => (Mark::Present, "present"),
                _ if self.front.contains(&index) => (Mark::Plain, ""),
                _ => (Mark::Faint, ""),
            };
            let detail = if index == 0 { "the present settings".into() } else { candidate.brief() };
            Point {
                label: label.into(),
                detail,
                at: [costs[0], costs[cost]],
                mark,
                is_joined: false,
            }
        };
        let axes = [
            ChartAxis::new("downtime a year", |seconds| duration(seconds * 1000.0)),
            ChartAxis::new(&format!("{name} a year"), rounded),
        ];
        let caption = "Dots are on the front of all three costs, with their 95% intervals. Rings \
                       are beaten by some dot. Point at one for its settings. A setting that may \
                       never recover, or may lose all data, has no point.";
        let is_bounded = |&index: &usize| {
            [0, cost].map(|cost| self.tried[index].1.boundless()[cost]) == [0.0; 2]
                && self.tried[index].0.dead_end.is_none()
        };
        let points: Vec<_> = (0..self.tried.len()).filter(is_bounded).map(point).collect();
        let title = format!("The Pareto front: downtime against {name}");
        (!points.is_empty()).then(|| Figure::scatter(&title, caption, &axes, &points))
    }
}
