//! One client: where it writes, and how it finds another primary.

mod backlog;
mod balanced;
mod dial;
mod health;
mod host_list;
mod library;
mod lookup;
mod poller;
mod subscription;
mod surroundings;

use failsim_core::{Census, Client, Life, Rng, SimState, Time, View};

pub(crate) use self::backlog::Burst;
use self::balanced::Balanced;
use self::host_list::HostList;
use self::library::Library;
use self::poller::Poller;
use self::surroundings::Surroundings;
use crate::client_settings::{ClientKind, ClientSettings};
use crate::node::NodeState;
use crate::plan::ClusterPlan;
use crate::refusal::Refusal;

pub(crate) struct ClientState {
    id: Client,
    behaviour: Behaviour,
    /// The primary that it has turned to.
    pub(crate) view: View,
    /// How long its writes take to be acknowledged, or why they are not.
    pub(crate) service: Result<Time, Refusal>,
}

enum Behaviour {
    Poller(Poller),
    Library(Box<Library>),
    Balanced(Box<Balanced>),
    HostList(HostList),
}

impl ClientState {
    /// A client that has been writing since before the run.
    pub(crate) fn connected(
        id: Client,
        settings: &ClientSettings,
        census: Census,
        rng: &mut Rng,
    ) -> ClientState {
        let behaviour = match settings.kind {
            ClientKind::Library => {
                Behaviour::Library(Box::new(Library::connected(settings, census.watchers, rng)))
            }
            ClientKind::Balanced => {
                Behaviour::Balanced(Box::new(Balanced::connected(settings, census.nodes, rng)))
            }
            ClientKind::HostList => Behaviour::HostList(HostList::connected(settings)),
            _ => Behaviour::Poller(Poller::connected(settings, rng)),
        };
        ClientState { id, behaviour, view: View::default(), service: Ok(Time::ZERO) }
    }

    /// Moves the client on to the present. Returns when it next changes by itself.
    pub(crate) fn update(
        &mut self,
        now: Time,
        nodes: &[NodeState],
        plan: &ClusterPlan,
        sim: &SimState,
    ) -> Time {
        let life = sim.network.life(self.id);
        if life != Life::Running {
            match &mut self.behaviour {
                Behaviour::Poller(poller) => poller.halt(life),
                Behaviour::Library(library) => library.halt(life, now),
                Behaviour::Balanced(balanced) => balanced.halt(life),
                Behaviour::HostList(list) => list.halt(life, now),
            }
            self.service = Err(Refusal::ClientDown);
            return Time::NEVER;
        }
        let around =
            Surroundings { me: self.id, now, nodes, is_supervised: plan.is_supervised, sim };
        let due;
        (self.view, self.service, due) = match &mut self.behaviour {
            Behaviour::Poller(poller) => poller.update(self.service, &around),
            Behaviour::Library(library) => library.update(&around),
            Behaviour::Balanced(balanced) => balanced.update(&around),
            Behaviour::HostList(list) => list.update(&around),
        };
        due
    }

    /// The writes that had been waiting, if the last update saw them acknowledged.
    pub(crate) fn take_burst(&mut self) -> Option<Burst> {
        match &mut self.behaviour {
            Behaviour::Library(library) => library.burst.take(),
            _ => None,
        }
    }
}
