//! The commands that a drill sends. Each client appends its numbers to a list of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;
use std::ops::Range;
use std::rc::Rc;

use failsim_core::{Client, Id, Process, Set, View};
use failsim_drill::{ServerConnection, StoredData, Testbed, WriteReply, async_trait};
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Cmd, FromRedisValue, Pipeline, RedisConnectionInfo, Value, cmd,
};
use tokio::task::JoinSet;

use crate::config::MASTER;

/// The key of the data from before the trial.
pub(crate) const OLD_DATA: &str = "old";
/// The bytes of a write in the replication stream, besides its value.
const FRAMING: u64 = 30;
/// How many items of a list are read at a time.
const PAGE: usize = 10_000;

pub(crate) struct RedisConnection {
    testbed: Rc<Testbed>,
    server: Process,
    connection: MultiplexedConnection,
    /// The task that owns the socket, which closes when this is dropped.
    _driver: JoinSet<()>,
}

impl RedisConnection {
    pub(crate) async fn open(
        testbed: &Rc<Testbed>,
        from: Ipv4Addr,
        server: Process,
    ) -> Option<Self> {
        let stream = testbed.dial(from, server).await.ok()?;
        let login = RedisConnectionInfo::default().set_password(&testbed.addresses.password);
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (connection, drive) =
            MultiplexedConnection::new_with_config(&login.set_skip_set_lib_name(), stream, config)
                .await
                .ok()?;
        let mut driver = JoinSet::new();
        driver.spawn_local(drive);
        Some(RedisConnection { testbed: testbed.clone(), server, connection, _driver: driver })
    }

    /// The answers, errors included.
    async fn send(&mut self, commands: &Pipeline) -> Option<Vec<Value>> {
        self.connection.send_packed_commands(commands, 0, commands.len()).await.ok()
    }

    /// The answer to one command, unless it is an error or no `T`.
    pub(crate) async fn ask<T: FromRedisValue>(&mut self, command: &Cmd) -> Option<T> {
        command.query_async(&mut self.connection).await.ok()
    }

    /// The numbers of a client's writes that the node has.
    async fn numbers(&mut self, client: Client) -> Option<BTreeSet<u64>> {
        let mut numbers = BTreeSet::new();
        for first in (0..).step_by(PAGE) {
            let range = cmd("LRANGE").arg(list(client)).arg(first).arg(first + PAGE - 1).take();
            let values: Vec<String> = self.ask(&range).await?;
            numbers.extend(values.iter().filter_map(|value| value.trim_end().parse::<u64>().ok()));
            if values.len() < PAGE {
                break;
            }
        }
        Some(numbers)
    }
}

#[async_trait(?Send)]
impl ServerConnection for RedisConnection {
    async fn is_writable(&mut self) -> Option<bool> {
        let probe = match self.server {
            // A node refuses this like any write, yet it changes nothing and is not replicated.
            Process::Node(_) => cmd("DEL").arg("nothing").take(),
            _ => cmd("PING"),
        };
        let answers = self.send(redis::pipe().add_command(probe)).await?;
        Some(matches!(answers[..], [Value::Int(_)]))
    }

    /// The answer that holds the epoch is long, so it is asked for only when the primary is new.
    /// The address is then asked for again in the same pipeline, or a failover in between would
    /// pair it with the wrong epoch.
    async fn primary(&mut self, known: View) -> Option<View> {
        let testbed = self.testbed.clone();
        let node_at = |(address, _port): (String, u16)| testbed.addresses.node_at(&address);
        let who = sentinel("GET-MASTER-ADDR-BY-NAME");
        if node_at(self.ask(&who).await?)? == known.primary {
            return Some(known);
        }
        let both =
            self.send(redis::pipe().add_command(who).add_command(sentinel("MASTER"))).await?;
        let (address, state): (_, BTreeMap<String, String>) =
            redis::from_redis_value(Value::Array(both)).ok()?;
        Some(View { epoch: state.get("config-epoch")?.parse().ok()?, primary: node_at(address)? })
    }

    async fn write(&mut self, client: Client, numbers: Range<u64>) -> Option<Vec<WriteReply>> {
        let size = self.testbed.plan().write_size.saturating_sub(FRAMING) as usize;
        let mut writes = redis::pipe();
        for number in numbers {
            let mut value = number.to_string().into_bytes();
            value.resize(value.len().max(size), b' ');
            writes.cmd("RPUSH").arg(list(client)).arg(value);
        }
        let reply = |answer| match answer {
            Value::Int(_) => WriteReply::Acknowledged,
            Value::ServerError(error) if error.code() == "READONLY" => WriteReply::NotPrimary,
            _ => WriteReply::Refused,
        };
        Some(self.send(&writes).await?.into_iter().map(reply).collect())
    }

    async fn read_back(&mut self) -> Option<StoredData> {
        let has_old_data = self.ask(cmd("EXISTS").arg(OLD_DATA)).await?;
        let mut numbers = Vec::new();
        for client in Set::<Client>::first(self.testbed.plan().clients.len()) {
            numbers.push(self.numbers(client).await?);
        }
        Some(StoredData { has_old_data, numbers })
    }

    async fn fail_over(&mut self) -> Option<()> {
        self.ask(&sentinel("FAILOVER")).await
    }
}

/// A subcommand of `SENTINEL` about the drill's primary.
pub(crate) fn sentinel(subcommand: &str) -> Cmd {
    cmd("SENTINEL").arg(subcommand).arg(MASTER).take()
}

fn list(client: Client) -> String {
    format!("c{}", client.index())
}
