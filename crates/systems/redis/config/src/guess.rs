//! What the files leave open, and the worse cases that they would fit as well.

use failsim_system::{Guess, SourceLine};

use crate::age::Age;
use crate::command::Command;
use crate::completeness::usual_nodes;
use crate::deployment::RedisDeployment;
use crate::distinct::distinct;
use crate::member::Member;
use crate::node::NodeConfig;
use crate::roster;
use crate::sentinel::SentinelConfig;
use crate::sourced::{Address, Sourced};

impl RedisDeployment {
    /// Takes it that NAT and flags make all addresses and roles fit, and that protected mode is off
    /// wherever no line turns it on.
    pub fn assume_reachable(&mut self) {
        self.unknown.network = false;
        self.doubts.address = None;
        self.assume_unprotected();
    }

    pub(crate) fn assume_unprotected(&mut self) {
        for mode in self.nodes.iter_mut().map(|node| &mut node.security.listener.protected_mode) {
            mode.value &= mode.line.is_some();
        }
    }

    /// The guesses that could hide a blocked failover. The stock deployment describes nobody's
    /// cluster, and so has none.
    pub fn guesses(&self) -> Vec<Guess<Self>> {
        let all = [
            Self::fewer_sentinels,
            Self::fewer_replicas,
            Self::shared_file,
            Self::shared_priority,
            Self::different_names,
            Self::protected_by_default,
            Self::unknown_version,
            Self::no_forwarding,
            Self::roles_as_written,
            Self::weak_login,
            Self::unknown_names,
            Self::unproven_address,
            Self::shared_host,
        ];
        all.into_iter().filter(|_| self.has_files()).filter_map(|guess| guess(self)).collect()
    }

    fn changed(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut alternative = self.clone();
        change(&mut alternative);
        alternative
    }

    fn files_like(&self, member: Member) -> usize {
        self.all_like(member).filter(|&one| self.file(one).is_some()).count()
    }

    /// Nobody means to run fewer Sentinels than their quorum, but some may have been left without
    /// this master.
    fn fewer_sentinels(&self) -> Option<Guess<Self>> {
        let (assumed, files) = (self.sentinels.len(), self.files_like(Member::Sentinel(0)));
        let quorums = self.sentinels.iter().map(|sentinel| sentinel.quorum.value as usize);
        let least = quorums
            .filter(|_| !self.unknown.has_bystanders)
            .fold(files.max(self.dead_sentinels), usize::max);
        (self.unknown.peers && files > 0 && least < assumed).then(|| Guess {
            assumed: format!("No file lists the Sentinels, so {assumed} are a guess."),
            otherwise: format!("with {least} Sentinel{}", if least == 1 { "" } else { "s" }),
            settled_by: "--sentinels N, or a running Sentinel's file",
            alternative: self.changed(|all| all.resize_sentinels(least)),
        })
    }

    fn fewer_replicas(&self) -> Option<Guess<Self>> {
        let assumed = self.nodes.len() - 1;
        let least = self.nodes[1..].iter().filter(|node| node.file.is_some()).count().max(1);
        (self.unknown.replicas && least < assumed).then(|| Guess {
            assumed: format!("No file lists the replicas, so {assumed} are a guess."),
            otherwise: "with 1 replica".into(),
            settled_by: "--replicas N, or a running Sentinel's file",
            alternative: self.changed(|all| all.resize_replicas(least)),
        })
    }

    /// A priority singles a replica out, unless all replicas share its file.
    fn shared_priority(&self) -> Option<Guess<Self>> {
        let priority = &roster::model_file(&self.nodes)?.priority;
        let is_unseen = |node: &NodeConfig| node.file.is_none() && node.priority.line.is_none();
        (priority.value == 0 && self.nodes[1..].iter().any(is_unseen)).then(|| Guess {
            assumed: "The replicas without a file are taken to have a priority above 0.".into(),
            otherwise: "if they share the file with priority 0".into(),
            settled_by: "each replica's file",
            alternative: self.changed(|all| {
                all.nodes[1..]
                    .iter_mut()
                    .filter(|node| is_unseen(node))
                    .for_each(|node| node.priority = priority.clone());
            }),
        })
    }

