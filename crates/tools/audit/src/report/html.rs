//! An audit as a web page.

use failsim_catalogue::{Measure, Row};
use failsim_report::{ChartAxis, Figure, HtmlPage, Page, Range, duration, rounded, share};

use crate::audit::Audit;

impl Audit {
    /// Its `page` under a conclusion, and the spread of each fault's outage and loss.
    pub fn html_page(&self, page: Page) -> HtmlPage {
        let mut html = HtmlPage::new("audit", self.model.deployment.title(), "", page);
        html.conclusion
            .extend(self.breaches.iter().map(|breach| format!("A limit is broken: {breach}.")));
        html.conclusion.extend(self.guesses.iter().map(|guess| guess.text.clone()));
        let worst = self.worst().0;
        let usual = self.rows.iter().take(1).filter(|usual| usual.fault.name != worst.fault.name);
        for (opening, row) in
            usual.map(|row| ("A plain crash", row)).chain([("The worst fault", worst)])
        {
            let description = row.fault.describe(&self.model.cluster);
            html.conclusion.push(format!(
                "{opening} ({}: {description}) {}.",
                row.fault.name,
                harm_in_words(row)
            ));
        }
        html.conclusion
            .push(format!("At the assumed rates, availability is {}.", self.year.brief()));
        html.conclusion.extend(self.year.doubts());
        let first = self.plan.findings.first();
        html.conclusion.extend(first.map(|first| format!("First finding: {}", first.remedy.title)));
        html.figures = vec![
            self.spread("Outage under each fault", duration, Measure::Outage),
            self.spread("Acknowledged writes lost", rounded, Measure::Loss),
        ];
        html
    }

    fn spread(&self, title: &str, show: fn(f64) -> String, measure: Measure) -> Figure {
        let rows = self.rows.iter().map(|row| {
            let (cost, [outage, _, lost, _]) = (row.worst(measure), row.figures());
            let has_figures = measure == Measure::Outage || cost.all.emptied < cost.all.runs;
            let range = cost.statistics(measure).filter(|_| has_figures).map(|all| Range {
                whisker: [all.least, all.worst],
                core: Some(all.quartiles),
                centre: all.median,
            });
            (row.fault.name.into(), range, if measure == Measure::Outage { outage } else { lost })
        });
        let caption = "The dot and the figure are the median. The box holds half of the runs \
                       that recovered, and the line all of them.";
        Figure::ranges(title, caption, &ChartAxis::new(title, show), &rows.collect::<Vec<_>>())
    }
}

fn harm_in_words(row: &Row) -> String {
    for (measure, what) in
        [(Measure::NeverRecovers, "is never recovered from"), (Measure::Emptied, "loses all data")]
    {
        let cost = row.worst(measure);
        match cost.count(measure).unwrap_or_default() {
            0 => {}
            all if all == cost.all.runs => return what.into(),
            some => return format!("{what} in {} of runs", share(some, cost.all.runs)),
        }
    }
    let [outage, _, lost, _] = row.figures();
    format!("costs {outage} of outage and {lost} acknowledged writes at the median")
}
