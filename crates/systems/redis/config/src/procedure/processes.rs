//! Restarts, adds and retires processes, and waits for the cluster to be whole.

use failsim_cluster::Persistence;
use failsim_core::Time;
use failsim_platform::Storage;
use failsim_system::{Action, Edit, Expected, Instruction, Procedure, Step};

use super::steps::replacing;
use crate::access::Access;
use crate::command::Command;
use crate::completeness::FEWEST_SENTINELS;
use crate::conflict::ConflictKind;
use crate::deployment::RedisDeployment;
use crate::directive::Directive;
use crate::hosting::Platform;
use crate::member::Member;
use crate::sentinel::SentinelConfig;
use crate::spread::Spread;
use crate::zones::Zones;

impl RedisDeployment {
    /// Waits until every replica is linked and every Sentinel sees the whole cluster. Other changes
    /// are safe only then, and it also proves the counts that were assumed.
    pub fn await_health(&self) -> Procedure {
        let mut procedure = Procedure::default();
        let replicas = self
            .all_nodes()
            .skip(1)
            // After a planned failover, any of them may be the primary.
            .filter(|_| !self.hosting.has_new_primary)
            .map(|node| (node, self.await_link(node).into_iter().collect()));
        self.add_steps(&mut procedure, replicas.collect());
        self.add_step(
            &mut procedure,
            self.all_sentinels(),
            [self.await_cluster(self.sentinels_expected())],
        );
        procedure
    }

    /// Known Sentinels without a file may be gone, and a reset then forgets them. Of those, only as
    /// many must turn up as it takes to survive the loss of one.
    pub(super) fn sentinels_expected(&self) -> usize {
        let running = self.sentinels.len() - self.dead_sentinels;
        let files = self.conflicts().into_iter().find_map(|conflict| match conflict.kind {
            ConflictKind::MorePeersThanFiles { files } => Some(files),
            _ => None,
        });
        let quorums = self.sentinels.iter().map(|sentinel| sentinel.quorum.value as usize);
        let needed = quorums.map(|quorum| quorum + 1).fold(FEWEST_SENTINELS, usize::max);
        files.map_or(running, |files| files.max(needed).min(running))
    }

    pub(super) fn await_link(&self, replica: Member) -> Option<Action> {
        let command = format!("{} replication", self.name_on(replica, Command::Info)?);
        Some(Action::Await { command, shows: vec![("master_link_status", Expected::Is("up"))] })
    }

    pub(super) fn await_cluster(&self, sentinels: usize) -> Action {
        let mut shows = vec![
            ("flags", Expected::Is("master")),
            ("num-slaves", Expected::AtLeast(self.nodes.len() - 1)),
            ("num-other-sentinels", Expected::AtLeast(sentinels.saturating_sub(1))),
        ];
        shows.retain(|(_, expected)| *expected != Expected::AtLeast(0));
        Action::Await { command: format!("SENTINEL MASTER {}", self.master_word()), shows }
    }

    /// Restarts a process with its file edited, unless that would lose its data.
    pub(super) fn restart(
        &self,
        member: Member,
        edits: Vec<Edit>,
        procedure: &mut Procedure,
    ) -> Option<Vec<Action>> {
        let ping = self
            .name_on(member, Command::Ping)
            .map(|command| Action::Await { command, shows: Vec::new() });
        let mut actions = self.stop_and_start(member, edits)?;
        if member.is_sentinel() {
            actions.extend(ping);
            return Some(actions);
        }
        if self.home(member).is_none() && !self.is_on(&Platform::Servers) {
            procedure.prices.push("A node keeps its data through a restart only if its disk does.");
        }
        let is_linked =
            member != Member::PRIMARY && Access::new(self).can_follow(member, Member::PRIMARY);
        if member == Member::PRIMARY {
            procedure.prices.push("Writes stop while the primary saves, restarts and loads.");
        } else if self.nodes[0].min_replicas.value as usize + 1 >= self.nodes.len() {
            procedure.prices.push("The write guard refuses writes while a replica restarts.");
        }
        actions.extend(self.await_link(member).filter(|_| is_linked).or(ping));
        Some(actions)
    }

