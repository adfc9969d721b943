//! A search's result as a web page.

use failsim_report::{ChartAxis, Figure, HtmlPage, Mark, Point, rounded};

use crate::cost::DOWNTIME;
use crate::tuning::Tuning;
use crate::words::FIGURES;

impl Tuning {
    /// Its page, with the Pareto front from two sides.
    pub fn html_page(&self) -> HtmlPage {
        // An imported scenario is described by a fault that plays no part here.
        let description = match self.search.files {
            Some(_) => "",
            None => &self.search.cluster.scenario().description,
        };
        let mut html = HtmlPage::new("tune", self.search.name(), description, self.page());
        html.figures.extend([1, 2].into_iter().filter_map(|cost| self.front_against(cost)));
        html
    }

    fn front_against(&self, cost: usize) -> Option<Figure> {
        let name = FIGURES[cost].0;
        let point = |index: usize| {
            let (candidate, costs) = (&self.tried[index].0, self.cost(index).figures);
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
                at: [costs[DOWNTIME].map(|seconds| seconds * 1000.0), costs[cost]],
                mark,
                series: None,
            }
        };
        let axes = [
            ChartAxis::time("downtime a year"),
            ChartAxis::new(&format!("{name} a year"), rounded),
        ];
        let caption = "Dots are on the front of all three costs, with their 95% intervals. Rings \
                       are beaten by some dot. Tap one, or choose it from the list, for its settings. A setting that may \
                       never recover, or may lose all data, has no point.";
        let is_bounded = |&index: &usize| {
            [0, cost].map(|cost| self.cost(index).boundless()[cost]) == [0.0; 2]
                && self.tried[index].0.dead_end.is_none()
        };
        let points: Vec<_> = (0..self.tried.len()).filter(is_bounded).map(point).collect();
        let title = format!("The Pareto front: downtime against {name}");
        (!points.is_empty()).then(|| Figure::scatter(&title, caption, &axes, &points))
    }
}
