//! The part of an audit that tells of a year.

use failsim_availability::{LOSSES_FOR_GOOD, Year};
use failsim_report::{Page, listed};

use crate::audit::Audit;

impl Audit {
    pub(super) fn write_year(&self, page: &mut Page) {
        page.heading("Availability");
        self.year.write(page, self.limits.availability);
        let losses = self.rows.iter().filter(|row| LOSSES_FOR_GOOD.contains(&row.fault.name));
        let fatal = losses.filter(|row| row.has_unrecovered_run());
        let fatal: Vec<_> = fatal.map(|row| row.fault.name.to_owned()).collect();
        if !fatal.is_empty() {
            page.item(format!(
                "In these events the primary always comes back. If it does not, as in {}, writes \
                 may never resume, and the downtime leaves that out.",
                listed(&fatal)
            ));
        }
        page.item(
            "The default rates are guesses. Give your own, for each node, host or zone, with \
             --crashes-per-year and the like.",
        );
    }

    pub(super) fn write_year_after(&self, page: &mut Page) {
        let Some(after) = &self.year_after else { return };
        let years = [("now", &self.year), ("after the changes", after)];
        page.table(Year::side_by_side(&years, self.limits.availability));
        for doubt in after.doubts() {
            page.item(format!("After the changes: {doubt}"));
        }
    }
}
