//! Follows a plan to the letter, and knows nothing of what it is for.

use std::collections::BTreeMap;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

use super::case::{Kind, Placement};
use super::cluster::{Cluster, PATIENCE, Server};
use super::placeholders::fill;
use super::plan::{Action, FileEdit, Named, Step};
use crate::lab::{address, wait_until};

/// How long a person takes to order a failover: more than the Sentinels need for one of their own.
pub(super) const HESITATION: Duration = Duration::from_secs(10);

pub(super) struct Operator<'a> {
    /// The files that the plan was made from.
    pub(super) originals: &'a BTreeMap<String, String>,
}

impl Operator<'_> {
    pub(super) fn follow(&self, step: &Step, cluster: &mut Cluster) {
        if step.runs("SENTINEL FAILOVER") {
            sleep(HESITATION);
        }
        for _ in 0..new_hosts(&step.on) {
            self.set_up_host(&step.actions, cluster);
        }
        for index in servers_of(step, cluster) {
            step.actions.iter().for_each(|action| self.act(action, &mut cluster.servers[index]));
        }
    }

    /// Puts the plan's lines into the files that the servers are deployed from.
    pub(super) fn edit_files(&self, edits: &[FileEdit], cluster: &Cluster) {
        for FileEdit { file, edit } in edits {
            for (file, host) in self.files_called(file, cluster) {
                edit.make(&cluster.folder.join(file), |text| fill(text, self.originals, host));
            }
        }
    }

    /// Each with a host that it is deployed on.
    fn files_called(&self, name: &str, cluster: &Cluster) -> Vec<(String, u8)> {
        let mut placements = cluster.servers.iter().map(|server| &server.placement);
        let kind = match name {
            "the other nodes' files" => Kind::Node,
            "the other Sentinels' files" => Kind::Sentinel,
            _ => {
                let user = placements.find(|one| one.file == name);
                return vec![(name.into(), user.unwrap_or(&cluster.servers[0].placement).host)];
            }
        };
        let others =
            placements.filter(|one| one.kind == kind && !self.originals.contains_key(&one.file));
        others.map(|one| (one.file.clone(), one.host)).collect()
    }

    fn act(&self, action: &Action, server: &mut Server) {
        let (host, file) = (server.placement.host, server.placement.file.clone());
        let fill = |text: &str| fill(text, self.originals, host);
        match action {
            Action::Run { command } => {
                let words = split(&fill(command));
                if let Err(error) = server.run(&Vec::from_iter(words.iter().map(String::as_str))) {
                    // A server that shuts down hangs up without a reply.
                    let has_ended = error.code().is_none()
                        && wait_until(PATIENCE, || server.process.has_exited());
                    assert!(has_ended, "`{command}` on {file}: {error}");
                    server.is_running = false;
                }
            }
            Action::Await { command, until } => {
                let words = split(&fill(command));
                let words = Vec::from_iter(words.iter().map(String::as_str));
                server.await_reply(&words, |reply| until.iter().all(|one| one.holds_in(reply)));
            }
            Action::Stop => server.is_running = !server.process.try_stop(),
            Action::Start => {
                server.process.start();
                assert!(!server.process.has_exited(), "{file} does not start again");
                server.is_running = true;
            }
            Action::Edit { edit } => edit.make(server.process.config(), fill),
            Action::DelayRestarts { seconds } => {
                server.restart_delay = Some(Duration::from_secs(*seconds))
            }
            Action::Other { instruction } if instruction.starts_with("replace its container") => {
                server.process.stop();
                server.process.wipe_data();
                server.process.start();
            }
            Action::Other { instruction } if instruction.starts_with("if it refuses and logs") => {
                stop_after_the_rewrite(server)
            }
            Action::Other { instruction } if instruction.contains("equals master_repl_offset") => {
                server.await_reply(&["INFO", "replication"], have_caught_up);
            }
            Action::Other { instruction } => panic!("nobody knows how to {instruction}"),
            Action::Copy { .. } => panic!("{file} is on no new host"),
        }
    }

    fn set_up_host(&self, actions: &[Action], cluster: &mut Cluster) {
        let [Action::Copy { from }, rest @ ..] = actions else { panic!("a new host has no file") };
        let (model, host) = (&cluster.servers[server_called(from, cluster)], cluster.free_host());
        let placement = Placement { host, file: format!("added-{host}.conf"), ..model.placement };
        let config = cluster.folder.join(&placement.file);
        fs::write(&config, copy(model, host)).unwrap();

        let mut rest = rest.iter();
        for action in rest.by_ref().take_while(|action| !matches!(action, Action::Start)) {
            let Action::Edit { edit } = action else { panic!("{action:?} before the start") };
            edit.make(&config, |text| fill(text, self.originals, host));
        }
        let added = cluster.add(placement);
        rest.for_each(|action| self.act(action, &mut cluster.servers[added]));
    }
}

