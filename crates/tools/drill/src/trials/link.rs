//! A connection to one server, from a chosen address, that is opened whenever it is needed.

use std::net::Ipv4Addr;
use std::rc::Rc;

use failsim_core::{Process, Time};

use crate::rig::{Rig, ServerConnection};
use crate::testbed::{ANSWER_TIMEOUT, Testbed, with_timeout};

/// Makes the links of one trial.
#[derive(Clone)]
pub(super) struct Connector {
    pub(super) rig: &'static dyn Rig,
    pub(super) testbed: Rc<Testbed>,
}

impl Connector {
    pub(super) fn link(&self, from: Ipv4Addr, to: Process, timeout: Time) -> Link {
        Link { connector: self.clone(), from, to, timeout, connection: None }
    }

    /// A link from the drill's own address, which no fault cuts.
    pub(super) fn own_link(&self, to: Process) -> Link {
        self.link(self.testbed.addresses.of_drill(), to, ANSWER_TIMEOUT)
    }
}

pub(super) struct Link {
    connector: Connector,
    from: Ipv4Addr,
    to: Process,
    timeout: Time,
    connection: Option<Box<dyn ServerConnection>>,
}

impl Link {
    pub(super) fn close(&mut self) {
        self.connection = None;
    }

    /// The same connection, with another time limit for its requests.
    pub(super) fn with_timeout(self, timeout: Time) -> Link {
        Link { timeout, ..self }
    }

    pub(super) fn is_open(&self) -> bool {
        self.connection.is_some()
    }

    /// Waits for as long as it takes to connect or to be refused.
    pub(super) async fn reopen(&mut self) {
        self.connection = self.connect().await;
    }

    /// Makes one request. If it gets no answer in time, or is cancelled, the link is closed.
    pub(super) async fn request<T>(
        &mut self,
        request: impl AsyncFnOnce(&mut dyn ServerConnection) -> Option<T>,
    ) -> Option<T> {
        with_timeout(self.timeout, async {
            let mut connection = match self.connection.take() {
                Some(connection) => connection,
                None => self.connect().await?,
            };
            let answer = request(connection.as_mut()).await?;
            self.connection = Some(connection);
            Some(answer)
        })
        .await
    }

    async fn connect(&self) -> Option<Box<dyn ServerConnection>> {
        let Connector { rig, testbed } = &self.connector;
        rig.connect(testbed, self.from, self.to).await
    }
}
