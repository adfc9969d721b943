//! A connection on which nothing can take long, or much memory.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rustls::pki_types::ServerName;
use rustls::{ClientConnection, StreamOwned};

use crate::failure::Failure;
use crate::tls::Tls;

/// The longest that a look-up, a connection, a handshake or a command may take.
const CALL_TIME: Duration = Duration::from_secs(3);
/// The longest that the typed address may take, and then all the others together.
const ROUND_TIME: Duration = Duration::from_secs(15);
/// The most that may come in on one connection.
const MAX_BYTES: usize = 8 << 20;

/// When a round of calls that begins now must be over.
pub fn end_of_round() -> Instant {
    Instant::now() + ROUND_TIME
}

/// The addresses of a host. A look-up cannot be stopped, so one that hangs is left behind.
///
/// # Errors
/// If it finds none in time.
pub fn resolve(host: &str, port: u16) -> Result<Vec<SocketAddr>, Failure> {
    let (sender, receiver) = mpsc::channel();
    let host = host.to_owned();
    thread::spawn(move || sender.send((host, port).to_socket_addrs()));
    let found = receiver.recv_timeout(CALL_TIME).ok().and_then(Result::ok);
    found.map(Iterator::collect).ok_or(Failure::Unresolved)
}

/// Whether all of a host's addresses are loopback ones.
pub fn is_this_machine(addresses: &[SocketAddr]) -> bool {
    addresses.iter().all(|own| own.ip().to_canonical().is_loopback())
}

/// The addresses of a host that a server has named, without those that must not be called.
///
/// # Errors
/// If none is left.
pub fn resolve_named(
    host: &str,
    port: u16,
    is_from_this_machine: bool,
) -> Result<Vec<SocketAddr>, Failure> {
    let mut addresses = resolve(host, port)?;
    addresses.retain(|own| may_follow(own.ip(), is_from_this_machine));
    if addresses.is_empty() { Err(Failure::OutOfBounds) } else { Ok(addresses) }
}

/// Whether an address that a server names means here what it means there.
fn may_follow(named: IpAddr, is_from_this_machine: bool) -> bool {
    let named = named.to_canonical();
    let is_link_local = match named {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    let is_this_machine = named.is_loopback() || named.is_unspecified();
    !is_link_local && (is_from_this_machine || !is_this_machine)
}

struct Socket {
    stream: TcpStream,
    /// When the present call is given up.
    due: Instant,
    bytes_left: usize,
}

fn time_until(due: Instant) -> io::Result<Duration> {
    let left = due.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(left) }
}

fn next_due(end: Instant) -> Instant {
    end.min(Instant::now() + CALL_TIME)
}

impl Socket {
    fn open(addresses: &[SocketAddr], end: Instant) -> Result<Self, Failure> {
        let mut failure = Failure::Unresolved;
        for address in addresses.iter().take(4) {
            match TcpStream::connect_timeout(address, time_until(next_due(end))?) {
                Ok(stream) => {
                    return Ok(Self { stream, due: next_due(end), bytes_left: MAX_BYTES });
                }
                Err(error) => failure = error.into(),
            }
        }
        Err(failure)
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(Some(time_until(self.due)?))?;
        let count = self.stream.read(buffer)?;
        self.bytes_left = self.bytes_left.checked_sub(count).ok_or(ErrorKind::FileTooLarge)?;
        Ok(count)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(Some(time_until(self.due)?))?;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

enum Transport {
    Plain(Socket),
    Tls(Box<StreamOwned<ClientConnection, Socket>>),
}

impl Transport {
    fn secure(mut socket: Socket, tls: &Tls, name: ServerName<'static>) -> Result<Self, Failure> {
        let mut session = ClientConnection::new(tls.config.clone(), name).or(Err(Failure::Tls))?;
        while session.is_handshaking() {
            session.complete_io(&mut socket)?;
        }
        Ok(Self::Tls(Box::new(StreamOwned::new(session, socket))))
    }
}

/// A connection to one server.
pub struct Stream {
    transport: Transport,
    /// When all calls must be over.
    end: Instant,
}

impl Stream {
    /// With `tls`, nothing is sent until the server has shown a certificate for `host`, or for the
    /// name that the user vouches for.
    ///
    /// # Errors
    /// If no address takes the connection, or TLS fails.
    pub fn open(
        host: &str,
        addresses: &[SocketAddr],
        tls: Option<&Tls>,
        end: Instant,
    ) -> Result<Self, Failure> {
        let socket = || Socket::open(addresses, end);
        let transport = match tls {
            None => Transport::Plain(socket()?),
            Some(tls) => {
                let own = ServerName::try_from(host.to_owned()).ok().filter(|own| *own != tls.name);
                match (Transport::secure(socket()?, tls, tls.name.clone()), own) {
                    (Err(Failure::Certificate(_)), Some(own)) => {
                        Transport::secure(socket()?, tls, own)?
                    }
                    (first, _) => first?,
                }
            }
        };
        Ok(Self { transport, end })
    }

    /// Sends a request, and starts the time in which its reply must have been read.
    ///
    /// # Errors
    /// If it cannot be sent. A server that hangs up may have said why, so it is worth reading on.
    pub fn send(&mut self, request: &[u8]) -> Result<(), Failure> {
        let due = next_due(self.end);
        Ok(match &mut self.transport {
            Transport::Plain(socket) => {
                socket.due = due;
                socket.write_all(request)
            }
            Transport::Tls(stream) => {
                stream.sock.due = due;
                stream.write_all(request).and_then(|()| stream.flush())
            }
        }?)
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.transport {
            Transport::Plain(socket) => socket.read(buffer),
            Transport::Tls(stream) => stream.read(buffer),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::may_follow;

    #[test]
    fn loopback_is_followed_only_from_loopback() {
        let follows = |ip: &str| [true, false].map(|local| may_follow(ip.parse().unwrap(), local));
        assert_eq!(follows("192.0.2.1"), [true, true]);
        for own in ["127.0.0.1", "::1", "::ffff:127.0.0.1", "0.0.0.0"] {
            assert_eq!(follows(own), [true, false], "{own}");
        }
        for link_local in ["169.254.0.1", "fe80::1"] {
            assert_eq!(follows(link_local), [false, false], "{link_local}");
        }
    }
}
