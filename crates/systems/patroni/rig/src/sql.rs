//! The statements that a drill sends to PostgreSQL. Each write is a row with its number.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::rc::Rc;

use failsim_core::{Client, Id, Node, View};
use failsim_drill::{ServerConnection, StoredData, Testbed, WriteReply, async_trait};
use tokio::task::JoinSet;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Config, NoTls, SimpleQueryMessage};

pub(crate) const SUPERUSER: &str = "postgres";
/// Clients are no superusers, so they cannot take the connections that are kept for Patroni.
const WRITER: &str = "writer";
/// The bytes of WAL for the insert and commit of a row without padding.
const FRAMING: u64 = 104;
/// The bytes that a row of the old data takes on disk, and those of them that are padding.
const OLD_ROW: u64 = 1024;
const OLD_PADDING: u64 = 960;

pub(crate) struct Session {
    testbed: Rc<Testbed>,
    client: tokio_postgres::Client,
    /// The task that owns the socket, which closes when this is dropped.
    _driver: JoinSet<()>,
}

impl Session {
    pub(crate) async fn open(testbed: &Rc<Testbed>, from: Ipv4Addr, node: Node) -> Option<Session> {
        let stream = testbed.dial(from, node.into()).await.ok()?;
        let user = if from == testbed.addresses.of_drill() { SUPERUSER } else { WRITER };
        let (client, connection) =
            Config::new().user(user).dbname("postgres").connect_raw(stream, NoTls).await.ok()?;
        let mut driver = JoinSet::new();
        driver.spawn_local(async { drop(connection.await) });
        Some(Session { testbed: testbed.clone(), client, _driver: driver })
    }

    /// The first column of the answer, which must hold whole numbers.
    pub(crate) async fn numbers(&self, query: &str) -> Option<Vec<u64>> {
        let number = |message: SimpleQueryMessage| match message {
            SimpleQueryMessage::Row(row) => row.get(0)?.parse().ok(),
            _ => None,
        };
        Some(self.client.simple_query(query).await.ok()?.into_iter().filter_map(number).collect())
    }

    /// Makes the clients' table, and stores the data from before the trial. It waits for no standby.
    pub(crate) async fn create_tables(&self) -> Option<()> {
        let rows = self.testbed.plan().data_size / OLD_ROW;
        let statements = format!(
            "SET synchronous_commit = local;
             CREATE ROLE {WRITER} LOGIN;
             CREATE TABLE writes (number int, client smallint, padding text);
             ALTER TABLE writes ALTER padding SET STORAGE EXTERNAL;
             GRANT INSERT ON writes TO {WRITER};
             CREATE TABLE old AS SELECT repeat('o', {OLD_PADDING}) FROM generate_series(0, {rows})"
        );
        self.client.batch_execute(&statements).await.ok()
    }
}

#[async_trait(?Send)]
impl ServerConnection for Session {
    async fn is_writable(&mut self) -> Option<bool> {
        Some(self.numbers("SELECT pg_is_in_recovery()::int").await? == [0])
    }

    /// A commit would write WAL, so this looks for a synchronous standby that keeps up instead.
    async fn would_acknowledge(&mut self) -> Option<bool> {
        let query = "SELECT (NOT pg_is_in_recovery() AND (
                         current_setting('synchronous_standby_names') = '' OR EXISTS (
                             SELECT FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum')
                             AND (flush_lsn >= sent_lsn OR reply_time > now() - interval '1s'))))::int";
        Some(self.numbers(query).await? == [1])
    }

    async fn primary(&mut self, _: View) -> Option<View> {
        None
    }

    async fn write(&mut self, client: Client, numbers: Range<u64>) -> Option<Vec<WriteReply>> {
        let (client, padding) =
            (client.index(), self.testbed.plan().write_size.saturating_sub(FRAMING));
        let Range { start, end } = numbers;
        let insert = format!(
            "INSERT INTO writes SELECT n, {client}, repeat(' ', {padding}) \
             FROM generate_series({start}, {end} - 1) n"
        );
        let reply = match self.client.batch_execute(&insert).await {
            Ok(()) => WriteReply::Acknowledged,
            Err(error) if error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => {
                WriteReply::NotPrimary
            }
            Err(_) => return None,
        };
        Some(numbers.map(|_| reply).collect())
    }

    async fn read_back(&mut self) -> Option<StoredData> {
        let has_old_data = !self.numbers("SELECT 1 FROM old LIMIT 1").await?.is_empty();
        let mut numbers = Vec::new();
        for client in 0..self.testbed.plan().clients.len() {
            let query = format!("SELECT number FROM writes WHERE client = {client}");
            numbers.push(BTreeSet::from_iter(self.numbers(&query).await?));
        }
        Some(StoredData { has_old_data, numbers })
    }

    async fn fail_over(&mut self) -> Option<()> {
        None
    }
}
