//! How nodes carry out the watchers' commands.

use super::Data;
use crate::cluster::server::Server;
use crate::command::{Command, Nodes, Reply, Status, Uplink, View};
use crate::ids::{Node, Set, Watcher};
use crate::journal::Event;
use crate::obstacles::Obstacles;
use crate::scene::{Report, Scene};
use crate::time::Time;

impl Nodes for Data {
    fn serve(&mut self, node: Node, from: Watcher, command: Command, scene: &mut Scene) -> Reply {
        match command {
            Command::Ping => return Reply::Pong,
            Command::Status => {}
            Command::Seal(epoch) => {
                self.servers[node].seal = self.servers[node].seal.max(epoch);
                scene.report(Report::Moved);
            }
            Command::Adopt(view)
                if view <= self.servers[node].view || view.epoch < self.servers[node].seal => {}
            Command::Adopt(view) => self.change_role(node, from, view, scene),
            Command::Impose(view) => {
                self.change_role(node, from, view, scene);
                self.servers[node].client_session += 1;
            }
        }
        Reply::Status(self.status(node, scene.calendar()))
    }
}

impl Data {
    fn change_role(&mut self, node: Node, from: Watcher, view: View, scene: &mut Scene) {
        let now = scene.calendar();
        self.catch_up(now);
        let server = &mut self.servers[node];
        let was_primary = server.is_primary();
        if view.primary != node {
            server.follow(view, now);
            if was_primary {
                scene.record(|| Event::Demoted { node });
            }
        } else if server.view != view {
            let is_real = self.real_attempts.contains(from);
            let load_time = if was_primary { Time::ZERO } else { self.standby.load_time() };
            server.promote(view, now, &mut self.history);
            server.loading.get_or_insert((now + load_time, is_real));
            self.books.promoted(view, now, is_real);
            scene.change_obstacles(Obstacles::clear);
            scene.record(|| Event::Promoted { view });
        }
        scene.report(Report::Moved);
    }

    pub(super) fn status(&self, node: Node, now: Time) -> Status {
        let server = &self.servers[node];
        let follows = |other: &&Server| other.view.primary == node && other.follower.is_attached();
        let replicas = self.servers.iter().filter(follows).map(|replica| replica.id);
        Status {
            view: server.view,
            uplink: if server.is_primary() { Uplink::None } else { server.follower.uplink(now) },
            seal: server.seal,
            data_epoch: self.history.origin(server.held.branch).view.epoch,
            offset: self.history.offset(server.held_at(now, &*self.standby)),
            knows_history: server.knows_history,
            priority: server.settings.priority,
            run_id: server.run_id,
            replicas: replicas.collect::<Set<_>>() - Set::only(node),
        }
    }
}
