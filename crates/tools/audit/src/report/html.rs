//! An audit as a web page.

use failsim_catalogue::{Measure, Row};
use failsim_report::{ChartAxis, Figure, HtmlPage, Page, Range, RangeRow, rounded};

use super::conclusion::how_often;
use crate::audit::Audit;

impl Audit {
    /// Its `page`, with the spread of each fault's outage and loss.
    pub fn html_page(&self, page: Page) -> HtmlPage {
        let mut html = HtmlPage::new("audit", self.model.deployment.title(), "", page);
        let (outage, loss) = ("Outage under each fault", "Acknowledged writes lost");
        html.figures = vec![
            self.spread(
                outage,
                &ChartAxis::time(outage),
                Measure::Outage,
                (Measure::NeverRecovers, "never ends"),
            ),
            self.spread(
                loss,
                &ChartAxis::new(loss, rounded),
                Measure::Loss,
                (Measure::Emptied, "all data"),
            ),
        ];
        html
    }

    /// Runs with the `grave` outcome have no figure, and get an arrow with its words.
    fn spread(
        &self,
        title: &str,
        axis: &ChartAxis,
        measure: Measure,
        (grave, words): (Measure, &str),
    ) -> Figure {
        let row = |row: &Row| {
            let (cost, often) = (row.worst(measure), how_often(row, grave));
            let never = how_often(row, Measure::NeverRecovers).filter(String::is_empty);
            let has_figures = often.as_ref().is_none_or(|often| !often.is_empty());
            let range = cost.statistics(measure).filter(|_| has_figures).map(|all| Range {
                whisker: [all.least, all.worst],
                core: Some(all.quartiles),
                centre: all.median,
            });
            RangeRow {
                label: row.fault.name.into(),
                meaning: row.fault.describe(&self.model.cluster),
                range,
                beyond: (often.map(|often| format!("{words}{often}")))
                    .or(never.map(|_| "not known, since it never recovers".into())),
                value: row.cell(measure),
            }
        };
        let caption = "The dot and the figure are the median. The box holds half of the runs \
                       that recovered, and the line all of them.";
        Figure::ranges(title, caption, axis, &Vec::from_iter(self.rows.iter().map(row)))
    }
}
