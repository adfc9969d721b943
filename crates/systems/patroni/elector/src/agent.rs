//! All that one Patroni remembers. Its threads share this, and only one of them runs at a time.

use std::sync::{Arc, Mutex};

use failsim_core::{Connection, Context, Epoch, Node, Rng, Set, Store, Time};

use crate::io::Io;
use crate::keys::{Keys, Lease};
use crate::message::Message;
use crate::options::Options;

/// A handle on one Patroni.
#[derive(Clone)]
pub(crate) struct Agent(Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) me: Node,
    pub(crate) options: Options,
    /// The tag of each node: lower is preferred, and 0 is `nofailover`.
    priorities: Vec<u32>,
    state: Mutex<State>,
}

pub(crate) struct State {
    pub(crate) io: Io,
    pub(crate) client: Client,
    pub(crate) ha: Ha,
}

/// The client of etcd.
#[derive(Default)]
pub(crate) struct Client {
    /// The members in the order in which they are tried, the present one first.
    pub(crate) members: Vec<Store>,
    /// The arbitrary order in which they are asked for the list of members.
    pub(crate) list_order: Vec<Store>,
    pub(crate) must_list_members: bool,
    /// An open connection to the present member.
    pub(crate) idle: Option<Connection>,
    pub(crate) term: u32,
    pub(crate) lease: Option<Lease>,
    /// Whether the lease has been renewed in this loop.
    pub(crate) is_renewed: bool,
    /// What its member key says: its lease, whether PostgreSQL runs, and `nosync`.
    pub(crate) published: Option<(Lease, bool, bool)>,
    /// The copy of the keys, and whether a watch keeps it up to date.
    pub(crate) cache: Keys,
    pub(crate) is_cache_ready: bool,
    pub(crate) watch: Option<Connection>,
    /// When that watch last brought news or was probed.
    pub(crate) watch_used_at: Time,
}

/// The loop.
#[derive(Default)]
pub(crate) struct Ha {
    /// The keys as the present loop read them.
    pub(crate) cluster: Keys,
    /// The same for the last loop that found a leader.
    pub(crate) old_cluster: Keys,
    pub(crate) next_run: Time,
    pub(crate) is_woken: bool,
    /// When the last loop ended, if it found the store, a leader and its own node all well.
    pub(crate) routine_at: Option<Time>,
    /// Until when it tells a load balancer that it leads.
    pub(crate) leads_until: Time,
    pub(crate) task: Option<Task>,
    /// Whether it has started PostgreSQL, and has yet to look how that went.
    pub(crate) is_recovering: bool,
    pub(crate) started_at: Time,
    /// Whether it has seen PostgreSQL run as a primary, and has not stopped it since.
    pub(crate) has_primary: bool,
    pub(crate) promoted_at: Option<Time>,
    /// Whether it has promoted PostgreSQL, and has yet to ask for the checkpoint that follows.
    pub(crate) owes_checkpoint: bool,
    /// The leader that has called it in failsafe mode, and until when that counts.
    pub(crate) failsafe_leader: Option<(Node, Time)>,
    /// The synchronous standbys that are known to have caught up.
    pub(crate) confirmed: Set<Node>,
    pub(crate) is_watchdog_armed: bool,
    /// Whether its REST API is up.
    pub(crate) is_serving: bool,
    pub(crate) is_exiting: bool,
    /// The leader and epoch that it has last named to clients.
    pub(crate) advertised: (Option<Node>, Epoch),
}

/// What runs beside the loop. There is one at most.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Task {
    Promote,
    StartAsPrimary,
    Other,
}

impl std::ops::Deref for Agent {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Agent {
    pub(crate) fn new(options: Options, cx: &mut Context<Message>) -> Agent {
        let mut rng = Rng::new(cx.rng().bits());
        let mut shuffled = || {
            let mut members: Vec<_> = cx.stores().iter().collect();
            members.sort_by_cached_key(|_| rng.bits());
            members
        };
        let client = Client { members: shuffled(), list_order: shuffled(), ..Client::default() };
        let state = Mutex::new(State { io: Io::new(cx.now(), rng), client, ha: Ha::default() });
        let priority = |node| cx.settled_status(node).map_or(0, |status| status.priority);
        let priorities = cx.nodes().iter().map(priority).collect();
        Agent(Arc::new(Shared { me: cx.me().node(), options, priorities, state }))
    }
}

impl Shared {
    /// Reads or changes its state. Calls must not nest.
    #[inline(always)]
    pub(crate) fn with<T>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        action(&mut self.state.try_lock().expect("only one thread runs, and calls do not nest"))
    }

    pub(crate) fn now(&self) -> Time {
        self.with(|state| state.io.now)
    }

    pub(crate) fn cluster(&self) -> Keys {
        self.with(|state| state.ha.cluster)
    }

    pub(crate) fn has_lock(&self) -> bool {
        self.with(|state| state.ha.cluster.leader_node() == Some(self.me))
    }

    /// Starts the next loop without waiting.
    pub(crate) fn wake(&self) {
        self.with(|state| state.ha.is_woken = true);
    }

    pub(crate) fn nodes(&self) -> Set<Node> {
        Set::first(self.priorities.len())
    }

    pub(crate) fn priority(&self, node: Node) -> u32 {
        self.priorities[node]
    }

    /// Those of `nodes` that are not tagged `nofailover`.
    pub(crate) fn promotable(&self, nodes: Set<Node>) -> Set<Node> {
        nodes.iter().filter(|&node| self.priority(node) > 0).collect()
    }
}
