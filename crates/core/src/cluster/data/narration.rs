//! Tells a full trace what nodes and clients do. They have no events, so their states are compared.

use super::Data;
use crate::cluster::server::Server;
use crate::cluster::writer::{Refusal, Writer};
use crate::ids::{Client, Node, Process, Set};
use crate::journal::Event;
use crate::network::{Life, Path};
use crate::scene::Scene;
use crate::time::Time;

/// What has been told so far.
#[derive(Default)]
pub(super) struct Told {
    lives: Vec<(Process, Life)>,
    nodes: Vec<NodeState>,
    clients: Vec<ClientState>,
}

#[derive(Clone, Copy)]
struct NodeState {
    refusal: Option<Refusal>,
    session: u32,
}

#[derive(Clone, Copy)]
struct ClientState {
    node: Node,
    refusal: Option<Refusal>,
    refused_since: Option<Time>,
}

impl NodeState {
    fn of(server: &Server) -> NodeState {
        let is_running = server.life == Life::Running;
        let refusal = if is_running { server.refusal() } else { Some(Refusal::Unreachable) };
        NodeState { refusal, session: server.follower.session }
    }
}

impl Told {
    /// A cluster that has settled.
    pub(super) fn new(data: &Data) -> Told {
        let census = data.plan.layout.census();
        let node = |server: &Server| NodeState {
            refusal: (!server.is_primary()).then_some(Refusal::Replica),
            session: server.follower.session,
        };
        let client = ClientState { node: Node::default(), refusal: None, refused_since: None };
        Told {
            lives: census.processes().map(|process| (process, Life::Running)).collect(),
            nodes: data.servers.iter().map(node).collect(),
            clients: vec![client; census.clients],
        }
    }

    #[cold]
    pub(super) fn catch_up(&mut self, servers: &[Server], writers: &[Writer], scene: &mut Scene) {
        for (process, told) in &mut self.lives {
            let (process, life) = (*process, scene.network.life(*process));
            if life != std::mem::replace(told, life) {
                scene.record(|| Event::Became { process, life });
            }
        }
        for (server, told) in servers.iter().zip(&mut self.nodes) {
            tell_of_node(server, std::mem::replace(told, NodeState::of(server)), scene);
        }
        for (client, writer) in Set::<Client>::first(writers.len()).iter().zip(writers) {
            self.clients[client].catch_up(client, writer, scene);
        }
    }

    pub(super) fn finish(&self, scene: &mut Scene) {
        for (client, told) in Set::<Client>::first(self.clients.len()).iter().zip(&self.clients) {
            if let Some(from) = told.refused_since {
                scene.record(|| Event::Outage { client: Some(client), from, until: None });
            }
        }
    }
}

fn tell_of_node(server: &Server, before: NodeState, scene: &mut Scene) {
    let (node, source, now) = (server.id, server.view.primary, NodeState::of(server));
    if now.session != before.session && server.follower.is_online() {
        scene.convey(source.into(), node.into(), "Data");
        scene.record(|| Event::Synced { node, source, is_full: server.was_copied_in_full });
    }
    match now.refusal.map(Refusal::rule) {
        _ if now.refusal == before.refusal => {}
        None => scene.record(|| Event::Writable { node }),
        Some(None) if before.refusal.is_some() => {}
        Some(rule) => scene.record(|| Event::Unwritable { node, rule }),
    }
}

impl ClientState {
    fn catch_up(&mut self, client: Client, writer: &Writer, scene: &mut Scene) {
        let (me, node, refusal) = (client.into(), writer.view.primary, writer.service.err());
        let before = *self;
        (self.node, self.refusal) = (node, refusal);
        if node != before.node {
            let informant = scene.network.running_watchers().iter().find(|&watcher| {
                let is_in_reach =
                    matches!(scene.network.path(me, watcher.into()), Path::Open { .. });
                is_in_reach && scene.view(watcher) == writer.view
            });
            informant.into_iter().for_each(|watcher| scene.convey(watcher.into(), me, "Address"));
            scene.record(|| Event::Turned { client, node });
        }
        let Some(refusal) = refusal else {
            if node != before.node || before.refusal.is_some() {
                scene.convey(me, node.into(), "Write");
                scene.convey(node.into(), me, "Acknowledgement");
                scene.record(|| Event::Served { client, node });
            }
            if let Some(from) = self.refused_since.take() {
                let until = Some(scene.calendar());
                scene.record(|| Event::Outage { client: Some(client), from, until });
            }
            return;
        };
        self.refused_since.get_or_insert(scene.calendar());
        // The handshake with another node is no news.
        let is_connecting = refusal == Refusal::Unreachable && node != before.node;
        if Some(refusal) != before.refusal && !is_connecting {
            scene.record(|| Event::Refused { client, reason: refusal.reason() });
        }
    }
}
