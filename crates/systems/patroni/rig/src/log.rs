//! What the log says of roles and starts. PostgreSQL writes to the output of its Patroni.

use std::collections::BTreeMap;

use failsim_core::{Id, Node, Time, View};
use failsim_drill::{Demotion, Log, LogLine, Promotion, RoleChanges, Timings};
use failsim_elector_patroni::timings::{LAUNCH, START};

const PROMOTE_REQUEST: &str = "LOG:  received promote request";
const READY: &str = "LOG:  database system is ready to accept";
const WRITABLE: &str = "LOG:  database system is ready to accept connections";
const STANDBY: &str = "LOG:  entering standby mode";
const STARTING: &str = "LOG:  starting PostgreSQL";
/// With one of these Patroni decides to start PostgreSQL, and with the last it has launched it.
const DECISIONS: [&str; 2] = ["INFO: starting as ", "INFO: starting primary after"];
const LAUNCHED: &str = "INFO: postmaster pid=";
/// A new Patroni logs this just before it first calls the store.
const LOADED: &str = "INFO: Patroni global thread_pool_size";
const KEY_TAKEN: &str = "INFO: promoted self to leader by acquiring";
/// Patroni logs that beside the promotion, and within this.
const KEY_TAKEN_WITHIN: Time = Time::secs(2);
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
            // As in the model, a leader that has kept its key begins no epoch.
            let last = changes.promotions.last().map_or(View::default(), |last| last.view);
            let is_new = last.primary != node || has_taken_key(log, node, began);
            let view = View { epoch: last.epoch + u64::from(is_new), primary: node };
            changes.promotions.push(Promotion { view, began, at, announced: Some(at) });
        }
    }
    changes
}

fn has_taken_key(log: &Log, node: Node, promoted_at: i64) -> bool {
    lines(log).any(|(author, at, text)| {
        let is_near = (at - promoted_at).abs() < KEY_TAKEN_WITHIN.as_micros();
        author == node && is_near && text.contains(KEY_TAKEN)
    })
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

/// The launch of Patroni or PostgreSQL takes a new Python process, so a busy machine shows there first.
pub(crate) fn longest_delay(log: &Log) -> Time {
    let (mut longest, mut due) = (Time::ZERO, BTreeMap::new());
    for LogLine { at, author, text } in log.lines.iter().filter(|line| line.at > 0) {
        let (now, author) = (Time::micros(*at), author.as_str());
        if let Some(server) = text.strip_suffix(" is running") {
            due.insert((server, LOADED), now + LAUNCH);
        } else if DECISIONS.iter().any(|decision| text.contains(decision)) {
            due.insert((author, LAUNCHED), now + START);
        } else if let Some(step) = [LOADED, LAUNCHED].into_iter().find(|it| text.contains(it)) {
            longest = longest.max(now - due.remove(&(author, step)).unwrap_or(now));
        }
    }
    longest
}

#[cfg(test)]
mod tests {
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
    fn a_former_primary_begins_an_epoch_only_with_a_new_key() {
        let epoch = |reason| {
            let log = log(&[(1, "received promote request"), (1, WRITABLE), (1, reason)]);
            role_changes(&log).promotions[0].view.epoch
        };
        let kept = "INFO: promoted self to leader because I had the session lock";
        assert_eq!([epoch(kept), epoch(KEY_TAKEN)], [0, 1]);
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
    fn so_is_a_slow_launch_of_patroni() {
        let mut log = log(&[(1, LOADED)]);
        log.lines[0].at = Time::secs(4).as_micros();
        let (at, text) = (Time::secs(1).as_micros(), "watcher-1 is running".into());
        log.lines.insert(0, LogLine { at, author: "drill".into(), text });
        assert_eq!(longest_delay(&log), Time::secs(3) - LAUNCH);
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
