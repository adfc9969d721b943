//! Finds the conflicts between files. Only processes whose files were given are judged.

use std::time::Duration;

use crate::conflict::{Conflict, ConflictKind, Edit, distinct};
use crate::deployment::Deployment;
use crate::line::Line;
use crate::node::Node;
use crate::renames::{self, SLAVEOF_TWIN};
use crate::secret::Credentials;
use crate::sentinel::Sentinel;
use crate::setting::Setting;

/// An option's name, and its value in the unit of the file.
type SentinelOption = (&'static str, fn(&Sentinel) -> (u128, &Option<Line>));

const SHARED_OPTIONS: [SentinelOption; 5] = [
    ("quorum", |s| (s.quorum.value.into(), &s.quorum.line)),
    ("down-after-milliseconds", |s| milliseconds(&s.down_after)),
    ("failover-timeout", |s| milliseconds(&s.failover_timeout)),
    ("parallel-syncs", |s| (s.parallel_syncs.value.into(), &s.parallel_syncs.line)),
    ("master-reboot-down-after-period", |s| milliseconds(&s.reboot_down_after)),
];

fn milliseconds(setting: &Setting<Duration>) -> (u128, &Option<Line>) {
    (setting.value.as_millis(), &setting.line)
}

impl Deployment {
    /// The disagreements between the files; those that can block a failover come first.
    pub fn conflicts(&self) -> Vec<Conflict> {
        let mut conflicts = self.renamed_commands();
        conflicts.extend(self.missing_auth_pass());
        conflicts.extend(self.shared_ids());
        conflicts.extend(self.missing_master_auth());
        conflicts.extend(self.different_primary());
        conflicts.extend(SHARED_OPTIONS.into_iter().filter_map(|o| self.different_setting(o)));
        conflicts.extend(self.more_peers_than_files());
        conflicts
    }

    /// The first Sentinel with the value of `option` that most of the files have.
    pub fn most_usual(&self, option: &str) -> Option<&Sentinel> {
        let (_, read) = SHARED_OPTIONS.into_iter().find(|(name, _)| *name == option)?;
        let alike =
            |one| self.given_sentinels().filter(|other| read(other).0 == read(one).0).count();
        self.given_sentinels().min_by_key(|one| std::cmp::Reverse(alike(one)))
    }

    fn given_sentinels(&self) -> impl Iterator<Item = &Sentinel> + Clone {
        self.sentinels.iter().filter(|sentinel| sentinel.file.is_some())
    }

    fn given_nodes(&self) -> impl Iterator<Item = &Node> + Clone {
        self.nodes.iter().filter(|node| node.file.is_some())
    }

    fn shared_ids(&self) -> Vec<Conflict> {
        let ids = || self.sentinels.iter().filter_map(|sentinel| sentinel.id.as_ref());
        let conflict = |value: &String| {
            let carriers = ids().filter(|id| id.value == *value);
            let lines: Vec<_> = carriers.filter_map(|id| id.line.clone()).collect();
            let explanation = format!(
                "{} Sentinels carry the same myid, so they ignore each other and cannot add up to \
                 a quorum; without the line, each makes a new id when it starts.",
                lines.len()
            );
            let cure: Vec<_> = lines.iter().skip(1).cloned().map(Edit::Remove).collect();
            (lines.len() > 1)
                .then(|| Conflict::new(ConflictKind::SharedId, lines, explanation, cure))
        };
        distinct(ids().map(|id| &id.value)).into_iter().filter_map(conflict).collect()
    }

    fn monitor_line(&self, quorum: u128) -> Option<String> {
        Some(format!("sentinel monitor {} {} {quorum}", self.master, self.primary.as_ref()?.value))
    }

    fn different_setting(&self, (option, read): SentinelOption) -> Option<Conflict> {
        let values = distinct(self.given_sentinels().map(|sentinel| read(sentinel).0));
        let usual = read(self.most_usual(option)?).0;
        let text = match option {
            "quorum" => self.monitor_line(usual)?,
            _ => format!("sentinel {option} {} {usual}", self.master),
        };
        let odd = self.given_sentinels().filter(|sentinel| read(sentinel).0 != usual);
        let cure = odd.map(|s| Edit::set(s.file.as_ref(), read(s).1.as_ref(), text.clone()));
        let lines = self.given_sentinels().filter_map(|sentinel| read(sentinel).1.clone());
        let listed: Vec<_> = values.iter().map(u128::to_string).collect();
        let explanation = format!(
            "The Sentinels differ in {option} ({}), which is legal but makes a failover depend on \
             which of them survive and lead.",
            listed.join(", ")
        );
        let kind = ConflictKind::DifferentSetting { option };
        (values.len() > 1).then(|| Conflict::new(kind, lines, explanation, cure))
    }

    fn different_primary(&self) -> Option<Conflict> {
        let current = &self.primary.as_ref()?.value;
        let is_stale = |s: &&Sentinel| s.primary.as_ref().is_some_and(|own| own.value != *current);
        let stale = || self.given_sentinels().filter(is_stale);
        let epoch = |sentinel: &Sentinel| sentinel.config_epoch.value;
        let is_tied = stale().map(epoch).max()? == self.given_sentinels().map(epoch).max()?;
        let reason = if is_tied {
            "no config-epoch is higher than the rest, so the first file's is used"
        } else {
            "the one with the highest config-epoch is current"
        };
        let explanation = format!("The Sentinels name different primaries; {reason}: {current}.");
        // The quorum is on the monitor line.
        let lines = self.given_sentinels().flat_map(|s| [&s.quorum.line, &s.config_epoch.line]);
        let cure = stale().filter_map(|sentinel| {
            let text = self.monitor_line(sentinel.quorum.value.into())?;
            Some(Edit::Replace { line: sentinel.quorum.line.clone()?, text })
        });
        let lines = lines.flatten().cloned();
        Some(Conflict::new(ConflictKind::DifferentPrimary, lines, explanation, cure))
    }

    fn more_peers_than_files(&self) -> Option<Conflict> {
        let fileless = self.sentinels.iter().filter(|sentinel| sentinel.file.is_none());
        let lines: Vec<_> = fileless.flat_map(|sentinel| sentinel.listed_at.clone()).collect();
        let (voters, files) = (self.sentinels.len(), self.given_sentinels().count());
        let explanation = format!(
            "The files know {voters} Sentinels but cover only {files}; any that no longer run \
             still count toward the majority of {}, until their lines are removed or \
             `SENTINEL RESET {}` is run on each Sentinel.",
            voters / 2 + 1,
            self.master
        );
        let cure: Vec<_> = lines.iter().cloned().map(Edit::Remove).collect();
        let kind = ConflictKind::MorePeersThanFiles { voters, files };
        (!lines.is_empty()).then(|| Conflict::new(kind, lines, explanation, cure))
    }

    fn renamed_commands(&self) -> Vec<Conflict> {
        // With no Sentinel file at all, the stock Sentinel stands in: it renames nothing.
        let stand_in = self.given_sentinels().next().is_none().then(|| &self.sentinels[0]);
        let mut mismatches = Vec::new();
        for sentinel in self.given_sentinels().chain(stand_in) {
            for node in self.given_nodes() {
                let commands = renames::unmatched(&sentinel.renames, &node.renames);
                mismatches.extend(commands.into_iter().map(|command| (command, sentinel, node)));
            }
        }
        let conflict = |command: &'static str| {
            let pairs = || mismatches.iter().filter(|m| m.0 == command).map(|m| (m.1, m.2));
            let voids_transaction = command != "MULTI"
                && pairs().any(|(s, node)| renames::voids_transaction(&s.renames, &node.renames));
            let effect = if voids_transaction {
                "so the transaction that would promote or repoint that node never takes effect"
            } else {
                "so the node's role still changes, but not in one transaction"
            };
            let explanation = format!(
                "Sentinel sends {command} under a name that a data node does not know, {effect}."
            );
            let lines =
                pairs().flat_map(|(s, n)| [n.renames.line(command), s.renames.line(command)]);
            let cure = pairs().map(|(sentinel, node)| self.rename_cure(command, sentinel, node));
            let kind = ConflictKind::RenamedCommand { command, voids_transaction };
            Conflict::new(kind, lines.flatten().cloned(), explanation, cure)
        };
        distinct(mismatches.iter().map(|m| m.0)).into_iter().map(conflict).collect()
    }

    fn rename_cure(&self, command: &str, sentinel: &Sentinel, node: &Node) -> Edit {
        let tell_sentinel = |name: &str| {
            let text = format!("sentinel rename-command {} {command} {name}", self.master);
            Edit::set(sentinel.file.as_ref(), sentinel.renames.line(command), text)
        };
        let has_twin = |node: &Node| node.renames.line(SLAVEOF_TWIN).is_none();
        // A Sentinel has one name for a command, so every node must answer to it.
        let nodes_agree =
            self.given_nodes().all(|other| other.renames.agrees(&node.renames, command));
        if command == "SLAVEOF" && self.given_nodes().all(has_twin) {
            return tell_sentinel(SLAVEOF_TWIN);
        }
        match (node.renames.line(command), sentinel.renames.line(command)) {
            (Some(_), _) if nodes_agree && !node.renames.disables(command) => {
                tell_sentinel("<new-name>")
            }
            (Some(line), None) => Edit::Remove(line.clone()),
            (None, Some(line)) if nodes_agree => Edit::Remove(line.clone()),
            (line, _) => {
                Edit::set(node.file.as_ref(), line, format!("rename-command {command} <new-name>"))
            }
        }
    }

    fn missing_master_auth(&self) -> Option<Conflict> {
        self.refused_logins(
            ConflictKind::MissingMasterAuth,
            self.given_nodes().map(|node| (&node.file, &node.credentials)),
            "masterauth <password>",
            "A node that lacks the password in masterauth cannot replicate, and that includes \
             the present primary when it rejoins after a failover.",
        )
    }

    fn missing_auth_pass(&self) -> Option<Conflict> {
        self.refused_logins(
            ConflictKind::MissingAuthPass,
            self.given_sentinels().map(|sentinel| (&sentinel.file, &sentinel.credentials)),
            &format!("sentinel auth-pass {} <password>", self.master),
            "A Sentinel that lacks the data nodes' password in auth-pass takes them for down and \
             can promote none of them.",
        )
    }

    /// The conflict between the passwords that nodes demand and those that `callers` present.
    fn refused_logins<'a>(
        &self,
        kind: ConflictKind,
        callers: impl Iterator<Item = (&'a Option<String>, &'a Credentials)>,
        cure_line: &str,
        explanation: &str,
    ) -> Option<Conflict> {
        let (mut lines, mut cure) = (Vec::new(), Vec::new());
        for (file, credentials) in callers {
            let presented = credentials.password.as_ref().map(|password| &password.line);
            let others = self.nodes.iter().filter(|node| node.file != *file);
            let demands = others.filter_map(|node| node.required_password.as_ref());
            for demand in demands.filter(|demand| credentials.fail(demand)) {
                lines.extend([Some(&demand.line), presented].into_iter().flatten().cloned());
                cure.push(Edit::set(file.as_ref(), presented, cure_line.to_owned()));
            }
        }
        (!cure.is_empty()).then(|| Conflict::new(kind, lines, explanation, cure))
    }
}
