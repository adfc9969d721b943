//! Passes every packet of a trial's namespace through a TUN device, and delays or drops it there.
//!
//! This is below TCP, so the kernel really sends again and slows down. It needs no netem, which
//! many kernels lack, and draws from the scenario's own distributions.

#![expect(clippy::disallowed_methods, reason = "real packets wait by the real clock")]

use std::collections::BTreeMap;
use std::io::{self, Error};
use std::net::Ipv4Addr;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use failsim_core::{Life, Network, Process, Rng, Time};
use tun_rs::{DeviceBuilder, SyncDevice};

use super::namespace::Namespace;
use crate::addresses::CONTAINER_NETWORK;
use crate::random::random;
use crate::testbed::duration;

const DEVICE_FILE: &str = "/dev/net/tun";
const DEVICE: &str = "relay";
/// That of Ethernet, since throughput under loss depends on it.
const MTU: usize = 1500;
/// The packets that may wait to be read, so that a burst loses none by itself.
const QUEUE: usize = 30_000;

/// Its threads end with the process.
pub(super) struct Relay(Arc<Mutex<Option<Conditions>>>);

/// What packets meet. Those from or to any other address, such as the drill's own, pass at once.
pub(super) struct Conditions {
    pub(super) processes: BTreeMap<Ipv4Addr, Process>,
    pub(super) network: Network,
    /// Whether packets are dropped too, and not only delayed.
    pub(super) drops: bool,
}

/// The addresses and ports of one direction of a connection.
type Flow = (Ipv4Addr, Ipv4Addr, [u8; 4]);

impl Relay {
    /// Until it is given conditions, all packets pass at once.
    pub(super) fn start(namespace: &Namespace) -> io::Result<Relay> {
        let device = Arc::new(open_device(namespace)?);
        let (conditions, rng) = (Arc::<Mutex<_>>::default(), Rng::new(random()?));
        let (sender, receiver) = mpsc::channel();
        let (source, shared) = (device.clone(), conditions.clone());
        std::thread::spawn(move || take_in(&source, &shared, rng, &sender));
        std::thread::spawn(move || deliver(&device, &receiver));
        Ok(Relay(conditions))
    }

    /// Packets that are on their way still arrive.
    pub(super) fn set(&self, conditions: Conditions) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(conditions);
    }
}

fn open_device(namespace: &Namespace) -> io::Result<SyncDevice> {
    namespace.check()?;
    let unusable = |error| Error::other(format!("{DEVICE_FILE} cannot be used ({error})"));
    // The library would make a missing device file, which would outlive the drill.
    std::fs::metadata(DEVICE_FILE).map_err(unusable)?;
    let device = DeviceBuilder::new().name(DEVICE).build_sync().map_err(unusable)?;
    // The kernel is to take packets from the device that bear its own loopback addresses.
    namespace.configure(DEVICE, "route_localnet", "1")?;
    namespace.configure(DEVICE, "accept_local", "1")?;
    [DEVICE, "all"].iter().try_for_each(|name| namespace.configure(name, "rp_filter", "0"))?;
    namespace.ip(&format!("link set {DEVICE} up mtu {MTU} txqueuelen {QUEUE}"))?;
    let [a, b, c] = CONTAINER_NETWORK;
    for block in ["127.0.0.0/8".into(), format!("{a}.{b}.{c}.0/24")] {
        add_route(namespace, &format!("{block} dev {DEVICE} table 1"))?;
    }
    // What processes send takes that route, ahead of the rule that would deliver it locally.
    namespace.ip("rule add pref 1 iif lo lookup 1")?;
    namespace.ip("rule add pref 2 lookup local")?;
    namespace.ip("rule del pref 0")?;
    Ok(device)
}

/// Throughput under loss depends on congestion control. CUBIC is the default, and every kernel has Reno.
pub(super) fn add_route(namespace: &Namespace, route: &str) -> io::Result<()> {
    let add = |control| namespace.ip(&format!("route add {route} congctl {control}"));
    add("cubic").or_else(|_| add("reno"))
}

/// Has the packets that arrive on `device` pass the relay too.
pub(super) fn take_from(namespace: &Namespace, device: &str) -> io::Result<()> {
    namespace.configure(device, "rp_filter", "0")?;
    namespace.ip(&format!("rule add pref 1 iif {device} lookup 1"))
}

