//! Hosts, each a network namespace, joined by a bridge.

use std::fs::File;
use std::net::Ipv4Addr;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{panic, thread};

use nix::sched::{CloneFlags, setns, unshare};

pub(crate) const HOSTS: u8 = 6;
/// The host that has the bridge, and runs no server.
const OUTSIDE: u8 = 100;

pub(crate) fn address(host: u8) -> Ipv4Addr {
    Ipv4Addr::new(192, 0, 2, host)
}

pub(super) struct Network {
    outside: Host,
    hosts: Vec<Host>,
}

impl Network {
    pub(super) fn new() -> Network {
        // It takes some thirty processes, so many at once would starve the labs that are running.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        let outside = Host::new(OUTSIDE);
        outside.ip("link add name eth0 type bridge");
        outside.bring_up();
        let plug_in = |number| {
            let host = Host::new(number);
            let cable = format!("link add name to{number} up master eth0 type veth");
            outside.ip_with(&format!("{cable} peer name eth0 netns /proc/self/fd/0"), &host);
            host.bring_up();
            host
        };
        Network { hosts: (1..=HOSTS).map(plug_in).collect(), outside }
    }

    pub(super) fn host(&self, number: u8) -> Host {
        assert!((1..=HOSTS).contains(&number), "there is no host {number}");
        self.hosts[usize::from(number) - 1].clone()
    }

    pub(super) fn outside(&self) -> Host {
        self.outside.clone()
    }
}

#[derive(Clone)]
pub(super) struct Host {
    pub(super) address: Ipv4Addr,
    namespace: Arc<File>,
}

impl Host {
    fn new(number: u8) -> Host {
        let namespace = on_another_thread(|| {
            unshare(CloneFlags::CLONE_NEWNET).expect("a network namespace");
            File::open("/proc/thread-self/ns/net").unwrap()
        });
        Host { address: address(number), namespace: Arc::new(namespace) }
    }

    /// The sockets that `work` opens and the processes that it starts belong to this host for good.
    pub(super) fn enter<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        on_another_thread(|| {
            setns(&self.namespace, CloneFlags::CLONE_NEWNET).unwrap();
            work()
        })
    }

    fn bring_up(&self) {
        self.ip(&format!("address add {}/24 dev eth0", self.address));
        self.ip("link set eth0 up");
        self.ip("link set lo up");
    }

    fn ip(&self, line: &str) {
        self.ip_with(line, self);
    }

    /// The namespaces have no names, so `ip` gets that of `other` as its standard input.
    fn ip_with(&self, line: &str, other: &Host) {
        // Ordinary users seldom have these folders on their PATH.
        let ip =
            which::which("ip").or_else(|_| which::which_in("ip", Some("/usr/sbin:/sbin"), "/"));
        let mut command = Command::new(ip.expect("`ip`, from iproute2"));
        command.args(line.split(' ')).stdin(other.namespace.try_clone().unwrap());
        assert!(self.enter(|| command.status()).unwrap().success(), "`ip {line}` failed");
    }
}

/// A network namespace belongs to a thread, and the caller's must stay as it is.
fn on_another_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|why| panic::resume_unwind(why))
}
