//! Asks the typed address, and then all that it names at once.

use std::thread;
use std::time::Instant;

use failsim_redis_config::{Neighbour, Transcript};
use failsim_remote::{
    Environment, Stream, Tls, end_of_round, is_this_machine, resolve, resolve_named,
};

use crate::connection::Connection;
use crate::error::Error;
use crate::failure::Failure;
use crate::questions::Interview;
use crate::target::Target;

/// The most servers that are called beside the typed one.
const MAX_SERVERS: usize = 255;

/// The replies of the server at `url`, and then of each that it names, for `master` or for all.
///
/// Only the servers that the first one names are called, with TLS if it is. What goes wrong with
/// any of those is noted in its transcript.
///
/// # Errors
/// If the first server cannot be asked, or has no such master.
pub fn survey(
    url: &str,
    master: Option<&str>,
    environment: Environment,
) -> Result<Vec<Transcript>, Error> {
    let target = Target::new(url, environment)?;
    let tls = target.uses_tls.then(|| Tls::new(&target.host, environment)).transpose()?;
    let mut first = Transcript::of_server(&target.host, target.port);
    let mut survey = Survey { target, tls, is_on_this_machine: false, masters: Vec::new() };
    survey.ask_first(&mut first, master).map_err(|(cause, remedy)| Error::Server {
        address: first.name().to_owned(),
        cause,
        remedy,
    })?;

    let (neighbours, end) = (first.neighbours(), end_of_round());
    let (called, others) = neighbours.split_at(neighbours.len().min(MAX_SERVERS));
    let mut all = vec![first];
    thread::scope(|scope| {
        let calls: Vec<_> = called.iter().map(|one| scope.spawn(|| survey.ask(one, end))).collect();
        all.extend(calls.into_iter().map(|call| call.join().expect("asking does not panic")));
    });
    all.extend(others.iter().map(|Neighbour { address, .. }| {
        let mut transcript = Transcript::of_server(&address.host, address.port);
        let why = format!("only {MAX_SERVERS} servers are called; name one master with --master");
        transcript.failure = Some(why);
        transcript
    }));
    Ok(all)
}

struct Survey {
    target: Target,
    tls: Option<Tls>,
    /// Whether the typed address is a loopback one.
    is_on_this_machine: bool,
    masters: Vec<String>,
}

impl Survey {
    /// An error is a cause and its remedy.
    fn ask_first(
        &mut self,
        transcript: &mut Transcript,
        master: Option<&str>,
    ) -> Result<(), (String, String)> {
        let Target { host, port, uses_tls, login, .. } = &self.target;
        let explain = |failure: Failure| (failure.to_string(), failure.remedy(*uses_tls));
        let end = end_of_round();
        let addresses = resolve(host, *port).map_err(|failure| explain(failure.into()))?;
        self.is_on_this_machine = is_this_machine(&addresses);
        let stream = Stream::open(host, &addresses, self.tls.as_ref(), end);
        let connection = Connection::new(stream.map_err(|failure| explain(failure.into()))?);
        let mut interview = Interview { connection, transcript };
        interview.begin(login.as_ref()).map_err(explain)?;
        if interview.transcript.is_sentinel() == Some(false) {
            return interview.ask_node().map_err(explain);
        }

        interview.list_masters().map_err(explain)?;
        self.masters = interview.transcript.masters();
        let known: Vec<_> =
            self.masters.iter().map(|name| name.escape_debug().to_string()).collect();
        self.masters.retain(|name| master.is_none_or(|chosen| chosen == name));
        if known.is_empty() {
            return Err(("it monitors no master".into(), "name a Sentinel that does".into()));
        } else if self.masters.is_empty() {
            let remedy = format!("give --master one of: {}", known.join(", "));
            return Err(("it monitors no master of that name".into(), remedy));
        }
        interview.ask_sentinel(&self.masters).map_err(explain)
    }

    fn ask(&self, neighbour: &Neighbour, end: Instant) -> Transcript {
        let blank = || Transcript::of_server(&neighbour.address.host, neighbour.address.port);
        let mut transcript = blank();
        if let Err(failure) = self.interview(neighbour, &mut transcript, end) {
            let hint = match (&failure, neighbour.is_sentinel) {
                (Failure::NoPassword | Failure::WrongPassword, false) => {
                    "; set FAILSIM_NODE_AUTH, and FAILSIM_NODE_USER if it has users"
                }
                _ => "",
            };
            if matches!(failure, Failure::Impostor | Failure::TOO_LARGE) {
                transcript = blank();
            }
            transcript.failure = Some(format!("{failure}{hint}"));
        }
        transcript
    }

    fn interview(
        &self,
        Neighbour { address, is_sentinel, id }: &Neighbour,
        transcript: &mut Transcript,
        end: Instant,
    ) -> Result<(), Failure> {
        let addresses = resolve_named(&address.host, address.port, self.is_on_this_machine)?;
        let connection =
            Connection::new(Stream::open(&address.host, &addresses, self.tls.as_ref(), end)?);
        let mut interview = Interview { connection, transcript };
        let Target { login, node_login, .. } = &self.target;
        interview.begin(if *is_sentinel { login } else { node_login }.as_ref())?;

        // Through a tunnel or NAT, the same address may lead elsewhere from here.
        let check = |transcript: &Transcript| {
            let is_other = transcript.is_sentinel().is_some_and(|own| own != *is_sentinel)
                || transcript.id().zip(id.as_ref()).is_some_and(|(own, known)| own != known);
            if is_other { Err(Failure::Impostor) } else { Ok(()) }
        };
        check(interview.transcript)?;
        if !is_sentinel {
            return interview.ask_node();
        }
        interview.list_masters()?;
        interview.ask_sentinel(&self.masters)?;
        check(interview.transcript)
    }
}
