//! One request and its answer, with the timeouts of `urllib3`.

use failsim_core::{Connection, Process, Time};

use crate::agent::{Agent, State};
use crate::io::{Effect, Exchange};
use crate::message::Message;

#[derive(Clone, Copy)]
pub(crate) struct Timeouts {
    pub(crate) connect: Time,
    pub(crate) total: Time,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    /// Nothing was sent, so it is safe to try again.
    NotConnected,
    NoAnswer,
}

/// A request that has been sent.
pub(crate) struct Pending {
    id: u32,
    connects_by: Time,
    ends_by: Time,
}

impl Agent {
    /// Sends a message on an `open` connection, or on a new one.
    pub(crate) fn send(
        &self,
        to: Process,
        open: Option<Connection>,
        message: Message,
        timeouts: Timeouts,
    ) -> Pending {
        self.with(|State { io, .. }| {
            io.last_exchange += 1;
            let id = io.last_exchange;
            io.exchanges.push(Exchange {
                id,
                connection: open,
                is_connected: open.is_some(),
                outcome: None,
            });
            io.effects.push(Effect::Send { exchange: id, to, message });
            let (connect, total) = (timeouts.connect.min(timeouts.total), timeouts.total);
            Pending { id, connects_by: io.now + connect, ends_by: io.now + total }
        })
    }

    /// Waits for the answer. The connection stays open only if one comes.
    pub(crate) async fn answer(&self, pending: Pending) -> Result<(Message, Connection), Failure> {
        let Pending { id, connects_by, ends_by } = pending;
        let has_ended = |state: &mut State| state.io.exchange(id)?.outcome;
        if self.wait(connects_by, has_ended).await.is_none()
            && self.with(|state| state.io.exchange(id).is_some_and(|it| it.is_connected))
        {
            self.wait(ends_by, has_ended).await;
        }
        self.with(|State { io, .. }| match io.exchanges.extract_if(.., |it| it.id == id).next() {
            Some(Exchange { outcome: Some(Some(message)), connection: Some(it), .. }) => {
                Ok((message, it))
            }
            Some(Exchange { connection: Some(connection), is_connected, .. }) => {
                io.effects.push(Effect::Close(connection));
                Err(if is_connected { Failure::NoAnswer } else { Failure::NotConnected })
            }
            _ => Err(Failure::NotConnected),
        })
    }

    /// The connection of a request that is answered by a stream.
    pub(crate) async fn connection_of(&self, Pending { id, .. }: Pending) -> Option<Connection> {
        let connection = self.wait(Time::NEVER, |state| state.io.exchange(id)?.connection).await;
        self.with(|state| state.io.exchanges.retain(|exchange| exchange.id != id));
        connection
    }

    /// Hands a message, or the news of a reset, to the request that waits on `connection`.
    pub(crate) fn end_exchange(&self, connection: Connection, outcome: Option<Message>) {
        self.with(|state| {
            let mut exchanges = state.io.exchanges.iter_mut();
            if let Some(exchange) = exchanges.find(|it| it.connection == Some(connection)) {
                exchange.outcome.get_or_insert(outcome);
            }
        });
    }
}
