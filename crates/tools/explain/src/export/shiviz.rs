//! A log for ShiViz.

use std::io::{self, Write};

use failsim_report::printable;

use crate::story::Story;

/// ShiViz takes a file's first line for its pattern, and the second for what separates runs.
const HEADER: &str = "(?<event>.*)\\n(?<host>\\S*) (?<clock>{.*})\n\n";

impl Story {
    /// The events in ShiViz's default pattern.
    ///
    /// ShiViz wants each host's count to rise by one at a time, so the vectors here count only the
    /// events that are shown. Their order stays the same.
    ///
    /// # Errors
    /// If `out` cannot be written.
    pub fn write_shiviz(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(HEADER.as_bytes())?;
        // A host ends at a space. No name has a plus sign, and none needs escaping in JSON.
        let hosts: Vec<_> = self.lanes.names.iter().map(|name| name.replace(' ', "+")).collect();
        let mut shown = vec![Vec::new(); hosts.len()];
        for entry in self.entries() {
            shown[entry.lane].push(entry.counts[entry.lane]);
            let counts = shown
                .iter()
                .zip(&entry.counts)
                .map(|(own, known)| own.partition_point(|n| n <= known));
            let counts = hosts.iter().zip(counts).filter(|&(_, count)| count > 0);
            let clock: Vec<_> = counts.map(|(host, count)| format!("\"{host}\":{count}")).collect();
            // With braces, the text of an event could pass for a host and its clock.
            let words = printable(&entry.words).replace('{', "(").replace('}', ")");
            writeln!(out, "{}: {words}", self.lanes.instant(entry.at))?;
            writeln!(out, "{} {{{}}}", hosts[entry.lane], clock.join(","))?;
        }
        Ok(())
    }
}
