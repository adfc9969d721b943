//! A diff as a web page.

use failsim_report::{ChartAxis, Figure, HtmlPage, Page, Range, RangeRow, listed, rounded};

use crate::comparison::Comparison;
use crate::diff::Diff;
use crate::figure::Unit;

impl Diff {
    /// Its [page](Self::page), under pictures of how far the outages and losses have moved.
    pub fn html_page(&self) -> HtmlPage {
        let names = Vec::from_iter(self.comparisons.iter().map(|one| one.name.clone()));
        let mut page = Page::default();
        page.heading(self.conclusion());
        page.paragraph("The old and the new side met the very same faults and seeds.");
        self.write_details(&mut page);
        let mut html = HtmlPage::new("diff", &listed(&names), "", page);
        for comparison in &self.comparisons {
            html.figures.extend(picture(
                comparison,
                "Outage",
                Unit::Outage,
                &ChartAxis::time("outage"),
            ));
            html.figures.extend(picture(
                comparison,
                "Writes",
                Unit::Writes,
                &ChartAxis::new("writes", rounded),
            ));
        }
        html
    }
}

fn picture(of: &Comparison, what: &str, unit: Unit, axis: &ChartAxis) -> Option<Figure> {
    let changes = of.findings.changes.iter().filter(|change| change.figure.unit == unit);
    let rows = changes.map(|change| {
        let [old, new] = [change.shift.before, change.shift.after].map(|value| unit.scale(value));
        let range = Range { whisker: [old.min(new), old.max(new)], core: None, centre: new };
        RangeRow {
            label: change.title.clone(),
            meaning: change.name(),
            range: Some(range),
            beyond: None,
            value: change.values().join(" to "),
        }
    });
    let (rows, title) = (Vec::from_iter(rows), format!("{what} ({})", of.name));
    let caption = "Each line runs from the old figure to the new one, which has the dot.";
    (!rows.is_empty()).then(|| Figure::ranges(&title, caption, axis, &rows))
}
