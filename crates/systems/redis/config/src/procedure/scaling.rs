//! Adds and moves processes that a platform starts, by a count and by rules of placement.

use failsim_system::{Action, Edit, Instruction, Procedure, Step};

use super::steps::replacing;
use crate::deployment::RedisDeployment;
use crate::directive::Directive;
use crate::hosting::{Home, Platform};
use crate::member::Member;
use crate::sentinel::SentinelConfig;
use crate::spread::Spread;

const OWN_HOSTS: &str = "Each new container is taken to get a host of its own.";

impl RedisDeployment {
    /// Whether Compose runs every process on one host, so that none can be put on another.
    pub fn is_tied_to_one_host(&self) -> bool {
        self.is_on(&Platform::Compose)
            && self.members().all(|member| self.host(member) == self.host(Member::PRIMARY))
    }

    /// Gives the Sentinels a new placement. `None` if the platform cannot, or if nodes would have
    /// to move with them.
    pub(super) fn scale_sentinels(&mut self, spread: &Spread) -> Option<Procedure> {
        let (mut procedure, count) = (Procedure::default(), spread.count());
        let running = self.sentinels.len() - self.dead_sentinels;
        let home = self.home(Member::Sentinel(running.checked_sub(1)?))?.clone();
        let (is_tied, has_nodes) =
            (self.is_tied_to_one_host(), self.holds(&home, Member::PRIMARY) > 0);
        let has_zones = spread.added.iter().any(Option::is_some);
        let moves = has_zones || !is_tied && !spread.retired.is_empty();
        if moves && (has_nodes || self.is_on(&Platform::Compose)) {
            return None;
        }
        if count > running {
            let more = self.more_of(&home, Member::Sentinel(0), count - running);
            procedure.edit(home.to_string(), Edit::Other(more, None));
        }
        if moves {
            procedure.edit(home.to_string(), Edit::Other(keeping_apart(has_zones), None));
            procedure
                .prices
                .push("The Sentinels need as many hosts and zones as they are spread over.");
        } else if !is_tied {
            procedure.prices.push(OWN_HOSTS);
        }
        procedure.steps.push(on_workload(&home, "deploy the lines below for the Sentinels"));

        let (unlisted, has_gone) =
            (self.unlist(Member::Sentinel(0)), moves || self.dead_sentinels > 0);
        if is_tied {
            let added =
                SentinelConfig { host: self.sentinels[0].host, ..self.sentinels[0].lookalike() };
            self.sentinels.truncate(running);
            self.sentinels.resize(count, added);
            self.dead_sentinels = 0;
        } else {
            self.place_sentinels(spread);
        }
        if has_nodes {
            self.grow_beside(running);
        }
        // A Sentinel in a new pod has a new id, and its peers still count the old one.
        let last =
            if has_gone { self.reset_sentinels(count).then(unlisted) } else { self.await_health() };
        Some(procedure.then(last))
    }

    /// Puts a new node beside each Sentinel from the `first` on, since they share their pods.
    fn grow_beside(&mut self, first: usize) {
        for index in first..self.sentinels.len() {
            self.resize_replicas(self.nodes.len());
            if let Some(node) = self.nodes.last_mut() {
                node.host = self.sentinels[index].host;
            }
        }
    }

    /// The steps for a replica that has just been added to the nodes, with any Sentinel in its pod.
    pub(super) fn scale_replicas(&mut self, primary: &str) -> Option<Procedure> {
        let (mut procedure, added) = (Procedure::default(), self.nodes.len() - 1);
        let home = self.home(Member::PRIMARY)?.clone();
        // A copy of the primary's container would be a primary too, unless something gives it a role.
        if self.is_on(&Platform::Operator) || self.hosting.asks_for_primary.is_some() {
            let more = self.instances(&home, self.holds(&home, Member::PRIMARY));
            procedure.edit(home.to_string(), Edit::Other(more, None));
        } else {
            procedure.edit(home.to_string(), Edit::Other(copies_of(&home, 1), None));
            let follow = replacing(&Directive::of("replicaof", &[primary]));
            procedure.edit("the new replica".into(), self.worded(Member::PRIMARY, follow)?);
        }
        procedure.steps.push(on_workload(&home, "deploy the lines below for the new replica"));
        let shared = self.host(Member::PRIMARY);
        let is_elsewhere = |member| member != Member::Node(added) && self.host(member) != shared;
        if self.is_on(&Platform::Compose) && !self.members().any(is_elsewhere) {
            self.nodes[added].host = shared;
        } else {
            procedure.prices.push(OWN_HOSTS);
        }
        if self.holds(&home, Member::Sentinel(0)) > 0 {
            let beside =
                SentinelConfig { host: self.nodes[added].host, ..self.sentinels[0].lookalike() };
            self.sentinels.insert(self.sentinels.len() - self.dead_sentinels, beside);
        }
        Some(procedure)
    }

    /// How many running processes of one kind a workload has. A resource has a count for each kind,
    /// so its nodes and its Sentinels share no pod.
    fn holds(&self, home: &Home, like: Member) -> usize {
        let is_there = |&member: &Member| {
            self.is_running(member)
                && self.home(member).is_some_and(|own| {
                    own.to_string() == home.to_string()
                        && (own.form == home.form || !self.is_on(&Platform::Operator))
                })
        };
        self.all_like(like).filter(is_there).count()
    }

    /// How to get `more` processes like those of a workload.
    fn more_of(&self, home: &Home, like: Member, more: usize) -> Instruction {
        let present = self.holds(home, like);
        // A single service may have a fixed name, address or port, which its instances cannot share.
        if home.kind == "Pod" || self.is_on(&Platform::Compose) && present == 1 {
            return copies_of(home, more);
        }
        self.instances(home, present + more)
    }

    fn instances(&self, home: &Home, count: usize) -> Instruction {
        let (text, line) = match self.hosting.platform {
            Platform::Compose => ("set this under deploy, and remove any scale", "replicas"),
            Platform::Operator if home.kind != "RedisFailover" => ("set this count", "clusterSize"),
            _ => ("set this count", "replicas"),
        };
        Instruction::new(
            format!("{text} (see line {})", home.line.number),
            [format!("{line}: {count}")],
        )
    }
}

fn copies_of(home: &Home, count: usize) -> Instruction {
    let copies = if count == 1 { "a copy".into() } else { format!("{count} copies") };
    let text = format!(
        "add {copies} of this {}, with no name, address, published port or writable file in common",
        home.kind
    );
    Instruction::new(text, [])
}

fn keeping_apart(has_zones: bool) -> Instruction {
    let selector = "labelSelector: {matchLabels: <the labels of these pods>}";
    let mut lines = vec![
        "affinity:".into(),
        "  podAntiAffinity:".into(),
        "    requiredDuringSchedulingIgnoredDuringExecution:".into(),
        "      - topologyKey: kubernetes.io/hostname".into(),
        format!("        {selector}"),
    ];
    if has_zones {
        lines.extend([
            "topologySpreadConstraints:".into(),
            "  - topologyKey: topology.kubernetes.io/zone".into(),
            "    maxSkew: 1".into(),
            "    whenUnsatisfiable: DoNotSchedule".into(),
            format!("    {selector}"),
        ]);
    }
    Instruction::new("keep the Sentinels' pods apart with this", lines)
}

fn on_workload(home: &Home, text: &str) -> Step {
    let actions = vec![Action::Other(Instruction::new(text, []))];
    Step { place: format!("{} {}", home.kind, home.name), processes: Vec::new(), actions }
}
