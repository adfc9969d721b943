//! What a remedy was measured to gain and to cost.

use failsim_catalogue::Effect;
use failsim_system::{Procedure, Remedy};

use super::entries::PlanEntry;

/// A remedy with what it was measured to do.
pub(crate) struct Finding {
    pub(crate) remedy: Remedy,
    pub(crate) procedure: Procedure,
    /// What it does by itself.
    pub(crate) alone: Effects,
    /// What it adds to the rest of the plan. A repair is measured only after those before it.
    pub(crate) together: Effects,
}

/// The clear effects of a change.
#[derive(Clone, Default)]
pub(crate) struct Effects {
    /// The gravest first.
    pub(crate) gains: Vec<Effect>,
    pub(crate) prices: Vec<Effect>,
}

impl Effects {
    /// It shows a gain, and does not lose data or stop recovery for the sake of something smaller.
    pub(super) fn is_worthwhile(&self) -> bool {
        let grave_price = self.prices.first().filter(|price| price.measure.is_grave());
        self.gains
            .first()
            .is_some_and(|gain| grave_price.is_none_or(|price| gain.measure > price.measure))
    }
}

impl Finding {
    pub(super) fn new(entry: &PlanEntry, alone: Effects, together: Effects) -> Finding {
        Finding {
            remedy: entry.remedy.clone(),
            procedure: entry.procedure.clone(),
            alone,
            together,
        }
    }

    /// Whether it is worth making only beside the rest of the plan, or gains far more there.
    pub(crate) fn needs_the_plan(&self) -> bool {
        let gravest = |all: &Effects| {
            all.gains.first().map(|gain| gain.measure).filter(|measure| measure.is_grave())
        };
        self.together.is_worthwhile()
            && (!self.alone.is_worthwhile() || gravest(&self.together) > gravest(&self.alone))
    }

    /// What is urgent comes first, and then the rest by their gains.
    pub(super) fn weight(&self) -> impl Ord + use<> {
        let gains = if self.needs_the_plan() { &self.together.gains } else { &self.alone.gains };
        let worst = gains.first().map(|gain| gain.measure);
        let breadth = gains.iter().filter(|gain| Some(gain.measure) == worst).count();
        (self.remedy.is_urgent, worst, breadth, gains.iter().map(Effect::weight).max())
    }
}
