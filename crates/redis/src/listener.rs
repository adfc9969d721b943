//! Works out the address under which others know a process, to match files to each other.

use std::net::IpAddr;

use crate::directive::Directive;
use crate::error::Error;
use crate::line::Note;
use crate::setting::Address;
use crate::template;

/// As much of its own address as a file shows.
pub(crate) struct Listener {
    pub(crate) address: Option<Address>,
    pub(crate) port: u16,
}

impl Listener {
    pub(crate) fn read(
        directives: &[Directive],
        is_sentinel: bool,
        notes: &mut Vec<Note>,
    ) -> Result<Self, Error> {
        let mut port = if is_sentinel { 26379 } else { 6379 };
        let (mut tls_port, mut announced_port) = (0, 0);
        let (mut bound, mut announced) = (&[][..], &[][..]);
        for directive in directives {
            let arguments = directive.arguments.as_slice();
            match directive.form.name {
                "port" => port = directive.port(&arguments[0])?,
                "tls-port" => tls_port = directive.port(&arguments[0])?,
                "bind" => bound = arguments,
                "sentinel announce-ip" => announced = arguments,
                "sentinel announce-port" => announced_port = directive.lenient_port(0, notes)?,
                "replica-announce-ip" if !is_sentinel => announced = arguments,
                "replica-announce-port" if !is_sentinel => {
                    announced_port = directive.port(&arguments[0])?;
                }
                _ => {}
            }
        }
        let port = [announced_port, port].into_iter().find(|&port| port != 0).unwrap_or(tls_port);
        // `bind` marks an optional address with a dash. Its other words are not on the allow-list.
        let bound = bound.iter().map(|host| host.trim_start_matches('-'));
        let address = (announced.iter().map(String::as_str))
            .filter(|host| template::variable(host).is_none())
            .chain(bound.filter(|host| host.parse::<IpAddr>().is_ok()))
            .map(|host| Address::new(host, port))
            .find(|address| !address.is_local());
        Ok(Self { address, port })
    }
}
