//! What one Sentinel has heard about one node: `sentinelRedisInstance`.

use failsim_core::{Node, Status, Time, Uplink};

use crate::link::{Link, Phases};
use crate::message::Context;

const DEFAULT_PRIORITY: u32 = 100;

/// How far a replica has got in following the promoted one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repointing {
    NotAsked,
    Asked(Time),
    Syncing,
    Done,
}

#[derive(Clone)]
pub(crate) struct Instance {
    pub(crate) id: Node,
    pub(crate) link: Link,
    /// Its last answer to INFO, and when that came.
    pub(crate) status: Option<Status>,
    pub(crate) status_at: Time,
    /// Only a replica's INFO has these, so a former primary ranks by the defaults.
    pub(crate) priority: u32,
    pub(crate) offset: u64,
    pub(crate) role_changed_at: Time,
    /// When it was first seen to follow the node that it follows now.
    pub(crate) source_changed_at: Time,
    pub(crate) is_down: bool,
    /// When its latest SDOWN began.
    pub(crate) down_at: Time,
    /// When it was seen to have restarted, until it answers a ping.
    pub(crate) rebooted_at: Option<Time>,
    pub(crate) repointing: Repointing,
    /// Its place in Sentinel's hash table, which each process seeds at random. If an unreachable
    /// replica comes first, it holds up the repointing of the others.
    pub(crate) rank: u64,
}

impl Instance {
    pub(crate) fn new(id: Node, now: Time) -> Instance {
        Instance {
            id,
            link: Link::new(id.into(), now),
            status: None,
            status_at: Time::LONG_AGO,
            priority: DEFAULT_PRIORITY,
            offset: 0,
            role_changed_at: now,
            source_changed_at: now,
            is_down: false,
            down_at: Time::LONG_AGO,
            rebooted_at: None,
            repointing: Repointing::NotAsked,
            rank: 0,
        }
    }

    pub(crate) fn settled(id: Node, has_info: bool, phases: Phases, cx: &mut Context) -> Instance {
        let mut node = Instance::new(id, Time::LONG_AGO);
        if let Some(status) = cx.settled_status(id).filter(|_| has_info) {
            node.refresh(status, Time::LONG_AGO);
        }
        Instance { link: Link::settled(id.into(), phases, cx), status_at: phases.info, ..node }
    }

    /// Whom it last said that it follows; itself, if it claims to be a primary.
    pub(crate) fn source(&self) -> Option<Node> {
        self.status.map(|status| status.view.primary)
    }

    pub(crate) fn claims_replica(&self) -> bool {
        self.source().is_some_and(|source| source != self.id)
    }

    /// `master_link_down_since_seconds`, which is -1 for a link that was never up.
    pub(crate) fn unlinked_for(&self) -> Time {
        match self.status.map(|status| status.uplink) {
            Some(Uplink::Down(time)) => time.floor(Time::secs(1)),
            Some(Uplink::NeverUp) => Time::secs(-1),
            Some(Uplink::Up | Uplink::None) | None => Time::ZERO,
        }
    }

    /// Takes in an answer to INFO. Returns whether the node has restarted since the last.
    pub(crate) fn refresh(&mut self, status: Status, now: Time) -> bool {
        let (source, claimed_replica) = (self.source(), self.claims_replica());
        let before = self.status.replace(status);
        self.status_at = now;
        if self.claims_replica() {
            (self.priority, self.offset) =
                (status.priority, status.offset * u64::from(status.knows_history));
        }
        if source != self.source() {
            self.source_changed_at = now;
        }
        if before.is_none() || claimed_replica != self.claims_replica() {
            self.role_changed_at = now;
        }
        before.is_some_and(|before| before.run_id != status.run_id)
    }
}
