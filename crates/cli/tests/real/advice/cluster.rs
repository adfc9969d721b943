//! The running servers of a case, and the files that they are deployed from.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use redis::RedisResult;

use super::case::{Kind, MASTER_NAME, Placement};
use crate::lab::{Application, HOSTS, Lab, Login, Process, wait_until};

/// Several rounds of every timer that a wait can depend on.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Cluster<'a> {
    pub(super) lab: &'a Lab,
    /// Holds the files that the servers are deployed from, and do not rewrite.
    pub(super) folder: &'a Path,
    /// The first primary comes first.
    pub(super) servers: Vec<Server>,
}

pub(super) struct Server {
    pub(super) placement: Placement,
    pub(super) process: Process,
    pub(super) is_running: bool,
    /// How long its service manager waits before a restart, if it has been told.
    pub(super) restart_delay: Option<Duration>,
    login: Option<Login>,
}

impl<'a> Cluster<'a> {
    pub(super) fn start(lab: &'a Lab, folder: &'a Path, placements: &[Placement]) -> Cluster<'a> {
        let mut cluster = Cluster { lab, folder, servers: Vec::new() };
        for placement in placements {
            let server = cluster.add(placement.clone());
            // A file that all nodes share cannot say which are replicas.
            if server > 0 && placement.file == placements[0].file {
                cluster.servers[server].run(&["REPLICAOF", "192.0.2.1", "6379"]).unwrap();
            }
        }
        cluster
    }

    /// Starts a server, and returns its index.
    pub(super) fn add(&mut self, placement: Placement) -> usize {
        let config = self.folder.join(&placement.file);
        let mut process = self.lab.start(placement.host, &config);
        assert!(!process.has_exited(), "{} does not start", placement.file);
        let login = login(&config);
        self.servers.push(Server {
            placement,
            process,
            is_running: true,
            restart_delay: None,
            login,
        });
        self.servers.len() - 1
    }

    /// Gives each node its edited flags and its delay, and restarts those that are replicas now.
    pub(super) fn deploy_flags(&mut self, delay: Option<Duration>) {
        let primary = self.primary().expect("a primary");
        for (index, node) in self.servers.iter_mut().enumerate() {
            if node.placement.kind == Kind::Node {
                fs::copy(self.folder.join(&node.placement.file), node.process.config()).unwrap();
                node.restart_delay = delay;
                if index != primary {
                    node.process.stop();
                    node.process.start();
                }
            }
        }
        let primary = self.servers[primary].process.address();
        let source = format!("master_host:{}", primary.ip());
        for node in self.all(Kind::Node).filter(|one| one.process.address() != primary) {
            node.await_reply(&["INFO", "replication"], |info| info.contains(&source));
            node.await_link();
        }
    }

    pub(super) fn free_host(&self) -> u8 {
        let is_free = |host: &u8| self.servers.iter().all(|one| one.placement.host != *host);
        (1..=HOSTS).find(is_free).expect("a free host")
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &Server> {
        self.servers.iter().filter(|server| server.is_running)
    }

    pub(super) fn all(&self, kind: Kind) -> impl Iterator<Item = &Server> {
        self.running().filter(move |server| server.placement.kind == kind)
    }

    pub(super) fn application(&self) -> Application {
        Application {
            master_name: MASTER_NAME.into(),
            sentinels: self.all(Kind::Sentinel).map(|one| one.process.address()).collect(),
            sentinel_login: self.all(Kind::Sentinel).next().unwrap().login.clone(),
            node_login: self.servers[0].login.clone(),
        }
    }

    /// The index of the node that every Sentinel names, if it takes itself for the primary too.
    pub(super) fn primary(&self) -> Option<usize> {
        let question = ["SENTINEL", "get-master-addr-by-name", MASTER_NAME];
        let answer = |sentinel: &Server| -> Option<SocketAddr> {
            sentinel.run(&question).ok()?.replace('\n', ":").parse().ok()
        };
        let named: Vec<_> = self.all(Kind::Sentinel).map(answer).collect();
        self.servers.iter().position(|node| {
            named.iter().all(|&address| address == Some(node.process.address()))
                && node.run(&["ROLE"]).is_ok_and(|role| role.starts_with("master"))
        })
    }

    /// How often the servers have logged an event.
    pub(super) fn logged(&self, event: &str) -> usize {
        self.servers.iter().map(|server| server.process.log().matches(event).count()).sum()
    }

    /// For how long after its vote some Sentinel starts no failover, unless one has succeeded since.
    pub(super) fn pause_after_votes(&self) -> Duration {
        let has_voted = |sentinel: &&Server| {
            let log = sentinel.process.log();
            log.rfind("+vote-for-leader") > log.rfind("+switch-master")
        };
        let pause = |sentinel: &Server| {
            let reply = sentinel.run(&["SENTINEL", "MASTER", MASTER_NAME]).unwrap();
            let timeout = reply.lines().skip_while(|line| *line != "failover-timeout").nth(1);
            // Sentinel adds up to a second by chance.
            Duration::from_millis(timeout.unwrap().parse::<u64>().unwrap() * 2 + 1000)
        };
        self.all(Kind::Sentinel).filter(has_voted).map(pause).max().unwrap_or_default()
    }
}

impl Server {
    pub(super) fn run(&self, words: &[&str]) -> RedisResult<String> {
        self.process.run(self.login.as_ref(), words)
    }

    /// Repeats a command until its reply is as wanted, and returns that reply.
    pub(super) fn await_reply(&self, words: &[&str], is_wanted: impl Fn(&str) -> bool) -> String {
        let mut reply = Ok(String::new());
        let has_come = wait_until(PATIENCE, || {
            reply = self.run(words);
            reply.as_deref().is_ok_and(&is_wanted)
        });
        assert!(
            has_come,
            "the wait for {words:?} on {} does not end: {reply:?}",
            self.placement.file
        );
        reply.unwrap()
    }

    pub(super) fn await_link(&self) {
        self.await_reply(&["INFO", "replication"], |info| info.contains("master_link_status:up"));
    }
}

/// The user `admin` if there is one, or else the password of `requirepass`.
fn login(config: &Path) -> Option<Login> {
    let text = fs::read_to_string(config).unwrap();
    if text.contains("user admin") || text.contains("aclfile") {
        return Some(Login::new("admin", "admin-secret"));
    }
    let password = text.lines().find_map(|line| line.strip_prefix("requirepass "))?;
    Some(Login::new("default", password.trim_matches('"')))
}
