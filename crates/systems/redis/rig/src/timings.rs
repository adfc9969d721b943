//! How long nodes took to load, save and copy their data, as their logs tell it.

use std::collections::BTreeMap;
use std::ops::Range;

use failsim_drill::{Log, LogLine, Timings};

const COPY_ARRIVED: &str = " sync: Loading DB in memory";

pub(crate) fn read(log: &Log) -> Timings {
    let after_restart = spans(log, " Server initialized", " DB loaded from ");
    let after_copy = spans(log, COPY_ARRIVED, " sync: Finished with success");
    Timings {
        loads: [after_restart, after_copy].concat(),
        saves: spans(log, " Saving the final RDB snapshot", " DB saved on disk"),
        copies: spans(log, " Full resync from ", COPY_ARRIVED),
        ..Timings::default()
    }
}

/// From each line that has `start` to the same server's next that has `end`.
fn spans(log: &Log, start: &str, end: &str) -> Vec<Range<i64>> {
    let (mut open, mut spans) = (BTreeMap::new(), Vec::new());
    for LogLine { at, author, text } in &log.lines {
        if text.contains(start) {
            open.insert(author, *at);
        } else if text.contains(end) {
            spans.extend(open.remove(author).map(|began| began..*at));
        } else if text.contains(" is starting ") {
            // What a server was doing when it was killed never ends.
            open.remove(author);
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_that_was_finished_is_timed() {
        let lines = [
            (1, "node-1", "# Server initialized"),
            (2, "node-2", "* Full resync from master: 8d1f:0"),
            (3, "node-1", "* Saving the final RDB snapshot before exiting."),
            (4, "node-1", "# oO0OoO0OoO0Oo Redis is starting oO0OoO0OoO0Oo"),
            (5, "node-1", "# Server initialized"),
            (6, "node-2", "* MASTER <-> REPLICA sync: Loading DB in memory"),
            (7, "node-1", "* DB loaded from disk: 0.002 seconds"),
            (8, "node-1", "* DB saved on disk"),
            (9, "node-2", "* MASTER <-> REPLICA sync: Finished with success"),
        ];
        let line = |(at, author, text): (i64, &str, &str)| LogLine {
            at,
            author: author.into(),
            text: format!("627:M 01 Jan 2027 07:55:56.061 {text}"),
        };
        let Timings { loads, saves, copies, .. } = read(&Log { lines: lines.map(line).into() });
        assert_eq!((loads, saves), (vec![5..7, 6..9], vec![]));
        assert_eq!((copies.len(), &copies[0]), (1, &(2..6)));
    }
}
