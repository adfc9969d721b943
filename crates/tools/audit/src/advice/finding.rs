//! What a proposal was measured to gain and to cost.

use failsim_redis_config::{ConflictKind, Procedure};

use super::change::Change;
use super::proposals::{Need, Proposal};
use crate::catalogue::Effect;

/// A proposal with what it was measured to do.
pub(crate) struct Finding {
    pub(crate) proposal: Proposal,
    pub(crate) procedure: Procedure,
    /// What it does by itself.
    pub(crate) alone: Balance,
    /// What it adds to the rest of the plan. A repair is measured only after those before it.
    pub(crate) together: Balance,
}

#[derive(Clone, Default)]
pub(crate) struct Balance {
    /// The gravest first.
    pub(crate) gains: Vec<Effect>,
    pub(crate) prices: Vec<Effect>,
}

impl Balance {
    /// It shows a gain, and does not lose data or stop recovery for the sake of something smaller.
    pub(super) fn is_worthwhile(&self) -> bool {
        let grave_price = self.prices.first().filter(|price| price.harm.is_grave());
        self.gains
            .first()
            .is_some_and(|gain| grave_price.is_none_or(|price| gain.harm > price.harm))
    }
}

impl Finding {
    /// Whether it is worth making only beside the rest of the plan, or gains far more there.
    pub(crate) fn needs_company(&self) -> bool {
        let gravest = |balance: &Balance| {
            balance.gains.first().map(|gain| gain.harm).filter(|harm| harm.is_grave())
        };
        self.together.is_worthwhile()
            && (!self.alone.is_worthwhile() || gravest(&self.together) > gravest(&self.alone))
    }

    /// What blocks a failover comes first, then a misread or hasty timer, then the rest by their gains.
    pub(super) fn weight(&self) -> impl Ord + use<> {
        let gains = if self.needs_company() { &self.together.gains } else { &self.alone.gains };
        let worst = gains.first().map(|gain| gain.harm);
        let (is_barrier, is_cure) = match self.proposal.changes[..] {
            [Change::Cure(kind)] => {
                (matches!(kind, ConflictKind::Barrier(..) | ConflictKind::SharedId), true)
            }
            _ => (false, false),
        };
        let is_first = is_barrier || !is_cure && self.proposal.need >= Need::Urgent;
        let breadth = gains.iter().filter(|gain| Some(gain.harm) == worst).count();
        (is_first, worst, breadth, gains.iter().map(Effect::weight).max())
    }
}
