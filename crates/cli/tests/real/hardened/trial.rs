//! What real servers make of a deployment.

use std::net::SocketAddr;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use super::deployment::{Config, Deployment, MASTER_NAME};
use crate::lab::{Lab, Login, Process, wait_until};

/// The replicas get this long to show up before the Sentinels first ask for them.
const HEAD_START: Duration = Duration::from_secs(1);
/// Covers a first sync, which waits 5 s, and the Sentinels' second round of `INFO`, after 10 s.
const SETTLING: Duration = Duration::from_secs(13);
/// Several times as long as it takes to notice a dead primary.
const FIRST_ATTEMPT: Duration = Duration::from_secs(12);
/// Attempts are about 9 s apart, so this allows for three more.
const RETRIES: Duration = Duration::from_secs(28);
/// If just one Sentinel can promote, this is long enough for it to win an election almost surely.
const EVERY_LEADER: Duration = Duration::from_secs(120);
const REPLAYS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    FailsOver,
    StaysDown,
    /// Some process exits at once.
    WillNotStart,
    /// The Sentinels replace the primary while it is alive.
    FailsOverUnprovoked,
}

/// Returns the evidence too.
pub(super) fn play(deployment: &Deployment, folder: &Path) -> (Outcome, String) {
    for _ in 0..REPLAYS {
        let lab = Lab::new();
        let mut trial = Trial::start(&lab, deployment, folder);
        let outcome = trial.judge();
        // A Sentinel that was starved of processor time says nothing about its config.
        if !trial.sentinels.iter().any(|sentinel| sentinel.has_logged("+tilt")) {
            return (outcome, format!("--- the marker\n{}\n{}", trial.marker, lab.logs()));
        }
    }
    panic!("Sentinels went into TILT {REPLAYS} times: the machine is too busy");
}

struct Trial {
    nodes: Vec<Member>,
    sentinels: Vec<Member>,
    /// What became of the write before the kill.
    marker: String,
}

impl Trial {
    fn start(lab: &Lab, deployment: &Deployment, folder: &Path) -> Trial {
        let start = |config: &Config| Member {
            process: lab.start(config.host, &folder.join(config.name())),
            login: config.operator_login(),
        };
        let nodes = deployment.nodes.iter().map(start).collect();
        sleep(HEAD_START);
        let sentinels = deployment.sentinels.iter().map(start).collect();
        Trial { nodes, sentinels, marker: "not written".into() }
    }

    fn judge(&mut self) -> Outcome {
        if self.nodes.iter_mut().chain(&mut self.sentinels).any(|one| one.process.has_exited()) {
            return Outcome::WillNotStart;
        }
        sleep(SETTLING);
        if self.successor().is_some() {
            return Outcome::FailsOverUnprovoked;
        }
        if self.nodes[0].ask(&["SET", "marker", "1"]).is_some() {
            self.marker = "acknowledged".into();
        }
        sleep(Duration::from_millis(200));
        self.nodes[0].process.kill();

        self.await_successor();
        let Some(successor) = self.successor() else { return Outcome::StaysDown };
        let is_kept = successor.ask(&["GET", "marker"]).as_deref() == Some("1");
        self.marker +=
            if is_kept { ", and on the new primary" } else { ", not on the new primary" };
        Outcome::FailsOver
    }

    /// Waits for as long as the Sentinels' logs give reason to hope.
    fn await_successor(&self) {
        let is_done = || self.successor().is_some();
        let count = |event| self.sentinels.iter().filter(|one| one.has_logged(event)).count();
        // Any Sentinel that holds the primary to be down will stand for election sooner or later.
        let (candidates, leaders) = (|| count("+odown"), || count("+elected-leader"));
        if wait_until(FIRST_ATTEMPT, is_done) || candidates() == 0 {
            return;
        }
        if wait_until(RETRIES, is_done) || leaders() == 0 {
            return;
        }
        // Sentinels may differ in what they can do, so each gets a turn, and time to finish it.
        if wait_until(EVERY_LEADER, || is_done() || leaders() == candidates()) {
            let _ = wait_until(FIRST_ATTEMPT / 2, is_done);
        }
    }

    /// A former replica that is a primary now, and that some Sentinel names. A loopback address
    /// names no node, since an application could not use it.
    fn successor(&self) -> Option<&Member> {
        let question = ["SENTINEL", "get-master-addr-by-name", MASTER_NAME];
        let answer = |sentinel: &Member| sentinel.ask(&question)?.replace('\n', ":").parse().ok();
        let named: Vec<SocketAddr> = self.sentinels.iter().filter_map(answer).collect();
        self.nodes[1..].iter().find(|node| {
            named.contains(&node.process.address())
                && node.ask(&["ROLE"]).is_some_and(|role| role.starts_with("master"))
        })
    }
}

struct Member {
    process: Process,
    login: Option<Login>,
}

impl Member {
    fn ask(&self, words: &[&str]) -> Option<String> {
        let reply = self.process.run(self.login.as_ref(), words);
        // A test that is locked out would take any deployment for one that stays down.
        let code = reply.as_ref().err().and_then(|error| error.code());
        assert!(!matches!(code, Some("NOAUTH" | "WRONGPASS" | "NOPERM")), "{words:?}: {reply:?}");
        reply.ok()
    }

    fn has_logged(&self, event: &str) -> bool {
        self.process.log().contains(event)
    }
}
