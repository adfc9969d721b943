//! Commands and their replies.
//!
//! The `redis` crate packs and parses. Its own connections limit neither the size of a reply nor
//! the time of one that trickles in, so the socket is ours.

use std::io::{self, ErrorKind, Read};

use failsim_remote::{Failure as LinkFailure, Stream};
use redis::{Cmd, Parser, Value};

use crate::failure::Failure;

/// Keeps the cause of a failed read, which the parser would turn into text.
struct Reader<'a> {
    inner: &'a mut dyn Read,
    failure: Option<LinkFailure>,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.failure = Some(match self.inner.read(buffer) {
            Ok(0) => LinkFailure::Closed,
            Err(error) if error.kind() != ErrorKind::Interrupted => error.into(),
            other => return other,
        });
        Err(ErrorKind::Other.into())
    }
}

pub(crate) struct Connection {
    stream: Stream,
    parser: Parser,
}

impl Connection {
    pub(crate) fn new(stream: Stream) -> Self {
        Self { stream, parser: Parser::new() }
    }

    pub(crate) fn call(&mut self, words: &[&str]) -> Result<Value, Failure> {
        let sent = self.stream.send(&Cmd::new().arg(words).get_packed_command());
        // A server that hangs up may have said why.
        let mut reader = Reader { inner: &mut self.stream, failure: None };
        match self.parser.parse_value(&mut reader) {
            Ok(Value::ServerError(error)) => {
                Err(Failure::of_reply(error.code(), error.details().unwrap_or_default()))
            }
            Ok(value) => sent.map(|()| value).map_err(Failure::from),
            Err(_) => Err(reader.failure.map_or(Failure::Foreign, Failure::Link)),
        }
    }
}
