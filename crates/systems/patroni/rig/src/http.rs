//! One request to Patroni or etcd. In HTTP/1.0 an answer simply ends with its connection.

use std::net::Ipv4Addr;

use failsim_core::Process;
use failsim_drill::Testbed;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

pub(crate) struct Answer {
    pub(crate) is_ok: bool,
    /// Null unless it is JSON.
    pub(crate) body: Value,
}

/// `request` is a method and a path, such as `GET /primary`.
pub(crate) async fn call(
    testbed: &Testbed,
    (from, server): (Ipv4Addr, Process),
    request: &str,
    body: Option<Value>,
) -> Option<Answer> {
    let mut stream = testbed.dial(from, server).await.ok()?;
    let body = body.map(|body| body.to_string()).unwrap_or_default();
    let message = format!("{request} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(message.as_bytes()).await.ok()?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.ok()?;
    let (head, body) = answer.split_once("\r\n\r\n")?;
    let is_ok = head.split(' ').nth(1)? == "200";
    Some(Answer { is_ok, body: serde_json::from_str(body).unwrap_or_default() })
}
