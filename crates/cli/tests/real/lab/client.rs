//! A connection that sends nothing but what it is told to.

use std::net::SocketAddr;
use std::time::Duration;

use redis::{Client, Connection, IntoConnectionInfo, RedisConnectionInfo, RedisResult, Value};

/// A longer silence counts as a broken connection.
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(crate) struct Login {
    user: String,
    password: String,
}

impl Login {
    /// The user of `requirepass` is `default`.
    pub(crate) fn new(user: &str, password: &str) -> Login {
        Login { user: user.into(), password: password.into() }
    }
}

/// Connects from the host that the calling thread has entered.
pub(super) fn connect(to: SocketAddr, login: Option<&Login>) -> RedisResult<Connection> {
    let quiet = RedisConnectionInfo::default().set_skip_set_lib_name();
    let target = (to.ip().to_string(), to.port()).into_connection_info()?.set_redis_settings(quiet);
    let mut connection = Client::open(target)?.get_connection_with_timeout(TIMEOUT)?;
    connection.set_read_timeout(Some(TIMEOUT))?;
    if let Some(Login { user, password }) = login {
        // This works even where AUTH is renamed.
        send(&mut connection, &["HELLO", "2", "AUTH", user, password])?;
    }
    Ok(connection)
}

/// The reply as text, with a line for each element of a list.
pub(super) fn send(connection: &mut Connection, words: &[&str]) -> RedisResult<String> {
    redis::Cmd::new().arg(words).query(connection).map(text)
}

fn text(reply: Value) -> String {
    match reply {
        Value::Nil => String::new(),
        Value::Okay => "OK".into(),
        Value::Int(number) => number.to_string(),
        Value::SimpleString(line) => line,
        Value::BulkString(bytes) => String::from_utf8_lossy(&bytes).into(),
        Value::Array(items) => items.into_iter().map(text).collect::<Vec<_>>().join("\n"),
        other => format!("{other:?}"),
    }
}
