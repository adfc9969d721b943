//! The hosts in addresses. Names are compared as text, and never looked up.

use std::net::IpAddr;

use crate::placeholder;

/// The host of `host:port` or of a URL, in lower case. A placeholder is none.
pub(crate) fn host(address: &str) -> Option<String> {
    // A URL carries its password before the `@`.
    let address = address.trim().rsplit('@').next()?;
    let address = address.rsplit("://").next()?.split('/').next()?;
    let host = match address.strip_prefix('[') {
        Some(rest) => rest.split(']').next()?,
        None if address.parse::<IpAddr>().is_ok() => address,
        None => address.split(':').next()?,
    };
    let is_name = host.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c));
    let is_known = is_name && (1..=253).contains(&host.len()) && placeholder::name(host).is_none();
    is_known.then(|| host.to_lowercase())
}

/// Whether a host means "this machine", and so names none.
pub(crate) fn is_local(host: &str) -> bool {
    host == "localhost"
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
}

/// The host of an address, if that tells one machine from another.
pub(crate) fn machine(address: &str) -> Option<String> {
    host(address).filter(|host| !is_local(host))
}