/// Decides when each packet arrives. As in the model, none overtakes another of its connection.
fn take_in(
    device: &SyncDevice,
    conditions: &Mutex<Option<Conditions>>,
    mut rng: Rng,
    onward: &Sender<(Instant, Vec<u8>)>,
) {
    let (mut buffer, mut clear_at) = ([0; MTU], BTreeMap::<Flow, Instant>::new());
    while let Ok(length) = device.recv(&mut buffer) {
        let (packet, now) = (&buffer[..length], Instant::now());
        let Some(flow) = flow_of(packet) else { continue };
        let conditions = conditions.lock().unwrap_or_else(PoisonError::into_inner);
        let delay = conditions.as_ref().map_or(Some(Time::ZERO), |own| own.delay(flow, &mut rng));
        if let Some(delay) = delay {
            let arrival = clear_at.entry(flow).or_insert(now);
            *arrival = (*arrival).max(now + duration(delay));
            let _ = onward.send((*arrival, packet.to_vec()));
        }
    }
}

fn deliver(device: &SyncDevice, incoming: &Receiver<(Instant, Vec<u8>)>) {
    let mut on_the_way = BTreeMap::<(Instant, u64), Vec<u8>>::new();
    for number in 0.. {
        while let Some(first) = on_the_way.first_entry()
            && first.key().0 <= Instant::now()
        {
            let _ = device.send(&first.remove());
        }
        let next = on_the_way.keys().next();
        let wait =
            next.map_or(Duration::MAX, |(at, _)| at.saturating_duration_since(Instant::now()));
        match incoming.recv_timeout(wait) {
            Ok((arrival, packet)) => drop(on_the_way.insert((arrival, number), packet)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// Reads an IPv4 header, and the ports that follow it.
fn flow_of(packet: &[u8]) -> Option<Flow> {
    let four_at = |start: usize| packet.get(start..)?.first_chunk::<4>().copied();
    let header_words = packet.first().filter(|&first| first >> 4 == 4)? & 0xf;
    Some((four_at(12)?.into(), four_at(16)?.into(), four_at(usize::from(header_words) * 4)?))
}

impl Conditions {
    /// None if the packet is dropped.
    fn delay(&self, (from, to, _): Flow, rng: &mut Rng) -> Option<Time> {
        let (Some(&from), Some(&to)) = (self.processes.get(&from), self.processes.get(&to)) else {
            return Some(Time::ZERO);
        };
        let network = &self.network;
        let is_lost = network.life(from).max(network.life(to)) >= Life::Off
            || network.loses(from, to, rng.bits() as u32);
        (!(self.drops && is_lost)).then(|| network.latency(from, to).sample(rng.bits() as u32))
    }
}

#[cfg(test)]
mod tests {
    use failsim_core::Node;

    use super::*;
    use crate::tests::scenario;

    #[test]
    fn packets_meet_the_scenarios_links_and_the_drills_own_meet_none() {
        let scenario = scenario(&[("network.latency", "10ms..30ms"), ("network.loss", "0.25")]);
        let [drill, first, second] = [0, 1, 2].map(|last| Ipv4Addr::new(127, 9, 9, last));
        let processes = [(first, Node(0).into()), (second, Node(1).into())].into();
        let mut conditions =
            Conditions { processes, network: scenario.network().clone(), drops: true };
        let delays = |conditions: &Conditions, from: Ipv4Addr| {
            let packet = [&[0x45; 12][..], &from.octets(), &second.octets(), &[0; 20]].concat();
            let (flow, mut rng) = (flow_of(&packet).unwrap(), Rng::new(1));
            (0..1000).filter_map(|_| conditions.delay(flow, &mut rng)).collect::<Vec<_>>()
        };
        let lossy = delays(&conditions, first);
        assert!((700..800).contains(&lossy.len()));
        assert!(lossy.iter().all(|delay| (Time::millis(10)..Time::millis(30)).contains(delay)));
        conditions.network.set_life(Node(1).into(), Life::Off);
        assert_eq!(delays(&conditions, first), []);
        assert_eq!(delays(&conditions, drill), [Time::ZERO; 1000]);
        conditions.drops = false;
        assert_eq!(delays(&conditions, first).len(), 1000);
        assert_eq!([flow_of(&[0x60; 40]), flow_of(&[0x45; 20])], [None; 2]);
    }
}
