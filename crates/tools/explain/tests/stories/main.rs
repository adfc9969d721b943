//! Runs of the built-in scenarios, as they are told.

mod blame;
mod exports;
mod stamps;
mod store;
mod telling;

use failsim as _;
use failsim_core::Scenario;
use failsim_explain::{Detail, Focus, Story};

fn scenario(name: &str, settings: &[(&str, &str)]) -> Scenario {
    let mut document = failsim_scenarios::find(name).unwrap().document();
    settings.iter().for_each(|(key, value)| document.set(key, value, key).unwrap());
    Scenario::new(&document).unwrap()
}

fn story(name: &str, settings: &[(&str, &str)], detail: Detail) -> Story {
    Story::new(&scenario(name, settings), 1, Focus { detail, ..Focus::default() }).unwrap()
}

/// A short run with lost and doubled messages, a pause, a restart and a clock that is behind.
fn stormy(elector: &str) -> Scenario {
    let faults = "[{ kind = 'crash', target = 'primary', at = '1s', lasts = '3s' }, { kind = 'pause', target = 'watcher-2', at = '1s', lasts = '400ms' }]";
    scenario(
        "crash",
        &[
            ("elector", elector),
            ("duration", "5s"),
            ("detector.down_after", "1s"),
            ("network.loss", "0.05"),
            ("network.duplication", "0.05"),
            ("clocks", "[{ host = 'host-2', behind = '300ms' }]"),
            ("clients.0.name", "web shop"),
            ("faults", faults),
        ],
    )
}

const ELECTORS: [&str; 5] = ["majority", "sentinel", "paxos", "raft", "bully"];