    fn stop_and_start(&self, member: Member, edits: Vec<Edit>) -> Option<Vec<Action>> {
        let saves = |node: usize| self.nodes[node].persistence().value != Persistence::None;
        if self.home(member).is_some() {
            let is_safe = member.is_sentinel()
                || saves(member.index()) && self.hosting.storage.value == Storage::Lasting;
            return is_safe.then(|| vec![self.replace()]);
        }
        let edits = edits.into_iter().map(|edit| self.worded(member, edit).map(Action::Edit));
        let edits: Vec<_> = edits.collect::<Option<_>>()?;
        let parts = match member {
            // A running Sentinel would write over the edit.
            Member::Sentinel(_) => [vec![self.stop()], edits],
            // A replica begins a new log after each full copy, which the primary's restart may
            // have caused. Its `INFO` would show that, but may be the very command that it lacks.
            Member::Node(node @ 1..) if self.nodes[node].append_only.value => {
                let text = "if it refuses and logs \"Writing initial AOF\", wait until it logs that \
                            the rewrite has finished, and stop it again";
                [edits, vec![self.stop(), Action::Other(Instruction::new(text, []))]]
            }
            Member::Node(node) if saves(node) => [edits, vec![self.stop()]],
            Member::Node(_) => {
                let save = format!("{} SAVE", self.name_on(member, Command::Shutdown)?);
                [edits, vec![Action::Run(save)]]
            }
        };
        Some(parts.into_iter().flatten().chain([Action::Start]).collect())
    }

    fn stop(&self) -> Action {
        match self.hosting.platform {
            Platform::Servers => Action::Stop,
            _ => Action::Other(Instruction::new("have whatever runs it stop it", [])),
        }
    }

    /// Has each Sentinel forget the processes that are gone. It finds the others again by itself.
    pub(super) fn reset_sentinels(&self, running: usize) -> Procedure {
        let mut procedure = Procedure::default();
        // A Sentinel that is gone counts toward the majority of every master.
        let masters = if self.has_other_masters { "*".into() } else { self.master_word() };
        procedure
            .prices
            .push("For some seconds after its reset, a Sentinel takes no part in a failover.");
        if self.has_other_masters {
            procedure.prices.push("The reset concerns every master, so all must be healthy.");
        }
        let reset = Action::Run(format!("SENTINEL RESET {masters}"));
        self.add_step(&mut procedure, self.all_sentinels(), [reset, self.await_cluster(running)]);
        procedure
    }

    /// Takes the lists of one kind of process out of the Sentinels' files. A Sentinel that is
    /// deployed from such a file would otherwise know again what a reset made it forget.
    pub(super) fn unlist(&self, like: Member) -> Procedure {
        let mut procedure = Procedure::default();
        for (member, sentinel) in self.all_sentinels().zip(&self.sentinels) {
            let (has_list, option) = match like {
                Member::Sentinel(_) => (sentinel.lists_peers, "known-sentinel"),
                Member::Node(_) => (sentinel.lists_replicas, "known-replica"),
            };
            // What a running Sentinel has told of need not stand in anything that is deployed.
            if has_list && sentinel.file.is_some() && !self.is_on(&Platform::Unknown) {
                self.record(&mut procedure, member, Edit::Remove(format!("sentinel {option}")));
            }
        }
        procedure
    }

