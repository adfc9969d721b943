//! Changes to how containers are stopped, started and given disks.

use failsim_core::Time;
use failsim_platform::Storage;
use failsim_system::{Action, Edit, Expected, Instruction, Procedure, Step};

use crate::command::Command;
use crate::deployment::RedisDeployment;
use crate::hosting::{Home, Platform};
use crate::mapping::DOWN_AFTER;
use crate::member::Member;
use crate::sourced::Sourced;

/// For how many milliseconds a primary that is to be replaced holds writes: time enough for a
/// person to order the failover.
const PAUSE: u32 = 120_000;

impl RedisDeployment {
    /// What to know about the edits of a procedure, unless they are for plain servers.
    pub fn about_edits(&self) -> Option<String> {
        let mut text = match self.hosting.platform {
            Platform::Servers => return None,
            Platform::Unknown => {
                "These lines are for whatever you deploy from. CONFIG REWRITE fails on a server \
                 that has no config file or cannot write to it. Go on all the same: only these \
                 lines then outlast a restart, as they do where containers are replaced."
            }
            Platform::Compose => {
                "What the steps set is lost when a container is replaced, so these lines matter \
                 most. A flag overrides a file. Deploying them replaces containers: name one \
                 service at a time, and the primary's last."
            }
            Platform::Kubernetes => {
                "What the steps set is lost when a pod is replaced, so these lines matter most. A \
                 flag overrides a file. A change to a pod's template starts a rolling restart, and \
                 one to a ConfigMap counts from the next start."
            }
            Platform::Operator => {
                "An operator puts back what its resource says, so change nothing by hand. It may \
                 restart the pods to make a change."
            }
        }
        .to_owned();
        if self.hosting.is_chart {
            text += " These manifests come from a chart, so do not edit them: change its values \
                     until it renders these lines.";
        }
        Some(text)
    }

    /// Gives the nodes volumes that outlast their containers. Each comes back empty, so the primary
    /// first hands over.
    pub fn keep_data(&mut self) -> Option<Procedure> {
        let mut procedure = Procedure::default();
        let (is_compose, is_operator) =
            (self.is_on(&Platform::Compose), self.is_on(&Platform::Operator));
        self.record_in_homes(&mut procedure, Member::PRIMARY, |home| match home.kind.as_str() {
            _ if is_compose => Instruction::new(
                "mount a named volume, one for each node, at the server's data folder",
                [],
            ),
            _ if is_operator => Instruction::new(
                "give the nodes' storage a persistent volume claim. The operator may have to make \
                 their StatefulSet anew, so copy the data out first",
                [],
            ),
            "StatefulSet" => Instruction::new(
                "mount a claim of volumeClaimTemplates at the server's data folder. That field \
                 cannot be changed, so delete the StatefulSet without its pods, and make it anew \
                 with the updateStrategy OnDelete until the steps are done",
                [],
            ),
            _ => Instruction::new(
                "mount a persistent volume claim, one for each node, at the server's data folder. \
                 Several replicas need a StatefulSet with volumeClaimTemplates for that",
                [],
            ),
        })?;
        if is_operator {
            procedure.push(self.declare());
        } else {
            self.replace_nodes(&mut procedure)?;
            self.hosting.has_new_primary = true;
        }
        self.hosting.storage = Sourced::stock(Storage::Lasting);
        Some(procedure)
    }

    fn replace_nodes(&self, procedure: &mut Procedure) -> Option<()> {
        let primary = Member::PRIMARY;
        let replace = |node| Some((node, vec![self.replace(), self.await_link(node)?]));
        let replicas: Vec<_> = self.all_nodes().skip(1).map(replace).collect::<Option<_>>()?;
        // Without an heir, the data would go with the primary's container.
        let unpromotable = Vec::from_iter(self.unpromotable());
        (1..self.nodes.len())
            .find(|node| self.nodes[*node].priority.value > 0 && !unpromotable.contains(node))?;
        self.add_steps(procedure, replicas);
        self.add_step(
            procedure,
            self.all_sentinels(),
            [self.await_cluster(self.sentinels_expected())],
        );

        // A pause holds up Sentinel's hellos, and its pings behind them. Were the Sentinels to fail
        // over by themselves, the order would hit the new primary, which holds no writes.
        let set_down_after = |value: String| {
            let (master, option) = (self.master_word(), DOWN_AFTER.option());
            vec![Action::Run(format!("SENTINEL SET {master} {option} {value}"))]
        };
        self.add_step(procedure, self.all_sentinels(), set_down_after(PAUSE.to_string()));
        let pause = format!("{} PAUSE {PAUSE} WRITE", self.name_on(primary, Command::Client)?);
        // A link is up before the replica has the writes since its copy.
        let replication = format!("{} replication", self.name_on(primary, Command::Info)?);
        let text = "repeat this until the offset of every replica equals master_repl_offset";
        let catch_up = Action::Other(Instruction::new(text, [replication.clone()]));
        self.add_step(procedure, [primary], [Action::Run(pause), catch_up]);
        let fail_over = Action::Run(format!("SENTINEL FAILOVER {}", self.master_word()));
        // One in the primary's pod would be replaced while it leads the failover.
        let running = self.all_sentinels().filter(|&one| self.is_running(one));
        let leader = running.min_by_key(|&one| self.host(one) == self.host(primary))?;
        self.add_step(procedure, [leader], [fail_over]);
        let await_handover = Action::Await {
            command: replication,
            shows: vec![("connected_slaves", Expected::Is("0"))],
        };
        let actions = [await_handover, self.replace(), self.await_link(primary)?];
        self.add_step(procedure, [primary], actions);
        let former = DOWN_AFTER.configured(self).into_iter();
        let former = former.map(|(one, own)| (one, set_down_after(DOWN_AFTER.argument(own.value))));
        self.add_steps(procedure, former.collect());
        procedure.prices.push(
            "Writes stop while the primary hands over, and from then on another node is the primary.",
        );
        procedure.prices.push(
            "While down-after-milliseconds is raised for the handover, a dead primary goes \
             unnoticed for that long.",
        );
        Some(())
    }

