//! The race for a free leader key. Each Patroni decides alone whether it may take part.

use failsim_core::{FailoverStep, Node, NodeReport, Set, Time};

use crate::agent::Agent;
use crate::dcs::StoreError;
use crate::io::Effect;
use crate::keys::{Keys, Switchover, SyncState};
use crate::message::{MemberStatus, Write};
use crate::options::SynchronousMode;
use crate::steps;

/// How long one that cannot win leaves to the others before it looks again.
const HEAD_START: Time = Time::secs(2);

/// Why a Patroni stands down, with how far it had got.
type Rule = (FailoverStep, &'static str);

fn require(holds: bool, step: FailoverStep, rule: &'static str) -> Result<(), Rule> {
    if holds { Ok(()) } else { Err((step, rule)) }
}

impl Agent {
    /// `process_unhealthy_cluster`.
    pub(super) async fn race(&self, node: NodeReport) -> Result<(), StoreError> {
        let cluster = self.cluster();
        if self.with(|state| state.ha.advertised.0.take().is_some()) {
            self.log(steps::KEY_GONE);
            self.emit(Effect::Stand);
        }
        match self.is_healthiest(node, cluster).await {
            Ok(()) if self.acquire_lock().await? => {
                if cluster.switchover.is_some() {
                    self.write(Write::Switchover(None)).await;
                }
                let epoch = self.load_cluster().await?.epoch;
                if self.has_lock() && !node.is_primary {
                    self.emit(Effect::Win(epoch));
                }
                self.enforce_primary_role(node).await;
                return Ok(());
            }
            Ok(()) => {}
            Err((step, rule)) => {
                self.emit(Effect::Block(step, rule));
                if cluster.switchover.is_some() || self.priority(self.me) == 0 {
                    self.sleep(HEAD_START).await;
                }
            }
        }
        self.load_cluster().await?;
        self.follow(self.query().await).await;
        Ok(())
    }

    async fn acquire_lock(&self) -> Result<bool, StoreError> {
        let is_taken = self.take_leader_key().await?;
        self.set_leading(is_taken);
        Ok(is_taken)
    }

    /// `is_healthiest_node`.
    async fn is_healthiest(&self, node: NodeReport, cluster: Keys) -> Result<(), Rule> {
        use FailoverStep::{Agreement, Candidacy};
        let is_named = cluster.switchover.is_some_and(|it| it.to == self.me);
        require(!node.is_starting, Agreement, steps::STARTING)?;
        if node.is_primary {
            return require(node.data_epoch >= cluster.timeline, Candidacy, steps::OLD_TIMELINE);
        }
        require(!self.options.pause || is_named, Candidacy, steps::PAUSED)?;
        require(self.priority(self.me) > 0, Agreement, steps::NOFAILOVER)?;
        let mut members = self.with(|state| state.ha.old_cluster.members) | cluster.members;
        if self.options.failsafe_mode
            && !cluster.failsafe.is_empty()
            && cluster.switchover.is_none()
        {
            require(cluster.failsafe.contains(self.me), Candidacy, steps::NOT_IN_FAILSAFE)?;
            members = members | cluster.failsafe;
        }
        if let Some(sync) = cluster.sync.filter(|_| self.options.is_synchronous()) {
            let is_exempt = self.options.synchronous_mode == SynchronousMode::Quorum
                || is_named && cluster.switchover.is_some_and(|it| it.from.is_none());
            require(
                is_exempt || sync.members().contains(self.me),
                Candidacy,
                steps::NOT_SYNCHRONOUS,
            )?;
            members = members & sync.members();
        }
        if let Some(switchover) = cluster.switchover {
            return self.is_healthiest_in(switchover, members, node).await;
        }
        require(!self.is_lagging(node.position), Candidacy, steps::LAGGING)?;
        self.compare_with(members, node).await
    }

    /// `manual_failover_process_no_leader`: the others stand only if the candidate is gone.
    async fn is_healthiest_in(
        &self,
        switchover: Switchover,
        members: Set<Node>,
        node: NodeReport,
    ) -> Result<(), Rule> {
        let Switchover { from, to } = switchover;
        let makes_way = |does: bool| require(!does, FailoverStep::Agreement, steps::NOT_CANDIDATE);
        if to == self.me {
            return Ok(());
        }
        makes_way(!self.statuses(Set::only(to) & self.cluster().members).await.is_empty())?;
        if from == Some(self.me) {
            return makes_way(
                self.can_any_take_over(self.candidates() - Set::only(to), None).await,
            );
        }
        self.compare_with(members - from.into_iter().collect(), node).await
    }

    /// The published position is up to a loop old, so the limit does not bound what is lost.
    pub(super) fn is_lagging(&self, position: u64) -> bool {
        self.cluster().position.saturating_sub(position) > self.options.maximum_lag_on_failover.0
    }

    pub(super) fn has_timeline(&self, timeline: u64) -> bool {
        !self.options.check_timeline || timeline >= self.cluster().timeline
    }

    /// `_is_healthiest_node`. Its own position is the one from before it asked, and a member that
    /// does not answer is passed over.
    async fn compare_with(&self, members: Set<Node>, node: NodeReport) -> Result<(), Rule> {
        use FailoverStep::{Candidacy, Election};
        require(self.has_timeline(node.data_epoch), Candidacy, steps::OLD_TIMELINE)?;
        let sync = self.cluster().sync.filter(|_| self.options.is_synchronous());
        let quorum = sync.filter(|_| self.options.synchronous_mode == SynchronousMode::Quorum);
        let voters = quorum.map_or(Set::EMPTY, |sync| sync.members());
        let former =
            sync.map(|sync| sync.leader).or(self.with(|it| it.ha.old_cluster.leader_node()));
        let (mut votes, mut is_former_ahead) = (usize::from(voters.contains(self.me)), false);
        for (member, status) in self.statuses(self.promotable(members) | members & voters).await {
            let MemberStatus { is_primary, position, timeline } = status;
            if self.priority(member) == 0 {
                continue;
            }
            require(!is_primary, Election, steps::PRIMARY_ALIVE)?;
            let counts = self.has_timeline(timeline);
            if counts && position > node.position {
                // What only the former leader has was never acknowledged.
                require(sync.is_some() && former == Some(member), Election, steps::NOT_HEALTHIEST)?;
                is_former_ahead = true;
                continue;
            }
            let is_preferred = counts
                && position == node.position
                && self.priority(member) < self.priority(self.me)
                && former != Some(member);
            require(!is_preferred, Election, steps::NOT_HEALTHIEST)?;
            votes += usize::from(voters.contains(member));
        }
        let is_sure = |sync: SyncState| {
            votes > usize::from(sync.quorum) || sync.leader == self.me && !is_former_ahead
        };
        require(quorum.is_none_or(is_sure), Election, steps::NO_QUORUM)
    }

    /// `get_failover_candidates`.
    pub(super) fn candidates(&self) -> Set<Node> {
        let cluster = self.cluster();
        let sync = cluster.sync.filter(|_| self.options.is_synchronous());
        self.promotable(cluster.members & sync.map_or(self.nodes(), |sync| sync.standbys))
            - Set::only(self.me)
    }

    /// `is_failover_possible`: whether one of `candidates` answers, and has reached a `position` if one is given.
    pub(super) async fn can_any_take_over(
        &self,
        candidates: Set<Node>,
        position: Option<u64>,
    ) -> bool {
        let is_fit = |(_, status): &(Node, MemberStatus)| {
            position.map_or(!self.is_lagging(status.position), |least| status.position >= least)
                && self.has_timeline(status.timeline)
        };
        let cluster = self.cluster();
        let quorum =
            cluster.sync.filter(|_| cluster.switchover.is_none()).map_or(0, |sync| sync.quorum);
        self.statuses(candidates).await.into_iter().filter(is_fit).count() > usize::from(quorum)
    }
}