    /// Sentinels that have found each other monitor one node, whatever they call it.
    fn different_names(&self) -> Option<Guess<Self>> {
        let primary = &self.primary.as_ref()?.value;
        let is_apart = |sentinel: &SentinelConfig| {
            let differs = |own: &Sourced<Address>| {
                own.value.host != primary.host && (own.value.is_name() || primary.is_name())
            };
            !sentinel.lists_peers
                && sentinel.config_epoch.value == 0
                && sentinel.primary.as_ref().is_some_and(differs)
        };
        (self.unknown.network && self.sentinels.iter().any(is_apart)).then(|| Guess {
            assumed: "The Sentinels name the primary in different ways, which are taken to mean \
                      one host."
                .into(),
            otherwise: "if they mean different hosts".into(),
            settled_by: "one name in all monitor lines, or --reachable",
            alternative: self.changed(|all| {
                all.sentinels
                    .iter_mut()
                    .filter(|sentinel| is_apart(sentinel))
                    .for_each(|sentinel| sentinel.security.is_cut_off = true);
            }),
        })
    }

    fn shared_file(&self) -> Option<Guess<Self>> {
        let alternative = self.changed(|all| all.unknown.credentials = false);
        self.has_fewer_barriers_than(&alternative).then(|| Guess {
            assumed:
                "No replica's file was given, so replicas are taken to have the right masterauth."
                    .into(),
            otherwise: "if they share the file that lacks it".into(),
            settled_by: "a replica's file",
            alternative,
        })
    }

    /// A file that says where to listen may be a container's or a server's. Any other is taken for
    /// a fragment, and so is one with only a port that may stand for several nodes.
    fn protected_by_default(&self) -> Option<Guess<Self>> {
        let is_open = self.unknown.network && self.nodes.iter().all(|node| !node.is_listed);
        let are_all_given = self.nodes.iter().all(|node| node.file.is_some());
        let recent = self.changed(|all| all.age = Age::Settled);
        let alternative = recent.changed(|all| {
            for listener in all.nodes.iter_mut().map(|node| &mut node.security.listener) {
                let is_whole = listener.bind.line.is_some()
                    || are_all_given && listener.plain_port.line.is_some();
                listener.protected_mode.value |= listener.protected_mode.line.is_none() && is_whole;
            }
        });
        (is_open && recent.has_fewer_barriers_than(&alternative)).then(|| Guess {
            assumed:
                "No line sets protected-mode, so it is taken to be off, as in the container images."
                    .into(),
            otherwise: "if it is on, as in other builds of Redis 7".into(),
            settled_by: "a protected-mode line, or --reachable",
            alternative,
        })
    }

    /// Protected mode shuts others out of a server with a `bind` line only from Redis 7.
    fn unknown_version(&self) -> Option<Guess<Self>> {
        let (assumed, otherwise, age) = match &self.age {
            Age::LooksOld(line) => (
                format!(
                    "The version is unknown, and {line} has an old spelling, so a bind line is \
                     taken to lift protected mode, as before Redis 7."
                ),
                "on Redis 7 or later",
                Age::Settled,
            ),
            Age::Unknown => (
                "The version is unknown, so protected mode is taken to hold despite a bind line, \
                 as from Redis 7."
                    .into(),
                "before Redis 7",
                Age::Old,
            ),
            Age::Settled | Age::Old => return None,
        };
        let alternative = self.changed(|all| all.age = age);
        (self.barriers().len() != alternative.barriers().len()).then(|| Guess {
            assumed,
            otherwise: otherwise.into(),
            settled_by: "--server-version",
            alternative,
        })
    }

    fn no_forwarding(&self) -> Option<Guess<Self>> {
        let unproven = |member| {
            let mut lines = self.security(member).listener.needs_forwarding(self.address(member));
            lines.retain(|_| self.file(member).is_some());
            lines
        };
        let lines = distinct(self.members().flat_map(unproven).map(|line| line.to_string()));
        (self.unknown.network && !lines.is_empty()).then(|| Guess {
            assumed: format!(
                "Some addresses do not agree ({}), so NAT is taken to make them meet.",
                lines.join(", ")
            ),
            otherwise: "without NAT".into(),
            settled_by: "addresses that agree, or --reachable",
            alternative: self.changed(|all| {
                for member in self.members().filter(|&member| !unproven(member).is_empty()) {
                    all.security_mut(member).is_cut_off = true;
                }
            }),
        })
    }

