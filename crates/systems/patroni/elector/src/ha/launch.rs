//! How a Patroni begins: in a cluster that has long been running, or after a restart.

use failsim_core::{Context, Node, Set, Supervision, Time};

use crate::agent::{Agent, State};
use crate::etcd::{Granted, Settled, Watch};
use crate::keys::{Keys, Leader, Lease, SyncState};
use crate::message::Message;
use crate::timings::{DELAYED_ACK, LAUNCH, STORE_REQUEST};

const FIRST_LEADER: Node = Node(0);
const REQUEST: Time = Time::micros(STORE_REQUEST.as_micros() + DELAYED_ACK.as_micros());

impl Agent {
    pub(crate) fn begin_afresh(&self) {
        self.spawn(|agent| async move {
            agent.sleep(LAUNCH).await;
            agent.spawn(Agent::keep_cache);
            agent.create_lease().await;
            agent.with(|state| (state.ha.next_run, state.ha.is_serving) = (state.io.now, true));
            agent.run().await;
        });
    }

    /// Its threads look at its state only once [`settle`] has filled that in.
    pub(crate) fn begin_settled(&self, cx: &mut Context<Message>) {
        self.with(|State { client, ha, .. }| {
            let mut connect = || Some(cx.settled_connection(client.members[0].into(), false));
            (client.idle, client.watch, client.is_cache_ready) = (connect(), connect(), true);
            (ha.is_serving, ha.leads_until) =
                (true, if self.me == FIRST_LEADER { Time::NEVER } else { Time::ZERO });
        });
        self.spawn(Agent::keep_cache);
        self.spawn(|agent| async move {
            let node = agent.supervise(Supervision::Inspect).await;
            if node.is_primary {
                agent.resume_leading();
            }
            if agent.nap().await {
                agent.run().await;
            } else {
                agent.exit().await;
            }
        });
    }

    /// Tells its node what it would have been told before the run.
    fn resume_leading(&self) {
        if let Some(sync) = self.cluster().sync {
            self.set_standbys(sync.standbys, sync.standbys.len() - usize::from(sync.quorum));
        }
        self.arm_watchdog(self.with(|state| state.ha.leads_until) - self.options.ttl);
    }
}

/// Gives the running `agents` the state of a healthy cluster at a random point of the leader's loop,
/// and returns the store's. Under writes, the standbys' loops are in step with the leader's.
pub(crate) fn settle(agents: &[&Agent], rng: &mut failsim_core::Rng) -> Settled {
    let lease_of = |node: Node| Lease::from(node.0);
    let members: Set<Node> = agents.iter().map(|agent| agent.me).collect();
    let nosync: Set<Node> = agents.iter().filter(|it| it.options.nosync).map(|it| it.me).collect();
    let leader = agents.iter().find(|agent| agent.me == FIRST_LEADER);
    let sync = leader.filter(|it| it.options.is_synchronous()).map(|leader| {
        let standbys =
            leader.pick_standbys(members - nosync - Set::only(FIRST_LEADER), Set::EMPTY, members);
        SyncState { leader: FIRST_LEADER, standbys, quorum: leader.quorum_among(standbys) }
    });
    let keys = Keys {
        leader: leader.map(|_| Leader { node: FIRST_LEADER, lease: lease_of(FIRST_LEADER) }),
        members,
        running: members,
        nosync,
        failsafe: if leader.is_some_and(|it| it.options.failsafe_mode) {
            members
        } else {
            Set::EMPTY
        },
        sync,
        ..Keys::default()
    };
    let (mut leases, mut watches, share) = (Vec::new(), Vec::new(), rng.bits() as u32);
    for agent in agents {
        let (id, options, is_leader) =
            (lease_of(agent.me), agent.options, agent.me == FIRST_LEADER);
        let last_loop =
            Time::ZERO - options.loop_wait.scaled(f64::from(share) / f64::from(u32::MAX));
        // The leader renews and then publishes its position, which wakes the standbys.
        let began = if is_leader { last_loop } else { last_loop + REQUEST * 2 };
        let ends = began + REQUEST + options.ttl;
        leases.push(Granted { id, ttl: options.ttl, ends, member: Some(agent.me) });
        agent.with(|State { client, ha, .. }| {
            (client.cache, client.lease, client.is_renewed) = (keys, Some(id), true);
            client.published = Some((id, true, options.nosync));
            (ha.cluster, ha.old_cluster, ha.next_run) = (keys, keys, began);
            (ha.leads_until, ha.has_primary) =
                (if is_leader { ends } else { Time::ZERO }, is_leader);
            ha.promoted_at = is_leader.then_some(Time::LONG_AGO);
            ha.confirmed = sync.map_or(Set::EMPTY, |sync| sync.standbys);
            ha.advertised = (keys.leader_node(), 0);
            let member = client.members[0];
            watches.extend(client.watch.map(|connection| Watch {
                member,
                connection,
                revision: 0,
            }));
        });
    }
    let has_pre_vote = agents.iter().all(|agent| agent.options.store_pre_vote);
    Settled { keys, leases, watches, has_pre_vote }
}
