//! A connection to one server, from a chosen address, that is opened whenever it is needed.

use std::net::Ipv4Addr;
use std::rc::Rc;

use failsim_core::{Process, Time};
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Cmd, FromRedisValue, Pipeline, RedisConnectionInfo, RedisResult, Value,
};
use tokio::net::TcpSocket;
use tokio::task::JoinSet;

use super::stage::{Stage, duration};

/// How long the rig waits for an answer to its own questions.
const PATIENCE: Time = Time::secs(5);

pub(super) struct Link {
    stage: Rc<Stage>,
    from: Ipv4Addr,
    to: Process,
    timeout: Time,
    /// With the task that drives it, which closes the socket when it is dropped.
    open: Option<(MultiplexedConnection, JoinSet<()>)>,
}

impl Link {
    pub(super) fn new(stage: &Rc<Stage>, from: Ipv4Addr, to: Process, timeout: Time) -> Link {
        Link { stage: stage.clone(), from, to, timeout, open: None }
    }

    pub(super) fn from_rig(stage: &Rc<Stage>, to: impl Into<Process>) -> Link {
        Link::new(stage, stage.addresses.rig(), to.into(), PATIENCE)
    }

    pub(super) fn close(&mut self) {
        self.open = None;
    }

    /// Waits for as long as it takes to connect or to be refused.
    pub(super) async fn reopen(&mut self) {
        self.open = self.connect().await.ok();
    }

    /// The answers, errors included. With none in time, or if cancelled, the link is closed.
    pub(super) async fn send(&mut self, commands: &Pipeline) -> Option<Vec<Value>> {
        let timeout = duration(self.timeout);
        let exchange = async {
            let mut open = match self.open.take() {
                Some(open) => open,
                None => self.connect().await.ok()?,
            };
            let answers = open.0.send_packed_commands(commands, 0, commands.len()).await.ok()?;
            self.open = Some(open);
            Some(answers)
        };
        tokio::time::timeout(timeout, exchange).await.ok()?
    }

    /// The answer to one command, unless it is an error or no `T`.
    pub(super) async fn ask<T: FromRedisValue>(&mut self, command: &Cmd) -> Option<T> {
        let answer = self.send(redis::pipe().add_command(command.clone())).await?.pop()?;
        T::from_redis_value(answer.extract_error().ok()?).ok()
    }

    /// The crate's own way to connect cannot choose the address that it connects from.
    async fn connect(&self) -> RedisResult<(MultiplexedConnection, JoinSet<()>)> {
        let addresses = &self.stage.addresses;
        let socket = TcpSocket::new_v4()?;
        socket.bind((self.from, 0).into())?;
        let stream = socket.connect((addresses.of(self.to), addresses.port).into()).await?;
        stream.set_nodelay(true)?;
        let login = RedisConnectionInfo::default().set_password(&addresses.password);
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (connection, driver) =
            MultiplexedConnection::new_with_config(&login.set_skip_set_lib_name(), stream, config)
                .await?;
        let mut task = JoinSet::new();
        task.spawn_local(driver);
        Ok((connection, task))
    }
}
