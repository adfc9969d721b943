//! What the log says of roles and starts. PostgreSQL writes to the output of its Patroni.

use std::collections::BTreeMap;

use failsim_core::{Id, Node, Time, View};
use failsim_drill::{Demotion, Log, Promotion, RoleChanges, Timings};
use failsim_elector_patroni::timings::START;

const PROMOTE_REQUEST: &str = "LOG:  received promote request";
const READY: &str = "LOG:  database system is ready to accept";
const WRITABLE: &str = "LOG:  database system is ready to accept connections";
const STANDBY: &str = "LOG:  entering standby mode";
const STARTING: &str = "LOG:  starting PostgreSQL";
/// With one of these Patroni decides to start PostgreSQL, and with the last it has launched it.
const DECISIONS: [&str; 2] = ["INFO: starting as a secondary", "INFO: starting primary after"];
const LAUNCHED: &str = "INFO: postmaster pid=";
const AWAITED: &str = "LOG:  parameter \"synchronous_standby_names\" ";

/// The node whose number begins `text`.
fn numbered(text: &str) -> Option<Node> {
    let number: usize = text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    number.checked_sub(1).map(Node::from_index)
}

/// The node, time and text of each line of a Patroni and its PostgreSQL.
fn lines(log: &Log) -> impl DoubleEndedIterator<Item = (Node, i64, &str)> {
    log.lines.iter().filter_map(|line| {
        Some((numbered(line.author.strip_prefix("watcher-")?)?, line.at, line.text.as_str()))
    })
}

pub(crate) fn role_changes(log: &Log) -> RoleChanges {
    let (mut changes, mut requests) = (RoleChanges::default(), BTreeMap::new());
    for (node, at, text) in lines(log) {
        if text.contains(PROMOTE_REQUEST) {
            requests.insert(node, at);
        } else if text.contains(STANDBY) {
            requests.remove(&node);
            changes.demotions.push(Demotion { node, at });
        } else if text.contains(WRITABLE)
            && let Some(began) = requests.remove(&node)
        {
            let epoch = changes.promotions.last().map_or(1, |last| last.view.epoch + 1);
            let view = View { epoch, primary: node };
            changes.promotions.push(Promotion { view, began, at, announced: Some(at) });
        }
    }
    changes
}

pub(crate) fn synchronous_standby(log: &Log, primary: Node) -> Option<Node> {
    let mut own = lines(log).filter(|&(node, ..)| node == primary);
    let (.., text) = own.rfind(|(.., text)| text.contains(AWAITED))?;
    numbered(text.split_once("node-")?.1)
}

/// A load lasts from the launch of PostgreSQL until it takes connections.
pub(crate) fn timings(log: &Log) -> Timings {
    let (mut timings, mut launches) = (Timings::default(), BTreeMap::new());
    for (node, at, text) in lines(log) {
        if text.contains(STARTING) {
            launches.insert(node, at);
        } else if text.contains(READY) {
            timings.loads.extend(launches.remove(&node).map(|began| began..at));
        }
    }
    timings
}

/// The launch of PostgreSQL takes a new Python process, so a busy machine shows there first.
pub(crate) fn longest_delay(log: &Log) -> Time {
    let (mut longest, mut decisions) = (Time::ZERO, BTreeMap::new());
    for (node, at, text) in lines(log).filter(|&(_, at, _)| at >= 0) {
        if DECISIONS.iter().any(|decision| text.contains(decision)) {
            decisions.insert(node, at);
        } else if text.contains(LAUNCHED)
            && let Some(decided) = decisions.remove(&node)
        {
            longest = longest.max(Time::micros(at - decided) - START);
        }
    }
    longest
}

#[cfg(test)]
mod tests {
    use failsim_drill::LogLine;

    use super::*;

    fn log(lines: &[(u8, &str)]) -> Log {
        let line = |(at, (watcher, text)): (i64, &(u8, &str))| LogLine {
            at,
            author: format!("watcher-{watcher}"),
            text: format!("[7] LOG:  {text}"),
        };
        Log { lines: (0..).zip(lines).map(line).collect() }
    }

    #[test]
    fn a_promotion_counts_once_writes_are_taken_and_a_restart_in_place_is_none() {
        let log = log(&[
            (1, "starting PostgreSQL 15"),
            (1, "database system is ready to accept connections"),
            (2, "starting PostgreSQL 15"),
            (2, "entering standby mode"),
            (2, "received promote request"),
            (2, "database system is ready to accept read-only connections"),
            (2, "database system is ready to accept connections"),
        ]);
        let view = View { epoch: 1, primary: Node(1) };
        let promotions = vec![Promotion { view, began: 4, at: 6, announced: Some(6) }];
        let demotions = vec![Demotion { node: Node(1), at: 3 }];
        assert_eq!(role_changes(&log), RoleChanges { promotions, demotions });
        assert_eq!(timings(&log).loads, [0..1, 2..5]);
    }

    #[test]
    fn a_slow_launch_is_a_delay_unless_it_is_of_the_warm_up() {
        let mut log = log(&[(2, DECISIONS[0]), (2, LAUNCHED), (1, DECISIONS[1]), (1, LAUNCHED)]);
        for (line, seconds) in log.lines.iter_mut().zip([-9, -1, 3, 5]) {
            line.at = Time::secs(seconds).as_micros();
        }
        assert_eq!(longest_delay(&log), Time::secs(2) - START);
    }

    #[test]
    fn the_synchronous_standby_is_the_first_of_the_latest_list() {
        let log = log(&[
            (1, r#"parameter "synchronous_standby_names" changed to ""node-2"""#),
            (1, r#"parameter "synchronous_standby_names" changed to "ANY 1 ("node-13","node-2")""#),
            (2, r#"parameter "synchronous_standby_names" changed to ""node-1"""#),
            (2, r#"parameter "synchronous_standby_names" removed from configuration file"#),
        ]);
        let standbys = [0, 1, 2].map(|primary| synchronous_standby(&log, Node(primary)));
        assert_eq!(standbys, [Some(Node(12)), None, None]);
    }
}
