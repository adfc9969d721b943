//! An application that writes all the time, and keeps count of what that cost it.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use redis::{Connection, RedisError};

use super::client::{Login, connect, send};
use super::network::Host;
use super::wait_until;

const PAUSE: Duration = Duration::from_millis(10);
/// How long the cluster may take to show a primary, at the start and at the end.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

/// What an application is configured with.
#[derive(Clone)]
pub(crate) struct Application {
    pub(crate) master_name: String,
    /// It asks them in this order.
    pub(crate) sentinels: Vec<SocketAddr>,
    pub(crate) sentinel_login: Option<Login>,
    pub(crate) node_login: Option<Login>,
}

#[derive(Debug)]
pub(crate) struct Tally {
    pub(crate) acknowledged: usize,
    /// Between two acknowledgements, or from the last one to the end.
    pub(crate) longest_wait: Duration,
    /// The acknowledged writes that the final primary lacks.
    pub(crate) lost: usize,
}

pub(crate) struct Writer {
    /// Asks for the tally. If this is dropped, as in a test that fails, the writing just ends.
    finish: Sender<()>,
    thread: JoinHandle<Option<Tally>>,
}

impl Writer {
    pub(super) fn start(
        host: Host,
        application: Application,
        patience: Duration,
    ) -> Option<Writer> {
        // With a key each, one writer's numbers cannot hide the loss of another's.
        static WRITERS: AtomicUsize = AtomicUsize::new(0);
        let key = format!("writer:{}", WRITERS.fetch_add(1, Ordering::Relaxed));
        let mut client = Client { application, key, connection: None };
        let has_begun = host.enter(|| wait_until(patience, || client.write(0)));
        let (finish, stop) = mpsc::channel();
        has_begun.then(|| Writer {
            finish,
            thread: thread::spawn(move || host.enter(|| client.write_until(stop))),
        })
    }

    pub(crate) fn finish(self) -> Tally {
        self.finish.send(()).unwrap();
        self.thread.join().unwrap().unwrap()
    }
}

struct Client {
    application: Application,
    /// A set of the numbers written.
    key: String,
    connection: Option<Connection>,
}

impl Client {
    /// Goes on from write 0, which has just been acknowledged.
    fn write_until(mut self, stop: Receiver<()>) -> Option<Tally> {
        let mut acknowledged = BTreeSet::from([0]);
        let (mut latest, mut longest_wait) = (Instant::now(), Duration::ZERO);
        for number in 1.. {
            match stop.recv_timeout(PAUSE) {
                Ok(()) => break,
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) => {}
            }
            let is_acknowledged = self.write(number);
            longest_wait = longest_wait.max(latest.elapsed());
            if is_acknowledged {
                acknowledged.insert(number);
                latest = Instant::now();
            }
        }
        let lost = acknowledged.difference(&self.stored()).count();
        Some(Tally { acknowledged: acknowledged.len(), longest_wait, lost })
    }

    /// Whether the write was acknowledged.
    fn write(&mut self, number: u64) -> bool {
        self.connection = self.connection.take().or_else(|| self.application.connect_to_primary());
        let Some(connection) = &mut self.connection else { return false };
        let reply = send(connection, &["SADD", &self.key, &number.to_string()]);
        let must_ask_again = |error: &RedisError| matches!(error.code(), None | Some("READONLY"));
        if reply.as_ref().is_err_and(must_ask_again) {
            self.connection = None;
        }
        reply.is_ok()
    }

    /// Asks afresh, since the open connection may lead to a primary that has been replaced.
    fn stored(&self) -> BTreeSet<u64> {
        let mut members = None;
        let is_read = wait_until(PATIENCE, || {
            let primary = self.application.connect_to_primary();
            members = primary.and_then(|mut node| send(&mut node, &["SMEMBERS", &self.key]).ok());
            members.is_some()
        });
        assert!(is_read, "at the end there is no primary to read from");
        members.unwrap().lines().map(|number| number.parse().unwrap()).collect()
    }
}

impl Application {
    fn connect_to_primary(&self) -> Option<Connection> {
        self.sentinels.iter().find_map(|&sentinel| {
            let mut sentinel = connect(sentinel, self.sentinel_login.as_ref()).ok()?;
            let question = ["SENTINEL", "get-master-addr-by-name", &self.master_name];
            let named = send(&mut sentinel, &question).ok()?.replace('\n', ":").parse().ok()?;
            let mut node = connect(named, self.node_login.as_ref()).ok()?;
            // Client libraries check this too, since a Sentinel may be behind.
            send(&mut node, &["ROLE"]).ok()?.starts_with("master").then_some(node)
        })
    }
}
