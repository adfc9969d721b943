//! Where a process listens, and the address that it gives to others.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use failsim_system::{Note, SourceLine};

use crate::directive::Directive;
use crate::error::Error;
use crate::sourced::{Address, Sourced};
use crate::template;

const EVERYWHERE: [IpAddr; 2] =
    [IpAddr::V4(Ipv4Addr::UNSPECIFIED), IpAddr::V6(Ipv6Addr::UNSPECIFIED)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Listener {
    is_sentinel: bool,
    pub(crate) bind: Sourced<Vec<IpAddr>>,
    pub(crate) plain_port: Sourced<u16>,
    /// Whether a line says `port 0`. A template variable also reads as 0, but does not count.
    is_plain_port_off: bool,
    pub(crate) tls_port: Sourced<u16>,
    /// `tls-replication`: whether its own connections use TLS.
    pub(crate) calls_with_tls: Sourced<bool>,
    pub(crate) protected_mode: Sourced<bool>,
    pub(crate) announced_host: Sourced<Option<String>>,
    announced_port: Sourced<u16>,
}

impl Listener {
    pub(crate) fn stock(is_sentinel: bool) -> Self {
        Self {
            is_sentinel,
            bind: Sourced::stock(EVERYWHERE.into()),
            plain_port: Sourced::stock(if is_sentinel { 26379 } else { 6379 }),
            is_plain_port_off: false,
            tls_port: Sourced::default(),
            calls_with_tls: Sourced::default(),
            protected_mode: Sourced::default(),
            announced_host: Sourced::default(),
            announced_port: Sourced::default(),
        }
    }

    pub(crate) fn apply(
        &mut self,
        directive: &Directive,
        notes: &mut Vec<Note>,
    ) -> Result<(), Error> {
        let Directive { form, arguments, line } = directive;
        let is_open = || template::variable(&arguments[0]).is_some();
        match (form.name, self.is_sentinel) {
            ("port", _) => {
                self.plain_port = Sourced::at(directive.port(&arguments[0])?, line);
                self.is_plain_port_off = arguments[0] == "0";
            }
            ("tls-port", _) => self.tls_port = Sourced::at(directive.port(&arguments[0])?, line),
            ("bind", _) => self.bind = Sourced::at(bound(arguments), line),
            ("tls-replication" | "protected-mode", _) if is_open() => {
                notes.push(Note::unjudged(
                    line,
                    "this is a template variable; give the rendered file",
                ));
            }
            ("tls-replication", _) => self.calls_with_tls = Sourced::at(directive.switch()?, line),
            ("protected-mode", _) => self.protected_mode = Sourced::at(directive.switch()?, line),
            ("sentinel announce-ip", true) | ("replica-announce-ip", false) => {
                let host = Some(arguments[0].clone()).filter(|host| !host.is_empty() && !is_open());
                self.announced_host =
                    Sourced::at(host.map(|host| Address::new(&host, 0).host), line);
            }
            ("sentinel announce-port", true) => {
                self.announced_port = Sourced::at(directive.lenient_port(0, notes)?, line)
            }
            ("replica-announce-port", false) => {
                self.announced_port = Sourced::at(directive.port(&arguments[0])?, line)
            }
            _ => {}
        }
        Ok(())
    }

    /// The same for a process on another host, which would have addresses of its own.
    pub(crate) fn elsewhere(&self) -> Self {
        let mut copy = Self { announced_host: Sourced::default(), ..self.clone() };
        if !self.is_loopback_only() {
            copy.bind.value = EVERYWHERE.into();
        }
        copy
    }

    /// The port that it tells others.
    pub(crate) fn port(&self) -> u16 {
        let tls = if self.calls_with_tls.value { self.tls_port.value } else { 0 };
        let ports = [self.announced_port.value, tls, self.plain_port.value];
        ports.into_iter().find(|&port| port != 0).unwrap_or(self.tls_port.value)
    }

    pub(crate) fn announced(&self) -> Option<Address> {
        self.announced_host.value.as_ref().map(|host| Address::new(host, self.port()))
    }

    /// The addresses in `bind` that are neither loopback nor a wildcard.
    pub(crate) fn own_addresses(&self) -> impl Iterator<Item = Address> {
        let all = self.bind.value.iter().map(|ip| Address::new(&ip.to_string(), self.port()));
        all.filter(|address| !address.is_local())
    }

    /// The one address in `bind` that identifies its host. Of several, some may be on every host,
    /// as a container bridge's is.
    pub(crate) fn bound(&self) -> Option<Address> {
        let (v4, v6): (Vec<_>, Vec<_>) =
            self.own_addresses().partition(|own| own.ip().is_some_and(|ip| ip.is_ipv4()));
        let own = if v4.is_empty() { v6 } else { v4 };
        <[Address; 1]>::try_from(own).ok().map(|[only]| only)
    }

    /// Whether the two could not both listen on one host. Without a `port` line, a flag may give
    /// one.
    pub(crate) fn clashes_with(&self, other: &Self) -> bool {
        let overlaps = |a: &IpAddr| {
            other.bind.value.iter().any(|b| a == b || a.is_unspecified() || b.is_unspecified())
        };
        let stated = |one: &Self| {
            one.plain_port.line.as_ref().map(|_| one.plain_port.value).filter(|&port| port != 0)
        };
        stated(self).is_some()
            && stated(self) == stated(other)
            && self.bind.value.iter().any(overlaps)
    }

    /// As much of its own address as the file shows.
    pub(crate) fn address(&self) -> Option<Address> {
        self.announced().filter(|address| !address.is_local()).or_else(|| self.bound())
    }

    pub(crate) fn is_loopback_only(&self) -> bool {
        self.bind.value.iter().all(IpAddr::is_loopback)
    }

    pub(crate) fn binds(&self, address: &Address) -> bool {
        address.ip().is_some_and(|ip| self.bind.value.contains(&ip))
    }

    /// Whether its file turns the plain port off and opens no other.
    pub(crate) fn has_no_port(&self) -> bool {
        self.is_plain_port_off && self.tls_port.line.is_none()
    }

    /// The lines by which it listens elsewhere than where it is called, so that only NAT can bring
    /// callers to it. A file without a `port` line may be given one by a flag.
    pub(crate) fn needs_forwarding(&self, address: Option<&Address>) -> Vec<SourceLine> {
        let is_served = |ip: IpAddr| {
            let covers =
                |own: &IpAddr| *own == ip || own.is_unspecified() && own.is_ipv4() == ip.is_ipv4();
            self.is_loopback_only() || self.bind.value.iter().any(covers)
        };
        let is_host_wrong = address
            .filter(|address| !address.is_local())
            .and_then(Address::ip)
            .is_some_and(|ip| !is_served(ip));
        let (port, ports) = (
            address.map_or(self.port(), |address| address.port),
            [self.plain_port.value, self.tls_port.value],
        );
        let is_port_wrong = port != 0 && ports != [0, 0] && !ports.contains(&port);
        let of_host =
            [&self.bind.line, &self.announced_host.line].into_iter().filter(|_| is_host_wrong);
        let of_port = [&self.plain_port.line, &self.announced_port.line]
            .into_iter()
            .filter(|_| is_port_wrong);
        of_host.chain(of_port).flatten().cloned().collect()
    }

    /// Whether whoever calls it on `port` is met with TLS.
    pub(crate) fn answers_with_tls(&self, port: u16) -> bool {
        let tls = self.tls_port.value;
        let is_forwarded = port != self.plain_port.value && self.calls_with_tls.value;
        tls != 0 && (self.plain_port.value == 0 || port == tls || is_forwarded)
    }
}

/// Whether there are several files, each with a port that no other has. Such files are written one for
/// each process, and are no samples of more.
pub(crate) fn have_own_ports<'a>(listeners: impl Iterator<Item = &'a Listener>) -> bool {
    let ports: Vec<_> = listeners.map(|listener| &listener.plain_port).collect();
    let is_own = |port: &&Sourced<u16>| {
        port.line.is_some() && ports.iter().filter(|other| other.value == port.value).count() == 1
    };
    ports.len() > 1 && ports.iter().all(is_own)
}

/// A dash marks an optional address. A name or a variable could stand for any.
fn bound(words: &[String]) -> Vec<IpAddr> {
    let addresses = |word: &str| match word.trim_start_matches('-') {
        "" => Vec::new(),
        "*" => EVERYWHERE[..1].into(),
        "::*" => EVERYWHERE[1..].into(),
        "localhost" => vec![Ipv4Addr::LOCALHOST.into()],
        word => word.parse().map_or(EVERYWHERE.into(), |ip| vec![ip]),
    };
    words.iter().flat_map(|word| word.split(' ')).flat_map(addresses).collect()
}
