//! One GET request.
//!
//! `ureq-proto` writes and parses HTTP, and does no I/O. So the bounds on time and size, and the
//! rules for TLS, are the same as for any other system.

use std::io::{ErrorKind, Read};
use std::net::SocketAddr;
use std::time::Instant;

use failsim_remote::{Failure as LinkFailure, Stream, Tls};
use serde_json::Value;
use ureq_proto::client::state::{RecvBody, RecvResponse};
use ureq_proto::client::{Call, RecvResponseResult, SendRequestResult};
use ureq_proto::http::Request;

use crate::error::Failure;

/// The most that a reply may hold.
const MAX_BYTES: usize = 1 << 20;

/// A REST API. It has no `Debug`, since it may hold a login.
pub(crate) struct Api<'a> {
    pub(crate) host: &'a str,
    pub(crate) port: u16,
    pub(crate) tls: Option<&'a Tls>,
    /// The value of the `Authorization` header.
    pub(crate) login: Option<String>,
}

impl Api<'_> {
    pub(crate) fn url(&self, path: &str) -> String {
        let Api { host, port, tls, .. } = self;
        let scheme = if tls.is_some() { "https" } else { "http" };
        match host.contains(':') {
            true => format!("{scheme}://[{host}]:{port}{path}"),
            false => format!("{scheme}://{host}:{port}{path}"),
        }
    }

    /// The JSON object at a path. Patroni closes the connection after each reply.
    pub(crate) fn get(
        &self,
        addresses: &[SocketAddr],
        path: &str,
        end: Instant,
    ) -> Result<Value, Failure> {
        let (request, mut call) = self.request(path).ok_or(LinkFailure::Unresolved)?;
        let mut stream = Stream::open(self.host, addresses, self.tls, end)?;
        let sent = stream.send(&request);
        let mut input = Input { stream, unread: Vec::new(), total: 0 };
        while !call.can_proceed() {
            let (used, response) =
                call.try_response(&input.unread, false).or(Err(Failure::Foreign))?;
            input.unread.drain(..used);
            match response.map(|response| response.status().as_u16()) {
                Some(200) => {}
                Some(status) => return Err(Failure::Status(status)),
                None if used > 0 || input.read_more()? => {}
                None => return Err(sent.err().unwrap_or(LinkFailure::Closed).into()),
            }
        }
        let Some(RecvResponseResult::RecvBody(call)) = call.proceed() else {
            return Err(Failure::Foreign);
        };
        serde_json::from_slice(&input.body(call)?)
            .ok()
            .filter(Value::is_object)
            .ok_or(Failure::Foreign)
    }

    /// The bytes to send, unless the host cannot stand in a request.
    fn request(&self, path: &str) -> Option<(Vec<u8>, Call<RecvResponse>)> {
        let mut request = Request::get(self.url(path)).header("connection", "close");
        if let Some(login) = &self.login {
            request = request.header("authorization", login);
        }
        let mut call = Call::new(request.body(()).ok()?).ok()?.proceed();
        let mut bytes = vec![0; 1024 + self.login.as_ref().map_or(0, String::len)];
        let length = call.write(&mut bytes).ok()?;
        bytes.truncate(length);
        match call.proceed() {
            Ok(Some(SendRequestResult::RecvResponse(call))) => Some((bytes, call)),
            _ => None,
        }
    }
}

struct Input {
    stream: Stream,
    unread: Vec<u8>,
    total: usize,
}

impl Input {
    /// False at the end. A reply that was cut short is no JSON, so TLS need not be closed in good form.
    fn read_more(&mut self) -> Result<bool, LinkFailure> {
        let mut buffer = [0; 16 << 10];
        let count = match self.stream.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(true),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => 0,
            other => other?,
        };
        self.unread.extend(&buffer[..count]);
        self.total += count;
        if self.total > MAX_BYTES { Err(LinkFailure::TooLarge) } else { Ok(count > 0) }
    }

    fn body(&mut self, mut call: Call<RecvBody>) -> Result<Vec<u8>, Failure> {
        let (mut body, mut part) = (Vec::new(), [0; 16 << 10]);
        let has_end = !matches!(call.body_mode(), ureq_proto::BodyMode::CloseDelimited);
        while !(has_end && call.can_proceed()) {
            let (used, length) = call.read(&self.unread, &mut part).or(Err(Failure::Foreign))?;
            self.unread.drain(..used);
            body.extend(&part[..length]);
            if used == 0 && !self.read_more()? {
                break;
            }
        }
        Ok(body)
    }
}
