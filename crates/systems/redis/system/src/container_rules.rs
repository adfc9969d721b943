//! Changes that might help where the nodes run in containers.

use failsim_cluster::{ClusterPlan, Persistence, Storage};
use failsim_core::Time;
use failsim_redis_config::RedisDeployment;
use failsim_system::{Change, Need, Remedy, Situation, SourceLine};

use crate::change::RedisChange;

fn remedy(title: &str, summary: &str, change: RedisChange, line: Option<&SourceLine>) -> Remedy {
    let evidence = line.iter().map(ToString::to_string).collect();
    Remedy { evidence, ..Remedy::new(title, summary, vec![Change::own(change)]) }
}

pub(crate) fn volume(config: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let plan = ClusterPlan::of(situation.scenario)?;
    let title = match plan.settings.supervisor.storage {
        Storage::Lasting => return None,
        Storage::UntilShutdown => {
            "A node's data goes when its container is replaced. A primary that is back before a \
             failover then wipes every replica."
        }
        Storage::UntilExit => {
            "A node's data goes whenever its container stops, whatever it has saved. A primary that \
             is back before a failover then wipes every replica."
        }
    };
    let line = config.hosting.storage.line.as_ref();
    // To save to a disk that does not last is a mistake. Nodes that save nothing may be a cache.
    let saves = plan.nodes.iter().any(|node| node.persistence != Persistence::None);
    let need = if saves { Need::Always } else { Need::Gain };
    Some(Remedy { need, ..remedy(title, "a lasting volume", RedisChange::KeepData, line) })
}

pub(crate) fn stop_hook(config: &RedisDeployment, _: &Situation) -> Option<Remedy> {
    let hook = config.hosting.stop_hook.as_ref().filter(|hook| hook.is_cut_short)?;
    let title = "The stop hook asks the Sentinel in its own pod to fail over, but that one is told \
                 to stop at the same moment.";
    let summary = "a stop hook for the Sentinel";
    Some(remedy(title, summary, RedisChange::KeepSentinelsForHook, Some(&hook.line)))
}

/// Leaves room for a save that takes twice as long.
pub(crate) fn grace_period(config: &RedisDeployment, situation: &Situation) -> Option<Remedy> {
    let plan = ClusterPlan::of(situation.scenario)?;
    let (supervisor, save) = (&plan.settings.supervisor, plan.save_time.high());
    let saves = plan.nodes.iter().any(|node| plan.saves_at_shutdown(node));
    // Replicas that are in step confirm within a second.
    if !saves || supervisor.longest_hook() + save + Time::secs(1) <= supervisor.grace_period? {
        return None;
    }
    let waits = supervisor.longest_hook() + plan.settings.cluster.shutdown_timeout;
    let period = (waits + save * 2).ceil(Time::secs(10));
    let title = "A node that shuts down is killed before it has saved its data.";
    let line = config.hosting.grace_period.as_ref()?.line.as_ref();
    let summary = format!("a grace period of {period}");
    Some(remedy(title, &summary, RedisChange::ExtendGracePeriod(period), line))
}
