//! An audit as a web page.

use failsim_report::{Figure, Page, Range, Ruler, Sheet, duration, rounded, share};
use failsim_study::Statistics;

use crate::faults::Cost;
use crate::page::figures;
use crate::{Audit, Limits};

impl Audit {
    /// Its `page` under a conclusion, and the spread of each fault's outage and loss.
    pub fn sheet(&self, limits: &Limits, page: Page) -> Sheet {
        let mut sheet = Sheet::new("audit", self.subject.name(), "", page);
        let broken = self.breaches(limits).into_iter();
        sheet
            .conclusion
            .extend(broken.map(|(fault, how)| format!("A limit is broken by {fault}: {how}.")));
        let worst = self.worst_fault(limits);
        let usual = self.faults.iter().take(1).filter(|(usual, _)| usual.name != worst.0.name);
        for (opening, (fault, cost)) in
            usual.map(|fault| ("A plain crash", fault)).chain([("The worst fault", worst)])
        {
            let [outage, _, lost, _] = figures(cost);
            let harm = match (outage.as_str(), lost.as_str()) {
                ("never", _) => "is never recovered from".into(),
                (_, "all") => "loses all data".into(),
                _ if cost.never_recovered > 0 => {
                    format!(
                        "is never recovered from in {} of runs",
                        share(cost.never_recovered, cost.runs)
                    )
                }
                _ if cost.emptied > 0 => {
                    format!("loses all data in {} of runs", share(cost.emptied, cost.runs))
                }
                _ => {
                    format!("costs {outage} of outage and {lost} acknowledged writes at the median")
                }
            };
            sheet
                .conclusion
                .push(format!("{opening} ({}: {}) {harm}.", fault.name, fault.description));
        }
        sheet.conclusion.extend(
            self.findings.first().map(|first| format!("First finding: {}", first.proposal.title)),
        );
        sheet.figures = vec![
            self.spread("Outage under each fault", duration, |cost| (cost.outage, 0)),
            self.spread("Acknowledged writes lost", rounded, |cost| {
                (cost.lost_writes.filter(|_| cost.emptied < cost.runs), 2)
            }),
        ];
        sheet
    }

    /// `pick` gives the statistics, and the place of their median among a fault's `figures`.
    fn spread(
        &self,
        title: &str,
        show: fn(f64) -> String,
        pick: fn(&Cost) -> (Option<Statistics>, usize),
    ) -> Figure {
        let rows = self.faults.iter().map(|(fault, cost)| {
            let (all, median) = pick(cost);
            let range = all.map(|all| Range {
                whisker: [all.least, all.worst],
                core: Some(all.quartiles),
                centre: all.median,
            });
            (fault.name.into(), range, figures(cost)[median].clone())
        });
        let caption = "The dot and the figure are the median. The box holds half of the runs that recovered, and the line all of them.";
        Figure::ranges(title, caption, &Ruler::new(title, show), &rows.collect::<Vec<_>>())
    }
}