    /// Has each node's container wait before it starts the server.
    pub fn delay_starts(&self, delay: Time) -> Option<Procedure> {
        let text = "have a shell start the server as below, where COMMAND is the present entry point \
                    and command of the server's container; let any health check allow for the wait";
        let line = format!("sh -c 'sleep {} && exec COMMAND'", whole_seconds(delay));
        let mut procedure = self.declared(Member::PRIMARY, text, vec![line])?;
        procedure.prices.push("The wait delays the first start too.");
        Some(procedure)
    }

    /// Gives the nodes longer to stop before they are killed.
    pub fn extend_grace_period(&mut self, period: Time) -> Option<Procedure> {
        let (text, line) = match (&self.hosting.platform, whole_seconds(period)) {
            (Platform::Compose, seconds) => ("set this", format!("stop_grace_period: {seconds}s")),
            (_, seconds) => {
                ("set this in the pod's spec", format!("terminationGracePeriodSeconds: {seconds}"))
            }
        };
        let procedure = self.declared(Member::PRIMARY, text, vec![line])?;
        self.hosting.grace_period = Some(Sourced::stock(period));
        Some(procedure)
    }

    /// Keeps each Sentinel running for as long as the stop hook of the node beside it may need it.
    pub fn keep_sentinels_for_hook(&mut self) -> Option<Procedure> {
        let seconds = whole_seconds(self.hosting.hook_timeout());
        let lines = [
            "lifecycle:".into(),
            "  preStop:".into(),
            format!("    exec: {{command: [sleep, \"{seconds}\"]}}"),
        ];
        let text = "give the Sentinel's container this hook";
        let mut procedure = self.declared(Member::Sentinel(0), text, lines.into())?;
        procedure.prices.push("Every pod takes as long to stop as its Sentinel's hook sleeps.");
        self.hosting.stop_hook.as_mut()?.is_cut_short = false;
        Some(procedure)
    }

    /// A change to each workload of one kind of process, which no command can make.
    fn declared(&self, like: Member, text: &str, lines: Vec<String>) -> Option<Procedure> {
        // An operator makes the workloads itself.
        if self.is_on(&Platform::Operator) {
            return None;
        }
        let (mut procedure, instruction) = (Procedure::default(), Instruction::new(text, lines));
        self.record_in_homes(&mut procedure, like, |_| instruction.clone())?;
        procedure.push(self.declare());
        Some(procedure)
    }

    fn record_in_homes(
        &self,
        procedure: &mut Procedure,
        like: Member,
        instruction: impl Fn(&Home) -> Instruction,
    ) -> Option<()> {
        for member in self.all_like(like) {
            let home = self.home(member)?;
            procedure.edit(home.to_string(), Edit::Other(instruction(home), None));
        }
        Some(())
    }

    /// The step for a change that only deploying it makes.
    pub(super) fn declare(&self) -> Step {
        let (place, text) = match self.hosting.platform {
            Platform::Operator => ("Kubernetes", "apply the resource with the lines below"),
            Platform::Compose => ("the Compose project", "deploy all the lines below"),
            _ => ("Kubernetes", "deploy all the lines below"),
        };
        let actions = vec![Action::Other(Instruction::new(text, []))];
        Step { place: place.into(), processes: Vec::new(), actions }
    }

    /// A new container has only what is declared, so it needs the lines of earlier steps too.
    pub(super) fn replace(&self) -> Action {
        let what = if self.is_on(&Platform::Compose) { "container" } else { "pod" };
        let text = format!(
            "replace its {what} with one that has the lines below for this step and those before it"
        );
        Action::Other(Instruction::new(text, []))
    }
}

fn whole_seconds(time: Time) -> i64 {
    time.in_units_of(Time::secs(1)).ceil() as i64
}