fn stop_after_the_rewrite(node: &mut Server) {
    if node.is_running {
        let has_finished = || {
            let log = node.process.log();
            let since = log.rsplit_once("Writing initial AOF").expect("the reason").1;
            since.contains("rewrite finished")
        };
        assert!(wait_until(PATIENCE, has_finished), "the rewrite does not end");
        node.process.stop();
        node.is_running = false;
    }
}

/// Whether a primary's `INFO` shows its own offset for every replica.
fn have_caught_up(info: &str) -> bool {
    let own = info.lines().find_map(|line| line.strip_prefix("master_repl_offset:")).unwrap();
    let mut replicas = info.lines().filter(|line| line.contains(",offset="));
    replicas.all(|line| line.contains(&format!(",offset={own},")))
}

/// A server's live file, with the address of `host` in its `bind` and `announce-ip` lines.
fn copy(model: &Server, host: u8) -> String {
    let [old, new] = [model.placement.host, host].map(|host| address(host).to_string());
    let moved = |line: &str| match line.starts_with("bind ") || line.contains("announce-ip ") {
        true => line.replace(&old, &new) + "\n",
        false => format!("{line}\n"),
    };
    let text = fs::read_to_string(model.process.config()).unwrap();
    // The lab's hosts share one disk, so the same `dir` would be the same folder.
    text.lines().filter(|line| !line.starts_with("dir ")).map(moved).collect()
}

fn new_hosts(place: &str) -> usize {
    // The lab has no zones, so any new host will do.
    let place = place.split_once(" in ").map_or(place, |(hosts, _zone)| hosts);
    match place.strip_suffix(" new hosts") {
        Some(count) => count.parse().unwrap(),
        None => usize::from(place == "a new host"),
    }
}

fn servers_of(step: &Step, cluster: &Cluster) -> Vec<usize> {
    let servers = || cluster.servers.iter().enumerate();
    if step.on == "each Sentinel" {
        let running =
            servers().filter(|(_, one)| one.is_running && one.placement.kind == Kind::Sentinel);
        return running.map(|(index, _)| index).collect();
    }
    let find = |Named { name, file }: &Named| match file {
        Some(file) => servers().position(|(_, one)| one.placement.file == *file).unwrap(),
        None => server_called(name, cluster),
    };
    step.processes.iter().map(find).collect()
}

/// `node-2` is the second node, and `watcher-1` the first Sentinel.
fn server_called(name: &str, cluster: &Cluster) -> usize {
    let (kind, number) = name.split_once('-').unwrap();
    let kind = if kind == "node" { Kind::Node } else { Kind::Sentinel };
    let mut alike =
        (0..cluster.servers.len()).filter(|&index| cluster.servers[index].placement.kind == kind);
    alike.nth(number.parse::<usize>().unwrap() - 1).unwrap_or_else(|| panic!("there is no {name}"))
}

/// Without comments and escapes, a shell's rules are those of `redis-cli`.
fn split(command: &str) -> Vec<String> {
    assert!(!command.contains(['#', '\\']), "`{command}` needs the rules of redis-cli");
    shlex::split(command).expect("balanced quotes")
}
