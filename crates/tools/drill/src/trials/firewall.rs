//! Cuts links with the packet filter of a trial's namespace.

use std::io;
use std::net::Ipv4Addr;

use super::namespace::Namespace;

#[derive(Clone)]
pub(super) struct Firewall(Namespace);

impl Firewall {
    pub(super) fn new(namespace: Namespace) -> io::Result<Firewall> {
        let firewall = Firewall(namespace);
        // Packets are dropped as they come in, since on output the sender would get an error.
        let chain = "add chain ip drill cuts { type filter hook prerouting priority 0; }";
        firewall.nft(&format!("add table ip drill; {chain}"))?;
        Ok(firewall)
    }

    /// From now on drops the packets from the first of each pair to the second, and no others.
    pub(super) fn drop_only(&self, pairs: &[(Ipv4Addr, Ipv4Addr)]) -> io::Result<()> {
        let rule = |(from, to): &(_, _)| {
            format!("; add rule ip drill cuts ip saddr {from} ip daddr {to} drop")
        };
        self.nft(&format!(
            "flush chain ip drill cuts{}",
            pairs.iter().map(rule).collect::<String>()
        ))
    }

    fn nft(&self, transaction: &str) -> io::Result<()> {
        self.0.run("nft", "nftables", &[transaction])
    }
}
