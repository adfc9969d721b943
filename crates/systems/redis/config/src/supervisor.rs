//! How the platform stops and starts the nodes, as keys of a scenario.

use failsim_cluster::{HookEnd, keys};
use failsim_core::{Id, Node, Selector};
use failsim_platform::Storage;
use failsim_system::{Entry, ScenarioFile, SourceLine};

use crate::deployment::RedisDeployment;
use crate::hosting::{Form, Home, Hosting, Platform, StopHook};
use crate::member::Member;

impl RedisDeployment {
    /// Where a process is declared, if in a Compose file or a manifest.
    pub fn home(&self, member: Member) -> Option<&Home> {
        let own = |member| self.hosting.homes.get(self.file(member)?);
        own(member).or_else(|| self.all_like(member).find_map(own))
    }

    pub(crate) fn is_on(&self, platform: &Platform) -> bool {
        self.hosting.platform == *platform
    }

    /// Writes nothing for plain servers, which are the scenario's default.
    pub(crate) fn write_supervisor(&self, file: &mut ScenarioFile) {
        if self.home(Member::PRIMARY).is_none() {
            return;
        }
        let Hosting { storage, restarts, grace_period, stop_hook, .. } = &self.hosting;
        let lasts = match storage.value {
            Storage::ReadOnly | Storage::Container => failsim_cluster::Storage::UntilExit,
            Storage::Pod => failsim_cluster::Storage::UntilShutdown,
            Storage::Lasting => failsim_cluster::Storage::Lasting,
        };
        file.key(keys::STORAGE.path(), Entry::from_line(lasts, storage.line.as_ref()));
        file.key(keys::RESTARTS.path(), Entry::from_line(restarts.value, restarts.line.as_ref()));
        if let Some((source, line)) = self.followed_at_start() {
            file.key(keys::FOLLOWS.path(), Entry::from_line(source, line));
        }
        if let Some(period) = grace_period {
            file.key(
                keys::GRACE_PERIOD.path(),
                Entry::from_line(period.value, period.line.as_ref()),
            );
        }
        match stop_hook {
            Some(StopHook { line, is_cut_short: true, .. }) => file.preface(&format!(
                "Not simulated: {line}, since its Sentinel stops before a failover can come of it."
            )),
            Some(hook) => self.write_hook(hook, file),
            None => {}
        }
    }

    fn write_hook(&self, hook: &StopHook, file: &mut ScenarioFile) {
        let until = if hook.awaits_demotion { HookEnd::Demotion } else { HookEnd::Promotion };
        file.key(keys::HOOK_END.path(), Entry::from_line(until, Some(&hook.line)));
        let timeout = Entry::from_line(self.hosting.hook_timeout(), Some(&hook.line));
        file.key(keys::HOOK_TIMEOUT.path(), timeout);
        if let Some(pause) = &hook.pause_writes {
            file.key(keys::HOOK_PAUSE.path(), Entry::from_line(pause.value, pause.line.as_ref()));
        }
    }

    /// A node that cannot write down a new role starts in the one that it was declared with, unless
    /// it asks.
    fn followed_at_start(&self) -> Option<(Selector, Option<&SourceLine>)> {
        if let Some(line) = &self.hosting.asks_for_primary {
            return Some((Selector::Primary, Some(line)));
        }
        // Bitnami's images write the file anew from their variables at each start.
        let forgets = |home: &Home| !home.can_rewrite || matches!(home.form, Form::Variables(_));
        let all_forget = !self.is_on(&Platform::Operator)
            && self.all_nodes().all(|node| self.home(node).is_some_and(forgets));
        let leads = |&index: &usize| self.nodes[index].replica_of.value.is_none();
        let [leader] = Vec::from_iter((0..self.nodes.len()).filter(leads))[..] else { return None };
        let line = self.nodes.iter().find_map(|node| node.replica_of.line.as_ref())?;
        all_forget.then(|| (Node::from_index(leader).into(), Some(line)))
    }
}
