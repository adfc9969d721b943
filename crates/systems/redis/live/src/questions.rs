//! Every command that is ever sent. None changes a server.

use std::thread;
use std::time::Duration;

use failsim_redis_config::Transcript;
use redis::Value;

use crate::connection::Connection;
use crate::failure::Failure;
use crate::target::Login;

/// The time between the two samples that give the write rate.
const SAMPLE_TIME: Duration = Duration::from_secs(1);
/// Listing more clients than this would hold a server up for a noticeable time.
const MANY_CLIENTS: u64 = 5000;
/// The most strings in one reply. A master takes about 40.
const MAX_STRINGS: usize = 100_000;
/// The commands with which Sentinel changes a node's role. They are asked about, and never sent.
const OF_A_FAILOVER: [&str; 5] = ["multi", "slaveof", "config", "client", "exec"];

/// One server while it is being asked. An error ends that, and a refused command is only noted.
pub(crate) struct Interview<'a> {
    pub(crate) connection: Connection,
    pub(crate) transcript: &'a mut Transcript,
}

impl Interview<'_> {
    /// Logs in, and finds out what kind of server this is. One that needs no password refuses any,
    /// so a refusal counts only if it then demands one.
    pub(crate) fn begin(&mut self, login: Option<&Login>) -> Result<(), Failure> {
        if let Some(Login { user, password }) = login {
            let words = ["AUTH"].into_iter().chain(user.as_deref()).chain([password.as_str()]);
            match self.call(&Vec::from_iter(words)) {
                Err(failure) if failure != Failure::WrongPassword && !failure.is_of_command() => {
                    return Err(failure);
                }
                _ => {}
            }
        }
        match self.ask("INFO", None) {
            Err(Failure::NoPassword) if login.is_some() => Err(Failure::WrongPassword),
            other => other,
        }
    }

    /// Asks a Sentinel for its masters.
    pub(crate) fn list_masters(&mut self) -> Result<(), Failure> {
        let reply = self.call(&["SENTINEL", "MASTERS"])?;
        self.add("SENTINEL MASTERS", None, reply)
    }

    /// Asks a Sentinel about these of its masters, and about itself.
    pub(crate) fn ask_sentinel(&mut self, masters: &[String]) -> Result<(), Failure> {
        self.transcript.keep_masters(masters);
        self.ask("SENTINEL MYID", None)?;
        for master in self.transcript.masters() {
            self.ask("SENTINEL REPLICAS", Some(&master))?;
            self.ask("SENTINEL SENTINELS", Some(&master))?;
        }
        self.ask("SENTINEL CONFIG GET resolve-hostnames", None)?;
        self.ask_about_users()
    }

    pub(crate) fn ask_node(&mut self) -> Result<(), Failure> {
        self.ask("CONFIG GET *", None)?;
        self.ask_about_users()?;
        self.find_renamed_commands()?;
        // A save starts the count of writes again, so it takes one more sample.
        let last_save = |own: &Self| own.transcript.info("rdb_last_save_time").map(String::from);
        let samples = if self.transcript.info("role") == Some("master") { 2 } else { 0 };
        for _ in 0..samples {
            let before = last_save(self);
            thread::sleep(SAMPLE_TIME);
            self.ask("INFO", None)?;
            if last_save(self) == before {
                break;
            }
        }
        Ok(())
    }

    fn ask_about_users(&mut self) -> Result<(), Failure> {
        self.ask("ACL LIST", None)?;
        let clients = self.transcript.info("connected_clients").and_then(|n| n.parse::<u64>().ok());
        let are_few = clients.is_some_and(|count| count <= MANY_CLIENTS);
        // Each Sentinel has a connection that subscribes.
        self.ask(if are_few { "CLIENT LIST" } else { "CLIENT LIST TYPE pubsub" }, None)
    }

    fn find_renamed_commands(&mut self) -> Result<(), Failure> {
        let words = [&["COMMAND", "INFO"][..], &OF_A_FAILOVER].concat();
        let unknown = match self.call(&words) {
            Ok(Value::Array(known)) => {
                let all = OF_A_FAILOVER.into_iter().zip(known);
                all.filter(|(_, known)| *known == Value::Nil).map(|(name, _)| name).collect()
            }
            Err(failure) if !failure.is_of_command() => return Err(failure),
            other => {
                let unknown = Failure::UnknownCommand.to_string();
                let is_unknown = |name: &&str| {
                    let mut refusals = self.transcript.refusals.iter();
                    refusals
                        .any(|(own, why)| own.to_lowercase().starts_with(name) && *why == unknown)
                };
                let seen: Vec<_> = OF_A_FAILOVER.into_iter().filter(is_unknown).collect();
                self.note_refusal("COMMAND INFO", other.err().unwrap_or(Failure::Other));
                seen
            }
        };
        self.transcript.unknown_commands = unknown.into_iter().map(String::from).collect();
        Ok(())
    }

    fn ask(&mut self, command: &str, master: Option<&str>) -> Result<(), Failure> {
        let name = command.trim_end_matches(" *");
        match self.call(&Vec::from_iter(command.split(' ').chain(master))) {
            Ok(reply) => self.add(name, master, reply)?,
            Err(failure) if failure.is_of_command() => self.note_refusal(name, failure),
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    fn add(&mut self, command: &str, master: Option<&str>, reply: Value) -> Result<(), Failure> {
        let words = strings(reply);
        if words.len() > MAX_STRINGS {
            return Err(Failure::TOO_LARGE);
        }
        self.transcript.add(command, master, &words);
        if self.transcript.is_too_long() { Err(Failure::TOO_LARGE) } else { Ok(()) }
    }

    fn note_refusal(&mut self, command: &str, failure: Failure) {
        let refusal = (command.to_owned(), failure.to_string());
        if !self.transcript.refusals.contains(&refusal) {
            self.transcript.refusals.push(refusal);
        }
    }

    fn call(&mut self, words: &[&str]) -> Result<Value, Failure> {
        let reply = self.connection.call(words);
        let is_refusal = |failure: &Failure| {
            failure.is_of_command()
                || matches!(
                    failure,
                    Failure::NoPassword | Failure::WrongPassword | Failure::Protected
                )
        };
        self.transcript.has_answered |= reply.as_ref().err().is_none_or(is_refusal);
        reply
    }
}

/// The strings of a reply in their order, as `redis-cli` prints them.
fn strings(reply: Value) -> Vec<String> {
    match reply {
        Value::Array(items) => items.into_iter().flat_map(strings).collect(),
        Value::BulkString(bytes) => vec![String::from_utf8_lossy(&bytes).into_owned()],
        Value::SimpleString(text) => vec![text],
        Value::Int(number) => vec![number.to_string()],
        _ => vec![String::new()],
    }
}
