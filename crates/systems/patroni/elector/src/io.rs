//! What has passed between a Patroni's threads and the simulation, and what they want of it.

use std::pin::Pin;

use failsim_core::{
    Connection, Epoch, FailoverStep, NodeReport, Process, Rng, Supervision, Time, View,
};

use crate::message::Message;

/// A thread of Patroni.
pub(crate) type Thread = Pin<Box<dyn Future<Output = ()> + Send + Sync>>;

pub(crate) struct Io {
    pub(crate) now: Time,
    pub(crate) rng: Rng,
    pub(crate) effects: Vec<Effect>,
    /// The earliest time for which a waiting thread has asked.
    pub(crate) deadline: Time,
    /// Whether a thread has got further, and may thus have freed another.
    pub(crate) has_moved: bool,
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) last_exchange: u32,
    /// How many orders its node has been given, how many it has answered, and its last answer.
    pub(crate) orders: u32,
    pub(crate) reports: u32,
    pub(crate) report: NodeReport,
    /// How often the node has changed by itself, and whether it has since that answer.
    pub(crate) node_changes: u32,
    pub(crate) is_report_stale: bool,
}

pub(crate) enum Effect {
    Spawn(Thread),
    /// Sends the message of an exchange, on a new connection if it has none.
    Send {
        exchange: u32,
        to: Process,
        message: Message,
    },
    Reply(Connection, Message),
    Close(Connection),
    Supervise(Supervision),
    Advertise(View),
    Log(&'static str),
    Stand,
    Win(Epoch),
    Block(FailoverStep, &'static str),
    Unblock,
}

/// A request that waits for its answer.
pub(crate) struct Exchange {
    pub(crate) id: u32,
    pub(crate) connection: Option<Connection>,
    pub(crate) is_connected: bool,
    /// The answer, or none for a connection that was reset.
    pub(crate) outcome: Option<Option<Message>>,
}

impl Io {
    pub(crate) fn new(now: Time, rng: Rng) -> Io {
        Io {
            now,
            rng,
            effects: Vec::new(),
            deadline: Time::NEVER,
            has_moved: false,
            exchanges: Vec::new(),
            last_exchange: 0,
            orders: 0,
            reports: 0,
            report: NodeReport::default(),
            node_changes: 0,
            is_report_stale: true,
        }
    }

    pub(crate) fn exchange(&mut self, id: u32) -> Option<&mut Exchange> {
        self.exchanges.iter_mut().find(|exchange| exchange.id == id)
    }
}