    /// Gives the Sentinels a new placement, and forgets the dead. New ones start before any is
    /// stopped, so that the majority is never at risk.
    pub fn spread_sentinels(&mut self, spread: &Spread) -> Option<Procedure> {
        if self.home(Member::Sentinel(0)).is_some() {
            return self.scale_sentinels(spread);
        }
        let (mut procedure, count) = (Procedure::default(), spread.count());
        let running = self.sentinels.len() - self.dead_sentinels;
        let Spread { retired, added, .. } = spread;

        let learnt = ["myid", "known-sentinel", "known-replica"];
        let learnt = learnt.map(|option| Action::Edit(Edit::Remove(format!("sentinel {option}"))));
        let copy = [self.copy_file(Member::Sentinel(0))].into_iter().chain(learnt);
        let actions: Vec<_> =
            copy.chain([Action::Start, self.await_cluster(running + 1)]).collect();
        for alike in added.chunk_by(|a, b| a == b) {
            procedure.steps.push(on_new_hosts(alike.len(), alike[0].as_deref(), actions.clone()));
        }
        self.add_step(&mut procedure, retired.iter().copied().map(Member::Sentinel), [self.stop()]);

        let has_gone = !retired.is_empty() || self.dead_sentinels > 0;
        let unlisted = self.unlist(Member::Sentinel(0));
        self.place_sentinels(spread);
        if has_gone {
            procedure.extend(self.reset_sentinels(count).then(unlisted));
        }
        Some(procedure)
    }

    pub(super) fn place_sentinels(&mut self, Spread { kept, added, .. }: &Spread) {
        let model = self.sentinels[0].lookalike();
        self.sentinels = kept.iter().map(|&index| self.sentinels[index].clone()).collect();
        self.dead_sentinels = 0;
        for zone in added {
            let host = self.new_host(zone.as_deref());
            self.sentinels.push(SentinelConfig { host, ..model.clone() });
        }
    }

    /// Has the service manager wait before it restarts a node. No config file changes.
    pub fn delay_restarts(&self, delay: Time) -> Procedure {
        let mut procedure = Procedure::default();
        let action = match self.hosting.platform {
            Platform::Servers => Action::DelayRestarts(delay),
            _ => {
                let text =
                    format!("have whatever runs it wait {delay} before a restart after a crash");
                Action::Other(Instruction::new(text, []))
            }
        };
        self.add_step(&mut procedure, self.all_nodes(), [action]);
        procedure
    }

    fn copy_file(&self, original: Member) -> Action {
        let what = if self.is_on(&Platform::Servers) { "live file" } else { "settings" };
        let named =
            if self.is_on(&Platform::Servers) { "that it names" } else { "files that they name" };
        let instruction = format!(
            "copy the {what} of {} with any {named}, and put the new host's address in \
             any bind or announce-ip line",
            self.describe(original)
        );
        Action::Copy { from: original.into(), instruction }
    }

    /// Adds a replica on a host of its own, in the zone that has the fewest nodes.
    pub fn add_replica(&mut self) -> Option<Procedure> {
        let held = |zone: &&String| {
            self.nodes.iter().filter(|node| self.zones.of(node.host) == Some(zone)).count()
        };
        let zone = self.zones.names().iter().min_by_key(held).cloned();
        let (index, host) = (self.nodes.len(), zone.as_ref().map(|zone| self.new_host(Some(zone))));
        self.resize_replicas(index);
        if let Some(host) = host {
            self.nodes[index].host = host;
        }
        // Its file is a copy of the primary's, with whatever that lacks.
        self.unknown.credentials = false;
        let primary = self.monitored_by(Member::Sentinel(0)).unwrap_or_default().join(" ");
        if self.home(Member::PRIMARY).is_some() {
            return self.scale_replicas(&primary);
        }
        let follow = replacing(&Directive::of("replicaof", &[&primary]));
        let follow = Action::Edit(self.worded(Member::PRIMARY, follow)?);
        let actions = vec![self.copy_file(Member::PRIMARY), follow, Action::Start];
        let steps = vec![on_new_hosts(1, zone.as_deref(), actions)];
        Some(Procedure { steps, ..Procedure::default() })
    }
}

fn on_new_hosts(count: usize, zone: Option<&str>, actions: Vec<Action>) -> Step {
    let hosts = if count == 1 { "a new host".to_owned() } else { format!("{count} new hosts") };
    Step { place: hosts + &Zones::suffix(zone), processes: Vec::new(), actions }
}