    /// Until a Sentinel has seen a replica, only `replicaof` lines show who follows whom.
    fn roles_as_written(&self) -> Option<Guess<Self>> {
        let astray: Vec<_> = self
            .all_nodes()
            .filter_map(|node| Some((node, self.wrong_role(node.index())?)))
            .collect();
        let is_open = self.unknown.network && self.nodes.iter().all(|node| !node.is_listed);
        let monitor = self
            .primary
            .as_ref()
            .and_then(|primary| primary.line.as_ref())
            .filter(|_| is_open && !astray.is_empty())?;
        let evidence = distinct(astray.iter().map(|(_, evidence)| evidence.clone())).join(", ");
        Some(Guess {
            assumed: format!(
                "The nodes' roles ({evidence}) do not fit {monitor}, so flags or commands are \
                 taken to put them right."
            ),
            otherwise: "with the roles as written".into(),
            settled_by: "replicaof lines that fit, a running Sentinel's file, or --reachable",
            alternative: self.changed(|all| {
                // Replicas without a file are taken to be like those with one.
                let unseen = self.all_nodes().skip(1).filter(|&node| self.file(node).is_none());
                astray
                    .iter()
                    .map(|&(node, _)| node)
                    .chain(unseen)
                    .for_each(|node| all.security_mut(node).is_cut_off = true)
            }),
        })
    }

    /// What shows that a node does not start in the role that it is taken to have.
    fn wrong_role(&self, index: usize) -> Option<String> {
        let node = &self.nodes[index];
        let Some(file) = &node.file else {
            // So many files are likely all there are, and then the primary's has the line too.
            let has_all = index == 0 && self.files_like(Member::PRIMARY) >= usual_nodes();
            return has_all.then(|| "every file has replicaof".into());
        };
        let Some(followed) = &node.replica_of.value else {
            let listener = &node.security.listener;
            let is_whole = listener.bind.line.is_some() || listener.plain_port.line.is_some();
            return (index > 0 && is_whole && !roster::is_replica(node))
                .then(|| format!("{file} has no replicaof"));
        };
        let primary = self.nodes[0].address.as_ref()?;
        let are_comparable =
            [followed, primary].iter().all(|one| one.ip().is_some() && one.port != 0);
        let is_astray = index == 0 || are_comparable && followed != primary;
        node.replica_of.line.as_ref().filter(|_| is_astray).map(SourceLine::to_string)
    }

    fn weak_login(&self) -> Option<Guess<Self>> {
        let login = self.observed.as_ref()?.weak_login.as_ref()?;
        let alternative = self.changed(|all| {
            all.sentinels.iter_mut().for_each(|sentinel| sentinel.credentials = login.clone());
        });
        let place = login.user.line.as_ref()?.place();
        self.has_fewer_barriers_than(&alternative).then(|| Guess {
            assumed:
                "No reply shows Sentinel's user, so it is taken to be one with all the rights \
                      that it needs."
                    .into(),
            otherwise: format!("if it is the user on {place}"),
            settled_by: "a node's CLIENT LIST, or the Sentinels' files in place of their replies",
            alternative,
        })
    }

    /// No reply shows the names under which a Sentinel sends commands.
    fn unknown_names(&self) -> Option<Guess<Self>> {
        self.sentinels[0].security.seen.as_ref()?;
        let is_renamed = |command: &Command| self.sentinels[0].renames.line(*command).is_some();
        let renamed: Vec<_> = Command::TRANSACTION.into_iter().filter(is_renamed).collect();
        let names = Vec::from_iter(renamed.iter().map(Command::to_string)).join(", ");
        (!renamed.is_empty()).then(|| Guess {
            assumed: format!(
                "The nodes have renamed or disabled {names}, and Sentinel is taken to know the new name."
            ),
            otherwise: "if it does not".into(),
            settled_by: "the files of a Sentinel and a node",
            alternative: self.changed(|all| {
                for sentinel in &mut all.sentinels {
                    renamed.iter().for_each(|&command| _ = sentinel.renames.remove(command));
                }
            }),
        })
    }

    fn has_fewer_barriers_than(&self, other: &Self) -> bool {
        self.barriers().len() < other.barriers().len()
    }
}
